"""Wrong and unusual answers for the Boston lesson."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "build_model: model.compile(optimizer='rmsprop', loss='mse', metrics=['mae']) -> "
    "model.compile(loss='mse', metrics=['mae'])": "RMSprop is Keras's default.",
    "cross_validate: model.compile(model.optimizer, model.loss, metrics=['mae']) -> pass": (
        "The solution's own model already spells its metric this way."
    ),
    "cross_validate: model.compile(model.optimizer, model.loss, metrics=['mae']) -> "
    "model.compile(model.optimizer, model.loss)": "Given no metrics, Keras keeps the earlier ones.",
    "best_epoch: np.mean -> np.sum": "The sum is lowest where the mean is.",
}


def scale(table, basis, axis=0):
    deviation = basis.std(axis=axis, keepdims=True)
    return (table - basis.mean(axis=axis, keepdims=True)) / (deviation + 1e-9)


def network(last=None, loss="mse", metric="mae", extra=()):
    hidden = [layers.Dense(64, "relu"), *extra, layers.Dense(64, "relu")]
    model = keras.Sequential([*hidden, layers.Dense(1, last)])
    model.compile("rmsprop", loss, metrics=[metric])
    return model


def folds_of(x, y, k):
    for train, held in k_fold_indices(len(x), k):
        x_train, x_val = standardize(x[train], x[held])
        yield x_train, y[train], x_val, y[held]


def curve(x, y, x_val, y_val, epochs, key="val_mae", model=None):
    model = model or build_model(x.shape[1])
    return model.fit(x, y, 16, epochs, verbose=0, validation_data=(x_val, y_val)).history[key]


@wrong("standardize", "their own mean")
def scaled_by_its_own_rows(train, test):
    return scale(train, train), scale(test, test)


@wrong("standardize", "both tables together")
def pooled(train, test):
    both = np.vstack([train, test])
    return scale(train, both), scale(test, both)


@wrong("standardize", "wrong axis")
def by_row(train, test):
    return scale(train, train, 1), scale(test, test, 1)


@wrong("standardize", "whole table")
def no_axis(train, test):
    return scale(train, train, None), scale(test, train, None)


@wrong("standardize", "changed an argument")
def in_place(train, test):
    train[:], test[:] = reference(train, test)
    return train, test


@wrong("standardize", "after scaling")
def statistics_of_the_scaled_table(train, test):
    train = scale(train, train)
    return train, scale(test, train)


@wrong("standardize", "constant")
def divides_by_zero(train, test):
    return tuple((table - train.mean(0)) / train.std(0) for table in (train, test))


@wrong("standardize", "deviation 1")
def small_deviations_raised_to_1(train, test):
    return tuple((table - train.mean(0)) / np.maximum(train.std(0), 1) for table in (train, test))


@right("standardize")
def sample_deviation_and_epsilon(train, test):
    mean, deviation = train.mean(0), train.std(0, ddof=1) + 1e-7
    return [((table - mean) / deviation).astype("float32") for table in (train, test)]


@right("standardize")
def in_place_on_copies(train, test):
    tables = train.copy(), test.copy()
    for table in tables:
        table -= train.mean(axis=0)
        table /= np.sqrt(train.var(axis=0) + 1e-5)
    return tables


@right("standardize")
def column_by_column(train, test):
    results = np.zeros(train.shape), np.zeros(test.shape)
    for j, column in enumerate(train.T):
        if column.std() > 0:
            for result, table in zip(results, (train, test)):
                result[:, j] = (table[:, j] - column.mean()) / column.std()
    return results


@wrong("build_model", "squashes")
def sigmoid_output(n_features):
    return network(last="sigmoid")


@wrong("build_model", "squashes")
def relu_output(n_features):
    return network(last="relu")


@wrong("build_model", "mean absolute error")
def accuracy_as_the_metric(n_features):
    return network(metric="accuracy")


@wrong("build_model", "expected mean squared error")
def loss_and_metric_swapped(n_features):
    return network(loss="mae", metric="mse")


@wrong("build_model", "input shape")
def thirteen_columns(n_features):
    return reference(13)


@wrong("build_model", "dropout")
def with_dropout(n_features):
    return network(extra=[layers.Dropout(0.2)])


@right("build_model")
def unbuilt(n_features):
    return network(loss="mean_squared_error", metric="mean_absolute_error")


@right("build_model")
def functional_with_adam(n_features):
    a = inputs = keras.Input((n_features,))
    for _ in range(2):
        a = layers.Activation("relu")(layers.Dense(64)(a))
    model = keras.Model(inputs, layers.Dense(1, "linear")(a))
    metrics = ["mse", keras.metrics.MeanAbsoluteError(name="dollars")]
    model.compile(keras.optimizers.Adam(), keras.losses.MeanSquaredError(), metrics=metrics)
    return model


@wrong("k_fold_indices", "remainder")
def remainder_dropped(n, k):
    return reference(n - n % k, k)


@wrong("k_fold_indices", "differ by one")
def remainder_in_the_last_fold(n, k):
    folds = np.split(np.arange(n), np.arange(1, k) * (n // k))
    return [(np.setdiff1d(np.arange(n), fold), fold) for fold in folds]


@wrong("k_fold_indices", "overlap")
def shuffled_for_each_fold(n, k):
    orders = [np.random.permutation(n) for _ in range(k)]
    return [(order[n // k :], order[: n // k]) for order in orders]


@wrong("k_fold_indices", "both trains and validates")
def all_rows_train(n, k):
    return [(np.arange(n), held) for _, held in reference(n, k)]


@wrong("k_fold_indices", "wrong way round")
def pairs_reversed(n, k):
    return [pair[::-1] for pair in reference(n, k)]


@wrong("k_fold_indices", "expected integers")
def floats_from_an_empty_list(n, k):
    return [(np.concatenate([[], train]), held) for train, held in reference(n, k)]


@right("k_fold_indices")
def shuffled_and_dealt_into_lists(n, k):
    order = np.random.default_rng().permutation(n).tolist()
    return [([i for i in order if i not in order[j::k]], order[j::k]) for j in range(k)]


@wrong("cross_validate", "reused across the folds")
def one_model(x, y, k, epochs):
    model = build_model(x.shape[1])
    return np.array([curve(*fold, epochs, model=model) for fold in folds_of(x, y, k)])


@wrong("cross_validate", "new weights")
def weights_carried_over(x, y, k, epochs):
    curves, weights = [], build_model(x.shape[1]).get_weights()
    for fold in folds_of(x, y, k):
        model = build_model(x.shape[1])
        model.set_weights(weights)
        curves.append(curve(*fold, epochs, model=model))
        weights = model.get_weights()
    return curves


@wrong("cross_validate", "mean over the folds fell", training=True)
def weights_reset_at_every_epoch(x, y, k, epochs):
    curves = np.zeros((k, epochs))
    for number, fold in enumerate(folds_of(x, y, k)):
        model = build_model(x.shape[1])
        start = model.get_weights()
        for epoch in range(epochs):
            model.set_weights(start)
            curves[number, epoch] = curve(*fold, 1, model=model)[0]
    return curves


@wrong("cross_validate", "before it was cut")
def standardized_once(x, y, k, epochs):
    x, _ = standardize(x, x)
    folds = k_fold_indices(len(x), k)
    return np.array([curve(x[a], y[a], x[b], y[b], epochs) for a, b in folds])


@wrong("cross_validate", "not standardized")
def left_raw(x, y, k, epochs):
    folds = k_fold_indices(len(x), k)
    return np.array([curve(x[a], y[a], x[b], y[b], epochs) for a, b in folds])


@wrong("cross_validate", "their own mean")
def validation_by_its_own(x, y, k, epochs):
    folds = folds_of(x, y, k)
    return np.array([curve(a, b, scale(c, c), d, epochs) for a, b, c, d in folds])


@wrong("cross_validate", "their own targets")
def targets_reversed(x, y, k, epochs):
    return np.array([curve(a, b[::-1], c, d, epochs) for a, b, c, d in folds_of(x, y, k)])


@wrong("cross_validate", "both trains and validates")
def validates_on_the_training_rows(x, y, k, epochs):
    return np.array([curve(a, b, a, b, epochs) for a, b, _, _ in folds_of(x, y, k)])


@wrong("cross_validate", "training rows")
def training_mae(x, y, k, epochs):
    return np.array([curve(*fold, epochs, "mae") for fold in folds_of(x, y, k)])


@wrong("cross_validate", "squared error")
def validation_loss(x, y, k, epochs):
    return np.array([curve(*fold, epochs, "val_loss") for fold in folds_of(x, y, k)])


@wrong("cross_validate", "keys copy the spelling")
def old_key(x, y, k, epochs):
    return [curve(*fold, epochs, "val_mean_absolute_error") for fold in folds_of(x, y, k)]


@wrong("cross_validate", "a row for each fold")
def averaged(x, y, k, epochs):
    return reference(x, y, k, epochs).mean(axis=0)


@wrong("cross_validate", "No model was trained")
def made_up(x, y, k, epochs):
    return np.tile(2.3 + 20 / np.arange(1, epochs + 1) ** 2, (k, 1))


@right("cross_validate")
def from_tf_data(x, y, k, epochs):
    curves = []
    for a, b, c, d in folds_of(x, y, k):
        rows = tf.data.Dataset.from_tensor_slices((a, b)).shuffle(500).batch(16)
        held = tf.data.Dataset.from_tensor_slices((c, d)).batch(64)
        history = build_model(x.shape[1]).fit(rows, epochs=epochs, validation_data=held)
        curves.append(history.history["val_mae"])
    return curves


@right("cross_validate")
def one_epoch_at_a_time_by_hand(x, y, k, epochs):
    curves = np.zeros((k, epochs))
    for fold, (a, b, c, d) in enumerate(folds_of(x, y, k)):
        keras.backend.clear_session()
        model = build_model(x.shape[1])
        for epoch in range(epochs):
            model.fit(a, b[:, None], batch_size=16, verbose=0)
            curves[fold, epoch] = np.abs(model(c).numpy().ravel() - d).mean()
    return curves


@wrong("smooth", "swapped")
def factor_weighs_the_present(values, factor):
    return reference(values, 1 - factor)


@wrong("smooth", "starts from 0")
def from_zero(values, factor):
    return reference(np.append(0, values), factor)[1:]


@wrong("smooth", "previous raw value")
def mixes_raw_values(values, factor):
    return np.append(values[0], factor * values[:-1] + (1 - factor) * values[1:])


@wrong("smooth", "fractions were lost")
def stored_as_integers(values, factor):
    return reference(values, factor).astype(int)


@right("smooth")
def accumulated(values, factor):
    from itertools import accumulate

    return list(accumulate(values, lambda past, now: now + factor * (past - now)))


@wrong("best_epoch", "off by one")
def from_epoch_0(histories):
    return histories.mean(axis=0).argmin()


@wrong("best_epoch", "wrong axis")
def best_fold(histories):
    return histories.mean(axis=1).argmin() + 1


@wrong("best_epoch", "one fold")
def lowest_single_value(histories):
    return histories.min(axis=0).argmin() + 1


@wrong("best_epoch", "earliest")
def latest_on_a_tie(histories):
    return histories.shape[1] - histories.mean(axis=0)[::-1].argmin()


@right("best_epoch")
def plain_python(histories):
    totals = [sum(column) for column in zip(*histories)]
    return totals.index(min(totals)) + 1


@wrong("train_final", "expected all")
def sets_rows_aside(x, y, epochs):
    model = build_model(x.shape[1])
    model.fit(x, y, 16, epochs, validation_split=0.2)
    return model


@wrong("train_final", "Return the model itself")
def returns_the_history(x, y, epochs):
    return build_model(x.shape[1]).fit(x, y, 16, epochs)


@wrong("train_final", "another model")
def returns_an_untrained_model(x, y, epochs):
    reference(x, y, epochs)
    return build_model(x.shape[1])


@wrong("train_final", "already been trained")
def keeps_its_model(x, y, epochs, kept={}):
    model = kept.setdefault(x.shape[1], build_model(x.shape[1]))
    model.fit(x, y, 16, epochs)
    return model


@wrong("train_final", "epochs; expected")
def epochs_hard_coded(x, y, epochs):
    return reference(x, y, 80)


@wrong("train_final", "test MAE", training=True)
def worst_weights_restored(x, y, epochs):
    model = build_model(x.shape[1])
    keep = keras.callbacks.EarlyStopping("loss", 0, epochs, mode="max", restore_best_weights=True)
    model.fit(x, y, 16, epochs, callbacks=[keep])
    return model


@wrong("train_final", "learning rate")
def rate_decays_to_nothing(x, y, epochs):
    model = build_model(x.shape[1])
    decay = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate * 0.7)
    model.fit(x, y, 16, epochs, callbacks=[decay])
    return model


@right("train_final")
def shuffles_and_loops(x, y, epochs):
    model = build_model(x.shape[-1])
    for _ in range(epochs):
        order = np.random.permutation(len(x))
        model.fit(x[order].astype("float32"), y[order], batch_size=16, shuffle=False)
    return model


def measured_by_hand(x, y, k, epochs, flatten, ddof):
    curves = np.zeros((k, epochs))
    for curve, (train, held) in zip(curves, k_fold_indices(len(x), k)):
        scaled = (x - x[train].mean(0)) / (x[train].std(0, ddof=ddof) + 1e-7)
        model = build_model(x.shape[1])
        for epoch in range(epochs):
            model.fit(scaled[train], y[train], batch_size=16, verbose=0)
            curve[epoch] = np.abs(flatten(model(scaled[held])) - y[held]).mean()
    return curves


@wrong("cross_validate", "broadcast")
def column_minus_vector(x, y, k, epochs):
    return measured_by_hand(x, y, k, epochs, np.array, 0)


@right("cross_validate")
def by_hand_with_the_sample_deviation(x, y, k, epochs):
    return measured_by_hand(x, y, k, epochs, np.ravel, 1)


@wrong("standardize", "nan or inf")
def infinity_made_merely_huge(train, test):
    return tuple(np.nan_to_num((part - train.mean(0)) / train.std(0)) for part in (train, test))


@wrong("after_300_epochs", "little more to teach")
def keeps_falling():
    return "a"


@wrong("after_300_epochs", "costs little")
def climbs_steeply():
    return "b"


@right("after_300_epochs")
def as_a_capital():
    return "C"


@wrong("without_standardizing", "has to find them")
def scale_is_free():
    return "a"


@wrong("without_standardizing", "steps stay small")
def overflows():
    return "c"


@right("without_standardizing")
def with_its_bracket():
    return "b)"


@wrong("gap_between_folds", "different 101 districts")
def folds_agree():
    return "b"


@wrong("gap_between_folds", "same table")
def folds_unrelated():
    return "c"


@right("gap_between_folds")
def in_brackets():
    return "(a)"
