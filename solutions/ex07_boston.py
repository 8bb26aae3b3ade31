"""Predicting house prices from a small table (Boston).

Goal: predict a number, and choose how long to train when there are few rows to validate on.
Time: about 75 minutes. Check your work with `make boston`, or `nncourse check boston`.
A chapter with pictures and a worked example is docs/lessons/ex07_boston.html in your
folder (.md on GitHub).

The table describes 506 districts of Boston in the 1970s: 404 to train on and 102 to test. Each has
13 columns, such as the crime rate and the number of rooms. The target is the median price of a
home, in thousands of dollars.

One column is racist. Column 11, called B, is computed from the share of Black residents. Its
authors built in the assumption that racial segregation raises prices, and Keras discourages using
the data set for that reason. A network learns from whatever it is given, prejudice included, so
find out what each column means before you train on it. Experiment 1 measures the model without B.
Your functions must work on any table, with any number of columns.

The columns have very different scales: one stays below 1, another reaches 711. So *standardize*
each column, with a mean and a standard deviation taken from the training rows alone. Nothing about
the rows that you measure on may leak into training, not even their mean.

    z = (x - mean) / deviation

Predicting a number is *regression*. The output unit has no activation, so it can take any value.
Accuracy means nothing here: we train on the first of these errors, and report the second.

    mean squared error        MSE = mean((prediction - target) ** 2)
    mean absolute error       MAE = mean(abs(prediction - target))      2.5 means $2,500

With so few rows, a validation score depends heavily on which rows were set aside. *K-fold
cross-validation* cuts the rows into k *folds*, and trains k new models. Each fold validates one:

    model 1:   VALIDATE   train      train      train
    model 2:   train      VALIDATE   train      train
    model 3:   train      train      VALIDATE   train
    model 4:   train      train      train      VALIDATE

The mean of their curves shows how many epochs are worth training. A final model then trains for
that long on all the training rows. Only then do we look at the test rows, and only once.
Runs vary: the best epoch by ten or twenty, and the test MAE by a few tenths.

Epochs count from 1. No task may change the arrays that it is given.
"""

import sys

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers

from nncourse import datasets, plots


def standardize(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (train, test), each column scaled by the mean and deviation that it has in `train`.

    Both are float arrays (rows, columns). A column that is constant in `train` has deviation 0:
    it must still come out finite in both tables, with no nan or inf, even as Keras's float32.
    """
    # BEGIN SOLUTION
    mean, deviation = train.mean(axis=0), train.std(axis=0)
    deviation = np.where(np.isclose(deviation, 0), 1, deviation)
    return (train - mean) / deviation, (test - mean) / deviation
    # END SOLUTION


def build_model(n_features: int) -> keras.Model:
    """Return a new, compiled, untrained model for rows of `n_features` values.

    It has two Dense layers of 64 ReLU units, then one Dense unit with no activation, and nothing
    else. Its loss is mean squared error, its metric is mean absolute error, and its optimizer is
    RMSprop or Adam at the default learning rate.
    """
    # BEGIN SOLUTION
    model = keras.Sequential(
        [
            keras.Input((n_features,)),
            layers.Dense(64, activation="relu"),
            layers.Dense(64, activation="relu"),
            layers.Dense(1),
        ]
    )
    model.compile(optimizer="rmsprop", loss="mse", metrics=["mae"])
    return model
    # END SOLUTION


def k_fold_indices(n: int, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Cut the row numbers 0 to n - 1 into k folds. Return a list of k pairs (train, validation).

    Each pair holds two integer arrays: one fold validates, and all the other rows train. Every row
    validates exactly once, and the folds' sizes differ by one at most. You may shuffle the rows.
    """
    # BEGIN SOLUTION
    rows = np.arange(n)
    return [(np.setdiff1d(rows, fold), fold) for fold in np.array_split(rows, k)]
    # END SOLUTION


def cross_validate(x: np.ndarray, y: np.ndarray, k: int, epochs: int) -> np.ndarray:
    """Return each fold's validation MAE after each epoch, as an array (k, epochs).

    x is raw, and y (n,) stays as it is. For each fold of `k_fold_indices`, standardize x by that
    fold's training rows, then `fit` a new model from `build_model` to them, in batches of 16.
    On Boston, the checks expect the mean over the folds to fall to 3.0 or less in 100 epochs.
    """
    # BEGIN SOLUTION
    histories = []
    for train, validation in k_fold_indices(len(x), k):
        x_train, x_val = standardize(x[train], x[validation])
        model = build_model(x.shape[1])
        # The History's key is "val_mae" only if the metric was spelled "mae". Compiling again
        # makes sure of that, however `build_model` spells it.
        model.compile(model.optimizer, model.loss, metrics=["mae"])
        history = model.fit(
            x_train,
            y[train],
            epochs=epochs,
            batch_size=16,
            validation_data=(x_val, y[validation]),
            verbose=0,
        )
        histories.append(history.history["val_mae"])
    return np.array(histories)
    # END SOLUTION


def smooth(values: np.ndarray, factor: float) -> np.ndarray:
    """Return the exponential moving average of the float array `values` (n,), also as (n,).

    It shows a noisy curve's trend. `factor`, from 0 to 1, is the weight of the past:

        smoothed[0] = values[0]
        smoothed[i] = factor * smoothed[i - 1] + (1 - factor) * values[i]
    """
    # BEGIN SOLUTION
    smoothed = [values[0]]
    for value in values[1:]:
        smoothed.append(factor * smoothed[-1] + (1 - factor) * value)
    return np.array(smoothed)
    # END SOLUTION


def best_epoch(histories: np.ndarray) -> int:
    """Return the epoch, counted from 1, at which the mean over the folds is lowest.

    `histories` is an array (k, epochs). Do not smooth it. On a tie, return the earliest epoch.
    """
    # BEGIN SOLUTION
    return int(np.mean(histories, axis=0).argmin()) + 1
    # END SOLUTION


def train_final(x: np.ndarray, y: np.ndarray, epochs: int) -> keras.Model:
    """Return a new model from `build_model`, trained by `fit` on all of x and y, in batches of 16.

    x is already standardized. Train for exactly `epochs` epochs, and set no rows aside.
    On Boston, the checks expect a test MAE of 3.6 or less after 100 epochs.
    """
    # BEGIN SOLUTION
    model = build_model(x.shape[1])
    model.fit(x, y, epochs=epochs, batch_size=16, verbose=0)
    return model
    # END SOLUTION


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def after_300_epochs() -> str:
    """Experiment 2. What does the smoothed validation MAE do between epochs 100 and 300?

    a) It keeps falling, to about half of what it was.
    b) It climbs steeply, to about twice what it was.
    c) It changes little: by less than 0.3.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


def without_standardizing() -> str:
    """Experiment 3. The folds' mean MAE is about 2.3 at best. What is it with raw columns?

    a) About the same, since the weights can make up for any scale.
    b) About 4: worse, but better than always guessing the mean price.
    c) It is nan, because the loss overflows.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def gap_between_folds() -> str:
    """Experiment 4. At the best epoch, how far is the best fold's MAE from the worst fold's?

    a) Usually 0.1 to 1, which is some hundreds of dollars.
    b) Usually under 0.02, since all four models are built and trained alike.
    c) Usually over 3: one fold says nothing about another.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


# The rest is given. `make run-boston` runs it, using your functions.

LEFT_OUT = []  # the numbers of any columns to train without


def plot_folds(histories: np.ndarray, best: int) -> None:
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), sharey=True)
    epochs = np.arange(1, histories.shape[1] + 1)
    for number, history in enumerate(histories, start=1):
        left.plot(epochs, history, linewidth=1, label=f"fold {number}")
    left.set(xlabel="epoch", ylabel="validation MAE ($1,000)", title="The folds disagree")
    left.set_ylim(1.5, 2 * np.median(histories))  # the first epochs are far above the rest
    left.legend()

    mean = sum(histories) / len(histories)
    right.plot(epochs, mean, color="silver", label="mean of the folds")
    right.plot(epochs[10:], smooth(mean[10:], 0.9), color="black", label="smoothed, from epoch 11")
    right.axvline(best, linestyle=":", label=f"best epoch: {best}")
    right.set(xlabel="epoch", title="Their mean is steadier")
    right.legend()
    plots.save(figure, "ex07_folds")


def plot_prices(predicted: np.ndarray, prices: np.ndarray) -> None:
    figure, axes = plt.subplots(figsize=(5, 5))
    axes.plot([0, 55], [0, 55], color="silver", label="a perfect prediction")
    axes.plot(prices, predicted, "o", markersize=4, label="a test district")
    axes.set(xlabel="true price ($1,000)", ylabel="predicted price ($1,000)")
    axes.legend()
    plots.save(figure, "ex07_prices")


def main(epochs: int = 100) -> None:
    (x, y), (x_test, y_test) = datasets.load_boston()
    x, x_test = np.delete(x, LEFT_OUT, axis=1), np.delete(x_test, LEFT_OUT, axis=1)

    print(f"Training 4 models for {epochs} epochs each. This can take a few minutes.")
    histories = np.asarray(cross_validate(x, y, 4, epochs))
    best = best_epoch(histories)
    print(f"Best epoch: {best}, where the folds' MAEs are {histories[:, best - 1].round(2)}")
    if best == epochs:
        print("That is the last epoch, so longer training may do better still.")
    plot_folds(histories, best)

    x, x_test = standardize(x, x_test)
    predicted = train_final(x, y, best).predict(x_test, verbose=0).ravel()
    print(f"Test MAE: {np.abs(predicted - y_test).mean():.2f}")
    print(f"Always guessing the mean price: {np.abs(y.mean() - y_test).mean():.2f}")
    plot_prices(predicted, y_test)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[-1].isdigit() else 100)

# Experiments
#
# Try these with `make run-boston`, and put your answers back before you check them.
#
# 1. Set LEFT_OUT = [11] to train without column B. Does the MAE change by more than it does
#    between two runs? Would a better MAE be a good enough reason to keep the column?
# 2. Train for 300 epochs, with `nncourse run boston 300`. Does the smoothed mean turn upward?
# 3. Make `standardize` return its arguments unchanged. What does that cost?
# 4. Had you validated on one fold only, how far apart could your estimates of the MAE have been?
# 5. Prices above $50,000 were recorded as 50. Find those districts in the picture of prices.
