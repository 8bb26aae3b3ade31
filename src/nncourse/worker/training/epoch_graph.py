"""Trace one epoch as one graph, and reuse it for every model of the same design."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_math_ops
from tensorflow.python.util import tf_stack

from nncourse.patching import replaced
from nncourse.worker.training import design
from nncourse.worker.training.batches import Batches

FUSE_FROM_WEIGHTS = 200_000  # below this, compiling costs more than it saves
# For a small model, it cuts the cost of the many small ops. It gives up oneDNN's large ones.
LIGHT_EXECUTOR = "SINGLE_THREADED_EXECUTOR"


@dataclass
class Graph:
    function: Any
    names: list[str]
    # For each tensor that the graph captured, which of the model's variables it is, if any.
    slots: list[int | None]


_graphs: dict[Any, Graph] = {}


class Epoch:
    """A pass of `step` over some batches. Calling it returns the logs.

    Making one trains nothing, and raises if the model or the batches are not covered.
    """

    def __init__(self, model: keras.Model, step: str, batches: Batches) -> None:
        self.batches = batches
        _build(model, batches, step == "train_step")
        chain = design.plain_chain(model)
        layout = batches.load(chain[0] if chain else None)
        variables = [*model.variables, *model.optimizer.variables, *model.metrics_variables]
        handles = [variable.value.handle for variable in variables]

        signature = design.signature(model, chain) if chain else None
        key = (signature or _compilation(model), step, layout)
        is_small = signature and model.count_params() < FUSE_FROM_WEIGHTS
        self.executor = LIGHT_EXECUTOR if is_small else ""
        if key not in _graphs:
            with (
                _fused_updates(model.optimizer) if signature else contextlib.nullcontext(),
                tf.experimental.function_executor_type(self.executor),
            ):
                function, names = _trace(model, step, batches)
            positions = {id(handle): position for position, handle in enumerate(handles)}
            slots = [positions.get(id(captured)) for captured in function.captured_inputs]
            _graphs[key] = Graph(function, names, slots)
        self.graph = graph = _graphs[key]
        self.captured = [
            original if slot is None else handles[slot]
            for slot, original in zip(graph.slots, graph.function.captured_inputs, strict=True)
        ]

    def __call__(self, shuffler: np.random.Generator | None) -> dict[str, float]:
        arguments = self.batches.arguments(shuffler)
        with tf.experimental.function_executor_type(self.executor):
            values = self.graph.function._call_flat(arguments, self.captured)
        return dict(zip(self.graph.names, values.numpy().tolist(), strict=True))


def _compilation(model: keras.Model) -> object:
    """A key that lasts as long as stock Keras keeps its own graphs: until the next `compile`."""
    return vars(model._compile_config).setdefault("graph_key", object())


def _build(model: keras.Model, batches: Batches, trains: bool) -> None:
    """Make every variable now: one made while tracing would cost a second trace."""
    compiled = [part for part in (model._compile_metrics, model._compile_loss) if part is not None]
    if not all(part.built for part in [*model._flatten_layers(), *compiled]):
        inputs, targets = batches.sample()
        outputs = model(inputs, training=False)
        for part in compiled:
            if not part.built:
                part.build(targets, outputs)
    if trains and not model.optimizer.built:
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

    with replaced(optimizer, "update_step", update):
        yield


def _sum_by_row(
    data: tf.Tensor, segment_ids: tf.Tensor, num_segments: tf.Tensor, name: str | None = None
) -> tf.Tensor:
    """How an Embedding's gradient becomes a table. As a sparse product, it is far quicker."""
    if data.shape.rank != 2 or data.dtype != "float32" or segment_ids.shape.rank != 1:
        return tf.math.unsorted_segment_sum(data, segment_ids, num_segments, name)
    count = tf.size(segment_ids, "int64")
    places = tf.stack([tf.cast(segment_ids, "int64"), tf.range(count)], axis=1)
    chooser = tf.SparseTensor(places, tf.ones([count]), [tf.cast(num_segments, "int64"), count])
    return tf.sparse.sparse_dense_matmul(chooser, data)


def _trace(model: keras.Model, step: str, batches: Batches) -> tuple[Any, list[str]]:
    names: list[str] = []

    def one_step(batch: tuple[tf.Tensor, tf.Tensor]) -> None:
        names[:] = sorted(getattr(model, step)(batch))

    def epoch(*arguments: Any) -> tf.Tensor:
        model.reset_metrics()
        batches.loop(one_step, *arguments)
        results = model.get_metrics_result()
        if sorted(results) != names:
            raise ValueError("logs of a step's own making are not covered")
        names[:] = results
        return tf.stack([tf.reshape(tf.cast(value, "float64"), ()) for value in results.values()])

    # An op's Python stack is kept only to lengthen error messages, and is slow to gather.
    stack = tf_stack.extract_stack()
    with (
        replaced(tf_stack, "extract_stack", lambda stacklevel=1: stack),
        replaced(gen_math_ops, "unsorted_segment_sum", _sum_by_row),
    ):
        return tf.function(epoch, autograph=False).get_concrete_function(*batches.specs()), names
