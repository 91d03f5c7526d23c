"""Tables and records as an Excel workbook. Text is always written as text, so no name becomes a formula or a link."""

import io
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import xlsxwriter

from salmark.report.blocks import Cell, Table
from salmark.report.escaping import encodable

_COLUMNS = 16384


def as_workbook(tables: Sequence[Table], sheets: Mapping[str, Sequence[Mapping[str, Any]]]) -> bytes:
    """The tables have the same rows, and stand side by side on the first sheet."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        _add_tables(book, tables)
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            if rows:
                _add_records(book.add_worksheet(name), rows, bold)
    return output.getvalue()


def _add_tables(book: Any, tables: Sequence[Table]) -> None:
    sheet = book.add_worksheet("Table")
    heading = book.add_format({"bold": True, "align": "right", "bottom": 1})
    title = book.add_format({"bold": True, "left": 1})
    marks: dict[str, dict[str, Any]] = {"best": {"bold": True}, "second": {"underline": 1}, "": {}}

    @cache
    def style(mark: str, digits: str) -> Any:
        return book.add_format({"num_format": digits, "align": "right", **marks[mark]})

    _write(sheet, 1, 0, "Model", book.add_format({"bold": True, "bottom": 1}))
    names, start = [row[0].text + row[0].superscript for row in tables[0].cells()], 0
    for row, name in enumerate(names, 2):
        _write(sheet, row, 0, name)
    for table in tables[: (_COLUMNS - 1) // (len(tables[0].heading) - 1)]:
        _write(sheet, 0, start + 1, table.caption, title)
        for column, (name, *cells) in list(enumerate(zip(table.heading, *table.cells(), strict=True), start))[1:]:
            _write(sheet, 1, column, name, heading)
            for row, cell in enumerate(cells, 2):
                value = cell.text if cell.order is None else cell.order
                _write(sheet, row, column, value, style(cell.mark, _digits(cell)))
        start += len(table.heading) - 1
    sheet.set_column(0, 0, max(12, 2 + max(map(len, names))))
    sheet.freeze_panes(2, 1)


def _digits(cell: Cell) -> str:
    """Excel's format for a score, which shows the digits that the other tables show."""
    if cell.order is None:
        return "General"
    return "0.00E+00" if "e" in cell.text else ("0." + "0" * len(cell.text.partition(".")[2])).rstrip(".")


def _add_records(sheet: Any, rows: Sequence[Mapping[str, Any]], bold: Any) -> None:
    for column, name in enumerate(rows[0]):
        _write(sheet, 0, column, name, bold)
    for row, record in enumerate(rows, 1):
        for column, value in enumerate(record.values()):
            _write(sheet, row, column, value)
    sheet.set_column(0, len(rows[0]) - 1, 14)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(rows[0]) - 1)


def _write(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    if isinstance(value, str):
        # XlsxWriter copies a text that looks like <r>…</r> into the file as XML.
        sheet.write_string(row, column, encodable(f" {value}" if value.startswith("<r>") else value), style)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    elif value is not None:
        sheet.write_number(row, column, value, style)
