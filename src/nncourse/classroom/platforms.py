"""Tell from the names in a download whose work each file is."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from nncourse.classroom.archives import File, Item, Refused
from nncourse.output.terminal import plain

ARCHIVE_SUFFIX = re.compile(r"(?i)\.(zip|rar|7z|tar|tgz|tar\.(gz|bz2|xz))$")
NAMING = {
    "Moodle": re.compile(
        r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)", re.S
    ),
    "Blackboard": re.compile(
        r"(?P<id>.+?_(?P<name>[^_]+))_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))",
        re.S,
    ),
    "Canvas": re.compile(
        r"(?:(?P<name>\w*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_[A-Za-z0-9]+)"
        r"_(?:\d+_|(?=(?:text|link)\.html$))(?P<file>.+)",
        re.S,
    ),
}


@dataclass
class Student:
    id: str  # unique, and safe as a file name
    name: str
    platform: str = ""
    platform_id: str = ""
    late: str = ""
    notes: list[str] = field(default_factory=list)
    sent: list[tuple[Item, str]] = field(default_factory=list)  # with the name the student gave it

    def files(self) -> Iterator[File]:
        for item, own_name in self.sent:
            for file in item.files():
                yield file if item.is_folder else replace(file, path=PurePosixPath(own_name))


def find_students(items: list[Item]) -> tuple[list[Student], list[str]]:
    """The students in a download, and the names of the files that belong to none."""
    platform = _platform_of(items)
    groups: dict[tuple[str, str], list[tuple[Item, dict[str, str]]]] = defaultdict(list)
    strays = []
    for item in items:
        if parts := _parse(platform, item):
            groups[platform, parts["id"] or parts["name"]].append((item, parts))
        elif item.is_folder or ARCHIVE_SUFFIX.search(item.name):
            name = item.name if item.is_folder else ARCHIVE_SUFFIX.sub("", item.name)
            groups["", name].append((item, {"name": name, "file": item.name}))
        else:
            strays.append(one_line(item.name))
    students = {key: _student(key[0], group) for key, group in groups.items()}
    # Lower case, because "Ada" and "ada" are one file on macOS and Windows.
    uses = Counter(student.id.lower() for student in students.values())
    for key, student in students.items():
        if uses[student.id.lower()] > 1:
            student.id += "_" + hashlib.sha256(ascii(key).encode()).hexdigest()[:6]
    return list(students.values()), strays


def one_line(text: str) -> str:
    """Text from a file name or a gradebook, fit to be stored and shown."""
    return " ".join(plain(unicodedata.normalize("NFC", text)).split())


def student_id(name: str, platform_id: str = "") -> str:
    safe_name = re.sub(r"[^\w.@-]+", "_", name).strip("_.@-")[:50]
    return "_".join(filter(None, [safe_name, platform_id])) or "unnamed"


def _platform_of(items: list[Item]) -> str:
    # By most of the names: one student's `report_2024_01_final.zip` does not make it Canvas.
    for platform in NAMING:
        if 2 * sum(bool(_parse(platform, item)) for item in items) >= max(len(items), 1):
            return platform
    return ""


def _parse(platform: str, item: Item) -> dict[str, str] | None:
    if not platform or (item.is_folder and platform != "Moodle"):
        return None
    match = NAMING[platform].fullmatch(item.name)
    return match.groupdict("") if match else None


def _student(platform: str, group: list[tuple[Item, dict[str, str]]]) -> Student:
    attempts = sorted({parts.get("attempt", "") for _, parts in group})
    group = [(item, parts) for item, parts in group if parts.get("attempt", "") == attempts[-1]]
    first = group[0][1]
    name, platform_id = one_line(first["name"]), first.get("id", "")
    student = Student(student_id(name, platform_id), name or platform_id, platform, platform_id)
    student.late = "late" if first.get("late") else ""
    student.sent = [
        (item, parts["file"]) for item, parts in group if item.is_folder or parts["file"]
    ]
    if len(attempts) > 1:
        student.notes.append(f"Of {len(attempts)} attempts, the last was graded ({attempts[-1]}).")
    if platform == "Blackboard":
        receipts = [item for item, parts in group if not parts["file"]]
        student.name, student.platform_id = _read_receipt(receipts) or (name, name)
        student.id = student_id(student.platform_id)
    return student


def _read_receipt(receipts: list[Item]) -> tuple[str, str] | None:
    """The full name and the user name, which a file name cuts short if it has an underscore."""
    for file in (file for receipt in receipts for file in receipt.files()):
        with suppress(Refused):
            if match := re.match(r".*?: (.*) \((.+)\)", file.read().decode(errors="replace")):
                return one_line(match[1]), one_line(match[2])
    return None
