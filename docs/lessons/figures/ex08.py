"""Figures for the chapter on film reviews."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution

from nncourse import datasets


def multi_hot() -> None:
    words = ["the", "film", "was", "the", "film"]
    ids = [datasets.imdb_word_index()[word] + 3 for word in words]
    figure, axes = plt.subplots(figsize=(8, 2.4))
    for place, (word, word_id) in enumerate(zip(words, ids, strict=True)):
        x = 3.5 + 4 * place
        axes.text(x, 3.2, f"{word}\n{word_id}", ha="center", fontsize=13)
        axes.annotate("", (word_id, 0.6), (x, 3), arrowprops={"arrowstyle": "->", "color": "gray"})
    for column in range(24):
        colour = "lightblue" if column in ids else "white"
        axes.add_patch(plt.Rectangle((column - 0.5, -0.5), 1, 1, facecolor=colour, edgecolor="k"))
        axes.text(column, 0, str(int(column in ids)), ha="center", va="center")
        axes.text(column, -1.2, str(column), ha="center", fontsize=9, color="dimgray")
    for y, name in (4, "word"), (3.25, "id"), (-0.15, "row"), (-1.2, "column"):
        axes.text(-1, y, name, ha="right", color="dimgray")
    axes.text(23.8, -0.1, "...")
    axes.set(xlim=(-3, 25), ylim=(-1.4, 4.6))
    axes.axis("off")
    save(figure, "ex08_multi_hot")


def loss() -> None:
    p = np.linspace(0.007, 0.993, 400)
    figure, axes = plt.subplots(figsize=(6.5, 3.2))
    axes.plot(p, -np.log(p), linewidth=2, label="a positive review: $-\\log p$")
    axes.plot(p, -np.log(1 - p), "--", linewidth=2, label="a negative review: $-\\log(1 - p)$")
    axes.set(xlabel="the network's probability p that the review is positive", ylabel="loss")
    axes.set_title("Being sure and wrong costs most")
    axes.legend(loc="upper center")
    save(figure, "ex08_loss")


def overfitting() -> None:
    lesson = solution("ex08_imdb")
    lesson.keras.utils.set_random_seed(1)
    training, validation = lesson.split_validation(*datasets.load_imdb_vectors()[0], 5000)
    model = lesson.build_model(lesson.DIMENSION)
    history = model.fit(*training, 512, 20, validation_data=validation, verbose=0).history
    figure = lesson.plot_history(history)
    figure.set_size_inches(6.5, 3.4)
    (axes,), best = figure.axes, lesson.best_epoch(history)
    axes.axvline(best, color="gray", linestyle=":")
    axes.text(best + 0.3, 0.5, "the best epoch")
    axes.set(title="One run of 20 epochs", xticks=[1, 5, 10, 15, 20])
    save(figure, "ex08_overfitting")


if __name__ == "__main__":
    multi_hot()
    loss()
    overfitting()
