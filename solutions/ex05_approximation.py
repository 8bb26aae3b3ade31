"""Fitting curves: a first network in Keras.

Goal: let Keras do the backpropagation, and see how a few tanh units add up to almost any curve.
Time: about 45 minutes. Check your work with `make approximation`, or
`nncourse check approximation`.
A chapter with pictures and a worked example is docs/lessons/ex05_approximation.html in your
folder (.md on GitHub).

A tanh unit draws a soft step from -1 to 1. Its weight w sets how steep the step is, and its bias b
slides it along. An output unit with no activation scales three such steps and adds them up:

    tanh(z) = (exp(z) - exp(-z)) / (exp(z) + exp(-z))
    h[j] = tanh(w[j] * x + b[j])
    y = v[0] * h[0] + v[1] * h[1] + v[2] * h[2] + c

With enough hidden units, such a sum comes as close as you like to any continuous curve on an
interval. That is *universal approximation*. It says that good weights exist, and not that training
will find them. You will see both sides: three units fit x ** 2, sin(pi * x), abs(x) and even a
step quite well, but now and then a run gets stuck on a flat line and has to start again.

So far you have written the forward pass, the gradients and the updates. In Keras you describe the
network, and it does all three. A *Dense* layer is the kind that you know, and it starts with
random weights. This model has 4 inputs, 8 sigmoid units and 2 outputs with no activation:

    model = keras.Sequential()
    model.add(keras.Input((4,)))                          # the shape of one sample
    model.add(layers.Dense(8, activation="sigmoid"))
    model.add(layers.Dense(2))

`compile` chooses the loss and the *optimizer*, which turns gradients into steps. "mse" is the mean
squared error. Adam and RMSprop are gradient descent with a step size that adapts to each weight.

    model.compile(optimizer=keras.optimizers.Adam(learning_rate=...), loss="mse")

Then the model is ready. Samples are rows, as before, so 50 single numbers have shape (50, 1).

    history = model.fit(x, y, epochs=..., batch_size=...)  # a step for each batch of rows
    model.predict(x)                                       # the outputs, a row for each sample
    model.get_weights()                                    # [weights, bias, weights, bias, ...]
    model.summary()                                        # prints a table of the layers

The summary gives each layer's output shape, where None stands for any number of rows, and its
count of *parameters*: its weights and biases. Print it to see that you built what you meant to.

An *epoch* is one pass through all the rows. We train for 200 epochs at a learning rate of 0.05:
the default rate, 0.001, is far too slow for so small a network. Give `fit` and `predict`
`verbose=0` to hide their progress bars.

Last, you will compare two networks with 76 weights and biases each: one deep and thin, the other
shallow and wide. On a curve with two humps, the deep one learns much more in the same training.
That is a fact about this curve and this training, not a law. Every run starts from new random
weights, so your figures will vary.

No task may change the arrays or the lists that it is given.
"""

from collections.abc import Callable

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers

from nncourse import plots


def sample(function: Callable[[np.ndarray], np.ndarray], n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (x, y): n evenly spaced points from -1 to 1, both included, and `function` at each.

    x rises, and both arrays have shape (n, 1). `function` works on each entry of an array.
    """
    # BEGIN SOLUTION
    x = np.linspace(-1, 1, n).reshape(n, 1)
    return x, function(x)
    # END SOLUTION


def build_model(hidden: list[int]) -> keras.Model:
    """Return a new, compiled, untrained model with one input and one output.

    It has a Dense layer of tanh units for each size in `hidden`, so [3] is one layer of three and
    [5, 2] is two layers. Then comes one Dense unit with no activation, and nothing else.
    Its loss is mean squared error, and its optimizer is Adam with a learning rate of 0.05.
    (RMSprop at that rate passes too, but its fits are rougher.)
    """
    # BEGIN SOLUTION
    model = keras.Sequential()
    model.add(keras.Input((1,)))
    for units in hidden:
        model.add(layers.Dense(units, activation="tanh"))
    model.add(layers.Dense(1))
    model.compile(optimizer=keras.optimizers.Adam(learning_rate=0.05), loss="mse")
    return model
    # END SOLUTION


def train(model: keras.Model, x: np.ndarray, y: np.ndarray, epochs: int) -> keras.callbacks.History:
    """Fit `model` to all of x and y for `epochs` epochs, in batches of 10. Return the History.

    The History is what `fit` returns; its `.history["loss"]` lists each epoch's loss. The checks
    expect three units to fit sin(pi * x) in 200 epochs, to a mean squared error of 0.12 or less.
    Pass `verbose=0`, or `fit` prints a progress bar for every epoch.
    """
    # BEGIN SOLUTION
    return model.fit(x, y, epochs=epochs, batch_size=10, verbose=0)
    # END SOLUTION


def measure_error(model: keras.Model, x: np.ndarray, y: np.ndarray) -> float:
    """Return the mean squared error of a model from `build_model` on x and y, as one number.

    x and y have shape (n, 1). Do not train the model.
    """
    # BEGIN SOLUTION
    return np.mean((model.predict(x, verbose=0) - y) ** 2)
    # END SOLUTION


def hidden_outputs(model: keras.Model, x: np.ndarray) -> np.ndarray:
    """Return each hidden unit's output, after tanh, for the rows x (n, 1), as (n, units).

    `model` comes from `build_model`, with one hidden layer of any size. Do not change it.
    """
    # BEGIN SOLUTION
    weights, bias = model.get_weights()[:2]
    return np.tanh(x @ weights + bias)
    # END SOLUTION


def count_parameters(hidden: list[int]) -> int:
    """Return how many weights and biases `build_model(hidden)` has in all. For [3], that is 10."""
    # BEGIN SOLUTION
    count, inputs = 0, 1
    for units in [*hidden, 1]:
        count += inputs * units + units
        inputs = units
    return count
    # END SOLUTION


# Questions
#
# Predict first: return the letter of your choice, as in `return "a"`. Then run the experiment, at
# the end of the file, and see. Questions earn no points unless your instructor gives them some.


def at_the_default_rate() -> str:
    """Experiment 2. Three units train on x ** 2 for 200 epochs at a rate of 0.001, not 0.05.

    The best flat line has an error of 0.096. Where does the network's error usually end?

    a) Below 0.005, since smaller steps give a finer fit.
    b) Between 0.05 and 0.15: not far from the flat line's.
    c) Above 1, since the loss grows with every epoch.
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def best_curve_for_one_unit() -> str:
    """Experiment 3. With a single hidden unit, which curve is fitted with the lowest error?

    a) x ** 2
    b) sin(pi * x)
    c) abs(x)
    d) The step.
    """
    # BEGIN SOLUTION
    return "d"
    # END SOLUTION


def beyond_the_points() -> str:
    """Experiment 4. Three units fit x ** 2 closely from -1 to 1. What do they give at x = 3?

    a) Less than 3: the output levels off.
    b) About 5: the output goes on in a straight line.
    c) About 9: the network has learned to square a number.
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


# The rest is given. `make run-approximation` runs it, using your functions.

EPOCHS = 200


def fit_three_units(name: str, x: np.ndarray, y: np.ndarray) -> keras.Model:
    flat = y.var()  # the best flat line's error
    for attempt in range(1, 5):
        model = build_model([3])
        train(model, x, y, EPOCHS)
        error = measure_error(model, x, y)
        print(f"{name}, attempt {attempt}: error {error:.4f}, where a flat line has {flat:.4f}")
        if error < flat / 2:
            break
    else:
        print("Four poor fits in a row are unlikely to be bad luck. Look at the settings.")
    return model


def plot_fits() -> None:
    curves = {
        "x ** 2": np.square,
        "sin(pi * x)": lambda x: np.sin(np.pi * x),
        "abs(x)": np.abs,
        "step": lambda x: np.heaviside(x, 1),
    }
    figure, grid = plt.subplots(2, 2, figsize=(10, 7.5), layout="constrained")
    for axes, (name, function) in zip(grid.flat, curves.items(), strict=True):
        x, y = sample(function, 50)
        model = fit_three_units(name, x, y)
        fine, _ = sample(function, 300)
        points = axes.plot(x, y, ".", color="black")
        fit = axes.plot(fine, model.predict(fine, verbose=0), color="crimson")
        units = axes.plot(fine, hidden_outputs(model, fine), "--", color="steelblue", linewidth=1)
        axes.set(title=name, xlabel="x", xticks=[-1, 0, 1])
    names = ["training points", "the network", "its hidden units"]
    figure.legend([*points, *fit, units[0]], names, loc="outside lower center", ncols=3)
    plots.save(figure, "ex05_fits")


def plot_deep_and_wide() -> None:
    x, y = sample(lambda x: np.abs(np.sin(np.pi * x)), 50)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4))
    left.plot(x, y, ".", color="black")
    for hidden in ([5, 5, 5], [25]):
        model = build_model(hidden)
        losses = train(model, x, y, EPOCHS).history["loss"]
        name = f"{hidden}, {count_parameters(hidden)} parameters"
        print(f"{name}: error {measure_error(model, x, y):.4f}")
        left.plot(x, model.predict(x, verbose=0))
        right.semilogy(range(1, len(losses) + 1), losses, label=name)
    left.set(xlabel="x", xticks=[-1, 0, 1], title="abs(sin(pi * x))")
    right.set(xlabel="epoch", ylabel="mean squared error", title="Deep against wide")
    right.legend()
    plots.save(figure, "ex05_depth")


def main() -> None:
    build_model([3]).summary()
    print("Training six small networks. This can take a few minutes.")
    keras.config.disable_interactive_logging()  # 1,200 progress bars would bury the results
    try:
        plot_fits()
        plot_deep_and_wide()
    finally:
        keras.config.enable_interactive_logging()


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-approximation`, and put your answers back before you check them.
#
# 1. Look at the hidden units. Which of them makes each bend of the fit? Is any of them idle?
# 2. Use Adam's default learning rate. How much of x ** 2 does it learn?
# 3. Use one hidden unit, then ten. Which of the four curves does a single unit fit best?
# 4. Plot the networks at `3 * fine`, far beyond the training points. Does x ** 2 keep rising?
# 5. Run the comparison a few times. Then raise EPOCHS to 1000: does the wide network catch up?
