"""The output folder."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from salmark.atomic import Content, replace_files
from salmark.report.destination import EVERY_FILE, FIGURE_FORMATS, check_destination
from salmark.report.escaping import FORMULA_START
from salmark.report.figures.files import FigureFiles, drawing_files
from salmark.report.formats.workbook import as_workbook
from salmark.report.scores import gallery
from salmark.report.scores.document import RunDocument
from salmark.report.scores.tables import score_table
from salmark.runs.storage import run_files

_ROWS_AT_ONCE = 5000
# Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
_BYTE_ORDER_MARK = "\ufeff"


def write_folder(document: RunDocument, folder: Path, highlight: str | None, workers: int | None) -> None:
    """Write the page, the tables, the figures and the saved run."""
    run = document.run
    origins = [origin for dataset in document.whole.datasets if dataset.plan for origin in dataset.origins]
    check_destination(
        folder, (location for item in origins for part in (item.truth, item.maps) for location in part.values())
    )
    with drawing_files(run, document.figures, highlight, FIGURE_FORMATS, workers) as figure_files:
        replace_files(folder, EVERY_FILE, _files(document, folder, figure_files))


def write_run_alone(document: RunDocument, folder: Path) -> None:
    replace_files(
        folder, EVERY_FILE, run_files(document.whole, folder, document.signature, document.attachments()).items()
    )


def _tables(document: RunDocument) -> Iterator[tuple[str, Content]]:
    for name, table in chain(document.files(), [("results.json", document.as_text("json"))]):
        yield (
            name,
            _encoded(_BYTE_ORDER_MARK * name.endswith(".csv") + table) if isinstance(table, str) else _csv(table),
        )
    if datasets := document.run.datasets:
        yield "results.xlsx", as_workbook([score_table(document.run, item) for item in datasets], document.sheets())


def _csv(frame: pl.DataFrame) -> Iterator[bytes]:
    """For Excel: Chinese stays intact, and no text becomes a formula."""
    safe = frame.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$0"))
    yield _encoded(_BYTE_ORDER_MARK + safe.clear().write_csv())
    for part in safe.iter_slices(_ROWS_AT_ONCE):
        yield _encoded(part.write_csv(include_header=False))


def _files(
    document: RunDocument, folder: Path, figure_files: Callable[[], FigureFiles]
) -> Iterator[tuple[str, Content]]:
    run, tables = document.run, []
    for name, content in _tables(document):
        tables.append(name)
        yield name, content
    examples, drawn = gallery.Gallery(run, document.pictures) if run.datasets else None, figure_files()
    yield from ((f"figures/{name}.{suffix}", content) for (name, suffix), content in drawn.items())
    drawings = {name: content for (name, suffix), content in drawn.items() if suffix == "svg"}
    yield (
        "report.html",
        _encoded(document.page(examples, drawings, [*tables, *(f"figures/{name}.pdf" for name in drawings)])),
    )
    kept = {**(document.pictures if document.whole is not run else {}), **(examples.pictures if examples else {})}
    pictures = {gallery.FILE: gallery.pack(kept)} if kept else {}
    yield from run_files(document.whole, folder, document.signature, pictures | document.attachments()).items()


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
