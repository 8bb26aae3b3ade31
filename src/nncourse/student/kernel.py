"""The `%check` and `%hint` of a notebook. Checks run in the ordinary worker, not in the kernel."""

import atexit
import builtins
import os
import re
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault, UsageError
from nncourse.judge.options import Options
from nncourse.output import html, terminal
from nncourse.process.installing import ensure_keras
from nncourse.process.launch import QUIET_TENSORFLOW, Launcher
from nncourse.reading.answer import Answer, read_statements
from nncourse.reading.cells import MAX_SOURCE_CHARACTERS, Cell, Unreadable, as_notebook
from nncourse.reading.statements import MAX_STATEMENTS
from nncourse.results import LessonResult, TaskResult
from nncourse.shelf import Shelf
from nncourse.student.checking import Checker
from nncourse.student.hints import expect_task, next_hint
from nncourse.student.progress import essence, remember
from nncourse.student.quiet import import_keras
from nncourse.student.unfinished import NAME, Attempts

OWN_MAGIC = re.compile(r"\s*%(check|hint)\b.*\s*")


def load_ipython_extension(shell: Any) -> None:
    for name, value in QUIET_TENSORFLOW.items():
        os.environ.setdefault(name, value)
    terminal.console.is_jupyter = False  # Rich would give each line a box of its own
    del sys.argv[1:]  # the kernel's own options, which a lesson's `main` would take for its own
    magics, attempts = Magics(shell), Attempts()
    for action in (magics.lesson, magics.check, magics.hint):
        shell.register_magic_function(_calmly(action), "line", action.__name__)
    shell.ast_transformers.append(attempts)
    shell.events.register("pre_run_cell", lambda *_: attempts.needed.clear())
    vars(builtins)[NAME] = attempts


def _calmly(action: Callable[..., None]) -> Callable[[str], None]:
    def magic(line: str) -> None:
        try:
            action(line.partition("#")[0].split())
        except (UsageError, GraderFault, Unreadable) as trouble:
            print(trouble, file=sys.stderr)
        except KeyboardInterrupt:
            print(f"{'Stopped before the end, so there is no verdict.':<70}", file=sys.stderr)

    return magic


class Magics:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._lesson: Lesson | None = None
        self._results: dict[Lesson, LessonResult] = {}

    @cached_property
    def _checker(self) -> Checker:
        launcher = Launcher(Course.find())
        atexit.register(launcher.close)
        return Checker(launcher)

    def lesson(self, words: list[str]) -> None:
        """Say which lesson this notebook is, and get ready for it."""
        lesson, _ = self._parse(words)
        if lesson.uses_keras:
            ensure_keras(self._checker.launcher.course, lambda text: print(f"Now {text}."))
        self._checker.launcher.warm(lesson.uses_keras)
        if lesson.uses_keras:
            import_keras()

    def check(self, words: list[str]) -> None:
        self._checker.seed = 0
        if words[-2:-1] == ["--seed"] and words[-1].isdecimal():  # from an instructor's feedback
            words, self._checker.seed = words[:-2], int(words[-1])
        lesson, task = self._parse(words)
        answer = _as_run(lesson, self._shell.history_manager.input_hist_raw[1:])
        options = Options(on_progress=lambda text: print(f"{text:<70.70}", end="\r", flush=True))
        if task:  # the earlier tasks too, so that it can be told to wait for one of them
            options.only, options.train = set(lesson.tasks[: lesson.tasks.index(task) + 1]), {task}
        result = self._results[lesson] = self._checker.answer(lesson, answer, options)
        options.on_progress("")
        defined = {name for statement in answer.statements for name in statement.names}
        for each in (each for each in result.tasks if each.name not in defined and each.is_open):
            each.status, each.message = "todo", f"Run the cell that defines {each.name}."
        shown = [each for each in result.tasks if task in ("", each.name)]
        _show(lesson, result, shown)
        following = shown[0] if task else result.next_task
        if following and following.is_open:
            print(f"Next: {following.name}. Edit its cell, run that, and then run this one again.")
            print(f"For help, run `%hint {following.name}` in a new cell.")
        elif not task:
            self._advise_on_saving(lesson, answer, result, options)

    def hint(self, words: list[str]) -> None:
        lesson, task = self._parse(words)
        if not task and (result := self._results.get(lesson)):
            if result.next_task is None and len(result.tasks) == len(lesson.tasks):
                print("All passed. To read a task's hints anyway, name it: %hint TASK")
                return
            task = result.next_task.name if result.next_task else ""
        print(next_hint(self._checker.launcher.course, lesson, task))

    def _parse(self, words: list[str]) -> tuple[Lesson, str]:
        """`[LESSON] [TASK]`. With no lesson: the last one named, or else the one defined here."""
        course, names = self._checker.launcher.course, self._shell.user_ns.keys()
        lesson = self._lesson or max(course.lessons, key=lambda each: len(names & each.tasks))
        if len(words) > 1 or (words and words[0] not in lesson.tasks):
            lesson, words = course.lesson(words[0]), words[1:]
        if words:
            expect_task(lesson, words[0])
        self._lesson = lesson
        return lesson, words[0] if words else ""

    def _advise_on_saving(
        self, lesson: Lesson, answer: Answer, result: LessonResult, options: Options
    ) -> None:
        """A kernel remembers cells that have since been edited or erased. A file does not."""
        shelf = Shelf(self._checker.launcher.course)
        remember(shelf, lesson, self._checker.seed, None, result, essence(lesson, answer))
        saved = [d for d in shelf.choice(lesson).drafts if d.answer.name.endswith(".ipynb")]
        verdict = result
        if saved and essence(lesson, answer) not in (essence(lesson, d.answer) for d in saved):
            verdict = self._checker.answer(lesson, saved[0].answer, options)
            options.on_progress("")
        if verdict.score >= result.score or not (task := verdict.next_task):
            print("All passed. Save the notebook, then run the cells below to see it work.")
            return
        print(
            f"All passed as you ran them, but the saved notebook earns only {verdict.score} of "
            f"{verdict.max_score}, and that is what you hand in. Save it, and check again.\n"
            f"If this stays, a cell that you ran is gone, or an old attempt comes lower down. "
            f"In the saved notebook, {task.name}: {terminal.plain(task.message)}",
            file=sys.stderr,  # which a notebook shows in red, under a table that is all green
        )


def _show(lesson: Lesson, result: LessonResult, tasks: list[TaskResult]) -> None:
    from IPython.display import display

    is_whole = len(tasks) > 1
    table = html.render("notebook.html", title=lesson.title, result=result, tasks=tasks).decode()
    lines = [f"{lesson.title}  {result.score}/{result.max_score}"] if is_whole else []
    lines += [terminal.task_heading(task).plain for task in tasks]
    display({"text/html": table, "text/plain": "\n".join(lines)}, raw=True)
    for task in tasks:
        is_explained = task.status == "failed" or task is result.next_task or not is_whole
        if (task.is_open and is_explained) or task.output:
            place = re.sub(r"^.*\.ipynb, ", " at ", task.location) if task.is_open else ""
            details = terminal.task_details(task).plain.replace(f"{lesson.stem}.ipynb, ", "")
            print(f"{task.name}{terminal.plain(place)}:\n{details}\n")


def _as_run(lesson: Lesson, history: list[str]) -> Answer:
    """The cells in the order that they ran, each under the number that the notebook shows for it.

    A cell that ran often is kept at its first and last run. One that could not run is left out.
    """
    first = {text: at for at, text in reversed(list(enumerate(history)))}
    last = {text: at for at, text in enumerate(history)}
    kept, characters, count = set[int](), 0, 0
    for at in sorted({*first.values(), *last.values()}, reverse=True):
        if OWN_MAGIC.fullmatch(history[at]):
            continue
        statements = read_statements("", as_notebook([Cell("code", history[at])]))
        characters, count = characters + len(history[at]), count + len(statements)
        if characters > MAX_SOURCE_CHARACTERS or count > MAX_STATEMENTS:
            break
        kept |= set() if any(statement.kind == "broken" for statement in statements) else {at}
    runs = history[: max(kept, default=-1) + 1]
    cells = [Cell("code", text if at in kept else "") for at, text in enumerate(runs)]
    answer = Answer.gather(f"{lesson.stem}.ipynb", as_notebook(cells), _beside)
    if not any({"*", *lesson.tasks} & set(statement.names) for statement in answer.statements):
        raise UsageError("No task has been defined yet. Run the cells above first.")
    return answer


def _beside(relative: str) -> bytes | None:
    return Path(relative).read_bytes() if Path(relative).is_file() else None
