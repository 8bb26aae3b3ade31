"""Keep each lesson's last verdict, and reuse it only if nothing that it depends on has changed."""

import hashlib
import os
import platform
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from nncourse.course import PACKAGE, Course, Lesson
from nncourse.files import write_atomically
from nncourse.results import LessonResult

LIBRARIES = ("nncourse", "tensorflow", "keras", "numpy", "matplotlib", "pytest")


def _installed() -> list[str]:
    """Every installed package with its version, from folder names: far quicker than metadata."""
    folders = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    names = (name for folder in folders for name in sorted(os.listdir(folder)))
    return [name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info")]


def versions() -> dict[str, str]:
    found = {name.partition("-")[0]: name.partition("-")[2] for name in reversed(_installed())}
    return {"python": platform.python_version()} | {name: found.get(name, "") for name in LIBRARIES}


def fingerprint(course: Course, lesson: Lesson) -> str:
    """Changes when the lesson's checks, the data, the grader or a library's version does."""
    is_shared = re.compile(r"(?!(test|probes)_ex\d)").match
    checks = [
        path
        for path in course.checks.glob("*.py")
        if path in (lesson.checks, lesson.probes) or is_shared(path.name)
    ]
    files = [*sorted(checks), *sorted(course.data.glob("*")), *sorted(PACKAGE.rglob("*.py"))]
    return _digest([str(versions()), *(_file_digest(path) for path in files if path.is_file())])


def _file_digest(path: Path) -> str:
    status = path.stat()
    return _read_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _read_digest(path: Path, *_stamp: int) -> str:
    return path.name + hashlib.sha256(path.read_bytes()).hexdigest()


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()


def verdict_key(course: Course, lesson: Lesson, answer_digest: str, seed: int) -> str:
    return _digest([fingerprint(course, lesson), answer_digest, str(seed), *_installed()])


class Verdict(msgspec.Struct):
    key: str
    seed: int
    is_reusable: bool  # false if it rests on something that the key does not cover
    result: LessonResult


class Verdicts:
    """The last verdict of each lesson in one folder of exercises."""

    def __init__(self, course: Course, exercises: Path) -> None:
        self._folder = course.state / "verdicts" / _digest([str(exercises.resolve())])[:12]

    def last(self, lesson: Lesson) -> Verdict | None:
        try:
            return msgspec.json.decode(self._path(lesson).read_bytes(), type=Verdict)
        except (OSError, ValueError):
            return None

    def store(self, lesson: Lesson, verdict: Verdict) -> None:
        write_atomically(self._path(lesson), msgspec.json.encode(verdict))

    def _path(self, lesson: Lesson) -> Path:
        return self._folder / f"{lesson.stem}.json"
