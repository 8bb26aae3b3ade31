"""Take a file out of the way without losing it."""

import itertools
import time
from pathlib import Path

from nncourse.course import Course


def set_aside(course: Course, path: Path) -> Path:
    """Move the file into the course's backups, and return where it now is."""
    stamp, inside = time.strftime("%Y-%m-%d-%H%M%S"), path.relative_to(course.root)
    names = (f"{stamp}-{number}" for number in itertools.count(1))
    backups = (course.root / "backups" / name / inside for name in names)
    backup = next(backup for backup in backups if not backup.exists())
    backup.parent.mkdir(parents=True, exist_ok=True)
    return path.replace(backup)
