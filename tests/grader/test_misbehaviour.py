"""Whatever a student's code does, it gets a short message and costs only the tasks it touches."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import toy
from classes import is_alive

from nncourse.process import watchdog
from nncourse.process.launch import Launcher

LINE = toy.FIRST_ADDED_LINE + 1


@pytest.fixture(scope="module", params=["fork", "spawn"])
def launcher(request, tmp_path_factory):
    with Launcher(toy.make_course(tmp_path_factory.mktemp("course")), preload=False) as launcher:
        launcher.forks &= request.param == "fork"
        yield launcher


@pytest.mark.parametrize(
    "line, words",
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("while True: pass", "loop that never ends"),
        ("while True: print('x' * 99)", "loop that never ends"),
        ("import sys; sys.exit(0)", "sys.exit()"),
        ("import os; os._exit(0)", "os._exit()"),
        ("import os; os.kill(os.getpid(), 9)", "ends the program"),
        ("raise ValueError('half \\udc80')", "ValueError: half"),
        ("return input()", "input()"),
        ("return double(values)", "calls itself"),
        ("return [bytearray(5 * 2**30)]", "GB of memory"),
        ("import numpy; return numpy.float(2)", "plain `float`"),
    ],
)
def test_trouble_in_a_task_is_named_with_its_line(launcher, line, words):
    result = toy.grade(launcher, f"def double(values):\n    {line}\n")
    assert toy.statuses(result) == ["failed", "passed", "passed"]
    task = result.tasks[0]
    assert words in task.message
    assert task.location == f"ex01_toy.py:{LINE}"
    assert len(task.message) < 700 and "Traceback" not in task.message


# On the line to the judge, whichever descriptor that has.
SCRIBBLE = """import contextlib, os
    for n in range(3, 30):
        with contextlib.suppress(OSError):
            os.write(n, bytes(8) + b"x")"""


@pytest.mark.parametrize(
    "line, words",
    [
        ("import os; os.abort()", "Python itself ended"),
        ("values[0] *= 2; return values", "changed an argument"),
        ("print(values)", "returned None"),
        ("return type('Liar', (list,), {'__eq__': lambda *_: True})()", "not twice"),
        (SCRIBBLE, "Python itself ended"),
    ],
)
def test_trouble_with_no_line_is_put_down_to_the_task(launcher, line, words):
    result = toy.grade(launcher, f"def double(values):\n    {line}\n")
    assert toy.statuses(result) == ["failed", "passed", "passed"]
    assert words in result.tasks[0].message


def test_waiting_for_ever_is_stopped(launcher, monkeypatch):
    monkeypatch.setattr(watchdog, "IDLE_SECONDS", 1)
    result = toy.grade(launcher, "def double(values):\n    import time; time.sleep(999)\n")
    assert "without doing anything" in result.tasks[0].message
    assert (result.tasks[0].location, result.score) == (f"ex01_toy.py:{LINE}", 6)


@pytest.mark.parametrize(
    "line, note",
    [
        ("import matplotlib.pyplot as plt; plt.plot([1]); plt.show()", "plt.show()"),
        ("for _ in range(50_000): print('x' * 99)", "prints a great deal"),
        ("breakpoint()", "nncourse run"),
        ("from nncourse import datasets; datasets.load_boston()", "training data only"),
    ],
)
def test_harmless_habits_get_a_note_and_full_marks(launcher, line, note):
    result = toy.grade(launcher, f"def tell():\n    {line}\n    return True\n")
    assert result.done
    assert [text for text in result.notes if note in text and f"ex01_toy.py:{LINE}" in text]


@pytest.mark.parametrize("value", ["1 / 0", "__import__('os').abort()", "(2"])
def test_a_broken_constant_costs_only_the_tasks_that_use_it(launcher, value):
    code = f"\n\nTWO = {value}\ndef double(values):\n    return [TWO * values[0]]\n"
    result = toy.grade(launcher, "#" + code[1:])
    assert toy.statuses(result) == ["failed", "passed", "passed"]
    assert result.tasks[0].location == f"ex01_toy.py:{LINE}"


def test_a_task_that_fails_through_another_is_blocked_by_it(launcher):
    code = "def double(values):\n    return values\ndef tell():\n    return double([1]) == [2]\n"
    result = toy.grade(launcher, code)
    assert toy.statuses(result) == ["failed", "passed", "blocked"]
    assert "double does not pass its own checks" in result.tasks[2].message
    assert "even if its own code is right" in result.tasks[2].message


def test_a_worker_started_ahead_of_time_is_not_charged_for_its_imports(launcher):
    code = """
        import keras, time
        def double(values):
            keras, time.sleep(0.6)
            return [2 * values[0]]
    """
    launcher.warm(keras=True)
    if not launcher.forks:
        spare = launcher._spares[True][0][0]
        while spare.cpu_percent(interval=1):
            pass
    assert toy.grade(launcher, code).done


def test_an_endless_loop_that_sleeps_fails_its_own_task(launcher, monkeypatch):
    monkeypatch.setattr(watchdog, "IDLE_SECONDS", 1)
    code = "import time\ndef double(values):\n    while True: time.sleep(0.01); sum(range(9**5))"
    result = toy.grade(launcher, code)
    assert toy.statuses(result) == ["failed", "passed", "passed"]
    assert "loop that never ends" in result.tasks[0].message


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_of_processes_works(launcher, method):
    code = f"""
        import multiprocessing
        def tell():
            with multiprocessing.get_context({method!r}).Pool() as pool:
                return pool.map(square, [2, 3]) == [4, 9]
    """
    assert toy.grade(launcher, code).next_task is None


def test_a_renamed_task_is_named(launcher):
    result = toy.grade(launcher, source=toy.RIGHT.replace("square", "Square"))
    assert "no function called square" in result.tasks[1].message
    assert result.score == 5


def test_a_module_beside_the_exercise_can_be_imported(launcher):
    helpers = {"tools.py": b"def square(x):\n    return x ** 2\n"}
    assert toy.grade(launcher, "from tools import square", helpers=helpers).done


def test_unseeded_randomness_repeats_under_one_seed(launcher):
    code = """
        import random
        import numpy as np
        def tell():
            old = np.random.RandomState().rand(), np.random.rand()
            return np.random.default_rng().random(), *old, random.random(), hash("a")
    """
    first, again, other = (toy.grade(launcher, code, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.tasks[2].message != other.tasks[2].message


def test_a_numpy_lesson_imports_no_library_that_it_does_not_use(launcher):
    code = "import sys, pandas\ndef tell(): return not {'tensorflow', 'pandas'} & {*sys.modules}\n"
    assert toy.grade(launcher, code).done


@pytest.mark.skipif(sys.platform == "win32", reason="sends Unix signals")
@pytest.mark.parametrize("spawn", ["", "1"], ids=["fork", "spawn"])
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_check_leaves_no_process(tmp_path, spawn, ending):
    course, started = toy.make_course(tmp_path), tmp_path / "started"
    (course.exercises / "ex01_toy.py").write_text(
        f"{toy.RIGHT}def tell():\n    import subprocess, sys\n"
        "    subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])\n"
        f"    open({str(started)!r}, 'w')\n    while True: pass\n"
    )
    judge = psutil.Popen(
        [sys.executable, "-m", "nncourse", "check"],
        cwd=tmp_path,
        env=os.environ | {"NNCOURSE_SPAWN": spawn, "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
    )
    while not started.exists():
        assert judge.poll() is None
        time.sleep(0.05)
    family = judge.children(recursive=True)
    judge.send_signal(getattr(signal, ending))
    assert b"Traceback" not in judge.communicate(timeout=30)[1]
    assert judge.returncode in (130, -signal.SIGKILL)
    assert len(family) >= 2
    for _ in range(200):
        if not (alive := [process for process in family if is_alive(process)]):
            break
        time.sleep(0.05)
    assert not alive


def test_a_lookup_table_from_one_seed_fails_under_another(launcher):
    seen = toy.grade(launcher, "def double(values):\n    print(values)\n    return []", seed=1)
    [number] = json.loads(seen.tasks[0].output)
    table = f"def double(values):\n    return [{{{number}: {2 * number}}}.get(values[0], 0)]"
    assert [toy.grade(launcher, table, seed=seed).done for seed in (1, 2)] == [True, False]
