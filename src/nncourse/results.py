"""Verdicts, in the form that `check --json` prints and `grade` stores."""

from typing import Literal

from msgspec import Struct

FORMAT = 1

Status = Literal["passed", "failed", "todo", "blocked"]


class TaskResult(Struct, kw_only=True):
    name: str
    status: Status
    score: int
    max_score: int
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
    score: int
    max_score: int
    tasks: list[TaskResult]
    notes: list[str] = []
    measurements: list[Measurement] = []
    curves: dict[str, list[float]] = {}

    @property
    def done(self) -> bool:
        return self.next_task is None

    @property
    def next_task(self) -> TaskResult | None:
        """The one thing to do next: the first open task that waits for no other."""
        unfinished = [task for task in self.tasks if task.status != "passed"]
        return min(unfinished, key=lambda task: task.status == "blocked", default=None)


class Result(Struct, kw_only=True):
    format: int = FORMAT
    score: int
    max_score: int
    seed: int
    lessons: list[LessonResult]

    @classmethod
    def of(cls, lessons: list[LessonResult], seed: int) -> "Result":
        return cls(
            score=sum(lesson.score for lesson in lessons),
            max_score=sum(lesson.max_score for lesson in lessons),
            seed=seed,
            lessons=lessons,
        )
