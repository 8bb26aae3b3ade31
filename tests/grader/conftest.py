import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy
from hypothesis import settings

from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.process.launch import Launcher
from nncourse.process.sandbox import sandboxed_launcher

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


@pytest.fixture(scope="session")
def without():
    """Skip a test that this machine cannot run, unless REQUIRE_SANDBOX says that it must."""

    def skip(reason):
        (pytest.fail if os.environ.get("REQUIRE_SANDBOX") else pytest.skip)(reason)

    return skip


@pytest.fixture(scope="session")
def needs_sandbox(course, without):
    try:
        sandboxed_launcher(course).close()
    except UsageError as error:
        without(f"no sandbox: {error}")


@pytest.fixture(scope="session")
def toy_launcher(tmp_path_factory):
    with Launcher(toy.make_course(tmp_path_factory.mktemp("course"))) as shared:
        yield shared


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)
