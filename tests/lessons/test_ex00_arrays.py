"""Thinking in arrays."""

import numpy as np
import probes_ex00

from nncourse.checks import expect, task

HINTS = {
    "to_fahrenheit": [
        "Write it as you would for one number. NumPy does the same to every entry.",
        "The whole answer is one line: `return`, then a formula that uses `celsius`, `*` and `+`.",
    ],
    "by_day": [
        "The numbers stay in their order, and only the shape changes. How long is a row?",
        "`reshape` takes the number of rows, then of columns. Give -1 for the one you don't know.",
    ],
    "daily_range": [
        "You start with (days, hours) and want (days,). Which axis has to go?",
        "Give `max` and `min` that axis, and subtract one result from the other.",
    ],
    "above_usual": [
        "First find the mean for each hour. That has shape (hours,): which axis has to go?",
        "Subtract those means from the table. Broadcasting repeats them for every day.",
    ],
    "row_shares": [
        "Print the shape of the row totals. Lined up from the right, which axis does it meet?",
        "The totals must be a column, (rows, 1). `keepdims=True` makes them one.",
    ],
    "mean_miss": [
        "Print the shape of `misses`. How many misses should n forecasts have?",
        "(n, 1) with (n,) broadcasts to (n, n): every forecast meets every actual value.",
        "Give both the same shape before you subtract. `forecasts[:, 0]` has shape (n,).",
    ],
    "bills": [
        "One bill multiplies amounts by prices and adds the products up. Which operator does that?",
        "`@` needs (people, items) on its left and (items, shops) on its right. `.T` swaps axes.",
    ],
    "share_between": [
        "Make a mask for each limit, and join the two with `&`, each in its own brackets.",
        "True counts as 1 and False as 0. What, then, is the mean of a mask?",
    ],
    "typical_row": [
        "`labels == wanted` is a mask with one entry for each row. Use it to pick rows of x.",
        "The picked rows are a table (some, d). Take the mean so that (d,) is left.",
    ],
    "pick_from_rows": [
        "Index with two arrays: one of row numbers and one of column numbers, which pair up.",
        "The row numbers are 0, 1, 2 and so on, and `np.arange` makes them.",
    ],
    "cover_top": [
        "Which line writes numbers? Whose numbers are they?",
        "For a list, `[:]` makes a copy. For an array it makes a view. Use `.copy()`.",
    ],
    "noisy_copies": [
        "Draw a whole table of noise at once. What shape must it have?",
        "`rng.normal` takes the mean, the deviation and the shape. Add `row` to what it gives.",
    ],
    "shuffle_together": [
        "Two shuffles give two different orders. You need one order, used twice.",
        "Keep `rng.permutation(len(x))` in a variable, and index both arrays with it.",
    ],
    "shape_of_a_mean": [
        "The axis that you name is the one that goes.",
        "Try it: `np.zeros((100, 28, 20)).mean(axis=0).shape`.",
    ],
    "shapes_that_clash": [
        "Write each shape under (4, 3), lined up on the right.",
        "Sizes that meet must be equal, unless one of them is 1.",
    ],
    "after_writing_to_a_slice": [
        "Is a slice a copy or a view? Which entry of t is u[0]?",
        "`u[0] = ...` writes into an array. `u = ...` only gives the name to another array.",
    ],
}
KINDS = {
    "shape_of_a_mean": "question",
    "shapes_that_clash": "question",
    "after_writing_to_a_slice": "question",
}
# A square table comes first: there a wrong axis gives numbers that show what happened.
TABLES = [(4, 4), (3, 5), (1, 3), (6, 2)]


def readings(rng, shape):
    """All different, and not whole numbers."""
    count = np.prod(shape)
    return (rng.permutation(count) * 1.5 - 4 + rng.uniform(0.1, 0.9, count)).reshape(shape)


@task("to_fahrenheit", points=1)
def test_every_temperature_is_converted(student, rng):
    for celsius in (np.array([0, 100, -40]), readings(rng, (2, 3))):
        mistakes = {
            "The 32 was added first. Multiply, and then add.": (celsius + 32) * 1.8,
            "The 32 is missing.": celsius * 1.8,
            "These are still in Celsius. Return the result of your formula.": celsius,
        }
        expect.close(student.to_fahrenheit(celsius), celsius * 9 / 5 + 32, mistakes=mistakes)


@task("by_day", points=1)
def test_each_row_holds_one_day(student, rng):
    for days, per_day in [(2, 3), (5, 4), (3, 3), (1, 6)]:
        table = readings(rng, (days, per_day))
        flat = table.ravel()
        shapes = {
            (per_day, days): "The sizes are swapped. The number of rows comes first.",
            flat.shape: "The shape is as it was. `reshape` gives a new array: return that one.",
        }
        result = expect.array(student.by_day(flat, per_day), table.shape, shapes=shapes)
        mistakes = {
            "The readings run down the columns. A day's readings belong side by side in a row.": (
                flat.reshape(per_day, days).T
            )
        }
        expect.close(result, table, mistakes=mistakes)


@task("daily_range", points=1)
def test_each_day_gets_its_own_range(student, rng):
    for days, hours in [(3, 5), *TABLES]:  # here a wrong axis shows best in the shape
        table = readings(rng, (days, hours))
        shapes = {
            (hours,): "That is one for each hour. The axis that you name is the one that goes.",
            (): "That is one number for the whole table, not one a day. Is an axis missing?",
        }
        result = expect.array(student.daily_range(table), (days,), shapes=shapes)
        ranges = np.array([max(day) - min(day) for day in table])
        mistakes = {
            "That is the lowest minus the highest.": -ranges,
            "That is the day's highest reading. Subtract its lowest.": table.max(axis=1),
            "That subtracts the lowest of the whole table. Give `min` an axis too.": (
                table.max(axis=1) - table.min()
            ),
        }
        expect.close(result, ranges, mistakes=mistakes)


@task("above_usual", points=1)
def test_the_usual_for_each_hour_is_taken_away(student, rng):
    for shape in TABLES:
        extra = readings(rng, shape)
        extra -= extra.mean(axis=0)
        table = extra + readings(rng, shape[1])
        by_day = table.mean(axis=1, keepdims=True)
        mistakes = {
            "That subtracts one mean for the whole table. Give it an axis.": table - table.mean(),
            "That subtracts each day's mean. An hour's mean runs down a column.": table - by_day,
            "Those means are of the days. An hour's mean runs down a column.": (
                table - by_day.T if shape[0] == shape[1] else np.nan
            ),
            "That is the mean minus the reading. Subtract the other way round.": -extra,
            "The sign is lost. A reading below the mean must give less than 0.": np.abs(extra),
        }
        expect.close(student.above_usual(table), extra, mistakes=mistakes)


@task("row_shares", points=1)
def test_each_row_sums_to_one(student, rng):
    for shape in TABLES:
        counts = rng.permutation(np.prod(shape)).reshape(shape) + 1
        counts[0] += 50  # so that the rows' totals differ
        shares = np.array([row / sum(row) for row in counts])
        mistakes = {
            "The row totals, of shape (rows,), lined up with the columns. Make them a column.": (
                counts / counts.sum(axis=1) if shape[0] == shape[1] else np.nan
            ),
            "That divides by each column's total. Sum along the rows.": counts / counts.sum(axis=0),
            "That divides by the total of the whole table.": counts / counts.sum(),
            "Every share was rounded down, by `//` or by an array that holds whole numbers.": (
                np.zeros(shape)
            ),
        }
        expect.close(student.row_shares(counts), shares, mistakes=mistakes)


@task("mean_miss", points=1)
def test_each_forecast_is_compared_with_its_own_day(student, rng):
    actual = readings(rng, 4)
    result = expect.number(student.mean_miss(actual.reshape(4, 1), actual))
    assert abs(result) < 1e-9, (
        f"All 4 forecasts are exactly right, yet the mean miss is {result:.3g}; expected 0. "
        "Print the shape of the difference: is there one entry for each forecast?"
    )
    for count in (7, 2, 1):
        actual, sizes = readings(rng, count), rng.uniform(1.5, 4, count)
        misses = sizes * (-1) ** np.arange(count)
        mistakes = {
            "Misses above and below cancel out. A distance is never negative.": misses.mean(),
            "Misses below and above cancel out. A distance is never negative.": -misses.mean(),
            "That is the total of the distances. Return their mean.": sizes.sum(),
        }
        result = student.mean_miss((actual + misses).reshape(count, 1), actual)
        expect.close(result, sizes.mean(), mistakes=mistakes)


@task("bills", points=1)
def test_each_basket_is_priced_in_each_shop(student, rng):
    for people, shops, items in [(3, 3, 3), (4, 2, 3), (1, 3, 5)]:
        baskets, prices = rng.integers(1, 9, (people, items)), rng.uniform(1, 5, (shops, items))
        costs = np.array([[sum(basket * shop) for shop in prices] for basket in baskets])
        mistakes = {}
        if people == shops == items:
            apart = "That multiplies entry by entry, and adds nothing up. Compare `*` with `@`."
            mistakes = {
                apart: baskets * prices,
                f"{apart} ": baskets * prices.T,  # the space makes it a second key
                "`@` pairs a basket with a column on its right, but a shop's prices are a row.": (
                    baskets @ prices
                ),
                "That is (shops, people). Each row of the result should be one person.": costs.T,
            }
        expect.close(student.bills(baskets, prices), costs, mistakes=mistakes)


@task("share_between", points=1)
def test_the_share_counts_both_limits(student, rng):
    for shape, below in [((11,), 2), ((4, 5), 4)]:
        values = readings(rng, shape)
        ranked, count = np.sort(values, axis=None), values.size
        inside = int(rng.integers(6, 9))
        between = ranked[below : below + inside]
        low, high = between[0], between[-1]
        mistakes = {
            "That is how many there are. Return their share of all the entries.": inside,
            "That is a percentage. Return a share from 0 to 1.": 100 * inside / count,
            "An entry that equals `low` or `high` counts too.": (inside - 2) / count,
            "An entry that equals one of the limits is left out.": (inside - 1) / count,
            "Every entry was counted. `|` does that, and so does `len` of a mask.": 1,
            "That divides by the number of rows. `values.size` counts all the entries.": (
                inside / len(values)
            ),
            "That is the mean of those values. Return their share.": between.mean(),
        }
        expect.close(student.share_between(values, low, high), inside / count, mistakes=mistakes)


@task("typical_row", points=1)
def test_only_rows_with_the_label_are_averaged(student, rng):
    labels = rng.permutation([0, 0, 0, 2, 2, 2, 2, 2, 5])
    x = readings(rng, (9, 4))
    for wanted in (2, 0, 5):
        rows = np.array([row for row, label in zip(x, labels, strict=True) if label == wanted])
        shapes = {
            (): "That is one number. The mean needs a table of the picked rows, and an axis.",
            (len(rows),): "That is one for each picked row. The axis that you name goes.",
            rows.shape: "Those are as many rows as have the label. Return their mean.",
        }
        result = expect.array(student.typical_row(x, labels, wanted), (4,), shapes=shapes)
        mistakes = {
            "That is the mean of all the rows, whatever their label.": x.mean(axis=0),
            "That is the total of those rows. Return their mean.": sum(rows),
            "That divides by all the rows, as if the others counted as zeros.": sum(rows) / len(x),
            "That is the row at position `wanted`. Pick rows by their labels.": x[wanted],
        }
        expect.close(result, sum(rows) / len(rows), mistakes=mistakes)


@task("pick_from_rows", points=1)
def test_each_row_gives_the_entry_in_its_own_column(student, rng):
    for count, width in [(4, 4), (6, 3), (2, 5), (1, 3)]:
        table = readings(rng, (count, width))
        columns = (np.arange(count) + rng.choice([1, width - 1])) % width
        shapes = {(count, count): "That is a table. Pair each column number with one row number."}
        result = expect.array(student.pick_from_rows(table, columns), (count,), shapes=shapes)
        entries = [row[column] for row, column in zip(table, columns, strict=True)]
        swapped = table[columns, np.arange(count)] if count == width else np.nan
        mistakes = {"The two indices are swapped. The row numbers come first.": swapped}
        expect.close(result, entries, mistakes=mistakes)


@task("cover_top", points=1)
def test_the_top_is_covered_and_the_original_is_kept(student, rng):
    for rows in (2, 1, 0, 5):
        image = rng.uniform(0.1, 1, (5, 4))
        result, after, is_shared = student.probe(
            probes_ex00.covering, student.cover_top, image, rows
        )
        assert expect.matches(after, image), (
            f"After cover_top(image, {rows}), the caller's own image is no longer what it was. "
            "It should be left alone."
        )
        expected = np.vstack([np.zeros((rows, 4)), image[rows:]])
        mistakes = {
            "Nothing is covered in the image that is returned.": image,
            "That covers columns. The first index counts rows.": image * (np.arange(4) >= rows),
        }
        expect.close(result, expected, f"With rows = {rows}, the result", mistakes)
        assert not is_shared, f"With rows = {rows}, writing to the result would change `image`."


@task("noisy_copies", points=1)
def test_every_entry_gets_noise_of_its_own(student, rng):
    # On 20,000 draws, each limit is over 8 standard errors from what right work gives.
    for count, width, deviation in [(4000, 5, 0.5), (10, 2000, 3.0)]:
        row = rng.uniform(5, 9, width)
        shapes = {
            (width,): "That is a single copy. Draw a whole table of noise.",
            (width, count): "The sizes are swapped. Each copy is a row.",
        }
        result = student.noisy_copies(row, count, deviation, rng)
        noise = expect.array(result, (count, width), shapes=shapes) - row
        assert np.abs(noise).max() > 1e-9, "The copies have no noise in them."
        assert np.ptp(noise, axis=0).max() > 1e-9, (
            "Every copy is the same. Draw a number for each entry of the whole table."
        )
        assert np.ptp(noise, axis=1).max() > 1e-9, (
            "All the entries of a copy got the same noise. Draw a number for each."
        )
        assert abs(noise.mean()) < 0.1 * max(deviation, noise.std()), (
            f"On average the copies differ from `row` by {noise.mean():.3g}; expected about 0."
        )
        assert abs(noise.std() / deviation - 1) < 0.05, (
            f"The noise has a standard deviation of {noise.std():.2g}; expected {deviation}."
        )
        near = np.mean(np.abs(noise) < deviation)
        assert abs(near - 0.683) < 0.03, (
            f"{near:.0%} of the noise is within one deviation of 0. For normal noise it is 68%."
        )
    expect.repeatable(lambda source: student.noisy_copies(row[:3], 2, 1.0, source), rng)


@task("shuffle_together", points=1)
def test_the_rows_are_shuffled_and_keep_their_labels(student, rng):
    def shuffled(generator):
        new_x, new_labels = expect.parts(
            student.shuffle_together(x, labels, generator), "x", "labels"
        )
        new_x = expect.array(new_x, x.shape, "The first part, x,")
        new_labels = expect.array(new_labels, labels.shape, "The second part, labels,")
        distances = np.abs(new_x[:, None] - x).max(axis=2)
        assert (distances.min(axis=1) < 1e-4).all(), (
            "The result has a row that x does not have. Move whole rows, and change no entry."
        )
        order = distances.argmin(axis=1)
        assert len(set(order)) == len(x), "Some rows appear twice, and others are lost."
        assert expect.matches(new_labels, labels[order]), (
            "The rows no longer have their own labels. Put both arrays in one and the same order."
        )
        assert (np.diff(order) < 0).any(), "The rows are still in their old order."
        return order

    x, labels = readings(rng, (30, 3)), rng.permutation(30) % 6
    expect.repeatable(shuffled, rng)


@task("shape_of_a_mean")
def test_the_named_axis_goes(student):
    wrong = {
        "a": "That is one mean for each image. The axis that you name is the one that goes.",
        "c": "That needs `keepdims=True`. Without it, no axis of size 1 is left behind.",
        "d": "That is what `mean()` gives with no axis at all.",
    }
    expect.choice(student.shape_of_a_mean(), "b", wrong)


@task("shapes_that_clash")
def test_shapes_line_up_from_the_right(student):
    wrong = {
        "a": "From the right, 3 meets 3, so this one is added to every row.",
        "b": "4 meets 4, and the size of 1 is repeated across the 3 columns.",
        "c": "A size of 1 fits any other size, so this one is added to every entry.",
    }
    expect.choice(student.shapes_that_clash(), "d", wrong)


@task("after_writing_to_a_slice")
def test_a_slice_is_a_view(student):
    wrong = {
        "b": "That is so for a list. A slice of an array is a view, so writing to u writes to t.",
        "c": "`u *= 2` would do that. `u = u * 2` makes a new array, and gives it the name u.",
        "d": "The slice starts at position 1 of t, so u[0] is t[1].",
    }
    expect.choice(student.after_writing_to_a_slice(), "a", wrong)
