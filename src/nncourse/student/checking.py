"""Check a student's own files, answering from the cache where it can."""

import contextlib
from dataclasses import replace
from pathlib import Path

from nncourse.course import Lesson
from nncourse.judge.cache import Verdict, Verdicts, verdict_key
from nncourse.judge.launch import Launcher
from nncourse.judge.options import Options
from nncourse.output import terminal
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult
from nncourse.student.work import Work, rivalry


def check_lesson(
    lesson: Lesson,
    answer: Answer | None,
    exercises: Path,
    launcher: Launcher,
    seed: int = 0,
    options: Options | None = None,
    use_cache: bool = True,
) -> LessonResult:
    """Grade an answer from the folder `exercises`, and keep the verdict as that folder's last."""
    course, digest = launcher.course, answer.digest if answer else ""
    verdicts, key = Verdicts(course, exercises), verdict_key(course, lesson, digest, seed)
    if use_cache and (last := verdicts.last(lesson)) and last.is_reusable and last.key == key:
        return last.result
    if answer:
        launcher.warm(lesson.uses_keras)  # its imports overlap with pytest's
    from nncourse.judge.grade import grade_lesson

    doubts = [True] if launcher.confinement else []  # a sandbox's verdict may not hold outside it
    options = replace(options or Options(), on_uncacheable=lambda: doubts.append(True))
    result = grade_lesson(lesson, answer, launcher, seed, options)
    with contextlib.suppress(OSError):  # a read-only folder can still be checked
        verdicts.store(lesson, Verdict(key, seed, not doubts, result))
    return result


def check_work(
    lesson: Lesson, drafts: list[Work], launcher: Launcher, options: Options | None = None
) -> LessonResult:
    """Grade the first of a lesson's drafts, and name the others in a note."""
    if not drafts:
        return check_lesson(lesson, None, launcher.course.state, launcher, options=options)
    work = drafts[0]
    result = check_lesson(lesson, work.answer, work.path.parent, launcher, options=options)
    result.notes += rivalry(launcher.course, drafts)
    return result


def check_aloud(lesson: Lesson, drafts: list[Work], launcher: Launcher) -> LessonResult:
    with terminal.progress(lesson.name) as show:
        return check_work(lesson, drafts, launcher, Options(on_progress=show))
