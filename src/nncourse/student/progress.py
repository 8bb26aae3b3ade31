"""Where a student has got to, known without running any of their code."""

from dataclasses import dataclass

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.judge.cache import Verdicts
from nncourse.reading.answer import Answer, find_answer
from nncourse.reading.cells import Unreadable
from nncourse.reading.program import Program
from nncourse.results import LessonResult


@dataclass
class Standing:
    lesson: Lesson
    last: LessonResult | None  # the latest verdict
    is_current: bool  # the file has not changed since then
    untouched: list[str]

    @classmethod
    def of(cls, course: Course, lesson: Lesson) -> "Standing":
        verdict = Verdicts(course, course.exercises).last(lesson)
        try:
            answer = Answer.read(find_answer(lesson, course.exercises))
            untouched = list(filter(Program(answer, lesson.tasks).is_untouched, lesson.tasks))
        except (UsageError, Unreadable):
            return cls(lesson, None, False, [])
        is_current = verdict is not None and verdict.answer == answer.digest
        return cls(lesson, verdict.result if verdict else None, is_current, untouched)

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
            return "not checked yet" if self.last is None else "edited since its check"
        return f"{self.last.score}/{self.last.max_score}" + (" done" if self.is_done else "")
