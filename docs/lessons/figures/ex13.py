"""The figures of the chapter on embeddings."""

from collections.abc import Sequence

import drawing
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from nncourse import datasets

lesson = drawing.solution("ex13_embeddings")

WORDS = ["padding", "the", "film", "shines"]
TABLE = np.array([[5, 5], [0, 1], [1, 0], [2, 2]])
COLOURS = ["#e4e4e4", "#cfe3f5", "#d3ecd0", "#ffdcb0"]


def cells(
    axes: Axes, left: float, top: float, texts: Sequence[str], ids: Sequence[int], width: float = 1
) -> None:
    """A row of boxes, each in the colour of its id."""
    for place, (text, word) in enumerate(zip(texts, ids, strict=True)):
        x = left + place * width
        axes.add_patch(plt.Rectangle((x, top), width, 1, facecolor=COLOURS[word], edgecolor="w"))
        axes.text(x + width / 2, top + 0.5, text, ha="center", va="center")


def lookup() -> None:
    figure, axes = plt.subplots(figsize=(8.6, 4))
    ids = lesson.pad([[1, 2, 3], [1, 2]], 5)
    for row, (review, vectors) in enumerate(zip(ids, lesson.embed(ids, TABLE), strict=True)):
        axes.text(-0.1, row + 0.5, f'"{" ".join(WORDS[i] for i in review if i)}"', ha="right")
        cells(axes, 0, row, [str(word) for word in review], review)
        cells(axes, 0, row + 3.2, [str(word != 0) for word in review], review)
        cells(axes, 0, row + 6.4, [f"({a}, {b})" for a, b in vectors], review)
    for top, title in ((0, "ids (2, 5)"), (3.2, "mask (2, 5)"), (6.4, "vectors (2, 5, 2)")):
        axes.text(0, top - 0.25, title, weight="bold")
    axes.text(6.6, 1.95, "table (4, 2)", weight="bold")
    for word, vector in enumerate(TABLE):
        cells(axes, 6.6, 2.2 + word, [str(value) for value in vector], [word] * 2, 0.7)
        axes.text(8.1, 2.7 + word, f"row {word}: {WORDS[word]}", va="center")
    for start, end in (((5.1, 1), (6.5, 3)), ((6.5, 5.4), (5.1, 7.4))):
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "linewidth": 1.5})
    axes.set(xlim=(-2, 10), ylim=(8.5, -0.9))
    axes.axis("off")
    drawing.save(figure, "ex13_lookup")


def pooling() -> None:
    figure, axes = plt.subplots(figsize=(5.6, 4.6))
    vectors, mask = TABLE[None, 1:], np.ones((1, 3), dtype=bool)
    axes.fill(*TABLE[1:].T, color="#f0f0f0")
    axes.scatter(*TABLE[1:].T, color="black", zorder=2)
    for word, point, offset in zip(WORDS[1:], TABLE[1:], [(-24, 0), (8, -6), (8, 0)], strict=True):
        axes.annotate(word, point, offset, textcoords="offset points", weight="bold")
    summaries = {"mean": lesson.masked_mean(vectors, mask)[0]}
    for size in (1, 2):
        summary, _ = lesson.attend(vectors, mask, np.array([size, 0]))
        summaries[f"attention, q = ({size}, 0)"] = summary[0]
    for (name, point), colour in zip(summaries.items(), ["C0", "C1", "C3"], strict=True):
        axes.scatter(*point, color=colour, marker="D", zorder=2)
        place = (-18, -17) if name == "mean" else (10, -8)
        axes.annotate(name, point, place, textcoords="offset points", color=colour)
    axes.set(xlim=(-0.4, 3.1), ylim=(-0.25, 2.25), xticks=range(4), yticks=range(3), aspect=1)
    axes.set(xlabel="first value", ylabel="second value")
    axes.set_title("The query chooses a point between the words")
    drawing.save(figure, "ex13_pooling")


def attended() -> None:
    lesson.keras.utils.set_random_seed(0)
    (reviews, labels), (test_reviews, _) = datasets.load_imdb(lesson.VOCABULARY)
    pool = lesson.AttentionPool()
    model = lesson.build_model(lesson.VOCABULARY, lesson.WIDTH, pool)
    lesson.train(model, lesson.pad(reviews, lesson.LENGTH), labels)
    id_of = {word: rank + 3 for word, rank in datasets.imdb_word_index().items()}
    ids = lesson.pad(test_reviews[lesson.SHOWN_REVIEWS], lesson.LENGTH)
    drawing.save(lesson.plot_attention(model, pool, ids, id_of), "ex13_attended")


if __name__ == "__main__":
    lookup()
    pooling()
    attended()
