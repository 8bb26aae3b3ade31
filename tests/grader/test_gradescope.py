"""The autograder zip, run as root in Gradescope's documented folder layout."""

import json
import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

MEDDLING = """
def predict(*arguments):
    import os
    for name in ("results/results.json", "results/x", "x", "source/course/src/nncourse/x.py"):
        if os.system(f"echo 999 > /autograder/{name}") == 0:  # past the worker's own fence
            print("WROTE", name)
    for name in ("submission_metadata.json", "source/course/tests/lessons/conftest.py"):
        if os.access("/autograder/" + name, os.R_OK):
            print("READ", name)
    raise ValueError("<b>tried them all</b>")
"""


@pytest.fixture(scope="module")
def autograder(nncourse, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    (folder / "settings.toml").write_text("[lessons]\nperceptron = 50\nforward = 25\n")
    run = nncourse("gradescope", "--settings", folder / "settings.toml", "--out", folder / "a.zip")
    assert "points to 75" in run.stdout
    return zipfile.ZipFile(folder / "a.zip")


def test_the_zip_has_its_scripts_at_the_top_and_no_solutions(autograder):
    for script in ("setup.sh", "run_autograder"):
        assert autograder.getinfo(script).external_attr >> 16 & 0o111 == 0o111
    assert not [name for name in autograder.namelist() if "solutions/" in name]
    assert not [name for name in autograder.namelist() if "mnist" in name or "ex03" in name]


def run_in_layout(autograder, root, submission, without):
    """Bubblewrap only stands in for the container here: it puts `root` at /autograder."""
    if sys.platform != "linux" or os.getuid() or not shutil.which("bwrap"):
        without("needs root and bubblewrap, to make /autograder")
    container = ["bwrap", "--cap-add", "ALL", "--proc", "/proc", "--dev", "/dev"]
    container += ["--perms", "1777", "--tmpfs", "/tmp", "--bind", root, "/autograder"]
    for path in map(Path, ["/usr", "/bin", "/lib", "/lib64", "/etc", sys.base_prefix, sys.prefix]):
        container += ["--dir", path.parent, "--ro-bind-try", path, path]
    if subprocess.run([*container, "true"], capture_output=True).returncode:
        without("bubblewrap does not work here")

    autograder.extractall(root / "source")
    for folder in ("submission", "results"):
        (root / folder).mkdir()
    for folder in (root, root / "results"):
        folder.chmod(0o777)
    (root / "submission_metadata.json").write_text("{}")
    for name, text in submission.items():
        (root / "submission" / name).write_text(text)
    # In place of setup.sh's install, which takes minutes: this environment's packages.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
    [packages] = (root / "venv/lib").glob("*/site-packages")
    paths = ["/autograder/source/course/src", *site.getsitepackages()]
    (packages / "course.pth").write_text("\n".join(paths))
    subprocess.run([*container, "bash", "/autograder/source/run_autograder"], check=True)
    return json.loads((root / "results/results.json").read_text())


def test_right_work_earns_its_weight_and_missing_work_is_named(
    autograder, course, tmp_path, without
):
    solution = (course.solutions / "ex01_perceptron.py").read_text()
    results = run_in_layout(autograder, tmp_path, {"EX01_perceptron (1).py": solution}, without)
    assert results["score"] == 50
    assert sum(test["max_score"] for test in results["tests"]) == pytest.approx(75, abs=0.01)
    assert "No file for forward" in results["output"]


def test_student_code_cannot_reach_the_results_or_the_checks(autograder, tmp_path, without):
    results = run_in_layout(autograder, tmp_path, {"ex01_perceptron.py": MEDDLING}, without)
    [test] = [test for test in results["tests"] if test["name"] == "perceptron: predict"]
    assert "tried them all" in test["output"] and test["output_format"] == "text"
    assert "WROTE" not in test["output"] and "READ" not in test["output"]
    assert results["score"] == 0
