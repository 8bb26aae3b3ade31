"""Make the students' exercise files from the reference solutions."""

import ast

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.markers import without_answers


def solution(course: Course, lesson: Lesson) -> str:
    path = course.solutions / lesson.filename
    if not path.is_file():
        raise UsageError(f"{path} is missing. This needs the reference solutions.")
    return path.read_text(encoding="utf-8-sig")


def stub(course: Course, lesson: Lesson) -> bytes:
    source = solution(course, lesson)
    if (text := without_answers(source)) is None:
        raise UsageError(
            f"{lesson.filename} needs each answer between `# BEGIN SOLUTION` and `# END SOLUTION`."
        )
    lines = source.split("\n")
    for node in ast.parse(source).body:
        is_marked = "BEGIN SOLUTION" in "".join(lines[node.lineno : node.end_lineno])
        if (name := getattr(node, "name", "")) in lesson.tasks and not is_marked:
            raise UsageError(
                f"{lesson.filename} would hand out the answer to {name}. Put it between "
                "`# BEGIN SOLUTION` and `# END SOLUTION`."
            )
    return text.encode()
