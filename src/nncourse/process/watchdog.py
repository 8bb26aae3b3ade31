"""End a worker that goes past its limits.

A worker is charged for CPU time, and for time in which all its threads sleep. Time spent waiting
for a CPU is neither, so a busy machine fails nobody.
"""

import contextlib
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from nncourse.process.launch import Worker

MEMORY_BYTES = 4 * 2**30
MAX_PROCESSES = 64
IDLE_SECONDS = 20
WALL_SECONDS_PER_CPU_SECOND = 40
TICK_SECONDS = 0.05
TICKS_PER_LOOK, TICKS_PER_CENSUS = 4, 20
LOOK_SECONDS = TICK_SECONDS * TICKS_PER_LOOK


@dataclass(frozen=True)
class Breach:
    message: str
    is_repeatable: bool = False  # another run on this machine would end in the same way


CANCELLED = Breach("Nobody wants this verdict any more.")
STARVED = Breach("This machine is too busy to finish a check in time.")
OUT_OF_MEMORY = Breach(
    f"This used more than {MEMORY_BYTES >> 30} GB of memory and was stopped. "
    "Is a list or an array growing without end, or far larger than you meant?"
)


def container_memory() -> int:
    """psutil sees the host's memory, not a container's share of it."""
    try:
        return int(Path("/sys/fs/cgroup/memory.max").read_text())
    except (OSError, ValueError):
        return sys.maxsize


class Watchdog:
    def __init__(self, worker: Worker, cancel: threading.Event) -> None:
        self.breach: Breach | None = None  # why the worker was ended
        self.waiting = False  # the judge is waiting for a reply
        self.importing = False  # so the time counts for the lesson, but not for the check
        self.charged = 0.0  # seconds, in the worker's whole life
        self._worker, self._cancel = worker, cancel
        self._done, self._born = threading.Event(), time.monotonic()
        self._cpu: dict[int, float] = {}
        self.allow(600)
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def allow(self, seconds: float, idle: float | None = None) -> None:
        """Start a new allowance: of CPU time, and of time asleep without a break."""
        self._seconds, self._max_idle = seconds, idle or IDLE_SECONDS
        self._spent = self._slept = self._idle = self._imported = 0.0
        self._began = time.monotonic()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        processes: list[psutil.Process] = []
        tick = 0
        while not self._done.wait(TICK_SECONDS):
            tick += 1
            if self._cancel.is_set():
                self.breach = CANCELLED
            elif tick % TICKS_PER_LOOK == 0 and not self.breach:
                if tick % TICKS_PER_CENSUS == TICKS_PER_LOOK:
                    processes = self._worker.processes()
                self._measure(processes)
                self.breach = self._overrun() or _excess(processes)
            if self.breach:
                self._worker.kill()

    def _measure(self, processes: list[psutil.Process]) -> None:
        used = 0.0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                total = sum(process.cpu_times()[:4])
                # A worker that was started ahead of time has already spent seconds on imports.
                earlier = max(0, total - (time.monotonic() - self._born))
                used += max(0, total - self._cpu.get(process.pid, earlier))
                self._cpu[process.pid] = total
        is_asleep = self.waiting and bool(processes) and all(map(_may_be_asleep, processes))
        slept = max(0, LOOK_SECONDS - used) if is_asleep else 0
        if sys.platform != "linux" and used > LOOK_SECONDS / 2:
            slept = 0
        self.charged += used + slept
        if self.importing and self._imported < 60:
            self._imported += used + slept
            return
        self._spent += used
        self._slept += slept
        self._idle = self._idle + LOOK_SECONDS if is_asleep and used < 0.015 else 0

    def _overrun(self) -> Breach | None:
        if self._spent > self._seconds:
            return Breach(
                f"This was still running after {self._seconds:.3g} seconds of CPU time and was "
                "stopped. Is there a loop that never ends?",
                is_repeatable=True,
            )
        if self._idle > self._max_idle:
            return Breach(
                f"This waited for {self._max_idle:g} seconds without doing anything "
                "and was stopped. Does it sleep, in a loop that never ends?"
            )
        if self._slept > self._max_idle + self._seconds:
            return Breach(
                f"This spent over {self._max_idle + self._seconds:.0f} seconds sleeping or waiting "
                "and was stopped. Is there a loop that never ends?"
            )
        kept_waiting = time.monotonic() - self._began - self._slept
        patience = (max(self._seconds, 5) + self._imported) * WALL_SECONDS_PER_CPU_SECOND
        return STARVED if self.waiting and kept_waiting > patience else None


def _may_be_asleep(process: psutil.Process) -> bool:
    """Every thread counts: the main one sleeps while TensorFlow's run an epoch.

    Only Linux says what a thread is doing. Elsewhere, CPU time alone has to tell.
    """
    for thread in Path(f"/proc/{process.pid}/task").glob("*/stat"):
        with contextlib.suppress(OSError):
            if thread.read_bytes().rpartition(b") ")[2][:1] not in b"SZ":
                return False
    return True


def _excess(processes: list[psutil.Process]) -> Breach | None:
    if len(processes) > MAX_PROCESSES:
        return Breach(f"This started more than {MAX_PROCESSES} processes and was stopped.")
    resident = unshared = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            resident += process.memory_info().rss
    # Slower than adding resident sizes, but counts once the pages that forks share.
    for process in processes if resident > MEMORY_BYTES else []:
        with contextlib.suppress(psutil.Error):
            memory = process.memory_full_info()
            unshared += getattr(memory, "pss", memory.uss)
    return OUT_OF_MEMORY if unshared > MEMORY_BYTES else None
