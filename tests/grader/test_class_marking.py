"""Marks that people give, and what a regrade says has changed."""

import csv
import json

import pytest
from classes import HEADER, SUMS, SUMS_CHECKS, command, grade, make_course, marks, rows, sums
from toy import write

from nncourse.classroom.summary import summary
from nncourse.errors import UsageError

CHECKS = SUMS_CHECKS.replace('["Use *."]}', '["Use *."], "why": []}\nKINDS = {"why": "written"}')
CHECKS += '\n@task("why")\ndef test_why(student):\n    student.hand_in(student.why())\n'
SHEET = "out/marking/sums.why.csv"


def with_reason(text, double="return 2 * a"):
    return sums(double) + f"def why():\n    return {text!r}\n"


@pytest.fixture
def root(tmp_path):
    """Ada and Bob have 4 points and an answer worth 2 more. Cy has 1 point, and wrote none."""
    files = {
        f"tests/lessons/test_{SUMS}": CHECKS,
        "out/settings.toml": "[points.sums]\nwhy = 2",
        f"class/ada/{SUMS}": with_reason("Twice <b>a</b> is a plus a."),
        f"class/bob/{SUMS}": with_reason("It just is what it is."),
        f"class/cy/{SUMS}": sums("return a"),
    }
    return write(make_course(tmp_path / "course"), files)


def marked(root, **options):
    grade(root, **options)
    return {student: mark for student, (_, mark) in marks(root / "out").items()}


def page(root, name):
    return (root / "out" / name).read_text(encoding="utf-8")


def changes(root):
    with (root / "out/changes.csv").open(encoding="utf-8-sig", newline="") as log:
        return [(r["student"], r["from"], r["to"], r["why"]) for r in csv.DictReader(log)]


def test_a_mark_waits_for_its_written_answer_and_the_sheets_of_several_assistants_fill_it(root):
    assert "sums.why is unmarked for ada, bob" in summary(grade(root))
    assert marked(root) == {"ada": "", "bob": "", "cy": "1"}
    assert (root / SHEET).read_text("utf-8-sig") == HEADER + "ada,sums,why,,\nbob,sums,why,,\n"
    answers = page(root, "marking/sums.why.html")
    assert "Twice &lt;b&gt;a" in answers and "It just is" in answers and "2 unmarked" in answers
    assert "waits for a person" in page(root, "feedback/ada.html")

    theirs = "Week 1\r\nPoints;Student;Lesson;Task;Reason\r\n1,5;ADA;Sums;Why;Nearly\r\n;;;;\r\n"
    write(root / "out/marking", {"Jo.CSV": theirs, "~$Jo.csv": "\0", "kim.xlsx": "PK"})
    assert "kim.xlsx was not read" in grade(root).notes[0]
    assert marked(root) == {"ada": "5.5", "bob": "", "cy": "1"}
    assert "Nearly" in page(root, "feedback/ada.html")
    write(root, {"out/marking/kim.csv": HEADER + "bob,sums,why,0,\nada,sums,why,1.5,\n"})
    assert marked(root) == {"ada": "5.5", "bob": "4", "cy": "1"}
    assert changes(root) == [
        ("ada", "", "5.5", "The mark by hand now sets why to 1.5 (Nearly)."),
        ("bob", "", "4", "The mark by hand now sets why to 0."),
    ]


def test_conflicting_marks_are_reported_and_an_override_settles_them(root):
    sheets = {"jo.csv": HEADER + "ada,sums,why,1,\n", "kim.csv": HEADER + "ada,sums,why,2,\n"}
    write(root / "out/marking", sheets)
    assert marked(root)["ada"] == ""
    for name in ("class.html", "marking/sums.why.html", "grades.csv"):
        assert "1 (jo.csv, row 2) and 2 (kim.csv, row 2)" in page(root, name)
    assert "kim.csv" not in page(root, "feedback/ada.html")
    write(root, {"out/overrides.csv": HEADER + "ada,sums,why,2,Second opinion\n"})
    assert marked(root)["ada"] == "6" and "jo.csv" not in page(root, "class.html")


def test_a_regrade_changes_no_sheet_and_no_mark_outlives_its_answer(root):
    grade(root)
    typed = (HEADER + "ada,sums,why,2,Good\nbob,sums,why,1,Thin\n").encode()
    write(root, {SHEET: typed, f"class/ada/{SUMS}": with_reason("This is quite another answer.")})
    write(root, {f"class/bob/{SUMS}": with_reason("It just is what it is.", "return a + a")})
    write(root, {f"class/dee/{SUMS}": with_reason("I handed this in late.")})
    for _ in range(2):
        assert marked(root) == {"ada": "", "bob": "5", "cy": "1", "dee": ""}
        assert "has changed since it was given 2" in rows(root / "out")["ada"]["notes"]
    assert (root / SHEET).read_bytes() == typed
    assert page(root, "marking/sums.why-2.csv") == "\ufeff" + HEADER + "dee,sums,why,,\n"
    assert len(list(root.glob("out/marking/*.csv"))) == 2

    write(root, {SHEET: typed.replace(b"Good", b"Still good")})
    (root / "class/bob").rename(root / "bob")
    assert "row 3, does not count. No student 'bob'" in grade(root).notes[0]
    assert marks(root / "out")["ada"] == ("graded", "6")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("ada,sums,why,3,", "from 0 to 2"),
        ("ada,sums,why,good,", "not 'good'"),
        ("ada,sums,add,1,", "not a written answer"),
        ("ada,sums,why,1,5", "Is that 1.5 points"),
        ("ada,sums,why,1,5,Good", "more cells"),
    ],
)
def test_a_slip_in_a_sheet_names_its_row_before_anything_is_graded(root, row, message):
    write(root, {SHEET: HEADER + row})
    with pytest.raises(UsageError, match=f"sums.why.csv, row 2: .*{message}"):
        grade(root)
    assert not (root / "out/verdicts").exists()


def test_an_override_for_the_class_raises_marks_and_lowers_none(root):
    book = "Student,ID,SIS Login ID,One (5)\nPoints Possible,,,6\nAda,1,ada,\nAway,2,away,\n"
    write(root, {"book.csv": book, f"class/dee/{SUMS}": sums("return 0")})
    overrides = HEADER + "*,sums,double,2,Unclear\ndee,sums,double,0,Copied\n*,sums,why,1,Hard\n"
    write(root, {"out/overrides.csv": overrides, SHEET: HEADER + "ada,sums,why,2,\n"})
    expected = {"ada": "6", "Away_2": "", "bob": "", "cy": "4", "dee": "2"}
    assert marked(root, gradebook=root / "book.csv") == expected
    said = "raises 1 student to 2, and lowers nobody. It yields to the rows for dee."
    assert said in page(root, "class.html")
    assert "For the whole class: Unclear" in page(root, "feedback/cy.html")
    assert "Unclear" not in page(root, "feedback/ada.html")
    write(root, {"out/overrides.csv": HEADER + "*,sums,,6,Called off\n"})
    assert marked(root, gradebook=root / "book.csv") == dict.fromkeys(expected, "6") | {
        "Away_2": ""
    }


def test_a_regrade_lists_each_changed_mark_with_its_cause(root):
    write(root, {"out/settings.toml": ""})
    assert "changed" not in summary(grade(root))
    assert "No mark changed." in summary(grade(root))
    mended = CHECKS.replace("== 2 * number", "")
    moved = "double went from {}/3 to {}/3."
    steps = [
        (
            {f"class/bob/{SUMS}": sums("return 1")},
            {"bob": "4>1"},
            "work changed, so " + moved.format(3, 0),
        ),
        ({"out/overrides.csv": HEADER + "cy,sums,add,0,=Late"}, {"cy": "1>0"}, "add to 0 (=Late)"),
        ({"out/overrides.csv": HEADER}, {"cy": "0>1"}, "set add to 0 no longer counts"),
        (
            {f"tests/lessons/test_{SUMS}": mended},
            {"bob": "1>4", "cy": "1>4"},
            "the checks, the data",
        ),
        ({f"class/dee/{SUMS}": sums()}, {"dee": ">4"}, "New in this download"),
        ({"class/dee/x.zip": "PK"}, {"dee": "4>"}, "could not be read"),
        ({"out/settings.toml": "[points.sums]\nadd = 2"}, "4>5", "settings changed, so add went"),
        ({"out/settings.toml": "[points.sums]\nadd = 2\n[lessons]\nsums = 10"}, "5>10", "out of 5"),
    ]
    logged = 0
    for files, expected, why in steps:
        write(root, files)
        said = summary(grade(root))
        new, logged = changes(root)[logged:], len(changes(root))
        if isinstance(expected, str):
            expected = dict.fromkeys(("ada", "bob", "cy"), expected)
        assert {student: f"{before}>{after}" for student, before, after, _ in new} == expected
        assert all(why in text for text in (said, page(root, "class.html"), *(r[3] for r in new)))
    (root / "class/cy").rename(root / "cy")
    grade(root)
    assert changes(root)[logged:] == [("cy", "10", "", "No longer in the download.")]


def test_a_real_fault_of_the_grader_is_the_instructors_to_see_and_costs_no_mark(root):
    killing = f"""
@task("add", points=0)
def test_on_a_machine_that_kills_the_judge(student):
    import os
    if student.double(3) == 3 and os.path.exists({str(root / "faulty")!r}):
        os.kill(os.getpid(), 9)
"""
    book = "Student,ID,SIS Login ID,One (5)\nPoints Possible,,,4\nAda,1,ada,\nCy,2,cy,\n"
    write(root, {f"tests/lessons/test_{SUMS}": CHECKS + killing, "faulty": "", "book.csv": book})
    write(root, {"out/settings.toml": "[lessons]\nsums = 4"})
    arguments = ["grade", "class", "--out", "out", "--no-sandbox", "--gradebook", "book.csv"]
    assert command(root, *arguments).returncode == 1
    assert page(root, "upload.csv").endswith("Ada,1,ada,4\nCy,2,cy,\n")
    attention = page(root, "class.html").partition('id="attention"')[2].partition("</section>")[0]
    assert 'href="feedback/cy.html">Cy</a>: The grader failed' in attention
    theirs = page(root, "feedback/cy.html")
    assert "not a mark of 0" in theirs and "stopped unexpectedly" not in theirs
    assert "What to teach again" not in page(root, "class.html")

    (root / "faulty").unlink()
    again = command(root, *arguments)
    assert again.returncode == 0 and json.loads(page(root, "results/cy.json"))["mark"] == 1
    assert "cy: from no mark to 1. sums: graded now; last time the grader failed." in again.stdout
