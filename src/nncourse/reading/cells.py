"""Get the Python source out of a module or a notebook."""

import json
import re
from dataclasses import dataclass
from importlib.util import decode_source

import msgspec

from nncourse.reading.answer import Answer

MAX_SOURCE_CHARACTERS = 500_000
MAGIC = re.compile(r"\s*(?:[\w, ]+=\s*)?(?:%{1,2}[A-Za-z]|![^=])|\s*\?+[\w.]+$|[\w.]+\?+\s*$")
COMMENT_OR_STRING = re.compile(r"""#.*|"[^"]*"|'[^']*'""")
PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")


class Unreadable(Exception):
    """The file holds no source that could be graded. The message says why."""


@dataclass(frozen=True)
class Cell:
    """A notebook's cell, or a whole module."""

    label: str  # the file name that its code is compiled under
    text: str


class _NotebookCell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_NotebookCell]


def place(label: str, line: int) -> str:
    """A line of a cell, as messages write it."""
    return f"{label}, line {line}" if ", cell " in label else f"{label}:{line}"


def read_cells(answer: Answer) -> list[Cell]:
    is_notebook = answer.name.lower().endswith(".ipynb")
    cells = _notebook_cells(answer) if is_notebook else [_module_cell(answer)]
    if sum(len(cell.text) + 1 for cell in cells) > MAX_SOURCE_CHARACTERS:
        raise Unreadable(f"{answer.name} holds over {MAX_SOURCE_CHARACTERS:,} characters of code.")
    clean = _without_magics if is_notebook else str
    # JSON can hold half of a character, which nothing later could encode.
    return [Cell(c.label, clean(c.text.encode(errors="replace").decode())) for c in cells]


def _module_cell(answer: Answer) -> Cell:
    try:
        return Cell(answer.name, decode_source(answer.content))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(
            f"{answer.name} is not UTF-8 text, so Python cannot read it. Save it again as UTF-8."
        ) from error


def _notebook_cells(answer: Answer) -> list[Cell]:
    # Not nbformat: its import and validation cost more than grading a NumPy lesson.
    try:
        notebook = msgspec.convert(json.loads(answer.content), _Notebook)
    except (ValueError, RecursionError) as error:
        raise Unreadable(
            f"{answer.name} is not a notebook that Jupyter could open ({error}). Save it again."
        ) from error
    return [
        Cell(f"{answer.name}, cell {number}", "".join(cell.source))
        for number, cell in enumerate(notebook.cells, start=1)
        if cell.cell_type == "code"
    ]


def _without_magics(source: str) -> str:
    source = re.sub(r"\r\n?", "\n", source)
    if source.lstrip().startswith("%%") and not source.lstrip().startswith(PYTHON_CELL_MAGICS):
        return ""
    lines, open_brackets = source.split("\n"), 0
    for number, line in enumerate(lines):
        if open_brackets <= 0 and MAGIC.match(line[:200]):  # in brackets, `%` is an operator
            indent = line[: len(line) - len(line.lstrip())]
            timed = re.match(r"%time +(.*)", line.lstrip())
            lines[number] = line = indent + (timed[1] if timed else "pass")
        code = COMMENT_OR_STRING.sub("", line)
        open_brackets += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
    return "\n".join(lines)
