"""Read a data file only if it is the one that the course shipped."""

import hashlib
from pathlib import Path

from nncourse.errors import UsageError

HELD_OUT = "*_test.npz"  # what a worker must not read
REMEDY = (
    "Restore it with `nncourse update`, followed by the folder or zip that you were given, "
    "or with `git checkout data` in a clone."
)


def checksums(folder: Path | str) -> dict[str, str]:
    lines = _read(Path(folder, "SHA256SUMS")).decode(errors="replace").splitlines()
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def read_verified(folder: Path, name: str) -> bytes:
    content = _read(folder / name)
    if hashlib.sha256(content).hexdigest() != checksums(folder).get(name):
        raise UsageError(f"{folder / name} is damaged: its checksum is wrong. {REMEDY}")
    return content


def verify_data(folder: Path) -> None:
    for name in checksums(folder):
        read_verified(folder, name)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. {REMEDY}") from error
