"""Holding overfitting back (regularization).

Goal: make overfitting milder in three ways, and let training stop by itself at the best epoch.
Time: about 60 minutes. Check your work with `make regularization`, or
`nncourse check regularization`.
A chapter with pictures and a worked example is docs/lessons/ex09_regularization.html in your
folder (.md on GitHub).

The IMDB network learned its training reviews by heart. The best cure is more data. This lesson is
about what to do when there is no more, so it trains on only 4,000 reviews.

*Less capacity.* A network with fewer weights and biases can memorize less. A Dense layer has a
weight from each input to each unit, and a bias for each unit. Too few, and it *underfits*: it
cannot learn even the real pattern.

*A penalty on the weights.* Add a term to the loss that grows with the weights, so that a weight
becomes large only if it earns its keep. Keras defines the two usual penalties as:

    L1 = strength * sum(|w| for each weight w)
    L2 = strength * sum(w * w for each weight w)

L2 pulls hardest on large weights. L1 pulls equally on all, so it drives the unneeded ones close to
0. They do not settle at exactly 0: RMSprop's steps overshoot it, first one way and then the other.

A layer's weights, without its biases, are its *kernel*. Ask for a penalty when you make the layer:

    layers.Dense(..., kernel_regularizer=regularizers.L2(strength))

Keras then includes the penalty in "loss" and "val_loss". Take it out before you compare models.

*Dropout.* In each training step, set a random share `rate` of a layer's outputs to 0, so that no
unit can rely on any other. The survivors are scaled up, which keeps each output's mean as it was:

    output = 0                  with probability rate
    output = a / (1 - rate)     otherwise

Outside training, dropout does nothing. In Keras it is a layer, `layers.Dropout(rate)`, which acts
on the outputs of the layer before it.

Do not expect miracles. Here the three make the validation loss rise later or more slowly, but its
lowest point stays about the same. So it still pays to stop there, which is *early stopping*. A
*callback* is an object that `fit` consults after each epoch, and Keras has one for this:

    model.fit(..., callbacks=[keras.callbacks.EarlyStopping(...)])

Its arguments include `monitor`, `patience` and `restore_best_weights`.

Runs vary. Now and then a small network, or one with dropout, gets stuck at a much higher loss. So
the script trains each network from three seeds, and compares the *medians*: the middle values.

No task may change the lists or arrays that it is given.
"""

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers, regularizers

from nncourse import datasets, plots


def count_parameters(dimension: int, units: int) -> int:
    """Return how many weights and biases the IMDB network has, in all.

    It has `dimension` inputs, two Dense layers of `units` units, and a Dense layer of one unit.
    """
    # BEGIN SOLUTION
    return (dimension + 1) * units + (units + 1) * units + units + 1
    # END SOLUTION


def l1_penalty(weights: list[np.ndarray], strength: float) -> float:
    """Return the L1 penalty on all the values in `weights`, a list of arrays of any shapes."""
    # BEGIN SOLUTION
    return strength * sum(np.abs(array).sum() for array in weights)
    # END SOLUTION


def l2_penalty(weights: list[np.ndarray], strength: float) -> float:
    """Return the L2 penalty on all the values in `weights`, a list of arrays of any shapes."""
    # BEGIN SOLUTION
    return strength * sum((array**2).sum() for array in weights)
    # END SOLUTION


def dropout(a: np.ndarray, rate: float, rng: np.random.Generator, training: bool) -> np.ndarray:
    """Return `a`, a float array of any shape, after dropout. Write it in NumPy.

    In training, each element on its own becomes 0 with probability `rate` (from 0 to below 1), and
    the others are divided by 1 - rate. Draw from `rng`. Outside training, the values stay the same.
    """
    # BEGIN SOLUTION
    if not training:
        return a
    kept = rng.random(a.shape) >= rate
    return a * kept / (1 - rate)
    # END SOLUTION


def build_model(
    dimension: int, units: int = 16, l2: float = 0.0, dropout_rate: float = 0.0
) -> keras.Model:
    """Return a new, compiled, untrained IMDB network for rows of `dimension` values.

    It has two Dense layers of `units` ReLU units, then a Dense layer that gives one probability.
    Both hidden layers have an L2 penalty of strength `l2` on their kernels, and dropout at
    `dropout_rate` after them; 0 means none. There is no other layer or penalty.

    Its loss is binary cross-entropy, its metric is accuracy, and its optimizer is RMSprop or Adam
    at the default learning rate. (A logit with `from_logits=True` is fine too.)
    The checks train it with RMSprop, and expect l2=0.001 and dropout_rate=0.5 each to leave a
    lower validation cross-entropy than the plain network's towards the end of 20 epochs.
    """
    # BEGIN SOLUTION
    model = keras.Sequential(
        [
            keras.Input((dimension,)),
            layers.Dense(units, activation="relu", kernel_regularizer=regularizers.L2(l2)),
            layers.Dropout(dropout_rate),
            layers.Dense(units, activation="relu", kernel_regularizer=regularizers.L2(l2)),
            layers.Dropout(dropout_rate),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(optimizer="rmsprop", loss="binary_crossentropy", metrics=["accuracy"])
    return model
    # END SOLUTION


def train_with_early_stopping(
    model: keras.Model,
    x: np.ndarray,
    y: np.ndarray,
    x_val: np.ndarray,
    y_val: np.ndarray,
    patience: int,
) -> keras.callbacks.History:
    """Fit `model` to all of x and y in batches of 128, and stop in time. Return the History.

    Have `fit` validate on x_val and y_val after every epoch. Stop after `patience` epochs in a row
    without a new lowest validation loss, or after 30 epochs at most. Either way, leave the model
    with the weights of the epoch whose validation loss was lowest.
    """
    # BEGIN SOLUTION
    stop = keras.callbacks.EarlyStopping("val_loss", patience=patience, restore_best_weights=True)
    return model.fit(
        x, y, epochs=30, batch_size=128, validation_data=(x_val, y_val), callbacks=[stop], verbose=2
    )
    # END SOLUTION


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def with_a_strong_penalty() -> str:
    """Experiment 3. l2 goes from 0.001 to 0.1. What happens to the lowest validation loss?

    It was about 0.30. As in the script, the penalty itself is not counted.

    a) It falls: less overfitting is always better.
    b) It stays the same, since the penalty is not counted.
    c) It rises: the network underfits.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


def weights_under_l1() -> str:
    """Experiment 4. With no penalty, about 3% of the weights end up smaller than 0.001 in size.

    What share does so under an L1 penalty of strength 0.001?

    a) Under 10%: so weak a penalty changes little.
    b) Most of them, and the network still reads reviews well.
    c) All of them, and the network can only guess.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def what_lowers_the_best_loss() -> str:
    """Experiment 5. Which of these reaches the lowest validation loss, at its own best epoch?

    a) The plain network, on 16,000 reviews.
    b) L2 at 0.001, on 4,000 reviews.
    c) Dropout at 0.5, on 4,000 reviews.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


# The rest is given. `make run-regularization` runs it, using your functions.

DIMENSION = 10000
REVIEWS = 4000
OPTIMIZER = "rmsprop"
SEEDS = [0, 1, 2]  # each network is trained once from each
NETWORKS = {
    "plain": {},
    "8 units": {"units": 8},
    "64 units": {"units": 64},
    "L2 0.001": {"l2": 0.001},
    "dropout 0.5": {"dropout_rate": 0.5},
}


def validation_curve(model: keras.Model, training: tuple, validation: tuple) -> list[float]:
    """Train for 20 epochs. Return the validation loss after each, without the penalty."""
    curve = []

    def note_loss(epoch: int, logs: dict[str, float]) -> None:
        curve.append(logs["val_loss"] - float(sum(model.losses)))

    model.compile(optimizer=OPTIMIZER, loss=model.loss)
    note = keras.callbacks.LambdaCallback(on_epoch_end=note_loss)
    model.fit(
        *training,
        epochs=20,
        batch_size=128,
        validation_data=validation,
        callbacks=[note],
        verbose=0,
    )
    return curve


def compare(name: str, settings: dict, training: tuple, validation: tuple) -> np.ndarray:
    """Train a network from each seed, and print its medians. Return the curves (seeds, epochs)."""
    curves, sizes = [], []
    for seed in SEEDS:
        keras.utils.set_random_seed(seed)
        model = build_model(DIMENSION, **settings)
        curves.append(validation_curve(model, training, validation))
        kernels = [array for array in model.get_weights() if array.ndim == 2]
        tiny = np.mean(np.concatenate([np.abs(array).ravel() < 0.001 for array in kernels]))
        sizes.append([l1_penalty(kernels, 1.0), l2_penalty(kernels, 1.0), tiny])
    curve, (l1, l2, tiny) = np.median(curves, axis=0), np.median(sizes, axis=0)
    print(
        f"{name:12} {count_parameters(DIMENSION, settings.get('units', 16)):10,}"
        f" {curve.argmin() + 1:11} {curve.min():12.3f} {curve[-1]:10.3f}"
        f" {l1:8.0f} {l2:8.0f} {tiny:12.0%}"
    )
    return np.array(curves)


def plot_comparison(runs: dict[str, np.ndarray]) -> None:
    figure, axes = plt.subplots(figsize=(8, 5))
    for name, curves in runs.items():
        epochs = range(1, curves.shape[1] + 1)
        style = "ko-" if name == "plain" else ".-"
        (median,) = axes.plot(epochs, np.median(curves, axis=0), style, linewidth=2, label=name)
        axes.plot(epochs, curves.T, color=median.get_color(), linewidth=0.7, alpha=0.3)
    axes.set(xlabel="epoch", ylabel="validation cross-entropy", xticks=[1, 5, 10, 15, 20])
    axes.set_title("Overfitting, and what holds it back")
    axes.legend(title="medians (faint: single runs)")
    plots.save(figure, "ex09_comparison")


def plot_dropout() -> None:
    rng = np.random.default_rng()
    a = rng.uniform(0.3, 1, (2000, 16))  # so many rows that luck hardly moves the mean
    figure, panels = plt.subplots(1, 3, figsize=(11, 2.4), sharey=True)
    for axes, rate in zip(panels, (0.0, 0.2, 0.5), strict=True):
        dropped = dropout(a, rate, rng, True)
        axes.imshow(dropped[:8], cmap="Blues", vmin=0, vmax=2)
        axes.set(title=f"rate {rate}: mean {np.mean(dropped):.2f}", xlabel="unit", xticks=[])
    panels[0].set(ylabel="review", yticks=[])
    figure.suptitle(f"The first 8 of {len(a):,} rows. Dropout keeps the mean of them all")
    plots.save(figure, "ex09_dropout")


def main() -> None:
    plot_dropout()
    (x, y), test = datasets.load_imdb_vectors(DIMENSION)
    training, validation = (x[:REVIEWS], y[:REVIEWS]), (x[-2000:], y[-2000:])

    print(f"Training {len(NETWORKS) * len(SEEDS)} networks. This can take a few minutes.")
    print("network      parameters  best epoch  lowest loss  last loss  sum |w|  sum w*w", end="")
    print("  |w| < 0.001")
    runs = {}
    for name, settings in NETWORKS.items():
        runs[name] = compare(name, settings, training, validation)
    plot_comparison(runs)

    model = build_model(DIMENSION, dropout_rate=0.5)
    losses = train_with_early_stopping(model, *training, *validation, 3).history["val_loss"]
    print(f"Stopped after epoch {len(losses)}, and went back to epoch {np.argmin(losses) + 1}.")
    print(f"Test accuracy: {model.evaluate(*test, verbose=0)[1]:.2%}")


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-regularization`, and put your answers back before you check them.
# To save time, keep only the NETWORKS that you need.
#
# 1. Add networks of 1 unit and of 512 units to NETWORKS. Which underfits? Which overfits first?
# 2. Add a network with both L2 and dropout. Do the two effects add up?
# 3. Raise l2 to 0.01, then 0.1. What happens to the weights, and to the lowest loss?
# 4. Use `regularizers.L1` in `build_model`. What share of the weights ends up smaller than 0.001?
# 5. Set REVIEWS to 16000. Does any regularizer lower the best loss as much as more data does?
# 6. Set OPTIMIZER to "adam". How much of the difference between the curves is left?
# 7. Add a network of 4 units, and put more seeds in SEEDS. How far could one run mislead you?
