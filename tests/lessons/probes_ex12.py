"""Code that the convnet checks run in the worker."""

import contextlib

import numpy as np

from nncourse import datasets
from nncourse.checks import probes


def prepared(images):
    return np.divide(images[..., None], 255, dtype="float32")


def training_images(count):
    return prepared(datasets.load_fashion()[0][0][:count])


def scores(model, images):
    """Small batches keep the maps of a wide model in little memory."""
    starts = range(0, len(images), 250)
    return np.concatenate([probes.outputs(model, prepared(images[at : at + 250])) for at in starts])


def refusal(model, images):
    """Why the model cannot take these images; empty if it can."""
    try:
        scores(model, images)
    except ValueError as error:
        return str(error)
    return ""


def size(model):
    return model.count_params()


def learnable(model):
    """Trainable weights and frozen kernels, but not running means and the like."""
    return [weight for weight in model.weights if weight.trainable or weight.ndim > 1]


def has_trained_weights(model, trained, images):
    """True too of a part of a trained model, a model round one, or a copy from any epoch."""
    known = {weight.numpy().tobytes() for other in trained for weight in other.weights}
    if all(weight.numpy().tobytes() in known for weight in learnable(model)):
        return True
    now = scores(model, images)
    return any(
        then.shape == now.shape and np.allclose(then, now, atol=1e-4)
        for other in trained
        if not refusal(other, images)
        for then in probes.outputs_by_epoch(other, prepared(images))
    )


def scores_by_epoch(model, images):
    return probes.outputs_by_epoch(model, prepared(images))


def scores_with_random_weights(model, images, rng):
    kept = model.get_weights()
    for weight in learnable(model):
        weight.assign(rng.normal(0, 0.1, weight.shape))
    found = scores(model, images)
    model.set_weights(kept)
    return found


def loss_expects_probabilities(model):
    """Whether the compiled loss is -log of the right class's output, for either kind of label."""
    import keras

    if not model.compiled:
        return False
    given = np.full((2, 10), 0.1, "float32")
    given[:, :2] = 0.15, 0.05
    for targets in (np.zeros(2), np.eye(10)[[0, 0]]):
        with contextlib.suppress(Exception):  # a loss refuses the other kind in many ways
            pair = [keras.ops.convert_to_tensor(part, "float32") for part in (targets, given)]
            if np.isclose(float(model._compile_loss(*pair)), -np.log(0.15), atol=1e-3):
                return True
    return False
