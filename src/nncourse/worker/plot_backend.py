"""A Matplotlib backend whose `show` opens no window and never waits."""

from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas

from nncourse.worker import guards

__all__ = ["FigureCanvas", "show"]


def show(*_: Any, **__: Any) -> None:
    guards.note("plt.show() was skipped: the checks open no windows.")
