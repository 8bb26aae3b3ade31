"""From neurons to a network."""

from itertools import accumulate, pairwise

import numpy as np

from nncourse.checks import describe, expect, task

HINTS = {
    "sigmoid": [
        "`np.exp` works on a whole array; `math.exp` takes only one number.",
        "Write the formula as it stands, `1 / (1 + np.exp(-a))`. At -1000 NumPy warns of "
        "overflow, but 1 / inf is 0, which is right.",
    ],
    "relu": [
        "Each entry becomes the larger of itself and 0.",
        "`np.max` finds the largest entry of one array. `np.maximum` compares two things, "
        "entry by entry.",
    ],
    "softmax": [
        "Take `np.exp` of the scores, and divide each row by its own sum.",
        "`sum(axis=1, keepdims=True)` gives the rows' sums as a column, ready to divide by.",
        "First subtract `a.max(axis=1, keepdims=True)`. The largest power in each row is then "
        "exp(0), which is 1, so nothing overflows and no sum is 0.",
    ],
    "forward": [
        "Loop with `for weights, bias in layers`, and collect the outputs in a list.",
        "In the loop, set `x = activation(x @ weights + bias)`, so that the next layer gets this "
        "one's output, and append it to the list.",
    ],
    "example_network": [
        "A unit's weights go down a column, but `np.array` is written row by row.",
        "The first layer is `(np.array([[1, -1], [-2, 1]]), np.array([1, 0]))`.",
    ],
    "box_network": [
        "Use four hidden units, one for each side. Each fires on the inner side of its line.",
        "x1 > left means 1 * x1 + 0 * x2 - left > 0: weights (1, 0) and bias -left. "
        "x1 < right means -x1 + right > 0. Put each unit's weights in a column.",
        "The output adds up the four, with weights `np.ones((4, 1))`. Choose a bias that leaves "
        "a total of 4 above 0, and a total of 3 below it.",
    ],
    "two_box_network": [
        "The layers have 8, 2 and 1 units: the sides, the boxes, and 'either'.",
        "`np.hstack` joins the first layers of two box networks. In the second layer, each unit "
        "keeps its weights for its own box's four sides, and has 0 for the others.",
        "The last unit has weights `np.ones((2, 1))`, and a bias that lets a total of 1 fire it.",
    ],
    "collapse": [
        "The formula at the top of the file merges two layers. Merge the result with the third, "
        "and so on.",
        "Start with `weights, bias = layers[0]`. For each later (w, b), the weights become "
        "`weights @ w` and the bias becomes `bias @ w + b`.",
    ],
    "reorder_units": [
        "A hidden unit owns a column of the first weights, an entry of the first bias, and a row "
        "of the second weights. All three must move together.",
        "`w[:, order]` reorders columns, and `w[order]` reorders rows or entries.",
    ],
    "flip_unit": [
        "Change the sign of all that goes into the unit, and of all that comes out of it.",
        "Make copies with `.copy()`. Then multiply `w1[:, unit]`, `b1[unit]` and `w2[unit]` by -1.",
    ],
    "very_sharp_sigmoids": [
        "Multiplying a unit's weights and its bias by 50 multiplies its weighted sum by 50.",
        "Where is that sum 0 now? And what is the sigmoid of 5, or of -5, in place of 0.1 or -0.1?",
    ],
    "changes_that_sigmoid_allows": [
        "Think about each change by itself. What does it need to be true of the activation?",
        "Flipping needs f(-a) = -f(a). Try that for the sigmoid, with a = 0.",
    ],
    "networks_with_one_function": [
        "Count the orders of three units. Then count the ways to choose which ones to flip.",
        "Each unit is flipped or not, and any such choice can go with any order.",
    ],
}
KINDS = {
    "very_sharp_sigmoids": "question",
    "changes_that_sigmoid_allows": "question",
    "networks_with_one_function": "question",
}
TOLERANCE = 1e-5  # float32 is precise enough
ANY_SHAPES = [(3, 5), (7,), (2, 3, 4)]
UNITS_ARE_COLUMNS = "Weights are (inputs, outputs): each unit's weights go down a column."


def either_sign(rng, shape):
    return rng.choice([-1, 1], shape) * rng.uniform(0.3, 0.9, shape)


def random_layers(rng, *sizes):
    return [(either_sign(rng, shape), either_sign(rng, shape[1])) for shape in pairwise(sizes)]


def weighted_sums(x, weights, bias):
    return np.einsum("ni,io->no", x, weights) + bias


def is_close(value, numbers):
    """Whether a result of any kind is these numbers."""
    is_numeric = isinstance(value, np.ndarray | np.number | float)
    return is_numeric and expect.matches(value, numbers, TOLERANCE)


def as_layer(value, inputs, outputs, what):
    """`value` as (weights, bias) of these sizes; None is any size."""
    weights, bias = expect.parts(value, "weights", "bias", what=what)
    found = expect.array(weights, (None, None), f"{what}'s array of weights")
    shapes = {found.shape: UNITS_ARE_COLUMNS} if found.shape[1] == inputs else {}
    weights = expect.array(found, (inputs, outputs), f"{what}'s array of weights", shapes)
    return weights, expect.array(bias, (weights.shape[1],), f"{what}'s bias")


def as_network(value, *sizes):
    layers, inputs = [], sizes[0]
    for index, layer in enumerate(expect.items(value, len(sizes) - 1, "layer"), start=1):
        layers.append(as_layer(layer, inputs, sizes[index], f"Layer {index}"))
        inputs = len(layers[-1][1])
    return layers


def written_network(value, *sizes):
    """As `as_network`, for weights that the student types in, which must not stay lists."""
    layers = as_network(value, *sizes)
    for part in (part for layer in value for part in layer):
        assert isinstance(part, np.ndarray), (
            f"A layer holds {describe(part)}, which is not a NumPy array. Wrap it in `np.array`."
        )
    return layers


def assert_finite(result, cause):
    broken = isinstance(result, np.ndarray | list) and not np.isfinite(result).all()
    assert not broken, f"For values near -1000 and 1000, the result holds nan or inf.\n{cause}"


@task("sigmoid", points=1)
def test_the_sigmoid_of_log_odds_is_the_probability(student, rng):
    for shape in ANY_SHAPES:
        shares = rng.uniform(0.02, 0.98, shape)
        a = np.log(shares / (1 - shares))
        mistakes = {
            "The curve runs backwards. The formula has exp(-a), with a minus sign.": 1 - shares,
            "That is 1 + exp(-a). Divide 1 by it, with brackets round the whole of it.": 1 / shares,
            "The divisor is 1 plus exp(-a), not 1 minus it.": shares / (2 * shares - 1),
            "Negative entries get the sigmoid of -a.": np.maximum(shares, 1 - shares),
        }
        otherwise = "Expected 1 / (1 + exp(-a)) for each entry a."
        expect.close(student.sigmoid(a), shares, "The sigmoid", mistakes, otherwise, TOLERANCE)


@task("sigmoid")
def test_the_sigmoid_is_right_far_from_0(student):
    result = student.sigmoid(np.array([-1000, -np.log(9999), 0, np.log(9999), 1000]))
    assert_finite(
        result, "exp(1000) overflows to inf. 1 / inf is 0, but inf / inf and 0 * inf are nan."
    )
    otherwise = "It is 0.5 at 0, and goes on towards 0 and 1 without being cut off early."
    expect.close(result, [0, 0.0001, 0.5, 0.9999, 1], "The sigmoid", {}, otherwise, TOLERANCE)


@task("relu", points=1)
def test_negative_entries_become_0(student, rng):
    for shape in ANY_SHAPES:
        a = 5 * either_sign(rng, shape)
        a.flat[:6] = -0.4, 0.3, 0, 1000, -1000, 0.001
        kept = (a + abs(a)) / 2
        cause = "`np.max` picks the largest entry. `np.maximum` compares entry by entry."
        result = student.relu(a)
        shapes = {top.shape: cause for top in (a.max(), a.max(0)) if is_close(result, top)}
        result = expect.array(result, shape, shapes=shapes)
        mistakes = {
            "That is a step. A positive entry keeps its value.": a > 0,
            "Negative entries become 0, not positive.": abs(a),
            "That keeps the negative entries. Keep the positive ones.": a - kept,
            "The fractions are lost: the result holds only whole numbers.": np.floor(kept),
        }
        otherwise = "A positive entry stays as it is, however large; any other becomes 0."
        expect.close(result, kept, "The ReLU", mistakes, otherwise, TOLERANCE)


def some_probabilities(rng, shape):
    amounts = rng.uniform(1, 9, shape)
    return amounts / amounts.sum(axis=1, keepdims=True)


def wrong_softmaxes(a):
    """Each mistake in the division, after each thing that people subtract from the scores."""

    def by_row(powers):
        return powers / powers.sum(axis=1, keepdims=True)

    found = {"The scores are divided without taking exp first.": [by_row(a)]}
    shifted = [np.exp(a - shift) for shift in (0, a.max(axis=1, keepdims=True), a.max(axis=0))]
    if a.shape[0] == a.shape[1]:  # elsewhere these raise an error
        shifted.append(np.exp(a - a.max(axis=1)))
        cause = "Column j is divided by the sum of row j. `keepdims=True` keeps sums in a column."
        found[cause] = [powers / powers.sum(axis=1) for powers in shifted]
        cause = "Column j loses the maximum of row j. `keepdims=True` keeps maxima in a column."
        found[cause] = [by_row(shifted[3])]
    cause = "The softmax ran over the whole batch. Give `sum` the axis of one row."
    found[cause] = [powers / powers.sum() for powers in shifted]
    cause = "The softmax ran down the columns. Take it along each row."
    found[cause] = [powers / powers.sum(axis=0) for powers in shifted]
    cause = "Each column's maximum is subtracted. It must be one number for a whole row."
    found[cause] = [by_row(shifted[2])]
    return found


@task("softmax", points=2)
def test_each_row_becomes_probabilities(student, rng):
    # A square comes first: there a wrong axis gives wrong numbers, which can be recognized.
    for shape in [(4, 4), (3, 5), (1, 3), (2, 1)]:
        shares = some_probabilities(rng, shape)
        a = np.log(shares) + rng.uniform(-2, 4, (len(shares), 1))
        result = expect.array(student.softmax(a), shape)
        mistakes = {
            cause: wrong
            for cause, results in wrong_softmaxes(a).items()
            for wrong in results
            if is_close(result, wrong)
        }
        otherwise = "Expected exp(score) divided by the sum of exp over that score's own row."
        expect.close(result, shares, "The probability", mistakes, otherwise, TOLERANCE)


@task("softmax")
def test_softmax_is_right_far_from_0(student, rng):
    shares = np.vstack([some_probabilities(rng, (3, 3)), [0, 1, 0]])
    a = np.vstack([np.log(shares[:3]) + np.array([[1000], [-995], [0]]), [-1000, 1000, -1000]])
    cause = (
        "exp overflows at 1000, and is 0 at -1000. Neither can spoil a row once the row's own "
        "maximum is subtracted from it."
    )
    result = student.softmax(a)
    assert_finite(result, cause)
    otherwise = (
        "Only the differences within a row count, so scores near 1000 or -1000 must give what the "
        "same scores give when they are moved near 0."
    )
    expect.close(result, shares, "Far from 0, the probability", {}, otherwise, 1e-4)


def expect_outputs(student, rng, sizes, count, activation):
    layers, x = random_layers(rng, *sizes), either_sign(rng, (count, sizes[0]))
    outputs = student.forward(layers, x, activation)
    assert not isinstance(outputs, np.ndarray), (
        "The result is one array. Return a list that holds the output of every layer."
    )
    if isinstance(outputs, list | tuple):
        assert len(outputs) != len(layers) + 1 or not is_close(outputs[0], x), (
            "The list starts with the input. Leave x out."
        )
        assert len(outputs) != 1 or len(layers) == 1, (
            f"The list has one entry for {len(layers)} layers. "
            "Each layer adds an entry, inside the loop, and `return` comes after the loop."
        )
    outputs, inputs = expect.items(outputs, len(layers), "layer"), x
    for number, (output, (weights, bias)) in enumerate(zip(outputs, layers, strict=True), start=1):
        what, sums = f"The output of layer {number}", weighted_sums(inputs, weights, bias)
        shapes = {sums.shape[::-1]: "Keep the samples in the rows: `x @ weights`."}
        output = expect.array(output, sums.shape, what, shapes)
        mistakes = {
            "The activation is left out. Every layer uses it, the last included.": sums,
            "The bias is left out.": activation(sums - bias),
            "The bias is subtracted. Add it.": activation(sums - 2 * bias),
            "The bias goes inside the activation, not after it.": activation(sums - bias) + bias,
            "The activation is applied twice.": activation(activation(sums)),
            "That is the sigmoid. Call the `activation` that is given.": (
                np.tanh(sums / 2) / 2 + 0.5
            ),
            "That is tanh. Call the `activation` that is given.": np.tanh(sums),
            "That is ReLU. Call the `activation` that is given.": sums.clip(0),
        }
        if len(set(sizes)) == 1:
            mistakes[f"The weights are transposed. {UNITS_ARE_COLUMNS}"] = activation(
                weighted_sums(inputs, weights.T, bias)
            )
            mistakes["This layer got x. It needs the output of the layer before."] = activation(
                weighted_sums(x, weights, bias)
            )
        otherwise = (
            "Expected activation(inputs @ weights + bias), where the inputs are x for the first "
            "layer, and for each later one the output before it."
        )
        expect.close(output, activation(sums), what, mistakes, otherwise, TOLERANCE)
        inputs = output


@task("forward", points=3)
def test_each_layer_works_on_the_output_of_the_one_before(student, rng):
    expect_outputs(student, rng, [3, 3, 3, 3], 5, np.tanh)


@task("forward")
def test_any_sizes_and_any_activation_will_do(student, rng):
    expect_outputs(student, rng, [2, 5, 3, 4, 1], 7, np.sin)
    expect_outputs(student, rng, [4, 2], 1, np.arctan)


@task("example_network", points=1)
def test_the_units_are_those_of_the_table(student):
    table = [
        [(1, -2, 1), (-1, 1, 0)],
        [(2, -1, 0), (-2, -1, 0)],
        [(3, -1, -2), (-1, 4, 2)],
    ]
    layers = written_network(student.example_network(), 2, 2, 2, 2)
    for number, (weights, bias) in enumerate(layers, start=1):
        units = np.array(table[number - 1])
        mistakes = {f"The weights are transposed. {UNITS_ARE_COLUMNS}": units[:, :2]}
        otherwise = "Compare it with the table in the docstring."
        expect.close(weights, units[:, :2].T, f"Layer {number}'s weight", mistakes, otherwise)
        expect.close(bias, units[:, 2], f"Layer {number}'s bias", {}, otherwise)


def points_around(*boxes):
    """A grid of points just to either side of every edge, between the edges, and far away."""

    def ticks(edges):
        edges = np.unique(edges)
        middles = (edges[1:] + edges[:-1]) / 2
        return [*middles, *(edges - 0.001), *(edges + 0.001), -100, 100]

    sides = np.array(boxes)
    return np.array([(x1, x2) for x1 in ticks(sides[:, :2]) for x2 in ticks(sides[:, 2:])])


def is_inside(points, box):
    return ((points > box[::2]) & (points < box[1::2])).all(axis=1)


def step_outputs(layers, x):
    outputs = [x]
    for layer in layers:
        outputs.append(1.0 * (weighted_sums(outputs[-1], *layer) > 0))
    return outputs[1:]


def last_unit_mistake(sums, wanted):
    """If the last unit's sums tell inside from outside, only its bias or its sign is wrong."""
    inside, outside = sums[wanted], sums[~wanted]
    if inside.max() < outside.min():
        return "The last unit's sum is lower inside than outside. It must be higher."
    if inside.min() <= outside.max():
        return ""
    if inside.min() == 0:
        return "Inside, the last unit's sum is 0. To fire, it must be above 0, not equal to it."
    verdict = "fires too easily" if outside.max() > 0 else "is held back too much"
    return (
        f"The last unit {verdict}: its sum is at least {inside.min():g} inside, and at most "
        f"{outside.max():g} outside. Change its bias, to put 0 between those."
    )


def expect_region(layers, boxes, causes):
    """`causes` maps the cause of each known mistake to a test of the points that fire."""
    points = points_around(*boxes)
    inside = np.array([is_inside(points, box) for box in boxes])
    wanted = inside.any(axis=0)
    outputs = step_outputs(layers, points)
    sides, fired = outputs[0], outputs[-1][:, 0] > 0
    if (fired == wanted).all():
        return
    known = [cause for cause, applies in causes.items() if applies(fired, inside)]
    known.append(last_unit_mistake(weighted_sums(outputs[-2], *layers[-1])[:, 0], wanted))
    known.append("Are the first layer's outputs there the ones that the later layers expect?")
    if (sides[wanted][:, None] == sides[~wanted]).all(axis=2).any():
        known = [
            "The first layer gives the same for some points inside and outside, so a side is "
            "missing or misplaced."
        ]
    (weights, bias), *rest = layers
    if ((step_outputs([(weights, -bias), *rest], points)[-1][:, 0] > 0) == wanted).all():
        known = ["In the first layer, the sign of each bias is wrong: x1 > left is x1 - left > 0."]
    index = np.flatnonzero(fired != wanted)[0]
    raise AssertionError(
        f"The point ({points[index, 0]:g}, {points[index, 1]:g}) gives {fired[index]:d}; expected "
        f"{wanted[index]:d}. There the first layer gives {sides[index].astype(int).tolist()}.\n"
        + next(filter(None, known))
    )


def some_edges(rng):
    """Four rising values for each axis. No two of the eight are equal or opposite."""
    sizes = rng.permutation(np.arange(1, 30))[:8] / 4
    return np.sort((sizes * rng.choice([-1, 1], 8)).reshape(2, 4)).tolist()


@task("box_network", points=2)
def test_one_hidden_layer_marks_a_box(student, rng):
    across, up = some_edges(rng)
    for shift in (0, 10, -10):
        box = tuple(edge + shift for edge in (*across[::3], *up[1:3]))
        expect_region(written_network(student.box_network(box), 2, None, 1), [box], {})


@task("two_box_network", points=1)
def test_two_hidden_layers_mark_either_box(student, rng):
    causes = {
        "Only points in both boxes fire. One box must be enough for the last unit.": (
            lambda fired, inside: fired.any() and (fired == inside.all(axis=0)).all()
        ),
        "Points in both boxes must fire too.": (
            lambda fired, inside: (fired == (inside.sum(axis=0) == 1)).all()
        ),
    }
    (a, b, c, d), (e, f, g, h) = some_edges(rng)
    overlapping, apart = [(a, c, e, g), (b, d, f, h)], [(c, d, e, f), (a, b, g, h)]
    crossing = [(a, d, f, g), (b, c, e, h)]
    for boxes in (overlapping, apart, crossing):
        layers = written_network(student.two_box_network(*boxes), 2, None, None, 1)
        expect_region(layers, boxes, causes)


@task("collapse", points=1)
def test_one_layer_does_the_work_of_all(student, rng):
    for sizes in ([3, 3, 3], [2, 4, 5, 3], [3, 2, 4, 2, 1], [4, 2]):
        layers = random_layers(rng, *sizes)
        # The origin's image is the bias, and a step along each input adds a row of the weights.
        images = np.vstack([np.zeros(sizes[0]), np.eye(sizes[0])])
        for layer in layers:
            images = weighted_sums(images, *layer)
        result = student.collapse(layers)
        first = expect.parts(result, "weights", "bias")[0]
        partial_products = accumulate((weights for weights, _ in layers[:-1]), np.matmul)
        shapes = {
            product.shape: f"That is the product up to layer {number}. The rest are left out."
            for number, product in enumerate(partial_products, start=1)
            if is_close(first, product)
        }
        expect.array(first, (sizes[0], sizes[-1]), "The array of weights", shapes)
        weights, bias = as_layer(result, sizes[0], sizes[-1], "The result")
        of_weights, of_bias = {}, {}
        if sizes == [3, 3, 3]:  # where these raise no error
            (w1, b1), (w2, b2) = layers
            of_weights["The product runs backward. Multiply from first to last."] = w2 @ w1
            of_weights["`*` multiplies entry by entry. The matrix product is `@`."] = w1 * w2
            of_bias["The biases are just added. b1 passes through W2 first."] = b1 + b2
            of_bias["That is W2 @ b1. The bias is a row, so it stands on the left."] = w2 @ b1 + b2
        otherwise = "Expected the matrix product of all the layers' weights, in their order."
        expect.close(weights, images[1:] - images[0], "A weight", of_weights, otherwise, TOLERANCE)
        otherwise = "Expected what the layers give for an input of zeros: b1 @ W2 + b2, and so on."
        expect.close(bias, images[0], "The bias", of_bias, otherwise, TOLERANCE)


def expect_same_function(result, layers, mixing, mistakes):
    """The new hidden outputs must be the old ones times `mixing`, which the next layer undoes."""
    (w1, b1), (w2, b2) = layers
    (new_w1, new_b1), (new_w2, new_b2) = as_network(result, *w1.shape, len(b2))
    known = {cause: w1 @ wrong for cause, wrong in mistakes.items()}
    of_w2 = {
        "The outputs have changed, because layer 2 has not. A hidden unit's row of its weights "
        "must change along with the unit.": w2
    }
    if w1.shape == w2.shape == mixing.shape:  # where these raise no error
        known["The rows were changed. The weights into a unit are a column."] = mixing.T @ w1
        of_w2["The columns were changed. The weights out of a unit are a row."] = w2 @ mixing
    otherwise = "Expected each column to hold the weights into the unit that belongs there."
    expect.close(new_w1, w1 @ mixing, "Layer 1's weight", known, otherwise)
    known = {"The biases are as they were. A unit's bias must change along with its weights.": b1}
    otherwise = "Expected the entries of the bias to change as the columns of the weights did."
    expect.close(new_b1, b1 @ mixing, "Layer 1's bias", known, otherwise)
    otherwise = "Expected the rows of these weights to change as layer 1's columns did."
    expect.close(new_w2, mixing.T @ w2, "Layer 2's weight", of_w2, otherwise)
    otherwise = "The second bias belongs to the outputs, so it stays as it is."
    expect.close(new_b2, b2, "Layer 2's bias", {}, otherwise)


@task("reorder_units", points=1)
def test_the_hidden_units_move_and_the_outputs_stay(student, rng):
    for sizes in ([4, 4, 4], [3, 5, 2]):
        layers, cycle = random_layers(rng, *sizes), rng.permutation(sizes[1])
        order = np.roll(cycle, 1)[np.argsort(cycle)]  # one long cycle is never its own inverse
        mixing = np.eye(sizes[1])[:, order]
        mistakes = {
            "The units moved the opposite way. New unit i is old unit `order[i]`.": mixing.T,
            "The first layer's weights have not moved.": np.eye(sizes[1]),
        }
        expect_same_function(student.reorder_units(layers, order), layers, mixing, mistakes)


@task("flip_unit", points=1)
def test_one_hidden_unit_changes_sign_and_the_outputs_stay(student, rng):
    for sizes, unit in [([4, 4, 4], int(rng.integers(1, 4))), ([3, 5, 2], 0), ([2, 6, 1], 5)]:
        layers, same = random_layers(rng, *sizes), np.eye(sizes[1])
        mixing = same - 2 * np.diag(same[unit])
        mistakes = {
            "Every unit is flipped. Flip only the one that is named.": -same,
            "The first layer's weights are as they were.": same,
            "The unit before it is flipped. Indices count from 0.": np.roll(mixing, -1, (0, 1)),
        }
        expect_same_function(student.flip_unit(layers, unit), layers, mixing, mistakes)


@task("very_sharp_sigmoids")
def test_the_prediction_about_large_weights(student):
    wrong = {
        "a": "The biases grow too, so each sum is 0 in the same places, and the sides stay put.",
        "b": "The sigmoid is near 0.5 where its sum is near 0. Small weights do that.",
    }
    expect.choice(student.very_sharp_sigmoids(), "c", wrong)


@task("changes_that_sigmoid_allows")
def test_the_prediction_about_another_activation(student):
    wrong = {
        "b": "A sigmoid is never negative, so a flipped unit cannot give minus what it gave.",
        "c": "Flipping relies on tanh(-a) = -tanh(a). But sigmoid(-a) is 1 - sigmoid(a).",
        "d": "The next layer adds up what the hidden units send it. Does order matter to a sum?",
    }
    expect.choice(student.changes_that_sigmoid_allows(), "a", wrong)


@task("networks_with_one_function")
def test_the_count_of_equal_networks(student):
    wrong = {
        "a": "That counts the orders alone. In each of them, units can also be flipped.",
        "b": "That counts the choices of flips alone. The units can also change places.",
        "c": "That adds the orders to the flips. But any order goes with any choice of flips.",
    }
    expect.choice(student.networks_with_one_function(), "d", wrong)
