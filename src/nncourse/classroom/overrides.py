"""Marks that a person sets by hand, and the tables that hold them."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import msgspec

from nncourse.classroom.platforms import one_line
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.results import LessonResult
from nncourse.tables import Table, cell, parse_number

OVERRIDE_COLUMNS = ["student", "lesson", "task", "points", "reason"]
EVERYONE = "*"  # no student's id has this character


class Override(msgspec.Struct, frozen=True, omit_defaults=True):
    lesson: str
    task: str  # empty for the whole lesson
    points: float
    reason: str
    is_for_class: bool = False

    def overlaps(self, other: "Override") -> bool:
        tasks = {self.task, other.task}
        return self.lesson == other.lesson and (len(tasks) == 1 or "" in tasks)


class Entry(NamedTuple):
    """A row of overrides.csv or of a marking sheet, as it was typed."""

    path: Path
    row: int
    student: str
    lesson: str
    task: str
    points: str
    reason: str

    @property
    def place(self) -> str:
        return f"{self.path.name}, row {self.row}"

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            raise UsageError(f"{self.path}, row {self.row}: {error}") from error

    def does_not_count(self, lessons: Collection[str]) -> str:
        return (
            f"{self.place}, does not count: it is for {self.lesson}, "
            f"and this assignment has {', '.join(lessons)}."
        )

    def override(self, blank: LessonResult) -> Override:
        """`blank` has the lesson's tasks and their points."""
        most = {"": blank.max_score} | {task.name: task.max_score for task in blank.tasks}
        in_any_case = {name.lower(): name for name in most}
        task = self.task if self.task in most else in_any_case.get(self.task.lower())
        if task is None:
            tasks = ", ".join(task.name for task in blank.tasks)
            raise UsageError(f"{blank.name} has no task {self.task!r}. Its tasks are: {tasks}.")
        points = parse_number(self.points)
        if points and not most[task]:
            raise UsageError(f"{task} is worth no points. Give it some in the settings.")
        if points is None or points > most[task]:
            raise UsageError(
                f"The points must be a number from 0 to {most[task]}, not {self.points!r}."
            )
        return Override(blank.name, task, points, self.reason)


class Roll:
    """The students' ids, to be looked up as people and spreadsheets type them."""

    def __init__(self, students: Collection[str]) -> None:
        self._ids = {student.lower(): student for student in students}
        # A spreadsheet drops the zeros in front of an id that is all digits.
        padded = [student for student in students if re.fullmatch("0+[0-9]+", student)]
        for student in padded:
            if sum(int(other) == int(student) for other in padded) == 1:
                self._ids.setdefault(str(int(student)), student)

    def find(self, typed: str) -> str | None:
        return self._ids.get(typed.lower()) or self._ids.get(typed.removesuffix(".0"))  # as pandas

    def missing(self, typed: str) -> str:
        close = get_close_matches(typed.lower(), self._ids, 1)
        guess = f" Is it {self._ids[close[0]]}?" if close else ""
        return f"No student {typed!r} is in this download.{guess}"


def read_entries(path: Path) -> Iterator[Entry]:
    rows = Table.read(path).from_header(set(OVERRIDE_COLUMNS))
    header = [name.strip().lower() for name in rows[0][1]] if rows else OVERRIDE_COLUMNS
    if any(header.count(name) != 1 for name in OVERRIDE_COLUMNS):
        raise UsageError(f"{path} must start with the header {','.join(OVERRIDE_COLUMNS)}.")
    columns = [header.index(name) for name in OVERRIDE_COLUMNS]
    for number, row in rows[1:]:
        cells = [one_line(cell(row, column)) for column in columns]
        if [text.lower() for text in cells] == OVERRIDE_COLUMNS:  # two tables, pasted together
            continue
        entry = Entry(path, number, *cells)
        with entry.blamed():
            if any(cell(row, at) for at in range(min(columns), len(row)) if not cell(header, at)):
                raise UsageError("It has more cells than the header. Quote text that has a comma.")
            if entry.points and not (entry.student and entry.lesson):
                raise UsageError("It lacks a student or a lesson. Fill that in, or delete the row.")
        if entry.lesson or entry.task or entry.reason:  # or else it is a remark, such as a name
            yield entry


def read_overrides(
    path: Path, course: Course, students: Collection[str], blanks: dict[str, LessonResult]
) -> tuple[dict[str, list[Override]], list[str]]:
    """Each student's overrides, with the class's under `EVERYONE`; and notes on rows left out.

    `blanks` has the tasks and points of the lessons being graded.
    """
    roll = Roll([*students, EVERYONE])
    overrides: dict[str, list[Override]] = {}
    notes = []
    for entry in read_entries(path) if path.exists() else ():
        with entry.blamed():
            if not (blank := blanks.get(course.lesson(entry.lesson).name)):
                notes.append(entry.does_not_count(blanks))
                continue
            if not (student := roll.find(entry.student)):
                raise UsageError(f"{roll.missing(entry.student)} For the whole class, write *.")
            new = msgspec.structs.replace(entry.override(blank), is_for_class=student == EVERYONE)
            if not new.reason:
                raise UsageError("An override needs a reason, which the student will see.")
            if any(map(new.overlaps, overrides.setdefault(student, []))):
                raise UsageError("An earlier row already sets these points. Keep one of the two.")
            overrides[student].append(new)
    return overrides, notes
