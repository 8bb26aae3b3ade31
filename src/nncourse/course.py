"""Find the course's folders and its lessons."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nncourse.errors import UsageError
from nncourse.markers import without_answers

PACKAGE = Path(__file__).resolve().parent
CHECK_FILES = "tests/lessons/test_ex[0-9]*_*.py"


@dataclass(frozen=True)
class Lesson:
    """A lesson, known by its file of checks: `test_ex06_mnist.py`."""

    checks: Path

    @property
    def stem(self) -> str:
        return self.checks.stem.removeprefix("test_")

    @property
    def name(self) -> str:
        return self.stem.partition("_")[2]

    @property
    def number(self) -> int:
        return int(self.stem.partition("_")[0].removeprefix("ex"))

    @property
    def filename(self) -> str:
        return f"{self.stem}.py"

    @property
    def probes(self) -> Path:
        return self.checks.with_name(f"probes_{self.stem.partition('_')[0]}.py")

    @property
    def hidden_checks(self) -> Path:
        return self.checks.parents[1] / "hidden" / self.checks.name

    @property
    def chapter(self) -> Path:
        return self.checks.parents[2] / "docs" / "lessons" / f"{self.stem}.md"

    @property
    def settings(self) -> Path:
        """Those of the assignment that it was handed out in."""
        return self.checks.parent / "settings" / f"{self.stem}.toml"

    @property
    def bands(self) -> Path:
        """The lowest and highest values of correct runs' curves, written by calibration."""
        return self.checks.parent / "bands" / f"{self.stem}.json"

    @property
    def title(self) -> str:
        return self._declared["__doc__"].partition("\n")[0].rstrip(".") or self.name

    @property
    def hints(self) -> dict[str, list[str]]:
        """Each task's hints. The keys are the lesson's tasks, in teaching order."""
        if "HINTS" not in self._declared:
            raise UsageError(f"{self.checks.name} needs a HINTS table that lists its tasks.")
        return self._declared["HINTS"]

    @property
    def tasks(self) -> list[str]:
        return list(self.hints)

    @property
    def kinds(self) -> dict[str, str]:
        """The tasks that are a "question" or "written", and that a file may therefore lack."""
        kinds = self._declared.get("KINDS", {})
        if not (kinds.keys() <= self.hints.keys() and {*kinds.values()} <= {"question", "written"}):
            raise UsageError(
                f'{self.checks.name}: KINDS must map tasks in HINTS to "question" or "written".'
            )
        return kinds

    @property
    def issued(self) -> str:
        """The text of its stub, or nothing if there is neither a stub nor a sound solution."""
        course = Course(self.checks.parents[2])
        if (stub := course.stubs / self.filename).is_file():
            return stub.read_text(encoding="utf-8")
        if (solution := course.solutions / self.filename).is_file():
            return without_answers(solution.read_text(encoding="utf-8-sig")) or ""
        return ""

    def measures(self, figure: str) -> bool:
        """Whether its checks hold a figure of this name to a threshold."""
        files = [path for path in (self.checks, self.hidden_checks) if path.is_file()]
        nodes = [node for path in files for node in ast.walk(ast.parse(path.read_bytes()))]
        for node in nodes:
            match node:
                case ast.Call(ast.Attribute(attr="at_least" | "at_most"), [name, *_]):
                    parts = name.values if isinstance(name, ast.JoinedStr) else [name]
                    fixed = [p.value if isinstance(p, ast.Constant) else None for p in parts]
                    pattern = "".join(re.escape(str(text)) if text else ".+" for text in fixed)
                    if re.fullmatch(pattern, figure):
                        return True
        return False

    @property
    def uses_keras(self) -> bool:
        return self._declared.get("USES_KERAS", False)

    @cached_property
    def _declared(self) -> dict[str, Any]:
        # Read, not imported: listing lessons must not wait for pytest or NumPy.
        try:
            module = ast.parse(self.checks.read_bytes())
            declared = {"__doc__": ast.get_docstring(module) or ""}
            for node in module.body:
                match node:
                    case ast.Assign([ast.Name("HINTS" | "KINDS" | "USES_KERAS" as name)], value):
                        declared[name] = ast.literal_eval(value)
        except (SyntaxError, ValueError) as error:
            raise UsageError(
                f"{self.checks.name} cannot be read: {error}. Are HINTS and KINDS written out?"
            ) from error
        return declared


@dataclass(frozen=True)
class Course:
    """A checkout, a student's folder, or the copy inside the installed package."""

    root: Path

    @classmethod
    def find(cls) -> "Course":
        """The course that holds the working directory, or else the installed one."""
        here = Path.cwd()
        for folder in (here, *here.parents):
            if any(folder.glob(CHECK_FILES)):
                return cls(folder)
        return cls.installed()

    @classmethod
    def installed(cls) -> "Course":
        bundled = PACKAGE / "bundled"
        return cls(bundled if bundled.is_dir() else PACKAGE.parents[1])

    @property
    def exercises(self) -> Path:
        return self.root / "exercises"

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    @property
    def stubs(self) -> Path:
        """The exercises as issued, in a copy of the course that has no solutions."""
        return self.root / "src" / "stubs"

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    @property
    def checks(self) -> Path:
        return self.root / "tests" / "lessons"

    @property
    def hidden_checks(self) -> Path:
        return self.root / "tests" / "hidden"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def state(self) -> Path:
        """Where verdicts and the count of hints shown are kept; never inside the package."""
        return (Path.cwd() if self.root.is_relative_to(PACKAGE) else self.root) / ".nncourse"

    @cached_property
    def lessons(self) -> list[Lesson]:
        found = [Lesson(path) for path in self.root.glob(CHECK_FILES) if not _says_hidden(path)]
        return sorted(found, key=lambda lesson: (lesson.number, lesson.name))

    def verify_hidden(self) -> None:
        """A hidden check in the wrong place would be handed out, or never run."""
        for path in filter(_says_hidden, self.checks.rglob("*")):
            raise UsageError(
                f"{path} is among the checks that students get. A lesson's hidden checks go in "
                "tests/hidden/, in a file named as its other checks are."
            )
        known = {lesson.hidden_checks for lesson in self.lessons}
        for path in set(self.hidden_checks.rglob("test_*.py")) - known:
            raise UsageError(
                f"{path} would never run. Name it as a file in tests/lessons/ is named."
            )

    def lesson(self, given: str) -> Lesson:
        """The lesson with this short name, number or file name."""
        wanted = Path(given).stem.lower().replace("-", "_")
        number = wanted.removeprefix("ex")
        for lesson in self.lessons:
            if wanted in (lesson.name, lesson.stem) or (
                number.isdecimal() and int(number) == lesson.number
            ):
                return lesson
        names = ", ".join(lesson.name for lesson in self.lessons)
        raise UsageError(f"There is no lesson {given!r}. The lessons are: {names}.")

    def select(self, given: list[str] | None) -> list[Lesson]:
        """The named lessons, each once, or all of them when none is named."""
        return list(dict.fromkeys(map(self.lesson, given))) if given else self.lessons


def lesson_number(path: str) -> int | None:
    """The lesson that a file belongs to, by the `ex06` in its path; None if all share it."""
    found = re.search(r"(?:^|[/_])ex(\d+)(?:[_./]|$)", path)
    return int(found[1]) if found else None


def _says_hidden(path: Path) -> bool:
    return path.stem.lower().endswith(("_hidden", "-hidden")) or path.stem.lower() == "hidden"
