"""Grade a lesson whenever it is saved. One thread grades; the main one listens and draws."""

import contextlib
import importlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from nncourse.course import Course, Lesson
from nncourse.errors import GraderFault, UsageError
from nncourse.judge.options import Cancelled, Options
from nncourse.output.terminal import console, shown_path
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Unreadable
from nncourse.reading.chooser import Draft
from nncourse.results import LessonResult
from nncourse.shelf import Shelf
from nncourse.student import keyboard
from nncourse.student.checking import Checker
from nncourse.student.hints import next_hint
from nncourse.student.progress import Standing
from nncourse.student.saves import saves as saves_in
from nncourse.student.screen import Screen, View
from nncourse.student.script import run_script


def watch(course: Course, first: Lesson | None) -> None:
    with Launcher(course) as launcher, ThreadPoolExecutor(max_workers=1) as grader:
        watcher = Watcher(launcher, grader, first)
        try:
            with contextlib.suppress(KeyboardInterrupt):
                saves = saves_in(course)
                next(saves)  # listen before the first check, or a save during it would be missed
                watcher.check(watcher.view.lesson)
                while watcher.until_key(saves, "rq") == "r":
                    watcher.run(saves)
        finally:
            watcher.options.cancel.set()


def _files(shelf: Shelf, lesson: Lesson) -> set[Path]:
    """The files that hold work on a lesson, and the student's modules that they import."""
    paths = {shelf.path(draft): draft.answer.helpers for draft in shelf.choice(lesson).drafts}
    return {*paths, *(path.parent / name for path, names in paths.items() for name in names)}


def _edited(lesson: Lesson, before: Answer | None, now: Answer) -> list[str]:
    with contextlib.suppress(Unreadable):
        known = {statement.code for statement in before.statements} if before else set()
        changed = [
            s for s in now.statements_for(lesson) if s.code not in known and s.kind != "stub"
        ]
        return [task for task in lesson.tasks if any(task in s.names for s in changed)]
    return []


class Watcher:
    def __init__(self, launcher: Launcher, grader: ThreadPoolExecutor, first: Lesson | None):
        self.course, self.launcher, self.grader = launcher.course, launcher, grader
        lessons, shelf = self.course.lessons, Shelf(self.course)
        self.done = {lesson: Standing.of(shelf, lesson).is_done for lesson in lessons}
        left = [lesson for lesson in lessons if not self.done[lesson]]
        begun = [x.number for x in lessons if any(d.written for d in shelf.choice(x).drafts)]
        # Someone who skipped the first lessons is not sent back to them.
        onward = [lesson for lesson in left if lesson.number >= min(begun, default=0)]
        self.view = View(first or (onward or left or lessons)[0])
        self.screen = Screen(self.done)
        self.options = Options()
        self.answer: Answer | None = None
        self.versions = {x: d.answer for x in lessons for d in shelf.choice(x).drafts[:1]}
        self.files: set[Path] = set()  # that the lesson on the screen was read from
        self.grading: Future[LessonResult] | None = None

    def until_key(self, saves: Iterator[set[Path]], keys: str) -> str:
        self.screen.forget()
        with keyboard.single_keys():
            while not (key := keyboard.pressed()) or key not in keys:
                self._notice(next(saves))
                if self.grading and self.grading.done():
                    self._conclude(self.grading)
                if key == "h" and (task := self.view.next_task):
                    self.screen.hints[self.view.lesson, task.name] = next_hint(
                        self.course, self.view.lesson, task.name
                    )
                self.screen.show(self.view)
        return key

    def check(self, lesson: Lesson, finished: View | None = None) -> None:
        """Start grading, and abandon a run that this one outdates."""
        try:
            shelf = Shelf(self.course)
            draft, self.files = shelf.latest(lesson), _files(shelf, lesson)
        except (UsageError, OSError) as error:
            draft, trouble = None, str(error)
        if self.grading and draft and (draft.answer, lesson) == (self.answer, self.view.lesson):
            return
        self.options.cancel.set()
        self.grading, self.done[lesson] = None, False
        self.view = view = View(lesson, finished)
        if draft is None:
            view.trouble = trouble
            return
        view.edited = _edited(lesson, self.versions.get(lesson), draft.answer)
        view.path, self.answer = shelf.path(draft), draft.answer
        self.versions[lesson] = draft.answer
        self.options = Options(on_task=view.hear_task, on_progress=view.hear_progress)
        self.grading = self.grader.submit(self._grade, lesson, shelf, draft, self.options)

    def run(self, saves: Iterator[set[Path]]) -> None:
        """Hand the terminal to the lesson's script, so that `breakpoint()` works."""
        path = self.view.runnable.path
        console.clear()
        if path:
            console.print(f"Running {shown_path(path)}. Ctrl-C stops it.", style="bold")
            try:
                with contextlib.suppress(KeyboardInterrupt):
                    run_script(self.course, self.view.runnable.lesson, Path(shown_path(path)), [])
            except UsageError as error:
                console.print(str(error))
        console.print("\nPress a key or save a file to go back.", style="bold")
        with keyboard.single_keys():
            while not (saved := next(saves)) and not keyboard.pressed():
                pass
        self._notice(saved)

    def _grade(self, lesson: Lesson, shelf: Shelf, draft: Draft, options: Options) -> LessonResult:
        if options.cancel.is_set():
            raise Cancelled
        # Even if the cache answers now, the next save will need both of these.
        self.launcher.warm(lesson.uses_keras)
        importlib.import_module("nncourse.judge.grade")
        return Checker(self.launcher).work(lesson, shelf, options, shown=draft)[1]

    def _notice(self, saved: set[Path]) -> None:
        if not saved:
            return
        shown, own, importers = self.view.lesson, [], []
        with contextlib.suppress(OSError):  # a file went while it was read: that is a save too
            shelf = Shelf(self.course)
            for lesson in dict.fromkeys([shown, *self.course.lessons]):
                usual = self.course.exercises / lesson.filename
                if saved & {usual, *map(shelf.path, shelf.choice(lesson).drafts)}:
                    own.append(lesson)
                elif saved & _files(shelf, lesson) or (lesson == shown and saved & self.files):
                    importers.append(lesson)
            for lesson in own[1:]:
                self.done[lesson] = Standing.of(shelf, lesson).is_done
        if changed := own + importers:
            self.check(changed[0])

    def _conclude(self, grading: Future[LessonResult]) -> None:
        view, self.grading = self.view, None
        try:
            view.result = grading.result()
        except (UsageError, GraderFault, OSError) as error:
            view.trouble = f"{error} This is not a verdict on your work."
            return
        self.done[view.lesson] = view.result.done
        left = [lesson for lesson, is_done in self.done.items() if not is_done]
        if view.result.next_task is None and left:
            self.screen.show(view)
            later = [lesson for lesson in left if lesson.number > view.lesson.number]
            self.check((later or left)[0], view)
