"""A course of two tiny lessons, and ways to grade a class on it."""

import csv
import subprocess
import sys
from contextlib import suppress

import psutil
from toy import write

from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.grading import ClassRun
from nncourse.course import Course

SUMS, SIGNS = "ex01_sums.py", "ex02_signs.py"
SUMS_CHECKS = '''"""Sums."""
from nncourse.checks import task

HINTS = {"add": ["Use +."], "double": ["Use *."]}

@task("add", points=1)
def test_adding(student):
    assert student.add(2, 3) == 5, "That is not the sum."

@task("double", points=3, seconds=0.5)
def test_doubling(student, rng):
    number = int(rng.integers(3, 10**6))
    assert student.double(number) == 2 * number, f"That is not twice {number}."
'''
SIGNS_CHECKS = '''"""Signs."""
from nncourse.checks import task

HINTS = {"negate": ["Use -."]}

@task("negate", points=2)
def test_negating(student):
    assert student.negate(2) == -2, "The sign is unchanged."
'''
NEGATE = "def negate(a):\n    return -a\n"
HEADER = "student,lesson,task,points,reason\n"
NNCOURSE = [sys.executable, "-m", "nncourse"]


def sums(double="return 2 * a"):
    return f"import os, time\ndef add(a, b):\n    return a + b\ndef double(a):\n    {double}\n"


def make_course(root):
    write(root / "tests/lessons", {f"test_{SUMS}": SUMS_CHECKS, f"test_{SIGNS}": SIGNS_CHECKS})
    write(root, {"data/table.txt": "1", "data/SHA256SUMS": ""})
    return root


def grade(root, **options):
    defaults = {
        "sandboxed": False,
        "jobs": 1,
        "lessons": ["sums"],
        "folder": OutputFolder(root / "out"),
    }
    return ClassRun(course=Course(root), download=root / "class", **defaults | options).run()


def rows(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as table:
        return {row["student"]: row for row in csv.DictReader(table)}


def marks(out):
    return {student: (row["status"], row["mark"]) for student, row in rows(out).items()}


def command(root, *arguments):
    return subprocess.run([*NNCOURSE, *arguments], cwd=root, capture_output=True, text=True)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
