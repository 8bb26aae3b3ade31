import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from nncourse.course import Course
from nncourse.judge.launch import Launcher

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def course():
    return Course(Path(__file__).parents[2])


@pytest.fixture(scope="session")
def launcher(course):
    """Shared, so that Keras is imported once."""
    with Launcher(course) as shared:
        yield shared


@pytest.fixture(scope="session")
def nncourse(course):
    """Run the command as a user would."""

    def run(*arguments, cwd=course.root, **options):
        command = [sys.executable, "-m", "nncourse", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)

    return run
