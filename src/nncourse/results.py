"""Verdicts, in the form that `check --json` prints and `grade` stores."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

FORMAT = 1
# The `mistake` of a task whose check raised an error while using its result.
UNUSABLE_MISTAKE = "The result is not of the kind that the docstring describes."

Status = Literal["passed", "failed", "todo", "blocked", "pending"]  # the last, for a person to mark
Points = int | float


def total(points: Iterable[Points]) -> Points:
    """A sum without the dust of binary fractions, and an int where it is whole."""
    rounded = round(sum(points), 6)
    return int(rounded) if rounded == int(rounded) else rounded


def figure(value: float) -> str:
    """Four significant digits, but 19,999 is not rounded into 2e+04."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def cut_short(text: str, most: int) -> str:
    """A text that is too long ends at a word, and says that it was cut."""
    return text if len(text) <= most else f"{text[:most].rsplit(' ', 1)[0]} [cut short]"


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
    kind: str = ""  # "question" or "written", if it is not code
    text: str = ""  # a written answer

    @property
    def is_open(self) -> bool:
        return self.status not in ("passed", "pending")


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
    output: str = ""  # the end of what the file printed outside its tasks
    concerns: list[str] = []  # signs of tampering, for the instructor
    is_reusable: bool = True  # false if it rests on something that a rerun might find changed
    measurements: list[Measurement] = []
    curves: dict[str, list[float]] = {}

    @property
    def share(self) -> float:
        return self.score / self.max_score if self.max_score else 0

    @property
    def done(self) -> bool:
        """Whether there is no point left to earn."""
        return not any(task.is_open and task.max_score for task in self.tasks)

    @property
    def next_task(self) -> TaskResult | None:
        """The one thing to do next: the first open task that waits for no other.

        A question comes after the tasks that earn points, and only if the file has it.
        """
        left = [task for task in self.tasks if task.is_open and task.max_score]
        ready = [task for task in left if task.status != "blocked"]
        asked = [task for task in self.tasks if task.is_open and task.kind and task.location]
        return next(iter(ready or left or asked), None)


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
