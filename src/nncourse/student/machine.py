"""Whether TensorFlow exists for this Python. Runs before anything is installed, on any Python 3."""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)


def unsupported(
    version: "tuple[int, int]" = sys.version_info[:2],
    system: str = sys.platform,
    processor: str = platform.machine(),
    is_64_bit: bool = sys.maxsize > 2**32,
) -> str:
    """Why the course cannot run here and what to do about it, or "" if it can."""
    if system == "darwin" and processor == "x86_64":
        return (
            "TensorFlow for Intel Macs stops at 2.16.2, which is too old. Use a Linux virtual "
            "machine or GitHub Codespaces. On Apple silicon, install an arm64 Python instead."
        )
    if not (OLDEST <= version <= NEWEST and is_64_bit):
        return (
            f"There is no TensorFlow for this course on {64 if is_64_bit else 32}-bit Python "
            f"{version[0]}.{version[1]}. Install 64-bit Python 3.{OLDEST[1]} to 3.{NEWEST[1]}, "
            "delete .venv if there is one, and start again with that Python."
        )
    return ""
