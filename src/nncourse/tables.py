"""Read the text files that instructors give us, and write tables back in the form they came."""

import csv
import io
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from nncourse.errors import UsageError
from nncourse.files import read_text

if TYPE_CHECKING:
    from pandas import DataFrame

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
        delimiter = _delimiter(text)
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


def read_frame(name: str, content: bytes) -> "DataFrame":
    """A data set. Title rows and empty rows are dropped, and decimal commas are read as such."""
    import pandas as pd

    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
        delimiter = _delimiter(text)
        rows = list(islice(csv.reader(io.StringIO(text), delimiter=delimiter), MAX_TITLE_ROWS))
        filled = [sum(map(bool, map(str.strip, row))) for row in rows]
        header = next((at for at, count in enumerate(filled) if 2 * count > max(filled)), 0)
        decimal = "," if delimiter != "," and re.search(r"\d,\d", text) else "."
        options = {"sep": delimiter, "decimal": decimal, "skipinitialspace": True}
        if decimal == "." and re.search(r"\d,\d{3}\.\d", text):
            options["thousands"] = ","
        elif decimal == "," and re.search(r"\d\.\d{3},\d", text):
            options["thousands"] = "."
        text = re.sub(rf"(?m)^[{delimiter} ]*$", "", text)  # or whole numbers become floats
        frame = pd.read_csv(io.StringIO(text), skiprows=header, **options)
    except (ValueError, csv.Error) as error:
        raise UsageError(f"data/{name} is not CSV in UTF-8 ({error}). Save it as such.") from error
    empty = [
        title for title in frame if title.startswith("Unnamed: ") and frame[title].isna().all()
    ]
    return frame.drop(columns=empty).rename(columns=str.strip)


def _delimiter(text: str) -> str:
    """The one that is on most of the first lines. A decimal comma is missing from the header."""
    lines = re.sub(r'"[^"]*"', "", text[:20_000]).strip("\r\n").splitlines()[:MAX_TITLE_ROWS]

    def evidence(mark: str) -> tuple[int, int]:
        return sum(mark in line for line in lines), sum(line.count(mark) for line in lines)

    return max(",;\t", key=evidence)


def cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def parse_number(text: str) -> float | None:
    """As Canvas reads one: the last point or comma is the decimal mark."""
    if re.fullmatch(r"\d[.,]?\d{0,20}[Ee][+-]\d\d?", text, re.ASCII):  # a cell set to Scientific
        return float(text.replace(",", "."))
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
