"""Start and stop worker processes."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Literal, Self

import psutil

from nncourse.course import Course
from nncourse.errors import GraderFault

QUIET_TENSORFLOW = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "CUDA_VISIBLE_DEVICES": "-1",
}
WORKER_SETTINGS = QUIET_TENSORFLOW | {
    # One thread: sums then come out the same every time, and a class uses every core anyway.
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "module://nncourse.worker.plot_backend",
    "MPL_IGNORE_SYSTEM_FONTS": "1",
    # Keep a batch's freed buffers for the next batch, which would otherwise fault them in anew.
    "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728",
}
START_SECONDS = 600
Command = list[str]


@dataclass(frozen=True)
class Confinement:
    """How a stranger's code is kept apart from this machine."""

    prefix: Command  # runs the rest of the command line in a sandbox
    mode: Literal["user", "namespaces"]  # see `worker.confine`
    scratch: str | None  # the only place in the sandbox to write, if there is a sandbox
    forks: bool


@dataclass
class Worker:
    requests: IO[bytes]
    replies: IO[bytes]
    folder: str
    processes: Callable[[], list[psutil.Process]]  # the worker and all that it started
    release: Callable[[], None]
    log: IO[bytes]

    def kill(self) -> None:
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()

    def stop(self) -> None:
        self.kill()
        for stream in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                stream.close()
        self.release()


def startup_fault(log: IO[bytes]) -> GraderFault:
    log.seek(0)
    last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    return GraderFault(f"A worker did not start ({last or 'no reason given'}).")


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return process.children(recursive=True)
    except psutil.Error:
        return []


class Launcher:
    """Hands out workers, one at a time. Keep it while there is more to grade.

    On Linux, workers are forked from a nursery that has already imported the libraries.
    Elsewhere, or with NNCOURSE_SPAWN=1, each is a new interpreter.
    """

    def __init__(
        self, course: Course, confinement: Confinement | None = None, *, preload: bool = True
    ) -> None:
        self.course, self.confinement, self.preload = course, confinement, preload
        self.forks = (
            confinement.forks
            if confinement
            else sys.platform == "linux" and not os.environ.get("NNCOURSE_SPAWN")
        )
        self._nurseries: dict[bool, _Nursery] = {}
        self._spares: dict[bool, tuple[psutil.Popen, IO[bytes]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._nurseries:
            self._nurseries.popitem()[1].close()
        while self._spares:
            _end(*self._spares.popitem()[1])

    def warm(self, keras: bool) -> None:
        """Begin importing the libraries now, without waiting for them."""
        if self.forks and keras not in self._nurseries:
            ours, theirs = socket.socketpair()
            with theirs:
                options = ["--nursery", str(theirs.fileno())]
                options += ["--preload", str(self.course.data)] if self.preload else []
                process, log = self._start(keras, options, theirs.fileno())
            self._nurseries[keras] = _Nursery(process, log, ours)
        elif not self.forks and keras not in self._spares:
            self._spares[keras] = self._start(keras, [])

    def worker(self, keras: bool) -> Worker:
        self.warm(keras)
        scratch = self.confinement and self.confinement.scratch
        folder = f"{scratch}/work" if scratch else tempfile.mkdtemp(prefix="nncourse-")
        if self.confinement and not scratch:
            os.chmod(folder, 0o777)  # the worker runs as another user
        try:
            worker = self._fork(keras, folder) if self.forks else self._spawn(keras, folder)
        except BaseException:
            if not scratch:
                os.rmdir(folder)
            raise
        if not scratch:
            release = worker.release

            def release_and_clean() -> None:
                release()
                shutil.rmtree(folder, ignore_errors=True)

            worker.release = release_and_clean
        return worker

    def _fork(self, keras: bool, folder: str) -> Worker:
        try:
            return self._nurseries[keras].worker(folder)
        except BaseException:
            self._nurseries.pop(keras).close()  # the next request starts a new one
            raise

    def _spawn(self, keras: bool, folder: str) -> Worker:
        process, log = self._spares.pop(keras)
        if self.preload:
            self.warm(keras)
        return Worker(
            process.stdin,
            process.stdout,
            folder,
            lambda: [process, *_descendants(process)],
            lambda: _end(process, log),
            log,
        )

    def _start(self, keras: bool, options: Command, *shared: int) -> tuple[psutil.Popen, IO[bytes]]:
        command = [sys.executable, "-P", "-m", "nncourse.worker", *options, *["--keras"] * keras]
        home, environment = str(self.course.state / "worker"), dict(os.environ)
        if self.confinement:
            command = [*self.confinement.prefix, *command, "--confine", self.confinement.mode]
            home = self.confinement.scratch or tempfile.gettempdir()
            environment = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8"}
        environment |= WORKER_SETTINGS | {"KERAS_HOME": home, "MPLCONFIGDIR": home}
        log = tempfile.TemporaryFile()  # noqa: SIM115
        process = psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            pass_fds=shared,
            start_new_session=True,  # Ctrl-C reaches only the judge, which then ends its workers
        )
        return process, log


def _end(process: psutil.Popen, log: IO[bytes]) -> None:
    for member in [*_descendants(process), process]:
        with contextlib.suppress(psutil.Error):
            member.kill()
    for finish in (process.wait, process.stdin.close, process.stdout.close, log.close):
        with contextlib.suppress(OSError, psutil.Error):
            finish()


class _Nursery:
    def __init__(self, process: psutil.Popen, log: IO[bytes], control: socket.socket) -> None:
        self.process, self.log, self.control = process, log, control
        self.parent: psutil.Process | None = None
        control.settimeout(START_SECONDS)

    def worker(self, folder: str) -> Worker:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            try:
                if self.parent is None:
                    self._await_reply()
                    self.parent = [self.process, *_descendants(self.process)][-1]
                socket.send_fds(self.control, [b"+"], [theirs.fileno()])
            except OSError as error:
                raise startup_fault(self.log) from error
            parent = self.parent
            streams = ours.makefile("wb"), ours.makefile("rb")
            return Worker(*streams, folder, lambda: _descendants(parent), self._release, self.log)

    def _await_reply(self) -> None:
        if not self.control.recv(1):
            raise ConnectionError

    def _release(self) -> None:
        """Wait until the worker and its descendants are gone."""
        with contextlib.suppress(OSError):  # a dead nursery is found out by the next request
            self.control.send(b"-")
            self._await_reply()

    def close(self) -> None:
        self.control.close()
        _end(self.process, self.log)
