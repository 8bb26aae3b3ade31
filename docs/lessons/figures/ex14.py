"""The figures of the flights chapter."""

import drawing
import keras
import matplotlib.pyplot as plt
import numpy as np

from nncourse import datasets

lesson = drawing.solution("ex14_flights")
BLUE, ORANGE = "#1f77b4", "#e8871a"


def shares() -> None:
    table = datasets.table("flights_train")
    groups = {"scheduled hour": table["sched_dep_time"] // 100, "month": table["month"]}
    figure, pair = plt.subplots(1, 2, figsize=(8.5, 3), sharey=True, layout="constrained")
    for axes, (name, values) in zip(pair, groups.items(), strict=True):
        share = 100 * table["late"].groupby(values).mean()
        axes.bar(share.index, share, color=BLUE)
        axes.axhline(100 * table["late"].mean(), color="black", linestyle="--", label="all flights")
        axes.set(xlabel=name, xticks=share.index[:: 1 if name == "month" else 2])
    pair[0].set_ylabel("late flights (%)")
    pair[0].legend(frameon=False)
    drawing.save(figure, "ex14_shares")


def pairs() -> None:
    late, others = np.array([0.6, 0.3]), np.array([0.4, 0.3, 0.2, 0.1])
    credit = (np.sign(late[:, None] - others) + 1) / 2
    figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.3), layout="constrained")
    left.imshow(credit, cmap="Blues", vmin=0, vmax=2)
    for (row, column), value in np.ndenumerate(credit):
        left.text(column, row, f"{value:g}", ha="center", va="center", fontsize=14)
    left.set_xticks(range(4), others)
    left.set_yticks(range(2), late)
    left.set(xlabel="score of the other flight", ylabel="score of the late flight")
    left.set_title(f"{credit.sum():g} of {credit.size} pairs are right")

    thresholds = [1, 0.6, 0.4, 0.3, 0.2, 0.1]
    x, y = ([np.mean(scores >= at) for at in thresholds] for scores in (others, late))
    right.fill_between(x, y, color=BLUE, alpha=0.2)
    right.plot(x, y, "o-", color=BLUE, clip_on=False)
    for at, *place in list(zip(thresholds, x, y, strict=True))[1:]:
        right.annotate(f"{at}", place, xytext=(5, -15), textcoords="offset points")
    right.set(xlabel="share of the other flights warned of", ylabel="recall")
    right.set(xlim=(0, 1.1), ylim=(0, 1.05), title=f"The area is {np.trapezoid(y, x):g}")
    drawing.save(figure, "ex14_pairs")


def leak_scores(columns: list[str], seed: int) -> list[float]:
    """A plain network's AUC on validation flights, with `dep_delay` as it is and then emptied."""
    keras.utils.set_random_seed(seed)
    table = datasets.table("flights_train")
    train, held = table.iloc[:32000], table.iloc[32000:]
    x, *others = (
        np.hstack(
            [lesson.encode_number(train, part, column) for column in columns]
            + [lesson.encode_category(train, part, name) for name in ("carrier", "origin")]
        )
        for part in (train, held, lesson.as_new(held))
    )
    model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dense(1, "sigmoid")])
    model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")
    model.fit(x, train["late"].to_numpy(), epochs=8, batch_size=1024, verbose=0)
    return [lesson.auc(np.ravel(model(rows)), held["late"].to_numpy()) for rows in others]


def leak() -> None:
    known = ["month", *lesson.NUMBERS, *lesson.WEATHER]
    designs = {
        "without dep_delay": (known, BLUE),
        "with dep_delay": ([*known, "dep_delay"], ORANGE),
    }
    figure, axes = plt.subplots(figsize=(6.5, 3.4))
    for name, (columns, colour) in designs.items():
        runs = np.array([leak_scores(columns, seed) for seed in range(5)])
        axes.plot(runs.T, "o-", color=colour, alpha=0.6)
        axes.text(-0.06, runs[:, 0].mean(), name, color=colour, ha="right", va="center")
    axes.set_xticks([0, 1], ["as in the training table", "as before boarding"])
    axes.set(xlim=(-0.7, 1.25), ylim=(0.5, 1), ylabel="AUC")
    axes.set_title("The same 8,000 flights, scored twice")
    drawing.save(figure, "ex14_leak")


if __name__ == "__main__":
    shares()
    pairs()
    leak()
