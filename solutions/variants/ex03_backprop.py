"""Wrong and unusual answers for the backpropagation lesson."""

import numpy as np

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "sigmoid_derivative: -a -> a": "The sigmoid's slope is the same at a and at -a.",
    "numerical_gradient: np.zeros -> np.ones": "Every entry of `slopes` is overwritten.",
    "gradients: i > 0 -> i >= 0": "It computes one more delta, which nothing uses.",
}


def tanh_slope(h):
    return 1 - h**2


def backward(layers, x, t, last=tanh_slope, hidden=tanh_slope, combine=np.matmul):
    outputs, grads = [x, *forward(layers, x)], []
    delta = (outputs[-1] - t) * last(outputs[-1])
    for (weights, _), h in zip(layers[::-1], outputs[-2::-1]):
        grads.append((combine(h.T, delta), delta.sum(0)))
        if len(grads) < len(layers):
            delta = delta @ weights.T * hidden(h)
    return grads[::-1]


def scaled(grads, factor):
    return [(factor * d_weights, factor * d_bias) for d_weights, d_bias in grads]


def descend(layers, x, t, rate, epochs, batches):
    losses = []
    for epoch in range(epochs):
        for rows in batches():
            layers = sgd_step(layers, gradients(layers, x[rows], t[rows]), rate(epoch))
        losses.append(loss(forward(layers, x)[-1], t))
    return layers, losses


@wrong("sigmoid_derivative", "Apply the sigmoid first")
def sums_taken_for_sigmoid_outputs(a):
    return a * (1 - a)


@wrong("sigmoid_derivative", "applied twice")
def sigmoid_twice(a):
    return reference(1 / (1 + np.exp(-a)))


@right("sigmoid_derivative")
def quotient_rule(a):
    return np.exp(-a) / (1 + np.exp(-a)) ** 2


@wrong("tanh_derivative", "Apply tanh first")
def sums_taken_for_tanh_outputs(a):
    return 1 - a**2


@wrong("tanh_derivative", "square is missing")
def no_square(a):
    return 1 - np.tanh(a)


@right("tanh_derivative")
def by_cosh(a):
    return np.cosh(a).astype("float32") ** -2


@wrong("forward", "starts with the input")
def input_included(layers, x):
    return [x, *reference(layers, x)]


@wrong("forward", "every layer's output")
def last_output_only(layers, x):
    return reference(layers, x)[-1]


@wrong("forward", "bias was left out")
def no_bias(layers, x):
    return reference([(weights, 0) for weights, _ in layers], x)


@wrong("forward", "activation is missing")
def linear_last_layer(layers, x):
    *hidden, y = reference(layers, x)
    return [*hidden, np.arctanh(y)]


@wrong("forward", "transposed")
def weights_transposed(layers, x):
    return reference([(weights.T, bias) for weights, bias in layers], x)


def from_another_file():
    """Like a task of lesson 2 that is still a stub, its lines are not in the student's file."""
    names = {}
    exec("def forward(*arguments):\n    raise NotImplementedError", names)
    return names["forward"]


@wrong("forward", "in another file")
def borrowed_before_it_is_written(layers, x):
    return from_another_file()(layers, x, np.tanh)


@wrong("forward", "runs backward")
def last_output_first(layers, x):
    return reference(layers, x)[::-1]


@right("forward")
def recursive(layers, x):
    if not layers:
        return ()
    h = np.tanh(np.dot(x, layers[0][0]) + layers[0][1]).astype("float32")
    return (h, *forward(layers[1:], h))


@wrong("loss", "mean")
def mean_for_sum(y, t):
    return np.mean((y - t) ** 2) / 2


@wrong("loss", "half is missing")
def no_half(y, t):
    return np.sum((y - t) ** 2)


@wrong("loss", "broadcast")
def flat_targets_in_the_loss(y, t):
    return reference(y, t.ravel())


@wrong("loss", "`np.sum`")
def python_sum(y, t):
    return sum((y - t) ** 2) / 2


@right("loss")
def entry_by_entry(y, t):
    return sum(0.5 * float(a - b) ** 2 for a, b in zip(y.flat, t.flat))


@wrong("numerical_gradient", "one way only")
def one_sided(f, w, step):
    nudges = step * np.eye(w.size).reshape(-1, *w.shape)
    return np.reshape([(f(w + nudge) - f(w)) / step for nudge in nudges], w.shape)


@wrong("numerical_gradient", "2 * step apart")
def divided_by_one_step(f, w, step):
    return 2 * reference(f, w, step)


@wrong("numerical_gradient", "at once")
def all_entries_together(f, w, step):
    return (f(w + step) - f(w - step)) / (2 * step)


@wrong("numerical_gradient", "fresh copy")
def nudge_left_in_place(f, w, step):
    w, slopes = w.copy(), np.zeros(w.shape)
    for index in np.ndindex(w.shape):
        w[index] += step
        above = f(w)
        w[index] -= 2 * step
        slopes[index] = (above - f(w)) / (2 * step)
    return slopes


@wrong("numerical_gradient", "needs brackets")
def halved_then_times_the_step(f, w, step):
    nudges = step * np.eye(w.size).reshape(-1, *w.shape)
    return np.reshape([(f(w + nudge) - f(w - nudge)) / 2 * step for nudge in nudges], w.shape)


@wrong("numerical_gradient", "Expected the docstring's formula")
def only_the_lower_value_divided(f, w, step):
    nudges = step * np.eye(w.size).reshape(-1, *w.shape)
    return np.reshape([f(w + nudge) - f(w - nudge) / (2 * step) for nudge in nudges], w.shape)


@right("numerical_gradient")
def nudges_and_restores(f, w, step):
    slopes = np.empty_like(w)
    for i, old in enumerate(w.flatten()):
        w.flat[i] = old + step
        above = f(w)
        w.flat[i] = old - step
        slopes.flat[i] = (above - f(w)) / step / 2
        w.flat[i] = old
    return slopes


@wrong("output_delta", "wrong sign")
def target_minus_output(y, t):
    return (t - y) * (1 - y**2)


@wrong("output_delta", "applied twice")
def output_through_tanh_again(y, t):
    return (y - t) * tanh_derivative(y)


@wrong("output_delta", "missing")
def bare_error(y, t):
    return y - t


@right("output_delta")
def back_through_arctanh(y, t):
    return (y - t) * tanh_derivative(np.arctanh(y))


@wrong("hidden_delta", "transposed")
def not_transposed(h, next_weights, next_delta):
    return next_delta @ next_weights * (1 - h**2)


@wrong("hidden_delta", "element-wise")
def element_wise(h, next_weights, next_delta):
    return next_delta * next_weights.T * (1 - h**2)


@wrong("hidden_delta", "sigmoid's derivative")
def sigmoid_slope(h, next_weights, next_delta):
    return next_delta @ next_weights.T * h * (1 - h)


@wrong("hidden_delta", "next_delta comes first")
def weights_on_the_left(h, next_weights, next_delta):
    return next_weights @ next_delta * (1 - h**2)


@wrong("hidden_delta", "Expected, for each row")
def slope_added(h, next_weights, next_delta):
    return next_delta @ next_weights.T + (1 - h**2)


@right("hidden_delta")
def by_einsum(h, next_weights, next_delta):
    return np.einsum("jk,nk,nj->nj", next_weights, next_delta, (1 - h) * (1 + h))


@wrong("gradients", "wrong sign")
def downhill(layers, x, t):
    return scaled(reference(layers, x, t), -1)


@wrong("gradients", "constant factor of 2")
def doubled(layers, x, t):
    return scaled(reference(layers, x, t), 2)


@wrong("gradients", "mean over the 5 rows")
def averaged(layers, x, t):
    return scaled(reference(layers, x, t), 1 / len(x))


@wrong("gradients", "d_bias")
def bias_averaged(layers, x, t):
    return [(d_weights, d_bias / len(x)) for d_weights, d_bias in reference(layers, x, t)]


@wrong("gradients", "every entry is zero")
def all_zero(layers, x, t):
    return scaled(layers, 0)


@wrong("gradients", "derivative of tanh is missing (layer 1)")
def no_hidden_derivative(layers, x, t):
    return backward(layers, x, t, hidden=np.ones_like)


@wrong("gradients", "derivative of tanh is missing")
def no_output_derivative(layers, x, t):
    return backward(layers, x, t, last=np.ones_like)


@wrong("gradients", "applied twice")
def tanh_twice(layers, x, t):
    return backward(layers, x, t, hidden=tanh_derivative)


@wrong("gradients", "not the bare error")
def error_passed_back(layers, x, t):
    outputs, grads = [x, *forward(layers, x)], []
    error = outputs[-1] - t
    for i in reversed(range(len(layers))):
        delta = error * tanh_slope(outputs[i + 1])
        grads.insert(0, (outputs[i].T @ delta, delta.sum(0)))
        error = error @ layers[i][0].T
    return grads


@wrong("gradients", "matrix product")
def element_wise_product(layers, x, t):
    return backward(layers, x, t, combine=np.multiply)


@wrong("gradients", "broadcast")
def flat_targets(layers, x, t):
    return reference(layers, x, t.ravel())


@wrong("gradients", "runs backward")
def last_layer_first(layers, x, t):
    return reference(layers, x, t)[::-1]


@wrong("gradients", "any number of layers")
def two_layers_only(layers, x, t):
    first, second = layers
    return reference([first, second], x, t)


@wrong("gradients", "only the last row")
def rows_overwrite_each_other(layers, x, t):
    return reference(layers, x[-1:], t[-1:])


@wrong("gradients", "over the rows")
def bias_not_summed(layers, x, t):
    return [(dw, np.tile(db, (len(x), 1))) for dw, db in reference(layers, x, t)]


@right("gradients")
def row_by_row_in_float32(layers, x, t):
    totals = [[np.zeros(part.shape, "float32") for part in layer] for layer in layers]
    for row, target in zip(x, t):
        for total, pair in zip(totals, backward(layers, row[None], target[None])):
            total[0] += pair[0]
            total[1] += pair[1]
    return totals


@wrong("sgd_step", "climbs")
def uphill(layers, grads, learning_rate):
    return reference(layers, grads, -learning_rate)


@wrong("sgd_step", "bias was not updated")
def bias_forgotten(layers, grads, learning_rate):
    return reference(layers, [(d_weights, 0) for d_weights, _ in grads], learning_rate)


@wrong("sgd_step", "changed an argument")
def in_place(layers, grads, learning_rate):
    layers[:] = reference(layers, grads, learning_rate)
    return layers


@right("sgd_step")
def on_a_copy(layers, grads, learning_rate):
    new = [[part.copy() for part in layer] for layer in layers]
    for i in range(len(new)):
        for j in (0, 1):
            new[i][j] -= grads[i][j] * learning_rate
    return new


@wrong("random_layers", "equal weights")
def one_draw_for_all(sizes, rng):
    return [(np.full(w.shape, rng.normal()), b) for w, b in reference(sizes, rng)]


@wrong("random_layers", "Negative weights")
def all_positive(sizes, rng):
    return [(rng.random(w.shape) / np.sqrt(len(w)), b) for w, b in reference(sizes, rng)]


@wrong("random_layers", "standard deviation")
def variance_for_deviation(sizes, rng):
    return [(w / np.sqrt(len(w)), b) for w, b in reference(sizes, rng)]


@wrong("random_layers", "standard deviation")
def times_the_root(sizes, rng):
    return [(w * len(w), b) for w, b in reference(sizes, rng)]


@wrong("random_layers", "generator")
def own_seed(sizes, rng):
    return reference(sizes, np.random.default_rng(0))


@right("random_layers")
def uniform(sizes, rng):
    shapes = zip(sizes, sizes[1:])
    return [(rng.uniform(-1, 1, (m, n)) * np.sqrt(3 / m), np.zeros(n)) for m, n in shapes]


@wrong("train", "whole batch")
def full_batch(layers, x, t, learning_rate, epochs, rng):
    return descend(layers, x, t, lambda _: learning_rate, epochs, lambda: [slice(None)])


@wrong("train", "same order")
def shuffled_once(layers, x, t, learning_rate, epochs, rng):
    order = rng.permutation(len(x))[:, None]
    return descend(layers, x, t, lambda _: learning_rate, epochs, lambda: order)


@wrong("train", "exactly once")
def drawn_with_replacement(layers, x, t, learning_rate, epochs, rng):
    n = len(x)
    return descend(layers, x, t, lambda _: learning_rate, epochs, lambda: rng.choice(n, (n, 1)))


@wrong("train", "have not changed")
def new_layers_dropped(layers, x, t, learning_rate, epochs, rng):
    return layers, reference(layers, x, t, learning_rate, epochs, rng)[1]


@wrong("train", "inside the loop")
def returns_early(layers, x, t, learning_rate, epochs, rng):
    return reference(layers, x, t, learning_rate, 1, rng)


@wrong("train", "Record `loss`")
def made_up_losses(layers, x, t, learning_rate, epochs, rng):
    return reference(layers, x, t, learning_rate, epochs, rng)[0], 0.9 ** np.arange(epochs)


@wrong("train", "loss on XOR", training=True)
def rate_halved_every_five_epochs(layers, x, t, learning_rate, epochs, rng):
    def order():
        return rng.permutation(len(x))[:, None]

    return descend(layers, x, t, lambda epoch: learning_rate / 2 ** (epoch // 5), epochs, order)


def stepped_on(layers, x, t, rate):
    return sgd_step(layers, gradients(layers, x, t), rate)


@wrong("train", "the last of them")
def every_output_given_to_loss(layers, x, t, learning_rate, epochs, rng):
    losses = []
    for _ in range(epochs):
        layers = reference(layers, x, t, learning_rate, 1, rng)[0]
        losses.append(loss(forward(layers, x), t))
    return layers, losses


@wrong("train", "running total")
def losses_added_on_the_way(layers, x, t, learning_rate, epochs, rng):
    losses = [0.0] * epochs
    for epoch in range(epochs):
        for row in rng.permutation(len(x))[:, None]:
            losses[epoch] += loss(forward(layers, x[row])[-1], t[row])
            layers = stepped_on(layers, x[row], t[row], learning_rate)
    return layers, losses


@wrong("train", "before each epoch")
def measured_too_soon(layers, x, t, learning_rate, epochs, rng):
    after, losses = reference(layers, x, t, learning_rate, epochs, rng)
    return after, [loss(forward(layers, x)[-1], t), *losses[:-1]]


@wrong("train", "hides the function")
def variable_named_loss(layers, x, t, learning_rate, epochs, rng):
    layers = reference(layers, x, t, learning_rate, epochs, rng)[0]
    loss = loss(forward(layers, x)[-1], t)
    return layers, [loss]


@right("train")
def shuffles_a_list(layers, x, t, learning_rate, epochs, rng):
    rows = [slice(i, i + 1) for i in range(len(x))]

    def order():
        rng.shuffle(rows)
        return rows

    layers, losses = descend(layers, x, t, lambda _: learning_rate, epochs, order)
    return [layers, np.array(losses)]


@right("random_layers")
def coin_flips(sizes, rng):
    pairs = zip(sizes, sizes[1:])
    return [(rng.choice([-1, 1], (a, b)) / a**0.5, np.zeros(b)) for a, b in pairs]


@wrong("train", "x=<array (3,)>")
def rows_given_flat(layers, x, t, learning_rate, epochs, rng):
    for row in rng.permutation(len(x)):
        layers = sgd_step(layers, gradients(layers, x[row], t[row]), learning_rate)
    return layers, [loss(forward(layers, x)[-1], t)]


@wrong("xor_without_a_hidden_layer", "still a line")
def tanh_is_enough():
    return "a"


@wrong("xor_without_a_hidden_layer", "Which line")
def a_matter_of_luck():
    return "b"


@right("xor_without_a_hidden_layer")
def capital_letter():
    return "C"


@wrong("units_that_start_equal", "not 0 either")
def nothing_moves():
    return "a"


@wrong("units_that_start_equal", "same moment")
def order_parts_them():
    return "c"


@right("units_that_start_equal")
def letter_with_its_bracket():
    return "b)"


@wrong("twenty_times_the_rate", "long step")
def twenty_times_as_fast():
    return "b"


@wrong("twenty_times_the_rate", "cannot pass 8")
def loss_explodes():
    return "c"


@right("twenty_times_the_rate")
def letter_in_brackets():
    return "(a)"


@wrong("best_size_of_nudge", "average slope")
def largest_nudge():
    return "a"


@wrong("best_size_of_nudge", "16 digits")
def smallest_nudge():
    return "c"


@wrong("best_size_of_nudge", "straight line")
def any_nudge():
    return "d"


@right("best_size_of_nudge")
def letter_with_a_stop():
    return "b."
