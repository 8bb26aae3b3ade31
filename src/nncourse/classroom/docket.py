"""Get a verdict for each draft that needs one, and trust none until the checks are seen to work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from nncourse.classroom.jobs import Job, Setup
from nncourse.classroom.marks import Staged, Submission
from nncourse.classroom.platforms import one_line
from nncourse.classroom.runner import Pool
from nncourse.course import Course
from nncourse.errors import BrokenCheck, GraderFault, UsageError
from nncourse.judge.best import best_first
from nncourse.judge.store import Store
from nncourse.reading.answer import Answer
from nncourse.results import UNUSABLE_MISTAKE, LessonResult

# Given the steps, what they are called and how many there are, gives the steps back.
Track = Callable[[Iterable[Any], str, int], Iterable[Any]]
Wanted = dict[str, tuple[str, Path, int]]  # by key: the lesson, the file and the seed


class NoVerdict(Exception):
    def __init__(self, key: str, draft: Staged) -> None:
        self.key, self.draft = key, draft


class Docket:
    def __init__(self, course: Course, store: Store, setup: Setup, seeds: dict[str, int]) -> None:
        self.course, self.store, self.setup, self.seeds = course, store, setup, seeds
        self.faults: dict[str, GraderFault] = {}  # by key
        self.newly_graded = 0
        self._passed: set[tuple[str, str]] = set()  # lessons' tasks that some answer has passed
        self._suspect: dict[tuple[str, str], str] = {}  # those whose checks raised, and what

    def ranked(self, lesson: str, drafts: list[Staged]) -> list[tuple[Staged, LessonResult]]:
        """The drafts that had to be graded, best first. Raises `NoVerdict`."""

        def stored(draft: Staged) -> LessonResult:
            key = self.setup.key(lesson, draft.digest, self.seeds[draft.digest])
            if (verdict := self.store.get(key)) is None:
                raise NoVerdict(key, draft)
            return verdict

        return best_first(drafts, stored)

    def grade(
        self,
        submissions: list[Submission],
        seed: int,
        open_pool: Callable[[], AbstractContextManager[Pool]],
        track: Track,
    ) -> None:
        """A second draft is graded only if the first fell short, so this goes in rounds."""
        with ExitStack() as stack:
            pool = None
            while wanted := self._wanted(submissions):
                pool = pool or stack.enter_context(open_pool())
                self._run(pool, self._solutions(wanted, seed), wanted, track)
        for (lesson, task), said in self._suspect.items():
            if (lesson, task) not in self._passed:
                raise UsageError(
                    f"Nobody was marked: a check of {lesson} raised an error, and no answer has "
                    f"passed it. {said}"
                )

    def _wanted(self, submissions: list[Submission]) -> Wanted:
        wanted = {}
        for lesson, drafts in (pair for each in submissions for pair in each.drafts.items()):
            try:
                for _, verdict in self.ranked(lesson, drafts):
                    self._weigh(verdict)
            except NoVerdict as lack:
                if lack.key not in self.faults:
                    wanted[lack.key] = lesson, lack.draft.path, self.seeds[lack.draft.digest]
        return wanted

    def _weigh(self, verdict: LessonResult) -> None:
        """With no solution at hand, a pass by some student is the only proof that a check works."""
        if (self.course.solutions / self.course.lesson(verdict.name).filename).is_file():
            return
        for task in verdict.tasks:
            if task.status == "passed":
                self._passed.add((verdict.name, task.name))
            elif task.mistake == UNUSABLE_MISTAKE:
                self._suspect[verdict.name, task.name] = one_line(task.message)
        if verdict.done:
            self._passed.add((verdict.name, ""))

    def _solutions(self, wanted: Wanted, seed: int) -> Wanted:
        """Those at hand that have yet to earn full marks with these checks."""
        untried = {}
        for lesson in {lesson for lesson, _, _ in wanted.values()}:
            path = self.course.solutions / self.course.lesson(lesson).filename
            if path.is_file():
                key = self.setup.key(lesson, Answer.read(path).digest, seed)
                if not ((verdict := self.store.get(key)) and verdict.done):
                    untried[key] = lesson, path, seed
        return untried

    def _run(self, pool: Pool, solutions: Wanted, wanted: Wanted, track: Track) -> None:
        everything, waiting = solutions | wanted, []

        def jobs() -> Iterator[Job]:
            for key, (lesson, path, seed) in everything.items():
                yield Job(self.setup, lesson, Answer.read(path), seed, key)

        for key, outcome in track(pool.run(jobs()), "Grading", len(everything)):
            if key in solutions:
                _expect_full_marks(solutions.pop(key)[1], outcome)
            if isinstance(outcome, GraderFault):
                self.faults[key] = outcome
                lesson = self.course.lesson(everything[key][0])
                is_proven = (self.course.solutions / lesson.filename).is_file()
                if isinstance(outcome, BrokenCheck) and not is_proven:
                    self._suspect[lesson.name, ""] = one_line(str(outcome))
            else:
                waiting.append((key, outcome))
                self.newly_graded += key in wanted
            while waiting and not solutions:  # students share the cores with the solutions
                self.store.put(*waiting.pop())


def _expect_full_marks(path: Path, outcome: LessonResult | GraderFault) -> None:
    if isinstance(outcome, GraderFault):
        said = str(outcome)
    elif not outcome.done and (task := outcome.next_task):
        said = f"It does not pass {task.name}, at the check {task.check}: {task.message}"
    else:
        return
    raise UsageError(
        f"Nobody was marked, because the solution {path.name} does not earn full marks here. "
        + one_line(said)
    )
