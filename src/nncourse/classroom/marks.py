"""Turn a student's verdicts, the weights and the overrides into the result that is stored."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct

from nncourse.classroom.jobs import Setup
from nncourse.classroom.overrides import Override
from nncourse.classroom.platforms import Person
from nncourse.results import FORMAT, LessonResult, Points, total

Standing = Literal["graded", "refused", "ungraded", "absent", "held"]


class GradedFile(Struct, frozen=True):
    sent_as: str
    kept_as: str  # relative to the output folder
    digest: str  # of its code, and the student's own modules that it imports
    seed: int


class Staged(Struct, frozen=True):
    """A draft that waits in the output folder for its verdict."""

    sent_as: str
    path: Path
    digest: str
    is_begun: bool


@dataclass
class Submission:
    student: Person
    drafts: dict[str, list[Staged]] = field(default_factory=dict)  # by lesson name, as are the rest
    doubts: dict[str, str] = field(default_factory=dict)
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
    flags: list[str]  # notes for the instructor alone
    score: Points | None  # as the checks gave it
    max_score: Points
    lessons: list[LessonResult]
    files: dict[str, GradedFile]
    seed: int
    sandboxed: bool
    fingerprints: dict[str, str]
    versions: dict[str, str]


@dataclass
class Scheme:
    """How this class is marked. The tables are by lesson name, and `overrides` by student."""

    title: str
    titles: dict[str, str]
    blanks: dict[str, LessonResult]  # the verdict on a missing file
    weights: dict[str, float]
    overrides: dict[str, list[Override]]
    setup: Setup
    versions: dict[str, str]
    has_hidden: bool
    seed: int = 0

    @property
    def out_of(self) -> float:
        return round(sum(self.weights.values()), 6)

    def mark(
        self,
        submission: Submission,
        verdicts: dict[str, LessonResult],
        files: dict[str, GradedFile],
    ) -> StudentResult:
        student = submission.student
        overrides = self.overrides.get(student.id, [])
        points = {name: _points(name, verdicts.get(name), overrides) for name in self.blanks}
        shares = [
            self.weights[name] * earned / self.blanks[name].max_score
            for name, earned in points.items()
            if earned is not None
        ]
        unmarked = [name for name, earned in points.items() if earned is None]
        flags = student.flags + [line for v in verdicts.values() for line in v.concerns]
        for name in (name for name in unmarked if name in verdicts):
            waiting = ", ".join(t.name for t in verdicts[name].tasks if t.status == "pending")
            flags.append(f"{name} has no mark until you give points for {waiting}, as an override.")
        if overrides and (ungraded := [name for name in unmarked if name not in verdicts]):
            flags.append(
                f"The overrides give no mark yet, because the checks could not mark "
                f"{', '.join(ungraded)}. Add a row with no task for each, to set its points."
            )
        is_complete = len(verdicts) == len(self.blanks)
        newer_seeds = [file.seed for file in files.values() if file.seed != self.seed]
        return StudentResult(
            student=student.id,
            name=student.name,
            platform_id=student.platform_id,
            status=submission.standing,
            problem=submission.problem,
            late=student.late,
            mark=None if unmarked or submission.standing == "held" else round(sum(shares), 6),
            out_of=self.out_of,
            points=points,
            overrides=overrides,
            notes=student.notes,
            flags=flags,
            score=total(verdict.score for verdict in verdicts.values()) if is_complete else None,
            max_score=total(blank.max_score for blank in self.blanks.values()),
            lessons=list(verdicts.values()),
            files=files,
            seed=newer_seeds[0] if newer_seeds else self.seed,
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
    if any(task.status == "pending" and task.name not in by_hand for task in verdict.tasks):
        return None
    return total(by_hand.get(task.name, task.score) for task in verdict.tasks)
