"""Holding overfitting back."""

import numpy as np
import probes_ex09

from nncourse.checks import binary, expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "count_parameters": [
        "Count layer by layer. A layer's inputs are the outputs of the layer before it.",
        "A Dense layer has `inputs * units` weights and `units` biases. Add up all three layers.",
    ],
    "l1_penalty": [
        "The arrays have different shapes, so sum each one, then add up the sums.",
        "`np.abs(array).sum()` is one array's part. Multiply the total by `strength`.",
    ],
    "l2_penalty": [
        "It is the L1 penalty with squares in place of absolute values.",
        "`(array**2).sum()` is one array's part. Keras takes no root and no half.",
    ],
    "dropout": [
        "Deal with `training=False` first. Then you need a True or False for every element.",
        "`rng.random(a.shape)` gives numbers from 0 to 1. What share of them is `rate` or more?",
        "Keep the elements whose number is at least `rate`: multiply `a` by that comparison, "
        "then divide by `1 - rate`.",
    ],
    "build_model": [
        "Start from your IMDB model, and put `units` in place of 16.",
        "Give both hidden layers a `kernel_regularizer`, and put a Dropout layer after each. "
        "A strength or rate of 0 does nothing, so you need no `if`.",
        "Write `Dense(units, activation='relu', kernel_regularizer=regularizers.L2(l2))` and "
        "`Dropout(dropout_rate)` twice, then `Dense(1, activation='sigmoid')`, and compile.",
    ],
    "train_with_early_stopping": [
        "Ask `fit` for the most epochs allowed, and let a callback end it sooner.",
        "`keras.callbacks.EarlyStopping` takes `monitor`, `patience` and `restore_best_weights`. "
        "The last is False unless you say otherwise.",
        "Make `EarlyStopping('val_loss', patience=patience, restore_best_weights=True)`, and "
        "give it to `fit` in `callbacks=[...]`, beside the epochs, batch size and validation data.",
    ],
    "with_a_strong_penalty": [
        "Training lowers the sum of the cross-entropy and the penalty. Which of them "
        "matters more to it now?",
        "Add a network with an l2 of 0.1 to NETWORKS, and read its lowest loss and its sum of w*w.",
    ],
    "weights_under_l1": [
        "Think of a word that is in 3 of the 4,000 reviews. In how many steps do those "
        "reviews pull on its weights? And the penalty?",
        "Put L1 in place of L2 in `build_model`. Then read the last column of the row 'L2 0.001'.",
    ],
    "what_lowers_the_best_loss": [
        "Compare the bottoms of the curves, not their ends. Which change gives the network "
        "something more to learn from?",
        "Note the column 'lowest loss'. Then set REVIEWS to 16000, keep only 'plain' in "
        "NETWORKS, and run again.",
    ],
}
KINDS = {
    "with_a_strong_penalty": "question",
    "weights_under_l1": "question",
    "what_lowers_the_best_loss": "question",
}
WIDTH, UNITS = 11, 5  # of the small models
SIZES = [WIDTH, UNITS, UNITS, 1]
MAX_EPOCHS = 30


@task("count_parameters", points=1)
def test_every_weight_and_bias_is_counted(student, rng):
    for dimension, units in rng.integers((20, 3), (90, 15), (2, 2)).tolist():
        weights, biases = (dimension + units + 1) * units, 2 * units + 1
        mistakes = {
            "That leaves out the biases: each unit has one.": weights,
            "That leaves out the output's bias.": weights + biases - 1,
            "That leaves out the output layer.": weights + biases - units - 1,
            "That counts only one hidden layer. There are two.": dimension * units + biases,
        }
        otherwise = "Each of the three layers has inputs * units weights, and a bias for each unit."
        count = student.count_parameters(dimension, units)
        expect.close(count, weights + biases, "The count", mistakes, otherwise)


def expect_penalty(penalty, rng, power):
    for shapes in ([(7, 3), (3,), (3, 2, 4)], [(5, 4)]):
        weights = [rng.uniform(1.5, 3, shape) * rng.choice([-1, 1], shape) for shape in shapes]
        weights[0].flat[:3] = -2.5, 2.5, -0.5
        strength = int(rng.integers(12, 45)) / 1000
        values = np.concatenate([array.ravel() for array in weights])
        parts = strength * np.array([np.linalg.norm(w.ravel(), power) ** power for w in weights])
        total = parts.sum()
        mistakes = {
            "The sum is not multiplied by `strength`.": total / strength,
            "Keras's penalty has no factor of a half.": total / 2,
            "Only the first array counted. Is `return` inside the loop?": parts[0],
            "Only the last array counted. Add each one to the total.": parts[-1],
            "That is the mean. The penalty is a sum.": total / values.size,
            "That takes each array's mean. The penalty is a sum.": (
                parts @ [1 / array.size for array in weights]
            ),
            "Weights of opposite sign cancelled. Each must add to the penalty.": (
                strength * values.sum()
            ),
            "That squares the sum. Square each weight first.": strength * values.sum() ** 2,
            "That is the other penalty: L1 sums absolute values, and L2 squares.": (
                strength * (np.abs(values) ** (3 - power)).sum()
            ),
            "Keras's penalty takes no square root.": strength * np.linalg.norm(values),
            "Keras's penalty takes no square root, which `norm` does.": (
                strength * sum(map(np.linalg.norm, weights))
            ),
        }
        otherwise = "Apply the formula at the top of the file to every value of every array."
        expect.close(penalty(weights, strength), total, "The penalty", mistakes, otherwise, 1e-5)


@task("l1_penalty", points=1)
def test_l1_sums_absolute_values(student, rng):
    expect_penalty(student.l1_penalty, rng, power=1)


@task("l2_penalty", points=1)
def test_l2_sums_squares(student, rng):
    expect_penalty(student.l2_penalty, rng, power=2)


def activations(rng, shape):
    return rng.uniform(1, 2, shape) * rng.choice([-1, 1], shape)


@task("dropout", points=2)
def test_a_share_is_dropped_and_the_rest_is_scaled_up(student, rng):
    # With 40,000 draws, a share's deviation is at most 0.0025: the margin is eight of those.
    for shape, rate in (((250, 160), 0.3), ((40000,), 0.85), ((40, 25, 40), 0.125)):
        a = activations(rng, shape)
        result = expect.array(student.dropout(a, rate, rng, True), shape)
        kept = result != 0
        if a.ndim > 1 and kept.any() and not kept.all():
            assert all(np.diff(kept, axis=axis).any() for axis in range(a.ndim)), (
                "Whole rows or columns are dropped together. Draw a number for every element."
            )
        share = 1 - kept.mean()
        assert abs(share - rate) < 0.02, (
            f"At rate {rate}, {share:.0%} of the elements became 0. "
            + (
                "`rate` is the share dropped, not the share kept."
                if abs(share - (1 - rate)) < 0.02
                else "In training, each must be dropped on its own with probability `rate`."
            )
        )
        mistakes = {
            "The survivors are not scaled up, so the mean shrinks.": a * kept,
            "The survivors are divided by the share dropped, not the share kept.": a * kept / rate,
            "The survivors are multiplied by 1 - rate. Divide by it.": a * kept * (1 - rate),
        }
        otherwise = "Each survivor must be divided by 1 - rate."
        expect.close(result, a * kept / (1 - rate), "An element", mistakes, otherwise, 1e-5)


@task("dropout")
def test_nothing_changes_outside_training_or_at_rate_zero(student, rng):
    a = activations(rng, (30, 7))
    for rate, is_training, cause in [
        (0.3, False, "Outside training, dropout must neither drop nor scale anything."),
        (0.0, True, "At rate 0, dropout must neither drop nor scale anything."),
    ]:
        expect.close(student.dropout(a, rate, rng, is_training), a, "An element", otherwise=cause)


@task("dropout")
def test_the_generator_decides_what_is_dropped(student, rng):
    a = activations(rng, (30, 7))
    expect.repeatable(
        lambda source: expect.array(student.dropout(a, 0.4, source, True), a.shape), rng
    )


@task("dropout")
def test_each_element_has_a_draw_of_its_own(student, rng):
    a = activations(rng, (30, 7))
    results = [expect.array(student.dropout(a, 0.4, rng, True), a.shape) for _ in range(10)]
    assert len(set(map(np.count_nonzero, results))) > 1, (
        "Exactly the same number is dropped every time. Draw for each element on its own."
    )


@task("build_model", points=4)
def test_by_default_it_is_the_plain_imdb_network(student):
    model, sizes = student.build_model(WIDTH), [WIDTH, 16, 16, 1]
    models.survey(student, model, WIDTH)
    expect_steady(student, model)
    is_raw = binary.expect_classifier(student, model, sizes)
    binary.expect_accuracy(student, model, is_raw)
    models.expect_optimizer(student, model, WIDTH)
    models.expect_fresh(student, model, student.build_model(WIDTH), WIDTH)
    models.expect_no_extras(student, model, sizes)


def expect_steady(student, model):
    x = student.rng.normal(size=(64, WIDTH))
    assert expect.matches(*(student.probe(probes.outputs, model, x) for _ in range(2))), (
        "The model's predictions change from call to call, so it drops units outside training "
        "too. Let Keras decide when a Dropout layer is training."
    )


def expect_l2(student, model, strength):
    kernels, biases = zip(*models.randomize(student, model, SIZES), strict=True)
    first, second, last = (np.vdot(kernel, kernel) for kernel in kernels)
    both = first + second
    mistakes = {
        "No penalty reaches the loss. Give each hidden layer its `kernel_regularizer` when you "
        "make it: one that is set afterwards is ignored.": 0,
        "The second hidden layer has no penalty.": strength * first,
        "The first hidden layer has no penalty.": strength * second,
        "The output layer has a penalty too, which was not asked for.": strength * (both + last),
        "The penalty is on the biases. Put it on the kernels.": (
            strength * np.sum(np.square(biases[:2]))
        ),
        "That is an L1 penalty.": strength * sum(np.abs(kernel).sum() for kernel in kernels[:2]),
        "The strength is 0.01, Keras's default. Use the argument `l2`.": 0.01 * both,
        "The strength is always 0.001. Use the argument `l2`.": 0.001 * both,
    }
    expect.close(
        student.probe(probes.penalty, model, student.rng.normal(size=(8, WIDTH))),
        strength * both,
        f"With l2={strength} and known weights, the penalty",
        mistakes,
        "It must be L2, on the kernels of the two hidden layers and on nothing else.",
        tolerance=1e-5,
    )


def gain_in_training(student, model, is_raw, entry):
    """By how much dropout scales a signal that survives from layer `entry` (0: the input) on.

    The signal is the bias of that layer's first unit, or the input itself. Each later layer passes
    it on with a weight of 1. All other weights are 0, so without dropout the score is the signal.
    """
    signal, rows = 0.1, 1000
    layers = [
        (np.zeros((inputs, units)), np.zeros(units))
        for inputs, units in zip(SIZES, SIZES[1:], strict=False)
    ]
    for number, (kernel, bias) in enumerate(layers, start=1):
        if number == entry:
            bias[0] = signal
        elif number > entry:
            kernel[0, 0] = 1
    models.assign(student, model, layers)
    outputs = student.probe(probes.outputs, model, np.full((rows, WIDTH), signal), True).ravel()
    if entry == len(layers):
        assert np.ptp(outputs) < 1e-5, (
            "There is dropout after the output layer, which wipes out the answer itself. "
            "It belongs after the hidden layers only."
        )
    gains = (outputs if is_raw else np.log(outputs / (1 - outputs))) / signal
    dropped, survived = np.abs(gains) < 1e-3, np.isclose(gains, gains.max(), rtol=1e-3)
    assert (dropped | survived).all() and gains.max() > 0.99, (
        "In training, the model adds some other noise than dropout. Use `layers.Dropout`."
    )
    assert dropped.any() or gains.max() < 1.01, (
        "All the rows of a batch lose the same units. Each element must be dropped on its own."
    )
    return gains.max()


def expect_dropout(student, model, is_raw, rate):
    gains = [gain_in_training(student, model, is_raw, entry) for entry in (3, 2, 1, 0)]
    # Entering a layer earlier divides the gain by 1 - rate, for the dropout that then lies ahead.
    second, first, before = 1 - np.divide(gains[:-1], gains[1:])
    assert before < 0.005, "There is dropout on the inputs. It belongs after each hidden layer."
    for found, name in ((first, "first"), (second, "second")):
        assert found > 0.005 or not rate, (
            f"Nothing is dropped after the {name} hidden layer in training. "
            "Is there a Dropout layer, and do that layer's outputs pass through it? "
            "In a subclass, `call` needs a `training` argument, or `fit` leaves dropout off."
        )
        assert abs(found - rate) < 0.005, (
            f"With dropout_rate={rate}, the {name} hidden layer loses {found:.0%} of its outputs. "
            "The share dropped must be `dropout_rate`."
        )


@task("build_model")
def test_the_penalty_and_dropout_work_alone_and_together(student, rng):
    strength, rate = int(rng.integers(23, 49)) / 1000, int(rng.integers(22, 39)) / 100
    for l2, dropout_rate in ((strength, 0.0), (0.0, rate), (strength * 2, rate)):
        model = student.build_model(WIDTH, units=UNITS, l2=l2, dropout_rate=dropout_rate)
        expect_l2(student, model, l2)
        expect_steady(student, model)
        is_raw = binary.expect_classifier(student, model, SIZES)
        expect_dropout(student, model, is_raw, dropout_rate)


def late_loss(student, name, **settings):
    """The validation loss towards the end (a median, since epochs jump about), and its lowest."""
    model = student.build_model(probes_ex09.DIMENSION, **settings)
    curve = student.probe(probes_ex09.validation_curve, model)
    curve = expect.array(curve, (20,), "The validation loss")
    student.curve(f"validation loss, {name}", curve)
    return np.median(curve[-5:]), curve.min()


def plain_network(student):
    return late_loss(student, "plain")


def expect_milder(student, name, **settings):
    (plain, _), (held, _) = student.shared(plain_network), late_loss(student, name, **settings)
    student.at_most(
        f"late validation loss, {name} / plain",
        held / plain,
        0.95,
        f"Towards epoch 20, the validation cross-entropy is {held:.3f} with {name} and "
        f"{plain:.3f} without. It should be lower with it. Keep Keras's usual starting weights.",
    )


@task("build_model", training=True)
def test_the_plain_network_overfits(student):
    late, lowest = student.shared(plain_network)
    student.at_least(
        "late validation loss / lowest, plain",
        late / lowest,
        1.5,
        f"The plain network's validation loss was {lowest:.3f} at its lowest and {late:.3f} "
        "towards epoch 20. It should learn and then overfit. Keep Keras's usual starting weights.",
    )


@task("build_model", training=True)
def test_l2_makes_overfitting_milder(student):
    expect_milder(student, "L2", l2=0.001)


@task("build_model", training=True)
def test_dropout_makes_overfitting_milder(student):
    expect_milder(student, "dropout", dropout_rate=0.5)


def expect_early_stop(student, rng, losses, patience, best):
    """Train a model whose validation losses are `losses`, lowest at `best` until it must stop."""
    x, y = rng.normal(size=(340, WIDTH)), (rng.random(340) < 0.8).astype("float32")
    data = x[:300], y[:300], x[300:], y[300:]
    model = student.probe(probes_ex09.scripted_model, WIDTH, losses, 3)
    history = student.train_with_early_stopping(model, *data, patience)
    run = training.run_of(student, model)
    training.expect_rows(run, *data)
    training.expect_schedule(run, epochs=None, batch_size=128)

    stop = min(best + patience, MAX_EPOCHS)
    if run.epochs > MAX_EPOCHS or stop == MAX_EPOCHS:
        cause = f"The limit is {MAX_EPOCHS} epochs."
    elif run.epochs == MAX_EPOCHS:
        cause = "Nothing stopped it. Is the callback given to `fit`, and does it watch 'val_loss'?"
    else:
        cause = "Watch 'val_loss', with no `min_delta`, and wait exactly `patience` epochs."
    assert run.epochs == stop, (
        f"With patience {patience} and the lowest validation loss at epoch {best}, training ran "
        f"for {run.epochs} epochs; expected {stop}.\n{cause}"
    )
    training.real_history(student, history, run)

    final = student.probe(probes.outputs, model, x[:20])
    by_epoch = student.probe(probes.outputs_by_epoch, model, x[:20])
    held = [epoch for epoch, outputs in enumerate(by_epoch, 1) if expect.matches(outputs, final)]
    assert best in held, (
        f"The model ends with the weights of {f'epoch {held[0]}' if held else 'no epoch'}, but its "
        f"validation loss was lowest at epoch {best}. Restore the best weights."
    )


@task("train_with_early_stopping", points=3)
def test_training_waits_out_its_patience_and_goes_back_to_the_best(student, rng):
    patience = int(rng.choice([4, 6]))
    # A setback that is one epoch too short, a slight gain, then a fall that comes just too late.
    setback = np.linspace(0.58, 0.52, patience - 1).tolist()
    losses = [0.7, 0.6, 0.5, *setback, 0.49995, *setback, 0.51]
    losses += np.linspace(0.4, 0.1, MAX_EPOCHS).tolist()
    expect_early_stop(student, rng, losses, patience, best=3 + patience)


@task("train_with_early_stopping")
def test_the_first_epoch_can_be_the_best(student, rng):
    expect_early_stop(student, rng, [0.4, 0.5, 0.4, 0.3], patience=2, best=1)


@task("train_with_early_stopping")
def test_training_ends_at_the_limit_with_the_best_weights(student, rng):
    best = int(rng.integers(27, 30))
    losses = [*np.linspace(0.7, 0.3, best).tolist(), 0.35]
    expect_early_stop(student, rng, losses, patience=5, best=best)


@task("with_a_strong_penalty")
def test_too_strong_a_penalty_underfits(student):
    wrong = {
        "a": "The penalty cannot tell the weights that memorize from those that hold the real "
        "pattern. It shrinks both.",
        "b": "The penalty is left out of the measurement, but it was part of every gradient, and "
        "so it shaped the weights.",
    }
    expect.choice(student.with_a_strong_penalty(), "c", wrong)


@task("weights_under_l1")
def test_most_weights_end_near_zero(student):
    wrong = {
        "a": "The pull is weak, but it acts in every step. Most words are in few reviews, so for "
        "most weights there is little to pull the other way.",
        "c": "A weight stays large if it lowers the cross-entropy by more than it adds to the "
        "penalty. Those of the most telling words do.",
    }
    expect.choice(student.weights_under_l1(), "b", wrong)


@task("what_lowers_the_best_loss")
def test_more_data_beats_the_regularizers(student):
    wrong = {
        "b": "L2 slows the rise after the best epoch, but the lowest point hardly moves. A "
        "penalty tells the network nothing new about words.",
        "c": "Dropout puts the best epoch later, but the loss there is about the same as the "
        "plain network's.",
    }
    expect.choice(student.what_lowers_the_best_loss(), "a", wrong)
