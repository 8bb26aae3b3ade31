"""Code that the clinic's checks run in the worker."""


def small_network(weights, loss):
    """Three Dense layers with these weights, and two layers of other kinds among them."""
    import keras
    from keras import layers

    first, second, last = (kernel.shape for kernel in weights[::2])
    model = keras.Sequential(
        [
            keras.Input(first[:1]),
            layers.Dense(first[1]),
            layers.Activation("tanh"),
            layers.Dense(second[1], activation="tanh"),
            layers.LayerNormalization(epsilon=1.0),
            layers.Dense(last[1], activation="softmax"),
        ]
    )
    for at, layer in enumerate(model.layers[::2]):
        layer.set_weights(weights[2 * at : 2 * at + 2])
    model.compile(keras.optimizers.SGD(0.3), loss)
    return model


def updates(model):
    return int(model.optimizer.iterations)


def losses_of_steps(model, x, y, steps):
    """The loss on all of x and y before each update, and after the last."""
    return model.fit(x, y, batch_size=len(x), epochs=steps + 1, verbose=0).history["loss"]


class Reached(BaseException):
    """Not an Exception, so that a case's own `except Exception` lets it through."""


def reaches_fit(case, *arguments):
    """Whether the case calls `fit`. It is stopped there, so this costs no training."""
    import keras

    def stop(*_, **__):
        raise Reached

    fit, keras.Model.fit = keras.Model.fit, stop
    try:
        case(*arguments)
    except Reached:
        return True
    finally:
        keras.Model.fit = fit
    return False
