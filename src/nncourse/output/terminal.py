"""Verdicts in the terminal."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from nncourse.course import Lesson
from nncourse.results import LessonResult, TaskResult, figure

MARKS = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "todo": ("·", "yellow"),
    "blocked": ("…", "dim"),
    "pending": ("✎", "cyan"),
}
CONTROL = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
LOG_PROGRESS_SECONDS = 3

console = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: str) -> str:
    """Text that cannot move the cursor, change colours or reorder a line."""
    return CONTROL.sub("", text)


def command(verb: str, lesson: Lesson | None = None) -> str:
    """What to type next, in the form that the student is using."""
    if "MAKELEVEL" not in os.environ:
        program = os.environ.get("NNCOURSE_COMMAND", "nncourse")  # set by a folder's course.py
        return f"{program} {verb} {lesson.name}" if lesson else f"{program} {verb}"
    if lesson is None:
        return f"make {verb}"
    return f"make {lesson.name}" if verb == "check" else f"make {verb}-{lesson.name}"


def shown_path(path: Path) -> str:
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def task_heading(task: TaskResult, folder: Path | None = None) -> Text:
    mark, colour = ("◐", "yellow") if task.is_open and task.score else MARKS[task.status]
    heading = Text.assemble((f"{mark} ", colour), (f"{task.name:<28} ", "bold"))
    status = "in part" if task.is_open and task.score else task.status
    points = f"{task.score}/{task.max_score}" if task.max_score else task.kind or "not marked"
    heading.append(f"{status:<8}{points}", colour)
    if task.status in ("failed", "todo") and task.location:
        place = shown_path(folder / task.location) if folder else task.location
        heading.append(f"  {plain(place)}", "cyan")
    return heading


def task_details(task: TaskResult) -> Text:
    details = Text()
    if task.call:
        details.append(f"Called {plain(task.call)}\n", "dim")
    details.append(plain(task.message))
    if task.output.strip():
        details.append("\n" if task.message else "").append(printed("It", task.output))
    return details


def printed(who: str, output: str) -> Text:
    return Text(f"{who} printed:\n{plain(output).strip()}", "dim")


def describe_task(task: TaskResult) -> Text:
    return Text("\n").join([task_heading(task), task_details(task)])


def print_indented(text: Text) -> None:
    for line in text.wrap(console, min(console.width, 100) - 2):
        line.rstrip()
        console.print(Text("  ") + line, soft_wrap=True)


def print_lesson(lesson: Lesson, result: LessonResult, folder: Path) -> None:
    console.print(Text.assemble((lesson.title, "bold"), f"  {result.score}/{result.max_score}"))
    for task in result.tasks:
        console.print(task_heading(task, folder), soft_wrap=True)
        if task.status in ("failed", "blocked") or task is result.next_task:
            print_indented(task_details(task))
        elif task.output.strip():
            print_indented(printed("It", task.output))
    if result.output.strip():
        console.print(printed("Outside its tasks, your file", result.output))
    for name, measured in {each.name: each for each in result.measurements}.items():
        bound = (
            f"{'at least' if measured.higher_is_better else 'at most'} {figure(measured.threshold)}"
        )
        line = f"Measured {name}: {figure(measured.value)} (needs {bound})"
        console.print(line + (", on a second try" if measured.attempt else ""), style="dim")
    for note in result.notes:
        print_indented(Text(f"Note: {plain(note)}", "dim"))
    console.print()


def verb(task: TaskResult) -> str:
    if task.kind:
        return "answer"
    if task.status == "todo" and " mend " not in task.message:
        return "write"
    return "improve" if task.score else "mend"


def next_step(lesson: Lesson, result: LessonResult) -> str:
    if (task := result.next_task) is None:
        return f"All passed. See it work, with pictures: {command('run', lesson)}"
    earned = "You have full marks. " if result.done else ""
    return (
        f"{earned}Next: {verb(task)} {task.name}, then `{command('check', lesson)}`.\n"
        f"For help: `{command('hint', lesson)}`."
    )


@contextlib.contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal; elsewhere a line every few seconds. Both go to standard error."""
    if errors.is_terminal:
        with errors.status(Text(title)) as status:
            yield lambda text: status.update(Text(f"{title}: {plain(text)}"))
        return
    shown = time.monotonic()

    def log(text: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > LOG_PROGRESS_SECONDS:
            shown = time.monotonic()
            errors.print(f"{title}: {plain(text)}")

    yield log
