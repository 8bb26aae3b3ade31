"""`check`, `submit` and `grade` give one mark, whatever a student's folder holds."""

import json
import re
import shutil
from contextlib import chdir

from classes import NEGATE, make_course, marks
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import notebook, write
from typer.testing import CliRunner

from nncourse.cli import app

ADD = {
    "def add(a, b):\n    return a + b\n": 1,
    "def add(a, b):\n    return a - b\n": 0,
    "def add(a, b):\n    raise NotImplementedError\n": 0,
    "from tools import add\n": 1,
}
DOUBLE = {
    "def double(a):\n    return 2 * a\n": 3,
    "import numpy as np, torch\ndef double(a):\n    return np.add(a, a)\ndouble = double(2)\n": 3,
    "def double(a):\n    return a\n": 0,
    "import rich\ndef double(a):\n    return rich and 2 * a\n": 0,
    "def double(a):\n    return int(open('two.txt').read()) * a\n": 0,
}
NAMES = [
    *("exercises/ex01_sums.py", "exercises/ex01_sums.py.new", "exercises/hw1.py"),
    *("exercises/old/ex01_sums (1).py", "notebooks/ex01_sums.ipynb", "notebooks/Untitled.ipynb"),
    "ex01_sums.ipynb.txt",
]
FILES = st.tuples(st.sampled_from(list(ADD)), st.sampled_from(list(DOUBLE)), st.booleans())


def run(folder, *arguments):
    with chdir(folder):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@settings(max_examples=15)
@given(st.dictionaries(st.sampled_from(NAMES), FILES, min_size=1, max_size=4))
def test_a_generated_folder_gets_one_mark(tmp_path_factory, files):
    top = tmp_path_factory.mktemp("term")
    mine, theirs = make_course(top / "ada"), make_course(top / "instructor")
    for name, (add, double, is_notebook) in files.items():
        beside = {"tools.py": "from operator import add", "two.txt": "2"}
        write(mine, {name: notebook(add, double) if is_notebook else add + double})
        write((mine / name).parent, beside)
    # This takes the other lesson's module with it into the zip, though that may earn less.
    importer = "import ex01_sums\n" if NAMES[0] in files else ""
    write(mine, {"exercises/ex02_signs.py": importer + NEGATE})
    earned = 2 + max(ADD[add] + DOUBLE[double] for add, double, _ in files.values())

    assert json.loads(run(mine, "check", "--json"))["score"] == earned
    shutil.make_archive(theirs / "class/whole", "zip", mine)
    assert re.search(rf"Total +{earned}/6", run(mine, "submit"))
    shutil.copy(mine / "submission.zip", theirs / "class/submitted.zip")
    run(theirs, "grade", "class", "--no-sandbox", "--jobs", "1")
    assert marks(theirs / "graded") == dict.fromkeys(
        ["whole", "submitted"], ("graded", str(earned))
    )
