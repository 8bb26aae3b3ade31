"""Whole class runs, through the real judge, on a course of two tiny lessons."""

import json
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from html import unescape

import psutil
import pytest
from classes import (
    NEGATE,
    NNCOURSE,
    SIGNS,
    SUMS,
    SUMS_CHECKS,
    command,
    grade,
    is_alive,
    make_course,
    marks,
    rows,
    sums,
)
from toy import notebook, write

from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.grading import ClassRun
from nncourse.errors import UsageError


@pytest.fixture
def root(tmp_path):
    return make_course(tmp_path / "course")


@contextmanager
def started(arguments, folder):
    quiet = subprocess.DEVNULL
    process = psutil.Popen(arguments, cwd=folder, stdout=quiet, stderr=quiet)
    try:
        yield process
    finally:
        kill_with_children(process)
        process.wait()


def kill_with_children(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def saved(out):
    return len(list(out.glob("verdicts/*.json")))


@pytest.fixture(scope="module")
def graded(tmp_path_factory, needs_sandbox):
    """A class with one of everything, graded once by the command in a sandbox."""
    root = make_course(tmp_path_factory.mktemp("course"))
    noisy = "print('<script>x</script>\\x1b[2J'); raise ValueError('<img src=x>')"
    write(
        root / "class",
        {
            f"right/{SUMS}": "\ufeff" + sums().replace("\n", "\r\n"),
            "right/ex02_signs.ipynb": notebook(NEGATE),
            f"helped/{SUMS}": "from mine import TWO\n" + sums("return TWO * a"),
            "helped/mine.py": "TWO = 2",
            f"wrong/{SUMS}": sums("return a + 2"),
            f"wrong too/{SUMS}": sums("return a * a"),
            f"hanging/{SUMS}": sums("while True: pass"),
            f"crashing/{SUMS}": sums("os._exit(0)"),
            "missing/essay.pdf": "",
            "damaged.zip": "PK",
            f"=1+1<script>\x1b[2J/{SUMS}": sums(noisy),
            "stray.txt": "",
        },
    )
    book = "Student,ID,SIS Login ID,Week 1 (5)\nPoints Possible,,,10\n"
    book += "Right,1,right,\nDamaged,2,damaged,\nAway,3,away,\nWrong,4,wrong,\n"
    write(root, {"book.csv": book, "out/settings.toml": "[lessons]\nsums = 80\nsigns = 20"})
    run = command(root, "grade", "class", "--out", "out", "--gradebook", "book.csv", "--jobs", "2")
    assert run.returncode == 0, run.stderr
    return root, run.stdout


def test_each_student_gets_exactly_the_mark_earned(graded):
    assert marks(graded[0] / "out") == {
        "right": ("graded", "100"),
        "helped": ("graded", "80"),
        "wrong": ("graded", "20"),
        "wrong_too": ("graded", "20"),
        "hanging": ("graded", "20"),
        "crashing": ("graded", "20"),
        "1_1_script": ("graded", "20"),
        "missing": ("graded", "0"),
        "damaged": ("refused", ""),
        "Away_3": ("absent", ""),
    }
    assert "stray.txt" in graded[1] and "damaged (refused)" in graded[1]


def test_the_upload_is_blank_where_there_is_no_mark(graded):
    lines = (graded[0] / "out/upload.csv").read_text().splitlines()
    assert [line.rpartition(",")[2] for line in lines[2:]] == ["10", "", "", "2"]
    refused = json.loads((graded[0] / "out/results/damaged.json").read_bytes())
    assert (refused["format"], refused["score"], refused["mark"]) == (1, None, None)


def test_names_and_output_stay_text(graded):
    out = graded[0] / "out"
    assert rows(out)["1_1_script"]["name"] == "'=1+1<script>"
    for page in ("class.html", "feedback/1_1_script.html"):
        text = (out / page).read_text(encoding="utf-8")
        assert "&lt;script&gt;" in text and "&lt;img" in text
        own_scripts = 1 if page == "class.html" else 0
        assert text.count("<script") == own_scripts and "<img" not in text
    assert "\x1b" not in graded[1]


@pytest.mark.parametrize("student", ["wrong", "helped"])
def test_the_command_on_the_class_page_reproduces_a_verdict(graded, student):
    root = graded[0]
    page = (root / "out/class.html").read_text(encoding="utf-8")
    stored = json.loads((root / f"out/results/{student}.json").read_bytes())
    typed = unescape(re.search("<pre>nncourse (check .*?)</pre>", page)[1])
    for word, meant in (("STUDENT", student), ("LESSON", "sums"), ("SEED", stored["seed"])):
        typed = typed.replace(word, str(meant))
    again = json.loads(command(root, *shlex.split(typed), "--json").stdout)
    assert again["lessons"] == stored["lessons"][:1]


def test_the_example_class_is_graded_as_its_files_suggest(tmp_path, course):
    example = course.root / "examples/class"
    given = {"settings": example / "settings.toml", "gradebook": example / "gradebook.csv"}
    folder = OutputFolder(tmp_path)
    ClassRun(
        course=course, download=example / "submissions", folder=folder, sandboxed=False, **given
    ).run()
    unfinished = {}
    for path in tmp_path.glob("results/*.json"):
        result = json.loads(path.read_bytes())
        tasks = [task for lesson in result["lessons"] for task in lesson["tasks"]]
        lost = [task["name"] for task in tasks if task["score"] < task["max_score"]]
        unfinished[path.stem] = lost or result["status"]
    assert unfinished == {
        "kingada_101": "graded",
        "okaforben_102": ["predict"],
        "mullerzoe_103": ["update", "train"],
        "leekim_104": ["predict", "train", "sigmoid_unit"],
        "novakemil_105": "refused",
        "Silva_Rui_106": "absent",
    }


def test_only_what_changed_is_graded_again_and_overrides_survive(root):
    out = root / "out"
    write(root / "class", {f"ada/{SUMS}": sums("return a"), f"bob/{SUMS}": sums(), "cy.zip": ""})
    write(root / "class", {f"bob/{SIGNS}": NEGATE})
    assert grade(root, lessons=None).newly_graded == 3
    seed = (out / "seed.txt").read_text()
    with (out / "overrides.csv").open("a") as overrides:
        overrides.write("ada,sums,double,1.5,Close\ncy,sums,,4,On paper\ncy,signs,,1,On paper\n")
    assert grade(root, lessons=None).newly_graded == 0
    write(root / "class", {f"bob/{SUMS}": sums("return 0")})
    assert grade(root, lessons=None).newly_graded == 1
    write(root, {f"tests/lessons/test_{SUMS}": SUMS_CHECKS.replace("points=1", "points=2")})
    assert grade(root, lessons=None).newly_graded == 2
    write(root, {"data/table.txt": "2"})
    assert grade(root, lessons=None).newly_graded == 3
    assert marks(out) == {"ada": ("graded", "3.5"), "bob": ("graded", "4"), "cy": ("refused", "5")}
    assert (out / "seed.txt").read_text() == seed

    (root / "class/bob").rename(root / "bob")
    assert "bob" in grade(root, lessons=None).notes[0]
    assert (out / "former/bob.json").exists() and not (out / "results/bob.json").exists()


@pytest.mark.parametrize(("deaths", "outcome"), [(2, ("graded", "4")), (3, ("ungraded", ""))])
def test_a_judge_that_dies_is_retried_and_never_gives_a_zero(root, deaths, outcome):
    dying = f"""
@task("add", points=0)
def test_on_an_unreliable_machine(student):
    import os
    with open({str(root / "deaths")!r}, "ab") as log:
        if log.tell() < {deaths}:
            os.write(log.fileno(), b"x")
            os._exit(1)
"""
    write(root, {f"tests/lessons/test_{SUMS}": SUMS_CHECKS + dying, f"class/ada/{SUMS}": sums()})
    run = command(root, "grade", "class", "--out", "out", "--lesson", "sums", "--no-sandbox")
    assert (run.returncode, marks(root / "out")) == (deaths - 2, {"ada": outcome})
    grade(root)
    assert marks(root / "out") == {"ada": ("graded", "4")}


def slow_class(root, size):
    """Everyone's answer differs, takes a moment, and is right for the even-numbered."""
    answers = {n: sums(f"time.sleep(0.2); return {2 + n % 2} * a  # {n}") for n in range(size)}
    write(root / "class", {f"s{n}/{SUMS}": answer for n, answer in answers.items()})
    return {f"s{n}": ("graded", "1" if n % 2 else "4") for n in range(size)}


def test_a_killed_run_resumes_and_leaves_no_process_behind(root):
    expected = slow_class(root, 8)
    options = ["--out", "out", "--lesson", "sums", "--no-sandbox", "--jobs", "1"]
    with started([*NNCOURSE, "grade", "class", *options], root) as run:
        wait_until(lambda: saved(root / "out") >= 2)
        children = run.children(recursive=True)
        run.kill()
    wait_until(lambda: not any(map(is_alive, children)))
    before = saved(root / "out")
    assert 0 < grade(root).newly_graded == 8 - before
    assert marks(root / "out") == expected


def test_a_cluster_that_loses_a_worker_gives_the_local_results(root, tmp_path):
    pytest.importorskip("distributed")
    expected = slow_class(root, 14)
    grade(root, seed=5, jobs=2)
    elsewhere = write(tmp_path / "elsewhere", {"no course here": ""})
    dask, contact = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    loopback += ["--scheduler-file", str(contact)]
    with ExitStack() as stack:
        stack.enter_context(started([*dask, "scheduler", "--port", "0", *loopback], tmp_path))
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = [*dask, "worker", *loopback, "--nthreads", "2", "--no-nanny"]
        workers = [stack.enter_context(started(worker, elsewhere)) for _ in range(2)]
        options = ["--lesson", "sums", "--no-sandbox", "--seed", "5", "--scheduler", address]
        run = stack.enter_context(started([*NNCOURSE, "grade", "class", *options], root))
        wait_until(lambda: saved(root / "graded") and any(w.children() for w in workers))
        kill_with_children(next(worker for worker in workers if worker.children()))
        assert saved(root / "graded") < len(expected)
        assert run.wait(180) == 0
        assert marks(root / "graded") == expected
        for local in (root / "out/results").iterdir():
            assert (root / "graded/results" / local.name).read_bytes() == local.read_bytes()

        hidden = "from nncourse import datasets\nfrom nncourse.checks import task\n"
        hidden += '@task("add")\ndef test_more(student):\n'
        hidden += '    assert student.add(1, 1) == datasets.arrays("hidden/sums")["total"][0]\n'
        write(root, {f"tests/hidden/test_{SUMS}": hidden, "data/hidden/sums.csv": "total\n3\n"})
        grade(root, jobs=None, scheduler=address)
        assert (marks(root / "out")["s0"], marks(root / "out")["s1"][1]) == (("graded", "3"), "0")


@pytest.mark.parametrize(
    ("files", "out", "message"),
    [
        ({"class/notes.txt": ""}, "out", "holds no submissions"),
        ({f"class/ada/{SUMS}": ""}, "class/out", "overlap"),
        ({f"class/ada/{SUMS}": "", "out/grades.csv": "mine"}, "out", "would be overwritten"),
        ({f"class/ada/{SUMS}": "", "out/seed.txt": "x"}, "out", "is damaged"),
    ],
)
def test_misuse_stops_the_run_and_changes_nothing(root, files, out, message):
    write(root, files)
    with pytest.raises(UsageError, match=message):
        grade(root, folder=OutputFolder(root / out))
    assert {name: (root / name).read_text() for name in files} == files
