"""Figures for the clinic's chapter."""

import drawing
import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers

from nncourse import datasets

lesson = drawing.solution("ex10_clinic")
SEEDS = range(5)


def untrained(depth: int, width: int, activation: str, seed: int) -> keras.Model:
    keras.utils.set_random_seed(seed)
    hidden = [layers.Dense(width, activation) for _ in range(depth)]
    model = keras.Sequential([keras.Input((784,)), *hidden, layers.Dense(10, "softmax")])
    model.compile("adam", "categorical_crossentropy")
    return model


def gradients(x: np.ndarray, y: np.ndarray) -> None:
    figure, axes = plt.subplots(figsize=(6.5, 3.6))
    for activation, colour in (("relu", "C0"), ("sigmoid", "C1")):
        for seed in SEEDS:
            norms = lesson.gradient_norms(untrained(6, 32, activation, seed), x, y)
            label = None if seed else activation
            axes.semilogy(range(1, 8), norms, ".-", color=colour, alpha=0.7, label=label)
    axes.set(xlabel="layer (1 is next to the input, 7 is the output)", ylabel="gradient norm")
    axes.legend(title="hidden units")
    drawing.save(figure, "ex10_gradients")


def steps() -> None:
    figure, row = plt.subplots(1, 3, figsize=(9, 2.9), sharey=True, layout="constrained")
    line = np.linspace(-2, 2, 100)
    for axes, rate, verdict in zip(
        row, (0.01, 0.25, 1.1), ("crawls", "arrives", "climbs"), strict=True
    ):
        path = (1 - 2 * rate) ** np.arange(4)
        axes.plot(line, line**2, color="lightgrey")
        axes.plot(path, path**2, "o-", color="C1", markersize=4)
        axes.annotate("start", (1, 1), (1.1, 0.6))
        axes.set(title=f"rate {rate}: it {verdict}", xlabel="w")
    row[0].set(ylabel="loss")
    drawing.save(figure, "ex10_steps")


def curves() -> None:
    runs = lesson.example_runs()
    figure, grid = plt.subplots(2, 3, figsize=(9, 5), layout="constrained")
    *panels, key = grid.flat
    for axes, kind in zip(panels, dict.fromkeys(kind for kind, _ in runs), strict=True):
        histories = [history for other, history in runs if other == kind]
        lesson.draw(axes, histories[2 if kind == "rate too high" else 0], kind)
        axes.set(ylim=(0, 3.3), xlabel="epoch")
    for axes in grid[:, 0]:
        axes.set(ylabel="loss")
    key.axis("off")
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    drawing.save(figure, "ex10_kinds")


def main() -> None:
    gradients(*datasets.load_mnist_rows(1000)[0])
    steps()
    curves()


if __name__ == "__main__":
    main()
