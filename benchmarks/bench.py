"""Time the product. `bench.py [lessons] [styles] [commands] [peers]`; all four if none is named."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
import pexpect
from measure import measured, table
from nbclient import NotebookClient
from peers import WORK, Peers

from nncourse.course import Course
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.process.launch import QUIET_TENSORFLOW, WORKER_SETTINGS, Launcher
from nncourse.reading.answer import Answer
from nncourse.student.folder import create

COURSE = Course.installed()
NNCOURSE = [sys.executable, "-m", "nncourse"]
CLASS_SIZE = 12
Rows = Iterator[tuple[object, ...]]


def lessons(_: Path) -> None:
    def rows(launcher: Launcher) -> Rows:
        for lesson in COURSE.lessons:
            launcher.worker(lesson.uses_keras).stop()  # so that the import is not timed
            answer, costs = Answer.read(COURSE.solutions / lesson.filename), []
            for fast in (True, False)[: 1 + lesson.uses_keras]:
                with measured(memory=True) as cost:
                    assert grade_lesson(lesson, answer, launcher, 0, Options(fast_loop=fast)).done
                costs.append(cost)
            ours, stock = costs[0], costs[-1].cpu
            beside = (stock, stock / ours.cpu) if lesson.uses_keras else ("", "")
            yield lesson.name, ours.cpu, *beside, round(ours.megabytes) or ""

    with Launcher(COURSE) as launcher:
        table("Lesson | CPU s | On stock `fit` | Times faster | Worker's peak MB", rows(launcher))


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
        yield "a notebook's second `%check backprop`", check_in_notebook(folder)
        for name, task in [("backprop", "sigmoid_derivative"), ("mnist", "prepare_images")]:
            yield f"`watch`: save to first verdict, {name}", save_to_verdict(folder, name, task)

    keras = wall([sys.executable, "-c", "import keras"])
    rows = ((name, seconds, seconds / keras) for name, seconds in timings())
    table(f"Command | Seconds | Share of `import keras` ({keras:.2f} s)", rows)


def save_to_verdict(folder: Path, name: str, task: str) -> float:
    path = folder / "exercises" / COURSE.lesson(name).filename
    source, waits = path.read_text(), []
    arguments = [*NNCOURSE[1:], "watch", name]
    with pexpect.spawn(sys.executable, arguments, 120, cwd=folder, dimensions=(50, 120)) as screen:
        for number in range(8):
            time.sleep(1.5)
            start = time.perf_counter()
            path.write_text(f"{source}\ndef {task}(_):\n    raise ValueError('save{number}')\n")
            screen.expect(f"ValueError: save{number}")
            waits.append(time.perf_counter() - start)
        screen.send("q")
        screen.expect(pexpect.EOF)
    return statistics.median(waits[1:])  # the first waits for the import


def check_in_notebook(folder: Path) -> float:
    source = (COURSE.solutions / COURSE.lesson("backprop").filename).read_text()
    source = source.partition('if __name__ == "__main__"')[0]
    cells = ["%load_ext nncourse.student.kernel", source, "%check backprop", source + "# edited"]
    cells += ["import time; start = time.perf_counter()", "%check backprop"]
    cells += ["print(time.perf_counter() - start)"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    assert "All passed" in str(notebook.cells[-2].outputs)
    return float(notebook.cells[-1].outputs[0].text)


def peers(folder: Path) -> None:
    for number in range(CLASS_SIZE):
        (student := folder / "class" / f"student{number}").mkdir(parents=True)
        for lesson in COURSE.select(list(WORK)):
            source = (COURSE.solutions / lesson.filename).read_text()
            (student / lesson.filename).write_text(f"{source}\n# {number}\n")
    chosen = [f"--lesson={name}" for name in WORK]
    command = [*NNCOURSE, "grade", folder / "class", "--out", folder / "graded", *chosen]
    with measured() as ours:
        run = subprocess.run(command, cwd=COURSE.root, capture_output=True, text=True, check=True)
    assert f"Answers run this time: {CLASS_SIZE * len(WORK)}" in run.stdout
    marks = (folder / "graded/results").glob("*.json")
    assert not any('"failed"' in path.read_text() for path in marks)
    cpu, wall = ours.cpu / CLASS_SIZE, ours.wall / CLASS_SIZE

    def rows() -> Rows:
        yield f"nncourse, class of {CLASS_SIZE}", cpu, wall, "", ""
        for name in ("nbgrader", "otter"):
            (folder / name).mkdir()
            cost = getattr(Peers(COURSE, folder / name), name)()
            yield name, cost.cpu, cost.wall, cost.cpu / cpu, cost.wall / wall

    table(
        "Grader | CPU s a student | Wall s a student | CPU, times ours | Wall, times ours", rows()
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["lessons", "styles", "commands", "peers"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[part](Path(scratch))
