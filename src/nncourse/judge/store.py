"""Keep verdicts, at home and in a class, and reuse one only if all that it rests on is the same."""

import hashlib
import os
import platform
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from nncourse.course import PACKAGE, Course, Lesson, lesson_number
from nncourse.datafiles import data_files, data_set
from nncourse.files import read_text, write_atomically
from nncourse.results import LessonResult

LIBRARIES = ("nncourse", "tensorflow", "keras", "numpy", "matplotlib", "pytest")


def _installed() -> list[str]:
    """Every installed package with its version, from folder names: far quicker than metadata."""
    folders = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    return [name for folder in folders for name in _packages(folder, os.stat(folder).st_mtime_ns)]


@cache
def _packages(folder: str, _stamp: int) -> list[str]:
    names = sorted(os.listdir(folder))
    return [name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info")]


def versions() -> dict[str, str]:
    found = {name.partition("-")[0]: name.partition("-")[2] for name in reversed(_installed())}
    return {"python": platform.python_version()} | {name: found.get(name, "") for name in LIBRARIES}


def fingerprint(course: Course, lesson: Lesson, hidden: bool = False) -> str:
    """Changes when the lesson's checks, the data, the grader or a library's version does.

    Without `hidden`, as at home, a pack that brings other lessons and their data changes nothing.
    """
    folders = [course.checks, course.hidden_checks] if hidden else [course.checks]
    checks = [path for folder in folders for path in sorted(folder.glob("*.py"))]
    checks = [path for path in checks if lesson_number(path.name) in (None, lesson.number)]
    text = (lesson.issued + "".join(read_text(path) for path in checks)).lower()
    names = data_files(course.data)
    data = [course.data / name for name in names if hidden or data_set(name) in text]
    digests = map(_file_digest, [*checks, *data])
    return digest_of([str(versions()), lesson.issued, _grader_digest(), *digests])


@cache  # a process goes on running the source that it began with
def _grader_digest() -> str:
    return digest_of(map(_file_digest, sorted(PACKAGE.rglob("*.py"))))


def _file_digest(path: Path) -> str:
    status = path.stat()
    return _read_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _read_digest(path: Path, *_stamp: int) -> str:
    return path.name + hashlib.sha256(path.read_bytes()).hexdigest()


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()


def verdict_key(fingerprint: str, rules: object, seed: int, sandboxed: bool, digest: str) -> str:
    """Covers all that a verdict depends on. `rules` are the settings', `digest` the answer's."""
    parts = (fingerprint, rules, seed, sandboxed, digest, _installed())
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


class Store:
    """Verdicts by key. One that may not be reused is remembered only by this object."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._passing: dict[str, LessonResult] = {}

    def get(self, key: str) -> LessonResult | None:
        try:
            return msgspec.json.decode(self._path(key).read_bytes(), type=LessonResult)
        except (OSError, ValueError):  # a power cut can leave an empty file
            return self._passing.get(key)

    def put(self, key: str, result: LessonResult) -> None:
        if result.is_reusable:
            write_atomically(self._path(key), msgspec.json.encode(result))
        else:
            self._path(key).unlink(missing_ok=True)
            self._passing[key] = result

    def keep_newest(self, count: int) -> None:
        for path in sorted(self._folder.glob("*.json"), key=os.path.getmtime)[:-count]:
            path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"
