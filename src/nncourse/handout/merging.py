"""Bring a correction into a student's module or notebook, from the version that they began with.

A line merge such as git's would call most corrections conflicts, because an answer touches the
docstring above it. Here changes conflict only if they overlap.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from nncourse.reading.answer import read_statements
from nncourse.reading.cells import NOTEBOOK, Unreadable

DEFINITION = re.compile(r"( *)(?:def|class) +(\w+)")
SCRIPT = re.compile(r"if __name__ ==|# The rest is given|%check \w+$")


@dataclass(frozen=True)
class Line:
    """Lines are alike only within one definition, or every stub's body would match."""

    owner: str
    text: str
    cell: Any = field(default=None, compare=False)  # a notebook's cell that begins here


class Edit(NamedTuple):
    start: int
    end: int
    lines: list[Line]


class Merged(NamedTuple):
    content: bytes
    conflicts: list[str]  # the definitions in which a correction was left out


def merge(base: bytes, mine: bytes, theirs: bytes, tasks: Collection[str]) -> Merged:
    """Every line of the student's stays. A task that the result would lack is added as a stub."""
    try:
        broken = _errors(mine)
    except Unreadable:
        return Merged(mine, ["the file, which cannot be read"] if base != theirs else [])
    known = {match[2] for text in (base, theirs) for match in DEFINITION.finditer(_decode(text))}
    old, own, new = (list(_lines(content, known)) for content in (base, mine, theirs))
    lines, conflicts = _three_way(old, own, new)
    if _errors(_joined(lines, mine)) > broken:  # the two changes do not make Python together
        lines, conflicts = own, ["the file"]
    bound = {name for s in read_statements("", _joined(lines, mine)) for name in s.names}
    for task in (task for task in tasks if not bound & {task, "*"}):
        lines = _with_stub(lines, [line for line in new if line.owner.partition(".")[0] == task])
        conflicts = [name for name in conflicts if name != task]
    return Merged(mine if lines == own else _joined(lines, mine), conflicts)


def _three_way(
    base: list[Line], mine: list[Line], theirs: list[Line]
) -> tuple[list[Line], list[str]]:
    own_edits, corrections, kept = _edits(base, mine), _edits(base, theirs), dict[int, Line]()
    for start, at, size in SequenceMatcher(None, base, mine, autojunk=False).get_matching_blocks():
        kept |= zip(range(start, start + size), mine[at : at + size], strict=True)  # with outputs
    edits, conflicts = list(own_edits), []
    for edit in (edit for edit in corrections if edit not in own_edits):
        if any(edit.start < own.end and own.start < edit.end for own in own_edits):
            touched = [line.owner for line in edit.lines + base[edit.start : edit.end]]
            conflicts += [owner for owner in touched if owner] or ["the text round the tasks"]
        else:
            edits.append(edit)
    lines, position = list[Line](), 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        lines += [kept[at] for at in range(position, start)] + new
        position = max(position, end)
    return lines + [kept[at] for at in range(position, len(base))], list(dict.fromkeys(conflicts))


def _edits(base: list[Line], other: list[Line]) -> list[Edit]:
    codes = SequenceMatcher(None, base, other, autojunk=False).get_opcodes()
    return [Edit(i, j, other[k:m]) for kind, i, j, k, m in codes if kind != "equal"]


def _with_stub(lines: list[Line], stub: list[Line]) -> list[Line]:
    """Before the lesson's script, which may call it."""
    at = next((at for at, line in enumerate(lines) if SCRIPT.match(line.text)), len(lines))
    if stub and stub[0].cell:
        while at < len(lines) and not lines[at].cell:
            at -= 1
        return lines[:at] + stub + lines[at:]
    gap = [Line("", "")] if at and lines[at - 1].text else []
    return lines[:at] + gap + stub + lines[at:] if stub else lines


def _lines(content: bytes, known: Collection[str]) -> Iterator[Line]:
    if not NOTEBOOK.match(content):
        yield from _owned(_decode(content), known)
        return
    for cell in json.loads(_decode(content))["cells"]:
        lines = list(_owned("".join(cell.get("source", "")), known))
        owner = next((line.owner for line in lines if line.owner), "")
        yield Line(owner, f"\0{cell['cell_type']} {owner or lines[0].text}", cell)
        yield from lines


def _owned(text: str, known: Collection[str]) -> Iterator[Line]:
    top = owner = ""
    for line in re.split(r"\r?\n", text):
        match = DEFINITION.match(line)
        if match and not match[1]:
            top = owner = match[2]
        elif match and match[2] in known:
            owner = f"{top}.{match[2]}"
        elif re.match(r"[^\s)]", line):
            top = owner = ""
        yield Line(owner, line)


def _joined(lines: list[Line], like: bytes) -> bytes:
    """In the student's own encoding and line ends; or as their notebook, with its metadata."""
    if not NOTEBOOK.match(like):
        text = ("\r\n" if b"\r\n" in like else "\n").join(line.text for line in lines)
        mark = like[:3] if like.startswith(b"\xef\xbb\xbf") else b""
        return mark + text.encode(errors="surrogateescape")
    cells: list[dict[str, Any]] = []
    for line in lines:
        if line.cell or not cells:
            cells.append((line.cell or {"cell_type": "raw", "metadata": {}}) | {"source": []})
        if not line.cell:
            cells[-1]["source"].append(line.text)
    ids = set()
    for at, cell in enumerate(cells):
        cell["source"] = "\n".join(cell["source"]).splitlines(keepends=True)
        while cell.get("id") in ids:
            cell["id"] = f"{cell['id'][:50]}-{at}"
        ids |= {cell["id"]} if "id" in cell else set()
    book = json.loads(_decode(like)) | {"cells": cells}
    return json.dumps(book, indent=1).encode() + b"\n"


def _decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="surrogateescape")


def _errors(content: bytes) -> int:
    return sum(statement.kind == "broken" for statement in read_statements("", content))
