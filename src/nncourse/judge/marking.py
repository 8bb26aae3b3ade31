"""Run one lesson's checks on one answer, and keep an outcome for each."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from nncourse.checks import Check
from nncourse.checks.student import Evidence, Missed, Student, Terms
from nncourse.course import Lesson
from nncourse.datafiles import verify_data
from nncourse.errors import BrokenCheck, GraderFault, UsageError
from nncourse.judge.blame import Setback, blame, discreet, raised, stable_name, todo
from nncourse.judge.connection import CRASHED, Connection, WorkerLost
from nncourse.judge.leads import Trial, with_leads
from nncourse.judge.options import Options
from nncourse.judge.outcome import Outcome, verdicts
from nncourse.judge.reuse import Finding, Trainings
from nncourse.judge.slips import loose_ends, slips
from nncourse.judge.tampering import concerns
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Place, Unreadable, read_cells
from nncourse.results import LessonResult, TaskResult, cut_short, total
from nncourse.wire import StudentError, TaskState

NUMPY_SECONDS, KERAS_SECONDS, TRAINING_SECONDS = 5, 20, 300
LESSON_SECONDS = 120  # on top of two tries at the lesson's longest check
TRIES = 5  # at one check, for whatever reasons
MAX_MESSAGE = 1500  # characters
PROGRESS_BAR = re.compile(r"━|s/step|^Epoch \d+/\d+$|^[\s\x08]*$")

Body = Callable[[Student], object]


class Marking:
    def __init__(
        self, lesson: Lesson, answer: Answer | None, launcher: Launcher, seed: int, options: Options
    ) -> None:
        if not __debug__:
            raise UsageError("Python's -O option turns the checks off. Unset PYTHONOPTIMIZE.")
        self.lesson, self.seed, self.options = lesson, seed, options
        self.outcomes: list[Outcome] = []
        self._answer, self._unusable = Answer(lesson.filename, b""), None
        try:
            self._unwritten = answer.unwritten(lesson) if answer else lesson.tasks
            self._answer = answer or self._answer
        except Unreadable as error:
            self._unwritten = []
            self._unusable = Setback("student", str(error), "The file cannot be read.")
        if answer is None:
            self._unusable = Setback("student", f"{lesson.filename} is missing.", is_todo=True)
        self.connection = Connection(lesson, self._answer, launcher, options)
        self._trainings = options.trainings and Trainings(*options.trainings, self._answer)
        self._checks: list[Check] = []
        self._checks_left: Counter[str] = Counter()
        self._quick: dict[str, list[Trial]] = {}  # by task, the checks that a search may run

    def expect(self, check: Check) -> None:
        """Count a check that is going to run."""
        self._checks.append(check)
        self._checks_left[check.task] += 1

    def run(self, check: Check, name: str, body: Body) -> TaskResult | None:
        """Run a check unless its task has already lost. Returns the task's verdict if it has."""
        fits = self.connection.fits
        verdict = self._run(check, name, body)
        is_slow = check.training or check.tier or self.connection.fits > fits
        if not (check.hidden or is_slow or check.task in self.lesson.kinds):
            self._quick.setdefault(check.task, []).append((name, body))
        if self.options.finds_leads and not any(self._checks_left.values()):
            failed = [task.name for task in self._verdicts().values() if task.status == "failed"]
            trials = {task: self._quick[task] for task in failed if task in self._quick}
            self.outcomes = with_leads(self.outcomes, trials, self.connection, self.seed)
        return verdict

    def _run(self, check: Check, name: str, body: Body) -> TaskResult | None:
        missed = {o.task for o in self.outcomes if o.status != "passed"}
        self._checks_left[check.task] -= 1
        if check.task not in (missed if check.tier else self._lost):
            self.connection.is_confidential = check.hidden
            outcome = self._settled_outcome(check, name, body)
            if outcome.fault in ("check", "machine"):
                raise (BrokenCheck if outcome.fault == "check" else GraderFault)(outcome.message)
            self.outcomes.append(outcome)
            if outcome.status != "passed" or not self._checks_left[check.task]:
                self.options.on_task(self._verdicts()[check.task])
            elif not check.tier:
                return None
        verdict = self._verdicts()[check.task]
        return verdict if verdict.is_open else None

    def result(self) -> LessonResult:
        if any(self._checks_left.values()):
            raise GraderFault(f"Some checks of {self.lesson.name} did not run.")
        tasks = list(self._verdicts().values())
        return LessonResult(
            name=self.lesson.name,
            score=total(task.score for task in tasks),
            max_score=total(task.max_score for task in tasks),
            tasks=tasks,
            notes=self.connection.notes,
            output=_last_lines(self.connection.output),
            concerns=self.connection.concerns or concerns(self._answer),
            is_reusable=all(outcome.is_reusable for outcome in self.outcomes),
            measurements=[figure for o in self.outcomes for figure in o.measurements],
            curves={name: curve for o in self.outcomes for name, curve in o.curves.items()},
        )

    @property
    def _is_untouched(self) -> bool:
        prints = (s.kind == "scratch" and "print(" in s.code for s in self._answer.statements)
        return self._unwritten == self.lesson.tasks and not any(prints)

    @property
    def _lost(self) -> set[str]:
        return {o.task for o in self.outcomes if o.status != "passed" and not o.is_tier}

    def _verdicts(self) -> dict[str, TaskResult]:
        chosen = self.options.settings.points.get(self.lesson.name, {})
        points = {task: total([chosen.get(task, self._points(task))]) for task in self.lesson.tasks}
        return verdicts(points, self.outcomes, self._unwritten, self.lesson.kinds)

    def _points(self, task: str) -> float:
        return sum(check.points for check in self._checks if check.task == task)

    def _settled_outcome(self, check: Check, name: str, body: Body) -> Outcome:
        """A point is lost only to what happens again: not to a lost worker, a crash or bad luck."""
        attempt, has_crashed, missed = 0, False, None
        for _ in range(TRIES):
            outcome, was_unlucky = self._try(check, name, body, attempt)
            if was_unlucky and attempt == 0 and self.options.second_try:
                attempt, missed = 1, outcome
            elif CRASHED in outcome.message and not has_crashed:
                has_crashed = True
            elif outcome.fault != "machine":
                break
        if missed:
            outcome = replace(outcome, measurements=missed.measurements + outcome.measurements)
        return outcome

    def _try(self, check: Check, name: str, body: Body, attempt: int) -> tuple[Outcome, bool]:
        # Full training is not worth the wait when it rests on a task that has already failed.
        barred = self._lost if check.training else set()
        thresholds = self.options.settings.thresholds.get(self.lesson.name, {})
        student = Student(self.connection, Terms(self.seed, attempt, barred, thresholds), name)
        run = partial(self._finding, check, name, body, student)
        try:
            if setback := self._not_ready(check):
                found = Finding(setback, student.evidence)
            elif self._trainings and not check.hidden:
                key = f"{name} {attempt}"
                found = self._trainings.try_once(key, check.training, barred, self.connection, run)
            else:
                found = run()
        except (WorkerLost, StudentError) as error:
            found = Finding(self._setback(error, check, name, student), student.evidence)
        return self._outcome(check, name, found.setback, found.evidence), found.was_unlucky

    def _finding(self, check: Check, name: str, body: Body, student: Student) -> Finding:
        try:
            with np.errstate(all="ignore"):
                body(student)
        except Exception as error:
            setback = self._setback(error, check, name, student)
            return Finding(setback, student.evidence, isinstance(error, Missed))
        doubts = student.evidence.doubts
        return Finding(Setback("student", doubts[0]) if doubts else None, student.evidence)

    def _setback(self, error: Exception, check: Check, name: str, student: Student) -> Setback:
        if isinstance(error, UsageError | GraderFault) and not isinstance(error, WorkerLost):
            raise error
        if isinstance(error, StudentError) and error.failure.kind == "UsageError":
            verify_data(self.connection.launcher.course.data)  # the student may have raised it
        earlier = self.lesson.tasks[: self.lesson.tasks.index(check.task)]
        sound, returned = set(earlier) - self._lost, student.evidence.returned
        setback = blame(error, self.lesson, name, check.task, returned, sound)
        is_secret = check.hidden and setback.fault == "student" and not setback.is_todo
        return discreet(error, setback) if is_secret else setback

    def _seconds(self, check: Check) -> float:
        usual = KERAS_SECONDS if self.lesson.uses_keras else NUMPY_SECONDS
        return check.seconds or (TRAINING_SECONDS if check.training else usual)

    def _not_ready(self, check: Check) -> Setback | None:
        """Get a worker ready for the check, or say why the task cannot be called."""
        task = check.task
        if self._unusable or self._is_untouched:  # so no worker need start
            return self._unusable or self._todo(task)
        limit = LESSON_SECONDS + 2 * max(map(self._seconds, self._checks))
        if self.connection.charged > limit:
            self.connection.is_repeatable = False
            return Setback(
                "student",
                f"This was not tried: the lesson's other tasks used up its {limit:g} seconds.",
            )
        try:
            self.connection.open(self._seconds(check))
        except StudentError as error:
            self._unusable = raised(error.failure, task)
            return self._unusable
        state = self.connection.tasks[task]
        if state.is_callable and not state.is_stub:
            return None
        if state.failure:
            return raised(state.failure, task)
        if cell := self._markdown_cell(task):
            return Setback(
                "student",
                f"{task} is in a Markdown cell, which Python never runs. Make it a code cell.",
                place=str(cell),
            )
        if state.is_stub or task in self._unwritten:
            return self._todo(task)
        kind = "class" if task[0].isupper() else "function"
        message = f"The file has no {kind} called {task}. Was it renamed or indented?"
        return Setback("student", message, place=state.place or self._answer.name)

    def _todo(self, task: str) -> Setback:
        stubs = [s for s in self._answer.statements if task in s.names]
        if not stubs:
            message = "Your file does not have this question. The `update` command adds it."
        elif "NotImplementedError" not in stubs[-1].code:
            message = f"{task} runs, but it is wrong. Read its docstring, then mend its code."
        else:
            return todo(task)
        return Setback("student", message, is_todo=True)

    def _slips(self, state: TaskState, setback: Setback) -> tuple[list[str], list[str]]:
        """What is surely wrong in the task's code, and what is only suspect."""
        is_readable = setback.fault == "student" and not self._unusable
        if not (is_readable and (definition := self._answer.definition_at(state.place))):
            return [], []
        names = {n for s in self._answer.statements if s.kind == "definition" for n in s.names}
        with contextlib.suppress(RecursionError):
            sure = slips(definition, names, gave_none=" returned None." in setback.message)
            return sure, [] if sure or setback.is_explained else loose_ends(definition)
        return [], []

    def _markdown_cell(self, task: str) -> Place | None:
        defines = re.compile(rf"(?m)^\s*def {task}\(").search
        for number, cell in enumerate(read_cells(self._answer.name, self._answer.content), 1):
            if cell.cell_type != "code" and defines(cell.text):
                return Place(self._answer.name, number)
        return None

    def _outcome(self, check: Check, name: str, setback: Setback | None, seen: Evidence) -> Outcome:
        task = check.task
        state = self.connection.tasks.get(task, TaskState())
        outcome = Outcome(
            check=name,
            is_tier=check.tier,
            share=check.points / (self._points(task) or 1),
            text=seen.text,
            task=task,
            status="passed",
            used=frozenset({*seen.used, *state.uses} - {task}),
            is_reusable=self.connection.is_repeatable,
            measurements=tuple(seen.measurements),
            curves=seen.curves,
        )
        output = setback.output if setback and setback.output else seen.output.get(task, "")
        printed = "" if check.hidden else _last_lines(output)
        if setback is None:
            return replace(outcome, output=printed)
        if setback.is_todo:
            stubs = (s.place for s in reversed(self._answer.statements) if task in s.names)
            place = state.place or str(next(stubs, ""))
            return replace(
                outcome, status="todo", message=setback.message, place=place, output=printed
            )
        if setback.fault == "student" and state.failure:  # its latest version did not run
            setback, outcome = raised(state.failure, task), replace(outcome, used=frozenset())
        sure, suspect = self._slips(state, setback)
        remarks = [*sure, *state.remarks] if setback.fault == "student" else []
        # With a better lead in hand, drop the cause that the check inferred from the values.
        if remarks and not (setback.mistake or check.hidden):
            setback = setback._replace(message=setback.message.partition("\n")[0])
        return replace(
            outcome,
            status="failed",
            fault=setback.fault,
            message=cut_short("\n".join([*remarks, setback.message, *suspect]), MAX_MESSAGE),
            is_explained=bool(sure) or setback.is_explained,
            mistake=setback.mistake or stable_name(setback.message),
            place=(setback.place or state.place)[:200],
            call="" if check.hidden else seen.calls.get(task, ""),
            output=printed,
        )


def _last_lines(output: str) -> str:
    """The end of what the student printed, without Keras's progress bars."""
    lines = [line for line in output[-2000:].splitlines() if not PROGRESS_BAR.search(line)]
    return "\n".join(line[:200] for line in lines[-6:])
