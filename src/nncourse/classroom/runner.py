"""Keep every core busy with jobs, holding only a few of them in memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import psutil

from nncourse.classroom.jobs import Graders, Job
from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault
from nncourse.process.watchdog import container_memory
from nncourse.results import LessonResult

KERAS_JOB_BYTES = 2 * 2**30
NUMPY_JOB_BYTES = 2**29


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], Future[LessonResult]]
    size: Callable[[], int]  # asked often, because workers join and leave a cluster
    outcome: Callable[[Future[LessonResult]], LessonResult] = Future.result

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[str, LessonResult | GraderFault]]:
        """Each job's key with its verdict or its fault, as they finish."""
        waiting = iter(jobs)
        running: dict[Future[LessonResult], str] = {}
        while True:
            for job in islice(waiting, max(0, 2 * self.size() - len(running))):
                running[self.submit(job)] = job.key
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key = running.pop(future)
                try:
                    yield key, self.outcome(future)
                except GraderFault as fault:
                    yield key, fault


@contextmanager
def local_pool(course: Course, size: int) -> Iterator[Pool]:
    graders, threads = Graders(course), ThreadPoolExecutor(size)
    try:
        yield Pool(lambda job: threads.submit(graders.grade, job), lambda: size)
    except BaseException:
        graders.interrupt()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
        graders.close()


def affordable_jobs(lessons: list[Lesson]) -> int:
    """One for each core that this process may use, or as many as the free memory holds."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = min(psutil.virtual_memory().available, container_memory())
    each = KERAS_JOB_BYTES if any(lesson.uses_keras for lesson in lessons) else NUMPY_JOB_BYTES
    return max(1, min(cores or 1, memory // each))
