"""Put the course into wheels and source archives, with stubs in place of solutions."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # that install reads the course where it is
            return
        sys.path.insert(0, str(Path(self.root, "src")))
        from nncourse.course import Course
        from nncourse.files import write_atomically
        from nncourse.handout.material import material

        self._staging = tempfile.TemporaryDirectory()
        prefix = "nncourse/bundled/" if self.target_name == "wheel" else ""
        for name, content in material(Course(Path(self.root))).items():
            if prefix or name not in ("pyproject.toml", "LICENSE"):  # a source archive has its own
                write_atomically(path := Path(self._staging.name, name), content)
                build_data["force_include"][str(path)] = prefix + name
