"""Holding overfitting back (regularization).

Goal: make overfitting milder in three ways, and let training stop by itself at the best epoch.
Time: about 60 minutes. Check your work with `make regularization`, or
`nncourse check regularization`.

The IMDB network learned its training reviews by heart. The best cure is more data. This lesson is
about what to do when there is no more, so it trains on only 4,000 reviews.

*Less capacity.* A network with fewer weights and biases can memorize less. A Dense layer has a
weight from each input to each unit, and a bias for each unit. Too few, and it *underfits*: it
cannot learn even the real pattern.

*A penalty on the weights.* Add a term to the loss that grows with the weights, so that a weight
becomes large only if it earns its keep. Keras defines the two usual penalties as:

    L1 = strength * sum(|w| for each weight w)
    L2 = strength * sum(w * w for each weight w)

L1 pushes small weights all the way to 0, and L2 pushes hardest on large ones. A layer's weights,
without its biases, are its *kernel*, and you ask for the penalty when you make the layer:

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
    raise NotImplementedError


def l1_penalty(weights: list[np.ndarray], strength: float) -> float:
    """Return the L1 penalty on all the values in `weights`, a list of arrays of any shapes."""
    raise NotImplementedError


def l2_penalty(weights: list[np.ndarray], strength: float) -> float:
    """Return the L2 penalty on all the values in `weights`, a list of arrays of any shapes."""
    raise NotImplementedError


def dropout(a: np.ndarray, rate: float, rng: np.random.Generator, training: bool) -> np.ndarray:
    """Return `a`, a float array of any shape, after dropout. Write it in NumPy.

    In training, each element on its own becomes 0 with probability `rate` (from 0 to below 1), and
    the others are divided by 1 - rate. Draw from `rng`. Outside training, the values stay the same.
    """
    raise NotImplementedError


def build_model(
    dimension: int, units: int = 16, l2: float = 0.0, dropout_rate: float = 0.0
) -> keras.Model:
    """Return a new, compiled, untrained IMDB network for rows of `dimension` values.

    It has two Dense layers of `units` ReLU units, then a Dense layer that gives one probability.
    Both hidden layers have an L2 penalty of strength `l2` on their kernels, and dropout at
    `dropout_rate` after them; 0 means none. There is no other layer or penalty.

    Its loss is binary cross-entropy, its metric is accuracy, and its optimizer is RMSprop or Adam
    at the default learning rate. (A raw score with `from_logits=True` is fine too.)
    The checks train it with RMSprop, and expect l2=0.001 and dropout_rate=0.5 each to leave a
    lower validation cross-entropy than the plain network's towards the end of 20 epochs.
    """
    raise NotImplementedError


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
    raise NotImplementedError


# The rest is given. `make run-regularization` runs it, using your functions.

DIMENSION = 10000
REVIEWS = 4000
OPTIMIZER = "rmsprop"
NETWORKS = {
    "plain": {},
    "4 units": {"units": 4},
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
    model.fit(*training, 128, 20, validation_data=validation, callbacks=[note], verbose=0)
    return curve


def plot_comparison(curves: dict[str, list[float]]) -> None:
    figure, axes = plt.subplots(figsize=(7, 4.5))
    for name, curve in curves.items():
        style = "ko-" if name == "plain" else ".-"
        axes.plot(range(1, len(curve) + 1), curve, style, label=name)
    axes.set(xlabel="epoch", ylabel="validation cross-entropy", xticks=[1, 5, 10, 15, 20])
    axes.set_title("Overfitting, and what holds it back")
    axes.legend()
    plots.save(figure, "ex09_comparison")


def plot_dropout() -> None:
    rng = np.random.default_rng()
    a = rng.uniform(0.3, 1, (8, 16))
    figure, panels = plt.subplots(1, 3, figsize=(11, 2.4), sharey=True)
    for axes, rate in zip(panels, (0.0, 0.2, 0.5), strict=True):
        dropped = dropout(a, rate, rng, True)
        axes.imshow(dropped, cmap="Blues", vmin=0, vmax=2)
        axes.set(title=f"rate {rate}: mean {np.mean(dropped):.2f}", xlabel="unit", xticks=[])
    panels[0].set(ylabel="review", yticks=[])
    plots.save(figure, "ex09_dropout")


def main() -> None:
    plot_dropout()
    (x, y), test = datasets.load_imdb_vectors(DIMENSION)
    training, validation = (x[:REVIEWS], y[:REVIEWS]), (x[-2000:], y[-2000:])

    curves = {}
    print("network      parameters  best epoch  lowest loss  last loss  sum |w|  sum w*w")
    for name, settings in NETWORKS.items():
        model = build_model(DIMENSION, **settings)
        curve = curves[name] = validation_curve(model, training, validation)
        kernels = [array for array in model.get_weights() if array.ndim == 2]
        print(
            f"{name:12} {count_parameters(DIMENSION, settings.get('units', 16)):10,}"
            f" {np.argmin(curve) + 1:11} {min(curve):12.3f} {curve[-1]:10.3f}"
            f" {l1_penalty(kernels, 1.0):8.0f} {l2_penalty(kernels, 1.0):8.0f}"
        )
    plot_comparison(curves)

    model = build_model(DIMENSION, dropout_rate=0.5)
    losses = train_with_early_stopping(model, *training, *validation, 3).history["val_loss"]
    print(f"Stopped after epoch {len(losses)}, and went back to epoch {np.argmin(losses) + 1}.")
    print(f"Test accuracy: {model.evaluate(*test, verbose=0)[1]:.2%}")


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-regularization`, and put your answers back before you check them.
#
# 1. Add networks of 1 unit and of 512 units to NETWORKS. Which underfits? Which overfits first?
# 2. Add a network with both L2 and dropout. Do the two effects add up?
# 3. Raise l2 to 0.01, then 0.1. What happens to the weights, and to the lowest loss?
# 4. Use `regularizers.L1` in `build_model`. How many weights end up smaller than 0.001?
# 5. Set REVIEWS to 16000. Does any regularizer lower the best loss as much as more data does?
# 6. Set OPTIMIZER to "adam". How much of the difference between the curves is left?
