"""Where several files hold work on one lesson, the one that earns most counts."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from nncourse.results import LessonResult

D = TypeVar("D")


def best_first(
    drafts: Iterable[D], grade: Callable[[D], LessonResult]
) -> list[tuple[D, LessonResult]]:
    """Grade the drafts in turn, until one earns full marks. Of equals, the earlier is better."""
    graded = []
    for draft in drafts:
        graded.append((draft, result := grade(draft)))
        if result.done:
            break
    return sorted(graded, key=lambda pair: -pair[1].score)
