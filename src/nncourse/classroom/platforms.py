"""Tell from the names in a download whose work each file is."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from nncourse.classroom.archives import File, Item, Refused
from nncourse.classroom.naming import Naming, is_mark, recognise
from nncourse.classroom.returning import name_for_return
from nncourse.output.terminal import plain
from nncourse.results import cut_short

ARCHIVE_SUFFIX = re.compile(r"(?i)\.(zip|rar|7z|tar|tgz|tar\.(gz|bz2|xz))$")
STROKED = str.maketrans("øłđħıæœ", "oldhiao")  # Unicode does not take these apart


@dataclass
class Person:
    id: str  # unique, and safe as a file name
    name: str
    platform: str = ""
    platform_id: str = ""
    late: str = ""
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # notes for the instructor alone
    sent: list[tuple[Item, str]] = field(default_factory=list)  # with the name the student gave it
    size: int = 0  # of the files that have been listed
    return_as: str = ""  # the name under which the platform takes their feedback page

    def files(self) -> Iterator[File]:
        for item, own_name in self.sent:
            for file in item.files():
                self.size += file.size
                yield file if item.is_folder else replace(file, path=PurePosixPath(own_name))


def find_students(
    items: list[Item], roster: Collection[str] = ()
) -> tuple[list[Person], list[str]]:
    """The students in a download, and the names of the files that belong to none.

    `roster` has the platform's numbers for the students, where a gradebook gives them.
    """
    platform, namings = recognise(items, roster)
    if not platform and len(items) == 1 and _is_class_folder(items[0]):
        return find_students(items[0].inner(), roster)
    groups: dict[tuple[str, str], list[tuple[Item, Naming]]] = defaultdict(list)
    strays = []
    for item in items:
        if naming := namings.get(item.name):
            groups[platform, naming.id or naming.name].append((item, naming))
        elif item.is_folder or ARCHIVE_SUFFIX.search(item.name):
            name = item.name if item.is_folder else ARCHIVE_SUFFIX.sub("", item.name)
            groups["", name].append((item, Naming(name, file=item.name)))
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


def shortened(text: str, most: int) -> str:
    return cut_short(one_line(text), most)


def listed(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def alphabetical(name: str) -> tuple[str, str]:
    """A key that sorts Élodie among the Es, whatever the machine's locale."""
    parts = unicodedata.normalize("NFKD", name.casefold()).translate(STROKED)
    return "".join(part for part in parts if not unicodedata.combining(part)), name


def student_id(name: str, platform_id: str = "") -> str:
    # Many scripts write their vowels as combining marks, which `\w` leaves out.
    letters = "".join(c if re.match(r"[\w.@-]", c) or is_mark(c) else " " for c in name)
    safe_name = "_".join(letters.split()).strip("_.@-")[:50]
    return "_".join(filter(None, [safe_name, platform_id])) or "unnamed"


def _is_class_folder(item: Item) -> bool:
    """Whether a zip's only folder holds many students' work, and not one student's."""
    inner = item.inner()
    if recognise(inner)[0]:
        return True
    parcels = [each for each in inner if each.is_folder or ARCHIVE_SUFFIX.search(each.name)]
    return len(parcels) > 1 and not any(re.match(r"(?i)ex\d|exercises$", i.name) for i in inner)


def _student(platform: str, group: list[tuple[Item, Naming]]) -> Person:
    attempts = sorted({naming.attempt for _, naming in group})
    group = [(item, naming) for item, naming in group if naming.attempt == attempts[-1]]
    first = group[0][1]
    name = one_line(first.name)
    student = Person(student_id(name, first.id), name or first.id, platform, first.id)
    student.late = "late" if first.is_late else ""
    student.sent = [(item, naming.file) for item, naming in group if item.is_folder or naming.file]
    names = (name_for_return(platform, i.name, i.is_folder, naming) for i, naming in group)
    student.return_as = next(filter(None, names), "")
    if len(attempts) > 1:
        student.notes.append(f"Of {len(attempts)} attempts, the last was graded ({attempts[-1]}).")
    if platform == "Blackboard":
        receipts = [item for item, naming in group if not naming.file]
        student.name, student.platform_id = _read_receipt(receipts) or (name, name)
        student.id = student_id(student.platform_id)
    return student


def _read_receipt(receipts: list[Item]) -> tuple[str, str] | None:
    """The full name and the user name, which a file name cuts short if it has an underscore."""
    for file in (file for receipt in receipts for file in receipt.files()):
        with suppress(Refused):
            if match := re.match(r".*?: (.*) \((.+)\)", file.read(1000).decode(errors="replace")):
                return one_line(match[1]), one_line(match[2])
    return None
