"""The output folder knows its assignment, and `grade` trusts no check until it is seen to work."""

import json
import os
import subprocess

import pytest
from classes import (
    HEADER,
    NEGATE,
    NNCOURSE,
    SIGNS,
    SUMS,
    SUMS_CHECKS,
    command,
    grade,
    make_course,
    marks,
    rows,
    sums,
)
from students import contents
from toy import notebook, write

from nncourse.classroom.folder import OutputFolder
from nncourse.errors import UsageError

BOOK = "Student,ID,SIS Login ID,Section,One (5),Two (6)\nPoints Possible,,,,10,10\nAda,1,ada,A,,\n"


@pytest.fixture
def root(tmp_path):
    """A course whose class has Ada, with 1 of the 4 points for sums, and Bob with all."""
    root = make_course(tmp_path / "course")
    return write(root, {f"class/ada/{SUMS}": sums("return a"), f"class/bob/{SUMS}": sums()})


def result(root, student):
    return json.loads((root / f"out/results/{student}.json").read_bytes())


def test_the_best_of_several_files_counts_and_is_the_one_kept(root):
    write(root, {"class/ada/notebooks/hw.ipynb": notebook(sums())})
    grade(root)
    assert marks(root / "out")["ada"] == ("graded", "4")
    assert f"graded notebooks/hw.ipynb, not {SUMS}" in rows(root / "out")["ada"]["notes"]
    assert (root / "out/files/ada/sums/ex01_sums.ipynb").read_text() == notebook(sums())


def test_a_file_that_cannot_be_read_leaves_a_blank_unless_another_earns_full_marks(root):
    for student in ("ada", "bob", "cy"):
        write(root / "class" / student, {"ex01_sums.ipynb": notebook(sums())[:-9], SIGNS: NEGATE})
    grade(root, lessons=None)
    assert list(marks(root / "out").values()) == [("refused", ""), ("graded", "6"), ("refused", "")]
    assert "not a notebook" in rows(root / "out")["cy"]["notes"]
    write(root, {"out/overrides.csv": HEADER + "ada,sums,add,1,Seen\ncy,sums,,3,On paper\n"})
    grade(root, lessons=None)
    assert (result(root, "ada")["mark"], result(root, "cy")["mark"]) == (None, 5)
    assert "could not mark sums" in rows(root / "out")["ada"]["notes"]


def test_a_module_that_is_too_long_is_refused_without_being_copied_whole(root):
    write(root, {f"class/ada/{SUMS}": sums() + "#" * 10**7})
    grade(root)
    assert marks(root / "out")["ada"] == ("refused", "")
    assert "500,000 characters" in rows(root / "out")["ada"]["notes"]
    assert (root / f"out/files/ada/sums/{SUMS}").stat().st_size < 3 * 10**6


def test_a_rerun_remembers_the_settings_the_lessons_and_the_column(root):
    write(root, {"week.toml": 'title = "Week"\n[lessons]\nsums = 20\nsigns = 5', "book.csv": BOOK})
    grade(root, settings=root / "week.toml", gradebook=root / "book.csv", column="Two")
    first = contents(root / "out")
    (root / "week.toml").unlink()
    grade(root, lessons=None, gradebook=root / "book.csv")
    assert contents(root / "out") == first
    assert marks(root / "out")["bob"] == ("graded", "20")
    write(root, {"out/settings.toml": "[lessons]\nsums = 30", f"class/cy/{SUMS}": sums()})
    grade(root, lessons=None)
    assert marks(root / "out")["cy"] == ("graded", "30")


@pytest.mark.parametrize(
    ("download", "options"),
    [
        ({f"ada/{SIGNS}": NEGATE}, {"lessons": None}),
        ({f"ada/{SIGNS}": NEGATE, f"ada/{SUMS}": sums()}, {"lessons": ["signs"]}),
        ({f"ada/{SIGNS}": NEGATE, f"ada/{SUMS}": sums()}, {"lessons": ["sums", "signs"]}),
        ({f"ada/{SUMS}": sums()}, {"column": "Two"}),
        ({f"cy/{SUMS}": sums()}, {"gradebook": None}),
    ],
)
def test_another_assignment_is_refused_and_changes_nothing(root, download, options):
    given = {"gradebook": write(root, {"book.csv": BOOK}) / "book.csv"}
    grade(root, **given, column="One")
    before = contents(root / "out")
    (root / "class").rename(root / "last week")
    write(root / "class", download)
    with pytest.raises(UsageError, match="another assignment"):
        grade(root, **given | options)
    assert contents(root / "out") == before


def test_work_that_comes_after_feedback_meets_inputs_that_nobody_has_seen(root):
    grade(root)
    seen = result(root, "ada")["seed"]
    write(root, {f"class/ada/{SUMS}": sums("return a + 1"), f"class/cy/{SUMS}": sums("return 0")})
    grade(root)
    seeds = [result(root, student)["seed"] for student in ("bob", "ada", "cy")]
    assert seeds[0] == seen and seen not in seeds[1:]
    assert f"--seed {seeds[1]}" in (root / "out/feedback/ada.html").read_text()
    assert grade(root).newly_graded == 0 and result(root, "ada")["seed"] == seeds[1]


@pytest.mark.parametrize("runs_between", [0, 1])
@pytest.mark.parametrize(
    "change",
    [
        {f"class/ada/{SUMS}": sums()},
        {f"tests/lessons/test_{SUMS}": SUMS_CHECKS.replace("== 2 * number", "")},
    ],
    ids=["new work", "a mended check"],
)
def test_an_override_that_would_now_lower_a_mark_waits_to_be_confirmed(root, change, runs_between):
    grade(root)
    write(root, {"out/overrides.csv": HEADER + "ada,sums,double,1,Close\n"})
    for _ in range(runs_between):
        grade(root)
        assert marks(root / "out")["ada"] == ("graded", "2")
    write(root, change)
    for _ in range(2):
        grade(root)
        assert marks(root / "out")["ada"] == ("held", "")
        assert "the checks now give 3" in rows(root / "out")["ada"]["notes"]
    write(root, {"out/overrides.csv": HEADER + "ada,sums,double,1,Close. Confirmed\n"})
    grade(root)
    assert marks(root / "out")["ada"] == ("graded", "2")


def test_a_folder_in_use_is_locked(root):
    with OutputFolder(root / "out").locked():
        run = command(root, "grade", "class", "--out", "out", "--no-sandbox")
    assert run.returncode == 2 and "Another run" in run.stderr


@pytest.mark.parametrize("has_solution", [False, True])
@pytest.mark.parametrize("broken", ["== fuor", "== open('none.csv')", "+ 'a'"])
def test_a_broken_check_marks_nobody(root, broken, has_solution):
    write(root, {f"tests/lessons/test_{SUMS}": SUMS_CHECKS.replace("== 2 * number", broken)})
    write(root, {f"solutions/{SUMS}": sums()} if has_solution else {})
    with pytest.raises(UsageError, match=f"Nobody was marked.*test_{SUMS}:13"):
        grade(root)
    assert not (root / "out/grades.csv").exists()


def test_a_solution_that_loses_a_point_stops_the_run_and_nothing_is_stored(root):
    write(root, {f"solutions/{SUMS}": "import time\n" + sums("time.sleep(1); return 0")})
    with pytest.raises(UsageError, match="does not pass double"):
        grade(root, jobs=2)
    assert not list(root.glob("out/verdicts/*"))


def test_a_check_that_breaks_on_one_answer_costs_only_that_students_verdict(root):
    checks = SUMS_CHECKS.replace("twice {number}", "twice {nmuber}")
    write(root, {f"tests/lessons/test_{SUMS}": checks, f"solutions/{SUMS}": sums()})
    grade(root)
    assert marks(root / "out") == {"ada": ("ungraded", ""), "bob": ("graded", "4")}


def test_points_may_be_fractions(root):
    checks = SUMS_CHECKS.replace("points=1", "points=0.1").replace("points=3", "points=0.2")
    write(root, {f"tests/lessons/test_{SUMS}": checks})
    grade(root)
    assert (result(root, "ada")["score"], result(root, "bob")["score"]) == (0.1, 0.3)


def test_installing_a_library_grades_again(root, monkeypatch):
    packages = write(root / "site-packages", {"six-1.dist-info/METADATA": ""})
    monkeypatch.syspath_prepend(packages)
    assert [grade(root).newly_graded, grade(root).newly_graded] == [2, 0]
    write(packages, {"xgboost-3.dist-info/METADATA": ""})
    assert grade(root).newly_graded == 2


def test_tampering_is_shown_to_the_instructor_alone(root):
    write(root, {f"class/bob/{SUMS}": sums() + "import nncourse.worker.guards\n"})
    grade(root)
    assert "a part of the grader" in (root / "out/class.html").read_text()
    assert "a part of the grader" not in (root / "out/feedback/bob.html").read_text()


def test_names_survive_an_ascii_locale(root):
    worksheet = "Identifier,Full name,Status,Grade,Maximum Grade\nParticipant 9,Zoë Müller,,,20\n"
    worksheet += "Participant 7,Ada,,,20\n"
    write(root, {"book.csv": worksheet, f"moodle/Ada_7_assignsubmission_file/{SUMS}": sums()})
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ["grade", "moodle", "--no-sandbox", "--gradebook", "book.csv"]
    subprocess.run([*NNCOURSE, *arguments], cwd=root, env=ascii_only, check=True)
    assert (root / "graded/feedback/Zoë_Müller_9.html").exists()
