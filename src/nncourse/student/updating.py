"""Bring a pack's lessons and corrections into a student's folder."""

import contextlib
import hashlib
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from nncourse.course import Course, Lesson
from nncourse.datafiles import SUMS, as_checksums, checksums
from nncourse.errors import UsageError
from nncourse.files import UNREADABLE_ZIP, write_atomically
from nncourse.handout.delivery import deliver, describe, digest, free_name, read_ledger, record
from nncourse.handout.material import (
    GRADER,
    MANIFEST,
    Files,
    Manifest,
    handout,
    part_of,
    pristine,
    titled,
)
from nncourse.handout.merging import merge
from nncourse.handout.notebooks import notebook
from nncourse.output.terminal import command, shown_path
from nncourse.settings import Settings
from nncourse.shelf import Shelf
from nncourse.student.backups import back_up, set_aside


def update(course: Course, given: Path | None) -> list[str]:
    """Returns what was done, in words."""
    if not course.stubs.is_dir():
        raise UsageError(f"{course.root} was not made by `nncourse init`. In a clone, `git pull`.")
    with _opened(given) as source:
        if source.root.resolve() == course.root.resolve():
            raise UsageError(
                "This folder cannot update itself. Name the folder or zip from your instructor, "
                "as in `nncourse update course.zip`."
            )
        files = handout(source)
        listed = msgspec.json.decode(files.pop(MANIFEST), type=Manifest)
        theirs = Manifest.of(source) or listed
        found = [Settings.of(each, x).course for each in (source, course) for x in each.lessons]
        if title := next(filter(None, found), ""):  # it outlasts a pack that does not repeat it
            files["README.md"] = titled(files["README.md"], title)
    del files[f"data/{SUMS}"]  # this folder's own list also has other packs' data
    mine, issued = Manifest.of(course) or Manifest(), read_ledger(course.root)
    released = listed.released | theirs.released
    parts = {part for part, time in released.items() if time >= mine.released.get(part, 0)}
    differing = {part_of(n) for n, content in files.items() if issued.get(n) != digest(content)}
    lines = _passed_over(differing - parts, bool({*differing, *theirs.withdrawn} & parts), given)
    # Any pack can restore data that has not changed since.
    parts |= {part_of(name) for name in files if name.startswith("data/")} - differing
    files = {name: content for name, content in files.items() if part_of(name) in parts}

    # The student's files go first: a merge needs the stubs that they began from.
    lines += _merge_work(course, files)
    lines += _clear_away(course, files, parts)
    files = {name: content for name, content in files.items() if not name.startswith("exercises/")}
    outcomes = deliver(course.root, files)
    sums = {name: value for name, value in checksums(course.data).items() if name}
    for name in (name for name in files if name.startswith("data/")):
        sums[name.removeprefix("data/")] = hashlib.sha256(files[name]).hexdigest()
    write_atomically(course.data / SUMS, as_checksums(sums))
    mine.released |= {part: max(released[part], mine.released.get(part, 0)) for part in parts}
    write_atomically(course.root / MANIFEST, msgspec.json.encode(mine))

    written = [name for name, done in outcomes.items() if done == "written"]
    inner = [name for name in written if name.startswith(("src/", "tests/"))]
    lines += describe(
        {n: done for n, done in outcomes.items() if done != "kept" and n not in inner}
    )
    if inner:
        lines.append(f"Files of the checks and the grader that were written: {len(inner)}.")
        lines.append(
            f"See where you stand: `{command('check')}`. Restart `watch` if it is running."
        )
    return lines


def _passed_over(older: set[str], has_news: bool, given: Path | None) -> list[str]:
    """Name what the pack has an older version of. If it has nothing else to bring, refuse it."""
    names = " and ".join(sorted(older - {GRADER} or older))
    if older and not has_news:
        raise UsageError(
            f"{given or 'The installed course'} is older than what you have: it would put back an "
            f"earlier version of {names}. Nothing was changed. Use the latest pack."
        )
    return [f"You already have a later version of {names}, which stays."] if older else []


def _merge_work(course: Course, files: Files) -> list[str]:
    lines, has_notebooks = [], any(course.notebooks.glob("*.ipynb"))
    with tempfile.TemporaryDirectory() as folder:
        new, shelf = Course(Path(folder)), Shelf(course)
        for name, content in files.items():
            if name.startswith(("tests/", "src/stubs/", "docs/")):
                write_atomically(new.root / name, content)
        for lesson in new.lessons:
            old = next((each for each in course.lessons if each.stem == lesson.stem), None)
            known = (course.stubs / lesson.filename).exists()
            versions = pristine(course, lesson) if known else b"", pristine(new, lesson)
            lines += _bring(course, lesson, course.exercises / lesson.filename, *versions)
            paths = [each / f"{lesson.stem}.ipynb" for each in (course.notebooks, course.exercises)]
            for path in paths:
                if path.exists() or (has_notebooks and path == paths[0]):
                    issued = notebook(new, lesson)
                    before = notebook(course, old) if old else issued
                    lines += _bring(course, lesson, path, before, issued)
            if old is None:
                continue
            usual = [course.exercises / lesson.filename, *paths]
            for draft in shelf.choice(old).drafts:  # work under other names
                if draft.written and (path := shelf.path(draft)) not in usual:
                    is_module = draft.answer.name.endswith(".py")
                    pair = versions if is_module else (notebook(course, old), notebook(new, lesson))
                    lines += _bring(course, lesson, path, *pair)
    return lines


def _bring(course: Course, lesson: Lesson, path: Path, base: bytes, new: bytes) -> list[str]:
    """Bring one file from the stub `base`, which the student began with, to the stub `new`."""
    shown = path.relative_to(course.root).as_posix()
    mine = path.read_bytes() if path.exists() else None
    ledger = course.notebooks if path.parent == course.notebooks else course.root
    name = path.relative_to(ledger).as_posix()
    lines = []
    if mine is None or digest(mine) in (digest(base), read_ledger(ledger).get(name)):
        if mine is None or digest(mine) != digest(new):
            write_atomically(path, new)
            lines.append(f"{shown}: written")
    else:
        merged = merge(base or new, mine, new, lesson.tasks)
        if merged.content != mine:
            backup = back_up(course, path)
            write_atomically(path, merged.content)
            lines.append(
                f"{shown}: the changes were merged into your work. If it is open, load it again. "
                f"Your earlier version is {shown_path(backup)}"
            )
        if merged.conflicts:
            beside = path.with_name(f"{path.name}.new")
            if beside.exists() and digest(beside.read_bytes()) not in (digest(base), digest(new)):
                beside = free_name(path)
            write_atomically(beside, new)
            lines.append(
                f"{shown}: you and the correction both changed {', '.join(merged.conflicts)}. "
                f"Yours stays. Copy what you need from {beside.name}, then delete that."
            )
    record(ledger, {name: new})
    return lines


def _clear_away(course: Course, files: Files, parts: set[str]) -> list[str]:
    """Remove what `deliver` would leave alone, though it must not stay.

    That is data that differs, which is damage and not an edit; and files of the checks or the
    grader that the pack no longer has, which would go on running.
    """
    issued, lines = read_ledger(course.root), []
    for name in sorted(files.keys() | issued.keys()):
        path = course.root / name
        if not path.is_file() or ".." in path.parts or part_of(name) not in parts:
            continue
        if name in files:
            must_go = name.startswith("data/") and path.read_bytes() != files[name]
        else:  # a correction that comes without settings leaves those that there are
            must_go = name.startswith(("src/nncourse/", "tests/")) and "/settings/" not in name
        if must_go and name.startswith("src/") and digest(path.read_bytes()) == issued[name]:
            path.unlink()
        elif must_go:
            lines.append(f"{name}: the old file is now {shown_path(set_aside(course, path))}")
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
        roots = {path.parents[1] for path in folder.glob("*/" * depth + "tests/lessons")}
        roots = {root for root in roots if "__MACOSX" not in root.parts}
        if len(roots) > 1:
            raise UsageError(f"{given} holds several copies of the course. Name one of them.")
        if roots:
            return Course(roots.pop())
    raise UsageError(f"{given} holds no course: it has no tests/lessons folder.")
