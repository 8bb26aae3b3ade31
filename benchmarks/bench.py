"""Time the product. `bench.py [PART]...` runs the parts that are named in PARTS, or all of them."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from large_inputs import large_inputs
from measure import Rows, measured, table
from peers import WORK, Peers
from saves import first_verdicts, saves

from nncourse import wire
from nncourse.checks.record import Record
from nncourse.course import Course, Lesson
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.process.launch import QUIET_TENSORFLOW, WORKER_SETTINGS, Launcher
from nncourse.reading.answer import Answer
from nncourse.student.folder import create

COURSE = Course.installed()
NNCOURSE = [sys.executable, "-m", "nncourse"]
CLASS_SIZES = (12, 36)
ROUNDS = 3  # a machine's speed drifts, so the sides of a ratio take turns


@contextmanager
def time_inside_fit() -> Iterator[list[float]]:
    """Gives a list that gains the seconds of each `fit`, as the judge hears it begin and end."""
    seconds, began, hear = list[float](), 0.0, Record.hear

    def timed(record: Record, packed: bytes) -> str:
        nonlocal began
        kind = wire.unpack(packed, wire.as_handle)["type"]
        if kind == "Began":
            began = time.perf_counter()
        elif kind == "Ended":
            seconds.append(time.perf_counter() - began)
        return hear(record, packed)

    with mock.patch.object(Record, "hear", timed):
        yield seconds


def medians(rounds: Iterable[Iterable[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def lessons(_: Path) -> None:
    def cost_of(launcher: Launcher, lesson: Lesson, fast_loop: bool) -> list[float]:
        """CPU seconds, seconds inside `fit` and peak megabytes."""
        answer = Answer.read(COURSE.solutions / lesson.filename)
        with measured(memory=True) as cost, time_inside_fit() as fits:
            assert grade_lesson(lesson, answer, launcher, 0, Options(fast_loop=fast_loop)).done
        return [cost.cpu, sum(fits), cost.megabytes]

    def rows(launcher: Launcher) -> Rows:
        for lesson in COURSE.lessons:
            cost_of(launcher, lesson, True)  # so that neither side pays for imports and data
            loops = (True, False) if lesson.uses_keras else (True,)
            cpu, fits, megabytes, *stock = medians(
                [figure for loop in loops for figure in cost_of(launcher, lesson, loop)]
                for _ in range(ROUNDS)
            )
            beside = [stock[0], stock[0] / cpu, fits, stock[1], stock[1] / fits] if stock else []
            yield lesson.name, cpu, *(beside or [""] * 5), round(megabytes) or ""

    with Launcher(COURSE) as launcher:
        whole = "CPU s | On stock `fit` | Times faster"
        inside = "Seconds inside `fit` | On stock `fit` | Times faster"
        table(f"Lesson | {whole} | {inside} | Peak MB", rows(launcher))
    with mock.patch.dict(WORKER_SETTINGS, TF_ENABLE_ONEDNN_OPTS="0"), Launcher(COURSE) as launcher:
        launcher.worker(keras=True).stop()
        convnet = COURSE.lesson("convnet")
        cpu, fits, _ = medians(cost_of(launcher, convnet, False) for _ in range(ROUNDS))
        print(f"\nconvnet on stock `fit` without oneDNN: {cpu:.2f} CPU s, {fits:.2f} inside")


def styles(_: Path) -> None:
    script = Path(__file__).with_name("styles.py")
    subprocess.run([sys.executable, script], env=os.environ | WORKER_SETTINGS, check=True)


def commands(folder: Path) -> None:
    create(COURSE, folder)
    numpy_lesson, keras_lesson = COURSE.lesson("backprop"), COURSE.lesson("mnist")
    for lesson in (numpy_lesson, keras_lesson):
        solution = (COURSE.solutions / lesson.filename).read_bytes()
        (folder / "exercises" / lesson.filename).write_bytes(solution)

    def wall(command: list[str], repeats: int = 5, where: Path = folder) -> float:
        def once() -> float:
            with measured() as cost:
                environment = os.environ | QUIET_TENSORFLOW
                run = subprocess.run(command, cwd=where, env=environment, capture_output=True)
            assert run.returncode == 0, run.stderr
            return cost.wall

        return statistics.median(once() for _ in range(repeats))

    def timings() -> Iterator[tuple[str, float]]:
        for line, repeats in [
            ("--help", 5),
            ("list", 5),
            ("hint mnist", 5),
            ("check backprop --no-cache", 5),
            ("check mnist --no-cache", 1),
            ("check mnist", 5),
            ("report", 1),
        ]:
            yield f"`nncourse {line}`", wall([*NNCOURSE, *line.split()], repeats)
        make = ["make", "backprop", "ARGS=--exercises solutions --no-cache"]
        yield "`make backprop`, no cache", wall(make, where=COURSE.root)
        checks = f"tests/lessons/{numpy_lesson.checks.name}"
        yield "`pytest` on backprop", wall([sys.executable, "-m", "pytest", checks])
        yield from first_verdicts(folder)

    keras = wall([sys.executable, "-c", "import keras"])
    rows = ((name, seconds, seconds / keras) for name, seconds in timings())
    table(f"Command | Seconds | Share of `import keras` ({keras:.2f} s)", rows)


def per_student(folder: Path, size: int) -> tuple[float, float]:
    """Our CPU and wall time."""
    for number in range(size):
        (student := folder / "class" / f"student{number}").mkdir(parents=True)
        for lesson in COURSE.select(list(WORK)):
            source = (COURSE.solutions / lesson.filename).read_text()
            (student / lesson.filename).write_text(f"{source}\n# {number}\n")
    chosen = [f"--lesson={name}" for name in WORK]
    command = [*NNCOURSE, "grade", folder / "class", "--out", folder / "graded", *chosen]
    with measured() as ours:
        run = subprocess.run(command, cwd=COURSE.root, capture_output=True, text=True, check=True)
    assert f"Answers run this time: {size * len(WORK)}" in run.stdout
    marks = (folder / "graded/results").glob("*.json")
    assert not any('"failed"' in path.read_text() for path in marks)
    return ours.cpu / size, ours.wall / size


def peers(folder: Path) -> None:
    def marked_by(peer: str, place: Path) -> tuple[float, float]:
        cost = getattr(Peers(COURSE, place), peer)()
        return cost.cpu, cost.wall

    ours = {f"nncourse, class of {size}": partial(per_student, size=size) for size in CLASS_SIZES}
    graders = ours | {peer: partial(marked_by, peer) for peer in ("nbgrader", "otter")}
    rounds = [
        {name: grade(Path(tempfile.mkdtemp(dir=folder))) for name, grade in graders.items()}
        for _ in range(ROUNDS)
    ]
    costs = {name: medians(each[name] for each in rounds) for name in graders}

    def rows() -> Rows:
        for name, (cpu, wall) in costs.items():
            each_round = ", ".join(f"{each[name][0]:.1f}" for each in rounds)
            ratios = ["" if name in ours else cpu / costs[own][0] for own in ours]
            yield name, cpu, each_round, wall, *ratios

    times = " | ".join(f"CPU, times ours at {size}" for size in CLASS_SIZES)
    table(f"Grader | CPU s a student | In each round | Wall s a student | {times}", rows())


PARTS = {part.__name__: part for part in (lessons, styles, commands, saves, large_inputs, peers)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
