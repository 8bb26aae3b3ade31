"""The pytest plugin that gives checks their `student` and passes their outcomes to a Marking."""

import copy
from collections.abc import Callable
from dataclasses import replace
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pytest

from nncourse import datasets
from nncourse.checks import Check
from nncourse.checks.student import Student, generator
from nncourse.course import Course, Lesson
from nncourse.errors import BrokenCheck, GraderFault, UsageError
from nncourse.judge.blame import check_line
from nncourse.judge.marking import Marking
from nncourse.judge.options import Cancelled, Options
from nncourse.output.terminal import describe_task
from nncourse.process.installing import ensure_keras
from nncourse.process.launch import Launcher
from nncourse.results import TaskResult
from nncourse.settings import Settings
from nncourse.shelf import Shelf


class Judge:
    def __init__(self, course: Course, start_marking: Callable[[Lesson], Marking]) -> None:
        datasets.read_from(course.data)
        self._course, self._start_marking = course, start_marking
        self.markings: dict[str, Marking] = {}
        self.trouble: BaseException | None = None

    def report(self, verdict: TaskResult, check: str) -> None:
        """Hear that a check's task has not passed."""

    @pytest.fixture
    def student(self) -> None:
        """A check is given a new `Student` at each try. A fixture has none to call."""

    @pytest.fixture
    def rng(self, request: pytest.FixtureRequest) -> np.random.Generator:
        """Draws a check's inputs, from the run's seed."""
        return generator(self.markings[request.path.name].seed, f"inputs of {request.node.name}")

    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> Any:
        if module_path.parent == self._course.hidden_checks:
            return HiddenChecks.from_parent(parent, path=module_path)
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        ranks: dict[pytest.Item, tuple[Any, ...]] = {}
        for item in items:
            if (check := _check_of(item)) is None:
                ranks[item] = ("",)
                continue
            if item.path.name not in self.markings:
                lesson = Lesson(self._course.checks / item.path.name)
                self.markings[item.path.name] = self._start_marking(lesson)
            marking = self.markings[item.path.name]
            tasks, options = marking.lesson.tasks, marking.options
            if check.task not in tasks:
                where = f"{item.path.name}:{(item.location[1] or 0) + 1}"
                self.trouble = BrokenCheck(f"{where} checks {check.task}, which is not in HINTS.")
                raise pytest.UsageError(str(self.trouble))
            if options.includes(check.task, check.training):
                marking.expect(check)
                # Hidden checks last, so that no other can print what an answer kept of theirs.
                stage = check.hidden, check.training or check.tier, check.tier
                ranks[item] = (item.path.name, *stage, tasks.index(check.task))
        items[:] = sorted(ranks, key=ranks.__getitem__)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if (check := _check_of(pyfuncitem)) is None:
            return None
        marking = self.markings[pyfuncitem.path.name]
        for other in self.markings.values():
            if other is not marking:
                other.connection.close()
        given = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}

        def body(student: Student) -> None:
            # A copy, so that a check which is tried again draws the same inputs.
            fresh = {"student": student, "rng": copy.deepcopy(given.get("rng"))}
            pyfuncitem.obj(**{name: fresh.get(name, value) for name, value in given.items()})

        try:
            if marking.options.cancel.is_set():
                raise Cancelled
            verdict = marking.run(check, pyfuncitem.name, body)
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
        line = check_line(error, self._course.root / "tests") or node.name
        fault = BrokenCheck(f"The check at {line} is broken: {type(error).__name__}: {error}")
        self.trouble = self.trouble or (call.excinfo.value if known else fault)

    def pytest_sessionfinish(self) -> None:
        for marking in self.markings.values():
            marking.connection.close()


def _check_of(item: pytest.Item) -> Check | None:
    check = getattr(getattr(item, "obj", None), "check", None)
    return check and replace(check, hidden=isinstance(item.getparent(pytest.Module), HiddenChecks))


class HiddenChecks(pytest.Module):
    """Imported under a name of its own, since the lesson's other checks have its file's name."""

    def _getobj(self) -> ModuleType:
        spec = spec_from_file_location(f"hidden_{self.path.stem}", self.path)
        assert spec and spec.loader
        spec.loader.exec_module(module := module_from_spec(spec))
        return module


class PlainPytest(Judge):
    """The judge under `pytest tests/lessons`, where a lost task is a failed test."""

    def __init__(self, config: pytest.Config, course: Course) -> None:
        given = config.getoption("exercises", None)
        launcher = Launcher(course, preload=False)
        config.add_cleanup(launcher.close)

        def start_marking(lesson: Lesson) -> Marking:
            try:
                answer = Shelf(course, given and Path(given)).required(lesson)[0].answer
                if lesson.uses_keras:
                    ensure_keras(course, print)
            except UsageError as error:
                raise pytest.UsageError(str(error)) from error
            options = Options(settings=Settings.of(course, lesson))
            return Marking(lesson, answer, launcher, config.getoption("seed", 0), options)

        super().__init__(course, start_marking)

    def report(self, verdict: TaskResult, check: str) -> None:
        if not (verdict.max_score or (verdict.kind and verdict.status == "failed")):
            pytest.skip(f"{verdict.name} is worth no points")
        if verdict.check != check:
            pytest.skip(f"{verdict.name} has not passed an earlier check")
        pytest.fail(describe_task(verdict).plain, pytrace=False)
