"""Measure whether a lesson's checks catch wrong work, accept right work and never flake."""

import re
from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np

from nncourse.authoring.mutants import mutants
from nncourse.authoring.record import Figure, Mutants, Record, Seeds, Variants, code_digest
from nncourse.authoring.trials import Trial, Trials
from nncourse.authoring.variants import Variant, harmless_mutants, variants
from nncourse.course import Lesson
from nncourse.files import write_atomically
from nncourse.handout.stubs import solution
from nncourse.judge.blame import UNUSABLE
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult, TaskResult

OPTIMIZERS = [("rmsprop", "RMSprop"), ("adam", "Adam")]


def _open(result: LessonResult) -> list[TaskResult]:
    """The tasks that did not pass, even those worth no points: an instructor may give some."""
    return [task for task in result.tasks if task.is_open]


class Calibration:
    def __init__(self, lesson: Lesson, trials: Trials, progress: Callable[[str], None]) -> None:
        self.lesson, self.trials, self.progress = lesson, trials, progress
        self.course = trials.course
        self.source = solution(self.course, lesson)
        self.record = Record.load(self.course, lesson)
        self.digest = code_digest(self.course, lesson)

    def variants(self) -> list[str]:
        """Grade every variant on every task. Returns what went wrong, as do the other parts."""
        found = variants(self.course, self.lesson)
        trials = [Trial(self.lesson, v.answer, train=self._users_of(v.task)) for v in found]
        problems = []
        wrong_figures: dict[str, list[float]] = {}
        for variant, result in zip(found, self._run("variants", trials), strict=True):
            if objection := variant.objection(result):
                problems.append(f"{variant}: {objection}")
            for figure in result.measurements if variant.training else ():
                sign = 1 if figure.higher_is_better else -1
                if sign * figure.value < sign * figure.threshold:
                    wrong_figures.setdefault(figure.name, []).append(figure.value)
        wrong = sum(variant.cause is not None for variant in found)
        self.record.variants = Variants(
            wrong, len(found) - wrong, len(problems), wrong_figures, self.digest
        )
        return problems

    def mutants(self) -> list[str]:
        found, harmless = (
            mutants(self.course, self.lesson),
            harmless_mutants(self.course, self.lesson),
        )
        alive, problems = found, []
        for train in (False, True):
            trials = [self._mutant_trial(mutant, train) for mutant in alive]
            results = list(zip(alive, self._run("mutants", trials), strict=True))
            alive = [mutant for mutant, result in results if not _open(result)]
            problems += [
                f"{mutant} fails with no cause named: {result.next_task.message}"
                for mutant, result in results
                if result.next_task and UNUSABLE in result.next_task.message
            ]
        names = [f"{mutant.task}: {mutant.name}" for mutant in alive]
        unexplained = [name for name in names if name not in harmless]
        self.record.mutants = Mutants(len(found), len(alive), len(unexplained), self.digest)
        return [
            *problems,
            *(f"survived, and is not in HARMLESS: {name}" for name in unexplained),
            *(f"is in HARMLESS, but did not survive: {name}" for name in harmless.keys() - names),
        ]

    def seeds(self, count: int, on_stock: int) -> list[str]:
        """Grade the solution over seeds, with each optimizer, and with no second try."""
        sources = dict.fromkeys(self._with_optimizer(*names) for names in OPTIMIZERS)
        answers = [Answer(self.lesson.filename, source.encode()) for source in sources]
        on_stock = on_stock if self.lesson.uses_keras else 0
        trials = [
            Trial(self.lesson, answer, 10_000 * kind + n, fast_loop=n <= count, second_try=False)
            for n in range(1, count + on_stock + 1)
            for kind, answer in enumerate(answers)  # seeds of its own, so runs are independent
        ]
        results = self._run("seeds", trials)
        figures: dict[str, Figure] = {}
        for figure in (figure for result in results for figure in result.measurements):
            empty = Figure(figure.threshold, figure.higher_is_better, [])
            figures.setdefault(figure.name, empty).values.append(float(f"{figure.value:.5g}"))
        missed = [
            (trial, result) for trial, result in zip(trials, results, strict=True) if _open(result)
        ]
        for trial, _ in missed:
            trial.second_try = True
        again = self._run("second tries", [trial for trial, _ in missed])
        problems = [
            f"the solution fails under seed {trial.seed}: {task.name}: {task.message}"
            for (trial, _), result in zip(missed, again, strict=True)
            for task in _open(result)[:1]
        ]
        stock = on_stock * len(answers)
        self.record.seeds = Seeds(
            len(trials), stock, len(missed), len(problems), figures, self.digest
        )
        self._save_bands(results)
        return problems

    @cached_property
    def _reference(self) -> LessonResult:
        answer = Answer(self.lesson.filename, self.source.encode())
        return self._run("the solution", [Trial(self.lesson, answer)])[0]

    def _users_of(self, changed: str) -> set[str]:
        """The tasks to train again for a variant of the task `changed`.

        Each check has its own seed, so training that never calls `changed` cannot differ.
        """
        return {changed} | {task.name for task in self._reference.tasks if changed in task.uses}

    def _mutant_trial(self, mutant: Variant, train: bool) -> Trial:
        return Trial(self.lesson, mutant.answer, only={mutant.task}, train=None if train else set())

    def _with_optimizer(self, alias: str, name: str) -> str:
        source = re.sub(r'"(rmsprop|adam)"', f'"{alias}"', self.source)
        return re.sub(r"optimizers\.(RMSprop|Adam)\b", f"optimizers.{name}", source)

    def _run(self, part: str, trials: list[Trial]) -> list[LessonResult]:
        results = []
        for result in self.trials.run(trials):
            results.append(result)
            self.progress(f"{part} {len(results)}/{len(trials)}")
        return results

    def _save_bands(self, results: list[LessonResult]) -> None:
        """The lowest and highest value of each curve, at each point that most runs reach."""
        bands = {}
        for name in dict.fromkeys(name for result in results for name in result.curves):
            curves = [result.curves[name] for result in results if name in result.curves]
            length = int(np.median([len(curve) for curve in curves]))
            columns = [[curve[at] for curve in curves if at < len(curve)] for at in range(length)]
            bands[name] = {"low": list(map(min, columns)), "high": list(map(max, columns))}
        if bands:
            write_atomically(self.lesson.bands, msgspec.json.encode(bands) + b"\n")
        else:
            self.lesson.bands.unlink(missing_ok=True)
