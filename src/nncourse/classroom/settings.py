"""The instructor's choices: which lessons count for how much, and marks set by hand."""

import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from nncourse.classroom.platforms import one_line
from nncourse.classroom.tables import Table, cell, parse_number, read_text
from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.results import LessonResult

OVERRIDE_COLUMNS = ["student", "lesson", "task", "points", "reason"]


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1] = 1
    title: str = "Class results"
    lessons: dict[str, Annotated[float, msgspec.Meta(gt=0, le=1e6)]] = {}  # weights, by name

    @classmethod
    def read(cls, path: Path, course: Course) -> "Settings":
        try:
            settings = msgspec.convert(tomllib.loads(read_text(path)), cls, strict=False)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise UsageError(
                f"{path}: {error}. It takes a `title`, and under [lessons] lines like `name = 40`."
            ) from error
        weights = {course.lesson(given).name: weight for given, weight in settings.lessons.items()}
        if len(weights) < len(settings.lessons):
            raise UsageError(f"{path} lists a lesson twice. Keep one line for each.")
        return msgspec.structs.replace(settings, lessons=weights)

    def select(self, course: Course, given: list[str] | None) -> list[Lesson]:
        lessons = course.select(given or list(self.lessons))
        for lesson in lessons:
            if self.lessons and lesson.name not in self.lessons:
                raise UsageError(f"The settings give {lesson.name} no weight. Add it to [lessons].")
        return lessons


class Override(msgspec.Struct, frozen=True):
    lesson: str
    task: str  # empty for the whole lesson
    points: float
    reason: str


def read_overrides(
    path: Path, course: Course, students: Collection[str], blanks: dict[str, LessonResult]
) -> dict[str, list[Override]]:
    """Each student's overrides. `blanks` has the tasks and points of the lessons being graded."""
    rows = Table.read(path).filled_rows if path.exists() else []
    if not rows:
        return {}
    header = [name.strip().lower() for name in rows[0][1]]
    if any(header.count(name) != 1 for name in OVERRIDE_COLUMNS):
        raise UsageError(f"{path} must start with the header {','.join(OVERRIDE_COLUMNS)}.")
    ids = {student.lower(): student for student in students}
    overrides: dict[str, list[Override]] = {}
    for number, row in rows[1:]:
        student, lesson, task, points, reason = (
            one_line(cell(row, header.index(name))) for name in OVERRIDE_COLUMNS
        )
        try:
            if any(cell(row, i) for i in range(len(row)) if not cell(header, i)):
                raise UsageError("It has more cells than the header. Quote text that has a comma.")
            if not (blank := blanks.get(course.lesson(lesson).name)):
                continue
            if student.lower() not in ids:
                close = "".join(f" Is it {s}?" for s in get_close_matches(student, students, 1))
                raise UsageError(f"No student {student!r} is in this download.{close}")
            earlier = overrides.setdefault(ids[student.lower()], [])
            earlier.append(_override(blank, task.lower(), points, reason, earlier))
        except UsageError as error:
            raise UsageError(f"{path}, row {number}: {error}") from error
    return overrides


def _override(
    blank: LessonResult, task: str, given: str, reason: str, earlier: list[Override]
) -> Override:
    most = {"": blank.max_score} | {task.name: task.max_score for task in blank.tasks}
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
