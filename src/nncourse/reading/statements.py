"""Split source into top-level statements, so that an error spoils only one of them."""

import ast
import contextlib
import re
import time
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import msgspec

from nncourse.reading.cells import Place, Unreadable

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
DEFINES = re.compile(r"^(?:def|class|async def)\s+(\w+)|^(\w+)\s*(?::[^=\n]+)?=", re.MULTILINE)
UNFINISHED = re.compile("unterminated triple|never closed|unexpected EOF")
STRAYED_FROM_FUNCTION = re.compile("unexpected indent|outside function")
CONFLICT_MARK = re.compile(r"([<=|>])\1{6}( |$)")  # git's
MAX_STATEMENTS = 3000
MAX_SALVAGE_SECONDS = 3  # of CPU time for a whole file, far more than a lesson needs


class Statement(msgspec.Struct, frozen=True):
    place: Place
    code: str  # or, if it is broken, the syntax error
    kind: Literal["stub", "definition", "assignment", "scratch", "broken"]  # imports define
    names: tuple[str, ...]  # the globals that it binds
    imports: tuple[str, ...] = ()  # the modules that it may import, in its functions too


def split(cells: list[tuple[Place, str]]) -> list[Statement]:
    found: list[Statement] = []
    deadline = time.thread_time() + MAX_SALVAGE_SECONDS
    for place, text in cells:
        for statement in _statements(place, text, bool(place.cell), deadline):
            if len(found) == MAX_STATEMENTS:
                raise Unreadable(f"{place.file} holds over {MAX_STATEMENTS:,} statements.")
            found.append(statement)
    return found


def _statements(place: Place, text: str, is_cell: bool, deadline: float) -> Iterator[Statement]:
    """`place.line` lines come before `text`, in its file or cell."""
    nodes, lines = None, text.split("\n")
    with contextlib.suppress(SyntaxError):
        nodes = _parse(text)
    if nodes is None and is_cell:
        from IPython.core.inputtransformer2 import TransformerManager

        blank = len(text[: len(text) - len(text.lstrip())].split("\n")) - 1  # it drops these
        with contextlib.suppress(SyntaxError, RuntimeError):
            text = "\n" * blank + TransformerManager().transform_cell(text)
        yield from _statements(place, text, False, deadline)
    elif nodes is None:
        yield from _salvage(place, lines, deadline)
    for node in nodes or []:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        at = place._replace(line=place.line + first)
        own = [line.encode() for line in lines[first - 1 : node.end_lineno]]
        own[-1] = own[-1][: node.end_col_offset]  # `;` may put two statements on a line
        own[0] = own[0][node.col_offset :]
        match node:
            case ast.Expr(ast.Call(ast.Attribute(attr="run_cell_magic"), [*words])) if len(
                words
            ) == 3 and getattr(words[0], "value", "") in ("time", "capture", "prun"):
                yield from _statements(at, str(getattr(words[2], "value", "")), True, deadline)
            case ast.Import(names) | ast.ImportFrom(names=names):
                for alias in names:  # one at a time, so that a missing one costs no other
                    node.names = [alias]
                    yield _statement(at, ast.unparse(node), node)
            case _:
                yield _statement(at, b"\n".join(own).decode(), node)


def parse(code: str) -> ast.stmt:
    """One statement of a student's, without warnings about it in the instructor's terminal."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code).body[0]


def _parse(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes, lines = ast.parse(source).body, source.split("\n")
            if not all(_compiles("\n".join(lines[n.lineno - 1 : n.end_lineno])) for n in nodes):
                compile(source, "<student>", "exec", dont_inherit=True)  # for its error
            return nodes
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "the code is nested too deeply") from error


@lru_cache(maxsize=128)  # every file in a class repeats the code that was given
def _compiles(code: str) -> bool:
    """Some errors, such as a stray `return`, get past the parser."""
    with contextlib.suppress(SyntaxError):
        return bool(compile(code, "<student>", "exec", dont_inherit=True))
    return False


def _statement(place: Place, code: str, node: ast.stmt) -> Statement:
    names, defines, pending = [], False, list[ast.AST]([node])
    while pending:  # not recursion: a sum of 2,500 terms is 2,500 deep
        part = pending.pop()
        defines |= isinstance(part, (*DEFINITIONS, ast.alias))
        if isinstance(part, DEFINITIONS):
            names.append(part.name)
        elif isinstance(part, ast.alias):
            names.append(part.asname or part.name.partition(".")[0])
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            names.append(part.id)
        elif not isinstance(part, ast.Lambda | ast.comprehension):
            pending += ast.iter_child_nodes(part)
    found = Statement(place, code, "scratch", tuple(names), tuple(_imports(node, code)))
    if defines:
        return msgspec.structs.replace(found, kind="stub" if _is_stub(node) else "definition")
    is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
    return msgspec.structs.replace(found, kind="assignment") if is_assignment else found


def _imports(node: ast.stmt, code: str) -> Iterator[str]:
    for part in ast.walk(node) if "import" in code or "'run'" in code else ():
        match part:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                start = "." * level + (f"{module}." if module else "")
                yield from (start + alias.name for alias in names)
            case (
                ast.Call(
                    ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"),
                    [ast.Constant(str(module)), *_],
                )
                | ast.Call(args=[ast.Constant("run"), ast.Constant(str(module))])
            ):
                yield module.strip().removesuffix(".py")


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef):
        match node.body[bool(ast.get_docstring(node)) :]:
            case [ast.Raise(ast.Name(name) | ast.Call(ast.Name(name)))]:
                return name == "NotImplementedError"
    return False


def _salvage(place: Place, lines: list[str], deadline: float) -> Iterator[Statement]:
    """Cut at each line that can start a statement, and keep the pieces that parse."""
    starts = [0, *(n for n in range(1, len(lines)) if _starts_statement(lines, n)), len(lines)]
    at, function = 0, set[str]()
    while at < len(starts) - 1:
        start, errors = starts[at], list[SyntaxError]()
        for end in starts[at + 1 :]:  # take in more while a string or a bracket is still open
            if time.thread_time() > deadline:
                raise Unreadable(f"{place.file} has too many syntax errors. Mend the first ones.")
            try:
                _parse(text := "\n".join(lines[start:end]))
            except SyntaxError as error:
                errors.append(error)
                if UNFINISHED.search(error.msg) and end < len(lines):
                    continue
                yield _broken(place, lines[start : starts[at + 1]], start, errors[0], function)
                at, function = at + 1, set()
            else:
                for found in _statements(
                    place._replace(line=place.line + start), text, False, deadline
                ):
                    function = set(found.names) if found.code.startswith("def") else function
                    yield found
                at += len(errors) + 1
            break


def _starts_statement(lines: list[str], number: int) -> bool:
    if CONFLICT_MARK.match(lines[number]):  # one inside a function is that function's error
        code = (line for line in lines[number : number + 20] if not CONFLICT_MARK.match(line))
        return not next(filter(str.strip, code), "")[:1].isspace()
    return bool(STARTS_STATEMENT.match(lines[number])) and not lines[number - 1].startswith("@")


def _broken(
    place: Place, lines: list[str], start: int, error: SyntaxError, function: set[str]
) -> Statement:
    """`function` is the one defined last, which a stray line may have slipped out of."""
    text, line = "\n".join(lines), min(error.lineno or 1, len(lines))
    names = {defined or assigned for defined, assigned in DEFINES.findall(text)}
    if text.startswith(("import", "from")):
        names = set(re.findall(r"\w+", text))
    if STRAYED_FROM_FUNCTION.search(error.msg) and not text.startswith(("def", "class")):
        names |= function
    said = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
    message = f"{type(error).__name__}: {said}\n  {lines[line - 1].strip()[:200]}"
    if CONFLICT_MARK.match(lines[line - 1]):
        message = "Git left a merge conflict here. Keep one version, and delete the marker lines."
    at = place._replace(line=place.line + start + line)
    return Statement(at, message, "broken", tuple(sorted(names)))
