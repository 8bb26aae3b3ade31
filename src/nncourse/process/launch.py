"""Start and stop worker processes."""

import contextlib
import os
import re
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
from nncourse.process.installing import has_keras
from nncourse.process.nursery import AWAIT_END, DYING_SECONDS, END

QUIET_TENSORFLOW = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "1",  # much quicker convolutions
    "CUDA_VISIBLE_DEVICES": "-1",
}
WORKER_SETTINGS = QUIET_TENSORFLOW | {
    # One thread: sums then come out the same every time, and a class uses every core anyway.
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "NUMPY_MADVISE_HUGEPAGE": "0",  # a virtual machine often has to ask its host for each one
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "module://nncourse.worker.plot_backend",
    "MPL_IGNORE_SYSTEM_FONTS": "1",
    "DISPLAY": "",
    "WAYLAND_DISPLAY": "",
    # Keep a batch's freed buffers for the next batch, which would otherwise fault them in anew.
    "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728",
}
BANNER = re.compile(r"WARNING: All log messages|I\d{4} ")  # lines that only announce oneDNN
START_SECONDS = 600
SPARES = 2  # kept ready where there is no fork, so that two saves in a row wait for no import
KILLED = (128 + 9, 128 + 15, 128 + 1)  # exit statuses after SIGKILL, SIGTERM and SIGHUP
Command = list[str]


@dataclass(frozen=True)
class Confinement:
    """How a stranger's code is kept apart from this machine."""

    prefix: Command  # runs the rest of the command line in a sandbox
    mode: Literal["user", "namespaces"]  # see `confine`
    scratch: str | None  # the only place in the sandbox to write, if there is a sandbox
    forks: bool


@dataclass
class Worker:
    requests: IO[bytes]
    replies: IO[bytes]
    folder: str
    processes: Callable[[], list[psutil.Process]]  # the worker and all that it started
    hang_up: Callable[[], None]  # wakes a thread that is waiting for a reply
    release: Callable[[bool], int]  # ends it, if need be after waiting; gives its exit status
    log: IO[bytes]
    owns_folder: bool = False
    is_enclosed: bool = False  # in a namespace, so that `release` alone ends all that it started

    def kill(self) -> None:
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(OSError):
            self.hang_up()

    def stop(self, has_gone: bool = False) -> bool:
        """End it. If it `has_gone` silent, say whether something else on the machine killed it."""
        if not (has_gone or self.is_enclosed):
            self.kill()
        status = self.release(has_gone)
        for stream in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                stream.close()
        if self.owns_folder:
            shutil.rmtree(self.folder, ignore_errors=True)
        return has_gone and status in KILLED


def telling_line(errors: str) -> str:
    """The last error that Python names. TensorFlow follows its own with lines of general advice."""
    lines = [line for line in errors.strip().splitlines() if not BANNER.match(line)] or [""]
    named = [line for line in lines if re.match(r"[\w.]+(Error|Exception): (?!Traceback)", line)]
    return (named or lines)[-1]


def startup_fault(log: IO[bytes]) -> GraderFault:
    log.seek(0)
    last = telling_line(log.read().decode(errors="replace"))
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
        self._spares: dict[bool, list[tuple[psutil.Popen, IO[bytes]]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._nurseries:
            self._nurseries.popitem()[1].close()
        while self._spares:
            for spare in self._spares.popitem()[1]:
                _end(*spare)

    def warm(self, keras: bool) -> None:
        """Begin importing the libraries now, without waiting for them."""
        keras = keras and has_keras()
        if self.forks and keras not in self._nurseries:
            ours, theirs = socket.socketpair()
            with theirs:
                options = ["--nursery", str(theirs.fileno())]
                options += ["--preload", str(self.course.data)] if self.preload else []
                process, log = self._start(keras, options, theirs.fileno())
            self._nurseries[keras] = _Nursery(process, log, ours)
        elif not self.forks and not self._spares.get(keras):
            self._spares[keras] = [self._start(keras, [])]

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
        worker.owns_folder = not scratch
        worker.is_enclosed = bool(self.confinement and self.confinement.mode == "namespaces")
        return worker

    def _fork(self, keras: bool, folder: str) -> Worker:
        try:
            return self._nurseries[keras].worker(folder)
        except BaseException:
            self._nurseries.pop(keras).close()  # the next request starts a new one
            raise

    def _spawn(self, keras: bool, folder: str) -> Worker:
        spares = self._spares[keras]
        process, log = spares.pop(0)
        while self.preload and len(spares) < (1 if self.confinement else SPARES):
            spares.append(self._start(keras, []))
        return Worker(
            process.stdin,
            process.stdout,
            folder,
            lambda: [process, *_descendants(process)],
            lambda: None,
            lambda has_gone: _end(process, log, DYING_SECONDS if has_gone else 0),
            log,
        )

    def _start(self, keras: bool, options: Command, *shared: int) -> tuple[psutil.Popen, IO[bytes]]:
        command = [sys.executable, "-P", "-m", "nncourse.worker", *options]
        if keras:
            command.append("--keras")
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
            # Either way, Ctrl-C reaches only the judge, which then ends its workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        return process, log


def _end(process: psutil.Popen, log: IO[bytes], patience: float = 0) -> int:
    """Gives its exit status as a shell does, or 0 if it had to be killed."""
    code = 0
    with contextlib.suppress(psutil.Error):
        code = (process.wait(patience) or 0) if patience else 0
    for member in [*_descendants(process), process]:
        with contextlib.suppress(psutil.Error):
            member.kill()
    for finish in (process.wait, process.stdin.close, process.stdout.close, log.close):
        with contextlib.suppress(OSError, psutil.Error):
            finish()
    return 128 - code if code < 0 else code


class _Nursery:
    def __init__(self, process: psutil.Popen, log: IO[bytes], control: socket.socket) -> None:
        self.process, self.log, self.control = process, log, control
        self.parent: psutil.Process | None = None
        control.settimeout(START_SECONDS)

    def worker(self, folder: str) -> Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                if self.parent is None:
                    self._await_reply()
                    self.parent = [self.process, *_descendants(self.process)][-1]
                socket.send_fds(self.control, [b"+"], [theirs.fileno()])
            except OSError as error:
                ours.close()
                raise startup_fault(self.log) from error
        parent = self.parent

        def release(has_gone: bool) -> int:
            with ours:
                try:
                    self.control.send(AWAIT_END if has_gone else END)
                    return self._await_reply()  # once the worker and its descendants are gone
                except OSError:  # the next request finds the nursery dead, and replaces it
                    return KILLED[0]

        return Worker(
            ours.makefile("wb"),
            ours.makefile("rb"),
            folder,
            lambda: _descendants(parent),
            lambda: ours.shutdown(socket.SHUT_RDWR),
            release,
            self.log,
        )

    def _await_reply(self) -> int:
        if not (reply := self.control.recv(1)):
            raise ConnectionError
        return reply[0]

    def close(self) -> None:
        self.control.close()
        _end(self.process, self.log)
