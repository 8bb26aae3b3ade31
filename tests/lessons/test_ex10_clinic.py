"""Mending runs that go wrong."""

from collections import Counter
from itertools import pairwise

import numpy as np
import probes_ex10

from nncourse import datasets
from nncourse.checks import describe, expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "guessing_losses": [
        "Each row costs -log of the probability that the model gives to that row's class. "
        "What is that probability, for each of the two models?",
        "The shares are the means of y's columns. A class that does not occur has a share of 0, "
        "and log(0) is -inf: but no row has that class, so no row need use it.",
        "The first is the log of the number of columns. For the second, `y @ shares` picks each "
        "row's own share. Take the mean of minus its log.",
    ],
    "overfit_one_batch": [
        "Cut the batch out once. Every step must see those same rows, with their labels.",
        "Call `model.train_on_batch` on `x[:32]` and `y[:32]` in a loop, and collect its results.",
    ],
    "gradient_norms": [
        "There are three steps: list the kernels, find their gradients with a tape as at the top "
        "of the file, and take the norm of each.",
        "`isinstance(layer, layers.Dense)` picks the Dense layers out of `model.layers`. "
        "`np.linalg.norm` gives the norm of a whole matrix.",
    ],
    "diagnose": [
        "Boil each history down to a few numbers, and print them for `example_runs()`, kind by "
        "kind. Put each threshold in the gap between two kinds.",
        "Try the highest training loss, its largest rise from one epoch to the next (`np.diff`), "
        "its last value, and how far the last validation loss is above the lowest.",
        "Order matters. A rate that is too high can end at any loss, so test for it first. Then "
        "the last training loss separates not learning, underfit and the other two.",
    ],
    "case_1": [
        "Use `examine`. Is anything wrong before the first step has been taken?",
        "The loss starts far above that of guessing, and the gradients are huge. How large are "
        "the inputs?",
        "The pixels are not scaled. Bring them near 0 to 1, and treat the new images the same way.",
    ],
    "case_2": [
        "Use `examine`. If the model passes every test, what is left to suspect?",
        "Draw a few rows of x with `plt.imshow(x[0].reshape(28, 28))`, and print their labels.",
        "Each call of `permutation` makes another order, so the rows lose their labels. Draw one "
        "order of the row numbers, and index both arrays with it.",
    ],
    "case_3": [
        "Use `examine`. Is the loss sound before training? If so, the updates do the harm.",
        "The learning rate is too high. Adam moves each weight by about the rate at first, and "
        "no weight here starts much above 0.3. Its default rate is 0.001.",
    ],
    "case_4": [
        "Use `examine`, and compare the first layer's gradient norm with the last's.",
        "The gradient vanishes. On its way back, each layer multiplies it by the slope of its "
        "activation, and a sigmoid's slope is at most 0.25.",
        "Use an activation whose slope reaches 1, such as ReLU or tanh. Or put a "
        "`layers.BatchNormalization()` after each hidden layer, or use fewer layers.",
    ],
    "case_5": [
        "Use `examine`, and look at the range of the outputs. What does the loss take them for?",
        "The output does not suit the loss: these are raw scores, and it expects probabilities.",
        "Give the last layer a softmax. Or keep the scores, and compile with "
        "`keras.losses.CategoricalCrossentropy(from_logits=True)`.",
    ],
    "case_6": [
        "Use `examine`. Would you expect every output of an untrained network to be the same?",
        "After training, print `model.layers[0].get_weights()[0][400]`: the weight from one pixel "
        "to each hidden unit.",
        "The weights all start equal, so every hidden unit gets the same gradient, and they stay "
        "copies of one another. Let them start at random, as they do by default.",
    ],
    "loss_of_a_loud_start": [
        "Larger weights give larger scores. What does softmax make of scores that are far apart?",
        "The network is still wrong nine times in ten. What is -log(p) when p is tiny?",
    ],
    "one_batch_of_nonsense": [
        "Count the network's weights, and then the answers that it has to get right.",
        "Does learning 32 rows by heart need any pattern in them?",
    ],
    "weakest_gradient": [
        "The gradient starts at the loss and travels backward. Which layer does it reach last?",
        "Each sigmoid on the way multiplies it by a slope of at most 0.25.",
    ],
    "case_notes": [
        "Put both faults back, and compare what `examine` prints for the two cases.",
        "Which of those figures can the optimizer not have touched?",
    ],
}
KINDS = {
    "loss_of_a_loud_start": "question",
    "one_batch_of_nonsense": "question",
    "weakest_gradient": "question",
    "case_notes": "written",
}
STATES = ["healthy", "overfit", "underfit", "not learning", "rate too high"]
RUNS_OF_EACH, SHARE_TO_NAME = 20, 0.8
ACCURACY, HIGHEST_LOSS = 0.8, 5
PARAMETERS, ROWS = 200_000, 50_000


@task("guessing_losses", points=1)
def test_the_losses_are_those_of_two_blind_guesses(student, rng):
    for absent in (0, 2):
        counts = np.cumsum(rng.integers(1, 9, rng.integers(3, 7)))
        classes = len(counts) + absent
        labels = np.repeat(rng.permutation(classes)[: len(counts)], counts)
        result = student.guessing_losses(np.eye(classes)[rng.permutation(labels)])
        even, by_share = expect.parts(result, "first loss", "second loss")

        shares = counts / counts.sum()
        first, second = np.log(classes), np.average(-np.log(shares), weights=counts)
        mistakes = {
            "The two losses are the wrong way round.": second,
            "That counts only the classes that occur. The model has an output for every "
            "column.": np.log(len(counts)),
            "That is the loss for ten classes. Count the columns of y.": np.log(10),
            "That is the probability itself. The loss is minus its log.": 1 / classes,
        }
        expect.close(even, first, "The first loss", mistakes | slips(first), tolerance=1e-4)
        assert not (absent and isinstance(by_share, float) and np.isnan(by_share)), (
            "The second loss is nan when a class does not occur in y.\n"
            "That class's share is 0, and in NumPy 0 * log(0) is nan."
        )
        mistakes = {
            "That is the sum over the rows. The loss is their mean.": second * counts.sum(),
            "That is a mean over the classes. Take it over the rows, so that a common class "
            "counts more often.": -np.log(shares).mean(),
        }
        expect.close(by_share, second, "The second loss", mistakes | slips(second), tolerance=1e-4)


def slips(loss):
    return {
        "The sign is wrong: the log of a probability is negative.": -loss,
        "That is the log to base 2. Use the natural log.": loss / np.log(2),
        "That is the log to base 10. Use the natural log.": loss / np.log(10),
    }


def small_problem(rng, rows):
    """Weights for `probes_ex10.small_network`, and rows with their one-hot labels."""
    shapes = [shape for size in pairwise([5, 4, 6, 3]) for shape in (size, size[1:])]
    weights = [rng.normal(0, 0.7, shape).astype("float32") for shape in shapes]
    x = rng.normal(size=(rows, 5)).astype("float32")
    return weights, x, np.eye(3, dtype="float32")[rng.integers(3, size=rows)]


@task("overfit_one_batch", points=2)
def test_every_step_trains_on_the_same_batch(student, rng):
    weights, x, y = small_problem(rng, 450)
    steps = int(rng.integers(6, 13))

    def network():
        return student.probe(probes_ex10.small_network, weights, "categorical_crossentropy")

    def losses_on(rows):
        return student.probe(probes_ex10.losses_of_steps, network(), x[:rows], y[:rows], steps)

    model = network()
    result = student.overfit_one_batch(model, x, y, steps)
    made = student.probe(probes_ex10.updates, model)
    assert made == steps, f"The model that was given had {made} updates; expected {steps}."
    shapes = {(): "That is one loss. Return a list with the loss of every step."}
    losses = expect.array(result, (steps,), shapes=shapes)
    expected = losses_on(32)
    if not expect.matches(losses, expected[:-1], 1e-4):
        mistakes = {
            "That is the loss after each update. Give the one before it.": expected[1:],
            "That is the loss on all the rows. Train on the first 32 only.": losses_on(None)[:-1],
        }
        otherwise = (
            "The first step is right. Does every later one use the same rows?"
            if expect.matches(losses[0], expected[0], 1e-4)
            else "The first differs too: it should be the loss on the first 32 rows, untrained."
        )
        expect.close(losses, expected[:-1], "The loss", mistakes, otherwise, tolerance=1e-4)


def slopes(weights, x, y, loss):
    """The small network's gradient for each of its weights, found by nudging them one by one."""

    def loss_with(w1, b1, w2, b2, w3, b3):
        hidden = np.tanh(np.tanh(x @ w1 + b1) @ w2 + b2)
        hidden = (hidden - hidden.mean(1, keepdims=True)) / np.sqrt(hidden.var(1)[:, None] + 1)
        return loss(y, models.ACTIVATIONS["softmax"](hidden @ w3 + b3))

    return expect.measured_slopes(loss_with, weights)


def norms_of(gradients):
    return np.array([np.linalg.norm(gradient) for gradient in gradients])


@task("gradient_norms", points=2)
def test_the_norms_agree_with_nudging_each_weight(student, rng):
    entropy, squared = (
        models.LOSSES[name] for name in ("categorical cross-entropy", "mean squared error")
    )
    for name, loss in (("categorical_crossentropy", entropy), ("mse", squared)):
        weights, x, y = small_problem(rng, 45)
        model = student.probe(probes_ex10.small_network, weights, name)
        before = student.probe(probes.weights_digest, model)
        result = student.gradient_norms(model, x, y)
        assert student.probe(probes.weights_digest, model) == before, (
            "The model's weights changed. Measure the gradient, but take no step."
        )
        shapes = {
            (8,): "That is one for every array of weights. Keep only the Dense layers' kernels.",
            (6,): "The model has three Dense layers. Give one norm for each, without the biases.",
            (4,): "The model has three Dense layers, and one of another kind that has weights.",
        }
        norms = expect.array(result, (3,), shapes=shapes)
        gradients = slopes(weights, x, y, loss)
        kernels, expected = gradients[::2], norms_of(gradients[::2])
        mistakes = {
            "The order is backward. Begin with the first layer.": expected[::-1],
            "That is the sum of the squares. Take its square root.": expected**2,
            "That is the norm of the kernel itself, not of its gradient.": norms_of(weights[::2]),
            "The biases are included.": np.hypot(expected, norms_of(gradients[1::2])),
            "That is for the sum of the rows' losses. The loss is their mean.": expected * len(x),
            "That is the mean size of an entry, not the norm.": [abs(k).mean() for k in kernels],
            "That is for cross-entropy, but this model was compiled with another loss. "
            "Use `model.compute_loss`.": norms_of(slopes(weights, x, y, entropy)[::2]),
        }
        expect.close(norms, expected, "The norm", mistakes, tolerance=1e-4)


def in_words(history):
    loss, val_loss = history["loss"], history["val_loss"]
    return (
        f"Its training loss goes from {loss[0]:.2f} to {loss[-1]:.2f}, and rises by at most "
        f"{max(0, *np.diff(loss)):.2f} in an epoch. Its validation loss ends at "
        f"{val_loss[-1]:.2f}, after a lowest of {min(val_loss):.2f}."
    )


@task("diagnose", points=3)
def test_real_runs_of_each_kind_are_named(student):
    runs = datasets.arrays("clinic_test")
    for state in STATES:
        missed = []
        for row in student.rng.permutation(np.flatnonzero(runs["kind"] == state))[:RUNS_OF_EACH]:
            epochs = runs["epochs"][row]
            history = {name: runs[name][row, :epochs].tolist() for name in ("loss", "val_loss")}
            answer = student.diagnose(history)
            assert isinstance(answer, str) and answer.strip().lower() in STATES, (
                f"The result is {describe(answer)}; expected one of {', '.join(map(repr, STATES))}."
            )
            if answer.strip().lower() != state:
                missed.append((answer, history))
        named, message = RUNS_OF_EACH - len(missed), ""
        if missed:
            [(commonest, count)] = Counter(answer for answer, _ in missed).most_common(1)
            message = (
                f"Of {RUNS_OF_EACH} runs that are {state!r}, you named {named}; expected at least "
                f"{SHARE_TO_NAME * RUNS_OF_EACH:g}. You took {count} for {commonest!r}.\n"
                f"Here is one. {in_words(dict(missed)[commonest])}"
            )
        student.at_least(f"share named, {state}", named / RUNS_OF_EACH, SHARE_TO_NAME, message)


def drawn(rng, name, count):
    part = datasets.arrays(name)
    chosen = rng.choice(len(part["y"]), count, replace=False)
    return part["x"][chosen], part["y"][chosen]


def expect_a_call_of_fit(student, case):
    images, digits = drawn(student.rng, "mnist_train", 400)
    labels = np.eye(10, dtype="float32")[digits]
    assert student.probe(probes_ex10.reaches_fit, case, images, labels, images[:100]), (
        "No Keras model was trained: `fit` was never called."
    )


def attempt(student, case, rows, new_rows):
    """Run a case. Give the record of its training, its new rows, its scores and the true digits."""
    images, digits = drawn(student.rng, "mnist_train", rows)
    new_images, new_digits = drawn(student.rng, "mnist_test", new_rows)
    result = case(images, np.eye(10, dtype="float32")[digits], new_images)
    model, x = expect.parts(result, "model", "new rows")
    assert student.probe(probes.is_model, model), (
        f"The first part of the result is {describe(model)}; expected a Keras model."
    )
    run = training.run_of(student, model)
    assert np.ndim(x) > 1 and (len(x), np.size(x)) == (new_rows, new_images.size), (
        f"The new rows are {describe(x)}; expected 784 values for each of the {new_rows} new "
        "images. Return the images, prepared for the model."
    )
    x = expect.array(x, np.shape(x), "The array of new rows")
    models.survey(student, model, x.shape[1:])
    scores = student.probe(probes.outputs, model, x)
    assert scores.shape == (new_rows, 10), (
        f"The model's output has shape {scores.shape}; expected ten scores for each row."
    )
    return run, x, scores, new_digits


def expect_rows_prepared_alike(student, case):
    """A short run, on so few rows that the record of `fit` keeps them."""
    run, x, _, _ = attempt(student, case, rows=400, new_rows=100)
    if (trained := run.fits[-1][0].x) is not None:
        # A ReLU network gives much the same answers on any scale, so accuracy would not show this.
        assert 1 / 4 < usual_size(x) / usual_size(trained) < 4, (
            f"The model was trained on values from {trained.min():.3g} to {trained.max():.3g}, "
            f"but the new rows run from {x.min():.3g} to {x.max():.3g}. Prepare both alike."
        )


def usual_size(rows):
    return np.median(np.linalg.norm(rows.reshape(len(rows), -1).astype(float), axis=1))


def expect_a_cure(student, case):
    run, x, scores, digits = attempt(student, case, rows=4000, new_rows=1000)
    training.expect_budget(student, PARAMETERS, ROWS)
    name, loss = case.__name__, run.history["loss"]
    student.curve(f"training loss, {name}", loss)
    story = f"From the first epoch to the last, the training loss went from {course_of(loss)}"
    if "val_loss" in run.history:
        story += f", and the validation loss from {course_of(run.history['val_loss'])}"
    story += "."
    accuracy = np.mean(scores.argmax(axis=1) == digits)
    if not np.isfinite(loss).all():
        story += " nan is not a number: it comes of sums such as 0 / 0, and then spreads."
    elif accuracy < ACCURACY and models.loss_name(student, run.model, 10).startswith("categorical"):
        story += " Guessing gives a cross-entropy of 2.30."

    student.at_least(
        f"accuracy, {name}",
        accuracy,
        ACCURACY,
        f"The model reads {accuracy:.1%} of the new images; expected at least {ACCURACY:.0%}.\n"
        + story,
    )
    student.at_most(
        f"highest loss, {name}",
        np.max(loss),
        HIGHEST_LOSS,
        f"The model reads {accuracy:.1%} of the new images, but its training loss reached "
        f"{np.max(loss):,.2f}; expected at most {HIGHEST_LOSS} in every epoch.\n" + story,
    )
    by_epoch = student.probe(probes.outputs_by_epoch, run.model, x[:200])
    if len(by_epoch) == run.epochs:  # of a long run, only the first epochs are kept
        best = max(np.mean(scores.argmax(axis=1) == digits[:200]) for scores in by_epoch)
        assert best > accuracy - 0.25, (
            f"The model reads {accuracy:.0%} of the new images now, but no more than {best:.0%} "
            "after any epoch of `fit`. It must get its weights from that training."
        )


def course_of(losses):
    return f"{losses[0]:,.2f} to {losses[-1]:,.2f}"


def checks_of(case):
    """A case's three checks, each under its own name, such as test_case_1_is_cured."""

    @task(case)
    def gets_as_far_as_fit(student):
        expect_a_call_of_fit(student, getattr(student, case))

    @task(case, training=True)
    def gives_a_trained_model_and_its_rows(student):
        expect_rows_prepared_alike(student, getattr(student, case))

    @task(case, points=2, training=True)
    def is_cured(student):
        expect_a_cure(student, getattr(student, case))

    checks = [gets_as_far_as_fit, gives_a_trained_model_and_its_rows, is_cured]
    return {f"test_{case}_{check.__name__}": check for check in checks}


# pytest finds checks among this file's global names. `parametrize` would not do here, because
# `@task` ties a function to one task.
for case in ("case_1", "case_2", "case_3", "case_4", "case_5", "case_6"):
    globals().update(checks_of(case))


@task("loss_of_a_loud_start")
def test_the_loss_of_a_loud_start(student):
    wrong = {
        "a": "It is right no more often, but 2.3 is the loss of giving every digit 0.1. Large "
        "scores put nearly all the probability on one digit. What does that leave the right one?",
        "b": "Being sure lowers the loss only on the rows that it gets right, about one in ten. "
        "What does being sure cost on the other nine?",
    }
    expect.choice(student.loss_of_a_loud_start(), "c", wrong)


@task("one_batch_of_nonsense")
def test_one_batch_of_nonsense(student):
    wrong = {
        "b": "A pattern is needed only to get new rows right. These are the same 32 rows at every "
        "step, and the network has thousands of weights with which to tell them apart.",
        "c": "The gradient is that of one loss, the mean over the batch, so a small step against "
        "it goes downhill whatever the labels are.",
    }
    expect.choice(student.one_batch_of_nonsense(), "a", wrong)


@task("weakest_gradient")
def test_weakest_gradient(student):
    wrong = {
        "a": "There is one loss, but its gradient reaches a layer only through all the layers "
        "after it, and each of those multiplies it by a sigmoid's slope.",
        "c": "The rows travel from the first layer to the last, but the gradient travels the "
        "other way. The last layer gets it before any sigmoid has shrunk it.",
    }
    expect.choice(student.weakest_gradient(), "b", wrong)


@task("case_notes")
def test_there_are_case_notes(student):
    student.hand_in(student.case_notes(), least_words=20)
