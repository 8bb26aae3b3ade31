"""Wrong and unusual answers for the approximation lesson."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "build_model: model.add(keras.Input((1,))) -> pass": "An unbuilt model is allowed.",
    "hidden_outputs: x @ weights -> x * weights": "With one input, the two products are equal.",
}


def network(hidden, activation="tanh", last=None, loss="mse", optimizer=None):
    stack = [layers.Dense(units, activation) for units in hidden]
    model = keras.Sequential([*stack, layers.Dense(1, last)])
    model.compile(optimizer or keras.optimizers.Adam(0.05), loss)
    return model


@wrong("sample", "a row for each sample")
def flat(function, n):
    x = np.linspace(-1, 1, n)
    return x, function(x)


@wrong("sample", "both ends")
def last_point_missing(function, n):
    x = np.linspace(-1, 1, n, endpoint=False)[:, None]
    return x, function(x)


@wrong("sample", "rise evenly")
def random_points(function, n):
    x = np.random.uniform(-1, 1, (n, 1))
    return x, function(x)


@wrong("sample", "given function")
def always_the_square(function, n):
    return reference(np.square, n)


@right("sample")
def point_by_point_in_float32(function, n):
    x = np.array([[-1 + 2 * i / (n - 1)] for i in range(n)], "float32")
    return [x, np.array([function(row) for row in x])]


@wrong("build_model", "squashes")
def tanh_output(hidden):
    return network(hidden, last="tanh")


@wrong("build_model", "has no activation")
def linear_hidden_units(hidden):
    return network(hidden, activation=None)


@wrong("build_model", "expected tanh")
def relu_units(hidden):
    return network(hidden, activation="relu")


@wrong("build_model", "A NumPy function as an activation")
def numpy_activation(hidden):
    return network(hidden, activation=np.tanh)


@wrong("build_model", "expected 0.05")
def default_rate(hidden):
    return network(hidden, optimizer="adam")


@wrong("build_model", "learning_rate=")
def old_spelling_of_the_rate(hidden):
    return network(hidden, optimizer=keras.optimizers.Adam(lr=0.05))


@wrong("build_model", "units; expected")
def first_size_only(hidden):
    return network(hidden[:1])


@wrong("build_model", "expected mean squared error")
def absolute_error(hidden):
    return network(hidden, loss="mae")


@wrong("build_model", "A shape is a tuple")
def shape_without_a_comma(hidden):
    return keras.Sequential([keras.Input(1), *network(hidden).layers])


@wrong("build_model", "changed an argument")
def output_appended_to_the_list(hidden):
    hidden.append(1)
    return network(hidden[:-1])


@right("build_model")
def unbuilt_with_rmsprop(hidden):
    return network(hidden, loss="mean_squared_error", optimizer=keras.optimizers.RMSprop(0.05))


@right("build_model")
def functional_with_a_metric(hidden):
    a = inputs = keras.Input((1,))
    for units in hidden:
        a = layers.Activation(keras.ops.tanh)(layers.Dense(units)(a))
    model = keras.Model(inputs, layers.Dense(1, "linear")(a))
    model.compile(keras.optimizers.Adam(5e-2), keras.losses.MeanSquaredError(), metrics=["mae"])
    return model


@right("build_model")
def subclassed(hidden):
    class Curve(keras.Model):
        def __init__(self):
            super().__init__()
            self.stack = [layers.Dense(units) for units in hidden]
            self.last = layers.Dense(1)

        def call(self, x):
            for layer in self.stack:
                x = tf.tanh(layer(x))
            return self.last(x)

    model = Curve()
    model.compile(keras.optimizers.Adam(0.05), "mse")
    return model


@wrong("train", "batches of 32")
def default_batch(model, x, y, epochs):
    return model.fit(x, y, epochs=epochs)


@wrong("train", "ran for 1 epoch")
def epochs_by_position(model, x, y, epochs):
    return model.fit(x, y, epochs)


@wrong("train", "other values")
def x_and_y_swapped(model, x, y, epochs):
    return reference(model, y, x, epochs)


@wrong("train", "Return the History")
def history_dict(model, x, y, epochs):
    return reference(model, x, y, epochs).history


@wrong("train", "learning rate")
def compiled_again(model, x, y, epochs):
    model.compile("adam", "mse")
    return reference(model, x, y, epochs)


@wrong("train", "never trained")
def made_up_history(model, x, y, epochs):
    history = keras.callbacks.History()
    history.history = {"loss": list(0.9 ** np.arange(epochs))}
    return history


@wrong("train", "error on the sine", training=True)
def each_epoch_starts_afresh(model, x, y, epochs):
    first = model.get_weights()
    forget = keras.callbacks.LambdaCallback(on_epoch_begin=lambda *_: model.set_weights(first))
    return model.fit(x, y, epochs=epochs, batch_size=10, verbose=0, callbacks=[forget])


@wrong("train", "put back after `fit`")
def weights_put_back(model, x, y, epochs):
    before = model.get_weights()
    history = reference(model, x, y, epochs)
    model.set_weights(before)
    return history


@right("train")
def from_tf_data(model, x, y, epochs):
    return model.fit(tf.data.Dataset.from_tensor_slices((x, y)).batch(10), epochs=epochs)


@right("train")
def validates_on_the_same_points(model, x, y, epochs):
    return model.fit(x, y.ravel(), 10, epochs, validation_data=(x, y))


@wrong("measure_error", "broadcasts")
def flat_outputs(model, x, y):
    return np.mean((model.predict(x).ravel() - y) ** 2)


@wrong("measure_error", "the sum")
def summed(model, x, y):
    return np.sum((model.predict(x) - y) ** 2)


@wrong("measure_error", "must not train")
def loss_of_another_epoch(model, x, y):
    return model.fit(x, y, 64).history["loss"][-1]


@right("measure_error")
def by_evaluate(model, x, y):
    return model.evaluate(x, y)


@right("measure_error")
def as_a_tensor(model, x, y):
    return tf.reduce_mean(tf.square(model(x) - y))


@wrong("hidden_outputs", "Apply tanh")
def weighted_sums(model, x):
    weights, bias = model.get_weights()[:2]
    return x @ weights + bias


@wrong("hidden_outputs", "applied twice")
def tanh_again(model, x):
    return np.tanh(model.layers[0](x))


@wrong("hidden_outputs", "model's output")
def last_layer(model, x):
    return model.predict(x)


@wrong("hidden_outputs", "other weights")
def new_layer(model, x):
    return layers.Dense(model.layers[0].units, "tanh")(x)


@wrong("hidden_outputs", "were changed")
def output_layer_popped(model, x):
    model.pop()
    return model(x)


@right("hidden_outputs")
def second_model(model, x):
    return keras.Model(model.inputs[0], model.layers[0].output).predict(x)


@right("hidden_outputs")
def layer_called(model, x):
    return model.layers[0](x)


@wrong("count_parameters", "biases are missing")
def weights_only(hidden):
    return sum(a * b for a, b in zip([1, *hidden], [*hidden, 1]))


@wrong("count_parameters", "output unit is missing")
def hidden_layers_only(hidden):
    return sum((a + 1) * b for a, b in zip([1, *hidden], hidden))


@wrong("count_parameters", "later layer")
def as_if_one_layer(hidden):
    return 3 * sum(hidden) + 1


@right("count_parameters")
def asks_keras(hidden):
    return build_model(hidden).count_params()


@wrong("at_the_default_rate", "only 1,000")
def finer_steps():
    return "a"


@wrong("at_the_default_rate", "too high")
def the_loss_grows():
    return "c"


@right("at_the_default_rate")
def as_a_capital():
    return "B"


@wrong("best_curve_for_one_unit", "one arm")
def the_parabola():
    return "a"


@wrong("best_curve_for_one_unit", "either end")
def the_sine():
    return "b"


@wrong("best_curve_for_one_unit", "changes direction")
def the_v():
    return "c"


@right("best_curve_for_one_unit")
def with_its_bracket():
    return "d)"


@wrong("beyond_the_points", "keep changing")
def a_straight_line():
    return "b"


@wrong("beyond_the_points", "no rule for squaring")
def learned_the_rule():
    return "c"


@right("beyond_the_points")
def in_brackets():
    return "(a)"
