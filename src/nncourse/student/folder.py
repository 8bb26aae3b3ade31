"""Make a student's folder, and put a lesson back as it was issued."""

from pathlib import Path

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.handout.delivery import LEDGER, deliver
from nncourse.handout.material import handout, pristine
from nncourse.handout.notebooks import notebook
from nncourse.output.terminal import shown_path
from nncourse.settings import Settings
from nncourse.student.backups import back_up


def create(
    source: Course,
    folder: Path,
    lessons: list[Lesson] | None = None,
    settings: Settings | None = None,
) -> None:
    if (folder / LEDGER).exists():
        raise UsageError(f"{folder} is a student's folder already. Run `nncourse update` in it.")
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise UsageError(f"{folder} is in use. Name a new or empty folder.")
    deliver(folder, handout(source, lessons, settings))


def reset(course: Course, lesson: Lesson) -> list[str]:
    """Put back the lesson's module and notebook. Returns what was done, in words."""
    notebooks = [folder / f"{lesson.stem}.ipynb" for folder in (course.exercises, course.notebooks)]
    fresh = {course.exercises / lesson.filename: pristine(course, lesson)}
    fresh |= {path: notebook(course, lesson) for path in notebooks if path.exists()}
    lines: list[str] = []
    for path, content in fresh.items():
        if path.exists() and path.read_bytes() == content:
            continue
        try:
            kept = f" Yours is now {shown_path(back_up(course, path))}" if path.exists() else ""
            write_atomically(path, content)
        except OSError as error:
            trouble = (
                f"{shown_path(path)} was not reset ({error.strerror}). Your work is still in it."
            )
            raise UsageError(" ".join([*lines, trouble])) from error
        lines.append(f"{shown_path(path)} is as it was issued.{kept}")
    return lines
