"""One neuron that learns (the perceptron).

Goal: build a neuron, teach it from examples, and find a problem that it can never learn.
Time: about 40 minutes. Check your work with `make perceptron`, or `nncourse check perceptron`.
The chapter, with pictures and a worked example, is docs/lessons/ex01_perceptron.html in
your folder (.md on GitHub). If NumPy is new to you, do lesson 0, on arrays, first.

Every lesson works in the same way:

1. Each function below is a *task*. Its docstring says all that the checks ask for, and any code
   that does what it says will pass. Loops are fine, and so is calling an earlier task.
2. Replace the line `raise NotImplementedError` with your code, and save the file.
3. If the course is watching your files, it checks them as you save. If not, run `make perceptron`.
   Each task is *passed*, *failed* (with the reason), *todo* (not begun) or *blocked* (waiting for
   another task). Check as often as you like: it costs no marks.
4. Stuck? Press h in the terminal that is watching, or run `make hint-perceptron`. Ask again for a
   stronger hint.
5. When all have passed, press r, or run `make run-perceptron`, to draw pictures into the folder
   `plots`. Then answer the questions, and test your answers with the experiments at the end.

Without make, type `python course.py check perceptron`, and likewise `hint` and `run`.

A perceptron answers a yes-or-no question. It multiplies each input by a *weight*, and adds them up
with a *bias*. It *fires* if this *weighted sum* is above 0:

    a = w1 * x1 + w2 * x2 + ... + bias
    prediction = 1 if a > 0, otherwise 0

The inputs of one example are a *sample*. We keep n samples of d inputs in an array of shape (n, d),
one to a row. In NumPy, `u @ v` multiplies two vectors entry by entry and adds up the products; if u
is a table, it does so for every row.

With two inputs, the points where a = 0 form a straight line, the *boundary*. The perceptron says 1
on one side of it and 0 on the other. To learn is to move that line. Show the perceptron a sample x
with the right answer, its *target*, and apply this rule:

    step = learning_rate * (target - prediction)
    new weights = weights + step * x
    new bias = bias + step

A right prediction changes nothing, and a wrong one moves the sum towards the right side of 0. One
pass through all the samples is an *epoch*. If some line separates the 1s from the 0s, the rule will
find one. If none does, the rule never settles.

The jump from 0 to 1 has no slope to follow, so later lessons use a smooth curve, the *sigmoid*:

    sigmoid(a) = 1 / (1 + np.exp(-a))

No task may change the arrays that it is given. Take care: `array += ...` does change the array,
while `array = array + ...` makes a new one.
"""

import matplotlib.pyplot as plt
import numpy as np

from nncourse import plots


def fires(weight: float, bias: float, x: float) -> int:
    """A perceptron with one input: return 1 if its weighted sum is above 0, and otherwise 0.

    All three arguments are plain numbers. For example, fires(2, -3, 5) is 1, as 2 * 5 - 3 is 7.
    """
    raise NotImplementedError


def predict(weights: np.ndarray, bias: float, x: np.ndarray) -> np.ndarray:
    """Return a prediction for each row of x, as an array (n,) of 0s and 1s.

    x is (n, d) and `weights` is (d,). A row gets 1 if its weighted sum is above 0.
    """
    raise NotImplementedError


def boundary(weights: np.ndarray, bias: float, x1: np.ndarray) -> np.ndarray:
    """For each value in x1 (n,), return the x2 that puts the point (x1, x2) on the boundary.

    `weights` holds w1 and w2, and w2 is not 0. The result is (n,).
    """
    raise NotImplementedError


def update(
    weights: np.ndarray, bias: float, x: np.ndarray, target: int, learning_rate: float
) -> tuple[np.ndarray, float]:
    """Apply the learning rule once, to one sample x (d,) whose target is 0 or 1.

    Return the new (weights, bias): an array (d,) and a number. (`predict` takes a table and gives
    an array, so it is easier to work out this one prediction here.)
    """
    raise NotImplementedError


def train(
    x: np.ndarray, y: np.ndarray, learning_rate: float, max_epochs: int
) -> tuple[np.ndarray, float, list[int]]:
    """Learn the targets y (n,) of the rows x (n, d). Return (weights, bias, errors_per_epoch).

    Start with the weights and the bias at 0. In each epoch, visit the rows in order: count an
    error if the row is predicted wrongly at that moment, then apply the learning rule to it.
    Stop after an epoch with no error, or after `max_epochs` epochs, whichever comes first.
    `errors_per_epoch` lists the count of every epoch that ran, as in [3, 1, 0].
    """
    raise NotImplementedError


def sigmoid_unit(weights: np.ndarray, bias: float, x: np.ndarray) -> np.ndarray:
    """Return the sigmoid of each row's weighted sum, (n,). The arguments are as in `predict`."""
    raise NotImplementedError


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def ten_times_the_weights() -> str:
    """Experiment 1. A weight of 3 and a bias of -3 become 30 and -30. What does the picture do?

    a) The perceptron's jump moves from x = 1 to x = 10.
    b) The jump stays at x = 1, and the sigmoid becomes steeper.
    c) The jump stays at x = 1, and the sigmoid rises to 10 in place of 1.
    d) Nothing changes.
    """
    raise NotImplementedError


def errors_left_on_xor() -> str:
    """Experiment 2. `train` gets 1,000 epochs on XOR. How many errors does it count in the last?

    a) None: 12 epochs were just too few.
    b) One, because a line can get three of the four points right.
    c) Four: every row is wrong when its turn comes.
    """
    raise NotImplementedError


def eight_times_the_rate() -> str:
    """Experiment 4. `train` learns AND at a rate of 8 in place of 1. What changes?

    a) It needs fewer epochs.
    b) It overshoots, and never settles.
    c) Nothing: the errors, the weights and the bias are all the same.
    d) The errors are the same, and the weights and the bias are 8 times as large.
    """
    raise NotImplementedError


def third_input_for_xor() -> str:
    """Experiment 5. Each row of XOR gets a third input. Which one lets `train` learn it?

    a) x1 * x2
    b) x1 + x2
    c) A constant 1
    d) None of them: a single perceptron cannot give these targets, whatever its inputs.
    """
    raise NotImplementedError


# The rest is given. `make run-perceptron` runs it, using your functions.

CORNERS = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
GATES = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "XOR": [0, 1, 1, 0]}


def draw(axes, weights: np.ndarray, bias: float, x: np.ndarray, y: np.ndarray, span: tuple) -> None:
    """Draw the samples, over orange where the perceptron says 1 and blue where it says 0."""
    ticks = np.linspace(*span, 200)
    points = np.array([(x1, x2) for x2 in ticks for x1 in ticks])
    answers = np.reshape(predict(weights, bias, points), (200, 200))
    axes.contourf(ticks, ticks, answers, [-0.5, 0.5, 1.5], colors=["#dbe9f6", "#fde5cc"])
    if weights[1] != 0:
        axes.plot(ticks, boundary(weights, bias, ticks), color="black")
    elif weights[0] != 0:  # an upright line, which `boundary` cannot give
        axes.axvline(-bias / weights[0], color="black")
    axes.scatter(*x[y == 0].T, color="tab:blue", marker="o", label="target 0")
    axes.scatter(*x[y == 1].T, color="tab:orange", marker="^", label="target 1")
    axes.set(xlim=span, ylim=span, xlabel="x1", ylabel="x2", aspect="equal")


def plot_one_input(weight: float, bias: float) -> None:
    x = np.linspace(-2, 4, 300)
    figure, axes = plt.subplots(figsize=(6, 3.5))
    axes.plot(x, [fires(weight, bias, value) for value in x], label="perceptron")
    axes.plot(x, sigmoid_unit(np.array([weight]), bias, x.reshape(-1, 1)), label="sigmoid unit")
    axes.set(xlabel="x", ylabel="output", title=f"One input: weight {weight}, bias {bias}")
    axes.legend()
    plots.save(figure, "ex01_one_input")


def plot_learning(learning_rate: float) -> None:
    rng = np.random.default_rng(13)
    y = np.arange(60) % 2
    x = rng.normal(0, 0.5, (60, 2)) + np.array([[-0.2, 0.2], [1.6, 1.4]])[y]
    weights, bias = np.array([1.0, -1.0]), 0.5  # a poor first guess
    figure, grid = plt.subplots(2, 3, figsize=(10, 7), layout="constrained")
    for axes, (start, seen) in zip(
        grid.flat, [(0, 0), (0, 2), (2, 5), (5, 10), (10, 25), (25, 60)], strict=True
    ):
        for index in range(start, seen):
            weights, bias = update(weights, bias, x[index], y[index], learning_rate)
            weights = np.array(weights)
        draw(axes, weights, bias, x[:seen], y[:seen], (-2, 3))
        axes.set_title(f"After {seen} samples")
    grid[0, 0].legend()
    plots.save(figure, "ex01_learning")


def plot_gates(learning_rate: float, max_epochs: int) -> None:
    figure, grid = plt.subplots(2, len(GATES), figsize=(10, 6.5), layout="constrained")
    for (name, targets), (above, below) in zip(GATES.items(), grid.T, strict=True):
        x, y = np.array(CORNERS), np.array(targets)
        weights, bias, errors = train(x, y, learning_rate, max_epochs)
        verdict = "learned" if errors[-1] == 0 else "not learned"
        print(f"{name}: {verdict}. Errors in each epoch:", *errors)
        draw(above, np.array(weights), bias, x, y, (-0.5, 1.5))
        above.set_title(f"{name}: {verdict}")
        below.plot(range(1, len(errors) + 1), errors, "o-")
        below.set(xlabel="epoch", ylabel="errors", ylim=(-0.2, 4.2), yticks=range(5))
        below.locator_params(axis="x", integer=True)
    figure.suptitle("A point exactly on the boundary gets 0")
    plots.save(figure, "ex01_gates")


def main() -> None:
    plot_one_input(weight=3, bias=-3)
    plot_learning(learning_rate=0.25)
    plot_gates(learning_rate=1.0, max_epochs=12)


if __name__ == "__main__":
    main()

# Experiments
#
# Change `main` or `GATES`, then look at the pictures that `make run-perceptron` draws.
#
# 1. Give `plot_one_input` another bias, then a weight of 30 and a bias of -30. What decides where
#    the jump is?
# 2. Give `plot_gates` 1,000 epochs. Then try to separate XOR's four points with a ruler.
# 3. Add "NAND": [1, 1, 1, 0] to GATES. Of the 16 possible gates, which two cannot be learned?
# 4. Give `plot_gates` a learning rate of 8, and print the weights. Then give that rate to
#    `plot_learning`, where the weights do not start at 0. Why is the effect different?
# 5. Call `train` on XOR with a third input: `np.column_stack([x, x[:, 0] * x[:, 1]])`. Try a sum
#    and a constant too. In the next lesson, other neurons supply such inputs.
