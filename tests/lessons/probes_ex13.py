"""Code that the embeddings checks run in the worker."""

import numpy as np

from nncourse import datasets

VOCABULARY, WIDTH, LENGTH = 10000, 16, 200


def padded(name, length=LENGTH, rows=slice(None)):
    """Ids (n, length) and labels, without the lists of `load_imdb`, which take far more memory."""
    part = datasets.arrays(name)
    ends, lengths = part["lengths"].cumsum(dtype=int)[rows, None], part["lengths"][rows, None]
    places = ends - np.minimum(lengths, length) + np.arange(length)
    ids = np.where(places < ends, part["ids"].take(places, mode="clip"), 0)
    ids = np.where(ids < VOCABULARY, ids, datasets.UNKNOWN_WORD)
    return ids.astype(int), part["y"][rows].astype(int)


def part_of(pair, index):
    return pair[index]


def is_layer(value):
    import keras

    return isinstance(value, keras.layers.Layer)


def _tensors(vectors, mask):
    from keras import ops

    return ops.convert_to_tensor(vectors, "float32"), ops.convert_to_tensor(mask)


def summaries(layer, vectors, mask):
    vectors, mask = _tensors(vectors, mask)
    return layer(vectors, mask=mask)


def attention(layer, vectors, mask):
    return layer.weigh(*_tensors(vectors, mask))


def trainable_count(layer):
    return len(layer.trainable_weights)


def as_in_training(layer, ids, table, upstream):
    """After an Embedding, in a graph: the gradients for the table and the query, or the error."""
    import keras
    import tensorflow as tf

    @tf.function(input_signature=[tf.TensorSpec((None, None), "int32")], autograph=False)
    def gradients(ids):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(model(ids, training=True) * upstream.astype("float32"))
        weights = [weight.value for weight in model.trainable_weights]
        found = tape.gradient(loss, weights, unconnected_gradients="zero")
        return [tf.convert_to_tensor(gradient) for gradient in found]

    lookup = keras.layers.Embedding(*table.shape, mask_zero=True, weights=[table])
    try:
        model = keras.Sequential([keras.Input((None,), dtype="int32"), lookup, layer])
        return gradients(ids.astype("int32"))
    except (AttributeError, NotImplementedError, RuntimeError, TypeError, ValueError) as error:
        return _gist(error)


def _gist(error):
    """Keras wraps an error in paragraphs of its own, and sets the original in bold."""
    bold = str(error).rpartition("\x1b[1m")[2].partition("\x1b[0m")[0]
    return bold.strip().partition("\n")[0][:200]


def watched_mean():
    """A pool that notes whether it is used."""
    import keras

    class Mean(keras.layers.GlobalAveragePooling1D):
        was_used = False

        def call(self, inputs, mask=None):
            self.was_used = True
            return super().call(inputs, mask)

    return Mean()


def attention_model(width):
    """The lesson's classifier from stock layers, so that `train` needs no other task."""
    import keras
    from keras import layers

    ids = keras.Input((None,))
    vectors = layers.Embedding(VOCABULARY, width)(ids)
    scores = layers.Dense(1, use_bias=False, kernel_initializer="zeros")(vectors)
    weights = layers.Softmax()(scores[:, :, 0], mask=keras.ops.not_equal(ids, 0))
    summary = keras.ops.einsum("nt,ntw->nw", weights, vectors)
    return keras.Model(ids, layers.Dense(1, "sigmoid")(summary))
