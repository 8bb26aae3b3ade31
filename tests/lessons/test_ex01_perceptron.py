"""One neuron that learns."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nncourse.checks import StudentError, expect, task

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
    "ten_times_the_weights": [
        "The jump is where the weighted sum is 0. Solve 3 * x - 3 = 0, and then 30 * x - 30 = 0.",
        "At x = 1.1 the sum was 0.3, and is now 3. What is the sigmoid of each?",
    ],
    "errors_left_on_xor": [
        "An error is counted as each row is visited, and the line moves after each error.",
        "Run the lesson, and read XOR's errors in its 12 epochs. Is anything still changing?",
    ],
    "eight_times_the_rate": [
        "The weights start at 0. Work out the first update on paper, at both rates.",
        "Does multiplying a weighted sum by 8 change which side of 0 it is on?",
    ],
    "third_input_for_xor": [
        "Write out the four rows with each third input. Can the old weights already do its job?",
        "Weights of 1 on x1 and x2 get all but (1, 1) right. Which input singles that row out?",
    ],
}
KINDS = {
    "ten_times_the_weights": "question",
    "errors_left_on_xor": "question",
    "eight_times_the_rate": "question",
    "third_input_for_xor": "question",
}
AT_ZERO = "A sum of exactly 0 is not above 0, so it predicts 0."
FIRES_AT_ZERO = f"{AT_ZERO} Compare with `>`, not `>=`."
NO_BIAS = "The bias is left out of the sum."
BIAS_SUBTRACTED = "The bias is subtracted. Add it to the sum."
CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])


class Case(NamedTuple):
    """A call, what came of it, what should have, and what each known mistake would give."""

    call: Callable[[], Any]
    found: Any
    wanted: Any
    mistakes: dict[str, Any]


def cause_of(cases, otherwise, tolerance=1e-6):
    """The first mistake that explains every case. On one case, different mistakes often agree."""
    for cause in cases[0].mistakes:
        if all(expect.matches(case.found, case.mistakes[cause], tolerance) for case in cases):
            return cause
    return otherwise


def expect_cases(cases, what, otherwise, tolerance=1e-6):
    for case in cases:
        if not expect.matches(case.found, case.wanted, tolerance):
            case.call()  # so that the verdict shows this call
            cause = cause_of(cases, otherwise, tolerance)
            expect.close(case.found, case.wanted, what, {}, cause, tolerance)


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


def telling_sums(rng, bias, inputs):
    """Sums just to either side of 0, and of each point where a known mistake would jump."""
    jumps = np.array([0, 0.5, 1, bias, 2 * bias, (1 - inputs) * bias])
    return rng.permutation([-24, 25, *(jumps - 1 / 256), *(jumps + 1 / 256)])


def wrong_predictions(sums, bias):
    return {
        "That is the weighted sum itself. Return 1 if it is above 0, and otherwise 0.": sums,
        NO_BIAS: sums - bias > 0,
        BIAS_SUBTRACTED: sums - 2 * bias > 0,
        "The answers are the wrong way round: 1 is for a sum above 0.": sums < 0,
        "The two answers are 0 and 1, not -1 and 1.": np.sign(sums),
        "The sum is compared with 0.5. Compare it with 0.": sums > 0.5,
        "The sum is compared with 1. Compare it with 0.": sums > 1,
    }


@task("fires", points=1)
def test_one_input_fires_when_the_sum_is_above_0(student, rng):
    cases, totals = [], []
    for weight, sign in [(2.0, 1), (-0.5, -1)]:
        bias = sign * abs(float(quarters(rng)))
        for total in telling_sums(rng, bias, 1).tolist():
            call = partial(student.fires, weight, bias, (total - bias) / weight)
            answer = expect.number(call())
            cases.append(Case(call, answer, total > 0, wrong_predictions(total, bias)))
            totals.append(total)
    for case, total in zip(cases, totals, strict=True):
        if case.found != case.wanted:
            case.call()  # so that the verdict shows this call
            rule = "Expected 1 whenever weight * x + bias is above 0, and otherwise 0."
            raise AssertionError(
                f"The result is {case.found:g}; expected {case.wanted:d}, because the weighted "
                f"sum is {total:g}.\n{cause_of(cases, rule)}"
            )
    for weight, bias in [(2.0, float(quarters(rng))), (-0.5, float(quarters(rng)))]:
        answer = student.fires(weight, bias, -bias / weight)
        expect.close(answer, 0, mistakes={FIRES_AT_ZERO: 1}, otherwise=AT_ZERO)


def one_for_each_row(result, x):
    count, inputs = x.shape
    shapes = {
        (inputs,): "That is as many numbers as x has columns. Each row needs one.",
        (1,): f"That is one answer for {count} rows. Collect every row's before you return.",
        (): "That is one number for all the rows together. Each row needs its own.",
        (count, inputs): "That is a number for each entry of x. Each row's products are added up.",
        (count, 1): "That is a column. Return a flat array, with one axis.",
    }
    return expect.array(result, (count,), shapes=shapes)


@task("predict", points=2)
def test_each_row_fires_when_its_sum_is_above_0(student, rng):
    cases = []
    for inputs, count, sign in [(2, 14, 1), (5, 14, -1), (1, 14, 1), (3, 3, -1), (4, 1, 1)]:
        weights, bias = some_weights(rng, inputs), sign * abs(quarters(rng))
        sums = telling_sums(rng, bias, inputs)[:count]
        x = rows_with_sums(rng, weights, bias, sums)
        mistakes = wrong_predictions(sums, bias)
        mistakes["The bias is added once for each input. Add it once, after the sum."] = (
            sums + (inputs - 1) * bias > 0
        )
        call = partial(student.predict, weights, bias, x)
        cases.append(Case(call, one_for_each_row(call(), x), sums > 0, mistakes))
    otherwise = "A row gets 1 if its weighted sum, with the bias, is above 0, and otherwise 0."
    expect_cases(cases, "The prediction", otherwise)


@task("predict")
def test_a_sum_of_exactly_0_does_not_fire(student, rng):
    weights, bias = some_weights(rng, 3), quarters(rng)
    x = rows_with_sums(rng, weights, bias, np.array([0, 0, 1, -1]))
    answers, mistakes = student.predict(weights, bias, x), {FIRES_AT_ZERO: [1, 1, 1, 0]}
    expect.close(answers, [0, 0, 1, 0], "The prediction", mistakes, AT_ZERO)


@task("boundary", points=1)
def test_the_weighted_sum_is_0_on_the_boundary(student, rng):
    for sign, count in [(1, 5), (-1, 2)]:
        # No two are alike in size, so that using one for another looks like no other mistake.
        w1, bias = rng.uniform([1.2, 2.6], [1.8, 3.4]) * rng.choice([-1, 1], 2)
        w2 = sign * rng.uniform(4, 6)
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
        otherwise = "Each x2 must make w1 * x1 + w2 * x2 + bias equal to 0."
        what = "The weighted sum of your point (x1, x2)"
        expect.close(sums, np.zeros(count), what, mistakes, otherwise, tolerance=1e-4)


@task("boundary")
def test_the_bias_or_the_first_weight_may_be_0(student, rng):
    x1, number = np.array([-1.0, 0.0, 2.0]), quarters(rng)
    for name, w1, bias in [("the bias", number, np.float64(0)), ("w1", 0.0, number)]:
        x2 = np.asarray(student.boundary(np.array([w1, 2.0]), bias, x1), dtype=float)
        assert np.isfinite(x2).all(), (
            f"The result holds nan or inf when {name} is 0. Only w2 is sure not to be 0, "
            "so only w2 is safe to divide by."
        )
        otherwise = f"The formula must also hold when {name} is 0."
        expect.close(x2, -(w1 * x1 + bias) / 2, "x2", otherwise=otherwise, tolerance=1e-4)


class Update(NamedTuple):
    call: Callable[[], Any]
    x: np.ndarray
    rate: float
    weight_change: np.ndarray
    bias_change: float


def updated(student, rng, total, target, inputs=3):
    """Update on a sample whose weighted sum is `total`."""
    weights, rate = some_weights(rng, inputs), rng.uniform(0.1, 0.4)
    # In a sum near 0, the bias decides the sign, so forgetting it shows.
    bias = (-1 if total < 0 else 1) * abs(quarters(rng))
    x = rows_with_sums(rng, weights, bias, np.array([total]))[0]
    call = partial(student.update, weights, bias, x, target, rate)
    new_weights, new_bias = expect.parts(call(), "weights", "bias")
    weight_change = expect.array(new_weights, (inputs,), "The first part, the weights,") - weights
    bias_change = expect.number(new_bias, "The second part, the bias,") - bias
    return Update(call, x, rate, weight_change, bias_change)


def wrong_steps(rate, total, target):
    """What known mistakes make of the step, on a sample that is predicted wrongly."""
    error = 1 if target else -1
    return {
        "The sign is reversed. The step is added, and has target - prediction in it.": (
            -rate * error
        ),
        "The step is always added. It must be negative when the target is 0.": rate,
        "The step is always subtracted. It must be positive when the target is 1.": -rate,
        "The learning rate is left out.": error,
        "The learning rate is applied twice.": rate * rate * error,
        "The step is doubled. Here target - prediction is 1 or -1.": 2 * rate * error,
        "The step uses the weighted sum. Turn that into a prediction, 0 or 1, first.": (
            rate * (target - total)
        ),
    }


@task("update", points=3)
def test_a_wrong_prediction_moves_the_weights_and_the_bias(student, rng):
    of_weights, of_bias = [], []
    # Some answers predict again, with the new weights, before they move the bias. That prediction
    # is always right for the second of these samples, and always wrong for the last.
    for total, target, inputs in [(-0.75, 1, 3), (0.125, 0, 2), (-9, 1, 5), (7, 0, 1)]:
        call, x, rate, weight_change, bias_change = updated(student, rng, total, target, inputs)
        step, wrong = rate if target else -rate, wrong_steps(rate, total, target)
        mistakes = {cause: size * x for cause, size in wrong.items()} | {
            "The weights never move, though the prediction is wrong.": 0 * x,
            "Every weight moved by the same step. Multiply the step by x.": np.full(inputs, step),
        }
        of_weights.append(Case(call, weight_change, step * x, mistakes))
        again = "The bias follows a second prediction. Use the one made before anything changed."
        mistakes = wrong | {
            "The bias is not updated. It moves by the same step, as if its input were 1.": 0,
            again: rate * (target - (total + step * x @ x > 0)),
        }
        of_bias.append(Case(call, bias_change, step, mistakes))
    rule = (
        "Expected each weight to move by learning_rate * (target - prediction) times its own "
        "input. The prediction is 1 if the weighted sum, with the bias, is above 0."
    )
    expect_cases(of_weights, "The change in the weights", rule, 1e-5)
    rule = "Expected the bias to move by learning_rate * (target - prediction)."
    expect_cases(of_bias, "The change in the bias", rule, 1e-5)


@task("update")
def test_a_right_prediction_changes_nothing(student, rng):
    rule = "This sample is already predicted rightly, so target - prediction is 0: nothing moves."
    for total, target, why in [(0.25, 1, rule), (-0.25, 0, rule), (5, 1, rule), (0, 0, AT_ZERO)]:
        update, why = updated(student, rng, total, target), f"The weighted sum is {total:g}. {why}"
        expect.close(update.weight_change, np.zeros(3), "The change in the weights", {}, why, 1e-5)
        expect.close(update.bias_change, 0, "The change in the bias", {}, why, 1e-5)
    update, why = updated(student, rng, 0, 1), f"The weighted sum is 0. {AT_ZERO}"
    expect.close(update.bias_change, update.rate, "The change in the bias", {}, why, 1e-5)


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


def works_on_squares(student):
    """Whether `train` is right on tables that have as many rows as columns."""
    with suppress(StudentError, AssertionError):
        for size in (3, 5):
            x, y = np.eye(size), np.arange(size) % 2
            weights = expect.parts(student.train(x, y, 1.0, 1), "weights", "bias", "errors")[0]
            expect.close(weights, blame(x, y, 1)[0][-1])
        return True
    return False


def trained(student, x, y, rate, max_epochs):
    try:
        result = student.train(x, y, rate, max_epochs)
    except StudentError as error:
        if error.failure.kind not in ("ValueError", "IndexError"):
            raise
        only_squares = works_on_squares(student)
        with suppress(StudentError):
            student.train(x, y, rate, max_epochs)  # so that the verdict shows this call
        assert not only_squares, (
            f"This raises {error.failure.kind} when x is {x.shape}, yet works when x is square.\n"
            "Rows and columns are mixed up. `len(x)` counts the rows, and `x.shape[1]` the "
            "columns: there is one weight for each column."
        )
        raise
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


def through_first_0(counts):
    return counts[: np.append(counts, 0).tolist().index(0) + 1]


def run_case(student, x, y, rate, max_epochs):
    """The errors of one run, as a Case, and its trained (weights..., bias)."""
    weights, bias, errors = trained(student, x, y, rate, max_epochs)
    counts, every = blame(x, y, max_epochs + 1)
    limited = every[:max_epochs]
    wanted = through_first_0(limited)
    after = ((counts @ (x @ x.T + 1) > 0) != y).sum(axis=1)[:max_epochs]
    late = "The errors are counted after the epoch. Count each row as you visit it."
    mistakes = {
        "It runs one epoch more than max_epochs.": through_first_0(every),
        "It goes on to max_epochs. Stop after the first epoch with no error.": limited,
        "The epoch with no error is missing. List the final 0 too.": wanted[wanted > 0],
        "It gives up one epoch early, at max_epochs - 1.": through_first_0(limited[:-1]),
        "Only the first epoch is listed. Nothing inside the epoch loop may `return` or `break` "
        "while there are errors.": wanted[:1],
        "Only the last epoch is listed. Append the count at the end of every epoch.": wanted[-1:],
        "The counts add up. Set the counter back to 0 in each epoch.": limited.cumsum(),
        "Give the number of errors, not their share.": wanted / len(x),
        late: through_first_0(after),
        "The weights and the bias never leave 0. Each update must build on the last: keep what "
        "`update` returns.": None if weights.any() or bias else np.full(max_epochs, y.sum()),
    }
    call = partial(student.train, x, y, rate, max_epochs)
    return Case(call, errors, wanted, mistakes), np.append(weights, bias)


def expect_run(student, rng, x, y, max_epochs):
    rate = some_rate(rng)
    case, found = run_case(student, x, y, rate, max_epochs)
    if not expect.matches(case.found, case.wanted):
        # Short lists of small counts often agree by chance, so a cause must explain these too.
        others = [
            run_case(student, CORNERS, np.array(targets), rate, limit)[0]
            for targets, limit in [([0, 0, 0, 1], 3), ([0, 1, 1, 1], 9), ([1, 1, 1, 0], 12)]
        ]
        rule = (
            "Expected a run that starts from zeros, keeps the rows in order, counts each wrong "
            "row before its update, and ends after an epoch with no error or after max_epochs. "
            f"{AT_ZERO}"
        )
        case.call()  # so that the verdict shows this call
        raise AssertionError(
            f"errors_per_epoch is {listed(case.found)}; expected {listed(case.wanted)}.\n"
            + cause_of([case, *others], rule)
        )
    counts = blame(x, y, len(case.wanted))[0][-1]
    final = np.append(counts @ x, counts.sum())
    mistakes = {"The learning rate is left out.": final}
    otherwise = "Expected the values after the last update, from zeros and at the given rate."
    expect.close(found, rate * final, "The trained (weights..., bias)", mistakes, otherwise)


def listed(errors):
    shown = ", ".join(f"{count:g}" for count in errors[:14])
    return f"[{shown}, ...]" if len(errors) > 14 else f"[{shown}]"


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
            "The bias has the wrong sign. It is added to the sum, and the minus in exp(-a) "
            "applies to the whole sum.": (odds / (odds + np.exp(2 * bias))),
            "The bias is added after the sigmoid. It belongs in the sum.": (
                odds / (odds + np.exp(bias)) + bias
            ),
            "That is 1 + exp(-a). Divide 1 by it, with brackets round the whole of it.": (
                1 + 1 / odds
            ),
            "That is the weighted sum itself. Put it through the sigmoid.": np.log(odds),
            "The outputs are only 0 or 1. A sigmoid unit has no threshold.": odds > 1,
            "The sigmoid got the 0 or 1 of `predict`. Give it the weighted sum.": (
                np.where(odds > 1, 0.7310586, 0.5)
            ),
        }
        result = one_for_each_row(student.sigmoid_unit(weights, bias, x), x)
        otherwise = "Expected 1 / (1 + exp(-a)), where a is the row's weighted sum, with the bias."
        expect.close(result, outputs, "The output", mistakes, otherwise, tolerance=1e-5)


@task("ten_times_the_weights")
def test_the_prediction_about_larger_weights(student):
    wrong = {
        "a": "The jump is where the sum is 0, and ten times 0 is still 0.",
        "c": "However large the sum is, 1 / (1 + exp(-a)) stays under 1.",
        "d": "That holds for the perceptron, which sees only the sum's sign. The sigmoid sees its "
        "size too.",
    }
    expect.choice(student.ten_times_the_weights(), "b", wrong)


@task("errors_left_on_xor")
def test_the_prediction_about_more_epochs(student):
    wrong = {
        "a": "An epoch with no error needs a line that separates the 1s from the 0s. Draw XOR's "
        "four points, and look for one.",
        "b": "Such a line exists, but the rule does not keep it. The one wrong row moves the line, "
        "which can put the next row wrong.",
    }
    expect.choice(student.errors_left_on_xor(), "c", wrong)


@task("eight_times_the_rate")
def test_the_prediction_about_the_rate(student):
    wrong = {
        "a": "Each step is larger, but from a start at 0, so is everything that it has to undo.",
        "b": "If a line separates the points, the perceptron finds one at any rate above 0.",
        "c": "Every update adds learning_rate times something, so the rate must leave a trace.",
    }
    expect.choice(student.eight_times_the_rate(), "d", wrong)


@task("third_input_for_xor")
def test_the_prediction_about_a_third_input(student):
    wrong = {
        "b": "A weight on x1 + x2 does the same as adding that weight to both w1 and w2, so the "
        "boundary is still a straight line.",
        "c": "A weight on a constant 1 is just a second bias.",
        "d": "It needs only a flat boundary among the inputs that it gets. A new input can lift "
        "one point away from the others.",
    }
    expect.choice(student.third_input_for_xor(), "a", wrong)
