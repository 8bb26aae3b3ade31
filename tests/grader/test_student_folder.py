"""init, update, reset and submit."""

import errno
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import yaml
from students import (
    CHECKOUT,
    FIRST,
    RIGHT_FIRES,
    SECOND,
    SOLVED,
    WRONG_FIRES,
    add_lesson,
    append,
    contents,
    instructor,
    student,
)

from nncourse.course import Course
from nncourse.datafiles import verify_data
from nncourse.errors import UsageError
from nncourse.handout.stubs import stub
from nncourse.markers import BLOCK
from nncourse.settings import UNTITLED, Settings
from nncourse.student.folder import create, reset

EXERCISE = f"exercises/{FIRST.filename}"


def test_a_folder_holds_no_solution_and_no_variant(course, nncourse, tmp_path):
    assert nncourse("init", tmp_path / "new").returncode == 0
    files = contents(tmp_path / "new")
    everything = b" ".join(
        b" ".join(files[n].split()) for n in files if not n.endswith((".npz", ".gz"))
    )
    assert not [name for name in files if "solutions" in name or "variants/" in name]
    assert everything.count(b"@wrong(") == 1  # in the template for a new lesson
    for lesson in course.lessons:
        assert files[f"exercises/{lesson.filename}"] == stub(course, lesson)
        assert files[f"src/stubs/{lesson.filename}"] == stub(course, lesson)
        for block in BLOCK.finditer((course.solutions / lesson.filename).read_text()):
            lines = re.split("# INSTEAD|# END", block[0])[0].strip().splitlines()[1:]
            # A last hint may give a one-line answer away, on purpose.
            assert len(lines) == 1 or " ".join(" ".join(lines).split()).encode() not in everything
    assert sum(name.endswith("mnist_train.npz") for name in files) == 1
    steps = yaml.safe_load(files[".github/workflows/check.yml"])["jobs"]["check"]["steps"]
    assert {"run": "python course.py check"} in steps


def test_answers_written_in_exercises_are_not_handed_on(tmp_path):
    source = instructor(tmp_path / "instructor")
    for name in ("first", "second"):  # from a checkout, and then from a student's folder
        (source.root / EXERCISE).write_text(SOLVED)
        create(source, tmp_path / name)
        source = Course(tmp_path / name)
        assert (source.root / EXERCISE).read_bytes() == stub(Course(tmp_path / "instructor"), FIRST)


def test_a_title_is_kept_whole_though_it_begins_like_the_default(tmp_path):
    settings = Settings(title=f"{UNTITLED}, week 1")
    create(instructor(tmp_path / "instructor"), tmp_path / "new", settings=settings)
    assert (tmp_path / "new/README.md").read_text().startswith("# Class results, week 1\n")


def test_update_keeps_work_and_brings_corrections_and_lessons(nncourse, tmp_path):
    mine, theirs = student(tmp_path), tmp_path / "instructor"
    append(mine.root / EXERCISE, RIGHT_FIRES)
    work = (mine.root / EXERCISE).read_bytes()
    assert nncourse("update", theirs, cwd=mine.root).stdout == "Everything is up to date.\n"
    assert nncourse("notebooks", cwd=mine.root).returncode == 0

    append(theirs / "solutions" / FIRST.filename, "# A correction.\n")
    append(theirs / "tests/lessons" / FIRST.checks.name, "# A better check.\n")
    add_lesson(theirs, SECOND)
    create(Course(theirs), tmp_path / "sent/week 2")
    sent = shutil.make_archive(tmp_path / "sent", "zip", tmp_path / "sent")
    said = nncourse("update", sent, cwd=mine.root).stdout

    files = contents(mine.root)
    assert files[EXERCISE].startswith(work) and f"{EXERCISE}.new" not in files
    assert list(contents(mine.root / "backups").values()) == [work]
    assert f"{EXERCISE}: the changes were merged" in said
    for name in (EXERCISE, f"src/stubs/{FIRST.filename}", f"notebooks/{FIRST.stem}.ipynb"):
        assert b"A correction." in files[name]
    assert b"A better check." in files[f"tests/lessons/{FIRST.checks.name}"]
    assert {f"exercises/{SECOND.filename}", f"notebooks/{SECOND.stem}.ipynb"} <= files.keys()
    assert nncourse("update", sent, cwd=mine.root).stdout == "Everything is up to date.\n"


def test_only_a_pack_that_says_so_withdraws_a_lesson(nncourse, tmp_path):
    mine, theirs = student(tmp_path, [FIRST, SECOND]), tmp_path / "instructor"
    for options, left in [(["--lesson", 1], 2), (["--withdraw", 2], 1)]:
        nncourse("release", *options, "--out", "pack.zip", cwd=theirs, check=True)
        nncourse("update", theirs / "pack.zip", cwd=mine.root, check=True)
        assert len(Course(mine.root).lessons) == left
    assert (mine.exercises / SECOND.filename).exists()


@pytest.mark.parametrize("name", ["boston_train.npz", "SHA256SUMS"])
def test_update_restores_damaged_data(nncourse, tmp_path, name):
    mine = student(tmp_path)
    (mine.data / name).write_bytes(b"damaged")
    (mine.data / "boston_test.npz").unlink()
    assert (
        "data/boston_test.npz: written" in nncourse("update", "../instructor", cwd=mine.root).stdout
    )
    verify_data(mine.data)
    restored, issued = contents(mine.data), contents(tmp_path / "instructor/data")
    assert set(restored.pop("SHA256SUMS").split()) >= set(issued.pop("SHA256SUMS").split())
    assert restored == {name: content for name, content in issued.items() if ".py" not in name}


def test_reset_keeps_every_earlier_version(nncourse, tmp_path):
    mine = student(tmp_path)
    issued = (mine.root / EXERCISE).read_bytes()
    assert "no edits" in nncourse("reset", "1", cwd=mine.root).stdout
    for attempt in (b"first try", b"second try"):
        (mine.root / EXERCISE).write_bytes(attempt)
        backup = nncourse("reset", "1", cwd=mine.root).stdout.split()[-1]
        assert (mine.root / backup).read_bytes() == attempt
        assert (mine.root / EXERCISE).read_bytes() == issued
    assert sorted(contents(mine.root / "backups").values()) == [b"first try", b"second try"]
    (mine.root / EXERCISE).unlink()
    nncourse("reset", "1", cwd=mine.root)
    assert (mine.root / EXERCISE).read_bytes() == issued


def test_reset_on_a_full_disk_leaves_the_work_where_it_is(tmp_path, monkeypatch):
    mine = student(tmp_path)
    (mine.root / EXERCISE).write_text(SOLVED)

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(UsageError, match=f"{FIRST.filename} was not reset .* still in it"):
        reset(mine, mine.lessons[0])
    assert (mine.root / EXERCISE).read_text() == SOLVED


def test_submit_zips_the_work_and_its_helpers_only(nncourse, tmp_path):
    mine = student(tmp_path, [FIRST, SECOND])
    (mine.root / EXERCISE).write_text(f"{SOLVED}\nfrom my_maths import fires\n")
    (mine.exercises / "my_maths.py").write_text(RIGHT_FIRES)
    (mine.exercises / "diary.py").write_text("PRIVATE = 1\n")
    said = " ".join(nncourse("submit", cwd=mine.root).stdout.split())
    with zipfile.ZipFile(mine.root / "submission.zip") as archive:
        assert archive.namelist() == [FIRST.filename, "my_maths.py"]
        archive.extractall(tmp_path / "received")
    graded = nncourse("check", "--exercises", tmp_path / "received", cwd=mine.root).stdout
    total = next(line for line in graded.splitlines() if line.startswith("Total"))
    assert " ".join(total.split()) in said
    assert "Total 0/" not in said
    assert "not started, so left out" in said


def test_a_stray_function_does_not_take_the_place_of_a_stub(nncourse, tmp_path):
    mine = student(tmp_path, [FIRST, SECOND, CHECKOUT.lesson("backprop")])
    (mine.exercises / "scratch.py").write_text("def train(): pass")
    (mine.exercises / "tools.py").write_text("def relu(a): return a")
    append(mine.exercises / "ex03_backprop.py", "from tools import relu")
    assert nncourse("list", cwd=mine.root).stdout.count("not started") == 3
    (mine.exercises / "hw1.py").write_text(WRONG_FIRES)
    assert "exercises/hw1.py:1" in nncourse("check", "1", cwd=mine.root).stdout


def test_bad_input_gets_one_line_and_changes_nothing(nncourse, tmp_path):
    mine = student(tmp_path)
    (tmp_path / "text.zip").write_text("not a zip")
    (tmp_path / "empty").mkdir()
    (tmp_path / "instructor/data/boston_test.npz").write_bytes(b"damaged")
    before = contents(mine.root)
    for arguments, cause in [
        (["init", "."], "folder already"),
        (["init", "exercises"], "in use"),
        (["init", "README.md"], "in use"),
        (["update", "."], "cannot update itself"),
        (["update", "../text.zip"], "not a readable folder or zip"),
        (["update", "../absent"], "not a readable folder or zip"),
        (["update", "../empty"], "holds no course"),
        (["update", ".."], "several copies"),
        (["update", "../instructor"], "is damaged"),
        (["submit"], "nothing to hand in"),
        (["submit", "--out", EXERCISE], "a .zip file"),
        (["report", "--out", EXERCISE], "a .html file"),
        (["reset", "nonesuch"], "no lesson"),
    ]:
        done = nncourse(*arguments, cwd=mine.root)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), arguments
        assert cause in done.stderr
    assert contents(mine.root) == before
    assert "git pull" in nncourse("update", mine.root, cwd=tmp_path / "instructor").stderr
