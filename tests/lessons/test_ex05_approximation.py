"""Fitting curves: a first network in Keras."""

from itertools import pairwise

import numpy as np

from nncourse.checks import expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "sample": [
        "`np.linspace` spaces points evenly, and includes both ends.",
        "Its result has shape (n,). Make it a column with `.reshape(n, 1)`, then call `function`.",
    ],
    "build_model": [
        "Follow the example at the top of the file: make a Sequential model, add layers, compile.",
        "Add `keras.Input((1,))`, then loop over `hidden`. The output layer comes after the loop.",
        "In the loop, add `layers.Dense(units, activation='tanh')`, and after it "
        "`layers.Dense(1)`. Compile with `keras.optimizers.Adam(learning_rate=0.05)` and 'mse', "
        "then return the model.",
    ],
    "train": [
        "One call of `model.fit` does all of it, and its result is the History.",
        "Besides x and y, `fit` needs `epochs=` and `batch_size=`. Return what it returns.",
    ],
    "measure_error": [
        "`model.predict(x)` gives the outputs, in the same shape as y.",
        "Subtract y, square the differences, and take `np.mean` of them.",
    ],
    "hidden_outputs": [
        "Print the shapes in `model.get_weights()`. Which two arrays belong to the hidden layer?",
        "They are the first two. With them, this is a forward pass: `np.tanh(x @ weights + bias)`.",
    ],
    "count_parameters": [
        "Each unit has a weight for each of its inputs, and one bias.",
        "Loop over `[*hidden, 1]`. The first layer has 1 input; each later one has as many as the "
        "layer before it has units.",
    ],
    "at_the_default_rate": [
        "There are 5 batches in an epoch. Adam moves a weight by about the learning rate in "
        "each, or less.",
        "Put 0.001 in `build_model`, run the lesson, and read the errors for x ** 2.",
    ],
    "best_curve_for_one_unit": [
        "Sketch v * tanh(w * x + b) + c for a few weights. Can it ever go up and then down?",
        "Change [3] to [1] in `fit_three_units`, and compare the four errors.",
    ],
    "beyond_the_points": [
        "What does tanh give for a very large input? What does a sum of three such values do?",
        "In `plot_fits`, add `fine = 3 * fine` after the line that makes `fine`.",
    ],
}
KINDS = {
    "at_the_default_rate": "question",
    "best_curve_for_one_unit": "question",
    "beyond_the_points": "question",
}
RATE, BATCH_SIZE = 0.05, 10
SINE_ERROR = 0.12


@task("sample", points=1)
def test_the_points_are_evenly_spaced_columns(student, rng):
    for function, n in [(np.exp, int(rng.integers(5, 40))), (np.sin, 50), (np.arctan, 2)]:
        x, y = expect.parts(student.sample(function, n), "x", "y")
        shapes = {
            (n,): "Keras wants a row for each sample, even with one number in it. Reshape it.",
            (1, n): "That is one row. Make it one column.",
        }
        x, y = expect.array(x, (n, 1), "x", shapes), expect.array(y, (n, 1), "y", shapes)
        steps = np.arange(n)[:, None]
        points = 2 * steps / (n - 1) - 1
        mistakes = {
            "The points stop short of 1. Include both ends.": 2 * steps / n - 1,
            "The points start at 0. Start at -1.": steps / (n - 1),
            "The result is (y, x). Return x first.": function(points),
        }
        expect.close(x, points, "x", mistakes, "The points must rise evenly from -1 to 1.")
        expect.close(y, function(points), "y", otherwise="Call the given function on x.")


@task("build_model", points=3)
def test_the_model_sums_tanh_units_and_learns_by_squared_error(student, rng):
    first = student.build_model([3])
    models.expect_fresh(student, first, student.build_model([3]), 1)
    deep = [int(units) for units in rng.permutation([4, 5, 7])]
    for model, hidden in [(first, [3]), (student.build_model(deep), deep)]:
        sizes = [1, *hidden, 1]
        last = models.output_activation(student, model, sizes, hidden="tanh")
        assert last == "no activation", (
            f"The output has {last}, which squashes it into a limited range. "
            "A curve can take any value: give the last layer no activation."
        )
        loss = models.loss_name(student, model, outputs=1)
        assert loss == "mean squared error", f"The loss is {loss}; expected mean squared error."
        models.expect_optimizer(student, model, 1, RATE)
        models.expect_no_extras(student, model, sizes)


def trained_model(student, x, y, epochs):
    model = student.build_model([3])
    history = student.train(model, x, y, epochs)
    run = training.run_of(student, model)
    training.expect_rows(run, x, y)
    training.expect_schedule(run, epochs, BATCH_SIZE, RATE)
    return model, training.real_history(student, history, run)


@task("train", points=2)
def test_the_given_model_trains_on_the_given_points(student, rng):
    x, y = rng.uniform(-1, 1, (2, 43, 1))
    model, _ = trained_model(student, x, y, epochs=int(rng.integers(3, 7)))
    loss = models.loss_name(student, model, outputs=1)
    assert loss == "mean squared error", f"The model was compiled again, with {loss}."
    models.expect_optimizer(student, model, 1, RATE)


@task("train", training=True, seconds=120)
def test_three_units_fit_a_sine(student):
    # Unlike x ** 2 and abs(x), the sine does not leave some correct runs stuck on a flat line.
    x = student.rng.permutation(np.linspace(-1, 1, 50))[:, None]
    model, history = trained_model(student, x, np.sin(np.pi * x), epochs=200)
    student.curve("training loss", history["loss"])
    between = student.rng.uniform(-1, 1, (500, 1))
    error = np.mean((student.probe(probes.outputs, model, between) - np.sin(np.pi * between)) ** 2)
    student.at_most(
        "error on the sine",
        error,
        SINE_ERROR,
        f"The mean squared error on the sine is {error:.3f}; expected {SINE_ERROR} or less. "
        "Does something change the learning rate or reset the weights?",
    )


def known_model(student, units):
    """The student's own model, so that an answer may rely on how it is put together."""
    model = student.build_model([units])
    return model, models.randomize(student, model, [1, units, 1])


def expect_unchanged(student, model, before):
    assert not training.runs(student), "This task must not train the model."
    after = student.probe(probes.weights, model)
    assert len(after) == len(before) and all(map(expect.matches, after, before)), (
        "The model's layers or weights were changed. Only read them."
    )


@task("measure_error", points=2)
def test_the_error_is_the_mean_of_the_squares(student, rng):
    model, _ = known_model(student, 3)
    before = student.probe(probes.weights, model)
    x = rng.uniform(-1, 1, (45, 1))
    outputs = student.probe(probes.outputs, model, x)
    # Errors that follow the outputs, so that pairing them wrongly shows even if those barely vary.
    errors = (outputs - outputs.mean()) / outputs.std() + rng.uniform(1.5, 2)
    y = outputs + errors
    result = student.measure_error(model, x, y)
    expect_unchanged(student, model, before)
    assert not isinstance(result, list), "The result is a list. Pick the loss from it."
    true = np.mean(errors**2)
    mistakes = {
        "That is the sum. Take the mean.": true * len(x),
        "That is half of it. The mean squared error has no half.": true / 2,
        "That is its square root.": np.sqrt(true),
        "That is the mean absolute error. Square the errors.": np.abs(errors).mean(),
        "The errors were averaged before they were squared.": errors.mean() ** 2,
        "A flat array (n,) minus a column (n, 1) broadcasts to (n, n), which compares every "
        "output with every target. Keep both in the same shape.": np.mean((outputs - y.T) ** 2),
    }
    otherwise = "Square each difference between the model's output and y, then take the mean."
    expect.close(result, true, "The error", mistakes, otherwise, 2e-5)


@task("hidden_outputs", points=2)
def test_the_outputs_are_those_of_the_hidden_units(student, rng):
    for units, n in [(3, 11), (6, 1)]:
        model, ((weights, bias), (out_weights, _)) = known_model(student, units)
        before = student.probe(probes.weights, model)
        x = rng.uniform(0.3, 1, (n, 1)) * np.resize([1, -1], (n, 1))
        shapes = {
            (n, 1): "That is one column, like the model's output. Give each hidden unit its own.",
            (units, n): "It is transposed: samples are rows.",
        }
        result = expect.array(student.hidden_outputs(model, x), (n, units), shapes=shapes)
        expect_unchanged(student, model, before)
        sums = x @ weights + bias
        mistakes = {
            "Those are the weighted sums. Apply tanh to them.": sums,
            "The bias was left out.": np.tanh(sums - bias),
            "The bias belongs inside the tanh.": np.tanh(sums - bias) + bias,
            "tanh was applied twice: calling a Dense layer already applies it.": (
                np.tanh(np.tanh(sums))
            ),
            "Those are already scaled by the output's weights.": np.tanh(sums) * out_weights.T,
        }
        otherwise = "Use the hidden layer of the given model. A new layer has other weights."
        expect.close(result, np.tanh(sums), "A unit's output", mistakes, otherwise, 1e-4)


@task("count_parameters", points=1)
def test_every_weight_and_bias_is_counted(student, rng):
    wide, thin = int(rng.integers(8, 40)), [int(units) for units in rng.permutation([2, 5, 7])]
    for hidden in (thin, [wide], [4, 4], [3]):
        count = sum((inputs + 1) * units for inputs, units in pairwise([1, *hidden, 1]))
        mistakes = {
            "The biases are missing.": count - sum(hidden) - 1,
            "The output unit's bias is missing.": count - 1,
            "The output unit is missing.": count - hidden[-1] - 1,
            "The weights from the input are missing.": count - hidden[0],
            "A later layer has an input for each unit of the layer before it.": 3 * sum(hidden) + 1,
        }
        otherwise = "Each unit has a weight for each unit of the layer before it, and a bias."
        result = student.count_parameters(hidden)
        expect.close(result, count, f"For {hidden}, the count", mistakes, otherwise)
        expect.integers(np.asarray(result))


@task("at_the_default_rate")
def test_the_default_rate_is_too_slow(student):
    wrong = {
        "a": "Small steps are precise, but there are only 1,000 of them, and each moves a weight "
        "by about 0.001 at most. The weights are still on their way when training ends.",
        "c": "A loss that grows is the sign of a rate that is too high. With a low one the loss "
        "falls, but slowly.",
    }
    expect.choice(student.at_the_default_rate(), "b", wrong)


@task("best_curve_for_one_unit")
def test_one_unit_draws_one_step(student):
    wrong = {
        "a": "x ** 2 falls and then rises. One tanh unit goes only one way, so it can follow one "
        "arm at best.",
        "b": "One unit follows the rise in the middle of the sine, but cannot turn back at "
        "either end. Another of the curves never turns back.",
        "c": "abs(x) is made of straight lines, but it changes direction at 0, which one tanh "
        "unit cannot do.",
    }
    expect.choice(student.best_curve_for_one_unit(), "d", wrong)


@task("beyond_the_points")
def test_the_network_levels_off(student):
    wrong = {
        "b": "A straight line needs units that keep changing. Far from its step, a tanh unit "
        "stays at -1 or 1.",
        "c": "The network holds three soft steps, and no rule for squaring. Nothing in training "
        "told it what happens beyond x = 1.",
    }
    expect.choice(student.beyond_the_points(), "a", wrong)
