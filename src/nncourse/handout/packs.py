"""Zips of some lessons: a pack for students, and a copy with the hidden parts for a grader."""

import io
import zipfile
from collections.abc import Collection

import msgspec

from nncourse.course import Course, Lesson, lesson_number
from nncourse.datafiles import data_files, data_set
from nncourse.handout.material import (
    GRADER,
    MANIFEST,
    Files,
    Manifest,
    code_words,
    data,
    handout,
    part_of,
    tree,
)
from nncourse.settings import Settings


def pack(
    course: Course, lessons: list[Lesson], settings: Settings | None, withdrawn: list[Lesson]
) -> Files:
    """It has the grader too, so that a student's mark stays the one that their class will give."""
    files = handout(course, lessons, settings)
    manifest = msgspec.json.decode(files[MANIFEST], type=Manifest)
    manifest.withdrawn = [part_of(lesson.filename) for lesson in withdrawn]
    manifest.released |= dict.fromkeys(manifest.withdrawn, manifest.released[GRADER])
    return files | {MANIFEST: msgspec.json.encode(manifest)}


def with_hidden(course: Course, lessons: list[Lesson], files: Files) -> Files:
    """Add these lessons' hidden checks, and all the data that any of their checks reads."""
    numbers = {None, *(lesson.number for lesson in lessons)}
    hidden = tree(course.hidden_checks, "tests/hidden/")
    files = files | {name: text for name, text in hidden.items() if lesson_number(name) in numbers}
    words = code_words({n: text for n, text in files.items() if not n.startswith("src/nncourse/")})
    names = [
        name
        for name in data_files(course.data)
        if f"data/{name}" in files or data_set(name.removeprefix("hidden/")) in words
    ]
    return files | data(course, names)


def zipped(files: Files, programs: Collection[str] = ()) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the modes count
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            is_packed = name.endswith((".npz", ".gz", ".png"))
            method = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
            archive.writestr(entry, content, method)
    return packed.getvalue()
