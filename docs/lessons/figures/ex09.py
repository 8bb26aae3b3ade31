"""Figures for the chapter on regularization."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
from drawing import save


def penalties() -> None:
    w = np.linspace(-1.5, 1.5, 300)
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    left.plot(w, np.abs(w), linewidth=2, label="L1")
    left.plot(w, w**2, "--", linewidth=2, label="L2")
    left.set(title="The penalty, at strength 1", xlabel="weight", xticks=[-1, 0, 1])
    left.legend(loc="upper center")
    right.hlines([-1, 1], [-1.5, 0], [0, 1.5], linewidth=2, color="C0")
    right.plot(w, 2 * w, "--", linewidth=2, color="C1")
    right.axhline(0, color="silver", linewidth=0.8)
    right.set(title="Its gradient: the pull towards 0", xlabel="weight", xticks=[-1, 0, 1])
    save(figure, "ex09_penalties")


def dropout() -> None:
    cases = {
        "One training step": [True, False, True, False],
        "Another": [False, True, True, True],
        "Outside training": [True, True, True, True],
    }
    outputs = [0.8, 0.2, 0.5, 0.1]
    figure, panels = plt.subplots(1, 3, figsize=(8, 3), layout="constrained")
    for axes, (name, kept), scale in zip(panels, cases.items(), (2, 2, 1), strict=True):
        for unit, other in product(range(4), (0.8, 2.2)):
            axes.plot([0, 1], [other, unit], color="gray", linewidth=1, zorder=0)
            if kept[unit]:
                axes.plot([1, 2], [unit, other], color="gray", linewidth=1, zorder=0)
        axes.scatter([0, 0, 2, 2], [0.8, 2.2] * 2, s=300, color="whitesmoke", edgecolor="black")
        for unit, output in enumerate(outputs):
            colour = "lightblue" if kept[unit] else "white"
            edge = "black" if kept[unit] else "silver"
            axes.scatter(1, unit, s=850, color=colour, edgecolor=edge)
            axes.text(1, unit, f"{output * scale * kept[unit]:g}", ha="center", va="center")
        axes.set(title=name, xlim=(-0.4, 2.4), ylim=(3.5, -0.5))
        axes.axis("off")
    save(figure, "ex09_dropped_units")


def patience() -> None:
    losses = [0.50, 0.38, 0.40, 0.33, 0.35, 0.34, 0.37]
    notes = ["best", "best", "wait 1", "best", "wait 1", "wait 2", "wait 3:\nstop"]
    figure, axes = plt.subplots(figsize=(7, 3.2))
    axes.plot(range(1, 8), losses, "o-")
    for epoch, (loss, note) in enumerate(zip(losses, notes, strict=True), start=1):
        axes.text(epoch - 0.1, loss + 0.02, note)
    arrow = {"arrowstyle": "->", "color": "crimson", "connectionstyle": "arc3,rad=-0.35"}
    axes.annotate("", (4, 0.325), (7, 0.365), arrowprops=arrow)
    axes.text(5.5, 0.275, "back to the weights of epoch 4", ha="center", color="crimson")
    axes.set(xlabel="epoch", ylabel="validation loss", xlim=(0.5, 7.8), ylim=(0.26, 0.54))
    axes.set_title("Early stopping with a patience of 3, on made-up losses")
    save(figure, "ex09_patience")


if __name__ == "__main__":
    penalties()
    dropout()
    patience()
