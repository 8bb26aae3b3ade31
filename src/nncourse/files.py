"""Read text, and write files so that an interruption leaves the old version or the new one."""

import os
import zlib
from pathlib import Path
from zipfile import BadZipFile

from nncourse.errors import UsageError

# What `zipfile` raises for damage, a password or a feature that it lacks.
UNREADABLE_ZIP = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(
            f'{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as "CSV UTF-8").'
        ) from error
