"""Recognise models that compute the same function of their variables, and so can share a graph."""

import json
from typing import Any

import keras
from keras import layers

PLAIN_LAYERS = (layers.Dense, layers.Dropout, layers.Activation, layers.ReLU, layers.Softmax)
FUNCTIONAL = keras.src.models.Functional


def plain_chain(model: keras.Model) -> list[keras.Layer]:
    """The layers of a model that is only Keras's own layers, one after another; else nothing."""
    if type(model) is keras.Sequential:
        chain = model.layers
    elif type(model) is FUNCTIONAL and len(model.inputs) == len(model.outputs) == 1:
        chain = model.operations[1:]
        calls = [node for layer in chain for node in layer._inbound_nodes]
        keywords = [value for call in calls for value in call.arguments.kwargs.values()]
        if len(calls) != len(chain) or any(v is not None and v is not False for v in keywords):
            return []  # a layer is used twice, or with arguments such as `training=True`
    else:
        return []
    is_plain = (
        all(type(layer) in PLAIN_LAYERS for layer in chain)
        and len(set(map(id, chain))) == len(chain)
        and not any(_has_replaced_method(part) for part in [model, model.optimizer, *chain])
        and all(spec.dtype == "float32" for spec in model.inputs)
    )
    return chain if is_plain else []


def signature(model: keras.Model, chain: list[keras.Layer]) -> str | None:
    """All that the graph depends on, or None if the student's own code is part of it."""
    # Not the last `compile`'s arguments: one without metrics keeps those of the one before.
    loss, metrics = model._compile_loss, model._compile_metrics
    parts = [
        [(layer, layer.activity_regularizer, layer.trainable) for layer in chain],
        [spec.shape for spec in model.inputs],
        # What a layer's config says of these can differ from what its variables were given.
        [(list(v.shape), v.trainable, v.regularizer, v.constraint) for v in model.variables],
        loss and [loss._user_loss, loss._user_loss_weights],
        metrics and [metrics._user_metrics, metrics._user_weighted_metrics],
        [model.optimizer, model.activity_regularizer],
        [list(variable.shape) for variable in model.optimizer.variables],
    ]
    try:
        return json.dumps(parts, default=_describe)
    except TypeError:
        return None


def _describe(part: Any) -> Any:
    owner = part if hasattr(part, "__qualname__") else type(part)
    if not owner.__module__.startswith("keras.") or "<" in owner.__qualname__:
        raise TypeError("not Keras's own")
    if owner is part:
        return owner.__module__, owner.__qualname__
    if not hasattr(part, "get_config"):
        raise TypeError("nothing describes it")
    config = part.get_config()
    if isinstance(part, keras.Layer | keras.optimizers.Optimizer):
        del config["name"]
    # A config gives only the name of a function, which may be the student's.
    functions = [getattr(part, name, None) for name in ("activation", "fn", "_fn")]
    schedule = getattr(part, "_learning_rate", None)
    return owner.__qualname__, config, functions, schedule if callable(schedule) else None


def _has_replaced_method(part: Any) -> bool:
    steps = ("call", "train_step", "test_step", "compute_loss", "compute_metrics", "update_step")
    return any(name in vars(part) for name in steps) or bool(
        getattr(part, "_exclude_from_weight_decay", None)
    )
