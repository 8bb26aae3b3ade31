"""Figures for the chapter on house prices."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution

from nncourse import datasets


def scales() -> None:
    (x, _), _ = datasets.load_boston()
    tables = {"As recorded": x, "Standardized": solution("ex07_boston").standardize(x, x)[0]}
    figure, panels = plt.subplots(1, 2, figsize=(8, 3.6), sharey=True, layout="constrained")
    columns = np.arange(x.shape[1])
    for axes, (name, table) in zip(panels, tables.items(), strict=True):
        axes.hlines(columns, table.min(axis=0), table.max(axis=0), color="lightblue", linewidth=6)
        axes.plot(table.mean(axis=0), columns, "k.")
        axes.set(title=name, xlabel="lowest to highest value; the dot is the mean")
    panels[0].set(ylabel="column", yticks=columns)
    panels[0].invert_yaxis()
    save(figure, "ex07_scales")


def folds() -> None:
    figure, axes = plt.subplots(figsize=(7, 3))

    def block(row: int, start: int, width: int, name: str, colour: str) -> None:
        axes.barh(row, width, left=start, color=colour, edgecolor="white", linewidth=2)
        axes.text(start + width / 2, row, name, ha="center", va="center")

    for model, fold in np.ndindex(4, 4):
        name, colour = ("validate", "orange") if model == fold else ("train", "lightblue")
        block(model, 101 * fold, 101, name, colour)
    block(4, 0, 404, "train", "lightblue")
    block(4, 404, 102, "test, once", "lightgreen")
    axes.set_yticks(range(5), ["model 1", "model 2", "model 3", "model 4", "final model"])
    axes.set(xlabel="districts", xticks=[0, 101, 202, 303, 404, 506])
    axes.invert_yaxis()
    save(figure, "ex07_cross_validation")


def smoothing() -> None:
    smooth = solution("ex07_boston").smooth
    steps = np.arange(100)
    trend = 2 + ((steps - 45) / 50) ** 2
    values = trend + np.random.default_rng(0).normal(0, 0.12, len(steps))
    figure, axes = plt.subplots(figsize=(7, 3.3))
    axes.plot(steps, values, ".", color="gray", label="made-up noisy values")
    axes.plot(steps, trend, ":", color="black", label="their true trend")
    axes.plot(steps, smooth(values, 0.9), color="crimson", linewidth=2, label="smoothed, f = 0.9")
    axes.set(xlabel="position i", ylabel="value", title="A moving average is calm, but late")
    axes.legend(loc="upper center")
    save(figure, "ex07_smoothing")


if __name__ == "__main__":
    scales()
    folds()
    smoothing()
