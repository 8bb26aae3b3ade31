"""Figures for the chapter on fitting curves."""

from itertools import pairwise, product

import matplotlib.pyplot as plt
import numpy as np
from drawing import save


def network() -> None:
    figure, axes = plt.subplots(figsize=(7, 3.4))
    columns = [[(0, 0)], [(2, 1), (2, 0), (2, -1)], [(4, 0)]]
    for (before, after), letter in zip(pairwise(columns), "wv", strict=True):
        for number, (start, end) in enumerate(product(before, after), start=1):
            arrow = {"arrowstyle": "->", "color": "gray", "shrinkA": 22, "shrinkB": 22}
            axes.annotate("", end, start, arrowprops=arrow)
            x, y = np.mean([start, end], axis=0)
            axes.text(x, y + 0.11, f"${letter}_{number}$", ha="center", fontsize=13)
    names = [["$x$"], ["$h_1$", "$h_2$", "$h_3$"], ["$y$"]]
    colours = ["whitesmoke", "lightblue", "mistyrose"]
    titles = [
        "the input",
        "3 tanh units,\neach with a bias",
        "1 unit with a bias\nand no activation",
    ]
    for column, labels, colour, title in zip(columns, names, colours, titles, strict=True):
        for (x, y), label in zip(column, labels, strict=True):
            axes.scatter(x, y, s=1400, color=colour, edgecolor="black")
            axes.text(x, y, label, ha="center", va="center", fontsize=14)
        axes.text(column[0][0], -1.45, title, ha="center", va="top")
    axes.set(xlim=(-0.6, 4.8), ylim=(-1.9, 1.4))
    axes.axis("off")
    save(figure, "ex05_network")


def steps() -> None:
    x = np.linspace(-2, 2, 300)
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
    for value, style in zip((1, 4, -1), ("-", "--", ":"), strict=True):
        left.plot(x, np.tanh(value * x), style, linewidth=2, label=f"w = {value}")
    for value, style in zip((0, 4, -4), ("-", "--", ":"), strict=True):
        right.plot(x, np.tanh(4 * x + value), style, linewidth=2, label=f"b = {value}")
    left.set(title="The weight tilts the step (b = 0)", xlabel="x", ylabel="tanh(w x + b)")
    right.set(title="The bias slides it (w = 4)", xlabel="x", yticks=[-1, 0, 1])
    for axes in left, right:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=3, columnspacing=1)
    save(figure, "ex05_steps")


def bump() -> None:
    x = np.linspace(-2, 2, 301)
    rising, falling = 0.5 * np.tanh(2 * x + 1), -0.5 * np.tanh(2 * x - 1)
    figure, axes = plt.subplots(figsize=(7, 3.2))
    axes.plot(x, rising, "--", label="$0.5\\,h_1$")
    axes.plot(x, falling, ":", linewidth=2, label="$-0.5\\,h_2$")
    marks = {"marker": "o", "markevery": [75, 150, 225]}
    axes.plot(x, rising + falling, color="crimson", linewidth=2, label="their sum, y", **marks)
    axes.set(xlabel="x", xticks=range(-2, 3), title="Two steps make a bump")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    save(figure, "ex05_bump")


if __name__ == "__main__":
    network()
    steps()
    bump()
