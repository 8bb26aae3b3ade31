"""A student's answer to one lesson: the file, and the modules beside it that it imports."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from site import getsitepackages

import msgspec

from nncourse.course import Lesson
from nncourse.errors import UsageError

MAX_FILE_BYTES = 50 * 2**20  # a notebook carries its pictures
MAX_HELPERS = 50

# Words, not syntax: the imports of a file with a syntax error count too, and so do a notebook's.
IMPORT_LINE = re.compile(rb"(?:import|from)(?:_module|__)?[ (]([^\n]{1,200})")
MODULE_NAME = re.compile(rb"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")


class Answer(msgspec.Struct, frozen=True):
    """All that a worker gets of a student's files, so its digest covers all that matters."""

    name: str  # as messages show it; the suffix tells a module from a notebook
    content: bytes
    helpers: dict[str, bytes] = {}

    @classmethod
    def gather(cls, name: str, content: bytes, beside: Callable[[str], bytes | None]) -> "Answer":
        """`beside("tools/maths.py")` reads a path from the file's folder, or gives None."""
        helpers: dict[str, bytes] = {}
        tried, unread = {Path(name).name}, [("", content)]
        while unread and len(helpers) < MAX_HELPERS:
            for path in sorted(_importable_paths(*unread.pop()) - tried):
                tried.add(path)
                if (found := beside(path)) is not None:
                    helpers[path] = found
                    unread.append((path.rpartition("/")[0], found))
        return cls(name, content, helpers)

    @classmethod
    def read(cls, path: Path) -> "Answer":
        def beside(relative: str) -> bytes | None:
            helper = path.parent / relative
            return _read(helper) if helper.is_file() else None

        return cls.gather(path.name, _read(path), beside)

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self, order="sorted")).hexdigest()


def find_answer(lesson: Lesson, folder: Path) -> Path:
    """The lesson's module in `folder`, or else its notebook."""
    if found := _candidates(lesson, folder):
        return found[0]
    raise UsageError(
        f"{folder / lesson.filename} is missing. `nncourse reset {lesson.name}` writes a new one."
    )


def read_answers(
    lessons: list[Lesson], folder: Path, all_required: bool
) -> dict[Lesson, Answer | None]:
    """Each lesson's answer. A missing one is None, unless it is required or all are missing."""
    present = [lesson for lesson in lessons if _candidates(lesson, folder)]
    required = lessons if all_required or not present else present
    return {
        lesson: Answer.read(find_answer(lesson, folder)) if lesson in required else None
        for lesson in lessons
    }


def _candidates(lesson: Lesson, folder: Path) -> list[Path]:
    paths = [folder / f"{lesson.stem}{suffix}" for suffix in (".py", ".ipynb")]
    return [path for path in paths if path.is_file()]


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    return path.read_bytes()


def _importable_paths(package: str, content: bytes) -> set[str]:
    paths: set[str] = set()
    for line in IMPORT_LINE.findall(content):
        names = [name.decode().replace(".", "/") for name in MODULE_NAME.findall(line)]
        if line.startswith(b".") and package:
            names = [f"{package}/{name}" for name in names]
        for name in names + [f"{names[0]}/{name}" for name in names[1:]]:
            if not is_library(name.partition("/")[0]):
                paths |= {f"{name}.py", f"{name}/__init__.py"}
    return paths


@cache
def is_library(module: str) -> bool:
    """Whether a student's file of this name would hide Python's or an installed package's."""
    return (
        module in sys.stdlib_module_names
        or module == "nncourse"
        or PathFinder.find_spec(module, getsitepackages()) is not None
    )
