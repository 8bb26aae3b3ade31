"""`watch`, in a real terminal."""

import contextlib
import os
import shutil
import sys

import nbformat
import pexpect
import psutil
import pytest
from students import FIRST, RIGHT_FIRES, SECOND, SOLVED, WRONG_FIRES, append, student

from nncourse.handout.notebooks import write_notebooks


@contextlib.contextmanager
def watching(course, **environment):
    settings = os.environ | {"TERM": "xterm", "NO_COLOR": "1"} | environment
    arguments = ["-m", "nncourse", "watch"]
    with pexpect.spawn(
        sys.executable, arguments, 90, cwd=course.root, env=settings, encoding="utf-8"
    ) as terminal:
        terminal.expect("Next: write fires")
        yield terminal


def assert_ends_cleanly(terminal, key):
    workers = psutil.Process(terminal.pid).children(recursive=True)
    terminal.send(key)
    terminal.expect(pexpect.EOF)
    assert "Traceback" not in terminal.before
    assert terminal.wait() == 0
    assert workers
    assert not [worker for worker in workers if worker.is_running()]


@pytest.mark.parametrize("spawn", ["", "1"])
def test_from_a_stub_to_the_next_lesson(tmp_path, spawn):
    course = student(tmp_path, [FIRST, SECOND])
    path = course.exercises / FIRST.filename
    with watching(course, NNCOURSE_SPAWN=spawn) as terminal:
        append(path, WRONG_FIRES)
        terminal.expect("Next: mend fires")
        for step in (1, 2):
            terminal.send("h")
            terminal.expect(f"Hint {step} of")
        (temporary := path.with_name(".saving")).write_text(SOLVED)
        temporary.replace(path)
        terminal.expect("1 of 2 lessons done")
        terminal.expect("You finished perceptron")
        terminal.expect(f"Next: write {SECOND.tasks[0]}")
        assert_ends_cleanly(terminal, "q")


def test_a_newer_save_abandons_a_run(tmp_path):
    course = student(tmp_path)
    path = course.exercises / FIRST.filename
    with watching(course) as terminal:
        # This would run for minutes, as it uses little CPU time and is never idle.
        slow = "import time\ndef predict(*_):\n    while True:\n        time.sleep(0.01)\n"
        append(path, RIGHT_FIRES + slow)
        terminal.expect(r"fires [^\n]*passed")  # a cheap verdict shows while the run goes on
        path.write_text(SOLVED)
        assert terminal.expect(["Every lesson is done", "was stopped"], timeout=15) == 0
        assert_ends_cleanly(terminal, "\x03")


def test_helpers_notebooks_and_missing_files_are_noticed(tmp_path):
    course = student(tmp_path)
    path, helper = course.exercises / FIRST.filename, course.exercises / "my_maths.py"
    with watching(course) as terminal:
        helper.write_text(WRONG_FIRES)
        append(path, "from my_maths import fires\n")
        terminal.expect("Next: mend fires")
        helper.write_text(RIGHT_FIRES)
        terminal.expect("Next: write predict")
        helper.unlink()
        path.unlink()
        terminal.expect("missing")
        write_notebooks(course)  # into a folder that was not there when watch began
        terminal.expect("Next: write fires")
        notebook = nbformat.read(saved := course.notebooks / f"{FIRST.stem}.ipynb", 4)
        notebook.cells.append(nbformat.v4.new_code_cell(WRONG_FIRES))
        nbformat.write(notebook, saved)
        terminal.expect(r"Next: mend fires[^\n]*notebooks/")


def test_the_run_key_gives_the_script_the_keyboard(tmp_path):
    course = student(tmp_path)
    path = course.exercises / FIRST.filename
    with watching(course) as terminal:
        path.write_text(f"{WRONG_FIRES}\nif __name__ == '__main__':\n    breakpoint()\n    pass\n")
        terminal.expect("Next: mend fires")
        terminal.send("r")
        terminal.expect_exact("(Pdb)")
        terminal.sendline("print(6 * 7 * 1001)")
        terminal.expect("42042")
        terminal.sendline("continue")
        terminal.expect("Press a key")
        terminal.send(" ")
        terminal.expect("Next: mend fires")
        assert_ends_cleanly(terminal, "q")


def test_the_task_just_edited_is_explained_with_what_was_printed(tmp_path):
    course = student(tmp_path)
    with watching(course) as terminal:
        shutil.copytree(course.exercises, tmp_path / "copy")
        shutil.rmtree(course.exercises)
        (tmp_path / "copy").rename(course.exercises)
        path = course.exercises / FIRST.filename
        append(path, "print('at the', 'top')")
        terminal.expect("at the top")
        append(path, "def boundary(weights, bias, x1):\n    return x1\n")
        terminal.expect("Next: mend boundary")
        append(path, RIGHT_FIRES.replace("    return", "    print(6 * 7007)\n    return"))
        terminal.expect("42042")
        append(path, "def train(*_):\n    print(5 * 7007)\n    raise NotImplementedError\n")
        terminal.expect("(?s)Next: write train.*35035")
