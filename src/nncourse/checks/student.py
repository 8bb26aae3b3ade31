"""The `student` fixture: the student's functions, called as if they were in this process."""

import hashlib
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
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
from nncourse.worker import probes

T = TypeVar("T")
MAX_CURVE_POINTS = 2000
MAX_TEXT = 5000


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
            f"{self.__name__} returned None.\nA function gives None if it ends with no `return`."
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
    output: dict[str, str] = field(default_factory=dict)  # what each task last printed
    returned: str = ""  # the last result, in words
    text: str = ""  # a written answer
    doubts: list[str] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)


class Line(Protocol):
    """The judge's line to the worker that holds the student's file."""

    tasks: dict[str, TaskState]
    shared: dict[Any, tuple[Any, Evidence]]  # lasts as long as the worker, as handles do

    def call(self, request: Call, record: Record) -> Value: ...


@dataclass(frozen=True)
class Terms:
    """What one try at a check is run under."""

    seed: int
    attempt: int
    barred: Collection[str]  # tasks that have failed, on which no training is spent
    thresholds: dict[str, float]  # the instructor's own, by the figure's name


@dataclass(frozen=True, eq=False, repr=False)
class Instance(Handle):
    """An object of one of the student's classes. Call its methods, and read its attributes."""

    _student: "Student"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._student.probe(probes.is_method, self, name):
            return partial(self._student._call_method, self, name)
        return self._student.probe(probes.attribute, self, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._student._call_method(self, "__call__", *arguments, **keywords)


class Misuse(Exception):
    """A check asked for something that no answer could give it."""


def generator(seed: int, purpose: str, attempt: int = 0) -> np.random.Generator:
    digest = hashlib.sha256(f"{seed} {purpose} {attempt}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


class Student:
    """One is made for each try at each check, so no check sees another's state."""

    def __init__(self, line: Line, terms: Terms, purpose: str) -> None:
        self.rng = generator(terms.seed, purpose, terms.attempt)  # differs on a second try
        self.record, self.evidence = Record(), Evidence()
        self._line, self._terms = line, terms
        self._worker_seed: int | None = int(self.rng.integers(2**30))

    def __getattr__(self, name: str) -> Task:
        if name not in self._line.tasks:
            raise Misuse(f"it asks for {name!r}, which HINTS does not list as a task")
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
        key, mine = (work, self._terms.attempt), self.evidence
        if key not in self._line.shared:
            other = Student(self._line, self._terms, work.__name__)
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
        mine.output, mine.returned = mine.output | seen.output, mine.returned or seen.returned
        if isinstance(result, Exception):
            raise result
        return result

    def hand_in(self, text: Any, least_words: int = 5) -> None:
        """Keep a written answer for a person to mark."""
        assert isinstance(text, str), f"The result is {describe(text)}; expected text in quotes."
        assert len(text.split()) >= least_words, f"Write at least {least_words} words."
        assert len(text) <= MAX_TEXT, f"That is over {MAX_TEXT:,} characters. Say it in fewer."
        self.evidence.text = inspect.cleandoc(text)

    def doubt(self, message: str) -> None:
        """Fail with this message at the end of the check, unless it finds a more exact cause."""
        self.evidence.doubts.append(message)

    def at_least(self, name: str, value: float, threshold: float, message: str) -> None:
        """Hold a figure that depends on luck to a threshold. A miss gets a second try."""
        self._measure(name, value, threshold, True, message)

    def at_most(self, name: str, value: float, threshold: float, message: str) -> None:
        self._measure(name, value, threshold, False, message)

    def curve(self, name: str, values: Any) -> None:
        """Keep a curve for the report, which draws it against those of correct runs."""
        points = np.nan_to_num(np.asarray(values, dtype=float)).ravel()[:MAX_CURVE_POINTS]
        self.evidence.curves[name] = [float(f"{point:.5g}") for point in points]

    def _measure(
        self, name: str, value: float, threshold: float, higher: bool, message: str
    ) -> None:
        if self._terms.thresholds.get(name, threshold) != threshold:  # `message` has the usual one
            threshold, bound = self._terms.thresholds[name], "at least" if higher else "at most"
            message = f"The {name} is {value:.4g}; this assignment needs {bound} {threshold:g}."
        if np.isfinite(value):
            self.evidence.measurements.append(
                Measurement(
                    name=name,
                    value=float(value),
                    threshold=threshold,
                    higher_is_better=higher,
                    attempt=self._terms.attempt,
                )
            )
        if not (value >= threshold if higher else value <= threshold):
            raise Missed(message)

    def _call_task(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        state, evidence = self._line.tasks[name], self.evidence
        evidence.used.add(name)
        evidence.calls[name] = f"{name}({_shown(arguments, keywords)})"
        if state.is_stub:
            raise StudentError(Failure("NotImplementedError", "", function=name))
        if barred := {name, *state.uses}.intersection(self._terms.barred):
            evidence.used |= barred
            raise AssertionError(f"This needs {min(barred)}.")
        result = self._call(Function("", name), arguments, keywords)
        evidence.returned = f"{name} returned {describe(result)}"
        return result

    def _call_method(self, owner: Instance, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        self.evidence.calls[owner.description] = (
            f"{owner.description}.{name}({_shown(arguments, keywords)})"
        )
        result = self._call(Function("", name, is_method=True), (owner, *arguments), keywords)
        self.evidence.returned = f"{owner.description}.{name} returned {describe(result)}"
        return result

    def _handle(self, code: int, fields: list[Any]) -> Handle:
        handle = wire.as_handle(code, fields)
        return Instance(handle.key, handle.description, True, self) if handle.is_own else handle

    def _call(self, function: Function, arguments: Any, keywords: Any, keep: bool = False) -> Any:
        packed = wire.pack((arguments, keywords), self._reference)
        seed, self._worker_seed = self._worker_seed, None
        reply = self._line.call(Call(function, packed, seed, keep), self.record)
        if not function.module:
            printer = arguments[0].description if function.is_method else function.name
            self.evidence.output[printer] = reply.output
        try:
            return wire.unpack(reply.value, self._handle)
        except (ValueError, TypeError, RecursionError) as error:
            raise StudentError(Failure(STOPPED, "The result could not be read.")) from error

    def _reference(self, value: Any) -> Any:
        if isinstance(value, Task):
            self.evidence.used.add(value.__name__)
            return Function("", value.__name__)
        if isinstance(value, np.random.Generator):
            # The worker gets a new generator, seeded from this one.
            return msgpack.Ext(wire.GENERATOR, msgpack.encode([int(value.integers(2**62))]))
        if not hasattr(value, "__name__"):
            raise Misuse(f"a {type(value).__name__} cannot be sent to a task. Send plain data")
        return Function(getattr(value, "__module__", "numpy"), value.__name__)


def _shown(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> str:
    named = (f"{name}={describe(value)}" for name, value in keywords.items())
    return ", ".join([*map(describe, arguments), *named])
