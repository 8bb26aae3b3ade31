"""The files in `data/`: which are kept from workers, and whether one is as it was handed out."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from nncourse.errors import UsageError

SUMS = "SHA256SUMS"
HIDDEN = re.compile(r"(?i)hidden(/|$)")
TEST_PART = re.compile(r"(?i)_test([./]|$)")
REMEDY = (
    "Restore it with `nncourse update`, followed by the folder or zip that you were given, "
    "or with `git checkout data` in a clone."
)


def is_held_out(name: str) -> bool:
    """Whether only the judge may read this path, which is relative to `data/`."""
    return bool(HIDDEN.match(name) or TEST_PART.search(name))


def data_set(name: str) -> str:
    """The first word of a path: `plants_train.csv` and `plants/a.png` are both of `plants`."""
    return re.split(r"[\W_]", name.lower())[0]


def data_files(folder: Path) -> list[str]:
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(p for p in paths if p != SUMS and not re.search(r"(^|/)(\.|__pycache__)", p))


def checksums(folder: Path | str) -> dict[str, str]:
    """Those of the files that were handed out. An author's new file has none, and needs none."""
    path = Path(folder, SUMS)
    lines = _read(path).decode(errors="replace").splitlines() if path.exists() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def as_checksums(digests: Mapping[str, str]) -> bytes:
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()


def read_verified(folder: Path, name: str) -> bytes:
    content = _read(folder / name)
    if checksums(folder).get(name) not in (None, hashlib.sha256(content).hexdigest()):
        raise UsageError(f"{folder / name} is damaged: its checksum is wrong. {REMEDY}")
    return content


def verify_data(folder: Path) -> None:
    for name in checksums(folder):
        if not name:
            raise UsageError(f"{folder / SUMS} is damaged. {REMEDY}")
        read_verified(folder, name)


def find(folder: Path, name: str, suffixes: tuple[str, ...]) -> str:
    """The data file that has this name, with or without one of the suffixes, in any letter case."""
    wanted = [(name + suffix).lower() for suffix in ("", *suffixes)]
    for path in [*data_files(folder), *checksums(folder)]:
        if path.lower() in wanted:
            return path
    raise FileNotFoundError(f"There is no data file called {name} in data/")


def modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. {REMEDY}") from error
