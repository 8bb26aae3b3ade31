"""Will this flight be late? (the capstone)

Goal: take a raw table to a trained network, making every choice yourself.
Time: about 3 hours. Check your work with `make flights`, or `nncourse check flights`.
The chapter is docs/lessons/ex14_flights.html in your folder (.md on GitHub).

`datasets.table("flights_train")` holds 40,000 flights that left New York in 2013, one in each row:

    month, day, weekday              4, 29, "Mon"
    sched_dep_time, sched_arr_time   the timetable: 1845 is 18:45
    carrier, origin, dest            the airline and the two airports: "MQ", "LGA", "CRW"
    distance                         in miles
    temp, humid, wind_speed, wind_gust, precip, pressure, visib
                                     the weather at the origin in the scheduled hour, with gaps
    plane_year, seats                when the aircraft was built, and its size, with gaps
    dep_delay                        how many minutes late it left
    late                             the label: 1 if it arrived 30 minutes late or more, else 0

The table is a pandas *DataFrame*. Each column is a *Series*: an array whose rows carry labels,
called its *index*. A gap is the number `nan`. This is all the pandas that you need:

    table["temp"]                    one column; arithmetic and comparisons work as in NumPy
    table[table["month"] == 7]       the rows where a mask is True
    table.iloc[:100]                 rows by position; `column[0]` looks up the *label* 0
    table.assign(name=column)        a copy, with a column added or replaced
    table.groupby("origin")["temp"].max()     a Series with one number for each origin
    column.mean(), column.std()      these skip the gaps, unlike an array's
    column.isna(), column.fillna(7)  True at each gap; a copy with 7 in each gap
    column.unique()                  each value once, in the order first met
    column.map(lookup)               each value looked up in a dict or Series; nan if not there
    column.to_numpy()                a plain array; Keras wants it `.astype("float32")`

A network takes only numbers, of about size 1, and a single nan can ruin its weights. So each column
is *encoded*. Learn the encoding from the training table alone, and apply that same encoding to any
other flights, or an input will mean one thing in training and another afterwards.

Only 16% of flights are late, so accuracy says little. We score a model by its *AUC*, the area under
the ROC curve: the chance that a late flight gets a higher score than a flight that is not late.
Guessing gives 0.5, and a perfect ranking gives 1.

The warning is wanted before boarding. A column that is known only later is a *leak*: it makes a
model look good on old flights, and is not there for new ones.

In the tasks, `train` is the table to learn from, and `flights` holds other rows, without `late`.
Either may have any index. Only `solve` may change a table that it is given.
"""

from collections.abc import Callable

import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from keras import layers

from nncourse import datasets, plots


def baseline(train: pd.DataFrame, flights: pd.DataFrame, column: str) -> np.ndarray:
    """Predict without a network: return a probability of being late for each of `flights`, (n,).

    It is the share of late flights among the rows of `train` that have the same value in `column`.
    For a value that `train` does not have, it is the share among all the rows of `train`.
    The column has no gaps.
    """
    # BEGIN SOLUTION
    shares = train.groupby(column)["late"].mean()
    return flights[column].map(shares).fillna(train["late"].mean()).to_numpy()
    # END SOLUTION


def accuracy_and_recall(
    probabilities: np.ndarray, late: np.ndarray, threshold: float
) -> tuple[float, float]:
    """Warn of each flight whose probability is `threshold` or more. Return two shares, from 0 to 1.

    The *accuracy* is the share of all flights for which warning, or not warning, was right.
    The *recall* is the share of the late flights that got a warning.
    Both arrays are (n,). `late` holds the integers 0 and 1, and at least one of each.
    """
    # BEGIN SOLUTION
    warned = probabilities >= threshold
    return np.mean(warned == late), np.mean(warned[late == 1])
    # END SOLUTION


def auc(scores: np.ndarray, late: np.ndarray) -> float:
    """Of all pairs of one late flight and one that is not, return the share ranked rightly.

    A pair is right if its late flight has the higher score, and a tie counts as half right.
    The arrays are as in `accuracy_and_recall`. `main` passes 8,000 flights, which make 9 million
    pairs: two Python loops will pass the checks, but keep you waiting there.
    """
    # BEGIN SOLUTION
    of_late, of_others = scores[late == 1][:, None], scores[late == 0]
    return np.mean(of_late > of_others) + np.mean(of_late == of_others) / 2
    # END SOLUTION


def encode_category(train: pd.DataFrame, flights: pd.DataFrame, column: str) -> np.ndarray:
    """Return `column` of `flights` as one-hot rows, (n, k). It holds text or numbers, and no gaps.

    There is one position for each of the k different values that it has in `train`, in sorted
    order. A flight whose value is not among them gets a row of zeros.
    """
    # BEGIN SOLUTION
    known = np.array(sorted(train[column].unique()))
    return flights[column].to_numpy()[:, None] == known
    # END SOLUTION


def encode_number(train: pd.DataFrame, flights: pd.DataFrame, column: str) -> np.ndarray:
    """Return `column` of `flights`, which may have gaps, as two inputs for each flight, (n, 2).

    The first is the value standardized by the mean and standard deviation of the values in `train`,
    gaps left out; for a gap it is 0. The second is 1 for a gap, and otherwise 0.
    NumPy's standard deviation and pandas's differ slightly. Either is fine, and neither will be 0.
    """
    # BEGIN SOLUTION
    scaled = (flights[column] - train[column].mean()) / train[column].std()
    return np.column_stack([scaled.fillna(0), scaled.isna()])
    # END SOLUTION


# BEGIN SOLUTION
NUMBERS = ["sched_dep_time", "sched_arr_time", "distance", "plane_year", "seats"]
WEATHER = ["temp", "humid", "wind_speed", "wind_gust", "precip", "pressure", "visib"]
# Delays do not rise steadily from January to December, so the month is a category.
CATEGORIES = ["month", "weekday", "carrier", "origin"]


def dated(table: pd.DataFrame) -> pd.DataFrame:
    """A bad day is bad for many flights. This helps only on days that training has seen."""
    return table.assign(date=table["month"] * 100 + table["day"])


def inputs(train: pd.DataFrame, flights: pd.DataFrame) -> np.ndarray:
    train, flights = dated(train), dated(flights)
    numbers = [encode_number(train, flights, column) for column in NUMBERS + WEATHER]
    categories = [encode_category(train, flights, column) for column in CATEGORIES + ["date"]]
    return np.hstack(numbers + categories, dtype="float32")


def trained_network(x: np.ndarray, y: np.ndarray) -> keras.Model:
    model = keras.Sequential(
        [
            keras.Input((x.shape[1],)),
            layers.Dense(64, activation="relu"),
            layers.Dropout(0.5),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(optimizer=keras.optimizers.Adam(0.003), loss="binary_crossentropy")
    model.fit(x, y, epochs=12, batch_size=256, verbose=0)
    return model


# INSTEAD
# # Any constants and helper functions that your `solve` needs can go here.
# END SOLUTION


def solve(train: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    """Train on `train`, and return a function that gives n flights' probabilities of being late.

    The columns, their encoding, the model and its training are yours to choose. The outline is:

        def solve(train):
            ...                      # encode, build, fit
            def predict(flights):
                ...                  # it can use `train` and the model; it returns (n,)
            return predict           # the function itself, with no brackets

    `flights` has every column but `late`. Its `dep_delay` is all gaps, and must not affect the
    result. It may have an airline or a destination that `train` lacks. A flight's probability must
    not depend on chance, or on which other flights come with it.

    The probabilities come from a Keras model that `solve` trains with `fit`, or from several. All
    that it trains may together have 100,000 parameters, and see 2,000,000 rows: that is 50 epochs
    of the whole table. A validation split and early stopping are welcome.

    The checks pass all 40,000 rows, and measure the AUC on 20,000 other flights:

        tier 1    0.690    3 points
        tier 2    0.755    3 more
        tier 3    0.787    2 more; expect to need several tries
    """
    # BEGIN SOLUTION
    model = trained_network(inputs(train, train), train["late"].to_numpy())

    def predict(flights: pd.DataFrame) -> np.ndarray:
        return model.predict(inputs(train, flights), verbose=0)[:, 0]

    return predict
    # END SOLUTION


def never_late() -> str:
    """A model gives every flight a probability of 0. What are its accuracy and its AUC?

    Predict, then run `main` to see. Return the letter.

    a. About 50%, and 0.5.
    b. About 84%, and about 0.84.
    c. About 84%, and 0.5.
    d. About 84%, and 0.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


def halved_probabilities() -> str:
    """You halve all of a good model's probabilities, and still warn at 0.5. What happens?

    Predict, then try it with your functions. Return the letter.

    a. The recall falls to 0, and the AUC stays the same.
    b. The recall and the AUC are both halved.
    c. The recall stays the same, and the AUC falls.
    d. Both stay the same.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


def leaning_on_the_leak() -> str:
    """You add `dep_delay` to a good model's inputs, with `encode_number`. What happens to its AUC?

    Think of `fit`'s validation rows, cut from the training table, and of new flights, whose
    `dep_delay` is a gap. Predict, then try experiment 2. Return the letter.

    a. It rises on both, since more information cannot hurt.
    b. It falls on the validation rows, which warns you in time.
    c. It rises on the validation rows. On new flights it is as good as before.
    d. It rises on the validation rows. On new flights it is worse than before.
    """
    # BEGIN SOLUTION
    return "d"
    # END SOLUTION


def advise_the_airline() -> str:
    """An airline wants to use your model on next year's flights. Return three to six sentences.

    Say which of your choices helped most, and how you know. Then say what AUC the airline should
    expect, and why. The last two scores that `main` prints are evidence. A person marks this.
    """
    # BEGIN SOLUTION
    return """
    Making a category of the date took my model into the top tier: with and without it, the scores
    differ by more than two runs of one model do. But the airline should expect well under my 0.80.
    The test flights share their days with training flights, so the network learned which days of
    2013 went badly, and it does clearly worse on days that it has never seen. Next year every day
    is new, and there will be forecasts in place of measured weather. I would drop the date, and
    test on a later year before promising a figure.
    """
    # END SOLUTION


# The rest is given. `make run-flights` runs it, using your functions.


def as_new(table: pd.DataFrame) -> pd.DataFrame:
    """These flights as they look before boarding."""
    return table.drop(columns="late").assign(dep_delay=np.nan)


def plot_roc(predictions: dict[str, np.ndarray], late: np.ndarray) -> None:
    figure, axes = plt.subplots(figsize=(5.5, 5.5))
    for name, scores in predictions.items():
        thresholds = [np.inf, *np.unique(scores)[::-1]]
        false_alarms = [np.mean(scores[late == 0] >= threshold) for threshold in thresholds]
        recalls = [np.mean(scores[late == 1] >= threshold) for threshold in thresholds]
        axes.plot(false_alarms, recalls, label=f"{name}: AUC {auc(scores, late):.3f}")
    axes.set(xlabel="share of the other flights warned of", ylabel="share of late flights caught")
    axes.set_title("ROC curves: every threshold at once")
    axes.legend(loc="lower right")
    plots.save(figure, "ex14_roc")


def compare_days(table: pd.DataFrame) -> None:
    """Score the same flights twice, after training on equally many rows."""
    is_chosen = table["day"] % 4 == 0
    held = table[is_chosen].iloc[::2]
    other_days = table[~is_chosen]
    all_days = table.drop(held.index).sample(len(other_days), random_state=0)
    print("\nThe AUC of your model on some flights of every fourth day (runs vary):")
    for name, train in {"other flights": all_days, "no flight": other_days}.items():
        scores = np.asarray(solve(train.copy())(as_new(held)))
        print(f"{auc(scores, held['late'].to_numpy()):.3f} if training saw {name} of those days")


def main() -> None:
    table = datasets.table("flights_train")
    train, validation = table.iloc[:32000], table.iloc[32000:]
    flights, late = as_new(validation), validation["late"].to_numpy()
    hourly = [part.assign(hour=part["sched_dep_time"] // 100) for part in (train, flights)]
    models = {
        "never late": lambda: np.zeros(len(flights)),
        "by airline": lambda: baseline(train, flights, "carrier"),
        "by hour": lambda: baseline(*hourly, "hour"),
        "your model": lambda: solve(train.copy())(flights),
    }

    print("On 8,000 validation flights, warning at 0.5:")
    print(f"{'':12}{'accuracy':>9}{'recall':>9}{'AUC':>9}")
    predictions = {}
    for name, predict in models.items():
        scores = predictions[name] = np.asarray(predict())
        accuracy, recall = accuracy_and_recall(scores, late, 0.5)
        print(f"{name:12}{accuracy:9.1%}{recall:9.1%}{auc(scores, late):9.3f}")
    plot_roc(predictions, late)
    compare_days(table)


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-flights`, and put your answers back before you check them.
#
# 1. Run twice without changing anything. How large must a gain in AUC be before you believe it?
# 2. Add `dep_delay` to your inputs. Give `compile` `metrics=["AUC"]` and `fit` a
#    `validation_split=0.2`, and compare the AUC that `fit` reports with the one that `main` prints.
# 3. Leave out the weather, then the airline, then the time of day. Which is missed most?
# 4. Lower the threshold in `main` until half of the late flights are caught. What does it cost?
# 5. Which of your inputs could tell the network what day it is? Take them out, and see what
#    happens to each of the last two scores.
