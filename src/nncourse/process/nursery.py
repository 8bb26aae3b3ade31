"""Fork workers from a process that has already imported the libraries.

The nursery runs no student code and no TensorFlow op: a fork after an op would hang.
It has one worker at a time. Each request carries the worker's socket. The next byte ends the
worker, and the reply to that is its exit status.
"""

import contextlib
import os
import signal
import socket
import time
import traceback
from collections.abc import Callable
from typing import IO, NoReturn

from nncourse.process import confine

Work = Callable[[IO[bytes], IO[bytes]], None]
END, AWAIT_END = b"-", b"?"  # the second is for a worker that has stopped answering
DYING_SECONDS = 2


def serve(descriptor: int, confinement: str | None, work: Work) -> None:
    control = socket.socket(fileno=descriptor)
    if confinement == "namespaces":
        confine.hide_from_workers()
    with contextlib.suppress(ConnectionError):
        control.send(b".")
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            if (worker := os.fork()) == 0:
                control.close()
                _become_worker(descriptors[0], confinement, work)
            os.close(descriptors[0])
            try:
                # This also returns if the judge has died.
                status = _status(worker) if control.recv(1) == AWAIT_END else 0
            finally:
                for kill in (os.killpg, os.kill):
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        kill(worker, signal.SIGKILL)
                _reap()
            control.send(bytes([status]))


def _status(worker: int) -> int:
    """Its exit status as a shell gives it, or 0 if it goes on running."""
    for _ in range(DYING_SECONDS * 100):
        # WNOWAIT: until it is reaped, its number cannot pass to a process that is not ours.
        if ended := os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return ended.si_status + (0 if ended.si_code == os.CLD_EXITED else 128)
        time.sleep(0.01)
    return 0


def _reap() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _become_worker(descriptor: int, confinement: str | None, work: Work) -> NoReturn:
    try:
        os.setsid()
        if confinement == "namespaces":
            confine.enter_private_namespaces()
        if confinement:
            confine.limit_resources()
        os.set_inheritable(descriptor, False)
        channel = socket.socket(fileno=descriptor)
        work(channel.makefile("rb"), channel.makefile("wb"))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
