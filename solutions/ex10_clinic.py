"""Mending runs that go wrong (the clinic).

Goal: find out why a network does not learn, by measuring, and cure it.
Time: about 90 minutes. Check your work with `make clinic`, or `nncourse check clinic`.
The chapter is docs/lessons/ex10_clinic.html in your folder (.md on GitHub).

A broken network seldom raises an error. It trains, prints its losses, and is useless. Here you
make three tools, learn to read loss curves, and then mend six such runs.

*The loss of guessing.* Cross-entropy is the mean of -log(p), where p is the probability given to
the right class and log is the natural logarithm. Two models get a loss without looking at their
input. One gives every class the same probability: a sound, untrained network starts near its
loss. The other gives each class its share of the labels: a network that does no better has
learned nothing from its input. For the ten digits, both losses are about 2.30.

*Overfitting one batch.* A sound network learns 32 rows by heart in a hundred updates or so, and
its loss on them falls nearly to 0. If it cannot, more data will not help. If it can, and real
training still fails, suspect the data.

*Gradient norms.* The *norm* of a gradient is its length: the square root of the sum of its squared
entries. It says in one number how strongly the loss pulls on a layer. TensorFlow finds gradients
by recording a calculation on a *tape*, and then running the chain rule backward through it:

    with tf.GradientTape() as tape:
        loss = model.compute_loss(y=..., y_pred=model(...))    # the loss that it was compiled with
    gradients = tape.gradient(loss, weights)                   # a list in, and a list out

`model.layers` lists the layers, and a Dense layer's weights, without its biases, are its `kernel`.
Keep NumPy out of the `with` block: the tape cannot follow it, and neither can it follow `predict`.

*The six cases.* Each of case_1 to case_6 holds a run with one fault. Start with `make run-clinic`,
which shows all six as they are, before you have written anything. To use your tools on a case, put
`examine(model, x, y)` just before its `train(model, x, y)`, and take it out when you have finished.
Follow a row on its way: what goes in, and with which label? How do the weights start? What comes
out, and what does the loss expect? Does the gradient reach every layer? How long is a step?

Every case has the same contract. It gets uint8 `images` (n, 28, 28) of digits, their one-hot
`labels` (n, 10), and some `new_images`. It trains a new Keras model with `fit`, and returns
(model, new rows): the model, and `new_images` in their order, prepared as its training rows were.
The model gives ten scores for each row, and the highest is its answer. It must run for any n of a
few hundred or more. Given 4,000 images,

    - the model must read at least 80% of the new images,
    - no epoch's training loss may be above 5, and
    - training may use 200,000 parameters, and see 50,000 rows (each epoch counts them again).

Any cure will do, but look for the smallest: a line or two is enough for each case. Runs vary, and
a mended one reads about 90%. No task may change the arrays that it is given.
"""

from collections.abc import Callable
from contextlib import suppress

import keras
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf
from keras import layers

from nncourse import datasets, plots

Curves = dict[str, list[float]]
Outcome = tuple[keras.Model, np.ndarray]


def guessing_losses(y: np.ndarray) -> tuple[float, float]:
    """Return the cross-entropy, on one-hot labels y (n, classes), of two models that only guess.

    The first gives every class the same probability. The second gives each class its share of
    the rows of y. Some classes may not occur in y.
    """
    # BEGIN SOLUTION
    shares = y.mean(axis=0)
    given_to_the_right_class = y @ shares
    return np.log(len(shares)), -np.log(given_to_the_right_class).mean()
    # END SOLUTION


def overfit_one_batch(model: keras.Model, x: np.ndarray, y: np.ndarray, steps: int) -> list[float]:
    """Update the compiled `model` `steps` times, each time on all of the first 32 rows of x and y.

    Return a list with the loss of each step. The model has no metrics, so
    `model.train_on_batch(rows, labels)` makes one update and returns just the loss before it.
    """
    # BEGIN SOLUTION
    return [float(model.train_on_batch(x[:32], y[:32])) for _ in range(steps)]
    # END SOLUTION


def gradient_norms(model: keras.Model, x: np.ndarray, y: np.ndarray) -> list[float]:
    """Return the norm of the gradient for each Dense layer's kernel, from first layer to last.

    The gradient is that of the loss that `model` was compiled with, on all of x and y. The model
    is Sequential, and may have other kinds of layer too. Do not change its weights.
    """
    # BEGIN SOLUTION
    kernels = [layer.kernel for layer in model.layers if isinstance(layer, layers.Dense)]
    with tf.GradientTape() as tape:
        loss = model.compute_loss(y=y, y_pred=model(x))
    return [float(np.linalg.norm(gradient)) for gradient in tape.gradient(loss, kernels)]
    # END SOLUTION


def diagnose(history: Curves) -> str:
    """Name the state of a run on the ten digits, from history["loss"] and history["val_loss"].

    Each is a list with the cross-entropy of each of 15 to 25 epochs. Return one of:

    "rate too high"  The training loss jumps up and down, or is at some time well above guessing.
    "not learning"   The training loss stays near that of guessing.
    "underfit"       The training loss falls, but ever more slowly, and ends far above 0.
    "overfit"        The training loss gets low, but the validation loss has clearly turned upward.
    "healthy"        Both get low, and the validation loss ends near its lowest.

    What "near", "far" and "clearly" mean is for you to choose. `make run-clinic` draws real runs
    of each kind, and tries your rules on the 150 that `example_runs()` gives. The checks use other
    runs, made in the same ways, and you must name at least 80% of each kind.
    """
    # BEGIN SOLUTION
    loss, val_loss = history["loss"], history["val_loss"]
    if max(loss) > 2.6 or max(np.diff(loss)) > 0.1:
        return "rate too high"
    if loss[-1] > 2.0:
        return "not learning"
    if loss[-1] > 0.8:
        return "underfit"
    return "overfit" if val_loss[-1] - min(val_loss) > 0.07 else "healthy"
    # END SOLUTION


# The next three are given, for the cases to use. They have no faults.


def prepare(images: np.ndarray) -> np.ndarray:
    """Turn images into rows, as in the MNIST lesson."""
    return images.reshape(len(images), -1).astype("float32") / 255


def train(model: keras.Model, x: np.ndarray, y: np.ndarray) -> None:
    """Fit for 8 epochs, keeping the last fifth of the rows for validation."""
    model.fit(x, y, epochs=8, batch_size=32, validation_split=0.2, verbose=0)


def examine(model: keras.Model, x: np.ndarray, y: np.ndarray) -> None:
    """Print what your three tools say of a compiled model. It is left untrained."""
    outputs = np.asarray(model(x))
    loss = float(model.compute_loss(y=y, y_pred=model(x)))
    print(f"  Inputs run from {x.min():.3g} to {x.max():.3g}")
    print(f"  Outputs run from {outputs.min():.3g} to {outputs.max():.3g}")
    print(f"  Loss before training: {loss:.2f}; of guessing: {guessing_losses(y)[0]:.2f}")
    print("  Gradient norms:", *(f"{norm:.2g}" for norm in gradient_norms(model, x, y)))
    copy = keras.models.clone_model(model)
    copy.set_weights(model.get_weights())
    copy.compile(type(model.optimizer).from_config(model.optimizer.get_config()), model.loss)
    print(f"  Loss on one batch after 100 updates: {overfit_one_batch(copy, x, y, 100)[-1]:.2f}")


def case_1(images: np.ndarray, labels: np.ndarray, new_images: np.ndarray) -> Outcome:
    """The loss of the first epoch is enormous, and then it settles at that of guessing.

    Mend the run, keeping to the contract at the top of the lesson.
    """
    # BEGIN SOLUTION
    x, y = prepare(images), labels
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(64, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.SGD(0.1), "categorical_crossentropy")
    train(model, x, y)
    return model, prepare(new_images)
    # INSTEAD
    # x, y = images.reshape(-1, 784).astype("float32"), labels
    # model = keras.Sequential(
    #     [
    #         keras.Input((784,)),
    #         layers.Dense(64, activation="relu"),
    #         layers.Dense(10, activation="softmax"),
    #     ]
    # )
    # model.compile(keras.optimizers.SGD(0.1), "categorical_crossentropy")
    # train(model, x, y)
    # return model, new_images.reshape(-1, 784).astype("float32")
    # END SOLUTION


def case_2(images: np.ndarray, labels: np.ndarray, new_images: np.ndarray) -> Outcome:
    """The training loss falls, but the validation loss drifts upward from the start.

    Mend the run, keeping to the contract at the top of the lesson.
    """
    # BEGIN SOLUTION
    rng = np.random.default_rng()  # to mix the rows, since the last ones will validate
    order = rng.permutation(len(images))
    x, y = prepare(images)[order], labels[order]
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(80, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("rmsprop", "categorical_crossentropy")
    train(model, x, y)
    return model, prepare(new_images)
    # INSTEAD
    # rng = np.random.default_rng()  # to mix the rows, since the last ones will validate
    # x, y = rng.permutation(prepare(images)), rng.permutation(labels)
    # model = keras.Sequential(
    #     [
    #         keras.Input((784,)),
    #         layers.Dense(80, activation="relu"),
    #         layers.Dense(10, activation="softmax"),
    #     ]
    # )
    # model.compile("rmsprop", "categorical_crossentropy")
    # train(model, x, y)
    # return model, prepare(new_images)
    # END SOLUTION


def case_3(images: np.ndarray, labels: np.ndarray, new_images: np.ndarray) -> Outcome:
    """The loss of the first epoch is high, and then it stays near that of guessing.

    Mend the run, keeping to the contract at the top of the lesson.
    """
    # BEGIN SOLUTION
    x, y = prepare(images), labels
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(48, activation="relu"),
            layers.Dense(48, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.002), "categorical_crossentropy")
    train(model, x, y)
    return model, prepare(new_images)
    # INSTEAD
    # x, y = prepare(images), labels
    # model = keras.Sequential(
    #     [
    #         keras.Input((784,)),
    #         layers.Dense(48, activation="relu"),
    #         layers.Dense(48, activation="relu"),
    #         layers.Dense(10, activation="softmax"),
    #     ]
    # )
    # model.compile(keras.optimizers.Adam(0.5), "categorical_crossentropy")
    # train(model, x, y)
    # return model, prepare(new_images)
    # END SOLUTION


def case_4(images: np.ndarray, labels: np.ndarray, new_images: np.ndarray) -> Outcome:
    """This is the deepest network of the six, yet it learns very slowly.

    Mend the run, keeping to the contract at the top of the lesson.
    """
    # BEGIN SOLUTION
    x, y = prepare(images), labels
    hidden = [layers.Dense(48, activation="relu") for _ in range(8)]
    output = layers.Dense(10, activation="softmax")
    model = keras.Sequential([keras.Input((784,)), *hidden, output])
    model.compile("adam", "categorical_crossentropy")
    train(model, x, y)
    return model, prepare(new_images)
    # INSTEAD
    # x, y = prepare(images), labels
    # hidden = [layers.Dense(48, activation="sigmoid") for _ in range(8)]
    # output = layers.Dense(10, activation="softmax")
    # model = keras.Sequential([keras.Input((784,)), *hidden, output])
    # model.compile("adam", "categorical_crossentropy")
    # train(model, x, y)
    # return model, prepare(new_images)
    # END SOLUTION


def case_5(images: np.ndarray, labels: np.ndarray, new_images: np.ndarray) -> Outcome:
    """The loss stays far above that of guessing, from the first epoch to the last.

    Mend the run, keeping to the contract at the top of the lesson.
    """
    # BEGIN SOLUTION
    x, y = prepare(images), labels
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(72, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "categorical_crossentropy")
    train(model, x, y)
    return model, prepare(new_images)
    # INSTEAD
    # x, y = prepare(images), labels
    # model = keras.Sequential(
    #     [
    #         keras.Input((784,)),
    #         layers.Dense(72, activation="relu"),
    #         layers.Dense(10),
    #     ]
    # )
    # model.compile("adam", "categorical_crossentropy")
    # train(model, x, y)
    # return model, prepare(new_images)
    # END SOLUTION


def case_6(images: np.ndarray, labels: np.ndarray, new_images: np.ndarray) -> Outcome:
    """The network has plenty of units, yet it underfits as a tiny one would.

    Mend the run, keeping to the contract at the top of the lesson.
    """
    # BEGIN SOLUTION
    x, y = prepare(images), labels
    model = keras.Sequential(
        [
            keras.Input((784,)),
            layers.Dense(64, activation="tanh"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "categorical_crossentropy")
    train(model, x, y)
    return model, prepare(new_images)
    # INSTEAD
    # x, y = prepare(images), labels
    # start = keras.initializers.Constant(0.01)
    # model = keras.Sequential(
    #     [
    #         keras.Input((784,)),
    #         layers.Dense(64, activation="tanh", kernel_initializer=start),
    #         layers.Dense(10, activation="softmax", kernel_initializer=start),
    #     ]
    # )
    # model.compile("adam", "categorical_crossentropy")
    # train(model, x, y)
    # return model, prepare(new_images)
    # END SOLUTION


def loss_of_a_loud_start() -> str:
    """You multiply every starting weight of a sound 784-64-10 ReLU network by 10.

    What is its cross-entropy on the digits before training? Predict, then try experiment 1.

    a. About 2.3 as before, since it is still only guessing.
    b. Below 2.3, since it is surer of its answers.
    c. Far above 2.3.

    Return the letter.
    """
    # BEGIN SOLUTION
    return "c"
    # END SOLUTION


def one_batch_of_nonsense() -> str:
    """You give a sound network 32 images with labels drawn at random, and overfit that batch.

    What does the loss do? Predict, then try experiment 2.

    a. It falls nearly to 0.
    b. It stays near 2.3, since there is no pattern to learn.
    c. It grows, since the gradients contradict each other.

    Return the letter.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


def weakest_gradient() -> str:
    """An untrained network has ten hidden layers of 32 sigmoid units.

    How do its gradient norms compare? Predict, then try experiment 3.

    a. They are much alike, since all the layers serve one loss.
    b. The first layer's is thousands of times smaller than the last's, or more.
    c. The last layer's is thousands of times smaller than the first's, or more.

    Return the letter.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def case_notes() -> str:
    """Cases 1 and 3 have curves of much the same shape, but different faults.

    In three to five sentences, say which measurement tells them apart before any training, why it
    does, and why your cure for each works. A person marks this.
    """
    # BEGIN SOLUTION
    return """The loss before training tells them apart, because no step has been taken yet, so the
    learning rate cannot have affected it. In case 1 it is already over a hundred: pixels of up to
    255 give huge scores, so the network is sure of wrong answers, and its gradients are huge too.
    Dividing the pixels by 255 shrinks both. In case 3 it is close to 2.3, so the start is sound
    and the steps do the harm. A smaller rate keeps each step within the range where the gradient
    still points downhill."""
    # END SOLUTION


# The rest is given. `make run-clinic` runs it, using those of your functions that are written.


def example_runs() -> list[tuple[str, Curves]]:
    """The curves of 150 real runs, each with its kind."""
    runs = datasets.arrays("clinic_train")
    return [
        (str(kind), {name: runs[name][row, :epochs].tolist() for name in ("loss", "val_loss")})
        for row, (kind, epochs) in enumerate(zip(runs["kind"], runs["epochs"], strict=True))
    ]


def draw(axes: plt.Axes, history: Curves, title: str) -> None:
    for name, label in (("loss", "training"), ("val_loss", "validation")):
        losses = history.get(name, [])
        axes.plot(range(1, len(losses) + 1), losses, ".-", label=label)
    axes.axhline(np.log(10), color="grey", linestyle=":", label="guessing")
    axes.set(title=title, ylim=(0, 1.1 * axes.get_ylim()[1]))
    axes.locator_params(axis="x", integer=True)


def show_examples() -> None:
    runs = example_runs()
    kinds = list(dict.fromkeys(kind for kind, _ in runs))
    examples = {kind: [history for other, history in runs if other == kind] for kind in kinds}
    figure, grid = plt.subplots(3, len(kinds), figsize=(14, 8), layout="constrained")
    for column, kind in zip(grid.T, kinds, strict=True):
        for axes, history in zip(column, examples[kind], strict=False):
            draw(axes, history, kind)
    grid[0, 0].legend()
    figure.supxlabel("epoch")
    figure.supylabel("loss")
    plots.save(figure, "ex10_examples")
    with suppress(NotImplementedError):
        for kind, histories in examples.items():
            answers = [diagnose(history) for history in histories]
            counts = (f"{answers.count(answer)} {answer}" for answer in dict.fromkeys(answers))
            print(f"Of {len(answers)} runs that are {kind!r}, diagnose finds: {', '.join(counts)}")


def show_cases(cases: list[Callable[..., Outcome]]) -> None:
    (images, digits), (new_images, new_digits) = datasets.load_mnist()
    labels = keras.utils.to_categorical(digits[:4000], 10)
    figure, grid = plt.subplots(2, 3, figsize=(11, 6.5), layout="constrained")
    for axes, case in zip(grid.flat, cases, strict=False):
        print(case.__name__)
        try:
            model, new_rows = case(images[:4000], labels, new_images)
        except NotImplementedError:
            print("  This calls a tool that you have not written yet.")
            continue
        history = model.history.history
        accuracy = np.mean(np.argmax(model(new_rows), axis=1) == new_digits)
        for name, losses in history.items():
            print(f"  {name:>8}:", *(f"{loss:.2f}" for loss in losses))
        print(f"  It reads {accuracy:.0%} of the new images.")
        draw(axes, history, f"{case.__name__} reads {accuracy:.0%}")
        if max(history["loss"]) > 50:
            axes.set(ylim=(1, 2 * axes.get_ylim()[1]), yscale="log")
    grid[0, 0].legend()
    figure.supxlabel("epoch")
    figure.supylabel("loss")
    plots.save(figure, "ex10_cases")


def main() -> None:
    show_examples()
    show_cases([case_1, case_2, case_3, case_4, case_5, case_6])


if __name__ == "__main__":
    main()

# Experiments
#
# Try these on a case that you have mended, with `examine` and `make run-clinic`. To save time, list
# only that case in `main`. Put your answers back before you check them.
#
# 1. In case 1, add `model.set_weights([10 * w for w in model.get_weights()])` before `examine`.
#    What is the loss before training?
# 2. In case 1, give `examine` the labels `np.random.permutation(y)`. Can it overfit one batch?
# 3. In case 4, use ten layers of 32 sigmoid units, and compare the gradient norms. Then try tanh.
# 4. In case 3, try rates of 0.00001, 0.0001 and so on up to 1. How wide is the range that works?
# 5. Put case 6's fault back. After training, print a few rows of the first layer's kernel, which
#    has a column for each unit. What do you notice?
