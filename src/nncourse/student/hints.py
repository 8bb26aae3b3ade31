"""Give a task's hints one step at a time."""

import contextlib

import msgspec

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.shelf import Shelf
from nncourse.student.progress import Standing


def expect_task(lesson: Lesson, task: str) -> None:
    if task not in lesson.tasks:
        raise UsageError(f"{lesson.name} has no task {task!r}. It has: {', '.join(lesson.tasks)}.")


def next_hint(course: Course, lesson: Lesson, task: str | None = None) -> str:
    """One more hint than last time, under the earlier ones, for the task that is next."""
    task = task or Standing.of(Shelf(course), lesson).next_task
    if task is None:
        return f"Every task of {lesson.name} has passed. Name a task to read its hints anyway."
    expect_task(lesson, task)
    path, key, hints = course.state / "hints.json", f"{lesson.name}.{task}", lesson.hints[task]
    if not hints:
        return f"{task} has no hints."
    try:
        shown = msgspec.json.decode(path.read_bytes(), type=dict[str, int])
    except (OSError, ValueError):
        shown = {}
    count = shown[key] = min(shown.get(key, 0) + 1, len(hints))
    with contextlib.suppress(OSError):  # a read-only folder still gets a hint
        write_atomically(path, msgspec.json.encode(shown))
    steps = [f"Hint {n} of {len(hints)}: {hint}" for n, hint in enumerate(hints[:count], start=1)]
    ending = ["Still stuck? Ask again for the next one."] if count < len(hints) else []
    return "\n\n".join([task, *steps, *ending])
