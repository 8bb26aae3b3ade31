"""A class, code to mend, a design with tiers, a question and a written answer."""

import json

import numpy as np
import pytest
from classes import grade, marks
from toy import write

from nncourse import datasets
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.settings import Settings

FILE = "ex01_kinds.py"
SOLUTION = '''
class Tally:
    """Counts."""

    def __init__(self):
        self.total = 0

    def add(self, values):
        # BEGIN SOLUTION
        self.total += sum(values)
        return self
        # END SOLUTION


def halve(x):
    """Mend it."""
    # BEGIN SOLUTION
    return x / 2
    # INSTEAD
    # if x:
    #     return x // 2
    #
    # return x
    # END SOLUTION


def design():
    # BEGIN SOLUTION
    return 0.95
    # END SOLUTION


def which():
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def why():
    # BEGIN SOLUTION
    return "Because the weights all start equal."
    # END SOLUTION
'''
CHECKS = '''"""Kinds."""
from nncourse.checks import expect, task

HINTS = {"Tally": [], "halve": [], "design": [], "which": [], "why": []}
KINDS = {"which": "question", "why": "written"}

@task("Tally", points=2)
def test_tally(student):
    tally = student.Tally()
    assert tally.add([1, 2]).add([4]).total == tally.total == 7, "It forgets."

@task("halve", points=1)
def test_halve(student):
    assert student.halve(3) == 1.5, "Half of 3 is not 1."

@task("design", points=1)
def test_a_share(student):
    assert student.design() <= 1, "That is over budget."

@task("design", points=2, tier=True)
def test_first_tier(student):
    student.at_least("accuracy", student.design(), 0.8, "Reach 0.8.")

@task("design", points=3, tier=True)
def test_second_tier(student):
    student.at_least("top accuracy", student.design(), 0.9, "Reach 0.9.")

@task("which")
def test_which(student):
    expect.choice(student.which(), "b", {"a": "No: a is flat."})

@task("why")
def test_why(student, tmp_path):
    student.hand_in(student.why())
'''
VARIANTS = """
@wrong("Tally", "forgets")
class Forgetful(reference):
    def add(self, values):
        self.total = sum(values)
        return self
"""


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    files = {f"solutions/{FILE}": SOLUTION, f"tests/lessons/test_{FILE}": CHECKS}
    files |= {f"solutions/variants/{FILE}": VARIANTS, "data/SHA256SUMS": ""}
    with Launcher(Course(write(tmp_path_factory.mktemp("course"), files))) as launcher:
        yield launcher


def graded(launcher, source, **settings):
    options = Options(settings=Settings(**settings))
    lesson, answer = launcher.course.lessons[0], Answer(FILE, source.encode())
    result = grade_lesson(lesson, answer, launcher, options=options)
    return result, {task.name: task for task in result.tasks}


def test_the_solution_passes_and_every_stub_is_still_to_do(launcher):
    result, tasks = graded(launcher, SOLUTION)
    assert (result.score, result.max_score, result.next_task) == (9, 9, None)
    assert tasks["why"].text == "Because the weights all start equal."
    stub = launcher.course.lessons[0].issued
    assert "    if x:\n        return x // 2\n\n    return x\n" in stub
    for source in (stub, stub + "def which(): return 'a'"):
        _, tasks = graded(launcher, source)
        assert [tasks[name].status for name in ("Tally", "halve", "design")] == ["todo"] * 3
        assert "mend" in tasks["halve"].message


def test_changed_code_is_judged_and_an_unwritten_method_is_named(launcher):
    begun = launcher.course.lessons[0].issued.replace("= 0", "= 0.0").replace("// 2", "// 2.0")
    _, tasks = graded(launcher, begun)
    assert tasks["Tally"].status == "todo" and "Tally.add" in tasks["Tally"].message
    assert (tasks["halve"].status, tasks["halve"].message) == ("failed", "Half of 3 is not 1.")
    _, tasks = graded(launcher, SOLUTION.replace("sum(values)", "values.pop()"))
    assert "changed an argument" in tasks["Tally"].message
    assert tasks["Tally"].call == "Tally.add([1, 2])"


@pytest.mark.parametrize(
    ("value", "score", "message"),
    [(0.5, 1, "next tier: Reach 0.8"), (0.85, 3, "next tier: Reach 0.9"), (2, 0, "over budget")],
)
def test_a_design_earns_the_tiers_that_it_reaches(launcher, value, score, message):
    _, tasks = graded(launcher, SOLUTION.replace("0.95", str(value)))
    assert tasks["design"].score == score and message in tasks["design"].message


def test_a_question_is_explained_and_costs_nothing_unless_it_is_given_points(launcher):
    wrong = SOLUTION.replace('"b"', '" A) "')
    result, _ = graded(launcher, wrong)
    assert result.done and result.next_task.message == "No: a is flat."
    result, _ = graded(launcher, wrong, points={"kinds": {"which": 0.5}})
    assert (result.done, result.score, result.max_score) == (False, 9, 9.5)
    result, tasks = graded(launcher, SOLUTION.partition("def which")[0])
    assert (result.next_task, tasks["which"].status, tasks["why"].status) == (None, "todo", "todo")


def test_settings_move_points_and_thresholds(launcher):
    source = SOLUTION.replace("0.95", "0.85").replace("x / 2", "x")
    points = {"kinds": {"design": 1.5, "halve": 0}}
    result, _ = graded(launcher, source, points=points)
    assert (result.score, result.max_score) == (2.75, 3.5)
    lower, higher = ({"kinds": {"top accuracy": value}} for value in (0.84, 0.99))
    assert graded(launcher, source, points=points, thresholds=lower)[0].next_task is None
    assert "needs at least 0.99" in graded(launcher, source, thresholds=higher)[1]["design"].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[points.kinds]\nhalf = 1", "no task 'half'"),
        ("[points.kinds]\nhalve = -1", ">= 0"),
        ("[points.kind]\nhalve = 1", "no lesson 'kind'"),
        ("[thresholds.kinds]\nacuracy = 1", "measures nothing called 'acuracy'"),
        ("[thresholds.kinds]\naccuracy = nan", "thresholds"),
    ],
)
def test_a_slip_in_the_settings_is_named(launcher, tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        Settings.read(write(tmp_path, {"a.toml": text}) / "a.toml", launcher.course)


def test_a_written_answer_with_points_leaves_the_mark_blank_until_a_person_marks_it(launcher):
    root = launcher.course.root
    write(root, {f"class/ada/{FILE}": SOLUTION, "out/settings.toml": "[points.kinds]\nwhy = 2"})
    grade(root, lessons=None)
    assert marks(root / "out") == {"ada": ("graded", "")}
    write(root, {"out/overrides.csv": "student,lesson,task,points,reason\nada,kinds,why,1.5,Good"})
    grade(root, lessons=None)
    assert marks(root / "out") == {"ada": ("graded", "10.5")}


def test_a_student_is_told_that_a_written_answer_is_not_yet_in_their_mark(launcher, nncourse):
    root = write(launcher.course.root, {"week.toml": "[points.kinds]\nwhy = 2"})
    said = nncourse("check", "--exercises", "solutions", "--settings", "week.toml", cwd=root).stdout
    assert "why can add 2 points, once a person marks it." in said


def test_a_class_has_variants_and_mutants_and_a_changed_lesson_is_reported(launcher, nncourse):
    root = launcher.course.root
    said = nncourse("calibrate", "--seeds", 1, "--jobs", 1, cwd=root).stdout
    assert "| kinds | 1 | 0 | 0 | 7 |" in said and "Tally:" not in said
    (root / "solutions" / FILE).write_text(SOLUTION.replace("Mend it.", "Mend it, please."))
    assert "since it was calibrated" not in nncourse("stubs", cwd=root).stdout
    (root / "solutions" / FILE).write_text(SOLUTION.replace("0.95", "0.96"))
    assert "since it was calibrated (seeds, variants" in nncourse("stubs", cwd=root).stdout
    (root / "solutions" / FILE).write_text(SOLUTION)


def test_a_new_lesson_passes_at_once(nncourse, tmp_path):
    root = write(tmp_path, {f"solutions/{FILE}": SOLUTION, f"tests/lessons/test_{FILE}": CHECKS})
    assert "exercises/ex02_house_plants.py" in nncourse("new", "House plants", cwd=root).stdout
    stub, solution = (
        json.loads(nncourse("check", "2", "--json", *more, cwd=root).stdout)["score"]
        for more in ([], ["--exercises", "solutions"])
    )
    assert (stub, solution) == (0, 2)
    assert nncourse("calibrate", "2", "--seeds", 2, "--jobs", 1, cwd=root).returncode == 0
    for name in ("house_plants", "check", "../x", "a_hidden"):
        assert nncourse("new", name, cwd=root).returncode == 2


def test_models_may_take_images_and_sequences(tmp_path):
    checks = """
from nncourse.checks import models, task, training
USES_KERAS = True
HINTS = {"build": []}
@task("build", points=1)
def test_build(student, rng):
    for kind, shape in [("image", (6, 6, 1)), ("words", (9,))]:
        model, x = student.build(kind), rng.integers(0, 5, (8, *shape))
        models.expect_fresh(student, model, student.build(kind), shape)
        models.expect_optimizer(student, model, shape)
        models.expect_size(student, model, shape, 50)
        student.build(kind, x)
    training.expect_budget(student, parameters=100, rows=48)
"""
    answer = """
import keras
from keras import layers
def build(kind, x=None):
    shape, first = ((6, 6, 1), layers.Conv2D(1, 3))
    if kind == "words":
        shape, first = (9,), layers.Embedding(5, 2)
    model = keras.Sequential([keras.Input(shape), first, layers.Flatten(), layers.Dense(1)])
    model.compile("adam", "mse")
    if x is not None:
        model.fit(x, x.reshape(8, -1)[:, 0], epochs=3, verbose=0)
    return model
"""
    with Launcher(Course(write(tmp_path, {f"tests/lessons/test_{FILE}": checks}))) as launcher:
        for old, new, message in [
            ("", "", ""),
            ("(6, 6, 1)", "(6, 6, 3)", "does not accept samples of shape (6, 6, 1)"),
            ("Conv2D(1", "Conv2D(2", "53 parameters, over the budget of 50"),
            ("epochs=3", "epochs=4", "saw 64 rows, over the budget of 48"),
        ]:
            task = graded(launcher, answer.replace(old, new))[1]["build"]
            assert message in task.message and task.score == (not message)


CLEAN = "height,kind,count\n1.5,fern,3\n2.25,oak tree,4\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        "Plants of the garden,,\n,,\n" + CLEAN + ",,\n\n",
        "Plants\n\n" + CLEAN.replace("\n", ",\n"),
    ],
)
def test_a_csv_is_read_as_people_save_it(tmp_path, text):
    datasets.read_from(write(tmp_path, {"Plants_Train.CSV": text}))
    table = datasets.table("plants_train")
    assert table.to_dict("list") == {
        "height": [1.5, 2.25],
        "kind": ["fern", "oak tree"],
        "count": [3, 4],
    }
    assert datasets.arrays("plants_train")["count"].dtype == np.int64


@pytest.mark.parametrize("text", ['a,b\n1,"1,200.5"\n', "a;b\n1;1.200,5\n"])
def test_thousands_may_be_grouped(tmp_path, text):
    datasets.read_from(write(tmp_path, {"prices.csv": text}))
    assert datasets.arrays("prices")["b"].tolist() == [1200.5]
