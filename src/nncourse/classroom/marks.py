"""Turn a student's verdicts, the weights and the overrides into the result that is stored."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct, json

from nncourse.classroom.jobs import Setup
from nncourse.classroom.overrides import EVERYONE, Override
from nncourse.classroom.platforms import Person
from nncourse.classroom.shapes import Outline
from nncourse.results import FORMAT, LessonResult, Points, TaskResult, total

Standing = Literal["graded", "refused", "ungraded", "absent", "held"]
ByHand = dict[tuple[str, str], Override]  # by lesson and task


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
    outlines: dict[str, Outline]  # for the search for copies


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
    weights: dict[str, float]
    overrides: list[Override]
    marking: list[Override]  # of written answers, from the marking sheets
    waiting: list[str]  # the written answers that the mark waits for, as "lesson.task"
    notes: list[str]
    flags: list[str]  # notes for the instructor alone
    score: Points | None  # as the checks gave it
    max_score: Points
    lessons: list[LessonResult]
    files: dict[str, GradedFile]
    seed: int
    sandboxed: bool
    fingerprints: dict[str, str]
    rules: dict[str, str]  # a digest of each lesson's points, thresholds and libraries
    versions: dict[str, str]

    def set_by_hand(self, lesson: str, task: str) -> Override | None:
        """With no task, for the whole lesson."""
        given = [*self.overrides, *self.marking]
        return next((each for each in given if (each.lesson, each.task) == (lesson, task)), None)

    @property
    def lost_on(self) -> list[tuple[str, str]]:
        """The lessons and tasks that cost points, where a file was marked task by task."""
        return [
            (verdict.name, task.name)
            for verdict in self.lessons
            if verdict.name in self.files and not self.set_by_hand(verdict.name, "")
            for task in verdict.tasks
            if f"{verdict.name}.{task.name}" not in self.waiting
            and _earned(task, self.set_by_hand(verdict.name, task.name)) < task.max_score
        ]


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
    def points(self) -> dict[str, Points]:
        return {name: blank.max_score for name, blank in self.blanks.items()}

    @property
    def out_of(self) -> float:
        return round(sum(self.weights.values()), 6)

    def mark(
        self,
        submission: Submission,
        verdicts: dict[str, LessonResult],
        files: dict[str, GradedFile],
        marking: list[Override],
    ) -> StudentResult:
        student = submission.student
        own = self.overrides.get(student.id, [])
        overrides = own + self._raises(own, marking, verdicts)
        by_hand = {(each.lesson, each.task): each for each in [*marking, *overrides]}
        marking = [each for each in marking if by_hand[each.lesson, each.task] is each]
        points = {name: _points(name, verdicts.get(name), by_hand) for name in self.blanks}
        shares = [
            self.weights[name] * earned / self.blanks[name].max_score
            for name, earned in points.items()
            if earned is not None
        ]
        unmarked = [name for name, earned in points.items() if earned is None]
        flags = student.flags + [line for v in verdicts.values() for line in v.concerns]
        waiting = [
            f"{name}.{task}"
            for name in unmarked
            if name in verdicts
            for task in _unmarked(verdicts[name], by_hand)
        ]
        if own and (ungraded := [name for name in unmarked if name not in verdicts]):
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
            weights=self.weights,
            overrides=overrides,
            marking=marking,
            waiting=waiting,
            notes=student.notes,
            flags=flags,
            score=total(verdict.score for verdict in verdicts.values()) if is_complete else None,
            max_score=total(blank.max_score for blank in self.blanks.values()),
            lessons=list(verdicts.values()),
            files=files,
            seed=newer_seeds[0] if newer_seeds else self.seed,
            sandboxed=self.setup.sandboxed,
            fingerprints=self.setup.fingerprints,
            rules={name: _digest(self.setup.settings.rules(name)) for name in self.blanks},
            versions=self.versions,
        )

    def _raises(
        self, own: list[Override], marking: list[Override], verdicts: dict[str, LessonResult]
    ) -> list[Override]:
        """The class's overrides that would give this student more. Their own come first."""
        by_hand, raises = {(each.lesson, each.task): each for each in [*marking, *own]}, []
        for offer in self.overrides.get(EVERYONE, []):
            verdict = verdicts.get(offer.lesson)
            if not verdict or any(offer.overlaps(each) for each in own):
                continue
            tasks = [task for task in verdict.tasks if offer.task in ("", task.name)]
            earned = total(_earned(task, by_hand.get((offer.lesson, task.name))) for task in tasks)
            # An answer that waits for its mark may yet earn more than is offered.
            may_earn_more = {task.name for task in tasks} & {*_unmarked(verdict, by_hand)}
            is_full = offer.points == total(task.max_score for task in tasks)
            if offer.points > earned and (is_full or not may_earn_more):
                raises.append(offer)
        return raises


def _points(lesson: str, verdict: LessonResult | None, by_hand: ByHand) -> float | None:
    if whole := by_hand.get((lesson, "")):
        return whole.points
    if verdict is None or _unmarked(verdict, by_hand):
        return None
    return total(_earned(task, by_hand.get((lesson, task.name))) for task in verdict.tasks)


def _earned(task: TaskResult, override: Override | None) -> float:
    return override.points if override else task.score


def _unmarked(verdict: LessonResult, by_hand: ByHand) -> list[str]:
    pending = (task.name for task in verdict.tasks if task.status == "pending")
    return [task for task in pending if (verdict.name, task) not in by_hand]


def _digest(rules: object) -> str:
    return hashlib.sha256(json.encode(rules, order="sorted")).hexdigest()[:16]
