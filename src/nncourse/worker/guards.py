"""Turn what would hang, end or flood a worker into a message with the student's line."""

import builtins
import contextlib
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

from nncourse.reading.cells import place
from nncourse.wire import Event, Failure

KEPT_OUTPUT = 2000
FLOOD = 1_000_000
HEARTBEAT_SECONDS = 0.2

student_files: dict[str, dict[int, str]] = {}  # label -> line number -> text
tell: Callable[[Event], None]  # set by `install`


class Refused(BaseException):
    """Not an Exception, so that a student's `except Exception` does not hide it."""


def remember(label: str, text: str) -> None:
    """Count code compiled under this name as the student's."""
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1) if line}
    student_files.setdefault(label, {}).update(lines)


def student_place(frame: FrameType | None) -> str:
    for caller, line in traceback.walk_stack(frame) if frame else ():
        if caller.f_code.co_filename in student_files:
            return place(caller.f_code.co_filename, line or caller.f_code.co_firstlineno)
    return ""


def note(text: str) -> None:
    """Tell the student something that costs no marks. Outside their code, do nothing."""
    if where := student_place(sys._getframe()):
        tell(Event("note", f"{where}: {text}"))


def failure(error: BaseException) -> Failure:
    """The student's lines and the error, without the libraries' insides."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in student_files
    ]
    places = [place(frame.f_code.co_filename, line) for frame, line in frames]
    lines = [
        f"{where}  {student_files[frame.f_code.co_filename].get(line, '')}"[:200]
        for where, (frame, line) in zip(places, frames, strict=True)
    ]
    found = Failure(type(error).__name__, str(error)[:4000], trace=list(dict.fromkeys(lines))[-4:])
    if frames:
        found.place, found.function = places[-1], frames[-1][0].f_code.co_name
        found.calls = [(places[at], _call(frame)) for at, (frame, _) in enumerate(frames[1:5])]
    return found


def _call(frame: FrameType) -> str:
    code, values = frame.f_code, frame.f_locals
    given = {name: values.get(name) for name in code.co_varnames[: code.co_argcount]}
    shown = [
        f"{name} of shape {value.shape}" if type(value) is np.ndarray else name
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
            raise Refused("os._exit() ends the program. Return a result instead.")
        really_exit(code)

    def refuse_input(*_: Any) -> NoReturn:
        raise Refused("input() waits for typing, and nobody types during a check. Remove it.")

    os._exit = refuse_exit  # type: ignore[assignment]
    builtins.input = refuse_input
    sys.breakpointhook = lambda *_, **__: note("breakpoint() works only under `nncourse run`.")
    sys.stdout = sys.stderr = output
    os.dup2(1, 2)
    if sys.platform == "linux":
        import resource

        # RLIMIT_AS would crash TensorFlow, which reserves far more than it uses.
        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    threading.Thread(target=_report_place, daemon=True).start()


def watch_reads(allowed: list[str]) -> None:
    """A verdict that depends on a file which the cache does not cover must not be kept."""
    roots = (*allowed, sys.prefix, sys.base_prefix, "/proc/", "/sys/", "/dev/", os.devnull)

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(details[0], int):
            outside = not os.path.abspath(os.fsdecode(details[0])).startswith(roots)
        else:
            outside = event in ("subprocess.Popen", "os.system", "socket.connect")
        if outside and student_place(sys._getframe()):
            tell(Event("uncacheable"))

    sys.addaudithook(audit)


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
