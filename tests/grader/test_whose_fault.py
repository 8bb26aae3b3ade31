"""A student loses a point only for what their own code repeatably does."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
import toy

from nncourse.errors import BrokenCheck, GraderFault
from nncourse.judge import marking
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.judge.outcome import Outcome, verdicts
from nncourse.process import launch, watchdog
from nncourse.process.launch import Launcher
from nncourse.process.sandbox import confinement, sandboxed_launcher
from nncourse.reading.answer import Answer
from nncourse.settings import Settings

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and signals")
ADDED_CHECK_LINE = toy.CHECKS.count("\n") + 3


def with_check(tmp_path, body, added="", options=None, probes=None):
    course = toy.make_course(tmp_path)
    check = f'@task("square")\ndef test_more(student, rng):\n    {body}\n'
    course.lessons[0].checks.write_text(toy.CHECKS + check)
    if probes:
        course.lessons[0].probes.write_text(probes)
    with Launcher(course, preload=False) as launcher:
        return toy.grade(launcher, added, options=options)


@pytest.mark.parametrize(
    "body",
    [
        "assert student.square(2) == fuor",
        "assert student.square(2) == open('no such file').read()",
        "assert student.square(2) == student.sqare(2)",
        "import math; math.isclsoe(student.square(2), 4)",
        "import numpy; numpy.allclose(student.square(2), 4, atoll=1)",
        "[][0]",
        "import probes_ex01; student.square(2); student.probe(probes_ex01.misspelt)",
    ],
)
def test_a_broken_check_is_named_and_gives_no_verdict(tmp_path, body):
    with pytest.raises(BrokenCheck, match=f"test_ex01_toy.py:{ADDED_CHECK_LINE}"):
        with_check(tmp_path, body, probes="def misspelt():\n    return nothing")


def test_a_result_that_a_check_cannot_use_is_the_students(tmp_path):
    result = with_check(tmp_path, "student.square(2).shape")
    assert "square returned 4, which is not what its docstring" in result.tasks[1].message


@pytest.mark.parametrize(("misses", "status"), [(0, "passed"), (1, "passed"), (2, "failed")])
def test_a_threshold_gets_one_more_try_on_another_seed(tmp_path, misses, status):
    body = "student.at_least('luck', student.square(student.rng.random()), 1, 'Too low.')"
    answer = f"""
        tries = []
        def square(x):
            tries.append(x)
            return 9 if x == 3 else x + (len(tries) > {misses} + 1)
    """
    result = with_check(tmp_path, body, answer)
    assert result.tasks[1].status == status
    assert result.tasks[1].message == ("Too low." if misses == 2 else "")
    assert [figure.attempt for figure in result.measurements] == [0, 1][: misses + 1]
    assert len({figure.value % 1 for figure in result.measurements}) == len(result.measurements)


def test_a_real_lessons_threshold_fails_a_model_that_forgets(course, launcher):
    lesson = course.lesson("approximation")
    forgetful = """
def train(model, x, y, epochs):
    first = model.get_weights()
    forget = keras.callbacks.LambdaCallback(on_epoch_begin=lambda *_: model.set_weights(first))
    return model.fit(x, y, epochs=epochs, batch_size=10, verbose=0, callbacks=[forget])
"""
    source = (course.solutions / lesson.filename).read_text() + forgetful
    result = grade_lesson(lesson, Answer(lesson.filename, source.encode()), launcher)
    assert "mean squared error on the sine" in result.next_task.message
    assert [figure.value > figure.threshold for figure in result.measurements] == [True, True]


@pytest.fixture(params=["fork", "spawn", "sandbox", "one bubblewrap each"])
def any_launcher(request, tmp_path):
    course = toy.make_course(tmp_path)
    if request.param in ("fork", "spawn"):
        launcher = Launcher(course, preload=False)
        launcher.forks = request.param == "fork"
    else:
        request.getfixturevalue("needs_sandbox")
        launcher = Launcher(course, confinement(course, request.param == "sandbox"), preload=False)
    with launcher:
        yield launcher


def meddling(launcher, act, times):
    """Do `act` to each of the first `times` workers, once its code has made the file `ready`."""
    workers, stock = [], launcher.worker

    def worker(keras):
        workers.append(started := stock(keras))
        if len(workers) <= times:
            threading.Thread(target=when_ready, args=[started], daemon=True).start()
        return started

    def when_ready(worker):
        for _ in range(6000):
            for process in worker.processes():
                if os.path.exists(f"/proc/{process.pid}/cwd/ready"):
                    return act(process)
            time.sleep(0.01)

    launcher.worker = worker
    return workers


@linux
def test_a_worker_killed_from_outside_is_tried_again(any_launcher):
    workers = meddling(any_launcher, psutil.Process.kill, times=2)
    code = "import time\ndef tell():\n    open('ready', 'w')\n    return not time.sleep(0.5)"
    result = toy.grade(any_launcher, code)
    assert (result.next_task, len(workers)) == (None, 3)


@linux
def test_a_worker_that_is_always_killed_gives_no_verdict(any_launcher):
    meddling(any_launcher, psutil.Process.kill, times=99)
    code = "import time\ndef tell():\n    open('ready', 'w')\n    time.sleep(9)"
    with pytest.raises(GraderFault, match="killed from outside"):
        toy.grade(any_launcher, code)


@linux
def test_a_crash_that_repeats_is_the_students(any_launcher):
    result = toy.grade(any_launcher, "import ctypes\ndef tell():\n    ctypes.string_at(0)")
    assert "Python itself ended" in result.tasks[2].message


@linux
@pytest.mark.parametrize("how", ["stopped", "crowded out"])
def test_a_starved_worker_is_not_taken_for_an_idle_one(tmp_path, monkeypatch, how):
    monkeypatch.setattr(watchdog, "IDLE_SECONDS", 1)

    def starve(process):
        if how == "stopped":
            process.send_signal(signal.SIGSTOP)
            time.sleep(3)
            return process.send_signal(signal.SIGCONT)
        core = [min(os.sched_getaffinity(0))]
        with psutil.Popen([sys.executable, "-c", "while True: pass"]) as hog:
            hog.cpu_affinity(core)
            time.sleep(0.1)
            for thread in process.threads():
                os.sched_setaffinity(thread.id, core)
                os.setpriority(os.PRIO_PROCESS, thread.id, 19)
            time.sleep(3)
            hog.kill()

    # As in TensorFlow, the main thread sleeps while another works.
    code = """
        import threading, time
        def work():
            open("ready", "w")
            while time.thread_time() < 0.5: pass
        def tell():
            (thread := threading.Thread(target=work)).start()
            return not thread.join()
    """
    with Launcher(toy.make_course(tmp_path), preload=False) as launcher:
        meddling(launcher, starve, times=1)
        assert toy.grade(launcher, code).next_task is None


MANY_CPUS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
    CPU_ZERO_S(size, set);
    for (int cpu = 0; cpu < 96; cpu++) CPU_SET_S(cpu, size, set);
    return 0;
}
int get_nprocs(void) { return 96; }
long sysconf(int name) {
    if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF) return 96;
    return ((long (*)(int))dlsym(RTLD_NEXT, "sysconf"))(name);
}
"""


def test_mnist_earns_full_marks_on_96_cpus(course, needs_sandbox, without, tmp_path, monkeypatch):
    if not shutil.which("cc"):
        without("needs a C compiler, to imitate a large machine")
    library = tmp_path / "many.so"
    build = ["cc", "-shared", "-fPIC", "-xc", "-o", library, "-"]
    subprocess.run(build, input=MANY_CPUS, text=True, check=True)
    monkeypatch.setitem(launch.WORKER_SETTINGS, "LD_PRELOAD", "/usr/many.so")
    confined, lesson = confinement(course, nested=True), course.lesson("mnist")
    at = confined.prefix.index("--remount-ro")
    confined.prefix[at:at] = ["--ro-bind", str(library), "/usr/many.so"]
    source = (course.solutions / lesson.filename).read_text()
    source += "\nimport os\nif os.sysconf('SC_NPROCESSORS_ONLN') != 96:\n    del train\n"
    with Launcher(course, confined) as launcher:
        result = grade_lesson(lesson, Answer(lesson.filename, source.encode()), launcher)
    assert result.next_task is None


def test_graders_that_run_as_root_do_not_share_a_user(needs_sandbox, tmp_path):
    course, users = toy.make_course(tmp_path), set()
    for _ in range(3):
        with sandboxed_launcher(course) as launcher:
            result = toy.grade(launcher, "import os\ndef tell(): return os.getuid()")
            users.add(int(result.tasks[2].message))
    assert users == {os.getuid()} if os.getuid() else len(users - {0, 65534}) > 1


def test_a_listed_library_that_is_not_installed_is_the_machines_fault(toy_launcher):
    options = Options(settings=Settings(libraries=["absent"]))
    with pytest.raises(GraderFault, match="absent, but it is not installed"):
        toy.grade(toy_launcher, "import absent\ndef tell(): return absent", options=options)
    assert toy.grade(toy_launcher, "import absent", options=options).done


def test_a_lesson_has_an_overall_limit(toy_launcher, monkeypatch):
    monkeypatch.setattr(marking, "LESSON_SECONDS", -29)  # leaves 1 s
    result = toy.grade(toy_launcher, "def double(values):\n    while True: pass")
    assert "used up its 1 seconds" in result.tasks[1].message
    assert not result.is_reusable


def test_verdicts_follow_from_outcomes_alone():
    outcomes = [
        Outcome(check="a1", task="a", status="passed"),
        Outcome(check="b1", task="b", status="failed", fault="student", used=frozenset("a")),
        Outcome(check="c1", task="c", status="failed", fault="student", used=frozenset("d")),
    ]
    points = {"a": 0.5, "b": 1, "c": 1, "d": 1}

    def statuses(more=(), unwritten=()):
        return [v.status for v in verdicts(points, [*outcomes, *more], unwritten, {}).values()]

    assert statuses() == ["passed", "failed", "failed"]
    assert statuses(unwritten="d") == ["passed", "failed", "blocked"]
    late = Outcome(check="a2", task="a", status="failed", fault="student")
    assert statuses([late]) == ["failed", "blocked", "failed"]


FORGERIES = {
    "importing the recorder": """
    from nncourse.worker.training import recorder
    recorder.runs.append(None)
""",
    "sending a record of its own": """
    import inspect
    fit = keras.Model.fit.__wrapped__
    report = inspect.getclosurevars(fit).nonlocals["report"] if fit.__globals__ else None
    report({"type": "Began", "model": model, "weights": "", "earlier_steps": 0})
    history = keras.callbacks.History()
    history.history = {"loss": [0.001] * epochs}
    for _ in range(epochs):
        part = {"title": "", "logs": {"loss": 0.001}, "learning_rate": 0.05}
        report({"type": "Epoch", "model": model} | part)
    rows = {"count": len(x), "batch_size": 10, "x": x, "y": y}
    counts = {"steps": 5 * epochs, "epochs": epochs, "parameters": 10}
    report({"type": "Ended", "model": model, "rows": (rows, None)} | counts)
    return history
""",
}


@pytest.mark.parametrize(
    ("forgery", "words"),
    list(zip(FORGERIES, ["cannot import", "record of its training"], strict=True)),
)
def test_a_made_up_record_fails_and_the_instructor_is_told(course, launcher, forgery, words):
    lesson = course.lesson("approximation")
    source = (course.solutions / lesson.filename).read_text()
    source += f"\ndef train(model, x, y, epochs):{FORGERIES[forgery]}"
    result = grade_lesson(lesson, Answer(lesson.filename, source.encode()), launcher)
    assert (result.next_task.name, result.score) == ("train", 9)
    assert words in result.next_task.message
    assert "grader" in result.concerns[0]


def test_asking_whether_this_is_colab_is_no_concern(toy_launcher):
    code = "import sys\nfrom nncourse import plots\nIN_COLAB = 'google.colab' in sys.modules\n"
    assert toy.grade(toy_launcher, code + "# See nncourse.judge").concerns == []
