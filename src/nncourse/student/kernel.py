"""The `%check` and `%hint` of a notebook. Checks run in the ordinary worker, not in the kernel."""

import atexit
import os
import re
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault, UsageError
from nncourse.judge.options import Options
from nncourse.output import terminal
from nncourse.process.launch import QUIET_TENSORFLOW, Launcher
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Cell, Unreadable, as_notebook
from nncourse.student.checking import Checker
from nncourse.student.hints import next_hint

OWN_MAGIC = re.compile(r"\s*%(check|hint)\b.*\s*")

_next_task: dict[Lesson, str] = {}


def load_ipython_extension(shell: Any) -> None:
    for name, value in QUIET_TENSORFLOW.items():
        os.environ.setdefault(name, value)
    terminal.console.is_jupyter = False  # Rich would give each line a box of its own
    del sys.argv[1:]  # the kernel's own options, which a lesson's `main` would take for its own
    for action in (check, hint):
        shell.register_magic_function(partial(_magic, action, shell), "line", action.__name__)


def _magic(action: Any, shell: Any, line: str) -> None:
    name, _, rest = line.strip().partition(" ")
    try:
        course = Course.find()
        action(course, course.lesson(name), shell if action is check else rest.strip())
    except (UsageError, GraderFault, Unreadable) as trouble:
        print(trouble, file=sys.stderr)


def check(course: Course, lesson: Lesson, shell: Any) -> None:
    answer = _definitions(lesson, shell.history_manager.input_hist_raw[1:])
    options = Options(on_progress=lambda text: print(f"{text:<70.70}", end="\r", flush=True))
    result = Checker(_launcher(course)).answer(lesson, answer, options)
    options.on_progress("")
    terminal.print_lesson(lesson, result, Path.cwd())
    if task := result.next_task:
        _next_task[lesson] = task.name
        print(f"Next: {task.name}. Run its cell again after you edit it, and then this one.")
    else:
        print("All passed. Save the notebook, then run the cells below to see it work.")


def hint(course: Course, lesson: Lesson, task: str) -> None:
    print(next_hint(course, lesson, task or _next_task.get(lesson)))


@cache
def _launcher(course: Course) -> Launcher:
    launcher = Launcher(course)
    atexit.register(launcher.close)
    return launcher


def _definitions(lesson: Lesson, history: list[str]) -> Answer:
    """The cells as they were run. Of one that ran again, only the last run is kept."""
    last_run = {text: at for at, text in enumerate(history) if not OWN_MAGIC.fullmatch(text)}
    kept = set(last_run.values())
    runs = history[: max(kept, default=-1) + 1]
    cells = [Cell("code", text if at in kept else "") for at, text in enumerate(runs)]
    answer = Answer.gather(f"{lesson.stem}.ipynb", as_notebook(cells), _beside)
    if not any({"*", *lesson.tasks} & set(statement.names) for statement in answer.statements):
        raise UsageError("No task has been defined yet. Run the cells above first.")
    return answer


def _beside(relative: str) -> bytes | None:
    return Path(relative).read_bytes() if Path(relative).is_file() else None
