"""Find the file that holds a student's work on a lesson: its module or its notebook."""

from dataclasses import dataclass
from pathlib import Path

from nncourse.course import Course, Lesson
from nncourse.reading.answer import Answer, find_answer
from nncourse.reading.cells import Unreadable
from nncourse.reading.program import Program


@dataclass(frozen=True)
class Work:
    path: Path
    answer: Answer
    untouched: list[str]  # the tasks that are still stubs
    written: int  # how many tasks have been attempted
    is_started: bool

    @classmethod
    def read(cls, lesson: Lesson, path: Path) -> "Work":
        answer = Answer.read(path)
        try:
            program = Program(answer, lesson.tasks)
        except Unreadable:
            return cls(path, answer, [], 0, True)
        untouched = list(filter(program.is_untouched, lesson.tasks))
        written = sum(program.definition(task) is not None for task in lesson.tasks)
        return cls(path, answer, untouched, written - len(untouched), untouched != lesson.tasks)

    @classmethod
    def of(cls, course: Course, lesson: Lesson) -> "Work":
        found = drafts(course, lesson)
        return found[0] if found else cls.read(lesson, find_answer(lesson, course.exercises))


def places(course: Course, lesson: Lesson) -> list[Path]:
    notebook = f"{lesson.stem}.ipynb"
    in_exercises = [course.exercises / name for name in (lesson.filename, notebook)]
    return [*in_exercises, course.notebooks / notebook]


def drafts(course: Course, lesson: Lesson) -> list[Work]:
    """The files that hold work, or else one that holds none.

    The first is the one that counts: it has the most tasks written, or else was saved last.
    """
    found = [Work.read(lesson, path) for path in places(course, lesson) if path.is_file()]
    begun = [work for work in found if work.is_started]
    begun.sort(key=lambda work: (work.written, work.path.stat().st_mtime), reverse=True)
    return begun or found[:1]


def started(course: Course, lesson: Lesson) -> list[Work]:
    return [work for work in drafts(course, lesson) if work.is_started]


def rivalry(course: Course, found: list[Work]) -> list[str]:
    """A note for a student who has worked on one lesson in two files."""
    names = [work.path.relative_to(course.root).as_posix() for work in found]
    return [f"{other} holds work too, but {names[0]} is the one checked." for other in names[1:]]
