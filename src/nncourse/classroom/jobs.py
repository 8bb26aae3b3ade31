"""Grade answers in long-lived processes, so that a judge's crash or leak costs no marks.

The judge runs pytest, which cannot share a process between threads. Local threads and Dask's
alike therefore hand each job to a process of their own, as a line of JSON.
"""

import gc
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

import msgspec

from nncourse.course import Course, Lesson
from nncourse.errors import BrokenCheck, GraderFault, UsageError
from nncourse.judge.options import Options
from nncourse.judge.store import fingerprint, verdict_key
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult
from nncourse.settings import Settings

ATTEMPTS = 3
JOBS_PER_PROCESS = 250  # pytest keeps a little of every run


class Setup(msgspec.Struct, frozen=True):
    """All that decides a verdict, apart from the answer and its seed."""

    fingerprints: dict[str, str]  # by lesson name
    settings: Settings
    sandboxed: bool

    @classmethod
    def of(cls, course: Course, lessons: list[Lesson], settings: Settings, sandboxed: bool) -> Self:
        fingerprints = {x.name: fingerprint(course, x, hidden=True) for x in lessons}
        return cls(fingerprints, settings, sandboxed)

    def key(self, lesson: str, digest: str, seed: int) -> str:
        rules = self.settings.rules(lesson)
        return verdict_key(self.fingerprints[lesson], rules, seed, self.sandboxed, digest)


class Job(msgspec.Struct, frozen=True):
    setup: Setup
    lesson: str
    answer: Answer | None
    seed: int
    key: str


class Reply(msgspec.Struct):
    result: LessonResult | None = None
    fault: str = ""
    misuse: str = ""
    broken_check: str = ""


class GradingProcess:
    def __init__(self, course: Course, setup: Setup) -> None:
        self.setup = setup
        self.jobs_done = 0
        # -P: the working folder may hold students' files. Its own session: Ctrl-C must not reach
        # a student's code and be taken for a crash.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(course.root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            # After each product, NumPy's spare threads would spin on the other jobs' cores.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )

    def ask(self, job: Job) -> Reply:
        assert self.process.stdin and self.process.stdout
        self.jobs_done += 1
        try:
            self.process.stdin.write(msgspec.json.encode(job) + b"\n")
            self.process.stdin.flush()
            return msgspec.json.decode(self.process.stdout.readline(), type=Reply)
        except (OSError, ValueError):
            return Reply(fault="The grading process stopped unexpectedly.")

    def close(self) -> None:
        # It ends when its input does, which also happens if this process is killed.
        with suppress(OSError), self.process:
            pass


class Graders:
    """One warm process for each thread that is grading."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.processes: dict[int, GradingProcess] = {}
        self.stopping = False

    def grade(self, job: Job) -> LessonResult:
        thread, reply = threading.get_ident(), Reply(fault="The run was stopped.")
        for _ in range(ATTEMPTS):
            if self.stopping:
                break
            process = self.processes.get(thread)
            if process and (process.setup != job.setup or process.jobs_done >= JOBS_PER_PROCESS):
                self.processes.pop(thread).close()
            if thread not in self.processes:
                self.processes[thread] = GradingProcess(self.course, job.setup)
            reply = self.processes[thread].ask(job)
            if reply.result:
                return reply.result
            if reply.broken_check:
                raise BrokenCheck(reply.broken_check)
            self.processes.pop(thread).close()
            if reply.misuse:
                raise UsageError(reply.misuse)
        raise GraderFault(reply.fault)

    def interrupt(self) -> None:
        self.stopping = True
        for running in list(self.processes.values()):
            running.process.terminate()

    def close(self) -> None:
        while self.processes:
            self.processes.popitem()[1].close()


def blank_verdicts(
    course: Course, lessons: list[Lesson], settings: Settings
) -> dict[str, LessonResult]:
    """Each lesson's verdict on a missing file, which lists its tasks and points."""
    setup = Setup.of(course, lessons, settings, sandboxed=False)  # no worker starts for it
    with closing(Graders(course)) as graders:
        return {x.name: graders.grade(Job(setup, x.name, None, 0, "")) for x in lessons}


def serve(course: Course) -> None:
    from nncourse.judge.grade import grade_lesson
    from nncourse.process.launch import Launcher
    from nncourse.process.sandbox import sandboxed_launcher

    gc.freeze()  # each job leaves garbage, and collecting it need not look through the imports
    gc.set_threshold(20_000)
    with ExitStack() as stack:
        # Private copies, so that nothing a check prints or starts can touch the conversation.
        requests = stack.enter_context(open(os.dup(0), "rb"))
        replies = stack.enter_context(open(os.dup(1), "wb"))
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        launcher = None
        for line in requests:
            job = msgspec.json.decode(line, type=Job)
            try:
                lesson = course.lesson(job.lesson)
                if fingerprint(course, lesson, hidden=True) != job.setup.fingerprints[job.lesson]:
                    raise UsageError(
                        f"The grader, its libraries or the files of {job.lesson} are not "
                        "those that this run began with. Make them the same, and run it again."
                    )
                if launcher is None:
                    launch = sandboxed_launcher if job.setup.sandboxed else Launcher
                    launcher = stack.enter_context(launch(course))
                options = Options(settings=job.setup.settings, hidden=True)
                reply = Reply(grade_lesson(lesson, job.answer, launcher, job.seed, options))
            except BrokenCheck as error:
                reply = Reply(broken_check=str(error))
            except GraderFault as error:
                reply = Reply(fault=str(error))
            except UsageError as error:
                reply = Reply(misuse=str(error))
            except Exception as error:
                reply = Reply(fault=f"{type(error).__name__}: {error}")
            replies.write(msgspec.json.encode(reply) + b"\n")
            replies.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # the run was killed
        serve(Course(Path(sys.argv[1])))
