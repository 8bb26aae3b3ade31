"""A tiny course, so that the grader can be tested apart from the real lessons."""

import json
import shutil
from textwrap import dedent

from nncourse.course import Course
from nncourse.judge.grade import grade_lesson
from nncourse.reading.answer import Answer

CHECKS = '''
"""A toy."""
from nncourse.checks import task

HINTS = {"double": ["a", "b"], "square": ["a", "b"], "tell": ["a", "b"]}

@task("double", points=1, seconds=2)
def test_double(student, rng):
    number = int(rng.integers(3, 1000))
    assert student.double([number]) == [2 * number], "It is not twice as much."

@task("square", points=2, seconds=2)
def test_square(student):
    assert student.square(3) == 9, "It is not the square."

@task("tell", points=4, seconds=15)
def test_tell(student):
    told = student.tell()
    assert told is True, str(told)
'''
RIGHT = """\
def square(x):
    return x * x

def double(values):
    return [2 * value for value in values]

def tell():
    return True
"""
FIRST_ADDED_LINE = 9


def make_course(folder):
    (folder / "tests/lessons").mkdir(parents=True)
    (folder / "tests/lessons/test_ex01_toy.py").write_text(CHECKS)
    (folder / "exercises").mkdir()
    (folder / "exercises/ex01_toy.py").write_text(RIGHT)
    shutil.copytree(Course.installed().data, folder / "data")
    return Course(folder)


def grade(launcher, added="", source=RIGHT, seed=0, options=None, name="ex01_toy.py", helpers=None):
    """Grade the right answer with lines added to its end."""
    answer = Answer(name, (source + dedent(added).lstrip("\n")).encode(), helpers or {})
    return grade_lesson(launcher.course.lesson("toy"), answer, launcher, seed, options)


def statuses(result):
    return [task.status for task in result.tasks]


def notebook(*sources):
    """A cell whose text begins with '# ' and a capital is Markdown."""
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    text = {"cell_type": "markdown", "metadata": {}}
    cells = [
        (text if source[:2] == "# " and source[2].isupper() else code)
        | {"source": source.splitlines(True)}
        for source in sources
    ]
    book = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    return json.dumps(book, indent=1)


def grade_notebook(launcher, *sources, helpers=None):
    return grade(launcher, source=notebook(*sources), name="ex01_toy.ipynb", helpers=helpers)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
