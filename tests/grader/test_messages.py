"""A slip of plain Python, or a misremembered name, is told its cause."""

import numpy as np
import pytest
import toy

from nncourse.checks import expect, models
from nncourse.judge.blame import todo
from nncourse.judge.slips import slips
from nncourse.output.terminal import verb
from nncourse.reading.answer import read_statements
from nncourse.results import TaskResult
from nncourse.wire import Handle

START = "import numpy as np\ndef helper(x): return x\n"
TABLE = np.array([[0.5, -1.25], [3.5, 7.75]])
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
        ("print(values)", "`print` only shows a value"),
        ("if not values:\n    return []", "meets no `return`"),
        ("n = 0\nn =+ values[0]\nreturn [n]", "write `+=`"),
        ("np.append(values, 1)\nreturn values", "`append` gives a new array"),
        ("a = np.ones(2)\nreturn a >= a & a <= a", "Bracket each comparison"),
        ("return [2]", "the argument `values` is never used"),
        ("twice = [2 * values[0]]\nreturn values", "`twice` is given a value, but is never used"),
        ("return np.sum(values, axes=0)", "Did you mean `axis=`?"),
        ("return max(np.eye(2))", "Python's own `max`"),
        ("return 1 if np.ones(2) > 0 else 0", "`if` decides once"),
        ("return np.ones(2) and values", "join bracketed comparisons"),
        ("return [v for v in len(values)]", "use `range`"),
        ("return np.zeros(2, 3)", "brackets of their own"),
        ("return values / 2", "This is a plain list"),
        ("n = 4 / 2\nreturn values[n]", "n is 2.0"),
        ("class Adam: pass\nreturn [Adam for _ in values]", "`Adam` is a class"),
        ("return np.random.default_rng().randint(3)", "`integers`"),
        ("for v in values:\n    out = [v]\nreturn out", "only the last value is kept"),
        ("n = 0\nwhile n < 3:\n    if values: break\nreturn values", "nothing in this loop"),
        ("2 * values[0]", "neither keeps it nor returns it"),
        ("return np.random.default_rng().shuffle(values)", "`shuffle` works in place"),
        ("return np.random.shuffle(len(values))", "`shuffle` works in place"),
        ("return keras.Input((1,))", "Add `import keras` at the top."),
        ("import pandas\ns = pandas.Series([])\nreturn s[7]", "s is a Series (0,)."),
    ],
)
def test_a_slip_is_named(toy_launcher, body, words):
    assert words in told(toy_launcher, body)


@pytest.mark.parametrize(
    "body",
    [
        "for v in values:\n    if v < 0: continue\n    return [v]",
        "return list(np.sort(np.append(values, 1)))",
        "np.save('a', values)\nreturn values",
        "n = -1\nif n < 0:\n    return values",
        "Big = 3\nreturn [Big * v for v in values]",
        "n = 0\nwhile n < 3:\n    n += 1\nfor v in values:\n    n = n + v\nreturn [n]",
        "helper = lambda x: x\nreturn helper(values)",
        "left = list(values)\nwhile left:\n    left.pop()\nreturn values",
        "left = list(values)\nwhile left:\n    del left[0]\nreturn values",
        "def lower(w):\n    w -= 1\nlower(np.ones(2))\nreturn values",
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
        ("return keras.Sequential().add(layers.Dense(1))", "`add` works in place"),
        ("return layers.Dense(1, activaton='relu')", "`activation=`"),
        ("layers.Dropout(0.5)\nreturn values", "never puts it into the model"),
        ("return layers.Dense(1, activation=relu)", '"relu", in quotes'),
        ("m = keras.Sequential()\nm.add(layers.Dense(1), activation='relu')", "another call"),
        ("return [layers.Dense(1)] * 2", "one layer used twice"),
        ("a, m = 1, keras.Sequential()\nd = layers.Dense(1)\nm.add(d)\nm.add(d)", "used twice"),
    ],
)
def test_a_slip_in_keras_is_named(toy_launcher, body, words):
    assert words in told(toy_launcher, body, KERAS)


@pytest.mark.parametrize(
    "call", ["rows.shuffle(1000)", "rows.shuffle(len(x))", "tf.random.shuffle(rows)", "rows.add(1)"]
)
def test_tensorflows_shuffles_and_pandas_add_are_not_said_to_work_in_place(call):
    [definition] = read_statements("a.py", f"def f(rows, x):\n    return {call}".encode())
    assert slips(definition, (), gave_none=False) == []


def test_a_task_is_to_be_written_whatever_its_name_holds():
    message = todo("recommend").message
    task = TaskResult(name="recommend", status="todo", score=0, max_score=1, message=message)
    assert verb(task) == "write"


def test_a_product_without_its_star_is_named(toy_launcher):
    result = toy.grade(toy_launcher, source="def square(x):\n    return 3x")
    assert "A product needs `*`" in result.tasks[1].message


def test_an_unwritten_function_of_another_file_is_not_taken_for_this_stub(toy_launcher):
    code = "def double(values):\n    import other\n    return other.double(values)"
    helpers = {"other.py": b"def double(values):\n    raise NotImplementedError"}
    task = toy.grade(toy_launcher, code, helpers=helpers).tasks[0]
    assert task.status == "failed" and "other.py:2, which is not written yet" in task.message


@pytest.mark.parametrize(
    ("actual", "words"),
    [
        (-TABLE, "wrong sign"),
        (TABLE / 3, "constant factor of 0.3333"),
        (TABLE - 2, "too small by 2"),
        (TABLE.T, "rows and the columns are exchanged"),
        (TABLE[::-1], "from last to first"),
        (TABLE[:, ::-1], "in other places"),
        (np.abs(TABLE), "minus signs are lost"),
        (TABLE.astype(int), "fractions were lost"),
        (TABLE * 0, "Every entry is 0"),
        (TABLE[None], "extra axis of size 1"),
    ],
)
def test_a_wrong_result_is_related_to_the_right_one(actual, words):
    with pytest.raises(AssertionError, match=words):
        expect.close(actual, TABLE)


@pytest.mark.parametrize(("actual", "expected"), [(TABLE**2, TABLE), (4, 2), ([2, 4], [1, 2])])
def test_no_relation_is_claimed_that_is_absent_or_may_be_chance(actual, expected):
    with pytest.raises(AssertionError) as raised:
        expect.close(actual, expected)
    assert "\n" not in str(raised.value)


def test_a_function_in_place_of_its_result_is_named():
    with pytest.raises(AssertionError, match="the function itself"):
        expect.number(Handle(0, "ufunc", False))
    with pytest.raises(AssertionError, match=r"a single number\.$"):
        expect.number(Handle(0, "Sequential", False))


@pytest.mark.parametrize(
    ("units", "words"),
    [
        ([4, 1, 5, 1], "An output layer follows every hidden one. Add it once, after the loop."),
        ([4, 5], "The output layer is missing."),
        ([4, 1], "A hidden layer is missing."),
        ([4, 6, 1], ""),
    ],
)
def test_layers_that_went_astray_are_named(units, words):
    assert models.layers_astray(units, [4, 5, 1]) == words


def test_a_very_long_message_ends_at_a_word_and_says_so(toy_launcher):
    result = toy.grade(toy_launcher, "def tell(): return 'so many words ' * 200")
    assert result.tasks[2].message.endswith(("so [cut short]", "many [cut short]", "s [cut short]"))


def test_a_librarys_not_implemented_error_is_not_taken_for_a_stub(toy_launcher):
    code = (
        "import pandas as pd\ndef tell():\n    return pd.api.extensions.ExtensionArray().view(int)"
    )
    task = toy.grade(toy_launcher, code).tasks[2]
    assert task.status == "failed" and "NotImplementedError in a library" in task.message
    half = "def tell():\n    begun = True\n    raise NotImplementedError('later')"
    assert toy.grade(toy_launcher, half).tasks[2].status == "todo"
