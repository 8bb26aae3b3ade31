"""check, run, hint, list and stubs, as they are typed."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import toy

from nncourse import datasets
from nncourse.datafiles import verify_data
from nncourse.handout.delivery import deliver
from nncourse.handout.stubs import stub
from nncourse.judge.options import Options
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.student.checking import Checker

WRONG_SQUARE = toy.RIGHT.replace("x * x", "x + x")


@pytest.fixture
def folder(tmp_path):
    return toy.make_course(tmp_path).root


def test_check_prints_the_documented_json_and_status(nncourse, folder):
    assert nncourse("check", "toy", cwd=folder).returncode == 0
    (folder / "exercises/ex01_toy.py").write_text(WRONG_SQUARE)
    run = nncourse("check", "1", "--json", cwd=folder)
    result = json.loads(run.stdout)
    assert (run.returncode, result["format"], result["score"], result["max_score"]) == (1, 1, 5, 7)
    expected = {"name": "square", "status": "failed", "score": 0, "max_score": 2}
    assert result["lessons"][0]["tasks"][1].items() >= expected.items()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["check", "mnst"], "no lesson 'mnst'"),
        (["check", "mnist", "--exercises", "nowhere"], "ex06_mnist.py is missing"),
        (["hint", "mnist", "nope"], "no task 'nope'"),
    ],
)
def test_misuse_gets_one_line(nncourse, arguments, words):
    run = nncourse(*arguments)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert words in run.stderr


def test_marks_stay_apart_where_output_has_no_such_characters(nncourse, folder):
    (folder / "exercises/ex01_toy.py").write_text(WRONG_SQUARE)
    said = nncourse("check", cwd=folder, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert "+ double" in said and "x square" in said


def test_damaged_data_gets_one_line_and_no_mark(nncourse, folder):
    (folder / "data/boston_train.npz").write_bytes(b"damaged")
    code = "from nncourse import datasets\ndef tell():\n    return datasets.load_boston()\n"
    (folder / "exercises/ex01_toy.py").write_text(toy.RIGHT + code)
    run = nncourse("check", cwd=folder)
    assert (run.returncode, run.stdout) == (2, "")
    assert "boston_train.npz is damaged" in run.stderr.splitlines()[-1]


def test_hints_come_one_at_a_time_for_the_task_that_failed(nncourse, folder):
    (folder / "exercises/ex01_toy.py").write_text(WRONG_SQUARE)
    nncourse("check", cwd=folder)
    first, second = (nncourse("hint", "toy", cwd=folder).stdout for _ in range(2))
    assert first.startswith("square") and "Hint 2" not in first and "Hint 2 of 2" in second
    assert "5/7" in nncourse("list", cwd=folder).stdout
    (folder / "tests/lessons/test_ex01_toy.py").write_text(toy.CHECKS + "# corrected\n")
    assert "changed since checked" in nncourse("list", cwd=folder).stdout


def test_a_hint_is_given_where_the_count_cannot_be_kept(nncourse, folder):
    (folder / ".nncourse").write_text("a file, where a folder should go")
    assert nncourse("hint", "toy", "square", cwd=folder).stdout.startswith("square\n\nHint 1 of 2")


def test_a_task_without_hints_says_so(nncourse, folder):
    checks = toy.CHECKS.replace('"square": ["a", "b"]', '"square": []')
    (folder / "tests/lessons/test_ex01_toy.py").write_text(checks)
    assert nncourse("hint", "toy", "square", cwd=folder).stdout == "square has no hints.\n"


def test_running_a_stub_says_what_to_write(nncourse, course, tmp_path):
    lesson = course.lessons[0]
    (tmp_path / lesson.filename).write_bytes(stub(course, lesson))
    run = nncourse("run", lesson.name, "--exercises", ".", cwd=tmp_path)
    assert run.returncode == 1
    assert "Write that next" in run.stderr and "Traceback" not in run.stderr


def test_plain_pytest_grades_a_folder(course, tmp_path):
    lesson = course.lessons[0]
    (tmp_path / lesson.filename).write_bytes(stub(course, lesson))
    command = [sys.executable, "-m", "pytest", lesson.checks, "--exercises"]
    right, todo = (
        subprocess.run([*command, folder], cwd=course.root, capture_output=True, text=True)
        for folder in (course.solutions, tmp_path)
    )
    assert (right.returncode, todo.returncode) == (0, 1)
    assert (
        f"{len(lesson.tasks) - len(lesson.kinds)} failed" in todo.stdout
        and " passed" not in todo.stdout[-80:]
    )


def test_a_verdict_is_reused_only_while_all_that_it_rests_on_is_the_same(tmp_path, monkeypatch):
    course, outside = toy.make_course(tmp_path), tmp_path / "outside.txt"
    exercise, helper = course.exercises / "ex01_toy.py", course.exercises / "tools.py"
    exercise.write_text(toy.RIGHT + "from tools import tell\n")
    helper.write_text("def tell(): return True")

    def check(seed=0):
        with Launcher(course, preload=False) as launcher:
            result = Checker(launcher, seed).answer(
                course.lessons[0], Answer.read(exercise), Options()
            )
            return result.score, bool(launcher._nurseries or launcher._spares or workers)

    workers, stock = [], Launcher.worker
    monkeypatch.setattr(Launcher, "worker", lambda *given: workers.append(1) or stock(*given))
    assert check() == (7, True)
    workers.clear()
    assert [check(), check(seed=1)] == [(7, False), (7, True)]
    workers.clear()
    course.lessons[0].checks.write_text(toy.CHECKS.replace("points=4", "points=5"))
    assert check(1) == (8, True)
    workers.clear()
    (course.data / "plants.csv").write_text("a lesson that comes later")
    assert check(1) == (8, False)
    (course.data / "toy.csv").write_text("this lesson's")
    assert check(1) == (8, True)
    helper.write_text(f"import os\ndef tell(): return os.path.exists({str(outside)!r})")
    assert check(1)[0] == 3
    outside.touch()
    assert check(1)[0] == 8


def test_new_stubs_never_overwrite_edits(tmp_path):
    deliver(tmp_path, {"a.py": b"one\n", "b.py": b"one\n", "c.py": b"one\n"})
    (tmp_path / "a.py").write_bytes(b"mine\n")
    (tmp_path / "b.py").write_bytes(b"one\r\n")
    (tmp_path / "c.py").write_bytes(b"mine\n")
    outcomes = deliver(tmp_path, {"a.py": b"two\n", "b.py": b"two\n", "c.py": b"one\n"})
    assert outcomes == {"a.py": "beside", "b.py": "written", "c.py": "kept"}
    (tmp_path / "a.py.new").write_bytes(b"mine too\n")
    deliver(tmp_path, {"a.py": b"three\n"})
    assert {path.name: path.read_text() for path in tmp_path.glob("?.py*")} == {
        "a.py": "mine\n",
        "a.py.new": "mine too\n",
        "a.py.2.new": "three\n",
        "b.py": "two\n",
        "c.py": "mine\n",
    }


def test_the_stubs_last_issued_are_those_of_todays_solutions(course, tmp_path):
    deliver(tmp_path, {lesson.filename: stub(course, lesson) for lesson in course.lessons})
    ledgers = [json.loads((f / ".issued.json").read_text()) for f in (tmp_path, course.exercises)]
    assert ledgers[0] == ledgers[1], "Run `make stubs`."


def test_the_data_is_the_real_data(course):
    datasets.read_from(course.data)
    verify_data(course.data)
    (x, y), (x_test, y_test) = datasets.load_mnist()
    assert (x.sum(), list(y[:5])) == (1567298545, [5, 0, 4, 1, 9])
    assert (x_test.sum(), list(y_test[:5])) == (264923200, [7, 2, 1, 0, 4])
    (x, y), (x_test, _) = datasets.load_boston()
    assert (x.shape, len(x_test), list(y[:4])) == ((404, 13), 102, [15.2, 42.3, 50.0, 21.1])
    (x, y), (x_test, y_test) = datasets.load_imdb()
    assert (len(x), len(x_test), y.mean(), y_test.mean()) == (20000, 5000, 0.5, 0.5)
    assert not set(map(tuple, x)) & set(map(tuple, x_test))
    vector = datasets.load_imdb_vectors(500, rows=3)[0][0][2]
    assert set(np.flatnonzero(vector)) == {word if word < 500 else 2 for word in x[2]}
