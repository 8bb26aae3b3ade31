"""Write each student's result and page as they come, then the class's tables and pages."""

import shlex
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from nncourse.classroom.changes import ChangeLog
from nncourse.classroom.copies import REFERENCE
from nncourse.classroom.feedback import Feedback, comment
from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.gradebook import Gradebook
from nncourse.classroom.marks import Scheme, StudentResult
from nncourse.classroom.overrides import EVERYONE, Override
from nncourse.classroom.overview import ATTENTION, Overview
from nncourse.classroom.platforms import Person, alphabetical, listed
from nncourse.classroom.returning import pack
from nncourse.classroom.side_by_side import CopySearch, Suspect, worth_showing
from nncourse.classroom.written import Sheets
from nncourse.files import write_atomically
from nncourse.output.html import counted, render
from nncourse.tables import Table, format_number, inert


@dataclass
class ClassReport:
    folder: OutputFolder
    scheme: Scheme
    gradebook: Gradebook | None
    feedback: Feedback
    sheets: Sheets
    log: ChangeLog
    copies: CopySearch
    newly_graded: int
    notes: list[str]
    overview: Overview = field(default_factory=Overview)
    suspects: list[Suspect] = field(default_factory=list)
    students: list[Person] = field(default_factory=list)
    raised: Counter[tuple[str, str]] = field(default_factory=Counter)  # by the class's overrides

    def add(self, result: StudentResult, student: Person) -> None:
        write_atomically(self.folder.page(result.student), self.feedback.page(result))
        stored = msgspec.json.format(msgspec.json.encode(result)) + b"\n"
        write_atomically(self.folder.root / "results" / f"{result.student}.json", stored)
        notes = [result.problem, *result.flags, *result.notes]
        for override in result.overrides:
            if override.is_for_class:
                self.raised[override.lesson, override.task] += 1
            else:
                notes.append(f"Override of {override.task or override.lesson}: {override.reason}")
        if self.gradebook:
            notes.append(self.gradebook.enter(result.student, result.mark, result.out_of))
            self.gradebook.comment(result.student, comment(result))
        self.overview.add(result, " ".join(filter(None, notes)))
        self.sheets.add(result)
        self.students.append(student)

    def finish(self) -> None:
        self.notes += map(self._effect, self.scheme.overrides.get(EVERYONE, []))
        write_atomically(self.folder.root / "grades.csv", self._grades().to_bytes())
        if self.gradebook:
            write_atomically(self.folder.upload, self.gradebook.table.to_bytes())
        else:
            self.folder.upload.unlink(missing_ok=True)  # an earlier run's marks may be out of date
        self._return_pages()
        self._write_questions()
        self._write_copies()
        self._write_class_page()

    def _effect(self, offer: Override) -> str:
        """Of an override for the whole class."""
        exempt = [
            student
            for student, own in self.scheme.overrides.items()
            if student != EVERYONE and any(map(offer.overlaps, own))
        ]
        return (
            f"The override of {offer.task or offer.lesson} for the whole class raises "
            f"{counted(self.raised[offer.lesson, offer.task], 'student')} to {offer.points:g}, and "
            "lowers nobody." + (f" It yields to the rows for {listed(exempt)}." if exempt else "")
        )

    def _grades(self) -> Table:
        lessons = [f"{name} (/{blank.max_score})" for name, blank in self.scheme.blanks.items()]
        header = ["student", "name", "platform_id", "status", "mark", "out_of", *lessons]
        table = Table([[*header, "late", "notes"]])
        for row in self.overview.rows:
            numbers = map(format_number, [row.mark, self.scheme.out_of, *row.points])
            cells = [row.student, row.name, row.platform_id, row.status, *numbers]
            waits = f"Waits for a mark on {', '.join(row.waiting)}. " if row.waiting else ""
            remarks = (waits + row.remarks).strip()
            table.rows.append([inert(text) for text in [*cells, row.late, remarks]])
        return table

    def _return_pages(self) -> None:
        """With no platform to take the zip, each page has its student's name."""
        has_platform = any(student.return_as for student in self.students)
        names = {s.id: s.return_as if has_platform else f"{s.id}.html" for s in self.students}
        pack({name: self.folder.page(s) for s, name in names.items() if name}, self.folder.returned)
        # Someone who sent nothing and has no mark is owed no page.
        left = [
            row.student
            for row in self.overview.rows
            if not names[row.student] and (row.status != "absent" or row.mark is not None)
        ]
        if left:
            self.notes.append(
                f"return.zip has no page for {listed(left)}: the platform has no file of theirs "
                "to attach it to. Send it from feedback/."
            )

    def _write_questions(self) -> None:
        for (lesson, task), answers in self.sheets.answers.items():
            self.sheets.issue((lesson, task))
            self._write(
                self.folder.marking / f"{lesson}.{task}.html",
                "question.html",
                lesson=lesson,
                task=self.sheets.questions[lesson, task],
                question=self.sheets.wording((lesson, task)),
                answers=answers,
            )

    def _write_copies(self) -> None:
        self.suspects = self.copies.suspects()
        shown, rest = worth_showing(self.suspects)
        self._write(
            self.folder.root / "copies.html",
            "copies.html",
            shown=shown,
            rest=rest,
            sides=self.copies.sides,
            names={row.student: row.name for row in self.overview.rows},
        )

    def _write_class_page(self) -> None:
        rows = {row.student: row for row in self.overview.rows}
        for student in {each for s in self.suspects for each in s.students} - {REFERENCE}:
            rows[student].groups.append("copy")
        for change in (change for change in self.log.changes if change.student in rows):
            rows[change.student].groups += ["changed", "lowered"] if change.is_loss else ["changed"]
        self.overview.rows.sort(key=lambda row: alphabetical(row.name))
        marks = self.overview.marks
        self._write(
            self.folder.root / "class.html",
            "class.html",
            report=self,
            overview=self.overview,
            attention=ATTENTION,
            mean=statistics.fmean(marks) if marks else None,
            median=statistics.median(marks) if marks else None,
            appeal=self._appeal(),
        )

    def _appeal(self) -> str:
        """The instructor's command for one student's verdict."""
        options = ["--exercises", str(self.folder.root / "files/STUDENT/LESSON"), "--seed", "SEED"]
        if self.folder.settings.exists():
            options += ["--settings", str(self.folder.settings)]
        options += ["--hidden"] if self.scheme.has_hidden else []
        options += ["--sandbox"] if self.scheme.setup.sandboxed else []
        return shlex.join(["nncourse", "check", "LESSON", *options, "--no-cache"])

    def _write(self, path: Path, template: str, **values: object) -> None:
        write_atomically(path, render(template, scheme=self.scheme, **values))
