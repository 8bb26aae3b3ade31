"""Will this flight be late?"""

import contextlib
import re

import numpy as np
import probes_ex14

from nncourse import datasets
from nncourse.checks import StudentError, describe, expect, probes, task, training

USES_KERAS = True
HINTS = {
    "baseline": [
        "The mean of a column of 0s and 1s is the share of 1s. You need one mean for each value.",
        "`groupby` makes that lookup from `train`, and `map` applies it to a column of `flights`. "
        "What does `map` leave where a value is not in the lookup, and how do you fill it?",
    ],
    "accuracy_and_recall": [
        "Make an array that is True for each warning. The mean of such an array is a share.",
        "Accuracy compares it with `late`, over all flights. For recall, keep only the late "
        "flights, with the mask `late == 1`: `late` itself would pick positions 0 and 1.",
    ],
    "auc": [
        "Split the scores in two: those of the late flights, and those of the others.",
        "Comparing a column (a, 1) with a row (b,) broadcasts to a table of all a * b pairs. "
        "Make one table for the wins and one for the ties.",
    ],
    "encode_category": [
        "Which table decides what the positions mean? The other one only says where the 1s go.",
        "Sort the `unique` values of `train`'s column. Compare the column of `flights` with each "
        "in turn, and put the results side by side. An unseen value then needs no special case.",
    ],
    "encode_number": [
        "Take the mean and the standard deviation from `train`. A Series skips its gaps for both.",
        "Standardize first, which leaves each gap a gap. `fillna` and `isna` then give the two "
        "inputs, and `np.column_stack` puts them side by side.",
    ],
    "solve": [
        "Start small. Write one function that encodes a few columns and joins them with "
        "`np.hstack`, and use it for training and for predicting. Fit one sigmoid unit to that.",
        "Add the other columns that are known in time, and a hidden layer. Watch the validation "
        "loss: it shows when to stop, and whether the network needs dropout.",
        "Is the month a quantity or a category? Does `dest` earn its hundred inputs? A bad day is "
        "bad for many flights: can your network tell the days apart? More inputs need dropout.",
    ],
    "never_late": [
        "How many flights does it get right by never warning?",
        "For the AUC, take any pair of one late flight and one other. Which has the higher score?",
    ],
    "halved_probabilities": [
        "What is the largest that a probability can be after halving?",
        "If one flight's score was above another's, is it still?",
    ],
    "leaning_on_the_leak": [
        "Do the validation rows have `dep_delay`? Do new flights?",
        "A network that is given the delay has little need to learn what causes delays.",
    ],
    "advise_the_airline": [
        "How do the flights that you were scored on differ from next year's?",
        "Could a network learn that one day of 2013 was bad? Would that help in 2014?",
    ],
}
KINDS = {
    "never_late": "question",
    "halved_probabilities": "question",
    "leaning_on_the_leak": "question",
    "advise_the_airline": "written",
}
PARAMETERS, ROWS = 100_000, 2_000_000
TIERS = {1: 0.69, 2: 0.755, 3: 0.787}
SECONDS = 600  # room for the whole budget in small batches, on stock `fit`
SAMPLE = 500  # flights, for the checks that predict again
ROUNDING = 1e-3  # by which a probability may move with the size of its batch
WRONG_WIDTH = re.compile("expected axis -1 of input|expected shape=|Invalid input shape")


def call_on_tables(student, function, train, flights, column):
    """Call a task on two DataFrames, whose indexes are shuffled as those of a split are."""
    given = []
    for columns in (train, flights):
        index = student.rng.permutation(len(columns[column])) + 100
        given.append((student.hold(probes_ex14.table_of, columns, index), columns, index))
    result = function(given[0][0], given[1][0], column)
    assert all(student.probe(probes_ex14.is_still, *table) for table in given), (
        "A table that was passed in has been changed. Work on new columns, or on a copy."
    )
    return student.probe(probes_ex14.plain, result)


def categories(rng):
    """A column's name, four values in sorted order and a fifth: of text, then of numbers."""
    names = rng.permutation(["ATL", "BOS", "DEN", "LAX", "MIA", "ORD", "SFO"])
    yield "dest", np.sort(names[:4]), names[4]
    yield "month", np.array([2, 9, 10, 12]), rng.integers(3, 9)


@task("baseline", points=2)
def test_each_flight_gets_the_share_of_its_group(student, rng):
    for column, known, unseen in categories(rng):
        sizes, lates = np.array([5, 7, 11, 13]), np.array([0, *rng.integers(1, 4, size=3)])
        late = np.concatenate(
            [np.arange(size) < count for size, count in zip(sizes, lates, strict=True)]
        )
        order, shares = rng.permutation(sizes.sum()), lates / sizes
        train = {column: np.repeat(known, sizes)[order], "late": late[order].astype(int)}
        groups = rng.permutation([0, 1, 1, 2, 3, 3])
        result = call_on_tables(student, student.baseline, train, {column: known[groups]}, column)
        shapes = {
            (4,): "That is one number for each value. Look up each flight's own.",
            (len(late),): "That is one number for each row of `train`, not of `flights`.",
        }
        mistakes = {
            "That is the number of late flights, not their share.": lates[groups],
            "That is the share among all flights, whatever the value.": [late.mean()] * 6,
            "A share of 0 was taken for a value that `train` does not have.": (
                np.where(shares, shares, late.mean())[groups]
            ),
        }
        result = expect.array(result, (6,), shapes=shapes)
        expect.close(result, shares[groups], "The probability", mistakes)

        flights = {column: np.array([known[1], unseen, known[2]])}
        result = call_on_tables(student, student.baseline, train, flights, column)
        what = "With a value that `train` does not have, the result"
        mistakes = {
            "An unseen value is no promise of being on time: give it the overall share.": 0,
            "That is the mean of the groups' shares, but the groups differ in size.": shares.mean(),
        }
        mistakes = {cause: [shares[1], fill, shares[2]] for cause, fill in mistakes.items()}
        expect.close(result, [shares[1], late.mean(), shares[2]], what, mistakes)


@task("accuracy_and_recall", points=1)
def test_warnings_are_counted_against_what_happened(student, rng):
    for threshold in (0.5, 0.25):
        counts = caught, missed, false, quiet = rng.integers([3, 7, 12, 40], [6, 11, 16, 50])
        late = np.repeat([1, 1, 0, 0], counts)
        sides = np.repeat([1, -1, 1, -1], counts)
        probabilities = threshold + sides * rng.uniform(0.01, 0.2, len(late))
        probabilities[0] = threshold
        order = rng.permutation(len(late))
        result = student.accuracy_and_recall(probabilities[order], late[order], threshold)
        accuracy, recall = expect.parts(result, "accuracy", "recall")
        right, found = (caught + quiet) / len(late), caught / (caught + missed)
        mistakes = {
            "That is the recall. The accuracy comes first.": found,
            "That is a percentage. Return a share from 0 to 1.": 100 * right,
            "A probability equal to the threshold gets a warning too.": right - 1 / len(late),
            "That is the accuracy at 0.5. Use the threshold that is given.": np.mean(
                (probabilities >= 0.5) == late
            ),
        }
        expect.close(accuracy, right, "The accuracy", mistakes)
        mistakes = {
            "That is the precision: a share of the warnings, not of the late flights.": (
                caught / (caught + false)
            ),
            "That is a share of all the flights, not of the late ones.": caught / len(late),
        }
        expect.close(recall, found, "The recall", mistakes)


def area(scores, late):
    """The AUC, from the mean rank of the late flights, which needs no table of pairs."""
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - (counts - 1) / 2)[places]
    return (ranks[late == 1].mean() - (late.sum() + 1) / 2) / (len(late) - late.sum())


@task("auc", points=2)
def test_the_area_is_the_share_of_pairs_in_the_right_order(student, rng):
    late = rng.permutation(np.arange(60) < 13).astype(int)
    scores = (rng.permutation(60) + 0.5 * late) / 120
    scores[np.flatnonzero(late)[:9]] += 0.4
    right = area(scores, late)
    mistakes = {
        "That is the share of pairs in which the late flight scores lower.": 1 - right,
        "That is the number of right pairs, not their share.": right * 13 * 47,
        "The scores were cut at 0.5 first. Compare them as they are.": area(scores >= 0.5, late),
        "That is divided by one count and multiplied by the other. Use brackets.": right * 47**2,
    }
    otherwise = (
        "Compare every late flight with every other one. A mask, such as `late == 1`, picks them."
    )
    expect.close(student.auc(scores, late), right, mistakes=mistakes, otherwise=otherwise)

    for tied in (np.round(scores * 4) / 4, np.zeros(60)):
        mistakes = {
            "A tie counted as wrong. It is half right.": area(tied - late / 100, late),
            "A tie counted as right. It is only half right.": area(tied + late / 100, late),
        }
        what = "With some equal scores, the result"
        expect.close(student.auc(tied, late), area(tied, late), what, mistakes)


@task("encode_category", points=2)
def test_the_training_table_decides_the_positions(student, rng):
    for column, known, unseen in categories(rng):
        train = {column: known[[2, 0, 3, 2, 1, 0, 2, 3, 2]], "late": np.arange(9) % 2}
        places = rng.permutation([0, 1, 1, 2, 3, 3])
        flights, rows = {column: known[places]}, np.eye(4)[places]
        result = call_on_tables(student, student.encode_category, train, flights, column)
        shapes = {
            (6,): "That is one number for each flight. Each needs a one-hot row.",
            (4, 6): "The table is on its side: a flight is a row.",
            (9, 4): "That has a row for each row of `train`, not of `flights`.",
        }
        mistakes = {
            "The values are in the order first met. Sort them.": rows[:, [2, 0, 3, 1]],
            "The numbers were sorted as text, which puts 10 before 2.": rows[:, [2, 3, 0, 1]],
        }
        expect.close(expect.array(result, (6, 4), shapes=shapes), rows, mistakes=mistakes)

        flights = {column: np.array([known[3], unseen, known[1]])}
        result = call_on_tables(student, student.encode_category, train, flights, column)
        shapes = {
            (3, 3): "The positions come from the values in `flights`. Take them from `train`.",
            (3, 5): "The unseen value got a position, which a trained network has no weights for.",
        }
        what = "With a value that `train` does not have, the result"
        result = expect.array(result, (3, 4), what, shapes)
        assert not result[1].any(), (
            f"The unseen value {unseen} got the row {describe(result[1].tolist())}; expected zeros."
        )
        expect.close(result, [[0, 0, 0, 1], [0, 0, 0, 0], [0, 1, 0, 0]], what)


@task("encode_number", points=2)
def test_numbers_are_scaled_by_the_training_table_and_gaps_are_marked(student, rng):
    for column, gaps in (("seats", []), ("pressure", [1, 4])):
        known, values = rng.uniform(20, 60, 30), rng.uniform(50, 90, 7)
        values[0], values[gaps] = 0, np.nan
        is_gap = np.isnan(values)
        seen = rng.permutation(np.append(known, [np.nan] * 10 * len(gaps)))
        train = {column: seen, "late": np.arange(len(seen)) % 2}
        result = call_on_tables(student, student.encode_number, train, {column: values}, column)
        shapes = {
            (7,): "That is one input for each flight. The second says whether it was a gap.",
            (2, 7): "The table is on its side: a flight is a row.",
            (14,): "The two inputs are end to end. Put them side by side.",
        }
        what = "With gaps in both tables, the result" if gaps else "The result"
        scaled, marks = expect.array(result, (7, 2), what, shapes).T

        def by(sample, ddof, values=values):
            return np.nan_to_num((values - sample.mean()) / sample.std(ddof=ddof))

        mistakes = {}
        for ddof in (0, 1):
            own = by(values[~is_gap], ddof)
            mistakes[ddof] = {
                "`flights` was scaled by its own mean and deviation. Use those of `train`.": own,
                "That divides by the variance.": by(known, ddof) / known.std(ddof=ddof),
                "The gaps were filled before scaling, so they became extreme values.": by(
                    known, ddof, np.nan_to_num(values)
                ),
                "The gaps in `train` counted as zeros. Leave them out.": by(
                    np.nan_to_num(seen), ddof
                ),
                "The gaps in `train` were filled first, which shrinks its deviation.": by(
                    np.nan_to_num(seen, nan=known.mean()), ddof
                ),
            }
        assert not gaps or scaled.any(), (
            "With gaps in `train`, every first input is 0. If its mean came out as nan: a Series's "
            "`mean` skips gaps, but an array's does not."
        )
        # NumPy's deviation divides by n, and pandas's by n - 1. Go by the one that was used.
        as_numpy = [by(known, 0), *mistakes[0].values()]
        ddof = 0 if any(expect.matches(scaled, answer, 1e-4) for answer in as_numpy) else 1
        expect.close(scaled, by(known, ddof), "The first input", mistakes[ddof], tolerance=1e-4)
        mistakes = {
            "The marks are the wrong way round: 1 is for a gap.": ~is_gap,
            "No gap is marked. `isna` finds them, as long as they have not been filled.": (
                np.zeros(7)
            ),
        }
        expect.close(marks, is_gap, "The second input", mistakes)


@task("solve")
def test_solve_needs_only_the_training_table(student):
    assert student.probe(probes_ex14.takes_one_argument, student.solve), (
        "solve must take one argument, the training table. The new flights go to the function "
        "that it returns."
    )


def first_rows(flights, count):
    return {name: values[:count] for name, values in flights.items()}


def ask(student, predict, flights):
    """The student's probabilities for these flights, which may hold nan."""
    count = len(flights["month"])
    try:
        result = student.probe(probes_ex14.predictions, predict, flights)
    except StudentError as error:
        kind, message = error.failure.kind, error.failure.message
        assert not (kind == "KeyError" and "'late'" in message), (
            "The function that solve returned looks for the column `late`, which new flights do "
            "not have."
        )
        assert not (kind == "ValueError" and WRONG_WIDTH.search(message)), (
            f"For {count:,} new flights, the encoded rows do not have the width that the model "
            "takes. Every table must be encoded with the columns and categories of `train`."
        )
        raise
    what = f"For {count:,} flights, the result of the function that solve returned"
    shapes = {(count, 1): "Keras gives a table with one column. Take that column."}
    is_floats = isinstance(result, np.ndarray) and result.dtype.kind == "f"
    expect.array(np.nan_to_num(result) if is_floats else result, (count,), what, shapes)
    return np.asarray(result, dtype=float)


def differ(first, second):
    return not np.allclose(first, second, rtol=0, atol=ROUNDING, equal_nan=True)


def expect_no_leak(student, predict, flights):
    """Fill in `dep_delay`, and change nothing else."""
    leak = (
        "It is a leak: nobody knows it before the flight leaves, so it is empty for new flights, "
        "and filling the gap cannot bring it back. Leave it out of the inputs."
    )
    delayed = flights | {"dep_delay": student.rng.integers(-10, 180, SAMPLE)}
    with_delay = ask(student, predict, delayed)
    assert not differ(with_delay, ask(student, predict, delayed)), (
        "The same flights got other probabilities when asked a second time. Nothing random, such "
        "as dropout with `training=True`, may act while predicting."
    )
    try:
        without = ask(student, predict, flights)
    except (StudentError, AssertionError) as error:
        raise AssertionError(f"Predicting fails unless `dep_delay` is given. {leak}") from error
    assert np.isnan(with_delay).any() or not np.isnan(without).any(), (
        f"The probabilities are nan unless `dep_delay` is given. {leak}"
    )
    assert not differ(with_delay, without), f"The probabilities depend on `dep_delay`. {leak}"


def expect_no_label(student, predict, flights):
    labelled, with_label = flights | {"late": student.rng.integers(2, size=SAMPLE)}, None
    with contextlib.suppress(StudentError, AssertionError):  # it need not accept another column
        with_label = ask(student, predict, labelled)
    assert with_label is None or not differ(with_label, ask(student, predict, flights)), (
        "Given a column `late`, the probabilities change, so the label is among the inputs. "
        "New flights do not have it."
    )


def expect_probabilities(student, scores, models):
    is_nan, is_constant = np.isnan(scores), np.ptp(scores) < 1e-6
    if is_nan.any() or is_constant:
        assert not student.probe(probes_ex14.has_broken_weights, models), (
            "Training broke down: some weights became nan or inf. One gap left in the inputs is "
            "enough for that. `np.isnan(x).sum(axis=0)` counts the gaps in each input."
        )
    assert not is_nan.any(), f"{is_nan.sum():,} of the {len(scores):,} probabilities are nan."
    assert not is_constant, (
        f"Every flight gets the same probability, {scores[0]:.3g}. A constant ranks no flight "
        "above another, so its AUC is 0.5, however good its accuracy."
        + (" (Softmax over one unit always gives 1.)" if scores[0] == 1 else "")
    )
    assert scores.min() > -1e-6 and scores.max() < 1 + 1e-6, (
        f"The results run from {scores.min():.3g} to {scores.max():.3g}; expected probabilities, "
        "from 0 to 1. Which activation gives those?"
    )
    assert not np.isin(scores, [0, 1]).all(), (
        "Every result is exactly 0 or 1, but a ranking needs the probabilities in between. Is "
        "there a threshold or rounding? Are there inputs far larger than 1?"
    )


def expect_made_by_keras(student, predict, flights, scores, models):
    """With its weights at 0, a network gives every flight the same output."""
    left = student.probe(probes_ex14.predictions_without_weights, predict, flights, models)
    assert differ(left, scores), (
        "The probabilities stayed the same when the trained Keras models' weights were set to 0, "
        "so they do not come from those models. Predict with what `fit` trained."
    )
    assert not (np.ptp(left) > 1e-6 and np.corrcoef(left, scores)[0, 1] > 0.75), (
        "The flights kept much the same order when the trained Keras models' weights were set to "
        "0, so something else does the ranking. Predict with what `fit` trained."
    )


def expect_unseen_values_to_work(student, predict, flights):
    what = "With an airline and a destination that `train` does not have"
    names = {"carrier": ["ZZ", *flights["carrier"][1:]], "dest": ["ZZZ", *flights["dest"][1:]]}
    try:
        scores = ask(student, predict, flights | names)
    except StudentError as error:
        reason = f"{error.failure.kind}: {error.failure.message.strip()[:200]}"
        raise AssertionError(f"{what}, predicting stops with {reason}") from error
    assert not np.isnan(scores).any(), f"{what}, a probability is nan."


def held_out_auc(student):
    """Train once, hold the result to the contract, and score it. The labels stay here."""
    predict = student.solve(student.hold(probes_ex14.training_table))
    assert not student.probe(probes.is_model, predict), (
        "The result is the model itself, which cannot read a DataFrame. Return a function that "
        "encodes the flights and then calls the model."
    )
    assert student.probe(probes_ex14.is_function, predict), (
        f"The result is {describe(predict)}; expected a function, with no brackets after its name."
    )
    training.expect_budget(student, PARAMETERS, ROWS)
    models = [run.model for run in training.runs(student)]

    table = datasets.arrays("flights_test")
    order = student.rng.permutation(len(table["late"]))
    flights = {name: values[order] for name, values in table.items() if name != "late"}
    sample = first_rows(flights, SAMPLE)
    expect_no_leak(student, predict, sample)
    expect_no_label(student, predict, sample)
    scores = ask(student, predict, flights)
    expect_probabilities(student, scores, models)
    assert not differ(ask(student, predict, first_rows(flights, 9)), scores[:9]), (
        "Nine flights got other probabilities by themselves than among 20,000. Keep the rows in "
        "their order, and take every mean, scale and list of categories from `train`."
    )
    expect_made_by_keras(student, predict, sample, scores[:SAMPLE], models)
    expect_unseen_values_to_work(student, predict, sample)
    training.expect_budget(student, PARAMETERS, ROWS)  # predicting may have trained some more
    return area(scores, table["late"][order]), observations(student)


def observations(student):
    """What a practitioner would look at first, if the score turns out to be low."""
    run, said = training.runs(student)[-1], []
    if run.fits and (largest := run.fits[0][0].largest) > 100:
        said.append(f"`fit` was given inputs as large as {largest:,.0f}. Does anything scale them?")
    if max(run.history.get("loss", [1])) < 1e-4:
        said.append("The loss was 0 all along, so nothing was learned. Does it suit one output?")
    return said


@task("solve", training=True, seconds=SECONDS)
def test_a_trained_keras_model_predicts_from_what_is_known_in_time(student):
    student.shared(held_out_auc)


def expect_tier(student, tier, advice):
    score, seen = student.shared(held_out_auc)
    shown = np.floor(score * 10_000) / 10_000  # so that a near miss never reads as enough
    message = f"The AUC on new flights is {shown:.4f}; tier {tier} needs {TIERS[tier]:.3f}."
    student.at_least(f"AUC, tier {tier}", score, TIERS[tier], "\n".join([message, *seen, advice]))


@task("solve", points=3, training=True, tier=True, seconds=SECONDS)
def test_the_model_beats_the_time_of_day(student):
    expect_tier(student, 1, "Guessing gives 0.5, and the time of day alone gives 0.66.")


@task("solve", points=3, training=True, tier=True, seconds=SECONDS)
def test_the_model_beats_a_single_unit(student):
    expect_tier(student, 2, "One sigmoid unit, given the usual columns, reaches about 0.73.")


@task("solve", points=2, training=True, tier=True, seconds=SECONDS)
def test_the_model_beats_a_first_attempt(student):
    expect_tier(student, 3, "Change one thing at a time, and compare on validation flights.")


@task("never_late")
def test_the_scores_of_a_constant(student):
    wrong = {
        "a": "It would be right half the time if half of the flights were late. How many are?",
        "b": "The AUC does not count right answers. It compares two flights' scores, and here "
        "all the scores are equal.",
        "d": "An AUC of 0 means that every pair is in the wrong order. What does a tie count for?",
    }
    expect.choice(student.never_late(), "c", wrong)


@task("halved_probabilities")
def test_what_halving_changes(student):
    wrong = {
        "b": "The AUC uses only the order of the scores, not their size. Does halving reorder any?",
        "c": "Recall needs probabilities that reach the threshold. How many still reach 0.5?",
        "d": "The order is the same, but warnings depend on size: 0.9 has become 0.45.",
    }
    expect.choice(student.halved_probabilities(), "a", wrong)


@task("leaning_on_the_leak")
def test_what_a_leak_does(student):
    wrong = {
        "a": "New flights do not have that information: for them the column is all gaps.",
        "b": "The validation rows come from the same table, so they have the leak too.",
        "c": "It is not the same network as before. It learned to rely on `dep_delay`, in place "
        "of the hour and the weather.",
    }
    expect.choice(student.leaning_on_the_leak(), "d", wrong)


@task("advise_the_airline")
def test_there_is_advice(student):
    student.hand_in(student.advise_the_airline(), least_words=25)
