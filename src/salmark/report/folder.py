"""The output folder."""

from pathlib import Path

from salmark.atomic import write_bytes
from salmark.evaluation.run import Run
from salmark.report.escaping import FORMULA_START
from salmark.report.text_formats import summary_csv


def write_folder(run: Run, folder: Path) -> None:
    import polars as pl

    from salmark.report import frames

    per_image = frames.per_image(run).with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$0"))
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    write_bytes(folder / "summary.csv", summary_csv(run).encode("utf-8-sig"))
    write_bytes(folder / "per_image.csv", per_image.write_csv().encode("utf-8-sig"))
