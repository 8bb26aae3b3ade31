"""From neurons to a network (the forward pass).

Goal: compute a network's outputs, and set weights by hand to see what hidden layers are for.
Time: about 75 minutes. Check your work with `make forward`, or `nncourse check forward`.
The chapter, with pictures and a worked example, is docs/lessons/ex02_forward.html in
your folder (.md on GitHub).

A *layer* is a group of neurons, or *units*, that all see the same inputs. We keep it as a pair
(weights, bias). The weights are (inputs, outputs), so each *column* belongs to one unit, and the
bias is (outputs,). Samples are the rows of x, and one line computes every unit for every sample:

    output = activation(x @ weights + bias)        (n, inputs) becomes (n, outputs)

A network is a list of layers, from first to last. The output of each is the input of the next, and
all but the last are called *hidden*. Here are four common *activations*, where exp is `np.exp`:

    sigmoid(a) = 1 / (1 + exp(-a))                          from 0 to 1
    tanh(a) = (exp(a) - exp(-a)) / (exp(a) + exp(-a))       from -1 to 1; NumPy has `np.tanh`
    relu(a) = a if a > 0, otherwise 0
    softmax(a)[k] = exp(a[k]) / (exp(a[0]) + exp(a[1]) + ...)

Softmax turns a row of scores into probabilities. The others work on each entry alone.

exp(1000) is too large for a float: it becomes inf, and inf / inf is nan ("not a number"). Softmax
has a way out, because subtracting one number from all of a row's scores does not change its result.

What do hidden layers buy? Take the perceptron's activation, `step`, which is 1 above 0 and
otherwise 0. One unit says which side of a line a point is on. A unit in the next layer can fire
when *all* of several such units do, and so mark a *convex* region, one with no dents or gaps. A
unit in a third layer can fire when *any* of several regions does, which allows dents and gaps too.

Without an activation, hidden layers buy nothing, because two layers multiply out to one:

    (x @ W1 + b1) @ W2 + b2 = x @ (W1 @ W2) + (b1 @ W2 + b2)

Different weights can also give the same function. Hidden units can be listed in any order, and as
tanh(-a) = -tanh(a), a tanh unit can change its sign if the next layer changes it back. So training
has no single right answer to find.

No task may change the arrays or lists that it is given. A slice of an array is not a copy.
"""

import matplotlib.pyplot as plt
import numpy as np

from nncourse import plots


def sigmoid(a: np.ndarray) -> np.ndarray:
    """Return the sigmoid of each entry of a float array of any shape.

    It must be right at -1000 and 1000 too. A warning about overflow does no harm.
    """
    raise NotImplementedError


def relu(a: np.ndarray) -> np.ndarray:
    """Return a float array of any shape with its negative entries replaced by 0."""
    raise NotImplementedError


def softmax(a: np.ndarray) -> np.ndarray:
    """Turn each row of the scores a (n, k) into probabilities that sum to 1. Return (n, k).

    It must be right for scores as far out as -1000 and 1000, even when both occur in one array.
    """
    raise NotImplementedError


def forward(layers: list, x: np.ndarray, activation) -> list[np.ndarray]:
    """Pass the rows x (n, inputs) through one or more layers. Return a list of each one's output.

    `layers` is a list of (weights, bias). `activation` is a function, such as `np.tanh`, that
    every layer uses, the last included. The list runs from first to last, and does not hold x.
    """
    raise NotImplementedError


def example_network() -> list:
    """Return this network as a list of three (weights, bias) pairs of NumPy arrays.

                    first unit                  second unit
        layer 1     weights (1, -2), bias 1     weights (-1, 1), bias 0
        layer 2     weights (2, -1), bias 0     weights (-2, -1), bias 0
        layer 3     weights (3, -1), bias -2    weights (-1, 4), bias 2

    With sigmoid, it turns the input (1, -1) into (0.98, 0.12), (0.86, 0.11) and (0.62, 0.83).
    """
    raise NotImplementedError


def box_network(box: tuple) -> list:
    """Return two layers of NumPy arrays that, with `step`, give 1 inside a box and 0 outside it.

    `box` is (left, right, bottom, top). A point (x1, x2) is inside if left < x1 < right and
    bottom < x2 < top; on an edge, either answer will do. There are 2 inputs and 1 output.
    """
    raise NotImplementedError


def two_box_network(first: tuple, second: tuple) -> list:
    """Return three layers that, with `step`, give 1 inside either box or both, and 0 elsewhere.

    The boxes, the arrays, the inputs and the output are as in `box_network`.
    """
    raise NotImplementedError


def collapse(layers: list) -> tuple[np.ndarray, np.ndarray]:
    """Return one (weights, bias) that does the work of one or more layers with no activation."""
    raise NotImplementedError


def reorder_units(layers: list, order: np.ndarray) -> list:
    """Return two layers that give the same outputs as these two, with the hidden units reordered.

    Hidden unit i of the result is hidden unit `order[i]` of `layers`.
    """
    raise NotImplementedError


def flip_unit(layers: list, unit: int) -> list:
    """Return two layers that give the same outputs as these two, when the activation is tanh.

    The hidden unit at index `unit` must give minus what it gave; the others must not change.
    """
    raise NotImplementedError


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def very_sharp_sigmoids() -> str:
    """Experiment 1. Every weight and bias of a sigmoid box network is multiplied by 50. Then:

    a) The box shrinks to a fiftieth of its width.
    b) The box blurs, until the output is near 0.5 everywhere.
    c) The picture is almost the one that `step` gives.
    """
    raise NotImplementedError


def changes_that_sigmoid_allows() -> str:
    """Experiment 4. With sigmoid in place of tanh, which change leaves the output as it was?

    a) Only `reorder_units`.
    b) Only `flip_unit`.
    c) Both.
    d) Neither.
    """
    raise NotImplementedError


def networks_with_one_function() -> str:
    """Experiment 5. A network has one hidden layer of 3 tanh units, with random weights.

    How many different sets of weights can reordering and flipping make, its own included?

    a) 6
    b) 8
    c) 14
    d) 48
    """
    raise NotImplementedError


# The rest is given. `make run-forward` runs it, using your functions.


def step(a: np.ndarray) -> np.ndarray:
    return np.heaviside(a, 0)


def no_activation(a: np.ndarray) -> np.ndarray:
    return a


def plot_activations() -> None:
    a = np.linspace(-4, 4, 200)
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5))
    for activation in (step, sigmoid, np.tanh, relu):
        left.plot(a, activation(a), label=activation.__name__)
    left.set(xlabel="a", ylim=(-1.2, 2), title="Activations")
    left.legend()
    scores = np.column_stack([a, np.ones(200), np.zeros(200)])
    right.plot(a, softmax(scores), label=["score a", "score 1", "score 0"])
    right.set(xlabel="a", ylabel="probability", title="Softmax of the scores (a, 1, 0)")
    right.legend()
    plots.save(figure, "ex02_activations")


def draw(axes, layers: list, activation, title: str) -> None:
    """Colour each point of the plane by the network's first output: 0 is white, 1 is orange."""
    ticks = np.linspace(-3, 3, 200)
    points = np.array([(x1, x2) for x2 in ticks for x1 in ticks])
    output = np.asarray(forward(layers, points, activation)[-1])[:, 0].reshape(200, 200)
    axes.pcolormesh(ticks, ticks, output, cmap="Oranges", vmin=0, vmax=1.5)
    axes.set(xlabel="x1", ylabel="x2", aspect="equal", title=title)


def plot_regions(sharpness: float) -> None:
    upright, flat = (-2, -0.5, -2, 2), (-2, 2, -2, -0.5)
    networks = {
        "No hidden layer: a line": [(np.array([[1.0], [2.0]]), np.array([-1.0]))],
        "One: a convex region": box_network(upright),
        "Two: a region with a dent": two_box_network(upright, flat),
    }
    figure, grid = plt.subplots(2, 3, figsize=(10, 7), layout="constrained")
    for (title, layers), (above, below) in zip(networks.items(), grid.T, strict=True):
        draw(above, layers, step, title)
        scaled = [(sharpness * weights, sharpness * bias) for weights, bias in layers]
        draw(below, scaled, sigmoid, f"With sigmoid, weights x {sharpness}")
    plots.save(figure, "ex02_regions")


def compare_networks() -> None:
    x, layers = np.array([[1.0, -1.0]]), example_network()
    for number, output in enumerate(forward(layers, x, sigmoid), start=1):
        print(f"The example's layer {number} gives", np.round(output[0], 2))

    def show(name: str, network: list, activation) -> None:
        print(f"  {name:26}", np.round(forward(network, x, activation)[-1][0], 4))

    print("With no activation:")
    show("all three layers", layers, no_activation)
    show("collapsed into one", [collapse(layers)], no_activation)
    print("With tanh:")
    show("the first two layers", layers[:2], np.tanh)
    show("hidden units exchanged", reorder_units(layers[:2], np.array([1, 0])), np.tanh)
    show("one hidden unit flipped", flip_unit(layers[:2], 0), np.tanh)


def main() -> None:
    compare_networks()
    plot_activations()
    plot_regions(sharpness=6)


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-forward`, and put your answers back before you check them.
#
# 1. Set `sharpness` to 2, then to 50. What does a sigmoid with large weights turn into?
# 2. Move the two boxes apart. Which unit joins the two islands into one answer?
# 3. Add a triangle to `networks`. How many hidden units would make a good circle?
# 4. In `compare_networks`, use sigmoid in place of tanh. If a change now alters the output, mend it
#    with sigmoid(-a) = 1 - sigmoid(a).
# 5. Make a random network with 3 hidden units. Give it every order and every choice of flips, and
#    collect `tuple(b1)` of each result in a set. How large is it? And with 10 units?
