"""The `student` fixture: the student's functions, called as if they were in this process."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
from msgspec import msgpack

from nncourse import wire
from nncourse.checks.record import Record
from nncourse.results import Measurement
from nncourse.wire import (
    STOPPED,
    Call,
    Failure,
    Function,
    Handle,
    StudentError,
    TaskState,
    Value,
    describe,
)

T = TypeVar("T")
MAX_CURVE_POINTS = 2000


class Missed(AssertionError):
    """A threshold that correct work misses now and then, by bad luck."""


@dataclass(frozen=True)
class Task:
    """One of the student's functions. Call it, or pass it to a task or a probe."""

    _student: "Student"
    __name__: str

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        result = self.ignoring_result(*arguments, **keywords)
        assert result is not None, (
            f"{self.__name__} returned None. Does every path through it end in `return`?"
        )
        return result

    def ignoring_result(self, *arguments: Any, **keywords: Any) -> Any:
        """Call a task that need not return anything."""
        return self._student._call_task(self.__name__, arguments, keywords)


@dataclass
class Evidence:
    """What a check has seen of the student's code."""

    used: set[str] = field(default_factory=set)  # the tasks that it called, or passed on
    calls: dict[str, str] = field(default_factory=dict)  # the last call of each
    output: str = ""
    returned: str = ""  # the last result, in words
    doubts: list[str] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)


class Line(Protocol):
    """The judge's line to the worker that holds the student's file."""

    tasks: dict[str, TaskState]
    shared: dict[Any, tuple[Any, Evidence]]  # lasts as long as the worker, as handles do

    def call(self, request: Call, record: Record) -> Value: ...


class UnknownTask(Exception):
    """A check asked for a function that its lesson does not list."""


def generator(seed: int, purpose: str, attempt: int = 0) -> np.random.Generator:
    digest = hashlib.sha256(f"{seed} {purpose} {attempt}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


class Student:
    """One is made for each try at each check, so no check sees another's state."""

    def __init__(
        self, line: Line, seed: int, purpose: str, attempt: int, barred: Collection[str]
    ) -> None:
        self.rng = generator(seed, purpose, attempt)  # differs on a second try
        self.record, self.evidence = Record(), Evidence()
        self._line, self._seed, self._attempt, self._barred = line, seed, attempt, barred
        self._worker_seed: int | None = int(self.rng.integers(2**30))

    def __getattr__(self, name: str) -> Task:
        if name not in self._line.tasks:
            raise UnknownTask(f"it asks for {name!r}, which HINTS does not list as a task")
        return Task(self, name)

    def probe(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Run a function from a probes module in the worker, and return its result."""
        return self._call(Function(function.__module__, function.__name__), arguments, keywords)

    def hold(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Handle:
        """As `probe`, but the result stays in the worker, where later calls can use it."""
        where = Function(function.__module__, function.__name__)
        return self._call(where, arguments, keywords, keep=True)

    def shared(self, work: Callable[["Student"], T]) -> T:
        """Do costly work once for all the checks that ask for it, under a seed of its own."""
        key, mine = (work, self._attempt), self.evidence
        if key not in self._line.shared:
            other = Student(self._line, self._seed, work.__name__, self._attempt, self._barred)
            try:
                result: Any = work(other)
            except (AssertionError, StudentError) as error:
                result = error
            finally:
                mine.returned = other.evidence.returned or mine.returned
            self._line.shared[key] = result, other.evidence
            mine.measurements += other.evidence.measurements
        result, seen = self._line.shared[key]
        mine.used |= seen.used
        mine.doubts += seen.doubts
        mine.calls, mine.curves = seen.calls | mine.calls, mine.curves | seen.curves
        mine.output, mine.returned = seen.output or mine.output, mine.returned or seen.returned
        if isinstance(result, Exception):
            raise result
        return result

    def doubt(self, message: str) -> None:
        """Fail with this message at the end of the check, unless it finds a more exact cause."""
        self.evidence.doubts.append(message)

    def at_least(self, name: str, value: float, threshold: float, message: str) -> None:
        """Hold a figure that depends on luck to a threshold. A miss gets a second try."""
        self._measure(name, value, threshold, True, value >= threshold, message)

    def at_most(self, name: str, value: float, threshold: float, message: str) -> None:
        self._measure(name, value, threshold, False, value <= threshold, message)

    def curve(self, name: str, values: Any) -> None:
        """Keep a curve for the report, which draws it against those of correct runs."""
        points = np.nan_to_num(np.asarray(values, dtype=float)).ravel()[:MAX_CURVE_POINTS]
        self.evidence.curves[name] = [float(f"{point:.5g}") for point in points]

    def _measure(
        self, name: str, value: float, threshold: float, higher: bool, met: bool, message: str
    ) -> None:
        if np.isfinite(value):
            self.evidence.measurements.append(
                Measurement(
                    name=name,
                    value=float(value),
                    threshold=threshold,
                    higher_is_better=higher,
                    attempt=self._attempt,
                )
            )
        if not met:
            raise Missed(message)

    def _call_task(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        state, evidence = self._line.tasks[name], self.evidence
        evidence.used.add(name)
        shown = [*map(describe, arguments), *(f"{k}={describe(v)}" for k, v in keywords.items())]
        evidence.calls[name] = f"{name}({', '.join(shown)})"
        if state.is_stub:
            raise StudentError(Failure("NotImplementedError", "", function=name))
        if barred := {name, *state.uses}.intersection(self._barred):
            evidence.used |= barred
            raise AssertionError(f"This needs {min(barred)}.")
        result = self._call(Function("", name), arguments, keywords)
        evidence.returned = f"{name} returned {describe(result)}"
        return result

    def _call(self, function: Function, arguments: Any, keywords: Any, keep: bool = False) -> Any:
        packed = wire.pack((arguments, keywords), self._reference)
        seed, self._worker_seed = self._worker_seed, None
        reply = self._line.call(Call(function, packed, seed, keep), self.record)
        if not function.module:
            self.evidence.output = reply.output
        try:
            return wire.unpack(reply.value, wire.as_handle)
        except (ValueError, TypeError, RecursionError) as error:
            raise StudentError(Failure(STOPPED, "The result could not be read.")) from error

    def _reference(self, value: Any) -> Any:
        if isinstance(value, Task):
            self.evidence.used.add(value.__name__)
            return Function("", value.__name__)
        if isinstance(value, np.random.Generator):
            # The worker gets a new generator, seeded from this one.
            return msgpack.Ext(wire.GENERATOR, msgpack.encode([int(value.integers(2**62))]))
        return Function(getattr(value, "__module__", "numpy"), value.__name__)
