"""Protocols side by side, in each format."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from salmark.report import latex, records
from salmark.report.escaping import for_latex, for_markdown, printable
from salmark.report.grid import number
from salmark.report.terminal import plain_table, signature_line
from salmark.report.text_formats import markdown_table
from salmark.runs.gaps import Gaps, Key, Shift, values_of

_VISIBLE = 0.0005
_LEGEND = (
    "Each shift is from the standard protocol, with the choices changed one after another. "
    f"Shifts below {_VISIBLE} are left out."
)


def json_document(gaps: Gaps) -> dict[str, Any]:
    return {
        "signatures": {name: run.signature for name, run in gaps.runs.items()},
        "results": [
            {"protocol": name, **row} for name, run in gaps.runs.items() for row in records.summary_records(run)
        ],
        "gaps": [shift._asdict() for shift in gaps.shifts],
        "notes": notes_of(gaps),
    }


def notes_of(gaps: Gaps) -> list[str]:
    usual = gaps.runs["standard"].notes
    return usual + [f"{name}: {note}" for name, run in gaps.runs.items() for note in run.notes if note not in usual]


def side_by_side(gaps: Gaps) -> list[records.Record]:
    """A record for each figure: its value under each protocol, and the causes of its gaps."""
    values = {name: values_of(run) for name, run in gaps.runs.items()}
    causes: dict[Key, list[Shift]] = defaultdict(list)
    for shift in gaps.shifts:
        if shift.shift is None or abs(shift.shift) >= _VISIBLE:
            causes[shift[:3]].append(shift)
    return [
        {
            **dict(zip(("dataset", "model", "measure"), key, strict=True)),
            **{name: None if math.isnan(found.get(key, math.nan)) else found[key] for name, found in values.items()},
            "causes": "; ".join(map(_describe, causes[key])),
        }
        for key in values["standard"]
    ]


def terminal_parts(gaps: Gaps) -> Iterator[RenderableType]:
    for dataset, rows in _tables(gaps):
        yield Text(printable(dataset), style="bold underline")
        cells = [[*map(printable, row[:-1]), row[-1].replace("; ", "\n")] for row in rows]
        yield plain_table([list(map(Text, column)) for column in zip(*cells, strict=True)])
        yield Text()
    yield Text(_LEGEND, style="dim")
    yield from (signature_line(run.signature) for run in gaps.runs.values())


def as_markdown(gaps: Gaps) -> str:
    parts = []
    for dataset, rows in _tables(gaps):
        heading, *body = ([for_markdown(cell) for cell in row] for row in rows)
        parts += [f"### {for_markdown(dataset)}", markdown_table(heading, body)]
    return "\n\n".join([*parts, _LEGEND, *(f"Signature: `{run.signature}`" for run in gaps.runs.values())]) + "\n"


def as_latex(gaps: Gaps) -> str:
    tables = []
    for dataset, rows in _tables(gaps):
        heading, *body = ([for_latex(cell) for cell in row] for row in rows)
        tabular = latex.tabular("l" * len(heading), heading, body)
        tables.append(latex.table_float([tabular], for_latex(f"{dataset} under each protocol. {_LEGEND}")))
    return latex.PREAMBLE + "\n".join(tables)


def _tables(gaps: Gaps) -> Iterator[tuple[str, list[list[str]]]]:
    """Each data set's rows of plain text, below a heading."""
    run, everything = gaps.runs["standard"], side_by_side(gaps)
    for dataset in run.datasets:
        rows = [
            [name, row["model"], *(number(row[protocol]) for protocol in gaps.runs), row["causes"]]
            for name in run.shown
            for row in everything
            if (row["dataset"], row["measure"]) == (dataset.name, name)
        ]
        yield dataset.name, [["measure", "model", *gaps.runs, "the choice behind each gap"], *rows]


def _describe(shift: Shift) -> str:
    size = "decides whether it is defined" if shift.shift is None else f"{shift.shift:+.3f}"
    return f"{shift.protocol}: {shift.choice.replace('_', '-')}={shift.chosen} {size}"
