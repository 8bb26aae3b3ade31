"""Run the same jobs on Dask. Workers are sent lessons and answers, so no disk is shared."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

from nncourse.classroom.jobs import Job
from nncourse.classroom.runner import Pool
from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault, UsageError
from nncourse.results import LessonResult

CONNECT_SECONDS = 30


def grade_on_worker(lessons: str, job: Job) -> LessonResult:
    from distributed import get_worker

    sent: Any = get_worker().plugins[lessons]
    return sent.graders.grade(job)


def cannot_load(error: Exception) -> UsageError:
    return UsageError(
        f"The cluster cannot load a job ({type(error).__name__}). "
        "Install this version of nncourse on the scheduler and every worker."
    )


@contextmanager
def cluster_pool(address: str, course: Course, lessons: list[Lesson]) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import resolve_address

        from nncourse.classroom.cluster_lessons import Lessons
    except ImportError:
        raise UsageError("--scheduler needs Dask: `pip install distributed`.") from None
    try:
        resolve_address(address)  # a Client with a malformed address takes a minute to close
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error
    lost = UsageError(f"The scheduler at {address} was lost. Run the command again to resume.")

    def size() -> int:
        try:
            return max(1, sum(client.nthreads().values()))
        except (OSError, RuntimeError, AttributeError) as error:  # as a closed client fails
            raise lost from error

    def outcome(future: Future[LessonResult]) -> LessonResult:
        try:
            return future.result()
        except KilledWorker as error:
            raise GraderFault("Each worker that took this job died.") from error
        except (CancelledError, OSError) as error:
            raise lost from error
        except (ImportError, RuntimeError) as error:
            raise cannot_load(error) from error

    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise UsageError(f"No worker has joined. Start one: dask worker {address}") from None
        executor, sent = client.get_executor(pure=False), Lessons(course, lessons)
        try:
            client.register_plugin(sent)
        except (ImportError, RuntimeError) as error:
            raise cannot_load(error) from error
        try:
            yield Pool(lambda job: executor.submit(grade_on_worker, sent.name, job), size, outcome)
        finally:
            with suppress(OSError, RuntimeError, AttributeError):  # the scheduler was lost
                client.unregister_worker_plugin(sent.name)
