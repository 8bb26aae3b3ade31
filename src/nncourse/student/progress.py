"""Where a student has got to, known without running any of their code."""

from dataclasses import dataclass
from pathlib import Path

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.judge.cache import Verdicts, verdict_key
from nncourse.results import LessonResult
from nncourse.student.work import Work


@dataclass
class Standing:
    lesson: Lesson
    path: Path  # the file that holds the work
    last: LessonResult | None  # the latest verdict
    is_current: bool  # neither the file nor the checks have changed since then
    untouched: list[str]

    @classmethod
    def of(cls, course: Course, lesson: Lesson) -> "Standing":
        try:
            work = Work.of(course, lesson)
        except UsageError:
            return cls(lesson, course.exercises / lesson.filename, None, False, [])
        verdict = Verdicts(course, work.path.parent).last(lesson)
        is_current = verdict is not None and verdict.key == verdict_key(
            course, lesson, work.answer.digest, verdict.seed
        )
        last = verdict.result if verdict else None
        return cls(lesson, work.path, last, is_current, work.untouched)

    @property
    def is_done(self) -> bool:
        return self.is_current and self.last is not None and self.last.done

    @property
    def next_task(self) -> str | None:
        if self.last and (task := self.last.next_task):
            return task.name
        return None if self.is_done else (self.untouched or self.lesson.tasks)[0]

    @property
    def summary(self) -> str:
        if self.untouched == self.lesson.tasks:
            return "not started"
        if self.last is None or not self.is_current:
            return "not checked yet" if self.last is None else "changed since checked"
        return f"{self.last.score}/{self.last.max_score}" + (" done" if self.is_done else "")
