"""Wrong and unusual answers for the lesson on arrays."""

import numpy as np

from nncourse.authoring.variants import right, wrong

HARMLESS = {
    "noisy_copies: row + rng.normal(0, deviation, (count, len(row))) -> "
    "row - rng.normal(0, deviation, (count, len(row)))": "Normal noise is symmetric about 0.",
}


@wrong("to_fahrenheit", "added first")
def wrong_order(celsius):
    return (celsius + 32) * 1.8


@wrong("to_fahrenheit", "returned None")
def printed(celsius):
    print(celsius * 1.8 + 32)


@wrong("to_fahrenheit", "neither keeps it nor returns it")
def result_dropped(celsius):
    celsius * 1.8 + 32
    return celsius


@right("to_fahrenheit")
def ninths(celsius):
    return 32 + 9 * celsius / 5


@wrong("by_day", "swapped")
def sizes_swapped(readings, per_day):
    return readings.reshape(per_day, -1)


@wrong("by_day", "down the columns")
def swapped_and_turned(readings, per_day):
    return readings.reshape(per_day, -1).T


@wrong("by_day", "return that one")
def new_array_dropped(readings, per_day):
    readings.reshape(-1, per_day)
    return readings


@wrong("by_day", "cannot reshape")
def example_sizes(readings, per_day):
    return readings.reshape(2, 3)


@right("by_day")
def sliced_in_a_loop(readings, per_day):
    return [readings[at : at + per_day] for at in range(0, len(readings), per_day)]


@wrong("daily_range", "each hour")
def other_axis(table):
    return table.max(axis=0) - table.min(axis=0)


@wrong("daily_range", "whole table")
def no_axis(table):
    return table.max() - table.min()


@wrong("daily_range", "axis too")
def one_axis_forgotten(table):
    return table.max(axis=1) - table.min()


@right("daily_range")
def peak_to_peak(table):
    return np.ptp(table, axis=-1)


@wrong("above_usual", "whole table")
def one_mean(table):
    return table - table.mean()


@wrong("above_usual", "each day's mean")
def means_of_rows(table):
    return table - table.mean(axis=1, keepdims=True)


@wrong("above_usual", "of the days")
def means_of_rows_lying_flat(table):
    return table - table.mean(axis=1)


@wrong("above_usual", "changed an argument")
def in_place(table):
    table -= table.mean(axis=0)
    return table


@right("above_usual")
def hour_by_hour(table):
    return np.array([hour - sum(hour) / len(hour) for hour in table.T]).T


@wrong("row_shares", "Make them a column")
def axis_not_kept(counts):
    return counts / counts.sum(axis=1)


@wrong("row_shares", "column's total")
def column_totals(counts):
    return counts / counts.sum(axis=0)


@wrong("row_shares", "whole numbers")
def stored_as_integers(counts):
    result = counts.copy()
    result[:] = reference(counts)
    return result


@right("row_shares")
def turned_twice(counts):
    return (counts.T / counts.sum(1)).T


@wrong("mean_miss", "exactly right")
def still_a_square(forecasts, actual):
    return np.mean(np.abs(actual - forecasts))


@wrong("mean_miss", "cancel out")
def sign_kept(forecasts, actual):
    return (forecasts.ravel() - actual).mean()


@wrong("mean_miss", "total")
def summed(forecasts, actual):
    return np.abs(forecasts.ravel() - actual).sum()


@right("mean_miss")
def both_as_columns(forecasts, actual):
    return float(np.mean(abs(actual[:, None] - forecasts)))


@right("mean_miss")
def squeezed(forecasts, actual):
    return np.abs(forecasts.squeeze() - actual).mean()


@wrong("bills", "adds nothing up")
def star(baskets, prices):
    return baskets * prices


@wrong("bills", "are a row")
def not_transposed(baskets, prices):
    return baskets @ prices


@wrong("bills", "(shops, people)")
def shops_first(baskets, prices):
    return prices @ baskets.T


@wrong("bills", "expected")
def reshaped_for_transposed(baskets, prices):
    return baskets @ prices.reshape(prices.shape[::-1])


@right("bills")
def by_broadcasting(baskets, prices):
    return (baskets[:, None, :] * prices).sum(axis=2)


@wrong("share_between", "counts too")
def limits_left_out(values, low, high):
    return ((values > low) & (values < high)).mean()


@wrong("share_between", "one of the limits")
def upper_limit_left_out(values, low, high):
    return ((values >= low) & (values < high)).mean()


@wrong("share_between", "whole array")
def chained(values, low, high):
    return np.mean(low <= values <= high)


@wrong("share_between", "Every entry was counted")
def either_limit(values, low, high):
    return ((values >= low) | (values <= high)).mean()


@wrong("share_between", "number of rows")
def divided_by_len(values, low, high):
    return ((values >= low) & (values <= high)).sum() / len(values)


@wrong("share_between", "mean of those values")
def values_averaged(values, low, high):
    return values[(values >= low) & (values <= high)].mean()


@right("share_between")
def counted_in_a_loop(values, low, high):
    return sum(low <= value <= high for value in values.flat) / values.size


@wrong("typical_row", "and an axis")
def one_number(x, labels, wanted):
    return x[labels == wanted].mean()


@wrong("typical_row", "each picked row")
def along_the_rows(x, labels, wanted):
    return x[labels == wanted].mean(axis=1)


@wrong("typical_row", "counted as zeros")
def multiplied_by_the_mask(x, labels, wanted):
    return (x * (labels == wanted)[:, None]).mean(axis=0)


@right("typical_row")
def as_a_product(x, labels, wanted):
    mask = labels == wanted
    return mask @ x / mask.sum()


@wrong("pick_from_rows", "Pair each")
def whole_columns(table, columns):
    return table[:, columns]


@wrong("pick_from_rows", "swapped")
def columns_first(table, columns):
    return table[columns, np.arange(len(table))]


@wrong("pick_from_rows", "could not be broadcast")
def counted_by_width(table, columns):
    return table[np.arange(table.shape[1]), columns]


@right("pick_from_rows")
def row_by_row(table, columns):
    return [table[at][columns[at]] for at in range(len(table))]


@wrong("cover_top", "caller's own image")
def second_name(image, rows):
    covered = image
    covered[:rows] = 0
    return covered


@wrong("cover_top", "caller's own image")
def copied_too_late(image, rows):
    image[:rows] = 0
    return image.copy()


@wrong("cover_top", "Nothing is covered")
def original_returned(image, rows):
    covered = image.copy()
    covered[:rows] = 0
    return image


@wrong("cover_top", "covers columns")
def left_side(image, rows):
    return reference(image.T, rows).T


@wrong("cover_top", "would change `image`")
def no_copy_for_no_rows(image, rows):
    return reference(image, rows) if rows else image


@right("cover_top")
def built_from_zeros(image, rows):
    covered = np.zeros(image.shape)
    covered[rows:] = image[rows:]
    return covered


@wrong("noisy_copies", "Every copy is the same")
def one_row_of_noise(row, count, deviation, rng):
    return np.tile(row + rng.normal(0, deviation, len(row)), (count, 1))


@wrong("noisy_copies", "same noise")
def one_draw_for_each_copy(row, count, deviation, rng):
    return row + rng.normal(0, deviation, (count, 1))


@wrong("noisy_copies", "standard deviation")
def variance_for_deviation(row, count, deviation, rng):
    return reference(row, count, deviation**2, rng)


@wrong("noisy_copies", "expected about 0")
def noise_alone(row, count, deviation, rng):
    return rng.normal(0, deviation, (count, len(row)))


@wrong("noisy_copies", "For normal noise")
def even_noise(row, count, deviation, rng):
    return row + rng.uniform(-1, 1, (count, len(row))) * deviation * 3**0.5


@wrong("noisy_copies", "Draw only from `rng`")
def global_noise(row, count, deviation, rng):
    return reference(row, count, deviation, np.random)


@wrong("noisy_copies", "different seeds")
def own_seed(row, count, deviation, rng):
    return reference(row, count, deviation, np.random.default_rng(0))


@right("noisy_copies")
def copy_by_copy(row, count, deviation, rng):
    return [rng.normal(row, deviation) for _ in range(count)]


@wrong("shuffle_together", "own labels")
def two_shuffles(x, labels, rng):
    return rng.permutation(x), rng.permutation(labels)


@wrong("shuffle_together", "appear twice")
def with_replacement(x, labels, rng):
    order = rng.integers(len(x), size=len(x))
    return x[order], labels[order]


@wrong("shuffle_together", "changed an argument")
def shuffled_in_place(x, labels, rng):
    rng.shuffle(x)
    return x, labels


@wrong("shuffle_together", "old order")
def order_not_used(x, labels, rng):
    order = rng.permutation(len(x))
    return x, labels


@wrong("shuffle_together", "Draw only from `rng`")
def global_order(x, labels, rng):
    return reference(x, labels, np.random)


@right("shuffle_together")
def glued_together(x, labels, rng):
    both = rng.permutation(np.column_stack([x, labels]))
    return both[:, :-1], both[:, -1]


@wrong("shape_of_a_mean", "one that goes")
def axis_kept():
    return "a"


@wrong("shape_of_a_mean", "in quotes")
def the_shape_itself():
    return (28, 20)


@right("shape_of_a_mean")
def capital():
    return "B"


@wrong("shapes_that_clash", "3 meets 3")
def from_the_left():
    return "a"


@right("shapes_that_clash")
def with_a_bracket():
    return "d)"


@wrong("after_writing_to_a_slice", "is a view")
def as_for_a_list():
    return "b"


@right("after_writing_to_a_slice")
def in_brackets():
    return "(a)"
