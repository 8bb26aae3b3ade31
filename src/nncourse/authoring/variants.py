"""Named wrong and unusual-but-right answers, each replacing one task of a solution."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.handout.stubs import solution
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult

F = TypeVar("F")


def wrong(task: str, cause: str, training: bool = False) -> Callable[[F], F]:
    """In place of `task`, this must fail with `cause` in its message.

    Say `training=True` if only a full training run can tell.
    """
    return lambda function: function


def right(task: str) -> Callable[[F], F]:
    """In place of `task`, this must earn full marks."""
    return lambda function: function


@dataclass(frozen=True)
class Variant:
    lesson: Lesson
    name: str
    answer: Answer
    task: str
    cause: str | None = None  # None for a right answer
    training: bool = False

    def __str__(self) -> str:
        return f"{self.lesson.name}.{self.task}.{self.name}"

    def objection(self, result: LessonResult) -> str:
        """What is untrue in this verdict on the variant; empty if nothing is."""
        others_may_be = ["passed", "pending"] + ([] if self.cause is None else ["blocked"])
        for task in result.tasks:
            if self.cause is not None and task.name == self.task:
                if task.status != "failed" or self.cause.lower() not in task.message.lower():
                    return (
                        f"expected a failure naming {self.cause!r}; {task.status}: {task.message}"
                    )
            elif task.status not in others_may_be:
                return f"{task.name} is {task.status}: {task.message}"
        return ""


def _statements(course: Course, lesson: Lesson) -> list[ast.stmt]:
    path = course.solutions / "variants" / lesson.filename
    return ast.parse(path.read_bytes() if path.is_file() else "").body


def harmless_mutants(course: Course, lesson: Lesson) -> dict[str, str]:
    """The variants file's HARMLESS table: mutants that keep to the docstring, each with why."""
    for node in _statements(course, lesson):
        match node:
            case ast.Assign([ast.Name("HARMLESS")], table):
                return ast.literal_eval(table)
    return {}


def variants(course: Course, lesson: Lesson) -> list[Variant]:
    """Read solutions/variants/, which is never imported.

    A variant may use its file's imports and helpers, the solution's other functions, and
    `reference`, the function that it replaces.
    """
    marked, shared = [], [solution(course, lesson)]
    for node in _statements(course, lesson):
        match node:
            case (
                ast.FunctionDef(decorator_list=[mark, *_]) | ast.ClassDef(decorator_list=[mark, *_])
            ) if ast.unparse(mark).startswith(("right(", "wrong(")):
                marked.append((node, mark))
            case _:
                shared.append(ast.unparse(node))
    found = []
    for node, mark in marked:
        assert isinstance(mark, ast.Call)
        task, *cause = map(ast.literal_eval, mark.args)
        keywords = {str(word.arg): ast.literal_eval(word.value) for word in mark.keywords}
        if task not in lesson.tasks:
            raise UsageError(f"{node.name} replaces {task!r}, which is not a task.")
        if ast.unparse(mark.func) == "wrong" and not (cause or "cause" in keywords):
            raise UsageError(f"{node.name} is marked wrong, but not with the cause to be named.")
        name, node.name, node.decorator_list = node.name, task, node.decorator_list[1:]
        source = "\n\n".join([*shared, f"reference = {task}", ast.unparse(node), ""])
        answer = Answer(lesson.filename, source.encode())
        found.append(Variant(lesson, name, answer, task, *cause, **keywords))
    return found
