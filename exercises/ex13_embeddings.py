"""Words as vectors, and attention (IMDB).

Goal: give every word a learned vector, write an attention layer, and see which words it picks.
Time: about 2 hours. Check your work with `make embeddings`, or `nncourse check embeddings`.
The chapter, with pictures and a worked example, is docs/lessons/ex13_embeddings.html in your
folder (.md on GitHub).

Lesson 8 squashed a review into one row of 10,000 zeros and ones. Here a review stays a list of
word ids, and goes through these steps. There are n reviews, and a word's vector has `width` values.

    pad         ids        (n, length)           id 0 fills the places that have no word
                mask       (n, length)           ids != 0: True for a word, False for padding
    look up     vectors    (n, length, width)    each id is replaced by its row of a table
    pool        summaries  (n, width)            one vector for each review
    classify    p          (n, 1)                a single sigmoid unit

The table (vocabulary, width) is an *embedding*. It is a weight matrix like any other: it starts
random and is learned by gradient descent. Looking up row i gives the same as multiplying the
table by the one-hot row for i, without all the multiplications by zero. Row 0 holds numbers too,
so every step after the lookup needs the mask to tell words from padding.

Two words are alike, to the model, if their vectors point the same way. The *cosine* measures
that, from 1 (the same direction) to -1 (opposite). |a| is the length of a, `np.linalg.norm(a)`:

    cosine(a, b) = a . b / (|a| * |b|)

The simplest pool is the mean of a review's words, in which "the" counts as much as "superb".
*Attention* is a weighted mean whose weights are learned. It has one vector of its own, the
*query* q. For a review whose words have the vectors v[0], v[1], ...:

    score[t]  = v[t] . q
    weight[t] = exp(score[t]) / sum(exp(score[u]) for each word u)      a softmax; 0 for padding
    summary   = sum(weight[t] * v[t] for each word t)

exp overflows on a large score. Subtracting one number from all of a review's scores leaves its
weights as they were, so you can make the largest score 0 first.

To learn q, Keras needs it inside a layer. A layer of your own is a class with two main methods.
`build` runs once, when the shape of the input is first known, and creates the weights. `call`
computes the output. This layer multiplies each column by a learned number:

    class Scale(layers.Layer):
        def build(self, input_shape):
            self.factor = self.add_weight(shape=(input_shape[-1],), initializer="ones")

        def call(self, x):
            return x * self.factor

`self` is the layer itself, and what one method stores on it, the others can use. `call` gets
tensors, so compute with `keras.ops`, which Keras can differentiate, and not with NumPy. It has
`ops.sum`, `ops.matmul`, `ops.where`, `ops.softmax` and `ops.expand_dims`, among others. While a
model trains, n and the length may be unknown: name axes, and do not read their sizes.

Keras's own lookup is `layers.Embedding(vocabulary, width)`. With `mask_zero=True` it also makes
the mask, and Keras hands that to the next layer's `call`, as the argument `mask`.

Every review has at least one word. No task may change the lists or arrays that it is given.
"""

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers, ops

from nncourse import datasets, plots


def pad(reviews: list[list[int]], length: int) -> np.ndarray:
    """Turn n lists of ids into one array of integers (n, length).

    A review that is too short is followed by zeros. One that is too long keeps its last
    `length` ids, since a reviewer often ends with the verdict.
    """
    raise NotImplementedError


def embed(ids: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Return the vectors (n, length, width) of the ids (n, length): id i gets row i of `table`.

    `table` is (vocabulary, width). Treat id 0 like any other.
    """
    raise NotImplementedError


def table_gradient(ids: np.ndarray, upstream: np.ndarray, vocabulary: int) -> np.ndarray:
    """Run `embed` backward: return the loss's gradient for the table, (vocabulary, width).

    `upstream` (n, length, width) is the loss's gradient for the vectors that `embed` returned.
    Work it out from this: if one number in the table grows a little, which numbers in those
    vectors grow with it? Treat id 0 like any other.
    """
    raise NotImplementedError


def masked_mean(vectors: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """This should return the mean vector of each review's words, (n, width). Mend it.

    `vectors` is (n, length, width). `mask` (n, length) is True for a word and False for padding,
    which may be anywhere in a row and must make no difference to the result.
    """
    words_only = vectors * mask[:, :, None]
    return words_only.mean(axis=1)


def nearest(table: np.ndarray, word: int, count: int) -> np.ndarray:
    """Return the ids (count,) of the rows of `table` with the highest cosine to row `word`.

    Put the nearest first, and leave out `word` itself. No row is all zeros.
    """
    raise NotImplementedError


def attend(
    vectors: np.ndarray, mask: np.ndarray, query: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pool by attention, in NumPy. Return (summaries (n, width), weights (n, length)).

    `vectors` and `mask` are as in `masked_mean`, and `query` is (width,). Padding gets a weight
    of 0, and each review's weights sum to 1, even if all its scores are near 1,000 or -1,000.
    """
    raise NotImplementedError


class AttentionPool(layers.Layer):
    """`attend` as a Keras layer that learns its query. It works for any n, length and width."""

    def build(self, input_shape: tuple) -> None:
        """Create the layer's only weight: the query, `width` trainable values that start at 0.

        `input_shape` is (n, length, width).
        """
        raise NotImplementedError

    def weigh(self, vectors, mask):
        """Return the attention weights (n, length), as in `attend`. Both arguments are tensors."""
        raise NotImplementedError

    def call(self, vectors, mask=None):
        """Return the summaries (n, width). Keras needs the default, but a mask is always given."""
        raise NotImplementedError

    def compute_mask(self, vectors, mask=None) -> None:
        """Given. A summary has no padding, so no mask goes on to the next layer."""
        return None


def build_model(vocabulary: int, width: int, pool: layers.Layer) -> keras.Model:
    """Return a new, untrained model from ids (n, any length) to probabilities (n, 1).

    It looks each id up in a table (vocabulary, width), pools with the layer `pool`, and ends in
    one sigmoid unit. Padding must make no difference to its output. It need not be compiled.
    In an input's shape, None stands for any size.
    """
    raise NotImplementedError


def train(model: keras.Model, ids: np.ndarray, labels: np.ndarray) -> None:
    """Compile `model` and fit it, so that it gets 70% of the test reviews right.

    `ids` holds the 20,000 training reviews, padded. The score is measured at a length of 200, on
    a model like `build_model(10000, 16, AttentionPool())`. The loss, the optimizer, its learning
    rate, the batch size and the epochs are your choice. The budget is 80,000 rows: four epochs.
    """
    raise NotImplementedError


# Questions. Predict first and return the letter, such as "a". Then run the lesson and see.


def zero_query() -> str:
    """Before training, the query is all zeros. What is a review's summary then?

    a) A vector of zeros.
    b) The plain mean of its words' vectors.
    c) The vector of its first word.
    """
    raise NotImplementedError


def word_order() -> str:
    """What does the trained attention model make of "good not bad" and "bad not good"?

    a) The first is more positive, since attention links "not" to the word after it.
    b) The second is more positive, since the last word gets the most weight.
    c) They get the same probability, however long it trains.
    """
    raise NotImplementedError


def closest_pair() -> str:
    """The model that pools by the mean has been trained. Which pair has the highest cosine?

    a) "boring" and "waste", which differ in meaning, but are both complaints.
    b) "film" and "movie", which mean the same.
    c) "best" and "worst", which fit into the same sentences.
    """
    raise NotImplementedError


def what_attention_buys() -> str:
    """Both models are trained alike. How does attention's test accuracy compare with the mean's?

    a) It is at least 5 points higher, since it can ignore words such as "the".
    b) It is at least 5 points lower, since it has far more weights and so overfits.
    c) It is within a few points, and often a little lower.
    """
    raise NotImplementedError


# The rest is given. `make run-embeddings` runs it, using your functions.

VOCABULARY, WIDTH, LENGTH = 10000, 16, 200
SHOWN_REVIEWS = [2212, 1095, 2337]  # places in the test set
MY_REVIEWS = ["good not bad", "bad not good"]
PAIRS = [("boring", "waste"), ("film", "movie"), ("best", "worst")]
# Neighbours are sought among these alone, since the whole vocabulary has coarse words in it.
WORDS = [
    *["excellent", "wonderful", "superb", "perfect", "favorite", "enjoyed", "touching", "best"],
    *["boring", "waste", "dull", "awful", "poorly", "mess", "predictable", "worst"],
    *["film", "movie", "actor", "actress", "scene", "story", "music", "camera"],
    *["the", "and", "of", "with", "house", "car", "night", "morning"],
]


def print_neighbours(table: np.ndarray, id_of: dict[str, int]) -> None:
    rows = table[[id_of[word] for word in WORDS]]
    for word in ("excellent", "boring", "film"):
        found = nearest(rows, WORDS.index(word), 4)
        print(f"Nearest to {word}: {', '.join(WORDS[index] for index in found)}")
    for first, second in PAIRS:
        a, b = table[id_of[first]], table[id_of[second]]
        print(f"cosine({first}, {second}) = {a @ b / np.linalg.norm(a) / np.linalg.norm(b):.3f}")


def draw_review(axes: plt.Axes, words: list[str], weights: np.ndarray) -> None:
    """Write the words in lines of 72 letters, each shaded by its share of the top weight."""
    line, column = 0, 0
    for word, weight in zip(words, weights, strict=True):
        if column + len(word) > 72:
            line, column = line + 1, 0
        shade = {"color": "orange", "alpha": weight / weights.max(), "linewidth": 0, "pad": 2}
        axes.text(column, line, word, family="monospace", size=11, va="center", bbox=shade)
        column += len(word) + 1
    axes.set(xlim=(0, 72), ylim=(max(line, 3) + 0.5, -0.6))
    axes.axis("off")


def plot_attention(
    model: keras.Model, pool: AttentionPool, ids: np.ndarray, id_of: dict[str, int]
) -> plt.Figure:
    word_of = {word_id: word for word, word_id in id_of.items()}
    vectors, mask = embed(ids, table_of(model)), ids != 0
    weights = np.asarray(pool.weigh(ops.array(vectors, "float32"), ops.array(mask)))
    probabilities = model.predict(ids, verbose=0)[:, 0]
    figure, grid = plt.subplots(len(ids), figsize=(8.8, 1.7 * len(ids)), squeeze=False)
    figure.subplots_adjust(hspace=0.45)
    for row, axes in enumerate(grid.flat):
        words = [word_of.get(word_id, "?") for word_id in ids[row, mask[row]]]
        draw_review(axes, words, weights[row, mask[row]])
        title = f"P(positive) = {probabilities[row]:.2f}, top weight = {weights[row].max():.2f}"
        axes.set_title(title, loc="left", size=11, weight="bold")
    return figure


def table_of(model: keras.Model) -> np.ndarray:
    return next(array for array in model.get_weights() if array.shape == (VOCABULARY, WIDTH))


def main() -> None:
    (reviews, labels), (test_reviews, test_labels) = datasets.load_imdb(VOCABULARY)
    ranks = datasets.imdb_word_index()
    id_of = {word: rank + 3 for word, rank in ranks.items() if rank + 3 < VOCABULARY}
    ids, test_ids = pad(list(reviews), LENGTH), pad(list(test_reviews), LENGTH)
    print(f"{np.mean(ids == 0):.0%} of the places are padding. The rest varies from run to run.")

    pool = AttentionPool()
    by_mean = build_model(VOCABULARY, WIDTH, layers.GlobalAveragePooling1D())  # a masked mean
    by_attention = build_model(VOCABULARY, WIDTH, pool)
    for name, model in (("the mean", by_mean), ("attention", by_attention)):
        train(model, ids, labels)
        predicted = model.predict(test_ids, batch_size=500, verbose=0)[:, 0] > 0.5
        print(f"Test accuracy with {name}: {np.mean(predicted == test_labels):.1%}")

    print("In the table that was learned with the mean:")
    print_neighbours(table_of(by_mean), id_of)

    typed = pad([[id_of.get(word, 2) for word in text.split()] for text in MY_REVIEWS], LENGTH)
    for text, p in zip(MY_REVIEWS, by_attention.predict(typed, verbose=0)[:, 0], strict=True):
        print(f"P(positive) with attention = {p:.3g}: {text}")
    figure = plot_attention(by_attention, pool, test_ids[SHOWN_REVIEWS], id_of)
    plots.save(figure, "ex13_attention")
    print('Darker words have more weight. A "?" is the start of a review, or a rare word.')


if __name__ == "__main__":
    main()

# Experiments
#
# Try these with `make run-embeddings`, and put your answers back before you check them.
#
# 1. The third review in the picture is positive, and begins "there's never a dull moment".
#    Is "dull" ignored? What would a model need in order to read that phrase?
# 2. Run the lesson three times. Whose neighbours keep to one kind of word: those of "boring", or
#    those of "film"? What does the loss ask of each word's vector?
# 3. Set WIDTH to 2, then 64. How many numbers does a word need for this one question?
# 4. Set LENGTH to 50. Then make `pad` keep the first words. Which end tells you more?
# 5. Train for 10 epochs. What happens to the test accuracy of each model?
