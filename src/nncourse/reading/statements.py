"""Split source into top-level statements, so that a syntax error spoils only one of them."""

import ast
import re
import time
import warnings
from dataclasses import dataclass

from nncourse.reading.cells import Cell, Unreadable, place

STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
DEFINES = re.compile(r"^(?:def|class|async def)\s+(\w+)|^(\w+)\s*(?::[^=\n]+)?=", re.MULTILINE)
UNFINISHED = re.compile("unterminated triple|never closed|unexpected EOF")
STRAYED_FROM_FUNCTION = re.compile("unexpected indent|outside function")
MAX_STATEMENTS = 3000
MAX_SALVAGE_SECONDS = 3  # of CPU time for a whole file, far more than a lesson needs
TOO_MANY = f"The file holds over {MAX_STATEMENTS:,} statements outside its functions."


@dataclass(frozen=True, eq=False)
class Statement:
    label: str
    node: ast.stmt
    code: str
    first_line: int

    @property
    def text(self) -> str:
        """Padded so that, compiled alone, it keeps its line numbers."""
        return "\n" * (self.first_line - 1) + self.code

    @property
    def place(self) -> str:
        return place(self.label, self.node.lineno)


@dataclass(frozen=True, eq=False)
class Broken:
    """Lines that are not Python, and the names that they were meant to define."""

    names: frozenset[str]
    place: str
    message: str


def split(cells: list[Cell]) -> list[Statement | Broken]:
    found: list[Statement | Broken] = []
    deadline = time.thread_time() + MAX_SALVAGE_SECONDS
    for cell in cells:
        lines = cell.text.split("\n")
        try:
            found += _parse(cell.label, lines, 0, len(lines))
        except SyntaxError:
            found += _salvage(cell.label, lines, deadline)
        if len(found) > MAX_STATEMENTS:
            raise Unreadable(TOO_MANY)
    return found


def _parse(label: str, lines: list[str], start: int, end: int) -> list[Statement]:
    source = "\n" * start + "\n".join(lines[start:end])
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<student>", "exec", dont_inherit=True)  # finds a stray `return` too
            nodes = ast.parse(source).body
    except (ValueError, RecursionError, MemoryError) as error:
        problem = str(error) or "the code is nested too deeply"
        raise SyntaxError(problem, (label, start + 1, 0, "")) from error
    if len(nodes) > MAX_STATEMENTS:
        raise Unreadable(TOO_MANY)
    return [_statement(label, lines, node) for node in nodes]


def _statement(label: str, lines: list[str], node: ast.stmt) -> Statement:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    own = [line.encode() for line in lines[first - 1 : node.end_lineno]]
    own[-1] = own[-1][: node.end_col_offset]  # `;` may put two statements on a line
    own[0] = own[0][node.col_offset :]
    return Statement(label, node, b"\n".join(own).decode(), first)


def _salvage(label: str, lines: list[str], deadline: float) -> list[Statement | Broken]:
    starts = [0] + [
        number
        for number, line in enumerate(lines)
        if number and STARTS_STATEMENT.match(line) and not lines[number - 1].startswith("@")
    ]
    if len(starts) > MAX_STATEMENTS:
        raise Unreadable(TOO_MANY)
    starts.append(len(lines))
    found: list[Statement | Broken] = []
    at = 0
    while at < len(starts) - 1:
        start = starts[at]
        try:
            used, statements = _shortest_valid(label, lines, starts[at:], deadline)
            found += statements
        except SyntaxError as error:
            used = 1
            text = "\n".join(lines[start : starts[at + used]])
            names = {defined or assigned for defined, assigned in DEFINES.findall(text)}
            if text.startswith(("import", "from")):
                names = set(re.findall(r"\w+", text))
            if STRAYED_FROM_FUNCTION.search(error.msg) and not text.startswith(("def", "class")):
                names |= _last_function(found)
            line = min(error.lineno or start + 1, len(lines))
            message = f"{type(error).__name__}: {error.msg}\n  {lines[line - 1].strip()[:200]}"
            found.append(Broken(frozenset(names), place(label, line), message))
        at += used
    return found


def _shortest_valid(
    label: str, lines: list[str], starts: list[int], deadline: float
) -> tuple[int, list[Statement]]:
    """Take in more pieces while a string or a bracket is still open."""
    errors: list[SyntaxError] = []
    for used, end in enumerate(starts[1:], start=1):
        if time.thread_time() > deadline:
            raise Unreadable(f"{label} has too many syntax errors to be read. Mend the first ones.")
        try:
            return used, _parse(label, lines, starts[0], end)
        except SyntaxError as error:
            errors.append(error)
            if not UNFINISHED.search(error.msg):
                break
    raise errors[0]


def _last_function(found: list[Statement | Broken]) -> set[str]:
    for piece in reversed(found):
        if isinstance(piece, Broken):
            return set()
        if isinstance(piece.node, ast.FunctionDef):
            return {piece.node.name}
    return set()
