"""One neuron that learns."""

import numpy as np

from nncourse.checks import expect, task

HINTS = {
    "fires": [
        "Work out the weighted sum first. Your code goes in place of `raise NotImplementedError`.",
        "The sum is `weight * x + bias`. Use `if` to return 1 when it is above 0, and 0 otherwise.",
    ],
    "predict": [
        "`x @ weights` gives one number for each row. What is still to be added?",
        "`if` cannot test a whole array, but `sums > 0` gives a True or False for every entry.",
        "Compare `x @ weights + bias` with 0, then turn that into 0s and 1s with `.astype(int)`.",
    ],
    "boundary": [
        "On the boundary, w1 * x1 + w2 * x2 + bias = 0. Solve that for x2 on paper.",
        "Move `w1 * x1 + bias` to the other side, which changes its sign, and divide by w2. "
        "In Python, w1 is `weights[0]` and w2 is `weights[1]`.",
    ],
    "update": [
        "First find the prediction for this sample, then follow the rule at the top of the file.",
        "Here x is one sample, so `x @ weights + bias` is one number, which `if` can test.",
        "Set `step = learning_rate * (target - prediction)`. Return two things, with a comma "
        "between them: the weights plus `step * x`, and the bias plus `step`.",
    ],
    "train": [
        "You need two loops: one over the epochs and, inside it, one over the rows.",
        "Start from `np.zeros(x.shape[1])` and 0.0. Set a counter to 0 as each epoch begins. For "
        "each `row, target in zip(x, y)`, add 1 if the prediction is wrong, and then update.",
        "Keep what `update` returns: `weights, bias = update(...)`. After the inner loop, append "
        "the counter to a list, and `break` if it is 0. Return after both loops.",
    ],
    "sigmoid_unit": [
        "Start from the same weighted sums as in `predict`, but do not compare them with 0.",
        "`np.exp` works on a whole array. With the sums in `a`, you need `1 / (1 + np.exp(-a))`.",
    ],
}
AT_ZERO = "A sum of exactly 0 is not above 0, so it predicts 0. Compare with `>`, not `>=`."
NO_BIAS = "The bias is left out of the sum."
BIAS_SUBTRACTED = "The bias is subtracted. Add it to the sum."
CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])


def quarters(rng, size=None):
    """Numbers of either sign, from 1.25 to 3.75, whose sums and products need no rounding."""
    return rng.choice([-1, 1], size) * (2 * rng.integers(2, 8, size) + 1) / 4


def rows_with_sums(rng, weights, bias, sums):
    """Rows whose weighted sums are `sums`, exactly so if the last weight is a power of 2."""
    x = quarters(rng, (len(sums), len(weights)))
    x[:, -1] += (sums - x @ weights - bias) / weights[-1]
    return x


def some_weights(rng, inputs):
    return np.append(quarters(rng, inputs - 1), rng.choice([-2.0, 2.0]))


def telling_sums(rng, bias):
    """Sums on both sides of 0, on which no two of the known mistakes agree."""
    return rng.permutation([-24, -1, -0.5, -1 / 256, 1 / 256, 0.25, 0.5, 0.75, 1, 25, 1.5 * bias])


def wrong_predictions(sums, bias):
    return {
        "That is the weighted sum itself. Return 1 if it is above 0, and otherwise 0.": sums,
        NO_BIAS: sums - bias > 0,
        BIAS_SUBTRACTED: sums - 2 * bias > 0,
        "The answers are the wrong way round: 1 is for a sum above 0.": sums < 0,
        "The two answers are 0 and 1, not -1 and 1.": np.sign(sums),
        "The sum is compared with 0.5. Compare it with 0.": sums > 0.5,
        "The sum is compared with 1. Compare it with 0.": sums >= 1,
    }


@task("fires", points=1)
def test_one_input_fires_when_the_sum_is_above_0(student, rng):
    for weight in (2.0, -0.5):
        bias = float(quarters(rng))
        sums = telling_sums(rng, bias)
        inputs = ((sums - bias) / weight).tolist()
        answers = [expect.number(student.fires(weight, bias, x)) for x in inputs]
        known = wrong_predictions(sums, bias).items()
        causes = [cause for cause, wrong in known if expect.matches(answers, wrong)]
        for x, total, answer in zip(inputs, sums, answers, strict=True):
            if answer != (total > 0):
                student.fires(weight, bias, x)  # so that the verdict shows this call
                raise AssertionError(
                    f"The result is {answer:g}; expected {total > 0:d}, because the weighted sum "
                    f"is {total:g}.\n{causes[0] if causes else ''}"
                )
        expect.close(student.fires(weight, bias, -bias / weight), 0, otherwise=AT_ZERO)


def one_for_each_row(result, x):
    count, inputs = x.shape
    shapes = {
        (): "That is one number for all the rows together. Each row needs its own.",
        (count, 1): "That is a column. Return a flat array, with one axis.",
        (inputs,): "That is a number for each input. Add up along each row instead.",
        (count, inputs): "`*` only multiplies. `x @ weights` also adds up each row's products.",
    }
    return expect.array(result, (count,), shapes=shapes)


@task("predict", points=2)
def test_each_row_fires_when_its_sum_is_above_0(student, rng):
    for inputs, count in [(2, 11), (5, 11), (1, 11), (3, 3), (4, 1)]:
        weights, bias = some_weights(rng, inputs), quarters(rng)
        sums = telling_sums(rng, bias)[:count]
        x = rows_with_sums(rng, weights, bias, sums)
        answers = one_for_each_row(student.predict(weights, bias, x), x)
        mistakes = wrong_predictions(sums, bias)
        mistakes["The bias is added once for each input. Add it once, after the sum."] = (
            sums + (inputs - 1) * bias > 0
        )
        otherwise = "A row gets 1 if its weighted sum, with the bias, is above 0, and otherwise 0."
        expect.close(answers, sums > 0, "The prediction", mistakes, otherwise)


@task("predict")
def test_a_sum_of_exactly_0_does_not_fire(student, rng):
    weights, bias = some_weights(rng, 3), quarters(rng)
    x = rows_with_sums(rng, weights, bias, np.array([0, 0, 1, -1]))
    expect.close(student.predict(weights, bias, x), [0, 0, 1, 0], "The prediction", {}, AT_ZERO)


@task("boundary", points=1)
def test_the_weighted_sum_is_0_on_the_boundary(student, rng):
    for sign, count in [(1, 5), (-1, 2)]:
        w1, w2, bias = quarters(rng), sign * rng.uniform(4, 6), quarters(rng)
        x1 = rng.uniform(1, 2, count).cumsum() - 4
        shapes = {(count, 2): "Return only x2, not the whole points."}
        x2 = expect.array(student.boundary(np.array([w1, w2]), bias, x1), (count,), shapes=shapes)
        sums = w1 * x1 + w2 * x2 + bias
        mistakes = {
            "The sign is reversed: a term changes sign as it crosses the `=`.": (
                2 * (w1 * x1 + bias)
            ),
            NO_BIAS: np.full(count, bias),
            "The bias has the wrong sign.": np.full(count, 2 * bias),
            "The term w1 * x1 has the wrong sign.": 2 * w1 * x1,
            "The bias must be divided by w2 as well.": np.full(count, bias - w2 * bias),
            "The term w1 * x1 must be divided by w2 as well.": (1 - w2) * w1 * x1,
            "Nothing is divided by w2.": (1 - w2) * (w1 * x1 + bias),
            "The weights are swapped: w1 is `weights[0]`, and w2 is `weights[1]`.": (
                w1 * x1 - w2 * (w2 * x1 + bias) / w1 + bias
            ),
        }
        otherwise = "Solve w1 * x1 + w2 * x2 + bias = 0 for x2."
        what = "The weighted sum of your point (x1, x2)"
        expect.close(sums, np.zeros(count), what, mistakes, otherwise, tolerance=1e-4)


@task("boundary")
def test_the_bias_or_the_first_weight_may_be_0(student, rng):
    x1, number = np.array([-1.0, 0.0, 2.0]), quarters(rng)
    for name, w1, bias in [("the bias", number, np.float64(0)), ("w1", 0.0, number)]:
        x2 = np.asarray(student.boundary(np.array([w1, 2.0]), bias, x1), dtype=float)
        assert np.isfinite(x2).all(), (
            f"The result holds nan or inf when {name} is 0. Only w2 is sure not to be 0, "
            "so divide by nothing else."
        )
        otherwise = f"The formula must also hold when {name} is 0."
        expect.close(x2, -(w1 * x1 + bias) / 2, "x2", otherwise=otherwise, tolerance=1e-4)


def changes_made(student, rng, total, target, inputs=3):
    """Update on a sample whose sum is `total`. Returns it, the rate and the two changes."""
    weights, rate = some_weights(rng, inputs), rng.uniform(0.1, 0.4)
    # In a sum near 0, the bias decides the sign, so forgetting it shows.
    bias = (-1 if total < 0 else 1) * abs(quarters(rng))
    x = rows_with_sums(rng, weights, bias, np.array([total]))[0]
    result = student.update(weights, bias, x, target, rate)
    new_weights, new_bias = expect.parts(result, "weights", "bias")
    return (
        x,
        rate,
        expect.array(new_weights, (inputs,), "The first part, the weights,") - weights,
        expect.number(new_bias, "The second part, the bias,") - bias,
    )


def expect_step(student, rng, total, target, inputs):
    x, rate, weight_change, bias_change = changes_made(student, rng, total, target, inputs)
    error = 1 if target else -1
    step = rate * error

    def mistakes(sample):
        return {
            "The sign is reversed. The error is target - prediction.": -step * sample,
            "The learning rate is left out.": error * sample,
            "The learning rate is applied twice.": rate * step * sample,
            "The step is doubled. Predictions and targets are 0 or 1, not -1 or 1.": (
                2 * step * sample
            ),
            "The step uses the weighted sum. Turn that into a prediction, 0 or 1, first.": (
                rate * (target - total) * sample
            ),
        }

    unmoved = f"The weighted sum, with the bias, is {total:g}: a wrong prediction must move them."
    known = mistakes(x) | {
        f"The weights did not move. {unmoved}": 0 * x,
        "Every weight moved by the same step. Multiply the step by x.": np.full(inputs, step),
    }
    rule = "Each weight moves by learning_rate * (target - prediction) times its own input."
    expect.close(weight_change, step * x, "The change in the weights", known, rule, 1e-5)
    rule = "The bias moves by the same step, from the prediction made before anything changed."
    known = mistakes(1) | {f"The bias is not updated. {rule}": 0}
    expect.close(bias_change, step, "The change in the bias", known, rule, 1e-5)


@task("update", points=3)
def test_a_wrong_prediction_moves_the_weights_and_the_bias(student, rng):
    for total, target, inputs in [(-0.75, 1, 3), (0.25, 0, 2), (-9, 1, 5), (7, 0, 1)]:
        expect_step(student, rng, total, target, inputs)


@task("update")
def test_a_right_prediction_changes_nothing(student, rng):
    cause = "This sample is already predicted rightly, so target - prediction is 0: nothing moves."
    for total, target, why in [(0.25, 1, cause), (-0.25, 0, cause), (5, 1, cause), (0, 0, AT_ZERO)]:
        _, _, weight_change, bias_change = changes_made(student, rng, total, target)
        expect.close(weight_change, np.zeros(3), "The change in the weights", {}, why, 1e-5)
        expect.close(bias_change, 0, "The change in the bias", {}, why, 1e-5)
    _, rate, _, bias_change = changes_made(student, rng, 0, 1)
    expect.close(bias_change, rate, "The change in the bias", {}, AT_ZERO, 1e-5)


def blame(x, y, epochs):
    """Each row's net number of corrections after each epoch, and each epoch's errors.

    From zeros, the weights are always a sum of the rows that were predicted wrongly, so those
    counts tell the whole story of a run. This goes on past an epoch with no error.
    """
    overlaps = x @ x.T + 1
    counts = np.zeros((epochs + 1, len(x)))
    for epoch in range(1, epochs + 1):
        counts[epoch] = counts[epoch - 1]
        for row in range(len(x)):
            counts[epoch, row] += y[row] - int(overlaps[row] @ counts[epoch] > 0)
    return counts[1:], np.abs(np.diff(counts, axis=0)).sum(axis=1)


def trained(student, x, y, rate, max_epochs):
    result = student.train(x, y, rate, max_epochs)
    weights, bias, errors = expect.parts(result, "weights", "bias", "errors_per_epoch")
    shapes = {(len(x),): "There is a weight for each column of x, not for each row."}
    return (
        expect.array(weights, (x.shape[1],), "The first part, the weights,", shapes),
        expect.number(bias, "The second part, the bias,"),
        expect.array(errors, (None,), "The third part, errors_per_epoch,"),
    )


def some_rate(rng):
    """A rate that needs no rounding, so that a sum of exactly 0 is 0 in everyone's code."""
    return float(rng.choice([3, 5, 7, 9, 11, 13]) / 16)


def expect_run(student, rng, x, y, max_epochs):
    rate = some_rate(rng)
    weights, bias, errors = trained(student, x, y, rate, max_epochs)
    counts, every = blame(x, y, max_epochs + 1)
    epochs = min(np.count_nonzero(every) + 1, max_epochs)
    wanted, counts = every[:epochs], counts[:epochs]
    after = ((counts @ (x @ x.T + 1) > 0) != y).sum(axis=1)
    causes = [
        (len(errors) > max_epochs, f"That is more than max_epochs, which is {max_epochs}."),
        (0 in errors[:-1] and errors.any(), "Stop after the first epoch with no error."),
        (not wanted[-1] and expect.matches(errors, wanted[:-1]), "List the final 0 too."),
        (
            epochs > 1 and expect.matches(errors, wanted[:1]),
            "Only one epoch ran. Is `return` inside the epoch loop?",
        ),
        (expect.matches(errors, wanted[:-1]), "It stopped one epoch early."),
        (
            expect.matches(errors[:epochs], wanted.cumsum()),
            "Set the counter back to 0 in each epoch.",
        ),
        (expect.matches(errors, wanted / len(x)), "Give the number of errors, not their share."),
        (
            expect.matches(errors, after[: len(errors)]),
            "The errors are counted after the epoch. Count each row as you visit it.",
        ),
        (
            expect.matches(errors, wanted[: len(errors)]),
            "It stopped too soon. Only an epoch with no error, or `max_epochs`, ends the training.",
        ),
        (
            not weights.any() and not bias and len(set(errors)) == 1,
            "The weights and the bias are still 0. Do you keep what `update` returns?",
        ),
        (
            True,
            "Start from zeros, keep the rows in order, count each wrong row before its update, "
            "and update after every row. A sum of exactly 0 predicts 0.",
        ),
    ]
    assert expect.matches(errors, wanted), (
        f"errors_per_epoch is {listed(errors)}; expected {listed(wanted)}.\n"
        + next(cause for applies, cause in causes if applies)
    )
    final = np.append(counts[-1] @ x, counts[-1].sum())
    mistakes = {"The learning rate is left out.": final}
    otherwise = "Start from zeros, use the given learning rate, and return the latest values."
    what = "The trained (weights..., bias)"
    expect.close(np.append(weights, bias), rate * final, what, mistakes, otherwise)


def listed(errors):
    return f"[{', '.join(f'{count:g}' for count in errors[:14])}{', ...' * (len(errors) > 14)}]"


@task("train", points=3)
def test_and_and_or_are_learned(student, rng):
    for targets in ([0, 0, 0, 1], [0, 1, 1, 1]):
        expect_run(student, rng, CORNERS, np.array(targets), int(rng.integers(9, 14)))


@task("train", seconds=1)
def test_xor_is_given_up_at_the_epoch_limit(student, rng):
    for max_epochs in (int(rng.integers(5, 12)), 1):
        expect_run(student, rng, CORNERS, np.array([0, 1, 1, 0]), max_epochs)


@task("train")
def test_a_table_of_any_size_is_learned(student, rng):
    for inputs in (3, 5, 1):
        sums = rng.permutation([-6, -4, -3, -2, 2, 3, 5])
        x = rows_with_sums(rng, some_weights(rng, inputs), quarters(rng), sums)
        expect_run(student, rng, x, (sums > 0).astype(int), 12)
    expect_run(student, rng, x, np.zeros(7, dtype=int), 12)  # right from the start
    # These two rows undo each other's update: the epoch ends where it began, yet has errors.
    expect_run(student, rng, x[[0, 0]], np.array([1, 0]), 3)


@task("sigmoid_unit", points=1)
def test_the_output_is_the_sigmoid_of_the_weighted_sum(student, rng):
    for inputs, count in [(3, 7), (1, 4), (2, 1)]:
        weights, bias = some_weights(rng, inputs), quarters(rng)
        outputs = rng.permutation(np.linspace(0.02, 0.9, 7))[:count] + rng.uniform(0, 0.05, count)
        odds = outputs / (1 - outputs)  # the sigmoid of log(odds) is odds / (1 + odds)
        x = rows_with_sums(rng, weights, bias, np.log(odds))
        mistakes = {
            "The curve runs backwards. The formula has exp(-a), with a minus sign.": 1 - outputs,
            NO_BIAS: odds / (odds + np.exp(bias)),
            "The bias has the wrong sign. The minus applies to the whole sum: use brackets.": (
                odds / (odds + np.exp(2 * bias))
            ),
            "The bias is added after the sigmoid. It belongs in the sum.": (
                odds / (odds + np.exp(bias)) + bias
            ),
            "Put brackets round the whole of 1 + exp(-a).": 1 + 1 / odds,
            "That is the weighted sum itself. Put it through the sigmoid.": np.log(odds),
            "The outputs are only 0 or 1. A sigmoid unit has no threshold.": odds > 1,
            "The sigmoid got the 0 or 1 of `predict`. Give it the weighted sum.": (
                np.where(odds > 1, 0.7310586, 0.5)
            ),
        }
        result = one_for_each_row(student.sigmoid_unit(weights, bias, x), x)
        otherwise = "Find each row's weighted sum a, then apply the sigmoid's formula to it."
        expect.close(result, outputs, "The output", mistakes, otherwise, tolerance=1e-5)
