"""A class run from end to end: take the work in, grade what is new, and write the marks."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nncourse.classroom.archives import Refused, open_download
from nncourse.classroom.cluster import cluster_pool
from nncourse.classroom.gradebook import Gradebook
from nncourse.classroom.intake import take_in
from nncourse.classroom.jobs import Job, Setup
from nncourse.classroom.marks import GradedFile, Scheme, Submission
from nncourse.classroom.outputs import ClassReport
from nncourse.classroom.platforms import Student, find_students, one_line
from nncourse.classroom.runner import affordable_jobs, local_pool
from nncourse.classroom.sandbox import sandboxed_launcher
from nncourse.classroom.settings import Settings, read_overrides
from nncourse.classroom.store import Store
from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault, UsageError
from nncourse.judge.cache import fingerprint, versions
from nncourse.judge.grade import grade_lesson
from nncourse.judge.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult

# Given the steps, what they are called and how many there are, gives the steps back.
Track = Callable[[Iterable[Any], str, int], Iterable[Any]]


@dataclass(frozen=True, kw_only=True)
class ClassRun:
    course: Course
    download: Path
    store: Store
    lessons: list[str] | None = None
    settings: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    seed: int | None = None
    sandboxed: bool = True
    jobs: int | None = None
    scheduler: str | None = None
    track: Track = lambda steps, description, total: steps

    def run(self) -> ClassReport:
        # Whatever the instructor could have got wrong is read before the long part begins.
        self._check_options()
        settings = Settings()
        if self.settings or self.store.settings.exists():
            settings = Settings.read(self.settings or self.store.settings, self.course)
        lessons = settings.select(self.course, self.lessons)
        gradebook = Gradebook(self.gradebook, self.column) if self.gradebook else None
        with ExitStack() as stack:
            students, strays = find_students(open_download(self.download, stack))
            if not students:
                raise UsageError(
                    f"{self.download} holds no submissions. Give a platform's download, or a "
                    "folder with one sub-folder or zip for each student."
                )
            absent = gradebook.enrol(students) if gradebook else []
            scheme = self._scheme(settings, lessons, [*students, *absent])
            steps = self.track(students, "Reading", len(students))
            submissions = [self._take_in(student, lessons) for student in steps]
        submissions += [Submission(student, standing="absent") for student in absent]

        report = ClassReport(self.store, scheme, gradebook)
        report.newly_graded, faults = self._grade(submissions, lessons, scheme.setup)
        submissions.sort(key=lambda submission: submission.student.id.lower())
        former = self.store.retire_all_but({submission.student.id for submission in submissions})
        for submission in self.track(submissions, "Writing", len(submissions)):
            report.add(scheme.mark(submission, self._verdicts(submission, scheme, faults)))
        unsent = [x.name for x in lessons if not any(x.name in s.files for s in submissions)]
        for names, note in (
            (strays, "Not graded, because they belong to no student: {}."),
            (former, "Moved to former/, because they are no longer in the download: {}."),
            (unsent, "Nobody handed in {}, which still count. Choose lessons with --lesson."),
        ):
            report.notes += [note.format(", ".join(names))] if names else []
        report.finish()
        return report

    def _check_options(self) -> None:
        out, download = self.store.root.resolve(), self.download.resolve()
        if out.is_relative_to(download) or download.is_relative_to(out / "files"):
            raise UsageError("The output folder and the submissions overlap. Use another --out.")
        written = (out / "upload.csv", out / "grades.csv")
        if self.gradebook and self.gradebook.resolve() in written:
            raise UsageError(f"{self.gradebook} would be overwritten. Give the platform's export.")
        if self.column and not self.gradebook:
            raise UsageError("--column needs --gradebook, the file that has that column.")
        if self.jobs and self.scheduler:
            raise UsageError("--jobs is for this machine. With --scheduler, set workers' threads.")

    def _scheme(self, settings: Settings, lessons: list[Lesson], students: list[Student]) -> Scheme:
        # No student's code runs here. Asking for the sandbox stops a run that lacks one early.
        launch = sandboxed_launcher if self.sandboxed and not self.scheduler else Launcher
        with launch(self.course) as launcher:
            seed = self.store.open(self.seed)
            blanks = {x.name: grade_lesson(x, None, launcher, seed=seed) for x in lessons}
        fingerprints = {lesson.name: fingerprint(self.course, lesson) for lesson in lessons}
        ids = [student.id for student in students]
        return Scheme(
            title=settings.title,
            titles={lesson.name: lesson.title for lesson in lessons},
            blanks=blanks,
            weights={name: settings.lessons.get(name, blanks[name].max_score) for name in blanks},
            overrides=read_overrides(self.store.overrides, self.course, ids, blanks),
            setup=Setup(fingerprints, seed, self.sandboxed),
            versions=versions(),
        )

    def _take_in(self, student: Student, lessons: list[Lesson]) -> Submission:
        try:
            choices, notes = take_in(student, self.course, lessons)
        except Refused as refusal:
            return Submission(student, standing="refused", problem=one_line(str(refusal))[:500])
        student.notes += notes
        kept = self.store.keep(student.id, {name: c.answer for name, c in choices.items()})
        files = {n: GradedFile(c.sent_as, kept[n], c.answer.digest) for n, c in choices.items()}
        return Submission(student, files)

    def _grade(
        self, submissions: list[Submission], lessons: list[Lesson], setup: Setup
    ) -> tuple[int, dict[str, str]]:
        """Grade what has no verdict yet. Gives how many got one, and the others' faults by key."""
        new = {
            key: (lesson, self.store.root / file.kept_as)
            for submission in submissions
            for lesson, file in submission.files.items()
            if not self.store.verdict(key := setup.key(lesson, file.digest))
        }
        faults: dict[str, str] = {}
        if not new:
            return 0, faults
        jobs = (Job(setup, lesson, Answer.read(path)) for lesson, path in new.values())
        with (
            cluster_pool(self.scheduler)
            if self.scheduler
            else local_pool(self.course, self.jobs or affordable_jobs(lessons))
        ) as pool:
            for key, outcome in self.track(pool.run(jobs), "Grading", len(new)):
                if isinstance(outcome, GraderFault):
                    faults[key] = one_line(str(outcome))[:500]
                else:
                    self.store.save_verdict(key, outcome)
        return len(new) - len(faults), faults

    def _verdicts(
        self, submission: Submission, scheme: Scheme, faults: dict[str, str]
    ) -> dict[str, LessonResult]:
        if submission.standing != "graded":
            return {}
        verdicts = dict(scheme.blanks)
        for lesson, file in submission.files.items():
            key = scheme.setup.key(lesson, file.digest)
            if verdict := self.store.verdict(key):
                verdicts[lesson] = verdict
            else:
                del verdicts[lesson]
                fault = faults.get(key, "Its files changed during the run.")
                submission.standing = "ungraded"
                submission.problem = f"The grader failed on {lesson}. {fault}"
        return verdicts
