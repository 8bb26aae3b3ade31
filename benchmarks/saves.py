"""How long a student waits after a save, in `watch` and in a notebook."""

import contextlib
import os
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
import pexpect
from measure import Rows, table
from nbclient import NotebookClient

from nncourse.course import Course, Lesson
from nncourse.student.folder import create

COURSE = Course.installed()
STARTING_SECONDS = 7  # for the imports, which are not timed


@contextlib.contextmanager
def watching(folder: Path, lesson: Lesson, spawn: bool = False) -> Iterator[pexpect.spawn]:
    arguments = ["-m", "nncourse", "watch", lesson.name]
    environment = os.environ | {"NNCOURSE_SPAWN": "1" if spawn else ""}
    with pexpect.spawn(
        sys.executable, arguments, 300, cwd=folder, env=environment, dimensions=(50, 120)
    ) as screen:
        yield screen
        screen.send("q")
        screen.expect(pexpect.EOF)


def pause(screen: pexpect.spawn, seconds: float) -> None:
    """Read what is drawn meanwhile, or `watch` would wait for its terminal."""
    screen.expect(pexpect.TIMEOUT, timeout=seconds)
    screen.buffer = b""


def solution(lesson: Lesson) -> str:
    return (COURSE.solutions / lesson.filename).read_text().partition("if __name__ ==")[0]


def first_verdicts(folder: Path) -> Iterator[tuple[str, float]]:
    for name, spawn, gap in [
        ("backprop", 0, 1.5),
        ("mnist", 0, 1.5),
        ("mnist", 1, 5),
        ("mnist", 1, 1.5),
    ]:
        lesson, waits = COURSE.lesson(name), []
        with watching(folder, lesson, bool(spawn)) as screen:
            for number in range(8):
                pause(screen, gap if number else STARTING_SECONDS)
                start, mark = time.perf_counter(), f"save{time.time_ns()}"
                broken = f"def {lesson.tasks[0]}(_):\n    raise ValueError('{mark}')\n"
                (folder / "exercises" / lesson.filename).write_text(solution(lesson) + broken)
                screen.expect(f"ValueError: {mark}")
                waits.append(time.perf_counter() - start)
        how = f", no fork, a save every {gap:g} s" if spawn else ""
        yield f"`watch`: save to first verdict, {name}{how}", statistics.median(waits[1:])


def versions(lesson: Lesson) -> Iterator[str]:
    """A save that needs full training, then three that only change the answer to a question."""
    question = next(iter(lesson.kinds))
    for number in range(4):
        yield f"FRESH = {os.getpid()}\n{solution(lesson)}def {question}(): return 'z{number}'\n"


def in_watch(folder: Path, lesson: Lesson) -> list[float]:
    waits, verdicts = [], folder / ".nncourse/verdicts" / lesson.stem
    with watching(folder, lesson) as screen:
        pause(screen, STARTING_SECONDS)
        for source in versions(lesson):
            known, start = set(verdicts.glob("*.json")), time.perf_counter()
            (folder / "exercises" / lesson.filename).write_text(source)
            while set(verdicts.glob("*.json")) <= known:
                pause(screen, 0.01)
            waits.append(time.perf_counter() - start)
            pause(screen, 1)
    return waits


def in_notebook(folder: Path, lesson: Lesson, cells: list[str], edits: list[str]) -> list[float]:
    """The seconds that `%check` takes after each edit."""
    sources = ["%load_ext nncourse.student.kernel", f"%lesson {lesson.name}", *cells]
    for edit in edits:
        sources += [edit, f"%check {lesson.name}"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    began, waits = [], []

    def start(cell: nbformat.NotebookNode, **_: object) -> None:
        if cell.source.startswith("%check") and not waits:
            time.sleep(STARTING_SECONDS)
        began.append(time.perf_counter())

    def end(cell: nbformat.NotebookNode, **_: object) -> None:
        if cell.source.startswith("%check"):
            waits.append(time.perf_counter() - began[-1])
            assert "✓" in str(cell.outputs), cell.outputs

    resources = {"metadata": {"path": folder}}
    NotebookClient(
        notebook, resources=resources, on_cell_execute=start, on_cell_executed=end
    ).execute()
    return waits


def saves(folder: Path) -> None:
    create(COURSE, folder)

    def rows() -> Rows:
        for lesson in (lesson for lesson in COURSE.lessons if lesson.uses_keras and lesson.kinds):
            edits = [source.rpartition("\ndef ")[2] for source in versions(lesson)]
            cells = [f"IN_NOTEBOOK = True\n{solution(lesson)}"]
            figures = []
            for full, *later in (
                in_watch(folder, lesson),
                in_notebook(folder, lesson, cells, [f"def {edit}" for edit in edits]),
            ):
                figures += [full, statistics.median(later), statistics.median(later) / full]
            yield lesson.name, *figures

    table("Lesson | `watch`, full | Later | Share | `%check`, full | Later | Share", rows())
