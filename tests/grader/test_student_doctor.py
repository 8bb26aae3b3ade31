"""`doctor` names each fault of a set-up, with its remedy."""

import os

import pytest
from students import student

from nncourse.machine import unsupported, without_tensorflow
from nncourse.student.doctor import memory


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
        ("raise ImportError('Traceback:\\nImportError: DLL load failed\\n\\nSee the web.')", "DLL"),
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
        (((3, 10), True), "Python 3.10. Install"),
        (((3, 15), True), "3.11 to 3.14"),
        (((3, 12), False), "32-bit"),
    ],
)
def test_a_python_that_cannot_run_the_course_is_named(machine, words):
    assert words in unsupported(*machine)


@pytest.mark.parametrize("build", ["darwin-x86_64", "win-arm64"])
def test_a_machine_without_tensorflow_is_pointed_to_colab(build):
    assert "Colab" in without_tensorflow(build)


def test_ordinary_machines_are_accepted_and_small_ones_are_not():
    assert unsupported((3, 11), True) == unsupported((3, 14), True) == ""
    assert without_tensorflow("darwin-arm64") == without_tensorflow("win32-AMD64") == ""
    assert not memory(int(3.7 * 2**30)).is_fault
    assert "need 4 GB" in memory(2 * 2**30).trouble
