"""Words as vectors, and attention."""

from typing import NamedTuple

import numpy as np
import probes_ex13
from probes_ex13 import LENGTH, VOCABULARY, WIDTH

from nncourse import datasets
from nncourse.checks import describe, expect, models, probes, task, training

USES_KERAS = True
HINTS = {
    "pad": [
        "Start from an array of zeros, and copy each review into the start of its row.",
        "A slice with a negative start counts from the end, and is content with a short list. "
        "How many places of the row does that slice fill?",
    ],
    "embed": [
        "`table[3]` is one row. What is `table[[3, 0, 3]]`?",
        "An array of integers of any shape can be an index. Each entry is replaced by its row.",
    ],
    "table_gradient": [
        "Row i of the table was copied to every place that holds id i. A value that is used "
        "several times gets the sum of the gradients from all its uses.",
        "Start from zeros. For each place, add its vector of `upstream` to the row of its id.",
        "Two loops will do. So will `np.add.at`, which, unlike `+=` with an array of indices, "
        "adds again when an index is repeated.",
    ],
    "masked_mean": [
        "Try it by hand: one review of two words, with the vectors [2] and [4], padded to 4.",
        "The padding adds nothing to the sum. But what does `mean` divide the sum by?",
        "Divide each review's sum by its own number of words, which the mask can tell you. "
        "`keepdims=True` keeps those counts as a column.",
    ],
    "nearest": [
        "Divide every row by its own length. The cosine of two rows is then their dot product.",
        "`np.argsort` gives the indices from the lowest value to the highest. "
        "Turn that round, and remove `word` by its id, not by its place.",
    ],
    "attend": [
        "Go a step at a time, and print the shapes: scores (n, length), weights (n, length), "
        "summaries (n, width).",
        "Which score has an exp of exactly 0? `np.where` can give it to the padding.",
        "Give the padding -np.inf, and subtract each row's own largest score before `np.exp`. "
        "For the summaries, `weights[:, :, None]` broadcasts against the vectors.",
    ],
    "AttentionPool": [
        "`build` is like that of Scale, at the top of the file. `weigh` and `call` are the two "
        "halves of your `attend`, with `ops` in place of `np`.",
        "`ops.softmax` works along the last axis and copes with large scores. "
        "The padding's scores must be dealt with before it.",
        "Use `ops.where(mask, scores, -np.inf)` in `weigh`. In `call`, get the weights from "
        "`self.weigh(vectors, mask)`, give them a third axis, multiply, and sum over the words.",
    ],
    "build_model": [
        "The table of steps at the top of the file has three after `pad`. Each is one layer.",
        "`pool` is already a layer, so it goes into the list as it is. "
        "Which argument of Embedding gives it a mask?",
    ],
    "train": [
        "Which loss suits one probability? After `compile`, one call of `fit` is enough.",
        "Each batch makes one update, so large batches at a low rate do not get far in 4 epochs. "
        "Print the loss: if it is still falling fast at the end, take more or larger steps.",
        "Try Adam with a learning rate of a few thousandths, and batches of about 100.",
    ],
    "zero_query": ["What is each word's score?", "What is the softmax of equal scores?"],
    "word_order": [
        "Does a word's score depend on its place, or on its neighbours?",
        "Write out the summary of each review as a sum of three terms.",
    ],
    "closest_pair": [
        "The table learns only what lowers the loss.",
        "The loss asks one thing of a word: does it make the review more positive, or less?",
    ],
    "what_attention_buys": [
        "Count the weights that attention adds to the model's 160,017.",
        'Can the model with the mean learn to ignore "the" in some other way?',
    ],
}
KINDS = {
    "zero_query": "question",
    "word_order": "question",
    "closest_pair": "question",
    "what_attention_buys": "question",
}
PARAMETERS, ROWS, TEST_ACCURACY = VOCABULARY * WIDTH + 2 * WIDTH + 1, 80_000, 0.7


@task("pad", points=1)
def test_short_reviews_are_filled_and_long_ones_keep_their_end(student, rng):
    for length in (6, 9):
        sizes = rng.permutation([1, length - 2, length, length + 1, length + 4])
        reviews = [rng.choice(np.arange(3, 9000), size, replace=False).tolist() for size in sizes]
        shapes = {(5, length + 4): "That is the longest review's length. Use `length`."}
        ids = expect.array(student.pad(reviews, length), (5, length), shapes=shapes)
        for review, row in zip(reviews, ids, strict=True):
            zeros = [0] * (length - len(review))
            mistakes = {
                "The zeros are in front. They belong after the words.": zeros + review,
                "The review kept its first ids. Keep its last.": review[:length],
            }
            what = f"For a review of {len(review)} ids and a length of {length}, the row"
            expect.close(row, review[-length:] + zeros, what, mistakes)
        expect.integers(ids)


@task("pad")
def test_the_length_holds_when_every_review_is_short(student):
    shapes = {(2, 3): "That is the longest review's length. Use `length`."}
    ids = expect.array(student.pad([[1, 7, 4], [1, 5]], 5), (2, 5), shapes=shapes)
    expect.close(ids, [[1, 7, 4, 0, 0], [1, 5, 0, 0, 0]])


def some_ids(rng, shape):
    """Ids below 9, with a repeat within a review, a repeat across reviews, and padding."""
    ids = rng.integers(1, 9, shape)
    ids[0, 1] = ids[-1, 0] = ids[0, 0]
    ids[0, -1] = 0
    return ids


@task("embed", points=1)
def test_a_lookup_equals_a_one_hot_product(student, rng):
    for shape, width in (((3, 5), 4), ((1, 7), 2)):
        ids, table = some_ids(rng, shape), rng.normal(size=(11, width))
        shapes = {
            (ids.size, width): "The reviews ran together. Keep an axis for them.",
            (*shape, 11): "There is a value for each id of the vocabulary, as in a one-hot row.",
        }
        vectors = expect.array(student.embed(ids, table), (*shape, width), shapes=shapes)
        product = np.eye(11)[ids] @ table
        mistakes = {
            "Id 0 was given zeros. It gets row 0, like any other.": product * (ids != 0)[..., None],
            "Each id got the row before its own. Ids count from 0.": np.eye(11)[ids - 1] @ table,
        }
        expect.close(vectors, product, mistakes=mistakes)


@task("table_gradient", points=2)
def test_each_row_gathers_the_gradients_of_all_its_uses(student, rng):
    for shape, width, vocabulary in (((3, 5), 4, 11), ((2, 7), 3, 13)):
        ids, upstream = some_ids(rng, shape), rng.normal(size=(*shape, width))
        shapes = {(ids.max() + 1, width): "The table has rows for ids that do not occur, too."}
        result = student.table_gradient(ids, upstream, vocabulary)
        gradient = expect.array(result, (vocabulary, width), shapes=shapes)
        one_hot = np.eye(vocabulary)[ids.ravel()]
        wanted = one_hot.T @ upstream.reshape(-1, width)  # as for a Dense layer's weights
        uses = one_hot.sum(axis=0)[:, None]
        last_use, last_in_review = np.zeros((2, vocabulary, width))
        last_use[ids] = upstream
        for review, vectors in zip(ids, upstream, strict=True):
            last_in_review[review] += vectors
        once = (
            "only its last use counted. `=` overwrites, and `gradient[ids] += ...` adds only "
            "once for a repeated index."
        )
        mistakes = {
            f"Where an id occurs more than once, {once}": last_use,
            f"Where an id is repeated within a review, {once}": last_in_review,
            "The uses of an id were averaged. Each moves the loss, so they add up.": (
                wanted / np.maximum(uses, 1)
            ),
            "That is divided by n. `upstream` already holds any averaging.": wanted / len(ids),
            "Id 0 was left out. Treat it like any other.": np.vstack([0 * wanted[0], wanted[1:]]),
            "That counts each id's uses, and ignores `upstream`.": uses * np.ones(width),
        }
        expect.close(gradient, wanted, "The gradient", mistakes, tolerance=1e-5)


def some_mask(rng, count, length):
    """Reviews of different sizes from 2 words up, with padding anywhere."""
    sizes = rng.choice(np.arange(2, length), count, replace=False)
    return rng.permuted(np.arange(length) < sizes[:, None], axis=1)


@task("masked_mean", points=1)
def test_padding_makes_no_difference_to_the_mean(student, rng):
    for count, length, width in ((3, 7, 4), (1, 6, 2)):
        vectors, mask = rng.uniform(1, 5, (count, length, width)), some_mask(rng, count, length)
        full = student.masked_mean(vectors, np.ones_like(mask))
        plain = vectors.mean(axis=1)
        mistakes = {
            "That divides by the words of all the reviews. Count each one's own.": plain / count,
            "That divides twice: `mean` already divides by the length.": plain / length,
        }
        expect.close(full, plain, "With no padding, the mean", mistakes, tolerance=1e-5)
        means = expect.array(student.masked_mean(vectors, mask), (count, width))
        other = student.masked_mean(np.where(mask[..., None], vectors, -vectors), mask)
        assert expect.matches(other, means, 1e-5), (
            "The result changed when only the vectors in the padded places were changed."
        )
        for mean, review, is_word in zip(means, vectors, mask, strict=True):
            what = f"For {is_word.sum()} words padded to {length}, the mean"
            otherwise = "The same words, with no padding, have the expected mean."
            mistakes = {"What is the sum divided by?": review[is_word].sum(axis=0) / length}
            expect.close(mean, review[is_word].mean(axis=0), what, mistakes, otherwise, 1e-5)


def table_with_order(rng, size):
    """A table and its ids, in order of the angle to the first of them. Lengths vary widely."""
    angles = np.linspace(0, 3, size)[:, None]
    aside = rng.normal(size=(size, 4))
    aside /= np.linalg.norm(aside, axis=1, keepdims=True)
    rotation = np.linalg.qr(rng.normal(size=(5, 5)))[0]
    rows = np.hstack([np.cos(angles), np.sin(angles) * aside]) @ rotation
    order = rng.permutation(size)
    return (rows * rng.permutation(np.geomspace(0.1, 10, size))[:, None])[order.argsort()], order


@task("nearest", points=2)
def test_words_are_ranked_by_their_angle(student, rng):
    for count in (29, 4, 1):
        table, order = table_with_order(rng, 30)
        word, others = int(order[0]), order[1:]
        found = expect.array(student.nearest(table, word, count), (count,))
        assert np.isin(found, order).all(), (
            f"The result holds {found[~np.isin(found, order)][0]:.3g}, which is not a row's id."
        )
        shifted = (others - (others > word))[:count]
        assert word not in found or expect.matches(found, shifted), (
            f"The result holds {word}, the word itself. Leave it out."
        )
        columns = table / np.linalg.norm(table, axis=0)
        keys = {
            "That is the order of the dot products, which favours long vectors. "
            "Divide by each row's own length.": -table @ table[word],
            "That is the order of the distances. The cosine compares only directions.": (
                np.linalg.norm(table - table[word], axis=1)
            ),
            "The columns were scaled to length 1. Scale the rows.": -columns @ columns[word],
        }
        mistakes = {cause: others[key[others].argsort()][:count] for cause, key in keys.items()}
        mistakes["The lowest cosine comes first. Begin with the highest."] = others[::-1][:count]
        mistakes["These are the right words, but the nearest is last."] = others[:count][::-1]
        mistakes["Once the word's row is removed, the later rows' ids are one too low."] = shifted
        expect.close(found, others[:count], "The id", mistakes)
        expect.integers(found)


@task("nearest")
def test_a_word_with_a_twin_is_still_left_out(student):
    table = np.array([[0.0, 1.0], [2.0, 0.0], [1.0, 1.0], [4.0, 0.0]])
    for word, twin in ((1, 3), (3, 1)):
        mistakes = {
            "That is the word itself. Another row has a cosine of 1 too, so the word need not "
            "be first in the order: leave it out by its id.": [word, 2]
        }
        what = f"Rows 1 and 3 point the same way. For word {word}, the id"
        expect.close(student.nearest(table, word, 2), [twin, 2], what, mistakes)


class Case(NamedTuple):
    vectors: np.ndarray
    mask: np.ndarray
    query: np.ndarray
    weights: np.ndarray

    @property
    def summaries(self):
        return np.einsum("nt,ntw->nw", self.weights, self.vectors)


def shares(values, axis=1):
    return values / values.sum(axis=axis, keepdims=True)


def attention_case(rng, count, length, width, shifts=0):
    """Choose the weights first, then vectors that earn them. `shifts` moves each row's scores."""
    mask, query = some_mask(rng, count, length), rng.uniform(0.5, 1.5, width)
    query *= rng.choice([-1, 1], width)
    scores = rng.permuted(np.tile(np.linspace(0.3, 2.5, length), (count, 1)), axis=1)
    vectors = rng.normal(size=(count, length, width))
    shortfall = scores + np.reshape(shifts, (-1, 1)) - vectors @ query
    vectors += shortfall[..., None] * query / (query @ query)
    return Case(vectors, mask, query, shares(np.exp(scores) * mask))


def expect_weights(result, case, what):
    vectors, mask, query, wanted = case
    shapes = {(*mask.shape, 1): "Drop the last axis: there is one weight for each place."}
    scores = vectors @ query
    raised = np.exp(scores)
    mistakes = {
        "The padding got weight, as if there were no mask.": shares(raised),
        "The padding was given a score of 0, but exp(0) is 1, so it still gets weight.": (
            shares(np.exp(scores * mask))
        ),
        "The padding was zeroed after the softmax, so the words' weights sum to less than 1.": (
            shares(raised) * mask
        ),
        "The mask is the wrong way round: True marks a word.": shares(raised * ~mask),
        "The weights sum to 1 over the whole batch. Each review's must.": (
            shares(raised * mask, None)
        ),
        "The scores were divided by their sum, without exp.": shares(scores * mask),
        "The scores were divided by the square root of the width, which is not asked for here.": (
            shares(np.exp(scores / np.sqrt(len(query))) * mask)
        ),
        "Every word has the same weight, whatever its score.": shares(1.0 * mask),
    }
    across = "The softmax ran across the reviews. It must run along each review's words."
    assert not (  # a place that is padding in every review gives 0 / 0 on that axis
        np.shape(result) == mask.shape
        and expect.matches(np.asarray(result)[mask], shares(raised * mask, 0)[mask], 1e-4)
    ), across
    weights = expect.array(result, mask.shape, what, shapes)
    expect.close(weights, wanted, what, mistakes, tolerance=1e-4)


def expect_summaries(result, case, what):
    count, length, width = case.vectors.shape
    shapes = {
        (count, length, width): "The words are not yet summed.",
        (count, length): "The sum must run over the words, and keep the width.",
        (length, width): "The sum must run over the words, and keep the reviews.",
    }
    mistakes = {
        "The weighted vectors were averaged. The weights already sum to 1, so add them up.": (
            case.summaries / length
        ),
        "That is the plain mean, which does not use the weights.": (
            np.einsum("nt,ntw->nw", shares(1.0 * case.mask), case.vectors)
        ),
    }
    summaries = expect.array(result, (count, width), what, shapes)
    expect.close(summaries, case.summaries, what, mistakes, tolerance=1e-4)


def expect_extremes_to_work(result, case, size):
    what = f"With one review's scores near {size:,} and another's near -{size:,}, the weight"
    assert np.isfinite(result).all(), (
        f"{what}s hold nan or inf, though mild scores work. exp overflows on a large score, and "
        "gives 0 on a very negative one. Make the largest score of each review's own words 0 first."
    )
    expect.close(result, case.weights, what, tolerance=1e-3)


def attended(student, case):
    return expect.parts(student.attend(*case[:3]), "summaries", "weights")


@task("attend", points=3)
def test_the_summary_is_the_weighted_mean_of_the_words(student, rng):
    for sizes in ((3, 7, 4), (2, 6, 5)):
        case = attention_case(rng, *sizes)
        summaries, weights = attended(student, case)
        assert (np.shape(weights), np.shape(summaries)) != (sizes[::2], sizes[:2]), (
            "The weights came first. Return (summaries, weights)."
        )
        expect_weights(weights, case, "The array of weights")
        expect_summaries(summaries, case, "The array of summaries")


@task("attend")
def test_extreme_scores_do_not_overflow(student, rng):
    case = attention_case(rng, 3, 7, 4, shifts=[1000, -1000, 0])
    expect_extremes_to_work(attended(student, case)[1], case, 1000)


@task("attend")
def test_the_score_of_padding_plays_no_part(student):
    vectors, mask = np.array([[[-1000.0], [-1000.0], [5.0]]]), np.array([[True, True, False]])
    _, weights = expect.parts(student.attend(vectors, mask, np.ones(1)), "summaries", "weights")
    assert expect.matches(weights, [[0.5, 0.5, 0]], 1e-4), (
        f"For two words that score -1,000 and padding that scores 5, the weights are "
        f"{describe(np.ravel(weights))}; expected 0.5, 0.5 and 0. Is the padding's score among "
        "those of which you take the largest?"
    )


def layer_for(student, case):
    """A new layer, built by a first call, and then given the case's query."""
    layer, width = student.AttentionPool(), len(case.query)
    assert student.probe(probes_ex13.is_layer, layer), (
        f"AttentionPool() is {describe(layer)}; expected a subclass of `layers.Layer`."
    )
    student.probe(probes_ex13.summaries, layer, case.vectors, case.mask)
    found = student.probe(probes.weights, layer)
    assert found, "The layer has no weight that Keras knows of. Create the query with `add_weight`."
    assert [np.squeeze(weight).shape for weight in found] == [(width,)], (
        f"For vectors of shape {case.vectors.shape}, the layer has weights of shape "
        f"{', '.join(str(np.shape(weight)) for weight in found)}; expected just one, of ({width},)."
    )
    assert student.probe(probes_ex13.trainable_count, layer), "The query is not trainable."
    assert not found[0].any(), "The query does not start at 0. Give `add_weight` an initializer."
    student.probe(probes.set_weights, layer, [case.query.reshape(found[0].shape)])
    return layer


@task("AttentionPool", points=3)
def test_the_layer_attends_with_its_own_query(student, rng):
    for sizes in ((3, 7, 4), (2, 6, 5)):
        case = attention_case(rng, *sizes)
        layer = layer_for(student, case)
        weights = student.probe(probes_ex13.attention, layer, case.vectors, case.mask)
        expect_weights(weights, case, "The result of `weigh`")
        summaries = student.probe(probes_ex13.summaries, layer, case.vectors, case.mask)
        expect_summaries(summaries, case, "The result of `call`")


@task("AttentionPool")
def test_the_layer_copes_with_extreme_scores(student, rng):
    case = attention_case(rng, 3, 7, 4, shifts=[200, -200, 0])  # float32 overflows at exp(89)
    layer = layer_for(student, case)
    weights = student.probe(probes_ex13.attention, layer, case.vectors, case.mask)
    expect_extremes_to_work(weights, case, 200)


@task("AttentionPool")
def test_the_layer_can_learn_inside_a_model(student, rng):
    case, upstream = attention_case(rng, 3, 7, 4), rng.normal(size=(3, 4))
    ids = np.arange(1, 22).reshape(3, 7) * case.mask
    table = np.vstack([np.ones(4), case.vectors.reshape(21, 4)])
    found = student.probe(
        probes_ex13.as_in_training, layer_for(student, case), ids, table, upstream
    )
    assert not isinstance(found, str), (
        "The layer works when called by itself, but not inside a model in training. There, NumPy "
        f"cannot read the tensors, and n and the length are None. The error was:\n{found}"
    )
    # Raising a word's score moves the summary toward that word.
    pull = np.einsum("ntw,nw->nt", case.vectors - case.summaries[:, None], upstream) * case.weights
    for_query = np.einsum("nt,ntw->w", pull, case.vectors)
    for_words = case.weights[..., None] * upstream[:, None] + pull[..., None] * case.query
    for_table = np.vstack([np.zeros(4), for_words.reshape(21, 4)])
    for name, actual, wanted in (("query", found[1], for_query), ("table", found[0], for_table)):
        mistakes = {f"No gradient reaches the {name}, so it cannot learn.": 0 * wanted}
        what = f"In training, the {name}'s gradient"
        expect.close(np.squeeze(actual), wanted, what, mistakes, tolerance=1e-3)


@task("build_model", points=2)
def test_the_model_looks_up_pools_and_classifies(student, rng):
    vocabulary, width = int(rng.integers(20, 40)), int(rng.integers(3, 7))
    pool = student.hold(probes_ex13.watched_mean)
    model = student.build_model(vocabulary, width, pool)
    assert student.probe(probes.is_model, model), (
        f"The result is {describe(model)}; expected a Keras model."
    )
    for length in (7, 12):
        found = student.probe(probes.survey, model, np.ones((2, length)))
        assert "refusal" not in found, (
            f"The model does not accept ids of shape (2, {length}). It must take any length."
        )
    assert student.probe(probes.attribute, pool, "was_used"), (
        "The model does not use the layer `pool` that it was given."
    )
    shapes = [(vocabulary, width), (width, 1), (1,)]
    assert sorted(found["weight_shapes"]) == sorted(shapes), (
        f"The model's weights have the shapes {list(found['weight_shapes'])}; expected {shapes}: "
        "the table, then one unit's weights and its bias."
    )
    assert found["all_trainable"], "Some of the model's weights are frozen, so they cannot learn."

    known = {shape: rng.normal(0, 0.7, shape) for shape in shapes}
    student.probe(probes.set_weights, model, [known[shape] for shape in found["weight_shapes"]])
    table, kernel, bias = known.values()
    ids = rng.integers(1, vocabulary, (6, 9)) * np.sort(some_mask(rng, 6, 9))[:, ::-1]
    scores = np.array([table[row[row > 0]].mean(axis=0) for row in ids]) @ kernel + bias
    sigmoid = models.ACTIVATIONS["sigmoid"]
    mistakes = {
        f"The output has {name}; expected sigmoid.": activation(scores)
        for name, activation in models.ACTIVATIONS.items()
    }
    mistakes[
        "The padding is pooled with the words, so no mask reaches `pool`. See `mask_zero`."
    ] = sigmoid(table[ids].mean(axis=1) @ kernel + bias)
    outputs = student.probe(probes.outputs, model, ids)
    expect.close(outputs, sigmoid(scores), "With known weights, the output", mistakes, "", 1e-4)


def accuracy_on(student, model, name, count):
    chosen = student.rng.permutation(len(datasets.arrays(name)["y"]))[:count]
    ids, labels = probes_ex13.padded(name, rows=chosen)
    outputs = student.probe(probes.outputs, model, ids)
    return np.mean((outputs[:, 0] > 0.5) == labels)


def trained(student, width, length):
    model = student.hold(probes_ex13.attention_model, width)
    pair = student.hold(probes_ex13.padded, "imdb_train", length)
    ids, labels = (student.hold(probes_ex13.part_of, pair, index) for index in (0, 1))
    student.train.ignoring_result(model, ids, labels)
    return model, training.run_of(student, model)


@task("train", points=2, seconds=300)  # batches of one row are slow, but within the budget
def test_the_model_is_fitted_with_a_loss_that_prefers_right_answers(student):
    model, _ = trained(student, width=2, length=4)
    labels = np.array([[1.0], [0.0]])
    right, wrong = (
        student.probe(probes.loss_on, model, labels, abs(labels - miss)) for miss in (0.1, 0.9)
    )
    assert right is not None and right < wrong, (
        "The loss is no lower for right answers than for wrong ones, so it cannot teach the "
        "model. The output is one probability, and each label is 0 or 1: which loss suits that?"
    )


@task("train", training=True)
def test_the_model_judges_reviews_that_it_has_not_seen(student):
    model, run = trained(student, WIDTH, LENGTH)
    training.expect_budget(student, PARAMETERS, ROWS)
    losses = run.history["loss"]
    assert np.isfinite(losses).all(), "Training broke down: its loss became nan or inf."
    student.curve("training loss", losses)

    accuracy = accuracy_on(student, model, "imdb_test", 5000)
    on_seen = accuracy_on(student, model, "imdb_train", 2000)
    student.at_least(
        "test accuracy",
        accuracy,
        TEST_ACCURACY,
        f"The model gets {accuracy:.1%} of the test reviews right; expected at least "
        f"{TEST_ACCURACY:.0%}. It gets about {on_seen:.0%} of the training reviews right, after "
        f"{run.steps:,} updates from a learning rate of {run.learning_rates[0]:.3g}. "
        f"Its last loss was {losses[-1]:.3g}. Guessing gives a cross-entropy of 0.693.",
    )


@task("zero_query")
def test_a_zero_query_gives_the_mean(student):
    wrong = {
        "a": "The scores are 0, but the weights are their softmax, which always sums to 1.",
        "c": "All the words tie, and a softmax does not pick a winner: equals get equal shares.",
    }
    expect.choice(student.zero_query(), "b", wrong)


@task("word_order")
def test_order_is_lost(student):
    wrong = {
        "a": "A word's score comes from its own vector and the query. No neighbour enters it.",
        "b": "Nothing in a word's vector, or in the query, says where in the review it stands.",
    }
    expect.choice(student.word_order(), "c", wrong)


@task("closest_pair")
def test_the_loss_decides_what_is_alike(student):
    wrong = {
        "b": "The loss never asks what a word means. Neither of these says much about the "
        "verdict, so little lines them up. Run the lesson twice, and watch their cosine.",
        "c": "This model never sees which sentences a word fits into. It sees the labels, and "
        "they pull these two in opposite directions.",
    }
    expect.choice(student.closest_pair(), "a", wrong)


@task("what_attention_buys")
def test_attention_does_not_win_here(student):
    wrong = {
        "a": 'The model with the mean can ignore "the" too, by learning a vector for it that '
        "hardly moves the output. Run the lesson, and compare.",
        "b": "Attention adds only the query: 16 weights, beside the table's 160,000.",
    }
    expect.choice(student.what_attention_buys(), "c", wrong)
