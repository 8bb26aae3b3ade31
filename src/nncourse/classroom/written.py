"""Marks for written answers, from the sheets that assistants fill in. No sheet is ever changed."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

import msgspec

from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.marks import StudentResult
from nncourse.classroom.overrides import OVERRIDE_COLUMNS, Entry, Override, Roll, read_entries
from nncourse.classroom.platforms import Person
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.results import LessonResult, TaskResult
from nncourse.tables import Table, format_number

SHEETS, WORKBOOKS = (".csv", ".tsv"), (".xlsx", ".xls", ".ods", ".numbers")
Question = tuple[str, str]  # the lesson and the task


class Given(NamedTuple):
    mark: Override
    place: str


class WrittenAnswer(NamedTuple):
    """One line of a question's page."""

    student: str
    name: str
    text: str  # empty if none was handed in
    points: float | None
    comment: str
    waits: bool
    trouble: str  # why the marks that it has been given do not count


class Sheets:
    def __init__(
        self,
        folder: OutputFolder,
        course: Course,
        students: Collection[str],
        blanks: dict[str, LessonResult],
    ) -> None:
        """Reads every sheet, and raises `UsageError` at a row that cannot be meant."""
        self._folder, self._course, self._blanks = folder, course, blanks
        self._roll = Roll(students)
        self._given: dict[tuple[str, Question], list[Given]] = defaultdict(list)
        self._listed: set[tuple[str, str, str]] = set()  # has a row, whether or not it is filled
        self._trouble: dict[tuple[str, Question], str] = {}
        self.notes: list[str] = []
        self.questions: dict[Question, TaskResult] = {
            (lesson, task.name): task
            for lesson, blank in blanks.items()
            for task in blank.tasks
            if task.kind == "written"
        }
        self.answers: dict[Question, list[WrittenAnswer]] = {each: [] for each in self.questions}
        for path in sorted(folder.marking.rglob("*")):
            if path.name.startswith((".", "~$")):  # what a spreadsheet or a Mac leaves beside one
                continue
            if path.suffix.lower() in SHEETS:
                for entry in read_entries(path):
                    with entry.blamed():
                        self._take(entry)
            elif path.suffix.lower() in WORKBOOKS:
                self.notes.append(f"marking/{path.name} was not read. Save it there as CSV.")

    def _take(self, entry: Entry) -> None:
        student, lesson = self._roll.find(entry.student), self._course.lesson(entry.lesson).name
        if not entry.points:
            self._listed.add((student or "", lesson, entry.task.lower()))
        elif lesson not in self._blanks:
            self.notes.append(entry.does_not_count(self._blanks))
        elif not student:  # who may have left the class since the sheet was issued
            self.notes.append(f"{entry.place}, does not count. {self._roll.missing(entry.student)}")
        else:
            mark = entry.override(self._blanks[lesson])
            if (lesson, mark.task) not in self.questions:
                raise UsageError(
                    f"{mark.task or lesson} is not a written answer. Set it in overrides.csv."
                )
            if entry.points.isdecimal() and entry.reason.isdecimal():
                raise UsageError(
                    f"Is that {entry.points}.{entry.reason} points? Write a point, not a comma, "
                    "or add a word to the reason."
                )
            self._listed.add((student, lesson, mark.task.lower()))
            self._given[student, (lesson, mark.task)].append(Given(mark, entry.place))

    def settle(
        self,
        student: Person,
        verdicts: dict[str, LessonResult],
        overrides: list[Override],
        marked_texts: dict[str, str],
    ) -> list[Override]:
        """The marks that count. Call it before the student's earlier result is replaced.

        `marked_texts` remembers a digest of the answer that each row was written for.
        """
        settled = []
        for question in self.questions:
            lesson, task = question
            given = self._given.get((student.id, question))
            is_overridden = any(o.lesson == lesson and o.task in ("", task) for o in overrides)
            if not given or is_overridden or lesson not in verdicts:
                continue
            now, current = _digest(verdicts[lesson], task), []
            for each in given:
                key = msgspec.json.encode([student.id, each.mark]).decode()
                if key not in marked_texts:  # a new row is about what its marker last saw
                    marked_texts[key] = self._last_seen(student.id, question) or now
                current += [each] if marked_texts[key] == now else []
            if len({each.mark.points for each in current}) == 1:
                reasons = dict.fromkeys(each.mark.reason for each in current if each.mark.reason)
                settled.append(Override(lesson, task, current[0].mark.points, " ".join(reasons)))
                continue
            trouble = (
                f"The marks for {task} conflict: {_cited(current)}. Keep one, or add an override."
                if current
                else f"The answer to {task} has changed since it was given {_cited(given)}. "
                "Mark it again, or confirm that row by changing its reason."
            )
            self._trouble[student.id, question] = trouble
            student.flags.append(trouble)
        return settled

    def is_troubled(self, student: str) -> bool:
        return any((student, question) in self._trouble for question in self.questions)

    def _last_seen(self, student: str, question: Question) -> str:
        earlier, (lesson, task) = self._folder.earlier_result(student), question
        seen = [verdict for verdict in earlier.lessons if verdict.name == lesson] if earlier else []
        return _digest(seen[0], task) if seen else ""

    def add(self, result: StudentResult) -> None:
        for verdict in (verdict for verdict in result.lessons if verdict.name in result.files):
            for task in (task for task in verdict.tasks if task.kind == "written"):
                question = verdict.name, task.name
                mark = result.set_by_hand(*question) or result.set_by_hand(verdict.name, "")
                waits = f"{verdict.name}.{task.name}" in result.waiting
                answer = WrittenAnswer(
                    result.student,
                    result.name,
                    task.text,
                    mark.points if mark and mark.task else None,
                    mark.reason if mark else "",
                    waits,
                    self._trouble.get((result.student, question), ""),
                )
                self.answers[question].append(answer)

    def wording(self, question: Question) -> str:
        """The docstring that students were given."""
        for node in ast.parse(self._course.lesson(question[0]).issued).body:
            if isinstance(node, ast.FunctionDef) and node.name == question[1]:
                return ast.get_docstring(node) or ""
        return ""

    def issue(self, question: Question) -> None:
        """Write a new sheet for the answers that wait, and that no sheet has a row for."""
        lesson, task = question
        waiting = [answer.student for answer in self.answers[question] if answer.waits]
        unlisted = [each for each in waiting if (each, lesson, task.lower()) not in self._listed]
        if unlisted:
            endings = (f"-{number}" if number > 1 else "" for number in count(1))
            paths = (self._folder.marking / f"{lesson}.{task}{ending}.csv" for ending in endings)
            rows = [OVERRIDE_COLUMNS, *([student, lesson, task, "", ""] for student in unlisted)]
            write_atomically(next(p for p in paths if not p.exists()), Table(rows).to_bytes())


def _digest(verdict: LessonResult, name: str) -> str:
    text = next((task.text for task in verdict.tasks if task.name == name), "")
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]


def _cited(given: list[Given]) -> str:
    return " and ".join(f"{format_number(each.mark.points)} ({each.place})" for each in given)
