"""The search for the one edit that mends a failed task."""

from itertools import chain, islice

import pytest
import toy

from nncourse.course import Course
from nncourse.judge import leads
from nncourse.judge.options import Options
from nncourse.reading.answer import Answer
from nncourse.worker.edits import Editor

LOOP = """\
def double(values):
    '''Twice each.'''
    # a comment, and a call on several lines
    out = list(
        [],
    )
    for value in values:
        out.append(value * 2)
    return out
"""


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    for limit in ("SEARCH_SECONDS", "SLOW_CHECK_SECONDS", "STOP_SECONDS"):
        monkeypatch.setattr(leads, limit, 30)


def graded(launcher, code, finds_leads=True):
    return toy.grade(launcher, code, options=Options(finds_leads=finds_leads))


@pytest.mark.parametrize(
    ("old", "new", "lead"),
    [
        ("value * 2", "value + 2", "Line 16: `+` is not the operator that `value + 2` needs."),
        ("value * 2", "value * 3", "Line 16: in `value * 3`, `3` is not the right number"),
        ("value * 2", "-value * 2", "Line 16: `-value` is the opposite"),
        ("value * 2", "value * 2 + 1", "Line 16: `1` has no place"),
        ("in values", "in len(values)", "Line 15: `values` should not go through `len`."),
        ("return out", "return values", "Line 17: in `return values`, `values` is not the var"),
        ("return out", "return out.copy", "Line 17: `out.copy` is never called."),
        ("(value * 2)", "(value * '2')", "Line 16: in `value * '2'`, `'2'` is in quotes"),
    ],
)
def test_the_place_of_a_slip_is_found(toy_launcher, old, new, lead):
    assert graded(toy_launcher, LOOP.replace(old, new)).tasks[0].message.startswith(lead)


@pytest.mark.parametrize(
    ("call", "words"),
    [("sum(axis=1)", "drops its axis"), ("sum(axis=2, keepdims=True)", "`axis=2` does harm")],
)
def test_a_lost_axis_is_told_from_a_wrong_one(toy_launcher, call, words):
    code = f"def square(x):\n    t = np.full((1, x), x).{call}\n    return int(t[0, 0])"
    code += "\nimport numpy as np"
    lead = graded(toy_launcher, code).tasks[1].message.partition("\n")[0]
    assert words in lead and lead.endswith(leads.PROOF)


def test_a_lead_changes_nothing_but_the_words_of_its_task(toy_launcher):
    code = "def double(values):\n    print('hi')\n    return [3 * v for v in values]"
    plain, led = graded(toy_launcher, code, False), graded(toy_launcher, code)
    assert plain.tasks[0].message == "It is not twice as much."
    assert led.tasks[0].message.endswith(f"{leads.PROOF}\nIt is not twice as much.")
    led.tasks[0].message = plain.tasks[0].message
    assert led == plain


def test_there_is_no_lead_when_no_one_edit_is_enough(toy_launcher):
    result = graded(toy_launcher, "def double(values):\n    return [str(values)]")
    assert result.tasks[0].message == "It is not twice as much."


def test_a_refused_import_is_not_blamed_on_the_line_that_needs_it(toy_launcher):
    result = graded(toy_launcher, "import rich\ndef square(x):\n    return rich.wrap(x) * x")
    said = result.tasks[1].message
    assert "cannot import 'rich'" in said and leads.PROOF not in said


def test_a_negative_number_is_changed_but_never_wrapped():
    editor = Editor("def f(x):\n    return g(-1, x)", 0)
    edits = list(chain(editor.simplest(), editor.others()))
    assert any("g((1), x)" in edit.lines[-1] for edit in edits)
    assert not any("`-1` must be inside a list" in edit.words for edit in edits)


def test_a_missing_length_is_named_alike_where_the_code_calls_len_elsewhere():
    editor = Editor("def f(x, y):\n    return len(x) + y")
    said = [edit.words for edit in editor.others() if "(len((y)))" in edit.lines[-1]]
    assert said == ["in `len(x) + y`, `y` is used itself, where its length is needed."]


def test_an_edit_that_never_ends_is_passed_over(toy_launcher):
    code = "def square(x):\n    n = 0\n    while n < x:\n        n += 1\n    return n + n"
    result = graded(toy_launcher, code)  # on the way, `n += 1` is left out
    assert toy.statuses(result) == ["passed", "failed", "passed"]
    assert leads.PROOF in result.tasks[1].message


def test_an_edit_that_ends_the_worker_costs_nothing(toy_launcher):
    code = "import ctypes\ndef square(x):\n    if x < 0: ctypes.string_at(0)\n    return 'a'"
    assert graded(toy_launcher, code) == graded(toy_launcher, code, False)


def test_an_edit_is_fenced_in_like_the_code_that_it_came_from(toy_launcher):
    (path := toy_launcher.course.root / "nine.txt").write_text("9")
    code = f"def square(x):\n    if x < 0: return int(open({str(path)!r}).read())\n    return 'a'"
    assert graded(toy_launcher, code).tasks[1].message == "It is not the square."


def test_the_search_ends_with_its_allowance(toy_launcher, monkeypatch):
    monkeypatch.setattr(leads, "SEARCH_SECONDS", 0)
    result = graded(toy_launcher, LOOP.replace("value * 2", "value + 2"))
    assert result.tasks[0].message == "It is not twice as much."


def test_every_solution_can_be_edited_and_each_edit_names_one_of_its_lines():
    course = Course.installed()
    for lesson in course.lessons:
        for statement in Answer.read(course.solutions / lesson.filename).statements:
            if set(statement.names) & set(lesson.tasks):
                editor = Editor(statement.code)
                edits = chain(editor.simplest(), editor.of_names(), islice(editor.others(), 100))
                lines = {edit.line for edit in edits}
                assert lines and lines <= set(range(1, statement.code.count("\n") + 2))
