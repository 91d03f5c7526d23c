"""Cells to numbers, under either decimal mark."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from salmark.errors import FileError

_MISSING = re.compile(r"|\.|-+|n/?a|null|none|#[\w/]+[!?]?")
_ACCOUNTANTS_NEGATIVE = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))([.,]\d+)?")
# 512,345 cannot be half a million pixels, but 1,234 may be a thousand.
_EITHER = re.compile(r"[+-]?[1-9][.,]\d{3}")


def as_numbers(cells: list[str], row_numbers: Sequence[int], column: str, path: str) -> np.ndarray:
    """Float64 values, with NaN for the marks of a missing one."""
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        pass
    else:
        fractional = values[values != np.floor(values)]
        if not fractional.size or (np.abs(fractional) >= 10).any():
            return values
    texts = {cell: _tidied(cell) for cell in dict.fromkeys(cells)}
    marks = {_decimal_mark(text) for text in texts.values() if not _EITHER.fullmatch(text)} - {""}
    numbers = {}
    for cell, text in texts.items():
        try:
            numbers[cell] = _number(text, marks)
        except ValueError as error:
            remedy = (
                f"It may mean {text[:-4]}{text[-3:]} or {text[:-4]}.{text[-3:]}0; write one of those."
                if _EITHER.fullmatch(text)
                else "Write a number, empty the cell, or name another column with --columns."
            )
            row_number = row_numbers[cells.index(cell)]
            raise FileError(path, f"has {cell[:40]!r} as {column} in row {row_number}. {remedy}") from error
    return np.fromiter(map(numbers.__getitem__, cells), np.float64, len(cells))


def _tidied(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if _MISSING.fullmatch(text):
        return "nan"
    text = text.removesuffix("px").removesuffix("ms").rstrip()
    return _ACCOUNTANTS_NEGATIVE.sub(r"-\1\2", text)


def _decimal_mark(text: str) -> str:
    last = text[max(text.rfind("."), text.rfind(","), 0) :][:1]
    return last if last in (".", ",") and text.count(last) == 1 else ""


def _number(text: str, marks_nearby: set[str]) -> float:
    mark = _decimal_mark(text)
    if _EITHER.fullmatch(text):
        if len(marks_nearby) != 1:
            raise ValueError(text)
        (mark,) = marks_nearby
    if (grouped := _GROUPED.fullmatch(text)) and grouped["mark"] != mark:
        text = text.replace(grouped["mark"], "")
    return float(text.replace(",", "."))
