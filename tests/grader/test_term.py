"""Three weeks of a course, through the commands alone; and nothing hidden gets out."""

import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from classes import marks
from students import FIRST, SECOND, SOLVED, contents, instructor
from test_gradescope import run_in_layout
from toy import write

SECRET = "31415926535"
PLANTS = '''"""Plants."""

from nncourse import datasets


def tallest():
    """Return the greatest height among the training plants."""
    # BEGIN SOLUTION
    return datasets.table("plants_train")["height"].max()
    # END SOLUTION


def taller(a, b):
    """Return the grater of two heights."""
    # BEGIN SOLUTION
    return max(a, b)
    # END SOLUTION
'''
PLANTS_CHECKS = '''"""Plants."""
from nncourse import datasets
from nncourse.checks import task

HINTS = {"tallest": [], "taller": []}

@task("tallest", points=1)
def test_tallest(student):
    told = student.tallest()
    assert told == 9, f"It gave {told}."

@task("taller", points=1)
def test_taller(student):
    assert student.taller(1, datasets.table("plants_test")["height"][0]) > 1, "That is the lesser."
'''
HIDDEN = f"""
from nncourse import datasets
from nncourse.checks import task

@task("taller")
def test_either_order(student):  # {SECRET}
    height = datasets.table("hidden/plants_more")["height"][0]
    assert student.taller(height, 1) == height, "The first height may be the greater."
"""
NEW_TASK = '''

def shorter(a, b):
    """Return the lesser of two heights."""
    # BEGIN SOLUTION
    return min(a, b)
    # END SOLUTION
'''
NEW_CHECK = """
@task("shorter", points=1)
def test_shorter(student):
    assert student.shorter(1, 2) == 1
"""
LESSON = "ex20_plants.py"


@pytest.fixture
def theirs(tmp_path):
    files = {f"solutions/{LESSON}": PLANTS, f"tests/lessons/test_{LESSON}": PLANTS_CHECKS}
    files |= {"data/plants_train.csv": "height\n4\n9\n", "data/plants_test.csv": "height\n27182\n"}
    files |= {f"tests/hidden/test_{LESSON}": HIDDEN}
    files |= {"data/hidden/plants_more.csv": f"height\n{SECRET}\n"}
    files |= {
        "week1.toml": 'course = "Nets 101"\ntitle = "Week 1"\n[lessons]\nperceptron = 20\n'
        f"[points.perceptron]  # {SECRET}\nfires = 0.5\nsigmoid_unit = 0\n",
        "week2.toml": 'course = "Nets 101"\ntitle = "Week 2"\n[lessons]\nplants = 30\n',
    }
    return write(instructor(tmp_path / "instructor", [FIRST, SECOND]).root, files)


def replace(path, old, new):
    assert old in (text := path.read_text())
    path.write_text(text.replace(old, new, 1))


def test_three_weeks(nncourse, theirs, tmp_path, needs_sandbox):
    mine, stub = tmp_path / "ada", "raise NotImplementedError"

    def run(folder, *arguments, status=(0, 1)):
        done = nncourse(*arguments, cwd=folder)
        assert done.returncode in status, done.stderr
        return done.stdout + done.stderr

    def hand_in(week, *more):
        said = run(mine, "submit", "--out", theirs / f"in{week}/ada.zip")
        run(theirs, "grade", f"in{week}", "--out", f"out{week}", *more)
        return said, marks(theirs / f"out{week}")["ada"][1]

    # Week 1: one lesson, with the instructor's own points.
    run(theirs, "init", mine, "--settings", "week1.toml")
    assert run(mine, "list").startswith("Nets 101\n 1  perceptron")
    assert (mine / "README.md").read_text().startswith("# Nets 101\n")
    assert sorted(contents(mine / "data")) == ["README.md", "SHA256SUMS"]
    (mine / "exercises" / FIRST.filename).write_text(SOLVED.replace("x + bias >", "x - bias >", 1))
    said, mark = hand_in(1, "--settings", "week1.toml")
    assert "Week 1: 18.95/20" in said and mark == "18.95"

    # Week 2: a lesson with its own data arrives, and is half done in a module and a notebook.
    run(theirs, "release", "--settings", "week2.toml", "--out", "week2.zip")
    assert (theirs / "week2.zip").stat().st_size < 500_000
    run(mine, "update", theirs / "week2.zip")
    run(mine, "notebooks")
    module, path = mine / "exercises" / LESSON, mine / "notebooks/ex20_plants.ipynb"
    replace(module, stub, 'return max(datasets.arrays("plants_train")["height"])')
    replace(module, stub, "return b")
    replace(path, stub, "return 9")
    assert "Week 1: 18.95/20\nWeek 2: 30/30" in run(mine, "check")

    # Week 3: a typo is mended, first in the wrong place, and a task is added.
    run(theirs, "stubs")
    replace(theirs / "exercises" / LESSON, "grater", "greater")
    assert "students do not get" in run(theirs, "release", "--lesson", 20, "--out", "week3.zip")
    (theirs / "solutions" / LESSON).write_text(PLANTS.replace("grater", "greater") + NEW_TASK)
    checks = PLANTS_CHECKS.replace('"taller": []', '"taller": [], "shorter": []') + NEW_CHECK
    (theirs / f"tests/lessons/test_{LESSON}").write_text(checks)
    run(theirs, "release", "--lesson", "plants", "--out", "week3.zip")
    run(mine, "update", theirs / "week3.zip")
    in_notebook = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    for text, answer in [(module.read_text(), "return b"), (in_notebook, "return 9")]:
        assert "greater" in text and answer in text and "def shorter" in text
    assert not list(mine.rglob("*.new")) and len(list(mine.glob("backups/*/*/ex20*"))) == 2
    result = json.loads(run(mine, "check", "plants", "--json"))
    assert [task["status"] for task in result["lessons"][0]["tasks"]] == ["passed"] * 2 + ["todo"]
    assert "18.95/20" in run(mine, "check", "perceptron")
    before = contents(mine)
    assert "older than what you have" in run(mine, "update", theirs / "week2.zip", status=[2])
    assert contents(mine) == before

    # The hand-in meets the hidden check, and is mended and graded again.
    replace(module, stub, "return min(a, b)")
    said, mark = hand_in(2, "--settings", "week2.toml")
    assert "Week 2: 30/30" in said and mark == "20"
    page = (theirs / "out2/feedback/ada.html").read_text()
    assert "A hidden check failed. The first height may be the greater." in page
    appeal = ["check", "--exercises", mine / "exercises", "--settings", "week2.toml", "--hidden"]
    assert "Week 2: 20/30" in run(theirs, *appeal)
    replace(module, "return b", "return max(a, b)")
    assert hand_in(2)[1] == "30"


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (
            f"solutions/{LESSON}",
            "# BEGIN SOLUTION\n    return max(a, b)\n    # END SOLUTION",
            "return a",
            "hand out",
        ),
        (f"tests/lessons/test_{LESSON}", '@task("taller"', '@task("tall"', "not in HINTS"),
        (f"tests/lessons/test_{LESSON}", '"taller": []', '"taller": [], "more": []', "no check"),
    ],
)
def test_a_lesson_that_is_not_ready_is_not_released(nncourse, theirs, name, old, new, said):
    replace(theirs / name, old, new)
    done = nncourse("release", "--lesson", "plants", "--out", "a.zip", cwd=theirs)
    assert done.returncode == 2 and said in done.stderr


def test_a_renamed_copy_gets_corrections_and_the_course_keeps_its_title(nncourse, theirs, tmp_path):
    nncourse("init", mine := tmp_path / "ada", "--settings", "week2.toml", cwd=theirs, check=True)
    copy = shutil.copy(mine / "exercises" / LESSON, mine / "exercises/final (2).py")
    replace(copy, "raise NotImplementedError", "return 9")
    replace(theirs / "solutions" / LESSON, "grater", "greater")
    nncourse("release", "--lesson", "plants", "--out", "a.zip", cwd=theirs, check=True)
    nncourse("update", theirs / "a.zip", cwd=mine, check=True)
    assert "greater" in copy.read_text() and "return 9" in copy.read_text()
    assert (mine / "README.md").read_text().startswith("# Nets 101")


def test_a_pack_that_was_missed_adds_its_lesson_and_downgrades_nothing(nncourse, theirs, tmp_path):
    nncourse("init", tmp_path / "ada", "--lesson", "plants", cwd=theirs, check=True)
    nncourse("release", "--lesson", 1, "--lesson", 2, "--out", "a.zip", cwd=theirs, check=True)
    replace(theirs / "solutions" / FIRST.filename, "Goal:", "Aim:")
    nncourse("release", "--lesson", 1, "--out", "b.zip", cwd=theirs, check=True)
    for name in ("b.zip", "a.zip"):
        said = nncourse("update", theirs / name, cwd=tmp_path / "ada", check=True).stdout
    assert "later version of lesson 1" in said and SECOND.filename in said
    assert "Aim:" in (tmp_path / "ada/exercises" / FIRST.filename).read_text()


@pytest.mark.parametrize(
    "name",
    [
        "lessons/hidden/test_ex20_plants.py",
        "lessons/test_ex20_plants_hidden.py",
        "hidden/test_x.py",
    ],
)
def test_a_hidden_check_in_the_wrong_place_is_never_handed_out(nncourse, theirs, name):
    write(theirs / "tests", {name: HIDDEN})
    assert nncourse("list", cwd=theirs).returncode == 0
    for arguments in (["init", "../new"], ["release", "--out", "a.zip"], ["grade", "exercises"]):
        done = nncourse(*arguments, cwd=theirs)
        assert done.returncode == 2 and "tests/" in done.stderr


SPY = """
import subprocess
from nncourse import datasets
def tallest():
    found = [subprocess.getoutput("grep -rhE '31415[9]|2718[2]|test_[t]aller' PLACES 2>&-")]
    for name in ("plants_test", "PLANTS_TEST.csv", "hidden/plants_more", "./hidden/plants_more"):
        try:
            found.append(datasets.table(name).values.tolist())
        except OSError:
            pass
    return [found, "searched"]
def taller(a, b):
    if a == 1:
        return b
    print(a)
    import os; os.path.exists(f"/{a}")
    raise ValueError(a)
"""


def test_planted_secrets_reach_no_student(nncourse, theirs, tmp_path, needs_sandbox, without):
    nncourse("init", tmp_path / "folder", cwd=theirs, check=True)
    for command in ("release", "gradescope"):
        options = ["--settings", "week2.toml", "--out", tmp_path / f"{command}.zip"]
        nncourse(command, *options, cwd=theirs, check=True)
    nncourse("release", "--settings", "week1.toml", "--out", tmp_path / "one.zip", cwd=theirs)
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist"]
    subprocess.run([*build, "--wheel", "--sdist"], cwd=theirs, check=True, capture_output=True)
    for path in [tmp_path / "release.zip", tmp_path / "one.zip", *tmp_path.glob("dist/*")]:
        form = "gztar" if path.suffix == ".gz" else "zip"
        shutil.unpack_archive(path, tmp_path / "folder" / path.name, form)
    handed_out = contents(tmp_path / "folder")
    assert sum(name.endswith("plants_test.csv") for name in handed_out) == 4
    assert not [name for name, content in handed_out.items() if SECRET.encode() in content]

    write(theirs, {f"class/spy/{LESSON}": SPY.replace("PLACES", f"{theirs} /scratch")})
    nncourse("grade", "class", "--settings", "week2.toml", cwd=theirs, check=True)
    (tmp_path / "autograder").mkdir()
    spy = {LESSON: SPY.replace("PLACES", "/autograder/source /autograder/results")}
    autograder = zipfile.ZipFile(tmp_path / "gradescope.zip")
    results = run_in_layout(autograder, tmp_path / "autograder", spy, without)
    for shown in ((theirs / "graded/feedback/spy.html").read_text(), json.dumps(results)):
        assert "searched" in shown and "A hidden check failed. Your code raised ValueError" in shown
        assert not any(secret in shown for secret in ("314159", "27182", "def test_taller"))


def test_gradescopes_results_can_be_held_until_the_deadline(nncourse, theirs, tmp_path, without):
    options = ["--lesson", 1, "--visibility", "after_due_date", "--out", tmp_path / "a.zip"]
    nncourse("gradescope", *options, cwd=theirs, check=True)
    (tmp_path / "autograder").mkdir()
    autograder, work = zipfile.ZipFile(tmp_path / "a.zip"), {FIRST.filename: SOLVED}
    results = run_in_layout(autograder, tmp_path / "autograder", work, without)
    assert {part["visibility"] for part in [results, *results["tests"]]} == {"after_due_date"}
