"""Cells to numbers, under either decimal mark."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from salmark.errors import FileError
from salmark.eye_data.files.points import Growing, compact
from salmark.io.tables import Batch, Sheet

if TYPE_CHECKING:
    import polars as pl

_MISSING = re.compile(r"|\.|-+|n/?a|null|none|#[\w/]+[!?]?")
_ACCOUNTANTS_NEGATIVE = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))([.,]\d+)?")
# 512,345 cannot be half a million pixels, but 1,234 may be a thousand.
_EITHER = re.compile(r"[+-]?[1-9][.,]\d{3}")


class NumberColumn:
    """Gathers a column batch by batch. What 1.234 means is settled at the end, by all the other cells."""

    def __init__(self, table: Sheet, index: int) -> None:
        self.table, self.index = table, index
        self.marks: set[str] = set()
        """The decimal marks of the cells that leave no doubt."""
        self._found = Growing()
        self._is_whole = True
        self._doubtful: dict[str, list[np.ndarray]] = {".": [], ",": []}
        self._first_doubt: tuple[str, int] | None = None

    def add(self, batch: Batch) -> None:
        import polars as pl

        cells = batch.column(self.index)
        if self._is_whole:
            whole = cells.cast(pl.Int16, strict=False)
            self._is_whole = whole.null_count() == cells.null_count()
            if self._is_whole:
                return self._found.add(whole.to_numpy())
        numbers = cells.cast(pl.Float64, strict=False)
        if has_odd := numbers.null_count() > cells.null_count():
            numbers = cells.str.strip_chars().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        values = numbers.to_numpy(writable=True)
        sizes = np.abs(values)
        is_plain = (sizes >= 10) | (sizes < 1)
        for mark in {".", ","} - self.marks if has_odd else {"."} - self.marks:
            if (cells.str.contains(mark, literal=True).fill_null(False).to_numpy() & is_plain).any():
                self.marks.add(mark)
        if len(rows := np.flatnonzero(~is_plain)):
            # Of the numbers below 10, only one such as 1.234 or a first mark tells anything new.
            lengths = cells.gather(rows).str.len_bytes().fill_null(0).to_numpy()
            rows = rows[lengths >= np.where(np.isnan(values[rows]), 1, 5 if "." in self.marks and not has_odd else 2)]
        if len(rows):
            self._add_odd(cells.gather(rows), rows, values, batch.row_numbers)
        return self._found.add(values)

    def values(self, marks_nearby: Iterable[str] = ()) -> np.ndarray:
        """The whole column. `marks_nearby` serve if it has no decimal mark of its own."""
        values = self._found.values
        if self._first_doubt:
            marks, (text, row_number) = self.marks or set(marks_nearby), self._first_doubt
            if len(marks) != 1:
                remedy = f"It may mean {text[:-4]}{text[-3:]} or {text[:-4]}.{text[-3:]}0; write one of those."
                raise self._refusal(text, row_number, remedy)
            values = values.astype(np.float64)
            for rows in self._doubtful["," if "." in marks else "."]:
                values[rows] = np.rint(values[rows] * 1000)
        return compact(values)

    def _add_odd(self, cells: "pl.Series", rows: np.ndarray, values: np.ndarray, row_numbers: np.ndarray) -> None:
        known: dict[str, int] = {}
        codes = np.array([known.setdefault(cell, len(known)) for cell in cells.to_list()])
        numbers, doubts = np.empty(len(known)), np.full(len(known), "")
        for cell, code in known.items():
            text = _tidied(cell)
            mark = _decimal_mark(text)
            try:
                numbers[code] = _number(text, mark)
            except ValueError as error:
                remedy = "Write a number, empty the cell, or name another column with --columns."
                raise self._refusal(cell, row_numbers[rows[codes == code][0]], remedy) from error
            if _EITHER.fullmatch(text) and not (self.table.has_number_cells and mark == "."):
                doubts[code] = mark
                self._first_doubt = self._first_doubt or (text, row_numbers[rows[codes == code][0]])
            elif mark:
                self.marks.add(mark)
        values[rows] = numbers[codes]
        for mark, found in self._doubtful.items():
            found.append(len(self._found.values) + rows[(doubts == mark)[codes]])

    def _refusal(self, cell: str, row_number: int, remedy: str) -> FileError:
        self.table.require_legible([cell])
        name = self.table.header[self.index]
        return FileError(self.table.path, f"has {cell[:40]!r} as {name} in row {row_number}. {remedy}")


def _tidied(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if _MISSING.fullmatch(text):
        return "nan"
    text = text.removesuffix("px").removesuffix("ms").rstrip()
    return _ACCOUNTANTS_NEGATIVE.sub(r"-\1\2", text)


def _decimal_mark(text: str) -> str:
    last = text[max(text.rfind("."), text.rfind(","), 0) :][:1]
    return last if last in (".", ",") and text.count(last) == 1 else ""


def _number(text: str, mark: str) -> float:
    if (grouped := _GROUPED.fullmatch(text)) and grouped["mark"] != mark:
        text = text.replace(grouped["mark"], "")
    return float(text.replace(",", "."))
