"""Grade one answer to one lesson. Every command that gives a mark comes through here."""

import os
import sys
from pathlib import Path

import pytest

from nncourse.course import Lesson
from nncourse.errors import GraderFault
from nncourse.judge.marking import Marking
from nncourse.judge.options import Options
from nncourse.judge.plugin import Judge
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult

UNUSED_PLUGINS = [
    *("terminal", "capture", "logging", "warnings", "cacheprovider", "faulthandler", "debugging"),
    *("doctest", "junitxml", "pastebin", "stepwise", "unraisableexception", "threadexception"),
    *("unittest", "subtests", "setuponly", "setupplan", "legacypath", "assertion"),
]


def grade_lesson(
    lesson: Lesson,
    answer: Answer | None,
    launcher: Launcher,
    seed: int = 0,
    options: Options | None = None,
) -> LessonResult:
    """Run the lesson's checks. Not for two threads at once: pytest runs in this process."""
    marking = Marking(lesson, answer, launcher, seed, options or Options())
    judge = Judge(launcher.course, lambda _: marking)
    folder, files = lesson.checks.parents[1], [lesson.checks]
    if marking.options.hidden and lesson.hidden_checks.is_file():
        files.append(lesson.hidden_checks)
    arguments = [*map(str, files), "-c", os.devnull, "--rootdir", str(folder), "--noconftest"]
    arguments += ["--confcutdir", str(folder), "--disable-plugin-autoload"]
    arguments += [f"-pno:{name}" for name in UNUSED_PLUGINS]
    _forget_changed_checks([path.parent for path in files])
    names = os.environ.keys() & {"PYTEST_ADDOPTS", "PYTEST_PLUGINS"}
    users_options = {name: os.environ.pop(name) for name in names}
    try:
        status = pytest.main(arguments, plugins=[judge])
    finally:
        os.environ.update(users_options)
        marking.connection.close()
    if judge.trouble:
        raise judge.trouble
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    is_part = marking.options.only is not None  # and so may have no check at all
    if status and not (is_part and status == pytest.ExitCode.NO_TESTS_COLLECTED):
        raise GraderFault(f"pytest could not run {lesson.checks.name} (status {status}).")
    return marking.result()


_imported: dict[Path, bytes] = {}


def _forget_changed_checks(folders: list[Path]) -> None:
    """A long-lived judge must not keep checks that were edited, or are another course's."""
    present = {path: path.read_bytes() for folder in folders for path in folder.glob("*.py")}
    if present != _imported:
        for name in {path.stem for path in [*present, *_imported]} - {"conftest"}:
            sys.modules.pop(name, None)
        _imported.clear()
        _imported.update(present)
        sys.path[:0] = map(str, folders)
