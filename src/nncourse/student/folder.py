"""Make a student's folder, bring it up to date, and put a lesson back as it was issued."""

import contextlib
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from nncourse.course import CHECK_FILES, Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import UNREADABLE_ZIP, write_atomically
from nncourse.handout.delivery import LEDGER, deliver, describe, read_ledger
from nncourse.handout.material import handout, pristine
from nncourse.handout.notebooks import notebook, write_notebooks
from nncourse.output.terminal import command, shown_path
from nncourse.student.backups import set_aside


def create(source: Course, folder: Path) -> None:
    if (folder / LEDGER).exists():
        raise UsageError(f"{folder} is a student's folder already. Run `nncourse update` in it.")
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise UsageError(f"{folder} is in use. Name a new or empty folder.")
    deliver(folder, handout(source))


def update(course: Course, given: Path | None) -> list[str]:
    """Bring in another copy's corrections and lessons. Returns what was done, in words."""
    if not course.stubs.is_dir():
        raise UsageError(f"{course.root} was not made by `nncourse init`. In a clone, `git pull`.")
    with _opened(given) as source:
        if source.root.resolve() == course.root.resolve():
            raise UsageError(
                "This folder cannot update itself. Name the folder or zip from your instructor, "
                "as in `nncourse update course.zip`."
            )
        files = handout(source)
    lines = []
    for name in sorted(files.keys() | read_ledger(course.root).keys()):
        path = course.root / name
        if not path.is_file() or ".." in path.parts:
            continue
        # Changed data is damage, not an edit, and a withdrawn check would go on being run.
        is_withdrawn = name.startswith(("src/", "tests/")) and name not in files
        if is_withdrawn or (name.startswith("data/") and path.read_bytes() != files.get(name)):
            lines.append(f"{name}: the old file is now {shown_path(set_aside(course, path))}")
    outcomes = deliver(course.root, files)
    if any(course.notebooks.glob("*.ipynb")):
        updated = Course(course.root)
        outcomes |= {f"notebooks/{n}": done for n, done in write_notebooks(updated).items()}
    inner = [n for n, done in outcomes.items() if done == "written" and n.startswith("src/")]
    lines += describe(
        {n: done for n, done in outcomes.items() if done != "kept" and n not in inner}
    )
    if inner:
        lines.append(f"src/: {len(inner)} of the course's own files written")
    if any(name.startswith("tests/") and done == "written" for name, done in outcomes.items()):
        lines.append(f"Some checks are new, so see where you stand: `{command('check')}`.")
    if "beside" in outcomes.values():
        lines.append("Compare each .new file with yours, and copy its corrections across.")
    return lines


def reset(course: Course, lesson: Lesson) -> list[str]:
    """Put back the lesson's module and notebook. Returns what was done, in words."""
    notebooks = [folder / f"{lesson.stem}.ipynb" for folder in (course.exercises, course.notebooks)]
    fresh = {course.exercises / lesson.filename: pristine(course, lesson)}
    fresh |= {path: notebook(course, lesson) for path in notebooks if path.exists()}
    lines = []
    for path, content in fresh.items():
        if path.exists() and path.read_bytes() == content:
            continue
        kept = f" Yours is now {shown_path(set_aside(course, path))}" if path.exists() else ""
        write_atomically(path, content)
        lines.append(f"{shown_path(path)} is as it was issued.{kept}")
    return lines


@contextlib.contextmanager
def _opened(given: Path | None) -> Iterator[Course]:
    if given is None:
        yield Course.installed()
    elif given.is_dir():
        yield _course_in(given, given)
    else:
        with tempfile.TemporaryDirectory() as unpacked:
            try:
                with zipfile.ZipFile(given) as archive:
                    wanted = [name for name in archive.namelist() if ".venv/" not in name]
                    archive.extractall(unpacked, wanted)
            except UNREADABLE_ZIP as error:
                raise UsageError(f"{given} is not a readable folder or zip: {error}.") from error
            yield _course_in(Path(unpacked), given)


def _course_in(folder: Path, given: Path) -> Course:
    for depth in range(3):  # a zip often wraps its content in a folder or two
        roots = {path.parents[2] for path in folder.glob("*/" * depth + CHECK_FILES)}
        if len(roots) > 1:
            raise UsageError(f"{given} holds several copies of the course. Name one of them.")
        if roots:
            return Course(roots.pop())
    raise UsageError(f"{given} holds no course: it has no tests/lessons folder.")
