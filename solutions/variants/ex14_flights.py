"""Wrong and unusual answers for the flights lesson."""

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from keras import layers

from nncourse.authoring.variants import right, wrong

HARMLESS = {}


@wrong("baseline", "holds nan")
def unseen_left_empty(train, flights, column):
    return flights[column].map(train.groupby(column)["late"].mean())


@wrong("baseline", "no promise")
def unseen_never_late(train, flights, column):
    return flights[column].map(train.groupby(column)["late"].mean()).fillna(0)


@wrong("baseline", "differ in size")
def mean_of_means(train, flights, column):
    shares = train.groupby(column)["late"].mean()
    return flights[column].map(shares).fillna(shares.mean())


@wrong("baseline", "one number for each value")
def only_the_lookup(train, flights, column):
    return train.groupby(column)["late"].mean()


@wrong("baseline", "has been changed")
def adds_a_column(train, flights, column):
    flights["share"] = reference(train, flights, column)
    return flights["share"]


@right("baseline")
def masks_in_a_loop(train, flights, column):
    groups = [train[train[column] == value] for value in flights[column]]
    return [(group if len(group) else train)["late"].mean() for group in groups]


@right("baseline")
def merged_series(train, flights, column):
    shares = train.groupby(column, as_index=False)["late"].mean()
    return flights.merge(shares, how="left", on=column)["late"].fillna(train.late.mean())


@wrong("accuracy_and_recall", "precision")
def precision_for_recall(probabilities, late, threshold):
    warned = probabilities >= threshold
    return np.mean(warned == late), late[warned].mean()


@wrong("accuracy_and_recall", "equal to the threshold")
def strictly_above(probabilities, late, threshold):
    return reference(probabilities, late, threshold + 1e-9)


@wrong("accuracy_and_recall", "threshold that is given")
def always_a_half(probabilities, late, threshold):
    return reference(probabilities, late, 0.5)


@right("accuracy_and_recall")
def by_counting(probabilities, late, threshold):
    hits = [int(p >= threshold) == y for p, y in zip(probabilities, late)]
    return [sum(hits) / len(hits), np.dot(hits, late) / sum(late)]


@wrong("auc", "tie counted as wrong")
def ties_lost(scores, late):
    return np.mean(scores[late == 1][:, None] > scores[late == 0])


@wrong("auc", "tie counted as right")
def ties_won(scores, late):
    return np.mean(scores[late == 1][:, None] >= scores[late == 0])


@wrong("auc", "scores lower")
def backwards(scores, late):
    return reference(scores, 1 - late)


@right("auc")
def two_loops(scores, late):
    pairs = [np.sign(a - b) for a in scores[late == 1] for b in scores[late == 0]]
    return (sum(pairs) / len(pairs) + 1) / 2


@wrong("encode_category", "Take them from `train`")
def dummies_of_the_new_table(train, flights, column):
    return pd.get_dummies(flights[column])


@wrong("encode_category", "no weights for")
def values_of_both_tables(train, flights, column):
    return pd.get_dummies(pd.concat([train[column], flights[column]])).iloc[len(train) :]


@wrong("encode_category", "Sort them")
def unsorted(train, flights, column):
    return np.column_stack([flights[column] == value for value in train[column].unique()])


@wrong("encode_category", "expected zeros")
def unseen_becomes_the_last(train, flights, column):
    known = pd.Index(sorted(set(train[column])))
    return np.eye(len(known))[known.get_indexer(flights[column])]


@right("encode_category")
def reindexed_dummies(train, flights, column):
    known = sorted(set(train[column]))
    return pd.get_dummies(flights[column]).reindex(columns=known, fill_value=False)


@wrong("encode_number", "its own mean")
def scaled_by_itself(train, flights, column):
    return reference(flights, flights, column)


@wrong("encode_number", "filled before scaling")
def zero_before_scaling(train, flights, column):
    scaled = reference(train, flights.fillna(0), column)[:, 0]
    return np.column_stack([scaled, flights[column].isna()])


@wrong("encode_number", "No gap is marked")
def marked_after_filling(train, flights, column):
    return reference(train, flights.fillna(train[column].mean()), column)


@wrong("encode_number", "holds nan")
def mean_of_an_array_with_gaps(train, flights, column):
    known, values = train[column].to_numpy(), flights[column].to_numpy()
    scaled = np.where(np.isnan(values), 0, (values - known.mean()) / known.std())
    return np.column_stack([scaled, np.isnan(values)])


@right("encode_number")
def numpy_in_float32(train, flights, column):
    known, values = train[column].to_numpy("float32"), flights[column].to_numpy("float32")
    scaled = np.nan_to_num((values - np.nanmean(known)) / np.nanstd(known))
    return np.stack([scaled, np.isnan(values)], axis=1)


MEASURED = ["day", *NUMBERS, *WEATHER]
TEXT = ["weekday", "carrier", "origin"]


def encoder(train, numbers=("month", *MEASURED), categories=TEXT):
    def encode(flights):
        parts = [encode_number(train, flights, column) for column in numbers]
        parts += [encode_category(train, flights, column) for column in categories]
        return np.hstack(parts).astype("float32")

    return encode


def network(*units, dropout=0, rate=0.003, last="sigmoid"):
    model = keras.Sequential()
    for count in units:
        model.add(layers.Dense(count, "relu"))
        if dropout:
            model.add(layers.Dropout(dropout))
    model.add(layers.Dense(1, last))
    loss = keras.losses.BinaryCrossentropy(from_logits=last is None)
    model.compile(keras.optimizers.Adam(rate), loss)
    return model


def fitted(train, encode, model, epochs=1, batch_size=256, **options):
    model.fit(encode(train), train["late"].to_numpy(), batch_size, epochs, verbose=0, **options)
    return lambda flights: np.array(model(encode(flights)))[:, 0]


def quick(train):
    return fitted(train, encoder(train), network(rate=0.02))


# Sound designs. One that stops at a lower tier is told what the next one needs.


@wrong("solve", "tier 1 needs", training=True)
def time_of_day_alone(train):
    return fitted(train, encoder(train, ["sched_dep_time"], []), network(16, rate=0.01), 3)


@wrong("solve", "tier 2 needs", training=True)
def logistic_regression(train):
    return fitted(train, encoder(train), network(rate=0.01), 5)


@wrong("solve", "tier 3 needs", training=True)
def first_attempt(train):
    encode = encoder(train, categories=[*TEXT, "dest"])
    return fitted(train, encode, network(64, 32, rate=0.001), 8, 128)


@wrong("solve", "tier 3 needs", training=True)
def scikit_learn_encodes_and_classes_are_weighted(train):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["month", *MEASURED]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), TEXT),
    ).fit(train.drop(columns="late"))
    model = network(64, rate=0.005)
    return fitted(train, columns.transform, model, 8, 512, class_weight={0: 1, 1: 5})


@wrong("solve", "tier 2 needs", training=True)
def normalization_layer_and_tf_data(train):
    def encode(flights):
        return flights[MEASURED].fillna(train[MEASURED].median()).to_numpy("float32")

    scale = layers.Normalization()
    scale.adapt(encode(train))
    model = keras.Sequential([scale, layers.Dense(1, "sigmoid")])
    model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy")
    rows = tf.data.Dataset.from_tensor_slices((encode(train), train["late"])).batch(500)
    model.fit(rows, epochs=4, verbose=0)
    return lambda flights: model.predict(encode(flights), batch_size=1000)[:, 0].tolist()


@right("solve")
def ensemble_with_no_date_input(train):
    encode = encoder(train, MEASURED, CATEGORIES)
    members = [fitted(train, encode, network(96, 32, dropout=0.1), 14) for _ in range(3)]
    return lambda flights: np.mean([member(flights) for member in members], axis=0)


@right("solve")
def early_stopping_and_a_checkpoint(train):
    encode = encoder(dated(train), MEASURED, [*CATEGORIES, "date"])
    callbacks = [
        keras.callbacks.EarlyStopping(patience=3),
        keras.callbacks.ModelCheckpoint("best.keras", save_best_only=True),
    ]
    model = network(32, dropout=0.3, rate=0.01)
    fitted(dated(train), encode, model, 200, 1024, validation_split=0.1, callbacks=callbacks)
    best = keras.models.load_model("best.keras")
    return lambda flights: best.predict(encode(dated(flights)), batch_size=1000).ravel()


@right("solve")
def embedded_dates_logits_and_a_class(train):
    late = train.pop("late")
    encode = encoder(train, MEASURED, CATEGORIES)

    def both(flights):
        return [encode(flights), (flights["month"] * 31 + flights["day"]).to_numpy()]

    row, date = keras.Input((encode(train).shape[1],)), keras.Input((), dtype="int32")
    joined = layers.Concatenate()([row, layers.Embedding(13 * 31 + 1, 8)(date)])
    hidden = layers.Dropout(0.3)(layers.BatchNormalization()(layers.Dense(64, "relu")(joined)))
    model = keras.Model([row, date], layers.Dense(1)(hidden))
    model.compile(keras.optimizers.Adam(0.003), keras.losses.BinaryCrossentropy(from_logits=True))
    model.fit(both(train), late, epochs=8, batch_size=512, verbose=0)

    class Predictor:
        def __call__(self, flights):
            return pd.Series(np.ravel(keras.ops.sigmoid(model(both(flights)))), flights.index)

    return Predictor()


# Designs that break the contract.


@wrong("solve", "same probability", training=True)
def constant(train):
    quick(train)
    return lambda flights: np.full(len(flights), train["late"].mean())


@wrong("solve", "No Keras model was trained", training=True)
def only_the_baseline(train):
    return lambda flights: baseline(train, flights, "carrier")


@wrong("solve", "parameters, over the budget", training=True)
def too_large_together(train):
    for _ in range(2):
        predict = fitted(train.iloc[:500], encoder(train), network(1000))
    return predict


@wrong("solve", "rows, over the budget", training=True)
def too_many_epochs(train):
    return fitted(train, encoder(train, ["distance"], []), network(), 51, 8000)


@wrong("solve", "nan unless `dep_delay` is given", training=True)
def leak_gives_nan(train):
    return fitted(train, lambda flights: flights[["dep_delay"]].to_numpy() / 40, network())


@wrong("solve", "It is a leak", training=True)
def leak_gives_nan_to_relu(train):
    return fitted(train, lambda flights: flights[["dep_delay"]].to_numpy() / 40, network(16))


@wrong("solve", "depend on `dep_delay`", training=True)
def leak_with_the_gap_filled(train):
    return fitted(train, encoder(train, [*MEASURED, "dep_delay"]), network(32), 2)


@wrong("solve", "fails unless `dep_delay` is given", training=True)
def leak_with_the_gaps_dropped(train):
    predict = fitted(train, encoder(train, ["dep_delay"]), network())
    return lambda flights: predict(flights.dropna(subset="dep_delay"))


@wrong("solve", "label is among the inputs", training=True)
def label_as_an_input(train):
    columns = ["late", "visib"]
    return fitted(train, lambda new: new.reindex(columns=columns).fillna(0).to_numpy(), network())


def logistic_by_scikit_learn(train):
    from sklearn.linear_model import LogisticRegression

    encode = encoder(train)
    model = LogisticRegression().fit(encode(train), train["late"])
    return lambda flights: model.predict_proba(encode(flights))[:, 1]


@wrong("solve", "do not come from those models", training=True)
def scikit_learn_beside_a_token_fit(train):
    quick(train.iloc[:500])
    return logistic_by_scikit_learn(train)


@wrong("solve", "something else does the ranking", training=True)
def scikit_learn_with_a_dash_of_keras(train):
    token, real = quick(train.iloc[:500]), logistic_by_scikit_learn(train)
    return lambda flights: 0.1 * token(flights) + 0.9 * real(flights)


@wrong("solve", "weights became nan", training=True)
def gaps_left_in(train):
    return fitted(train, lambda flights: flights[WEATHER].to_numpy() / 100, network(16))


@wrong("solve", "width that the model takes", training=True)
def dummies_made_afresh(train):
    return fitted(train, lambda flights: pd.get_dummies(flights["dest"]).to_numpy("f"), network())


@wrong("solve", "by themselves", training=True)
def scaled_by_the_new_flights(train):
    return fitted(train, lambda flights: encoder(flights, MEASURED, [])(flights), network())


@wrong("solve", "destination that `train` does not have", training=True)
def unseen_airline_not_foreseen(train):
    places = {name: place for place, name in enumerate(train["carrier"].unique())}

    def encode(flights):
        return np.eye(len(places))[[places[name] for name in flights["carrier"]]]

    return fitted(train, encode, network())


@wrong("solve", "looks for the column `late`", training=True)
def drops_the_label_again(train):
    predict = quick(train)
    return lambda flights: predict(flights.drop(columns="late"))


@wrong("solve", "exactly 0 or 1", training=True)
def decisions_for_probabilities(train):
    predict = quick(train)
    return lambda flights: predict(flights) > 0.3


@wrong("solve", "expected probabilities", training=True)
def logits_for_probabilities(train):
    return fitted(train, encoder(train), network(last=None))


@wrong("solve", "Take that column", training=True)
def one_column(train):
    predict = quick(train)
    return lambda flights: predict(flights)[:, None]


@wrong("solve", "a second time", training=True)
def dropout_left_on(train):
    encode, model = encoder(train), network(16, dropout=0.3)
    fitted(train, encode, model)
    return lambda flights: np.ravel(model(encode(flights), training=True))


@wrong("solve", "one argument")
def takes_both_tables(train, flights):
    return quick(train)(flights)


@wrong("solve", "the model itself", training=True)
def returns_the_model(train):
    return network()


@wrong("solve", "expected a function", training=True)
def returns_predictions(train):
    return baseline(train, train, "carrier")


@wrong("never_late", "does not count right answers")
def area_as_accuracy():
    return "b"


@right("never_late")
def capital():
    return "C"


@wrong("halved_probabilities", "only the order")
def both_halved():
    return "b"


@right("halved_probabilities")
def with_a_stop():
    return "a."


@wrong("leaning_on_the_leak", "have the leak too")
def validation_would_warn():
    return "b"


@right("leaning_on_the_leak")
def in_brackets():
    return "(d)"


@wrong("advise_the_airline", "at least 25 words")
def too_brief():
    return "It should work just as well next year."


@right("advise_the_airline")
def in_other_words():
    return (
        "Dropout helped most: without it my validation loss rose after a few epochs. I would "
        "expect less next year. My model lost several points of AUC on days that it had not seen."
    )
