"""Make the students' exercise files from the reference solutions."""

import re

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError

SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n.*?^ *# END SOLUTION$", re.MULTILINE | re.DOTALL)


def solution(course: Course, lesson: Lesson) -> str:
    path = course.solutions / lesson.filename
    if not path.is_file():
        raise UsageError(f"{path} is missing. This needs the reference solutions.")
    return path.read_text(encoding="utf-8-sig")


def stub(course: Course, lesson: Lesson) -> bytes:
    source = solution(course, lesson)
    text, count = SOLUTION.subn(r"\1raise NotImplementedError", source)
    if not count or count != source.count("BEGIN SOLUTION") or "END SOLUTION" in text:
        raise UsageError(
            f"{lesson.filename} needs each answer between `# BEGIN SOLUTION` and `# END SOLUTION`."
        )
    return text.encode()
