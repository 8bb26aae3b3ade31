"""Turn the outcomes of one lesson's checks into a verdict for each task."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from nncourse.checks import Check
from nncourse.course import Lesson
from nncourse.datafiles import verify_data
from nncourse.errors import GraderFault, UsageError
from nncourse.judge import advice
from nncourse.judge.connection import Connection, StudentError
from nncourse.judge.launch import Launcher
from nncourse.judge.options import Options
from nncourse.judge.student import Missed, Student
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Unreadable
from nncourse.reading.program import Program
from nncourse.reading.statements import Broken
from nncourse.results import LessonResult, Status, TaskResult

NUMPY_SECONDS, KERAS_SECONDS, TRAINING_SECONDS = 5, 20, 300
MAX_MESSAGE_CHARACTERS = 1500
UNUSABLE = "which is not what its docstring describes"
PROGRESS_BAR = re.compile(r"━|s/step|^Epoch \d+/\d+$|^[\s\x08]*$")
FIGURES = re.compile(r"(?<![\w.])-?\d[\d,]*(\.\d+)?(e[-+]?\d+)?%?")


@dataclass
class Setback:
    status: Status
    message: str
    place: str = ""
    output: str = ""
    mistake: str = ""


class Marking:
    def __init__(
        self, lesson: Lesson, answer: Answer | None, launcher: Launcher, seed: int, options: Options
    ) -> None:
        if not __debug__:
            raise UsageError("Python's -O option turns the checks off. Unset PYTHONOPTIMIZE.")
        self.lesson, self.options = lesson, options
        self._unreadable = None if answer else Setback("todo", f"{lesson.filename} is missing.")
        empty = Answer(lesson.filename, b"")
        try:
            self.program = Program(answer or empty, lesson.tasks)
        except Unreadable as error:
            self.program = Program(empty, lesson.tasks)
            self._unreadable = Setback("failed", str(error), mistake="The file cannot be read.")
        self.connection = Connection(lesson, self.program, launcher, options)
        self.student = Student(self.connection, seed)
        self._points: Counter[str] = Counter()
        self._checks_left: Counter[str] = Counter()
        self._setbacks: dict[str, TaskResult] = {}
        self._used: dict[str, set[str]] = {}  # by the check that failed
        self._ever_used: dict[str, set[str]] = {}

    def expect(self, check: Check) -> None:
        """Count a check that is going to run."""
        self._points[check.task] += check.points
        self._checks_left[check.task] += 1

    def run(self, check: Check, name: str, body: Callable[[], object]) -> TaskResult | None:
        """Run a check unless its task has already lost. Returns the task's verdict if it has."""
        task = check.task
        if task in self._setbacks:
            return self._verdict(task)
        self.student._begin(name, 0, 0)
        setback = self._not_ready(task) or self._attempt(check, name, body)
        self._checks_left[task] -= 1
        used = (self.student._used | self.program.tasks_used_by(task)) - {task}
        self._ever_used.setdefault(task, set()).update(used)
        if setback:
            definition = self.program.definition(task)
            if setback.status == "failed" and not isinstance(definition, Broken):
                self._used[task] = used
            self._setbacks[task] = TaskResult(
                name=task,
                status=setback.status,
                score=0,
                max_score=self._points[task],
                message=setback.message[:MAX_MESSAGE_CHARACTERS],
                location=setback.place[:200] or (definition.place if definition else ""),
                call=self.student._calls.get(task, "") if setback.status == "failed" else "",
                output=_last_lines(setback.output),
                check=name,
                mistake=setback.mistake or FIGURES.sub("#", setback.message)[:300],
            )
        if setback or not self._checks_left[task]:
            self.options.on_task(self._verdict(task))
        return self._verdict(task) if setback else None

    def result(self) -> LessonResult:
        if any(left and task not in self._setbacks for task, left in self._checks_left.items()):
            raise GraderFault(f"Some checks of {self.lesson.name} did not run.")
        tasks = [self._verdict(task) for task in self.lesson.tasks if task in self._checks_left]
        return LessonResult(
            name=self.lesson.name,
            score=sum(task.score for task in tasks),
            max_score=sum(task.max_score for task in tasks),
            tasks=tasks,
            notes=self.program.notes[:8] + self.connection.notes,
            measurements=self.student._measurements,
            curves=self.student._curves,
        )

    def _not_ready(self, task: str) -> Setback | None:
        if self._unreadable:
            return self._unreadable
        if self.program.definition(task) is None and not self.program.has_star_import:
            message = f"The file has no function called {task}. Was it renamed or indented?"
            return Setback("failed", message, self.program.answer.name)
        return _todo(task) if self.program.is_untouched(task) else None

    def _attempt(self, check: Check, name: str, body: Callable[[], object]) -> Setback | None:
        usual = KERAS_SECONDS if self.lesson.uses_keras else NUMPY_SECONDS
        seconds = check.seconds or (TRAINING_SECONDS if check.training else usual)
        student, setback = self.student, None
        # Full training is not worth the wait when it rests on a task that has already failed.
        student._barred = set(self._setbacks) if check.training else set()
        for attempt in range(1 + self.options.second_try):
            student._begin(name, attempt, seconds)
            try:
                with np.errstate(all="ignore"):
                    body()
                return None
            except Missed as miss:
                setback = Setback("failed", str(miss), output=student._output)
            except AssertionError as error:
                return Setback("failed", _own_words(error, name), output=student._output)
            except StudentError as error:
                return self._raised(check.task, error)
            except (UsageError, GraderFault):
                raise
            except Exception as error:
                if not student._returned:
                    raise GraderFault(f"The check {name} is broken: {error!r}") from error
                return Setback("failed", f"{student._returned}, {UNUSABLE} ({error}).")
        return setback

    def _raised(self, task: str, error: StudentError) -> Setback:
        failure = error.failure
        if failure.kind == "NotImplementedError" and failure.function == task:
            return _todo(task)
        if failure.kind == "UsageError":
            verify_data(self.connection.launcher.course.data)  # the student may have raised it
        message = advice.explain(failure)
        mistake = FIGURES.sub("#", message.splitlines()[-1] if message else "")[:300]
        sound = set(self.lesson.tasks[: self.lesson.tasks.index(task)]) - self._setbacks.keys()
        for place, call in failure.calls:
            if call.partition("(")[0] in sound:
                message += (
                    f"\nThis came from {call[:200]}, which has passed its own checks. "
                    "Are those the shapes that its docstring asks for?"
                )
                return Setback("failed", message, place, failure.output, mistake)
        return Setback("failed", message, failure.place, failure.output, mistake)

    def _verdict(self, task: str) -> TaskResult:
        if task not in self._setbacks:
            points = self._points[task]
            uses = sorted(self._ever_used[task])
            return TaskResult(name=task, status="passed", score=points, max_score=points, uses=uses)
        order = self.lesson.tasks.index
        # Two tasks that need each other cannot both wait.
        awaited = [
            other
            for other in self._unfinished(task)
            if order(other) < order(task) or not self._unfinished(other)
        ]
        if not awaited:
            return self._setbacks[task]
        message = f"This needs {', '.join(awaited)}. Finish {awaited[0]} first."
        blocked = {"status": "blocked", "message": message, "call": "", "output": "", "mistake": ""}
        return replace(self._setbacks[task], **blocked)

    def _unfinished(self, task: str) -> list[str]:
        """The other tasks that a failed check relied on, and that have not passed themselves."""
        return [
            other
            for other in self.lesson.tasks
            if other in self._used.get(task, ())
            and (other in self._setbacks or self.program.is_untouched(other))
        ]


def _last_lines(output: str) -> str:
    """The end of what the student printed, without Keras's progress bars."""
    lines = [line for line in output[-2000:].splitlines() if not PROGRESS_BAR.search(line)]
    return "\n".join(line[:200] for line in lines[-6:])


def _todo(task: str) -> Setback:
    return Setback(
        "todo", f"Read the docstring of {task}, then replace `raise NotImplementedError`."
    )


def _own_words(error: AssertionError, check: str) -> str:
    """The check's message, without the expression that pytest may have added to it."""
    message = re.split(r"(?m)^assert ", str(error))[0].strip()
    return message or f"Expected: {check.removeprefix('test_').replace('_', ' ')}."
