"""Cut scratch work short. The clock is CPU time plus requested sleep, so load cannot move it."""

import _thread
import contextlib
import functools
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from nncourse.worker import guards

STATEMENT_SECONDS, FILE_SECONDS = 1.0, 3.0
LATE_ASSIGNMENT_SECONDS = 0.05  # once the file's allowance is spent
TICK_SECONDS = 0.01
TOO_SLOW = "it takes more than a moment"


class Allowance:
    def __init__(self, spent: float) -> None:
        self._spent = spent
        self._deadline = float("inf")  # in terms of `_spent`

    @contextlib.contextmanager
    def statement(self, kind: str) -> Iterator[None]:
        is_late = self._spent > FILE_SECONDS
        if is_late and kind == "scratch":
            raise guards.Cut("the lines above it used up the time for work outside functions")
        seconds = LATE_ASSIGNMENT_SECONDS if is_late and kind == "assignment" else STATEMENT_SECONDS
        began, outer, self._deadline = self._spent, self._deadline, self._spent + seconds
        try:
            yield
        finally:  # a statement that imports a helper is not charged for the helper's own
            self._deadline = outer + (self._spent - began)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        stock_sleep, done = time.sleep, threading.Event()

        @functools.wraps(stock_sleep)
        def sleep(seconds: float) -> None:
            is_main = threading.current_thread() is threading.main_thread()
            if guards.is_loading and is_main and guards.is_students_doing(sys._getframe()):
                self._spent += min(seconds, STATEMENT_SECONDS + TICK_SECONDS)
                self._cut_if_due(0, sys._getframe())
            stock_sleep(seconds)

        time.sleep = sleep  # type: ignore[assignment]
        signal.signal(signal.SIGINT, self._cut_if_due)
        clock = threading.Thread(target=self._count, args=[done], daemon=True)
        clock.start()
        guards.is_loading = True
        try:
            yield
        finally:
            guards.is_loading, time.sleep = False, stock_sleep
            done.set()
            clock.join()

    def _count(self, done: threading.Event) -> None:
        main, before = threading.main_thread().ident or 0, time.process_time()
        while not done.wait(TICK_SECONDS):
            used = time.process_time() - before
            before += used
            if guards.is_students_doing(sys._current_frames().get(main)):
                self._spent += used
            if self._spent > self._deadline:
                _thread.interrupt_main()

    def _cut_if_due(self, _signal: int, frame: FrameType | None) -> None:
        # Never in the middle of an import, which would leave the library half loaded.
        if self._spent > self._deadline and guards.is_students_doing(frame):
            raise guards.Cut(TOO_SLOW)


def stop_training_while_loading() -> None:
    import keras
    import tensorflow as tf

    def stopping(stock: Callable[..., Any], doing: str) -> Callable[..., Any]:
        @functools.wraps(stock)
        def stop(*arguments: Any, **keywords: Any) -> Any:
            if guards.is_loading:
                raise guards.Cut(f"it {doing} a model")
            return stock(*arguments, **keywords)

        return stop

    keras.Model.fit = stopping(keras.Model.fit, "trains")
    savers = [(keras.Model, name) for name in ("save", "save_weights", "export")]
    savers += [(keras.saving, "save_model"), (keras.saving, "save_weights")]
    for owner, name in [*savers, (keras.models, "save_model"), (tf.saved_model, "save")]:
        setattr(owner, name, stopping(getattr(owner, name), "saves"))
