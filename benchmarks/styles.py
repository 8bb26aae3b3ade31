"""The fast loop beside stock `fit`, on training that no lesson does. bench.py runs this."""

import gc
import time
from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf
from measure import Rows, table

from nncourse import datasets
from nncourse.worker.training import recorder


def cases() -> Iterator[tuple[str, list[int], dict[str, Any]]]:
    x, y = datasets.load_mnist_rows(10000)[0]
    yield "wide network", [2048, 10], {"x": x, "y": y, "batch_size": 128, "epochs": 2}
    yield "batch size 1", [32, 10], {"x": x[:3000], "y": y[:3000], "batch_size": 1}
    x, y = datasets.load_imdb_vectors(rows=5000)[0]
    table64 = {"x": x.astype("float64"), "y": y, "batch_size": 512, "epochs": 10}
    yield "float64 reviews", [16, 16, 1], table64
    x, y = datasets.load_boston()[0]
    rows = tf.data.Dataset.from_tensor_slices((x, y)).shuffle(404).batch(16)
    yield "`tf.data` input", [64, 64, 1], {"x": rows, "epochs": 60, "shuffle": False}
    yield "one tiny epoch", [5, 1], {"x": x[:20], "y": y[:20]}


def seconds(sizes: list[int], options: dict[str, Any]) -> float:
    model = keras.Sequential([keras.layers.Dense(units, "tanh") for units in sizes])
    model.compile("adam", "mse")
    gc.collect()  # or an earlier case's garbage is charged to this one
    start = time.process_time()
    model.fit(**options, verbose=0)
    return time.process_time() - start


def rows() -> Rows:
    stock = [seconds(sizes, options) for _, sizes, options in cases()]
    recorder.install(True, lambda part: None)  # only now, as it changes TensorFlow's settings too
    for (name, sizes, options), before in zip(cases(), stock, strict=True):
        fast = seconds(sizes, options)
        yield name, fast, before, before / fast


if __name__ == "__main__":
    table("Training | Fast loop, CPU s | Stock `fit`, CPU s | Times faster", rows())
