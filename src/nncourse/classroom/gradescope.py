"""Build an autograder zip for Gradescope, and grade the one submission in its container.

The container has no bubblewrap. The judge stays root, and the student's code runs as another user.
"""

import os
import secrets
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from nncourse.classroom.archives import Refused, open_download
from nncourse.classroom.intake import Offer, take_in
from nncourse.classroom.jobs import ATTEMPTS, blank_verdicts
from nncourse.classroom.platforms import Person
from nncourse.course import Course, Lesson
from nncourse.datafiles import is_held_out
from nncourse.errors import GraderFault
from nncourse.files import write_atomically
from nncourse.handout.material import handout
from nncourse.handout.packs import with_hidden, zipped
from nncourse.judge.best import best_first
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.output.terminal import describe_task, plain
from nncourse.process.launch import Confinement, Launcher
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult
from nncourse.settings import Settings

SCRIPTS = Path(__file__).with_name("autograder")


class Assignment(msgspec.Struct):
    weights: dict[str, float]  # by lesson name
    seed: int | None  # None draws a new one for each submission
    settings: Settings
    visibility: str
    points: float = 0  # that the checks can give: a person marks the written answers


def build(course: Course, assignment: Assignment, names: list[str] | None, path: Path) -> None:
    """Write the zip, and fill in the assignment's weights and points."""
    settings = assignment.settings
    lessons = settings.select(course, names)
    for name, blank in blank_verdicts(course, lessons, settings).items():
        weight = assignment.weights[name] = settings.lessons.get(name, blank.max_score)
        tests = _tests(course.lesson(name), blank, weight)
        assignment.points += sum(test["max_score"] for test in tests)
    scripts = {path.name: path.read_bytes() for path in SCRIPTS.iterdir() if path.is_file()}
    own = with_hidden(course, lessons, handout(course, lessons, settings))
    files = {f"course/{name}": content for name, content in own.items()} | scripts
    files["assignment.json"] = msgspec.json.encode(assignment)
    write_atomically(path, zipped(files, programs=scripts))


def grade_submission(root: Path) -> None:
    """Write results.json. A fault of the grader writes none, so that it is not taken for a 0."""
    course = Course(root / "source" / "course")
    assignment = msgspec.json.decode(
        (root / "source/assignment.json").read_bytes(), type=Assignment
    )
    _lock_up(root, course)
    seed = secrets.randbelow(2**31) if assignment.seed is None else assignment.seed
    lessons = course.select(list(assignment.weights))
    student = Person("", "")
    try:
        with ExitStack() as stack:
            student.sent = [(i, "") for i in open_download(root, stack) if i.name == "submission"]
            offers, notes = take_in(student, course, lessons, stack)
    except Refused as refusal:
        offers, notes = {}, [f"This submission was not graded. {refusal} Please send it again."]

    tests, options = [], Options(settings=assignment.settings, hidden=True)
    with Launcher(course, Confinement([], "user", None, forks=True), preload=False) as launcher:
        for lesson in lessons:
            offer = offers.get(lesson.name, Offer([], ""))
            grade = partial(_grade_with_retries, lesson, launcher, seed, options)
            answers = [draft.answer for draft in offer.drafts]
            result = best_first(answers or [None], grade)[0][1]
            tests += _tests(lesson, result, assignment.weights[lesson.name])
            notes += result.notes
            if offer.doubt and not result.done:
                notes.append(f"{offer.doubt} Please send it again.")
            student.flags += result.concerns
    for line in student.flags:  # Gradescope shows standard output to instructors alone
        print(plain(line))
    notes.append(f"To get this verdict at home: nncourse check --seed {seed}")
    results = {
        "score": round(sum(test["score"] for test in tests), 2),
        "output": plain("\n".join(notes)),
        "output_format": "text",
        "visibility": assignment.visibility,
        "stdout_visibility": "hidden",
        "tests": [test | {"visibility": assignment.visibility} for test in tests],
    }
    write_atomically(root / "results" / "results.json", msgspec.json.encode(results))


def _lock_up(root: Path, course: Course) -> None:
    if os.getuid() != 0:
        sys.exit("This must run as root, to keep the student's code from the results.")
    (root / "results").mkdir(exist_ok=True)
    for path in [root, *root.iterdir(), course.root, *course.root.rglob("*")]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o022)
    private = [path for path in root.iterdir() if path.name not in ("source", "venv", "python")]
    private += [root / "source/assignment.json", course.root / "tests"]
    data = course.data.rglob("*")
    private += [path for path in data if is_held_out(path.relative_to(course.data).as_posix())]
    for path in private:
        os.chown(path, 0, 0)
        path.chmod(0o700)


def _grade_with_retries(
    lesson: Lesson, launcher: Launcher, seed: int, options: Options, answer: Answer | None
) -> LessonResult:
    for _ in range(ATTEMPTS - 1):
        with suppress(GraderFault):
            return grade_lesson(lesson, answer, launcher, seed, options)
    return grade_lesson(lesson, answer, launcher, seed, options)


def _tests(lesson: Lesson, result: LessonResult, weight: float) -> list[dict[str, Any]]:
    scale = weight / (result.max_score or 1)
    return [
        {
            "name": f"{lesson.name}: {task.name}",
            "number": f"{lesson.number}.{number}",
            "score": round(task.score * scale, 4),
            "max_score": 0 if task.kind == "written" else round(task.max_score * scale, 4),
            "status": "failed" if task.is_open else "passed",
            "output": describe_task(task).plain + plain(task.text and f"\n\n{task.text}"),
            "output_format": "text",
        }
        for number, task in enumerate(result.tasks, start=1)
        if task.max_score or (task.kind and task.status != "todo")
    ]


if __name__ == "__main__":
    grade_submission(Path(sys.argv[1]))
