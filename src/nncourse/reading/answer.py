"""A student's answer to one lesson: the file, and the modules beside it that it imports."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import msgspec

from nncourse.course import Lesson
from nncourse.libraries import is_library
from nncourse.reading.cells import NOTEBOOK, Place, Unreadable, as_notebook, read_cells
from nncourse.reading.statements import Statement, split

MAX_HELPERS = 50


class Answer(msgspec.Struct, frozen=True):
    """All that a worker gets of a student's files, so its digest covers all that matters."""

    name: str  # as messages show it
    content: bytes
    helpers: dict[str, bytes] = {}

    @classmethod
    def gather(cls, name: str, content: bytes, beside: Callable[[str], bytes | None]) -> "Answer":
        """`beside("tools/maths.py")` reads a path from the file's folder, or gives None."""
        with contextlib.suppress(Unreadable):  # grading will say why
            content = as_notebook(read_cells(name, content)) if NOTEBOOK.match(content) else content
        helpers: dict[str, bytes] = {}
        tried, unread = {name}, [(name, content)]
        while unread and len(helpers) < MAX_HELPERS:
            with contextlib.suppress(Unreadable):
                for path in sorted(set(_importable_paths(*unread.pop())) - tried):
                    tried.add(path)
                    if (found := beside(path)) is not None:
                        helpers[path] = found
                        unread.append((path, found))
        return cls(name, content, helpers)

    @classmethod
    def read(cls, path: Path) -> "Answer":
        def beside(relative: str) -> bytes | None:
            helper = path.parent / relative
            return helper.read_bytes() if helper.is_file() else None

        return cls.gather(path.name, path.read_bytes(), beside)

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self, order="sorted")).hexdigest()

    @property
    def statements(self) -> list[Statement]:
        """Raises `Unreadable`."""
        return read_statements(self.name, self.content)

    def definition_at(self, place: str) -> Statement | None:
        found = (s for s in self.statements if s.kind == "definition" and str(s.place) == place)
        return next(found, None)

    def statements_for(self, lesson: Lesson) -> list[Statement]:
        """A task that is as it was issued is a stub, even if it is a class or code to mend."""
        issued = _issued_tasks(lesson.issued, tuple(lesson.tasks))
        return [
            msgspec.structs.replace(s, kind="stub") if "".join(s.code.split()) in issued else s
            for s in self.statements
        ]

    def written(self, lesson: Lesson) -> list[str]:
        """The tasks that something other than their stubs may bind."""
        bound = {name for s in self.statements_for(lesson) if s.kind != "stub" for name in s.names}
        return [task for task in lesson.tasks if task in bound or (self.helpers and "*" in bound)]

    def unwritten(self, lesson: Lesson) -> list[str]:
        """The tasks that are still stubs, and the questions that the file does not have."""
        present = {name for statement in self.statements for name in statement.names}
        left = (present | lesson.kinds.keys()) - set(self.written(lesson))
        return [task for task in lesson.tasks if task in left]


@lru_cache(maxsize=32)
def _issued_tasks(stub: str, tasks: tuple[str, ...]) -> set[str]:
    statements = split([(Place("", 0), stub)])
    return {"".join(s.code.split()) for s in statements if s.names[:1] and s.names[0] in tasks}


@lru_cache(maxsize=32)
def read_statements(name: str, content: bytes) -> list[Statement]:
    cells = enumerate(read_cells(name, content), start=bool(NOTEBOOK.match(content)))
    return split([(Place(name, int(n)), c.text) for n, c in cells if c.cell_type == "code"])


def _importable_paths(name: str, content: bytes) -> Iterator[str]:
    for module in {m for statement in read_statements(name, content) for m in statement.imports}:
        parts = module.lstrip(".").split(".")
        if level := len(module) - len(module.lstrip(".")):
            parts = name.split("/")[:-level] + parts
        if all(part.isidentifier() or part == "*" for part in parts) and not is_library(parts[0]):
            for end in range(1, len(parts) + 1):
                yield from ("/".join(parts[:end]) + ending for ending in (".py", "/__init__.py"))
