"""A run as JSON, CSV or Markdown."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from salmark.report import records
from salmark.report.escaping import for_markdown, for_spreadsheet
from salmark.report.grid import Score, describe_segmentation, describe_test, grid_of, heading_of, number
from salmark.runs.run import Run


def json_document(run: Run) -> dict[str, Any]:
    return {
        "signature": run.signature,
        "results": records.summary_records(run),
        "comparisons": records.comparison_records(run),
        "segmentation": records.segmentation_records(run),
        "notes": run.notes,
    }


def as_json(document: dict[str, Any]) -> str:
    """A record on each line, which reads well and is several times quicker to write than indented JSON."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    members = (
        f"{encode(key)}: [\n  " + ",\n  ".join(map(encode, value)) + "\n ]"
        if isinstance(value, list) and value
        else f"{encode(key)}: {encode(value)}"
        for key, value in document.items()
    )
    return "{\n " + ",\n ".join(members) + "\n}\n"


def as_csv(rows: Sequence[records.Record]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(for_spreadsheet, rows[0] if rows else ()))
    writer.writerows(
        [for_spreadsheet(item) if isinstance(item, str) else item for item in row.values()] for row in rows
    )
    return output.getvalue()


def summary_csv(run: Run) -> str:
    signature = run.signature
    return as_csv([{**row, "signature": signature} for row in records.summary_records(run)])


def markdown_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))


def as_markdown(run: Run) -> str:
    paragraphs = []
    for dataset in run.datasets:
        grid = grid_of(run, dataset)
        heading = ["", "Model", "n", *(for_markdown(heading_of(item)) for item in grid.measures)]
        rows = (
            [
                letter,
                for_markdown(model),
                str(grid.n(model) or "–"),
                *(_markdown_cell(grid.cells.get((model, item.name)), grid.n(model)) for item in grid.measures),
            ]
            for model, letter in grid.letters.items()
        )
        verdicts = for_markdown(describe_segmentation(run, dataset))
        paragraphs += [f"### {for_markdown(dataset.name)}", markdown_table(heading, rows), verdicts]
    paragraphs += [
        "Mean ± σ. The best is in bold and the second in italics. "
        f"Letters name the models that it beats ({describe_test(run)}).",
        f"Signature: `{run.signature}`",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _markdown_cell(cell: Score | None, usual_n: int) -> str:
    if cell is None:
        return "–"
    value, n, deviation, _, _ = cell.estimate
    mark = {1: "**", 2: "*"}.get(cell.rank or 0, "")
    parts = [
        f"{mark}{number(value)}{mark}",
        "" if deviation is None else f"± {number(deviation)}",
        f"<sup>{cell.beats}</sup>" if cell.beats else "",
        "" if n == usual_n else f"(n = {n})",
    ]
    return " ".join(filter(None, parts))
