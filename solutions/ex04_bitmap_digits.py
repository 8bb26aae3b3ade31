"""Reading digits through noise (5 x 7 bitmaps).

Goal: build, train, test and save a whole digit reader, with nothing but NumPy.
Time: about 75 minutes. Check your work with `make bitmap_digits`, or `nncourse check 4`.
The chapter, with pictures and a worked example, is docs/lessons/ex04_bitmap_digits.html in
your folder (.md on GitHub).

Each digit is a *bitmap*, 5 pixels wide and 7 high (see BITMAPS below), and becomes a row x of 35
numbers. The network has a hidden layer of sigmoid units, and a sigmoid output for each digit:

    h = sigmoid(x @ w1 + b1)        w1 is (35, hidden), and b1 is (hidden,)
    y = sigmoid(h @ w2 + b2)        w2 is (hidden, 10), and b2 is (10,)

In every task, `layers` is the list [(w1, b1), (w2, b2)], and the hidden layer may have any size.
With 10 hidden units there are 35 * 10 + 10 * 10 = 450 weights, and 20 biases.

The target t is a *one-hot* row: 3 becomes (0, 0, 0, 1, 0, 0, 0, 0, 0, 0). With a target of plain
3, the network would have to treat 3 as nearly 4 and far from 8, which is not how they look. To read
a bitmap, let the largest output win.

We learn from one sample at a time. Its loss is np.sum((y - t) ** 2) / 2, and the slope of a sigmoid
whose output is y is y * (1 - y). So backpropagation gives, as in lesson 3:

    output_delta = (y - t) * y * (1 - y)
    hidden_delta = (output_delta @ w2.T) * h * (1 - h)

A weight's gradient is its input times its unit's delta, and a bias's gradient is the delta itself.

When is training done? One sample's error can be low by luck, while another digit is still misread.
So after each step we measure the *mean squared error* on all ten, and stop once it is under 0.001.

Ten clean bitmaps are easy to learn by heart. The real test is on bitmaps that the network has never
seen, which we make by flipping pixels at random.

The argument `rng` is a NumPy Generator. Draw every random number from it, so that a run can be
repeated: see `rng.uniform`, `rng.integers` and `rng.random`. `np.outer`, `np.savez` and `np.load`
will help too. No task may change the arrays or lists that it is given.
"""

import matplotlib.pyplot as plt
import numpy as np

from nncourse import plots


def sigmoid(a: np.ndarray) -> np.ndarray:
    """Given: the sigmoid, written with tanh so that it cannot overflow."""
    return (1 + np.tanh(a / 2)) / 2


def to_row(bitmap: list[str]) -> np.ndarray:
    """Turn 7 strings of 5 characters into an array (35,): 1 for "#" and 0 for ".".

    Read as you would a page: the top line from left to right, then the next line.
    """
    # BEGIN SOLUTION
    return np.array([1.0 if pixel == "#" else 0.0 for line in bitmap for pixel in line])
    # END SOLUTION


def one_hot(digits: np.ndarray) -> np.ndarray:
    """Turn digits (n,) into one-hot targets (n, 10), even if some digit does not occur."""
    # BEGIN SOLUTION
    return np.eye(10)[digits]
    # END SOLUTION


def new_network(hidden: int, rng: np.random.Generator) -> list:
    """Return untrained layers, with 35 inputs, `hidden` hidden units and 10 outputs.

    Draw each weight on its own, uniformly from -0.5 to 0.5. The biases are 0.
    """
    # BEGIN SOLUTION
    return [
        (rng.uniform(-0.5, 0.5, (35, hidden)), np.zeros(hidden)),
        (rng.uniform(-0.5, 0.5, (hidden, 10)), np.zeros(10)),
    ]
    # END SOLUTION


def outputs(layers: list, x: np.ndarray) -> np.ndarray:
    """Return the last layer's outputs y (n, 10) for the rows x (n, 35)."""
    # BEGIN SOLUTION
    (w1, b1), (w2, b2) = layers
    return sigmoid(sigmoid(x @ w1 + b1) @ w2 + b2)
    # END SOLUTION


def read_digits(layers: list, x: np.ndarray) -> np.ndarray:
    """Return the digit with the largest output for each row of x (n, 35), as integers (n,)."""
    # BEGIN SOLUTION
    return outputs(layers, x).argmax(axis=1)
    # END SOLUTION


def mean_squared_error(y: np.ndarray, t: np.ndarray) -> float:
    """Return the mean of (y - t) ** 2 over all the entries of two arrays (n, 10)."""
    # BEGIN SOLUTION
    return np.mean((y - t) ** 2)
    # END SOLUTION


def learn_one(layers: list, x: np.ndarray, t: np.ndarray, learning_rate: float) -> list:
    """Return the layers after one step of gradient descent on the sample x (35,), target t (10,).

    Find all the gradients first. Then subtract `learning_rate` times its gradient from each
    weight and each bias. The loss is the one at the top of the file.
    """
    # BEGIN SOLUTION
    (w1, b1), (w2, b2) = layers
    h = sigmoid(x @ w1 + b1)
    y = sigmoid(h @ w2 + b2)
    output_delta = (y - t) * y * (1 - y)
    hidden_delta = (output_delta @ w2.T) * h * (1 - h)
    return [
        (w1 - learning_rate * np.outer(x, hidden_delta), b1 - learning_rate * hidden_delta),
        (w2 - learning_rate * np.outer(h, output_delta), b2 - learning_rate * output_delta),
    ]
    # END SOLUTION


def train(
    layers: list,
    x: np.ndarray,
    t: np.ndarray,
    learning_rate: float,
    max_steps: int,
    rng: np.random.Generator,
) -> tuple[list, list[float]]:
    """Teach `layers` the targets t (n, 10) of the rows x (n, 35). Return (new layers, errors).

    In each step, learn from one row picked at random (shuffled passes are fine too), then add the
    mean squared error on *all* the rows to the list `errors`. Stop as soon as it is under 0.001,
    or after `max_steps` steps.
    The checks expect ten bitmaps to be learned in under 20,000 steps at a learning rate of 2.
    """
    # BEGIN SOLUTION
    errors = []
    for _ in range(max_steps):
        row = rng.integers(len(x))
        layers = learn_one(layers, x[row], t[row], learning_rate)
        errors.append(mean_squared_error(outputs(layers, x), t))
        if errors[-1] < 0.001:
            break
    return layers, errors
    # END SOLUTION


def add_noise(x: np.ndarray, probability: float, rng: np.random.Generator) -> np.ndarray:
    """Return the rows x (n, 35) with some pixels flipped: 0 becomes 1, and 1 becomes 0.

    Each pixel of each row flips on its own, with this probability, which is from 0 to 1.
    """
    # BEGIN SOLUTION
    return np.where(rng.random(x.shape) < probability, 1 - x, x)
    # END SOLUTION


def noisy_accuracy(
    layers: list,
    x: np.ndarray,
    digits: np.ndarray,
    probability: float,
    copies: int,
    rng: np.random.Generator,
) -> float:
    """Return the share of noisy bitmaps, from 0 to 1, that the network reads rightly.

    The rows x (n, 35) show `digits` (n,). Try `copies` copies of every row, each with new noise.
    """
    # BEGIN SOLUTION
    hits = [read_digits(layers, add_noise(x, probability, rng)) == digits for _ in range(copies)]
    return np.mean(hits)
    # END SOLUTION


def save_layers(layers: list, path: str) -> None:
    """Save the arrays to `path`, which ends in ".npz", under the names w1, b1, w2 and b2."""
    # BEGIN SOLUTION
    (w1, b1), (w2, b2) = layers
    np.savez(path, w1=w1, b1=b1, w2=w2, b2=b2)
    # END SOLUTION


def load_layers(path: str) -> list:
    """Return the layers from a ".npz" file that holds arrays named w1, b1, w2 and b2."""
    # BEGIN SOLUTION
    with np.load(path) as saved:
        return [(saved["w1"], saved["b1"]), (saved["w2"], saved["b2"])]
    # END SOLUTION


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def only_three_hidden_units() -> str:
    """Experiment 2. The network has 3 hidden units in place of 10. How does training end?

    a) It reaches the goal of 0.001 in fewer steps, as there are fewer weights to learn.
    b) It runs out of steps, and reads at most 3 of the ten clean bitmaps rightly.
    c) It runs out of steps, yet reads most or all of the clean bitmaps rightly.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


def stopping_on_one_row() -> str:
    """Experiment 3. Training stops once the error on the picked row alone is under 0.001.

    At that moment, what is the error on all ten rows, in most runs?

    a) Under 0.001 too.
    b) A few times 0.001.
    c) About what it was before training.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def digits_moved_sideways() -> str:
    """Experiment 5. Every clean bitmap is moved one pixel to the right, losing its last column.

    How many of the ten does the trained network read rightly, in most runs?

    a) Two or fewer.
    b) About half.
    c) Nine or ten, as it does with 10% noise.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


# The rest is given. `make run-bitmap_digits` runs it, using your functions.

BITMAPS = """
.###.  ..#..  .###.  ####.  #..#.  #####  ..##.  #####  .###.  .###.
#...#  .##..  #...#  ....#  #..#.  #....  .#...  ....#  #...#  #...#
#...#  #.#..  ....#  ....#  #..#.  #....  #....  ...#.  #...#  #...#
#...#  ..#..  ...#.  .###.  #####  ####.  ####.  ..#..  .###.  .####
#...#  ..#..  ..#..  ....#  ...#.  ....#  #...#  .#...  #...#  ....#
#...#  ..#..  .#...  ....#  ...#.  ....#  #...#  .#...  #...#  ...#.
.###.  #####  #####  ####.  ...#.  ####.  .###.  .#...  .###.  .##..
"""
NOISE_LEVELS = [0, 0.05, 0.1, 0.15, 0.2, 0.25]


def bitmap_of(digit: int) -> list[str]:
    return [line.split()[digit] for line in BITMAPS.strip().splitlines()]


def plot_errors(errors: list[float]) -> None:
    figure, axes = plt.subplots(figsize=(6, 4))
    axes.semilogy(range(1, len(errors) + 1), errors, label="all ten digits")
    axes.axhline(0.001, color="gray", linestyle="--", label="stop here")
    axes.set(xlabel="step", ylabel="mean squared error", title="Learning one sample at a time")
    axes.legend()
    plots.save(figure, "ex04_errors")


def plot_noisy_digits(layers: list, x: np.ndarray, rng: np.random.Generator) -> None:
    figure, grid = plt.subplots(len(NOISE_LEVELS), 10, figsize=(9, 8), layout="constrained")
    for probability, row in zip(NOISE_LEVELS, grid, strict=True):
        noisy = add_noise(x, probability, rng)
        for digit, guess in enumerate(read_digits(layers, noisy)):
            colour, shades = ("black", "Greys") if guess == digit else ("firebrick", "Reds")
            row[digit].imshow(noisy[digit].reshape(7, 5), cmap=shades)
            row[digit].set_title(guess if guess == digit else f"{guess}, not {digit}", color=colour)
            row[digit].set(xticks=[], yticks=[])
        row[0].set_ylabel(f"{probability:.0%} noise")
    figure.suptitle("What the network reads")
    plots.save(figure, "ex04_noisy_digits")


def plot_accuracy(layers: list, x: np.ndarray, rng: np.random.Generator) -> None:
    shares = [noisy_accuracy(layers, x, np.arange(10), level, 300, rng) for level in NOISE_LEVELS]
    for probability, share in zip(NOISE_LEVELS, shares, strict=True):
        print(f"With {probability:3.0%} noise, it reads {share:.1%} rightly.")
    figure, axes = plt.subplots(figsize=(6, 4))
    axes.plot(NOISE_LEVELS, shares, "o-", label="the network")
    axes.axhline(0.1, color="gray", linestyle="--", label="guessing")
    axes.set(xlabel="probability of a flip", ylabel="accuracy", ylim=(0, 1.05))
    axes.set_title("Accuracy against noise")
    axes.legend()
    plots.save(figure, "ex04_accuracy")


def main() -> None:
    rng = np.random.default_rng(0)
    x = np.array([to_row(bitmap_of(digit)) for digit in range(10)], dtype=float)
    t = one_hot(np.arange(10))

    layers = new_network(10, rng)
    layers, errors = train(layers, x, t, 2.0, 20000, rng)
    print(f"After {len(errors)} steps, the mean squared error is {errors[-1]:.6f}.")
    plot_errors(errors)

    save_layers(layers, "bitmap_digits.npz")
    loaded = load_layers("bitmap_digits.npz")
    print("Loaded again from bitmap_digits.npz, it reads:", *read_digits(loaded, x))
    print("These results are for one seed. Change it in `main` to see how runs vary.")
    plot_noisy_digits(loaded, x, rng)
    plot_accuracy(loaded, x, rng)


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-bitmap_digits`, and put your answers back before you check them.
#
# 1. Look at the red digits. Could you have read them? Which pairs differ in the fewest pixels?
# 2. Use 3 hidden units, then 40. What happens to the number of steps, and to the accuracy?
# 3. In `train`, stop when the error on the picked row alone is under 0.001. How large is the error
#    on all ten at that moment?
# 4. In `train`, take out the stopping rule, so that all 20,000 steps run, and note the accuracy.
#    Then also add 10% noise to the picked row before learning from it. Is either gain larger than
#    the difference between one seed and another?
# 5. Remove the training and the saving from `main`, and redraw a digit in BITMAPS in your own
#    style. Can the saved network read it? Then move every digit a pixel to the right: in
#    `bitmap_of`, turn each string s into "." + s[:4].
