"""Wrong and unusual answers for the convnet lesson."""

import math

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.lib.stride_tricks import sliding_window_view

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "count_parameters: 28 -> 29": "Pooling drops the extra row, so the count is the same.",
    "design: 28 -> 29": "Keras still takes 28 x 28 images, and the weights have the same shapes.",
    "design: 16 -> 17": "It is within the budget, and as accurate.",
    "design: 64 -> 65": "As filters or as the batch size, it is within the budget and as accurate.",
    "design: 0.01 -> 0.02": "The higher rate reaches the top tier too.",
    "design: 'softmax' -> 'sigmoid'": "Keras's loss reads the scores before either activation.",
    "design: model.fit(jitter(images), labels, batch_size=batch, verbose=0) -> "
    "model.fit(jitter(images), labels, verbose=0)": "Smaller batches can reach the top tier too.",
}


@wrong("output_size", "first place is not counted")
def steps_only(size, window, stride, padding):
    return (size + 2 * padding - window) // stride


@wrong("output_size", "both ends")
def padded_once(size, window, stride, padding):
    return (size + padding - window) // stride + 1


@wrong("output_size", "round down")
def true_division(size, window, stride, padding):
    return (size + 2 * padding - window) / stride + 1


@wrong("output_size", "after you divide")
def one_added_first(size, window, stride, padding):
    return (size + 2 * padding - window + 1) // stride


@right("output_size")
def rounded_up(size, window, stride, padding):
    return math.ceil((size + 2 * padding - window + 1) / stride)


@wrong("conv2d", "flipped")
def true_convolution(image, kernel):
    return reference(image, kernel[::-1, ::-1])


@wrong("conv2d", "last window fits too")
def one_short(image, kernel):
    return reference(image, kernel)[:-1, :-1]


@wrong("conv2d", "matrix product")
def matrix_product(image, kernel):
    return (sliding_window_view(image, kernel.shape) @ kernel).sum(axis=(2, 3))


@wrong("conv2d", "expected (5, 7)")
def square_images_only(image, kernel):
    return reference(image[:, : len(image)], kernel)


@right("conv2d")
def weight_by_weight(image, kernel):
    height, width = np.subtract(image.shape, kernel.shape) + 1
    parts = (w * image[r : r + height, c : c + width] for (r, c), w in np.ndenumerate(kernel))
    return sum(parts).astype("float32")


@wrong("edge_filter", "level, not upright")
def level_edges():
    return reference().T


@wrong("edge_filter", "wrong way round")
def left_minus_right():
    return -reference()


@wrong("edge_filter", "even grey")
def right_column_only():
    return np.array([[0, 0, 1]] * 3)


@wrong("edge_filter", "no negative value")
def finds_lines():
    return np.array([[-1, 2, -1]] * 3)


@wrong("edge_filter", "misses the edge")
def all_zero():
    return np.zeros((3, 3))


@right("edge_filter")
def two_pixels():
    return [[0, 0, 0], [0, -0.1, 0.1], [0, 0, 0]]


def by_channel(maps, kernels):
    return np.einsum(
        "ijcrs,rscf->cijf", sliding_window_view(maps, kernels.shape[:2], (0, 1)), kernels
    )


@wrong("conv_layer", "ReLU is missing")
def no_relu(maps, kernels, biases):
    return by_channel(maps, kernels).sum(axis=0) + biases


@wrong("conv_layer", "Add it once")
def bias_in_the_inner_loop(maps, kernels, biases):
    return np.maximum((by_channel(maps, kernels) + biases).sum(axis=0), 0)


@wrong("conv_layer", "Only the last channel")
def overwritten(maps, kernels, biases):
    return np.maximum(by_channel(maps, kernels)[-1] + biases, 0)


@wrong("conv_layer", "Put it last")
def filters_first(maps, kernels, biases):
    return reference(maps, kernels, biases).transpose(2, 0, 1)


@right("conv_layer")
def as_keras_does_it(maps, kernels, biases):
    layer = layers.Conv2D(len(biases), kernels.shape[:2], activation="relu")
    layer.build((1, *maps.shape))
    layer.set_weights([kernels, biases])
    return layer(maps[None]).numpy()[0]


def blocks(maps, size):
    height, width = maps.shape[0] // size, maps.shape[1] // size
    return maps[: height * size, : width * size].reshape(height, size, width, size, -1)


@wrong("max_pool", "block's mean")
def average_pooling(maps, size):
    return blocks(maps, size).mean(axis=(1, 3))


@wrong("max_pool", "over the channels too")
def max_without_an_axis(maps, size):
    return blocks(maps, size).max(axis=(1, 3, 4))[..., None] * np.ones(maps.shape[2])


@wrong("max_pool", "left over")
def ragged_blocks(maps, size):
    rows, columns = (range(0, side, size) for side in maps.shape[:2])
    return np.array([[maps[i : i + size, j : j + size].max((0, 1)) for j in columns] for i in rows])


@wrong("max_pool", "negative values gave 0")
def search_from_zero(maps, size):
    return blocks(maps, size).max(axis=(1, 3), initial=0)


@right("max_pool")
def by_reshaping(maps, size):
    return blocks(maps, size).max(axis=(1, 3))


@wrong("summarize", "depends on where")
def position_of_the_peak(maps):
    return maps.reshape(-1, maps.shape[2]).argmax(axis=0)


@wrong("summarize", "one for each map")
def over_the_channels(maps):
    return maps.max(axis=2)


@wrong("summarize", "expected it to rise")
def area_of_the_patch(maps):
    return (maps > 0).sum(axis=(0, 1))


@right("summarize")
def global_average(maps):
    return [maps[:, :, c].mean() for c in range(maps.shape[2])]


@wrong("count_parameters", "biases are missing")
def weights_only(filters):
    return reference(filters) - sum(filters) - 10


@wrong("count_parameters", "every channel")
def flat_filters(filters):
    side = [13, 5, 1][len(filters) - 1]
    return 10 * sum(filters) + side * side * filters[-1] * 10 + 10


@wrong("count_parameters", "makes the maps smaller")
def as_if_padded(filters):
    convolutions = sum((9 * a + 1) * b for a, b in zip([1, *filters], filters))
    return convolutions + (28 // 2 ** len(filters)) ** 2 * filters[-1] * 10 + 10


@right("count_parameters")
def with_output_size(filters):
    side, channels = 28, np.array([1, *filters])
    for _ in filters:
        side = output_size(output_size(side, 3, 1, 0), 2, 2, 0)
    return 9 * channels[:-1] @ channels[1:] + sum(filters) + side**2 * filters[-1] * 10 + 10


def network(*hidden, optimizer="adam", last="softmax"):
    model = keras.Sequential([keras.Input((28, 28, 1)), *hidden, layers.Dense(10, last)])
    model.compile(optimizer, "sparse_categorical_crossentropy")
    return model


def fitted(model, images, labels, epochs=3):
    model.fit(images, labels, epochs=epochs, verbose=0)
    return model


def narrow_dense():
    return network(layers.Flatten(), layers.Dense(32, "relu"))


def class_means(images, labels):
    """The weights and biases of a Dense layer that picks the class with the nearest mean image."""
    means = np.stack([images[labels == k].mean(axis=0).ravel() for k in range(10)], axis=1)
    return [means, -(means**2).sum(axis=0) / 2]


@wrong("design", "over the budget of 30,000")
def too_many_parameters(images, labels):
    return train_plainly(dense_network(), images, labels)


@wrong("design", "over the budget of 3 *")
def too_many_epochs(images, labels):
    return fitted(narrow_dense(), images, labels, epochs=10)


@wrong("design", "copies count too")
def copies_on_top(images, labels):
    return fitted(narrow_dense(), np.concatenate([images, jitter(images)]), np.tile(labels, 2))


@wrong("design", "expected the Keras model")
def history_returned(images, labels):
    return narrow_dense().fit(images, labels, verbose=0)


@wrong("design", "expected the Keras model")
def numpy_classifier(images, labels):
    weights, biases = class_means(images, labels)
    return lambda x: x.reshape(-1, 784) @ weights + biases


@wrong("design", "No Keras model was trained")
def never_fitted(images, labels):
    return small_convnet()


@wrong("design", "never trained")
def another_model_returned(images, labels):
    fitted(narrow_dense(), images, labels)
    return narrow_dense()


@wrong("design", "loss expects probabilities")
def no_softmax(images, labels):
    return fitted(network(layers.Flatten(), last=None), images, labels)


@wrong("design", "does not accept images")
def flattened_outside(images, labels):
    model = keras.Sequential([keras.Input((784,)), layers.Dense(10, "softmax")])
    return train_plainly(model, images.reshape(-1, 784), labels)


@wrong("design", "same class", training=True)
def constant(images, labels):
    return fitted(network(layers.Flatten(), layers.Rescaling(0.0)), images, labels)


@wrong("design", "do not come from what `fit` trained", training=True)
def numpy_classifier_in_a_model(images, labels):
    weights, biases = class_means(images, labels)
    pixels = layers.Flatten()(inputs := keras.Input((28, 28, 1)))
    scores = keras.ops.matmul(pixels, weights) + biases + 0 * layers.Dense(10)(pixels)
    return train_plainly(keras.Model(inputs, layers.Softmax()(scores)), images, labels)


@wrong("design", "changed afterwards", training=True)
def weights_set_by_hand(images, labels):
    model = fitted(network(layers.Flatten()), images[:8], labels[:8], epochs=1)
    model.set_weights(class_means(images, labels))
    return model


@wrong("design", "before they are moved", training=True)
def too_few_images(images, labels):
    return fitted(narrow_dense(), images[:32], labels[:32])


# Sound designs, from the weakest up. Each is told of the first tier that it misses.


@wrong("design", "tier 1 needs 55%", training=True)
def dense(images, labels):
    return fitted(narrow_dense(), images, labels)


@wrong("design", "tier 2 needs 70%", training=True)
def plain_convnet(images, labels):
    return train_plainly(small_convnet(), images, labels)


@wrong("design", "tier 3 needs 85%", training=True)
def dense_on_moved_images(images, labels):
    model = narrow_dense()
    for _ in range(3):
        fitted(model, jitter(images), labels, epochs=1)
    return model


@wrong("design", "tier 3 needs 85%", training=True)
def plain_convnet_on_moved_images(images, labels):
    return train_plainly(small_convnet(), jitter(images), labels)


@wrong("design", "tier 3 needs 85%", training=True)
def global_pooling_inside_an_augmenting_model(images, labels):
    core = network(
        layers.Conv2D(16, 3, strides=2, activation="relu"),
        layers.Conv2D(32, 3, strides=2, activation="relu"),
        layers.Conv2D(64, 3, activation="relu"),
        layers.GlobalMaxPooling2D(),
    )
    mover = layers.RandomTranslation(3 / 28, 3 / 28, "constant", "nearest")
    train_plainly(keras.Sequential([keras.Input((28, 28, 1)), mover, core]), images, labels)
    return core


@right("design")
def global_pooling_raw_scores_and_a_dataset(images, labels):
    x = inputs = keras.Input((28, 28, 1))
    for filters in (16, 32):
        x = layers.MaxPooling2D()(layers.Conv2D(filters, 3, padding="same")(x))
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))
    x = layers.GlobalMaxPooling2D()(layers.Conv2D(80, 3, activation="relu")(x))
    model = keras.Model(inputs, layers.Dense(10)(layers.BatchNormalization(momentum=0.9)(x)))
    rate = keras.optimizers.schedules.PolynomialDecay(0.01, 3 * len(images) // 50, 0.0)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(rate), loss, metrics=["accuracy"])
    copies = np.concatenate([jitter(images) for _ in range(3)])
    rows = copies, np.tile(keras.utils.to_categorical(labels, 10), (3, 1))
    model.fit(tf.data.Dataset.from_tensor_slices(rows).batch(50), verbose=0)
    return model


@wrong("larger_images", "each place")
def both_grow():
    return "c"


@right("larger_images")
def capital_letter():
    return "B"


@wrong("one_pixel_step", "block's edge")
def never_changes():
    return "a"


@right("one_pixel_step")
def with_a_full_stop():
    return "d."


@wrong("scrambled_pixels", "no information is lost")
def both_guess():
    return "c"


@right("scrambled_pixels")
def in_brackets():
    return "(a)"
