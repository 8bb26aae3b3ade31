"""Put one edit after another in a failed task's place, and pick those worth running checks on.

Checks are slow beside a bare call. So an edit must first get through the calls that failed.
"""

import __future__

import contextlib
import re
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from nncourse import wire
from nncourse.reading.cells import Place
from nncourse.worker import guards
from nncourse.worker.edits import Edit, Editor

EDIT_SECONDS = 0.1  # for the loops of one edit, its checks included
WIDEST_TOLERANCE = 1e-3  # of any check
# The search is given up after a few slow edits, as when each one builds a model.
SLOW_SECONDS, MAX_SLOW_EDITS = 0.03, 3
LOOP = re.compile(r"^(\s*(?:for .+? in|while)) (.+):$")


class Endless(BaseException):
    """Not an Exception, so that a student's `except Exception` does not hide it."""


class Repairer:
    def __init__(
        self,
        search: wire.Search,
        names: dict[str, Any],
        replay: Callable[[list[wire.Call]], list[bytes]],
    ) -> None:
        """`replay` makes calls afresh, and gives their packed results."""
        self._search, self._names, self._replay = search, names, replay
        self._edits = _in_turn(Editor(search.code, search.line), bool(search.shift))
        self._deadline, self._slow_edits = float("inf"), 0
        # As the student's own code, so that the same fence stands round it.
        self._label = guards.remember(Place("an edit", 0, 1), "")
        self._calls = search.calls
        self._wrong = self._results()
        # The last call is enough, if it is of the task itself and needs none before it.
        if self._wrong and len(self._calls) > 1 and not self._calls[-1].function.module:
            self._calls = search.calls[-1:]
            if self._results() == self._wrong[-1:]:
                self._wrong = self._wrong[-1:]
            else:
                self._calls = search.calls
        self._wrong_numbers = _numbers(self._wrong or [])
        names |= {"_in_time": self._in_time, "_while_in_time": self._while_in_time}

    def next(self, seconds: float) -> tuple[int, str] | None:
        """Leave the next promising edit in place. Gives its line and its words."""
        end = time.thread_time() + seconds
        for edit, must_fit in self._edits:
            if (now := time.thread_time()) > end or self._slow_edits == MAX_SLOW_EDITS:
                break
            self._deadline = now + EDIT_SECONDS
            is_promising = self._install(edit.lines) and self._is_promising(must_fit)
            self._slow_edits += SLOW_SECONDS < time.thread_time() - now < EDIT_SECONDS
            if is_promising:
                return edit.line, edit.words
        return None

    def _install(self, lines: list[str]) -> bool:
        code = "\n".join(LOOP.sub(_timed_loop, line) for line in lines)
        with contextlib.suppress(Exception):  # many edits are not even Python
            flags = __future__.annotations.compiler_flag
            exec(compile(code, self._label, "exec", flags), self._names)
            return True
        return False

    def _results(self) -> list[bytes] | None:
        try:
            return self._replay(self._calls)
        except BaseException:
            return None

    def _is_promising(self, must_fit: bool) -> bool:
        if (results := self._results()) is None or results == self._wrong:
            return False
        if not must_fit:
            return True
        shift = self._search.shift
        numbers, margin = _numbers(results), WIDEST_TOLERANCE * (1 + shift)
        return numbers.shape == self._wrong_numbers.shape and bool(
            (np.abs(np.abs(numbers - self._wrong_numbers) - shift) <= margin).any()
        )

    def _in_time(self) -> bool:
        if time.thread_time() > self._deadline:
            raise Endless
        return True

    def _while_in_time(self, items: Iterable[Any]) -> Iterator[Any]:
        return (item for item in items if self._in_time())


def _in_turn(editor: Editor, knows_shift: bool) -> Iterator[tuple[Edit, bool]]:
    """Each edit, and whether it must move some number in the result by the search's `shift`.

    The shift is how far off the check found a number to be, so that test rules out nearly all the
    wrong edits. But the check may have compared something derived from the result, such as its
    mean, so the simplest edits are also tried without the test.
    """
    yield from ((edit, knows_shift) for edit in chain(editor.simplest(), editor.of_names()))
    if knows_shift:
        yield from ((edit, False) for edit in editor.simplest())
    yield from ((edit, knows_shift) for edit in editor.others())


def _timed_loop(loop: re.Match[str]) -> str:
    if loop[1].endswith("while"):
        return f"{loop[1]} _in_time() and ({loop[2]}):"
    return f"{loop[1]} _while_in_time(({loop[2]})):"


def _numbers(results: list[bytes]) -> np.ndarray:
    """The numbers in the packed results and in their lists and tuples, as one flat array."""
    found, pending = [np.zeros(0)], [wire.unpack(result, lambda *_: None) for result in results]
    while pending:
        if isinstance(value := pending.pop(), list | tuple):
            pending += value
        elif isinstance(value, np.ndarray | int | float):
            found.append(np.ravel(value))
    return np.concatenate(found)
