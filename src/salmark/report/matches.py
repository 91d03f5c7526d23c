"""The document of the conventions that give a paper's numbers."""

import math
from collections.abc import Iterator
from typing import Any

from salmark.core.options import flag_of
from salmark.errors import counted
from salmark.report.blocks import Block, Legend, Readings, Signature, Table, Verdict, listed
from salmark.report.document import Document, Record
from salmark.report.scores.records import reading_lines, reading_records
from salmark.runs.matching import Attempt, Search


class MatchDocument(Document):
    def __init__(self, search: Search) -> None:
        self.search = search

    @property
    def notes(self) -> list[str]:
        return self.search.run.notes

    def blocks(self) -> Iterator[Block]:
        run, targets, matches, nearest, tried, protocols = self.search
        rows = [
            [_options(item) or "(none)", *(f"{item.values[name]:.5f}" for name in targets)]
            for item in matches or [nearest]
        ]
        yield Table(
            ["options", *targets],
            [["the paper", *(f"{item.value:g}" for item in targets.values())], *rows],
            run.rivals[0],
        )
        yield Legend(
            "Options are changes from the standard protocol. Numbers match if they round to the paper's digits."
        )
        yield from (Readings(reading_lines(run)), Signature(run.signature))
        if not matches:
            yield Verdict(
                f"None of {counted(tried, 'set')} of options gives these numbers; the nearest is shown. "
                "The paper may have used other maps, truth or images."
            )
        else:
            count = len(matches[0].changes)
            found = (
                f"{_options(matches[0])} gives these numbers, and no fewer options do."
                if count
                else "The standard protocol gives these numbers."
            )
            others = [name for name in protocols if name != "standard"]
            yield Verdict(found + f" So does --protocol {listed(others, 'or')}." * bool(others))

    def records(self) -> list[Record]:
        return [
            {
                "options": _options(item),
                "matches": item.miss <= 1,
                **{name: None if math.isnan(value) else value for name, value in item.values.items()},
            }
            for item in self.search.matches or [self.search.nearest]
        ]

    def json(self) -> dict[str, Any]:
        rows = self.records()
        return {
            "matches": [
                {"changes": item.changes, "options": _options(item), "values": item.values}
                for item in self.search.matches
            ],
            "nearest": None if self.search.matches else rows[0],
            "protocols": self.search.protocols,
            "readings": reading_records(self.search.run),
            "notes": self.notes,
        }


def _options(attempt: Attempt) -> str:
    return " ".join(f"{flag_of(name)} {value}" for name, value in attempt.changes.items())
