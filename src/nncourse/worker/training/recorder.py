"""Wrap `Model.fit` to record what training really did."""

import functools
import hashlib
import inspect
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from nncourse.worker.training import fast_loop

MAX_TRACED_VALUES = 500_000  # the rows of a larger table are counted, not kept
MAX_SNAPSHOT_VALUES = 1_000_000
MAX_DATASET_ROWS = 200_000
PROGRESS_SECONDS = 0.25

stock_fit, stock_predict = keras.Model.fit, keras.Model.predict
FIT_SIGNATURE = inspect.signature(stock_fit)


@dataclass
class Rows:
    count: int
    batch_size: int
    x: np.ndarray | None
    y: np.ndarray | None


@dataclass
class Run:
    """All the fits of one model during one check."""

    model: keras.Model
    first_weights: str
    earlier_steps: int  # updates that the model had had before this run
    fits: list[tuple[Rows | None, Rows | None]] = field(default_factory=list)
    history: dict[str, list[float]] = field(default_factory=dict)
    epochs: int = 0
    steps: int = 0
    learning_rates: set[float] = field(default_factory=set)
    weights_by_epoch: list[list[np.ndarray]] = field(default_factory=list)


runs: list[Run] = []


def digest(model: keras.Model) -> str:
    return hashlib.sha1(b"".join(weight.tobytes() for weight in model.get_weights())).hexdigest()


class Recorder(keras.callbacks.Callback):
    """Goes first among the callbacks, so that it sees the logs before any other can edit them."""

    def __init__(self, run: Run, report: Callable[[str], None]) -> None:
        super().__init__()
        self.run, self.report = run, report
        self.reported = 0.0

    def on_train_begin(self, logs: Any = None) -> None:
        self.size = sum(int(np.prod(weight.shape)) for weight in self.model.weights)
        self.run.learning_rates.add(float(self.model.optimizer.learning_rate))

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        run = self.run
        run.epochs += 1
        for name, value in logs.items():
            if np.ndim(value) == 0:
                run.history.setdefault(name, []).append(float(value))
        if run.epochs <= 40 and self.size * run.epochs <= MAX_SNAPSHOT_VALUES:
            run.weights_by_epoch.append(self.model.get_weights())
        if time.monotonic() - self.reported > PROGRESS_SECONDS:
            self.reported = time.monotonic()
            self.report(
                f"epoch {epoch + 1}/{self.params['epochs']}, loss {logs.get('loss', 0):.3f}"
            )


def install(use_fast_loop: bool, report: Callable[[str], None]) -> None:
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
        run, steps = _run_of(model), int(model.optimizer.iterations)
        callbacks = options["callbacks"]
        if isinstance(callbacks, keras.callbacks.CallbackList):
            callbacks = callbacks.callbacks
        options["callbacks"] = [Recorder(run, report), *keras.tree.flatten(callbacks or [])]

        history = fast_loop.fit(model, options) if use_fast_loop else None
        if history is None:
            history = stock_fit(model, **options)
        run.steps += int(model.optimizer.iterations) - steps
        run.fits.append(_rows_of(options))
        model._steps_recorded = run.earlier_steps + run.steps  # survives a second `compile`
        return history

    @functools.wraps(stock_predict)
    def predict(model: keras.Model, *arguments: Any, **keywords: Any) -> Any:
        if use_fast_loop and len(arguments) == 1 and keywords.keys() <= {"verbose", "batch_size"}:
            outputs = fast_loop.predict(model, *arguments, keywords.get("batch_size") or 32)
            if outputs is not None:
                return outputs
        return stock_predict(model, *arguments, **keywords)

    keras.Model.fit, keras.Model.predict = fit, predict


def _run_of(model: keras.Model) -> Run:
    for run in runs:
        if run.model is model:
            return run
    earlier = getattr(model, "_steps_recorded", int(model.optimizer.iterations))
    runs.append(Run(model, digest(model) if model.weights else "", earlier))
    return runs[-1]


def _rows_of(options: dict[str, Any]) -> tuple[Rows | None, Rows | None]:
    training, validation = fast_loop.parts(options)
    if not isinstance(validation, tuple | list):
        validation = (validation, None)
    size, steps = options["batch_size"], options["steps_per_epoch"]
    return (
        _rows(training[0], training[1], size, steps),
        _rows(validation[0], validation[1], size, options["validation_steps"]),
    )


def _rows(x: Any, y: Any, batch_size: int | None, steps: int | None) -> Rows | None:
    if isinstance(x, tf.data.Dataset | keras.utils.PyDataset):
        batches = x if isinstance(x, tf.data.Dataset) else (x[i] for i in range(len(x)))
        return _rows_in_batches(itertools.islice(batches, steps))
    if y is None:
        return None
    x, y = keras.tree.flatten(x)[0], np.asarray(keras.tree.flatten(y)[0])
    size = batch_size or (-(-len(y) // steps) if steps else 32)
    is_small = np.prod(np.shape(x)) <= MAX_TRACED_VALUES
    return Rows(len(y), size, np.array(x) if is_small else None, y.copy() if is_small else None)


def _rows_in_batches(batches: Any) -> Rows | None:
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
        return Rows(count, largest, np.concatenate(xs), np.concatenate(ys))
    return Rows(count, largest, None, None)
