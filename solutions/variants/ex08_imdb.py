"""Wrong and unusual answers for the IMDB lesson."""

import functools

import keras
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf
from keras import layers, ops

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "multi_hot: np.zeros((len(sequences), dimension), dtype='uint8') -> "
    "np.zeros((len(sequences), dimension))": "Any numeric type will do.",
    "build_model: model.compile(optimizer='rmsprop', loss='binary_crossentropy', "
    "metrics=['accuracy']) -> model.compile(loss='binary_crossentropy', metrics=['accuracy'])": (
        "RMSprop is the default optimizer."
    ),
    "plot_history: 'loss' -> 'val_loss'": "Only the length is read, and both have the same.",
    "plot_history: axes.locator_params(axis='x', integer=True) -> "
    "axes.locator_params(integer=True)": "The ticks are free.",
    "plot_history: axes.locator_params(axis='x', integer=True) -> "
    "axes.locator_params(axis='x')": "The ticks are free.",
    "plot_history: axes.locator_params(axis='x', integer=True) -> pass": "The ticks are free.",
    "plot_history: True -> False": "The ticks are free.",
    "cross_entropy: 1e-07 -> 2e-07": "Any tiny margin keeps the loss finite.",
    "share_right: 'float32' -> 'float64'": "0 and 1 are the same in both.",
}


def network(last="sigmoid", loss="binary_crossentropy", outputs=1, metric="acc"):
    hidden = [layers.Dense(16, "relu"), layers.Dense(16, "relu")]
    model = keras.Sequential([*hidden, layers.Dense(outputs, last)])
    model.compile("rmsprop", loss, metrics=[metric])
    return model


@functools.cache
def kept_model(dimension):
    return build_model(dimension)


def two_curves(history, first_epoch=1):
    epochs = np.arange(len(history["loss"])) + first_epoch
    plt.plot(epochs, history["loss"], "bo", label="Training loss")
    plt.plot(epochs, history["val_loss"], "b", label="Validation loss")
    plt.xlabel("Epochs")
    plt.ylabel("Loss")
    return plt.gcf()


@wrong("decode_review", "rank plus 3")
def offset_forgotten(sequence, word_index):
    words = {rank: word for word, rank in word_index.items()}
    return " ".join(words.get(i, "?") for i in sequence)


@wrong("decode_review", "? for an id that has no word")
def unknown_ids_dropped(sequence, word_index):
    return " ".join(word for word in reference(sequence, word_index).split() if word != "?")


@wrong("decode_review", "none at either end")
def trailing_space(sequence, word_index):
    return reference(sequence, word_index) + " "


@right("decode_review")
def sorted_vocabulary(sequence, word_index):
    words = sorted(word_index, key=word_index.get)
    return " ".join(words[i - 4] if 4 <= i < len(words) + 4 else "?" for i in sequence)


@wrong("multi_hot", "counts the words")
def counts(sequences, dimension):
    return np.array([np.bincount(ids, minlength=dimension) for ids in sequences])


@wrong("multi_hot", "inside the loop")
def early_return(sequences, dimension):
    rows = np.zeros((len(sequences), dimension))
    for row, ids in enumerate(sequences):
        rows[row, ids] = 1
        return rows


@wrong("multi_hot", "from `dimension`")
def width_hard_coded(sequences, dimension):
    return reference(sequences, 10000)


@right("multi_hot")
def booleans(sequences, dimension=10000):
    return np.stack([np.isin(np.arange(dimension), ids) for ids in sequences])


@wrong("split_validation", "also trained on")
def overlapping(x, y, n_val):
    return (x, y), (x[:n_val], y[:n_val])


@wrong("split_validation", "their own labels")
def shuffled_apart(x, y, n_val):
    return reference(np.random.permutation(x), np.random.permutation(y), n_val)


@wrong("split_validation", "training pair comes first")
def pairs_swapped(x, y, n_val):
    return reference(x, y, n_val)[::-1]


@wrong("split_validation", "rows are lost")
def one_row_skipped(x, y, n_val):
    return (x[n_val + 1 :], y[n_val + 1 :]), (x[:n_val], y[:n_val])


@right("split_validation")
def at_random(x, y, n_val):
    order = np.random.default_rng().permutation(len(x))
    return [[x[rows], y[rows]] for rows in (order[:-n_val], order[-n_val:])]


@wrong("build_model", "always gives 1")
def softmax_on_one_unit(dimension):
    return network(last="softmax")


@wrong("build_model", "not a probability")
def no_last_activation(dimension):
    return network(last=None)


@wrong("build_model", "expects raw scores")
def sigmoid_twice(dimension):
    return network(loss=keras.losses.BinaryCrossentropy(from_logits=True))


@wrong("build_model", "expected binary cross-entropy")
def categorical_loss(dimension):
    return network(loss="categorical_crossentropy")


@wrong("build_model", "expected 16, 16, 1")
def two_outputs(dimension):
    return network(last="softmax", outputs=2)


@wrong("build_model", "None of them is accuracy")
def categorical_accuracy(dimension):
    return network(metric="categorical_accuracy")


@wrong("build_model", "input shape")
def input_hard_coded(dimension):
    return reference(10000)


@right("build_model")
def subclassed_with_adam(dimension):
    class Critic(keras.Model):
        def __init__(self):
            super().__init__()
            self.last, self.middle, self.first = layers.Dense(1), layers.Dense(16), layers.Dense(16)

        def call(self, x):
            return ops.sigmoid(self.last(ops.relu(self.middle(ops.relu(self.first(x))))))

    model = Critic()
    model.compile("adam", "bce", metrics=[keras.metrics.AUC(), keras.metrics.BinaryAccuracy()])
    return model


@right("build_model")
def logits(dimension):
    global predict_sentiment

    def predict_sentiment(model, x):
        return (model.predict(x).ravel() > 0).astype(int)

    return network(last=None, loss=keras.losses.BinaryCrossentropy(from_logits=True))


@wrong("train", "never trained")
def made_up_history(model, x, y, x_val, y_val, epochs):
    history = keras.callbacks.History()
    history.history = {
        "loss": [0.5 / epoch for epoch in range(1, epochs + 1)],
        "val_loss": [0.3 + 0.03 * abs(epoch - 3) for epoch in range(epochs)],
    }
    return history


@wrong("train", "not what training measured")
def upturn_drawn_in(model, x, y, x_val, y_val, epochs):
    history = reference(model, x, y, x_val, y_val, epochs)
    history.history["val_loss"][-1] *= 2
    return history


@wrong("train", "also trained on")
def trains_on_everything(model, x, y, x_val, y_val, epochs):
    return reference(model, np.vstack([x, x_val]), np.hstack([y, y_val]), x_val, y_val, epochs)


@wrong("train", "ran for 20 epochs")
def epochs_hard_coded(model, x, y, x_val, y_val, epochs):
    return reference(model, x, y, x_val, y_val, 20)


@wrong("train", "lower the learning rate", training=True)
def rate_halved_each_epoch(model, x, y, x_val, y_val, epochs):
    halving = keras.callbacks.LearningRateScheduler(lambda epoch: 0.001 / 2**epoch)
    return model.fit(x, y, 512, epochs, callbacks=[halving], validation_data=(x_val, y_val))


@wrong("train", "let the model overfit", training=True)
def rate_cut_on_a_plateau(model, x, y, x_val, y_val, epochs):
    cut = keras.callbacks.ReduceLROnPlateau(patience=3, factor=0.01)
    return model.fit(x, y, 512, epochs, callbacks=[cut], validation_data=(x_val, y_val))


@right("train")
def one_epoch_at_a_time(model, x, y, x_val, y_val, epochs):
    curves = {}
    for _ in range(epochs):
        history = model.fit(x, y[:, None], 512, validation_data=(x_val, y_val[:, None]))
        for name, values in history.history.items():
            curves.setdefault(name, []).extend(values)
    history.history = curves
    return history


@wrong("plot_history", "calls the validation curve")
def legend_swapped(history):
    figure = two_curves(history)
    plt.legend(["validation", "training"])
    return figure


@wrong("plot_history", "no legend")
def legend_forgotten(history):
    return two_curves(history)


@wrong("plot_history", "count from 1")
def epochs_from_zero(history):
    return two_curves(history, first_epoch=0)


@wrong("plot_history", "expected the Figure")
def returns_the_axes(history):
    return reference(history).axes[0]


@wrong("plot_history", "copy the spelling")
def one_spelling_of_accuracy(history):
    figure = reference(history)
    plt.plot(history["val_acc"])
    return figure


@right("plot_history")
def pyplot_with_names_in_the_legend(history):
    figure = two_curves(history)
    plt.legend(["train", "val"])
    plt.show()
    return figure


@right("plot_history")
def dots_in_a_panel_for_each_measure(history):
    names = [name for name in history if not name.startswith("val_")]
    figure, panels = plt.subplots(len(names), sharex=True)
    for axes, name in zip(panels, names[::-1]):
        for key in (name, f"val_{name}"):
            axes.scatter(np.arange(len(history[key])) + 1, history[key], label=key)
        axes.axvline(best_epoch(history))
        axes.set_ylabel(name)
        axes.legend()
    panels[-1].set_xlabel("epoch")
    return figure


@wrong("best_epoch", "counts from 0")
def off_by_one(history):
    return np.argmin(history["val_loss"])


@wrong("best_epoch", "training loss")
def by_training_loss(history):
    return np.argmin(history["loss"]) + 1


@wrong("best_epoch", "earliest")
def last_of_a_tie(history):
    return len(history["val_loss"]) - np.argmin(history["val_loss"][::-1])


@right("best_epoch")
def with_index(history):
    return history["val_loss"].index(min(history["val_loss"])) + 1


@wrong("train_final", "start from a new model")
def retrains_the_same_model(x, y, epochs):
    model = kept_model(x.shape[1])
    model.fit(x, y, 512, epochs)
    return model


@wrong("train_final", "start from a new model")
def overfits_first(x, y, epochs):
    model = reference(x, y, 20)
    model.fit(x, y, 512, epochs)
    return model


@wrong("train_final", "expected all")
def still_holds_rows_back(x, y, epochs):
    model = build_model(x.shape[1])
    model.fit(x, y, 512, epochs, validation_split=0.25)
    return model


@wrong("train_final", "expected a Keras model")
def returns_the_history(x, y, epochs):
    return build_model(x.shape[1]).fit(x, y, 512, epochs)


@wrong("train_final", "of the test reviews", training=True)
def sorted_by_label(x, y, epochs):
    model, order = build_model(x.shape[1]), np.argsort(y)
    model.fit(x[order], y[order], 512, epochs, shuffle=False)
    return model


@right("train_final")
def from_tf_data(x, y, epochs):
    model = build_model(len(x[0]))
    model.fit(tf.data.Dataset.from_tensor_slices((x, y)).shuffle(2000).batch(512), epochs=epochs)
    return model


@wrong("predict_sentiment", "argmax of one column")
def argmax(model, x):
    return model.predict(x).argmax(axis=1)


@wrong("predict_sentiment", "a column")
def column(model, x):
    return (model.predict(x) > 0.5).astype(int)


@wrong("predict_sentiment", "even for a single row")
def squeezed(model, x):
    return (model.predict(x) > 0.5).astype(int).squeeze()


@right("predict_sentiment")
def rounded_into_a_list(model, x):
    return [round(float(row[0])) for row in model(x)]


@wrong("cross_entropy", "in place of NumPy")
def in_numpy(labels, probabilities):
    p = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return -np.mean(labels * np.log(p) + (1 - labels) * np.log(1 - p))


@wrong("cross_entropy", "Keras's own")
def borrowed(labels, probabilities):
    return keras.losses.binary_crossentropy(labels, probabilities)


@right("cross_entropy")
def by_a_helper_with_the_usual_name(labels, probabilities):
    def binary_crossentropy(t, p):
        return -ops.log(ops.where(t > 0, p, 1 - p))

    return binary_crossentropy(labels, ops.clip(probabilities, 1e-7, 1 - 1e-7))


@wrong("cross_entropy", "clip the probabilities")
def unclipped(labels, probabilities):
    return -ops.mean(labels * ops.log(probabilities) + (1 - labels) * ops.log(1 - probabilities))


@wrong("cross_entropy", "float32")
def margin_too_fine(labels, probabilities):
    p = ops.clip(probabilities, 1e-15, 1 - 1e-15)
    return -ops.mean(labels * ops.log(p) + (1 - labels) * ops.log(1 - p))


@wrong("cross_entropy", "sign is reversed")
def no_minus(labels, probabilities):
    return -reference(labels, probabilities)


@right("cross_entropy")
def a_loss_for_each_row(y_true, y_pred):
    p = tf.clip_by_value(y_pred, 1e-7, 1 - 1e-7)
    return -ops.log(ops.where(y_true > 0.5, p, 1 - p))[:, 0]


@wrong("share_right", "broadcast")
def flat_labels_broadcast(labels, probabilities):
    return ops.mean(ops.equal(labels, ops.round(probabilities)))


@wrong("share_right", "broadcast")
def only_one_side_flattened(labels, probabilities):
    return ops.mean(ops.equal(labels, ops.round(probabilities[:, 0])))


@wrong("share_right", "0 or 1 first")
def no_threshold(labels, probabilities):
    return ops.mean(ops.equal(ops.ravel(labels), ops.ravel(probabilities)))


@right("share_right")
def a_hit_for_each_row(y_true, y_pred):
    return ops.cast(ops.ravel(y_true) == ops.round(ops.ravel(y_pred)), "float32")


@wrong("compile_by_hand", "learning rate is 0.001")
def rate_ignored(model, learning_rate):
    model.compile("rmsprop", cross_entropy, metrics=[share_right])


@wrong("compile_by_hand", "learning_rate=")
def old_spelling_of_the_rate(model, learning_rate):
    model.compile(keras.optimizers.RMSprop(lr=learning_rate), cross_entropy, metrics=[share_right])


@wrong("compile_by_hand", "not your cross_entropy")
def built_in_loss(model, learning_rate):
    model.compile(keras.optimizers.Adam(learning_rate), "bce", metrics=[share_right])


@right("compile_by_hand")
def wrapped(model, learning_rate):
    metrics = ["acc", keras.metrics.MeanMetricWrapper(share_right, name="hits")]
    optimizer = keras.optimizers.Adam(learning_rate)
    model.compile(optimizer, lambda t, p: cross_entropy(t, p), metrics=metrics)
    return model


@right("plot_history")
def epochs_as_tick_labels(history):
    figure, axes = plt.subplots()
    count = len(history["loss"])
    axes.plot(history["loss"], label="training")
    axes.plot(history["val_loss"], label="validation")
    axes.set_xticks(range(count), range(1, count + 1))
    axes.set(xlabel="epoch", ylabel="loss")
    axes.legend()
    return figure


@wrong("why_order_is_lost", "id 23")
def a_rare_word():
    return "a"


@wrong("why_order_is_lost", "however large")
def too_small():
    return "b"


@wrong("why_order_is_lost", "any three words")
def weights_cancel():
    return "c"


@right("why_order_is_lost")
def as_a_capital():
    return "D"


@wrong("which_overfits_sooner", "more slowly")
def the_small_one():
    return "b"


@wrong("which_overfits_sooner", "take in")
def size_is_irrelevant():
    return "c"


@right("which_overfits_sooner")
def with_its_bracket():
    return "a)"


@wrong("accuracy_when_overfitted", "more confident")
def only_by_heart():
    return "a"


@wrong("accuracy_when_overfitted", "do not share")
def as_in_training():
    return "c"


@right("accuracy_when_overfitted")
def in_brackets():
    return "(b)"


@wrong("with_a_single_unit", "a weight for each word")
def cannot_learn():
    return "a"


@wrong("with_a_single_unit", "in combination")
def much_worse():
    return "b"


@right("with_a_single_unit")
def with_a_full_stop():
    return "c."
