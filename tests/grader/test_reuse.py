"""A save that does not touch training trains nothing, and its verdict is that of `--no-cache`."""

import shutil
from unittest import mock

import pytest
import toy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nncourse.checks.record import Record
from nncourse.course import Course
from nncourse.judge.marking import Marking
from nncourse.judge.options import Options
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.student.checking import Checker

CHECKS = '''
"""A toy."""
from nncourse.checks import task

HINTS = {"other": ["a", "b"], "rate": ["a", "b"], "train": ["a", "b"], "retrain": ["a", "b"]}

@task("other", points=1)
def test_other(student):
    assert student.other() == 1, "It is not 1."

@task("rate", points=1)
def test_rate(student):
    assert student.rate() > 0, "It is not positive."

@task("train", points=2, training=True)
def test_train(student):
    student.at_least("score", student.train(), 2, "Too low.")

@task("retrain", points=4, training=True)
def test_retrain(student):
    student.at_least("second score", student.retrain(), 2, "Too low.")
'''
# For each part of the file, what a save may make of it. The first of each is right.
PARTS = {
    "top": [
        "",
        "# a comment\n\n",
        '"""A docstring."""',
        "np.ones = lambda n: np.zeros(n)",
        "open('rate.txt', 'w').close()",
        "print(",
    ],
    "data": ["RATES = [2]", "RATES = [1]", "RATES = [2]  # as before", "RATES = list(range(3))"],
    "helper": [
        "def last(values): return values[-1]",
        "def last(values):\n    'The last.'\n    return values[-1]",
        "def last(values): return values[-1] - 1",
        "def last(values, seen=[]):\n    seen.append(0)\n    return values[-1] + 3 - len(seen)",
        "@functools.cache\ndef two(): return 2\ndef last(values): return two()",
        "@functools.cache\ndef two(): return 1\ndef last(values): return two()",
        "class Box:\n    size = 2\ndef last(values): return Box().size",
        "from tools import last",
    ],
    "other": [
        "def other(): return 1",
        "def other(): raise NotImplementedError",
        "def other():\n    print('hello')\n    return 2",
        "def other():\n    RATES.append(1)\n    return 1",
        "def other():\n    global RATES\n    RATES = [1]\n    return 1",
        "def other(): return last([0]) and last([0]) and 1 or 1",
        "def other():\n    np.ones = lambda n: np.zeros(n)\n    return 1",
        "def other():\n    open('rate.txt', 'w').close()\n    return 1",
        "def other():\n    Box.size = 1\n    return 1",
    ],
    "rate": ["def rate(): return last(RATES)", "def rate(): return -1", "def rate(): return 2"],
    "train": [
        "def train(): return rate() * np.ones(1)[0]",
        "def train(): return globals()['ra' + 'te']()",
        "def train(): return 1 if os.path.exists('rate.txt') else rate()",
        "def train():\n    RATES.append(1)\n    return 2",
        "def train(): return other() + 1",
        "def train(): return 1 / 0",
    ],
    "retrain": ["def retrain(): return RATES[-1]", "def retrain(): return train()"],
    "tools": ["def last(values): return 2", "def last(values): return 1"],
}
RIGHT = {part: options[0] for part, options in PARTS.items()}
EDITS = st.sampled_from([(part, text) for part, texts in PARTS.items() for text in texts])


def edit(part, index):
    return part, PARTS[part][index]


@pytest.fixture(scope="module")
def toy_launcher(tmp_path_factory):
    course = toy.make_course(tmp_path_factory.mktemp("course"))
    course.lessons[0].checks.write_text(CHECKS)
    with Launcher(Course(course.root)) as launcher:
        yield launcher


def check(launcher, parts, use_cache=True):
    """The verdict, and the checks that really ran."""
    source = "\n".join(text for part, text in parts.items() if part != "tools")
    helpers = {"tools.py": parts["tools"].encode()}
    answer = Answer("ex01_toy.py", f"import functools, os, numpy as np\n{source}".encode(), helpers)
    with (
        mock.patch.object(Marking, "_finding", autospec=True, side_effect=Marking._finding) as run,
        # The search for an edit has a time limit, so its words can differ between two runs.
        mock.patch("nncourse.judge.marking.with_leads", lambda outcomes, *_: outcomes),
    ):
        checker = Checker(launcher, use_cache=use_cache)
        result = checker.answer(launcher.course.lessons[0], answer, Options())
    return result, {call.args[2] for call in run.call_args_list}


@settings(max_examples=25)
@given(st.lists(EDITS, max_size=3), st.lists(EDITS, min_size=1, max_size=3))
@example([], [edit("other", n) for n in (3, 0, 4, 0, 6)])  # it fails only after `other` has run
@example([edit("helper", 3)], [edit("other", 5)])
@example([edit("helper", 4)], [edit("helper", 5)])
@example([edit("helper", 6)], [edit("other", 8)])
@example([edit("helper", 7)], [edit("tools", 1)])
@example([edit("train", 1)], [edit("helper", 2)])
@example([edit("train", 2)], [edit("other", 7)])
@example([edit("train", 3)], [edit("other", 2)])  # `retrain` fails only after `train` has run
def test_after_any_edits_the_verdict_is_that_of_a_fresh_run(toy_launcher, start, edits):
    shutil.rmtree(toy_launcher.course.state, ignore_errors=True)
    check(toy_launcher, parts := RIGHT | dict(start))
    for part, text in edits:
        parts[part] = text
        assert check(toy_launcher, parts)[0] == check(toy_launcher, parts, use_cache=False)[0]


@pytest.mark.parametrize(
    "start, change, trained",
    [
        ([], edit("top", 1), set()),
        ([], edit("top", 2), set()),
        ([], edit("helper", 1), set()),
        ([], edit("other", 2), set()),
        ([edit("data", 1)], edit("other", 2), set()),  # a missed threshold is not tried again
        ([], edit("helper", 2), {"test_train"}),
        ([], edit("data", 3), {"test_train", "test_retrain"}),
    ],
)
def test_only_what_an_edit_reaches_is_trained_again(toy_launcher, start, change, trained):
    shutil.rmtree(toy_launcher.course.state, ignore_errors=True)
    check(toy_launcher, parts := RIGHT | dict(start))
    assert check(toy_launcher, parts | dict([change]))[1] == {"test_other", "test_rate", *trained}


def test_in_a_keras_lesson_fit_runs_again_only_if_something_could_change_it(course, tmp_path):
    for folder in ("tests/lessons", "exercises", "data"):
        shutil.copytree(course.root / folder, tmp_path / folder)
    own = Course(tmp_path)
    lesson = own.lesson("boston")
    source = (course.solutions / lesson.filename).read_text()

    def grade(text):
        with mock.patch.object(Record, "hear", autospec=True, side_effect=Record.hear) as heard:
            result = Checker(launcher).answer(
                lesson, Answer(lesson.filename, text.encode()), Options()
            )
        return result, heard.called

    with Launcher(own) as launcher:
        first, has_trained = grade(source)
        assert first.done and has_trained
        assert grade(f"# A comment.\n{source}\ndef experiment(): pass") == (first, False)
        question = next(iter(lesson.kinds))
        assert not grade(f"{source}\ndef {question}(): return 'z'")[1]
        assert grade(f"{source}\ndef {question}(): keras.config.set_epsilon(0.1)")[1]
