"""Wrong and unusual answers for the perceptron lesson."""

import math

import numpy as np

from nncourse.authoring.variants import right, wrong

HARMLESS = {}


@wrong("fires", "exactly 0")
def fires_at_zero(weight, bias, x):
    return int(weight * x + bias >= 0)


@wrong("fires", "bias is left out")
def fires_without_bias(weight, bias, x):
    return int(weight * x > 0)


@wrong("fires", "bias is subtracted")
def bias_as_threshold(weight, bias, x):
    return int(weight * x > bias)


@wrong("fires", "Expected 1 whenever")
def compared_with_5(weight, bias, x):
    return int(weight * x + bias > 5)


@wrong("fires", "Expected 1 whenever")
def bias_added_before_the_weight(weight, bias, x):
    return int(weight * (x + bias) > 0)


@wrong("fires", "Expected 1 whenever")
def sum_rounded_first(weight, bias, x):
    return int(round(weight * x + bias, 1) > 0)


@wrong("fires", "compared with 1")
def at_least_1(weight, bias, x):
    return int(weight * x + bias >= 1)


@wrong("fires", "returned None")
def printed(weight, bias, x):
    print(reference(weight, bias, x))


@right("fires")
def true_or_false(weight, bias, x):
    return weight * x > -bias


@wrong("predict", "ambiguous")
def step_for_one_number(weights, bias, x):
    return 1 if x @ weights + bias > 0 else 0


@wrong("predict", "exactly 0")
def predicts_1_at_zero(weights, bias, x):
    return np.where(x @ weights + bias < 0, 0, 1)


@wrong("predict", "not -1 and 1")
def signs(weights, bias, x):
    return np.sign(x @ weights + bias)


@wrong("predict", "all the rows together")
def summed_without_axis(weights, bias, x):
    return int(np.sum(x * weights) + bias > 0)


@wrong("predict", "once for each input")
def bias_inside_the_sum(weights, bias, x):
    return ((x * weights + bias).sum(axis=1) > 0).astype(int)


@wrong("predict", "compared with 0.5")
def threshold_of_a_half(weights, bias, x):
    return (x @ weights + bias > 0.5).astype(int)


@wrong("predict", "one answer for 14 rows")
def returns_after_the_first_row(weights, bias, x):
    answers = []
    for row in x:
        answers.append(int(row @ weights + bias > 0))
        return np.array(answers)


@wrong("predict", "A row gets 1 if")
def threshold_of_2(weights, bias, x):
    return (x @ weights + bias > 2).astype(int)


@right("predict")
def list_from_loops(weights, bias, x):
    return [int(sum(w * v for w, v in zip(weights, row, strict=True)) + bias > 0) for row in x]


@right("predict")
def heaviside_in_float32(weights, bias, x):
    return np.heaviside(x.astype("float32") @ weights.astype("float32") + bias, 0)


@wrong("boundary", "sign is reversed")
def minus_forgotten(weights, bias, x1):
    return (weights[0] * x1 + bias) / weights[1]


@wrong("boundary", "when the bias is 0")
def through_the_two_intercepts(weights, bias, x1):
    height, width = -bias / weights[1], -bias / weights[0]
    return height - height / width * x1


@wrong("boundary", "bias must be divided")
def intercept_not_divided(weights, bias, x1):
    return -weights[0] / weights[1] * x1 - bias


@wrong("boundary", "swapped")
def weights_swapped(weights, bias, x1):
    return reference(weights[::-1], bias, x1)


@right("boundary")
def slope_and_intercept(weights, bias, x1):
    w1, w2 = weights
    return [np.float32(-w1 / w2 * value - bias / w2) for value in x1]


@wrong("update", "sign is reversed")
def error_reversed(weights, bias, x, target, learning_rate):
    return reference(weights, bias, x, target, -learning_rate)


@wrong("update", "bias is not updated")
def bias_kept(weights, bias, x, target, learning_rate):
    return reference(weights, bias, x, target, learning_rate)[0], bias


@wrong("update", "already predicted rightly")
def always_moves(weights, bias, x, target, learning_rate):
    step = learning_rate if target else -learning_rate
    return weights + step * x, bias + step


@wrong("update", "learning rate is left out")
def no_rate(weights, bias, x, target, learning_rate):
    return reference(weights, bias, x, target, 1)


@wrong("update", "uses the weighted sum")
def delta_rule(weights, bias, x, target, learning_rate):
    step = learning_rate * (target - x @ weights - bias)
    return weights + step * x, bias + step


@wrong("update", "changed")
def in_place(weights, bias, x, target, learning_rate):
    weights[:], bias = reference(weights, bias, x, target, learning_rate)
    return weights, bias


@wrong("update", "exactly 0")
def zero_is_always_an_error(weights, bias, x, target, learning_rate):
    sign = 2 * target - 1
    if sign * (x @ weights + bias) <= 0:
        return weights + learning_rate * sign * x, bias + learning_rate * sign
    return weights, bias


@wrong("update", "before anything changed")
def predicts_again_for_the_bias(weights, bias, x, target, learning_rate):
    weights = reference(weights, bias, x, target, learning_rate)[0]
    return weights, reference(weights, bias, x, target, learning_rate)[1]


@wrong("update", "always added")
def adds_after_every_error(weights, bias, x, target, learning_rate):
    step = learning_rate * abs(target - int(x @ weights + bias > 0))
    return weights + step * x, bias + step


@wrong("update", "Expected each weight to move")
def predicts_without_the_bias(weights, bias, x, target, learning_rate):
    step = learning_rate * (target - int(x @ weights > 0))
    return weights + step * x, bias + step


@wrong("update", "Expected each weight to move")
def step_from_the_target_alone(weights, bias, x, target, learning_rate):
    return weights + target * x, bias + target


@right("update")
def through_predict(weights, bias, x, target, learning_rate):
    error = target - predict(weights, bias, x[None])[0]
    return [weights + learning_rate * error * x, bias + learning_rate * error]


@right("update")
def predict_on_a_flat_sample(weights, bias, x, target, learning_rate):
    if predict(weights, bias, x) == target:
        return weights, bias
    step = learning_rate if target == 1 else -learning_rate
    return (weights + step * x).astype("float32"), float(bias + step)


def epoch(weights, bias, x, y, learning_rate):
    errors = 0
    for row, target in zip(x, y, strict=True):
        error = target - int(row @ weights + bias > 0)
        weights, bias = weights + learning_rate * error * row, bias + learning_rate * error
        errors += abs(error)
    return weights, bias, errors


@wrong("train", "CPU")
def no_epoch_limit(x, y, learning_rate, max_epochs):
    return reference(x, y, learning_rate, 10**12)


@wrong("train", "inside the epoch loop")
def returns_in_the_loop(x, y, learning_rate, max_epochs):
    return reference(x, y, learning_rate, 1)


@wrong("train", "more than max_epochs")
def one_epoch_too_many(x, y, learning_rate, max_epochs):
    return reference(x, y, learning_rate, max_epochs + 1)


@wrong("train", "one epoch early")
def one_epoch_too_few(x, y, learning_rate, max_epochs):
    return reference(x, y, learning_rate, max_epochs - 1)


@wrong("train", "final 0")
def breaks_before_appending(x, y, learning_rate, max_epochs):
    weights, bias, errors = reference(x, y, learning_rate, max_epochs)
    return weights, bias, [count for count in errors if count]


@wrong("train", "Stop after the first")
def never_stops_early(x, y, learning_rate, max_epochs):
    weights, bias, errors = reference(x, y, learning_rate, max_epochs)
    return weights, bias, errors + [0] * (max_epochs - len(errors))


@wrong("train", "counted after the epoch")
def counts_afterwards(x, y, learning_rate, max_epochs):
    weights, bias, errors = np.zeros(x.shape[1]), 0, []
    while len(errors) < max_epochs and 0 not in errors:
        weights, bias, _ = epoch(weights, bias, x, y, learning_rate)
        errors.append(np.sum((x @ weights + bias > 0) != y))
    return weights, bias, errors


@wrong("train", "keep what `update` returns")
def update_thrown_away(x, y, learning_rate, max_epochs):
    return reference(x, y, 0, max_epochs)


@wrong("train", "rows in order")
def rows_reversed(x, y, learning_rate, max_epochs):
    return reference(x[::-1], y[::-1], learning_rate, max_epochs)


@wrong("train", "learning rate is left out")
def rate_ignored(x, y, learning_rate, max_epochs):
    return reference(x, y, 1, max_epochs)


@wrong("train", "expected (3,)")
def two_inputs_only(x, y, learning_rate, max_epochs):
    return reference(x[:, :2], y, learning_rate, max_epochs)


@wrong("train", "one weight for each column")
def a_weight_for_each_row(x, y, learning_rate, max_epochs):
    weights, bias, errors = np.zeros(len(x)), 0, []
    while len(errors) < max_epochs and 0 not in errors:
        weights, bias, count = epoch(weights, bias, x, y, learning_rate)
        errors.append(count)
    return weights, bias, errors


@wrong("train", "Only the last epoch")
def appends_after_the_loop(x, y, learning_rate, max_epochs):
    weights, bias, errors = reference(x, y, learning_rate, max_epochs)
    return weights, bias, errors[-1:]


@wrong("train", "back to 0")
def counter_never_reset(x, y, learning_rate, max_epochs):
    weights, bias, total, errors = np.zeros(x.shape[1]), 0, 0, []
    while len(errors) < max_epochs and 0 not in errors:
        weights, bias, count = epoch(weights, bias, x, y, learning_rate)
        total += count
        errors.append(total)
    return weights, bias, errors


@wrong("train", "Expected a run that")
def every_1_counted(x, y, learning_rate, max_epochs):
    return *reference(x, y, learning_rate, max_epochs)[:2], [y.sum()] * max_epochs


@wrong("train", "Expected a run that")
def nothing_listed(x, y, learning_rate, max_epochs):
    return *reference(x, y, learning_rate, max_epochs)[:2], []


@right("train")
def while_loop_and_helper(x, y, learning_rate, max_epochs):
    weights, bias, errors = np.zeros(x.shape[1], dtype="float32"), 0, []
    while len(errors) < max_epochs and 0 not in errors:
        weights, bias, count = epoch(weights, bias, x, y, learning_rate)
        errors.append(count)
    return list(weights), bias, np.array(errors)


@right("train")
def errors_seen_in_the_bias(x, y, learning_rate, max_epochs):
    weights, bias, errors = np.zeros(len(x[0])), 0.0, []
    for _ in range(max_epochs):
        errors.append(0)
        for index in range(len(x)):
            before = bias
            weights, bias = update(weights, bias, x[index], y[index], learning_rate)
            errors[-1] += bias != before
        if not errors[-1]:
            break
    return weights, bias, errors


@wrong("sigmoid_unit", "runs backwards")
def minus_left_out(weights, bias, x):
    return 1 / (1 + np.exp(x @ weights + bias))


@wrong("sigmoid_unit", "whole sum")
def minus_misses_the_bias(weights, bias, x):
    return 1 / (1 + np.exp(-x @ weights + bias))


@wrong("sigmoid_unit", "brackets round")
def no_brackets(weights, bias, x):
    return 1 / 1 + np.exp(-(x @ weights + bias))


@wrong("sigmoid_unit", "mean `np.exp`")
def exp_without_numpy(weights, bias, x):
    return 1 / (1 + exp(-(x @ weights + bias)))


@right("sigmoid_unit")
def through_tanh(weights, bias, x):
    return [(1 + math.tanh((row @ weights + bias) / 2)) / 2 for row in x]


@wrong("ten_times_the_weights", "still 0")
def jump_moves():
    return "a"


@wrong("ten_times_the_weights", "stays under 1")
def sigmoid_grows():
    return "c"


@wrong("ten_times_the_weights", "size too")
def nothing_changes():
    return "d"


@right("ten_times_the_weights")
def capital_letter():
    return "B"


@wrong("errors_left_on_xor", "look for one")
def more_epochs_help():
    return "a"


@wrong("errors_left_on_xor", "does not keep it")
def best_line_kept():
    return "b"


@wrong("errors_left_on_xor", "expected one of")
def count_for_a_letter():
    return "4"


@right("errors_left_on_xor")
def letter_with_its_bracket():
    return "c)"


@wrong("eight_times_the_rate", "has to undo")
def faster():
    return "a"


@wrong("eight_times_the_rate", "any rate")
def overshoots():
    return "b"


@wrong("eight_times_the_rate", "leave a trace")
def no_trace():
    return "c"


@right("eight_times_the_rate")
def letter_in_brackets():
    return "(d)"


@wrong("third_input_for_xor", "straight line")
def their_sum():
    return "b"


@wrong("third_input_for_xor", "second bias")
def a_constant():
    return "c"


@wrong("third_input_for_xor", "lift one point")
def no_input_helps():
    return "d"


@right("third_input_for_xor")
def letter_with_spaces():
    return " a "
