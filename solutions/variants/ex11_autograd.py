"""Wrong and unusual answers for the lesson on automatic gradients."""

import numpy as np

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "Tape: np.ndarray | float -> np.ndarray & float": "It is only an annotation.",
    "network_loss: 0 -> 1": "`at` is even, so `at > 1` is `at > 0`.",
    "learn_digits: 72 -> 73": "The design is free, and this one is within the budget too.",
    "learn_digits: 64 -> 65": "The batch size is free.",
    "learn_digits: 0.01 -> 0.02": "The rates are free, and this one learns well too.",
    "learn_digits: 0.005 -> 0.01": "The rates are free, and this one learns well too.",
    "learn_digits: 0.001 -> 0.002": "The rates are free, and this one learns well too.",
}


@wrong("unbroadcast", "still the shape")
def leading_axes_only(slope, shape):
    return slope.sum(axis=tuple(range(slope.ndim - len(shape))))


@wrong("unbroadcast", "keepdims")
def axis_dropped(slope, shape):
    return np.squeeze(reference(slope, shape))


@wrong("unbroadcast", "mean of the copies")
def averaged(slope, shape):
    return reference(slope, shape) * np.prod(shape) / slope.size


@wrong("unbroadcast", "wrong axis")
def lined_up_from_the_left(slope, shape):
    if slope.ndim == 2 and shape == slope.shape[:1]:
        return slope.sum(axis=1)
    return reference(slope, shape)


@right("unbroadcast")
def one_sum(slope, shape):
    padded = (1,) * (np.ndim(slope) - len(shape)) + tuple(shape)
    return np.sum(slope, tuple(i for i, size in enumerate(padded) if size == 1)).reshape(shape)


@wrong("add_backward", "In a + b, with a (5, 3) and b (3,), the slope of b has shape")
def broadcasting_forgotten(slope, a, b):
    return [slope, slope]


@wrong("add_backward", "output's slope is left out")
def local_slopes_only(slope, a, b):
    return reference(np.ones_like(slope), a, b)


@wrong("add_backward", "slope of a has shape")
def only_b_is_broadcast(slope, a, b):
    return [slope, unbroadcast(slope, b.shape)]


@right("add_backward")
def as_a_tuple(slope, a, b):
    return tuple(unbroadcast(slope, np.shape(value)) for value in (a, b))


@wrong("multiply_backward", "that input itself")
def own_input(slope, a, b):
    return [unbroadcast(slope * a, a.shape), unbroadcast(slope * b, b.shape)]


@wrong("multiply_backward", "In a * b")
def summed_before_multiplying(slope, a, b):
    return [unbroadcast(slope, a.shape) * b, unbroadcast(slope, b.shape) * a]


@wrong("multiply_backward", "changed an argument")
def slope_scaled_in_place(slope, a, b):
    result = reference(slope, a, b)
    slope *= b
    return result


@right("multiply_backward")
def spread_out_first(slope, a, b):
    wide_a, wide_b = np.broadcast_arrays(a, b)
    return unbroadcast(wide_b * slope, a.shape), unbroadcast(wide_a * slope, b.shape)


@wrong("matmul_backward", "transpose is missing")
def no_transposes(slope, a, b):
    return [slope @ b, a @ slope]


@wrong("matmul_backward", "wrong order")
def factors_reversed(slope, a, b):
    return [b.T @ slope, slope @ a.T]


@wrong("matmul_backward", "transpose of the right")
def transposed(slope, a, b):
    return [slope @ b.T, slope.T @ a]


@wrong("matmul_backward", "rule for `*`")
def entry_by_entry(slope, a, b):
    return [slope * b, slope * a]


@wrong("matmul_backward", "number of rows")
def mean_over_the_batch(slope, a, b):
    return [slope @ b.T, a.T @ slope / len(a)]


@right("matmul_backward")
def by_einsum(slope, a, b):
    return np.einsum("ik,jk->ij", slope, b), np.einsum("ik,ij->jk", slope, a)


@wrong("tanh_backward", "It is the input")
def input_taken_for_output(slope, a):
    return [slope * (1 - a**2)]


@wrong("tanh_backward", "square brackets")
def no_list(slope, a):
    return slope * (1 - np.tanh(a) ** 2)


@wrong("tanh_backward", "output's slope is left out")
def derivative_alone(slope, a):
    return [1 - np.tanh(a) ** 2]


@right("tanh_backward")
def by_cosh(slope, a):
    return (slope / np.cosh(a) ** 2,)


@wrong("relu_backward", "sign of the input")
def relu_of_the_slope(slope, a):
    return [relu(slope)]


@wrong("relu_backward", "ReLU itself")
def times_the_output(slope, a):
    return [slope * relu(a)]


@wrong("relu_backward", "exactly 0")
def open_at_zero(slope, a):
    return [slope * (a >= 0)]


@right("relu_backward")
def copied_and_masked(slope, a):
    result = slope.copy()
    result[a <= 0] = 0
    return [result]


@wrong("sum_backward", "output's shape")
def left_as_one_number(slope, a):
    return [slope]


@wrong("sum_backward", "rule for a mean")
def shared_out(slope, a):
    return [np.full(a.shape, slope / a.size)]


@wrong("sum_backward", "output's slope is left out")
def ones(slope, a):
    return [np.ones_like(a)]


@right("sum_backward")
def broadcast(slope, a):
    return [np.broadcast_to(slope, a.shape)]


def walk(tape, steps, slopes, nodes, merge=lambda old, share: old + share):
    for operation, inputs, output in steps:
        if output in slopes:
            shares = tape.rules[operation](slopes[output], *[node.value for node in inputs])
            for node, share in zip(inputs, shares):
                slopes[node] = merge(slopes[node], share) if node in slopes else share
    return [slopes.get(node, np.zeros_like(node.value)) for node in nodes]


@wrong("Tape", "used twice")
class Overwrites(reference):
    def gradients(self, loss, nodes):
        return walk(self, self.steps[::-1], {loss: 1.0}, nodes, lambda old, share: share)


@wrong("Tape", "last to first")
class Forward(reference):
    def gradients(self, loss, nodes):
        return walk(self, self.steps, {loss: 1.0}, nodes)


@wrong("Tape", "starts at 1")
class StartsAtZero(reference):
    def gradients(self, loss, nodes):
        return walk(self, self.steps[::-1], {loss: 0.0}, nodes)


@wrong("Tape", "`+=`")
class AddsInPlace(reference):
    def gradients(self, loss, nodes):
        return walk(self, self.steps[::-1], {loss: 1.0}, nodes, lambda old, new: old.__iadd__(new))


@wrong("Tape", "not from the last step")
class StartsAtTheEnd(reference):
    def gradients(self, loss, nodes):
        return walk(self, self.steps[::-1], {self.steps[-1][2]: 1.0}, nodes)


@wrong("Tape", "Keep the steps")
class UsesUpItsSteps(reference):
    def gradients(self, loss, nodes):
        steps, self.steps = self.steps[::-1], []
        return walk(self, steps, {loss: 1.0}, nodes)


@wrong("Tape", "afresh")
class NeverCleared(reference):
    def gradients(self, loss, nodes):
        for node, slope in zip(nodes, super().gradients(loss, nodes)):
            node.slope = getattr(node, "slope", 0) + slope
        return [node.slope for node in nodes]


@wrong("Tape", "has shape (); expected (2, 3)")
class PlainZero(reference):
    def gradients(self, loss, nodes):
        return [slope if np.any(slope) else 0 for slope in super().gradients(loss, nodes)]


@wrong("Tape", "expected a Node")
class ReturnsTheArray(reference):
    def apply(self, operation, *inputs):
        return super().apply(operation, *inputs).value


@wrong("Tape", "A rule takes arrays")
class GivesNodesToRules(reference):
    def gradients(self, loss, nodes):
        operation, inputs, _ = self.steps[-1]
        return self.rules[operation](1.0, *inputs)


@wrong("Tape", "expected once")
class FollowsEveryPath(reference):
    def gradients(self, loss, nodes):
        makers, slopes = {step[2]: step for step in self.steps}, {}

        def send(node, slope):
            slopes[node] = slopes.get(node, 0) + slope
            if node in makers:
                operation, inputs, _ = makers[node]
                shares = self.rules[operation](slope, *[each.value for each in inputs])
                for each, share in zip(inputs, shares):
                    send(each, share)

        send(loss, 1.0)
        return [slopes.get(node, np.zeros_like(node.value)) for node in nodes]


@right("Tape")
class SlopesOnTheNodes(reference):
    def apply(self, operation, *inputs):
        output = Node(operation(*(node.value for node in inputs)))
        output.rule, output.inputs = self.rules[operation], inputs
        self.steps.append(output)
        return output

    def gradients(self, loss, nodes):
        for node in [*nodes, *self.steps, *(i for step in self.steps for i in step.inputs)]:
            node.grad = np.zeros(node.value.shape)
        loss.grad = 1
        for step in self.steps[::-1]:
            shares = step.rule(step.grad, *(node.value for node in step.inputs))
            for at in range(len(shares)):
                step.inputs[at].grad += shares[at]
        return tuple(node.grad for node in nodes)


def taped_scores(tape, weights, x):
    for at in range(0, len(weights), 2):
        x = tape.apply(relu, x) if at else x
        x = tape.apply(np.add, weights[at + 1], tape.apply(np.matmul, x, weights[at]))
    return x


def with_penalty(tape, loss, arrays, penalty):
    for array in arrays:
        scaled = tape.apply(np.multiply, tape.apply(np.multiply, array, penalty), array)
        loss = tape.apply(np.add, loss, tape.apply(np.sum, scaled))
    return loss


@wrong("network_loss", "cross-entropy alone")
def no_penalty(tape, weights, x, y, penalty):
    return tape.apply(cross_entropy, taped_scores(tape, weights, x), y)


@wrong("network_loss", "biases are in")
def biases_penalized(tape, weights, x, y, penalty):
    loss = tape.apply(cross_entropy, taped_scores(tape, weights, x), y)
    return with_penalty(tape, loss, weights, penalty)


@wrong("network_loss", "last layer has a ReLU")
def relu_on_the_scores(tape, weights, x, y, penalty):
    loss = tape.apply(cross_entropy, tape.apply(relu, taped_scores(tape, weights, x)), y)
    return with_penalty(tape, loss, weights[::2], penalty)


@wrong("network_loss", "before the first layer")
def relu_on_the_inputs(tape, weights, x, y, penalty):
    return reference(tape, weights, tape.apply(relu, x), y, penalty)


@wrong("network_loss", "recorded steps")
def penalty_off_the_tape(tape, weights, x, y, penalty):
    cost = penalty.value * sum(np.sum(w.value**2) for w in weights[::2])
    loss = tape.apply(cross_entropy, taped_scores(tape, weights, x), y)
    return tape.apply(np.add, loss, Node(cost))


@wrong("network_loss", "expected the loss's node")
def value_returned(tape, weights, x, y, penalty):
    return reference(tape, weights, x, y, penalty).value


@wrong("network_loss", "does not list")
def operation_without_a_rule(tape, weights, x, y, penalty):
    return tape.apply(np.square, weights[0])


@right("network_loss")
def penalty_layer_by_layer(tape, weights, x, y, penalty):
    loss = tape.apply(cross_entropy, taped_scores(tape, weights, x), y)
    return with_penalty(tape, tape.apply(np.add, Node(0), loss), weights[::2], penalty)


@wrong("Momentum", "Store the velocity")
class VelocityNotStored(reference):
    def step(self, weight, slope):
        velocity = self.keep * self.velocity + slope
        return weight - self.rate * velocity


@wrong("Momentum", "added whole")
class Averaged(reference):
    def step(self, weight, slope):
        return super().step(weight, (1 - self.keep) * slope)


@wrong("Momentum", "default `keep`")
class FixedKeep(reference):
    def step(self, weight, slope):
        self.velocity = 0.9 * self.velocity + slope
        return weight - self.rate * self.velocity


@wrong("Momentum", "changed an argument")
class MovesInPlace(reference):
    def step(self, weight, slope):
        self.velocity = self.keep * self.velocity + slope
        weight -= self.rate * self.velocity
        return weight


@right("Momentum")
class RateInsideTheVelocity(reference):
    def step(self, weight, slope):
        self.velocity *= self.keep
        self.velocity -= self.rate * slope
        return weight + self.velocity


@wrong("RMSprop", "Take its root")
class NoRoot(reference):
    def step(self, weight, slope):
        super().step(weight, slope)
        return weight - self.rate * slope / (self.square + EPSILON)


@wrong("RMSprop", "Add EPSILON")
class NoEpsilon(reference):
    def step(self, weight, slope):
        super().step(weight, slope)
        return weight - self.rate * slope / np.sqrt(self.square)


@wrong("RMSprop", "forgotten")
class SquareNotStored(reference):
    def step(self, weight, slope):
        self.square = 0
        return super().step(weight, slope)


@right("RMSprop")
class EpsilonUnderTheRoot(reference):
    def step(self, weight, slope):
        self.square += (1 - self.keep) * (slope * slope - self.square)
        return weight - self.rate * slope * (self.square + EPSILON) ** -0.5


@wrong("Adam", "Neither average")
class Uncorrected(reference):
    def step(self, weight, slope):
        super().step(weight, slope)
        return weight - self.rate * self.mean / (np.sqrt(self.square) + EPSILON)


@wrong("Adam", "Count the steps")
class NeverCounts(reference):
    def step(self, weight, slope):
        self.count = 0
        return super().step(weight, slope)


@wrong("Adam", "t is 1")
class CountsFromZero(reference):
    def step(self, weight, slope):
        self.count = self.count or -1
        return super().step(weight, slope)


@wrong("Adam", "corrected again")
class StoresTheCorrection(reference):
    def step(self, weight, slope):
        weight = super().step(weight, slope)
        self.mean /= 1 - self.keep_mean**self.count
        self.square /= 1 - self.keep_square**self.count
        return weight


@right("Adam")
class CorrectionInTheRate:
    def __init__(self, rate, keep_mean=0.9, keep_square=0.999):
        self.settings, self.m, self.v, self.t = (rate, keep_mean, keep_square), None, None, 1

    def step(self, weight, slope):
        rate, first, second = self.settings
        if self.m is None:
            self.m, self.v = np.zeros_like(weight), np.zeros_like(weight)
        self.m += (slope - self.m) * (1 - first)
        self.v += (slope**2 - self.v) * (1 - second)
        rate *= np.sqrt(1 - second**self.t) / (1 - first**self.t)
        self.t += 1
        return weight - rate * self.m / (np.sqrt(self.v) + 1e-7)


@wrong("batches", "left over")
def last_batch_dropped(count, batch_size, rng):
    return reference(count, batch_size, rng)[: count // batch_size]


@wrong("batches", "in no batch")
def drawn_with_replacement(count, batch_size, rng):
    return [rng.integers(count, size=len(b)) for b in reference(count, batch_size, rng)]


@wrong("batches", "neighbouring rows")
def not_shuffled(count, batch_size, rng):
    return np.split(np.arange(count), range(batch_size, count, batch_size))


@wrong("batches", "Draw only from `rng`")
def global_generator(count, batch_size, rng):
    return reference(count, batch_size, np.random)


@right("batches")
def shuffled_list(count, batch_size, rng):
    rows = list(range(count))
    rng.shuffle(rows)
    return np.split(np.array(rows), range(batch_size, count, batch_size))


def descend(gradients, weights, optimizers, x, y, dealt):
    weights, losses = list(weights), []
    for rows in dealt:
        loss, slopes = gradients(weights, x[rows], y[rows])
        losses.append(loss)
        for at in range(len(weights)):
            weights[at] = optimizers[at].step(weights[at], slopes[at])
    return weights, losses


@wrong("train", "Deal the rows again")
def dealt_once(gradients, weights, optimizers, x, y, epochs, batch_size, rng):
    return descend(gradients, weights, optimizers, x, y, batches(len(x), batch_size, rng) * epochs)


@wrong("train", "its own optimizer")
def one_optimizer_for_all(gradients, weights, optimizers, x, y, epochs, batch_size, rng):
    return reference(
        gradients, weights, optimizers[:1] * len(weights), x, y, epochs, batch_size, rng
    )


@wrong("train", "starting weights")
def steps_thrown_away(gradients, weights, optimizers, x, y, epochs, batch_size, rng):
    stale = lambda _, x, y: gradients(weights, x, y)  # noqa: E731
    return reference(stale, weights, optimizers, x, y, epochs, batch_size, rng)


@wrong("train", "same rows of y")
def labels_shuffled_apart(gradients, weights, optimizers, x, y, epochs, batch_size, rng):
    return reference(gradients, weights, optimizers, x, rng.permutation(y), epochs, batch_size, rng)


@wrong("train", "one for each epoch")
def loss_per_epoch(gradients, weights, optimizers, x, y, epochs, batch_size, rng):
    weights, losses = reference(gradients, weights, optimizers, x, y, epochs, batch_size, rng)
    return weights, list(np.reshape(losses, (epochs, -1)).mean(axis=1))


@right("train")
def dealt_in_advance(gradients, weights, optimizers, x, y, epochs, batch_size, rng):
    dealt = [rows for _ in range(epochs) for rows in batches(len(x), batch_size, rng)]
    return descend(gradients, weights, optimizers, x, y, dealt)


def fitted(gradients, x, y, rng, hidden=(64,), kind=Adam, rate=0.005, epochs=3):
    weights = new_weights([784, *hidden, 10], rng)
    return train(gradients, weights, [kind(rate) for _ in weights], x, y, epochs, 32, rng)


@wrong("learn_digits", "expected at least 85%", training=True)
def rate_too_low(gradients, x, y, rng):
    return fitted(gradients, x, y, rng, kind=SGD, rate=0.001)[0]


@wrong("learn_digits", "expected at least 85%", training=True)
def rate_too_high(gradients, x, y, rng):
    return fitted(gradients, x, y, rng, rate=0.5)[0]


@wrong("learn_digits", "Reach 91%", training=True)
def no_hidden_layer(gradients, x, y, rng):
    return fitted(gradients, x, y, rng, hidden=(), rate=0.002)[0]


@wrong("learn_digits", "budget is 15,000", training=True)
def too_many_epochs(gradients, x, y, rng):
    return fitted(gradients, x, y, rng, epochs=4)[0]


@wrong("learn_digits", "budget is 60,000")
def too_wide(gradients, x, y, rng):
    return fitted(gradients, x, y, rng, hidden=(128,), epochs=1)[0]


@wrong("learn_digits", "never called")
def uncounted_gradients(gradients, x, y, rng):
    return fitted(network_gradients, x, y, rng, epochs=1)[0]


@wrong("learn_digits", "only the list", training=True)
def losses_returned_too(gradients, x, y, rng):
    return fitted(gradients, x, y, rng, epochs=1)


@right("learn_digits")
def two_hidden_layers_with_momentum(gradients, x, y, rng):
    weights = new_weights([784, 68, 48, 10], rng)
    optimizers = [Momentum(0.05) for _ in weights]
    for _ in range(3):
        weights, _ = train(gradients, weights, optimizers, x, y, 1, 32, rng)
        for optimizer in optimizers:
            optimizer.rate /= 2
    return weights


@wrong("overwritten_slope", "comes first")
def first_share():
    return "d"


@right("overwritten_slope")
def capital():
    return "C"


@wrong("momentum_top_speed", "keep = 1")
def no_limit():
    return "c"


@right("momentum_top_speed")
def with_a_bracket():
    return "b)"


@wrong("loss_times_100", "100 times as large")
def plain_descent():
    return "a"


@right("loss_times_100")
def in_brackets():
    return "(d)"
