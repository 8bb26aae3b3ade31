"""Get the source out of a module or a notebook, whatever the file is called."""

import json
import re
from typing import Any, NamedTuple

import msgspec

MAX_FILE_BYTES = 50 * 2**20  # a notebook carries its pictures
MAX_SOURCE_CHARACTERS = 500_000
NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:<{7}.*\s*)?\{\s*(?:"\w+"\s*:|<{7})')
NOT_CODE = re.compile(rb"\s*(?:<[!?a-zA-Z]|\{\\rtf|%PDF)|(?:[^\0]{0,200}\0){4}")


class Unreadable(Exception):
    """The file holds no source that could be graded. The message says why."""


class Place(NamedTuple):
    file: str
    cell: int  # 0 in a module
    line: int = 0

    def __str__(self) -> str:
        if self.cell:
            return f"{self.file}, cell {self.cell}" + (f", line {self.line}" if self.line else "")
        return f"{self.file}:{self.line}" if self.line else self.file


class Cell(msgspec.Struct, omit_defaults=True):
    cell_type: str
    source: str | list[str] = ""
    execution_count: Any = None

    @property
    def text(self) -> str:
        text = self.source if isinstance(self.source, str) else "".join(self.source)
        # JSON can hold half of a character, which nothing later could encode.
        return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


def read_cells(name: str, content: bytes) -> list[Cell]:
    """A notebook's cells without their outputs, or a module as one cell."""
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    text = content.decode("utf-8-sig", errors="replace")
    if NOT_CODE.match(content):
        raise Unreadable(f"{name} is not code in UTF-8 text. Save it again as .py or .ipynb.")
    try:
        # Not nbformat: its import and validation cost more than grading a NumPy lesson.
        cells = [Cell("code", text)]
        if NOTEBOOK.match(content):
            cells = msgspec.convert(json.loads(text).get("cells"), list[Cell])
    except (ValueError, RecursionError) as error:
        cause = "it holds a merge conflict" if "<<<<<<< " in text else error
        raise Unreadable(
            f"{name} is not a notebook that Jupyter could open ({cause}). Save it again."
        ) from error
    if sum(len(cell.text) for cell in cells if cell.cell_type == "code") > MAX_SOURCE_CHARACTERS:
        raise Unreadable(f"{name} holds over {MAX_SOURCE_CHARACTERS:,} characters of code.")
    return cells


def as_notebook(cells: list[Cell]) -> bytes:
    return msgspec.json.encode({"cells": [Cell(cell.cell_type, cell.text) for cell in cells]})
