"""Make a verdict's places read as the student sees their file."""

import re

import msgspec

from nncourse.reading.cells import NOTEBOOK, Unreadable, read_cells
from nncourse.results import LessonResult


def as_saved(result: LessonResult, graded_as: str, name: str, content: bytes) -> LessonResult:
    """Cells are graded by their position, but a notebook shows them by the number of their run."""
    usual, own = (msgspec.json.encode(text)[1:-1].decode() for text in (graded_as, name))
    text = msgspec.json.encode(result).decode()
    if f"{usual}, cell " in text and NOTEBOOK.match(content):
        try:
            counts = [cell.execution_count for cell in read_cells(name, content)]
        except Unreadable:
            counts = []

        def shown(place: re.Match[str]) -> str:
            count = dict(enumerate(counts, start=1)).get(int(place[1]))
            if count and counts.count(count) == 1:
                return f"{usual}, cell {count}"
            return f"{place[0]} from the top" if any(counts) else place[0]

        text = re.sub(rf"{re.escape(usual)}, cell (\d+)", shown, text)
    return msgspec.json.decode(text.replace(usual, own), type=LessonResult)
