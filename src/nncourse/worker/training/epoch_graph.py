"""Trace one epoch as one graph, and reuse it for every model of the same design."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from nncourse.worker.training import design
from nncourse.worker.training.tables import DenseRows, SparseRows, as_table, batch_dtype

Rows = DenseRows | SparseRows
FUSE_FROM_WEIGHTS = 200_000  # below this, compiling costs more than it saves


@dataclass
class Graph:
    function: Any
    names: list[str]
    # For each tensor that the graph captured, which of the model's variables it is, if any.
    slots: list[int | None]


_graphs: dict[Any, Graph] = {}


class Epoch:
    """A pass over some rows. Calling it returns the logs."""

    def __init__(self, graph: Graph, handles: list[Any], data: list[Any], size: int) -> None:
        self.graph, self.count = graph, len(data[-1])
        self.steps = -(-self.count // size)
        self.inputs = [tf.constant(size, "int64"), *data]
        self.in_order = tf.constant(np.arange(self.count, dtype="int64"))
        self.captured = [
            original if slot is None else handles[slot]
            for slot, original in zip(graph.slots, graph.function.captured_inputs, strict=True)
        ]

    def __call__(self, shuffler: np.random.Generator | None) -> dict[str, float]:
        order = tf.constant(shuffler.permutation(self.count)) if shuffler else self.in_order
        values = self.graph.function._call_flat([order, *self.inputs], self.captured)
        return dict(zip(self.graph.names, values.numpy().tolist(), strict=True))


def prepare(model: keras.Model, step: str, data: Any, batch_size: int) -> Epoch:
    """An epoch of `step` over `data`. Raises, having trained nothing, if it is not covered."""
    if not isinstance(data, tuple | list) or not isinstance(batch_size, int) or batch_size < 1:
        raise TypeError("only a pair of arrays, in whole batches, is covered")
    x, y = map(as_table, data)
    if len(x) != len(y):
        raise ValueError("stock `fit` explains this")
    _build(model, x, y)
    chain = design.plain_chain(model)
    is_sparse = chain and SparseRows.suits(x, chain[0], batch_size)
    inputs = SparseRows(x, chain[0]) if is_sparse else DenseRows(x)
    targets = DenseRows(y)
    variables = [*model.variables, *model.optimizer.variables, *model.metrics_variables]
    handles = [variable.value.handle for variable in variables]

    owner = design.signature(model, chain) if chain else None
    key = (owner or _compilation(model), step, inputs.layout, targets.layout)
    if key not in _graphs:
        with _fused_updates(model.optimizer) if owner else contextlib.nullcontext():
            function, names = _trace(model, step, inputs, targets)
        positions = {id(handle): position for position, handle in enumerate(handles)}
        slots = [positions.get(id(captured)) for captured in function.captured_inputs]
        _graphs[key] = Graph(function, names, slots)
    return Epoch(_graphs[key], handles, inputs.tensors + targets.tensors, batch_size)


def _compilation(model: keras.Model) -> object:
    """A key that lasts as long as stock Keras keeps its own graphs: until the next `compile`."""
    return vars(model._compile_config).setdefault("graph_key", object())


def _build(model: keras.Model, x: np.ndarray, y: np.ndarray) -> None:
    """Make every variable now: one made while tracing would cost a second trace."""
    if not any(model._get_unbuilt_components()):
        return
    inputs, targets = (tf.constant(part[:2].astype(batch_dtype(part))) for part in (x, y))
    outputs = model(inputs, training=False)
    for compiled in (model._compile_metrics, model._compile_loss):
        if compiled is not None and not compiled.built:
            compiled.build(targets, outputs)
    if not model.optimizer.built:
        model.optimizer.build(model.trainable_variables)


@contextlib.contextmanager
def _fused_updates(optimizer: keras.optimizers.Optimizer) -> Iterator[None]:
    """Have XLA join a large kernel's update into one pass over memory, in place of eight.

    Only the update: XLA's matrix products are slower than TensorFlow's own.
    """
    stock_update = optimizer.update_step

    def update(gradient: tf.Tensor, variable: tf.Variable, rate: Any) -> None:
        def apply(gradient: tf.Tensor, rate: tf.Tensor) -> None:
            stock_update(gradient, variable, rate)

        if np.prod(variable.shape) >= FUSE_FROM_WEIGHTS and tf.test.is_built_with_xla():
            apply = tf.function(apply, jit_compile=True, autograph=False)
        apply(gradient, tf.convert_to_tensor(rate))

    with mock.patch.dict(vars(optimizer), update_step=update):
        yield


def _trace(model: keras.Model, step: str, inputs: Rows, targets: Rows) -> tuple[Any, list[str]]:
    names: list[str] = []

    def epoch(order: tf.Tensor, size: tf.Tensor, *tensors: tf.Tensor) -> tf.Tensor:
        def one_batch(start: tf.Tensor) -> list[tf.Tensor]:
            rows = order[start : start + size]
            with (
                inputs.batch(list(tensors[:-1]), rows) as x,
                targets.batch([tensors[-1]], rows) as y,
            ):
                names[:] = sorted(getattr(model, step)((x, y)))
            return [start + size]

        model.reset_metrics()
        count = tf.size(order, "int64")
        tf.while_loop(
            lambda start: start < count, one_batch, [tf.constant(0, "int64")], parallel_iterations=1
        )
        results = model.get_metrics_result()
        if sorted(results) != names:
            raise ValueError("logs of a step's own making are not covered")
        names[:] = results
        return tf.stack([tf.reshape(tf.cast(value, "float64"), ()) for value in results.values()])

    specs = [tf.TensorSpec([None], "int64"), tf.TensorSpec([], "int64")] + [
        tf.TensorSpec([None, *tensor.shape[1:]], tensor.dtype)
        for tensor in inputs.tensors + targets.tensors
    ]
    return tf.function(epoch, autograph=False).get_concrete_function(*specs), names
