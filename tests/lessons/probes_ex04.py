"""Code that the bitmap digit checks run in the worker."""

import os
import zipfile

import numpy as np


def write_arrays(path, arrays):
    np.savez(path, **arrays)


def read_arrays(path):
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        return None
    with np.load(path) as saved:
        return dict(saved)
