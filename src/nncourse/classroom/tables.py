"""Read the text files that instructors give us, and write tables back in the form they came."""

import csv
import io
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

from nncourse.errors import UsageError


@dataclass
class Table:
    rows: list[list[str]]
    delimiter: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8-sig"  # without the mark, Excel garbles accents

    @classmethod
    def read(cls, path: Path) -> "Table":
        text = read_text(path)
        delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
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

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(self.rows)
        return text.getvalue().encode(self.encoding)


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(
            f'{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as "CSV UTF-8").'
        ) from error


def cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def parse_number(text: str) -> float | None:
    """As Canvas reads one: the last point or comma is the decimal mark."""
    if not re.fullmatch(r"[0-9][0-9.,]{0,20}|[.,][0-9]{1,20}", text):
        return None
    *whole, fraction = re.split("[.,]", text)
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula, even one that splits lines at semicolons."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)
