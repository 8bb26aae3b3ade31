"""`doctor` names each fault of a set-up, with its remedy."""

import os

import pytest
from students import student

from nncourse.student.doctor import memory
from nncourse.student.machine import unsupported


def test_a_sound_set_up_is_ready_without_bubblewrap_or_fork(nncourse, tmp_path):
    environment = os.environ | {"PATH": str(tmp_path), "NNCOURSE_SPAWN": "1"}
    done = nncourse("doctor", cwd=student(tmp_path).root, env=environment)
    assert done.returncode == 0, done.stdout
    for words in ("✓ TensorFlow 2.", "✓ Grader", "bubblewrap`", "You are ready."):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("tensorflow", "cause"),
    [
        ("raise ModuleNotFoundError('No module named tensorflow')", "No module named tensorflow"),
        ("import os; os._exit(132)", "Python crashed"),
    ],
)
def test_every_fault_is_named_in_one_run(nncourse, tmp_path, tensorflow, cause):
    course = student(tmp_path)
    (tmp_path / "tensorflow.py").write_text(tensorflow)
    (course.root / "numpy.py").write_text("raise SystemExit('imported')")
    (course.exercises / "keras.py").touch()
    (course.root / ".venv").mkdir()
    (course.data / "boston_test.npz").write_bytes(b"damaged")
    done = nncourse("doctor", cwd=course.root, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    said = " ".join(done.stdout.split())
    assert (done.returncode, done.stderr) == (1, "")
    for words in (cause, "Rename numpy.py and exercises/keras.py", "another one", "is damaged"):
        assert words in said


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (((3, 10), "linux", "x86_64", True), "Python 3.10. Install"),
        (((3, 15), "win32", "AMD64", True), "3.11 to 3.14"),
        (((3, 12), "win32", "AMD64", False), "32-bit"),
        (((3, 12), "darwin", "x86_64", True), "Intel Macs"),
    ],
)
def test_machines_without_tensorflow_are_named(machine, words):
    assert words in unsupported(*machine)


def test_ordinary_machines_are_accepted_and_small_ones_are_not():
    assert unsupported((3, 11), "linux", "x86_64", True) == ""
    assert unsupported((3, 14), "darwin", "arm64", True) == ""
    assert not memory(int(3.7 * 2**30)).is_fault
    assert "need 4 GB" in memory(2 * 2**30).trouble
