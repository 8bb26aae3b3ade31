"""Reading handwritten digits (MNIST).

Goal: train a network that reads about 98 of every 100 digits that it has never seen.
Time: about 45 minutes. Check your work with `make mnist`, or `nncourse check mnist`.
A chapter with pictures and a worked example is docs/lessons/ex06_mnist.html in your
folder (.md on GitHub).

MNIST holds 60,000 training images and 10,000 test images. Each is 28 x 28 bytes, from 0 (paper)
to 255 (ink), and is labelled with its digit.

A Dense layer wants each sample as one row of small numbers, so an image becomes 784 values from
0 to 1. The network has one hidden layer, and an output for each digit:

    h = relu(x @ W1 + b1)         512 values
    z = h @ W2 + b2               10 raw scores of any size or sign, called *logits*
    p = softmax(z)                10 values, which are positive and sum to 1

    relu(a) = max(a, 0)           softmax(z)[k] = exp(z[k]) / sum(exp(z))

Read p[k] as the probability that the image shows k. The label is written the same way, as a
*one-hot* row t: 3 becomes (0, 0, 0, 1, 0, 0, 0, 0, 0, 0). The loss is the *categorical
cross-entropy*, which is small only when the right digit gets a high probability:

    loss = -sum(t[k] * log(p[k]) for each k)

A model may also end at the logits, and leave softmax to a loss that is made with
`from_logits=True`. Either way, softmax must be applied exactly once.

Keras does the rest in four steps:

    model = keras.Sequential([keras.Input((inputs,)), layers.Dense(units, activation=...), ...])
    model.compile(optimizer=..., loss=..., metrics=[...])    # how to learn, and what to report
    history = model.fit(x, y, epochs=..., batch_size=..., validation_data=(..., ...))
    model.evaluate(x, y), model.predict(x)                   # measure, and use

`fit` updates the weights after each *batch* of rows. One pass through all the rows is an *epoch*.
After each epoch it can measure the model on *validation* rows, which it never learns from.
The validation loss often starts *below* the training loss. That is no mistake: the training loss is
a mean over the whole epoch, poor first batches included, and validation comes at the epoch's end.

Most parts can be named by a string, such as "relu", "adam", "categorical_crossentropy" or
"accuracy". `model.summary()` prints the layers and their sizes. `model.save` writes a model to a
file, and `keras.models.load_model` reads it back. Runs vary by a few tenths of a percent.

No task may change the arrays that it is given.
"""

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers

from nncourse import datasets, plots


def prepare_images(images: np.ndarray) -> np.ndarray:
    """Flatten uint8 images (n, 28, 28) into float32 rows (n, 784), one pixel row after another.

    Scale the values so that 0 stays 0 and 255 becomes 1.
    """
    # BEGIN SOLUTION
    return images.reshape(len(images), -1).astype("float32") / 255
    # END SOLUTION


def prepare_labels(labels: np.ndarray) -> np.ndarray:
    """Turn digits (n,) into one-hot rows (n, 10), even if some digit does not occur."""
    # BEGIN SOLUTION
    return keras.utils.to_categorical(labels, num_classes=10)
    # END SOLUTION


def build_model() -> keras.Model:
    """Return a new, compiled, untrained model for rows of 784 values.

    It has a Dense layer of 512 ReLU units, then a Dense layer that gives the ten digits'
    probabilities, and nothing else. Its loss is categorical cross-entropy on one-hot labels, its
    metric is accuracy, and its optimizer is RMSprop or Adam at the default learning rate.
    (Logits in place of probabilities are fine too, if the loss has `from_logits=True`.)
    """
    # BEGIN SOLUTION
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(512, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(optimizer="rmsprop", loss="categorical_crossentropy", metrics=["accuracy"])
    return model
    # END SOLUTION


def train(
    model: keras.Model, x: np.ndarray, y: np.ndarray, x_val: np.ndarray, y_val: np.ndarray
) -> keras.callbacks.History:
    """Fit `model` to all of x and y for 5 epochs, in batches of 128. Return the History.

    Validate on x_val and y_val after every epoch. The arrays are already prepared.
    The checks expect the loss to fall and the model to get 96.5% of the test images right.
    """
    # BEGIN SOLUTION
    return model.fit(x, y, epochs=5, batch_size=128, validation_data=(x_val, y_val), verbose=2)
    # END SOLUTION


def measure_accuracy(model: keras.Model, x: np.ndarray, y: np.ndarray) -> float:
    """Return the share of the rows x, from 0 to 1, that `model` gets right; y is one-hot.

    `model.evaluate` gives the loss and then each metric. Do not train the model.
    """
    # BEGIN SOLUTION
    return model.evaluate(x, y, verbose=0)[1]
    # END SOLUTION


def predict_digits(model: keras.Model, x: np.ndarray) -> np.ndarray:
    """Return the digit that `model` scores highest for each row of x, as integers (n,)."""
    # BEGIN SOLUTION
    return model.predict(x, verbose=0).argmax(axis=1)
    # END SOLUTION


def misclassified(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the indices, in rising order, at which two arrays of digits (n,) differ."""
    # BEGIN SOLUTION
    return np.flatnonzero(predicted != labels)
    # END SOLUTION


def save_and_reload(model: keras.Model, path: str) -> keras.Model:
    """Save the whole model to `path`, which ends in ".keras". Return the model loaded from there.

    The file holds the layers, the weights and the optimizer, so training need not be repeated.
    """
    # BEGIN SOLUTION
    model.save(path)
    return keras.models.load_model(path)
    # END SOLUTION


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def without_a_hidden_layer() -> str:
    """Experiment 2. The pixels feed the ten softmax units directly. What is the test accuracy?

    a) About 10%, which is guessing.
    b) About 60%.
    c) About 92%.
    d) About 98%, as before.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


def with_plain_sgd() -> str:
    """Experiment 3. Plain gradient descent trains the 512 units, at its default rate of 0.01.

    What is the test accuracy after the same 5 epochs?

    a) About 91%, and the loss is still falling.
    b) About 98%: the same network learns the same things.
    c) About 10%: at ten times RMSprop's rate, the loss blows up.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


def after_twenty_epochs() -> str:
    """Experiment 4. Training goes on for 20 epochs. What do the losses do in the last ten?

    a) Both keep falling, side by side.
    b) The training loss falls almost to 0. The validation loss stays level or creeps up.
    c) Both stay where they were after epoch 5.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


# The rest is given. `make run-mnist` runs it, using your functions.


def plot_curves(history: dict[str, list[float]]) -> None:
    figure, axes = plt.subplots(figsize=(6, 4))
    epochs = range(1, len(history["loss"]) + 1)
    axes.plot(epochs, history["loss"], "o-", label="training")
    axes.plot(epochs, history["val_loss"], "o-", label="validation")
    axes.set(xlabel="epoch", ylabel="cross-entropy", xticks=epochs, title="The loss falls")
    axes.legend()
    plots.save(figure, "ex06_curves")


def plot_confusion(predicted: np.ndarray, labels: np.ndarray) -> None:
    counts = np.zeros((10, 10), dtype=int)
    np.add.at(counts, (labels, predicted), 1)
    figure, axes = plt.subplots(figsize=(6, 6))
    mistakes = counts - np.diag(counts.diagonal())
    # Only the pale half of the colours is used, so that black figures can be read on all of them.
    axes.imshow(mistakes, cmap="Oranges", vmin=0, vmax=2 * max(mistakes.max(), 1))
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, str(count or ""), ha="center", va="center", fontsize=9)
    axes.set(xlabel="predicted", ylabel="true digit", xticks=range(10), yticks=range(10))
    axes.set_title("Which digits are confused (only mistakes are shaded)")
    plots.save(figure, "ex06_confusion")


def plot_mistakes(images: np.ndarray, predicted: np.ndarray, labels: np.ndarray) -> None:
    figure, grid = plt.subplots(3, 8, figsize=(10, 4.5))
    for axes in grid.flat:
        axes.axis("off")
    for axes, index in zip(grid.flat, misclassified(predicted, labels), strict=False):
        axes.imshow(images[index], cmap="gray_r")
        axes.set_title(f"{labels[index]} read as {predicted[index]}", fontsize=9)
    plots.save(figure, "ex06_mistakes")


def main() -> None:
    (images, labels), (test_images, test_labels) = datasets.load_mnist()
    x, y = prepare_images(images), prepare_labels(labels)
    x_test, y_test = prepare_images(test_images), prepare_labels(test_labels)

    model = build_model()
    model.summary()
    history = train(model, x[:55000], y[:55000], x[55000:], y[55000:])
    plot_curves(history.history)
    print(f"Test accuracy: {measure_accuracy(model, x_test, y_test):.2%}")

    predicted = np.asarray(predict_digits(model, x_test))
    plot_confusion(predicted, test_labels)
    plot_mistakes(test_images, predicted, test_labels)

    reloaded = save_and_reload(model, "mnist.keras")
    print(f"Loaded again from mnist.keras: {measure_accuracy(reloaded, x_test, y_test):.2%}")


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-mnist`, and put your answers back before you check them.
#
# 1. Look at the mistakes. How many of them would you have got right?
# 2. Use 32 hidden units, then none. How much accuracy do the 512 buy?
# 3. Change the optimizer to "sgd". How far does it get in 5 epochs?
# 4. Train for 20 epochs. When does the validation loss stop falling?
