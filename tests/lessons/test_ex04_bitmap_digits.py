"""Reading digits through noise."""

import numpy as np
import probes_ex04

from nncourse.checks import expect, task

HINTS = {
    "to_row": [
        "Loop over the lines and, inside that, over each line's characters.",
        "Append 1.0 to a list for each '#' and 0.0 for each '.', then return `np.array` of it.",
    ],
    "one_hot": [
        "Row i is all zeros, except for a 1 in column `digits[i]`.",
        "Row d of `np.eye(10)` is the target for the digit d. An array can pick many rows at once.",
    ],
    "new_network": [
        "`rng.uniform(low, high, shape)` draws a whole array, and `np.zeros(size)` makes a bias.",
        "Return a list of two pairs. The weights' shapes are `(35, hidden)` and `(hidden, 10)`.",
    ],
    "outputs": [
        "`(w1, b1), (w2, b2) = layers` names the four arrays.",
        "Write the two formulas at the top of the file, and return y. `sigmoid` is given.",
    ],
    "read_digits": [
        "Call `outputs`. You need the position of the largest value in each row.",
        "`argmax` finds that position. Give it the axis that runs over the ten digits.",
    ],
    "mean_squared_error": [
        "Subtract, square, and only then take the mean.",
        "`np.mean` with no axis averages over every entry.",
    ],
    "learn_one": [
        "Compute h and y, then the two deltas, with the formulas at the top of the file.",
        "`np.outer(inputs, delta)` is the table of every input times every delta, which is the "
        "gradient of a layer's weights. Layer 1's inputs are x, and layer 2's are h.",
        "The new w2 is `w2 - learning_rate * np.outer(h, output_delta)`, and the new b2 is "
        "`b2 - learning_rate * output_delta`. Do the same for layer 1.",
    ],
    "train": [
        "One loop does it: pick a row, call `learn_one`, measure, and perhaps `break`.",
        "`rng.integers(len(x))` picks a row's index. Use it for both x and t, and keep the "
        "layers that `learn_one` returns.",
        "Append `mean_squared_error(outputs(layers, x), t)` to the list before you compare it "
        "with 0.001.",
    ],
    "add_noise": [
        "`rng.random(x.shape)` draws a number from 0 to 1 for each pixel. How likely is each to "
        "be under `probability`?",
        "`1 - x` flips every pixel. `np.where(condition, a, b)` takes a where the condition "
        "holds, and b elsewhere.",
    ],
    "noisy_accuracy": [
        "Repeat `copies` times: add noise to the clean x, and read the digits.",
        "Comparing the readings with `digits` gives a True for each hit. The mean of all those "
        "Trues and Falses is the share.",
    ],
    "save_layers": [
        "`np.savez` puts several arrays in one file.",
        "Its keywords become the names: `np.savez(path, w1=w1, ...)`.",
    ],
    "load_layers": [
        "What `np.load(path)` returns works like a dict of the arrays.",
        "Return a list of two pairs. The first is `(saved['w1'], saved['b1'])`.",
    ],
    "only_three_hidden_units": [
        "All that the outputs learn about a bitmap is three numbers, each from 0 to 1.",
        "How many patterns can three numbers make? To be read rightly, a digit's output need only "
        "be the largest. To reach the goal, every output must be near 0 or 1.",
    ],
    "stopping_on_one_row": [
        "The digits are learned side by side, but not equally fast.",
        "The new rule stops when the easiest digit gets there. How far behind are the others?",
    ],
    "digits_moved_sideways": [
        "Each weight of w1 belongs to one pixel. Nothing says which pixels are neighbours.",
        "10% noise changes 3 or 4 pixels. Draw the 0, move it, and count how many change.",
    ],
}
KINDS = {
    "only_three_hidden_units": "question",
    "stopping_on_one_row": "question",
    "digits_moved_sideways": "question",
}
NAMES = ["w1", "b1", "w2", "b2"]
GOAL, MAX_STEPS = 0.001, 20000
TOLERANCE = 1e-5  # float32 is precise enough
DEVIATIONS = 6  # a fair count strays this far from its mean about once in 10 ** 8 tries


def shapes_of(hidden):
    return [(35, hidden), (hidden,), (hidden, 10), (10,)]


def random_arrays(rng, hidden):
    """w1, b1, w2 and b2, with no entry near 0."""
    return [rng.choice([-1, 1], size) * rng.uniform(0.2, 0.5, size) for size in shapes_of(hidden)]


def paired(arrays):
    return [tuple(arrays[:2]), tuple(arrays[2:])]


def as_arrays(layers, hidden, what="The result"):
    pairs = expect.items(layers, 2, "layer", what)
    found = [a for pair in pairs for a in expect.parts(pair, "weights", "bias", what="A layer")]
    turned = "Weights are (inputs, outputs)."
    return [
        expect.array(array, shape, name, {shape[::-1]: turned})
        for array, shape, name in zip(found, shapes_of(hidden), NAMES, strict=True)
    ]


def bitmaps(rng, count):
    """Rows with ink in 14 of their 35 pixels."""
    return rng.permuted(np.tile(np.arange(35) < 14, (count, 1)), axis=1).astype(float)


def squash(a):
    return 1 / (1 + np.exp(-a))


def respond(arrays, x, activations=(squash, squash)):
    for (weights, bias), activation in zip(paired(arrays), activations, strict=True):
        x = activation(np.einsum("...i,io", x, weights) + bias)
    return x


def error_of(arrays, x, t):
    return np.linalg.norm(respond(arrays, x) - t) ** 2 / t.size


@task("to_row", points=1)
def test_the_pixels_are_read_like_a_page(student, rng):
    for pixels in bitmaps(rng, 2):
        pixels[:2], pixels[5], pixels[-1] = (0, 1), 0, 1  # so that no symmetry hides a mistake
        grid = pixels.reshape(7, 5)
        bitmap = ["".join(line) for line in np.where(grid, "#", ".")]
        shapes = {
            (7, 5): "That is still a grid. Flatten it into one row.",
            (5,): "That is the length of one line. Collect all seven before you return.",
        }
        row = expect.array(student.to_row(bitmap), (35,), shapes=shapes)
        mistakes = {
            "The bitmap is flattened by column. Read it line by line.": grid.T.ravel(),
            "Ink and paper are swapped: '#' is 1.": 1 - pixels,
            "Paper is 0, not -1.": 2 * pixels - 1,
        }
        otherwise = "Expected 1 for '#' and 0 for '.', from left to right and top line first."
        expect.close(row, pixels, "The pixel", mistakes, otherwise)


@task("one_hot", points=1)
def test_each_digit_becomes_a_one_hot_row(student, rng):
    for digits in (rng.permutation(13) % 10, rng.integers(1, 6, size=7), rng.integers(9, size=1)):
        count, wanted = len(digits), digits[:, None] == np.arange(10)
        value = "That is one number for each digit. Its target is a row of ten, with a single 1."
        guessed = "Each row needs a column for all ten digits, whichever of them occur."
        shapes = {(count, width): guessed for width in range(2, 14)}
        shapes |= {(count,): value, (count, 1): value, (10, count): "Keep the samples in rows."}
        rows = expect.array(student.one_hot(digits), (count, 10), shapes=shapes)
        mistakes = {
            "The row holds the digit's value. It must hold a 1.": wanted * digits[:, None],
            "Columns count from 0, like the digits.": np.roll(wanted, -1, axis=1),
        }
        otherwise = "A row must be 1 in the column of its own digit, and 0 in the others."
        expect.close(rows, wanted, "The target", mistakes, otherwise)


@task("new_network", points=1)
def test_the_weights_are_small_and_random_and_the_biases_0(student, rng):
    as_arrays(student.new_network(10, rng), 10)
    hidden = int(rng.integers(200, 300))
    w1, b1, w2, b2 = as_arrays(student.new_network(hidden, rng), hidden)
    assert not b1.any() and not b2.any(), "The biases must start at 0."
    for name, weights in [("w1", w1), ("w2", w2)]:
        assert len(np.unique(weights)) > 0.9 * weights.size, (
            f"Many weights in {name} are equal. Units that start alike stay alike: "
            "draw each weight on its own."
        )
        low, high = weights.min(), weights.max()
        assert -0.5 <= low < -0.48 and 0.48 < high <= 0.5, (
            f"{name} runs from {low:.2f} to {high:.2f}; expected -0.5 to 0.5, drawn uniformly."
        )
        assert abs(np.mean(abs(weights) < 0.25) - 0.5) < DEVIATIONS * 0.5 / weights.size**0.5, (
            f"{name} is not spread evenly from -0.5 to 0.5. Draw it uniformly."
        )
    expect.repeatable(lambda source: as_arrays(student.new_network(3, source), 3)[0], rng)
    expect.repeatable(lambda source: as_arrays(student.new_network(3, source), 3)[2], rng)


@task("outputs", points=1)
def test_both_layers_have_a_bias_and_a_sigmoid(student, rng):
    for hidden, count in [(10, 6), (3, 1)]:
        w1, b1, w2, b2 = arrays = random_arrays(rng, hidden)
        x = bitmaps(rng, count)
        shapes = {(2, count, 10): "Return only the last layer's outputs."}
        y = expect.array(student.outputs(paired(arrays), x), (count, 10), shapes=shapes)
        mistakes = {
            "The biases are left out.": respond([w1, 0, w2, 0], x),
            "The bias b1 is left out.": respond([w1, 0, w2, b2], x),
            "The bias b2 is left out.": respond([w1, b1, w2, 0], x),
            "The last sigmoid is left out.": respond(arrays, x, (squash, np.positive)),
            "The hidden sigmoid is left out.": respond(arrays, x, (np.positive, squash)),
            "This network uses sigmoid, not tanh.": respond(arrays, x, (np.tanh, np.tanh)),
        }
        if hidden == 10:
            mistakes["w2 is transposed."] = respond([w1, b1, w2.T, b2], x)
        otherwise = "Expected y, as the formulas at the top of the file give it."
        expect.close(y, respond(arrays, x), "The output", mistakes, otherwise, TOLERANCE)


def pixel_reader(pixels):
    """A network that reads the digit d when, of these ten pixels, only `pixels[d]` has ink.

    Its outputs all stay under 0.5, so rounding them does not find the winner.
    """
    w1 = np.zeros((35, 10))
    w1[pixels, np.arange(10)] = 8
    return [w1, np.full(10, -4.0), 2 * np.eye(10), np.full(10, -3.0)]


def showing(digits, pixels):
    return np.eye(35)[pixels[digits]]


@task("read_digits", points=1)
def test_the_largest_output_wins(student, rng):
    pixels = rng.permutation(35)[:10]
    arrays = pixel_reader(np.roll(pixels, -1))
    arrays[2] = np.roll(arrays[2], 1, axis=1)  # the largest hidden unit is not the winner
    for digits in (rng.permutation(13) % 10, rng.integers(10, size=1)):
        x = showing(digits, pixels)
        read = student.read_digits(paired(arrays), x)
        y = respond(arrays, x)
        shapes = {
            (10,): "That is one for each digit, as the wrong axis gives. Each row needs one.",
            (): "That is one number for all the rows together. Each row needs its own.",
        }
        if isinstance(read, np.ndarray) and expect.matches(read, y, TOLERANCE):
            shapes[y.shape] = "These are the outputs. Which position in each row has the largest?"
        read = expect.array(read, (len(x),), shapes=shapes)
        mistakes = {
            "That is the largest output itself. Return its position.": y.max(1),
            "Positions count from 0, like the digits.": digits + 1,
        }
        otherwise = "The position of the largest output wins, even if that output is under 0.5."
        expect.close(read, digits, "The digit", mistakes, otherwise)
        expect.integers(read)
    # With no ink, only the two biases can pick the digit.
    winner = int(rng.integers(1, 10))
    for b1, b2 in [(np.eye(10)[winner], np.zeros(10)), (np.zeros(10), np.eye(10)[winner])]:
        read = student.read_digits(paired([arrays[0], b1, np.eye(10), b2]), np.zeros((1, 35)))
        rule = "This bitmap is blank, so the biases decide. Both b1 and b2 count, as in `outputs`."
        expect.close(read, [winner], "The digit", {}, rule)


@task("mean_squared_error", points=1)
def test_the_squares_are_averaged_over_all_entries(student, rng):
    for count in (7, 1):
        y, t = rng.uniform(0.1, 0.9, (count, 10)), np.eye(10)[rng.integers(10, size=count)]
        error = np.var(y - t) + np.mean(y - t) ** 2
        mistakes = {
            "That is the sum. Take the mean.": error * y.size,
            "That is half the sum, the loss. Take the mean, with no half.": error * y.size / 2,
            "The mean is over the rows only. Take it over all the entries.": error * 10,
            "The mean squared error has no half.": error / 2,
            "The mean squared error has no square root.": error**0.5,
            "Square each difference before the mean, not after.": np.mean(y - t) ** 2,
            "The differences are not squared.": np.mean(abs(y - t)),
        }
        otherwise = "Expected the mean of all the squared differences."
        expect.close(student.mean_squared_error(y, t), error, "The error", mistakes, otherwise)


def downhill(arrays, x, t):
    """For each array, how fast one sample's loss falls as each entry rises, found by nudging."""
    slopes = expect.measured_slopes(lambda *nudged: error_of(nudged, x, t) * t.size / 2, arrays)
    return [-slope for slope in slopes]


def step_mistakes(name, change, arrays, x, rate):
    h, y = squash(x @ arrays[0] + arrays[1]), respond(arrays, x)
    output = h if name.endswith("1") else y
    slope = output * (1 - output)
    return {
        f"{name} is never updated.": 0 * change,
        "The step climbs the gradient. Subtract it, and take the error as y - t.": -change,
        "The learning rate is left out.": change / rate,
        "The step is twice too large. The half in the loss cancels the square's 2.": 2 * change,
        "The step is a tenth of its size. The loss is a sum over the ten outputs.": change / 10,
        "The step is a fifth of its size. The loss is half a sum, not a mean.": change / 5,
        "This layer's delta leaves out the sigmoid's slope.": change / slope,
        "The sigmoid is applied twice in its slope. For an output y, the slope is y * (1 - y).": (
            change / slope * squash(output) * (1 - squash(output))
        ),
        "That is the slope of tanh. The sigmoid's is y * (1 - y).": (
            change / slope * (1 - output**2)
        ),
        "The gradient is transposed. It is `np.outer(inputs, delta)`.": change.T,
    }


def layer_mistakes(arrays, slopes, x, rate):
    """By name, the changes that mistakes in one layer give, if there are 10 hidden units."""
    w1, b1, w2, _ = arrays
    h, push = squash(x @ w1 + b1), rate * slopes[3]
    slope, new_w2 = h * (1 - h), w2 + rate * slopes[2]
    return {
        "w2": {
            "That is `h * output_delta`, ten products that are repeated in every row. `np.outer` "
            "gives every input times every delta.": np.tile(h * push, (10, 1)),
            "That is `h @ output_delta`, one number for all the weights. `np.outer` gives every "
            "input times every delta.": np.full((10, 10), h @ push),
            "That takes y for the inputs of w2. They are h.": np.outer(respond(arrays, x), push),
        },
        "b1": {
            "The deltas went back through the new w2. Use w2 as it was before this step.": (
                push @ new_w2.T * slope
            ),
            "Going backward, w2 is transposed: `output_delta @ w2.T`.": push @ w2 * slope,
        },
    }


@task("learn_one", points=2)
def test_every_weight_and_bias_moves_down_its_own_slope(student, rng):
    for hidden in (10, 3):
        arrays, rate = random_arrays(rng, hidden), rng.uniform(2.5, 4)
        x, t = bitmaps(rng, 1)[0], np.eye(10)[rng.integers(10)]
        new = as_arrays(student.learn_one(paired(arrays), x, t, rate), hidden)
        slopes = downhill(arrays, x, t)
        found = zip(NAMES, arrays, new, slopes, strict=True)
        known = layer_mistakes(arrays, slopes, x, rate) if hidden == 10 else {}
        # The hidden delta is made from the output delta, so the last layer is judged first.
        for name, before, after, slope in reversed(list(found)):
            gradient = {
                "b2": "output_delta",
                "w2": "h[i] * output_delta[j] at [i, j]",
                "b1": "hidden_delta",
                "w1": "x[i] * hidden_delta[j] at [i, j]",
            }[name]
            otherwise = (
                f"Expected a change of -learning_rate * {gradient}, with h, y and the deltas as "
                "at the top of the file."
            )
            mistakes = step_mistakes(name, rate * slope, arrays, x, rate) | known.get(name, {})
            what = f"The change in {name}"
            expect.close(after - before, rate * slope, what, mistakes, otherwise, TOLERANCE)


def trained(student, arrays, x, t, rate, max_steps, rng):
    """Train, and hold the list of errors to the layers that came back and to the stopping rule."""
    result = student.train(paired(arrays), x, t, rate, max_steps, rng)
    layers, errors = expect.parts(result, "layers", "errors")
    new = as_arrays(layers, len(arrays[1]), "The first part")
    errors = expect.array(errors, (None,), "The list of errors")
    assert 0 < len(errors) <= max_steps, (
        f"There are {len(errors)} errors, with max_steps = {max_steps}. "
        "List one after each step, and none before the first."
    )
    assert not all(map(expect.matches, new, arrays)), (
        "The layers came back unchanged. Expected those that the last `learn_one` returned."
    )
    by_row = [error_of(new, *sample) for sample in zip(x, t, strict=True)]
    nearest = min(by_row, key=lambda error: abs(error - errors[-1]))
    mistakes = {
        "That is the error on one row, which can be low by luck. Measure all the rows.": nearest
    }
    otherwise = (
        "Expected the mean squared error of the returned layers on all the rows, "
        "as measured after the last step."
    )
    expect.close(errors[-1], error_of(new, x, t), "The last error", mistakes, otherwise)
    assert (errors[:-1] >= GOAL).all(), (
        f"The error was under {GOAL} after step {np.argmax(errors < GOAL) + 1}, "
        f"but training went on to step {len(errors)}. Stop at once."
    )
    lowest = min(by_row)
    assert errors[-1] < GOAL or len(errors) == max_steps, (
        f"Training stopped after {len(errors)} of {max_steps} steps, with an error of "
        f"{errors[-1]:.4g}. Go on until the error on all the rows is under {GOAL}."
        + (" One row's error is under that, but it can be low by luck." if lowest < GOAL else "")
    )
    return new, errors


@task("train", points=2)
def test_each_step_descends_and_lists_its_error(student, rng):
    arrays, rate = random_arrays(rng, 2), rng.uniform(1.2, 1.8)
    x, t = bitmaps(rng, 1), np.eye(10)[rng.integers(10, size=1)]
    x, t = x[[0, 0]], t[[0, 0]]  # with equal rows, it does not matter which is picked
    new, errors = trained(student, arrays, x, t, rate, 3, rng)
    otherwise = (
        "Expected each step to learn once from one row, at the given rate, starting from the "
        "given layers."
    )
    for step, error in enumerate(errors, start=1):
        slopes = downhill(arrays, x[0], t[0])
        arrays = [array + rate * slope for array, slope in zip(arrays, slopes, strict=True)]
        what = f"The error after step {step}"
        expect.close(error, error_of(arrays, x, t), what, {}, otherwise, TOLERANCE)
    for name, found, wanted in zip(NAMES, new, arrays, strict=True):
        expect.close(found, wanted, name, {}, otherwise, TOLERANCE)


@task("train")
def test_an_error_just_over_the_goal_does_not_stop_it(student, rng):
    # The rows are equal, so that a goal that is too high is not taken for a stop on one row.
    arrays, x = random_arrays(rng, 4), bitmaps(rng, 1)[[0, 0]]
    trained(student, arrays, x, respond(arrays, x) - 0.035, 0.05, 3, rng)


@task("train")
def test_any_row_can_be_picked_and_all_are_measured(student, rng):
    arrays = random_arrays(rng, 4)
    arrays[2] = abs(arrays[2])
    x = np.eye(35)[:5]  # each row has its own pixel, and so leaves its own trace in w1
    t = respond(arrays, x) - np.array([0.02, 0.02, 0.2, 0.02, 0.02])[:, None]

    def picked(steps, rate, source):
        w1 = trained(student, arrays, x, t, rate, steps, source)[0][0]
        return np.flatnonzero(abs(w1 - arrays[0])[:5].max(axis=1) > 1e-6)

    def first_picks(source):
        picks = [picked(1, 0.1, source) for _ in range(12)]
        assert all(len(rows) == 1 for rows in picks), "A step must learn from exactly one row."
        return picks

    expect.repeatable(first_picks, rng)
    missed = set(range(5)) - set(picked(150, 0.002, rng).tolist())
    assert not missed, (
        f"In 150 steps on 5 rows, row {min(missed)} was never picked. "
        "Pick anew in each step, from all the rows."
        + (" `rng.integers(n)` already leaves out n." if missed == {4} else "")
    )


@task("train", training=True, seconds=120)
def test_ten_bitmaps_are_learned(student):
    rng = student.rng
    w1, b1, w2, b2 = (rng.uniform(-0.5, 0.5, shape) for shape in shapes_of(10))
    arrays = [w1, np.zeros_like(b1), w2, np.zeros_like(b2)]
    _, errors = trained(student, arrays, bitmaps(rng, 10), np.eye(10), 2.0, MAX_STEPS, rng)
    student.curve("mean squared error, every 20th step", errors[::20])
    student.at_most(
        "steps to learn ten bitmaps",
        len(errors),
        MAX_STEPS - 1,
        f"After {len(errors)} steps the error is still {errors[-1]:.4f}; expected under {GOAL}. "
        "Steps at the given rate, each on a row and its own target, get there.",
    )


def flips(student, x, probability, rng):
    noisy = expect.array(student.add_noise(x, probability, rng), x.shape)
    assert np.isin(noisy, (0, 1)).all(), (
        "Some pixels are neither 0 nor 1. A flipped pixel takes the opposite value."
    )
    return noisy != x


@task("add_noise", points=1)
def test_each_pixel_flips_on_its_own(student, rng):
    x, chance = bitmaps(rng, 1500), rng.uniform(0.15, 0.25)
    flipped, variance = flips(student, x, chance, rng), chance * (1 - chance)
    if flipped.all() or not flipped.any():
        shares = {flips(student, x[:9], 0.5, rng).mean() for _ in range(30)}
        assert shares != {0, 1}, (
            "Either every pixel flips or none does, so one draw decides for them all. "
            "Draw a number for each pixel of each row."
        )
    else:
        assert (flipped != flipped[0]).any(), (
            "Every row has the same pixels flipped. Draw a number for each pixel of each row."
        )
    assert flipped.sum(axis=1).var() < 2 * 35 * variance, (
        "Some rows have far more flips than others. Each pixel must decide on its own."
    )
    for value in (0, 1):
        share, other = flipped[x == value].mean(), flipped[x != value].mean()
        cause = "Expected each pixel, whether 0 or 1, to flip with that probability."
        if other and not share:
            cause = "Flips go both ways: 0 becomes 1, and 1 becomes 0."
        elif abs(share - (1 - chance)) < 0.02:
            cause = "That share should stay. Flip where a draw is under the probability."
        elif max(abs(share - chance / 2), abs(other - chance / 2)) < 0.015:
            cause = "Pixels flip only half the time that they should. A picked one always flips."
        assert abs(share - chance) < DEVIATIONS * (variance / np.sum(x == value)) ** 0.5, (
            f"With probability {chance:.2f}, {share:.1%} of the {value}s flipped.\n{cause}"
        )
    assert len({flips(student, x[:1], chance, rng).sum() for _ in range(16)}) > 1, (
        "The number of flips is always the same. Let each pixel decide on its own."
    )
    assert not flips(student, x[:9], 0.0, rng).any(), "With probability 0, no pixel may flip."
    assert flips(student, x[:9], 1.0, rng).all(), "With probability 1, every pixel must flip."
    expect.repeatable(lambda source: flips(student, x[:9], chance, source), rng)


@task("noisy_accuracy", points=1)
def test_without_noise_the_accuracy_is_the_share_of_right_readings(student, rng):
    pixels, shown, hits = rng.permutation(35)[:10], rng.permutation(10)[:7], rng.integers(5, 7)
    digits = np.where(np.arange(7) < hits, shown, (shown + 1) % 10)
    layers, share = paired(pixel_reader(pixels)), hits / 7
    result = student.noisy_accuracy(layers, showing(shown, pixels), digits, 0.0, 3, rng)
    mistakes = {
        "That is a percentage. Return a share from 0 to 1.": 100 * share,
        "That is the share of wrong readings.": 1 - share,
        "That is a count. Divide it by the number of bitmaps tried.": 3 * hits,
        "That is 3 times the share, and there are 3 copies. Divide by all that were tried.": (
            3 * share
        ),
        "That is the number of rows that are read rightly. Return their share.": hits,
    }
    otherwise = "Expected the share of all the copies that are read as their row's digit."
    expect.close(result, share, "With no noise, the accuracy", mistakes, otherwise, TOLERANCE)


@task("noisy_accuracy", seconds=15)
def test_every_copy_gets_new_noise(student, rng):
    # One pixel decides between 0 and 1, so a reading is wrong just when that pixel flips.
    pixels, digits = rng.permutation(35)[:10], np.array([0, 1])
    w1, b1, w2, b2 = pixel_reader(pixels)
    layers = paired([w1 * np.eye(10)[1], b1, w2, b2 + np.eye(10)[0]])
    x, chance, copies = showing(digits, pixels), rng.uniform(0.22, 0.28), 499

    def accuracy(copies, source):
        return expect.number(student.noisy_accuracy(layers, x, digits, chance, copies, source))

    share = accuracy(copies, rng)
    assert abs(share - (1 - chance)) < DEVIATIONS * (chance * (1 - chance) / (2 * copies)) ** 0.5, (
        f"This network misreads {chance:.0%} of such bitmaps, but the accuracy is {share:.3f}.\n"
        "Expected the share over all the copies, each with new noise added once to the clean x."
    )
    hits = share * 2 * copies
    assert abs(hits - round(hits)) < 1e-3 and 2 * accuracy(1, rng) in (0, 1, 2), (
        "The accuracy is not a whole number of hits out of those asked for. "
        "Expected the exact share of `copies` copies of each row."
    )
    expect.repeatable(lambda source: [accuracy(13, source) for _ in range(10)], rng)


@task("save_layers", points=1)
def test_the_file_holds_the_four_arrays(student, rng):
    arrays, path = random_arrays(rng, 4), f"saved{rng.integers(999)}.npz"
    student.save_layers.ignoring_result(paired(arrays), path)
    saved = student.probe(probes_ex04.read_arrays, path)
    assert saved is not None, f"There is no .npz file called {path}. Save to the given path."
    assert set(NAMES) <= set(saved), (
        f"The file holds {', '.join(saved) or 'nothing'}; expected w1, b1, w2 and b2. "
        "`np.savez` takes the names from its keywords."
    )
    for name, array in zip(NAMES, arrays, strict=True):
        expect.close(saved[name], array, f"The saved {name}", {}, "Expected it as it was given.")


@task("load_layers", points=1)
def test_the_layers_come_from_the_file(student, rng):
    path = f"given{rng.integers(999)}.npz"
    for hidden in (10, 4):
        arrays = random_arrays(rng, hidden)
        student.probe(probes_ex04.write_arrays, path, dict(sorted(zip(NAMES, arrays, strict=True))))
        loaded = as_arrays(student.load_layers(path), hidden)
        for name, found, array in zip(NAMES, loaded, arrays, strict=True):
            expect.close(found, array, name, {}, "Expected the file's array of that name.")


@task("only_three_hidden_units")
def test_the_prediction_about_a_narrow_layer(student):
    wrong = {
        "a": "Fewer weights make a step cheaper, but leave fewer ways to fit the targets.",
        "b": "A hidden unit does not stand for one digit. Three that are just on or off already "
        "make eight patterns, and a sigmoid has values in between.",
    }
    expect.choice(student.only_three_hidden_units(), "c", wrong)


@task("stopping_on_one_row")
def test_the_prediction_about_stopping_early(student):
    wrong = {
        "a": "The first row to get there is the best of the ten, and it has just had a step of its "
        "own. The mean of all ten is higher.",
        "c": "Hundreds of steps pass before any row gets there, and they pick the other rows too.",
    }
    expect.choice(student.stopping_on_one_row(), "b", wrong)


@task("digits_moved_sideways")
def test_the_prediction_about_a_shift(student):
    wrong = {
        "b": "Strokes are one pixel wide, so every digit's upright ones land on other inputs.",
        "c": "To you it is the same shape. But it changes 10 to 19 of the 35 inputs, where 10% "
        "noise changes 3 or 4.",
    }
    expect.choice(student.digits_moved_sideways(), "a", wrong)
