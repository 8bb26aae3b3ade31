"""See that a worker starts, before any mark depends on it."""

import msgspec

from nncourse import wire
from nncourse.errors import GraderFault
from nncourse.process.launch import Launcher, startup_fault
from nncourse.process.watchdog import MEMORY_BYTES


def try_worker(launcher: Launcher) -> None:
    """Raise GraderFault unless a worker starts and can read the data."""
    worker = launcher.worker(keras=False)
    data = str(launcher.course.data)
    try:
        wire.send(worker.requests, wire.Start(worker.folder, data, MEMORY_BYTES))
        wire.receive(worker.replies)
        read = wire.Function("nncourse.datafiles", "checksums")
        wire.send(worker.requests, wire.Call(read, wire.pack(([data], {}), str), 0))
        reply = msgspec.msgpack.decode(wire.receive(worker.replies), type=wire.Reply)
        if isinstance(reply, wire.Failure):
            raise GraderFault(f"A worker cannot read the data ({reply.message}).")
    except (EOFError, OSError) as error:
        raise startup_fault(worker.log) from error
    finally:
        worker.stop()
