"""Figures for the chapter on the forward pass."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution
from matplotlib.patches import Circle

lesson = solution("ex02_forward")
BLUE, ORANGE = "#dbe9f6", "#fde5cc"
LAYERS = [
    (np.array([[1, -1, 2], [2, 1, -1]]), np.array([0, 1, -1])),
    (np.array([[1], [-2], [3]]), np.array([0.5])),
]


def written(number: float) -> str:
    return f"{number:g}".replace("-", "−")


def network() -> None:
    figure, axes = plt.subplots(figsize=(7, 4.4))
    columns = [
        np.array([(x, y) for y in ys]) for x, ys in [(0, [1.1, -1.1]), (4, [2, 0, -2]), (8, [0])]
    ]
    names = [["$x_1$", "$x_2$"], ["$h_1$", "$h_2$", "$h_3$"], ["$y$"]]
    for column, labels, title in zip(
        columns, names, ["inputs", "hidden layer", "output layer"], strict=True
    ):
        axes.text(column[0, 0], 2.8, title, ha="center", size=12)
        for point, label in zip(column, labels, strict=True):
            axes.add_patch(
                Circle(point, 0.42, fc=BLUE if title == "inputs" else ORANGE, ec="black")
            )
            axes.text(*point, label, ha="center", va="center", size=13)
    for (weights, bias), starts, ends in zip(LAYERS, columns, columns[1:], strict=False):
        for (i, j), weight in np.ndenumerate(weights):
            start, along = starts[i], ends[j] - starts[i]
            gap = 0.44 * along / np.linalg.norm(along)
            arrow = {"arrowstyle": "-|>", "color": "gray"}
            axes.annotate("", ends[j] - gap, start + gap, arrowprops=arrow)
            backing = {"fc": "white", "ec": "none", "pad": 1.5}
            axes.text(
                *(start + 0.27 * along), written(weight), ha="center", va="center", bbox=backing
            )
        for (x, y), value in zip(ends, bias, strict=True):
            axes.text(
                x + 0.15, y - 0.78, f"bias {written(value)}", ha="center", color="saddlebrown"
            )
    axes.set(xlim=(-0.7, 9), ylim=(-3, 3.2), aspect="equal")
    axes.axis("off")
    save(figure, "ex02_network")


def activations() -> None:
    a = np.linspace(-3, 3, 601)
    figure, grid = plt.subplots(1, 4, figsize=(7.2, 2.3), sharey=True, layout="constrained")
    for axes, f in zip(grid, [lesson.step, lesson.sigmoid, np.tanh, lesson.relu], strict=True):
        axes.plot(a, f(a), linewidth=2)
        axes.set(title=f.__name__, xlabel="$a$", ylim=(-1.2, 2.1), xticks=[-2, 0, 2])
        axes.grid(color="0.9")
    save(figure, "ex02_activations")


def triangle() -> None:
    sides = np.array([[0, 2, -2], [1, -1, -1]]), np.array([1.5, 2, 2])
    all_three = np.ones((3, 1)), np.array([-2.5])
    x1, x2 = np.meshgrid(*[np.linspace(-3, 3, 400)] * 2)
    points = np.column_stack([x1.ravel(), x2.ravel()])
    outputs = np.hstack(lesson.forward([sides, all_three], points, lesson.step))
    figure, grid = plt.subplots(1, 4, figsize=(7.2, 2.3), layout="constrained")
    titles = ["hidden unit 1", "hidden unit 2", "hidden unit 3", "output"]
    for axes, output, title in zip(grid, outputs.T, titles, strict=True):
        axes.contourf(x1, x2, output.reshape(x1.shape), [-1, 0.5, 2], colors=[BLUE, "#f9b872"])
        axes.set(title=title, xticks=[], yticks=[], aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    figure.supxlabel("A unit fires in the orange part", size=11)
    save(figure, "ex02_triangle")


if __name__ == "__main__":
    network()
    activations()
    triangle()
