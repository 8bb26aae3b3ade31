"""Wrap `Model.fit` to tell the judge what training really does."""

import contextlib
import functools
import hashlib
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from nncourse.worker.training import fast_loop

MAX_TRACED_VALUES = 500_000  # the rows of a larger table are counted, not kept
MAX_SNAPSHOT_VALUES = 1_000_000
MAX_DATASET_ROWS = 200_000

stock_fit, stock_predict = keras.Model.fit, keras.Model.predict
stock_evaluate = keras.Model.evaluate
FIT_SIGNATURE = inspect.signature(stock_fit)


Report = Callable[[dict[str, Any]], None]
Seen = dict[str, Any]  # the fields of `checks.training.Rows`

snapshots: dict[keras.Model, list[list[np.ndarray]]] = {}  # weights by epoch, in this check


def digest(model: keras.Model) -> str:
    return hashlib.sha1(b"".join(weight.tobytes() for weight in model.get_weights())).hexdigest()


def _size(model: keras.Model) -> int:
    return sum(int(np.prod(weight.shape)) for weight in model.weights)


class Recorder(keras.callbacks.Callback):
    """Goes first among the callbacks, so that it sees the logs before any other can edit them."""

    def __init__(self, trained: keras.Model, report: Report) -> None:
        super().__init__()
        self.trained, self.report = trained, report

    def on_train_begin(self, logs: Any = None) -> None:
        self.size = _size(self.model)
        self.rate = float(self.model.optimizer.learning_rate)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        kept = snapshots.setdefault(self.trained, [])
        if len(kept) < 40 and self.size * (len(kept) + 1) <= MAX_SNAPSHOT_VALUES:
            kept.append(self.model.get_weights())
        scalars = {name: float(value) for name, value in logs.items() if np.ndim(value) == 0}
        self.report(
            {"type": "Epoch", "model": self.trained, "logs": scalars, "learning_rate": self.rate}
            | {"title": f"epoch {epoch + 1}/{self.params['epochs']}"}
        )


def install(use_fast_loop: bool, report: Report) -> None:
    """`report` gets each part of the record as it happens; see `checks.record`."""
    use_fast_loop = use_fast_loop and fast_loop.IS_KNOWN_KERAS
    if use_fast_loop:
        fast_loop.skip_graph_optimizing()

    @functools.wraps(stock_fit)
    def fit(*arguments: Any, **keywords: Any) -> Any:
        try:
            call = FIT_SIGNATURE.bind(*arguments, **keywords)
        except TypeError:
            call = None
        if call is None or not arguments[0].compiled or arguments[0].optimizer is None:
            return stock_fit(*arguments, **keywords)  # for its own error
        call.apply_defaults()
        model = call.arguments.pop("self")
        options = dict(call.arguments)
        before = int(model.optimizer.iterations)
        earlier = getattr(model, "_steps_recorded", before)  # survives a second `compile`
        weights = digest(model) if model.weights and model not in snapshots else ""
        report({"type": "Began", "model": model, "weights": weights, "earlier_steps": earlier})
        callbacks = options["callbacks"]
        if isinstance(callbacks, keras.callbacks.CallbackList):
            callbacks = callbacks.callbacks
        options["callbacks"] = [Recorder(model, report), *keras.tree.flatten(callbacks or [])]

        with fast_loop.frozen_as_first_traced(model) if use_fast_loop else contextlib.nullcontext():
            history = fast_loop.fit(model, options) if use_fast_loop else None
            if history is None:
                history = stock_fit(model, **options)
        steps = int(model.optimizer.iterations) - before
        model._steps_recorded = earlier + steps
        counts = {"steps": steps, "epochs": len(history.epoch), "parameters": _size(model)}
        report({"type": "Ended", "model": model, "rows": _rows_of(options)} | counts)
        return history

    @functools.wraps(stock_predict)
    def predict(model: keras.Model, *arguments: Any, **keywords: Any) -> Any:
        if use_fast_loop and len(arguments) == 1 and keywords.keys() <= {"verbose", "batch_size"}:
            outputs = fast_loop.predict(model, *arguments)
            if outputs is not None:
                return outputs
        return stock_predict(model, *arguments, **keywords)

    @functools.wraps(stock_evaluate)
    def evaluate(model: keras.Model, *arguments: Any, **keywords: Any) -> Any:
        if use_fast_loop and len(arguments) == 2 and keywords.keys() <= {"verbose", "batch_size"}:
            scores = fast_loop.evaluate(model, *arguments, keywords.get("batch_size"))
            if scores is not None:
                return scores
        return stock_evaluate(model, *arguments, **keywords)

    keras.Model.fit, keras.Model.predict, keras.Model.evaluate = fit, predict, evaluate


def _seen(count: int, batch_size: int, x: Any = None, y: Any = None) -> Seen:
    return {"count": count, "batch_size": batch_size, "x": x, "y": y}


def _rows_of(options: dict[str, Any]) -> tuple[Seen | None, Seen | None]:
    training, validation = fast_loop.parts(options)
    if not isinstance(validation, tuple | list):
        validation = (validation, None)
    size, steps = options["batch_size"], options["steps_per_epoch"]
    return (
        _rows(training[0], training[1], size, steps),
        _rows(validation[0], validation[1], size, options["validation_steps"]),
    )


def _rows(x: Any, y: Any, batch_size: int | None, steps: int | None) -> Seen | None:
    if isinstance(x, tf.data.Dataset | keras.utils.PyDataset):
        batches = x if isinstance(x, tf.data.Dataset) else (x[i] for i in range(len(x)))
        return _rows_in_batches(itertools.islice(batches, steps))
    if y is None:
        return None
    x, y = keras.tree.flatten(x)[0], np.asarray(keras.tree.flatten(y)[0])
    size = batch_size or (-(-len(y) // steps) if steps else 32)
    is_small = np.prod(np.shape(x)) <= MAX_TRACED_VALUES
    seen = _seen(len(y), size, np.asarray(x), y) if is_small else _seen(len(y), size)
    first = np.asarray(x[:100])
    return seen | {
        "largest": float(np.abs(first).max(initial=0)) if first.dtype.kind == "f" else 0.0
    }


def _rows_in_batches(batches: Any) -> Seen | None:
    xs, ys, count, largest, values = [], [], 0, 0, 0
    for batch in batches:
        x, y = (keras.tree.flatten(part)[0] for part in batch[:2])
        count, largest, values = count + len(y), max(largest, len(y)), values + np.prod(x.shape)
        if values <= MAX_TRACED_VALUES:
            xs.append(np.asarray(x))
            ys.append(np.asarray(y))
        if count > MAX_DATASET_ROWS:
            break
    if count and values <= MAX_TRACED_VALUES:
        return _seen(count, largest, np.concatenate(xs), np.concatenate(ys))
    return _seen(count, largest)
