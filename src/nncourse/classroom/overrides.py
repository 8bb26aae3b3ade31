"""Marks that the instructor sets by hand."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import msgspec

from nncourse.classroom.platforms import one_line
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.results import LessonResult
from nncourse.tables import Table, cell, parse_number

OVERRIDE_COLUMNS = ["student", "lesson", "task", "points", "reason"]


class Override(msgspec.Struct, frozen=True):
    lesson: str
    task: str  # empty for the whole lesson
    points: float
    reason: str


def read_overrides(
    path: Path, course: Course, students: Collection[str], blanks: dict[str, LessonResult]
) -> tuple[dict[str, list[Override]], list[str]]:
    """Each student's overrides, and notes on the rows that were left out.

    `blanks` has the tasks and points of the lessons being graded.
    """
    rows = Table.read(path).from_header(set(OVERRIDE_COLUMNS)) if path.exists() else []
    if not rows:
        return {}, []
    header = [name.strip().lower() for name in rows[0][1]]
    if any(header.count(name) != 1 for name in OVERRIDE_COLUMNS):
        raise UsageError(f"{path} must start with the header {','.join(OVERRIDE_COLUMNS)}.")
    ids = {student.lower(): student for student in students}
    overrides: dict[str, list[Override]] = {}
    notes = []
    for number, row in rows[1:]:
        student, lesson, task, points, reason = (
            one_line(cell(row, header.index(name))) for name in OVERRIDE_COLUMNS
        )
        try:
            if any(cell(row, i) for i in range(len(row)) if not cell(header, i)):
                raise UsageError("It has more cells than the header. Quote text that has a comma.")
            if not (blank := blanks.get(course.lesson(lesson).name)):
                notes.append(
                    f"{path.name}, row {number}, does not count: it is for {lesson}, "
                    f"and this assignment has {', '.join(blanks)}."
                )
                continue
            if student.lower() not in ids:
                close = "".join(f" Is it {s}?" for s in get_close_matches(student, students, 1))
                raise UsageError(f"No student {student!r} is in this download.{close}")
            earlier = overrides.setdefault(ids[student.lower()], [])
            earlier.append(_override(blank, task, points, reason, earlier))
        except UsageError as error:
            raise UsageError(f"{path}, row {number}: {error}") from error
    return overrides, notes


def _override(
    blank: LessonResult, task: str, given: str, reason: str, earlier: list[Override]
) -> Override:
    most = {"": blank.max_score} | {task.name: task.max_score for task in blank.tasks}
    if task not in most:
        task = {name.lower(): name for name in most}.get(task.lower(), task)
    if task not in most:
        tasks = ", ".join(task.name for task in blank.tasks)
        raise UsageError(f"{blank.name} has no task {task!r}. Its tasks are: {tasks}.")
    points = parse_number(given)
    if points is None or points > most[task]:
        raise UsageError(f"The points must be a number from 0 to {most[task]}, not {given!r}.")
    if not reason:
        raise UsageError("An override needs a reason, which the student will see.")
    for other in earlier:
        if other.lesson == blank.name and (task == other.task or "" in (task, other.task)):
            raise UsageError("An earlier row already sets these points. Keep one of the two.")
    return Override(blank.name, task, points, reason)
