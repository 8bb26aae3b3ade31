"""What is kept of a module or a notebook, and what is left out."""

import contextlib
import json
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncourse.course import Course
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Unreadable
from nncourse.reading.program import Program
from nncourse.reading.statements import Broken, Statement

COURSE = Course.installed()
MNIST = COURSE.lesson("mnist")
SOLUTION = (COURSE.solutions / MNIST.filename).read_text()


def value_of(program):
    names = {}
    for piece in program.needed:
        exec(piece.text, names)
    return names["f"]()


def module(source):
    return Program(Answer("a.py", dedent(source).encode()), ["f"])


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    return Program(Answer("a.ipynb", json.dumps({"cells": cells}).encode()), ["f"])


@pytest.mark.parametrize(
    "source",
    [
        "def f(): return 0\ndef f(): return 7",
        "def f(): return 7\nf = f()",
        "import math\ndef f(): return 7\nf = math.floor(2.5) + 1",
        "import math\ndef f(): return math.floor(7.5)\nmath = [1, 2]",
        "import functools\ndef f(a): return a\nf = functools.partial(f, 7)",
        "def f(): return 0\ndef g(): return 7\nf = g",
        "def f(): return f.n\nf.n = 7",
        "def f(): return 7\nfor f in range(3): pass",
        "def f(): return 7\nwhile True: pass\nraise SystemExit",
        "def f(): return 7\nif __name__ == '__main__':\n    f = 1 / 0",
        "def f(): return 7\nprint(f(\n",
        "def f(:\n    pass\ndef f(): return 7",
        "def f(): raise NotImplementedError\nf = lambda: 7",
        "def f(): return 6\nold = f\ndef f(): return old() + 1",
        "A = 7; B = A; A = 1 / 0\ndef f(): return B",
        "A = 3\nA += 4\ndef f(): return A",
        "def f(): return sum(T)\nT = []\nfor n in (3, 4): T.append(n)",
        "T = {}\nT['a'] = 7\ndef f(): return T['a']",
        "def setup():\n    global A\n    A = 7\nsetup()\ndef f(): return A",
        "def fill(t): t.append(7)\nT = []\nfill(T)\ndef f(): return T[0]",
        "try:\n    import g\nexcept ImportError:\n    g = abs\ndef f(): return g(-7)",
        "from math import *\ndef f(): return floor(7.5)",
        "import os.path\nimport os\nos.abort()\ndef f(): return len(os.path.join('abc', 'def'))",
        "def g(): return 7\ndef f(): return globals()['g']()",
        "x = 1 / 0\ndef f():\n    x = 7\n    return x",
        "import functools\n@functools.cache\ndef f(é='é'): return 7",
        "A = 7\nclass C:\n    b = A\ndef f(): return C.b",
        "from __future__ import annotations\ndef f(): return 7",
        "\ufeffdef f():\r\n    return 7\r\n",
        "\x0c\ndef f():\n\treturn 7",
    ],
)
def test_a_task_gets_what_it_needs_and_nothing_else(source):
    assert value_of(module(source)) == 7


def test_what_is_left_out_is_said():
    assert module("def f(): return 7\nprint(f())").notes == [
        "Not run, as no task depends on it: a.py:2."
    ]


def test_a_notebooks_magics_and_scratch_cells_are_left_out():
    program = notebook(
        "%matplotlib inline\n!pip install keras\nimport math",
        "%%bash\nexit 1",
        "%%time\ndef f():\n    return (math.floor(17.5)\n        %ten)",
        "math.floor?",
        "%time ten = 10",
        "f(",
    )
    assert value_of(program) == 7
    assert program.definition("f").place == "a.ipynb, cell 3, line 2"


def test_a_notebook_may_hold_whatever_pythons_json_writes():
    cell = {"cell_type": "code", "source": "def f(): return 7  # \ud83d", "outputs": [float("nan")]}
    assert value_of(Program(Answer("a.ipynb", json.dumps({"cells": [cell]}).encode()), ["f"])) == 7


@pytest.mark.parametrize("name, content", [("a.py", "é".encode("utf-16")), ("a.ipynb", b"{")])
def test_a_file_that_cannot_be_read_says_so(name, content):
    with pytest.raises(Unreadable, match="Save it again"):
        Program(Answer(name, content), ["f"])


@pytest.mark.parametrize("source", ["a = 1\n" * 4000, "a = (\n" * 4000, "#" * 600_000], ids=len)
def test_a_file_past_a_limit_is_refused(source):
    with pytest.raises(Unreadable, match="holds over"):
        module(source)


@given(st.sampled_from(MNIST.tasks), st.sampled_from(["(", "'", '"""', "]", "if x", " = =", "\0"]))
def test_a_syntax_error_spoils_only_its_own_task(task, damage):
    at = SOLUTION.index("    # END SOLUTION", SOLUTION.index(f"def {task}("))
    damaged = f"{SOLUTION[:at]}    {damage}\n{SOLUTION[at:]}"
    program = Program(Answer("a.py", damaged.encode()), MNIST.tasks)
    kinds = {name: type(program.definition(name)) for name in MNIST.tasks}
    assert kinds == dict.fromkeys(MNIST.tasks, Statement) | {task: Broken}


def test_a_line_that_slipped_out_of_its_function_is_blamed_on_it():
    broken = module("def f():\n    x = 7\nreturn x\n").definition("f")
    assert (broken.place, type(broken)) == ("a.py:3", Broken)


@given(st.lists(st.sampled_from([*SOLUTION.splitlines(), "@", "\\", "else:", "global x"])))
def test_any_jumble_of_lines_can_be_read(lines):
    with contextlib.suppress(Unreadable):
        program = Program(Answer("a.py", "\n".join(lines).encode()), MNIST.tasks)
        assert set(program.needed) <= set(program.pieces)


def test_only_imported_files_beside_an_answer_are_gathered(tmp_path):
    files = {
        "a.py": "import numpy, tools as t\nfrom maths.deep import g",
        "tools.py": "import more",
        "more.py": "",
        "maths/deep.py": "",
        "numpy.py": "",
        "notes.py": "",
    }
    (tmp_path / "maths").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert set(Answer.read(tmp_path / "a.py").helpers) == {"tools.py", "more.py", "maths/deep.py"}
