"""The document of a scorecard. A run without data sets holds published numbers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from salmark.ranking.decision import Decision
from salmark.ranking.evidence import FILE, Evidence
from salmark.regions.catalogue import ZHANG
from salmark.report.blocks import Block, Details, Drawing, Section, Verdict
from salmark.report.document import Record
from salmark.report.formats.data import as_csv
from salmark.report.scorecard import records, tables, wording
from salmark.report.scores import findings, sections
from salmark.report.scores.document import RunDocument
from salmark.report.scores.gallery import Pictures
from salmark.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from salmark.report.figures.canvas import Canvas

_RULES_OF_PUBLISHED = ("deviation", "weights", "good_shape", "rough_shape", "real_time_ms")
_DRAWINGS = {
    "Decision table": Drawing("decision", "Each model's total, by criterion."),
    "Robustness: retention": Drawing("robustness", "What each attack leaves. The dashed line is the cut-off."),
    "Robustness: consistency": Drawing("consistency", "How far the map stays the same under each attack."),
}


class ScorecardDocument(RunDocument):
    title = "Saliency scorecard"

    def __init__(self, run: Run, evidence: Evidence, pictures: Pictures | None = None) -> None:
        super().__init__(run, pictures)
        self.evidence, self.decision = evidence, Decision(evidence, next(iter(run.datasets), None), run.testing.seed)

    @property
    def signature(self) -> str:
        if self.evidence.published_in:
            return f"salmark:{self.run.version}|figures:published|{self.evidence.rules.signature(_RULES_OF_PUBLISHED)}"
        return f"{self.run.signature}|{self.evidence.rules.signature()}"

    @property
    def scope(self) -> str:
        return super().scope if self.run.datasets else "From published numbers"

    def blocks(self) -> Iterator[Block]:
        """The decision table comes last, so that it and the verdict stay on the screen."""
        yield from self.score_blocks() if self.run.datasets else ()
        first, *others = tables.explained_tables(self.decision)
        yield from (block for explained in (*others, first) for block in explained)
        yield from (*self.closing(), Verdict(" ".join(wording.verdict(self.decision))))

    def records(self) -> list[Record]:
        return [{**row, "signature": self.signature} for row in records.table_records(self.decision)]

    def json(self) -> dict[str, Any]:
        return super().json() | records.json_members(self.decision)

    def sections(self, of_scores: list[Section]) -> list[Section]:
        run, verdict = self.run, " ".join(wording.verdict(self.decision))
        found, methods, sources = run.notes, [], []
        if run.datasets:
            found, methods, sources = list(findings.findings(run)), [findings.methods(run)], findings.sources(run)
        return [
            Section("Scorecard", [Verdict(verdict), *self._explained()]),
            sections.of_findings(found),
            *of_scores,
            sections.of_methods([*methods, *wording.methods(self.decision)], [*sources, ZHANG], self.signature),
        ]

    def files(self) -> Iterator[tuple[str, Any]]:
        yield from super().files() if self.run.datasets else ()
        for suffix, output_format in (("csv", "csv"), ("md", "markdown"), ("tex", "latex")):
            yield f"scorecard.{suffix}", self.as_text(output_format)
        yield "cells.csv", as_csv(records.cell_records(self.decision))
        if rows := records.robustness_records(self.decision):
            yield "robustness.csv", as_csv(rows)

    def sheets(self) -> dict[str, list[Record]]:
        own = {
            "Scorecard": records.table_records,
            "Cells": records.cell_records,
            "Robustness": records.robustness_records,
        }
        return {name: rows_of(self.decision) for name, rows_of in own.items()} | super().sheets()

    def figures(self) -> dict[str, Callable[["Canvas"], "Figure"]]:
        from salmark.report.scorecard.figures import attack_figure, decision_figure

        rows = records.robustness_records(self.decision)
        figures = {"decision": partial(decision_figure, self.decision)}
        if rows:
            figures["robustness"] = partial(attack_figure, "retention", self.decision)
        if any(row["consistency"] is not None for row in rows):
            figures["consistency"] = partial(attack_figure, "consistency", self.decision)
        return {**super().figures(), **figures}

    def attachments(self) -> dict[str, bytes]:
        return {FILE: self.evidence.as_bytes()}

    def _explained(self) -> Iterator[Block]:
        for table, legend in tables.explained_tables(self.decision):
            yield from filter(None, (table, legend, _DRAWINGS.get(table.caption)))
        reasons = [Details(row.model, [tables.reasons_table(row)], is_open=True) for row in self.decision.rows]
        yield Details("The reason for every cell", reasons)
        if self.decision.omissions:
            yield Details("The winner without one criterion or rival", [tables.omissions_table(self.decision)])
