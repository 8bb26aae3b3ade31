"""What the first release wrote still opens, with the same marks. Its own code writes it here."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import nbformat
import pytest
from classes import HEADER
from students import FIRST, SOLVED, WRONG_FIRES, append
from test_student_notebooks import execute

from nncourse.course import Course

FIRST_RELEASE = "80a568b"


@pytest.fixture(scope="module")
def release(course, tmp_path_factory):
    packed = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=course.root, capture_output=True)
    if packed.returncode:
        pytest.skip("needs the project's history")
    root = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(root, filter="data")
    return root


def run(source, *arguments, cwd):
    """The command, from the grader in `source`."""
    command = [sys.executable, "-m", "nncourse", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source / "src")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def test_a_students_folder_and_its_notebook_open_and_can_be_upgraded(release, course, tmp_path):
    mine = tmp_path / "mine"
    run(release, "init", mine, cwd=release)
    run(mine, "notebooks", "perceptron", cwd=mine)
    book = nbformat.read(path := mine / f"notebooks/{FIRST.stem}.ipynb", 4)
    at = [cell.source for cell in book.cells].index("%check perceptron")
    book.cells.insert(at, nbformat.v4.new_code_cell(SOLVED.partition("if __n")[0] + WRONG_FIRES))
    nbformat.write(book, path)
    for name in ("ex03_backprop.py", "ex05_approximation.py"):
        shutil.copy(release / "solutions" / name, mine / "exercises")
    append(mine / "exercises/ex03_backprop.py", "def tanh_derivative(a):\n    return a")

    def scores(source):
        lessons = json.loads(run(source, "check", "--json", cwd=mine))["lessons"]
        return {lesson["name"]: lesson["score"] for lesson in lessons if lesson["score"]}

    before = scores(mine)
    assert before == {"perceptron": 10, "backprop": 13, "approximation": 11}
    assert scores(course.root) == before
    book.cells = book.cells[: at + 2]
    assert "10/11" in "".join(execute(Course(mine), book))

    run(course.root, "init", tmp_path / "new", cwd=course.root)
    for _ in range(2):
        run(mine, "update", tmp_path / "new", cwd=mine)
    for task in course.lesson("backprop").tasks:
        assert f"def {task}(" in (mine / "exercises/ex03_backprop.py").read_text()
    assert (mine / "src/nncourse/process").is_dir()
    assert scores(mine) == before


@pytest.mark.parametrize("lessons", ["perceptron = 100", "perceptron = 30\nforward = 12.5"])
def test_an_output_folder_keeps_its_marks_seed_settings_and_overrides(
    release, course, tmp_path, lessons
):
    example, out, settings = release / "examples/class", tmp_path / "out", tmp_path / "week.toml"
    settings.write_text(f'title = "A & \\"B\\""\n[lessons]\n{lessons}')
    grade = ["grade", example / "submissions", "--out", out, "--no-sandbox"]
    grade += ["--gradebook", example / "gradebook.csv"]
    run(release, *grade, "--settings", settings, cwd=release)
    overrides = "okaforben_102,perceptron,predict,1,Unclear\nnovakemil_105,perceptron,,6,On paper\n"
    overrides += "mullerzoe_103,perceptron,fires,0,Copied\nkingada_101,mnist,,1,Another week's\n"
    (out / "overrides.csv").write_text(HEADER + overrides)
    run(release, *grade, "--settings", settings, cwd=release)

    def stored():
        results = [json.loads(path.read_bytes()) for path in sorted(out.glob("results/*"))]
        kept = ("student", "status", "mark", "out_of", "points", "overrides", "seed")
        return [{field: result[field] for field in kept} for result in results]

    before = stored()
    assert len(before) == 6
    for _ in range(2):
        assert run(course.root, *grade, cwd=course.root).startswith('A & "B": perceptron')
        assert stored() == before
