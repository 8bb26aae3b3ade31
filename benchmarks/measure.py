"""Time and memory of a piece of work. Run benchmarks on an idle machine."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import psutil

Rows = Iterator[tuple[object, ...]]


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    megabytes: float = 0


def _busy_seconds() -> float:
    # The whole machine's, since a process's own count misses kernels and sandboxes that it killed.
    times = psutil.cpu_times()
    return times.user + times.system + getattr(times, "nice", 0)


@contextlib.contextmanager
def measured(memory: bool = False) -> Iterator[Cost]:
    """`memory` samples the resident size of the largest descendant process."""
    cost, done = Cost(), threading.Event()

    def sample() -> None:
        while not done.wait(0.25):
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    cost.megabytes = max(cost.megabytes, process.memory_info().rss / 2**20)

    if memory:
        threading.Thread(target=sample, daemon=True).start()
    wall, cpu = time.perf_counter(), _busy_seconds()
    try:
        yield cost
    finally:
        done.set()
        cost.wall, cost.cpu = time.perf_counter() - wall, _busy_seconds() - cpu


def table(header: str, rows: Rows) -> None:
    """Print a Markdown table, a row at a time."""
    print(f"\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
