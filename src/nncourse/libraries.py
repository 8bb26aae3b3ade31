"""The one list of libraries that an answer may import, at home and in a class."""

import sys
from collections.abc import Collection

# By the names that `import` takes. An assignment's settings can add to them.
LIBRARIES = (
    *("numpy", "matplotlib", "keras", "tensorflow", "pandas", "scipy", "sklearn", "seaborn"),
    *("tqdm", "IPython", "PIL", "joblib"),
)
ALSO_INSTALLED = ("mpl_toolkits", "pylab", "typing_extensions")  # these come with the ones above
COURSE_MODULES = ("datasets", "plots")  # the part of this package that is for students


def is_library(module: str, added: Collection[str] = ()) -> bool:
    """Whether a top-level name is Python's, this package's or a listed library's."""
    known = (sys.stdlib_module_names, LIBRARIES, ALSO_INSTALLED, ["nncourse"], added)
    return any(module in names for names in known)
