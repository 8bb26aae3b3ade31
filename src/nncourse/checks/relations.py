"""Say how a wrong result is related to the right one. Each sentence is a fact about the two."""

import math

import numpy as np

from nncourse.wire import Handle

FACTORS = {2: "twice", 0.5: "half of", 100: "100 times", 0.01: "a hundredth of"}
UNCALLED = " That is the function itself. Call it, with round brackets."
KINDS = dict.fromkeys(["function", "ufunc", "method", "builtin_function_or_method"], UNCALLED)
KINDS["generator"] = " A loop in round brackets gives its values lazily. Square ones make a list."


def of_kind(value: object) -> str:
    """Why something holds no numbers at all."""
    return KINDS.get(value.description, "") if isinstance(value, Handle) else ""


def of_values(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    """The two have one shape, and differ."""

    def same(first: np.ndarray | float, second: np.ndarray | float) -> bool:
        return bool(np.allclose(first, second, rtol=tolerance, atol=tolerance))

    if actual.size == 1:
        return _of_numbers(actual.item(), expected.item(), tolerance)
    if same(actual, -expected):
        return "Every entry has the right size, but the wrong sign."
    if actual.size < 4:  # so few numbers are easily related by chance
        return ""
    if np.ptp(actual) == 0 and not same(expected, expected.flat[0]):
        return f"Every entry is {actual.flat[0] + 0:.6g}, though they should differ."
    if actual.any() and same(actual, np.trunc(expected)):
        return "The fractions were lost, as they are in an array of integers."
    if np.isin(expected, (0, 1)).all():
        return "Every 0 is a 1, and every 1 is a 0." if same(actual, 1 - expected) else ""
    if same(actual, np.abs(expected)):
        return "The sizes are right, but the minus signs are lost."
    if actual.ndim == 2 and len(actual) == len(actual.T) and same(actual.T, expected):
        return "The rows and the columns are exchanged."
    if same(actual[::-1], expected):
        return "The values are right, but they run from last to first."
    if same(np.sort(actual, axis=None), np.sort(expected, axis=None)):
        return "The values are right, but they are in other places."
    if np.ptp(expected) == 0:
        return ""
    factor = np.vdot(actual, expected) / np.vdot(expected, expected)
    if factor and same(actual / factor, expected):
        return f"Every entry is off by a constant factor of {factor:.4g}."
    if same(actual - (offset := np.mean(actual - expected)), expected):
        return f"Every entry is too {'large' if offset > 0 else 'small'} by {abs(offset):.4g}."
    return ""


def _of_numbers(actual: float, expected: float, tolerance: float) -> str:
    if expected == round(expected):  # small whole numbers are multiples of each other by chance
        return ""
    if math.isclose(actual, -expected, rel_tol=tolerance):
        return "It has the right size, but the wrong sign."
    for factor, words in FACTORS.items():
        if math.isclose(actual, factor * expected, rel_tol=tolerance):
            return f"That is exactly {words} the right value."
    return ""


def of_shapes(actual: tuple[int, ...], expected: tuple[int | None, ...]) -> str:
    """The two differ. None in `expected` is any size."""
    if not actual:
        return "That is a single number, where an array is needed."
    if len(actual) == 2 and actual[::-1] == expected:
        return "The two sizes are the wrong way round."
    sizes = [[size for size in shape if size != 1] for shape in (actual, expected)]
    if sizes[0] == sizes[1] and len(actual) != len(expected):
        return f"It {'has an extra' if len(actual) > len(expected) else 'lacks an'} axis of size 1."
    return ""
