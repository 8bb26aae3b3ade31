"""Code that the regularization checks run in the worker."""

from functools import cache

import numpy as np

from nncourse import datasets

DIMENSION = 10000
TRAINING_REVIEWS, VALIDATION_REVIEWS = 4000, 2000


@cache
def _reviews():
    return datasets.load_imdb_vectors(DIMENSION, TRAINING_REVIEWS + VALIDATION_REVIEWS)[0]


def validation_curve(model):
    """Train with RMSprop. Return the validation loss after each epoch, without the penalty."""
    import keras

    curve = []

    def note_loss(epoch, logs):
        curve.append(logs["val_loss"] - float(sum(model.losses)))

    x, y = _reviews()
    model.compile("rmsprop", model.loss)
    model.fit(
        x[:TRAINING_REVIEWS],
        y[:TRAINING_REVIEWS],
        batch_size=128,
        epochs=20,
        validation_data=(x[TRAINING_REVIEWS:], y[TRAINING_REVIEWS:]),
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=note_loss)],
        verbose=0,
    )
    return curve


def scripted_model(inputs, losses, steps_per_epoch):
    """A model that really trains, but whose validation losses are these, so no luck is involved."""
    import keras
    from keras import ops

    class Scripted(keras.Sequential):
        def compute_loss(self, x=None, y=None, y_pred=None, sample_weight=None, training=True):
            if training:
                return super().compute_loss(x, y, y_pred, sample_weight)
            epoch = ops.cast(self.optimizer.iterations, "int32") // steps_per_epoch
            return ops.take(np.float32(losses), ops.clip(epoch, 1, len(losses)) - 1)

    model = Scripted([keras.Input((inputs,)), keras.layers.Dense(1, "sigmoid")])
    model.compile("rmsprop", "binary_crossentropy", metrics=["accuracy"])
    return model
