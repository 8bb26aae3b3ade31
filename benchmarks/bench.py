"""Time the product. `bench.py [PART]...` runs the parts that are named in PARTS, or all of them."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from large_inputs import large_inputs
from measure import Cost, Rows, measured, table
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


def lessons(_: Path) -> None:
    def cost_of(launcher: Launcher, lesson: Lesson, fast_loop: bool) -> tuple[Cost, float]:
        answer = Answer.read(COURSE.solutions / lesson.filename)
        with measured(memory=True) as cost, time_inside_fit() as fits:
            assert grade_lesson(lesson, answer, launcher, 0, Options(fast_loop=fast_loop)).done
        return cost, sum(fits)

    def rows(launcher: Launcher) -> Rows:
        for lesson in COURSE.lessons:
            cost_of(launcher, lesson, True)  # so that neither side pays for imports and data
            (ours, our_fits), beside = cost_of(launcher, lesson, True), [""] * 5
            if lesson.uses_keras:
                stock, fits = cost_of(launcher, lesson, False)
                beside = [stock.cpu, stock.cpu / ours.cpu, our_fits, fits, fits / our_fits]
            yield lesson.name, ours.cpu, *beside, round(ours.megabytes) or ""

    with Launcher(COURSE) as launcher:
        whole = "CPU s | On stock `fit` | Times faster"
        inside = "Seconds inside `fit` | On stock `fit` | Times faster"
        table(f"Lesson | {whole} | {inside} | Peak MB", rows(launcher))
    with mock.patch.dict(WORKER_SETTINGS, TF_ENABLE_ONEDNN_OPTS="0"), Launcher(COURSE) as launcher:
        launcher.worker(keras=True).stop()
        cost, fits = cost_of(launcher, COURSE.lesson("convnet"), False)
        print(f"\nconvnet on stock `fit` without oneDNN: {cost.cpu:.2f} CPU s, {fits:.2f} inside")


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
    ours = {size: per_student(folder / str(size), size) for size in CLASS_SIZES}
    cpu, wall = ours[CLASS_SIZES[0]]

    def rows() -> Rows:
        for size, costs in ours.items():
            yield f"nncourse, class of {size}", *costs, "", ""
        for name in ("nbgrader", "otter"):
            (folder / name).mkdir()
            cost = getattr(Peers(COURSE, folder / name), name)()
            yield name, cost.cpu, cost.wall, cost.cpu / cpu, cost.wall / wall

    table(
        "Grader | CPU s a student | Wall s a student | CPU, times ours | Wall, times ours", rows()
    )


PARTS = {part.__name__: part for part in (lessons, styles, commands, saves, large_inputs, peers)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
