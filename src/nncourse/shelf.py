"""A student's files on their own disk, as the chooser takes them."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.reading.chooser import CLUTTER, Choice, Draft, Source, choose


class Shelf:
    """The files in `folder`; or else the course's exercises, notebooks and top-level files."""

    def __init__(self, course: Course, folder: Path | None = None) -> None:
        self.course, self.root = course, folder or course.root
        self._choices: dict[Lesson, Choice] = {}
        self._usual = folder or course.exercises
        paths = list(self.root.glob("*")) if folder is None else []
        for top in [folder] if folder else [course.exercises, course.notebooks]:
            paths += _walk(top)
        files = [(path, path.stat()) for path in paths if path.is_file()]
        files.sort(key=lambda file: -file[1].st_mtime_ns)
        self._sources = [
            Source(PurePosixPath(*p.relative_to(self.root).parts), s.st_size, partial(_read, p))
            for p, s in files
            if not CLUTTER.fullmatch(p.name)
        ]

    def choice(self, lesson: Lesson) -> Choice:
        if lesson not in self._choices:
            self._choices[lesson] = choose(self._sources, lesson, self.course.lessons)
        return self._choices[lesson]

    def latest(self, lesson: Lesson) -> Draft:
        """Of the files that hold work, the one saved last."""
        return min(self.required(lesson), key=lambda draft: self._sources.index(draft.source))

    def required(self, lesson: Lesson) -> list[Draft]:
        if drafts := self.choice(lesson).drafts:
            return drafts
        missing = self._usual / lesson.filename
        raise UsageError(f"{missing} is missing. `nncourse reset {lesson.name}` writes a new one.")

    def path(self, draft: Draft) -> Path:
        return self.root / draft.source.path


def _walk(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not CLUTTER.fullmatch(name)]
        yield from (Path(folder, name) for name in names)


def _read(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        return file.read(limit)
