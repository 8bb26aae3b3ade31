"""The files that a student is given. A wheel's build runs this with only msgspec installed."""

from pathlib import Path

from nncourse.course import Course, Lesson
from nncourse.datafiles import verify_data
from nncourse.handout.stubs import stub

Files = dict[str, bytes]


def pristine(course: Course, lesson: Lesson) -> bytes:
    """The lesson's stub. Never read from exercises/, where someone may have written answers."""
    if course.stubs.is_dir():
        return (course.stubs / lesson.filename).read_bytes()
    return stub(course, lesson)


def material(course: Course) -> Files:
    """The lessons, their checks and data, and the list of what to install."""
    verify_data(course.data)
    files = _tree(course.checks, "tests/lessons/") | _tree(course.data, "data/")
    for lesson in course.lessons:
        for folder in ("exercises", "src/stubs"):
            files[f"{folder}/{lesson.filename}"] = pristine(course, lesson)
    project = (course.root / "pyproject.toml").read_bytes()
    return files | {
        # So that a bare `pytest` grades the exercises.
        "pyproject.toml": project.replace(b'["tests/grader"]', b'["tests/lessons"]'),
        "constraints.txt": (course.root / "constraints.txt").read_bytes(),
    }


def handout(course: Course) -> Files:
    """A whole student's folder: the material, the grader, and the kit that starts it."""
    package = course.root.parent if course.root.name == "bundled" else course.root / "src/nncourse"
    kit = _tree(package / "student" / "kit", "")
    return (
        material(course)
        | _tree(package, "src/nncourse/")
        | {name.replace("dot-", "."): content for name, content in kit.items()}
    )


def _tree(folder: Path, prefix: str) -> Files:
    files: Files = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__pycache__", "bundled")) or path.suffix == ".new":
            continue
        name = prefix + path.name
        files |= _tree(path, f"{name}/") if path.is_dir() else {name: path.read_bytes()}
    return files
