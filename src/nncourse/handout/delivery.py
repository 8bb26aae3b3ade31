"""Put the course's files into a folder without ever overwriting someone's edits."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from nncourse.files import write_atomically

LEDGER = ".issued.json"  # the digest of each file as it was last handed out
Outcome = Literal["written", "unchanged", "kept", "beside"]


def read_ledger(folder: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode((folder / LEDGER).read_bytes(), type=dict[str, str])
    except (OSError, ValueError):
        return {}  # every file that differs then counts as edited


def deliver(folder: Path, files: Mapping[str, bytes]) -> dict[str, Outcome]:
    """Write each file, unless it was edited: then a changed version goes beside it as `.new`."""
    issued = read_ledger(folder)
    outcomes: dict[str, Outcome] = {}
    for name, content in files.items():
        path, new = folder / name, digest(content)
        present = digest(path.read_bytes()) if path.exists() else None
        if present == new:
            outcomes[name] = "unchanged"
        elif present in (None, issued.get(name)):
            write_atomically(path, content)
            outcomes[name] = "written"
        elif issued.get(name) == new:
            outcomes[name] = "kept"
        else:
            write_atomically(free_name(path), content)
            outcomes[name] = "beside"
    record(folder, files)
    return outcomes


def record(folder: Path, files: Mapping[str, bytes]) -> None:
    """Note that these are the versions that were last handed out."""
    issued = read_ledger(folder) | {name: digest(content) for name, content in files.items()}
    ledger = msgspec.json.format(msgspec.json.encode(issued, order="sorted"), indent=1)
    write_atomically(folder / LEDGER, ledger + b"\n")


def describe(outcomes: Mapping[str, Outcome]) -> list[str]:
    words = {
        "written": "written",
        "kept": "has your edits, so it was left alone",
        "beside": "has your edits, so its new version is beside it, ending in .new",
    }
    return [f"{name}: {words[done]}" for name, done in outcomes.items() if done in words]


def digest(content: bytes) -> str:
    """Git and editors change line ends by themselves, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def free_name(path: Path) -> Path:
    """An earlier `.new` file may have been worked in too."""
    candidate, number = path.with_name(f"{path.name}.new"), 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}.{number}.new")
    return candidate
