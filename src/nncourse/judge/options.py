"""What a caller may ask of a grading run."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from nncourse.results import TaskResult
from nncourse.settings import Settings


class Cancelled(BaseException):
    """The caller no longer wants the verdict."""


@dataclass
class Options:
    """How to grade, and whom to tell meanwhile."""

    only: set[str] | None = None  # the tasks to grade, if not all
    train: set[str] | None = None  # the tasks whose full training runs, if not all
    fast_loop: bool = True
    second_try: bool = True
    hidden: bool = False  # run the hidden checks too
    # Where to keep what checks that train have found, and a key for all but the answer.
    trainings: tuple[Path, str] | None = None
    finds_leads: bool = False  # search a failed task for the edit that mends it; see `leads`
    settings: Settings = field(default_factory=Settings)
    on_task: Callable[[TaskResult], None] = lambda task: None
    on_progress: Callable[[str], None] = lambda text: None
    cancel: threading.Event = field(default_factory=threading.Event)

    def includes(self, task: str, is_training: bool) -> bool:
        chosen = [self.only, self.train if is_training else None]
        return all(tasks is None or task in tasks for tasks in chosen)
