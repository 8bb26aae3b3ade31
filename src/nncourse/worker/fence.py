"""Give a student's code the same files and network at home as it has in a class's sandbox.

This is for one mark in both places, and to keep scratch work from overwriting the student's own
files. It is not security: that is the sandbox's job.
"""

import errno
import functools
import os
import site
import socket
import sys
from collections.abc import Callable
from typing import Any

from nncourse.course import PACKAGE
from nncourse.wire import Event
from nncourse.worker import guards

SYSTEM = ("/proc", "/sys", "/dev", "/usr", "/lib", "/bin", "/etc", "/System", "/Library")
# For each audit event that changes a file, how many of its arguments are paths.
CHANGES = {
    **dict.fromkeys(["os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod"], 1),
    **dict.fromkeys(["os.chown", "os.utime", "shutil.rmtree", "sqlite3.connect"], 1),
    **dict.fromkeys(["os.rename", "os.link", "os.symlink"], 2),
}
PROGRAMS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork"}
NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
WATCHED = {"open", "os.chdir", "os.listdir", "os.scandir", "os.kill", "os.killpg"}
WATCHED |= {*CHANGES, *PROGRAMS, *NETWORK}
SEEN_CPUS = 2

own_files_used = 0  # a file in the worker's folder can carry something from one check to the next


class Fence:
    def __init__(self, folder: str) -> None:
        self.own = [folder, os.path.realpath(folder), os.environ["MPLCONFIGDIR"], "/dev/shm"]
        self.own += [os.path.realpath(os.environ["MPLCONFIGDIR"]), os.devnull]
        # Not a whole prefix, which may be the folder that the student works in.
        python = [os.path.dirname(os.__file__), sys.executable, *site.getsitepackages()]
        python += [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
        python += [path for path in sys.path if path.endswith(("-packages", ".zip", "DLLs"))]
        python += [os.path.realpath(path) for path in python]
        self.public = [*python, str(PACKAGE), *SYSTEM, os.environ.get("SYSTEMROOT", "/bin")]

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR):
            self._change(details[0])
        elif event in ("open", "os.chdir"):
            self._read(details[0])
        elif event in CHANGES:
            for path in details[: CHANGES[event]]:
                self._change(path)
        elif event in ("os.listdir", "os.scandir"):
            self.look(details[0])
        elif event in PROGRAMS:
            if guards.is_loading:
                raise guards.Cut("it starts another program")
            guards.tell(Event("outside"))
        elif event in NETWORK:
            if getattr(details[0], "family", None) != getattr(socket, "AF_UNIX", "none"):
                raise OSError(errno.ENETUNREACH, "There is no network while work is checked")
        elif details[0] in (0, os.getpid()) and details[1]:
            raise guards.Forbidden("This signal ends the program. Return a result instead.")

    def look(self, given: Any) -> None:
        """Asking whether a file exists is allowed, but the answer may be another one next time."""
        path = self._outside(given, self.own + self.public)
        if path and not any(_holds(path, root) for root in self.own + self.public):
            guards.tell(Event("outside"))
            guards.note(f"this looks for {path}, which will not exist when a class is graded.")

    def _read(self, given: Any) -> None:
        if path := self._outside(given, self.own + self.public):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)

    def _change(self, given: Any) -> None:
        if not (path := self._outside(given, self.own)):
            return
        if guards.is_loading:
            raise guards.Cut("it changes a file outside the checks' own folder")
        if not _holds("/tmp", path):  # which a sandbox has too
            raise PermissionError(errno.EACCES, "Checks may write only in their own folder", path)
        self.public.append(path)
        guards.tell(Event("outside"))

    def _outside(self, given: Any, roots: list[str]) -> str:
        global own_files_used
        if not isinstance(given, str | bytes | os.PathLike):
            return ""
        path = os.path.abspath(os.fsdecode(given))
        # Libraries look for source code, to convert it or to quote it.
        is_source = path.endswith(".py") or os.path.basename(path) in guards.student_files
        if not is_source and any(_holds(folder, os.path.dirname(path)) for folder in self.own[:2]):
            own_files_used += 1
        return "" if any(_holds(root, path) for root in roots) else path


def _holds(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def install(folder: str) -> None:
    fence = Fence(folder)

    def watched(stock: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(stock)
        def look(path: Any, *arguments: Any, **keywords: Any) -> Any:
            if guards.is_students_doing(sys._getframe()):
                fence.look(path)
            return stock(path, *arguments, **keywords)

        return look

    # This runs at every `id()`. Python calls a plain function much faster than a method.
    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event in WATCHED and guards.is_students_doing(sys._getframe()):
            fence.audit(event, details)

    # Python has no audit event for these. On Windows, those of `os.path` do not call `stat`.
    looks = [(os, "stat"), (os, "lstat"), (os, "access")]
    looks += [(os.path, name) for name in ("exists", "isfile", "isdir") if os.name == "nt"]
    for owner, name in looks:
        setattr(owner, name, watched(getattr(owner, name)))
    # A pool with a process for each CPU must not pass the limits on a large machine.
    os.cpu_count = os.process_cpu_count = lambda: SEEN_CPUS  # type: ignore[attr-defined]
    sys.addaudithook(audit)
