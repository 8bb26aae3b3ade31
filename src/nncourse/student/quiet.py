"""Import Keras where a student is watching, with its quick convolutions and without its banners."""

import importlib
import os

from nncourse.process.launch import QUIET_TENSORFLOW


def import_keras() -> None:
    for name, value in QUIET_TENSORFLOW.items():
        os.environ.setdefault(name, value)
    # oneDNN announces itself from C++, whatever the log level: on import and at the first product.
    errors = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        ops = importlib.import_module("keras").ops
        ops.matmul(ops.ones((1, 1)), ops.ones((1, 1)))
    finally:
        os.dup2(errors, 2)
        os.close(errors)
