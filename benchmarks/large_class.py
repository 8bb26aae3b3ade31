"""Grade generated classes, check every mark, and report time and memory.

    python benchmarks/large_class.py 200 2000

Each class is a Canvas download in which no two answers are the same, so none is reused.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat
import psutil

from nncourse.course import Course, Lesson
from nncourse.reading.cells import MAX_FILE_BYTES

# What takes the place of the lesson's last task, which no other task needs.
FAULTS = {
    "wrong": "return None",
    "raising": "raise ValueError('oops')",
    "crashing": "import os; os._exit(1)",
    "hanging": "while True: pass",
}
MIX = ["right"] * 16 + ["notebook", "zipped", "wrong", "raising"] * 4
MIX += ["crashing", "missing"] * 3 + ["hanging", "oversized"]


def zipped(name: str, text: str) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return content.getvalue()


def submission(kind: str, lesson: Lesson, source: str) -> tuple[str, str | bytes]:
    if kind in FAULTS:
        last = [task for task in lesson.tasks if task not in lesson.kinds][-1]
        return lesson.filename, f"{source}\ndef {last}(*_, **__):\n    {FAULTS[kind]}\n"
    if kind == "notebook":
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        return f"{lesson.stem}.ipynb", nbformat.writes(notebook)
    if kind == "zipped":
        return "work.zip", zipped(f"course/exercises/{lesson.stem} (1).py", source)
    if kind == "oversized":
        return "work.zip", zipped(lesson.filename, source + "#" * MAX_FILE_BYTES)
    return ("essay.txt", "No code here.") if kind == "missing" else (lesson.filename, source)


def expected_mark(kind: str, points: list[int]) -> int | None:
    if kind in FAULTS:
        return sum(points[:-1])
    return {"missing": 0, "oversized": None}.get(kind, sum(points))


def measure(command: list[str]) -> tuple[float, int, int]:
    """Seconds, and the peak MB of the command alone and with all that it starts."""
    began, alone, together = time.monotonic(), 0, 0
    run = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            alone = max(alone, run.memory_info().rss)
            family = [run, *run.children(recursive=True)]
            together = max(together, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if run.returncode:
        sys.exit(f"The run ended with status {run.returncode}.")
    return time.monotonic() - began, alone >> 20, together >> 20


def benchmark(size: int, course: Course, lesson: Lesson, options: list[str], folder: Path) -> int:
    """Print one class's figures, and give the number of marks that are not as expected."""
    solution = (course.solutions / lesson.filename).read_text(encoding="utf-8")
    kinds = [MIX[number % len(MIX)] for number in range(size)]
    download, out = folder / "download.zip", folder / "out"
    with ZipFile(download, "w", ZIP_DEFLATED) as archive:
        for number, kind in enumerate(kinds, 1):  # Canvas has no user 0
            name, content = submission(kind, lesson, f"# Student {number}\n{solution}")
            archive.writestr(f"{kind}_{number}_{9000 + number}_{name}", content)

    command = [sys.executable, "-m", "nncourse", "grade", str(download), "--out", str(out)]
    command += ["--lesson", lesson.name, *options]
    seconds, alone, together = measure(command)
    unexpected, points = 0, []
    for number, kind in enumerate(kinds, 1):
        result = json.loads((out / "results" / f"{kind}_{number}.json").read_bytes())
        points = points or [
            task["max_score"] for task in result["lessons"][0]["tasks"] if task["max_score"]
        ]
        if result["mark"] != (expected := expected_mark(kind, points)):
            print(f"{kind}_{number} got {result['mark']}, not {expected}, at seed {result['seed']}")
            unexpected += 1
    print(
        f"{size} students: {size - unexpected} exact marks in {seconds:.1f} s; "
        f"peak memory {alone} MB, or {together} MB with every child; "
        f"rerun {measure(command)[0]:.1f} s"
    )
    return unexpected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sizes", type=int, nargs="*", default=[200, 2000])
    parser.add_argument("--lesson", default="perceptron")
    arguments, grade_options = parser.parse_known_args()
    course, unexpected = Course.find(), 0
    lesson = course.lesson(arguments.lesson)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            unexpected += benchmark(size, course, lesson, grade_options, Path(folder))
    sys.exit(bool(unexpected))


if __name__ == "__main__":
    main()
