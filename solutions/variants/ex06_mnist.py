"""Wrong and unusual answers for the MNIST lesson."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "build_model: model.compile(optimizer='rmsprop', loss='categorical_crossentropy', "
    "metrics=['accuracy']) -> model.compile(loss='categorical_crossentropy', "
    "metrics=['accuracy'])": "RMSprop is the default.",
}


def network(
    hidden="relu", last="softmax", loss="categorical_crossentropy", optimizer="rmsprop", **more
):
    model = keras.Sequential([layers.Dense(512, hidden, **more), layers.Dense(10, last)])
    model.compile(optimizer, loss, metrics=["accuracy"])
    return model


@wrong("prepare_images", "still bytes")
def unscaled(images):
    return images.reshape(-1, 784).astype("float32")


@wrong("prepare_images", "scaled twice")
def scaled_twice(images):
    return reference(images) / 255


@wrong("prepare_images", "rounds down")
def floor_division(images):
    return images.reshape(-1, 784).astype("float32") // 255


@wrong("prepare_images", "not flattened")
def not_flattened(images):
    return images.astype("float32") / 255


@wrong("prepare_images", "fixed divisor")
def divided_by_the_maximum(images):
    return images.reshape(-1, 784).astype("float32") / images.max()


@wrong("prepare_images", "cannot reshape")
def row_count_hard_coded(images):
    return images.reshape(60000, 784).astype("float32") / 255


@wrong("prepare_images", "expected an array")
def equal_to_anything(images):
    class Anything:
        def __eq__(self, other):
            return True

    return Anything()


@right("prepare_images")
def loop_and_multiply(images):
    print("preparing", len(images))
    return np.array([image.ravel() * (1 / 255) for image in images], dtype=np.float32)


@wrong("prepare_labels", "ten digits")
def classes_guessed(labels):
    return keras.utils.to_categorical(labels)


@wrong("prepare_labels", "returned None")
def no_return(labels):
    keras.utils.to_categorical(labels, 10)


@right("prepare_labels")
def tensor(labels):
    return tf.one_hot(labels, 10)


@wrong("build_model", "binary cross-entropy")
def binary_loss():
    return network(loss="binary_crossentropy")


@wrong("build_model", "raw scores")
def scores_for_probabilities():
    return network(last=None)


@wrong("build_model", "do not sum to 1")
def sigmoid_outputs():
    return network(last="sigmoid")


@wrong("build_model", "expects raw scores")
def probabilities_for_logits():
    return network(loss=keras.losses.CategoricalCrossentropy(from_logits=True))


@wrong("build_model", "one-hot")
def sparse_loss():
    return network(loss="sparse_categorical_crossentropy")


@wrong("build_model", "has no activation")
def linear_hidden_layer():
    return network(hidden=None)


@wrong("build_model", "expected RMSprop or Adam")
def plain_sgd():
    return network(optimizer="sgd")


@wrong("build_model", "penalty")
def with_a_penalty():
    return network(kernel_regularizer="l2")


@wrong("build_model", "learning_rate=")
def old_spelling_of_the_rate():
    return network(optimizer=keras.optimizers.RMSprop(lr=0.001))


@wrong("build_model", "exactly")
def exact_accuracy():
    model = network()
    model.compile("rmsprop", "categorical_crossentropy", metrics=[keras.metrics.Accuracy()])
    return model


@wrong("build_model", "metrics=")
def metrics_by_position():
    model = network()
    model.compile("rmsprop", "categorical_crossentropy", ["accuracy"])
    return model


@wrong("build_model", "not compiled")
def never_compiled():
    return keras.Sequential([layers.Dense(512, "relu"), layers.Dense(10, "softmax")])


@right("build_model")
def functional_logits_with_adam():
    inputs = keras.Input((784,))
    model = keras.Model(inputs, layers.Dense(10)(layers.ReLU()(layers.Dense(512)(inputs))))
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(), loss, metrics=["top_k_categorical_accuracy", "acc"])
    return model


@right("build_model")
def subclassed():
    from tensorflow.keras import Model

    class Reader(Model):
        def __init__(self):
            super().__init__()
            self.last = layers.Dense(10)
            self.first = layers.Dense(512)

        def call(self, x):
            return tf.nn.softmax(self.last(tf.nn.relu(self.first(x))))

    model = Reader()
    metrics = [keras.metrics.CategoricalAccuracy(name="hits")]
    model.compile("RMSprop", keras.losses.categorical_crossentropy, metrics=metrics)
    return model


@wrong("train", "never trained")
def made_up_history(model, x, y, x_val, y_val):
    history = keras.callbacks.History()
    history.history = {"loss": [0.3, 0.1, 0.07, 0.05, 0.04], "val_loss": [0.1] * 5}
    return history


@wrong("train", "not what training measured")
def edited_history(model, x, y, x_val, y_val):
    history = reference(model, x, y, x_val, y_val)
    history.history["val_loss"] = [value / 2 for value in history.history["val_loss"]]
    return history


@wrong("train", "batches of 32")
def default_batch(model, x, y, x_val, y_val):
    return model.fit(x, y, epochs=5, validation_data=(x_val, y_val))


@wrong("train", "another model")
def trains_its_own_model(model, x, y, x_val, y_val):
    return reference(build_model(), x, y, x_val, y_val)


@wrong("train", "other values")
def scales_again(model, x, y, x_val, y_val):
    return reference(model, x / 255, y, x_val / 255, y_val)


@wrong("train", "learning rate")
def recompiled_with_a_tiny_rate(model, x, y, x_val, y_val):
    model.optimizer.learning_rate = 1e-5
    return reference(model, x, y, x_val, y_val)


@wrong("train", "of the test images", training=True)
def weights_lost_after_a_long_run(model, x, y, x_val, y_val):
    history = reference(model, x, y, x_val, y_val)
    if len(x) > 1000:
        model.layers[-1].bias.assign(np.arange(10.0) * 3)
    return history


@wrong("train", "changed or put back after `fit`")
def weights_lost_afterwards(model, x, y, x_val, y_val):
    history = reference(model, x, y, x_val, y_val)
    model.layers[-1].bias.assign(np.arange(10.0) * 3)
    return history


@right("train")
def from_tf_data(model, x, y, x_val, y_val):
    rows = tf.data.Dataset.from_tensor_slices((x, y)).shuffle(2000).batch(128)
    checks = tf.data.Dataset.from_tensor_slices((x_val, y_val)).batch(500)
    return model.fit(rows, epochs=5, validation_data=checks)


@right("train")
def one_epoch_at_a_time(model, x, y, x_val, y_val):
    curves = {}
    for _ in range(5):
        history = model.fit(x, y, 128, validation_data=[x_val, y_val])
        for name, values in history.history.items():
            curves.setdefault(name, []).extend(values)
    history.history = curves
    return history


@wrong("measure_accuracy", "the loss")
def returns_the_loss(model, x, y):
    return model.evaluate(x, y)[0]


@wrong("measure_accuracy", "percentage")
def in_percent(model, x, y):
    return 100 * reference(model, x, y)


@right("measure_accuracy")
def by_hand(model, x, y):
    return np.mean(predict_digits(model, x) == y.argmax(1))


@wrong("predict_digits", "down the rows")
def wrong_axis(model, x):
    return model.predict(x).argmax(axis=0)


@wrong("predict_digits", "argmax of its scores")
def old_predict_classes(model, x):
    return model.predict_classes(x)


@wrong("predict_digits", "highest score itself")
def score_for_position(model, x):
    return model.predict(x).max(axis=1)


@right("predict_digits")
def as_a_list(model, x):
    return [int(np.argmax(row)) for row in model(x)]


@wrong("misclassified", "True or False")
def mask(predicted, labels):
    return predicted != labels


@wrong("misclassified", "tuple")
def tuple_from_where(predicted, labels):
    return np.where(predicted != labels)


@right("misclassified")
def comprehension(predicted, labels):
    return [i for i in range(len(labels)) if predicted[i] != labels[i]]


@wrong("save_and_reload", "model that was given")
def never_loaded(model, path):
    model.save(path)
    return model


@wrong("save_and_reload", "no file")
def saved_elsewhere(model, path):
    return reference(model, "model.keras")


@right("save_and_reload")
def saving_module(model, path):
    keras.saving.save_model(model, path)
    return keras.saving.load_model(path)


@wrong("misclassified", "rising order")
def through_a_set(predicted, labels):
    return list(set(reference(predicted, labels).tolist()))


@wrong("save_and_reload", "compile=False")
def optimizer_left_behind(model, path):
    model.save(path)
    return keras.models.load_model(path, compile=False)


@wrong("without_a_hidden_layer", "7,840 weights")
def guessing():
    return "a"


@wrong("without_a_hidden_layer", "centred")
def little_over_half():
    return "b"


@wrong("without_a_hidden_layer", "every way of writing")
def no_worse():
    return "d"


@right("without_a_hidden_layer")
def as_a_capital():
    return "C"


@wrong("with_plain_sgd", "how soon")
def the_same():
    return "b"


@wrong("with_plain_sgd", "cannot be compared")
def blows_up():
    return "c"


@right("with_plain_sgd")
def with_its_bracket():
    return "a)"


@wrong("after_twenty_epochs", "growing surer")
def both_fall():
    return "a"


@wrong("after_twenty_epochs", "407,050")
def both_level():
    return "c"


@right("after_twenty_epochs")
def in_brackets():
    return "(b)"
