"""Seeing with filters (convolutional networks).

Goal: build a convnet's parts in NumPy, then design a small one that knows clothes even off centre.
Time: about 2 hours. Check your work with `make convnet`, or `nncourse check convnet`.
The chapter is docs/lessons/ex12_convnet.html in your folder (.md on GitHub).

A Dense layer has a weight for each pixel, so what it learns about one place says nothing about
the next. A *filter* (or *kernel*) is a small grid of weights that is used at every place. Lay it
on a *window* of the image, multiply each weight by the pixel under it, and add up. Slide it along
and do the same again. This is a *convolution*, and its results make a *feature map*:

    image        filter      map
    1 2 0        1 0         1*1 + 2*0 + 0*0 + 3*2 = 7      2*1 + 0*0 + 3*0 + 1*2 = 4
    0 3 1        0 2

The *stride* is how far the window moves at each step. *Padding* is a border of zeros, added on
all four sides first. A window that would hang over the edge is left out.

A convolutional layer has several filters, and stacks their maps as *channels*: an array (height,
width, channels). A grey image has one channel. Each filter has a grid of weights for every channel
that comes in, adds up all their results, and adds one bias. *Max pooling* then shrinks each map,
by keeping only the largest value of each block. It has no weights.

Move the image, and its maps move with it. A network copes with that as far as it stops asking
*where*: pooling blurs the place, but a Dense layer on flattened maps still has weights for each.

Keras learns the filters. Here are some parts for your design; you will not need them all:

    keras.Input((28, 28, 1))
    layers.Conv2D(filters, 3, activation="relu")    3 x 3; padding="same" keeps the map's size
    layers.MaxPooling2D()                           2 x 2 blocks
    layers.Flatten()                                all the maps as one row, for a Dense layer
    layers.GlobalMaxPooling2D()                     or only the largest value of each map
    layers.BatchNormalization()                     keeps each channel on a steady scale
    layers.Dropout(share)
    keras.optimizers.Adam(rate)                     the rate is a number, or a schedule such as
    keras.optimizers.schedules.CosineDecay(first_rate, steps)    which falls to 0; a batch is a step
    "sparse_categorical_crossentropy"               the loss for labels that are not one-hot

A second call of `fit` carries on from the first. Training on altered copies of the images, such as
those from `jitter` below, is called *augmentation*.

Fashion-MNIST has 28 x 28 images of ten kinds of clothes. The course keeps 20,000 for training and
5,000 for testing. No task may change the arrays that it is given.
"""

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers

from nncourse import datasets, plots


def output_size(size: int, window: int, stride: int, padding: int) -> int:
    """Return how many places a window takes along a side of `size` pixels, as an integer.

    The side first gets `padding` zeros at each end. The window starts at one end, moves by
    `stride`, and never hangs over the other. It fits at least once.
    """
    raise NotImplementedError


def conv2d(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Return the feature map of a float image (height, width), with stride 1 and no padding.

    Entry [i, j] comes from the window whose top left corner is image[i, j]. Neither the image nor
    the kernel need be square. Use NumPy; loops are fine.
    """
    raise NotImplementedError


def edge_filter() -> np.ndarray:
    """Return a filter (3, 3), with weights of your own choice, that finds upright edges.

    Across an edge with low values on the left and high values on the right, its map must be
    positive somewhere and negative nowhere. Its map must be 0 on an image of one even grey, and
    also on one that changes only from top to bottom.
    """
    raise NotImplementedError


def conv_layer(maps: np.ndarray, kernels: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """Return what a Conv2D layer with ReLU makes of float maps (height, width, channels).

    `kernels` is (rows, columns, channels, filters), as Keras keeps it, and `biases` is (filters,).
    The stride is 1, with no padding. The result is (new height, new width, filters).
    """
    raise NotImplementedError


def max_pool(maps: np.ndarray, size: int) -> np.ndarray:
    """Keep the largest value of each size x size block, in each map of (height, width, channels).

    Blocks start at the top left and do not overlap. Drop rows and columns that are left over.
    The values are floats, and may be negative.
    """
    raise NotImplementedError


def summarize(maps: np.ndarray) -> np.ndarray:
    """Turn maps (height, width, channels) into (channels,): what was found, but not where.

    Each map is 0 except for a patch of positive values. Its number must stay the same when the
    patch moves, rise when the patch's values rise, and owe nothing to the other maps.
    There is more than one way.
    """
    raise NotImplementedError


def count_parameters(filters: list[int]) -> int:
    """Work out, without Keras, how many weights and biases a convnet for (28, 28, 1) images has.

    For each of the one to three numbers in `filters`, it has a Conv2D layer with that many 3 x 3
    filters and no padding, then 2 x 2 max pooling. It ends with Flatten and Dense(10).
    """
    raise NotImplementedError


# These two are given, and your design may use them.


def move(image: np.ndarray, down: int, right: int) -> np.ndarray:
    """Return an image (28, 28, 1) moved by -3 to 3 pixels each way, with zeros moving in."""
    canvas = np.zeros((34, 34, 1), image.dtype)
    canvas[3 + down : 31 + down, 3 + right : 31 + right] = image
    return canvas[3:31, 3:31]


def jitter(images: np.ndarray) -> np.ndarray:
    """Return a copy of images (n, 28, 28, 1), each moved at random. Every call moves them anew."""
    steps = np.random.default_rng().integers(-3, 4, size=(len(images), 2))
    moved = np.empty_like(images)
    for index, (down, right) in enumerate(steps):
        moved[index] = move(images[index], down, right)
    return moved


def design(images: np.ndarray, labels: np.ndarray) -> keras.Model:
    """Build any Keras model, train it with `fit`, and return it.

    `images` is float32 (n, 28, 28, 1), from 0 to 1, and `labels` is (n,), from 0 to 9. For such
    images the model gives (n, 10) probabilities, or raw scores if its loss expects those.

    The budget is 30,000 parameters, as `model.summary()` totals them, and 3 * n rows trained on:
    three epochs, if each has n rows. All the models that you train here share it. Give `fit`
    arrays or a `tf.data` dataset. The checks make a quick trial with a few hundred images before
    they give you all 20,000, so work out any sizes from `len(images)`.

    The first point is for getting 60% of the test images right. The rest are for the same images
    moved by up to 3 pixels each way, as `jitter` moves them:

        tier 1: 55% right        tier 2: 70% right        tier 3: 85% right

    Expect tier 3 to take several attempts. Change one thing at a time, and note each score.
    """
    raise NotImplementedError


# Three questions. Predict first, then try the experiment that each one names.


def larger_images() -> str:
    """A network is Conv2D, pooling, Conv2D, pooling, Flatten, Dense. Its images become twice as
    high and twice as wide. Which layers need more parameters? Return a letter. (Experiment 1.)

    a. The Conv2D layers.
    b. The Dense layer.
    c. Both kinds.
    d. Neither.
    """
    raise NotImplementedError


def one_pixel_step() -> str:
    """A map is 0 but for a single 1, far from its border. The 1 moves one pixel to the right.
    What happens to the result of 2 x 2 max pooling? Return a letter. (Experiment 2.)

    a. It never changes.
    b. Its 1 always moves one place to the right.
    c. Its 1 becomes two values of 0.5.
    d. It stays the same or its 1 moves, depending on where the 1 began.
    """
    raise NotImplementedError


def scrambled_pixels() -> str:
    """The pixels of every training and test image are scrambled, all in the same fixed order. A
    Dense network and a convnet are trained afresh. Over several runs, which is less accurate than
    it was on the real images? Return a letter. (Experiment 3.)

    a. Only the convnet, by a few points.
    b. Only the Dense network, by a few points.
    c. Both: they can do no better than guess.
    d. Neither.
    """
    raise NotImplementedError


# The rest is given. `make run-convnet` runs it, using your functions.


def load_images() -> list[tuple[np.ndarray, np.ndarray]]:
    """The training images with their labels, then the test images with theirs."""
    return [(x[..., None].astype("float32") / 255, y) for x, y in datasets.load_fashion()]


def dense_network() -> keras.Model:
    hidden = [layers.Flatten(), layers.Dense(128, activation="relu")]
    return keras.Sequential([keras.Input((28, 28, 1)), *hidden, layers.Dense(10, "softmax")])


def small_convnet() -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(16, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(10, activation="softmax"),
        ]
    )


def train_plainly(model: keras.Model, images: np.ndarray, labels: np.ndarray) -> keras.Model:
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(images, labels, epochs=3, verbose=0)
    return model


def accuracy(model: keras.Model, images: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(model.predict(images, batch_size=250, verbose=0).argmax(axis=1) == labels))


def plot_edges(images: np.ndarray) -> None:
    kernel = np.asarray(edge_filter(), dtype=float)
    figure, grid = plt.subplots(3, len(images), figsize=(9, 4.8))
    for column, image in zip(grid.T, images[..., 0], strict=True):
        column[0].imshow(image, cmap="gray")
        for axes, weights in zip(column[1:], (kernel, kernel.T), strict=True):
            edges = conv2d(image, weights)
            axes.imshow(edges, cmap="RdBu_r", vmin=-np.abs(edges).max(), vmax=np.abs(edges).max())
    for axes, name in zip(grid[:, 0], ("image", "your filter", "its transpose"), strict=True):
        axes.set_ylabel(name)
    plt.setp(grid, xticks=[], yticks=[])
    figure.suptitle("Edges: red is positive, blue is negative")
    plots.save(figure, "ex12_edges")


def plot_filters(convnet: keras.Model, image: np.ndarray) -> None:
    kernels, biases = convnet.layers[0].get_weights()
    maps = conv_layer(image, kernels, biases)
    difference = np.abs(maps - np.asarray(convnet.layers[0](image[None]))[0]).max()
    print(f"Your conv_layer differs from Keras's by at most {difference:.1g}.")
    pooled, limit = max_pool(maps, 2), np.abs(kernels).max()
    figure, grid = plt.subplots(3, 8, figsize=(10, 4.2))
    for column, f in zip(grid.T, np.argsort(summarize(maps))[::-2], strict=True):
        column[0].imshow(kernels[:, :, 0, f], cmap="RdBu_r", vmin=-limit, vmax=limit)
        column[1].imshow(maps[:, :, f], cmap="gray")
        column[2].imshow(pooled[:, :, f], cmap="gray")
    for axes, name in zip(grid[:, 0], ("filter", "map", "pooled"), strict=True):
        axes.set_ylabel(name)
    plt.setp(grid, xticks=[], yticks=[])
    figure.suptitle("Half of the first layer's filters, strongest response first (red is positive)")
    plots.save(figure, "ex12_filters")


def plot_shifts(models: dict[str, keras.Model], images: np.ndarray, labels: np.ndarray) -> None:
    figure, axes = plt.subplots(figsize=(6, 4))
    steps = range(-3, 4)
    moved = [np.array([move(image, 0, step) for image in images]) for step in steps]
    for name, model in models.items():
        axes.plot(steps, [accuracy(model, x, labels) for x in moved], "o-", label=name)
    axes.set(xlabel="pixels moved to the right", ylabel="test accuracy", ylim=(0, 1))
    axes.set_title("What a shift costs (one run; runs vary)")
    axes.legend()
    plots.save(figure, "ex12_shifts")


def main() -> None:
    (images, labels), (test_images, test_labels) = load_images()
    plot_edges(test_images[:6])

    models = {
        "Dense network": train_plainly(dense_network(), images, labels),
        "small convnet": train_plainly(small_convnet(), images, labels),
    }
    plot_filters(models["small convnet"], test_images[0])
    side = output_size(28, 3, 1, 0)
    print(f"You expect the small convnet's first maps to be {side} x {side}.")
    print(f"You count {count_parameters([16, 32]):,} parameters in it.")

    models["your design"] = design(images, labels)
    moved = jitter(test_images)
    print(f"{'':14}{'parameters':>12}{'centred':>10}{'moved':>10}")
    for name, model in models.items():
        scores = [accuracy(model, x, test_labels) for x in (test_images, moved)]
        print(f"{name:14}{model.count_params():12,}{scores[0]:10.1%}{scores[1]:10.1%}")
    plot_shifts(models, test_images[:2000], test_labels[:2000])


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-convnet`, and put your answers back before you check them. Runs vary,
# so repeat one before you trust a difference of a point or two.
#
# 1. Begin `main` with `small_convnet().summary()`. Change that model's Input to (56, 56, 1), and
#    compare the two tables. (The rest of `main` needs 28 again.)
# 2. Make `np.zeros((8, 8, 1))`, put a 1 at [2, 2], and print `max_pool(maps, 2)[:, :, 0]`. Do the
#    same with the 1 at [2, 3], and then at [2, 4].
# 3. In `main`, draw `order = np.random.permutation(784)` once, and replace each set of images x
#    with `x.reshape(-1, 784)[:, order].reshape(x.shape)`. Read the column "centred".
# 4. Take your best design, and undo one choice at a time. Which one mattered most?
