"""Code that the flights checks run in the worker. A DataFrame cannot leave it, or be sent to it."""

import gc
import inspect

import numpy as np

from nncourse import datasets


def training_table():
    return datasets.table("flights_train")


def table_of(columns, index=None):
    import pandas as pd

    return pd.DataFrame(columns, index=index)


def is_still(table, columns, index):
    return table.equals(table_of(columns, index))


def plain(value):
    """A Series or a DataFrame as an array, and anything else as it is."""
    if not hasattr(value, "to_numpy"):
        return value
    array = value.to_numpy()
    return array.tolist() if array.dtype == object else array


def takes_one_argument(function):
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    return True


def is_function(value):
    return callable(value)


def predictions(predict, columns):
    return plain(predict(table_of(columns)))


def has_broken_weights(models):
    return any(not np.isfinite(part).all() for model in models for part in model.get_weights())


def predictions_without_weights(predict, columns, trained):
    """What `predict` gives while all that the trained models have learned is set to 0."""
    import keras

    def shapes(model):
        return [tuple(weight.shape) for weight in model.weights]

    # A model that was cloned, or loaded from a checkpoint, stands for the one that `fit` saw.
    designs = [shapes(model) for model in trained]
    models = [found for found in gc.get_objects() if issubclass(type(found), keras.Model)]
    copies = [model for model in models if vars(model).get("built") and shapes(model) in designs]
    saved = [(weight, weight.numpy()) for model in trained + copies for weight in model.weights]
    try:
        for weight, values in saved:
            if values.dtype.kind == "f":
                weight.assign(np.zeros_like(values))
        return predictions(predict, columns)
    finally:
        for weight, values in saved:
            weight.assign(values)
