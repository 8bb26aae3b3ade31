"""Talk to a worker that holds the student's file, and replace the worker when it dies."""

import time
from collections.abc import Callable
from typing import Any

import msgspec

from nncourse import wire
from nncourse.checks.record import Record
from nncourse.checks.student import Evidence
from nncourse.course import Lesson
from nncourse.errors import GraderFault
from nncourse.judge.options import Cancelled, Options
from nncourse.process import watchdog
from nncourse.process.confine import pool_threads
from nncourse.process.installing import has_keras
from nncourse.process.launch import Launcher, Worker, startup_fault
from nncourse.reading.answer import Answer, read_statements
from nncourse.reading.cells import Unreadable
from nncourse.wire import STOPPED, Event, Failure, Start, StudentError, TaskState, Value

# For one top-level statement that the worker could not cut short by itself.
LOAD_SECONDS, LOAD_IDLE_SECONDS = 5, 2
MAX_FATAL_STATEMENTS = 20
THREAD_STACK_BYTES = 8 * 2**20
MAX_NOTES = 8
PROGRESS_SECONDS = 0.25
CRASHED = (
    "Python itself ended here, with no exception. The usual causes are a call that exits, "
    "recursion without end, and running out of memory."
)
REPLIES = msgspec.msgpack.Decoder(wire.Reply)


class WorkerLost(GraderFault):
    """Something other than the student's code ended the worker, or kept it from starting."""


class Connection:
    def __init__(self, lesson: Lesson, answer: Answer, launcher: Launcher, options: Options):
        self.lesson, self.answer, self.launcher, self.options = lesson, answer, launcher, options
        self.tasks: dict[str, TaskState] = {}
        self.shared: dict[Any, tuple[Any, Evidence]] = {}
        self.notes: list[str] = []
        self.output = ""  # of the top-level statements
        self.concerns: list[str] = []
        self.fits = 0  # grows whenever `fit` runs, or would have run but for `reuse`
        self.is_repeatable = True  # nothing so far rests on chance, or on the world outside
        self._live: tuple[Worker, watchdog.Watchdog] | None = None
        self._fatal: dict[int, Failure] = {}
        self._overran: dict[str, StudentError] = {}  # tasks that ran past a limit
        self._charged = self._shown = 0.0
        self._position = 0
        self.is_confidential = False  # a note could carry a hidden check's inputs to the student

    @property
    def charged(self) -> float:
        """The seconds that this lesson's workers have taken."""
        return self._charged + (self._live[1].charged if self._live else 0)

    @property
    def is_open(self) -> bool:
        return self._live is not None

    def open(self, seconds: float) -> None:
        """Have a worker ready, with this much CPU time for what is asked of it next."""
        while self._live is None:
            self._start()
            self._load()
        self._live[1].allow(seconds)

    def close(self, has_gone: bool = False) -> bool:
        """Returns whether a worker that `has_gone` was killed from outside."""
        if self._live is None:
            return False
        (worker, dog), self._live = self._live, None
        dog.stop()
        self._charged += dog.charged
        self.shared = {}
        return worker.stop(has_gone)

    def call(self, request: wire.Call, record: Record) -> Value:
        task = (
            "" if request.function.module or request.function.is_method else request.function.name
        )
        if task in self._overran:  # do not wait for the same endless loop again
            raise self._overran[task]
        try:
            return self._request(request, record.hear)
        except StudentError as error:
            if task and self._live is None and error.failure.message != CRASHED:
                self._overran[task] = error
            raise

    def call_repairer(self, request: wire.Repair) -> Value:
        return self._request(request, Record().hear)

    def _request(self, request: wire.Request, hear_training: Callable[[bytes], str]) -> Value:
        if self._live is None:
            raise StudentError(Failure(STOPPED, CRASHED))
        (worker, dog), place = self._live, ""
        dog.waiting = True
        try:
            wire.send(worker.requests, request)
            while isinstance(reply := REPLIES.decode(wire.receive(worker.replies)), Event):
                if reply.kind == "place":
                    place = reply.text[:200]
                elif reply.kind == "training":
                    self.fits += 1
                    self._show(hear_training(reply.data))
                elif reply.kind == "statement" and isinstance(request, wire.Load):
                    self._position, place = max(self._position, int(reply.text)), ""
                    dog.allow(LOAD_SECONDS, LOAD_IDLE_SECONDS)
                elif reply.kind == "importing":
                    dog.importing = bool(reply.text)
                else:
                    self._hear(reply)
        except (EOFError, OSError, ValueError, TypeError, RecursionError) as error:
            unborn = startup_fault(worker.log) if isinstance(request, Start) else None
            was_killed = self.close(isinstance(error, EOFError | OSError) and not dog.breach)
            if dog.breach == watchdog.CANCELLED:
                raise Cancelled from None
            if dog.breach == watchdog.STARVED:
                raise GraderFault(dog.breach.message) from None
            if unborn or was_killed:
                reason = unborn or "A worker was killed from outside. Is the machine out of memory?"
                raise WorkerLost(str(reason)) from error
            breach = dog.breach or watchdog.Breach(CRASHED, is_repeatable=True)
            self.is_repeatable &= breach.is_repeatable
            raise StudentError(Failure(STOPPED, breach.message, place)) from None
        dog.waiting = False
        if isinstance(reply, Value):
            return reply
        if reply.kind.endswith(("MemoryError", "ResourceExhaustedError")):
            self.close()
            self.is_repeatable = False
            reply.kind, reply.message = STOPPED, watchdog.OUT_OF_MEMORY.message
        raise StudentError(reply)

    def _show(self, progress: str) -> None:
        if progress and time.monotonic() - self._shown > PROGRESS_SECONDS:
            self._shown = time.monotonic()
            self.options.on_progress(progress[:100])

    def _hear(self, event: Event) -> None:
        if event.kind == "outside":
            self.is_repeatable = False
        elif event.kind == "concern" or (event.kind == "note" and not self.is_confidential):
            heard = self.notes if event.kind == "note" else self.concerns
            if event.text[:400] not in heard and len(heard) < MAX_NOTES:
                heard.append(event.text[:400])

    def _start(self) -> None:
        keras = has_keras() and (self.lesson.uses_keras or _imports_keras(self.answer))
        if keras:
            self.options.on_progress("starting TensorFlow")
        try:
            worker = self.launcher.worker(keras)
        except GraderFault as fault:
            raise WorkerLost(str(fault)) from fault
        self._live = worker, watchdog.Watchdog(worker, self.options.cancel)
        files = dict(self.answer.helpers)
        if self.answer.name.endswith(".py"):  # for a process that the student's code starts
            files[self.answer.name] = self.answer.content
        if self.lesson.probes.is_file():
            files[self.lesson.probes.name] = self.lesson.probes.read_bytes()
        start = Start(
            folder=worker.folder,
            data=str(self.launcher.course.data),
            memory_bytes=watchdog.MEMORY_BYTES + pool_threads() * THREAD_STACK_BYTES,
            files=files,
            libraries=self.options.settings.libraries,
            keras=keras,
            fast_loop=self.options.fast_loop,
        )
        self._request(start, Record().hear)

    def _load(self) -> None:
        """Run the file. A statement that ends the worker is skipped by the next worker."""
        statements, self._position = self.answer.statements_for(self.lesson), 0
        load = wire.Load(self.answer.name, statements, self.lesson.tasks, self._fatal)
        try:
            reply = self._request(load, Record().hear)
            self.output = reply.output
            states = msgspec.msgpack.decode(reply.value, type=dict[str, TaskState])
            self.tasks = {task: states.get(task, TaskState()) for task in self.lesson.tasks}
        except (StudentError, ValueError) as error:
            self.close()
            failure = getattr(error, "failure", Failure(STOPPED, CRASHED))
            if self._position in self._fatal or len(self._fatal) == MAX_FATAL_STATEMENTS:
                raise StudentError(failure) from None  # the worker ends whatever is skipped
            self._fatal[self._position] = failure


def _imports_keras(answer: Answer) -> bool:
    for name, content in {answer.name: answer.content, **answer.helpers}.items():
        try:
            modules = [m for statement in read_statements(name, content) for m in statement.imports]
        except Unreadable:  # a helper, whose import will say so
            continue
        if any(module.partition(".")[0] in ("keras", "tensorflow") for module in modules):
            return True
    return False
