"""The pytest plugin that gives checks their `student` and passes their outcomes to a Marking."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from nncourse import datasets
from nncourse.checks import Check
from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault, UsageError
from nncourse.judge.launch import Launcher
from nncourse.judge.marking import Marking
from nncourse.judge.options import Cancelled, Options
from nncourse.judge.student import Student
from nncourse.output.terminal import describe_task
from nncourse.reading.answer import Answer, find_answer
from nncourse.results import TaskResult


class Judge:
    def __init__(self, start_marking: Callable[[Lesson], Marking]) -> None:
        self._start_marking = start_marking
        self.markings: dict[Path, Marking] = {}
        self.trouble: BaseException | None = None

    def report(self, verdict: TaskResult, check: str) -> None:
        """Hear that a check's task has not passed."""

    @pytest.fixture
    def student(self, request: pytest.FixtureRequest) -> Student:
        return self.markings[request.path].student

    @pytest.fixture
    def rng(self, student: Student, request: pytest.FixtureRequest) -> np.random.Generator:
        """Draws a check's inputs, from the run's seed."""
        return student._generator(f"inputs of {request.node.name}")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        ranks: dict[pytest.Item, tuple[Any, ...]] = {}
        for item in items:
            if (check := _check_of(item)) is None:
                ranks[item] = ("", False, 0)
                continue
            if item.path not in self.markings:
                self.markings[item.path] = self._start_marking(Lesson(item.path))
            marking = self.markings[item.path]
            tasks, options = marking.lesson.tasks, marking.options
            if check.task not in tasks:
                raise pytest.UsageError(f"{item.name} checks {check.task}, which is not in HINTS.")
            if options.includes(check.task, check.training):
                marking.expect(check)
                ranks[item] = (item.path.name, check.training, tasks.index(check.task))
        items[:] = sorted(ranks, key=ranks.__getitem__)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if (check := _check_of(pyfuncitem)) is None:
            return None
        marking = self.markings[pyfuncitem.path]
        for other in self.markings.values():
            if other is not marking:
                other.connection.close()
        given = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
        try:
            if marking.options.cancel.is_set():
                raise Cancelled
            verdict = marking.run(check, pyfuncitem.name, lambda: pyfuncitem.obj(**given))
        except (UsageError, GraderFault, Cancelled, KeyboardInterrupt) as trouble:
            self.trouble = trouble
            pytest.exit(str(trouble), 2)
        if verdict:
            self.report(verdict, pyfuncitem.name)
        return True

    def pytest_exception_interact(self, node: pytest.Item, call: pytest.CallInfo[Any]) -> None:
        assert call.excinfo
        error = call.excinfo.value.__cause__ or call.excinfo.value
        known = isinstance(call.excinfo.value, UsageError)
        fault = GraderFault(f"{node.name} is broken: {error!r}")
        self.trouble = self.trouble or (call.excinfo.value if known else fault)

    def pytest_sessionfinish(self) -> None:
        for marking in self.markings.values():
            marking.connection.close()


def _check_of(item: pytest.Item) -> Check | None:
    return getattr(getattr(item, "obj", None), "check", None)


class PlainPytest(Judge):
    """The judge under `pytest tests/lessons`, where a lost task is a failed test."""

    def __init__(self, config: pytest.Config, course: Course) -> None:
        datasets.folder = course.data
        folder = Path(config.getoption("exercises", None) or course.exercises)
        launcher = Launcher(course, preload=False)
        config.add_cleanup(launcher.close)

        def start_marking(lesson: Lesson) -> Marking:
            try:
                answer = Answer.read(find_answer(lesson, folder))
            except UsageError as error:
                raise pytest.UsageError(str(error)) from error
            return Marking(lesson, answer, launcher, config.getoption("seed", 0), Options())

        super().__init__(start_marking)

    def report(self, verdict: TaskResult, check: str) -> None:
        if verdict.check != check:
            pytest.skip(f"{verdict.name} has not passed an earlier check")
        pytest.fail(describe_task(verdict).plain, pytrace=False)
