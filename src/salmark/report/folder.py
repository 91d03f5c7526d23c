"""The output folder."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from salmark.atomic import Content, replace_files
from salmark.errors import counted, unknown_choice
from salmark.report import frames, gallery, text_formats
from salmark.report.additions import Additions
from salmark.report.destination import EVERY_FILE, FIGURE_FORMATS, check_destination, input_folders
from salmark.report.escaping import FORMULA_START
from salmark.report.grid import rivals
from salmark.report.latex import as_latex
from salmark.report.workbook import as_workbook
from salmark.runs.run import Run
from salmark.runs.storage import run_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from salmark.report.figures.standard import FigureFiles

_ROWS_AT_ONCE = 5000
# Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
_BYTE_ORDER_MARK = "\ufeff"


def write_folder(
    run: Run, folder: Path, pictures: gallery.Pictures, additions: Additions, highlight: str | None, workers: int | None
) -> None:
    """Write the page, the tables, the figures and the saved run. `pictures` came with a loaded run."""
    from salmark.report.figures.standard import drawing_files

    check_highlight(run, highlight)
    check_destination(folder, input_folders(run))
    with drawing_files(run, additions.figures, highlight, FIGURE_FORMATS, workers) as figure_files:
        replace_files(
            folder, EVERY_FILE, chain(_tables(run, additions), _page_and_run(run, pictures, additions, figure_files))
        )


def write_run_alone(run: Run, folder: Path, additions: Additions) -> None:
    replace_files(folder, EVERY_FILE, run_files(run, additions.attachments).items())


def figures_of(run: Run, additions: Additions, highlight: str | None) -> dict[str, "Figure"]:
    from salmark.report.figures.standard import all_figures

    check_highlight(run, highlight)
    return all_figures(run, additions.figures, highlight)


def check_highlight(run: Run, highlight: str | None) -> None:
    if highlight is not None and highlight not in run.models:
        raise unknown_choice("model to highlight", highlight, run.models)


def csv_file(frame: pl.DataFrame) -> Iterator[bytes]:
    """For Excel: Chinese stays intact, and no text becomes a formula."""
    safe = frame.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$0"))
    yield _encoded(_BYTE_ORDER_MARK + safe.clear().write_csv())
    for part in safe.iter_slices(_ROWS_AT_ONCE):
        yield _encoded(part.write_csv(include_header=False))


def _tables(run: Run, additions: Additions) -> Iterator[tuple[str, Content]]:
    yield "summary.csv", _encoded(_BYTE_ORDER_MARK + text_formats.summary_csv(run))
    yield "per_image.csv", csv_file(frames.per_image(run))
    yield "comparisons.csv", csv_file(frames.comparisons(run))
    yield "curves.csv", csv_file(frames.curves(run))
    yield "table.tex", _encoded(as_latex(run))
    yield "table.md", _encoded(text_formats.as_markdown(run))
    yield "results.json", _encoded(text_formats.as_json({**text_formats.json_document(run), **additions.json}))
    yield "results.xlsx", as_workbook(run, additions.sheets)
    yield from additions.files.items()


def _page_and_run(
    run: Run, stored: gallery.Pictures, additions: Additions, figure_files: Callable[[], "FigureFiles"]
) -> Iterator[tuple[str, Content]]:
    from salmark.report.page.rendering import as_page
    from salmark.report.page.sections import sections

    examples, drawn = gallery.Gallery(run, stored), figure_files()
    yield from ((f"figures/{name}.{suffix}", content) for (name, suffix), content in drawn.items())
    drawings = {name: content for (name, suffix), content in drawn.items() if suffix == "svg"}
    yield "report.html", _encoded(as_page(additions.title, _scope(run), sections(run, examples, additions), drawings))
    pictures = {gallery.FILE: gallery.pack(examples.pictures)} if examples.pictures else {}
    yield from run_files(run, {**pictures, **additions.attachments}).items()


def _scope(run: Run) -> str:
    wholes = [dataset for dataset in run.datasets if dataset.parent is None]
    counts = [
        counted(len(rivals(run)), "model"),
        counted(len(wholes), "data set"),
        counted(sum(len(dataset.images) for dataset in wholes), "image"),
    ]
    return " · ".join([*counts, f"against {run.protocol.truth}", f"{run.protocol.name} protocol"])


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
