"""End a worker that goes past its limits. Time is CPU time, so a busy machine fails nobody."""

import contextlib
import sys
import threading
import time
from pathlib import Path

import psutil

from nncourse.judge.launch import Worker

MEMORY_BYTES = 4 * 2**30
MAX_PROCESSES = 64
IDLE_SECONDS = 20
WALL_SECONDS_PER_CPU_SECOND = 40
TICK_SECONDS = 0.05
TICKS_PER_LOOK, TICKS_PER_CENSUS = 4, 20

OUT_OF_MEMORY = (
    f"This used more than {MEMORY_BYTES >> 30} GB of memory and was stopped. "
    "Is a list or an array growing without end, or far larger than you meant?"
)
CANCELLED, OVERLOADED = "cancelled", "overloaded"


def container_memory() -> int:
    """psutil sees the host's memory, not a container's share of it."""
    try:
        return int(Path("/sys/fs/cgroup/memory.max").read_text())
    except (OSError, ValueError):
        return sys.maxsize


class Watchdog:
    def __init__(self, worker: Worker, cancel: threading.Event) -> None:
        self.reason = ""  # why the worker was ended
        self.waiting = False  # the judge is waiting for a reply
        self._worker, self._cancel = worker, cancel
        self._done, self._born = threading.Event(), time.monotonic()
        self.allow(600)
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def allow(self, seconds: float) -> None:
        """Start a new allowance of CPU time."""
        self._seconds, self._spent, self._idle, self._began = seconds, 0.0, 0.0, time.monotonic()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        processes: list[psutil.Process] = []
        self._cpu: dict[int, float] = {}
        tick = 0
        while not self._done.wait(TICK_SECONDS):
            tick += 1
            if self._cancel.is_set():
                self.reason = CANCELLED
            elif tick % TICKS_PER_LOOK == 0 and not self.reason:
                if tick % TICKS_PER_CENSUS == TICKS_PER_LOOK:
                    processes = self._worker.processes()
                self.reason = self._breach(processes)
            if self.reason:
                self._worker.kill()

    def _breach(self, processes: list[psutil.Process]) -> str:
        used, resident, running = 0.0, 0, False
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                total = sum(process.cpu_times()[:4])
                # A worker that was started ahead of time has already spent seconds on imports.
                earlier = max(0, total - (time.monotonic() - self._born))
                used += total - self._cpu.get(process.pid, earlier)
                self._cpu[process.pid] = total
                resident += process.memory_info().rss
                # Windows calls every process running, so there only CPU time tells.
                running |= psutil.POSIX and process.status() in ("running", "disk-sleep")
        self._spent += max(used, 0)
        is_idle = self.waiting and not running and used < 0.015
        self._idle = self._idle + TICK_SECONDS * TICKS_PER_LOOK if is_idle else 0
        if self._spent > self._seconds:
            return (
                f"This was still running after {self._seconds:g} seconds of CPU time and was "
                "stopped. Is there a loop that never ends?"
            )
        if self._idle > IDLE_SECONDS:
            return f"This waited for {IDLE_SECONDS} seconds without doing anything and was stopped."
        if resident > MEMORY_BYTES and _unshared_memory(processes) > MEMORY_BYTES:
            return OUT_OF_MEMORY
        if len(processes) > MAX_PROCESSES:
            return f"This started more than {MAX_PROCESSES} processes and was stopped."
        overdue = time.monotonic() - self._began > self._seconds * WALL_SECONDS_PER_CPU_SECOND
        return OVERLOADED if overdue and self.waiting else ""


def _unshared_memory(processes: list[psutil.Process]) -> int:
    """Slower than adding resident sizes, but counts once the pages that forks share."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total
