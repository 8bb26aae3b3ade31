"""Turn a student's verdicts, the weights and the overrides into the result that is stored."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from nncourse.classroom.jobs import Setup
from nncourse.classroom.platforms import Student
from nncourse.classroom.settings import Override
from nncourse.results import FORMAT, LessonResult

Standing = Literal["graded", "refused", "ungraded", "absent"]


class GradedFile(Struct, frozen=True):
    sent_as: str
    kept_as: str  # relative to the output folder
    digest: str  # covers the student's own modules that it imports


@dataclass
class Submission:
    student: Student
    files: dict[str, GradedFile] = field(default_factory=dict)  # by lesson name
    standing: Standing = "graded"
    problem: str = ""


class StudentResult(Struct, kw_only=True):
    """What `check --json` prints, and what a class run adds. No mark is null, never 0."""

    format: int = FORMAT
    student: str
    name: str
    platform_id: str
    status: Standing
    problem: str
    late: str
    mark: float | None  # after overrides and weights
    out_of: float
    points: dict[str, float | None]  # by lesson, after overrides
    overrides: list[Override]
    notes: list[str]
    score: int | None  # as the checks gave it
    max_score: int
    lessons: list[LessonResult]
    files: dict[str, GradedFile]
    seed: int
    sandboxed: bool
    fingerprints: dict[str, str]
    versions: dict[str, str]


@dataclass(frozen=True)
class Scheme:
    """How this class is marked. The tables are by lesson name, and `overrides` by student."""

    title: str
    titles: dict[str, str]
    blanks: dict[str, LessonResult]  # the verdict on a missing file
    weights: dict[str, float]
    overrides: dict[str, list[Override]]
    setup: Setup
    versions: dict[str, str]

    @property
    def out_of(self) -> float:
        return round(sum(self.weights.values()), 6)

    def mark(self, submission: Submission, verdicts: dict[str, LessonResult]) -> StudentResult:
        student = submission.student
        overrides = self.overrides.get(student.id, [])
        points = {name: _points(name, verdicts.get(name), overrides) for name in self.blanks}
        shares = [
            self.weights[name] * earned / self.blanks[name].max_score
            for name, earned in points.items()
            if earned is not None
        ]
        complete = len(verdicts) == len(self.blanks)
        return StudentResult(
            student=student.id,
            name=student.name,
            platform_id=student.platform_id,
            status=submission.standing,
            problem=submission.problem,
            late=student.late,
            mark=round(sum(shares), 6) if len(shares) == len(points) else None,
            out_of=self.out_of,
            points=points,
            overrides=overrides,
            notes=student.notes,
            score=sum(verdict.score for verdict in verdicts.values()) if complete else None,
            max_score=sum(blank.max_score for blank in self.blanks.values()),
            lessons=list(verdicts.values()),
            files=submission.files,
            seed=self.setup.seed,
            sandboxed=self.setup.sandboxed,
            fingerprints=self.setup.fingerprints,
            versions=self.versions,
        )


def _points(lesson: str, verdict: LessonResult | None, overrides: list[Override]) -> float | None:
    by_hand = {
        override.task: override.points for override in overrides if override.lesson == lesson
    }
    if "" in by_hand or verdict is None:
        return by_hand.get("")
    return sum(by_hand.get(task.name, task.score) for task in verdict.tasks)
