"""Feed an epoch's graph from arrays or from a `tf.data` dataset."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from nncourse.worker.training.rows import DenseRows, SparseRows, as_table, batch_dtype

Step = Callable[[tuple[tf.Tensor, tf.Tensor]], None]


class ArrayBatches:
    def __init__(self, x: Any, y: Any, size: int) -> None:
        self.x, self.y, self.size = as_table(x), as_table(y), size
        if len(self.x) != len(self.y) or not isinstance(size, int) or size < 1:
            raise ValueError("stock `fit` explains this")
        self.steps = -(-len(self.y) // size)

    def sample(self) -> list[tf.Tensor]:
        return [tf.constant(part[:2].astype(batch_dtype(part))) for part in (self.x, self.y)]

    def load(self, first_layer: keras.Layer | None) -> Any:
        """Get ready to feed a built model. Returns all that the graph's form depends on."""
        is_sparse = first_layer and SparseRows.suits(self.x, first_layer, self.size)
        self.inputs = SparseRows(self.x, first_layer) if is_sparse else DenseRows(self.x)
        self.targets = DenseRows(self.y)
        self.tensors = [
            tf.constant(self.size, "int64"),
            *self.inputs.tensors,
            *self.targets.tensors,
        ]
        self.in_order = tf.constant(np.arange(len(self.y), dtype="int64"))
        return self.inputs.layout, self.targets.layout

    def specs(self) -> list[tf.TypeSpec]:
        return [
            tf.TensorSpec([None, *tensor.shape[1:]][: tensor.ndim], tensor.dtype)
            for tensor in self.arguments(None)
        ]

    def arguments(self, shuffler: np.random.Generator | None) -> list[tf.Tensor]:
        order = tf.constant(shuffler.permutation(len(self.y))) if shuffler else self.in_order
        return [order, *self.tensors]

    def loop(self, step: Step, order: tf.Tensor, size: tf.Tensor, *tensors: tf.Tensor) -> None:
        def one_batch(start: tf.Tensor) -> None:
            rows = order[start : start + size]
            with (
                self.inputs.batch(list(tensors[:-1]), rows) as x,
                self.targets.batch([tensors[-1]], rows) as y,
            ):
                step((x, y))

        _repeat(one_batch, tf.size(order, "int64"), size)


class DatasetBatches:
    """A dataset of a known length, which batches and shuffles for itself."""

    def __init__(self, dataset: tf.data.Dataset) -> None:
        self.dataset, self.steps = dataset, int(dataset.cardinality())
        x, y = dataset.element_spec
        if self.steps < 1 or not all(type(s) is tf.TensorSpec and s.shape.rank for s in (x, y)):
            raise TypeError("only a known number of batches of (x, y) is covered")

    def sample(self) -> list[tf.Tensor]:
        return list(next(iter(self.dataset)))

    def load(self, first_layer: keras.Layer | None) -> Any:
        return tuple(self.dataset.element_spec)

    def specs(self) -> list[tf.TypeSpec]:
        return [tf.data.IteratorSpec(self.dataset.element_spec), tf.TensorSpec([], "int64")]

    def arguments(self, shuffler: np.random.Generator | None) -> list[tf.Tensor]:
        self.iterator = iter(self.dataset)  # kept, or its resource is freed before the call
        handles = tf.nest.flatten(self.iterator, expand_composites=True)
        return [*handles, tf.constant(self.steps, "int64")]

    def loop(self, step: Step, iterator: tf.data.Iterator, steps: tf.Tensor) -> None:
        _repeat(lambda _: step(iterator.get_next()), steps, 1)


Batches = ArrayBatches | DatasetBatches


def batches_of(data: Any, size: int | None) -> Batches:
    """`data` is a dataset, or a pair: (x, y) or (dataset, None)."""
    x, y = (data, None) if isinstance(data, tf.data.Dataset) else data[:]
    if isinstance(x, tf.data.Dataset) and y is None:
        return DatasetBatches(x)
    return ArrayBatches(x, y, size or 32)


def _repeat(body: Callable[[tf.Tensor], None], end: tf.Tensor, stride: Any) -> None:
    def advance(position: tf.Tensor) -> list[tf.Tensor]:
        body(position)
        return [position + stride]

    start = tf.constant(0, "int64")
    tf.while_loop(lambda position: position < end, advance, [start], parallel_iterations=1)
