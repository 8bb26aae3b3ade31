"""Wrong and unusual answers for the regularization lesson."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, regularizers
from keras.callbacks import EarlyStopping

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "dropout: rng.random(a.shape) >= rate -> rng.random(a.shape) > rate": (
        "A draw all but never equals the rate."
    ),
    "build_model: model.compile(optimizer='rmsprop', loss='binary_crossentropy', "
    "metrics=['accuracy']) -> model.compile(loss='binary_crossentropy', metrics=['accuracy'])": (
        "RMSprop is the default optimizer."
    ),
}


def hidden(units, l2, **more):
    return layers.Dense(units, "relu", kernel_regularizer=regularizers.l2(l2), **more)


def compiled(model):
    model.compile("rmsprop", "binary_crossentropy", metrics=["acc"])
    return model


def network(*parts):
    return compiled(keras.Sequential([*parts, layers.Dense(1, "sigmoid")]))


def block(units, l2, rate, **more):
    return keras.Sequential([hidden(units, l2, **more), layers.Dropout(rate)])


def fit(model, x, y, x_val, y_val, *callbacks, epochs=30):
    return model.fit(x, y, 128, epochs, callbacks=list(callbacks), validation_data=(x_val, y_val))


@wrong("count_parameters", "leaves out the biases")
def no_biases(dimension, units):
    return dimension * units + units * units + units


@right("count_parameters")
def layer_by_layer(dimension, units):
    sizes = np.array([dimension, units, units, 1])
    return (sizes[:-1] + 1) @ sizes[1:]


@wrong("l1_penalty", "cancelled")
def no_absolute_value(weights, strength):
    return strength * sum(array.sum() for array in weights)


@wrong("l1_penalty", "inside the loop")
def early_return(weights, strength):
    for array in weights:
        return strength * np.abs(array).sum()


@right("l1_penalty")
def by_keras(weights, strength):
    return sum(regularizers.L1(strength)(array.astype("float32")) for array in weights)


@wrong("l2_penalty", "a half")
def halved(weights, strength):
    return reference(weights, strength) / 2


@wrong("l2_penalty", "square root")
def norms(weights, strength):
    return strength * sum(np.linalg.norm(array) for array in weights)


@wrong("l2_penalty", "is a sum")
def means(weights, strength):
    return strength * sum(np.mean(array**2) for array in weights)


@right("l2_penalty")
def loops(weights, strength):
    return sum(strength * float(w) * float(w) for array in weights for w in array.flat)


@wrong("dropout", "not the share kept")
def rate_is_kept(a, rate, rng, training):
    return a * (rng.random(a.shape) < rate) / (1 - rate) if training else a


@wrong("dropout", "not scaled up")
def no_rescaling(a, rate, rng, training):
    return a * (rng.random(a.shape) >= rate) if training else a * (1 - rate)


@wrong("dropout", "outside training")
def always_on(a, rate, rng, training):
    return reference(a, rate, rng, True)


@wrong("dropout", "dropped together")
def one_mask_for_all_rows(a, rate, rng, training):
    return a * reference(np.ones(a.shape[-1]), rate, rng, training)


@wrong("dropout", "Draw only from `rng`")
def global_randomness(a, rate, rng, training):
    return reference(a, rate, np.random, training)


@wrong("dropout", "no fixed seed")
def own_seed(a, rate, rng, training):
    return reference(a, rate, np.random.default_rng(0), training)


@wrong("dropout", "changed an argument")
def in_place(a, rate, rng, training):
    a *= reference(np.ones(a.shape), rate, rng, training)
    return a


@right("dropout")
def binomial_in_float32(a, rate, rng, training):
    mask = rng.binomial(1, 1 - rate, a.shape) / (1 - rate) if training else 1
    return (a * mask).astype("float32")


@right("dropout")
def element_by_element(a, rate, rng, training):
    result = a.copy()
    for index in np.ndindex(a.shape) if training else ():
        result[index] = 0 if rng.uniform() < rate else a[index] / (1 - rate)
    return result


@wrong("build_model", "set afterwards")
def regularizer_set_after_building(dimension, units=16, l2=0.0, dropout_rate=0.0):
    model = reference(dimension, units, 0.0, dropout_rate)
    for layer in model.layers[:3:2]:
        layer.kernel_regularizer = regularizers.L2(l2)
    return model


@wrong("build_model", "second hidden layer has no penalty")
def one_penalty(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return network(block(units, l2, dropout_rate), block(units, 0.0, dropout_rate))


@wrong("build_model", "always 0.001")
def strength_hard_coded(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return reference(dimension, units, 0.001 if l2 else 0.0, dropout_rate)


@wrong("build_model", "on nothing else")
def biases_too(dimension, units=16, l2=0.0, dropout_rate=0.0):
    more = {"bias_regularizer": regularizers.L2(l2)}
    return network(*(block(units, l2, dropout_rate, **more) for _ in range(2)))


@wrong("build_model", "expected 5, 5, 1")
def units_ignored(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return reference(dimension, 16, l2, dropout_rate)


@wrong("build_model", "after the output")
def dropout_after_the_output(dimension, units=16, l2=0.0, dropout_rate=0.0):
    model = reference(dimension, units, l2, dropout_rate)
    model.add(layers.Dropout(dropout_rate))
    return compiled(model)


@wrong("build_model", "on the inputs")
def dropout_before_each_layer(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return network(layers.Dropout(dropout_rate), block(units, l2, dropout_rate), hidden(units, l2))


@wrong("build_model", "nothing is dropped")
def dropout_never_wired_in(dimension, units=16, l2=0.0, dropout_rate=0.0):
    x = inputs = keras.Input((dimension,))
    for _ in range(2):
        x = hidden(units, l2)(x)
        layers.Dropout(dropout_rate)(x)
    return compiled(keras.Model(inputs, layers.Dense(1, "sigmoid")(x)))


@wrong("build_model", "outside training")
def dropout_always_on(dimension, units=16, l2=0.0, dropout_rate=0.0):
    class Always(layers.Dropout):
        def call(self, x):
            return super().call(x, training=True)

    return network(*(part for _ in range(2) for part in (hidden(units, l2), Always(dropout_rate))))


@wrong("build_model", "outside training")
def training_forced(dimension, units=16, l2=0.0, dropout_rate=0.0):
    class Network(keras.Model):
        def __init__(self):
            super().__init__()
            self.inner = reference(dimension, units, l2, dropout_rate)

        def call(self, x):
            return self.inner(x, training=True)

    return compiled(Network())


@wrong("build_model", "loses 50%")
def rate_hard_coded(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return reference(dimension, units, l2, 0.5 if dropout_rate else 0.0)


@wrong("build_model", "nothing is dropped")
def one_or_the_other(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return reference(dimension, units, l2, 0.0 if l2 else dropout_rate)


@wrong("build_model", "usual starting weights", training=True)
def huge_starting_weights(dimension, units=16, l2=0.0, dropout_rate=0.0):
    starts = [keras.initializers.RandomNormal(stddev=1.0) for _ in range(2)]
    return network(*(block(units, l2, dropout_rate, kernel_initializer=s) for s in starts))


@right("build_model")
def nested_and_unbuilt(dimension, units=16, l2=0.0, dropout_rate=0.0):
    return network(block(units, l2, dropout_rate), block(units, l2, dropout_rate))


@right("build_model")
def functional_logits_with_adam(dimension, units=16, l2=0.0, dropout_rate=0.0):
    x = inputs = keras.Input((dimension,))
    for _ in range(2):
        x = layers.Dense(units, kernel_regularizer=regularizers.L1L2(l2=l2) if l2 else None)(x)
        x = layers.ReLU()(layers.Dropout(dropout_rate)(x) if dropout_rate else x)
    model = keras.Model(inputs, layers.Dense(1)(x))
    metrics = [keras.metrics.BinaryAccuracy(threshold=0.0)]
    model.compile("adam", keras.losses.BinaryCrossentropy(from_logits=True), metrics=metrics)
    return model


@right("build_model")
def subclassed_with_one_dropout_layer(dimension, units=16, l2=0.0, dropout_rate=0.0):
    class Network(keras.Model):
        def __init__(self):
            super().__init__()
            self.last, self.drop = layers.Dense(1, "sigmoid"), layers.Dropout(dropout_rate)
            self.first, self.second = hidden(units, l2), hidden(units, l2)

        def call(self, x, training=None):
            return self.last(self.drop(self.second(self.drop(self.first(x)))))

    return compiled(Network())


@wrong("build_model", "needs a `training` argument")
def subclass_never_told_that_it_trains(dimension, units=16, l2=0.0, dropout_rate=0.0):
    class Network(keras.Model):
        def __init__(self):
            super().__init__()
            self.inner = reference(dimension, units, l2, dropout_rate)

        def call(self, x):
            return self.inner(x)

    return compiled(Network())


@wrong("train_with_early_stopping", "restore the best weights")
def not_restored(model, x, y, x_val, y_val, patience):
    return fit(model, x, y, x_val, y_val, EarlyStopping(patience=patience))


@wrong("train_with_early_stopping", "given to `fit`")
def callback_never_passed(model, x, y, x_val, y_val, patience):
    stop = EarlyStopping(patience=patience, restore_best_weights=True)
    return fit(model, x, y, x_val, y_val)


@wrong("train_with_early_stopping", "watch 'val_loss'")
def watches_accuracy(model, x, y, x_val, y_val, patience):
    stop = EarlyStopping("val_accuracy", patience=patience, restore_best_weights=True)
    return fit(model, x, y, x_val, y_val, stop)


@wrong("train_with_early_stopping", "exactly `patience`")
def patience_hard_coded(model, x, y, x_val, y_val, patience):
    return reference(model, x, y, x_val, y_val, 3)


@wrong("train_with_early_stopping", "limit is 30")
def no_limit(model, x, y, x_val, y_val, patience):
    stop = EarlyStopping(patience=patience, restore_best_weights=True)
    return fit(model, x, y, x_val, y_val, stop, epochs=100)


@wrong("train_with_early_stopping", "History of the whole run")
def history_cut_at_the_best(model, x, y, x_val, y_val, patience):
    history = reference(model, x, y, x_val, y_val, patience)
    history.history = {name: values[:-patience] for name, values in history.history.items()}
    return history


@wrong("train_with_early_stopping", "never trained")
def made_up_history(model, x, y, x_val, y_val, patience):
    history = keras.callbacks.History()
    history.history = {"loss": [0.5] * (patience + 1), "val_loss": [0.4] * (patience + 1)}
    return history


@right("train_with_early_stopping")
def own_loop(model, x, y, x_val, y_val, patience):
    curves, best = {}, 0
    for epoch in range(30):
        history = fit(model, x, y, x_val, y_val, epochs=1)
        for name, values in history.history.items():
            curves.setdefault(name, []).extend(values)
        if np.argmin(curves["val_loss"]) == epoch:
            best, weights = epoch, model.get_weights()
        if epoch - best == patience:
            break
    model.set_weights(weights)
    history.history = curves
    return history


@right("train_with_early_stopping")
def checkpoint_and_tf_data(model, x, y, x_val, y_val, patience):
    rows = tf.data.Dataset.from_tensor_slices((x, y)).shuffle(1000).batch(128)
    save = keras.callbacks.ModelCheckpoint("best.keras", save_best_only=True)
    callbacks = [save, EarlyStopping(patience=patience)]
    history = model.fit(rows, epochs=30, validation_data=(x_val, y_val), callbacks=callbacks)
    model.load_weights("best.keras")
    return history


@wrong("dropout", "same number")
def fixed_count(a, rate, rng, training):
    kept = rng.permutation(a.size).reshape(a.shape) >= rate * a.size
    return a * kept / (1 - rate) if training else a


@wrong("with_a_strong_penalty", "shrinks both")
def more_is_better():
    return "a"


@wrong("with_a_strong_penalty", "every gradient")
def not_counted():
    return "b"


@right("with_a_strong_penalty")
def as_a_capital():
    return "C"


@wrong("weights_under_l1", "acts in every step")
def too_weak():
    return "a"


@wrong("weights_under_l1", "telling words")
def all_vanish():
    return "c"


@right("weights_under_l1")
def with_its_bracket():
    return "b)"


@wrong("what_lowers_the_best_loss", "nothing new")
def the_penalty():
    return "b"


@wrong("what_lowers_the_best_loss", "best epoch later")
def the_dropout():
    return "c"


@right("what_lowers_the_best_loss")
def in_brackets():
    return "(a)"
