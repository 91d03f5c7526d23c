"""Delimited text and Excel workbooks, as people save them, to columns of text under a header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from os import fspath
from typing import IO, TYPE_CHECKING

import numpy as np

from salmark.errors import FileError
from salmark.io.files import FilePath, open_file, read_file, reading
from salmark.io.text import UNDECODED, open_text, wrong_encoding

if TYPE_CHECKING:
    import polars as pl

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xls", ".xlsx", ".xlsm", ".ods")

Row = Sequence[str]
HeaderTest = Callable[[Row], bool]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = "\t;,|"
_LONGEST_PREAMBLE = 200
_BATCH_CHARACTERS = 2**20
_FEW_CHARACTERS = 2**14
"""Python splits fewer than these before Polars' reader has started."""
_BLANKS = " \t\r\n\xa0\u3000\ufeff\x1a"
_TOTALS = ("total", "totals", "grand total", "合计", "总计")
_UNIT = re.compile(r"\s*[(\[]?(|-|px|pixels?|ms|s|id)[)\]]?\s*", re.IGNORECASE)
_NOT_A_TABLE = "cannot be read as a table: it is damaged or of another kind. Export it again."


@dataclass
class Batch:
    cells: "pl.DataFrame"
    """Text, or null for an empty cell."""
    row_numbers: np.ndarray
    """As a spreadsheet or an editor shows them."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __getitem__(self, rows: slice) -> "Batch":
        return Batch(self.cells[rows], self.row_numbers[rows])

    def where(self, is_kept: np.ndarray) -> "Batch":
        return self if is_kept.all() else Batch(self.cells.filter(is_kept), self.row_numbers[is_kept])

    def column(self, index: int) -> "pl.Series":
        return self.cells.to_series(index)

    def row(self, position: int) -> list[str]:
        return [cell or "" for cell in self.cells.row(position)]


@dataclass
class Sheet:
    path: str
    header: list[str]
    encoding: str | None = None
    has_number_cells: bool = False
    """Whether a program wrote its numbers, as in a workbook, so that a point is always the decimal mark."""
    batches: Iterator[Batch] = field(init=False)
    """The rows below the header, some at a time so that memory does not grow with the file."""
    notes: list[str] = field(default_factory=list)
    has_undecoded: bool = False
    """Whether the part read so far has bytes that are no text in its encoding."""

    def rows(self, needed: Iterable[int] | None = None) -> list[tuple[int, Row]]:
        """Every row of a small table, after its number. The `needed` columns, by default all, must be legible."""
        rows: list[tuple[int, Row]] = [
            (number, batch.row(position))
            for batch in self.batches
            for position, number in enumerate(batch.row_numbers.tolist())
        ]
        for index in range(len(self.header)) if needed is None else needed:
            self.require_legible([self.header[index], *(row[index] for _, row in rows)])
        return rows

    def require_legible(self, cells: Iterable[str]) -> None:
        """Text in a regional encoding is harmless until it has to be matched or shown."""
        # Some words in GBK happen to be valid UTF-8, so one bad byte casts doubt on all that is not ASCII.
        if self.has_undecoded and any(UNDECODED in cell if self.encoding else not cell.isascii() for cell in cells):
            raise wrong_encoding(self.path, self.encoding)


@lru_cache(4096)
def column_key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@contextmanager
def read_table(path: FilePath, is_header: HeaderTest, encoding: str | None = None) -> Iterator[Sheet]:
    """Open a table at the first row that passes `is_header`, under any separator or on any sheet.

    If none passes, the fullest row near the top stands in, so that the caller can say what it lacks.
    """
    with reading(path), open_file(path) as file:
        start = file.read(4)
    if start in _WORKBOOK_STARTS:
        yield _from_workbook(fspath(path), is_header)
        return
    with open_text(path, encoding) as text:
        try:
            yield _from_text(fspath(path), text, is_header, encoding)
        except (csv.Error, OSError) as error:
            raise FileError(path, _NOT_A_TABLE) from error


def batch_of(rows: Sequence[Row], row_numbers: Iterable[int], width: int) -> Batch:
    """Rows of any length, cut or filled to this width."""
    import polars as pl

    columns = [[(row[index] or None) if index < len(row) else None for row in rows] for index in range(width)]
    cells = pl.DataFrame([pl.Series(str(index), column, pl.String) for index, column in enumerate(columns)])
    return Batch(cells, np.fromiter(row_numbers, np.int64))


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _from_text(path: str, text: IO[str], is_header: HeaderTest, encoding: str | None) -> Sheet:
    top = list(islice(text, _LONGEST_PREAMBLE))
    present = [separator for separator in _SEPARATORS if separator in "".join(top)] or [","]
    readings: dict[str, Iterable[Row]] = {separator: _split(top, separator) for separator in present}
    # Spaces separate only a known header that has no other separator, or every title would pass for one.
    readings[" "] = ([] if set("".join(row)) & set(_SEPARATORS) else row for row in _split(top, " "))
    separator, position = next(_accepted_headers(readings, is_header), None) or _fullest_row(
        path, {separator: list(_split(top, separator)) for separator in present}
    )
    lines = iter(top)
    header = next(islice(_split(lines, separator), position, None))
    table = Sheet(path, [name.strip() for name in header], encoding, has_undecoded=UNDECODED in "".join(top))
    table.batches = _tidied(table, _parsed(table, "".join(lines), text, separator, position + 2))
    return table


def _parsed(table: Sheet, start: str, text: IO[str], separator: str, row_number: int) -> Iterator[Batch]:
    while block := start + text.read(_BATCH_CHARACTERS) + text.readline():
        start = ""
        table.has_undecoded |= UNDECODED in block
        batch = _regular_rows(block, separator, len(table.header), row_number) if len(block) > _FEW_CHARACTERS else None
        batch = batch or _any_rows(table, block, text, separator, row_number)
        row_number += len(batch)
        yield batch


def _regular_rows(block: str, separator: str, width: int, row_number: int) -> Batch | None:
    """None for what Polars would misread: quotes inside a cell, columns aligned by spaces, or extra cells."""
    import polars as pl

    cell = rf'("([^"]|"")*"|[^"{separator}\n]*)'
    if '"' in block and not pl.Series([block]).str.contains(rf"\A({cell}[{separator}\n])*{cell}\z")[0]:
        return None
    if separator == " " and ("  " in block or "\n " in f"\n{block}"):
        return None
    schema = {str(index): pl.String for index in range(width + 1)}
    with suppress(pl.exceptions.PolarsError):
        # The first line sets the number of columns. The last column is for a separator that ends each row.
        content = f"{separator * width}\n{block}".encode()
        cells = pl.read_csv(content, has_header=False, separator=separator, schema=schema)[1:]
        if cells.drop_in_place(str(width)).null_count() == len(cells):
            return Batch(cells, np.arange(row_number, row_number + len(cells)))
    return None


def _any_rows(table: Sheet, block: str, text: IO[str], separator: str, row_number: int) -> Batch:
    lines, width = io.StringIO(block), len(table.header)
    # A cell in quotes may go on beyond the block.
    reader, rows = _split(chain(lines, text), separator, strict=True), list[Row]()
    while lines.tell() < len(block):
        try:
            row = next(reader)
        except csv.Error as error:
            cause = f'has a stray or unclosed quote (") in row {row_number + len(rows)}. Remove it.'
            raise FileError(table.path, cause) from error
        if "".join(row[width:]).strip():
            raise FileError(
                table.path,
                f"has {len(row)} cells in row {row_number + len(rows)} ({' | '.join(row)[:80]}) under {width} "
                "column names. Name every column, and put quotes around values that hold the separator.",
            )
        rows.append(row)
    return batch_of(rows, range(row_number, row_number + len(rows)), width)


def _from_workbook(path: str, is_header: HeaderTest) -> Sheet:
    import fastexcel
    from polars.exceptions import PanicException

    try:
        workbook = fastexcel.read_excel(read_file(path))
        loaded = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in workbook.sheet_names
        ]
        sheets = {sheet.name: sheet.to_polars() for sheet in loaded}
    except (Exception, PanicException) as error:
        raise FileError(path, _NOT_A_TABLE) from error
    tops = {name: sheet.head(_LONGEST_PREAMBLE).fill_null("").rows() for name, sheet in sheets.items()}
    shown = {sheet.name: tops[sheet.name] for sheet in loaded if sheet.visible == "visible"}
    headers = list(_accepted_headers(shown, is_header)) or list(_accepted_headers(tops, is_header))
    if len(headers) > 1:
        names = ", ".join(name for name, _ in headers)
        raise FileError(path, f"has such a table on several sheets ({names}). Save each as a file of its own.")
    name, position = headers[0] if headers else _fullest_row(path, shown)
    table = Sheet(path, [cell.strip() for cell in tops[name][position]], has_number_cells=True)
    hidden = [other for other in sheets if other not in (*shown, name)]
    table.notes += [f"Passed over the hidden sheet {other} of {path}." for other in hidden]
    table.batches = _tidied(table, [Batch(sheets[name], np.arange(1, len(sheets[name]) + 1))[position + 1 :]])
    return table


def _accepted_headers(readings: Mapping[str, Iterable[Row]], is_header: HeaderTest) -> Iterator[tuple[str, int]]:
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


def _tidied(table: Sheet, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Leave out a first row of units and a last row of totals. Each batch waits until the next is known."""
    held, above = None, None
    for batch in filter(None, (_without_filler(batch, table.header) for batch in batches)):
        if held is None and all(map(_UNIT.fullmatch, batch.row(0))):
            table.notes.append(f"Passed over the units in row {batch.row_numbers[0]} of {table.path}.")
            batch = batch[1:]
        if held:
            above = held.row(-1)[0]
            yield held
        held = batch
    if held:
        last, above = held.row(-1)[0], held.row(-2)[0] if len(held) > 1 else above
        if last.strip().casefold() in _TOTALS and above not in (None, last):
            table.notes.append(f"Passed over the totals in row {held.row_numbers[-1]} of {table.path}.")
            held = held[:-1]
    if held:
        yield held


def _without_filler(batch: Batch, header: Row) -> Batch:
    """Empty rows, comments and repeated headers go."""
    import polars as pl

    # In each of them the last cell is empty or its column's name, which is quick to rule out.
    named = max(index for index, name in enumerate(header) if name)
    probe = batch.column(named)
    if named and not probe.null_count():
        if "!" <= str(probe.min()) <= str(probe.max()) < min(header[named], "~"):
            return batch
        probe = probe.str.strip_chars(_BLANKS)
        if not ((probe == "").any() or (probe == header[named]).any()):
            return batch
    first, *rest = cells = [pl.col(name).str.strip_chars(_BLANKS).fill_null("") for name in batch.cells.columns]
    is_empty = pl.all_horizontal(first.str.contains("^(#|```|$)"), *(cell == "" for cell in rest))
    is_header = pl.all_horizontal(cell == name for cell, name in zip(cells, header, strict=True))
    return batch.where(~batch.cells.select(is_empty | is_header).to_series().to_numpy())
