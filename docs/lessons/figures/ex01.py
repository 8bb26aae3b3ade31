"""Figures for the chapter on the perceptron."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution
from matplotlib.axes import Axes

lesson = solution("ex01_perceptron")
BLUE, ORANGE = "#dbe9f6", "#fde5cc"


def neuron() -> None:
    figure, axes = plt.subplots(figsize=(7, 2.8))
    nodes = {
        "x1": (0, 2, "$x_1$", "circle", BLUE),
        "x2": (0, 0, "$x_2$", "circle", BLUE),
        "bias": (3, 2.4, "bias $b$", "round", "white"),
        "sum": (3, 1, "add up", "round", ORANGE),
        "test": (5.6, 1, "above 0?", "round", ORANGE),
        "answer": (8, 1, "1 or 0", "round", "white"),
    }
    drawn = {
        name: axes.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            size=13,
            bbox={"boxstyle": f"{box},pad=0.5", "fc": colour},
        )
        for name, (x, y, text, box, colour) in nodes.items()
    }
    for start, end, label in [
        ("x1", "sum", r"$\times\, w_1$"),
        ("x2", "sum", r"$\times\, w_2$"),
        ("bias", "sum", ""),
        ("sum", "test", "$a$"),
        ("test", "answer", ""),
    ]:
        a, b = nodes[start][:2], nodes[end][:2]
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        axes.annotate(
            "", b, a, arrowprops={"arrowstyle": "-|>", "color": "black", **ends}, zorder=4
        )
        axes.text((a[0] + b[0]) / 2 - 0.1, (a[1] + b[1]) / 2 + 0.22, label, ha="center", size=13)
    axes.set(xlim=(-0.6, 8.8), ylim=(-0.5, 2.8))
    axes.axis("off")
    save(figure, "ex01_neuron")


def shade(axes: Axes, weights: np.ndarray, bias: float, span: tuple[float, float]) -> None:
    x1, x2 = np.meshgrid(span, span)
    sums = weights[0] * x1 + weights[1] * x2 + bias
    axes.contourf(x1, x2, sums, [-99, 0, 99], colors=[BLUE, ORANGE])
    axes.contour(x1, x2, sums, [0], colors="black")


def update() -> None:
    x, before = np.array([1.0, 2.0]), (np.array([1.0, -1.0]), 0.5)
    after = lesson.update(*before, x, 1, 0.25)
    figure, grid = plt.subplots(1, 2, figsize=(7, 3.6), layout="constrained")
    for axes, name, (weights, bias) in zip(grid, ["Before", "After"], [before, after], strict=True):
        shade(axes, weights, bias, (-1, 3))
        axes.scatter(*x, color="tab:orange", marker="^", s=120, edgecolors="black", zorder=3)
        axes.text(0.75, 2.25, "target 1", ha="left" if name == "After" else "center")
        axes.text(-0.9, 2.7, "says 0")
        axes.text(2.1, -0.8, "says 1")
        title = f"{name}: its sum is {x @ weights + bias:g}".replace("-", "−")
        axes.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal", title=title)
        axes.set(xticks=range(-1, 4), yticks=range(-1, 4))
    save(figure, "ex01_update")


def gates() -> None:
    x = np.array(lesson.CORNERS)
    figure, grid = plt.subplots(1, 3, figsize=(7.2, 3), layout="constrained")
    for axes, (name, targets), bias in zip(
        grid, lesson.GATES.items(), [-1.5, -0.5, None], strict=True
    ):
        y = np.array(targets)
        if bias is not None:
            shade(axes, np.ones(2), bias, (-0.4, 1.4))
        axes.scatter(*x[y == 0].T, color="tab:blue", s=90, label="target 0", zorder=3)
        axes.scatter(*x[y == 1].T, color="tab:orange", marker="^", s=90, label="target 1", zorder=3)
        axes.set(xlim=(-0.4, 1.4), ylim=(-0.4, 1.4), xticks=[0, 1], yticks=[0, 1], aspect="equal")
        axes.set(xlabel="$x_1$", ylabel="$x_2$", title=name)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    save(figure, "ex01_gates")


if __name__ == "__main__":
    neuron()
    update()
    gates()
