"""Is this film review positive? (IMDB)

Goal: sort reviews into positive and negative, watch a network overfit, and stop it in time.
Time: about 75 minutes. Check your work with `make imdb`, or `nncourse check imdb`.
A chapter with pictures and a worked example is docs/lessons/ex08_imdb.html in your
folder (.md on GitHub).

The data is 20,000 training reviews and 5,000 test reviews from the Internet Movie Database, each
labelled 1 (positive) or 0 (negative). A review is a list of word *ids*. Words are ranked by how
common they are, from 1 for "the", and three ids are reserved (0 pads, 1 starts a review, and 2
stands for a rare word):

    id = rank + 3

Reviews differ in length, but a Dense layer wants rows of one width. So we keep the ids below
10,000 and note only which of them occur. This *multi-hot* row forgets order and repeats:

    [1, 4, 2, 4]  becomes  (0, 1, 1, 0, 1, 0, 0, ...)

A yes-or-no question needs only one output, the probability p that the review is positive. With
the label t, the loss is the *binary cross-entropy*, averaged over the rows:

    h1 = relu(x @ W1 + b1)           16 values
    h2 = relu(h1 @ W2 + b2)          16 values
    p = sigmoid(h2 @ W3 + b3)        1 value, between 0 and 1
    loss = -(t * log(p) + (1 - t) * log(1 - p))

This network has 160,000 weights, which is enough to learn the training reviews by heart. Its
training loss keeps falling, but after a few epochs its loss on other reviews starts to rise. That
is *overfitting*, and only rows that are kept out of training can show it. So the plan is:

1. Set some training rows aside for validation, and train on the rest for too long.
2. Find the epoch at which the validation loss was lowest.
3. Train a new model on all the training rows, for that many epochs.
4. Only then, measure it on the test reviews.

Runs vary: the best epoch by one or two, and the test accuracy by two or three points.

`fit` returns a History. Its `.history` is a dict with one value for each epoch under "loss",
"val_loss" and the names of the metrics. We count epochs from 1, as Keras does when it prints them.

The last three tasks open up `compile`. A name such as "rmsprop" is short for an object that you
can make yourself, and a loss or a metric is just a function of the labels and the predictions.
Keras calls it on *tensors*, which NumPy cannot read during training. `keras.ops` has NumPy's
functions for tensors (`ops.log`, `ops.clip`, `ops.mean`), and Keras can differentiate them.
Where an array has a method, a tensor often needs a function:

    ops.cast(a, "float32")      like a.astype("float32"): True becomes 1.0, and False 0.0
    ops.reshape(a, (-1, 1))     like a.reshape(-1, 1): a column, with as many rows as it takes
    ops.equal(a, b)             like a == b, so shapes (n, 1) and (n,) give a table (n, n)

No task may change the lists, dicts or arrays that it is given.
"""

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers, ops

from nncourse import datasets, plots


def decode_review(sequence: list[int], word_index: dict[str, int]) -> str:
    """Return the words that the ids in `sequence` stand for, joined by single spaces.

    `word_index` maps each word to its rank, and a word's id is its rank plus 3.
    An id that has no word becomes "?".
    """
    # BEGIN SOLUTION
    words = {rank + 3: word for word, rank in word_index.items()}
    return " ".join(words.get(word_id, "?") for word_id in sequence)
    # END SOLUTION


def multi_hot(sequences: list[list[int]], dimension: int) -> np.ndarray:
    """Turn n lists of ids into rows (n, dimension): 1 in column j if id j occurs, otherwise 0.

    Every id is below `dimension`. Any numeric type will do, but choose "uint8": the training
    reviews then take 200 MB, where NumPy's usual float64 takes 1,600 MB.
    """
    # BEGIN SOLUTION
    rows = np.zeros((len(sequences), dimension), dtype="uint8")
    for row, sequence in enumerate(sequences):
        rows[row, sequence] = 1
    return rows
    # END SOLUTION


def split_validation(x: np.ndarray, y: np.ndarray, n_val: int) -> tuple[tuple, tuple]:
    """Set rows aside for validation. Return ((x_train, y_train), (x_val, y_val)).

    Exactly `n_val` rows (one or more, of your choice) validate, and all the others train.
    Each row keeps its label.
    """
    # BEGIN SOLUTION
    return (x[n_val:], y[n_val:]), (x[:n_val], y[:n_val])
    # END SOLUTION


def build_model(dimension: int) -> keras.Model:
    """Return a new, compiled, untrained model for rows of `dimension` values.

    It has two Dense layers of 16 ReLU units, then a Dense layer that gives one probability, and
    nothing else. Its loss is binary cross-entropy, its metric is accuracy, and its optimizer is
    RMSprop or Adam at the default learning rate.
    (A logit, the raw score before the sigmoid, is fine too, if the loss has `from_logits=True`.
    Keras's "accuracy" then reads a little off, as it still cuts at 0.5 and not at 0.)
    """
    # BEGIN SOLUTION
    model = keras.Sequential(
        [
            keras.Input((dimension,)),
            layers.Dense(16, activation="relu"),
            layers.Dense(16, activation="relu"),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(optimizer="rmsprop", loss="binary_crossentropy", metrics=["accuracy"])
    return model
    # END SOLUTION


def train(
    model: keras.Model,
    x: np.ndarray,
    y: np.ndarray,
    x_val: np.ndarray,
    y_val: np.ndarray,
    epochs: int,
) -> keras.callbacks.History:
    """Fit `model` to all of x and y for `epochs` epochs, in batches of 512. Return the History.

    Validate on x_val and y_val after every epoch, and let the model overfit: over 20 epochs of
    reviews, the checks expect the training loss to fall and the validation loss to turn upward.
    """
    # BEGIN SOLUTION
    return model.fit(x, y, epochs=epochs, batch_size=512, validation_data=(x_val, y_val), verbose=2)
    # END SOLUTION


def plot_history(history: dict[str, list[float]]) -> plt.Figure:
    """Draw history["loss"] and history["val_loss"] against the epochs 1, 2, ... Return the Figure.

    Label both axes, and add a legend that tells the curves apart as "training" and "validation"
    (or "loss" and "val_loss"). The dict may hold metrics too, under any names.
    """
    # BEGIN SOLUTION
    figure, axes = plt.subplots(figsize=(6, 4))
    epochs = range(1, len(history["loss"]) + 1)
    axes.plot(epochs, history["loss"], "o-", label="training")
    axes.plot(epochs, history["val_loss"], "o-", label="validation")
    axes.set(xlabel="epoch", ylabel="cross-entropy")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return figure
    # END SOLUTION


def best_epoch(history: dict[str, list[float]]) -> int:
    """Return the epoch, an integer counted from 1, at which history["val_loss"] is lowest.

    On a tie, return the earliest.
    """
    # BEGIN SOLUTION
    return int(np.argmin(history["val_loss"])) + 1
    # END SOLUTION


def train_final(x: np.ndarray, y: np.ndarray, epochs: int) -> keras.Model:
    """Fit a new model to all of x and y for `epochs` epochs, in batches of 512. Return the model.

    Get it from `build_model`, for rows as wide as those of x. After 4 epochs on the training
    reviews, the checks expect it to get 80% of the test reviews right; about 87% is usual.
    """
    # BEGIN SOLUTION
    model = build_model(x.shape[1])
    model.fit(x, y, epochs=epochs, batch_size=512, verbose=2)
    return model
    # END SOLUTION


def predict_sentiment(model: keras.Model, x: np.ndarray) -> np.ndarray:
    """Return (n,) values: 1 for each row of x whose probability is above 0.5, otherwise 0.

    `model` comes from your `build_model`. Do not train it.
    """
    # BEGIN SOLUTION
    return (model.predict(x, verbose=0)[:, 0] > 0.5).astype(int)
    # END SOLUTION


def cross_entropy(labels, probabilities):
    """A loss of your own, in `keras.ops`: return the binary cross-entropy, averaged over the rows.

    Both arguments are float tensors (n, 1). The result must be finite even for a probability of
    exactly 0 or 1, so first clip the probabilities by a tiny margin, such as 1e-7 at each end.
    (One loss for each row is fine too: Keras then takes the mean.) Write the formula out: calling
    Keras's own `binary_crossentropy` does not count.
    """
    # BEGIN SOLUTION
    p = ops.clip(probabilities, 1e-7, 1 - 1e-7)
    return -ops.mean(labels * ops.log(p) + (1 - labels) * ops.log(1 - p))
    # END SOLUTION


def share_right(labels, probabilities):
    """A metric of your own, in `keras.ops`: return the share of rows that are predicted rightly.

    A probability above 0.5 predicts 1, and any other predicts 0. Both arguments are float tensors.
    Take care: `probabilities` is (n, 1), but a metric's `labels` may be (n,) or (n, 1).
    (A 0 or 1 for each row is fine too: Keras then takes the mean.)
    """
    # BEGIN SOLUTION
    predicted = ops.cast(probabilities > 0.5, "float32")
    return ops.mean(ops.equal(predicted, ops.reshape(labels, (-1, 1))))
    # END SOLUTION


def compile_by_hand(model: keras.Model, learning_rate: float) -> None:
    """Compile `model`, whose output is a probability, with your own parts.

    The optimizer is an RMSprop or Adam object with this `learning_rate`, the loss is your
    `cross_entropy`, and the metric is your `share_right`.
    """
    # BEGIN SOLUTION
    optimizer = keras.optimizers.RMSprop(learning_rate=learning_rate)
    model.compile(optimizer=optimizer, loss=cross_entropy, metrics=[share_right])
    # END SOLUTION


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def why_order_is_lost() -> str:
    """Experiment 1. Why do "good not bad" and "bad not good" get exactly the same answer?

    a) "not" is too rare to have an id of its own.
    b) The network is too small to learn about word order.
    c) The weights of "good" and "bad" cancel out.
    d) Both become the same row before the network sees them.
    """
    # BEGIN SOLUTION
    return "d"
    # END SOLUTION


def which_overfits_sooner() -> str:
    """Experiment 3. Which network's validation loss reaches its lowest point in fewer epochs?

    a) The one with 64 units in each hidden layer.
    b) The one with 4 units, since it runs out of room sooner.
    c) Neither: the data alone decides the best epoch.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


def accuracy_when_overfitted() -> str:
    """Experiment 6. After 20 epochs nearly every training review is right. And the test reviews?

    a) About 50% are right: the network has only learned by heart.
    b) About 85% are right.
    c) Over 95% are right.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def with_a_single_unit() -> str:
    """Experiment 7. How does one sigmoid unit's validation accuracy compare with the network's?

    a) It is near 50%: nothing can be learned without a hidden layer.
    b) It is about ten points lower.
    c) It is within about a point.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


# The rest is given. `make run-imdb` runs it, using your functions.

DIMENSION = 10000
MY_REVIEWS = [
    "a wonderful film with a perfect cast and i loved every minute",
    "the worst and most boring film of the year and a waste of time",
]


def encode_review(text: str, word_index: dict[str, int]) -> list[int]:
    """The ids of a review that is typed without punctuation."""
    ids = [word_index.get(word, DIMENSION) + 3 for word in text.lower().split()]
    return [1] + [word_id if word_id < DIMENSION else 2 for word_id in ids]


def plot_telling_words(weights: np.ndarray, word_index: dict[str, int]) -> None:
    order = np.argsort(weights)
    ids = [*order[:12], *order[-12:]]
    words = [decode_review([int(word_id)], word_index) for word_id in ids]
    figure, axes = plt.subplots(figsize=(6, 6))
    axes.barh(range(24), weights[ids], tick_label=words, color=["C1"] * 12 + ["C0"] * 12)
    axes.set(xlabel="weight in a single sigmoid unit", title="The words that give a review away")
    plots.save(figure, "ex08_words")


def main() -> None:
    (reviews, labels), (test_reviews, test_labels) = datasets.load_imdb(DIMENSION)
    word_index = datasets.imdb_word_index()
    print(f"A review labelled {labels[0]}: {decode_review(reviews[0][:60], word_index)} ...")

    x, y = multi_hot(list(reviews), DIMENSION), labels.astype("float32")
    training, validation = split_validation(x, y, 5000)
    history = train(build_model(DIMENSION), *training, *validation, 20).history
    plots.save(plot_history(history), "ex08_curves")

    epochs = best_epoch(history)
    print(f"The validation loss was lowest at epoch {epochs}. Starting again, to stop there.")
    model = train_final(x, y, epochs)
    predicted = predict_sentiment(model, multi_hot(list(test_reviews), DIMENSION))
    print(f"Test accuracy: {np.mean(predicted == test_labels):.2%}")

    typed = multi_hot([encode_review(text, word_index) for text in MY_REVIEWS], DIMENSION)
    for text, sentiment in zip(MY_REVIEWS, predict_sentiment(model, typed), strict=True):
        print(f"{'Positive' if sentiment else 'Negative'}: {text}")

    print("Now a single unit, with one weight for each word, and your own loss and metric.")
    unit = keras.Sequential([keras.Input((DIMENSION,)), layers.Dense(1, activation="sigmoid")])
    compile_by_hand(unit, 0.003)
    train(unit, *training, *validation, 6)
    accuracy = next(name for name in history if name.startswith("val_") and name != "val_loss")
    print(f"Validation accuracy of the network, at its best: {history[accuracy][epochs - 1]:.2%}")
    print(f"Validation accuracy of the unit: {unit.evaluate(*validation, verbose=0)[1]:.2%}")
    plot_telling_words(unit.get_weights()[0][:, 0], word_index)


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-imdb`, and put your answers back before you check them.
#
# 1. Add a review of your own to MY_REVIEWS. Then try "good not bad" and "bad not good".
#    Why must those two get the same answer?
# 2. Use one hidden layer, then three. Does the best epoch move? Does the test accuracy?
# 3. Use 4 units in each hidden layer, then 64. Which overfits sooner?
# 4. Change the loss to "mse". The losses are no longer comparable, so compare the accuracies.
# 5. Use "tanh" in place of "relu".
# 6. Make `best_epoch` return 20. How much test accuracy does overfitting cost?
# 7. Compare the single unit's validation accuracy with the network's. What do hidden layers add?
