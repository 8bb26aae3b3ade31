"""Import Keras where a student is watching, with its quick convolutions and without its banners."""

import importlib
import os


def import_keras() -> None:
    """The caller has already put `QUIET_TENSORFLOW` into the environment."""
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
