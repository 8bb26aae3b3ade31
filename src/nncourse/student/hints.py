"""Give a task's hints one step at a time."""

import msgspec

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.shelf import Shelf
from nncourse.student.progress import Standing


def next_hint(course: Course, lesson: Lesson, task: str | None = None) -> str:
    """One more hint than last time, under the earlier ones, for the task that is next."""
    task = task or Standing.of(Shelf(course), lesson).next_task
    if task is None:
        return f"Every task of {lesson.name} has passed. Name a task to read its hints anyway."
    if task not in lesson.hints:
        raise UsageError(f"{lesson.name} has no task {task!r}. It has: {', '.join(lesson.tasks)}.")
    path, key, hints = course.state / "hints.json", f"{lesson.name}.{task}", lesson.hints[task]
    try:
        shown = msgspec.json.decode(path.read_bytes(), type=dict[str, int])
    except (OSError, ValueError):
        shown = {}
    count = shown[key] = min(shown.get(key, 0) + 1, len(hints))
    write_atomically(path, msgspec.json.encode(shown))
    steps = [f"Hint {n} of {len(hints)}: {hint}" for n, hint in enumerate(hints[:count], start=1)]
    ending = ["Still stuck? Ask again for the next one."] if count < len(hints) else []
    return "\n\n".join([task, *steps, *ending])
