"""Code that the backpropagation checks run in the worker."""

import numpy as np


def bumpy(w):
    """Its entries interact, so a nudge that is left in place changes the later slopes."""
    places = np.arange(1, np.size(w) + 1).reshape(np.shape(w))
    return float(np.sum(places * np.power(w, 3)) + np.sum(w) ** 2)
