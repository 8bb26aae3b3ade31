"""A student's graded files as numbered lines, and the lines that a verdict is about."""

import ast
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nncourse.judge.places import as_saved
from nncourse.output.terminal import plain
from nncourse.reading.answer import read_statements
from nncourse.reading.cells import NOTEBOOK, Place, Unreadable, read_cells
from nncourse.reading.statements import DEFINITIONS, Statement, parse
from nncourse.results import LessonResult, TaskResult

CONTEXT_LINES = 12
MAX_EXCERPT_LINES = 80
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class Line(NamedTuple):
    number: int
    text: str
    is_marked: bool
    follows_gap: bool


class Excerpt(NamedTuple):
    title: str  # of the module or the cell, as verdicts name it
    lines: list[Line]
    defines: tuple[str, ...] = ()


class Listing:
    def __init__(self, path: Path, helpers: dict[str, bytes]) -> None:
        self._files = {path.name: path.read_bytes(), **helpers}
        # By the place of a whole module or cell.
        self._lines: dict[Place, list[str]] = {}
        for name, content in self._files.items():
            with suppress(Unreadable):
                first = 1 if NOTEBOOK.match(content) else 0
                for number, cell in enumerate(read_cells(name, content), first):
                    if cell.cell_type == "code" and cell.text.strip():
                        self._lines[Place(name, number)] = plain(cell.text).rstrip().split("\n")
        self._titles = dict(zip(self._lines, self._as_verdicts_name_them(path.name), strict=True))

    @classmethod
    def of_kept(cls, path: Path) -> "Listing":
        """Its folder has only its helpers, so it need not be parsed to find them."""
        beside = sorted(set(path.parent.rglob("*.py")) - {path})
        return cls(path, {p.relative_to(path.parent).as_posix(): p.read_bytes() for p in beside})

    def _as_verdicts_name_them(self, name: str) -> list[str]:
        places = [*map(str, self._lines)]
        carrier = LessonResult(name="", score=0, max_score=0, tasks=[], notes=places)
        return as_saved(carrier, name, name, self._files[name]).notes

    def whole(self, marked: Collection[Place]) -> list[Excerpt]:
        return [
            self._excerpt(part, range(1, len(lines) + 1), marked)
            for part, lines in self._lines.items()
        ]

    def about(self, task: TaskResult) -> set[Place]:
        """The lines that its verdict names, or else the body of the function that failed."""
        if not self._titles:
            return set()
        parts = {title: part for part, title in self._titles.items()}
        pattern = rf"(?<![\w/])({'|'.join(map(re.escape, parts))})(?::|, line )(\d{{1,7}})"
        named = [
            parts[title]._replace(line=int(line))
            for title, line in re.findall(pattern, f"{task.location}\n{task.message}")
        ]
        if own := [s for s in self._statements() if task.name in s.names and s.kind != "stub"]:
            slips = re.findall(r"(?m)^Line (\d{1,7}): ", task.message)
            named += [own[-1].place._replace(line=int(line)) for line in slips]
        heads = {s.place: s for s in own if s.kind == "definition"}
        if exact := set(named) - heads.keys():
            return exact
        return {
            place._replace(line=line)
            for place in named
            for line in _extent(heads[place])[_docstring_lines(heads[place]).stop :]
        } or set(named)

    def around(self, marked: Collection[Place], everything: bool = False) -> list[Excerpt]:
        """The statements that hold marked lines, without docstrings, and cut down if long."""
        excerpts, left = [], {place for place in marked if place._replace(line=0) in self._lines}
        for statement in (s for s in self._statements() if s.kind != "broken"):
            part, extent = statement.place._replace(line=0), _extent(statement)
            inside = [p.line for p in left if p._replace(line=0) == part and p.line in extent]
            if inside:
                left -= {part._replace(line=line) for line in inside}
                folded = _docstring_lines(statement)
                head, docstring = extent[: folded.start], extent[folded]
                shown = [
                    line
                    for line in extent
                    if line in (*head, *inside)
                    or (line not in docstring and (everything or _is_near(line, inside)))
                ]
                excerpt = self._excerpt(part, shown[:MAX_EXCERPT_LINES], marked)
                excerpts.append(excerpt._replace(defines=statement.names))
        for place in sorted(left):  # a syntax error is in no statement
            near = range(max(1, place.line - 3), place.line + 3)
            excerpts.append(self._excerpt(place._replace(line=0), near, marked))
        return [excerpt for excerpt in excerpts if excerpt.lines]

    def _excerpt(self, part: Place, numbers: Sequence[int], marked: Collection[Place]) -> Excerpt:
        lines = self._lines[part]
        own = {place.line for place in marked if place._replace(line=0) == part}
        shown = [
            Line(number, lines[number - 1], number in own, at > 0 and number > numbers[at - 1] + 1)
            for at, number in enumerate(numbers)
            if number <= len(lines)
        ]
        return Excerpt(self._titles[part], shown)

    def _statements(self) -> list[Statement]:
        found = []
        for name, content in self._files.items():
            with suppress(Unreadable):
                found += read_statements(name, content)
        return found


def _is_near(line: int, others: list[int]) -> bool:
    return any(abs(line - other) <= CONTEXT_LINES for other in others)


def _extent(statement: Statement) -> range:
    return range(statement.place.line, statement.place.line + statement.code.count("\n") + 1)


def _docstring_lines(statement: Statement) -> slice:
    """Where a definition's docstring lies among its lines. With none, where it would begin."""
    with suppress(*UNPARSABLE):
        node = parse(statement.code)
        if isinstance(node, DEFINITIONS):
            first = node.body[0]
            has_docstring = ast.get_docstring(node) is not None
            return slice(first.lineno - 1, first.end_lineno if has_docstring else first.lineno - 1)
    return slice(0, 0)
