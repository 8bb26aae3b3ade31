"""`fit` with one graph call per epoch, for arrays and `tf.data` datasets.

It runs the model's own `train_step`, optimizer, metrics and epoch callbacks. It declines whatever
it cannot do exactly as stock `fit` does, and whatever goes wrong before training starts.
"""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras.src.trainers.data_adapters.array_slicing import train_validation_split
from keras.src.utils.python_utils import is_default
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context

from nncourse.worker.training import design
from nncourse.worker.training.batches import batches_of
from nncourse.worker.training.epoch_graph import Epoch
from nncourse.worker.training.rows import as_table, batch_dtype

# The loop uses Keras's private names, so it runs only where it has been held equal to `fit`.
IS_KNOWN_KERAS = keras.__version__.startswith(("3.13.", "3.16."))
DIRECT_ROWS = 500
NOT_COVERED = ("class_weight", "sample_weight", "steps_per_epoch", "validation_steps")
OWN_MACHINERY = ("evaluate", "make_train_function", "make_test_function", "reset_metrics")
BATCH_HOOKS = [
    f"on_{kind}batch_{edge}" for kind in ("", "train_", "test_") for edge in ("begin", "end")
]

declined: Counter[str] = Counter()  # how often stock Keras took over, by the reason


def fit(model: keras.Model, options: dict[str, Any]) -> keras.callbacks.History | None:
    """Train and return the History; or return None, having trained nothing."""
    if not _is_covered(model, options):
        declined["not covered"] += 1
        return None
    try:
        train, validate = _epochs(model, options)
    except Exception as error:  # tracing runs the student's code, whose errors stock `fit` shows
        declined[type(error).__name__] += 1
        return None

    epochs, verbose = options["epochs"], options["verbose"]
    callbacks = keras.callbacks.CallbackList(
        options["callbacks"],
        add_history=True,
        add_progbar=verbose != 0,
        verbose=verbose,
        epochs=epochs,
        steps=train.batches.steps,
        model=model,
    )
    shuffler = _shuffler() if options["shuffle"] else None
    model.stop_training = False
    callbacks.on_train_begin()
    logs = None
    for epoch in range(model._initial_epoch or options["initial_epoch"], epochs):
        callbacks.on_epoch_begin(epoch)
        logs = train(shuffler)
        if validate and model._should_eval(epoch, options["validation_freq"]):
            callbacks.on_test_begin()
            validation_logs = validate(None)
            callbacks.on_test_end(validation_logs)
            logs |= {f"val_{name}": value for name, value in validation_logs.items()}
        callbacks.on_epoch_end(epoch, logs)
        if model.stop_training:
            break
    if epochs > 0:
        model.optimizer.finalize_variable_values(model.trainable_weights)
    callbacks.on_train_end(logs=logs)
    return model.history


def _shuffler() -> np.random.Generator:
    """Seeded by TensorFlow, as stock `fit`'s order is, so that `set_random_seed` repeats a run."""
    return np.random.default_rng(int(tf.random.uniform((), maxval=2**62, dtype="int64")))


def evaluate(model: keras.Model, x: Any, y: Any, batch_size: int | None) -> Any:
    """The loss and the metrics, or None. Validation has often traced the graph already."""
    if not (model.compiled and _runs_as_usual(model)):
        return None
    try:
        if not design.plain_chain(model):
            return None
        epoch = Epoch(model, "test_step", batches_of((x, y), batch_size))
    except Exception as error:  # as in `fit`
        declined[type(error).__name__] += 1
        return None
    return model._flatten_metrics_in_order(epoch(None))


def skip_graph_optimizing() -> None:
    """For networks of this course's size, rewriting a graph costs more time than it saves."""
    context.ensure_initialized()
    # By default TensorFlow even wraps each new kind of eager op in a graph, and optimizes that.
    pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(context.context()._handle, False)
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


def predict(model: keras.Model, x: Any) -> np.ndarray | None:
    """Call a plain chain directly. It treats each row alone, so the batches can be large."""
    try:
        table, chain = as_table(x), design.plain_chain(model)
        mixes_rows = any(getattr(layer, "axis", -1) != -1 for layer in chain)  # a strange Softmax
        if mixes_rows or not (chain and design.signature(model, chain)):
            return None
        batches = (table[at : at + DIRECT_ROWS] for at in range(0, len(table), DIRECT_ROWS))
        tensors = (tf.constant(batch.astype(batch_dtype(table))) for batch in batches)
        return np.concatenate([model.predict_step(tensor) for tensor in tensors])
    except Exception as error:  # as in `fit`
        declined[type(error).__name__] += 1
        return None


@contextlib.contextmanager
def frozen_as_first_traced(model: keras.Model) -> Iterator[None]:
    """Stock Keras traces once for each `compile`, so freezing a layer later changes nothing."""
    now = [(part, part._trainable) for part in [*model._flatten_layers(), *model.weights]]
    first = [] if model.run_eagerly else vars(model._compile_config).setdefault("frozen", now)
    changed = [(part, was) for part, was in first if part._trainable != was]
    for part, was in changed:
        part._trainable = was
    try:
        yield
    finally:
        for part, was in changed:
            part._trainable = not was


def _runs_as_usual(model: keras.Model) -> bool:
    return (
        not (model.run_eagerly or model.jit_compile or tf.config.functions_run_eagerly())
        and model.steps_per_execution == 1
        and not (keras.config.max_epochs() or keras.config.max_steps_per_epoch())
        and isinstance(model.optimizer, keras.optimizers.Optimizer)
        and all(
            getattr(getattr(model, name), "__func__", None) is getattr(keras.Model, name)
            for name in OWN_MACHINERY
        )
    )


def _is_covered(model: keras.Model, options: dict[str, Any]) -> bool:
    return (
        all(options[name] is None for name in NOT_COVERED)
        and options["shuffle"] in (True, False)
        and isinstance(options["epochs"], int)
        and _runs_as_usual(model)
        and (
            not model.optimizer.built  # or else it must have been built for this model
            or [*map(id, model.optimizer._trainable_variables)]
            == [*map(id, model.trainable_weights)]
        )
        and all(
            isinstance(callback, keras.callbacks.Callback)
            and all(is_default(getattr(callback, hook)) for hook in BATCH_HOOKS)
            for callback in options["callbacks"]
        )
    )


def parts(options: dict[str, Any]) -> tuple[Any, Any]:
    """What a call of `fit` trains on, and what it validates on."""
    training, validation = (options["x"], options["y"]), options["validation_data"]
    if options["validation_split"] and validation is None:
        return train_validation_split(training, options["validation_split"])
    return training, validation


def _epochs(model: keras.Model, options: dict[str, Any]) -> tuple[Epoch, Epoch | None]:
    (training, validation), size = parts(options), options["batch_size"]
    train = Epoch(model, "train_step", batches_of(training, size))
    if validation is None:
        return train, None
    size = options["validation_batch_size"] or size
    return train, Epoch(model, "test_step", batches_of(validation, size))
