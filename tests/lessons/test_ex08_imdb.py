"""Is this film review positive?"""

from collections import Counter

import numpy as np
import probes_ex08

from nncourse import datasets
from nncourse.checks import StudentError, binary, describe, expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "decode_review": [
        "`word_index` leads from a word to its rank. You need a dict that leads the other way.",
        "Build it from `word_index.items()`, with `rank + 3` as the key. "
        "`get` takes a second argument, for a key that is missing.",
        "Look up each id with `.get(word_id, '?')`, and put the words together with `' '.join`.",
    ],
    "multi_hot": [
        "Start with `np.zeros` of the final shape, then fill one row for each review.",
        "A list can be an index: `rows[i, [1, 4, 2]] = 1` sets three entries of row i at once.",
    ],
    "split_validation": [
        "The reviews are already shuffled, so two slices are enough.",
        "`x[:n_val]` is the first `n_val` rows, and `x[n_val:]` is all the others. "
        "Cut y in the same place, and return the training pair first.",
    ],
    "build_model": [
        "It is the MNIST model with other sizes, another last activation and another loss.",
        "The layers are an Input of shape `(dimension,)` and three Dense layers. "
        "The formulas at the top of the file name their activations.",
        "End with `Dense(1, activation='sigmoid')`. Compile with 'rmsprop', "
        "'binary_crossentropy' and `metrics=['accuracy']`, then return the model.",
    ],
    "train": [
        "One call of `model.fit` does all of it, and its result is the History.",
        "Besides x and y, give it `epochs=epochs`, `batch_size=` and `validation_data=`.",
    ],
    "plot_history": [
        "`figure, axes = plt.subplots()` makes a Figure, and the axes to draw on.",
        "Call `axes.plot(epochs, values, label=...)` for each curve, where `epochs` is "
        "`range(1, len(values) + 1)`.",
        "Finish with `axes.set(xlabel=..., ylabel=...)` and `axes.legend()`, and return `figure`.",
    ],
    "best_epoch": [
        "You need the position of the lowest validation loss, not the loss itself.",
        "`np.argmin` gives the first such position. It counts from 0, and epochs count from 1.",
    ],
    "train_final": [
        "The model that overfitted cannot unlearn, so start from a new one.",
        "Call `build_model(x.shape[1])`, fit it with no validation data, and return the model.",
    ],
    "predict_sentiment": [
        "`model.predict(x)` gives a column of probabilities, with shape (n, 1).",
        "Take that column with `[:, 0]`, compare it with 0.5, and convert with `.astype(int)`.",
    ],
    "cross_entropy": [
        "The formula is at the top of the file. Write it as you would in NumPy, with `ops.`.",
        "Start with `p = ops.clip(probabilities, 1e-7, 1 - 1e-7)`. Then you need `ops.log` "
        "twice, `ops.mean` once, and a minus sign.",
    ],
    "share_right": [
        "Turn the probabilities into 0s and 1s, compare those with the labels, and take the mean.",
        "`ops.cast(probabilities > 0.5, 'float32')` gives the predictions. Before you compare with "
        "`ops.equal`, give the labels the same shape: `ops.reshape(labels, (-1, 1))`.",
    ],
    "compile_by_hand": [
        "`compile` takes an optimizer object and functions wherever it takes names.",
        "Make `keras.optimizers.RMSprop(learning_rate=...)`. Pass your two functions without "
        "quotes and without calling them; the metric goes in a list.",
    ],
    "why_order_is_lost": [
        "Follow each review through `encode_review` and `multi_hot`. What is kept at each step?",
        "Compare `multi_hot([[4, 5, 6]], 8)` with `multi_hot([[6, 5, 4]], 8)`.",
    ],
    "which_overfits_sooner": [
        "The validation loss turns when most of what is left to learn holds only for the "
        "training rows. Which network gets there first?",
        "Change both 16s in `build_model`, and run the lesson for each size. It prints the "
        "best epoch.",
    ],
    "accuracy_when_overfitted": [
        "The loss depends on how sure each answer is. Accuracy asks only on which side of "
        "0.5 it falls.",
        "Make `best_epoch` return 20, run the lesson, and read the test accuracy.",
    ],
    "with_a_single_unit": [
        "Could you judge a review from a list of its words, by giving each word a score and "
        "adding them up?",
        "Run the lesson. It prints both accuracies at the end.",
    ],
}
KINDS = {
    "why_order_is_lost": "question",
    "which_overfits_sooner": "question",
    "accuracy_when_overfitted": "question",
    "with_a_single_unit": "question",
}
WIDTH = 23  # of the small tables
SIZES = [WIDTH, 16, 16, 1]
TEST_ACCURACY = 0.8


def distinct_rows(rng, count):
    """Multi-hot rows that all differ, so that each can be traced, and their labels."""
    codes = rng.choice(2**WIDTH, count, replace=False)
    x = (codes[:, None] >> np.arange(WIDTH)) & 1
    return x.astype("uint8"), (rng.permutation(count) % 2).astype("float32")


@task("decode_review", points=1)
def test_each_id_becomes_its_word(student, rng):
    words = ["the", "film", "was", "not", "good", "dull", "plot", "isn't", "a", "fine", "cast"]
    ranked = rng.permutation(words).tolist()
    word_index = {word: ranked.index(word) + 1 for word in words}
    known = (rng.permutation(len(words)) + 4).tolist()
    for sequence in (known + known[:2], [1, *known[:3], 2, 3, known[3], 40, 0]):
        text = student.decode_review(sequence, word_index)
        assert isinstance(text, str), (
            f"The result is {describe(text)}; expected one string, with spaces between the words."
        )
        read_with = {
            offset: [dict(enumerate(ranked, 1 + offset)).get(i, "?") for i in sequence]
            for offset in range(-4, 8)
        }
        expected = read_with.pop(3)
        cause = "Give one word for each id, in order, and ? for an id that has no word."
        if text.split() in read_with.values():
            cause = "The offset is wrong: a word's id is its rank plus 3."
        elif "".join(text.split()) == "".join(expected):
            cause = "Put one space between words, and none at either end."
        assert text == " ".join(expected), (
            f"The result is {text[:120]!r}; expected {' '.join(expected)!r}.\n{cause}"
        )


@task("multi_hot", points=1)
def test_a_row_marks_the_ids_that_occur(student, rng):
    width = int(rng.integers(270, 290))  # more ids than a byte can hold
    ragged = [rng.choice(width, size, replace=False).tolist() for size in (5, 1, 9, 3)]
    ragged[0] += [0, 1, 2, width - 1, *ragged[0][:2]]
    for sequences, dimension in ((ragged, width), ([rng.permutation(8)[:3].tolist()], 13)):
        count = len(sequences)
        shapes = {
            (count, max(map(max, sequences)) + 1): "The width must come from `dimension`.",
            (count, 10000): "The width must come from `dimension`.",
            (dimension, count): "Each review must be a row, not a column.",
            (dimension,): "Return one row for each review.",
        }
        rows = expect.array(
            student.multi_hot(sequences, dimension), (count, dimension), "The result", shapes
        )
        counts = np.array([np.bincount(ids, minlength=dimension) for ids in sequences])
        present = counts > 0
        mistakes = {
            "That counts the words. A word that occurs twice still gets a 1.": counts,
            "Only the first review was filled in. Is `return` inside the loop?": (
                present * (np.arange(count) == 0)[:, None]
            ),
            "Every row got the words of every review.": np.tile(present.any(axis=0), (count, 1)),
            "Each row still holds the words of the reviews before it.": present.cumsum(axis=0) > 0,
        }
        otherwise = "Row i must be 1 in column j if id j is in review i, and 0 if it is not."
        expect.close(rows, present, mistakes=mistakes, otherwise=otherwise)


@task("split_validation", points=1)
def test_each_row_either_trains_or_validates(student, rng):
    x, y = distinct_rows(rng, 83)
    label_of = {tuple(row): label for row, label in zip(x, y, strict=True)}
    for n_val in (int(rng.integers(18, 30)), 1, 70):
        pairs = expect.parts(
            student.split_validation(x, y, n_val), "(x_train, y_train)", "(x_val, y_val)"
        )
        found = []
        for pair, name in zip(pairs, ("train", "val"), strict=True):
            rows, labels = expect.parts(pair, f"x_{name}", f"y_{name}", what="A pair")
            assert np.ndim(rows) == 2 and np.ndim(labels) != 2, (
                f"A pair is {describe(pair)}; expected rows (n, {WIDTH}) with their labels (n,)."
            )
            rows = expect.array(rows, (None, WIDTH), f"x_{name}")
            labels = expect.array(labels, (len(rows),), f"y_{name}")
            found.append(list(zip(map(tuple, rows), labels, strict=True)))
        trained, validated = (Counter(row for row, _ in part) for part in found)
        assert not trained & validated, (
            "Some validation rows are also trained on, so they cannot show overfitting."
        )
        assert validated.total() == n_val, (
            f"{validated.total()} rows validate; expected n_val, which is {n_val}."
            + (" The training pair comes first." if trained.total() == n_val else "")
        )
        assert trained + validated == Counter(label_of.keys()), (
            "Some rows are lost, repeated or changed. Each must be in exactly one of the parts."
        )
        assert all(label_of[row] == label for part in found for row, label in part), (
            "The rows no longer have their own labels. Cut or shuffle x and y in the same way."
        )


@task("build_model", points=2)
def test_the_model_gives_one_probability_and_learns_by_cross_entropy(student):
    model = student.build_model(WIDTH)
    is_raw = binary.expect_classifier(student, model, SIZES)
    binary.expect_accuracy(student, model, is_raw)
    models.expect_optimizer(student, model, WIDTH)
    models.expect_no_extras(student, model, SIZES)


@task("build_model")
def test_each_call_gives_a_new_model_of_the_given_width(student, rng):
    width = int(rng.integers(30, 50))
    models.expect_fresh(student, student.build_model(width), student.build_model(width), width)


def expect_last_weights(student, model, x):
    *_, last = student.probe(probes.outputs_by_epoch, model, x[:20])
    assert expect.matches(student.probe(probes.outputs, model, x[:20]), last), (
        "The model's weights were changed after training. Leave them as the last epoch did."
    )


@task("train", points=2)
def test_the_given_model_trains_on_the_given_rows(student, rng):
    x, y = distinct_rows(rng, 1250)
    data, epochs = (x[:1100], y[:1100], x[1100:], y[1100:]), int(rng.integers(6, 10))
    model = student.build_model(WIDTH)
    history = student.train(model, *data, epochs)
    run = training.run_of(student, model)
    training.expect_rows(run, *data)
    training.expect_schedule(run, epochs, batch_size=512)
    training.real_history(student, history, run)
    expect_last_weights(student, model, x)


def reviews(student, start, stop):
    return training.rows_of(student, probes_ex08.training_set, start, stop)


def twenty_epochs(student):
    model = student.build_model(probes_ex08.DIMENSION)
    history = student.train(model, *reviews(student, 5000, None), *reviews(student, 0, 5000), 20)
    run = training.run_of(student, model)
    training.expect_schedule(run, epochs=20, batch_size=512)
    return training.real_history(student, history, run)


@task("train", training=True)
def test_the_training_loss_falls(student):
    losses = student.shared(twenty_epochs)["loss"]
    student.curve("training loss", losses)
    student.at_most(
        "last loss / first loss",
        losses[-1] / losses[0],
        0.2,
        f"The training loss went from {losses[0]:.3f} to {losses[-1]:.3f}; it should fall to under "
        "a fifth of where it began. Does something lower the learning rate or reset the weights?",
    )


@task("train", training=True)
def test_the_validation_loss_turns_upward(student):
    losses = student.shared(twenty_epochs)["val_loss"]
    student.curve("validation loss", losses)
    student.at_least(
        "last validation loss / lowest",
        losses[-1] / min(losses),
        1.3,
        f"The validation loss was {min(losses):.3f} at its lowest and ended at {losses[-1]:.3f}; "
        "it should turn clearly upward. Does something hold training back? Let the model overfit.",
    )


def made_up_history(rng, val_loss, metric):
    """Each curve is best at its own epoch, so reading the wrong one shows."""
    count = len(val_loss)
    rising = np.linspace(0.6, 0.9, count) + rng.uniform(0, 0.005, count)
    return {
        metric: rising.tolist(),
        "loss": (1 - rising).tolist(),
        f"val_{metric}": np.roll(rising - 0.05, np.argmin(val_loss) + 3).tolist(),
        "val_loss": list(map(float, val_loss)),
    }


def curve_of(curves, history, key):
    values = history[key]
    found = [curve for curve in curves if expect.matches(curve["points"][:, 1], values)]
    assert found, f"No curve in the Figure shows all of history[{key!r}] on the vertical axis."
    curve = max(found, key=lambda curve: len(curve["names"]))
    epochs = curve["points"][:, 0]
    assert expect.matches(epochs, np.arange(len(values)) + 1), (
        f"The curve of {key} runs from {epochs[0]:g} to {epochs[-1]:g}. "
        f"Epochs count from 1: expected 1 to {len(values)}."
    )
    for axis in "xy":
        assert curve[f"{axis}_label"].strip(), f"The {axis} axis has no label."
    assert "epoch" in curve["x_label"].lower() or "epoch" not in curve["y_label"].lower(), (
        "The axes' labels are swapped: the epochs run along the x axis."
    )
    assert curve["names"], f"No legend names the curve of {key}. Label it, then call `legend`."
    return curve


@task("plot_history", points=1)
def test_the_figure_shows_both_losses_and_names_them(student, rng):
    for count, metric in ((9, "accuracy"), (6, "acc")):
        history = made_up_history(rng, rng.uniform(0.3, 0.5, count), metric)
        figure = student.plot_history(history)
        curves = student.probe(probes_ex08.drawn_curves, figure)
        assert curves is not None, (
            f"The result is {describe(figure)}; expected the Figure. "
            "`plt.subplots()` gives the Figure first, then the axes."
        )
        trained, validated = (
            curve_of(curves, history, key)["names"] for key in ("loss", "val_loss")
        )
        assert trained != validated, (
            "The legend cannot tell the two curves apart. Give each its own name and colour."
        )
        assert any("val" in name.lower() for name in validated), (
            f"The legend calls the validation curve {validated[0]!r}. Call it 'validation'."
        )
        assert any(name and "val" not in name.lower() for name in trained), (
            f"The legend calls the training curve {trained[0]!r}. Call it 'training'."
        )


@task("best_epoch", points=1)
def test_the_best_epoch_has_the_lowest_validation_loss(student, rng):
    middle = int(rng.integers(5, 8))
    for lowest, metric in ([middle], "accuracy"), ([3, 8], "acc"), ([1], "acc"), ([12], "hits"):
        losses = rng.uniform(0.4, 0.5, 12)
        losses[[1, 9]] = 0.3002, 0.7  # an early dip that is nearly the best, and the worst epoch
        losses[np.array(lowest) - 1] = 0.3
        history = made_up_history(rng, losses, metric)
        result = student.best_epoch(history)
        mistakes = {
            "That counts from 0, but epochs count from 1.": lowest[0] - 1,
            "That is the loss itself. Return its epoch.": 0.3,
            "That is where the training loss is lowest. Use the validation loss.": 12,
            "That is where the validation loss is highest.": 10,
            "That is where the accuracy is best. Use the validation loss.": (
                np.argmax(history[f"val_{metric}"]) + 1
            ),
            "On a tie, return the earliest epoch.": lowest[-1],
        }
        otherwise = "Find the lowest validation loss of all the epochs, without smoothing."
        expect.close(result, lowest[0], "The best epoch", mistakes, otherwise)
        expect.integers(np.asarray(result))


def final_model(student, x, y, epochs, width):
    model = student.train_final(x, y, epochs)
    models.survey(student, model, width)
    run = training.run_of(student, model)
    training.expect_untrained_start(run)
    assert run.epochs <= epochs, (
        f"The model was trained for {run.epochs} epochs in all; expected {epochs}. "
        "Start from a new model, and fit it for `epochs` epochs only."
    )
    training.expect_schedule(run, epochs, batch_size=512)
    return model, run


@task("train_final", points=2)
def test_a_new_model_trains_on_every_row(student, rng):
    x, y = distinct_rows(rng, 1100)
    for epochs in (int(rng.integers(5, 8)), 2):
        model, run = final_model(student, x, y, epochs, WIDTH)
        training.expect_rows(run, x, y)
        expect_last_weights(student, model, x)
    binary.expect_classifier(student, model, SIZES)
    models.expect_optimizer(student, model, WIDTH)
    models.expect_no_extras(student, model, SIZES)


@task("train_final", training=True)
def test_the_final_model_judges_reviews_that_it_has_not_seen(student):
    model, _ = final_model(student, *reviews(student, 0, None), 4, probes_ex08.DIMENSION)
    test = datasets.arrays("imdb_test")
    ids = np.where(test["ids"] < probes_ex08.DIMENSION, test["ids"], datasets.UNKNOWN_WORD)
    sequences = np.split(ids.astype("uint16"), test["lengths"].cumsum()[:-1])
    order = student.rng.permutation(len(sequences))
    shuffled = np.concatenate([sequences[at] for at in order])
    outputs = student.probe(probes_ex08.outputs_on_reviews, model, shuffled, test["lengths"][order])
    is_raw = models.loss_name(student, model, outputs=1).endswith("logits")
    predicted = expect.array(outputs, (len(order), 1), "The output")[:, 0] > (0 if is_raw else 0.5)
    accuracy = np.mean(predicted == test["y"][order])
    student.at_least(
        "test accuracy",
        accuracy,
        TEST_ACCURACY,
        f"The model gets {accuracy:.1%} of the test reviews right; expected at least "
        f"{TEST_ACCURACY:.0%}. Are the rows sorted or weighted, or the learning rate changed?",
    )


def model_that_scores(student, scores):
    """A model that gives word j the score scores[j], and whether its output is that raw score."""
    try:
        model = student.build_model(WIDTH)
        is_raw = binary.expect_classifier(student, model, SIZES)
    except (AssertionError, StudentError):  # that mistake costs build_model, not this task
        model = student.probe(probes_ex08.single_unit, WIDTH)
        student.probe(probes.set_weights, model, [scores[:, None], np.zeros(1)])
        return model, False
    # ReLU drops negative values, so one unit carries the score and another its negative.
    signs = np.array([[1, -1] + [0] * 14])
    kernels = [scores[:, None] * signs, np.eye(16), signs.T]
    models.assign(student, model, [(kernel, np.zeros(kernel.shape[1])) for kernel in kernels])
    return model, is_raw


@task("predict_sentiment", points=1)
def test_a_probability_above_a_half_is_positive(student, rng):
    sizes = np.geomspace(0.01, 4, WIDTH // 2)
    scores = np.concatenate([[0], rng.permutation([*sizes, *-sizes])])
    model, is_raw = model_that_scores(student, scores)
    for words in (rng.permutation(WIDTH), [scores.argmax()]):
        count, chosen = len(words), scores[words]
        result = student.predict_sentiment(model, np.eye(WIDTH, dtype="uint8")[words])
        assert not training.runs(student), "Predicting must not train the model."
        shapes = {
            (count, 1): "That is a column. Take its values out, with `[:, 0]`.",
            (): "Return an array with one answer for each row, even for a single row.",
        }
        mistakes = {
            "The argmax of one column is always 0. Compare the probability with 0.5.": 0 * chosen,
            "Those are the model's outputs. Turn each into 0 or 1.": (
                chosen if is_raw else models.ACTIVATIONS["sigmoid"](chosen)
            ),
            "A probability of exactly 0.5 is not above 0.5.": chosen >= 0,
            "The answers are the wrong way round: 1 is positive.": chosen <= 0,
        }
        otherwise = "Answer 1 where the probability is above 0.5, and 0 elsewhere."
        if is_raw:
            otherwise += " Your model gives raw scores, and a probability of 0.5 is a score of 0."
        predicted = expect.array(result, (count,), shapes=shapes)
        expect.close(predicted, chosen > 0, "The prediction", mistakes, otherwise)


def mean_in_training(student, function, labels, probabilities):
    """What Keras would make of a loss or a metric, and the gradient of that."""
    found = student.probe(probes_ex08.as_in_training, function, labels, probabilities)
    assert found, (
        "This works on plain numbers but not during training, where a tensor has no values yet. "
        "Use `keras.ops` in place of NumPy, `float` and `if`."
    )
    result, gradient = found
    assert result is not None, "The function returned None. Does it end in `return`?"
    count = len(labels)
    assert np.shape(result) in [(), (1,), (count,), (count, 1)], (
        f"The result has shape {np.shape(result)}; expected one number. "
        "Shapes (n,) and (n, 1) broadcast to (n, n): reshape them alike first."
    )
    assert np.isfinite(result).all(), (
        "The result is nan or inf. log(0) is infinite, so clip the probabilities at both ends. "
        "In float32, a margin much below 1e-7 leaves 1 as it is."
    )
    return float(np.mean(result)), gradient


@task("cross_entropy", points=1)
def test_the_loss_is_binary_cross_entropy(student, rng):
    t = np.array([1, 0, 1, 0, 1, 0, 0.0])[:, None]
    p = np.array([0.001, 0.998, *rng.uniform(0.6, 0.9, 5)])[:, None]
    value, gradient = mean_in_training(student, student.cross_entropy, t, p)
    loss = models.LOSSES["binary cross-entropy"](t, p)
    mistakes = {
        "The sign is reversed: a worse prediction must give a larger loss.": -loss,
        "That is the sum over the rows. Take the mean.": loss * len(t),
        "Rows labelled 0 cost nothing. Add the term for 1 - t.": -(t * np.log(p)).mean(),
        "That is the logarithm to base 2. Use the natural one.": loss / np.log(2),
    }
    otherwise = "Compare with the formula at the top of the file, and clip by only about 1e-7."
    expect.close(value, loss, "The loss", mistakes, otherwise, tolerance=1e-4)
    assert expect.matches(gradient, (p - t) / (p * (1 - p)) / len(t), 1e-2), (
        "The value is right, but Keras cannot find its gradient, so a model would not learn."
    )
    mean_in_training(student, student.cross_entropy, t[:4], np.array([[0], [1], [1], [0.0]]))
    assert not student.probe(probes_ex08.borrows_the_loss, student.cross_entropy, t, p), (
        "The value is right, but it comes from Keras's own `binary_crossentropy`. "
        "Write the formula out, with `ops.log`."
    )


@task("share_right", points=1)
def test_the_metric_is_the_share_of_right_answers(student, rng):
    extra = int(rng.integers(4, 9))
    p = np.array([0.5, 0.51, 0.49, 0.9, 0.2, 0.1, *rng.uniform(0.7, 1, extra)])[:, None]
    t = np.array([0, 1, 0, 0, 1, 1.0] + [1] * extra)
    share = 1 - 3 / len(t)
    mistakes = {
        "That is the number of right answers. Return their share.": share * len(t),
        "That is a percentage. Return a share from 0 to 1.": 100 * share,
        "That is the share of wrong answers.": 1 - share,
        "A probability is never exactly the label. Turn it into 0 or 1 first.": 0,
        "The cut is in the wrong place: predict 1 exactly where it is above 0.5.": (
            share - 1 / len(t)
        ),
    }
    broadcast = "Shapes (n,) and (n, 1) broadcast to (n, n): reshape both alike first."
    mistakes[broadcast] = np.mean((p > 0.5) == t)
    otherwise = "A row is right if its prediction, 0 or 1, equals its label."
    for labels in (t[:, None], t):
        value, _ = mean_in_training(student, student.share_right, labels, p)
        what = f"With labels {labels.shape}, the share"
        expect.close(value, share, what, mistakes, otherwise, tolerance=1e-5)


@task("compile_by_hand", points=1)
def test_the_model_is_compiled_with_the_students_own_parts(student, rng):
    model, rate = student.probe(probes_ex08.single_unit, WIDTH), int(rng.integers(21, 49)) / 1e4
    student.compile_by_hand.ignoring_result(model, rate)
    models.expect_optimizer(student, model, WIDTH, rate)
    example = model, np.array([[0], [1]]), np.array([[0.2], [0.7]])
    for role, name, probe in [
        ("loss", "cross_entropy", probes.loss_on),
        ("metric", "share_right", probes.metrics_on),
    ]:
        assert student.probe(probes_ex08.is_called_by, name, probe, *example), (
            f"The model's {role} is not your {name}. Give `compile` the function itself."
        )


@task("why_order_is_lost")
def test_both_reviews_become_one_row(student):
    wrong = {
        "a": "'not' is among the commonest words, with the id 23. The network does see it.",
        "b": "No network could tell them apart, however large. Look at what it is given for each.",
        "c": "They need not cancel: any three words, in any order, would also share one answer.",
    }
    expect.choice(student.why_order_is_lost(), "d", wrong)


@task("which_overfits_sooner")
def test_the_larger_network_turns_first(student):
    wrong = {
        "b": "A small network learns more slowly, both the real pattern and the quirks of its "
        "training rows. So its turn comes later.",
        "c": "The data matters, but so does how much of it a network can take in with each "
        "epoch. Compare the two training losses.",
    }
    expect.choice(student.which_overfits_sooner(), "a", wrong)


@task("accuracy_when_overfitted")
def test_overfitting_costs_a_few_points(student):
    wrong = {
        "a": "It learned the real pattern first, and keeps most of it. The validation loss "
        "climbs largely because its mistakes grow more confident.",
        "c": "The last training reviews were won by learning their quirks, which new reviews do "
        "not share.",
    }
    expect.choice(student.accuracy_when_overfitted(), "b", wrong)


@task("with_a_single_unit")
def test_one_unit_is_as_good_here(student):
    wrong = {
        "a": "One unit has a weight for each word, so it can count 'wonderful' for a review and "
        "'worst' against it. That is far from guessing.",
        "b": "Hidden layers help where inputs matter in combination. In these rows, most of the "
        "evidence is in single words, and simply adds up.",
    }
    expect.choice(student.with_a_single_unit(), "c", wrong)
