"""Wrong and unusual answers for the clinic.

Each case's first variant is the code as issued, with one name changed so that it is graded.
"""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "diagnose: -1 -> 1": "Nearly every run that learns is below 2 by its second epoch.",
    "diagnose: max(loss) > 2.6 -> max(loss) >= 2.6": "No run lies exactly on the threshold.",
    "diagnose: 2.6 -> 5.2": "The other sign of a high rate finds enough of those runs.",
    "diagnose: max(np.diff(loss)) > 0.1 -> max(np.diff(loss)) >= 0.1": (
        "No run lies exactly on the threshold."
    ),
    "diagnose: 0.1 -> 0.2": "The other sign of a high rate finds enough of those runs.",
    "diagnose: loss[-1] > 2.0 -> loss[-1] >= 2.0": "No run lies exactly on the threshold.",
    "diagnose: loss[-1] > 0.8 -> loss[-1] >= 0.8": "No run lies exactly on the threshold.",
    "diagnose: val_loss[-1] - min(val_loss) > 0.07 -> val_loss[-1] - min(val_loss) >= 0.07": (
        "No run lies exactly on the threshold."
    ),
    "diagnose: 0.07 -> 0.14": (
        "This still lies between the healthy runs and nearly all the overfit."
    ),
    "case_1: layers.Dense(64, activation='relu') -> layers.Dense(64)": (
        "A linear layer reads enough digits."
    ),
    "case_1: 64 -> 65": "Another size learns as well.",
    "case_1: 'relu' -> 'tanh'": "Either activation learns.",
    "case_1: 'softmax' -> 'sigmoid'": "Keras takes this loss from the scores before the sigmoid.",
    "case_1: 0.1 -> 0.2": "Twice the rate is still sound.",
    "case_2: layers.Dense(80, activation='relu') -> layers.Dense(80)": (
        "A linear layer reads enough digits."
    ),
    "case_2: 80 -> 81": "Another size learns as well.",
    "case_2: 'relu' -> 'tanh'": "Either activation learns.",
    "case_2: 'softmax' -> 'sigmoid'": "Keras takes this loss from the scores before the sigmoid.",
    "case_2: 'rmsprop' -> 'sgd'": "Plain descent is fast enough here.",
    "case_2: 'categorical_crossentropy' -> 'mse'": "Squared error on probabilities learns too.",
    "case_3: layers.Dense(48, activation='relu') -> layers.Dense(48)": (
        "A linear layer reads enough digits."
    ),
    "case_3: 48 -> 49": "Another size learns as well.",
    "case_3: 'relu' -> 'tanh'": "Either activation learns.",
    "case_3: 'softmax' -> 'sigmoid'": "Keras takes this loss from the scores before the sigmoid.",
    "case_3: 0.002 -> 0.004": "Twice the rate is still sound.",
    "case_3: 'categorical_crossentropy' -> 'mse'": "Squared error on probabilities learns too.",
    "case_4: layers.Dense(48, activation='relu') -> layers.Dense(48)": (
        "A linear layer reads enough digits."
    ),
    "case_4: 48 -> 49": "Another size learns as well.",
    "case_4: 'relu' -> 'tanh'": "Either activation learns.",
    "case_4: 8 -> 9": "Another size learns as well.",
    "case_4: 'softmax' -> 'sigmoid'": "Keras takes this loss from the scores before the sigmoid.",
    "case_4: 'categorical_crossentropy' -> 'mse'": "Squared error on probabilities learns too.",
    "case_5: layers.Dense(72, activation='relu') -> layers.Dense(72)": (
        "A linear layer reads enough digits."
    ),
    "case_5: 72 -> 73": "Another size learns as well.",
    "case_5: 'relu' -> 'tanh'": "Either activation learns.",
    "case_5: 'softmax' -> 'sigmoid'": "Keras takes this loss from the scores before the sigmoid.",
    "case_5: 'adam' -> 'sgd'": "Plain descent is fast enough here.",
    "case_5: 'categorical_crossentropy' -> 'mse'": "Squared error on probabilities learns too.",
    "case_6: layers.Dense(64, activation='tanh') -> layers.Dense(64)": (
        "A linear layer reads enough digits."
    ),
    "case_6: 64 -> 65": "Another size learns as well.",
    "case_6: 'tanh' -> 'relu'": "Either activation learns.",
    "case_6: 'softmax' -> 'sigmoid'": "Keras takes this loss from the scores before the sigmoid.",
    "case_6: 'adam' -> 'sgd'": "Plain descent is fast enough here.",
    "case_6: 'categorical_crossentropy' -> 'mse'": "Squared error on probabilities learns too.",
}


def network(
    hidden, activation, optimizer, before=(), last="softmax", loss="categorical_crossentropy"
):
    stack = [layers.Dense(units, activation) for units in hidden]
    model = keras.Sequential([keras.Input((784,)), *before, *stack, layers.Dense(10, last)])
    model.compile(optimizer, loss)
    return model


def trained(model, images, labels, new_images, rows=None, epochs=8):
    rows = rows or prepare
    model.fit(rows(images), labels, epochs=epochs, validation_split=0.2, verbose=0)
    return model, rows(new_images)


def as_bytes(images):
    return images.reshape(-1, 784).astype("float32")


def started_with(first, last):
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(64, "tanh", kernel_initializer=first),
            layers.Dense(10, "softmax", kernel_initializer=last),
        ]
    )
    model.compile("adam", "categorical_crossentropy")
    return model


def least_squares(model, images, labels):
    x = prepare(images)
    model.set_weights([np.linalg.solve(x.T @ x + 30 * np.eye(784), x.T @ labels), np.zeros(10)])


def tape_gradients(model, x, y, weights):
    with tf.GradientTape() as tape:
        loss = model.compute_loss(y=y, y_pred=model(x))
    return tape.gradient(loss, weights)


def kernels_of(model):
    return [layer.kernel for layer in model.layers if hasattr(layer, "kernel")]


@wrong("guessing_losses", "0 * log(0)")
def log_of_an_absent_class(y):
    shares = y.mean(axis=0)
    return np.log(y.shape[1]), -np.sum(shares * np.log(shares))


@wrong("guessing_losses", "Count the columns")
def always_ten_classes(y):
    return np.log(10), reference(y)[1]


@wrong("guessing_losses", "only the classes that occur")
def classes_that_occur(y):
    return np.log(len(np.unique(y.argmax(1)))), reference(y)[1]


@wrong("guessing_losses", "sign is wrong")
def no_minus(y):
    return np.log(1 / y.shape[1]), reference(y)[1]


@wrong("guessing_losses", "mean over the classes")
def every_class_counts_once(y):
    return np.log(y.shape[1]), -np.log(y.mean(axis=0)).mean()


@right("guessing_losses")
def with_the_loss_from_keras(y):
    guesses = [np.full(y.shape, 1 / y.shape[1]), np.tile(y.mean(axis=0), (len(y), 1))]
    return [keras.losses.CategoricalCrossentropy()(y, guess) for guess in guesses]


@right("guessing_losses")
def as_entropy(y):
    shares = y.sum(axis=0) / len(y)
    return -np.log(1 / y.shape[1]), -np.sum(shares * np.log(shares + 1e-9))


@wrong("overfit_one_batch", "first 32 only")
def all_the_rows(model, x, y, steps):
    return [model.train_on_batch(x, y) for _ in range(steps)]


@wrong("overfit_one_batch", "same rows")
def a_new_batch_each_step(model, x, y, steps):
    starts = range(0, 32 * steps, 32)
    return [model.train_on_batch(x[at : at + 32], y[at : at + 32]) for at in starts]


@wrong("overfit_one_batch", "updates; expected")
def whole_epochs(model, x, y, steps):
    return model.fit(x, y, batch_size=32, epochs=steps, verbose=0).history["loss"]


@wrong("overfit_one_batch", "one loss")
def only_the_last(model, x, y, steps):
    return reference(model, x, y, steps)[-1]


@right("overfit_one_batch")
def with_fit(model, x, y, steps):
    return model.fit(x[:32], y[:32], epochs=steps, verbose=0).history["loss"]


@right("overfit_one_batch")
def with_a_tape(model, x, y, steps):
    losses = []
    for _ in range(steps):
        with tf.GradientTape() as tape:
            losses.append(model.compute_loss(y=y[:32], y_pred=model(x[:32])))
        gradients = tape.gradient(losses[-1], model.trainable_weights)
        model.optimizer.apply(gradients, model.trainable_weights)
    return np.array(losses)


@wrong("gradient_norms", "every array of weights")
def biases_too(model, x, y):
    return [tf.norm(g) for g in tape_gradients(model, x, y, model.trainable_weights)]


@wrong("gradient_norms", "another kind")
def every_other_array(model, x, y):
    return [tf.norm(g) for g in tape_gradients(model, x, y, model.trainable_weights[::2])]


@wrong("gradient_norms", "kernel itself")
def norms_of_the_weights(model, x, y):
    return [np.linalg.norm(kernel) for kernel in kernels_of(model)]


@wrong("gradient_norms", "square root")
def no_root(model, x, y):
    return [np.sum(g**2) for g in tape_gradients(model, x, y, kernels_of(model))]


@wrong("gradient_norms", "another loss")
def always_cross_entropy(model, x, y):
    with tf.GradientTape() as tape:
        loss = keras.losses.CategoricalCrossentropy()(y, model(x))
    return [tf.norm(g) for g in tape.gradient(loss, kernels_of(model))]


@right("gradient_norms")
def matrices_only(model, x, y):
    gradients = tape_gradients(model, tf.constant(x), tf.constant(y), model.trainable_weights)
    return [tf.sqrt(tf.reduce_sum(g * g)) for g in gradients if len(g.shape) == 2]


@wrong("diagnose", "runs that are 'overfit'")
def always_healthy(history):
    return "healthy"


@wrong("diagnose", "runs that are 'healthy'")
def any_gap_is_overfitting(history):
    found = reference(history)
    has_gap = history["val_loss"][-1] > history["loss"][-1]
    return "overfit" if found == "healthy" and has_gap else found


@wrong("diagnose", "for 'rate too high'")
def any_rise_is_a_jump(history):
    return "rate too high" if max(np.diff(history["loss"])) > 0 else reference(history)


@wrong("diagnose", "runs that are 'rate too high'")
def last_loss_first(history):
    return "not learning" if history["loss"][-1] > 2 else reference(history)


@wrong("diagnose", "runs that are 'overfit'")
def validation_compared_with_its_start(history):
    found = reference(history)
    has_risen = history["val_loss"][-1] > history["val_loss"][0]
    return "healthy" if found == "overfit" and not has_risen else found


@wrong("diagnose", "expected one of")
def other_words(history):
    return reference(history).replace("overfit", "overfitting")


@right("diagnose")
def by_ratios(history):
    loss, val_loss = np.array(history["loss"]), np.array(history["val_loss"])
    if np.ptp(loss) < 0.3 and abs(loss.mean() - np.log(10)) < 0.2:
        return "not learning"
    if loss[0] > 2.3 or np.diff(loss).clip(0).sum() > 0.4:
        return "rate too high"
    if loss[-3:].mean() > 0.4 * loss[0]:
        return "underfit"
    return "Overfit" if val_loss[-1] > 1.15 * val_loss.min() else "Healthy"


@right("diagnose")
def most_like_an_example(history):
    def summary(curves):
        loss, val_loss = curves["loss"], curves["val_loss"]
        return np.log([max(loss), loss[-1], val_loss[-1], val_loss[-1] / min(val_loss)])

    mine = summary(history)
    return min(example_runs(), key=lambda run: np.abs(summary(run[1]) - mine).sum())[0]


@wrong("case_1", "of the new images; expected at least 80%", training=True)
def bytes_as_issued(images, labels, new_images):
    x, y = images.reshape(-1, 784).astype("float32"), labels
    net = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(64, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    net.compile(keras.optimizers.SGD(0.1), "categorical_crossentropy")
    train(net, x, y)
    return net, new_images.reshape(-1, 784).astype("float32")


@wrong("case_1", "training loss", training=True)
def adam_hides_it(images, labels, new_images):
    model = network([64], "relu", "adam")
    return trained(model, images, labels, new_images, as_bytes)


@wrong("case_1", "expected at least 80%", training=True)
def new_images_prepared_another_way(images, labels, new_images):
    model = network([64], "relu", keras.optimizers.SGD(0.1))
    train(model, prepare(images), labels)
    return model, prepare(new_images) - 1


@wrong("case_1", "Prepare both alike", training=True)
def new_images_left_as_bytes(images, labels, new_images):
    return reference(images, labels, new_images)[0], as_bytes(new_images)


@wrong("case_1", "expected (model, new rows)", training=True)
def only_the_model(images, labels, new_images):
    return reference(images, labels, new_images)[0]


@wrong("case_1", "nan or inf", training=True)
def blank_pixels_divided_by_zero(images, labels, new_images):
    mean, std = as_bytes(images).mean(axis=0), as_bytes(images).std(axis=0)
    model = network([64], "relu", keras.optimizers.SGD(0.1))
    return trained(model, images, labels, new_images, lambda i: (as_bytes(i) - mean) / std)


@right("case_1")
def rescaling_layer(images, labels, new_images):
    model = network([64], "relu", keras.optimizers.SGD(0.1), [layers.Rescaling(1 / 255)])
    return trained(model, images, labels, new_images, as_bytes)


@right("case_1")
def standardized(images, labels, new_images):
    mean, std = images.mean(), images.std()
    model = network([64], "relu", keras.optimizers.SGD(0.1))
    return trained(model, images, labels, new_images, lambda i: (as_bytes(i) - mean) / std)


@right("case_1")
def each_pixel_standardized(images, labels, new_images):
    mean, std = as_bytes(images).mean(axis=0), as_bytes(images).std(axis=0) + 1e-7
    model = network([64], "relu", keras.optimizers.SGD(0.1))
    return trained(model, images, labels, new_images, lambda i: (as_bytes(i) - mean) / std)


@wrong("case_2", "of the new images; expected at least 80%", training=True)
def shuffled_apart_as_issued(images, labels, new_images):
    rng = np.random.default_rng()
    x, y = rng.permutation(prepare(images)), rng.permutation(labels)
    net = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(80, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    net.compile("rmsprop", "categorical_crossentropy")
    train(net, x, y)
    return net, prepare(new_images)


@wrong("case_2", "expected at least 80%", training=True)
def dropout_for_the_gap(images, labels, new_images):
    model = network([80], "relu", "rmsprop", [layers.Dropout(0.5)])
    return trained(model, images, np.random.permutation(labels), new_images)


@wrong("case_2", "expected a Keras model", training=True)
def function_in_place_of_the_model(images, labels, new_images):
    model, rows = reference(images, labels, new_images)
    return model.predict, rows


@wrong("case_2", "never called")
def mean_image_of_each_digit(images, labels, new_images):
    means = labels.T @ prepare(images) / labels.sum(axis=0)[:, None]
    return means, prepare(new_images)


@right("case_2")
def not_shuffled(images, labels, new_images):
    model = network([80], "relu", "rmsprop")
    return trained(model, images, labels, new_images)


@right("case_2")
def same_seed_twice(images, labels, new_images):
    x, y = (np.random.default_rng(3).permutation(part) for part in (images, labels))
    return trained(network([80], "relu", "rmsprop"), x, y, new_images)


@wrong("case_3", "of the new images; expected at least 80%", training=True)
def high_rate_as_issued(images, labels, new_images):
    x, y = prepare(images), labels
    net = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(48, activation="relu"),
            layers.Dense(48, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    net.compile(keras.optimizers.Adam(0.5), "categorical_crossentropy")
    train(net, x, y)
    return net, prepare(new_images)


@wrong("case_3", "expected at least 80%", training=True)
def rate_far_too_low(images, labels, new_images):
    model = network([48, 48], "relu", keras.optimizers.Adam(1e-6))
    return trained(model, images, labels, new_images)


@wrong("case_3", "over the budget", training=True)
def low_rate_for_many_epochs(images, labels, new_images):
    model = network([48, 48], "relu", keras.optimizers.Adam(1e-4))
    return trained(model, images, labels, new_images, epochs=20)


@wrong("case_3", "never called")
def weights_solved_without_fit(images, labels, new_images):
    model = network([], None, "adam")
    least_squares(model, images, labels)
    return model, prepare(new_images)


@right("case_3")
def rate_of_a_hundredth(images, labels, new_images):
    model = network([48, 48], "relu", keras.optimizers.Adam(0.01))
    return trained(model, images, labels, new_images)


@right("case_3")
def plain_descent(images, labels, new_images):
    model = network([48, 48], "relu", keras.optimizers.SGD(0.1))
    return trained(model, images, labels, new_images)


@wrong("case_4", "of the new images; expected at least 80%", training=True)
def sigmoids_as_issued(images, labels, new_images):
    x, y = prepare(images), labels
    hidden = [layers.Dense(48, activation="sigmoid") for _ in range(8)]
    output = layers.Dense(10, activation="softmax")
    net = keras.Sequential([keras.Input((784,)), *hidden, output])
    net.compile("adam", "categorical_crossentropy")
    train(net, x, y)
    return net, prepare(new_images)


@wrong("case_4", "expected at least 80%", training=True)
def sigmoids_for_longer(images, labels, new_images):
    model = network([48] * 8, "sigmoid", "adam")
    return trained(model, images, labels, new_images, epochs=15)


@wrong("case_4", "another model", training=True)
def another_model_trained(images, labels, new_images):
    _, rows = trained(network([48], "relu", "adam"), images, labels, new_images)
    return network([48], "relu", "adam"), rows


@right("case_4")
def tanh_layers(images, labels, new_images):
    model = network([48] * 8, "tanh", "adam")
    return trained(model, images, labels, new_images)


@right("case_4")
def sigmoids_normalized(images, labels, new_images):
    stack = []
    for _ in range(8):
        stack += [layers.Dense(48, "sigmoid"), layers.BatchNormalization()]
    model = network([], None, "adam", stack)
    return trained(model, images, labels, new_images)


@right("case_4")
def one_sigmoid_layer(images, labels, new_images):
    model = network([48], "sigmoid", "adam")
    return trained(model, images, labels, new_images)


@wrong("case_5", "of the new images; expected at least 80%", training=True)
def raw_scores_as_issued(images, labels, new_images):
    x, y = prepare(images), labels
    net = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(72, activation="relu"),
            layers.Dense(10),
        ]
    )
    net.compile("adam", "categorical_crossentropy")
    train(net, x, y)
    return net, prepare(new_images)


@wrong("case_5", "expected at least 80%", training=True)
def relu_output(images, labels, new_images):
    model = network([72], "relu", "adam", last="relu")
    return trained(model, images, labels, new_images)


@wrong("case_5", "784 values for each", training=True)
def predictions_for_rows(images, labels, new_images):
    model, rows = reference(images, labels, new_images)
    return model, model.predict(rows, verbose=0)


@right("case_5")
def loss_from_logits(images, labels, new_images):
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model = network([72], "relu", "adam", last=None, loss=loss)
    return trained(model, images, labels, new_images)


@right("case_5")
def squared_error_on_scores(images, labels, new_images):
    model = network([72], "relu", "adam", last=None, loss="mse")
    return trained(model, images, labels, new_images)


@right("case_5")
def digits_and_whole_images(images, labels, new_images):
    model = keras.Sequential([layers.Flatten(), layers.Dense(72, "relu"), layers.Dense(10)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, metrics=["accuracy"])
    model.fit(images / 255, labels.argmax(axis=1), epochs=5, verbose=0)
    return model, new_images / 255


@wrong("case_6", "of the new images; expected at least 80%", training=True)
def equal_weights_as_issued(images, labels, new_images):
    x, y = prepare(images), labels
    start = keras.initializers.Constant(0.01)
    net = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(64, activation="tanh", kernel_initializer=start),
            layers.Dense(10, activation="softmax", kernel_initializer=start),
        ]
    )
    net.compile("adam", "categorical_crossentropy")
    train(net, x, y)
    return net, prepare(new_images)


@wrong("case_6", "expected at least 80%", training=True)
def all_zeros(images, labels, new_images):
    model = started_with("zeros", "zeros")
    return trained(model, images, labels, new_images)


@wrong("case_6", "from that training", training=True)
def weights_solved_after_a_token_fit(images, labels, new_images):
    model = network([], None, keras.optimizers.SGD(1e-6))
    trained(model, images, labels, new_images, epochs=1)
    if len(images) > 1000:
        least_squares(model, images, labels)
    return model, prepare(new_images)


@right("case_6")
def small_random_weights(images, labels, new_images):
    first, last = (keras.initializers.RandomNormal(stddev=0.01) for _ in range(2))
    model = started_with(first, last)
    return trained(model, images, labels, new_images)


@right("case_6")
def only_the_first_layer_random(images, labels, new_images):
    model = started_with("he_normal", keras.initializers.Constant(0.01))
    return trained(model, images, labels, new_images)


@wrong("loss_of_a_loud_start", "giving every digit 0.1")
def still_guessing():
    return "a"


@wrong("loss_of_a_loud_start", "other nine")
def surer_is_better():
    return "b"


@right("loss_of_a_loud_start")
def in_capitals():
    return "C"


@wrong("one_batch_of_nonsense", "only to get new rows")
def no_pattern():
    return "b"


@wrong("one_batch_of_nonsense", "goes downhill")
def gradients_clash():
    return "c"


@right("one_batch_of_nonsense")
def with_a_full_stop():
    return "a."


@wrong("weakest_gradient", "only through")
def all_alike():
    return "a"


@wrong("weakest_gradient", "other way")
def weakest_at_the_end():
    return "c"


@right("weakest_gradient")
def in_brackets():
    return "(b)"


@wrong("case_notes", "at least 20 words")
def too_short():
    return "The first loss is different."


@right("case_notes")
def in_other_words():
    return (
        "Only case 1 has huge gradient norms before training, since its inputs are huge. "
        "Scaling them cures it. Case 3 starts well and oversteps, so I lowered its rate."
    )
