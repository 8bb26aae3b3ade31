"""Seeing with filters."""

from typing import NamedTuple

import numpy as np
import probes_ex12
from numpy.lib.stride_tricks import sliding_window_view

from nncourse import datasets
from nncourse.checks import describe, expect, probes, task, training

USES_KERAS = True
HINTS = {
    "output_size": [
        "Draw 7 pixels, and mark where a window of 3 can start with stride 1, then with stride 2.",
        "After its first place, the window has the padded length less its own width to travel. "
        "How many whole strides fit into that? Count the first place too.",
    ],
    "conv2d": [
        "Work out the map's height and width first, and make an array of that shape to fill.",
        "Loop over the map's rows i and columns j. The window is a slice of the image that starts "
        "at [i, j] and has the kernel's shape.",
        "Multiply the window and the kernel entry by entry, with `*`, and sum the products.",
    ],
    "edge_filter": [
        "If every pixel under a row of the filter is the same, what must that row add up to?",
        "Make each row measure 'right minus left'.",
    ],
    "conv_layer": [
        "Make one filter's map at a time. `kernels[:, :, c, f]` is filter f's grid for channel c.",
        "For one filter, add up `conv2d` over the channels. Then add its bias once, and apply "
        "ReLU last. `np.stack` can put the finished maps along the last axis.",
    ],
    "max_pool": [
        "Pooling is a window too, whose stride equals its size. Where does block [i, j] begin?",
        "Slice a block out of all the channels at once. `max` takes a tuple of axes: leave out "
        "the channels' axis.",
    ],
    "summarize": [
        "What could you say of a map if its values were handed to you in a bag, in no order?",
        "Reduce over both axes that say where, and keep the axis that says which map.",
    ],
    "count_parameters": [
        "Follow one image through the layers, and keep track of its side and its channels.",
        "One filter has 3 x 3 weights for each channel that comes in, and one bias. Its count "
        "does not depend on the image's size.",
        "For [16], the maps are 26 x 26, then 13 x 13. The Conv2D layer has 160 parameters, and "
        "each of the 10 outputs has 13 * 13 * 16 weights and a bias.",
    ],
    "design": [
        "Begin with two rounds of Conv2D and pooling, then Flatten and a softmax, for 3 epochs. "
        "If that is over budget, see in `model.summary()` how large the flattened row is.",
        "For tier 2, compare your two scores. The model is tested on moved images: has it ever "
        "seen one? Moved copies can take the place of the originals, so they cost no more rows.",
        "For tier 3, the trouble is too little learning, not overfitting. Spend the parameters on "
        "a third Conv2D layer, try batch normalization, and start with a learning rate several "
        "times the default, which falls to 0 by the last batch.",
    ],
    "larger_images": [
        "For each layer, ask what one of its weights belongs to.",
        "Your `count_parameters` uses the side of the maps in only one of its terms.",
    ],
    "one_pixel_step": [
        "Draw a row of eight pixels, and mark off the blocks of two.",
        "Try the 1 in the left half of a block, and then in the right half.",
    ],
    "scrambled_pixels": [
        "Which of the two networks makes any use of which pixels are neighbours?",
        "Scramble the rows of a Dense layer's weights in the same order. What does it compute?",
    ],
}
KINDS = {"larger_images": "question", "one_pixel_step": "question", "scrambled_pixels": "question"}

PARAMETERS, PASSES = 30_000, 3
TRIAL_IMAGES, ALL_IMAGES = 640, 20_000
CENTRED_ACCURACY = 0.6
TIERS = {1: 0.55, 2: 0.70, 3: 0.85}
DESIGN_SECONDS = 900  # a design may spend all its parameters on filters over full-size maps


def expect_rule(function, cases, rule, mistakes):
    """Compare counts. A cause is named only if its wrong rule gives every one of the answers."""
    answers = [expect.number(function(*case)) for case in cases]
    causes = [
        cause for cause, wrong in mistakes.items() if answers == [wrong(*case) for case in cases]
    ]
    for case, answer in zip(cases, answers, strict=True):
        if answer != rule(*case):
            function(*case)  # so that this is the call that is shown
            seen = f"The result is {answer:,.9g}; expected {rule(*case):,}."
            raise AssertionError("\n".join([seen, *causes[:1]]))
    result = function(*cases[0])
    assert np.asarray(result).dtype.kind in "iu", (
        f"The result is {describe(result)}; expected an integer, as a shape needs."
    )


def places(size, window, stride, padding):
    return sum(
        start + window <= size + padding for start in range(-padding, size + padding, stride)
    )


@task("output_size", points=1)
def test_the_size_is_the_number_of_places_where_the_window_fits(student, rng):
    side = 6 * int(rng.integers(2, 9))
    cases = [(side, 3, 1, 0), (side, 5, 1, 2), (side + 1, 2, 2, 0), (side, 4, 3, 1), (5, 5, 2, 0)]
    cases += [(side, 3, 2, 1), (side + 1, 5, 3, 3), (side + 2, 3, 3, 0)]
    mistakes = {
        "The window's first place is not counted.": lambda *case: places(*case) - 1,
        "Padding is added at both ends.": lambda n, w, s, p: places(n + p, w, s, 0),
        "The padding is not used.": lambda n, w, s, p: places(n, w, s, 0),
        "The stride is not used.": lambda n, w, s, p: places(n, w, 1, p),
        "Part of a step does not count: round down.": lambda n, w, s, p: (n + 2 * p - w) / s + 1,
        "That counts a last window that hangs over the edge.": (
            lambda n, w, s, p: places(n + s - 1, w, s, p)
        ),
        "The first place takes no step, so count it after you divide by the stride.": (
            lambda n, w, s, p: places(n, w, 1, p) // s
        ),
    }
    expect_rule(student.output_size, cases, places, mistakes)


def windows(image, shape):
    return sliding_window_view(image, shape, axis=(0, 1))


def response(image, kernel):
    return np.tensordot(windows(image, kernel.shape), kernel)


@task("conv2d", points=2)
def test_each_entry_is_a_window_weighted_by_the_kernel(student, rng):
    for size, window in [((6, 6), (3, 3)), ((7, 9), (3, 3)), ((8, 6), (2, 4)), ((3, 5), (3, 5))]:
        image, kernel = rng.normal(0, 3, size), rng.normal(size=window)
        expected = response(image, kernel)
        height, width = expected.shape
        shapes = {
            size: "That is the image's own shape. With no padding, the map is smaller.",
            (height - 1, width - 1): "That is one short each way: the last window fits too.",
        }
        found = expect.array(student.conv2d(image, kernel), expected.shape, shapes=shapes)
        mistakes = {
            "The kernel is flipped, as in signal processing. Lay it on as it is.": (
                response(image, kernel[::-1, ::-1])
            ),
            "That is the mean of the products. Add them up.": expected / kernel.size,
            "The results were cut to whole numbers. Keep them as floats.": np.trunc(expected),
            "Negative results were set to 0. ReLU is no part of this task.": expected.clip(0),
            "The map's rows and columns are swapped.": expected.T,
        }
        if window == (3, 3):
            mistakes["The kernel's rows and columns are swapped."] = response(image, kernel.T)
            mistakes["That sums a matrix product. Multiply entry by entry."] = (
                windows(image, window) @ kernel
            ).sum(axis=(2, 3))
        otherwise = "Entry [i, j] sums the kernel times the window that starts at image[i, j]."
        expect.close(found, expected, "The map", mistakes, otherwise, tolerance=1e-4)


@task("edge_filter", points=1)
def test_the_filter_responds_to_upright_edges_alone(student):
    kernel = expect.array(student.edge_filter(), (3, 3)).astype(float)
    tiny = 1e-6 * np.abs(kernel).max()
    assert abs(kernel.sum()) <= tiny, (
        f"On an image that is 1 everywhere, the map is {kernel.sum():g}; expected 0. "
        "An even grey has no edges. What do the weights add up to?"
    )
    edge = np.tile([0.0, 0, 0, 1, 1, 1], (6, 1))
    upright, level = response(edge, kernel)[0], response(edge.T, kernel)[:, 0]
    assert np.abs(level).max() <= tiny, (
        f"Down an image whose top half is 0 and bottom half is 1, the map is {listed(level)}; "
        "expected 0 throughout. That edge is level, not upright."
    )
    seen = f"Across an image whose left half is 0 and right half is 1, the map is {listed(upright)}"
    assert np.abs(upright).max() > tiny, f"{seen}, so the filter misses the edge."
    assert upright.max() > tiny, f"{seen}. The signs are the wrong way round."
    assert upright.min() >= -tiny, f"{seen}; expected no negative value."


def listed(values):
    return ", ".join(f"{value + 0:.3g}" for value in values.round(9))  # + 0 turns -0 into 0


@task("conv_layer", points=2)
def test_each_filter_sums_over_channels_then_adds_its_bias_then_relu(student, rng):
    for size, shape in [
        ((8, 7, 2), (3, 3, 2, 4)),
        ((6, 9, 3), (2, 3, 3, 2)),
        ((5, 6, 1), (3, 3, 1, 1)),
    ]:
        maps, kernels = rng.normal(size=size), rng.normal(size=shape)
        biases = rng.uniform(0.5, 1.5, shape[3])
        parts = np.einsum("ijcrs,rscf->cijf", windows(maps, shape[:2]), kernels)
        total = parts.sum(axis=0)
        height, width, filters = total.shape
        shapes = {
            (filters, height, width): "The filters' axis comes first. Put it last.",
            (height, width, size[2], filters): "Each filter adds its channels up into one map.",
        }
        found = expect.array(student.conv_layer(maps, kernels, biases), total.shape, shapes=shapes)
        before_relu = {
            "The biases are not added.": total,
            "The bias is added for every channel. Add it once.": total + size[2] * biases,
            "The channels are averaged. Add them up.": total / size[2] + biases,
            "Only the first channel counts. Add up all of them.": parts[0] + biases,
            "Only the last channel counts. Add up all of them.": parts[-1] + biases,
            "ReLU came before the bias. Apply it last.": total.clip(0) + biases,
            "ReLU came before the channels were added up.": parts.clip(0).sum(axis=0) + biases,
        }
        mistakes = {cause: wrong.clip(0) for cause, wrong in before_relu.items()}
        mistakes["ReLU is missing: negative values must become 0."] = total + biases
        otherwise = "A filter's map is ReLU of (its results on all the channels + its bias)."
        expect.close(found, (total + biases).clip(0), "The result", mistakes, otherwise, 1e-4)


@task("max_pool", points=2)
def test_each_block_keeps_its_largest_value(student, rng):
    for shape, size in [((6, 8, 2), 2), ((7, 5, 3), 2), ((11, 9, 1), 3)]:
        maps = rng.normal(size=shape)
        maps[:size, :size] = -1 - np.abs(maps[:size, :size])
        sliding = windows(maps, (size, size))
        blocks = sliding[::size, ::size]
        expected = blocks.max(axis=(3, 4))
        rounded_up = (-(-shape[0] // size), -(-shape[1] // size), shape[2])
        shapes = {
            sliding.shape[:3]: "The blocks overlap. Move on by a whole block each time.",
            expected.shape[:2]: "The channels ran together. Pool each map by itself.",
            rounded_up: "Rows or columns that are left over made blocks of their own. Drop them.",
        }
        if size != 2:
            shapes[shape[0] // 2, shape[1] // 2, shape[2]] = "That suits blocks of 2. Use `size`."
        found = expect.array(student.max_pool(maps, size), expected.shape, shapes=shapes)
        mistakes = {
            "That is each block's mean. Keep its largest value.": blocks.mean(axis=(3, 4)),
            "That is each block's smallest value.": blocks.min(axis=(3, 4)),
            "That is each block's first value, not its largest.": blocks[..., 0, 0],
            "A block of negative values gave 0. Its largest value is negative.": expected.clip(0),
            "The maximum ran over the channels too. Pool each map by itself.": (
                expected.max(axis=2, keepdims=True).repeat(shape[2], axis=2)
            ),
            "The blocks overlap. Move on by a whole block each time.": (
                sliding.max(axis=(3, 4))[: expected.shape[0], : expected.shape[1]]
            ),
        }
        otherwise = "Each entry is the highest value in its block, even if that is negative."
        expect.close(found, expected, "The result", mistakes, otherwise)


@task("summarize", points=1)
def test_the_summary_says_what_but_not_where(student, rng):
    def summary(patch, top, left):
        maps = np.zeros((9, 11, 4))
        maps[top : top + 3, left : left + 3] = patch
        shapes = {
            (): "That is one number for all the maps. Give one for each.",
            (9, 11): "That has a number for each place. Give one for each map.",
            (maps.size,): "Flattening keeps every place. Give one number for each map.",
        }
        return expect.array(student.summarize(maps), (4,), shapes=shapes).astype(float)

    patch = rng.uniform(1, 2, (3, 3, 4))
    first = summary(patch, 3, 4)
    for top, left in [(3, 5), (4, 4), (0, 0), (6, 8)]:
        moved = summary(patch, top, left)
        assert expect.matches(moved, first, 1e-5), (
            f"When the patches moved, the result went from {listed(first)} to {listed(moved)}. "
            "It still depends on where they are."
        )
    for channel in range(4):
        chosen = np.arange(4) == channel
        stronger = summary(patch * (1 + chosen), 3, 4)
        assert stronger[channel] > first[channel], (
            f"When map {channel} was doubled, its number went from {first[channel]:.3g} to "
            f"{stronger[channel]:.3g}; expected it to rise."
        )
        assert expect.matches(stronger[~chosen], first[~chosen], 1e-5), (
            f"Doubling map {channel} changed the numbers of other maps."
        )


def parameters(filters, biases=(1, 1), deep=True, side=lambda n: places(n - 2, 2, 2, 0), dense=1):
    """The right count. Each further argument is there to be changed, to give a known wrong one.

    `biases` is how many a filter and an output have, `deep` whether a filter covers every channel,
    `side` what one round does to the maps' side, and `dense` the number of Dense layers, 1 or 0.
    """
    shapes, size = [], 28
    for before, count in zip([1, *filters], filters, strict=False):
        shapes += [(3, 3, before if deep else 1, count), (biases[0], count)]
        size = side(size)
    shapes += [(dense, size, size, filters[-1], 10), (dense, biases[1], 10)]
    return sum(np.prod(shape).item() for shape in shapes)


@task("count_parameters", points=2)
def test_every_weight_and_bias_is_counted(student, rng):
    cases = [(rng.choice(np.arange(3, 40), depth, replace=False).tolist(),) for depth in (1, 2, 3)]
    slips = {
        "The biases are missing.": {"biases": (0, 0)},
        "Each filter has a bias too.": {"biases": (0, 1)},
        "Each of the ten outputs has a bias too.": {"biases": (1, 0)},
        "A filter has 3 x 3 weights for every channel that comes in.": {"deep": False},
        "With no padding, a convolution makes the maps smaller.": {"side": lambda n: n // 2},
        "Pooling has no weights, but it shrinks the maps.": {"side": lambda n: n - 2},
        "Pooling drops a row that is left over: round down.": {"side": lambda n: (n - 2) / 2},
        "Pooling drops a row that is left over.": {"side": lambda n: (n - 1) // 2},
        "The Dense layer is missing.": {"dense": 0},
    }
    mistakes = {
        cause: lambda filters, slip=slip: parameters(filters, **slip)
        for cause, slip in slips.items()
    }
    expect_rule(student.count_parameters, cases, parameters, mistakes)


def designed(student, count):
    """Train the design on `count` images, and assert all that its docstring asks but accuracy."""
    images, labels = datasets.load_fashion()[0]
    given = student.hold(probes_ex12.training_images, count)
    model, sample = student.design(given, labels[:count]), images[-16:]
    assert student.probe(probes.is_model, model), (
        f"The result is {describe(model)}; expected the Keras model that `fit` trained."
    )
    seen = sum(run.rows_trained for run in training.runs(student))
    assert seen <= PASSES * count, (
        f"Given {count:,} images, training saw {seen:,} rows, over the budget of "
        f"{PASSES} * {count:,}. Each epoch counts its rows again, and copies count too."
    )
    training.expect_budget(student, PARAMETERS, PASSES * count)
    assert not student.probe(probes_ex12.refusal, model, sample), (
        "The model does not accept images of shape (28, 28, 1). If it needs them reshaped, "
        "make that its first layer."
    )
    trained = [run.model for run in training.runs(student)]
    scores = student.probe(probes_ex12.scores, model, sample)
    scores = expect.array(scores, (16, 10), "For 16 images, the model's output")
    assert student.probe(probes_ex12.has_trained_weights, model, trained, sample), (
        "The model that is returned has weights that `fit` never trained. Return the trained one."
    )
    size = student.probe(probes_ex12.size, model)
    assert size <= PARAMETERS, (
        f"The model that is returned has {size:,} parameters, over the budget of {PARAMETERS:,}."
    )
    if scores.min() < 0:
        assert not student.probe(probes_ex12.loss_expects_probabilities, model), (
            "Some outputs are negative, but the loss expects probabilities. "
            "Which activation makes ten scores positive and sum to 1?"
        )
    return model


@task("design", points=1, seconds=60)
def test_a_quick_trial_keeps_to_the_budget(student):
    designed(student, TRIAL_IMAGES)


def expect_learned(student, model, images, labels, predicted):
    """Assert that the predictions are those that `fit` taught the model."""
    now = np.mean(predicted == labels)
    if now < CENTRED_ACCURACY / 2:
        return  # so weak a model may agree with noise by chance, and it fails on its accuracy
    at_random = student.probe(probes_ex12.scores_with_random_weights, model, images, student.rng)
    assert np.mean(at_random.argmax(axis=1) == predicted) < 0.9, (
        "The model predicts the same when its weights are replaced by noise, so its "
        "predictions do not come from what `fit` trained."
    )
    for run in training.runs(student):
        if run.model.key == model.key and now >= CENTRED_ACCURACY:
            epochs = student.probe(probes_ex12.scores_by_epoch, model, images)
            best = max((np.mean(scores.argmax(axis=1) == labels) for scores in epochs), default=0)
            assert len(epochs) < run.epochs or best > now / 2, (
                f"The model gets {now:.0%} right, but at most {best:.0%} after any epoch of "
                "`fit`. Its weights were changed afterwards; let `fit` do the learning."
            )


def moved(images):
    """Each of the 49 moves is made equally often, so the score has no luck of its own."""
    padded = np.pad(images, ((0, 0), (3, 3), (3, 3)))
    index = np.arange(len(images))
    return sliding_window_view(padded, (28, 28), axis=(1, 2))[index, index % 7, index // 7 % 7]


class Accuracy(NamedTuple):
    centred: float
    moved: float


def full_training(student):
    model = designed(student, ALL_IMAGES)
    images, labels = datasets.load_fashion()[1]
    order = student.rng.permutation(len(labels))
    centred, off_centre = (
        student.probe(probes_ex12.scores, model, x[order]).argmax(axis=1)
        for x in (images, moved(images))
    )
    assert len(set(centred)) > 1, (
        f"The model gives the same class, {centred[0]}, for every image, so it tells nothing "
        "apart. Does its training loss fall?"
    )
    images, labels = images[order], labels[order]
    expect_learned(student, model, images[:250], labels[:250], centred[:250])
    return Accuracy(np.mean(centred == labels), np.mean(off_centre == labels))


@task("design", training=True, seconds=DESIGN_SECONDS)
def test_the_design_learns_to_tell_clothes_apart(student):
    accuracy = student.shared(full_training).centred
    student.at_least(
        "centred accuracy",
        accuracy,
        CENTRED_ACCURACY,
        f"The model gets {accuracy:.1%} of the test images right, before they are moved; "
        f"expected at least {CENTRED_ACCURACY:.0%}. A guess gets 10%. "
        "If the rate follows a schedule, its steps count batches, not epochs.",
    )


def expect_tier(student, tier):
    accuracy = student.shared(full_training)
    shown = np.floor(accuracy.moved * 1000) / 1000  # a near miss must not round up to the tier
    cost = "a lot" if accuracy.centred - accuracy.moved > 0.06 else "little"
    student.at_least(
        f"moved accuracy, tier {tier}",
        accuracy.moved,
        TIERS[tier],
        f"tier {tier} needs {TIERS[tier]:.0%} of the moved images right, and the model gets "
        f"{shown:.1%}. The chapter says what to try next. On centred images this run gets "
        f"{accuracy.centred:.1%}, so moving them costs it {cost}.",
    )


@task("design", points=1, training=True, tier=True, seconds=DESIGN_SECONDS)
def test_tier_1(student):
    expect_tier(student, 1)


@task("design", points=1, training=True, tier=True, seconds=DESIGN_SECONDS)
def test_tier_2(student):
    expect_tier(student, 2)


@task("design", points=2, training=True, tier=True, seconds=DESIGN_SECONDS)
def test_tier_3(student):
    expect_tier(student, 3)


@task("larger_images")
def test_only_the_dense_layer_grows(student):
    wrong = {
        "a": "A filter is used at more places, but with the same weights at all of them.",
        "c": "The maps do grow. But does a filter have weights of its own for each place?",
        "d": "Larger images give larger maps, so Flatten gives a longer row. What reads that row?",
    }
    expect.choice(student.larger_images(), "b", wrong)


@task("one_pixel_step")
def test_pooling_hides_some_steps(student):
    wrong = {
        "a": "That holds while the 1 stays inside its block. What if it began at the block's edge?",
        "b": "One place in the result stands for two pixels, so not every step can show.",
        "c": "Max pooling picks one of a block's values. It never shares a value out.",
    }
    expect.choice(student.one_pixel_step(), "d", wrong)


@task("scrambled_pixels")
def test_only_the_convnet_relies_on_neighbours(student):
    wrong = {
        "b": "A Dense layer gives each pixel its own weight, and never knew which were neighbours.",
        "c": "The order is the same for every image, so no information is lost: both still learn.",
        "d": "A filter sees 3 x 3 pixels. After scrambling, do those have anything in common?",
    }
    expect.choice(student.scrambled_pixels(), "a", wrong)
