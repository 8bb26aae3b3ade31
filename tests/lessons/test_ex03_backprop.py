"""Learning by backpropagation."""

import re
from contextlib import contextmanager, suppress
from itertools import pairwise, permutations, product

import numpy as np
import probes_ex03

from nncourse.checks import StudentError, expect, task

HINTS = {
    "sigmoid_derivative": [
        "`a` holds weighted sums, so first compute the sigmoid of them.",
        "With `s = 1 / (1 + np.exp(-a))`, the slope is s times what s lacks of 1.",
    ],
    "tanh_derivative": [
        "`a` holds weighted sums, so first compute `np.tanh(a)`.",
        "Square that, and subtract it from 1.",
    ],
    "forward": [
        "Loop over the layers. Each one's output is the next one's input.",
        "In `for weights, bias in layers:`, replace x by `np.tanh(x @ weights + bias)` "
        "and append it to a list.",
    ],
    "loss": [
        "Subtract, square, add up, halve. Nothing is averaged.",
        "`np.sum` with no axis adds up every entry of `(y - t) ** 2`.",
    ],
    "numerical_gradient": [
        "Start with zeros in the shape of w, and fill in one entry at a time.",
        "`for index in np.ndindex(w.shape):` visits every entry, whatever the shape.",
        "In the loop, make an array `nudge` that is 0 except for `step` at that index. "
        "Compare `f(w + nudge)` with `f(w - nudge)`.",
    ],
    "output_delta": [
        "It is the error times the slope of tanh, entry by entry.",
        "`tanh_derivative` wants weighted sums, and you have outputs. "
        "Written with the output, the slope is `1 - y**2`.",
    ],
    "hidden_delta": [
        "First pass the next layer's deltas back through its weights. Then multiply by the slope.",
        "Which matrix product turns (rows, next units) and (units, next units) into (rows, units)?",
        "Multiply `next_delta @ next_weights.T` by `1 - h**2`, entry by entry.",
    ],
    "gradients": [
        "Run `forward` and keep every output. Get the last layer's deltas, then walk backward.",
        "A layer's inputs are the outputs of the layer before it, or x for the first. Its "
        "gradient is `(inputs.T @ delta, delta.sum(axis=0))`.",
        "Loop over `reversed(range(len(layers)))`. Put each pair at the front of the list, then "
        "replace delta by `hidden_delta(inputs, weights, delta)`, with this layer's own inputs "
        "and weights.",
    ],
    "sgd_step": [
        "`zip(layers, grads)` pairs each layer with its gradient. Collect the results in a list.",
        "The new weights are `weights - learning_rate * d_weights`, and likewise the bias. "
        "`-=` would change the caller's arrays.",
    ],
    "random_layers": [
        "Each two neighbours in `sizes` are the inputs and the outputs of one layer.",
        "`rng.normal(mean, deviation, shape)` draws the weights, and `np.zeros` makes the bias.",
    ],
    "train": [
        "You need two loops: over the epochs, and over `rng.permutation(len(x))`.",
        "`x[row]` has only one axis. `x[[row]]` is a table of one row, which `gradients` wants.",
        "For each row, replace `layers` by `sgd_step(layers, gradients(...), learning_rate)`. "
        "After the inner loop, append `loss(forward(layers, x)[-1], t)`.",
    ],
    "xor_without_a_hidden_layer": [
        "With sizes [2, 1], the whole network is tanh(w1 * x1 + w2 * x2 + bias).",
        "Its output is positive just where the weighted sum is. What shape is that region?",
    ],
    "units_that_start_equal": [
        "Take two hidden units and one row. Compare their outputs, and then their deltas.",
        "A step depends only on a unit's inputs and its delta. Is anything different for the two?",
    ],
    "twenty_times_the_rate": [
        "A large step makes large weights, and so large weighted sums.",
        "Look at the picture ex03_slopes. How large is a delta when that sum is far from 0?",
    ],
    "best_size_of_nudge": [
        "Two things spoil the measurement: the loss curves, and floats have only about 16 digits.",
        "If two losses near 2 differ by about 1e-14, how many digits does their difference keep?",
    ],
}
KINDS = {
    "xor_without_a_hidden_layer": "question",
    "units_that_start_equal": "question",
    "twenty_times_the_rate": "question",
    "best_size_of_nudge": "question",
}
TOLERANCE = 1e-4  # leaves room for float32
XOR_LOSS = 0.05
FLAT_TARGETS = (
    "Flat targets (rows,) against a column (rows, 1) broadcast to (rows, rows), which compares "
    "every output with every target. Keep both as tables."
)
# What is often put for the slope of tanh, given a unit's output h.
WRONG_SLOPES = {
    "The derivative of tanh is missing": np.ones_like,
    "tanh was applied twice in the derivative: the outputs have been through it already": (
        lambda h: 1 - np.tanh(h) ** 2
    ),
    "The sigmoid's derivative was used in place of tanh's": lambda h: h * (1 - h),
    "The derivative of tanh lacks its square": lambda h: 1 - h,
    "The derivative of tanh has a plus for its minus": lambda h: 1 + h**2,
    "The derivative of tanh squares too much: only the output is squared": lambda h: (1 - h) ** 2,
    "The derivative of tanh squares the weighted sum, not the output": (
        lambda h: 1 - np.arctanh(h) ** 2
    ),
    "tanh itself was used in place of its derivative": lambda h: h,
}


def sigmoid(a):
    return (1 + np.tanh(a / 2)) / 2


def slope_of(f, a):
    """Nudge by an imaginary step, which loses no digits to a subtraction."""
    return f(a + 1e-20j).imag * 1e20


def nudged(f, w):
    """The gradient of f at w, measured one entry at a time."""
    nudges = np.eye(w.size).reshape(w.size, *w.shape)
    return np.reshape([f(w + 1e-20j * nudge).imag * 1e20 for nudge in nudges], w.shape)


def network(rng, sizes):
    return [
        (rng.normal(0, 0.9 / np.sqrt(inputs), (inputs, units)), signed(rng, units) / 2)
        for inputs, units in pairwise(sizes)
    ]


def signed(rng, shape):
    """Values of either sign that keep away from 0 and from 1."""
    return rng.uniform(0.3, 0.9, shape) * rng.choice([-1, 1], shape)


def output(layers, x, activations=None):
    for (weights, bias), f in zip(layers, activations or [np.tanh] * len(layers), strict=True):
        x = f(x @ weights + bias)
    return x


def half_squares(errors):
    return np.sum(errors**2) / 2


def measured_gradient(layers, x, t, at, activations=None):
    """(d_weights, d_bias) of layer `at`, found by nudging and not by the chain rule."""

    def loss_with(weights, bias):
        changed = [*layers[:at], (weights, bias), *layers[at + 1 :]]
        return half_squares(output(changed, x, activations) - t)

    weights, bias = layers[at]
    return nudged(lambda w: loss_with(w, bias), weights), nudged(
        lambda b: loss_with(weights, b), bias
    )


def factor_between(actual, expected):
    """The one number that turns `expected` into `actual`, if there is one."""
    factor = np.vdot(actual, expected) / np.vdot(expected, expected)
    is_exact = np.abs(actual - factor * expected).max() <= TOLERANCE * np.abs(actual).max()
    return factor if is_exact else None


def pattern(actual, expected, mistakes, rows=None):
    """Name how wrong slopes relate to the true ones, or to those of a known mistake."""
    if not actual.any():
        return "Every entry is zero, so nothing would be learned."
    factor = factor_between(actual, expected)
    if factor is None:
        causes = (cause for cause, wrong in mistakes.items() if factor_between(actual, wrong))
        return next(causes, "")
    if np.isclose(factor, -1, rtol=1e-3):
        return "Every entry has the right size, but the wrong sign."
    cause = f"Every entry is off by a constant factor of {factor:.4g}."
    if rows and rows > 2 and np.isclose(abs(factor) * rows, [1, 2], rtol=1e-3).any():
        return f"{cause} That is a mean over the {rows} rows, but the loss is a sum."
    if rows and np.isclose(abs(factor), 2, rtol=1e-3):
        return f"{cause} The half in the loss cancels the 2 from the square."
    return cause if actual.size > 1 else ""  # any one number is a multiple of any other


def expect_slopes(actual, expected, what, mistakes, otherwise, rows=None):
    if not expect.matches(actual, expected, TOLERANCE):
        cause = pattern(actual, expected, mistakes, rows) or otherwise
        expect.close(actual, expected, what, otherwise=cause, tolerance=TOLERANCE)


@contextmanager
def trying(sizes):
    """Add to an error what only the check knows: the network."""
    try:
        yield
    except StudentError as error:
        failure = error.failure
        if failure.kind in ("ValueError", "IndexError"):
            failure.message += (
                f"\nThe network's sizes were {list(sizes)}. Any sizes and any number of layers "
                "must work."
            )
        raise


def shape_of(value):
    return getattr(value, "shape", ())


def as_layers(value, sizes, names=("weights", "bias"), what="The result"):
    """`value` as a list of pairs of arrays, in the shapes of a network of these sizes."""
    shapes, layers = list(pairwise(sizes)), []
    each = f"layer of a network with sizes {list(sizes)}"
    pairs = [
        expect.parts(pair, *names, what=f"Layer {number}")
        for number, pair in enumerate(expect.items(value, len(shapes), each, what), start=1)
    ]
    is_backward = [shape_of(weights) for weights, _ in pairs] == shapes[::-1]
    for number, (weights, bias) in enumerate(pairs, start=1):
        inputs, units = shapes[number - 1]
        causes = {(units, inputs): "Weights are (inputs, outputs), not the other way round."}
        if is_backward:
            causes[shapes[-number]] = "The list runs backward. Put the first layer first."
        if shape_of(bias) == (inputs, units):
            causes[(units,)] = "The weights come first in each pair, and then the bias."
        weights = expect.array(weights, (inputs, units), f"Layer {number}'s {names[0]}", causes)
        rule = "It has one axis, with a number for each unit"
        rule += ": that unit's deltas, summed over the rows." if names[1] == "d_bias" else "."
        bias = expect.array(bias, (units,), f"Layer {number}'s {names[1]}", {shape_of(bias): rule})
        layers.append((weights, bias))
    return layers


def expect_derivative(derivative, f, rng, mistakes):
    for a in (3 * signed(rng, (3, 4)), np.array([0, -12, 0.01, 12, rng.normal()])):
        known = {cause: wrong(a) for cause, wrong in mistakes.items()}
        known["That is the function itself, not its slope."] = f(a)
        result = expect.array(derivative(a), a.shape)
        otherwise = "Expected the slope that the formula at the top of the file gives."
        expect_slopes(result, slope_of(f, a), "The slope", known, otherwise)


@task("sigmoid_derivative", points=1)
def test_the_slope_is_that_of_the_sigmoid(student, rng):
    mistakes = {
        "`a` holds weighted sums, not outputs. Apply the sigmoid first.": lambda a: a * (1 - a),
        "The sigmoid was applied twice.": lambda a: slope_of(sigmoid, sigmoid(a)),
        "The second factor needs the sigmoid too.": lambda a: sigmoid(a) * (1 - a),
    }
    expect_derivative(student.sigmoid_derivative, sigmoid, rng, mistakes)


@task("tanh_derivative", points=1)
def test_the_slope_is_that_of_tanh(student, rng):
    mistakes = {
        "`a` holds weighted sums, not outputs. Apply tanh first.": lambda a: 1 - a**2,
        "tanh was applied twice.": lambda a: slope_of(np.tanh, np.tanh(a)),
        "The square is missing.": lambda a: 1 - np.tanh(a),
        "The square belongs outside the tanh.": lambda a: 1 - np.tanh(a**2),
        "That is the sigmoid's formula.": lambda a: np.tanh(a) * (1 - np.tanh(a)),
    }
    expect_derivative(student.tanh_derivative, np.tanh, rng, mistakes)


def forward_of(student, layers, x):
    """Call `forward`. Some students borrow lesson 2's, which they may not have written yet.

    Its NotImplementedError would make this task look as if it had not been begun.
    """
    try:
        return student.forward(layers, x)
    except StudentError as error:
        failure = error.failure
        if failure.kind == "NotImplementedError" and failure.trace:
            last = failure.trace[-1]
            assert "NotImplementedError" in last and not last.startswith("ex02_"), (
                f"{last}\nThis calls a function in another file, which is not written yet. "
                "Write the loop here: each lesson's file should stand alone."
            )
        raise


@task("forward", points=1)
def test_each_layer_gives_tanh_of_its_weighted_sums(student, rng):
    for rows, sizes in [(6, (3, 3, 3)), (7, (3, 5, 2)), (1, (4, 1)), (5, (2, 6, 3, 4, 1))]:
        layers, x = network(rng, sizes), 2 * signed(rng, (rows, sizes[0]))
        with trying(sizes):
            result = forward_of(student, layers, x)
        assert not isinstance(result, np.ndarray), (
            "The result is one array. Return a list with every layer's output: "
            "backpropagation needs them all."
        )
        is_long = isinstance(result, list | tuple) and len(result) == len(sizes)
        assert not (is_long and expect.matches(result[0], x)), (
            "The list starts with the input x. Return only the layers' outputs."
        )
        for at, actual in enumerate(expect.items(result, len(layers), "layer")):
            (weights, bias), inputs = layers[at], output(layers[:at], x)
            sums = inputs @ weights + bias
            mistakes = {
                "The activation is missing: every layer uses tanh, the last one too.": sums,
                "The bias was left out.": np.tanh(sums - bias),
                "The bias was subtracted. Add it.": np.tanh(sums - 2 * bias),
                "The bias belongs inside the tanh.": np.tanh(sums - bias) + bias,
                "That is the sigmoid. This lesson uses tanh.": sigmoid(sums),
            }
            if len(set(sizes)) == 1:
                mistakes["The weights were transposed."] = np.tanh(inputs @ weights.T + bias)
                mistakes["Each layer must take the output of the one before, not x."] = np.tanh(
                    x @ weights + bias
                )
                if shape_of(result[-1]) == x.shape and expect.matches(
                    result[-1], output(layers[:1], x), TOLERANCE
                ):
                    mistakes["The list runs backward."] = output(layers, x)
            what, otherwise = f"Layer {at + 1}'s output", "Expected tanh(inputs @ weights + bias)."
            expect.close(actual, np.tanh(sums), what, mistakes, otherwise, TOLERANCE)


@task("loss", points=1)
def test_the_loss_is_half_the_sum_of_squares(student, rng):
    for shape in [(5, 1), (7, 3), (1, 4)]:
        y = np.sort(signed(rng, shape), axis=0)
        # Their sum keeps away from 0, where several mistakes would agree.
        errors = rng.uniform(0.4, 0.8, shape) * np.resize([1, -1, -1, -1, -1], shape)
        t = y - errors
        result = student.loss(y, t)
        if isinstance(result, np.ndarray) and result.ndim:
            cause = "Every row and every output counts towards one total."
            if expect.matches(result, np.sum(errors**2, axis=0) / 2, TOLERANCE):
                cause = (
                    "That adds up the rows only, as Python's own `sum` does. "
                    "`np.sum`, with no axis, adds up every entry."
                )
            raise AssertionError(
                f"The result has shape {result.shape}; expected a single number.\n{cause}"
            )
        true = half_squares(errors)
        mistakes = {
            "The half is missing.": 2 * true,
            "The errors were not squared.": errors.sum() / 2,
            "The errors were summed before they were squared.": errors.sum() ** 2 / 2,
            "That takes absolute errors. Square them.": np.abs(errors).sum() / 2,
            "That is the length of the errors. Square it.": np.linalg.norm(errors) / 2,
            FLAT_TARGETS: half_squares(y.reshape(-1, 1) - t.ravel()),
        }
        for count, half in product({*shape, y.size} - {1}, ("", ", and halve it")):
            cause = f"That is a mean over {count} values. Take the sum{half}."
            mistakes[cause] = true / count * (2 if half else 1)
        otherwise = "Expected half the total of all the squared errors."
        expect.close(result, true, "The loss", mistakes, otherwise, TOLERANCE)


@task("numerical_gradient", points=1)
def test_each_entry_is_nudged_both_ways(student, rng):
    for shape, step in [((4,), rng.uniform(0.1, 0.2)), ((3, 2), 0.3), ((2, 1, 3), 0.05)]:
        w = signed(rng, shape)
        places = np.arange(1, w.size + 1).reshape(shape)
        exact = 3 * places * w**2 + 2 * w.sum()
        central, bend = exact + places * step**2, step * (3 * places * w + 1)
        one_sided = "That nudges one way only. Compare a step up with a step down."
        mistakes = {
            one_sided: central + bend,
            one_sided + " ": central - bend,  # the space makes it a second key
            "The nudge is much smaller than the `step` that was given.": exact,
            "That is twice the slope. The two points are 2 * step apart.": 2 * central,
            "The difference is not divided by 2 * step.": central * 2 * step,
            "The difference is halved, but not divided by the step.": central * step,
            "The difference is multiplied by the step. `/ 2 * step` needs brackets: "
            "`/ (2 * step)`.": central * step**2,
            "Every entry has the wrong sign. Subtract the lower point's value.": -central,
            "A nudge stays in place for the later entries. Start each from a fresh copy of w.": (
                central - 2 * step * np.arange(w.size).reshape(shape)
            ),
            "Every slope is 0. The two points must differ, and be separate arrays (`b = w` makes "
            "no copy), and each slope must be stored.": 0 * central,
        }
        result = student.numerical_gradient(probes_ex03.bumpy, w, step)
        together = (probes_ex03.bumpy(w + step) - probes_ex03.bumpy(w - step)) / (2 * step)
        at_once = "All the entries were nudged at once. Nudge one at a time."
        is_together = isinstance(result, float) and expect.matches(result, together, 1e-3)
        result = expect.array(result, shape, shapes={(): at_once} if is_together else {})
        mistakes[at_once] = np.full(shape, together)
        otherwise = "Expected the docstring's formula, with all the other entries as they are in w."
        expect.close(result, central, "The slope", mistakes, otherwise, 1e-3)


def expect_deltas(result, h, arriving, loss_of, otherwise, mistakes, shapes=None):
    """`arriving` is what the slope of tanh multiplies; `loss_of` takes the layer's outputs."""
    result = expect.array(result, h.shape, shapes=shapes)
    true = nudged(lambda sums: loss_of(np.tanh(sums)), np.arctanh(h))
    known = {f"{cause}.": arriving * slope(h) for cause, slope in WRONG_SLOPES.items()}
    expect_slopes(result, true, "The delta", known | mistakes, otherwise, len(h))


@task("output_delta", points=1)
def test_an_output_delta_is_the_slope_of_the_loss_along_a_weighted_sum(student, rng):
    for shape in [(7, 1), (5, 3), (1, 4)]:
        y, t = signed(rng, shape), rng.permuted(np.resize([-1.1, 0, 1.1], shape))
        expect_deltas(
            student.output_delta(y, t),
            y,
            y - t,
            lambda outputs, t=t: half_squares(outputs - t),
            "Expected each error, y - t, times the slope of tanh at that output.",
            {"The slope was taken at the targets. Take it at y.": (y - t) * (1 - t**2)},
            {(len(y), len(y)): FLAT_TARGETS},
        )


def wrong_products(h, weights, delta):
    """What each wrong product gives on square arrays, where none of them raises an error."""
    products = {
        "The weights stand on the left, which mixes the samples. Each sample is a row of "
        "next_delta, so next_delta comes first.": [weights @ delta, weights.T @ delta],
        "The result is transposed. Keep the samples in the rows.": [weights @ delta.T],
        "Going backward, the weights must be transposed.": [delta @ weights],
        "That is an element-wise product. Summing over units takes `@`.": [
            delta * weights,
            delta * weights.T,
        ],
    }
    slope = slope_of(np.tanh, np.arctanh(h))
    return [(cause, wrong * slope) for cause, wrongs in products.items() for wrong in wrongs]


def product_mistake(student, rng):
    """The cause of an error about shapes, if the result on square arrays shows it."""
    h, weights, delta = signed(rng, (3, 4, 4))
    with suppress(StudentError, AssertionError):
        result = expect.array(student.hidden_delta(h, weights, delta), h.shape)
        for cause, wrong in wrong_products(h, weights, delta):
            if expect.matches(result, wrong, TOLERANCE):
                return cause
    return ""


@task("hidden_delta", points=1)
def test_a_hidden_delta_gathers_the_deltas_of_the_next_layer(student, rng):
    # Three different sizes come first, so that a wrong product shows as shapes that do not fit.
    for rows, units, following in [(5, 3, 2), (4, 4, 4), (6, 4, 1), (1, 2, 3)]:
        h, weights = signed(rng, (rows, units)), signed(rng, (units, following))
        delta = signed(rng, (rows, following))

        def loss_of(outputs, weights=weights, delta=delta):
            return np.sum(delta * (outputs @ weights))  # near h, any loss changes as this does

        try:
            result = student.hidden_delta(h, weights, delta)
        except StudentError as error:
            if error.failure.kind == "ValueError":
                error.failure.message += f"\n{product_mistake(student, rng)}"
                with suppress(StudentError):
                    student.hidden_delta(h, weights, delta)  # so that the verdict shows this call
            raise
        otherwise = (
            "Expected, for each row and unit j, the sum over k of next_delta[row, k] * "
            "next_weights[j, k], times the slope of tanh at that output."
        )
        expect_deltas(result, h, nudged(loss_of, h), loss_of, otherwise, {})


def with_slope(layers, x, at, slope):
    """Activations that give the same outputs, but whose slope in layer `at` is another."""
    sums = output(layers[:at], x) @ layers[at][0] + layers[at][1]
    activations = [np.tanh] * len(layers)
    activations[at] = lambda a: np.tanh(sums) + slope(np.tanh(sums)) * (a - sums)
    return activations


def mistaken_gradients(layers, x, t, at):
    """What each known mistake would give for layer `at`."""
    found = {}
    for cause, slope in WRONG_SLOPES.items():
        activations = with_slope(layers, x, at, slope)
        found[f"{cause} (layer {at + 1})."] = measured_gradient(layers, x, t, at, activations)
    if at + 1 < len(layers):
        cause = (
            f"The derivative of tanh in layer {at + 2} is missing from what was passed back. "
            "Pass back the delta, not the bare error."
        )
        activations = with_slope(layers, x, at + 1, np.ones_like)
        found[cause] = measured_gradient(layers, x, t, at, activations)
    for name, row in [("first", [0]), ("last", [-1])]:
        cause = f"Only the {name} row counts. Sum the gradient over all the rows."
        found[cause] = measured_gradient(layers, x[row], t[row], at)
    unbiased = [(weights, 0 * bias) for weights, bias in layers]
    found["The forward pass left out the biases."] = measured_gradient(unbiased, x, t, at)
    linear_output = [np.tanh] * (len(layers) - 1) + [np.positive]
    cause = "The last layer was taken to be linear, but it has tanh too."
    found[cause] = measured_gradient(layers, x, t, at, linear_output)
    return found


def expect_gradient(actual, layers, x, t, at):
    true = measured_gradient(layers, x, t, at)
    for part, name in enumerate(["d_weights", "d_bias"]):
        if expect.matches(actual[part], true[part], TOLERANCE):
            continue
        known = mistaken_gradients(layers, x, t, at)
        mistakes = {cause: wrong[part] for cause, wrong in known.items()}
        if part:
            # A bias of one entry fits every pattern, so only an exact match is believed.
            otherwise = "d_weights is right. Expected the same deltas, summed over the rows."
            mistakes = mistakes if true[1].size > 1 else {}
        elif expect.matches(actual[1], true[1], TOLERANCE):
            mistakes["It is transposed: weights are (inputs, outputs)."] = true[0].T.reshape(
                true[0].shape
            )
            otherwise = (
                "d_bias is right. Expected each of this layer's inputs times each of its deltas, "
                "summed over the rows."
            )
        elif at + 1 < len(layers):
            otherwise = (
                "The later layers are right. Expected this layer's inputs times its deltas, which "
                "are the next layer's, passed back through its weights, times this layer's slope."
            )
        else:
            otherwise = "Expected the last layer's inputs times its deltas, summed over the rows."
        what = f"In layer {at + 1} of {len(layers)}, {name}"
        expect_slopes(actual[part], true[part], what, mistakes, otherwise, len(x))


@task("gradients", points=3)
def test_the_gradient_is_what_nudging_each_weight_measures(student, rng):
    for rows, sizes in [
        (5, (4, 1)),
        (7, (4, 5, 3)),
        (3, (3, 3, 3, 3)),  # a wrong layer or a missing transpose raises no error here
        (1, (2, 4, 1)),
        (6, (3, 4, 2, 5, 2)),
    ]:
        layers, x = network(rng, sizes), 1.5 * signed(rng, (rows, sizes[0]))
        t = output(layers, x) + signed(rng, (rows, sizes[-1]))
        with trying(sizes):
            result = student.gradients(layers, x, t)
        if sizes == (4, 1):
            pair = expect.items(result, 1, "layer")[0]
            d_weights, _ = expect.parts(pair, "d_weights", "d_bias", what="Layer 1")
            expect.array(d_weights, (4, 1), "Layer 1's d_weights", {(4, rows): FLAT_TARGETS})
        grads = as_layers(result, sizes, ("d_weights", "d_bias"))
        for at in reversed(range(len(layers))):  # a mistake spoils every layer before its own
            expect_gradient(grads[at], layers, x, t, at)


@task("sgd_step", points=1)
def test_every_weight_and_bias_moves_downhill(student, rng):
    for sizes, rate in [((3, 5, 2), rng.uniform(0.2, 0.4)), ((4, 1), 0.03), ((2, 3, 3, 3, 1), 1.5)]:
        layers = network(rng, sizes)
        grads = [tuple(3 * signed(rng, part.shape) for part in layer) for layer in layers]
        with trying(sizes):
            result = as_layers(student.sgd_step(layers, grads, rate), sizes)
        for at, (part, name) in product(range(len(layers)), enumerate(["weight", "bias"])):
            old, slope = layers[at][part], grads[at][part]
            mistakes = {
                "That climbs the gradient, which raises the loss. Subtract.": old + rate * slope,
                f"The {name} was not updated.": old,
                "The learning rate was not used.": old - slope,
                "That is only the step. Subtract it from the old value.": rate * slope,
                "That is only the step. Add it to the old value.": -rate * slope,
            }
            what = f"In layer {at + 1}, a new {name}"
            otherwise = "Expected the old value minus the learning rate times its slope."
            expect.close(result[at][part], old - rate * slope, what, mistakes, otherwise, TOLERANCE)


def flat(layers):
    return np.concatenate([part.ravel() for layer in layers for part in layer])


@task("random_layers", points=1)
def test_the_weights_start_small_and_all_different(student, rng):
    for sizes in [(2, 4, 1), (3, 2), (200, 50, 110, 110, 110)]:
        with trying(sizes):
            layers = as_layers(student.random_layers(list(sizes), rng), sizes)
    # These layers are so large that each limit is ten standard errors away, or more.
    for number, (weights, bias) in enumerate(layers, start=1):
        assert all(len(np.unique(side, axis=0)) == len(side) for side in (weights, weights.T)), (
            f"Layer {number} starts with equal weights, so its units cannot learn different "
            "things. Draw each weight on its own."
        )
        wanted = 1 / np.sqrt(len(weights))
        assert abs(weights.mean()) < 0.15 * max(wanted, weights.std()), (
            f"Layer {number}'s weights have mean {weights.mean():.3g}; expected 0. "
            "Negative weights must be as likely as positive ones."
        )
        assert abs(weights.std() / wanted - 1) < 0.1, (
            f"Layer {number}'s weights have standard deviation {weights.std():.3g}; "
            f"expected 1 / sqrt({len(weights)}) = {wanted:.3g}."
        )
        assert not bias.any(), f"Layer {number}'s bias does not start at 0."


@task("random_layers")
def test_the_weights_come_from_the_given_generator(student, rng):
    sizes = [3, 4, 2]
    expect.repeatable(
        lambda source: flat(as_layers(student.random_layers(sizes, source), sizes)), rng
    )


def descend(layers, x, t, rate, batches):
    """The layers after one step on each of these lists of rows."""
    for rows in batches:
        grads = [measured_gradient(layers, x[rows], t[rows], at) for at in range(len(layers))]
        layers = [
            tuple(part - rate * slope for part, slope in zip(layer, grad, strict=True))
            for layer, grad in zip(layers, grads, strict=True)
        ]
    return layers


def trained(student, layers, x, t, rate, epochs, rng):
    sizes = [x.shape[1], *(len(bias) for _, bias in layers)]
    try:
        with trying(sizes):
            result = student.train(layers, x, t, rate, epochs, rng)
    except StudentError as error:
        failure = error.failure
        # In the text of a call, an array is shown with its shape. So a bare name as the first
        # argument of `loss` means that it was given something else, such as a list.
        places = [place for place, call in failure.calls if re.match(r"loss\(\w+,", call)]
        assert not (places and "inhomogeneous" in failure.message), (
            f"At {places[0]}, `loss` is given a list of arrays of different shapes.\n"
            "`forward` returns every layer's output. The network's output is the last of them."
        )
        raise
    after, losses = expect.parts(result, "layers", "losses")
    shapes = {
        (1,): "Each epoch adds a loss, inside the loop, and `return` comes after the loop.",
        (epochs * len(x),): "Record one loss for each epoch, not one for each step.",
        (epochs + 1,): "Record one loss at the end of each epoch, and no others.",
    }
    after = as_layers(after, sizes, what="`layers`")
    assert not expect.matches(flat(after), flat(layers)), (
        "The layers have not changed. Expected those that the last `sgd_step` returned."
    )
    return after, expect.array(losses, (epochs,), f"After {epochs} epochs, `losses`", shapes)


@task("train", points=2)
def test_on_one_row_each_epoch_is_one_step(student, rng):
    layers, x, rate = network(rng, (3, 4, 2)), signed(rng, (1, 3)), rng.uniform(0.05, 0.09)
    t = output(layers, x) + signed(rng, (1, 2))
    after, _ = trained(student, layers, x, t, rate, 4, rng)
    steps = [layers]
    for _ in range(4):
        steps.append(descend(steps[-1], x, t, rate, [[0]]))
    mistakes = {
        "That is one step in all. Each epoch must go on from the one before.": flat(steps[1]),
        "The steps climb the gradient.": flat(descend(layers, x, t, -rate, [[0]] * 4)),
    }
    otherwise = "On one row, each epoch is one step at the given learning rate."
    expect.close(flat(after), flat(steps[4]), "A trained weight", mistakes, otherwise, TOLERANCE)


@task("train")
def test_the_loss_is_measured_after_each_epoch(student, rng):
    # Two equal rows: their order does not matter, yet the ways to measure an epoch all differ.
    layers, x, rate = network(rng, (3, 4, 2)), signed(rng, (1, 3)), rng.uniform(0.05, 0.09)
    t = output(layers, x) + signed(rng, (1, 2))
    after, losses = trained(student, layers, x[[0, 0]], t[[0, 0]], rate, 3, rng)
    steps = [layers]
    for _ in range(6):
        steps.append(descend(steps[-1], x, t, rate, [[0]]))
    if not expect.matches(flat(after), flat(steps[-1]), TOLERANCE):
        return  # the steps themselves are wrong, which the next check explains
    one_row = np.array([half_squares(output(step, x) - t) for step in steps])
    start, middle, end = one_row[:-1:2], one_row[1::2], one_row[2::2]
    running = "That is a running total of each row's loss, {} its step. Measure all the rows anew."
    mistakes = {
        "Those are the losses before each epoch. Measure after its steps.": 2 * start,
        running.format("before"): start + middle,
        running.format("after"): middle + end,
        "That is the loss for one row of the two. Expected the sum over all the rows.": end,
    }
    otherwise = "Record `loss` for the network's output at the end of each epoch."
    expect.close(losses, 2 * end, "The loss", mistakes, otherwise, TOLERANCE)


@task("train")
def test_each_epoch_visits_every_row_in_a_new_order(student, rng):
    # The trained weights show which of the 36 ways to order two epochs was taken.
    layers = [(np.array([[0.5, -0.3], [0.2, 0.4]]), np.array([0.1, -0.2]))]
    x = np.array([[1.0, 0.4], [-0.5, 0.9], [0.8, -0.7]]) + rng.uniform(-0.02, 0.02, (3, 2))
    t, rate = np.array([[-0.8, 0.7], [0.6, -0.9], [0.9, 0.5]]), 0.4
    orders = list(permutations([[0], [1], [2]]))
    ends = [descend(layers, x, t, rate, [*a, *b]) for a, b in product(orders, orders)]
    ends = np.array([flat(end) for end in ends])

    def orders_taken(seed):
        after, losses = trained(student, layers, x, t, rate, 2, np.random.default_rng(seed))
        distances = np.abs(ends - flat(after)).max(axis=1)
        if distances.min() > TOLERANCE:
            whole = flat(descend(layers, x, t, rate, [[0, 1, 2]] * 2))
            assert not expect.matches(flat(after), whole, TOLERANCE), (
                "Each epoch took one step on the whole batch. Take a step for each row."
            )
            raise AssertionError(
                "No order of the rows leads to these weights. Each epoch must visit every row "
                "exactly once, with its own target, and take a step before the next row."
            )
        true = half_squares(output(after, x) - t)
        otherwise = "Expected the loss on all the rows together, once the epoch's steps are done."
        expect.close(losses[-1], true, "The last loss", otherwise=otherwise, tolerance=TOLERANCE)
        return divmod(distances.argmin(), len(orders))

    seeds = rng.integers(2**30, size=14)
    taken = [orders_taken(seed) for seed in seeds]
    assert any(first != second for first, second in taken), (
        "Every epoch visits the rows in the same order. Draw a new order from `rng` for each."
    )
    assert len(set(taken)) > 1 and taken[:6] == [orders_taken(seed) for seed in seeds[:6]], (
        "The order does not follow the generator that was given. Draw it from `rng`."
    )


@task("train", training=True, seconds=10)
def test_the_network_learns_xor(student):
    x, t = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[-1.0], [1], [1], [-1]])
    # From a wholly random start, a correct run sometimes gets stuck.
    start = [
        (np.array([[0.9, -0.8, 0.5, -0.3], [0.7, -0.9, -0.6, 0.8]]), np.zeros(4)),
        (np.array([[0.5], [-0.4], [0.3], [0.2]]), np.zeros(1)),
    ]
    layers = [(w + student.rng.uniform(-0.1, 0.1, w.shape), bias) for w, bias in start]
    after, losses = trained(student, layers, x, t, 0.1, 300, student.rng)
    student.curve("XOR loss", losses)
    final = half_squares(output(after, x) - t)
    student.at_most(
        "XOR loss",
        final,
        XOR_LOSS,
        f"After 300 epochs the loss on XOR is {final:.3f}; expected under {XOR_LOSS}. "
        "From this start, a step on every row of every epoch, at the given rate, gets there.",
    )
    otherwise = "It must be the loss of the layers that are returned."
    expect.close(losses[-1], final, "The last loss", otherwise=otherwise, tolerance=TOLERANCE)


@task("xor_without_a_hidden_layer")
def test_the_prediction_about_no_hidden_layer(student):
    wrong = {
        "a": "tanh bends the output but keeps the sum's sign, so the boundary is still a line.",
        "b": "Luck matters only if some weights would do. Which line separates XOR's points?",
    }
    expect.choice(student.xor_without_a_hidden_layer(), "c", wrong)


@task("units_that_start_equal")
def test_the_prediction_about_equal_weights(student):
    wrong = {
        "a": "The outputs are wrong and the weights are not 0, so the deltas are not 0 either.",
        "c": "The order is random, but all four units see the same row at the same moment.",
    }
    expect.choice(student.units_that_start_equal(), "b", wrong)


@task("twenty_times_the_rate")
def test_the_prediction_about_a_large_rate(student):
    wrong = {
        "b": "A slope holds only near where it was measured. A long step lands far beyond that.",
        "c": "tanh keeps each output between -1 and 1, so the loss on four rows cannot pass 8.",
    }
    expect.choice(student.twenty_times_the_rate(), "a", wrong)


@task("best_size_of_nudge")
def test_the_prediction_about_nudges(student):
    wrong = {
        "a": "The loss curves between two points so far apart, so that is only an average slope.",
        "c": "That would be best with exact numbers. But a float keeps about 16 digits, and the "
        "two losses share nearly all of them.",
        "d": "They would be, if the loss were a straight line and floats were exact.",
    }
    expect.choice(student.best_size_of_nudge(), "b", wrong)
