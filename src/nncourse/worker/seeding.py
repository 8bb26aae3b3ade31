"""Make every source of randomness that a student might use start from a known seed."""

import random
import sys

import numpy as np

_entropy = random.Random()


def reseed(seed: int) -> None:
    _entropy.seed(seed)
    random.seed(seed)
    np.random.seed(seed)
    # Where `default_rng()` and `RandomState()` get a seed when they are given none.
    np.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]
    if "keras" in sys.modules:
        sys.modules["keras"].utils.set_random_seed(seed)
