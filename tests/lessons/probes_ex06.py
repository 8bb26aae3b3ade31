"""Code that the MNIST checks run in the worker."""

import os
from functools import cache

import numpy as np

from nncourse import datasets
from nncourse.checks import probes


@cache
def training_set():
    return datasets.load_mnist_rows()[0]


def most_likely_digits(model, images):
    return probes.outputs(model, np.divide(images, 255, dtype="float32").reshape(-1, 784)).argmax(1)


def small_classifier():
    import keras

    model = keras.Sequential([keras.Input((784,)), keras.layers.Dense(10, activation="softmax")])
    model.compile("adam", "categorical_crossentropy", metrics=["accuracy"])
    return model


def saved_weights(path):
    import keras

    return (
        keras.models.load_model(path, compile=False).get_weights() if os.path.exists(path) else None
    )
