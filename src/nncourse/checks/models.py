"""Judge a model by what it does, so that every way of writing it passes."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nncourse.checks import expect
from nncourse.checks.advice import explain
from nncourse.checks.student import Student
from nncourse.wire import Failure, Handle, describe
from nncourse.worker import probes

Layers = list[tuple[np.ndarray, np.ndarray]]
Inputs = int | tuple[int, ...]  # the width of a row, or the shape of one image or sequence
DEFAULT_RATE = 0.001
BY_NAME = " An optimizer has that rate unless it is made with `learning_rate=`."
COMPILE_IT = "Call `compile` on it before you return it."


def _softmax(a: np.ndarray) -> np.ndarray:
    return np.exp(a - np.logaddexp.reduce(a, axis=1, keepdims=True))


def _sigmoid(a: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -a))


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "no activation": lambda a: a,
    "ReLU": lambda a: np.maximum(a, 0),
    "tanh": np.tanh,
    "sigmoid": _sigmoid,
    "softmax": _softmax,
}
LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "categorical cross-entropy": lambda t, p: -(t * np.log(p)).sum(axis=1).mean(),
    "categorical cross-entropy on logits": lambda t, p: -(t * np.log(_softmax(p))).sum(1).mean(),
    "binary cross-entropy": lambda t, p: -(t * np.log(p) + (1 - t) * np.log(1 - p)).mean(),
    "binary cross-entropy on logits": lambda t, p: (np.logaddexp(0, p) - t * p).mean(),
    "mean squared error": lambda t, p: ((t - p) ** 2).mean(),
    "mean absolute error": lambda t, p: np.abs(t - p).mean(),
}


def survey(
    student: Student, model: Any, inputs: Inputs, remedy: str = COMPILE_IT
) -> dict[str, Any]:
    """Assert that this is a compiled model that takes `inputs`, and build it."""
    shape = (inputs,) if isinstance(inputs, int) else tuple(inputs)
    taken = f"rows of {inputs} numbers" if isinstance(inputs, int) else f"samples of shape {shape}"
    is_model = isinstance(model, Handle) and student.probe(probes.is_model, model)
    assert is_model or not student.probe(probes.is_from_old_keras, model), (
        "This model comes from `tensorflow.python.keras`, an old private copy of Keras that "
        "editors often suggest. Import from `keras` instead."
    )
    assert is_model, f"The result is {describe(model)}; expected a Keras model."
    found = student.probe(probes.survey, model, np.zeros((2, *shape)))
    assert "refusal" not in found, (
        f"The model does not accept {taken}. Check its input shape.\n"
        + explain(Failure("ValueError", str(found.get("refusal"))))
    )
    assert found["compiled"], (
        f"The model is not compiled, so it has no optimizer or no loss. {remedy}"
    )
    return found


def randomize(student: Student, model: Any, sizes: Sequence[int]) -> Layers:
    """Assert Dense layers of these sizes, inputs first. Give them known weights; return those."""
    found = survey(student, model, sizes[0])
    shapes = found["weight_shapes"]
    wanted = [shape for size in pairwise(sizes) for shape in (size, size[1:])]
    kernels = [shape for shape in shapes if len(shape) == 2]
    units = [units for _, units in kernels]
    assert sorted(kernels) == sorted(wanted[::2]), (
        f"The model's layers have {_listed(units)} units; expected {_listed(sizes[1:])}. "
        + layers_astray(units, list(sizes[1:]))
    ).strip()
    assert sorted(shapes) == sorted(wanted), (
        "The model has the right Dense layers but other weights. Each layer needs its bias, "
        "and the model should have no further layer that learns."
    )
    assert found["all_trainable"], "Some of the model's weights are frozen, so they cannot learn."
    layers = [
        (student.rng.normal(0, 1.5 / np.sqrt(size[0]), size), student.rng.normal(0, 0.5, size[1]))
        for size in pairwise(sizes)
    ]
    assign(student, model, layers, kernels)
    return layers


def layers_astray(units: list[int], wanted: list[int]) -> str:
    *hidden, last = wanted
    if len(hidden) > 1 and units == [size for each in hidden for size in (each, last)]:
        return "An output layer follows every hidden one. Add it once, after the loop."
    if units == hidden:
        return "The output layer is missing."
    if hidden and units == [*hidden[:-1], last]:
        return "A hidden layer is missing."
    return ""


def assign(
    student: Student, model: Any, layers: Layers, kernels: Sequence[Any] | None = None
) -> None:
    """Give a built model these weights, listed first to last. `kernels` are its kernels' shapes."""
    kernels = kernels or [weight.shape for weight in student.probe(probes.weights, model)[::2]]
    unplaced = list(layers)  # a subclass may create its layers in any order
    ordered: list[np.ndarray] = []
    for shape in kernels:
        ordered += unplaced.pop([kernel.shape for kernel, _ in unplaced].index(shape))
    student.probe(probes.set_weights, model, ordered)


def output_activation(student: Student, model: Any, sizes: Sequence[int], hidden: str) -> str:
    """Assert the layers' sizes and hidden activation. Return the name of the output's."""
    layers = randomize(student, model, sizes)
    # Rows both mild and extreme, so that no activation passes for another.
    x = student.rng.normal(size=(40, sizes[0])) * np.geomspace(0.2, 6, 40)[:, None]
    actual = expect.array(student.probe(probes.outputs, model, x), (40, sizes[-1]), "The output")
    assert student.probe(probes.has_gradients, model, x), (
        "Keras cannot follow the output back to the first layer, so the model could not learn. "
        'A NumPy function as an activation does that: give its name in quotes, as in "tanh".'
    )
    depth = len(layers) - 1
    guesses = [[name] * depth for name in (hidden, *ACTIVATIONS)] + [
        [name if at == odd else hidden for at in range(depth)]
        for odd in range(depth)
        for name in ACTIVATIONS
    ]
    for guess in guesses:
        a = x
        for (kernel, bias), name in zip(layers, [*guess, "no activation"], strict=True):
            a = ACTIVATIONS[name](a @ kernel + bias)
        # Softmax first: over one unit it is always 1, whatever came before.
        for last in ("softmax", *ACTIVATIONS):
            if expect.matches(actual, ACTIVATIONS[last](a), 1e-3):
                for number, name in enumerate(guess, start=1):
                    assert name == hidden, f"Hidden layer {number} has {name}; expected {hidden}."
                return last
    raise AssertionError(
        f"Given known weights, the model does not compute Dense layers with {hidden} between "
        "them. Check each activation, that none is applied twice, and that there is no other layer."
    )


def loss_name(student: Student, model: Any, outputs: int) -> str:
    """Which of LOSSES the model was compiled with, or "another loss" or "a loss on labels"."""
    rows = 6
    predictions = student.rng.uniform(0.05, 0.95, (rows, outputs))
    targets: np.ndarray = np.arange(rows)[:, None] % 2
    if outputs > 1:
        predictions /= predictions.sum(axis=1, keepdims=True)
        targets = np.eye(outputs)[student.rng.integers(outputs, size=rows)]
    value = student.probe(probes.loss_on, model, targets, predictions)
    if value is None:
        return "a loss on labels"
    names = [
        name for name, f in LOSSES.items() if expect.matches(value, f(targets, predictions), 1e-5)
    ]
    return names[0] if names else "another loss"


def expect_metric(
    student: Student, model: Any, name: str, targets: Any, predictions: Any, value: float
) -> None:
    """Assert that some compiled metric gives `value` on these numbers, however it is spelled."""
    found = student.probe(probes.metrics_on, model, targets, predictions)
    assert found, f"The model has no metric that works. Give `compile` {name} in `metrics=[...]`."
    if any(expect.matches(result, value, 1e-4) for result in found.values()):
        return
    seen = ", ".join(f"{key} = {result:.3g}" for key, result in found.items())
    is_exact = name == "accuracy" and found.get("accuracy") == 0
    raise AssertionError(
        f"On a test where {name} is {value:.3g}, the model's metrics give {seen}. "
        + (
            "`metrics.Accuracy()` counts outputs that equal the label exactly, which is never. "
            'The string "accuracy" picks the right kind.'
            if is_exact
            else f"None of them is {name}."
        )
    )


def expect_optimizer(
    student: Student, model: Any, inputs: Inputs, rate: float = DEFAULT_RATE
) -> None:
    found = survey(student, model, inputs)
    assert found["optimizer"] in ("RMSprop", "Adam"), (
        f"The optimizer is {found['optimizer']}; expected RMSprop or Adam, "
        "which learn much faster here."
    )
    assert np.isclose(found["learning_rate"], rate, rtol=1e-4), (
        f"The learning rate is {found['learning_rate']:.3g}; expected {rate:g}"
        + (", the optimizer's default." if rate == DEFAULT_RATE else ".")
        + (BY_NAME if np.isclose(found["learning_rate"], DEFAULT_RATE) else "")
    )
    assert not found["weight_decay"], "The optimizer has weight decay, a penalty not asked for."


def expect_no_extras(student: Student, model: Any, sizes: Sequence[int]) -> None:
    """No dropout, noise, penalty or constraint."""
    randomize(student, model, sizes)
    x = student.rng.normal(size=(64, sizes[0]))
    passes = [student.probe(probes.outputs, model, x, training) for training in (False, True)]
    assert expect.matches(passes[0], passes[1], 1e-4), (
        "The model gives other outputs while it trains, so it has dropout or noise, "
        "which was not asked for."
    )
    assert not student.probe(probes.penalty, model, x), (
        "The model adds a penalty to its loss, which was not asked for."
    )
    assert not survey(student, model, sizes[0])["constrained"], (
        "The model has a constraint on its weights, which was not asked for."
    )


def expect_fresh(student: Student, first: Any, second: Any, inputs: Inputs) -> None:
    """Two results of a builder are separate, untrained models with random weights."""
    found = [survey(student, model, inputs) for model in (first, second)]
    assert not student.probe(probes.shares_state, first, second), (
        "Two calls gave the same model, layers or optimizer, so training one would affect the "
        "other. Create all of them inside the function."
    )
    assert not found[0]["steps"], "The model has already been trained. Return it untrained."
    assert all(found[0]["spreads"]), (
        "A layer starts with all its weights equal, so its units would all learn the same thing. "
        "Keep the default random initializer."
    )


def expect_size(student: Student, model: Any, inputs: Inputs, parameters: int) -> None:
    """Assert a compiled model with at most this many parameters."""
    count = survey(student, model, inputs)["parameters"]
    assert count <= parameters, (
        f"The model has {count:,} parameters, over the budget of {parameters:,}. "
        "`model.summary()` shows which layer holds most of them."
    )


def _listed(sizes: Sequence[int]) -> str:
    return ", ".join(map(str, sizes)) or "no"
