"""A run as an Excel workbook. Text is always written as text, so no name becomes a formula or a link."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import xlsxwriter

from salmark.report import records
from salmark.report.escaping import encodable
from salmark.report.grid import grid_of, heading_of
from salmark.runs.run import Run

_COLUMNS = 16384


def as_workbook(run: Run, more_sheets: Mapping[str, Sequence[records.Record]]) -> bytes:
    output = io.BytesIO()
    sheets = {
        **more_sheets,
        "Summary": records.summary_records(run),
        "Comparisons": [row for row in records.comparison_records(run) if row["measure"] in run.shown],
        "Segmentation": records.segmentation_records(run),
        "Notes": [{"note": note} for note in (f"Signature: {run.signature}", *run.notes)],
    }
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        _add_table(book, run)
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            if rows:
                _add_records(book.add_worksheet(name), rows, bold)
    return output.getvalue()


def _add_table(book: Any, run: Run) -> None:
    sheet = book.add_worksheet("Table")
    heading = book.add_format({"bold": True, "align": "right", "bottom": 1})
    title = book.add_format({"bold": True, "left": 1})
    marks: dict[int | None, dict[str, Any]] = {1: {"bold": True}, 2: {"underline": 1}, None: {}}
    styles = {rank: book.add_format({"num_format": "0.000", "align": "right", **mark}) for rank, mark in marks.items()}
    _write(sheet, 1, 0, "Model", book.add_format({"bold": True, "bottom": 1}))
    for row, model in enumerate(run.models, 2):
        _write(sheet, row, 0, model)
    for place, dataset in enumerate(run.datasets[: (_COLUMNS - 1) // len(run.shown)]):
        grid, start = grid_of(run, dataset), 1 + place * len(run.shown)
        _write(sheet, 0, start, dataset.name, title)
        for column, measure in enumerate(grid.measures, start):
            _write(sheet, 1, column, heading_of(measure), heading)
            for row, model in enumerate(run.models, 2):
                if cell := grid.cells.get((model, measure.name)):
                    _write(sheet, row, column, cell.estimate.value, styles.get(cell.rank, styles[None]))
                else:
                    _write(sheet, row, column, "–", styles[None])
    sheet.set_column(0, 0, max(12, 2 + max(map(len, run.models))))
    sheet.freeze_panes(2, 1)


def _add_records(sheet: Any, rows: Sequence[records.Record], bold: Any) -> None:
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
    elif value is not None:
        sheet.write_number(row, column, value, style)
