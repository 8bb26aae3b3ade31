"""Fork workers from a process that has already imported the libraries.

The nursery runs no student code and no TensorFlow op: a fork after an op would hang.
It has one worker at a time. Each request carries the worker's socket; the next byte ends it.
"""

import contextlib
import os
import signal
import socket
import traceback
from typing import NoReturn

from nncourse.worker import confine
from nncourse.worker.serve import serve as serve_requests


def serve(descriptor: int, confinement: str | None) -> None:
    control = socket.socket(fileno=descriptor)
    if confinement == "namespaces":
        confine.hide_from_workers()
    with contextlib.suppress(ConnectionError):
        control.send(b".")
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            if (worker := os.fork()) == 0:
                control.close()
                _become_worker(descriptors[0], confinement)
            os.close(descriptors[0])
            try:
                control.recv(1)  # also returns if the judge has died
            finally:
                for kill in (os.killpg, os.kill):
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        kill(worker, signal.SIGKILL)
                _reap()
            control.send(b".")


def _reap() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _become_worker(descriptor: int, confinement: str | None) -> NoReturn:
    try:
        os.setsid()
        if confinement == "namespaces":
            confine.enter_private_namespaces()
        if confinement:
            confine.limit_resources()
        os.set_inheritable(descriptor, False)
        channel = socket.socket(fileno=descriptor)
        serve_requests(channel.makefile("rb"), channel.makefile("wb"))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
