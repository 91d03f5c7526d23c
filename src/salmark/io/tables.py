"""Delimited text and Excel workbooks, as people save them, to rows of text under a header."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from os import fspath

from salmark.errors import FileError
from salmark.io.files import FilePath, open_file, read_file, reading

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xls", ".xlsx", ".xlsm", ".ods")

Row = Sequence[str]
HeaderTest = Callable[[Row], bool]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = "\t;,|"
_LONGEST_PREAMBLE = 200
_BATCH_ROWS = 2048
_TOTALS = ("total", "totals", "grand total", "合计", "总计")
_UNIT = re.compile(r"\s*[(\[]?(|-|px|pixels?|ms|s|id)[)\]]?\s*", re.IGNORECASE)
_NOT_A_TABLE = "cannot be read as a table: it is damaged or of another kind. Export it again."


@dataclass
class Batch:
    rows: list[Row]
    row_numbers: Sequence[int]
    """As a spreadsheet or an editor shows them."""

    def column(self, index: int) -> list[str]:
        return list(map(itemgetter(index), self.rows))


@dataclass
class Sheet:
    path: str
    header: list[str]
    batches: Iterator[Batch] = field(init=False)
    """The rows below the header, a few at a time so that memory does not grow with the file."""
    notes: list[str] = field(default_factory=list)


def column_key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@contextmanager
def read_table(path: FilePath, is_header: HeaderTest) -> Iterator[Sheet]:
    """Open a table at the first row that passes `is_header`, under any separator or on any sheet.

    If none passes, the fullest row near the top stands in, so that the caller can say what it lacks.
    """
    with reading(path), open_file(path) as file:
        start = file.read(4)
    if start in _WORKBOOK_STARTS:
        yield _from_workbook(fspath(path), is_header)
        return
    # Despite its home, this reads the byte-order mark of any text, and takes UTF-8 where there is none.
    with io.TextIOWrapper(open_file(path), json.detect_encoding(start), newline="") as text:
        try:
            yield _from_text(fspath(path), text, is_header)
        except UnicodeError as error:
            raise FileError(
                path,
                "is not UTF-8 or UTF-16 text; its encoding may be a regional one, such as GBK or "
                "Windows-1252. Save it as 'CSV UTF-8' or as .xlsx.",
            ) from error
        except (csv.Error, OSError) as error:
            raise FileError(path, _NOT_A_TABLE) from error


def _from_text(path: str, text: Iterator[str], is_header: HeaderTest) -> Sheet:
    top = list(islice(text, _LONGEST_PREAMBLE))
    readings = {
        separator: list(csv.reader(top, delimiter=separator, skipinitialspace=True)) for separator in _SEPARATORS + " "
    }
    accepted = next(_accepted_headers(readings, is_header), None)
    # Spaces separate only a known header, or every title would pass for one.
    del readings[" "]
    separator, position = accepted or _fullest_row(path, readings)
    lines = chain(top, text)
    header = next(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), position, None))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    return _table(path, header, rows, position + 2)


def _from_workbook(path: str, is_header: HeaderTest) -> Sheet:
    import fastexcel
    from polars.exceptions import PanicException

    try:
        workbook = fastexcel.read_excel(read_file(path))
        sheets = {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars().fill_null("")
            for name in workbook.sheet_names
        }
    except (Exception, PanicException) as error:
        raise FileError(path, _NOT_A_TABLE) from error
    tops = {name: sheet.head(_LONGEST_PREAMBLE).rows() for name, sheet in sheets.items()}
    headers = list(_accepted_headers(tops, is_header))
    if len(headers) > 1:
        names = ", ".join(name for name, _ in headers)
        raise FileError(path, f"has such a table on several sheets ({names}). Save each as a file of its own.")
    name, position = headers[0] if headers else _fullest_row(path, tops)
    return _table(path, tops[name][position], sheets[name].slice(position + 1).iter_rows(), position + 2)


def _accepted_headers(readings: dict[str, list], is_header: HeaderTest) -> Iterator[tuple[str, int]]:
    """Each reading that has a header, with the header's position."""
    for name, rows in readings.items():
        passing = (position for position, row in enumerate(rows) if _filled(row) > 1 and is_header(row))
        if (position := next(passing, None)) is not None:
            yield name, position


def _fullest_row(path: str, readings: dict[str, list]) -> tuple[str, int]:
    name = max(readings, key=lambda name: sum(_filled(row) > 1 for row in readings[name]), default="")
    counts = [_filled(row) for row in readings.get(name, [])]
    if not any(counts):
        raise FileError(path, "is empty. Export it again.")
    position = counts.index(max(counts))
    # pandas and R leave the name of the first column empty.
    above = readings[name][position - 1] if position else []
    is_unnamed_first = len(above) > 1 and not above[0].strip() and _filled(above) == max(counts) - 1
    return name, position - is_unnamed_first


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _table(path: str, header: Row, rows: Iterator[Row], first_row_number: int) -> Sheet:
    table = Sheet(path, [name.strip() for name in header])
    table.batches = _batches(table, header, rows, first_row_number)
    return table


def _batches(table: Sheet, header: Row, source: Iterator[Row], row_number: int) -> Iterator[Batch]:
    while True:
        rows: list[Row] = []
        try:
            rows.extend(islice(source, _BATCH_ROWS))
        except csv.Error as error:
            raise FileError(
                table.path, f'has a stray or unclosed quote (") in row {row_number + len(rows)}. Remove it.'
            ) from error
        if not rows:
            return
        batch = Batch(rows, range(row_number, row_number + len(rows)))
        row_number += len(rows)
        if set(map(len, rows)) != {len(header)} or not all(map(any, rows)) or header in rows:
            batch = _tidied(batch, header, table.path)
        if batch.rows and all(map(_UNIT.fullmatch, batch.rows[0])):
            table.notes.append(f"Passed over the units in row {batch.row_numbers[0]} of {table.path}.")
            batch = Batch(batch.rows[1:], batch.row_numbers[1:])
        if _ends_in_totals(batch.rows):
            table.notes.append(f"Passed over the totals in row {batch.row_numbers[-1]} of {table.path}.")
            batch = Batch(batch.rows[:-1], batch.row_numbers[:-1])
        if batch.rows:
            yield batch


def _tidied(batch: Batch, header: Row, path: str) -> Batch:
    """Give every row the header's width. Empty rows, comments and repeated headers go."""
    width = len(header)
    rows: list[Row] = []
    row_numbers = []
    for row_number, row in zip(batch.row_numbers, batch.rows, strict=True):
        if row == header or not "".join(row).strip() or (len(row) == 1 and row[0].startswith(("#", "```"))):
            continue
        if "".join(row[width:]).strip():
            raise FileError(
                path,
                f"has {len(row)} cells in row {row_number} ({' | '.join(row)[:80]}) under {width} column "
                "names. Name every column, and put quotes around values that hold the separator.",
            )
        rows.append([*row[:width], *[""] * (width - len(row))])
        row_numbers.append(row_number)
    return Batch(rows, row_numbers)


def _ends_in_totals(rows: list[Row]) -> bool:
    return len(rows) > 1 and rows[-1][0].strip().casefold() in _TOTALS and rows[-1][0] != rows[-2][0]
