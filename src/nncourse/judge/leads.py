"""Find the one small edit of a failed task after which its checks pass, and say where it is.

This runs once every mark is settled, so it changes only words. It uses neither hidden checks nor
checks that train, and it gives up after a moment.
"""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import msgpack
from msgspec.structs import replace

from nncourse import wire
from nncourse.checks.expect import Mismatch
from nncourse.checks.record import Record
from nncourse.checks.student import Student, Terms
from nncourse.errors import GraderFault
from nncourse.judge.connection import Connection
from nncourse.judge.outcome import Outcome
from nncourse.reading.statements import Statement

SEARCH_SECONDS = 0.7  # of CPU time, for all the tasks of a lesson
# If the check has named a cause, a short search still runs: two slips can give one wrong value.
SECOND_OPINION_SECONDS = 0.15
SLOW_CHECK_SECONDS = 0.1  # with a slower one, too few edits could be tried
STOP_SECONDS = 1  # for an edit that does not come back
PROOF = "With only that changed, this failure goes away."
Trial = tuple[str, Callable[[Student], object]]  # a check's name, and its body


def with_leads(
    outcomes: list[Outcome], quick: Mapping[str, list[Trial]], connection: Connection, seed: int
) -> list[Outcome]:
    """`quick` has the checks that may be run again, for each failed task.

    Edited code is left in the worker, so nothing may be marked on this connection afterwards.
    """
    finder, explained = LeadFinder(connection, Terms(seed, 0, (), {})), []
    heard = list(connection.notes), list(connection.concerns)
    for outcome in outcomes:
        trials = sorted(quick.get(outcome.task, []), key=lambda trial: trial[0] != outcome.check)
        is_unexplained = outcome.status == "failed" and not outcome.is_explained
        if is_unexplained and trials and trials[0][0] == outcome.check:
            place = connection.tasks.get(outcome.task, wire.TaskState()).place
            definition = connection.is_open and connection.answer.definition_at(place)
            if definition and (lead := finder.lead(definition, trials)):
                outcome = replace(outcome, message=f"{lead}\n{outcome.message}")
        explained.append(outcome)
    connection.notes, connection.concerns = heard  # drop those that the edits gave rise to
    return explained


class LeadFinder:
    """Stands between the checks and the worker, to note their calls."""

    def __init__(self, connection: Connection, terms: Terms) -> None:
        self._connection, self._terms = connection, terms
        self.tasks = connection.tasks
        self.shared: dict[Any, Any] = {}
        self._calls: list[wire.Call] = []
        self._began, self._worker_clock = time.thread_time(), list[float]()

    def call(self, request: wire.Call, record: Record) -> wire.Value:
        self._calls.append(request)
        return self._connection.call(request, record)

    def lead(self, definition: Statement, trials: Sequence[Trial]) -> str:
        """`trials` are the task's quick checks, the one that failed first."""
        if self._spent < SEARCH_SECONDS and self._connection.is_open:
            self._connection.open(STOP_SECONDS)
            # An edit may even end the worker. That is no fault of anyone's.
            with contextlib.suppress(wire.StudentError, GraderFault, ValueError):
                return self._first_lead(definition, trials)
        return ""

    def _first_lead(self, definition: Statement, trials: Sequence[Trial]) -> str:
        self._ask(wire.Repair(rewinds=True))
        before, error = self._spent, self._failure(trials[0])
        self._ask(wire.Repair(rewinds=True))
        if error is None or self._spent - before > SLOW_CHECK_SECONDS:
            return ""
        first, search = definition.place.line, wire.Search(definition.code, self._calls)
        end = SEARCH_SECONDS
        if isinstance(error, Mismatch):
            search.shift = error.shift
            end = min(end, before + SECOND_OPINION_SECONDS) if error.is_explained else end
        elif isinstance(error, wire.StudentError):
            places = [*(place for place, _ in error.failure.calls), error.failure.place]
            for offset in range(definition.code.count("\n") + 1):
                if str(definition.place._replace(line=first + offset)) in places:
                    search.line = offset + 1
        found = self._ask(wire.Repair(search, end - self._spent))
        while found and any(map(self._failure, trials)):
            found = self._ask(wire.Repair(None, end - self._spent))
        return f"Line {first + found[0] - 1}: {found[1][:300]} {PROOF}" if found else ""

    @property
    def _spent(self) -> float:
        clock = self._worker_clock or [0]
        return time.thread_time() - self._began + clock[-1] - clock[0]

    def _ask(self, request: wire.Repair) -> tuple[int, str] | None:
        reply = self._connection.call_repairer(request)
        found, clock = msgpack.decode(reply.value, type=tuple[tuple[int, str] | None, float])
        self._worker_clock.append(clock)
        return found

    def _failure(self, trial: Trial) -> Exception | None:
        name, body = trial
        self._calls, self.shared = [], {}
        student = Student(self, self._terms, name)
        try:
            with np.errstate(all="ignore"):
                body(student)
        except Exception as error:
            return error
        return AssertionError(student.evidence.doubts) if student.evidence.doubts else None
