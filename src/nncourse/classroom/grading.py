"""A class run from end to end: take the work in, grade what is new, and write the marks."""

import hashlib
import sys
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

from nncourse.classroom.archives import Refused, open_download
from nncourse.classroom.changes import ChangeLog
from nncourse.classroom.cluster import cluster_pool
from nncourse.classroom.docket import Docket, NoVerdict, Track
from nncourse.classroom.feedback import Feedback
from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.gradebook import Gradebook
from nncourse.classroom.intake import take_in
from nncourse.classroom.jobs import Setup, blank_verdicts
from nncourse.classroom.marks import GradedFile, Scheme, Staged, Submission
from nncourse.classroom.memory import Description, Memory
from nncourse.classroom.outputs import ClassReport
from nncourse.classroom.overrides import read_overrides
from nncourse.classroom.platforms import Person, alphabetical, find_students, one_line, shortened
from nncourse.classroom.review import review_overrides
from nncourse.classroom.runner import Pool, affordable_jobs, local_pool
from nncourse.classroom.shapes import Outliner
from nncourse.classroom.side_by_side import CopySearch
from nncourse.classroom.written import Sheets
from nncourse.course import Course, Lesson
from nncourse.datafiles import verify_data
from nncourse.errors import UsageError
from nncourse.judge.places import as_saved
from nncourse.judge.store import Store, versions
from nncourse.process.installing import ensure_keras
from nncourse.process.sandbox import require_bubblewrap
from nncourse.results import LessonResult
from nncourse.settings import FILENAME, Settings


@dataclass(frozen=True, kw_only=True)
class ClassRun:
    course: Course
    download: Path
    folder: OutputFolder
    lessons: list[str] | None = None
    settings: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    maximum: float | None = None
    seed: int | None = None
    sandboxed: bool = True
    jobs: int | None = None
    scheduler: str | None = None
    track: Track = lambda steps, description, total: steps

    def run(self) -> ClassReport:
        self._check_options()
        self.course.verify_hidden()
        verify_data(self.course.data)
        if self.sandboxed and not self.scheduler:
            require_bubblewrap()
        with self.folder.locked():
            return self._run(Memory.read(self.folder, self.course))

    def _run(self, memory: Memory) -> ClassReport:
        # Whatever the instructor could have got wrong is read before anything is changed.
        usual = (self.folder.settings, self.course.root / FILENAME)
        source = self.settings or next((path for path in usual if path.exists()), None)
        settings = Settings.read(source, self.course) if source else Settings()
        # The lessons stay as they were, unless the settings now list others.
        earlier = memory.assignment.lessons if memory.weighted == list(settings.lessons) else None
        lessons = settings.select(self.course, self.lessons or earlier)
        gradebook = self._gradebook(memory)
        outliners = {lesson.name: Outliner(lesson) for lesson in lessons}
        submissions, strays = self._submissions(lessons, gradebook, outliners)
        described = self._describe(settings, lessons, gradebook, submissions)
        is_chosen, is_edited = lessons != self.course.lessons, not (self.settings or self.lessons)
        if difference := memory.assignment.difference(described, is_chosen, is_edited):
            raise UsageError(
                f"{self.folder.root} belongs to another assignment: {difference}. Give this one a "
                "folder of its own with --out. To change that assignment, edit its settings.toml."
            )
        ids = [submission.student.id for submission in submissions]
        scheme, notes = self._scheme(settings, lessons, ids)
        sheets = Sheets(self.folder, self.course, ids, scheme.blanks)

        memory.settings_from = (
            str(self.settings.resolve()) if self.settings else memory.settings_from
        )
        if (
            source
            and (origin := Path(memory.settings_from)).is_file()
            and origin.read_bytes() != source.read_bytes()
        ):
            notes.append(
                f"{source} was used. {origin.name} now differs: to use it, give --settings."
            )
        digests = {d.digest for s in submissions for drafts in s.drafts.values() for d in drafts}
        scheme.seed = memory.assign_seeds(self.folder, self.seed, digests)
        described.column = described.column or memory.assignment.column
        memory.assignment, memory.weighted = described, list(settings.lessons)
        memory.save(self.folder)
        self.folder.lay_out(source)
        store = Store(self.folder.root / "verdicts")
        docket = Docket(self.course, store, scheme.setup, memory.seeds)
        docket.grade(submissions, scheme.seed, lambda: self._pool(lessons), self.track)

        memory.is_published = True
        memory.save(self.folder)
        report = ClassReport(
            self.folder,
            scheme,
            gradebook,
            Feedback(scheme, self.folder.root, [self.course.root, self.download]),
            sheets,
            ChangeLog(self.folder, scheme.out_of),
            CopySearch(self.course, outliners),
            newly_graded=docket.newly_graded,
            notes=notes + sheets.notes,
        )
        for student in (former := sorted(self.folder.students() - set(ids))):
            report.log.note_departure(student)
            self.folder.retire(student)
        for submission in self.track(submissions, "Writing", len(submissions)):
            self._publish(submission, report, docket, memory)
        memory.save(self.folder)
        unsent = [x.name for x in lessons if not any(x.name in s.drafts for s in submissions)]
        for names, note in (
            (strays, "Not graded, because they belong to no student: {}."),
            (former, "Moved to former/, because they are no longer in the download: {}."),
            (unsent, "Nobody handed in {}, which still count. Choose lessons with --lesson."),
        ):
            report.notes += [note.format(", ".join(names))] if names else []
        report.finish()
        return report

    def _check_options(self) -> None:
        out, download = self.folder.root.resolve(), self.download.resolve()
        if out.is_relative_to(download) or download.is_relative_to(out / "files"):
            raise UsageError("The output folder and the submissions overlap. Use another --out.")
        written = (out / "upload.csv", out / "grades.csv")
        if self.gradebook and self.gradebook.resolve() in written:
            raise UsageError(f"{self.gradebook} would be overwritten. Give the platform's export.")
        if (self.column or self.maximum) and not self.gradebook:
            raise UsageError("--column and --maximum need --gradebook, the file with that column.")
        if self.jobs and self.scheduler:
            raise UsageError("--jobs is for this machine. With --scheduler, set workers' threads.")

    def _gradebook(self, memory: Memory) -> Gradebook | None:
        if self.gradebook is None:
            return None
        memory.maximum = self.maximum or memory.maximum
        column = self.column or memory.assignment.column or None
        return Gradebook(self.gradebook, column, memory.maximum)

    def _submissions(
        self, lessons: list[Lesson], gradebook: Gradebook | None, outliners: dict[str, Outliner]
    ) -> tuple[list[Submission], list[str]]:
        """Everyone's, in order; and the names of the files that belong to nobody."""
        with ExitStack() as stack:
            items = open_download(self.download, stack)
            students, strays = find_students(items, gradebook.rows if gradebook else ())
            if not students:
                raise UsageError(
                    f"{self.download} holds no submissions. Give a platform's download, or a "
                    "folder with one sub-folder or zip for each student."
                )
            absent = gradebook.enrol(students) if gradebook else []
            steps = self.track(students, "Reading", len(students))
            submissions = [self._take_in(student, lessons, outliners) for student in steps]
        submissions += [Submission(student, standing="absent") for student in absent]
        return sorted(submissions, key=lambda each: alphabetical(each.student.id)), strays

    def _take_in(
        self, student: Person, lessons: list[Lesson], outliners: dict[str, Outliner]
    ) -> Submission:
        submission = Submission(student)
        try:
            with ExitStack() as stack:
                offers, notes = take_in(student, self.course, lessons, stack)
                for lesson, offer in offers.items():
                    submission.doubts |= {lesson: offer.doubt} if offer.doubt else {}
                    for rank, draft in enumerate(offer.drafts):
                        folder = self.folder.stage(student.id, lesson, rank, draft.files())
                        sent_as, path = one_line(str(draft.source.path)), folder / draft.answer.name
                        is_begun = bool(draft.written or draft.problem)
                        outlines = outliners[lesson].outlines(draft.answer)
                        staged = Staged(sent_as, path, draft.answer.digest, is_begun, outlines)
                        submission.drafts.setdefault(lesson, []).append(staged)
        except Refused as refusal:
            return Submission(student, standing="refused", problem=shortened(str(refusal), 500))
        student.notes += notes
        return submission

    def _describe(
        self,
        settings: Settings,
        lessons: list[Lesson],
        gradebook: Gradebook | None,
        submissions: list[Submission],
    ) -> Description:
        present = [s for s in submissions if s.standing != "absent"]
        drafts = [(x, draft) for s in present for x, each in s.drafts.items() for draft in each]
        listing = [(s.student.id, s.student.size) for s in present]
        return Description(
            title=settings.title,
            lessons=[lesson.name for lesson in lessons],
            column=gradebook.title if gradebook else "",
            download=one_line(self.download.resolve().name),
            contents=hashlib.sha256(ascii(listing).encode()).hexdigest(),
            students=[submission.student.id for submission in present],
            handed_in=sorted({lesson for lesson, draft in drafts if draft.is_begun}),
        )

    def _scheme(
        self, settings: Settings, lessons: list[Lesson], ids: list[str]
    ) -> tuple[Scheme, list[str]]:
        if any(lesson.uses_keras for lesson in lessons) and not self.scheduler:
            ensure_keras(self.course, lambda text: print(f"Now {text}.", file=sys.stderr))
        blanks = blank_verdicts(self.course, lessons, settings)
        for name in (name for name, blank in blanks.items() if not blank.max_score):
            raise UsageError(f"No task of {name} is worth a point. Leave the lesson out.")
        overrides, notes = read_overrides(self.folder.overrides, self.course, ids, blanks)
        scheme = Scheme(
            title=settings.title,
            titles={lesson.name: lesson.title for lesson in lessons},
            blanks=blanks,
            weights={name: settings.lessons.get(name, blanks[name].max_score) for name in blanks},
            overrides=overrides,
            setup=Setup.of(self.course, lessons, settings, self.sandboxed),
            versions=versions(),
            has_hidden=any(lesson.hidden_checks.is_file() for lesson in lessons),
        )
        return scheme, notes

    def _pool(self, lessons: list[Lesson]) -> AbstractContextManager[Pool]:
        if self.scheduler:
            return cluster_pool(self.scheduler, self.course, lessons)
        return local_pool(self.course, self.jobs or affordable_jobs(lessons))

    def _verdicts(
        self, submission: Submission, scheme: Scheme, docket: Docket
    ) -> tuple[dict[str, LessonResult], dict[str, Staged]]:
        """By lesson, the verdicts that stand and the drafts that count."""
        student, kept = submission.student, {}
        verdicts = dict(scheme.blanks) if submission.standing == "graded" else {}
        for lesson, drafts in submission.drafts.items():
            try:
                kept[lesson], verdict = docket.ranked(lesson, drafts)[0]
            except NoVerdict as lack:
                kept[lesson], fault = lack.draft, shortened(str(docket.faults[lack.key]), 500)
                submission.standing = "ungraded"
                submission.problem = f"The grader failed on {lesson}. {fault}"
                del verdicts[lesson]
                continue
            path = kept[lesson].path
            verdicts[lesson] = as_saved(verdict, path.name, path.name, path.read_bytes())
            if others := [draft.sent_as for draft in drafts if draft != kept[lesson]]:
                best, rest = kept[lesson].sent_as, ", ".join(others)
                student.notes.append(f"{lesson}: graded {best}, not {rest}, which earns no more.")
        for lesson, doubt in submission.doubts.items():
            if lesson in verdicts and not verdicts[lesson].done:
                del verdicts[lesson]
                if submission.standing == "graded":
                    submission.standing, submission.problem = "refused", doubt
        return verdicts, kept

    def _publish(
        self, submission: Submission, report: ClassReport, docket: Docket, memory: Memory
    ) -> None:
        student, scheme = submission.student, report.scheme
        verdicts, kept = self._verdicts(submission, scheme, docket)
        files = {
            lesson: GradedFile(
                draft.sent_as,
                f"files/{student.id}/{lesson}/{draft.path.name}",
                draft.digest,
                memory.seeds[draft.digest],
            )
            for lesson, draft in kept.items()
        }
        # These three look at the student's earlier result and files, which are then replaced.
        overrides, known = scheme.overrides.get(student.id, []), len(memory.overrides)
        review_overrides(submission, overrides, verdicts, files, memory, self.folder)
        marking = report.sheets.settle(student, verdicts, overrides, memory.marked_texts)
        report.log.compare(result := scheme.mark(submission, verdicts, files, marking))
        if len(memory.overrides) > known or report.sheets.is_troubled(student.id):
            memory.save(self.folder)
        self.folder.keep(student.id, {lesson: draft.path.parent for lesson, draft in kept.items()})
        for lesson, draft in kept.items():
            path = self.folder.root / files[lesson].kept_as
            report.copies.add(student.id, lesson, path, draft.outlines)
        report.add(result, student)
