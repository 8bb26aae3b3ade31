"""Make the students' exercise files from the reference solutions."""

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.markers import without_answers


def solution(course: Course, lesson: Lesson) -> str:
    path = course.solutions / lesson.filename
    if not path.is_file():
        raise UsageError(f"{path} is missing. This needs the reference solutions.")
    return path.read_text(encoding="utf-8-sig")


def stub(course: Course, lesson: Lesson) -> bytes:
    if (text := without_answers(solution(course, lesson))) is None:
        raise UsageError(
            f"{lesson.filename} needs each answer between `# BEGIN SOLUTION` and `# END SOLUTION`."
        )
    return text.encode()
