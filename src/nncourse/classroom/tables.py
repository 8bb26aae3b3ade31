"""Read the text files that instructors give us, and write tables back in the form they came."""

import csv
import io
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

from nncourse.errors import UsageError
from nncourse.files import read_text

MAX_TITLE_ROWS = 10  # above a header


@dataclass
class Table:
    rows: list[list[str]]
    delimiter: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8-sig"  # without the mark, Excel garbles accents

    @classmethod
    def read(cls, path: Path) -> "Table":
        text = read_text(path)
        delimiter = max(",;\t", key=lambda mark: _most_in_a_row(text, mark))
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        try:
            rows = list(reader)
        except csv.Error as error:
            raise UsageError(f"{path}, line {reader.line_num}, is not CSV: {error}.") from error
        encoding = "utf-8-sig" if path.read_bytes().startswith(BOM_UTF8) else "utf-8"
        return cls(rows, delimiter, "\r\n" if "\r\n" in text else "\n", encoding)

    @property
    def filled_rows(self) -> list[tuple[int, list[str]]]:
        """The rows that hold something, numbered as a spreadsheet shows them."""
        return [(n, row) for n, row in enumerate(self.rows, 1) if "".join(row).strip()]

    def from_header(self, *headers: set[str]) -> list[tuple[int, list[str]]]:
        """The filled rows from the first that has one of these sets of titles; else all of them."""
        rows = self.filled_rows
        for at, (_, row) in enumerate(rows[:MAX_TITLE_ROWS]):
            if any(header <= {name.strip().lower() for name in row} for header in headers):
                return rows[at:]
        return rows

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(self.rows)
        return text.getvalue().encode(self.encoding)


def _most_in_a_row(text: str, mark: str) -> int:
    """How many cells this delimiter makes in the first lines, not counting a title's."""
    lines = re.sub(r'"[^"]*"', "", text[:20_000]).splitlines()
    return max((line.count(mark) for line in lines[:MAX_TITLE_ROWS]), default=0)


def cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def parse_number(text: str) -> float | None:
    """As Canvas reads one: the last point or comma is the decimal mark."""
    grouped = r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(\.\d{3})+,\d+"
    if len(text) > 30 or not re.fullmatch(rf"\d+[.,]?\d*|[.,]\d+|{grouped}", text, re.ASCII):
        return None
    *whole, fraction = re.split("[.,]", text)
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula, even one that splits lines at semicolons."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)
