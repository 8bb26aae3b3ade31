"""Thinking in arrays (NumPy).

Goal: learn how the course works, and the parts of NumPy that every later lesson uses.
Time: about 60 minutes. Check your work with `make arrays`, or `nncourse check arrays`.
The chapter, with pictures, is docs/lessons/ex00_arrays.html in your folder (.md on GitHub).

If you know NumPy, you may skip this lesson: no other needs its code. Open ex01_perceptron.py, and
save it to make the course move there. Not sure? Try the questions that follow the tasks.

Every lesson works in the same way:

1. Each function below is a *task*. Its *docstring*, the text under its name, says all that is
   asked. Any code that does what it says will pass. Loops are fine, though none is needed here.
2. Replace the line `raise NotImplementedError` with your code, and save the file. A task that says
   "Mend it" has faulty code for you to correct. A *question* earns no points, unless your
   instructor says so: it just returns a letter.
3. *Checks* call your function with inputs of their own, and look at what it *returns*, not at what
   it prints. If the course is watching your files, they run as you save. If not, run `make arrays`.
   Each task is *passed*, *failed* (with the reason), *todo* (not begun) or *blocked* (waiting for
   another task). Check as often as you like: it costs no marks.
4. Stuck? Press h in the terminal that is watching, or run `make hint-arrays`. Ask again for a
   stronger *hint*. These are free.
5. When all have passed, press r, or run `make run-arrays`, to draw pictures into the folder
   `plots`. Then try the experiments at the end of the file.

Without make, type `python course.py check arrays`, and likewise `hint` and `run`.

An *array* is a block of numbers. Its *shape* gives its size along each *axis*. A shape of (3,) is
a plain run of 3 numbers, and (2, 3) is a table: axis 0 counts its 2 rows, and axis 1 its 3 columns.
Counting starts at 0. When in doubt, print the shape.

    t = np.array([[1, 2, 3],
                  [4, 5, 6]])     t.shape is (2, 3), and len(t) is 2
    t * 10 + 1                    arithmetic works on every entry, and so do np.sqrt and np.exp
    t[1, 0], t[1], t[:, 0]        4; the row [4, 5, 6]; the column [1, 4]. A colon means "all"
    t[:, 1:3]                     a *slice*: columns from 1 up to, but not including, 3
    t.reshape(3, 2)               [[1, 2], [3, 4], [5, 6]]: same order. A size of -1 is worked out
    t.T                           [[1, 4], [2, 5], [3, 6]]: the *transpose*, with rows as columns

`sum`, `mean`, `min` and `max` boil an array down. The axis that you name is the one that goes:

    t.sum()                       21
    t.sum(axis=0)                 [5, 7, 9], of shape (3,)
    t.sum(axis=1)                 [6, 15], of shape (2,)
    t.sum(axis=1, keepdims=True)  [[6], [15]], of shape (2, 1)

*Broadcasting* lets arrays of different shapes meet. NumPy lines the shapes up from the right. Where
one has a size of 1, or no axis at all, it is repeated to fit. Any other difference is an error.

    t + np.array([10, 20, 30])    (2, 3) with (3,): added to each row
    t + np.array([[10], [20]])    (2, 3) with (2, 1): 10 for the first row, and 20 for the second

`*` multiplies entry by entry. `@`, the *matrix product*, multiplies each row on its left by each
column on its right, and adds the products up. So (n, d) @ (d, m) gives (n, m).

    t * np.array([1, 0, 2])       [[1, 0, 6], [4, 0, 12]]
    t @ np.array([1, 0, 2])       [7, 16]

A comparison gives a *mask*, an array of True and False, which count as 1 and 0. A mask picks
entries or rows, and so does an array of positions, which is called *fancy indexing*.

    (t > 1) & (t < 5)             & is "and", and | is "or". The brackets are needed
    t[t > 4]                      [5, 6]
    t[np.array([False, True])]    [[4, 5, 6]]: the rows that are marked True
    t[[1, 1, 0]]                  row 1, row 1 again, and row 0
    t[[0, 1], [2, 0]]             [3, 4]: t[0, 2] and t[1, 0]. np.arange(n) gives 0 to n - 1

A slice is a *view*: a window on the same numbers, so writing to it changes the original. `u = t`
is only a second name for the same array. `t.copy()` has numbers of its own.

Random numbers come from a *Generator*, `rng = np.random.default_rng(seed)`. The same *seed*, a
whole number, gives the same draws again. When a task is given an `rng`, draw from that one.

    rng.normal(0, 2, (4, 3))      a (4, 3) array of noise, with mean 0 and standard deviation 2
    rng.permutation(5)            0 to 4, in a random order

No task may change the arrays that it is given.
"""

import matplotlib.pyplot as plt
import numpy as np

from nncourse import plots


def to_fahrenheit(celsius: np.ndarray) -> np.ndarray:
    """Return the temperatures in Fahrenheit: multiply each by 1.8, and then add 32.

    The array may have any shape. For example, [0, 100] gives [32, 212].
    """
    # BEGIN SOLUTION
    return celsius * 1.8 + 32
    # END SOLUTION


def by_day(readings: np.ndarray, per_day: int) -> np.ndarray:
    """Arrange readings (n,), taken over some whole days, as a table with one row for each day.

    For example, [1, 2, 3, 4, 5, 6] with 3 per day gives [[1, 2, 3], [4, 5, 6]].
    """
    # BEGIN SOLUTION
    return readings.reshape(-1, per_day)
    # END SOLUTION


def daily_range(table: np.ndarray) -> np.ndarray:
    """`table` is (days, hours). Return each day's highest reading minus its lowest, as (days,)."""
    # BEGIN SOLUTION
    return table.max(axis=1) - table.min(axis=1)
    # END SOLUTION


def above_usual(table: np.ndarray) -> np.ndarray:
    """Return how far each reading is above the mean for its hour, taken over all the days.

    `table` is (days, hours), and so is the result. A reading below that mean gives less than 0.
    """
    # BEGIN SOLUTION
    return table - table.mean(axis=0)
    # END SOLUTION


def row_shares(counts: np.ndarray) -> np.ndarray:
    """Divide each entry of a table of positive numbers by the total of its own row.

    For example, [[1, 3], [5, 5]] gives [[0.25, 0.75], [0.5, 0.5]]. It need not be square.
    """
    # BEGIN SOLUTION
    return counts / counts.sum(axis=1, keepdims=True)
    # END SOLUTION


def mean_miss(forecasts: np.ndarray, actual: np.ndarray) -> float:
    """This should give the mean distance between each forecast and its own actual value. Mend it.

    `forecasts` is a column (n, 1), as a network gives it, and `actual` is (n,).
    For example, [[1], [5]] and [2, 2] are 1 and 3 apart, which gives 2.
    """
    # BEGIN SOLUTION
    return np.abs(forecasts[:, 0] - actual).mean()
    # INSTEAD
    # misses = forecasts - actual
    # return np.abs(misses).mean()
    # END SOLUTION


def bills(baskets: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Return what each person's whole basket would cost in each shop, as (people, shops).

    `baskets` (people, items) says how many of each item a person wants. `prices` is (shops, items).
    """
    # BEGIN SOLUTION
    return baskets @ prices.T
    # END SOLUTION


def share_between(values: np.ndarray, low: float, high: float) -> float:
    """Return the share of the entries, from 0 to 1, that are at least `low` and at most `high`.

    `values` may have any shape. For example, [1, 2, 3, 9] between 2 and 3 gives 0.5.
    """
    # BEGIN SOLUTION
    return ((values >= low) & (values <= high)).mean()
    # END SOLUTION


def typical_row(x: np.ndarray, labels: np.ndarray, wanted: int) -> np.ndarray:
    """Return the mean row (d,) of those rows of x (n, d) whose label is `wanted`.

    `labels` (n,) has a whole number for each row. At least one of them is `wanted`.
    """
    # BEGIN SOLUTION
    return x[labels == wanted].mean(axis=0)
    # END SOLUTION


def pick_from_rows(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return one entry from each row of `table` (n, d), as (n,). `columns` (n,) says which.

    For example, [[1, 2, 3], [4, 5, 6]] with the columns [2, 0] gives [3, 4].
    """
    # BEGIN SOLUTION
    return table[np.arange(len(table)), columns]
    # END SOLUTION


def cover_top(image: np.ndarray, rows: int) -> np.ndarray:
    """This should give a new image like `image`, but with 0 in its first `rows` rows. Mend it."""
    # BEGIN SOLUTION
    covered = image.copy()
    covered[:rows] = 0
    return covered
    # INSTEAD
    # covered = image[:]
    # covered[:rows] = 0
    # return covered
    # END SOLUTION


def noisy_copies(
    row: np.ndarray, count: int, deviation: float, rng: np.random.Generator
) -> np.ndarray:
    """Return `count` copies of `row` (d,), as a table (count, d), with noise added.

    Every entry gets its own draw of normal noise, with mean 0 and standard deviation `deviation`.
    """
    # BEGIN SOLUTION
    return row + rng.normal(0, deviation, (count, len(row)))
    # END SOLUTION


def shuffle_together(
    x: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return (x, labels) with the rows in a random order. Each row must keep its own label.

    x is (n, d) and `labels` is (n,). `return a, b` returns a pair.
    """
    # BEGIN SOLUTION
    order = rng.permutation(len(x))
    return x[order], labels[order]
    # END SOLUTION


# Questions. Make a prediction first, and then try it out. Return a letter, such as "a".


def shape_of_a_mean() -> str:
    """`images` has shape (100, 28, 20). What is the shape of images.mean(axis=0)?

    a) (100,)    b) (28, 20)    c) (1, 28, 20)    d) it is a single number
    """
    # BEGIN SOLUTION
    return "b"
    # END SOLUTION


def shapes_that_clash() -> str:
    """You add an array to a table of shape (4, 3). Which shape of array gives an error?

    a) (3,)    b) (4, 1)    c) (1, 1)    d) (4,)
    """
    # BEGIN SOLUTION
    return "d"
    # END SOLUTION


def after_writing_to_a_slice() -> str:
    """What is t after these lines?

        t = np.array([1, 2, 3])
        u = t[1:]
        u[0] = 9
        u = u * 2

    a) [1, 9, 3]    b) [1, 2, 3]    c) [1, 18, 6]    d) [9, 2, 3]
    """
    # BEGIN SOLUTION
    return "a"
    # END SOLUTION


# The rest is given. `make run-arrays` runs it, using your functions.

LETTERS = {
    "T": ["#####", "..#..", "..#..", "..#..", "..#.."],
    "L": ["#....", "#....", "#....", "#....", "#####"],
    "X": ["#...#", ".#.#.", "..#..", ".#.#.", "#...#"],
}


def plot_weather(rng: np.random.Generator) -> None:
    """Two weeks of made-up hourly temperatures, with one oddly warm night."""
    hours = np.arange(14 * 24)
    readings = 15 - 8 * np.cos((hours - 3) * np.pi / 12) + rng.normal(0, 0.5, len(hours))
    readings[9 * 24 + 1 : 9 * 24 + 6] += 4
    table = np.array(by_day(readings, 24))
    print(f"Warmest reading: {np.max(to_fahrenheit(table)):.0f} Fahrenheit")
    print(f"Readings from 18 to 24 Celsius: {share_between(table, 18, 24):.0%}")
    print(f"The day with the smallest range: {np.argmin(daily_range(table))}")
    miss = mean_miss(readings[:-24].reshape(-1, 1), readings[24:])
    print(f'The forecast "the same as yesterday" misses by {miss:.1f} degrees on average.')

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.3), layout="constrained")
    figure.colorbar(left.imshow(table), label="Celsius")
    figure.colorbar(right.imshow(above_usual(table), "RdBu_r", vmin=-4, vmax=4), label="degrees")
    left.set(xlabel="hour", ylabel="day", title="The readings")
    right.set(xlabel="hour", ylabel="day", title="Above the usual: one warm night stands out")
    plots.save(figure, "ex00_weather")


def plot_letters(copies: int, deviation: float, rng: np.random.Generator) -> None:
    """Bury three letters in noise, and get them back by averaging."""
    clean = np.array([[mark == "#" for mark in "".join(rows)] for rows in LETTERS.values()])
    x = np.concatenate([noisy_copies(row * 1.0, copies, deviation, rng) for row in clean])
    labels = np.repeat(np.arange(len(clean)), copies)
    x, labels = map(np.array, shuffle_together(x, labels, rng))

    figure, grid = plt.subplots(len(clean), 4, figsize=(8, 6), layout="constrained")
    titles = ["One noisy copy", "Another", f"The mean of {copies}", "Its top covered"]
    for label, panels in enumerate(grid):
        mean = np.reshape(typical_row(x, labels, label), (5, 5))
        images = [x[labels == label][0], x[labels == label][-1], mean, cover_top(mean, 2)]
        for axes, image, title in zip(panels, images, titles, strict=True):
            axes.imshow(np.reshape(image, (5, 5)), "gray_r", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[], title=title if label == 0 else "")
    plots.save(figure, "ex00_letters")


def go_shopping() -> None:
    baskets = np.array([[6, 1, 1], [1, 2, 5]])
    prices = np.array([[1.0, 3.0, 2.0], [2.0, 1.5, 1.0]])
    costs = np.array(bills(baskets, prices))
    print("Each person's bill in each shop:", costs.tolist())
    print("In their cheapest shop:", np.array(pick_from_rows(costs, costs.argmin(axis=1))))
    print("Each item's share of each basket:", np.round(row_shares(baskets), 2).tolist())


def main() -> None:
    rng = np.random.default_rng(0)
    plot_weather(rng)
    plot_letters(copies=200, deviation=1.0, rng=rng)
    go_shopping()


if __name__ == "__main__":
    main()

# Experiments
#
# Change `main`, then look at what `make run-arrays` prints and draws.
#
# 1. Run it twice. Then remove the seed, the 0 in `default_rng(0)`, and run it twice more.
# 2. Give `plot_letters` 4 copies, then 16, then 64. How many do you need to read the letters?
#    How many if the deviation is twice as large?
# 3. Put the fault back into `mean_miss`. How bad does the forecast look now? Would you have
#    noticed, with no check to tell you?
# 4. Put the fault back into `cover_top`. Why does the third column of the picture change too?
