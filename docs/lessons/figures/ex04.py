"""Figures for the chapter on bitmap digits."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution
from matplotlib.axes import Axes

lesson = solution("ex04_bitmap_digits")
DIGITS = np.arange(10)
X = np.array([lesson.to_row(lesson.bitmap_of(digit)) for digit in DIGITS])


def cells(axes: Axes, values: np.ndarray, left: float, top: float) -> None:
    for (line, column), value in np.ndenumerate(values):
        x, y = left + column, top - line - 1
        axes.add_patch(plt.Rectangle((x, y), 1, 1, fc="0.2" if value else "white", ec="0.6"))
        colour = "white" if value else "black"
        axes.text(x + 0.5, y + 0.45, f"{value:g}", ha="center", va="center", size=8, color=colour)


def row() -> None:
    figure, axes = plt.subplots(figsize=(8.4, 3.3))
    lines = X[3].reshape(7, 5)
    cells(axes, lines, 0, 12)
    axes.text(0, 12.4, "The bitmap")
    axes.text(0, 2.9, "Its row of 35 inputs")
    for at, line in enumerate(lines):
        cells(axes, line[None], 5.3 * at, 2.4)
        axes.text(5.3 * at + 2.5, 0.4, f"line {at + 1}", ha="center", size=9, color="dimgray")
    cells(axes, lesson.one_hot(np.array([3])), 16, 10)
    axes.text(16, 10.5, "Its one-hot target")
    for digit in DIGITS:
        axes.text(16.5 + digit, 8.1, str(digit), ha="center", size=9, color="dimgray")
    axes.text(15.6, 8.1, "digit", ha="right", size=9, color="dimgray")
    axes.set(xlim=(-0.2, 37), ylim=(0, 13.4), aspect="equal")
    axes.axis("off")
    save(figure, "ex04_row")


def noise() -> None:
    rng = np.random.default_rng(0)
    figure, grid = plt.subplots(3, 10, figsize=(7, 2.9), layout="constrained")
    for line, probability in zip(grid, [0, 0.1, 0.2], strict=True):
        for axes, pixels in zip(line, lesson.add_noise(X, probability, rng), strict=True):
            axes.imshow(pixels.reshape(7, 5), cmap="Greys")
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color="0.7")
        line[0].set_ylabel(f"{probability:.0%}")
    save(figure, "ex04_noise")


def nearest_accuracy(probability: float, rng: np.random.Generator) -> float:
    noisy = lesson.add_noise(np.tile(X, (1000, 1)), probability, rng)
    return np.mean((noisy[:, None] != X).sum(axis=2).argmin(axis=1) == np.tile(DIGITS, 1000))


def accuracy() -> None:
    rng, levels = np.random.default_rng(0), np.linspace(0, 0.5, 11)
    figure, axes = plt.subplots(figsize=(6, 3.4))
    for run in range(10):
        layers, _ = lesson.train(lesson.new_network(10, rng), X, np.eye(10), 2.0, 20000, rng)
        shares = [lesson.noisy_accuracy(layers, X, DIGITS, level, 300, rng) for level in levels]
        label = "" if run else "ten trained networks"
        axes.plot(levels, shares, color="tab:blue", linewidth=1, alpha=0.6, label=label)
    shares = [nearest_accuracy(level, rng) for level in levels]
    axes.plot(levels, shares, color="tab:orange", linewidth=2, label="the nearest clean bitmap")
    axes.axhline(0.1, color="gray", linestyle="--", label="guessing")
    axes.set(xlabel="probability of a flip", ylabel="accuracy", ylim=(0, 1.03))
    axes.legend(loc=(0.03, 0.18), frameon=False)
    save(figure, "ex04_accuracy")


if __name__ == "__main__":
    row()
    noise()
    accuracy()
