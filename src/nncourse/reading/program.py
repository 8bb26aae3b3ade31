"""Decide which top-level statements the tasks depend on. The rest is scratch work."""

import ast
import symtable
import warnings
from collections.abc import Iterable, Iterator
from functools import cache

from nncourse.reading.answer import Answer
from nncourse.reading.cells import read_cells
from nncourse.reading.statements import Broken, Statement, split

Piece = Statement | Broken
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
LOOKS_UP_BY_TEXT = {"globals", "eval", "exec"}


class Program:
    def __init__(self, answer: Answer, tasks: Iterable[str]) -> None:
        self.answer = answer
        self.tasks = set(tasks)
        self.pieces = [piece for piece in split(read_cells(answer)) if not _is_script(piece)]
        statements = [piece for piece in self.pieces if isinstance(piece, Statement)]
        self._scopes = {statement: _names(statement) for statement in statements}
        self._functions = {
            s.node.name: s for s in statements if isinstance(s.node, ast.FunctionDef)
        }
        self._imported = {
            name for s in statements if isinstance(s.node, IMPORTS) for name in self._scopes[s][0]
        }
        self.binds = {piece: self._binds(piece) for piece in self.pieces}
        self._binders: dict[str, list[Piece]] = {}
        for piece, names in self.binds.items():
            for name in names:
                self._binders.setdefault(name, []).append(piece)
        self._order = {piece: position for position, piece in enumerate(self.pieces)}
        self.support = cache(self._support)

    def definition(self, task: str) -> Piece | None:
        """The last definition, which is the one that counts."""
        return next(reversed(self._binders.get(task, [])), None)

    def is_untouched(self, task: str) -> bool:
        piece = self.definition(task)
        return isinstance(piece, Statement) and _is_stub(piece.node)

    @property
    def has_star_import(self) -> bool:
        return "*" in self._binders

    @property
    def needed(self) -> list[Piece]:
        """What the worker runs, in the file's order."""
        attempted = (task for task in self.tasks if not self.is_untouched(task))
        wanted = set().union(*map(self.support, attempted))
        return [piece for piece in self.pieces if piece in wanted]

    def tasks_used_by(self, task: str) -> set[str]:
        used = self.support(task)
        return {other for other in self.tasks if other != task and self.definition(other) in used}

    @property
    def uses_keras(self) -> bool:
        modules = {
            module.partition(".")[0]
            for piece in self.needed
            if isinstance(piece, Statement)
            for module in _modules(piece.node)
        }
        return bool(modules & {"keras", "tensorflow"})

    @property
    def notes(self) -> list[str]:
        """What was left out, in words for the student."""
        used = set().union(*map(self.support, self.tasks))
        unused = [piece for piece in self.pieces if piece not in used]
        notes = [
            f"{piece.place}: {piece.message.splitlines()[0]}. No task needs that line, "
            "but the file cannot run as a script until it is mended."
            for piece in unused
            if isinstance(piece, Broken) and not piece.names & self.tasks
        ]
        scratch = [p.place for p in unused if isinstance(p, Statement) and _does_work(p.node)]
        if scratch:
            more = f" and {len(scratch) - 4} more" if len(scratch) > 4 else ""
            notes.append(f"Not run, as no task depends on it: {'; '.join(scratch[:4])}{more}.")
        return notes

    def _support(self, task: str) -> set[Piece]:
        end = len(self.pieces)
        found: set[Piece] = set()
        seen: set[tuple[str, Piece | int]] = set()
        wanted = [(task, end), ("*", end)]
        while wanted:
            name, before = request = wanted.pop()
            if request in seen:
                continue
            seen.add(request)
            if name in LOOKS_UP_BY_TEXT:
                wanted += [(other, end) for other in (self._functions.keys() | self._imported)]
            for piece in self._sources(name, before):
                if (name, piece) in seen:
                    break
                seen.add((name, piece))
                found.add(piece)
                if isinstance(piece, Statement):
                    _, now, later = self._scopes[piece]
                    wanted += [(used, self._order[piece]) for used in now]
                    wanted += [(used, end) for used in later]
        return found

    def _sources(self, name: str, before: int) -> Iterator[Piece]:
        """The statements that give `name` the value that it has at a position."""
        for piece in reversed(self._binders.get(name, [])):
            if self._order[piece] < before:
                yield piece
                if _replaces(piece, name):
                    return

    def _binds(self, piece: Piece) -> set[str]:
        if isinstance(piece, Broken):
            return set(piece.names)
        node, (assigned, _, _) = piece.node, self._scopes[piece]
        if isinstance(node, DEFINITIONS):
            return {node.name}
        names = assigned | (_changed(node) - self._imported)
        for call in _calls(node):
            name = call.func.id if isinstance(call.func, ast.Name) else ""
            if name in self.tasks:
                # `loss = loss(y, t)` in a scratch cell is a result, not a new definition.
                names -= self.tasks
            elif name in self._functions:
                names |= self._set_up_by(self._functions[name], call)
        return {name for name in names if not self._is_shadowed(name, node)}

    def _is_shadowed(self, name: str, node: ast.stmt) -> bool:
        """Whether scratch work reuses a function's or a module's name: `loss = curve[-1]`."""
        function = self._functions.get(name)
        if not (name in self._imported or function) or isinstance(
            node, (*IMPORTS, ast.If, ast.Try)
        ):
            return False
        match node:
            case ast.Assign([ast.Name()], ast.Lambda()):
                return False
            case ast.Assign([ast.Name()], ast.Name(other) | ast.Attribute(ast.Name(other))):
                return other not in self._functions and other not in self._imported
            case ast.Assign([ast.Name()], ast.Call(args=[ast.Lambda(), *_])):
                return False
            case ast.Assign([ast.Name()], ast.Call(args=[ast.Name(wrapped), *_])):
                return wrapped not in self._functions  # `f = np.vectorize(f)`
        return name not in _changed(node)

    def _set_up_by(self, helper: Statement, call: ast.Call) -> set[str]:
        """The globals and arguments that a call of this helper fills in."""
        assert isinstance(helper.node, ast.FunctionDef)
        changed = _changed(helper.node)
        names = changed & self._scopes[helper][2]
        for node in ast.walk(helper.node):
            names.update(node.names if isinstance(node, ast.Global) else ())
        for parameter, given in zip(helper.node.args.args, call.args, strict=False):
            if parameter.arg in changed and isinstance(given, ast.Name):
                names.add(given.id)
        return names - self._imported


def _names(statement: Statement) -> tuple[set[str], set[str], set[str]]:
    """The globals that a statement assigns, reads at once, and reads when its functions run."""
    node = statement.node
    with warnings.catch_warnings(action="ignore"):
        table = symtable.symtable(statement.code, "<student>", "exec")
    symbols = table.get_symbols()
    assigned = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    now = {s.get_name() for s in symbols if s.is_referenced()}
    later: set[str] = set()
    inner = table.get_children()
    while inner:
        scope = inner.pop()
        inner += scope.get_children()
        later |= {s.get_name() for s in scope.get_symbols() if s.is_global()}
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        assigned.add("*")
    # A class body or a comprehension reads its names at once, and `x += 1` reads what it assigns.
    at_once = set() if isinstance(node, ast.FunctionDef) else later
    return assigned, now | at_once | (assigned if isinstance(node, ast.AugAssign) else set()), later


def _replaces(piece: Piece, name: str) -> bool:
    """Whether earlier statements no longer matter to `name` after this one."""
    if isinstance(piece, Broken):
        return True
    match piece.node:
        case ast.Assign([ast.Name(target)]):
            return target == name
    return isinstance(piece.node, DEFINITIONS)


def _changed(node: ast.AST) -> set[str]:
    """Names whose objects are changed in place: `a[0] = 1`, `a.b = 1`, `a.append(1)`."""
    targets: list[ast.expr] = []
    for part in ast.walk(node):
        match part:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                targets.append(part)
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                targets.append(method)
    names = set()
    for target in targets:
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    """The calls made when a statement runs, without those in the functions that it defines."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.Lambda, *DEFINITIONS)):
            yield from _calls(child)
    if isinstance(node, ast.Call):
        yield node


def _modules(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        if isinstance(part, ast.Import):
            yield from (alias.name for alias in part.names)
        elif isinstance(part, ast.ImportFrom):
            yield part.module or ""


def _is_script(piece: Piece) -> bool:
    match piece:
        case Statement(node=ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), _, [])):
            return True
    return False


def _does_work(node: ast.stmt) -> bool:
    if isinstance(node, DEFINITIONS):
        return False
    return isinstance(node, ast.While | ast.For | ast.Raise) or any(_calls(node))


def _is_stub(node: ast.stmt) -> bool:
    if not isinstance(node, ast.FunctionDef):
        return False
    match node.body[bool(ast.get_docstring(node)) :]:
        case [ast.Raise(ast.Name(name) | ast.Call(ast.Name(name)))]:
            return name == "NotImplementedError"
    return False
