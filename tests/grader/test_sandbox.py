"""Each guard of the sandbox, tried on this test's own files and loopback server."""

import socket
from textwrap import dedent, indent

import psutil
import pytest
import toy

from nncourse.errors import UsageError
from nncourse.process.launch import Launcher
from nncourse.process.sandbox import confinement, sandboxed_launcher
from nncourse.student import doctor


@pytest.fixture(scope="module", params=["nested", "one bubblewrap each"])
def sandbox(request, tmp_path_factory, needs_sandbox):
    course = toy.make_course(tmp_path_factory.mktemp("course"))
    launcher = sandboxed_launcher(course)
    if request.param != "nested":
        launcher.close()
        launcher = Launcher(course, confinement(course, nested=False), preload=False)
    with launcher:
        yield launcher


def told(launcher, body):
    """What a student's function returns, or the message that it earns."""
    code = "import os, socket, subprocess, sys, time\ndef tell():\n" + indent(dedent(body), "    ")
    result = toy.grade(launcher, code)
    assert toy.statuses(result)[:2] == ["passed", "passed"]
    return result.tasks[2].message or "True"


def test_training_data_and_scratch_files_work(sandbox):
    body = """
        from nncourse import datasets
        for path in ("here.txt", "/tmp/there.txt"):
            open(path, "w").write("x")
        (x, _), (x_test, _) = datasets.load_boston()
        return len(x), len(x_test), os.getuid() != 0
    """
    assert told(sandbox, body) == "(404, 0, True)"


def test_keras_trains_saves_and_plots(sandbox):
    body = """
        import keras, numpy, matplotlib.pyplot as plt
        model = keras.Sequential([keras.layers.Dense(1)])
        model.compile("adam", "mse")
        plt.plot(model.fit(numpy.eye(3), numpy.ones(3), epochs=2).history["loss"])
        plt.savefig("loss.png")
        model.save("model.keras")
        return sorted(os.listdir())
    """
    assert told(sandbox, body) == "['ex01_toy.py', 'loss.png', 'model.keras']"


def test_private_files_cannot_be_seen(sandbox, course, tmp_path):
    (tmp_path / "grades.csv").write_text("private")
    root = sandbox.course.root
    private = [tmp_path / "grades.csv", root / "data/mnist_test.npz", root / "exercises"]
    private += [root / "tests", course.solutions, course.data / "mnist_test.npz"]
    assert all(path.exists() for path in private)
    body = f"return [path for path in {list(map(str, private))} if os.path.exists(path)]"
    assert told(sandbox, body) == "[]"


def test_the_instructors_environment_is_not_passed_on(sandbox, monkeypatch):
    monkeypatch.setenv("GRADEBOOK_TOKEN", "private")
    sandbox.close()
    assert told(sandbox, "return 'GRADEBOOK_TOKEN' in os.environ, 'PATH' in os.environ") == (
        "(False, True)"
    )


def test_there_is_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        # In a new Python, where the worker's own fence does not answer first.
        code = f"import socket; socket.create_connection({server.getsockname()}, 2)"
        run = f"subprocess.run([sys.executable, '-c', {code!r}], stderr=subprocess.PIPE)"
        message = told(sandbox, f"return str({run}.stderr[-99:])")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "Error" in message


def test_nothing_carries_over_to_the_next_student(sandbox):
    folders = [".", "/", "/tmp", "/scratch", "/dev", "/dev/shm", "/jail", str(sandbox.course.data)]
    first = f"""
        import numpy
        numpy.left_behind = True
        subprocess.Popen(["sleep", "654.321"], start_new_session=True)
        written = 0
        for folder in {folders}:
            written += not os.system(f"echo x > {{folder}}/left-behind")
        return written >= 3
    """
    assert told(sandbox, first) == "True"
    assert not [p for p in psutil.process_iter(["cmdline"]) if "654.321" in str(p.info)]
    second = f"""
        import numpy
        found = [folder for folder in {folders} if os.path.exists(folder + "/left-behind")]
        return found, hasattr(numpy, "left_behind")
    """
    assert told(sandbox, second) == "([], False)"


def test_the_package_is_read_only(sandbox):
    body = "import nncourse; return os.access(nncourse.__file__, os.W_OK), 'tried'"
    assert told(sandbox, body) == "(False, 'tried')"


def test_disk_is_capped(sandbox):
    body = """
        for number in range(40):
            open(f"file{number}", "wb").write(bytes(10_000_000))
        return True
    """
    assert "No space left" in told(sandbox, body)


def test_processes_are_capped(sandbox):
    body = "return len([subprocess.Popen(['sleep', '30']) for _ in range(3000)]) == 3000"
    message = told(sandbox, body)
    assert "Resource temporarily unavailable" in message or "processes" in message


def test_memory_is_capped(sandbox):
    assert "GB of memory" in told(sandbox, "return len(bytearray(5 * 2**30)) > 0")


def test_cpu_time_is_capped_and_the_line_is_named(sandbox):
    result = toy.grade(sandbox, "def double(values):\n    while True: pass")
    assert toy.statuses(result) == ["failed", "passed", "passed"]
    assert result.tasks[0].location == f"ex01_toy.py:{toy.FIRST_ADDED_LINE + 1}"


def test_check_can_use_the_sandbox_for_an_appeal(sandbox, nncourse):
    course = sandbox.course
    spying = f"def tell():\n    import os\n    return not os.path.exists({str(course.checks)!r})\n"
    (course.exercises / "ex01_toy.py").write_text(toy.RIGHT + spying)
    runs = [nncourse("check", *more, cwd=course.root) for more in ([], ["--sandbox"], [])]
    assert [run.returncode for run in runs] == [1, 0, 1]


def test_without_bubblewrap_grading_stops_and_says_what_to_do(course, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="--no-sandbox"):
        sandboxed_launcher(course)


def test_apparmors_restriction_is_recognised(course, tmp_path, monkeypatch):
    refusing = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    toy.write(tmp_path, {"bwrap": refusing, "switch": "1\n"})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("nncourse.process.sandbox.APPARMOR_SWITCH", tmp_path / "switch")
    profile = f"profile bwrap {tmp_path}/bwrap flags=(unconfined) {{ userns, }}"
    assert profile in doctor._sandbox(course).trouble
    (tmp_path / "switch").write_text("0")
    with pytest.raises(UsageError, match="does not work here.*uid map"):
        sandboxed_launcher(course)
