"""Verdicts, in the form that `check --json` prints and `grade` stores."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

FORMAT = 1

Status = Literal["passed", "failed", "todo", "blocked"]
Points = int | float


def total(points: Iterable[Points]) -> Points:
    """A sum without the dust of binary fractions, and an int where it is whole."""
    rounded = round(sum(points), 6)
    return int(rounded) if rounded == int(rounded) else rounded


class TaskResult(Struct, kw_only=True):
    name: str
    status: Status
    score: Points
    max_score: Points
    message: str = ""
    location: str = ""  # "ex06_mnist.py:31", or "ex06_mnist.ipynb, cell 4, line 2"
    call: str = ""  # the last call of the task before the verdict
    output: str = ""  # the end of what the task printed
    check: str = ""  # the check that decided a verdict other than "passed"
    uses: list[str] = []  # the other tasks that its checks called
    mistake: str = ""  # the same words for everyone who made this mistake


class Measurement(Struct, kw_only=True):
    """A figure that depends on luck, and the threshold that it was held to."""

    name: str
    value: float
    threshold: float
    higher_is_better: bool
    attempt: int


class LessonResult(Struct, kw_only=True):
    name: str
    score: Points
    max_score: Points
    tasks: list[TaskResult]
    notes: list[str] = []
    concerns: list[str] = []  # signs of tampering, for the instructor
    is_reusable: bool = True  # false if it rests on something that a rerun might find changed
    measurements: list[Measurement] = []
    curves: dict[str, list[float]] = {}

    @property
    def done(self) -> bool:
        return self.next_task is None

    @property
    def next_task(self) -> TaskResult | None:
        """The one thing to do next: the first open task that waits for no other."""
        unfinished = [task for task in self.tasks if task.status != "passed"]
        ready = [task for task in unfinished if task.status != "blocked"]
        return next(iter(ready or unfinished), None)


class Result(Struct, kw_only=True):
    format: int = FORMAT
    score: Points
    max_score: Points
    seed: int
    lessons: list[LessonResult]

    @classmethod
    def of(cls, lessons: list[LessonResult], seed: int) -> "Result":
        return cls(
            score=total(lesson.score for lesson in lessons),
            max_score=total(lesson.max_score for lesson in lessons),
            seed=seed,
            lessons=lessons,
        )
