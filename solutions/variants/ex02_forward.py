"""Wrong and unusual answers for the forward-pass lesson."""

import functools
import math

import numpy as np

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "flip_unit: w1 * signs -> w1 / signs": "The signs are 1 or -1.",
    "flip_unit: b1 * signs -> b1 / signs": "The signs are 1 or -1.",
    "flip_unit: w2 * signs.reshape(-1, 1) -> w2 / signs.reshape(-1, 1)": "The signs are 1 or -1.",
}


@wrong("sigmoid", "overflows")
def exp_above_the_line(a):
    return np.exp(a) / (1 + np.exp(a))


@wrong("sigmoid", "runs backwards")
def minus_left_out(a):
    return 1 / (1 + np.exp(a))


@wrong("sigmoid", "cut off early")
def clipped_hard(a):
    return reference(np.clip(a, -6, 6))


@wrong("sigmoid", "NumPy's functions")
def one_number_only(a):
    return 1 / (1 + math.exp(-a))


@right("sigmoid")
def plain_formula_with_a_warning(a):
    return 1 / (1 + np.exp(-a))


@right("sigmoid")
def clipped_gently_in_float32(a):
    return 1 / (1 + np.exp(-np.clip(a, -30, 30).astype("float32")))


@wrong("relu", "np.maximum")
def largest_of_each_column(a):
    return np.max(a, 0)


@wrong("relu", "in place")
def zeroed_in_place(a):
    a[a < 0] = 0
    return a


@wrong("relu", "fractions are lost")
def vectorized_into_integers(a):
    return np.vectorize(lambda value: max(0, value))(a)


@wrong("relu", "step")
def its_derivative(a):
    return (a > 0).astype(float)


@right("relu")
def masked(a):
    return a * (a > 0)


def normalized(powers, axis=1):
    return powers / powers.sum(axis=axis, keepdims=True)


@wrong("softmax", "whole batch")
def over_the_batch(a):
    return normalized(np.exp(a - a.max()), None)


@wrong("softmax", "down the columns")
def by_column(a):
    return reference(a.T).T


@wrong("softmax", "overflows")
def unshifted(a):
    return normalized(np.exp(a))


@wrong("softmax", "own maximum")
def one_maximum_for_all(a):
    return normalized(np.exp(a - a.max()))


@wrong("softmax", "own maximum")
def shifted_by_the_mean(a):
    return normalized(np.exp(a - a.mean(axis=1, keepdims=True)))


@wrong("softmax", "Only the differences")
def clipped_scores(a):
    return normalized(np.exp(a.clip(-500, 500)))


@wrong("softmax", "keepdims")
def sums_in_a_row(a):
    powers = np.exp(a - a.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1)


@wrong("softmax", "keeps maxima in a column")
def maxima_in_a_row(a):
    return normalized(np.exp(a - a.max(axis=1)))


@wrong("softmax", "Expected exp(score) divided")
def divided_by_the_raw_scores(a):
    return np.exp(a) / a.sum(axis=1, keepdims=True)


@wrong("softmax", "Expected exp(score) divided")
def minus_as_in_the_sigmoid(a):
    return reference(-a)


@right("softmax")
def log_sum_exp_by_row(a):
    return [np.exp(row - np.logaddexp.reduce(row)) for row in a]


@right("softmax")
def float32_with_an_epsilon(a):
    powers = np.exp(a.astype("float32").T - a.astype("float32").max(-1))
    return (powers / (powers.sum(0) + 1e-7)).T


@wrong("forward", "transposed")
def weights_transposed(layers, x, activation):
    return reference([(weights.T, bias) for weights, bias in layers], x, activation)


@wrong("forward", "bias is left out")
def no_bias(layers, x, activation):
    return reference([(weights, 0) for weights, _ in layers], x, activation)


@wrong("forward", "activation is left out")
def last_layer_linear(layers, x, activation):
    hidden = reference(layers[:-1], x, activation)
    return hidden + reference(layers[-1:], [x, *hidden][-1], lambda a: a)


@wrong("forward", "`activation` that is given")
def always_tanh(layers, x, activation):
    return reference(layers, x, np.tanh)


@wrong("forward", "Leave x out")
def input_listed(layers, x, activation):
    return [x, *reference(layers, x, activation)]


@wrong("forward", "every layer")
def last_output_only(layers, x, activation):
    return reference(layers, x, activation)[-1]


@wrong("forward", "inside the loop")
def returns_in_the_loop(layers, x, activation):
    return reference(layers[:1], x, activation)


@wrong("forward", "layer before")
def every_layer_gets_x(layers, x, activation):
    return [activation(x @ weights + bias) for weights, bias in layers]


@right("forward")
def recursion_unit_by_unit(layers, x, activation):
    if not layers:
        return ()
    units = list(zip(layers[0][0].T, layers[0][1], strict=True))
    output = np.array([[activation(row.dot(w) + b) for w, b in units] for row in x], "float32")
    return (output, *forward(layers[1:], output, activation))


@wrong("example_network", "transposed")
def units_in_rows():
    return [(weights.T, bias) for weights, bias in reference()]


@wrong("example_network", "np.array")
def plain_lists():
    return [(weights.tolist(), bias.tolist()) for weights, bias in reference()]


@right("example_network")
def floats_in_lists():
    return [[weights.astype("float32"), 1.0 * bias] for weights, bias in reference()]


@wrong("box_network", "sign of each bias")
def edges_as_biases(box):
    (weights, bias), last = reference(box)
    return [(weights, -bias), last]


@wrong("box_network", "not equal to it")
def output_sum_reaches_only_0(box):
    return [reference(box)[0], (np.ones((4, 1)), np.array([-4]))]


@wrong("box_network", "too easily")
def three_sides_are_enough(box):
    return [reference(box)[0], (np.ones((4, 1)), np.array([-2.5]))]


@wrong("box_network", "down a column")
def sides_in_rows(box):
    return [(weights.T, bias) for weights, bias in reference(box)]


@wrong("box_network", "misplaced")
def one_fixed_box(box):
    return reference((-1, 1, -1, 1))


@wrong("box_network", "lower inside than outside")
def inside_out(box):
    sides, (weights, bias) = reference(box)
    return [sides, (-weights, -bias)]


@wrong("box_network", "held back too much")
def five_sides_needed(box):
    return [reference(box)[0], (np.ones((4, 1)), np.array([-4.5]))]


@wrong("box_network", "later layers expect")
def one_side_not_counted(box):
    return [reference(box)[0], (np.array([[1], [1], [1], [0]]), np.array([-2.5]))]


@right("box_network")
def no_side_is_crossed(box):
    (weights, bias), _ = reference(box)
    return [(-weights, -bias), (-np.ones((4, 1)), np.array([0.5]))]


@right("box_network")
def edges_passed_in_one_direction(box):
    lines = np.array([[1, 1, 0, 0], [0, 0, 1, 1]]), -np.array(box)
    return [lines, (np.array([[1], [-1], [1], [-1]]), np.array([-1]))]


@wrong("two_box_network", "One box must be enough")
def both_boxes(first, second):
    return [*reference(first, second)[:2], (np.ones((2, 1)), np.array([-1.5]))]


@wrong("two_box_network", "later layers")
def all_sides_counted_together(first, second):
    sides, _, last = reference(first, second)
    return [sides, (np.ones((8, 2)), np.array([-5.5, -5.5])), last]


@right("two_box_network")
def not_outside_both(first, second):
    sides = reference(first, second)[0]
    outside = -np.kron(np.eye(2), np.ones((4, 1))), np.full(2, 4)
    return [sides, outside, (-np.ones((2, 1)), np.array([2]))]


@wrong("collapse", "passes through")
def biases_added(layers):
    return reference(layers)[0], sum(bias for _, bias in layers)


@wrong("collapse", "left out")
def two_layers_only(layers):
    return reference(layers[:2])


@wrong("collapse", "first to last")
def multiplied_backwards(layers):
    return reference(layers[::-1])


@wrong("collapse", "Expected what the layers give")
def last_bias_only(layers):
    return reference(layers)[0], layers[-1][1]


@right("collapse")
def bias_from_a_forward_pass(layers):
    weights = functools.reduce(np.dot, [weights for weights, _ in layers])
    return weights, forward(layers, np.zeros((1, len(weights))), lambda a: a)[-1][0]


@wrong("reorder_units", "opposite way")
def inverse_order(layers, order):
    return reference(layers, np.argsort(order))


@wrong("reorder_units", "outputs have changed")
def second_layer_stays(layers, order):
    return [reference(layers, order)[0], layers[1]]


@wrong("reorder_units", "not moved")
def nothing_moves(layers, order):
    return layers


@wrong("reorder_units", "rows were changed")
def rows_of_both_layers(layers, order):
    (w1, b1), (w2, b2) = layers
    return [(w1[order], b1[order]), (w2[order], b2)]


@right("reorder_units")
def permutation_matrix(layers, order):
    (w1, b1), (w2, b2) = layers
    matrix = np.eye(len(order))[order]
    return [w1 @ matrix.T, matrix @ b1], [matrix @ w2, b2]


@wrong("flip_unit", "bias must change")
def bias_keeps_its_sign(layers, unit):
    (w1, _), second = reference(layers, unit)
    return [(w1, layers[0][1]), second]


@wrong("flip_unit", "in place")
def flipped_in_place(layers, unit):
    (w1, b1), (w2, _) = layers
    w1[:, unit], b1[unit], w2[unit] = -w1[:, unit], -b1[unit], -w2[unit]
    return layers


@right("flip_unit")
def flipped_in_copies(layers, unit):
    (w1, b1), (w2, b2) = [(weights.copy(), bias.copy()) for weights, bias in layers]
    w1[:, unit], b1[unit], w2[unit] = -w1[:, unit], -b1[unit], -w2[unit]
    return [(w1, b1), (w2, b2)]


@wrong("very_sharp_sigmoids", "stay put")
def box_shrinks():
    return "a"


@wrong("very_sharp_sigmoids", "Small weights")
def box_blurs():
    return "b"


@right("very_sharp_sigmoids")
def capital_letter():
    return "C"


@wrong("changes_that_sigmoid_allows", "never negative")
def only_flipping():
    return "b"


@wrong("changes_that_sigmoid_allows", "relies on")
def both_changes():
    return "c"


@wrong("changes_that_sigmoid_allows", "order matter")
def neither_change():
    return "d"


@right("changes_that_sigmoid_allows")
def letter_with_its_bracket():
    return "a)"


@wrong("networks_with_one_function", "orders alone")
def orders_only():
    return "a"


@wrong("networks_with_one_function", "flips alone")
def flips_only():
    return "b"


@wrong("networks_with_one_function", "adds the orders")
def counts_added():
    return "c"


@right("networks_with_one_function")
def letter_with_a_stop():
    return "d."
