"""Train small networks on MNIST, well and badly, and keep their loss curves for the clinic lesson.

    python data/build_clinic.py

A run is labelled by the recipe that made it. None is left out for the way its curves look.
"""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from nncourse import datasets
from nncourse.worker.seeding import reseed
from nncourse.worker.training import recorder

HERE = Path(__file__).parent
RUNS = {"clinic_train": 30, "clinic_test": 30}  # of each kind
LEAST_EPOCHS, MOST_EPOCHS = 15, 25
USUAL = {
    "rows": 1500,
    "wrong_labels": 0.0,
    "hidden": [32],
    "activation": "relu",
    "initializer": "glorot_uniform",
    "dropout": 0.0,
    "optimizer": "Adam",
    "rate": 0.001,
}
RECIPES: dict[str, list[dict[str, Any]]] = {
    "healthy": [
        {},
        {"optimizer": "SGD", "rate": 0.05},
        {"hidden": [48], "dropout": 0.3, "optimizer": "RMSprop"},
    ],
    "underfit": [
        {"hidden": [2], "activation": "tanh", "rate": 0.003},
        {"hidden": [1], "activation": "linear", "rate": 0.01},
        {"hidden": [8], "activation": "tanh", "dropout": 0.7, "rate": 0.003},
    ],
    "overfit": [
        {"rows": 400, "wrong_labels": 0.3, "hidden": [64], "rate": 0.01},
        {"rows": 600, "wrong_labels": 0.2, "hidden": [64, 64], "rate": 0.007},
        {"rows": 1000, "wrong_labels": 0.3, "hidden": [96, 96], "rate": 0.003},
    ],
    "rate too high": [
        {"rate": 0.3},
        {"optimizer": "SGD", "rate": 8.0, "activation": "tanh"},
        {"rate": 0.2, "activation": "tanh", "hidden": [32, 32]},
    ],
    "not learning": [
        {"optimizer": "SGD", "rate": 1e-5},
        {"optimizer": "SGD", "rate": 0.05, "initializer": "zeros"},
        {"optimizer": "SGD", "rate": 0.05, "hidden": [16] * 5, "activation": "sigmoid"},
    ],
}


def curves(recipe: dict[str, Any], x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """The training and validation loss of one run, padded with nan to MOST_EPOCHS."""
    reseed(seed)
    rng = np.random.default_rng(seed)
    validation, training = np.split(rng.choice(len(x), 500 + recipe["rows"], replace=False), [500])
    labels, spoiled = y[training], int(recipe["wrong_labels"] * recipe["rows"])
    labels[:spoiled] = rng.permutation(labels[:spoiled])

    start = {"kernel_initializer": recipe["initializer"]}
    stack = [layers.Dense(units, recipe["activation"], **start) for units in recipe["hidden"]]
    stack += [layers.Dropout(recipe["dropout"]), layers.Dense(10, "softmax", **start)]
    model = keras.Sequential([keras.Input((784,)), *stack])
    optimizer = getattr(keras.optimizers, recipe["optimizer"])(recipe["rate"])
    model.compile(optimizer, "categorical_crossentropy")
    epochs = int(rng.integers(LEAST_EPOCHS, MOST_EPOCHS + 1))
    held = x[validation], y[validation]
    history = model.fit(x[training], labels, 64, epochs, verbose=0, validation_data=held).history

    padded = np.full((2, MOST_EPOCHS), np.nan, dtype="float32")
    padded[:, :epochs] = history["loss"], history["val_loss"]
    return padded


def main() -> None:
    recorder.install(True, lambda part: None)  # the grader's faster `fit`
    x, y = datasets.load_mnist_rows(20_000)[0]
    seed = 0
    for name, count in RUNS.items():
        kinds, runs = [], []
        for kind, recipes in RECIPES.items():
            for number in range(count):
                seed += 1
                kinds.append(kind)
                runs.append(curves(USUAL | recipes[number % len(recipes)], x, y, seed))
        loss, val_loss = np.stack(runs, axis=1)
        epochs = np.isfinite(loss).sum(axis=1)
        np.savez_compressed(
            HERE / f"{name}.npz", kind=kinds, epochs=epochs, loss=loss, val_loss=val_loss
        )


if __name__ == "__main__":
    main()
