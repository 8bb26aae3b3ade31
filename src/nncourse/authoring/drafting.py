"""Begin a lesson, and notice what an author has left undone before handing one out."""

import re
from pathlib import Path
from string import Template

from nncourse.authoring.record import outdated
from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.handout.delivery import deliver, digest, read_ledger
from nncourse.handout.stubs import stub

TEMPLATES = Path(__file__).with_name("template")


def new_lesson(course: Course, given: str, reserved: set[str]) -> list[Path]:
    """Write a small lesson that passes. `reserved` are the names of commands and make targets."""
    name = re.sub(r"[ -]", "_", given.lower())
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name) or re.search(r"(^|_)(ex\d|hidden$)", name):
        raise UsageError(
            f"{given!r} cannot name a lesson. Use a plain word or two, as in `plants`."
        )
    if name in reserved | {lesson.name for lesson in course.lessons}:
        raise UsageError(f"{name} is already the name of a lesson or a command. Choose another.")
    if not course.solutions.is_dir():
        raise UsageError(
            f"{course.root} has no solutions/. Write lessons in a clone of the course."
        )
    number = max((lesson.number for lesson in course.lessons), default=0) + 1
    lesson = Lesson(course.checks / f"test_ex{number:02}_{name}.py")
    paths = {
        "solution": course.solutions / lesson.filename,
        "checks": lesson.checks,
        "variants": course.solutions / "variants" / lesson.filename,
    }
    for path in (path for path in paths.values() if path.exists()):
        raise UsageError(f"{path} is there already. Choose another name.")
    for part, path in paths.items():
        template = Template((TEMPLATES / f"{part}.txt").read_text(encoding="utf-8"))
        text = template.substitute(name=name, title=name.replace("_", " ").capitalize())
        write_atomically(path, text.encode())
    deliver(course.exercises, {lesson.filename: stub(course, lesson)})
    return [*paths.values(), course.exercises / lesson.filename]


def expect_sound_checks(course: Course, lessons: list[Lesson]) -> None:
    """Load the checks, which runs none of them, so that no student gets a file that cannot load."""
    from nncourse.judge.grade import grade_lesson
    from nncourse.process.launch import Launcher

    with Launcher(course) as launcher:
        for lesson in lessons:
            checked = {task.name for task in grade_lesson(lesson, None, launcher).tasks}
            for task in (task for task in lesson.tasks if task not in checked):
                raise UsageError(
                    f"{lesson.checks.name} lists {task} in HINTS, but has no check on it."
                )


def loose_ends(course: Course, lessons: list[Lesson]) -> list[str]:
    if course.stubs.is_dir():
        return []
    notes, issued = [], read_ledger(course.exercises)
    for lesson in lessons:
        path = course.exercises / lesson.filename
        usual = (digest(stub(course, lesson)), issued.get(lesson.filename))
        if path.exists() and digest(path.read_bytes()) not in usual:
            notes.append(
                f"exercises/{lesson.filename} has edits, which students do not get. "
                f"Their file is made from solutions/{lesson.filename}: put corrections there."
            )
        notes += filter(None, [outdated(course, lesson)])
    return notes
