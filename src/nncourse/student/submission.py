"""Choose the files to hand in, and zip them."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from nncourse.course import Lesson
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.judge.launch import Launcher
from nncourse.student.checking import check_work
from nncourse.student.work import Work, started


def best_drafts(lessons: list[Lesson], launcher: Launcher) -> dict[Lesson, Work]:
    """Each started lesson's file. Where two hold work, the one that earns more."""
    chosen = {}
    for lesson in lessons:
        found = started(launcher.course, lesson)
        if len(found) > 1:
            found.sort(key=lambda work: -check_work(lesson, [work], launcher).score)
        if found:
            chosen[lesson] = found[0]
    if not chosen:
        raise UsageError("There is nothing to hand in: no task has been written and saved yet.")
    return chosen


def write_zip(works: Iterable[Work], path: Path) -> list[str]:
    """Zip the answers and the modules that they import. Returns the names in the zip."""
    files: dict[str, bytes] = {}
    for work in works:
        for name, content in (
            {work.answer.name: work.answer.content} | work.answer.helpers
        ).items():
            if files.setdefault(name, content) != content:
                raise UsageError(f"exercises/ and notebooks/ have different {name}. Rename one.")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    write_atomically(path, packed.getvalue())
    return list(files)
