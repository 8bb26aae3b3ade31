"""What this machine can run. This is read before anything is installed, on any Python 3."""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)


def unsupported(
    version: "tuple[int, int]" = sys.version_info[:2], is_64_bit: bool = sys.maxsize > 2**32
) -> str:
    """Why the course cannot run on this Python and what to do about it, or "" if it can."""
    if OLDEST <= version <= NEWEST and is_64_bit:
        return ""
    return (
        f"This course does not run on {64 if is_64_bit else 32}-bit Python "
        f"{version[0]}.{version[1]}. Install 64-bit Python 3.{OLDEST[1]} to 3.{NEWEST[1]}, "
        "delete .venv if there is one, and start again with that Python."
    )


def without_tensorflow(build: str = "") -> str:
    """Why this machine can do only the NumPy lessons, or "" if it can do them all.

    `build` is what this Python was built for, as in "win-arm64" or "darwin-x86_64".
    """
    if not build:  # on Windows, an Intel Python on an ARM processor calls the machine ARM
        is_arm = "ARM64" in sys.version
        build = "win-arm64" if is_arm else f"{sys.platform}-{platform.machine()}"
    kinds = {"darwin-x86_64": "an Intel Mac", "win-arm64": "Windows on ARM"}
    if build not in kinds:
        return ""
    return (
        f"There is no TensorFlow for this course on {kinds[build]}. The NumPy lessons work here. "
        "Do the Keras ones as notebooks on Google Colab: your instructor has them, or "
        "`nncourse notebooks` writes them. (On Apple silicon, use an arm64 Python instead.)"
    )
