"""Run the same jobs on Dask. A job carries its answer, so the machines share no disk."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import cache

from nncourse.classroom.jobs import Graders, Job
from nncourse.classroom.runner import Pool
from nncourse.course import Course
from nncourse.errors import GraderFault, UsageError
from nncourse.results import LessonResult

CONNECT_SECONDS = 30


@cache
def _graders() -> Graders:
    return Graders(Course.find())


def grade_on_worker(job: Job) -> LessonResult:
    return _graders().grade(job)


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import resolve_address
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
            raise UsageError(
                f"The cluster cannot load a job ({type(error).__name__}). "
                "Install this version of nncourse on the scheduler and every worker."
            ) from error

    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise UsageError(f"No worker has joined. Start one: dask worker {address}") from None
        executor = client.get_executor(pure=False)
        yield Pool(lambda job: executor.submit(grade_on_worker, job), size, outcome)
