"""Look for the usual faults in a set-up. Nothing here imports TensorFlow or NumPy until asked."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import psutil

from nncourse.course import Course
from nncourse.datafiles import verify_data
from nncourse.errors import GraderFault, UsageError
from nncourse.libraries import is_library
from nncourse.machine import unsupported, without_tensorflow
from nncourse.output.terminal import shown_path
from nncourse.process.installing import has_keras
from nncourse.process.launch import QUIET_TENSORFLOW, Launcher, telling_line
from nncourse.process.watchdog import container_memory

LEAST_MEMORY_GB = 3.5  # what a machine sold with 4 GB reports
IMPORT_SECONDS = 300
TRIAL = """\
import matplotlib, numpy, pytest, tensorflow, keras
assert int(keras.__version__.split(".")[0]) >= 3, f"Keras {keras.__version__} is too old"
keras.layers.Dense(1)(numpy.ones((1, 2)))
print(f"TensorFlow {tensorflow.__version__}, Keras {keras.__version__}, NumPy {numpy.__version__}")
"""


@dataclass(frozen=True)
class Finding:
    subject: str
    trouble: str = ""  # what is wrong, and the remedy
    is_optional: bool = False

    @property
    def is_fault(self) -> bool:
        return bool(self.trouble) and not self.is_optional


def examine(course: Course) -> Iterator[Finding]:
    yield Finding(f"Python {platform.python_version()} on {platform.machine()}", unsupported())
    yield _interpreter(course)
    yield (names := _file_names(course))
    yield memory(min(psutil.virtual_memory().total, container_memory()))
    yield (data := _data(course))
    yield (libraries := _libraries())
    if not any(finding.is_fault for finding in (names, data, libraries)):
        yield _worker(course)
        yield _sandbox(course)


def _interpreter(course: Course) -> Finding:
    subject, own = f"Interpreter: {sys.executable}", course.root / ".venv"
    if not own.is_dir() or own.samefile(sys.prefix):
        return Finding(subject)
    python = own / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    advice = f"The course was installed into another one. Use {python}, in your editor too."
    return Finding(subject, advice, is_optional=True)  # the libraries' trial tells if it matters


def _file_names(course: Course) -> Finding:
    hiding = [
        shown_path(path)
        for folder in dict.fromkeys([course.root, course.exercises, course.notebooks])
        for path in sorted(folder.glob("*.py"))
        if is_library(path.stem)
    ]
    advice = f"Rename {' and '.join(hiding)}: Python imports it in place of the real library."
    return Finding("Your files' names", advice if hiding else "")


def memory(total_bytes: int) -> Finding:
    gigabytes = total_bytes / 2**30
    advice = "The Keras lessons need 4 GB. Give this machine more, or use another for them."
    return Finding(f"Memory: {gigabytes:.1f} GB", advice if gigabytes < LEAST_MEMORY_GB else "")


def _data(course: Course) -> Finding:
    try:
        verify_data(course.data)
    except UsageError as error:
        return Finding("Data", str(error))
    return Finding("Data")


def _libraries() -> Finding:
    """In another process, because a broken TensorFlow can crash the one that imports it."""
    if not has_keras():
        advice = without_tensorflow() or "It installs itself when a lesson first needs it."
        return Finding("TensorFlow is not installed", advice, is_optional=True)
    command, environment = [sys.executable, "-P", "-c", TRIAL], os.environ | QUIET_TENSORFLOW
    try:
        trial = subprocess.run(
            command, env=environment, capture_output=True, errors="replace", timeout=IMPORT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Finding("Libraries", "Importing them never ended. Close other programs, and retry.")
    if trial.returncode == 0:
        return Finding(trial.stdout.strip().rpartition("\n")[2])
    said = telling_line(trial.stderr)
    cause = said or "Python crashed, as it does where the processor lacks AVX"
    return Finding(
        "Libraries",
        f"They do not load in this interpreter ({cause}). Use the one that you installed the "
        "course into, or install it afresh: delete .venv and run your first command again.",
    )


def _worker(course: Course) -> Finding:
    from nncourse.process.selftest import try_worker

    try:
        with Launcher(course, preload=False) as launcher:
            try_worker(launcher)
    except (GraderFault, OSError) as fault:
        advice = "Is the temporary folder full, or is security software stopping Python?"
        return Finding("Grader", f"{fault} {advice}")
    return Finding("Grader")


def _sandbox(course: Course) -> Finding:
    from nncourse.process.sandbox import sandboxed_launcher

    try:
        sandboxed_launcher(course).close()
    except UsageError as error:
        return Finding("Sandbox, which only grading a class needs", str(error), is_optional=True)
    return Finding("Sandbox")
