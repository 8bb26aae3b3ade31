"""What `fit` does: automatic gradients and optimizers.

Goal: write the machinery behind Keras in NumPy, and train a network on real digits with it.
Time: about 3 hours. Check your work with `make autograd`, or `nncourse check autograd`.
The chapter, with pictures, is docs/lessons/ex11_autograd.html in your folder (.md on GitHub).

In lesson 3 you worked out the gradient of one kind of network. Keras finds it for any kind, because
every network is made of a few simple *operations*, and each needs only one small *rule*.

Part 1: rules. The *slope of an array* is the slope of the loss along each of its entries, so it has
that array's shape. An operation turns inputs into an output. Its rule goes the other way: from the
slope of the output, and the inputs, it gives a list with the slope of each input. By the chain
rule, an input's entry collects from every entry of the output that it helped to make:

    slope of a[i] = sum(slope of out[k] * (how fast out[k] changes with a[i]) for each k)

For example, out = a ** 2 changes 2 * a times as fast as a, entry by entry. Its rule would be:

    def square_backward(slope, a):
        return [slope * 2 * a]

*Broadcasting* reuses entries. In x + bias, with shapes (5, 3) and (3,), each entry of the bias goes
into 5 entries of the output. NumPy lines shapes up from the right, and repeats an array along each
axis that it lacks, or where its size is 1.

Part 2: the tape. A *node* holds one array. A *tape* carries out operations on nodes, and records
each *step*. It can then go through the steps from last to first, handing slopes back by the rules.
The loss's own slope is 1. A node that was used several times gets a share from each use.

    tape = Tape(rules())
    x = tape.leaf(3.0)                       a leaf is a node that no operation made
    square = tape.apply(np.multiply, x, x)
    y = tape.apply(np.add, square, x)        y.value is 12
    tape.gradients(y, [x])                   [7], since 2 * 3 + 1 is 7

Part 3: optimizers. The slope on a small random *batch* of rows is a rough but cheap guess at the
slope on all of them. An *optimizer* turns such slopes into moves. Plain descent, `SGD`, has no
memory. The others keep running figures for each entry of the weight, which all start at 0:

    Momentum    velocity = keep * velocity + slope
                new weight = weight - rate * velocity

    RMSprop     square = keep * square + (1 - keep) * slope ** 2
                new weight = weight - rate * slope / (sqrt(square) + EPSILON)

`square` is a *running average* of slope ** 2. Dividing by its root gives steep and gentle entries
moves of a like size. *Adam* keeps that average, and a running average of the slope itself, `mean`,
which takes the place of the slope in RMSprop's move. Having started at 0, a running average is too
small at first: after t steps it is 1 - keep ** t times what it should be. Adam makes up for that in
both averages when it works out a move, but goes on storing them as they were.

Use NumPy only. No task may change the arrays or the lists that it is given.
"""

from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np

from nncourse import datasets, plots

Arrays = list[np.ndarray]
EPSILON = 1e-7  # so that nothing is divided by 0


def unbroadcast(slope: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """An array of `shape` was broadcast to the shape of `slope`. Return that array's own slope.

    Each of its entries gets the total of its copies' slopes. If `slope` is (5, 3), then `shape`
    could be (3,), (1, 3), (5, 1), (1,), () or (5, 3) itself. There may be any number of axes.
    """
    raise NotImplementedError


def add_backward(slope: np.ndarray, a: np.ndarray, b: np.ndarray) -> Arrays:
    """Given the slope of a + b, return [slope of a, slope of b]. Either may be broadcast."""
    raise NotImplementedError


def multiply_backward(slope: np.ndarray, a: np.ndarray, b: np.ndarray) -> Arrays:
    """Given the slope of a * b, return [slope of a, slope of b]. Either may be broadcast."""
    raise NotImplementedError


def matmul_backward(slope: np.ndarray, a: np.ndarray, b: np.ndarray) -> Arrays:
    """Given the slope of a @ b, return [slope of a, slope of b]. a is (n, d) and b is (d, m)."""
    raise NotImplementedError


def tanh_backward(slope: np.ndarray, a: np.ndarray) -> Arrays:
    """Given the slope of np.tanh(a), return [slope of a]: a list that holds one array."""
    raise NotImplementedError


def relu_backward(slope: np.ndarray, a: np.ndarray) -> Arrays:
    """Given the slope of np.maximum(a, 0), return [slope of a]. Where a is 0, count it as flat."""
    raise NotImplementedError


def sum_backward(slope: np.ndarray, a: np.ndarray) -> Arrays:
    """Given the slope of np.sum(a), which is a single number, return [slope of a]."""
    raise NotImplementedError


# Given: two more operations, the table of rules, and the node.


def relu(a: np.ndarray) -> np.ndarray:
    return np.maximum(a, 0)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=1, keepdims=True)  # so that exp cannot overflow
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def cross_entropy(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean loss of raw scores (n, classes) on one-hot labels y. It applies softmax itself."""
    return -np.sum(y * log_softmax(scores)) / len(y)


def cross_entropy_backward(slope: np.ndarray, scores: np.ndarray, y: np.ndarray) -> Arrays:
    logs = log_softmax(scores)
    return [slope * (np.exp(logs) - y) / len(y), -slope * logs / len(y)]


def rules() -> dict[Callable, Callable]:
    """The rule for each operation."""
    return {
        np.add: add_backward,
        np.multiply: multiply_backward,
        np.matmul: matmul_backward,
        np.tanh: tanh_backward,
        relu: relu_backward,
        np.sum: sum_backward,
        cross_entropy: cross_entropy_backward,
    }


class Node:
    """One array in a calculation. Two nodes are never equal, so a node can be a key in a dict."""

    def __init__(self, value: np.ndarray | float) -> None:
        self.value = np.asarray(value, dtype=float)


class Tape:
    """Records operations, and runs the chain rule backward through them. Write two methods.

    The checks give it a table of rules of their own, so it does not wait for yours.
    """

    def __init__(self, rules: dict[Callable, Callable]) -> None:
        self.rules = rules
        self.steps = []  # what to keep of each step is up to you

    def leaf(self, value: np.ndarray | float) -> Node:
        """Return a node for a weight, for data or for a constant."""
        return Node(value)

    def apply(self, operation: Callable, *inputs: Node) -> Node:
        """Call `operation` on the inputs' values, and record the step. Return the output's Node.

        `inputs` is a tuple of nodes. A star also spreads a list out: f(*[1, 2]) is f(1, 2).
        """
        raise NotImplementedError

    def gradients(self, loss: Node, nodes: list[Node]) -> Arrays:
        """Return the slope of each of `nodes`, in a list. `loss` is any node that holds one number.

        A step's rule is `self.rules[operation]`. It takes the output's slope, then the inputs'
        values. Call it at most once for each step, and do not change the arrays that it returns.
        Some steps may not lead to `loss`. A node that does not affect it gets an array of zeros.
        This method may be called again, for the same loss or another.
        """
        raise NotImplementedError


def network_loss(tape: Tape, weights: list[Node], x: Node, y: Node, penalty: Node) -> Node:
    """Work out a network's loss on `tape`, and return its node. The tape must see every step.

    `weights` is [W1, b1, W2, b2, ...], for one layer or more. A layer gives inputs @ W + b, and
    each but the last is followed by ReLU. The loss is the cross-entropy of the last layer's scores
    on y, plus `penalty` times the sum of the squares of the entries of every W (not of the biases).
    Use only these: np.add, np.multiply, np.matmul, np.sum, relu and cross_entropy.
    """
    raise NotImplementedError


# Given: your tape at work, starting weights, and the simplest optimizer.


def network_gradients(weights: Arrays, x: np.ndarray, y: np.ndarray) -> tuple[float, Arrays]:
    """The loss on the rows x, with a small penalty, and the slope of each array in `weights`."""
    tape = Tape(rules())
    nodes = [tape.leaf(weight) for weight in weights]
    loss = network_loss(tape, nodes, tape.leaf(x), tape.leaf(y), tape.leaf(0.0001))
    return float(loss.value), tape.gradients(loss, nodes)


def new_weights(sizes: list[int], rng: np.random.Generator) -> Arrays:
    """Random [W1, b1, W2, b2, ...]. `sizes` has the width of a row, then each layer's units."""
    weights = []
    for inputs, units in zip(sizes[:-1], sizes[1:], strict=True):
        weights += [rng.normal(0, np.sqrt(2 / inputs), (inputs, units)), np.zeros(units)]
    return weights


class SGD:
    """Plain gradient descent. Like the optimizers below, it looks after one array of weights."""

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def step(self, weight: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return weight - self.rate * slope


class Momentum:
    """Descent that gathers speed. Its formulas are at the top of the file."""

    def __init__(self, rate: float, keep: float = 0.9) -> None:
        self.rate, self.keep = rate, keep
        self.velocity = 0.0

    def step(self, weight: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Return the new weight, and remember what the next step will need."""
        raise NotImplementedError


class RMSprop:
    """Descent that scales each entry's move by the size of that entry's recent slopes."""

    def __init__(self, rate: float, keep: float = 0.9) -> None:
        self.rate, self.keep = rate, keep
        self.square = 0.0

    def step(self, weight: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Return the new weight, and remember what the next step will need."""
        raise NotImplementedError


class Adam:
    """Both ideas at once. Work its formulas out from the words at the top of the file."""

    def __init__(self, rate: float, keep_mean: float = 0.9, keep_square: float = 0.999) -> None:
        """Store the settings, and start what `step` must remember. Each average has its `keep`."""
        raise NotImplementedError

    def step(self, weight: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Return the new weight, and remember what the next step will need."""
        raise NotImplementedError


def batches(count: int, batch_size: int, rng: np.random.Generator) -> Arrays:
    """Deal the row numbers 0 to count - 1, shuffled by `rng`, into a list of integer arrays.

    Each has `batch_size` numbers, except that the last has fewer if too few are left for it.
    """
    raise NotImplementedError


def train(
    gradients: Callable,
    weights: Arrays,
    optimizers: list,
    x: np.ndarray,
    y: np.ndarray,
    epochs: int,
    batch_size: int,
    rng: np.random.Generator,
) -> tuple[Arrays, list[float]]:
    """Do what `fit` does. Return (the last weights, a list with the loss of every batch).

    In each epoch, deal the rows into new batches. For each batch, make one call of
    `gradients(weights, x_batch, y_batch)`, which gives (loss, slopes) as `network_gradients` does.
    Then move each array in `weights` by one step of its own optimizer: `optimizers` has one each.
    """
    raise NotImplementedError


def learn_digits(
    gradients: Callable, x: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> Arrays:
    """Train a network on 5,000 MNIST rows x (5000, 784) and one-hot y. Return its weights.

    You choose the layers, the optimizer, its rate and the batch size. The network is of the kind in
    `network_loss`, with at most 60,000 weights and biases. Get every slope from `gradients`, which
    works like `network_gradients`. It may be given 15,000 rows in all: enough for three epochs.
    Reading 85% of unseen digits earns 2 points, and 91% earns a third.
    """
    raise NotImplementedError


# Questions. Make a prediction first, and then try it out. Return a letter, such as "a".


def overwritten_slope() -> str:
    """A faulty tape stores each share in place of the one before, where it should add them.

    What slope does it give for x in the example at the top, y = x * x + x at x = 3?
    a) 7    b) 6    c) 3    d) 1
    """
    raise NotImplementedError


def momentum_top_speed() -> str:
    """The slope is 1 at every step. How far does Momentum(0.01) move the weight in step 1,000?

    a) 0.01    b) 0.1    c) 10    d) almost nothing
    """
    raise NotImplementedError


def loss_times_100() -> str:
    """You multiply the loss by 100, and keep the rate. Whose first move hardly changes?

    a) SGD's and Momentum's    b) everyone's    c) nobody's    d) RMSprop's and Adam's
    """
    raise NotImplementedError


# The rest is given. `make run-autograd` runs it, using your functions.


def accuracy(weights: Arrays, x: np.ndarray, y: np.ndarray) -> float:
    for at in range(0, len(weights) - 2, 2):
        x = relu(x @ weights[at] + weights[at + 1])
    scores = x @ weights[-2] + weights[-1]
    return float(np.mean(scores.argmax(axis=1) == y.argmax(axis=1)))


def compare_with_nudging(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
    weights = new_weights([784, 32, 10], rng)
    _, slopes = network_gradients(weights, x, y)
    print("The steepest slope in each array:")
    for name, weight, slope in zip(["W1", "b1", "W2", "b2"], weights, slopes, strict=True):
        entry = np.argmax(np.abs(slope))
        weight.flat[entry] += 1e-6
        above, _ = network_gradients(weights, x, y)
        weight.flat[entry] -= 2e-6
        below, _ = network_gradients(weights, x, y)
        weight.flat[entry] += 1e-6
        measured = (above - below) / 2e-6
        print(f"  {name}: {slope.flat[entry]:9.6f} from your tape, {measured:9.6f} by nudging")


def plot_valley(optimizers: list) -> None:
    """Descend the loss (u ** 2 + 25 * v ** 2) / 2, which is far steeper along v than along u."""
    u, v = np.meshgrid(np.linspace(-5, 2, 100), np.linspace(-1.5, 1.5, 100))
    figure, grid = plt.subplots(2, 2, figsize=(10, 5.5), layout="constrained")
    for axes, optimizer in zip(grid.flat, optimizers, strict=False):
        path = [np.array([-4.5, 1.0])]
        for _ in range(40):
            path.append(optimizer.step(path[-1], path[-1] * [1, 25]))
        axes.contour(u, v, np.sqrt(u**2 + 25 * v**2), 8, colors="lightgray")
        axes.plot(*np.transpose(path), ".-")
        axes.plot(0, 0, "k*")
        axes.set(title=f"{type(optimizer).__name__}, rate {optimizer.rate}", xlabel="u", ylabel="v")
        axes.set(xlim=(-5, 2), ylim=(-1.5, 1.5))
    figure.suptitle("40 steps down a narrow valley, towards the star")
    plots.save(figure, "ex11_valley")


def plot_rates(x: np.ndarray, y: np.ndarray, x_val: np.ndarray, y_val: np.ndarray) -> None:
    rates = [0.0001, 0.001, 0.01, 0.1, 1]
    figure, axes = plt.subplots(figsize=(7, 4))
    print("Validation accuracy after one epoch (runs vary with the seed)")
    print("  rate    ", *[f"{rate:>7}" for rate in rates])
    for kind, style in [(SGD, "o-"), (Momentum, "s-"), (RMSprop, "^-"), (Adam, "x--")]:
        scores = []
        for rate in rates:
            rng = np.random.default_rng(0)
            weights = new_weights([784, 32, 10], rng)
            optimizers = [kind(rate) for _ in weights]
            weights, _ = train(network_gradients, weights, optimizers, x, y, 1, 32, rng)
            scores.append(accuracy(weights, x_val, y_val))
        print(f"  {kind.__name__:8}", *[f"{score:7.1%}" for score in scores])
        axes.semilogx(rates, scores, style, label=kind.__name__)
    axes.set(xlabel="rate", ylabel="accuracy after one epoch", ylim=(0, 1))
    axes.set_title("A good rate for one optimizer can be poor for another")
    axes.legend()
    plots.save(figure, "ex11_rates")


def main() -> None:
    (rows, labels), (x_test, y_test) = datasets.load_mnist_rows(10000)
    x, y, x_val, y_val = rows[:5000], labels[:5000], rows[5000:], labels[5000:]
    rng = np.random.default_rng(0)
    compare_with_nudging(x[:32], y[:32], rng)
    plot_valley([SGD(0.075), Momentum(0.01), RMSprop(0.15), Adam(0.15)])
    plot_rates(x, y, x_val, y_val)
    weights = learn_digits(network_gradients, x, y, rng)
    print(f"Test accuracy, trained on your own tape: {accuracy(weights, x_test, y_test):.1%}")


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-autograd`, and put your answers back before you check them.
#
# 1. In the valley, give SGD a rate of 0.079, then 0.081. What does one step multiply v by?
# 2. Make `relu_backward` pass every slope on unchanged. Does the network still learn? Which of the
#    printed lines give the fault away?
# 3. In `plot_rates`, use one batch of 5,000 rows. The same rows are read, so what is lost?
# 4. Add np.sin to `rules`, with a rule of your own, and use it in `network_loss` in place of ReLU.
#    Does nudging agree? How much of `Tape` did you have to change?
