"""General probes: functions that run in the worker and say what a Keras model does.

The judge imports this module only to name them, so Keras is imported inside each.
"""

import contextlib
from typing import Any

import numpy as np

ROWS_PER_CALL = 1000


def is_model(value: Any) -> bool:
    import keras

    return isinstance(value, keras.Model)


def is_from_old_keras(value: Any) -> bool:
    return any(
        kind.__module__.startswith("tensorflow.python.keras") for kind in type(value).__mro__
    )


def is_method(owner: Any, name: str) -> bool:
    return callable(getattr(type(owner), name, None))


def attribute(owner: Any, name: str) -> Any:
    return getattr(owner, name)


def outputs(model: Any, x: np.ndarray, training: bool = False) -> np.ndarray:
    # As in `fit`, a model whose `call` has no `training` argument never hears that it trains.
    training = training and model._call_has_training_arg
    chunks = (x[at : at + ROWS_PER_CALL] for at in range(0, len(x), ROWS_PER_CALL))
    return np.concatenate([model(chunk.astype("float32"), training=training) for chunk in chunks])


def rows_of(load: Any, part: int, start: int, stop: int | None) -> np.ndarray:
    return load()[part][start:stop]


def weights(model: Any) -> list[np.ndarray]:
    return model.get_weights()


def set_weights(model: Any, values: list[np.ndarray]) -> None:
    model.set_weights(values)


def survey(model: Any, x: np.ndarray) -> dict[str, Any]:
    """How a model is set up. Calling it on `x` builds it, if it was not built."""
    import keras

    try:
        shape = outputs(model, x).shape
    except ValueError as error:
        return {"refusal": str(error)}
    optimizer = getattr(model, "optimizer", None) if model.compiled else None
    kinds = {"RMSprop": keras.optimizers.RMSprop, "Adam": keras.optimizers.Adam}
    families = [name for name, kind in kinds.items() if isinstance(optimizer, kind)]
    return {
        "output_shape": shape,
        "parameters": model.count_params(),
        "weight_shapes": [tuple(weight.shape) for weight in model.weights],
        "all_trainable": len(model.trainable_weights) == len(model.weights),
        "constrained": any(weight.constraint for weight in model.weights),
        "compiled": optimizer is not None and getattr(model, "loss", None) is not None,
        "optimizer": families[0] if families else type(optimizer).__name__,
        "learning_rate": float(optimizer.learning_rate) if optimizer else 0.0,
        "weight_decay": float(optimizer and optimizer.weight_decay or 0),
        "steps": int(optimizer.iterations) if optimizer else 0,
        "spreads": [float(np.ptp(w)) for w in model.get_weights() if w.ndim >= 2 and w.size > 1],
    }


def has_gradients(model: Any, x: np.ndarray) -> bool:
    """Whether the output can be traced back to every trainable weight."""
    import tensorflow as tf

    with tf.GradientTape() as tape:
        output = tf.convert_to_tensor(model(x.astype("float32")))
    found = tape.gradient(output, [weight.value for weight in model.trainable_weights])
    return all(gradient is not None for gradient in found)


def shares_state(first: Any, second: Any) -> bool:
    optimizers = [getattr(model, "optimizer", None) for model in (first, second)]
    return (optimizers[0] is not None and optimizers[0] is optimizers[1]) or bool(
        {*map(id, first.weights)} & {*map(id, second.weights)}
    )


def penalty(model: Any, x: np.ndarray) -> float:
    """What training adds to the loss."""
    model(x.astype("float32"), training=True)
    return float(sum(float(term) for term in model.losses))


def loss_on(model: Any, targets: np.ndarray, predictions: np.ndarray) -> float | None:
    """The compiled loss on fixed numbers, without penalties; None if it wants class numbers."""
    import keras

    given = [keras.ops.convert_to_tensor(part, "float32") for part in (targets, predictions)]
    try:
        return float(model._compile_loss(*given))
    except ValueError:
        with contextlib.suppress(ValueError):
            model._compile_loss(keras.ops.argmax(given[0], axis=1), given[1])
            return None
        raise


def metrics_on(model: Any, targets: np.ndarray, predictions: np.ndarray) -> dict[str, float]:
    """The compiled metrics on fixed numbers. One that refuses their shapes gives nothing."""
    import keras

    if model._compile_metrics is None:
        return {}
    given = [keras.ops.convert_to_tensor(part, "float32") for part in (targets, predictions)]
    try:
        model._compile_metrics.update_state(*given)
        results = model._compile_metrics.result()
    except Exception:
        return {}
    model.reset_metrics()
    return {name: float(value) for name, value in results.items() if np.ndim(value) == 0}


def history_of(value: Any) -> Any:
    return getattr(value, "history", None)


def weights_digest(model: Any) -> str:
    """Comparable with the `first_weights` of a training run."""
    from nncourse.worker.training import recorder

    return recorder.digest(model)


def loss_now(model: Any, x: np.ndarray, y: np.ndarray) -> float | None:
    """The loss of the model's present predictions, as validation would measure it."""
    import keras

    with contextlib.suppress(ValueError, TypeError):  # other checks say what is wrong with it
        given = [keras.ops.convert_to_tensor(part, "float32") for part in (x, y)]
        return float(model.compute_loss(*given, model(given[0], training=False), training=False))
    return None


def outputs_by_epoch(model: Any, x: np.ndarray) -> list[np.ndarray]:
    """What a small model predicted after each of its first 40 epochs in this check."""
    from nncourse.worker.training import recorder

    present, found = model.get_weights(), []
    for snapshot in recorder.snapshots.get(model, []):
        model.set_weights(snapshot)
        found.append(outputs(model, x))
    model.set_weights(present)
    return found
