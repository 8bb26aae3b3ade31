"""What a lesson's checks are written with. docs/adding-lessons.md is the guide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from nncourse.wire import StudentError, describe
from nncourse.worker import probes

__all__ = ["Check", "StudentError", "describe", "probes", "task"]

Test = TypeVar("Test", bound=Callable[..., None])


@dataclass(frozen=True)
class Check:
    task: str
    points: float
    training: bool
    seconds: float | None
    tier: bool
    hidden: bool = False


def task(
    name: str,
    *,
    points: float = 0,
    training: bool = False,
    seconds: float | None = None,
    tier: bool = False,
) -> Callable[[Test], Test]:
    """Make a test one of a task's checks. A task earns its checks' points only if all pass.

    `training` checks run after all the cheap ones. `seconds` replaces the usual CPU limit.
    A `tier` runs after the others, and a miss costs only its own points and the later tiers'.
    """

    def mark(test: Test) -> Test:
        test.check = Check(name, points, training, seconds, tier)  # type: ignore[attr-defined]
        return test

    return mark
