"""Read the names that each platform gives to the files in its download."""

import math
import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from nncourse.classroom.archives import Item

MOODLE = re.compile(r"(?s)(.+?)(?:_(\d+))?_assignsubmission_[a-z]+_?(.*)")
BLACKBOARD = re.compile(r"(?s)(.+?_([^_]+))_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
BRIGHTSPACE = re.compile(r"(?s)(\d+)-\d+ - (.+?) ?- ([^-]*\d{4}[^-]*?)(?: - (.+))?")
BRIGHTSPACE_DAYS = ("%b %d, %Y", "%B %d, %Y", "%d %B %Y", "%d %b %Y", "%d %B, %Y", "%d %b, %Y")
CANVAS_TAIL = re.compile(
    r"(?s)(LATE_|late_)?(\d+|anon_[A-Za-z0-9]+)_(?:(\d+)_|(?=(?:text|link)\.html$))(.+)"
)
DATE = re.compile(r"(19|20)\d\d_(0\d|1[0-2])|0\d*_\d+|\d+_0\d*")  # Canvas pads no number with 0


@dataclass(frozen=True)
class Naming:
    name: str
    id: str = ""  # the platform's, for the student
    file: str = ""  # the name that the student gave it
    attempt: str = ""  # later ones sort later
    is_late: bool = False
    attachment: str = ""  # Canvas's number for the file


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def recognise(items: list[Item], roster: Collection[str] = ()) -> tuple[str, dict[str, Naming]]:
    """The platform that most of the names come from, and what it says of each item, by name."""
    names, files = [i.name for i in items], [i.name for i in items if not i.is_folder]
    for platform, read in [
        ("Moodle", lambda: _moodle(names)),
        ("Blackboard", lambda: _blackboard(files)),
        ("Brightspace", lambda: _brightspace(names)),
        ("Canvas", lambda: _canvas(files, roster)),
    ]:
        # One student's `report_7_1_final.zip` does not make it Canvas.
        if (namings := read()) and 2 * len(namings) >= len(items):
            return platform, namings
    return "", {}


def _moodle(names: list[str]) -> dict[str, Naming]:
    matches = filter(None, map(MOODLE.fullmatch, names))
    return {match[0]: Naming(match[1], match[2] or "", match[3]) for match in matches}


def _blackboard(names: list[str]) -> dict[str, Naming]:
    matches = filter(None, map(BLACKBOARD.fullmatch, names))
    return {m[0]: Naming(m[2], m[1], m[4] or "", m[3]) for m in matches}


def _brightspace(names: list[str]) -> dict[str, Naming]:
    matches = filter(None, map(BRIGHTSPACE.fullmatch, names))
    found = {m[0]: Naming(m[2], m[1], m[4] or "", _moment(m[3])) for m in matches}
    # If a date is in words that we cannot read, all that student's attempts are tried.
    undated = {naming.id for naming in found.values() if not naming.attempt}
    return {name: replace(n, attempt="") if n.id in undated else n for name, n in found.items()}


def _moment(text: str) -> str:
    """'Nov 26, 2025 933 PM' as '2025-11-26 21:33', or nothing."""
    match = re.fullmatch(
        r"(?i)(.*\d{4}),? (\d\d?)\D?(\d\d)(?: ?([ap])\.?m\.?)?", " ".join(text.split())
    )
    for form in BRIGHTSPACE_DAYS if match else ():
        assert match
        hour = int(match[2]) % 12 + (12 if match[4] in "pP" else 0) if match[4] else int(match[2])
        with suppress(ValueError):
            return f"{datetime.strptime(match[1], form):%Y-%m-%d} {hour:02}:{match[3]}"
    return ""


def _canvas(names: list[str], roster: Collection[str]) -> dict[str, Naming]:
    readings = {name: found for name in names if (found := _canvas_readings(name))}
    # A name may end in a number, and a file may begin with one. Then the gradebook decides, or
    # else the size of the attachment's number: they are issued in order, so a class's are alike.
    sizes = [_size(found[0]) for found in readings.values() if len(found) == 1 and _size(found[0])]
    usual = statistics.median(sizes) if sizes else 20

    def unlikeliness(naming: Naming) -> tuple[bool, bool, float]:
        return naming.id not in roster, not naming.name, abs(_size(naming) - usual)

    namings = {name: min(found, key=unlikeliness) for name, found in readings.items()}
    # Names that only look like Canvas's must not turn several students into one.
    owners, attachments = defaultdict(set), defaultdict(set)
    for naming in namings.values():
        owners[naming.id].add(naming.name)
        attachments[naming.id, naming.attachment].add(naming.file)
    is_confirmed = any(naming.id in roster for naming in namings.values())
    is_shared = any(len(found) > 1 for found in [*owners.values(), *attachments.values()])
    is_one_pile = len(owners) == 1 < sum(name.lower().endswith(".zip") for name in namings)
    return {} if (is_shared or is_one_pile) and not is_confirmed else namings


def _canvas_readings(text: str) -> list[Naming]:
    found = []
    for start in [0, *(match.end() for match in re.finditer("_", text))]:
        name, tail = text[: max(0, start - 1)], CANVAS_TAIL.fullmatch(text, start)
        is_word = all(c.isalnum() or c == "_" or is_mark(c) for c in name)
        # Canvas leaves no number between two underscores in a name.
        if not tail or not is_word or re.search(r"_\d+_|(^|_)(LATE|late|anon)(_|$)", name):
            continue
        if DATE.fullmatch(f"{tail[2]}_{tail[3]}"):
            break
        found.append(Naming(name, tail[2], tail[4], "", bool(tail[1]), tail[3] or ""))
    return found


def _size(naming: Naming) -> float:
    return math.log10(1 + int(naming.attachment[:18] or 0))
