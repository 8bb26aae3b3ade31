"""Notice saved files by looking at them often.

A student's folder is small, and looking works where the system's own notices do not: on WSL, in a
synced folder, and after a whole folder has been replaced.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from nncourse.course import Course
from nncourse.reading.chooser import CLUTTER, SOURCE_NAME

TICK_SECONDS = 0.02
Stamps = dict[str, tuple[int, int, int]]


def saves(course: Course) -> Iterator[set[Path]]:
    """Each tick, the files that have changed and then been left alone for a tick."""
    reported = latest = _stamps(course)
    while True:
        yield set()
        time.sleep(TICK_SECONDS)
        earlier, latest = latest, _stamps(course)
        if latest == earlier != reported:
            yield {Path(name) for name, _ in latest.items() ^ reported.items()}
            reported = latest


def _stamps(course: Course) -> Stamps:
    stamps, pending = Stamps(), [course.root, course.exercises, course.notebooks]
    while pending:
        folder = pending.pop()
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in (entry for entry in entries if not CLUTTER.fullmatch(entry.name)):
                if entry.is_dir(follow_symlinks=False):
                    pending += [] if folder == course.root else [Path(entry.path)]
                elif SOURCE_NAME.search(entry.name):
                    status = entry.stat()
                    stamps[entry.path] = status.st_mtime_ns, status.st_size, status.st_ino
    return stamps
