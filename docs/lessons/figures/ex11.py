"""Figures for the chapter on automatic gradients."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution

from nncourse import datasets

lesson = solution("ex11_autograd")


def graph() -> None:
    tape = lesson.Tape(lesson.rules())
    w, x = tape.leaf(3), tape.leaf(4)
    p = tape.apply(np.multiply, w, x)
    s = tape.apply(np.add, p, w)
    loss = tape.apply(np.multiply, s, s)
    nodes = {"x": x, "w": w, "p = w × x": p, "s = p + w": s, "L = s × s": loss}
    places = [(0, 1.2), (0, 0), (2.4, 1.2), (4.8, 0), (7.6, 0)]
    slopes = tape.gradients(loss, list(nodes.values()))

    figure, axes = plt.subplots(figsize=(8.5, 3))
    for (name, node), (across, up), slope in zip(nodes.items(), places, slopes, strict=True):
        box = {"boxstyle": "round,pad=0.4", "facecolor": "#dbe9f6", "edgecolor": "tab:blue"}
        text = f"{name}\nvalue {node.value:g}\nslope {slope:g}"
        axes.text(across, up, text, ha="center", va="center", bbox=box)
    at_s, at_p = slopes[3], slopes[2]
    shares = [
        ((6.95, 0.15), (5.45, 0.15), s.value, 0.1),
        ((6.95, -0.15), (5.45, -0.15), s.value, -0.12),
        ((4.15, 0.25), (3.05, 0.95), at_s, 0.16),
        ((4.15, -0.1), (0.6, -0.1), at_s, -0.12),
        ((1.75, 0.95), (0.6, 0.25), at_p * x.value, 0.22),
        ((1.75, 1.25), (0.6, 1.25), at_p * w.value, 0.1),
    ]
    for start, end, share, lift in shares:
        axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "#b34700"})
        across, up = np.mean([start, end], axis=0)
        axes.text(across, up + lift, f"{share:g}", color="#b34700", ha="center", va="center")
    axes.set(xlim=(-0.7, 8.4), ylim=(-0.45, 1.65))
    axes.set_title("Values go from left to right. Shares of the slope come back.")
    axes.axis("off")
    save(figure, "ex11_graph")


def running_average() -> None:
    slopes, keep = np.random.default_rng(3).normal(1, 0.3, 40), 0.9
    steps, averages = np.arange(1, 41), [0.0]
    for slope in slopes:
        averages.append(keep * averages[-1] + (1 - keep) * slope)
    figure, axes = plt.subplots(figsize=(7, 3.3))
    axes.plot(steps, slopes, ".", color="gray", label="noisy slopes, around 1")
    axes.plot(steps, averages[1:], "--", label="running average")
    axes.plot(steps, averages[1:] / (1 - keep**steps), label="corrected for its start at 0")
    axes.set(xlabel="step", ylabel="slope", ylim=(0, 2.1))
    axes.legend(loc="upper left", bbox_to_anchor=(0.42, 1.18))
    save(figure, "ex11_average")


def batch_sizes() -> None:
    (x, y), _ = datasets.load_mnist_rows(10000)
    sizes, runs = [8, 32, 128, 512, 5000], []
    for seed in range(5):
        runs.append([])
        for size in sizes:
            rng = np.random.default_rng(seed)
            weights = lesson.new_weights([784, 32, 10], rng)
            optimizers = [lesson.Adam(0.001) for _ in weights]
            weights, _ = lesson.train(
                lesson.network_gradients, weights, optimizers, x[:5000], y[:5000], 1, size, rng
            )
            runs[-1].append(100 * lesson.accuracy(weights, x[5000:], y[5000:]))
    figure, axes = plt.subplots(figsize=(7, 3.5))
    axes.plot(np.transpose(runs), "o-", color="tab:blue", alpha=0.5)
    moves = [-(-5000 // size) for size in sizes]
    labels = [f"{size:,}\n({count})" for size, count in zip(sizes, moves, strict=True)]
    axes.set_xticks(range(len(sizes)), labels)
    axes.set(xlabel="batch size (and number of moves)", ylabel="unseen digits read, %")
    axes.set(ylim=(0, 100), title="One epoch of 5,000 rows, Adam at 0.001, five seeds")
    save(figure, "ex11_batches")


if __name__ == "__main__":
    graph()
    running_average()
    batch_sizes()
