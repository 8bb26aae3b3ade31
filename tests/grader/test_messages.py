"""A slip of plain Python, or a misremembered name, is told its cause."""

import pytest
import toy

START = "import numpy as np\ndef helper(x): return x\n"
KERAS = "import keras\nfrom keras import layers, ops\n"


def told(launcher, body, start=START):
    code = start + "def double(values):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    return toy.grade(launcher, code).tasks[0].message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("w, n = np.ones(3), 2\nreturn np.eye(n) @ w", "Here n is 2, w is an array (3,)."),
        ("return exp(values)", "`np.exp`"),
        ("return [2 * v for v in valeus]", "`values`"),
        ("return np.aray(values)", "`array`"),
        ("return np.Array(values)", "`array`? Capitals"),
        ("return values.reshape(1)", "this is a list"),
        ("return np.array(values).exp()", "`np.exp`"),
        ("return numpy.array(values)", "import numpy"),
        ("for v in [0, 1]:\n    return [v]", "Line 13: `return` is inside the loop"),
        ("for v in [0]:\n    if v: return [1]\n    else: return [0]", "inside the loop"),
        ("out = []\nout = out.append(2)\nreturn out", "`append` works in place"),
        ("return print(values)", "`print` shows a value"),
        ("helper = helper(values)\nreturn helper", "hides the function helper"),
        ("sum = 0\nreturn [sum(values)]", "hides the function sum"),
        ("x = np.ones(2)\nx.reshape(2, 1)\nreturn x[0, 0]", "`reshape` gives a new array"),
        ("return [v == np.nan for v in values]", "nan equals nothing"),
        ("return [values[0] > 0 & values[0] < 0]", "Bracket each comparison"),
        ("import pandas\ns = pandas.Series([1], [7])\nreturn s[0]", "by their labels"),
        ("class A:\n    def f(self): return self.query\nreturn A().f()", "set `self.query`"),
        ("class A:\n    def f(self): pass\nreturn A().f(1)", "given `self` automatically"),
        ("def option(): return b\nreturn option()", 'in quotes: "b"'),
        ("return 1 - np.ones(2).mean", "Add `()`"),
        ("return np.ones(4).reshape(4 / 2, 2)", "`//` gives a whole number"),
        ("class Adam: pass\nreturn [Adam()] * 2", "the very same Adam"),
        ("2 * values[0]", "neither keeps it nor returns it"),
    ],
)
def test_a_slip_is_named(toy_launcher, body, words):
    assert words in told(toy_launcher, body)


@pytest.mark.parametrize(
    "body",
    [
        "for v in values:\n    if v < 0: continue\n    return [v]",
        "return list(np.sort(np.append(values, 1)))",
        "helper = lambda x: x\nreturn helper(values)",
    ],
)
def test_sound_code_is_not_blamed_for_a_wrong_result(toy_launcher, body):
    assert told(toy_launcher, body) == "It is not twice as much."


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return Dense(1)", "`layers.Dense`"),
        ("return layers.dense(1)", "`Dense`"),
        ("return ops.ones(2).reshape(2, 1)", "`ops.reshape(tensor"),
        ("return layers.Dense(1, activation='sigmod')", '"sigmoid"'),
        ("return keras.losses.get('categorical_cross_entropy')", '"categorical_crossentropy"'),
        ("return keras.Sequential().compile('adam', 'mse')", "`compile` works in place"),
        ("return [layers.Dense(1)] * 2", "one layer used twice"),
        ("a, m = 1, keras.Sequential()\nd = layers.Dense(1)\nm.add(d)\nm.add(d)", "used twice"),
    ],
)
def test_a_slip_in_keras_is_named(toy_launcher, body, words):
    assert words in told(toy_launcher, body, KERAS)


def test_an_unwritten_function_of_another_file_is_not_taken_for_this_stub(toy_launcher):
    code = "def double(values):\n    import other\n    return other.double(values)"
    helpers = {"other.py": b"def double(values):\n    raise NotImplementedError"}
    task = toy.grade(toy_launcher, code, helpers=helpers).tasks[0]
    assert task.status == "failed" and "other.py:2, which is not written yet" in task.message
