"""What a worker gives up before it runs a stranger's code. Linux only.

Bubblewrap builds the read-only view round the nursery. Each worker then takes namespaces of its
own inside it, so that one import of TensorFlow serves a class and no two students share anything.
"""

import ctypes
import os
import secrets
from pathlib import Path

# The kernel counts a user's threads across all containers, so graders must not share a user.
SPARE_USERS = range(20_000, 60_000)
NO_GROUP = 65534
SCRATCH, JAIL = "/scratch", "/jail"  # empty folders that the sandbox provides
SCRATCH_BYTES = 256 * 2**20
MAX_OPEN_FILES = 512

NEW_MOUNT, NEW_UTS, NEW_IPC, NEW_USER, NEW_PID, NEW_NET = (1 << n for n in (17, *range(26, 31)))
MS_NOSUID, MS_NODEV, MS_BIND, MS_REC = 2, 4, 4096, 16384
PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 36, 38
CAPABILITY_VERSION = 0x20080522


def _libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(f"{function} failed: {os.strerror(ctypes.get_errno())}")


def _bind(source: str, target: str) -> None:
    _libc("mount", os.fsencode(source), os.fsencode(target), None, MS_BIND | MS_REC, None)


def leave_root() -> None:
    """Root is exempt from the process limit and from file permissions."""
    if os.getuid() == 0:
        import pwd

        taken = {account.pw_uid for account in pwd.getpwall()}
        user = secrets.choice([number for number in SPARE_USERS if number not in taken])
        os.setgroups([])
        os.setgid(NO_GROUP)
        os.setuid(user)
    _libc("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def hide_from_workers() -> None:
    """Keep workers out of this process's memory, and let it wait for all that they start."""
    _libc("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
    _libc("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def enter_private_namespaces() -> None:
    """Continue in a process with its own /tmp, whose descendants all end with its parent."""
    user, group = os.getuid(), os.getgid()
    _libc("prctl", PR_SET_DUMPABLE, 1, 0, 0, 0)  # or the maps below are not ours to write
    _libc("unshare", NEW_USER | NEW_MOUNT | NEW_PID | NEW_IPC | NEW_NET | NEW_UTS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")

    _bind("/", JAIL)
    size = f"size={SCRATCH_BYTES},nr_inodes=10000".encode()
    _libc("mount", b"tmpfs", f"{JAIL}{SCRATCH}".encode(), b"tmpfs", MS_NOSUID | MS_NODEV, size)
    for shared in ("/dev/shm", "/tmp"):
        _bind(JAIL + SCRATCH, JAIL + shared)
    for installed in Path("/tmp").iterdir():  # Python or the course may live there
        os.mkdir(f"{JAIL}{installed}")
        _bind(str(installed), f"{JAIL}{installed}")
    # A process under chroot may not make namespaces, so it cannot mount more scratch space.
    os.chroot(JAIL)
    os.chdir("/")
    _libc("capset", (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)())

    hide_from_workers()
    # The first child is the namespace's init, which ignores signals; the second is the worker.
    for _ in range(2):
        if child := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            os._exit(128 - code if code < 0 else code)
    _libc("prctl", PR_SET_DUMPABLE, 1, 0, 0, 0)


def pool_threads() -> int:
    """Room for the threads that TensorFlow starts for each CPU, whatever it is told."""
    return 6 * (os.cpu_count() or 1)


def limit_resources() -> None:
    import resource

    for limit, value in [
        (resource.RLIMIT_NPROC, 128 + pool_threads()),
        (resource.RLIMIT_FSIZE, SCRATCH_BYTES),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ]:
        resource.setrlimit(limit, (value, value))
