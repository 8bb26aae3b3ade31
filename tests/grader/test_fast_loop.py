"""The fast loop is held equal to stock `fit`: history and weights, unshuffled."""

import os
import re
from functools import partial
from unittest import mock

import numpy as np
import pytest

from nncourse.process.launch import QUIET_TENSORFLOW

os.environ.update(QUIET_TENSORFLOW)
RNG = np.random.default_rng(0)
X, X_VAL = RNG.normal(size=(53, 6)), RNG.normal(size=(21, 6))  # 16 divides neither count
Y, Y_VAL = (X[:, 0] > 0).astype("int64"), RNG.integers(2, size=21)


@pytest.fixture(scope="module")
def keras():
    import keras

    from nncourse.worker.training import recorder

    recorder.install(True, lambda part: None)
    yield keras
    keras.Model.fit, keras.Model.predict = recorder.stock_fit, recorder.stock_predict
    keras.Model.evaluate = recorder.stock_evaluate


def network(keras, inputs=6, units=8, optimizer="rmsprop", dropout=0.0, **hidden):
    hidden = {"activation": "relu"} | hidden
    model = keras.Sequential(
        [
            keras.layers.Dense(units, **hidden),
            *([keras.layers.Dropout(dropout)] if dropout else []),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    if inputs:
        model.build((None, inputs))
    model.compile(optimizer, "binary_crossentropy", metrics=["acc", "mse"])
    return model


def compare(keras, build, *fits, x=X, y=Y, is_fast=True):
    """Run each fit both ways on twin models. Each is a function that gives fit's keywords."""
    from nncourse.worker.training import recorder

    outcomes = []
    with mock.patch.object(recorder, "stock_fit", wraps=recorder.stock_fit) as stock:
        for fit in (keras.Model.fit, stock):
            keras.utils.set_random_seed(1)
            model = build()
            usual = {"batch_size": 16, "epochs": 3, "shuffle": False, "verbose": 0}
            histories = [fit(model, x, y, **usual | options()) for options in fits]
            outcomes.append((model, histories))
    assert stock.call_count == len(fits) * (1 if is_fast else 2)
    (fast, fast_histories), (slow, slow_histories) = outcomes
    for ours, theirs in zip(fast_histories, slow_histories, strict=True):
        assert (ours.epoch, ours.params) == (theirs.epoch, theirs.params)
        assert list(ours.history) == list(theirs.history)
        for name, values in theirs.history.items():
            np.testing.assert_allclose(ours.history[name], values, rtol=1e-4, atol=1e-6)
    for ours, theirs in zip(fast.get_weights(), slow.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=2e-5)
    assert int(fast.optimizer.iterations) == int(slow.optimizer.iterations)
    return fast_histories[-1]


def validated():
    return {"validation_data": (X_VAL, Y_VAL)}


def test_validation_data_a_split_and_a_second_fit(keras):
    compare(
        keras,
        lambda: network(keras),
        validated,
        lambda: {"validation_split": 0.3, "batch_size": 7},
        lambda: validated() | {"initial_epoch": 2, "epochs": 6, "validation_freq": 2},
    )


def test_regularizers_and_dropout_on_an_unbuilt_model(keras):
    more = {"kernel_regularizer": "l1", "activity_regularizer": "l2", "dropout": 0.3}
    compare(keras, lambda: network(keras, None, optimizer="adam", **more), validated)


def test_early_stopping_and_learning_rate_callbacks(keras):
    def options():
        callbacks = [
            keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True),
            keras.callbacks.LearningRateScheduler(lambda epoch, rate: 0.1 / (epoch + 1)),
            keras.callbacks.ReduceLROnPlateau(patience=1),
        ]
        return validated() | {"epochs": 40, "callbacks": callbacks}

    assert len(compare(keras, lambda: network(keras), options).epoch) < 40


@pytest.mark.parametrize("units", [8, 200], ids=["small", "large enough to fuse its update"])
def test_rows_that_are_nearly_all_zero(keras, units, monkeypatch):
    monkeypatch.setattr("nncourse.worker.training.rows.PIECE", 9000)  # several, the last one short
    rng = np.random.default_rng(1)
    x = (rng.random((53, 1200)) < 0.02) * rng.integers(1, 4, (53, 1200), dtype="uint8")
    x[3] = x[8:16] = 0
    compare(keras, lambda: network(keras, 1200, units), lambda: {"validation_split": 0.2}, x=x)


def test_datasets(keras):
    import tensorflow as tf

    rows, held = (
        tf.data.Dataset.from_tensor_slices(pair).batch(16).prefetch(1)
        for pair in [(X, Y), (X_VAL, Y_VAL)]
    )
    fits = lambda: {"validation_data": held, "batch_size": None}, validated
    compare(keras, lambda: network(keras, None), *fits, x=rows, y=None)


def test_a_students_own_train_step(keras):
    class Doubling(keras.Sequential):
        def train_step(self, data):
            return super().train_step((2 * data[0], data[1]))

    def build():
        model = Doubling([keras.layers.Dense(1, "sigmoid")])
        model.compile("adam", "mse")
        return model

    compare(keras, build, validated)


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop", "sgd", "adagrad"])
def test_embeddings_with_a_mask_that_is_passed_by_hand(keras, optimizer):
    def build():
        ids = keras.Input((None,))
        vectors = keras.layers.Embedding(30, 4)(ids)
        weights = keras.layers.Softmax()(vectors[:, :, 0], mask=keras.ops.not_equal(ids, 0))
        summary = keras.ops.einsum("nt,ntw->nw", weights, vectors)
        model = keras.Model(ids, keras.layers.Dense(1, "sigmoid")(summary))
        model.compile(optimizer, "binary_crossentropy")
        return model

    compare(keras, build, dict, x=np.random.default_rng(2).integers(30, size=(53, 7)))


def test_a_convnet_with_batch_normalization(keras):
    def build():
        layers = keras.layers
        stack = [layers.Reshape((3, 2, 1)), layers.Conv2D(4, 2), layers.BatchNormalization()]
        model = keras.Sequential([*stack, layers.Flatten(), layers.Dense(1, "sigmoid")])
        model.compile("sgd", "binary_crossentropy")
        return model

    compare(keras, build, validated)


def test_only_models_of_one_design_share_a_graph(keras):
    from nncourse.worker.training import epoch_graph

    def relu(a):  # Keras's name, another function
        return a * a

    def late_regularizer():
        model = network(keras)
        model.layers[0].kernel_regularizer = keras.regularizers.L2(0.01)
        return model

    def with_earlier_metric(metric):
        model = network(keras)
        model.compile("adam", "mse", metrics=[metric])
        model.compile("adam", "mse")
        return model

    network(keras).fit(X, Y, verbose=0)
    traced = len(epoch_graph._graphs)
    compare(keras, lambda: network(keras), dict)
    assert len(epoch_graph._graphs) == traced
    for build in [
        lambda: network(keras, activation=relu),
        lambda: network(keras, kernel_regularizer=keras.regularizers.L2(0.01)),
        late_regularizer,
        lambda: with_earlier_metric("mae"),
        lambda: with_earlier_metric("acc"),
        lambda: network(keras, optimizer=keras.optimizers.RMSprop(rho=0.5)),
    ]:
        compare(keras, build, dict)


def test_what_is_not_covered_goes_to_stock_fit(keras):
    batches = []

    def per_batch():
        note = keras.callbacks.LambdaCallback(on_train_batch_end=lambda *_, **__: batches.append(1))
        return {"callbacks": [note]}

    fits = per_batch, lambda: {"class_weight": {0: 1.0, 1: 3.0}}
    compare(keras, lambda: network(keras), *fits, is_fast=False)
    assert len(batches) == 2 * 3 * 4


@pytest.mark.parametrize(
    "data, options",
    [((X[:, :5], Y), {}), ((X, Y[:9]), {}), ((X, np.eye(53)), {}), ((X, Y), {"nb_epoch": 2})],
    ids=["columns", "rows", "targets", "keyword"],
)
def test_errors_are_stock_errors(keras, data, options):
    from nncourse.worker.training import recorder

    errors = []
    for fit in (keras.Model.fit, recorder.stock_fit):
        with pytest.raises((ValueError, TypeError)) as caught:
            fit(network(keras), *data, verbose=0, **options)
        errors.append((caught.type, re.sub(r"_\d+", "", str(caught.value))))
    assert errors[0] == errors[1]


def test_shuffling_visits_every_row_once(keras):
    from nncourse.worker.training import fast_loop

    model = network(keras, optimizer=keras.optimizers.RMSprop(0.0))
    declined = fast_loop.declined.total()
    losses = model.fit(X, Y, 16, epochs=2, verbose=0).history["loss"]
    assert fast_loop.declined.total() == declined
    assert losses == pytest.approx([model.evaluate(X, Y, verbose=0)[0]] * 2, rel=1e-5)


def test_a_seed_repeats_the_shuffling_and_the_next_fit_has_another_order(keras):
    def losses():
        model = network(keras)
        model.set_weights(start)
        return model.fit(X, Y, 4, epochs=2, verbose=0).history["loss"]

    start = network(keras).get_weights()
    keras.utils.set_random_seed(3)
    first, second = losses(), losses()
    keras.utils.set_random_seed(3)
    assert losses() == first != second


def test_each_epoch_has_an_order_of_its_own(keras):
    from nncourse.worker.training import fast_loop

    class Noting(keras.Sequential):
        def train_step(self, data):
            first_rows.assign(keras.ops.concatenate([first_rows[1:], data[0][0, :1]]))
            return super().train_step(data)

    first_rows, declined = keras.Variable(np.zeros(8, "float32")), fast_loop.declined.total()
    model = Noting([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    rows = np.arange(1000.0)[:, None]
    model.fit(rows, rows, batch_size=1000, epochs=8, verbose=0)
    assert fast_loop.declined.total() == declined
    assert len(set(first_rows.numpy())) >= 6


def test_an_optimizer_that_another_model_has_used_is_refused_as_by_stock_fit(keras):
    from nncourse.worker.training import recorder

    for fit in (keras.Model.fit, recorder.stock_fit):
        shared = keras.optimizers.RMSprop()
        first, second = network(keras, optimizer=shared), network(keras, optimizer=shared)
        fit(first, X, Y, verbose=0)
        with pytest.raises(ValueError, match="Unknown variable"):
            fit(second, X, Y, verbose=0)


@pytest.mark.parametrize("frozen", [(False, True), (True, True), (True, False)])
@pytest.mark.parametrize("compiles_again", [False, True])
def test_a_layer_frozen_between_fits(keras, frozen, compiles_again):
    models = []

    def build():
        models.append(network(keras))
        return models[-1]

    def freeze(is_frozen):
        models[-1].layers[0].trainable = not is_frozen
        if compiles_again:
            models[-1].compile("rmsprop", "mse")
        return {}

    fits = [partial(freeze, is_frozen) for is_frozen in frozen]
    compare(keras, build, *fits)
    assert [model.layers[0].trainable for model in models] == [not frozen[-1]] * 2


def test_predictions_equal_stock_predictions(keras):
    from nncourse.worker.training import fast_loop, recorder

    model = network(keras, dropout=0.5)
    rows = RNG.normal(size=(1203, 6))
    assert fast_loop.predict(model, rows) is not None
    expected = recorder.stock_predict(model, rows, verbose=0)
    np.testing.assert_allclose(model.predict(rows), expected, rtol=1e-5, strict=True)


@pytest.mark.parametrize("metrics", [None, ["mse", "acc"]])
def test_scores_equal_those_of_stock_evaluate(keras, metrics):
    from nncourse.worker.training import fast_loop, recorder

    model = network(keras, dropout=0.5, kernel_regularizer="l2")
    model = keras.models.clone_model(model)
    model.compile("adam", "binary_crossentropy", metrics=metrics)
    assert fast_loop.evaluate(model, X, Y, 16) is not None
    assert not model.optimizer.built
    expected = recorder.stock_evaluate(model, X, Y, 16, verbose=0)
    np.testing.assert_allclose(model.evaluate(X, Y, batch_size=16), expected, 1e-5, strict=True)


def test_rows_are_read_as_they_were_when_fit_began(keras):
    from nncourse.datasets import aligned_zeros

    rows, losses = aligned_zeros(X.shape, "float32"), []
    for spoil in (lambda *_: None, lambda *_: rows.fill(0)):
        keras.utils.set_random_seed(1)
        rows[:] = X
        options = {"callbacks": [keras.callbacks.LambdaCallback(on_epoch_end=spoil)]}
        losses.append(network(keras).fit(rows, Y, epochs=2, shuffle=False, **options).history)
    assert losses[0] == losses[1]
