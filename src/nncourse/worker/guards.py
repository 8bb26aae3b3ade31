"""Turn what would hang, end or flood a worker into a message with the student's line."""

import builtins
import contextlib
import dis
import io
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from nncourse import datafiles, wire
from nncourse.libraries import LIBRARIES
from nncourse.reading.cells import Place
from nncourse.wire import STOPPED, Event, Failure
from nncourse.worker import clues

KEPT_OUTPUT = 2000
FLOOD = 1_000_000
HEARTBEAT_SECONDS = 0.2
OWN_ERRANDS = ("<frozen importlib", datafiles.__file__, wire.__file__)

# By the name that it was compiled under, each of the student's files or cells, and its lines.
student_files: dict[str, tuple[Place, dict[int, str]]] = {}
student_modules: set[str] = set()
tell: Callable[[Event], None]  # set by `install`
is_loading = False  # the top-level statements are running


class Forbidden(BaseException):
    """Not an Exception, so that a student's `except Exception` does not hide it."""


class Cut(BaseException):
    """Ends a top-level statement that is scratch work. The message says what it was doing."""


def remember(place: Place, code: str) -> str:
    """Count this code as the student's. Returns the file name to compile it under."""
    label = str(place._replace(line=0))
    lines = {number: line.strip() for number, line in enumerate(code.split("\n"), place.line)}
    student_files.setdefault(label, (place, {}))[1].update(lines)
    return label


def _place(frame: FrameType, line: int | None) -> str:
    where = student_files[frame.f_code.co_filename][0]
    return str(where._replace(line=line or frame.f_code.co_firstlineno))


def student_place(frame: FrameType | None) -> str:
    for caller, line in traceback.walk_stack(frame) if frame else ():
        if caller.f_code.co_filename in student_files:
            return _place(caller, line)
    return ""


def is_students_doing(frame: FrameType | None) -> bool:
    """Whether their code asked for what `frame` does. An import's own work does not count."""
    while frame and frame.f_code.co_filename not in student_files:
        if frame.f_code.co_filename.startswith(OWN_ERRANDS):
            return False
        frame = frame.f_back
    return frame is not None


def note(text: str) -> None:
    """Tell the student something that costs no marks. Outside their tasks, do nothing."""
    if not is_loading and (where := student_place(sys._getframe())):
        tell(Event("note", f"{where}: {text}"))


def is_unwritten(error: BaseException) -> bool:
    """Whether it comes from a stub's own `raise`. Libraries raise NotImplementedError too."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return bool(
        isinstance(error, NotImplementedError)
        and last
        and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        and last.tb_frame.f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES
    )


def failure(error: BaseException) -> Failure:
    """The student's lines and the error, without the libraries' insides."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in student_files
    ]
    places = [_place(frame, line) for frame, line in frames]
    lines = [
        f"{where}  {student_files[frame.f_code.co_filename][1].get(line, '')}"[:200]
        for where, (frame, line) in zip(places, frames, strict=True)
    ]
    kind = STOPPED if isinstance(error, Cut) else type(error).__name__
    if kind == "NotImplementedError" and not is_unwritten(error):
        kind += " in a library"
    found = Failure(kind, _message(error), trace=list(dict.fromkeys(lines))[-4:])
    with contextlib.suppress(Exception):  # the student's objects can break any look at them
        last, line = frames[-1] if frames else (None, 0)
        code = student_files[last.f_code.co_filename][1].get(line, "") if last else ""
        found.suggestion = clues.name_meant(error, last, code)
        if last and not isinstance(error, NameError | ImportError | NotImplementedError | Cut):
            found.values = clues.values_on(code, last)
    if frames:
        found.place, found.function = places[-1], frames[-1][0].f_code.co_qualname
        found.calls = [(places[at], _call(frame)) for at, (frame, _) in enumerate(frames[1:5])]
    return found


def _message(error: BaseException) -> str:
    try:
        return str(error)[:4000].encode(errors="replace").decode()
    except Exception:  # the student's own `__str__` is broken
        return ""


def _call(frame: FrameType) -> str:
    code, values = frame.f_code, frame.f_locals
    given = {name: values.get(name) for name in code.co_varnames[: code.co_argcount]}
    shown = [
        f"{name}=<array {value.shape}>" if type(value) is np.ndarray else name
        for name, value in given.items()
    ]
    return f"{code.co_name}({', '.join(shown)})"


class Output(io.TextIOBase):
    """Standard output that keeps only its end."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._kept = ""
        self._written = 0

    def write(self, text: str) -> int:
        if self._written <= FLOOD < self._written + len(text):
            note("this prints a great deal, so only the end of it is kept.")
        self._written += len(text)
        self._kept = (self._kept + text)[-KEPT_OUTPUT:]
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    @property
    def buffer(self) -> Any:
        return sys.__stdout__ and sys.__stdout__.buffer

    def reconfigure(self, **_: Any) -> None:
        """There is no encoding or buffering to change."""

    def take(self) -> str:
        kept, self._kept, self._written = self._kept, "", 0
        return kept.encode(errors="replace").decode()


output = Output()


def install(send: Callable[[Event], None], memory_bytes: int) -> None:
    global tell
    tell = send
    worker, really_exit = os.getpid(), os._exit

    def refuse_exit(code: int = 0) -> NoReturn:
        if os.getpid() == worker and student_place(sys._getframe()):
            raise Forbidden("os._exit() ends the program. Return a result instead.")
        really_exit(code)

    def refuse_input(*_: Any) -> NoReturn:
        raise Forbidden("input() waits for typing, and nobody types during a check. Remove it.")

    os._exit = refuse_exit  # type: ignore[assignment]
    builtins.input = refuse_input
    sys.breakpointhook = lambda *_, **__: note("breakpoint() works only under `nncourse run`.")
    sys.stdout = sys.stderr = output
    os.dup2(1, 2)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the judge's business
    if sys.platform == "linux":
        import resource

        # RLIMIT_AS would crash TensorFlow, which reserves far more than it uses.
        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    threading.Thread(target=_report_place, daemon=True).start()


def _report_place() -> None:
    """Keep the judge told of the line that is running, in case it never finishes."""
    main = threading.main_thread().ident or 0
    try:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            with contextlib.suppress(MemoryError):
                if where := student_place(sys._current_frames().get(main)):
                    tell(Event("place", where))
    except OSError:  # the judge has gone
        leave()


def leave() -> NoReturn:
    """End at once, with all that this process started. Tearing TensorFlow down takes a second."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)
