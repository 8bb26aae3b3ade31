"""Run workers in bubblewrap, where they see Python, this package and the training data."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from nncourse.course import PACKAGE, Course
from nncourse.datafiles import is_held_out
from nncourse.errors import GraderFault, UsageError
from nncourse.process.confine import JAIL, SCRATCH, SCRATCH_BYTES
from nncourse.process.launch import Confinement, Launcher
from nncourse.process.selftest import try_worker

SYSTEM = ["/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"]
SYSTEM += ["/etc/ld.so.cache", "/etc/alternatives"]
WAY_OUT = "To grade without one, running students' code as yourself, add --no-sandbox."
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_REMEDY = """\
AppArmor keeps bubblewrap from making a sandbox, as it does on Ubuntu 24.04 while \
kernel.apparmor_restrict_unprivileged_userns is 1. To allow bubblewrap alone, run these once:
  echo 'abi <abi/4.0>, profile bwrap {bwrap} flags=(unconfined) {{ userns, }}' |
    sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser --replace /etc/apparmor.d/bwrap"""


def require_bubblewrap() -> None:
    if sys.platform != "linux":
        raise UsageError(
            "Grading a class needs a sandbox, and so Linux: use the Dockerfile, as docs/sandbox.md "
            f"describes, or WSL on Windows. {WAY_OUT}"
        )
    if not shutil.which("bwrap"):
        raise UsageError(
            f"Grading a class needs bubblewrap: `sudo apt install bubblewrap`. {WAY_OUT}"
        )


def sandboxed_launcher(course: Course) -> Launcher:
    """A launcher whose sandbox has been seen to work."""
    require_bubblewrap()
    # Where namespaces may not nest, each worker gets a bubblewrap of its own.
    for nested in (True, False):
        launcher = Launcher(course, confinement(course, nested))
        try:
            try_worker(launcher)
            return launcher
        except GraderFault as fault:
            launcher.close()
            reason = fault
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        raise UsageError(
            APPARMOR_REMEDY.format(bwrap=os.path.realpath(shutil.which("bwrap") or ""))
        )
    raise UsageError(
        f"The sandbox does not work here. {reason} It needs unprivileged user namespaces, "
        f"which containers often forbid: use a Linux machine or virtual machine. {WAY_OUT}"
    )


def confinement(course: Course, nested: bool) -> Confinement:
    command = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session"]
    command += [f"--unshare-{kind}" for kind in ("pid", "net", "ipc", "uts", "cgroup-try")]
    if os.getuid() == 0:  # keep just enough to leave root
        command += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        command += ["--unshare-user", *([] if nested else ["--disable-userns"])]
    command += ["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", JAIL]
    size = [] if nested else ["--size", str(SCRATCH_BYTES // 2)]
    for folder in [SCRATCH] if nested else [SCRATCH, "/tmp"]:
        command += [*size, "--perms", "1777", "--tmpfs", folder]

    for path in _visible():
        command += _show(path)
    if (PACKAGE / "bundled").is_dir():
        command += ["--tmpfs", str(PACKAGE / "bundled")]
    for path in _open_data(course.data, course.data):
        command += _show(path)
    if (PACKAGE / "bundled").is_dir():
        command += ["--remount-ro", str(PACKAGE / "bundled")]
    if PACKAGE.parent.name == "src":
        command += ["--setenv", "PYTHONPATH", str(PACKAGE.parent)]
    command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
    return Confinement(command, "namespaces" if nested else "user", SCRATCH, forks=nested)


def _open_data(folder: Path, top: Path) -> Iterator[Path]:
    """The files that a worker may read. A folder with nothing held out in it is taken whole."""
    for path in sorted(folder.glob("*")):
        inside = [path, *path.rglob("*")] if path.is_dir() else [path]
        if not any(is_held_out(part.relative_to(top).as_posix()) for part in inside):
            yield path
        elif path.is_dir():
            yield from _open_data(path, top)


def _show(path: Path) -> list[str]:
    # Left to itself, bubblewrap makes the folders above a mount for their owner alone.
    return ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]


def _visible() -> list[Path]:
    """Only the parts of a prefix that Python needs: the prefix itself may be someone's home."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve()}
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        prefixes.add(link.parents[1])
    parts = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    libraries = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    wanted = {path for path in [*map(Path, SYSTEM), *parts, *libraries, PACKAGE] if path.exists()}
    return sorted(path for path in wanted if not wanted & set(path.parents))
