"""Fill in one column of the instructor's own Canvas gradebook or Moodle worksheet."""

import html
import re
from collections import defaultdict
from pathlib import Path

from nncourse.classroom.platforms import Person, one_line, student_id
from nncourse.classroom.returning import moodle_name
from nncourse.errors import UsageError
from nncourse.tables import Table, cell, format_number, parse_number

CANVAS_ASSIGNMENT = re.compile(r"(?s)(.*) \((\d+)\)")
MOODLE_IDENTIFIER = re.compile(r"\D+(\d+)")
MOODLE_LATENESS = re.compile(r"((?:\d+ \w+ )+late)\b")
MOODLE_IDENTITY = ["identifier", "full name", "email address", "status"]
MOODLE_MARK = ["grade", "maximum grade"]
CANVAS_NAMES = ["student", "lastname", "firstname"]
CANVAS_IDS = ["id", "sis user id", "sis login id"]
# In the order that Canvas's importer requires.
CANVAS_IDENTITY = [*CANVAS_NAMES, *CANVAS_IDS, "integration id", "root account", "section"]
WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")  # pandas writes 101 as 101.0
OUR_COMMENT = re.compile(r"Autograder: .*? See your feedback page\.")


class Gradebook:
    def __init__(self, path: Path, column: str | None, maximum: float | None = None) -> None:
        self.path = path
        self.table = Table.read(path)  # cut down to what is to be uploaded
        found = self.table.from_header({"student", "id"}, {"lastname", "id"}, {"identifier"})
        self.table.rows = [row for _, row in found] or [[]]
        if {"identifier", *MOODLE_MARK} <= {name.strip().lower() for name in self.table.rows[0]}:
            self.table.rows = _in_moodles_order(self.table.rows)
        header, *rows = self.table.rows
        self.header = [name.strip().lower() for name in header]
        self.rows: dict[str, list[str]] = {}  # by the platform's number for the student
        self.matched: dict[str, list[str]] = {}  # by our id
        self.maximum = ""
        self.comment_column: int | None = None
        self._commented: set[str] = set()
        if "id" in self.header and {"student", "lastname"} & set(self.header):
            self._read_canvas(header, column)
        elif any(MOODLE_IDENTIFIER.fullmatch(cell(row, 0)) for row in rows):
            self._read_moodle(header, rows, column)
        else:
            raise UsageError(
                f"{path} is neither a Canvas gradebook (with columns Student and ID) nor a Moodle "
                "worksheet (first column Identifier). Give it as exported, with no rows added."
            )
        self.title = self.table.rows[0][self.column].strip()
        self.maximum = self.maximum or format_number(maximum)
        if not self.maximum:
            raise UsageError(
                f"{path} does not say what {self.title!r} is out of. "
                "Give the column's maximum, as in --maximum 20."
            )
        if not parse_number(self.maximum):
            raise UsageError(
                f"{path} gives {self.maximum!r} as the maximum of {self.title!r}. "
                "Choose a column that is marked in points, with --column."
            )

    def _read_canvas(self, header: list[str], wanted: str | None) -> None:
        self.platform = "Canvas"
        titles = {
            index: [match[0], match[1], match[2]]
            for index, name in enumerate(header)
            if (match := CANVAS_ASSIGNMENT.fullmatch(name.strip()))
            and not re.search("(Current|Final|Override) (Score|Points|Grade)", name)
        }
        # Any other column would put back what it held when the gradebook was exported.
        names = [name for name in CANVAS_IDENTITY if name in self.header]
        kept = [*map(self.header.index, names), self._pick(titles, wanted)]
        self.table.rows = [["".join(row[at : at + 1]) for at in kept] for row in self.table.rows]
        id_column, self.column = names.index("id"), len(names)
        self.name_columns = slice(id_column)
        self.identity_columns = slice(id_column, id_column + len({*names} & {*CANVAS_IDS}))
        for row in self.table.rows[1:]:
            if one_line(row[0]).lower() == "points possible":
                self.maximum = cell(row, self.column)
            elif number := WHOLE_NUMBER.fullmatch(cell(row, id_column)):
                row[id_column] = number[1]
                self._add(number[1], row)
            elif cell(row, 0):
                raise UsageError(
                    f"{self.path}: the row for {cell(row, 0)!r} has no whole number as its ID. "
                    "Export the gradebook again."
                )

    def _read_moodle(self, header: list[str], rows: list[list[str]], wanted: str | None) -> None:
        self.platform = "Moodle"
        titles = {index: [name.strip()] for index, name in enumerate(header)}
        self.column = self._pick(titles, wanted or "Grade")
        self.name_columns = slice(1, 2 if self.column > 2 else 1)  # blind marking shows no name
        self.identity_columns = slice(self.column)
        # Headers are translated, but the maximum always comes straight after the grade.
        self.maximum = cell(rows[0], self.column + 1) or "nothing"
        for row in rows:
            if not (participant := MOODLE_IDENTIFIER.fullmatch(cell(row, 0))):
                raise UsageError(
                    f"{self.path}: the row that begins {cell(row, 0)!r} is not a participant's. "
                    "Delete it, or download the worksheet again."
                )
            self._add(participant[1], row)
        # The comments come last, if they are turned on. Otherwise a date does, and is never blank.
        last = max(at for at, name in enumerate(self.header) if name)
        cells = [cell(row, last) for row in rows]
        if "feedback comments" in self.header:
            self.comment_column = self.header.index("feedback comments")
        elif self.header[0] != "identifier" and last > self.column + 1:
            is_free = any(not text or OUR_COMMENT.search(text) for text in cells)
            self.comment_column = last if is_free else None

    def _pick(self, titles: dict[int, list[str]], wanted: str | None) -> int:
        found = [
            index
            for index, names in titles.items()
            if wanted is None or wanted.strip().lower() in map(str.lower, names)
        ]
        if len(found) != 1:
            choices = ", ".join(repr(names[0]) for names in titles.values()) or "none"
            raise UsageError(
                f"Say which column of {self.path} takes marks, with --column. It has: {choices}."
            )
        return found[0]

    def _add(self, platform_id: str, row: list[str]) -> None:
        if platform_id in self.rows:
            raise UsageError(f"{self.path} has two rows for student {platform_id}. Keep one.")
        self.rows[platform_id] = row

    def enrol(self, students: list[Person]) -> list[Person]:
        """Match students to rows, and give back those in the gradebook who sent nothing."""
        by_identity = defaultdict(set)
        for platform_id, row in self.rows.items():
            for identity in row[self.identity_columns]:
                by_identity[one_line(identity).lower()].add(platform_id)
        claims = defaultdict(list)
        for student in students:
            if student.platform != self.platform:
                found = by_identity[(student.platform_id or student.name).lower()]
                found = set() if student.platform in ("Canvas", "Moodle") else found
            else:
                found = {student.platform_id} if self._is_own_row(student) else set()
            if len(found) == 1:
                claims[min(found)].append(student)

        absent, taken = [], {student.id.lower() for student in students}
        for platform_id, row in self.rows.items():
            name = one_line(", ".join(row[self.name_columns]))
            if not claims[platform_id]:
                new_id = student_id(name, platform_id)
                new_id += "_absent" if new_id.lower() in taken else ""
                absent.append(Person(new_id, name or new_id, self.platform, platform_id))
                self.matched[new_id] = row
            elif len(claims[platform_id]) == 1:
                student = claims[platform_id][0]
                student.name = name or student.name
                status = one_line("|".join(row[self.identity_columns]))
                if late := MOODLE_LATENESS.search(status):
                    student.late = late[1]
                if "draft (not submitted)" in status.lower():
                    student.notes.append(
                        "Moodle has this work as a draft, which was not submitted."
                    )
                self.matched[student.id] = row
        if self.platform == "Moodle":
            self._address(students, absent)
        if len(self.matched) == len(absent):
            raise UsageError(
                f"No submission matches a row of {self.path}. "
                "Give the gradebook of the course and platform that the download came from."
            )
        for student in students:
            if student.id not in self.matched:
                student.flags.append(
                    "No one row of the gradebook matches: enter this mark by hand."
                )
        return absent

    def _address(self, students: list[Person], absent: list[Person]) -> None:
        """Choose who gets a comment, and name a page for those whom the download gave no name."""
        # If some work matches no row, those who seem absent may be its team. Moodle would then
        # take a participant's number for a team's, and send their page to strangers.
        is_certain = all(student.id in self.matched for student in students)
        for student in [*students, *absent] if is_certain else students:
            if row := self.matched.get(student.id):
                self._commented.add(student.id)
                number = MOODLE_IDENTIFIER.sub(r"\1", cell(row, 0))
                student.return_as = student.return_as or moodle_name(student.name, number)

    def _is_own_row(self, student: Person) -> bool:
        if student.platform_id not in self.rows:
            return False
        # Moodle numbers a team's folder by the group, and some participant may have that number.
        row = "".join(self.rows[student.platform_id][self.identity_columns])
        return self.platform == "Canvas" or _letters(student.name) in _letters(row)

    def enter(self, student: str, mark: float | None, out_of: float) -> str:
        """Write a mark, scaled to the column's maximum. Returns a note on what the cell held."""
        if (row := self.matched.get(student)) is None:
            return ""
        held = one_line(cell(row, self.column))
        # Canvas erases a mark when it imports a blank, and an excusal when it imports a mark.
        if mark is None or held.upper() == "EX":
            return f"The gradebook's {held} was left as it is." if held else ""
        scaled = format_number(mark / out_of * (parse_number(self.maximum) or out_of))
        row += [""] * (self.column + 1 - len(row))
        row[self.column] = scaled.replace(".", ",") if re.search(r",\d*$", self.maximum) else scaled
        changed = held and parse_number(held) != float(scaled)
        return f"The gradebook's {held} becomes {scaled}." if changed else ""

    def comment(self, student: str, words: str) -> None:
        """Add ours to what a person wrote there, in place of ours from an earlier upload."""
        if self.comment_column is None or student not in self._commented:
            return
        row = self.matched[student]
        theirs = OUR_COMMENT.sub("", cell(row, self.comment_column)).strip()
        row += [""] * (self.comment_column + 1 - len(row))
        ours = f"Autograder: {html.escape(words)} See your feedback page."  # Moodle shows HTML
        row[self.comment_column] = f"{theirs} {ours}".lstrip()


def _in_moodles_order(rows: list[list[str]]) -> list[list[str]]:
    """An English worksheet's columns may have been moved, since Moodle finds them by title."""
    titles = [name.strip().lower() for name in rows[0]]
    grade = titles.index("grade")

    def rank(at: int) -> tuple[int, int]:
        if titles[at] in MOODLE_MARK:
            return 2, MOODLE_MARK.index(titles[at])
        if titles[at] in MOODLE_IDENTITY[:2]:
            return 0, MOODLE_IDENTITY.index(titles[at])
        return 1 if at < grade or titles[at] in MOODLE_IDENTITY else 3, at

    order = sorted(range(len(titles)), key=rank)
    return [["".join(row[at : at + 1]) for at in order] for row in rows]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", one_line(text).lower())
