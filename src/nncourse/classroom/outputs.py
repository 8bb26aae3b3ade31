"""Write each student's result and page as they come, then the class's table and page."""

import shlex
import statistics
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec

from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.gradebook import Gradebook
from nncourse.classroom.marks import Scheme, Standing, StudentResult
from nncourse.files import write_atomically
from nncourse.output.html import render
from nncourse.tables import Table, format_number, inert

BANDS = 10


class Row(NamedTuple):
    student: str
    name: str
    platform_id: str
    status: Standing
    mark: float | None
    points: list[float | None]
    late: str
    problem: str
    remarks: str  # the problem, the notes and the overrides


class ClassReport:
    """Keeps a short row per student and a few counts, so memory barely grows with the class."""

    def __init__(self, folder: OutputFolder, scheme: Scheme, gradebook: Gradebook | None) -> None:
        self.folder, self.scheme, self.gradebook = folder, scheme, gradebook
        self.rows: list[Row] = []
        self.notes: list[str] = []
        self.newly_graded = 0
        self.handed_in: Counter[str] = Counter()
        self.statuses: Counter[tuple[str, str, str]] = Counter()
        self.mistakes: Counter[tuple[str, str, str]] = Counter()
        self.examples: dict[
            tuple[str, str, str], str
        ] = {}  # a mistake's own words have # for each figure

    @property
    def marks(self) -> list[float]:
        return [row.mark for row in self.rows if row.mark is not None]

    def add(self, result: StudentResult) -> None:
        commands = {name: self._command(name, result) for name in result.files}
        page = self._render("feedback.html", result=result, commands=commands)
        write_atomically(self.folder.root / "feedback" / f"{result.student}.html", page)
        stored = msgspec.json.format(msgspec.json.encode(result)) + b"\n"
        write_atomically(self.folder.root / "results" / f"{result.student}.json", stored)

        notes = [result.problem, *result.flags, *result.notes]
        notes += [f"Override of {o.task or o.lesson}: {o.reason}" for o in result.overrides]
        if self.gradebook:
            notes.append(self.gradebook.enter(result.student, result.mark, result.out_of))
        identity = result.student, result.name, result.platform_id, result.status
        points, remarks = list(result.points.values()), " ".join(filter(None, notes))
        self.rows.append(Row(*identity, result.mark, points, result.late, result.problem, remarks))
        for lesson in result.lessons:
            if lesson.name in result.files:
                self.handed_in[lesson.name] += 1
                for task in lesson.tasks:
                    self.statuses[lesson.name, task.name, task.status] += 1
                    if task.status == "failed" and task.mistake:
                        key = lesson.name, task.name, task.mistake
                        self.mistakes[key] += 1
                        self.examples.setdefault(key, task.message[-400:])

    def finish(self) -> None:
        write_atomically(self.folder.root / "grades.csv", self._grades().to_bytes())
        if self.gradebook:
            write_atomically(self.folder.upload, self.gradebook.table.to_bytes())
        else:
            self.folder.upload.unlink(missing_ok=True)  # an earlier run's marks may be out of date
        marks = self.marks
        bands = Counter(min(BANDS - 1, int(BANDS * m / self.scheme.out_of + 1e-6)) for m in marks)
        page = self._render(
            "class.html",
            report=self,
            bands=[bands[band] for band in range(BANDS)],
            mean=statistics.fmean(marks) if marks else None,
            median=statistics.median(marks) if marks else None,
        )
        write_atomically(self.folder.root / "class.html", page)

    def _render(self, template: str, **values: object) -> bytes:
        return render(template, scheme=self.scheme, number=format_number, **values)

    def _command(self, lesson: str, result: StudentResult) -> str:
        folder = self.folder.root / Path(result.files[lesson].kept_as).parent
        options = [
            "--exercises",
            str(folder),
            "--seed",
            str(result.files[lesson].seed),
            "--no-cache",
        ]
        if self.folder.settings.exists():
            options += ["--settings", str(self.folder.settings)]
        options += ["--hidden"] if self.scheme.has_hidden else []
        options += ["--sandbox"] if result.sandboxed else []
        return shlex.join(["nncourse", "check", lesson, *options])

    def _grades(self) -> Table:
        lessons = [f"{name} (/{blank.max_score})" for name, blank in self.scheme.blanks.items()]
        header = ["student", "name", "platform_id", "status", "mark", "out_of", *lessons]
        table = Table([[*header, "late", "notes"]])
        for row in self.rows:
            numbers = map(format_number, [row.mark, self.scheme.out_of, *row.points])
            cells = [row.student, row.name, row.platform_id, row.status, *numbers]
            table.rows.append([inert(text) for text in [*cells, row.late, row.remarks]])
        return table
