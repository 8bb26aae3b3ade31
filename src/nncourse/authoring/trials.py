"""Grade many answers on all cores."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Self

from nncourse.course import Course, Lesson
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.process.installing import ensure_keras
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult


@dataclass
class Trial:
    lesson: Lesson
    answer: Answer
    seed: int = 0
    only: set[str] | None = None
    train: set[str] | None = None
    fast_loop: bool = True
    second_try: bool = True


class Trials:
    def __init__(self, course: Course, jobs: int | None) -> None:
        self.course = course
        if any(lesson.uses_keras for lesson in course.lessons):
            ensure_keras(course, lambda text: print(f"Now {text}."))
        self._pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def run(self, trials: list[Trial]) -> Iterator[LessonResult]:
        return self._pool.map(_grade, [self.course] * len(trials), trials)


@cache
def _launcher(course: Course) -> Launcher:
    return Launcher(course)  # its nurseries end when this process does


def _grade(course: Course, trial: Trial) -> LessonResult:
    options = Options(trial.only, trial.train, trial.fast_loop, trial.second_try, hidden=True)
    return grade_lesson(trial.lesson, trial.answer, _launcher(course), trial.seed, options)
