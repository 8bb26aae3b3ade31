"""Check a student's own files, answering from the store where it can."""

import contextlib
from dataclasses import dataclass

from nncourse.course import Lesson
from nncourse.judge.best import best_first
from nncourse.judge.options import Options
from nncourse.judge.places import as_saved
from nncourse.judge.store import Store, fingerprint, verdict_key
from nncourse.output import terminal
from nncourse.process.installing import ensure_keras
from nncourse.process.launch import Launcher
from nncourse.reading.answer import Answer
from nncourse.reading.cells import Unreadable
from nncourse.reading.chooser import Draft
from nncourse.results import LessonResult
from nncourse.settings import UNTITLED, Settings
from nncourse.shelf import Shelf
from nncourse.student.progress import remember
from nncourse.tables import format_number

KEPT_VERDICTS = 20  # for each lesson


@dataclass
class Checker:
    launcher: Launcher
    seed: int = 0
    use_cache: bool = True
    given: Settings | None = None  # in place of those that came with each lesson
    hidden: bool = False

    def settings(self, lesson: Lesson) -> Settings:
        return self.given or Settings.of(self.launcher.course, lesson)

    def marks(self, results: dict[Lesson, LessonResult]) -> list[str]:
        """The mark that the instructor's weights give, for each assignment that is all here.

        Then the written answers that are not yet in it.
        """
        named, lines = {lesson.name: result for lesson, result in results.items()}, []
        for settings in map(self.settings, results):
            if (weights := settings.lessons) and weights.keys() <= named.keys():
                mark = sum(weight * named[name].share for name, weight in weights.items())
                shown = f"{format_number(mark)}/{format_number(sum(weights.values()))}"
                lines.append(f"{'Mark' if settings.title == UNTITLED else settings.title}: {shown}")
        waiting = [t for result in results.values() for t in result.tasks if t.status == "pending"]
        lines += [
            f"{t.name} can add {t.max_score:g} points, once a person marks it." for t in waiting
        ]
        return list(dict.fromkeys(lines))

    def answer(self, lesson: Lesson, answer: Answer | None, options: Options) -> LessonResult:
        course, is_sandboxed = self.launcher.course, bool(self.launcher.confinement)
        store, digest = Store(course.state / "verdicts" / lesson.stem), answer and answer.digest
        is_begun = answer is not None and _is_begun(lesson, answer)
        if lesson.uses_keras and is_begun:
            ensure_keras(course, options.on_progress)
        options.settings, options.hidden = self.settings(lesson), self.hidden
        # Not for an instructor, who must see just what a class's run said.
        options.finds_leads = not (self.hidden or self.given or is_sandboxed)
        checks, rules = (
            fingerprint(course, lesson, self.hidden),
            options.settings.rules(lesson.name),
        )
        part = [sorted(tasks) for tasks in (options.only, options.train) if tasks is not None]
        asked = rules, self.hidden, options.finds_leads, part
        key = verdict_key(checks, asked, self.seed, is_sandboxed, digest or "")
        if self.use_cache and (result := store.get(key)):
            return result
        if self.use_cache and not is_sandboxed:  # there, the work is someone else's
            terms = verdict_key(checks, rules, self.seed, is_sandboxed, "")
            options.trainings = course.state / "trainings" / lesson.stem, terms
        if is_begun:
            self.launcher.warm(lesson.uses_keras)  # its imports overlap with pytest's
        from nncourse.judge.grade import grade_lesson

        result = grade_lesson(lesson, answer, self.launcher, self.seed, options)
        with contextlib.suppress(OSError):  # a read-only folder can still be checked
            store.put(key, result)
            store.keep_newest(KEPT_VERDICTS)
        return result

    def work(
        self, lesson: Lesson, shelf: Shelf, options: Options, shown: Draft | None = None
    ) -> tuple[Draft | None, LessonResult]:
        """The file that counts and its verdict, or those of `shown`. Notes name the other files."""
        if not (drafts := shelf.choice(lesson).drafts):
            return None, self.answer(lesson, None, options)

        def grade(draft: Draft) -> LessonResult:
            quiet = Options(cancel=options.cancel, on_progress=options.on_progress)
            result = self.answer(lesson, draft.answer, options if shown in (None, draft) else quiet)
            return as_saved(result, draft.answer.name, draft.source.path.name, draft.saved)

        in_turn = [shown, *(draft for draft in drafts if draft != shown)] if shown else drafts
        graded = best_first(in_turn, grade)
        if shelf.root == shelf.course.root and not (self.given or self.hidden):
            remember(shelf, lesson, self.seed, *graded[0])
        draft, result = next(pair for pair in graded if shown in (None, pair[0]))
        result.notes += _rivalry(drafts, graded)
        return draft, result

    def aloud(self, lesson: Lesson, shelf: Shelf) -> tuple[Draft | None, LessonResult]:
        with terminal.progress(lesson.name) as show:
            return self.work(lesson, shelf, Options(on_progress=show))


def _is_begun(lesson: Lesson, answer: Answer) -> bool:
    with contextlib.suppress(Unreadable):
        return bool(answer.written(lesson))
    return False


def _rivalry(drafts: list[Draft], graded: list[tuple[Draft, LessonResult]]) -> list[str]:
    best, notes = graded[0][0], []
    for draft in (draft for draft in drafts if draft != best):
        note = f"{draft.source.path} holds work too, but {best.source.path} is the one that counts."
        for other, result in graded:
            if other == draft and (task := result.next_task):
                said = task.message.strip().rpartition("\n")[2]
                note += f" The other earns {result.score:g}, and stops at {task.name}: {said}"
        notes.append(note)
    return notes
