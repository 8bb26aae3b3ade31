"""Make small edits to a student's definition, the likelier ones first.

An edit is only a candidate. A student hears of it once the checks have passed with it.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from nncourse.reading.statements import DEFINITIONS
from nncourse.worker import edit_kinds
from nncourse.worker.edit_kinds import Kind, Scope, shown, text

INDENT = "    "
MAX_ALIKE = 4  # of the sites that allow one same change, how many are tried in pairs
Site = ast.expr | ast.stmt


class Edit(NamedTuple):
    lines: list[str]  # the whole definition, edited
    line: int  # in the definition as it was written, from 1
    words: str


class Editor:
    def __init__(self, code: str, first_line: int = 0) -> None:
        """`first_line`, where the code raised, is edited before the others. 0 is no line."""
        written, documented = ast.parse(code), []
        for node in ast.walk(written):
            if isinstance(node, DEFINITIONS) and (said := ast.get_docstring(node)):
                documented += re.findall(r"\b[1-9]\d*(?:\.\d+)?|\b0\.\d+", said)
                node.body = node.body[1:] or [ast.copy_location(ast.Pass(), node)]
        # Once tidied, each statement has one line and each block is indented alike.
        self.lines = ast.unparse(written).split("\n")
        tidy = ast.parse("\n".join(self.lines))
        self.written_at = {
            node.lineno: original.lineno
            for node, original in zip(_statements(tidy), _statements(written), strict=True)
        }
        self.sites: list[tuple[Site, Scope]] = []
        definition = tidy.body[0]
        for function in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
            if isinstance(function, ast.FunctionDef):
                scope = Scope(function, definition, documented)
                self.sites += [(node, scope) for part in function.body for node in _sites(part)]
        self.first_line = first_line
        self.parents = {
            child: node for node in ast.walk(tidy) for child in ast.iter_child_nodes(node)
        }

    def simplest(self) -> Iterator[Edit]:
        yield from self._at_each_site(edit_kinds.SIMPLEST)
        yield from self._moves()

    def of_names(self) -> Iterator[Edit]:
        yield from self._at_each_site(edit_kinds.OF_NAMES)

    def others(self) -> Iterator[Edit]:
        yield from self._at_each_site(edit_kinds.OF_STEPS)
        yield from self._at_two_sites(edit_kinds.OFTEN_REPEATED)
        yield from self._at_each_site([edit_kinds.missing_terms])

    def _at_each_site(self, kinds: list[Kind]) -> Iterator[Edit]:
        for is_first, kind in product((True, False), kinds):
            for node, scope in self.sites:
                if (self._line(node) == self.first_line) == is_first:
                    for code, words in kind(node, scope):
                        yield self._replacing([(node, code)], words)

    def _at_two_sites(self, kinds: list[Kind]) -> Iterator[Edit]:
        """One wrong idea is often written twice, as for the weights and then for the bias."""
        for kind in kinds:
            alike: dict[str, list[tuple[Site, str, str]]] = {}
            for node, scope in self.sites:
                for code, words in kind(node, scope):
                    alike.setdefault(_difference(text(node), code), []).append((node, code, words))
            for group in alike.values():
                for (node, code, words), (twin, its_code, _) in combinations(group[:MAX_ALIKE], 2):
                    if twin not in ast.walk(node) and node not in ast.walk(twin):
                        both = [(node, code), (twin, its_code)]
                        yield self._replacing(both, f"{words} The same slip is made twice.")

    def _replacing(self, changes: list[tuple[Site, str]], words: str) -> Edit:
        lines = list(self.lines)
        for node, code in sorted(changes, key=lambda change: -change[0].col_offset):
            line = lines[node.lineno - 1].encode()  # columns count bytes
            start, end = line[: node.col_offset].decode(), line[node.end_col_offset :]
            if isinstance(node, ast.stmt):
                start += "el" if line.lstrip().startswith(b"elif ") else ""
                lines[node.lineno - 1] = start + code.partition("\n")[0]
            else:
                lines[node.lineno - 1] = f"{start}({code}){end.decode()}"
        node = changes[0][0]
        if isinstance(node, ast.Name | ast.Constant):  # the line may well hold several such
            around = self.parents[node]
            while isinstance(around, ast.UnaryOp | ast.Slice | ast.keyword | ast.comprehension):
                around = self.parents[around]
            words = f"in {shown(around)}, {words}"
        return Edit(lines, self._line(node), words)

    def _line(self, node: Site) -> int:
        return self.written_at.get(node.lineno, 1)

    def _moves(self) -> Iterator[Edit]:
        """Put a statement in another block, or after its neighbour."""
        for node in (node for node, _ in self.sites if isinstance(node, ast.stmt)):
            at, line = node.lineno - 1, self._line(node)
            own = self.lines[at : node.end_lineno]
            rest = self.lines[:at] + self.lines[node.end_lineno :]
            deeper = [INDENT + code for code in own]
            shallower = [code.removeprefix(INDENT) for code in own]
            for to, moved, words in [
                (at, shallower, "is indented too far. It belongs after the block that it is in"),
                (at, deeper, "is not indented far enough. It belongs in the block above it"),
                (at - 1, shallower, "runs inside this block, but belongs before it"),
                (at + 1, deeper, "runs just once, but belongs inside the block after it"),
                (at + 1, own, "runs too early. The line after it must come first"),
            ]:
                yield Edit(rest[:to] + moved + rest[to:], line, f"{shown(node)} {words}.")


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def _sites(node: ast.AST) -> Iterator[Site]:
    """Outer parts first: a sign that is wrong for a whole product is not one factor's fault."""
    if isinstance(node, ast.JoinedStr):  # its parts have no reliable columns
        return
    is_library = isinstance(node, ast.Name) and node.id in ("np", "ops", "keras", "self")
    if isinstance(node, Site) and not is_library and not isinstance(node, ast.Slice | ast.Starred):
        yield node
    for child in ast.iter_child_nodes(node):
        is_callee = child is getattr(node, "func", None) and not isinstance(child, ast.Call)
        yield from (site for site in _sites(child) if not (is_callee and site is child))


def _difference(old: str, new: str) -> str:
    """The same for two edits that make the same change, such as counting from 0 and not from 1."""
    if old.isdecimal() and new.isdecimal():
        return str(int(new) - int(old))
    before, after = (Counter(re.findall(r"\w+|[^\w\s(),]+", code)) for code in (old, new))
    return f"{before - after} {after - before}"
