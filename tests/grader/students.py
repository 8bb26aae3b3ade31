"""A short course of real lessons, and ways to work in it as a student would."""

import shutil
from pathlib import Path

from nncourse.course import Course
from nncourse.student.folder import create

CHECKOUT = Course(Path(__file__).parents[2])
FIRST, SECOND = CHECKOUT.lesson("perceptron"), CHECKOUT.lesson("forward")
SOLVED = (CHECKOUT.solutions / FIRST.filename).read_text()
RIGHT_FIRES = "def fires(weight, bias, x):\n    return int(weight * x + bias > 0)\n"
WRONG_FIRES = "def fires(weight, bias, x):\n    return int(weight * x - bias > 0)\n"


def instructor(root, lessons=(FIRST,)):
    """A checkout with only these lessons."""
    for name in ("src", "data"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT.root / name, root / name, ignore=ignored)
    for name in (
        "pyproject.toml",
        "constraints.txt",
        "README.md",
        "LICENSE",
        "tests/lessons/conftest.py",
    ):
        copy(name, root)
    for lesson in lessons:
        add_lesson(root, lesson)
    return Course(root)


def add_lesson(root, lesson):
    for folder in ("solutions", "solutions/variants", "exercises"):
        copy(f"{folder}/{lesson.filename}", root)
    for path in (lesson.checks, lesson.probes):
        if path.exists():
            copy(path.relative_to(CHECKOUT.root), root)


def copy(name, root):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(CHECKOUT.root / name, root / name)


def student(tmp_path, lessons=(FIRST,)):
    """A student's folder, made from `tmp_path / "instructor"`."""
    create(instructor(tmp_path / "instructor", lessons), tmp_path / "my course")
    return Course(tmp_path / "my course")


def append(path, text):
    path.write_text(f"{path.read_text()}\n\n{text}")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
