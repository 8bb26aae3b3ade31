"""The wheel, a git URL and a student's folder, installed beside the packages we have."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest
from students import CHECKOUT, FIRST, SOLVED, contents, instructor, student

from nncourse.handout.material import handout
from nncourse.handout.stubs import stub

# pip reads NO_BUILD_ISOLATION backwards: 0 turns isolation off.
PIP = {"NO_DEPS": "1", "NO_INDEX": "1", "NO_BUILD_ISOLATION": "0", "IGNORE_INSTALLED": "1"}
OFFLINE = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "ARGS"))}
OFFLINE |= {f"PIP_{name}": value for name, value in (PIP | {"NO_COMPILE": "0"}).items()}


def run(*command, cwd, status=0):
    done = subprocess.run(command, cwd=cwd, env=OFFLINE, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def borrowing_environment(folder):
    """A new environment that sees our libraries, but not our nncourse. Returns its Python."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (folder / "bin/pip").touch()
    return folder / "bin/python"


@pytest.fixture
def checkout(tmp_path):
    """An instructor's, with the answers filled in."""
    course = instructor(tmp_path / "instructor")
    (course.exercises / FIRST.filename).write_text(SOLVED)
    return course


def test_a_wheel_built_from_the_source_archive_has_stubs_only(checkout, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, cwd=checkout.root)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        in_wheel = {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as source:
        in_source = {member.name: source.extractfile(member).read() for member in source}
    for files in (in_wheel, in_source):
        copies = [content for name, content in files.items() if name.endswith(f"/{FIRST.filename}")]
        assert copies == [stub(checkout, FIRST)] * 2
        assert not [name for name in files if "solutions" in name]
        assert sum(name.endswith("mnist_train.npz") for name in files) == 1


def test_an_install_from_a_git_url_makes_a_folder_that_works(checkout, tmp_path):
    git = ["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--message", "The course"]):
        run(*git, *step, cwd=checkout.root)
    python = borrowing_environment(tmp_path / "environment")
    run(python, "-m", "pip", "install", f"git+{checkout.root.as_uri()}", cwd=tmp_path)
    expected, nncourse, mine = handout(checkout), python.with_name("nncourse"), tmp_path / "mine"
    shutil.rmtree(checkout.root)
    records = (".issued.json", ".released.json")

    assert "nncourse init" in run(nncourse, "reset", "1", cwd=tmp_path, status=2).stderr
    run(nncourse, "init", mine, cwd=tmp_path)
    assert {name: got for name, got in contents(mine).items() if name not in records} == {
        n: c for n, c in expected.items() if n not in records
    }
    assert json.loads(run(nncourse, "check", "--json", cwd=mine, status=1).stdout)["score"] == 0
    (mine / "exercises" / FIRST.filename).write_text(SOLVED)
    run(nncourse, "check", cwd=mine)
    assert "Saved plots" in run(nncourse, "run", "1", cwd=mine).stdout
    (mine / "data/boston_test.npz").write_bytes(b"damaged")
    run(nncourse, "update", cwd=mine)
    assert (mine / "data/boston_test.npz").read_bytes() == expected["data/boston_test.npz"]


def test_a_folder_starts_with_one_command_and_survives_a_move(tmp_path):
    mine = student(tmp_path).root
    borrowing_environment(mine / ".venv")
    (mine / "subprocess.py").write_text("raise SystemExit('a file of the student was imported')")
    first = run(sys.executable, "course.py", "list", cwd=mine)
    assert "Installing" in first.stderr
    assert "`python3 course.py check perceptron`" in first.stdout
    assert "cannot update itself" in run("make", "update", cwd=mine, status=2).stderr

    (mine / "exercises" / FIRST.filename).write_text(SOLVED)
    passed = run("make", "perceptron", cwd=mine)
    assert "make run-perceptron" in passed.stdout
    assert "Installing" not in passed.stderr
    moved = mine.rename(tmp_path / "moved")
    assert "Hint 1" in run("make", "hint-perceptron", "ARGS=fires", cwd=moved).stdout
    (moved / "subprocess.py").unlink()
    assert " passed" in run(moved / ".venv/bin/python", "-m", "pytest", cwd=moved).stdout


def test_building_needs_only_what_the_build_requires(tmp_path):
    library = Path(sysconfig.get_path("purelib"), "msgspec")
    (tmp_path / "msgspec").symlink_to(library)
    code = f"import sys; sys.path += [{str(CHECKOUT.root / 'src')!r}, '.']\n"
    code += "from nncourse.handout.material import material; print(material.__name__)"
    assert run(sys.executable, "-S", "-c", code, cwd=tmp_path).stdout == "material\n"
