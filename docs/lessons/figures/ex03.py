"""Figures for the chapter on backpropagation."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution

lesson = solution("ex03_backprop")


def written(number: float) -> str:
    return f"{round(number, 3):g}".replace("-", "−")


def descent() -> None:
    """One tanh unit with an input of 1, no bias and a target of 0.3."""

    def loss(w: np.ndarray) -> np.ndarray:
        return (np.tanh(w) - 0.3) ** 2 / 2

    steps = [-0.7]
    for _ in range(6):
        y = np.tanh(steps[-1])
        steps.append(steps[-1] - 0.5 * lesson.output_delta(y, 0.3))
    w, visited = np.linspace(-1.1, 1.2, 200), np.array(steps)
    figure, axes = plt.subplots(figsize=(6, 3.1))
    axes.plot(w, loss(w))
    axes.plot(visited, loss(visited), "o", color="tab:orange")
    for old, new in zip(visited[:4], visited[1:5], strict=True):
        arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.5", "color": "black"}
        axes.annotate("", (new, loss(new)), (old, loss(old)), arrowprops=arrow)
    axes.text(-0.62, 0.46, "start: the slope is negative,\nso the weight goes up")
    axes.set(xlabel="weight", ylabel="loss")
    save(figure, "ex03_descent")


def chain() -> None:
    x, t, w1, w2 = 2, 1, 0.5, 0.8
    h = np.tanh(w1 * x)
    y = np.tanh(w2 * h)
    names = ["$w_1$", "$a_1$", "$h$", "$a_2$", "$y$", "$L$"]
    values = [w1, w1 * x, h, w2 * h, y, lesson.loss(y, t)]
    links = [r"$\times\, x$", "tanh", r"$\times\, w_2$", "tanh", "loss"]
    slopes = [x, 1 - h**2, w2, 1 - y**2, y - t]
    products = [*np.cumprod(slopes[::-1])[::-1], 1]
    figure, axes = plt.subplots(figsize=(8, 3))
    for at, (name, value, product) in enumerate(zip(names, values, products, strict=True)):
        for height, text, colour in [
            (1, f"{name}\n{written(value)}", "#dbe9f6"),
            (0, written(product), "#fde5cc"),
        ]:
            box = {"boxstyle": "round,pad=0.35", "fc": colour}
            axes.text(at, height, text, ha="center", va="center", bbox=box)
    arrow = {"arrowstyle": "-|>", "color": "black"}
    for at, (link, slope) in enumerate(zip(links, slopes, strict=True)):
        axes.annotate("", (at + 0.72, 1), (at + 0.28, 1), arrowprops=arrow)
        axes.text(at + 0.5, 1.1, link, ha="center")
        axes.annotate("", (at + 0.31, 0), (at + 0.69, 0), arrowprops=arrow)
        axes.text(at + 0.5, 0.2, f"× {written(slope)}", ha="center")
    axes.text(-0.3, 1.45, "Forward: the values", color="tab:blue", size=12)
    axes.text(
        5.2,
        -0.42,
        "Backward: the slope of the loss along each",
        color="saddlebrown",
        size=12,
        ha="right",
    )
    axes.set(xlim=(-0.35, 5.3), ylim=(-0.5, 1.65))
    axes.axis("off")
    save(figure, "ex03_chain")


def runs() -> None:
    x, t = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[-1.0], [1], [1], [-1]])
    figure, axes = plt.subplots(figsize=(6, 3.4))
    for seed in range(30):
        rng = np.random.default_rng(seed)
        _, losses = lesson.train(lesson.random_layers([2, 4, 1], rng), x, t, 0.1, 300, rng)
        colour = "tab:blue" if losses[-1] < 0.05 else "tab:orange"
        axes.semilogy(range(1, 301), losses, color=colour, linewidth=1, alpha=0.7)
    axes.axhline(0.05, color="gray", linestyle="--")
    axes.text(-8, 0.036, "0.05", color="dimgray")
    axes.set(xlabel="epoch", ylabel="loss")
    axes.set_yticks([0.01, 0.1, 1], ["0.01", "0.1", "1"])
    save(figure, "ex03_runs")


if __name__ == "__main__":
    descent()
    chain()
    runs()
