"""Keep a student's version of a file before it is changed."""

import itertools
import shutil
import time
from pathlib import Path

from nncourse.course import Course


def back_up(course: Course, path: Path) -> Path:
    """Copy the file into the course's backups, and return where the copy is."""
    return Path(shutil.copy2(path, _new_place(course, path)))


def set_aside(course: Course, path: Path) -> Path:
    """Move the file into the course's backups, and return where it now is."""
    return path.replace(_new_place(course, path))


def _new_place(course: Course, path: Path) -> Path:
    stamp, inside = time.strftime("%Y-%m-%d-%H%M%S"), path.relative_to(course.root)
    names = (f"{stamp}-{number}" for number in itertools.count(1))
    backups = (course.root / "backups" / name / inside for name in names)
    backup = next(backup for backup in backups if not backup.exists())
    backup.parent.mkdir(parents=True, exist_ok=True)
    return backup
