"""Code that the array checks run in the worker."""

import numpy as np


def covering(cover_top, image, rows):
    """The result, the image afterwards, and whether writing to one would change the other."""
    result = cover_top(image, rows)
    return result, image, isinstance(result, np.ndarray) and np.shares_memory(result, image)
