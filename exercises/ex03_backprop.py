"""Learning by backpropagation.

Goal: find how the loss depends on every weight, and use that to teach a network XOR.
Time: about 90 minutes. Check your work with `make backprop`, or `nncourse check backprop`.
The chapter, with pictures and a worked example, is docs/lessons/ex03_backprop.html in
your folder (.md on GitHub).

A network is a list of layers, first to last. Each is a pair (weights, bias), with shapes
(inputs, outputs) and (outputs,). Samples are rows. Every layer uses tanh, the last one too:

    a = inputs @ weights + bias       the weighted sums
    h = np.tanh(a)                    the layer's output, and the next layer's inputs

tanh(a) is (exp(a) - exp(-a)) / (exp(a) + exp(-a)), an S-shaped curve from -1 to 1.
The last layer's output is y. The *loss* says how far it is from the targets t:

    loss = np.sum((y - t) ** 2) / 2   summed over every row and every output

The *gradient* holds the slope of the loss along each weight. It points uphill, so *gradient
descent* takes a small step the other way, again and again:

    new weight = weight - learning_rate * slope

You can measure a slope by nudging one weight and running the network again, but that is slow.
*Backpropagation* gets all the slopes from one pass backward, by the chain rule. Call the slope of
the loss along a unit's weighted sum its *delta*. An output unit changes the loss directly. A hidden
unit j changes it through each unit k of the next layer:

    output unit:    delta[j] = (y[j] - t[j]) * tanh'(a[j])
    hidden unit:    delta[j] = (sum over k of next_delta[k] * next_weights[j, k]) * tanh'(a[j])

Those are for one sample. In the tasks, deltas are tables with a row for each sample, like x, so in
a matrix product with weights they stand on the left. Write the shapes down to see what must be
transposed: `w.T` is w with its rows and columns exchanged.

A weight acts on the weighted sum through its input, and a bias through an input of 1. So for one
sample the slopes are as follows, and for a batch they are summed over the rows:

    d_weights[i, j] = inputs[i] * delta[j]
    d_bias[j] = delta[j]

Both of our activations have derivatives that can be written with their own outputs. The backward
pass therefore needs only the outputs h that the forward pass has already computed:

    s = 1 / (1 + np.exp(-a))                sigmoid'(a) = s * (1 - s)
    h = np.tanh(a)                          tanh'(a) = 1 - h ** 2

The argument `rng` is a NumPy Generator: `rng.normal(mean, deviation, shape)` draws random numbers,
and `rng.permutation(n)` gives 0 to n - 1 in a random order.

Use NumPy only. No task may change the arrays or the lists that it is given.
"""

from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np

from nncourse import plots

Layers = list[tuple[np.ndarray, np.ndarray]]


def sigmoid_derivative(a: np.ndarray) -> np.ndarray:
    """Return the slope of the sigmoid at each weighted sum in `a`, an array of any shape."""
    raise NotImplementedError


def tanh_derivative(a: np.ndarray) -> np.ndarray:
    """Return the slope of tanh at each weighted sum in `a`, an array of any shape."""
    raise NotImplementedError


def forward(layers: Layers, x: np.ndarray) -> list[np.ndarray]:
    """Return a list of each layer's output for the rows x, first to last, without x itself.

    There may be any number of layers, of any sizes. Each output has shape (rows, units).
    """
    raise NotImplementedError


def loss(y: np.ndarray, t: np.ndarray) -> float:
    """Return half the sum of the squared errors, as one number; y and t are (rows, outputs)."""
    raise NotImplementedError


def numerical_gradient(f: Callable[[np.ndarray], float], w: np.ndarray, step: float) -> np.ndarray:
    """Return the slope of f along each entry of the float array w, in an array of w's shape.

    f takes an array of that shape, which can be any shape. Nudge one entry at a time, both ways:

        slope = (f(w with the entry raised by step) - f(w with it lowered by step)) / (2 * step)
    """
    raise NotImplementedError


def output_delta(y: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Return the last layer's deltas, from its outputs y and the targets t.

    All three are (rows, outputs). Take care: y has already been through tanh.
    """
    raise NotImplementedError


def hidden_delta(h: np.ndarray, next_weights: np.ndarray, next_delta: np.ndarray) -> np.ndarray:
    """Return a hidden layer's deltas (rows, units), from its outputs h (rows, units).

    The layer after it has weights (units, next units) and deltas (rows, next units).
    """
    raise NotImplementedError


def gradients(layers: Layers, x: np.ndarray, t: np.ndarray) -> Layers:
    """Return the gradient of `loss` on the rows x, whose targets t are (rows, outputs).

    It is a list with a pair (d_weights, d_bias) for each layer, first to last, in the shapes of
    that layer's weights and bias. There may be any number of layers, of any sizes.
    """
    raise NotImplementedError


def sgd_step(layers: Layers, grads: Layers, learning_rate: float) -> Layers:
    """Return a new list of layers, with every weight and bias moved one step downhill.

    `grads` is laid out as `gradients` returns it.
    """
    raise NotImplementedError


def random_layers(sizes: list[int], rng: np.random.Generator) -> Layers:
    """Return an untrained network. Sizes [2, 4, 1] mean 2 inputs, 4 hidden units and 1 output.

    Biases start at 0. Units that started with equal weights would get equal updates for ever, so
    draw each weight on its own from `rng`, with mean 0 and standard deviation 1 / sqrt(inputs),
    where `inputs` is the number of inputs to its layer.
    """
    raise NotImplementedError


def train(
    layers: Layers,
    x: np.ndarray,
    t: np.ndarray,
    learning_rate: float,
    epochs: int,
    rng: np.random.Generator,
) -> tuple[Layers, list[float]]:
    """Train by *stochastic* gradient descent, starting from `layers`. Return (layers, losses).

    Each epoch visits every row once, in a new random order drawn from `rng`, and takes a step on
    that row's gradient alone. `losses` holds the loss on all the rows at the end of each epoch.
    The tasks above take tables, so a single row is x[i : i + 1], not x[i].
    With 4 hidden units, the checks expect a loss under 0.05 on XOR after 300 epochs at rate 0.1.
    """
    raise NotImplementedError


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def xor_without_a_hidden_layer() -> str:
    """Experiment 2. The sizes are [2, 1]. How many of ten runs learn XOR?

    a) All or nearly all, since tanh is not a straight line.
    b) About half: it depends on the starting weights.
    c) None, and more epochs would not help.
    """
    raise NotImplementedError


def units_that_start_equal() -> str:
    """Experiment 3. Every weight starts at 0.5. After training, the four hidden units have:

    a) The weights that they started with.
    b) New weights, which are the same for all four.
    c) Different weights, because the rows come in a random order.
    """
    raise NotImplementedError


def twenty_times_the_rate() -> str:
    """Experiment 4. The learning rate is 2 in place of 0.1. What happens in most runs?

    a) The outputs stick near -1 or 1, some on the wrong side, and the loss stays high.
    b) XOR is learned in about a twentieth of the epochs.
    c) The loss grows without limit.
    """
    raise NotImplementedError


def best_size_of_nudge() -> str:
    """Experiment 5. Which `step` brings `numerical_gradient` nearest to backpropagation's slopes?

    a) 0.1
    b) 1e-5
    c) 1e-14
    d) All three are equally near.
    """
    raise NotImplementedError


# The rest is given. `make run-backprop` runs it, using your functions.


def plot_slopes() -> None:
    a = np.linspace(-5, 5, 201)
    figure, axes = plt.subplots(figsize=(6, 3.5))
    axes.plot(a, tanh_derivative(a), label="tanh'")
    axes.plot(a, sigmoid_derivative(a), label="sigmoid'")
    axes.set(xlabel="weighted sum", ylabel="slope", title="Far from 0, a unit hardly learns")
    axes.legend()
    plots.save(figure, "ex03_slopes")


def compare_gradients(layers: Layers, x: np.ndarray, t: np.ndarray) -> None:
    (weights, bias), *rest = layers

    def loss_with(w: np.ndarray) -> float:
        return loss(forward([(w, bias), *rest], x)[-1], t)

    print("The first layer's d_weights, by backpropagation and then by nudging:")
    print(np.round(gradients(layers, x, t)[0][0], 6))
    print(np.round(numerical_gradient(loss_with, weights, 1e-5), 6))


def plot_xor(layers: Layers, curves: list[list[float]], x: np.ndarray, t: np.ndarray) -> None:
    """Draw every run's losses, and the output of `layers`, whose run comes first in `curves`."""
    losses, *others = curves
    plane = np.linalg.lstsq(np.c_[x, np.ones(4)], t)[0]  # the best linear fit there is
    linear_loss = loss(x @ plane[:2] + plane[2], t)
    print(f"Loss of the best run: {losses[-1]:.4f}. Of the best linear fit: {linear_loss:.4f}.")

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
    for other in others:
        left.semilogy(range(1, len(other) + 1), other, color="tab:blue", alpha=0.25, linewidth=1)
    left.semilogy(range(1, len(losses) + 1), losses, color="tab:blue", label="the best run")
    left.axhline(linear_loss, color="gray", linestyle="--", label="best linear fit")
    left.set(xlabel="epoch", ylabel="loss", title=f"{len(curves)} runs on XOR")
    left.legend()

    u, v = np.meshgrid(np.linspace(-0.25, 1.25, 150), np.linspace(-0.25, 1.25, 150))
    grid = np.c_[u.ravel(), v.ravel()]
    colours = {"cmap": "coolwarm", "vmin": -1, "vmax": 1}
    for axes, title, surface in [
        (middle, "The best run's output", forward(layers, grid)[-1]),
        (right, "The best linear fit: 0 everywhere", (grid @ plane[:2] + plane[2]).round(9)),
    ]:
        image = axes.pcolormesh(u, v, surface.reshape(u.shape), **colours)
        axes.scatter(x[:, 0], x[:, 1], c=t[:, 0], s=150, edgecolors="white", **colours)
        axes.set(xlabel="first input", ylabel="second input", title=title)
    figure.colorbar(image)
    plots.save(figure, "ex03_xor")


def report_runs(last_losses: list[float]) -> None:
    learned = sum(last < 0.05 for last in last_losses)
    print("Runs vary. Their last losses:", *(f"{last:.3f}" for last in last_losses))
    print(f"{learned} of {len(last_losses)} runs learned XOR, to a loss under 0.05.")
    if learned == 0:
        print("When every run fails, look at the sizes, the starting weights, the rate and epochs.")
    elif learned < len(last_losses):
        print("The others had the same settings. Only their random starts and orders differed.")


def main() -> None:
    sizes, learning_rate, epochs = [2, 4, 1], 0.1, 300
    plot_slopes()
    x = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    t = np.array([[-1.0], [1.0], [1.0], [-1.0]])  # XOR. tanh runs from -1 to 1, so false is -1
    rng = np.random.default_rng()
    compare_gradients(random_layers(sizes, rng), x, t)

    runs = [train(random_layers(sizes, rng), x, t, learning_rate, epochs, rng) for _ in range(10)]
    runs.sort(key=lambda run: run[1][-1])  # by the last loss, so the best comes first
    curves = [losses for _, losses in runs]
    report_runs([losses[-1] for losses in curves])

    layers = runs[0][0]
    for inputs, target, output in zip(x, t, forward(layers, x)[-1], strict=True):
        print(f"In the best run, {inputs} gives {output[0]:+.2f}; the target is {target[0]:+.0f}")
    plot_xor(layers, curves, x, t)


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-backprop`, and put your answers back before you check them.
#
# 1. Run it several times. Does the network always learn the same surface?
# 2. Use sizes [2, 2, 1], which are enough in principle. How many of the ten runs learn XOR? Then
#    try [2, 1], with no hidden layer.
# 3. In `random_layers`, start every weight at 0.5. Print the trained layers, and compare the
#    columns of the first weights.
# 4. Try learning rates of 0.001 and 2. What does each do to the loss curves? Do more epochs help?
# 5. Nudge by 0.1 in `compare_gradients`, then by 1e-14. How many digits agree each time, and why?
