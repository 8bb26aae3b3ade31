"""The `student` fixture: the student's functions, called as if they were in this process."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from msgspec import msgpack

from nncourse import wire
from nncourse.judge.connection import CRASHED, STOPPED, Connection, StudentError
from nncourse.results import Measurement
from nncourse.wire import Call, Failure, Function, Handle, describe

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


class Student:
    rng: np.random.Generator  # differs on a second try
    _used: set[str]  # the tasks that this check has called
    _calls: dict[str, str]
    _returned: str

    def __init__(self, connection: Connection, seed: int) -> None:
        self._connection, self._seed = connection, seed
        self._shared: dict[tuple[Any, int, int], tuple[Any, set[str], dict[str, str]]] = {}
        self._barred: set[str] = set()
        self._stopped: dict[str, StudentError] = {}
        self._measurements: list[Measurement] = []
        self._curves: dict[str, list[float]] = {}
        self._begin("", 0, 0)

    def __getattr__(self, name: str) -> Task:
        if name not in self._connection.program.tasks:
            raise LookupError(f"a check asked for {name!r}, which HINTS does not list as a task")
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
        key = (work, self._attempt, self._connection.generation)
        if key not in self._shared:
            outer = self.rng, self._used
            self._reseed(work.__name__)
            self._used = set()
            try:
                outcome: Any = work(self)
            except (AssertionError, StudentError) as error:
                outcome = error
            key = (work, self._attempt, self._connection.generation)
            self._shared[key] = outcome, self._used, dict(self._calls)
            self.rng, self._used = outer
        outcome, used, calls = self._shared[key]
        self._used |= used
        self._returned = self._returned or "Your code gave a result"
        self._calls = calls | self._calls
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def at_least(self, name: str, value: float, threshold: float, message: str) -> None:
        """Hold a figure that depends on luck to a threshold. A miss gets a second try."""
        self._measure(name, value, threshold, True, value >= threshold, message)

    def at_most(self, name: str, value: float, threshold: float, message: str) -> None:
        self._measure(name, value, threshold, False, value <= threshold, message)

    def curve(self, name: str, values: Any) -> None:
        """Keep a curve for the report, which draws it against those of correct runs."""
        points = np.nan_to_num(np.asarray(values, dtype=float)).ravel()[:MAX_CURVE_POINTS]
        self._curves[name] = [float(f"{point:.5g}") for point in points]

    def _measure(
        self, name: str, value: float, threshold: float, higher: bool, met: bool, message: str
    ) -> None:
        if np.isfinite(value):
            self._measurements.append(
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

    def _begin(self, check: str, attempt: int, seconds: float) -> None:
        self._attempt, self._seconds = attempt, seconds
        self._used = set()
        self._calls = {}
        self._output = self._returned = ""
        self._is_open = False
        self._reseed(check)

    def _generator(self, purpose: str, attempt: int = 0) -> np.random.Generator:
        digest = hashlib.sha256(f"{self._seed} {purpose} {attempt}".encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))

    def _reseed(self, purpose: str) -> None:
        self.rng = self._generator(purpose, self._attempt)
        self._worker_seed: int | None = int(self.rng.integers(2**30))

    def _call_task(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self._used.add(name)
        shown = [*map(describe, arguments), *(f"{k}={describe(v)}" for k, v in keywords.items())]
        self._calls[name] = f"{name}({', '.join(shown)})"
        if self._connection.program.is_untouched(name):
            raise StudentError(Failure("NotImplementedError", "", function=name))
        if barred := self._barred & {name, *self._connection.program.tasks_used_by(name)}:
            self._used |= barred
            raise AssertionError(f"This needs {min(barred)}.")
        if name in self._stopped:  # do not wait for the same endless loop again
            raise self._stopped[name]
        try:
            result = self._call(Function("", name), arguments, keywords)
        except StudentError as error:
            if error.failure.kind == STOPPED:
                self._stopped[name] = error
            raise
        self._returned = f"{name} returned {describe(result)}"
        return result

    def _call(self, function: Function, arguments: Any, keywords: Any, keep: bool = False) -> Any:
        packed = wire.pack((arguments, keywords), self._reference)
        if not self._is_open:
            self._connection.open(self._seconds)
            self._is_open = True
        seed, self._worker_seed = self._worker_seed, None
        reply = self._connection.request(Call(function, packed, seed, keep))
        if not function.module:
            self._output = reply.output
        try:
            return wire.unpack(reply.value, _handle)
        except (ValueError, TypeError, RecursionError) as error:
            raise StudentError(Failure(STOPPED, CRASHED)) from error

    def _reference(self, value: Any) -> Any:
        if isinstance(value, Task):
            self._used.add(value.__name__)
            return Function("", value.__name__)
        if isinstance(value, np.random.Generator):
            # The worker gets a new generator, seeded from this one.
            return msgpack.Ext(wire.GENERATOR, msgpack.encode([int(value.integers(2**62))]))
        return Function(getattr(value, "__module__", "numpy"), value.__name__)


def _handle(code: int, fields: list[Any]) -> Handle:
    key, description = fields
    return Handle(int(key), str(description)[:80])
