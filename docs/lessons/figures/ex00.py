"""Figures for the chapter on arrays."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

TABLE = np.array([[10, 18, 14], [12, 22, 20]])
BLUE, ORANGE, PALE = "#dbe9f6", "#fdd5a8", "#ffffff"


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """A page that is measured in cells, from its top left corner."""
    figure, axes = plt.subplots(figsize=(width * 0.55, height * 0.55))
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", position=(0, 0, 1, 1))
    axes.axis("off")
    return figure, axes


def label(axes: Axes, across: float, down: float, text: str, colour: str = "black") -> None:
    axes.text(across, down, text, ha="center", va="center", color=colour)


def cells(axes: Axes, left: float, top: float, values: np.ndarray, colour: str = BLUE) -> None:
    for (row, column), value in np.ndenumerate(np.atleast_2d(values)):
        corner, ink = (left + column, top + row), "gray" if colour == PALE else "black"
        axes.add_patch(Rectangle(corner, 1, 1, facecolor=colour, edgecolor="gray"))
        label(axes, left + column + 0.5, top + row + 0.5, f"{value:g}", ink)


def arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "black"})


def means() -> None:
    figure, axes = canvas(13, 5.6)
    for left, axis in [(1, 0), (7, 1)]:
        label(axes, left + 1.5, 0.4, f"T.mean(axis={axis})")
        cells(axes, left, 1, TABLE)
    cells(axes, 1, 3.8, TABLE.mean(axis=0), ORANGE)
    cells(axes, 10.8, 1, TABLE.mean(axis=1, keepdims=True), ORANGE)
    for column in range(3):
        arrow(axes, (1.5 + column, 3.05), (1.5 + column, 3.75))
    for row in range(2):
        arrow(axes, (10.05, 1.5 + row), (10.75, 1.5 + row))
    label(axes, 2.5, 5.3, "shape (2, 3) becomes (3,)")
    label(axes, 9.4, 3.6, "shape (2, 3) becomes (2,)")
    save(figure, "ex00_axes")


def broadcasting() -> None:
    figure, axes = canvas(12, 6.8)
    for top, other in [(0.8, np.array([1, 2, 3])), (4.4, np.array([[100], [200]]))]:
        for left, values in [(0.3, TABLE), (8.7, TABLE + other)]:
            cells(axes, left, top, values)
            label(axes, left + 1.5, top - 0.4, str(values.shape))
        cells(axes, 4.5, top, np.broadcast_to(other, TABLE.shape), PALE)
        cells(axes, 4.5, top, other, ORANGE)
        label(axes, 6, top - 0.4, f"{other.shape}, repeated")
        label(axes, 3.9, top + 1, "+")
        label(axes, 8.1, top + 1, "=")
    save(figure, "ex00_broadcasting")


def views() -> None:
    figure, axes = canvas(13, 4.6)
    for left, text, is_view in [(1, "b = a[1:3]", True), (8, "b = a[1:3].copy()", False)]:
        a = np.array([10, 18, 14, 22])
        b = a[1:3] if is_view else a[1:3].copy()
        b[1] = 0
        label(axes, left + 2, 0.5, f"{text}\nb[1] = 0")
        label(axes, left - 0.4, 1.8, "a")
        cells(axes, left, 1.3, a)
        if is_view:
            cells(axes, left + 1, 1.3, b, ORANGE)
            arrow(axes, (left + 2, 3.1), (left + 2, 2.35))
            label(axes, left + 2, 3.6, "b is these two cells,\nso a has changed")
        else:
            cells(axes, left + 1, 2.7, b, ORANGE)
            label(axes, left + 0.6, 3.2, "b")
            label(axes, left + 2, 4.2, "a is as it was")
    save(figure, "ex00_views")


if __name__ == "__main__":
    means()
    broadcasting()
    views()
