"""Hold a table where a graph can cut batches from it without copying the whole."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras.src import ops as keras_ops
from tensorflow.python.framework.ops import EagerTensor

from nncourse.datasets import aligned_zeros
from nncourse.patching import replaced

SPARSE_FROM_COLUMNS = 1000
SPARSE_BELOW_DENSITY = 0.05
MAX_SPARSE_BATCHES = 1000  # each batch's product has a row for every row of the table
BLOCK = 16  # non-zero entries are gathered this many at a time, which is far quicker than singly
PIECE = 2**20  # a table is searched this many entries at a time, which stay in the CPU's cache


def as_table(values: Any) -> np.ndarray:
    table = values.numpy() if isinstance(values, tf.Tensor) else values
    if type(table) is not np.ndarray or table.dtype.kind not in "biuf" or not len(table):
        raise TypeError("only arrays of numbers are covered")
    return table


def batch_dtype(table: np.ndarray) -> str:
    """Keras casts floats to its own float type, and leaves other numbers alone."""
    return keras.config.floatx() if table.dtype.kind == "f" else table.dtype.name


def _tensor(table: np.ndarray) -> tf.Tensor:
    """Unlike `tf.constant`, this may share the array's memory, so nothing may write to that."""
    return EagerTensor(table, "/device:CPU:0")


class DenseRows:
    def __init__(self, table: np.ndarray) -> None:
        self.layout = ("dense", table.shape[1:], batch_dtype(table))
        if table.flags.writeable or table.dtype != batch_dtype(table):
            table, given = aligned_zeros(table.shape, batch_dtype(table)), table
            table[:] = given
        self.tensors = [_tensor(table)]

    @contextlib.contextmanager
    def batch(self, tensors: list[tf.Tensor], rows: tf.Tensor) -> Iterator[tf.Tensor]:
        yield tf.gather(tensors[0], rows)


class SparseRows:
    """Rows that are nearly all zeros, such as multi-hot reviews, bound for a Dense layer.

    The layer's product is taken over the non-zero entries alone. Its value and its gradient are
    those of the full product, which spends 99% of its time on multiplying by zero.
    """

    def __init__(self, table: np.ndarray, layer: keras.layers.Dense) -> None:
        self.columns, self.kernel = table.shape[1], layer.kernel
        self.layout = ("sparse", self.columns)
        step = -(-PIECE // self.columns)
        pieces = [_blocks(table[at : at + step], at) for at in range(0, len(table), step)]
        counts, places, values = (_joined(part) for part in zip(*pieces, strict=True))
        first_blocks = np.append(0, np.cumsum(counts))
        self.tensors = [_tensor(part) for part in (first_blocks, places, values)]

    @staticmethod
    def suits(table: np.ndarray, layer: keras.Layer, batch_size: int) -> bool:
        sample = table[:: len(table) // 64 + 1]
        return bool(
            type(layer) is keras.layers.Dense
            and not (layer.lora_enabled or layer.quantization_mode)
            and layer.compute_dtype == "float32"
            and table.ndim == 2
            and table.shape[1] >= SPARSE_FROM_COLUMNS
            and len(table) <= MAX_SPARSE_BATCHES * batch_size
            and np.count_nonzero(sample) < SPARSE_BELOW_DENSITY * sample.size
        )

    @contextlib.contextmanager
    def batch(self, tensors: list[tf.Tensor], rows: tf.Tensor) -> Iterator[tf.Tensor]:
        first_blocks, places, values = tensors
        starts, limits = tf.gather(first_blocks, rows), tf.gather(first_blocks, rows + 1)
        blocks = tf.raw_ops.RaggedRange(starts=starts, limits=limits, deltas=1).rt_dense_values
        # The rows keep their numbers in the whole table: renumbering costs more than the product.
        sparse = {
            "a_indices": tf.reshape(tf.gather(places, blocks), [-1, 2]),
            "a_values": tf.reshape(tf.gather(values, blocks), [-1]),
            "a_shape": [tf.size(first_blocks, "int64") - 1, self.columns],
        }
        stock_matmul = keras_ops.matmul

        def matmul(left: Any, right: Any) -> tf.Tensor:
            if right is not self.kernel:
                return stock_matmul(left, right)
            product = tf.raw_ops.SparseTensorDenseMatMul(**sparse, b=tf.convert_to_tensor(right))
            return tf.gather_nd(product, rows[:, None])

        # The model is handed unfilled memory of the right shape. Only that product would read it.
        unfilled = tf.raw_ops.Empty(shape=[tf.size(rows), self.columns], dtype="float32")
        with replaced(keras_ops, "matmul", matmul):
            yield tf.ensure_shape(unfilled, (None, self.columns))


def _blocks(piece: np.ndarray, first_row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many blocks each row fills, and each entry's (row, column) and value, by block."""
    filled = np.flatnonzero(piece != 0)
    rows = np.arange(len(piece))
    sizes = np.diff(np.searchsorted(filled, np.append(rows, len(piece)) * piece.shape[1]))
    counts = -(-sizes // BLOCK)
    # The spare slots of a row's last block hold a 0, which adds nothing to the product.
    spare = counts * BLOCK - sizes
    slots = np.arange(len(filled)) + np.repeat(np.cumsum(spare) - spare, sizes)
    places = np.zeros((counts.sum() * BLOCK, 2), "int32")
    values = np.zeros(len(places), "float32")
    places[:, 0] = np.repeat(first_row + rows, counts * BLOCK)
    places[:, 1][slots] = filled - np.repeat(rows * piece.shape[1], sizes)
    values[slots] = piece.take(filled)
    return counts, places.reshape(-1, BLOCK, 2), values.reshape(-1, BLOCK)


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    shape = (sum(map(len, parts)), *parts[0].shape[1:])
    return np.concatenate(parts, out=aligned_zeros(shape, parts[0].dtype.name))
