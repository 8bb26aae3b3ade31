"""Assertions on returned values, with messages for a beginner, and slopes to compare with."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from nncourse.checks import relations
from nncourse.wire import describe

Shape = tuple[int | None, ...]
NUDGE = 1e-6


class Mismatch(AssertionError):
    """A number is wrong by `shift`, which helps the search for its cause."""

    def __init__(self, message: str, shift: float, is_explained: bool) -> None:
        super().__init__(message)
        self.shift, self.is_explained = shift, is_explained


def array(
    value: Any, shape: Shape, what: str = "The result", shapes: Mapping[Shape, str] | None = None
) -> np.ndarray:
    """`value` as finite numbers of this shape; None is any length. A list passes for one axis.

    `shapes` names the cause of each known wrong shape.
    """
    numbers = _as_numbers(value)
    expected = str(shape).replace("None", "any")
    assert numbers is not None, (
        f"{what} is {describe(value)}; expected an array of numbers with shape {expected}."
        + relations.of_kind(value)
    )
    assert _fits(numbers.shape, shape), (
        f"{what} has shape {numbers.shape}; expected {expected}. "
        + (shapes or {}).get(numbers.shape, relations.of_shapes(numbers.shape, shape))
    ).strip()
    assert np.isfinite(numbers).all(), f"{what} holds nan or inf, which no later step can use."
    return numbers


def number(value: Any, what: str = "The result") -> float:
    numbers = _as_numbers(value)
    is_mask = numbers is not None and numbers.dtype == bool
    assert numbers is not None and numbers.shape == (), (
        f"{what} is {describe(value)}; expected a single number."
        + relations.of_kind(value)
        + (" That is a mask, whose True entries are still to be counted." if is_mask else "")
    )
    assert np.isfinite(numbers), f"{what} is {numbers}; expected a finite number."
    return float(numbers)


def integers(values: np.ndarray, what: str = "The result") -> np.ndarray:
    assert values.dtype.kind in "iu" or not values.size, (
        f"{what} holds {values.dtype} values; expected integers."
    )
    return values.astype(int)


def parts(value: Any, *names: str, what: str = "The result") -> Sequence[Any]:
    """`value` as a tuple or list with one part for each name."""
    assert isinstance(value, tuple | list) and len(value) == len(names), (
        f"{what} is {describe(value)}; expected ({', '.join(names)})."
    )
    return value


def items(value: Any, count: int, each: str, what: str = "The result") -> Sequence[Any]:
    """`value` as a list with `count` entries, one for `each` ("layer", "fold")."""
    assert isinstance(value, tuple | list), f"{what} is {describe(value)}; expected a list."
    assert len(value) == count, (
        f"{what} has {len(value)} {'entry' if len(value) == 1 else 'entries'}; "
        f"expected {count}, one for each {each}."
    )
    return value


def matches(actual: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Same shape and, to within a relative or absolute `tolerance`, the same values."""
    return np.shape(actual) == np.shape(expected) and bool(
        np.allclose(actual, expected, rtol=tolerance, atol=tolerance)
    )


def close(
    actual: Any,
    expected: Any,
    what: str = "The result",
    mistakes: Mapping[str, Any] | None = None,
    otherwise: str = "",
    tolerance: float = 1e-6,
) -> None:
    """Compare values. `mistakes` maps the cause of each known wrong answer to that answer."""
    expected = np.asarray(expected)
    actual = array(actual, expected.shape, what) if expected.shape else number(actual, what)
    if matches(actual, expected, tolerance):
        return
    if np.asarray(actual).dtype == bool and not np.isin(expected, (0, 1)).all():
        otherwise = "The result holds only True and False, as a comparison gives."
    actual = np.asarray(actual, dtype=float)
    worst = np.unravel_index(np.argmax(np.abs(actual - expected)), expected.shape)
    where = f" at [{', '.join(map(str, worst))}]" if worst else ""
    causes = [
        cause for cause, wrong in (mistakes or {}).items() if matches(actual, wrong, tolerance)
    ]
    relation = relations.of_values(actual, expected.astype(float), tolerance)
    if not otherwise.startswith("Every entry"):  # the check has found a relation of its own
        otherwise = f"{relation} {otherwise}".strip()
    raise Mismatch(
        f"{what} is {actual[worst]:.6g}{where}; expected {float(expected[worst]):.6g}.\n"
        f"{causes[0] if causes else otherwise}".strip(),
        shift=float(abs(actual[worst] - expected[worst])),
        is_explained=bool(causes),
    )


def choice(answer: Any, right: str, wrong: Mapping[str, str]) -> None:
    """The option chosen in a question. `wrong` explains each of the others."""
    chosen = answer.strip(" .()").lower() if isinstance(answer, str) else None
    options = ", ".join(f'"{option}"' for option in sorted([right, *wrong]))
    assert chosen == right or chosen in wrong, (
        f"The result is {describe(answer)}; expected one of {options}, in quotes."
    )
    assert chosen == right, wrong[chosen or ""]


def repeatable(draw: Callable[[np.random.Generator], Any], rng: np.random.Generator) -> None:
    """A task's random numbers come from the generator that it is given, and from no other.

    `draw` calls the task with a generator, and returns its result as an array or a list.
    """
    seed = rng.integers(2**32)
    first, again, other = (draw(np.random.default_rng(s)) for s in (seed, seed, seed + 1))
    assert np.array_equal(first, again), (
        "Two generators with the same seed gave different results. Draw only from `rng`, "
        "not from `np.random` or from a generator of your own."
    )
    assert not matches(first, other), (
        "Generators with different seeds gave the same result. Draw at random from the `rng` "
        "that is given, with no fixed seed."
    )


def measured_slopes(
    function: Callable[..., Any], inputs: Sequence[Any], slope: Any = 1.0
) -> list[np.ndarray]:
    """The gradient of `function(*inputs)` for each input, found by nudging each entry both ways.

    If the function gives an array and not a loss, `slope` is the loss's gradient for that array.
    """
    arrays = [np.array(value, dtype=float) for value in inputs]
    slopes = [np.zeros(values.shape) for values in arrays]
    for values, found in zip(arrays, slopes, strict=True):
        for at, entry in np.ndenumerate(values.copy()):
            values[at] = entry + NUDGE
            above = np.sum(slope * function(*arrays))
            values[at] = entry - NUDGE
            below = np.sum(slope * function(*arrays))
            values[at] = entry
            found[at] = (above - below) / (2 * NUDGE)
    return slopes


def _as_numbers(value: Any) -> np.ndarray | None:
    try:
        numbers = np.asarray(value)
    except ValueError:
        return None
    return numbers if numbers.dtype.kind in "biuf" else None


def _fits(actual: tuple[int, ...], shape: Shape) -> bool:
    return len(actual) == len(shape) and all(
        wanted in (None, size) for size, wanted in zip(actual, shape, strict=True)
    )
