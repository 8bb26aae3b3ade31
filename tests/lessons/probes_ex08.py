"""Code that the IMDB checks run in the worker."""

import sys
from functools import cache

import numpy as np

from nncourse import datasets
from nncourse.checks import probes

DIMENSION = 10000
REVIEWS_PER_CALL = 250


@cache
def training_set():
    return datasets.load_imdb_vectors(DIMENSION)[0]


def outputs_on_reviews(model, ids, lengths):
    reviews, found = np.split(ids, lengths.cumsum()[:-1]), []
    for start in range(0, len(reviews), REVIEWS_PER_CALL):
        chunk = reviews[start : start + REVIEWS_PER_CALL]
        x = np.zeros((len(chunk), DIMENSION), "uint8")
        for row, review in zip(x, chunk, strict=True):
            row[review] = 1
        found.append(probes.outputs(model, x))
    return np.concatenate(found)


def single_unit(inputs):
    import keras

    return keras.Sequential([keras.Input((inputs,)), keras.layers.Dense(1, "sigmoid")])


def as_in_training(function, labels, probabilities):
    """A loss or metric's result inside a graph, and its mean's gradient. None if it needs NumPy."""
    import tensorflow as tf

    def result_and_gradient(labels, probabilities):
        with tf.GradientTape() as tape:
            tape.watch(probabilities)
            result = function(labels, probabilities)
            if not tf.is_tensor(result):
                return result, None
            mean = tf.reduce_mean(tf.cast(result, "float32"))
        return result, tape.gradient(mean, probabilities)

    given = [tf.constant(part, "float32") for part in (labels, probabilities)]
    result = function(*given)  # an ordinary error is clearer outside the graph
    if result is None:
        return None, None
    try:
        return tf.function(result_and_gradient, autograph=False)(*given)
    except (NotImplementedError, AttributeError, TypeError):
        return None


def _calls(function, *arguments):
    """The package and the name of each function that this call reaches."""
    seen = set()

    def note(frame, *_):
        seen.add((frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_name))

    sys.setprofile(note)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return seen


def is_called_by(function, probe, *arguments):
    """Whether `probe` reaches the function, however it was wrapped."""
    return function in {name for _, name in _calls(probe, *arguments)}


def borrows_the_loss(function, labels, probabilities):
    import tensorflow as tf

    given = [tf.constant(part, "float32") for part in (labels, probabilities)]
    return ("keras", "binary_crossentropy") in _calls(function, *given)


def drawn_curves(figure):
    """Each curve of a Figure, with its axes' labels and its names in the legend; else None."""
    import matplotlib.pyplot as plt

    if not isinstance(figure, plt.Figure):
        return None
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    curves = []
    for axes in figure.axes:
        drawn = [(line, line.get_xydata()) for line in axes.lines]
        drawn += [(dots, dots.get_offsets()) for dots in axes.collections]
        x_labels = [other.get_xlabel() for other in axes.get_shared_x_axes().get_siblings(axes)]
        y_labels = [other.get_ylabel() for other in axes.get_shared_y_axes().get_siblings(axes)]
        curves += [
            {
                "points": np.asarray(points, dtype=float) + [_relabelled_by(axes), 0],
                "names": _names(artist, [axes.get_legend()]) or _names(artist, legends),
                "x_label": "".join(x_labels) or figure.get_supxlabel(),
                "y_label": "".join(y_labels) or figure.get_supylabel(),
            }
            for artist, points in drawn
        ]
    plt.close("all")
    return curves


def _relabelled_by(axes):
    """How far the x ticks' labels are from their places: a reader goes by the labels."""
    ticks = [(tick.get_text(), tick.get_position()[0]) for tick in axes.get_xticklabels()]
    shifts = {int(text) - place for text, place in ticks if text.isdecimal()}
    return shifts.pop() if len(shifts) == 1 else 0


def _names(artist, legends):
    """A reader matches a curve to the legend by its looks, whatever label it was given."""
    return [
        text.get_text()
        for legend in filter(None, legends)
        for sample, text in zip(legend.legend_handles, legend.get_texts(), strict=False)
        if _looks(sample) == _looks(artist)
    ]


def _looks(artist):
    from matplotlib.colors import to_rgb

    if hasattr(artist, "get_marker"):
        return to_rgb(artist.get_color()), artist.get_marker(), artist.get_linestyle()
    shapes = [path.vertices.tolist() for path in getattr(artist, "get_paths", list)()[:1]]
    return np.ravel(artist.get_facecolor())[:3].tolist(), shapes
