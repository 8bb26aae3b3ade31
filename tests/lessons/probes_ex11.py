"""Stand-ins for the student's other tasks, so that one mistake costs one task."""

from collections import Counter
from functools import partial

import numpy as np

from nncourse import datasets
from nncourse.checks.expect import measured_slopes


def add(a, b):
    return a + b


def multiply(a, b):
    return a * b


def matmul(a, b):
    return a @ b


def tanh(a):
    return np.tanh(a)


def relu(a):
    return np.maximum(a, 0)


def total(a):
    return np.sum(a)


def blend(a, b, c):
    """The lesson has no operation with three inputs, but a tape should not care."""
    return a * b - c


OPERATIONS = [add, multiply, matmul, tanh, relu, total, blend]


class MeasuredRules(dict):
    """A table of rules that measure their slopes, and that notice how they are used."""

    def __init__(self):
        super().__init__({operation: partial(self.run, operation) for operation in OPERATIONS})
        self.calls, self.given_out = Counter(), []

    def run(self, operation, slope, *inputs):
        for value in (slope, *inputs):
            if not isinstance(value, np.ndarray | np.number | int | float):
                raise TypeError(
                    f"The rule for {operation.__name__} got type {type(value).__name__}. "
                    "A rule takes arrays: the output's slope, then each input's `.value`."
                )
        if np.shape(slope) != (shape := np.shape(operation(*inputs))):
            raise ValueError(
                f"The rule for {operation.__name__} was given a slope of shape {np.shape(slope)}, "
                f"but the output of that step has shape {shape}."
            )
        self.calls[operation.__name__] += 1
        shares = measured_slopes(operation, inputs, slope)
        self.given_out += [(share, share.copy()) for share in shares]
        return shares


def use_of(rules):
    """How often each rule ran, and whether an array that one returned has changed since."""
    return dict(rules.calls), any(not np.array_equal(*pair) for pair in rules.given_out)


def value_of(node):
    return getattr(node, "value", None)


class Node:
    def __init__(self, value, operation=None, inputs=()):
        self.value, self.operation, self.inputs = np.asarray(value, dtype=float), operation, inputs

    def replay(self, changed):
        """This node's value, had the nodes in `changed` held other values."""
        if self not in changed and self.operation:
            changed[self] = self.operation(*[node.replay(changed) for node in self.inputs])
        return changed.get(self, self.value)


class Tape:
    """A tape that only runs forward."""

    ALLOWED = ("add", "multiply", "matmul", "sum", "relu", "cross_entropy")

    def leaf(self, value):
        return Node(value)

    def apply(self, operation, *inputs):
        name = getattr(operation, "__name__", type(operation).__name__)
        if name not in self.ALLOWED:
            raise ValueError(f"`apply` was given {name}, which the docstring does not list.")
        for node in inputs:
            if not hasattr(node, "value"):
                raise TypeError(
                    f"`apply` takes nodes, and got type {type(node).__name__}. "
                    "`tape.leaf` makes a node of a constant."
                )
        inputs = [node if isinstance(node, Node) else Node(node.value) for node in inputs]
        return Node(operation(*[node.value for node in inputs]), operation, inputs)


def replayed(loss, node, value):
    """The loss by the recorded steps, if one leaf had held `value`. None if it has no steps."""
    return float(loss.replay({node: value})) if isinstance(loss, Node) else None


class Gradients:
    """Stands in for `gradients`. It notes what it is given, and makes its results up."""

    def __init__(self, rng):
        self.rng, self.calls = rng, []

    def __call__(self, weights, x, y):
        loss, slopes = self.rng.random(), [self.rng.normal(size=np.shape(w)) for w in weights]
        seen = [np.array(w) for w in weights], np.array(x), np.array(y)
        self.calls.append((*seen, loss, [slope.copy() for slope in slopes]))
        return loss, slopes


class Optimizer:
    """An optimizer whose moves show which one made them, and how many it has made."""

    def __init__(self, rate):
        self.rate, self.count = rate, 0

    def step(self, weight, slope):
        self.count += 1
        return weight - self.rate * slope / self.count


def layer_outputs(weights, x):
    outputs = [x]
    for at in range(0, len(weights), 2):
        inputs = relu(outputs[-1]) if at else x
        outputs.append(inputs @ weights[at] + weights[at + 1])
    return outputs


def log_probabilities(scores):
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


class Backpropagation:
    """Stands in for `network_gradients` by lesson 3's method, and counts the rows."""

    PENALTY = 0.0001

    def __init__(self):
        self.rows = 0

    def __call__(self, weights, x, y):
        self.rows += len(x)
        *inputs, scores = layer_outputs(weights, x)
        logs = log_probabilities(scores)
        loss, delta, slopes = -np.sum(y * logs) / len(x), (np.exp(logs) - y) / len(x), []
        for layer in reversed(range(len(inputs))):
            matrix, below = weights[2 * layer], relu(inputs[layer]) if layer else x
            loss += self.PENALTY * np.sum(matrix**2)
            d_bias = delta.sum(axis=0).reshape(np.shape(weights[2 * layer + 1]))
            slopes = [below.T @ delta + 2 * self.PENALTY * matrix, d_bias, *slopes]
            if layer:
                delta = delta @ matrix.T * (below > 0)
        return float(loss), slopes


def digits(part):
    return datasets.load_mnist_rows(5000)[0][part]


class Enough(BaseException):
    """Ends a run early. It is no Exception, so that a task's own `except` lets it by."""


def first_weights(learn_digits, rng):
    """The weights that training starts from, or None if it never asks for slopes."""

    def gradients(weights, x, y):
        raise Enough(weights)

    try:
        learn_digits(gradients, *datasets.load_mnist_rows(5000)[0], rng)
    except Enough as stop:
        return stop.args[0]
    return None
