"""Reading handwritten digits."""

import numpy as np
import probes_ex06
import pytest

from nncourse import datasets
from nncourse.checks import StudentError, expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "prepare_images": [
        "There are three steps: change the shape, change the type, change the scale.",
        "`reshape(n, -1)` works out the last size itself, and `astype` changes the type. "
        "What is the largest value that a byte can hold?",
        "Reshape to `(len(images), 784)`, convert with `.astype('float32')`, and divide by 255.",
    ],
    "prepare_labels": [
        "Row i is all zeros, except for a 1 in column `labels[i]`.",
        "`keras.utils.to_categorical` does this. Tell it how many classes there are, "
        "or it guesses from the largest label.",
    ],
    "build_model": [
        "Follow the outline at the top of the file: a Sequential model, then `compile`.",
        "The layers are an Input of shape `(784,)` and two Dense layers. "
        "Which activation turns ten scores into probabilities that sum to 1?",
        "Use `Dense(512, activation='relu')` and `Dense(10, activation='softmax')`. Compile with "
        "'rmsprop', 'categorical_crossentropy' and `metrics=['accuracy']`, then return the model.",
    ],
    "train": [
        "One call of `model.fit` does all of it, and its result is the History.",
        "Besides x and y, `fit` needs `epochs=`, `batch_size=` and `validation_data=`, "
        "which is a pair of arrays.",
    ],
    "measure_accuracy": [
        "Print what `model.evaluate(x, y)` returns.",
        "It is a list, [loss, accuracy]. You need its second entry.",
    ],
    "predict_digits": [
        "`model.predict(x)` gives ten scores for each row. You need the position of the largest.",
        "`argmax` finds that position. Give it the axis that runs over the ten digits.",
    ],
    "misclassified": [
        "`predicted != labels` gives True wherever they differ.",
        "`np.flatnonzero` turns an array of True and False into the indices of the Trues.",
    ],
    "save_and_reload": [
        "A model has a `save` method that takes the path.",
        "After saving, return what `keras.models.load_model` makes of the same path.",
    ],
    "without_a_hidden_layer": [
        "Each output unit then has a weight for each pixel. How much does the place of the "
        "ink say about a digit?",
        "Take the layer of 512 units out of `build_model`, and run the lesson.",
    ],
    "with_plain_sgd": [
        "Plain descent moves a weight by the rate times its gradient. RMSprop moves it by "
        "about the rate, even if its gradient is tiny.",
        "Compile with 'sgd', run the lesson, and look at the end of the curves too.",
    ],
    "after_twenty_epochs": [
        "Which rows does `fit` take its gradients from? What is left to learn from them by "
        "epoch 10?",
        "Set `epochs=20` in `train`, run the lesson, and open plots/ex06_curves.png.",
    ],
}
KINDS = {
    "without_a_hidden_layer": "question",
    "with_plain_sgd": "question",
    "after_twenty_epochs": "question",
}
SIZES = [784, 512, 10]
TEST_ACCURACY = 0.965


@pytest.fixture
def digits(rng):
    """Prepared rows and one-hot labels of 400 real images."""
    x, y = datasets.load_mnist_rows(1000)[0]
    chosen = rng.permutation(1000)[:400]
    return x[chosen], y[chosen]


@task("prepare_images", points=1)
def test_each_image_becomes_a_row_of_floats_from_0_to_1(student, rng):
    images = rng.integers(0, 256, (rng.integers(3, 9), 28, 28), dtype="uint8")
    images[0, 0, :2] = 0, 255
    shapes = {
        images.shape: "The images are not flattened: each must become one row.",
        (images.size,): "All the images ran together: keep one row for each.",
    }
    rows = expect.array(student.prepare_images(images), (len(images), 784), shapes=shapes)
    assert rows.max() < 200, (
        f"The values go up to {rows.max():g}; expected at most 1.\n"
        "The pixels are still bytes. What single divisor maps 0..255 onto 0..1?"
    )
    pixels = images.reshape(-1, 784)
    mistakes = {
        "The pixels were scaled twice.": pixels / 255**2,
        "`//` rounds down, so every grey became 0. Divide with `/`.": pixels // 255,
        "The divisor is one too large: 255 must become exactly 1.": pixels / 256,
        "The pixels were read by column. Keep them row after row.": (
            images.transpose(0, 2, 1).reshape(-1, 784) / 255
        ),
    }
    is_reordered = expect.matches(np.sort(rows, None), np.sort(pixels, None) / 255)
    otherwise = "The pixels are in another order." if is_reordered else "0 stays 0; 255 becomes 1."
    expect.close(rows, pixels / 255, "A pixel", mistakes, otherwise)
    assert rows.dtype == "float32", f"The rows are {rows.dtype}; expected float32."


@task("prepare_images")
def test_a_faint_image_stays_faint(student, rng):
    image = rng.integers(20, 100, (1, 28, 28), dtype="uint8")
    row = expect.array(student.prepare_images(image), (1, 784), "For one image, the result")
    expect.close(
        row,
        image.reshape(1, 784) / 255,
        "In a faint image, a pixel",
        otherwise="The scale depends on the images at hand. Use one fixed divisor for all.",
        tolerance=1e-4,
    )


@task("prepare_labels", points=1)
def test_each_label_becomes_a_one_hot_row(student, rng):
    for labels in (rng.permutation(13) % 10, rng.integers(1, 6, size=7), rng.integers(9, size=1)):
        labels = labels.astype("uint8")
        count = len(labels)
        guessed = "There are ten digits, even when these labels do not show them all."
        shapes = {(count, width): guessed for width in range(1, 10)}
        shapes[(count,)] = "The labels are still digits: each must become a one-hot row."
        rows = expect.array(student.prepare_labels(labels), (count, 10), shapes=shapes)
        expect.close(
            rows,
            labels[:, None] == np.arange(10),
            otherwise="A row must be 1 in the column of its digit, and 0 in the others.",
        )


@task("build_model", points=3)
def test_the_model_gives_a_distribution_over_digits_and_learns_by_cross_entropy(student):
    model = student.build_model()
    last = models.output_activation(student, model, SIZES, hidden="ReLU")
    loss = models.loss_name(student, model, outputs=10)
    assert loss != "a loss on labels", (
        "The loss does not accept one-hot labels. The sparse kind is for plain digits."
    )
    assert not loss.startswith("binary"), (
        "The loss is binary cross-entropy, which asks ten separate yes-or-no questions. "
        "An image shows one digit of ten: use categorical cross-entropy."
    )
    assert loss.startswith("categorical"), (
        f"The loss is {loss}; expected categorical cross-entropy."
    )
    if loss.endswith("logits"):
        assert last == "no activation", (
            f"The loss has `from_logits=True`, so it expects raw scores, but the output has {last}."
        )
    assert last != "no activation" or loss.endswith("logits"), (
        "The outputs are raw scores, but the loss expects probabilities. "
        "Which activation makes ten scores positive and sum to 1?"
    )
    assert last in ("softmax", "no activation"), (
        f"With {last}, the ten outputs do not sum to 1. "
        "An image shows one digit: which activation says so?"
    )


@task("build_model")
def test_the_model_reports_accuracy_and_has_nothing_extra(student, rng):
    model = student.build_model()
    models.expect_optimizer(student, model, 784)
    labels = rng.integers(10, size=7)
    scores = rng.uniform(0.01, 0.05, (7, 10))
    scores[np.arange(7), labels] = 0.1  # a wrong guess has the right digit as its runner-up
    scores[np.arange(7), (labels + (np.arange(7) > 2)) % 10] = 0.4
    models.expect_metric(student, model, "accuracy", np.eye(10)[labels], scores, 3 / 7)
    models.expect_fresh(student, model, student.build_model(), 784)
    models.expect_no_extras(student, model, SIZES)


@task("train", points=3)
def test_the_given_model_trains_on_the_given_rows(student, digits):
    x, y = digits
    data = x[:300], y[:300], x[300:], y[300:]
    model = student.build_model()
    history = student.train(model, *data)
    run = training.run_of(student, model)
    training.expect_rows(run, *data)
    training.expect_schedule(run, epochs=5, batch_size=128)
    training.real_history(student, history, run)


def full_training(student):
    rows = training.rows_of(student, probes_ex06.training_set, 0, 55000)
    held = training.rows_of(student, probes_ex06.training_set, 55000, None)
    model = student.build_model()
    history = student.train(model, *rows, *held)
    run = training.run_of(student, model)
    training.expect_schedule(run, epochs=5, batch_size=128)
    return model, training.real_history(student, history, run)


@task("train", training=True)
def test_the_loss_falls(student):
    _, history = student.shared(full_training)
    student.curve("training loss", history["loss"])
    student.curve("validation loss", history["val_loss"])
    first, last = history["loss"][0], history["loss"][-1]
    student.at_most(
        "last loss / first loss",
        last / first,
        0.3,
        f"The training loss went from {first:.3f} to {last:.3f}; it should fall to under 0.3 of "
        "where it began. Does something change the learning rate or reset the weights?",
    )


@task("train", training=True)
def test_the_model_reads_digits_that_it_has_not_seen(student, rng):
    model, _ = student.shared(full_training)
    images, labels = (datasets.arrays("mnist_test")[part] for part in "xy")
    order = rng.permutation(len(labels))
    predicted = student.probe(probes_ex06.most_likely_digits, model, images[order])
    accuracy = np.mean(predicted == labels[order])
    student.at_least(
        "test accuracy",
        accuracy,
        TEST_ACCURACY,
        f"The model reads {accuracy:.1%} of the test images; expected at least "
        f"{TEST_ACCURACY:.1%}. Does something change its weights or its learning rate?",
    )


def expect_true_accuracy(student, model, x):
    guesses = student.probe(probes.outputs, model, x).argmax(axis=1)
    hits = np.arange(len(x)) < student.rng.integers(len(x) // 2 + 1, len(x) - 1)
    y = np.eye(10, dtype="float32")[np.where(hits, guesses, (guesses + 1) % 10)]
    result = student.measure_accuracy(model, x, y)
    assert not training.runs(student), "Measuring must not train the model."
    assert not isinstance(result, list), "The result is the whole list. Pick the accuracy from it."
    mistakes = {
        "That is a percentage. Return a share from 0 to 1.": 100 * hits.mean(),
        "That is the share of wrong answers.": 1 - hits.mean(),
        "That is rounded. Return it as it is.": round(hits.mean(), 2),
    }
    otherwise = "`evaluate` gives the loss first, then the accuracy."
    expect.close(result, hits.mean(), "The accuracy", mistakes, otherwise, tolerance=1e-4)


@task("measure_accuracy", points=1)
def test_the_accuracy_is_the_share_of_right_answers(student, digits):
    x = digits[0][:45]
    try:
        expect_true_accuracy(student, student.probe(probes_ex06.small_classifier), x)
    except StudentError as error:
        if error.failure.kind not in ("KeyError", "ValueError", "IndexError"):
            raise
        # The answer may rely on the metrics that the student's own model has.
        expect_true_accuracy(student, student.build_model(), x)


@task("predict_digits", points=1)
def test_the_prediction_is_the_highest_score(student, rng):
    model = student.build_model()
    models.survey(student, model, 784)
    for count in (23, 1):
        x = (rng.random((count, 784)) < 0.1).astype("float32")
        scores = student.probe(probes.outputs, model, x)
        shapes = {
            (count, 10): "These are the scores. Which position in each row has the largest?",
            (10,): "The argmax ran down the rows. Take it along each row's ten scores.",
            (): "The argmax ran over the whole array. Give it an axis.",
        }
        digits = expect.array(student.predict_digits(model, x), (count,), shapes=shapes)
        mistakes = {
            "That is the highest score itself. Return its position.": scores.max(axis=1),
            "That is the lowest-scoring digit.": scores.argmin(axis=1),
        }
        otherwise = "Each row's digit is the position of its highest score."
        expect.close(digits, scores.argmax(axis=1), "The digit", mistakes, otherwise)
        expect.integers(digits)


@task("misclassified", points=1)
def test_the_indices_are_those_of_the_mistakes(student, rng):
    labels = rng.integers(10, size=170).astype("uint8")
    for count in (16, 1, 0):
        errors = np.sort(rng.choice(170, count, replace=False))
        predicted = labels.astype(int)
        predicted[errors] = (predicted[errors] + rng.integers(1, 10, count)) % 10
        result = student.misclassified(predicted, labels)
        shapes = {
            (170,): "That is a True or False for every image. Return the indices of the Trues.",
            (1, count): "`np.where` gives a tuple with an array for each axis. Take its first.",
            (170 - count,): "Those are the right answers. Return the wrong ones.",
            (): "That is one number. Return an array of indices, however many there are.",
        }
        missed = {
            (fewer,): "Some mistakes are missed. Compare with `!=`." for fewer in range(count)
        }
        indices = expect.array(result, (count,), shapes=missed | shapes)
        mistakes = {"Those are the digits. Return their indices.": predicted[errors]}
        expect.close(indices, errors, "The index", mistakes, "List the indices in rising order.")
        expect.integers(indices)


@task("save_and_reload", points=1)
def test_the_model_comes_back_from_the_file(student, rng):
    model, path = student.probe(probes_ex06.small_classifier), f"digits{rng.integers(999)}.keras"
    weights = student.probe(probes.weights, model)
    loaded = student.save_and_reload(model, path)
    saved = student.probe(probes_ex06.saved_weights, path)
    assert saved is not None, f"There is no file called {path}. Save to the path that is given."
    models.survey(student, loaded, 784, "Load it whole, without `compile=False`.")
    assert not student.probe(probes.shares_state, model, loaded), (
        "The result is the model that was given. Return the one loaded from the file."
    )
    for found in (saved, student.probe(probes.weights, loaded)):
        assert len(found) == len(weights) and all(map(expect.matches, found, weights)), (
            "The weights were lost on the way. Save and load the whole model that was given."
        )


@task("without_a_hidden_layer")
def test_ten_units_alone_read_most_digits(student):
    wrong = {
        "a": "The ten units still have 7,840 weights to learn. Each can reward ink where its "
        "digit usually has some, which is far better than guessing.",
        "b": "These digits are centred and of one size, so one pattern of weights for each digit "
        "goes much further than that.",
        "d": "One pattern of weights for each digit cannot suit every way of writing it. The "
        "hidden layer removes most of the mistakes that are left.",
    }
    expect.choice(student.without_a_hidden_layer(), "c", wrong)


@task("with_plain_sgd")
def test_plain_gradient_descent_is_slower(student):
    wrong = {
        "b": "The network could hold the same weights, but the optimizer decides how soon it "
        "finds them. Five epochs are few for plain gradient descent.",
        "c": "The two rates cannot be compared. RMSprop divides each gradient by its recent "
        "size. Plain descent does not, and most gradients here are tiny.",
    }
    expect.choice(student.with_plain_sgd(), "a", wrong)


@task("after_twenty_epochs")
def test_only_the_training_loss_keeps_falling(student):
    wrong = {
        "a": "Only the training rows steer the weights. Once the model gets nearly all of them "
        "right, growing surer of them does not lower the loss on other rows.",
        "c": "With 407,050 parameters, the network can go on to fit almost every training image. "
        "Watch the training loss.",
    }
    expect.choice(student.after_twenty_epochs(), "b", wrong)
