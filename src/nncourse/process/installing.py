"""Install TensorFlow when a lesson first needs it, so that the NumPy lessons need not wait."""

import importlib
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.machine import without_tensorflow

ANNOUNCEMENT = "installing TensorFlow, which takes a few minutes, once"


def has_keras() -> bool:
    return all(map(find_spec, ("tensorflow", "keras")))


def ensure_keras(course: Course, announce: Callable[[str], None]) -> None:
    if has_keras():
        return
    if reason := without_tensorflow():
        raise UsageError(reason)
    from importlib.metadata import requires

    announce(ANNOUNCEMENT)
    listed = (line.partition(";") for line in requires("nncourse") or [])
    wanted = [name for name, _, marker in listed if "keras" in marker]
    # The pins are for an environment of the course's own. Elsewhere they would replace libraries.
    pins, is_own = course.root / "constraints.txt", Path(sys.prefix, ".ready").exists()
    options = ["--constraint", pins.name] if is_own and pins.exists() else []
    command = [sys.executable, "-P", "-m", "pip", "install", "--quiet", *options, *wanted]
    done = subprocess.run(command, cwd=course.root, capture_output=True, errors="replace")
    importlib.invalidate_caches()
    if done.returncode or not has_keras():
        said = done.stderr.strip().rpartition("\n")[2]
        raise UsageError(
            f"This lesson needs TensorFlow, and installing it failed ({said}). It needs a network "
            "and 2 GB of disk. Try again, or install `nncourse[keras]` yourself."
        )
