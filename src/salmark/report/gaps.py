"""The document of protocols side by side."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from salmark.report.blocks import Block, Cell, Legend, Readings, Signature, Table, number
from salmark.report.document import Document, Record
from salmark.report.scores.records import reading_lines, reading_records, summary_records
from salmark.runs.gaps import Gaps, Key, Shift, values_of

_VISIBLE = 0.0005
_LEGEND = (
    "Each shift is from the standard protocol, with the choices changed one after another. "
    f"Shifts below {_VISIBLE} are left out."
)


class GapDocument(Document):
    def __init__(self, gaps: Gaps) -> None:
        self.gaps, self.runs = gaps, gaps.runs

    @property
    def notes(self) -> list[str]:
        usual = self.runs["standard"].notes
        return usual + [f"{name}: {note}" for name, run in self.runs.items() for note in run.notes if note not in usual]

    def blocks(self) -> Iterator[Block]:
        run, everything = self.runs["standard"], self.records()
        for dataset in run.datasets:
            rows = [
                [
                    name,
                    row["model"],
                    *(number(row[key]) for key in self.runs),
                    Cell(row["causes"], lines=row["causes"].split("; ")),
                ]
                for name in run.shown
                for row in everything
                if (row["dataset"], row["measure"]) == (dataset.name, name)
            ]
            yield Table(["measure", "model", *self.runs, "the choice behind each gap"], rows, dataset.name, keys=2)
        yield Legend(_LEGEND, title="Scores under each protocol")
        yield Readings(reading_lines(run))
        yield from (Signature(run.signature) for run in self.runs.values())

    def records(self) -> list[Record]:
        """A record for each score: its value under each protocol, and the causes of its gaps."""
        values = {name: values_of(run) for name, run in self.runs.items()}
        causes: dict[Key, list[Shift]] = defaultdict(list)
        for shift in self.gaps.shifts:
            if shift.shift is None or abs(shift.shift) >= _VISIBLE:
                causes[shift[:3]].append(shift)
        return [
            {
                **dict(zip(("dataset", "model", "measure"), key, strict=True)),
                **{
                    name: None if math.isnan(found.get(key, math.nan)) else found[key] for name, found in values.items()
                },
                "causes": "; ".join(map(_describe, causes[key])),
            }
            for key in values["standard"]
        ]

    def json(self) -> dict[str, Any]:
        return {
            "signatures": {name: run.signature for name, run in self.runs.items()},
            "results": [{"protocol": name, **row} for name, run in self.runs.items() for row in summary_records(run)],
            "gaps": [shift._asdict() for shift in self.gaps.shifts],
            "readings": reading_records(self.runs["standard"]),
            "notes": self.notes,
        }


def _describe(shift: Shift) -> str:
    size = "decides whether it is defined" if shift.shift is None else f"{shift.shift:+.3f}"
    return f"{shift.protocol}: {shift.choice.replace('_', '-')}={shift.chosen} {size}"
