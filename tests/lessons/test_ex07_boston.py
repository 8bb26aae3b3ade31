"""Predicting house prices from a small table."""

from itertools import pairwise

import numpy as np
import pytest

from nncourse import datasets
from nncourse.checks import expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "standardize": [
        "Find one mean and one deviation for each column of `train`. Use them on both tables.",
        "`train.mean(axis=0)` runs down the rows, and so does `train.std(axis=0)`. "
        "What happens when you divide by the deviation of a constant column?",
        "Replace each deviation of 0 by 1, with `np.where`. Then return "
        "`(train - mean) / deviation`, and the same for `test`.",
    ],
    "build_model": [
        "It is built like the MNIST model. What differs is the output, the loss and the metric.",
        "A price can be any number, so the last layer is one unit with no activation.",
        "Use `Input((n_features,))`, `Dense(64, activation='relu')` twice and `Dense(1)`. Compile "
        "with 'rmsprop', `loss='mse'` and `metrics=['mae']`, then return the model.",
    ],
    "k_fold_indices": [
        "First cut `np.arange(n)` into k pieces. Each piece validates once, while the rest train.",
        "Slices of `n // k` rows lose the remainder. `np.array_split` shares it out.",
        "For each fold in `np.array_split(rows, k)`, the pair is "
        "`(np.setdiff1d(rows, fold), fold)`.",
    ],
    "cross_validate": [
        "Loop over `k_fold_indices(len(x), k)`. Standardizing and building the model both belong "
        "inside the loop.",
        "`standardize(x[train], x[validation])` gives a fold's two tables. Give `fit` the second "
        "as `validation_data=`, with `y[validation]`.",
        "`fit` returns a History. With `metrics=['mae']`, the fold's curve is "
        "`history.history['val_mae']`. Collect the k curves in a list, and make it an array.",
    ],
    "smooth": [
        "Start a list with the first value, then add one entry for each later value.",
        "Each new entry mixes the last entry of that list, `smoothed[-1]`, with the next value.",
    ],
    "best_epoch": [
        "Each row is a fold. First reduce the rows to one curve, with a value for each epoch.",
        "Take the mean along axis 0, then `argmin`. Positions count from 0, but epochs from 1.",
    ],
    "train_final": [
        "There are three steps: build a model, fit it, and return the model itself.",
        "`x.shape[1]` is the number of features. `fit` needs `epochs=` and `batch_size=`.",
    ],
    "after_300_epochs": [
        "Run the lesson as it is. How steep is the smoothed curve by the time that it "
        "reaches epoch 100?",
        "Run the lesson for 300 epochs, and read the black curve in plots/ex07_folds.png at "
        "100 and at 300.",
    ],
    "without_standardizing": [
        "A weight changes by 0.001. What does that do to a unit's sum if its column holds "
        "0.5? And if it holds 700?",
        "Put `return train, test` at the top of `standardize`, run the lesson, and average "
        "the four MAEs that it prints.",
    ],
    "gap_between_folds": [
        "A fold has 101 districts. What happens to its MAE if two of them are each missed "
        "by $20,000?",
        "Run the lesson. It prints the four MAEs: subtract the lowest from the highest.",
    ],
}
KINDS = {
    "after_300_epochs": "question",
    "without_standardizing": "question",
    "gap_between_folds": "question",
}
BATCH_SIZE = 16
FOLDS, EPOCHS = 4, 100
VALIDATION_MAE, TEST_MAE = 3.0, 3.6


def sizes(features):
    return [features, 64, 64, 1]


def scaled_by(basis, table):
    return (table - basis.mean(axis=0)) / basis.std(axis=0)


def is_scaled_by(basis, raw, scaled):
    """Allows the sample deviation, and an epsilon in the divisor."""
    centred = raw - basis.mean(axis=0)
    ddofs = (0, 1) if len(basis) > 1 else (0,)  # one row has no sample deviation
    return any(
        expect.matches(scaled, centred / basis.std(axis=0, ddof=ddof), 2e-3) for ddof in ddofs
    )


def raw_table(rng, rows, columns):
    """Columns with their own centres and spreads. The spreads are far from 1 and from 0."""
    spreads = rng.permutation(np.geomspace(2, 90, columns))
    standard = rng.normal(size=(rows, columns))
    return (scaled_by(standard, standard) + rng.uniform(2, 5, columns)) * spreads


@pytest.fixture
def table(rng):
    """A raw table whose rows can be told apart by their targets. It drifts, as real ones do."""
    x = raw_table(rng, 53, 5)
    x[:, 0].sort()
    # Targets on both sides of the first predictions, or the MAE would not depend on their order.
    return x, (rng.permutation(53) - 26) / 40


def standardized(student, train, test):
    parts = expect.parts(student.standardize(train, test), "train", "test")
    swapped = "The tables are the wrong way round. Return `train` first."
    return (
        expect.array(parts[0], train.shape, "The training table", {test.shape: swapped}),
        expect.array(parts[1], test.shape, "The test table"),
    )


def expect_training_columns(scaled, train, test):
    if is_scaled_by(train, train, scaled):
        return
    mean, deviation = train.mean(axis=0), train.std(axis=0)
    assert not is_scaled_by(np.vstack([train, test]), train, scaled), (
        "The mean and deviation were taken from both tables together, so the test rows leak into "
        "training. Use the training rows alone."
    )
    assert not is_scaled_by(test, train, scaled), (
        "The mean and deviation were taken from the test rows. Use the training rows."
    )
    assert not is_scaled_by(train.T, train.T, scaled.T), (
        "Each row was scaled by its own mean, which is the wrong axis. Scale each column."
    )
    assert not is_scaled_by(train.ravel(), train, scaled), (
        "One mean and deviation were used for the whole table. Give them an axis, "
        "so that each column has its own."
    )
    mistakes = {
        "Nothing was scaled.": train,
        "The columns are centred, but not divided by their deviation.": train - mean,
        "The mean was not subtracted.": train / deviation,
        "That divides by the variance. The deviation is its root.": (train - mean) / deviation**2,
        "`/` is done before `-`, so the subtraction needs brackets.": train - mean / deviation,
        "That maps each column onto 0 to 1. Use its mean and deviation.": (
            (train - train.min(axis=0)) / np.ptp(train, axis=0)
        ),
    }
    otherwise = "Each training column must come out with mean 0 and deviation 1."
    expect.close(scaled, scaled_by(train, train), "The training table", mistakes, otherwise, 2e-3)


@task("standardize", points=2)
def test_both_tables_are_scaled_by_the_training_columns(student, rng):
    for train, test in [
        (raw_table(rng, 23, 4), 3 * raw_table(rng, 7, 4)),
        (raw_table(rng, 31, 3) / 4, raw_table(rng, 9, 3)[:1] / 4),  # one deviation is below 1
    ]:
        scaled, scaled_test = standardized(student, train, test)
        expect_training_columns(scaled, train, test)
        if is_scaled_by(train, test, scaled_test):
            continue
        assert not is_scaled_by(test, test, scaled_test), (
            "The test rows were scaled by their own mean and deviation, so the same district "
            "would get different numbers in the two tables. Use those of the training rows."
        )
        mistakes = {
            "The test rows were not scaled. Did you take the mean and deviation again, "
            "after scaling `train`?": test,
            "The test rows were centred on their own mean. Use that of the training rows.": (
                (test - test.mean(axis=0)) / train.std(axis=0)
            ),
        }
        otherwise = "Scale the test rows by the mean and deviation of the raw training rows."
        expected = scaled_by(train, test)
        expect.close(scaled_test, expected, "The test table", mistakes, otherwise, 2e-3)


@task("standardize")
def test_a_constant_column_stays_finite(student, rng):
    train, test = raw_table(rng, 23, 4), raw_table(rng, 7, 4)
    constant = rng.integers(4)
    train[:, constant] = test[:3, constant] = rng.integers(2, 9)
    parts = expect.parts(student.standardize(train, test), "train", "test")
    assert all(np.isfinite(np.float32(part)).all() for part in parts), (
        f"Column {constant} is constant in `train`, and as float32 the result holds nan or inf. "
        "Its deviation is 0: divide that column by something else."
    )
    for raw, part in zip((train, test), parts, strict=True):
        part = expect.array(part, raw.shape, "With a constant column, a table")
        others = [np.delete(table, constant, axis=1) for table in (train, raw, part)]
        assert is_scaled_by(*others), (
            "One constant column changed how the other columns are scaled. Treat it on its own."
        )


@task("build_model", points=2)
def test_the_model_can_predict_any_number_and_learns_by_squared_error(student, rng):
    features = int(rng.integers(3, 12))
    model = student.build_model(features)
    models.expect_optimizer(student, model, features)
    models.expect_fresh(student, model, student.build_model(features), features)
    last = models.output_activation(student, model, sizes(features), hidden="ReLU")
    assert last == "no activation", (
        f"The output has {last}, which squashes it into a limited range. "
        "A regression must be free to predict any number: give the last layer no activation."
    )
    loss = models.loss_name(student, model, outputs=1)
    assert loss == "mean squared error", f"The loss is {loss}; expected mean squared error."
    targets = rng.uniform(10, 40, (6, 1))
    errors = rng.uniform(2, 3, (6, 1)) * [[1], [-1], [3], [-2], [1], [4]]
    mae = np.abs(errors).mean()
    models.expect_metric(student, model, "mean absolute error", targets, targets + errors, mae)
    models.expect_no_extras(student, model, sizes(features))
    models.randomize(student, student.build_model(13), sizes(13))  # and for another width


def expect_folds(folds, n):
    """Assert that pairs of row numbers (train, validation) are a k-fold split of n rows."""
    for number, (train, held) in enumerate(folds, start=1):
        both = np.intersect1d(train, held)
        assert not both.size, (
            f"In fold {number}, row {both[0]} both trains and validates. "
            "A model must be validated on rows that it has not seen."
        )
    assert len(folds) == 2 or any(len(train) >= len(held) for train, held in folds), (
        "More rows validate than train. Is each pair the wrong way round?"
    )
    turns = np.bincount(np.concatenate([held for _, held in folds]), minlength=n)
    assert turns.max() <= 1, (
        f"Row {turns.argmax()} validates {turns.max()} times, so the folds overlap. "
        "If you shuffle, do it once, before cutting the folds."
    )
    assert turns.min() == 1, (
        f"Of {n} rows in {len(folds)} folds, row {turns.argmin()} never validates."
        + (" Was the remainder dropped?" if n % len(folds) else "")
    )
    lengths = [len(held) for _, held in folds]
    assert np.ptp(lengths) <= 1, (
        f"The folds have {lengths} rows; their sizes may differ by one at most. "
        "Share out the remainder, one row to a fold."
    )
    for number, (train, held) in enumerate(folds, start=1):
        assert len(train) == len(set(train)) == n - len(held), (
            f"Fold {number} trains on {len(train)} rows, {len(set(train))} of them different; "
            f"expected each of the other {n - len(held)} rows once."
        )


def row_numbers(value, n, what):
    rows = expect.array(value, (None,), what)
    assert rows.dtype != bool, f"{what} is a mask of True and False. Return the row numbers."
    rows = expect.integers(rows, what)
    outside = rows[(rows < 0) | (rows >= n)]
    assert not outside.size, f"{what} holds {outside[0]}, but the rows run from 0 to {n - 1}."
    return rows


@task("k_fold_indices", points=2)
def test_every_row_validates_once_while_the_others_train(student, rng):
    extra = int(rng.integers(3, 9))
    for n, k in [(4 * extra, 4), (5 * extra + 3, 5), (7 * extra + 1, 7), (9, 2), (extra, extra)]:
        folds = []
        for pair in expect.items(student.k_fold_indices(n, k), k, "fold"):
            train, held = expect.parts(pair, "train", "validation", what="A fold")
            folds.append((row_numbers(train, n, "`train`"), row_numbers(held, n, "`validation`")))
        expect_folds(folds, n)


def fold_runs(student, k, epochs):
    """The record of each fold's training, once its schedule is known to be right."""
    runs = training.runs(student)
    assert runs, "No model was trained: `fit` did not run for even one epoch."
    assert len(runs) > 1 or runs[0].epochs <= epochs or len(runs[0].fits) == 1, (
        "One model was reused across the folds, so it had already trained on the rows that "
        "validated it later. Build a new model inside the loop."
    )
    assert len(runs) == k, f"Models trained: {len(runs)}; expected {k}, one for each fold." + (
        " Is `return` inside the loop?" if len(runs) == 1 else ""
    )
    for run in runs:
        training.expect_untrained_start(run)
        training.expect_readable_rows(run)
        training.expect_schedule(run, epochs, BATCH_SIZE)
    return runs


def curves_of(result, k, epochs):
    shapes = {
        (epochs, k): "It is transposed: each fold is a row.",
        (k,): "That is one number for each fold. Keep the MAE after every epoch.",
        (epochs,): "That is one curve. Keep a row for each fold.",
    }
    return expect.array(result, (k, epochs), shapes=shapes)


def traced(rows, y):
    """Which of the table's rows `fit` was given, known by their targets."""
    found = np.abs(np.reshape(rows.y, (-1, 1)) - y) < 1e-4
    assert found.any(axis=1).all(), "`fit` was given other targets than y. Leave y as it is."
    return found.argmax(axis=1)


def expect_scaled_by_fold(rows, x, y, train, kind):
    chosen = traced(rows, y)
    assert np.shape(rows.x) == x[chosen].shape, f"The {kind} rows do not have the columns of x."
    if is_scaled_by(x[train], x[chosen], rows.x):
        return
    assert not expect.matches(rows.x, x[chosen], 1e-3), f"The {kind} rows were not standardized."
    assert not is_scaled_by(x, x[chosen], rows.x), (
        "The whole table was standardized before it was cut into folds, so the validation rows "
        "leak into training. Standardize inside the loop, by the fold's training rows."
    )
    assert not is_scaled_by(x[chosen], x[chosen], rows.x), (
        "The validation rows were scaled by their own mean. Use the fold's training rows for both."
    )
    assert not is_scaled_by(x[train], np.sort(x[chosen], axis=0), np.sort(rows.x, axis=0)), (
        f"The {kind} rows no longer have their own targets. Index x and y by the same rows."
    )
    raise AssertionError(
        f"The {kind} rows that `fit` was given are not the fold's rows, standardized by its "
        "training rows. Index x and y by the same rows, and check the order of the two tables."
    )


def fold_of(run, y):
    """The rows that trained and validated. If `fit` got none, the student measured by hand."""
    trained, validated = run.fits[-1]
    train = traced(trained, y)
    return train, traced(validated, y) if validated else np.setdiff1d(np.arange(len(y)), train)


def fold_predictions(student, runs, folds, x, ddof):
    """Each fold's validation outputs (epochs, rows, 1). `ddof` is 1 for a sample deviation."""
    found = []
    for run, (train, held) in zip(runs, folds, strict=True):
        validated = run.fits[-1][1]
        by_hand = scaled_by(x[train], x[held]) * np.sqrt(1 - ddof / len(train))
        rows = validated.x if validated else by_hand
        found.append(np.array(student.probe(probes.outputs_by_epoch, run.model, rows)))
    return found


def expect_validation_mae(student, curves, runs, folds, x, y):
    tolerance = 1e-4 if all(run.fits[-1][1] for run in runs) else 1e-3  # for an epsilon
    targets = [y[held] for _, held in folds]
    for ddof in (1, 0):
        pairs = list(zip(fold_predictions(student, runs, folds, x, ddof), targets, strict=True))
        errors = [predicted[:, :, 0] - wanted for predicted, wanted in pairs]
        true = np.array([np.abs(error).mean(axis=1) for error in errors])
        if expect.matches(curves, true, tolerance):
            return
    for name in runs[0].history:
        recorded = [run.history.get(name, [])[: true.shape[1]] for run in runs]
        assert name.startswith("val_") or not expect.matches(curves, recorded), (
            f"These are the values of {name!r}, measured on the training rows. "
            "Return the MAE on the validation rows, whose key starts with 'val_'."
        )
    mistakes = {
        "That is the validation loss, the squared error. Return the MAE.": [
            (error**2).mean(axis=1) for error in errors
        ],
        "Predictions (n, 1) minus targets (n,) broadcast to (n, n). Flatten the predictions.": [
            np.abs(predicted - wanted).mean(axis=(1, 2)) for predicted, wanted in pairs
        ],
        "Every row is the last fold's curve.": true[[-1] * len(true)],
    }
    otherwise = "That is not what the fold's model scored on its validation rows after that epoch."
    expect.close(curves, true, "The MAE", mistakes, otherwise, tolerance)


@task("cross_validate", points=3, seconds=60)
def test_each_fold_trains_a_new_model_on_its_own_rows(student, table):
    (x, y), k, epochs = table, 3, 4
    result = student.cross_validate(x, y, k, epochs)
    runs = fold_runs(student, k, epochs)
    folds = [fold_of(run, y) for run in runs]
    expect_folds(folds, len(x))
    for run, (train, _) in zip(runs, folds, strict=True):
        for trained, validated in run.fits:
            assert set(traced(trained, y)) == set(train), "One model was reused across the folds."
            expect_scaled_by_fold(trained, x, y, train, "training")
            if validated:
                expect_scaled_by_fold(validated, x, y, train, "validation")
    for run, following in pairwise(runs):
        assert not student.probe(probes.shares_state, run.model, following.model), (
            "The folds' models share layers or an optimizer. Build a new model for each fold."
        )
        assert student.probe(probes.weights_digest, run.model) != following.first_weights, (
            "A fold started from the weights that the fold before it had learned, partly from the "
            "rows that now validate. Start each fold from new weights."
        )
    expect_validation_mae(student, curves_of(result, k, epochs), runs, folds, x, y)
    expect_regression_model(student, runs[-1].model, x.shape[1])


def expect_regression_model(student, model, features):
    last = models.output_activation(student, model, sizes(features), hidden="ReLU")
    loss = models.loss_name(student, model, outputs=1)
    assert (last, loss) == ("no activation", "mean squared error"), (
        f"The trained model has {last} at its output, and its loss is {loss}. "
        "Use the model from `build_model` as it comes."
    )
    models.expect_optimizer(student, model, features)


@task("cross_validate", training=True, seconds=600)
def test_the_validation_error_falls_on_boston(student):
    x, y = datasets.load_boston()[0]
    result = student.cross_validate(x, y, FOLDS, EPOCHS)
    runs = fold_runs(student, FOLDS, EPOCHS)
    mean = curves_of(result, FOLDS, EPOCHS).mean(axis=0)
    student.curve("validation MAE", mean)
    student.curve("training loss", np.mean([run.history["loss"] for run in runs], axis=0))
    student.at_most(
        "validation MAE",
        mean.min(),
        VALIDATION_MAE,
        f"The mean over the folds fell to {mean.min():.2f}; expected {VALIDATION_MAE} or less. "
        "Does something change the learning rate or reset the weights?",
    )


def moving_average(values, factor, start):
    """In closed form: each step back in time multiplies a value's weight by `factor`."""
    steps = np.arange(len(values))
    weights = np.tril(factor ** np.abs(steps[:, None] - steps))
    return (1 - factor) * weights @ values + start * factor ** (steps + 1)


@task("smooth", points=1)
def test_the_average_starts_at_the_first_value_and_weighs_the_past(student, rng):
    noisy = rng.uniform(2, 9, 11)
    for values, factor in [
        (noisy, rng.uniform(0.7, 0.9)),
        (rng.uniform(-9, 9, 7), 0.3),
        (np.array([0.0, 0.0, *noisy[:4]]), 0.6),  # a smoothed 0 is not "no value yet"
        (noisy[:4], 0.0),
        (noisy[:4], 1.0),
        (noisy[:1], 0.9),
    ]:
        shapes = {(len(values) - 1,): "The first value is missing: it stays as it is."}
        result = expect.array(student.smooth(values, factor), values.shape, shapes=shapes)
        expected = moving_average(values, factor, values[0])
        previous = np.append(values[0], values[:-1])
        mistakes = {
            "The weights are swapped: `factor` weighs the past.": (
                moving_average(values, 1 - factor, values[0])
            ),
            "The average starts from 0. Start it at the first value.": (
                moving_average(values, factor, 0)
            ),
            "That mixes in the previous raw value. Use the previous smoothed one.": (
                factor * previous + (1 - factor) * values
            ),
            "The factor is always 0.9. Use the one given.": moving_average(values, 0.9, values[0]),
        }
        otherwise = "Follow the two lines in the docstring."
        if result.dtype.kind != "f":
            otherwise = "The result holds integers, so its fractions were lost. Store floats."
        expect.close(result, expected, "The smoothed value", mistakes, otherwise, 1e-5)


@task("best_epoch", points=1)
def test_the_best_epoch_has_the_lowest_mean(student, rng):
    best, lucky, typical, later = rng.permutation([6, 9, 12, 15])
    histories = rng.uniform(5, 5.2, (3, 19))
    histories[:, best] = 3.125
    histories[:, lucky] = 1, 7, 4.5  # holds the lowest single value
    histories[:, typical] = 9, 2, 2  # has the lowest median
    histories[:, later - 1 : later + 2] = 3.25  # a valley, which smoothing prefers
    result = student.best_epoch(histories)
    mistakes = {
        "That is off by one: positions count from 0, but epochs count from 1.": best,
        "That is the lowest mean itself. Return its epoch.": 3.125,
        "That is where one fold is lowest. Take the mean over the folds first.": lucky + 1,
        "That is not where the mean over all the folds is lowest.": typical + 1,
    }
    otherwise = "Find the lowest point of the mean over the folds, without smoothing it."
    if expect.number(result) <= len(histories):
        otherwise = "Did the mean run along the wrong axis? It must leave a value for each epoch."
    expect.close(result, best + 1, "The epoch", mistakes, otherwise)
    expect.integers(np.asarray(result))


@task("best_epoch")
def test_the_first_and_last_epochs_count_and_the_earliest_wins_a_tie(student):
    for histories, best, rule in [
        ([[5, 2, 4, 1, 3], [5, 2, 4, 3, 3]], 2, "On a tie, return the earliest epoch."),
        ([[1, 4, 5], [3, 2, 1]], 1, "The first epoch can be the best."),
        ([[6, 5, 4, 3]], 4, "The last epoch can be the best."),
    ]:
        result = student.best_epoch(np.array(histories, dtype=float))
        expect.close(result, best, f"For {histories}, the epoch", otherwise=rule)


def final_model(student, x, y, epochs, earlier=None):
    model = student.train_final(x, y, epochs)
    assert repr(model) != "<History>", "That is the History of `fit`. Return the model itself."
    models.survey(student, model, x.shape[1])
    assert not (earlier and student.probe(probes.shares_state, earlier, model)), (
        "The second call went on with a model that had already been trained. Build a new one."
    )
    run = training.run_of(student, model)
    training.expect_untrained_start(run)
    training.expect_rows(run, x, y)
    training.expect_schedule(run, epochs, BATCH_SIZE)
    return model


@task("train_final", points=2, seconds=40)
def test_a_new_model_trains_on_all_the_rows(student, table):
    x, y = table
    x = scaled_by(x, x)
    second = final_model(student, x, y, 2, earlier=final_model(student, x, y, 3))
    expect_regression_model(student, second, x.shape[1])


@task("train_final", training=True)
def test_the_model_prices_districts_that_it_has_not_seen(student):
    (x, y), (x_test, y_test) = datasets.load_boston()
    model = final_model(student, scaled_by(x, x), y, EPOCHS)
    order = student.rng.permutation(len(y_test))
    predicted = student.probe(probes.outputs, model, scaled_by(x, x_test[order]))
    predicted = expect.array(predicted, (len(order), 1), "The model's output")
    mae = np.abs(predicted[:, 0] - y_test[order]).mean()
    student.at_most(
        "test MAE",
        mae,
        TEST_MAE,
        f"The model's test MAE is {mae:.2f}; expected {TEST_MAE} or less. "
        "Does something change its weights or its learning rate?",
    )


@task("after_300_epochs")
def test_the_curve_flattens(student):
    wrong = {
        "a": "The error on the training rows keeps falling. But the same 303 rows have little "
        "more to teach about other districts.",
        "b": "The network does begin to fit the quirks of its training rows, but on this table "
        "that costs little. Read the scale of the picture.",
    }
    expect.choice(student.after_300_epochs(), "c", wrong)


@task("without_standardizing")
def test_raw_columns_train_worse(student):
    wrong = {
        "a": "Weights that make up for the scales exist, but training has to find them. A step "
        "that suits a column below 1 is far too large for one in the hundreds.",
        "c": "The first gradients are huge, but RMSprop and Adam divide each by its recent size, "
        "so the steps stay small and nothing overflows.",
    }
    expect.choice(student.without_standardizing(), "b", wrong)


@task("gap_between_folds")
def test_one_fold_is_a_rough_estimate(student):
    wrong = {
        "b": "The models are alike, but each is measured on a different 101 districts. A few "
        "that are hard to price move such a small mean a long way.",
        "c": "Each fold is a sample from the same table, and any two models share two thirds of "
        "their training rows. The folds differ, but not by more than the MAE itself.",
    }
    expect.choice(student.gap_between_folds(), "a", wrong)
