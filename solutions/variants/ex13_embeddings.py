"""Wrong and unusual answers for the embeddings lesson."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "train: 0.01 -> 0.02": "The learning rate is the student's choice.",
    "train: 'binary_crossentropy' -> 'mse'": "Any loss that reaches the accuracy will do.",
    "train: model.compile(optimizer=keras.optimizers.Adam(0.01), loss='binary_crossentropy') -> "
    "model.compile(loss='binary_crossentropy')": "The optimizer is the student's choice.",
    "train: 2 -> 3": "Three epochs are within the budget.",
    "train: 64 -> 65": "The batch size is the student's choice.",
    "train: model.fit(ids, labels, epochs=2, batch_size=64, verbose=0) -> "
    "model.fit(ids, labels, batch_size=64, verbose=0)": "One epoch reaches the accuracy.",
    "train: model.fit(ids, labels, epochs=2, batch_size=64, verbose=0) -> "
    "model.fit(ids, labels, epochs=2, verbose=0)": "The batch size is the student's choice.",
}


@wrong("pad", "zeros are in front")
def keras_defaults(reviews, length):
    return keras.utils.pad_sequences(reviews, length)


@wrong("pad", "first ids")
def keeps_the_start(reviews, length):
    return np.array([(review + [0] * length)[:length] for review in reviews])


@wrong("pad", "expected integers")
def floats(reviews, length):
    return reference(reviews, length).astype(float)


@wrong("pad", "longest review")
def only_as_long_as_needed(reviews, length):
    return reference(reviews, min(length, max(map(len, reviews))))


@wrong("pad", "changed an argument")
def extends_the_reviews(reviews, length):
    for review in reviews:
        review += [0] * (length - len(review))
    return np.array([review[-length:] for review in reviews])


@right("pad")
def keras_utility(reviews, length):
    return keras.utils.pad_sequences(reviews, length, padding="post")


@wrong("embed", "given zeros")
def padding_zeroed(ids, table):
    return table[ids] * (ids > 0)[..., None]


@wrong("embed", "row before")
def counted_from_one(ids, table):
    return table[ids - 1]


@wrong("embed", "ran together")
def flattened(ids, table):
    return np.array([table[word] for review in ids for word in review])


@right("embed")
def one_hot_product(ids, table):
    return keras.utils.to_categorical(ids, len(table)) @ table


@wrong("table_gradient", "only its last use")
def fancy_plus_equals(ids, upstream, vocabulary):
    gradient = np.zeros((vocabulary, upstream.shape[2]))
    gradient[ids] += upstream
    return gradient


@wrong("table_gradient", "within a review")
def a_review_at_a_time(ids, upstream, vocabulary):
    gradient = np.zeros((vocabulary, upstream.shape[2]))
    for review, vectors in zip(ids, upstream):
        gradient[review] += vectors
    return gradient


@wrong("table_gradient", "averaged")
def mean_of_uses(ids, upstream, vocabulary):
    uses = np.bincount(ids.ravel(), minlength=vocabulary).clip(1)
    return reference(ids, upstream, vocabulary) / uses[:, None]


@wrong("table_gradient", "do not occur")
def size_from_the_ids(ids, upstream, vocabulary):
    return reference(ids, upstream, ids.max() + 1)


@right("table_gradient")
def word_by_word(ids, upstream, vocabulary):
    return np.float32([upstream[ids == word].sum(axis=0) for word in range(vocabulary)])


@wrong("masked_mean", "words padded to")
def divided_by_the_length(vectors, mask):
    return (vectors * mask[:, :, None]).sum(axis=1) / mask.shape[1]


@wrong("masked_mean", "padded places were changed")
def padding_summed(vectors, mask):
    return vectors.sum(axis=1) / mask.sum(axis=1)[:, None]


@wrong("masked_mean", "With no padding")
def one_count_for_the_batch(vectors, mask):
    return (vectors * mask[:, :, None]).sum(axis=1) / mask.sum()


@wrong("masked_mean", "broadcast")
def counts_in_a_row(vectors, mask):
    return (vectors * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1)


@right("masked_mean")
def mean_where(vectors, mask):
    return vectors.mean(axis=1, where=mask[:, :, None])


@wrong("nearest", "dot products")
def unscaled(table, word, count):
    return [i for i in np.argsort(-table @ table[word]) if i != word][:count]


@wrong("nearest", "distances")
def by_distance(table, word, count):
    return np.argsort(np.linalg.norm(table - table[word], axis=1))[1 : count + 1]


@wrong("nearest", "lowest cosine")
def farthest(table, word, count):
    return reference(table, word, len(table))[::-1][:count]


@wrong("nearest", "word itself")
def own_cosine_zeroed(table, word, count):
    cosines = table @ table[word] / np.linalg.norm(table, axis=1)
    cosines[word] = 0
    return np.argsort(-cosines)[:count]


@wrong("attend", "padding that scores 5")
def largest_of_all_the_places(vectors, mask, query):
    scores = vectors @ query
    raised = np.exp(scores - scores.max(axis=1, keepdims=True)) * mask
    weights = raised / raised.sum(axis=1, keepdims=True)
    return (weights[:, :, None] * vectors).sum(axis=1), weights


@wrong("nearest", "by its id")
def first_dropped(table, word, count):
    return np.argsort(-table @ table[word] / np.linalg.norm(table, axis=1))[1 : count + 1]


@right("nearest")
def sorted_list(table, word, count):
    def cosine(other):
        return table[other] @ table[word] / np.sqrt(np.sum(table[other] ** 2))

    return sorted(set(range(len(table))) - {word}, key=cosine, reverse=True)[:count]


def softmax(scores, axis=1):
    raised = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return raised / raised.sum(axis=axis, keepdims=True)


def pooled(weights, vectors):
    return np.einsum("nt,ntw->nw", weights, vectors), weights


@wrong("attend", "exp(0) is 1")
def scores_times_mask(vectors, mask, query):
    return pooled(softmax(vectors @ query * mask), vectors)


@wrong("attend", "after the softmax")
def masked_too_late(vectors, mask, query):
    return pooled(softmax(vectors @ query) * mask, vectors)


@wrong("attend", "across the reviews")
def down_the_batch(vectors, mask, query):
    return pooled(softmax(np.where(mask, vectors @ query, -np.inf), axis=0), vectors)


@wrong("attend", "overflows")
def plain_exp(vectors, mask, query):
    raised = np.exp(vectors @ query) * mask
    return pooled(raised / raised.sum(axis=1, keepdims=True), vectors)


@wrong("attend", "each review's own")
def one_maximum_for_the_batch(vectors, mask, query):
    raised = np.exp(vectors @ query - np.max(vectors @ query)) * mask
    return pooled(raised / raised.sum(axis=1, keepdims=True), vectors)


@wrong("attend", "weights came first")
def swapped(vectors, mask, query):
    return reference(vectors, mask, query)[::-1]


@right("attend")
def review_by_review(vectors, mask, query):
    weights = np.zeros(mask.shape)
    for row in range(len(mask)):
        weights[row, mask[row]] = softmax(vectors[row, mask[row]] @ query, axis=0)
    return list(pooled(weights, vectors))


@right("attend")
def large_negative_number(vectors, mask, query):
    return pooled(softmax(vectors @ query - 1e9 * ~mask), vectors)


@wrong("AttentionPool", "no weight that Keras knows")
class QueryIsAnArray(reference):
    def build(self, input_shape):
        self.query = ops.zeros(input_shape[-1:])


@wrong("AttentionPool", "does not start at 0")
class RandomQuery(reference):
    def build(self, input_shape):
        self.query = self.add_weight(shape=input_shape[-1:])


@wrong("AttentionPool", "as if there were no mask")
class MaskIgnored(reference):
    def weigh(self, vectors, mask):
        return ops.softmax(ops.sum(vectors * self.query, axis=-1))


@wrong("AttentionPool", "already sum to 1")
class Averaged(reference):
    def call(self, vectors, mask=None):
        return ops.mean(self.weigh(vectors, mask)[..., None] * vectors, axis=1)


@wrong("AttentionPool", "not inside a model")
class InNumpy(reference):
    def weigh(self, vectors, mask):
        return ops.array(attend(np.array(vectors), np.array(mask), self.query.numpy())[1])


@wrong("AttentionPool", "not inside a model")
class ReadsTheSizes(reference):
    def call(self, vectors, mask=None):
        n, length, _ = vectors.shape
        return ops.sum(ops.reshape(self.weigh(vectors, mask), (n, length, 1)) * vectors, axis=1)


@wrong("AttentionPool", "No gradient reaches the query")
class GradientStopped(reference):
    def weigh(self, vectors, mask):
        return ops.stop_gradient(super().weigh(vectors, mask))


@wrong("AttentionPool", "overflows")
class PlainExp(reference):
    def weigh(self, vectors, mask):
        raised = ops.exp(ops.sum(vectors * self.query, axis=2)) * ops.cast(mask, "float32")
        return raised / ops.sum(raised, axis=1, keepdims=True)


@right("AttentionPool")
class WithADenseLayer(reference):
    def build(self, input_shape):
        self.score = layers.Dense(1, use_bias=False, kernel_initializer="zeros")

    def weigh(self, vectors, mask):
        return ops.softmax(self.score(vectors)[..., 0] - 1e9 * (1 - ops.cast(mask, "float32")))


@right("AttentionPool")
class InTensorFlow(reference):
    def build(self, input_shape):
        self.q = self.add_weight(name="q", shape=(input_shape[2], 1), initializer="zeros")

    def weigh(self, vectors, mask):
        return tf.nn.softmax(tf.where(mask, tf.squeeze(vectors @ self.q, 2), -1e30))

    def call(self, vectors, mask=None):
        return tf.einsum("nt,ntw->nw", self.weigh(vectors, mask), vectors)


@right("AttentionPool")
class WithMatmul(reference):
    def weigh(self, vectors, mask):
        return ops.softmax(ops.where(mask, ops.matmul(vectors, self.query), -1e9), axis=1)


def classifier(vocabulary, width, pool, mask_zero=True, last="sigmoid"):
    lookup = layers.Embedding(vocabulary, width, mask_zero=mask_zero)
    return keras.Sequential([keras.Input((None,)), lookup, pool, layers.Dense(1, last)])


@wrong("build_model", "no mask reaches")
def no_mask(vocabulary, width, pool):
    return classifier(vocabulary, width, pool, mask_zero=False)


@wrong("build_model", "has no activation")
def raw_score(vocabulary, width, pool):
    return classifier(vocabulary, width, pool, last=None)


@wrong("build_model", "any length")
def fixed_length(vocabulary, width, pool):
    ids = keras.Input((200,))
    summary = pool(layers.Embedding(vocabulary, width, mask_zero=True)(ids))
    return keras.Model(ids, layers.Dense(1, "sigmoid")(summary))


@wrong("build_model", "does not use the layer")
def own_pool(vocabulary, width, pool):
    return classifier(vocabulary, width, layers.GlobalAveragePooling1D())


@wrong("build_model", "have the shapes")
def fixed_sizes(vocabulary, width, pool):
    return classifier(10000, 16, pool)


@right("build_model")
def functional_with_its_own_mask(vocabulary, width, pool):
    ids = keras.Input((None,), dtype="int32")
    summary = pool(layers.Embedding(vocabulary, width)(ids), mask=ops.not_equal(ids, 0))
    model = keras.Model(ids, layers.Activation("sigmoid")(layers.Dense(1)(summary)))
    model.compile("adam", "binary_crossentropy")
    return model


@right("build_model")
def no_input_layer(vocabulary, width, pool):
    lookup = layers.Embedding(vocabulary, width, mask_zero=True)
    return keras.Sequential([lookup, pool, layers.Dense(1, "sigmoid")])


@wrong("train", "never trained")
def only_compiled(model, ids, labels):
    model.compile("adam", "binary_crossentropy")


@wrong("train", "no lower for right answers")
def loss_for_many_classes(model, ids, labels):
    model.compile("adam", "categorical_crossentropy")
    model.fit(ids, labels, epochs=2, batch_size=128, verbose=0)


@wrong("train", "must call `compile")
def not_compiled(model, ids, labels):
    model.fit(ids, labels, epochs=2, batch_size=128, verbose=0)


@wrong("train", "expected at least 70%", training=True)
def plain_sgd(model, ids, labels):
    model.compile("sgd", "binary_crossentropy")
    model.fit(ids, labels, epochs=2, batch_size=128, verbose=0)


@wrong("train", "over the budget", training=True)
def five_epochs(model, ids, labels):
    model.compile("adam", "binary_crossentropy")
    model.fit(ids, labels, epochs=5, batch_size=256, verbose=0)


@right("train")
def all_the_defaults(model, ids, labels):
    model.compile("adam", "binary_crossentropy", metrics=["accuracy"])
    return model.fit(ids, labels, epochs=4, verbose=0)


@right("train")
def stopped_early(model, ids, labels):
    model.compile(keras.optimizers.Adam(0.005), keras.losses.BinaryCrossentropy())
    stop = keras.callbacks.EarlyStopping(restore_best_weights=True)
    held = ids[18000:], labels[18000:]
    model.fit(ids[:18000], labels[:18000], 128, 4, 0, [stop], validation_data=held)


@wrong("zero_query", "always sums to 1")
def zeros():
    return "a"


@wrong("zero_query", "equal shares")
def first_word():
    return "c"


@right("zero_query")
def capital():
    return "B"


@wrong("word_order", "No neighbour")
def negation():
    return "a"


@wrong("word_order", "where in the review")
def last_word():
    return "b"


@right("word_order")
def bracket():
    return "c)"


@wrong("closest_pair", "what a word means")
def synonyms():
    return "b"


@wrong("closest_pair", "opposite directions")
def opposites():
    return "c"


@right("closest_pair")
def brackets():
    return "(a)"


@wrong("what_attention_buys", "can ignore")
def much_better():
    return "a"


@wrong("what_attention_buys", "16 weights")
def much_worse():
    return "b"


@right("what_attention_buys")
def full_stop():
    return "C."
