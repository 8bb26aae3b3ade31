"""A file means what Python, or IPython, says that it means; and scratch work is cut short."""

import contextlib
import json
import subprocess
import sys

import nbformat
import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st
from jupyter_client.manager import start_new_kernel

from nncourse.course import Course
from nncourse.judge.options import Options
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Unreadable
from nncourse.settings import Settings

COURSE = Course.installed()
MNIST = COURSE.lesson("mnist")
SOLUTION = (COURSE.solutions / MNIST.filename).read_text()
TELL = "def tell():\n    return f() == 7 or f()\n"
STUB = "def tell():\n    raise NotImplementedError\n"


def said(result):
    return "\n".join([result.tasks[2].message, *result.notes])


@pytest.mark.parametrize(
    "source",
    [
        "def f(): return 0\ndef f(): return 7",
        "def f(): return 7\nf = f()",
        "def f(): return 7\ntell = [tell()]\ntell.append(1)",
        "import math\ndef f(): return math.floor(7.5)\nmath = [1, 2]",
        "def f(): return sum([3, 4])\nsum = 7",
        "import numpy as np\ndef f(): return np.array(7.5).astype(int)\nint = 3",
        "def g(x): return x\ndef f(): return max(7, 1, key=g)\ng = 0.5",
        "def g(): return 7\ng = g()\ndef f(): return g",
        "max = 7\ndef f(): return max",
        "import time\ntime = 7\ndef f(): return time",
        "import functools\ndef f(a): return a\nf = functools.partial(f, 7)",
        "def f(): return f.n\nf.n = 7",
        "def f(): return 7\nfor f in range(3): pass",
        "def f(): return 7\nwhile True: pass\nraise SystemExit",
        "def f(): return 7\nwhile True:\n    try: sum(range(99))\n    except Exception: pass",
        "def f(): return 7\nimport threading\nthreading.Event().wait()",
        "def f(): return 7\nif __name__ == '__main__':\n    f = abs",
        "def f(): return 7\nprint(f(\n",
        "def f(:\n    pass\ndef f(): return 7",
        "def f(): return 7\n" + STUB,
        "A = 7; B = A; A = 1 / 0\ndef f(): return B",
        "import numpy as np\ndef f(): return np.abs(-7)\nimport nunpy as np\nsize = np.abs(f",
        "import math, torch, numpy as np\ndef f(): return np.abs(math.floor(-7))",
        "import numpy as np\nnp.seven = 7\ndef f(): return np.seven",
        "import matplotlib.pyplot as plt\nimport matplotlib\nf = lambda: matplotlib.pyplot and 7",
        "import sys\nsys.setrecursionlimit(5000)\nf = lambda n=2000: f(n - 1) if n else 7",
        "import os\nos.abort()\ndef f(): return len(os.path.join('abc', 'def'))",
        "import time\nT = 7\n" + "T += time.sleep(19) or 1\n" * 30 + "def f(): return T",
        "from __future__ import annotations\ndef f() -> Missing: return 7",
        "\x0c\ndef f():\r\n\treturn 7",
        "get_ipython().run_cell_magic('time', '', 'def f(): return 7\\n')",
        pytest.param("def f(): return 7" + " + 0" * 2500, id="a long sum"),
    ],
)
def test_right_work_passes_whatever_is_round_it(toy_launcher, source):
    assert toy.grade(toy_launcher, TELL + source).next_task is None


@pytest.mark.parametrize(
    "cells",
    [
        ["%matplotlib inline\n!pip install keras\nimport math", "f = lambda: math.floor(7.5)"],
        ["%%time\ndef f():\n    return (17\n        %ten)", "%time ten = 10", "f?", "f("],
        ["%%capture\n!ls\ndef f(): return 7", "%%bash\nexit 1"],
        ["\n  def f():\n      return 7"],
        ["def f():\n    display(7)\n    seven = %time 7\n    return seven"],
        ["%%writefile mine.py\ndef f(): return 7", "from mine import f"],
        ["%%writefile mine.py\ndef f(): return 7", "%run mine.py"],
        ["%pylab inline", toy.RIGHT, TELL, "def f(): return np.abs(floor(-7))"],
        ["if __name__ == '__main__':\n    def f(): return 7"],
    ],
)
def test_a_cell_means_what_ipython_makes_of_it(toy_launcher, cells):
    assert toy.grade_notebook(toy_launcher, toy.RIGHT, TELL, *cells).next_task is None


@pytest.mark.parametrize(
    ("cells", "words", "place"),
    [
        (["T = 1 / 0", "def tell(): return T"], "ZeroDivisionError", "cell 2, line 1"),
        (["\n\n!ls\nT = (1", "def tell(): return T"], "never closed", "cell 2, line 4"),
        (["%%time\nT = 1\nT = U = 1 / 0", "def tell(): return U"], "ZeroDiv", "cell 2, line 3"),
        (["def tell():\n    x = True\nreturn x"], "outside function", "cell 2, line 3"),
        ([STUB, "def tell()\n    return True"], "SyntaxError", "cell 3, line 1"),
        (["def tell()\n    return True", STUB], "SyntaxError", "cell 2, line 1"),
        ([STUB, "# Mine\ndef tell(): return True"], "Markdown cell", "cell 3"),
        (["import torch", "def tell(): return torch"], "pandas, scipy, sklearn", "cell 2, line 1"),
        (["def tell(): import rich"], "pandas, scipy, sklearn", "cell 2, line 1"),
        (
            ["T = 1", "def tell(): return T == 1", "for T in (0, 2): pass"],
            "cell 4, line 1",
            "cell 3, line 1",
        ),
        (["import time\nT = time.sleep(9)", "def tell(): return T"], "cut short", "cell 2, line 2"),
        (
            ["T = []\nwhile 1: T[:] = [1]", "def tell(): return T"],
            "cell 2, line 2",
            "cell 3, line 1",
        ),
        (["def tell(): return open('data.csv')"], "empty folder", "cell 2, line 1"),
        ([f"def tell(): return open({__file__!r})"], "empty folder", "cell 2, line 1"),
    ],
)
def test_a_task_is_told_what_spoiled_it(toy_launcher, cells, words, place):
    others = toy.RIGHT.partition("def tell")[0]
    result = toy.grade_notebook(toy_launcher, others, *cells)
    assert toy.statuses(result) == ["passed", "passed", "failed"]
    assert words in result.tasks[2].message
    assert result.tasks[2].location.endswith(place)


def test_once_the_files_time_is_spent_only_definitions_and_assignments_run(toy_launcher):
    code = "import time\n" + "time.sleep(5)\n" * 4 + "T = [7]\nT.append(1)\nf = lambda: sum(T)\n"
    result = toy.grade(toy_launcher, code + TELL)
    assert result.done and "and 1 more" in said(result)


def test_a_helpers_scratch_work_is_cut_short_too(toy_launcher):
    helpers = {"mine.py": b"T = 5\nwhile True: pass\ndef f(): return T\n1 / 0"}
    code = TELL + "import mine\nmine.T = 7\nfrom mine import f"
    result = toy.grade(toy_launcher, code, helpers=helpers)
    assert result.done and "mine.py:2" in said(result) and "mine.py:4" in said(result)


def test_loading_trains_nothing_and_changes_nothing_outside(toy_launcher, tmp_path):
    mine = toy.write(tmp_path, {"notes.txt": "mine", "model.keras": "mine"})
    cells = [
        f"import keras, numpy as np, os, shutil, subprocess, pathlib\nHOME = {str(mine)!r}",
        "model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])",
        "model.compile('sgd', 'mse')\nmodel.fit(np.ones((2, 1)), np.ones(2), epochs=10**9)",
        "model.save(HOME + '/model.keras')\nmodel.save_weights(HOME + '/a.weights.h5')",
        "open(HOME + '/notes.txt', 'w')\nos.remove(HOME + '/notes.txt')\nshutil.rmtree(HOME)",
        "np.save(HOME + '/a', 1)\npathlib.Path(HOME, 'new').mkdir()\nos.chdir(HOME)",
        "os.system(f'rm -r {HOME}')\nsubprocess.run(['rm', '-r', HOME])",
        f"!rm -r {mine}",
        f"%%writefile {mine}/notes.txt\nnot mine",
        "def tell(): return int(model.optimizer.iterations) == 0",
    ]
    assert toy.grade_notebook(toy_launcher, toy.RIGHT, *cells).next_task is None
    assert {path.name: path.read_text() for path in mine.iterdir()} == {
        "notes.txt": "mine",
        "model.keras": "mine",
    }


def test_every_listed_library_can_be_used_and_an_instructor_can_add_one(toy_launcher):
    code = """
        import pandas as pd, seaborn, rich
        from scipy.special import expit
        from sklearn.model_selection import KFold
        from tqdm import tqdm
        def tell():
            return all(tqdm([pd.Series([1]).sum(), expit(0), KFold(2), seaborn.histplot, rich]))
    """
    assert "An answer cannot import 'rich'" in said(toy.grade(toy_launcher, code))
    options = Options(settings=Settings(libraries=["rich"]))
    assert toy.grade(toy_launcher, code, options=options).next_task is None


# Each piece is sound wherever it stands, and many change what `double` or `square` gives.
START = "import functools, helper\nP = {'k': 2}\nK = 2\nTABLE = {}\n" + toy.RIGHT
PIECES = st.sampled_from(
    [
        "K = {n}",
        "K += {n} - 2",
        "q = P\nq['k'] = {n}",
        "P.update(k={n})",
        "helper.K = {n}",
        "from helper import K",
        "for K in range({n} + 1): pass",
        "def setup():\n    def inner():\n        global K\n        K = {n}\n    inner()\nsetup()",
        "try:\n    import winreg\nexcept ImportError:\n    K = {n}",
        "(K := {n})",
        "def double(values): return [K * v for v in values]",
        "def double(values, k=K): return [k * v for v in values]",
        "def double(values): return [P['k'] * v for v in values]",
        "def double(values): return [helper.times(v) for v in values]",
        "def make(k): return lambda values: [k * v for v in values]\ndouble = make(K)",
        "class Power:\n    n = K\n    def __call__(self, x): return x ** self.n\nsquare = Power()",
        "if K == {n}:\n    def square(x): return x ** P['k']",
        "square = functools.partial(pow, exp={n})",
        "@lambda f: TABLE.setdefault('f', f)\ndef square(x): return x ** {n}",
        "globals()['square'] = lambda x: x ** helper.K",
        "exec('def square(x): return x ** {n}')",
        "print(double([1]), square(2))",
        "if __name__ == '__main__':\n    K = {n}",
    ]
)
HELPER = "K = 2\ndef times(v): return K * v\n"
MARK = "print(1 * (double([5]) == [10]) + 2 * (square(3) == 9) + 4)"


def filled(pieces):
    return st.builds(lambda piece, n: piece.replace("{n}", str(n)), pieces, st.sampled_from([2, 3]))


@given(st.lists(filled(PIECES), min_size=2, max_size=12))
def test_a_program_gets_the_mark_that_plain_import_gives(toy_launcher, tmp_path_factory, pieces):
    source = START + "\n".join(pieces)
    folder = toy.write(tmp_path_factory.mktemp("oracle"), {"it.py": source, "helper.py": HELPER})
    command = [sys.executable, "-S", "-c", f"from it import *; {MARK}"]
    plain = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    result = toy.grade(toy_launcher, source=source, helpers={"helper.py": HELPER.encode()})
    assert result.score == int(plain.stdout.split()[-1])


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    manager, client = start_new_kernel(cwd=str(tmp_path_factory.mktemp("kernel")))
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


MAGIC_CELLS = st.sampled_from(
    ["%time K = {n}", "K = %time {n}", "display(K)\nK = {n}", "!true\nK = {n}", "double?"]
    + ["K = 1 / 0", "K = (", "import nunpy as K", "%%script true\nK = {n}", ">>> K = {n}"]
)
DRESSED = st.builds(
    lambda form, piece: form(piece),
    st.sampled_from(
        [
            str,
            "%%time\n{}".format,
            "\n%%capture\n{}".format,
            "%colors nocolor\n{}".format,
            lambda piece: " " + piece.replace("\n", "\n "),
        ]
    ),
    PIECES,
)


@settings(max_examples=40)
@given(st.lists(filled(DRESSED | MAGIC_CELLS), min_size=2, max_size=10))
def test_a_notebook_gets_the_mark_that_a_real_kernel_gives(toy_launcher, kernel, cells):
    cells, printed = [f"%%writefile helper.py\n{HELPER}", START, *cells], []
    afresh = "%reset -f\n__import__('sys').modules.pop('helper', None)"
    for cell in [afresh, *cells, MARK]:
        kernel.execute_interactive(
            cell,
            stop_on_error=False,
            output_hook=lambda message: printed.append(message["content"].get("text", "")),
        )
    assert toy.grade_notebook(toy_launcher, *cells).score == int("".join(printed).split()[-1])


def test_a_notebooks_outputs_are_no_part_of_its_answer():
    book = nbformat.reads(toy.notebook("import mine  # \ud83d"), 4)
    plain = Answer.gather("a.ipynb", json.dumps(book).encode(), {"mine.py": b"1"}.get)
    book.cells[0].outputs = [float("nan"), *(f"loss from batch_{n}\n" for n in range(1000))]
    asked = []
    noisy = Answer.gather("a.ipynb", json.dumps(book).encode(), lambda path: asked.append(path))
    assert (noisy.content, plain.helpers) == (plain.content, {"mine.py": b"1"})
    assert asked == ["mine.py", "mine/__init__.py"]


@pytest.mark.parametrize("source", ["a = 1\n" * 4000, "a = 1 1\n" * 4000, "#" * 600_000], ids=len)
def test_a_file_past_a_limit_is_refused(source):
    with pytest.raises(Unreadable, match="holds over"):
        Answer("a.py", source.encode()).unwritten(MNIST)


@given(st.sampled_from(MNIST.tasks), st.sampled_from(["(", "'", '"""', "]", "if x", " = =", "\0"]))
def test_a_syntax_error_spoils_only_its_own_task(task, damage):
    at = SOLUTION.index("    # END SOLUTION", SOLUTION.index(f"def {task}("))
    statements = Answer("a.py", f"{SOLUTION[:at]}    {damage}\n{SOLUTION[at:]}".encode()).statements
    kinds = {name: s.kind for s in statements for name in s.names if name in MNIST.tasks}
    assert kinds == dict.fromkeys(MNIST.tasks, "definition") | {task: "broken"}


@pytest.mark.parametrize("above", ["", "    y = x\n"])
@pytest.mark.parametrize("ours", ["", "    return x * x\n", "\n    return x * x\n"])
def test_a_merge_conflict_is_named_in_the_task_that_holds_it(toy_launcher, above, ours):
    body = f"{above}<<<<<<< HEAD\n{ours}=======\n    return x**2\n>>>>>>> main\n"
    result = toy.grade(toy_launcher, source=toy.RIGHT.replace("    return x * x\n", body))
    assert toy.statuses(result) == ["passed", "failed", "passed"]
    assert "merge conflict" in result.tasks[1].message


def test_a_merge_conflict_between_tasks_costs_only_a_note(toy_launcher):
    result = toy.grade(toy_launcher, "<<<<<<< HEAD\nA = 1\n=======\nA = 2\n>>>>>>> main\n")
    assert result.done and "merge conflict" in result.notes[0]


@given(
    st.lists(st.sampled_from([*SOLUTION.splitlines(), "@", "\\", "else:", "%x", "%%time", "=" * 7]))
)
def test_any_jumble_of_lines_splits_into_statements_that_compile(lines):
    for content in ("\n".join(lines), toy.notebook("\n".join(["", *lines]))):
        with contextlib.suppress(Unreadable):
            for statement in Answer("a", content.encode()).statements:
                assert statement.kind == "broken" or compile(statement.code, "a", "exec")


def test_only_imported_files_beside_an_answer_are_gathered(tmp_path):
    files = {
        "a.py": "import numpy, tools as t  # from notes\nfrom maths.deep import g",
        "tools.py": "def f():\n    import more",
        "maths/deep.py": "from . import near",
        **dict.fromkeys(["more.py", "maths/near.py", "numpy.py", "notes.py"], ""),
    }
    helpers = Answer.read(toy.write(tmp_path, files) / "a.py").helpers
    assert set(helpers) == {"tools.py", "more.py", "maths/deep.py", "maths/near.py"}
