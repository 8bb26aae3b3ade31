"""Wrong and unusual answers for the bitmap digits lesson."""

import numpy as np

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "train: errors[-1] < 0.001 -> errors[-1] <= 0.001": "An error is never exactly 0.001.",
    "add_noise: rng.random(x.shape) < probability -> rng.random(x.shape) <= probability": (
        "A draw equals the probability once in 2 ** 53."
    ),
}


@wrong("to_row", "by column")
def flattened_by_column(bitmap):
    return reference(bitmap).reshape(7, 5).flatten("F")


@wrong("to_row", "still a grid")
def not_flattened(bitmap):
    return reference(bitmap).reshape(7, 5)


@right("to_row")
def joined_and_compared(bitmap):
    return np.array(list("".join(bitmap))) == "#"


@wrong("one_hot", "one number for each digit")
def value_as_target(digits):
    return digits.reshape(-1, 1)


@wrong("one_hot", "ten digits")
def width_guessed(digits):
    return np.eye(digits.max() + 1)[digits]


@right("one_hot")
def compared_with_a_range(digits):
    return (digits[:, None] == np.arange(10)).astype("uint8")


@wrong("new_network", "start alike")
def equal_weights(hidden, rng):
    return [(np.full_like(w, rng.uniform(-0.5, 0.5)), b) for w, b in reference(hidden, rng)]


@wrong("new_network", "expected -0.5 to 0.5")
def from_0_to_1(hidden, rng):
    return [(w + 0.5, b) for w, b in reference(hidden, rng)]


@wrong("new_network", "Draw only from `rng`")
def own_generator(hidden, rng):
    return reference(hidden, np.random.default_rng())


@right("new_network")
def shifted_and_transposed(hidden, rng):
    sizes = [(35, hidden), (hidden, 10)]
    return [[rng.random((m, n), dtype="float32").T - 0.5, np.zeros(m)] for n, m in sizes]


@wrong("outputs", "biases are left out")
def no_biases(layers, x):
    return reference([(w, 0) for w, _ in layers], x)


@wrong("outputs", "last sigmoid")
def raw_scores(layers, x):
    (w1, b1), (w2, b2) = layers
    return sigmoid(x @ w1 + b1) @ w2 + b2


@right("outputs")
def loop_in_float32(layers, x):
    for weights, bias in layers:
        x = 1 / (1 + np.exp(-x.dot(weights) - bias, dtype="float32"))
    return x


@wrong("read_digits", "wrong axis")
def down_the_rows(layers, x):
    return outputs(layers, x).argmax(axis=0)


@wrong("read_digits", "under 0.5")
def rounded_first(layers, x):
    return outputs(layers, x).round().argmax(axis=1)


@wrong("read_digits", "hides the function")
def variable_named_outputs(layers, x):
    outputs = outputs(layers, x)
    return outputs.argmax(axis=1)


@right("read_digits")
def list_of_winners(layers, x):
    return [int(np.argsort(row)[-1]) for row in outputs(layers, x)]


@wrong("mean_squared_error", "rows only")
def summed_over_outputs(y, t):
    return np.sum((y - t) ** 2) / len(y)


@wrong("mean_squared_error", "before the mean")
def squared_last(y, t):
    return np.mean(y - t) ** 2


@right("mean_squared_error")
def mean_of_means(y, t):
    return float(np.square(t - y).astype("float32").mean(axis=1).mean())


def stepped(layers, x, t, rate, slope=lambda y: y * (1 - y), back=lambda old, new: old):
    (w1, b1), (w2, b2) = layers
    h = sigmoid(x @ w1 + b1)
    y = sigmoid(h @ w2 + b2)
    push = rate * (t - y) * slope(y)
    new_w2 = w2 + h[:, None] * push
    hidden_push = push @ back(w2, new_w2).T * slope(h)
    return [(w1 + x[:, None] * hidden_push, b1 + hidden_push), (new_w2, b2 + push)]


@wrong("learn_one", "climbs")
def uphill(layers, x, t, learning_rate):
    return reference(layers, x, t, -learning_rate)


@wrong("learn_one", "applied twice")
def sigmoid_of_the_output(layers, x, t, learning_rate):
    return stepped(layers, x, t, learning_rate, slope=lambda y: sigmoid(y) * (1 - sigmoid(y)))


@wrong("learn_one", "leaves out the sigmoid's slope")
def no_slope(layers, x, t, learning_rate):
    return stepped(layers, x, t, learning_rate, slope=lambda y: 1)


@wrong("learn_one", "before this step")
def back_through_the_new_weights(layers, x, t, learning_rate):
    return stepped(layers, x, t, learning_rate, back=lambda old, new: new)


@wrong("learn_one", "`output_delta @ w2.T`")
def back_through_the_transpose(layers, x, t, learning_rate):
    return stepped(layers, x, t, learning_rate, back=lambda old, new: old.T)


@wrong("learn_one", "never updated")
def biases_kept(layers, x, t, learning_rate):
    new = reference(layers, x, t, learning_rate)
    return [(new[0][0], layers[0][1]), (new[1][0], layers[1][1])]


@wrong("learn_one", "repeated in every row")
def star_for_the_outer_product(layers, x, t, learning_rate):
    (w1, b1), (w2, b2) = layers
    first, (_, new_b2) = reference(layers, x, t, learning_rate)
    return [first, (w2 + sigmoid(x @ w1 + b1) * (new_b2 - b2), new_b2)]


@wrong("learn_one", "Expected a change of")
def weighted_sums_as_the_inputs_of_w2(layers, x, t, learning_rate):
    (w1, b1), (w2, b2) = layers
    first, (_, new_b2) = reference(layers, x, t, learning_rate)
    return [first, (w2 + np.outer(x @ w1 + b1, new_b2 - b2), new_b2)]


@right("learn_one")
def weights_on_the_left_of_one_delta(layers, x, t, learning_rate):
    (w1, b1), (w2, b2) = layers
    h = sigmoid(x @ w1 + b1)
    second = reference(layers, x, t, learning_rate)[1]
    push = (w2 @ (second[1] - b2)) * h * (1 - h)
    return [(w1 + np.outer(x, push), b1 + push), second]


@right("learn_one")
def signs_reversed_in_float32(layers, x, t, learning_rate):
    return [[a.astype("float32") for a in pair] for pair in stepped(layers, x, t, learning_rate)]


def taught(layers, x, t, rate, rows, listed="all", watched="all", goal=0.001):
    errors = []
    for row in rows:
        layers = learn_one(layers, x[row], t[row], rate)
        squares = (outputs(layers, x) - t) ** 2
        measured = {"all": squares.mean(), "one": squares[row].mean()}
        errors.append(measured[listed])
        if measured[watched] < goal:
            break
    return layers, errors


@wrong("train", "low by luck")
def one_row_measured(layers, x, t, learning_rate, max_steps, rng):
    return taught(layers, x, t, learning_rate, rng.choice(len(x), max_steps), "one", "one")


@wrong("train", "low by luck")
def stops_on_one_row(layers, x, t, learning_rate, max_steps, rng):
    return taught(layers, x, t, learning_rate, rng.choice(len(x), max_steps), watched="one")


@wrong("train", "Training stopped after 1 of 3 steps")
def goal_ten_times_too_high(layers, x, t, learning_rate, max_steps, rng):
    return taught(layers, x, t, learning_rate, rng.choice(len(x), max_steps), goal=0.01)


@wrong("train", "Stop at once", training=True)
def never_stops_early(layers, x, t, learning_rate, max_steps, rng):
    return taught(layers, x, t, learning_rate, rng.choice(len(x), max_steps), goal=0)


@wrong("train", "at random")
def rows_in_turn(layers, x, t, learning_rate, max_steps, rng):
    return taught(layers, x, t, learning_rate, np.arange(max_steps) % len(x))


@wrong("train", "never picked")
def last_row_left_out(layers, x, t, learning_rate, max_steps, rng):
    return taught(layers, x, t, learning_rate, rng.integers(0, len(x) - 1, max_steps))


@wrong("train", "came back unchanged")
def old_layers_returned(layers, x, t, learning_rate, max_steps, rng):
    return layers, reference(layers, x, t, learning_rate, max_steps, rng)[1]


@wrong("train", "returned layers")
def made_up_errors(layers, x, t, learning_rate, max_steps, rng):
    layers, errors = reference(layers, x, t, learning_rate, max_steps, rng)
    return layers, np.geomspace(0.25, 0.0009, len(errors))


@wrong("train", "its own target", training=True)
def target_picked_apart(layers, x, t, learning_rate, max_steps, rng):
    errors = []
    while len(errors) < max_steps and (not errors or errors[-1] >= 0.001):
        layers = learn_one(layers, rng.choice(x), rng.choice(t), learning_rate)
        errors.append(mean_squared_error(outputs(layers, x), t))
    return layers, errors


@right("train")
def shuffled_passes(layers, x, t, learning_rate, max_steps, rng):
    rows = np.concatenate([rng.permutation(len(x)) for _ in range(max_steps // len(x) + 1)])
    layers, errors = taught(layers, x, t, learning_rate, rows[:max_steps])
    return layers, np.array(errors, dtype="float32")


@wrong("add_noise", "both ways")
def only_adds_ink(x, probability, rng):
    return np.maximum(x, rng.random(x.shape) < probability)


@wrong("add_noise", "same pixels")
def one_mask_for_all_rows(x, probability, rng):
    return abs(x - (rng.random(35) < probability))


@wrong("add_noise", "half the time")
def redrawn(x, probability, rng):
    return np.where(rng.random(x.shape) < probability, rng.integers(2, size=x.shape), x)


@wrong("add_noise", "under the probability")
def probability_of_staying(x, probability, rng):
    return reference(x, 1 - probability, rng)


@wrong("add_noise", "always the same")
def exact_count(x, probability, rng):
    return abs(x - (rng.permutation(x.size) < probability * x.size).reshape(x.shape))


@wrong("add_noise", "one draw decides")
def all_pixels_or_none(x, probability, rng):
    return 1 - x if rng.random() < probability else x


@wrong("add_noise", "Expected each pixel")
def nothing_flips(x, probability, rng):
    return x.copy()


@wrong("add_noise", "Expected each pixel")
def normal_draws(x, probability, rng):
    return np.where(rng.normal(size=x.shape) < probability, 1 - x, x)


@right("add_noise")
def exclusive_or(x, probability, rng):
    return np.logical_xor(x, rng.binomial(1, probability, x.shape))


@wrong("noisy_accuracy", "new noise")
def one_copy(layers, x, digits, probability, copies, rng):
    return reference(layers, x, digits, probability, 1, rng)


@wrong("noisy_accuracy", "clean x")
def noise_piles_up(layers, x, digits, probability, copies, rng):
    hits = []
    for _ in range(copies):
        x = add_noise(x, probability, rng)
        hits.append(read_digits(layers, x) == digits)
    return np.mean(hits)


@wrong("noisy_accuracy", "percentage")
def out_of_100(layers, x, digits, probability, copies, rng):
    return 100 * reference(layers, x, digits, probability, copies, rng)


@right("noisy_accuracy")
def all_copies_at_once(layers, x, digits, probability, copies, rng):
    noisy = add_noise(np.repeat(x, copies, axis=0), probability, rng)
    return np.mean(read_digits(layers, noisy) == np.repeat(digits, copies), dtype="float32")


@wrong("save_layers", "keywords")
def unnamed(layers, path):
    np.savez(path, *layers[0], *layers[1])


@wrong("save_layers", "given path")
def saved_elsewhere(layers, path):
    reference(layers, "weights.npz")


@right("save_layers")
def compressed(layers, path):
    arrays = [*layers[0], *layers[1]]
    np.savez_compressed(path, **dict(zip(["w1", "b1", "w2", "b2"], arrays, strict=True)))


@wrong("load_layers", "one for each layer")
def flat_list(path):
    return [array for pair in reference(path) for array in pair]


@right("load_layers")
def names_built_in_a_loop(path):
    return tuple([np.load(path)[f"{kind}{number}"] for kind in "wb"] for number in (1, 2))


@wrong("only_three_hidden_units", "fewer ways")
def fewer_steps():
    return "a"


@wrong("only_three_hidden_units", "eight patterns")
def one_digit_a_unit():
    return "b"


@right("only_three_hidden_units")
def capital_letter():
    return "C"


@wrong("stopping_on_one_row", "best of the ten")
def all_are_done():
    return "a"


@wrong("stopping_on_one_row", "other rows too")
def others_untouched():
    return "c"


@right("stopping_on_one_row")
def letter_with_its_bracket():
    return "b)"


@wrong("digits_moved_sideways", "one pixel wide")
def half_survive():
    return "b"


@wrong("digits_moved_sideways", "10 to 19")
def same_shape():
    return "c"


@right("digits_moved_sideways")
def letter_in_brackets():
    return "(a)"
