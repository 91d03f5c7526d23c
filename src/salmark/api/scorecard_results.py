"""The object that `salmark.scorecard` returns."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import RenderableType

from salmark.api.results import Folder, Results
from salmark.errors import SalmarkError
from salmark.ranking.decision import Decision
from salmark.ranking.evidence import Entrant, Evidence
from salmark.report import text_formats
from salmark.report.records import Record
from salmark.report.scorecard import formats, records, wording
from salmark.runs.run import Run

if TYPE_CHECKING:
    import polars as pl

    from salmark.report.additions import Additions

_RULES_OF_PUBLISHED = ("deviation", "weights", "good_shape", "rough_shape", "real_time_ms")


@dataclasses.dataclass(repr=False, eq=False)
class Scorecard(Results):
    """The decision table, with all that `Results` holds on the clean scores."""

    evidence: Evidence = dataclasses.field(kw_only=True)

    @classmethod
    def around(cls, run: Run, evidence: Evidence) -> "Scorecard":
        scorecard = cls(
            **{field.name: getattr(run, field.name) for field in dataclasses.fields(Run)}, evidence=evidence
        )
        if isinstance(run, Results):
            scorecard._pictures = run._pictures
        return scorecard

    @cached_property
    def decision(self) -> Decision:
        return Decision(self.evidence, next(iter(self.datasets), None), self.testing.seed)

    @property
    def signature(self) -> str:
        rules = self.evidence.rules
        if self.evidence.published_in:
            return f"salmark:{self.version}|figures:published|{rules.signature(_RULES_OF_PUBLISHED)}"
        return f"{super().signature}|{rules.signature()}"

    @property
    def winner(self) -> str | None:
        """None for a tie, a model alone, or where unknown cells leave it open."""
        return self.decision.winner.model if self.decision.winner else None

    @property
    def verdict(self) -> str:
        """Who wins, why and how firmly."""
        return " ".join(wording.verdict(self.decision))

    def table(self) -> "pl.DataFrame":
        """A row for each model, the best first: points, total, rank and the figures behind them.

        What unknown cells leave open is null, and lies between the columns that end in _low and _high.
        """
        return _frame(records.table_records(self.decision))

    def cells(self) -> "pl.DataFrame":
        """A row for each model and criterion: the points, where they come from, and why."""
        return _frame(records.cell_records(self.decision))

    def robustness(self) -> "pl.DataFrame":
        """A row for each model and attack: the clean and the attacked mean F, retention and consistency."""
        return _frame(records.robustness_records(self.decision))

    def value(self, measure: str, *, model: str | None = None, dataset: str | None = None) -> float:
        if not self.datasets:
            raise SalmarkError("Published figures are no scores of salmark's. They are in table().")
        return super().value(measure, model=model, dataset=dataset)

    def save(self, folder: Folder, *, report: bool = True, highlight: str | None = None) -> None:
        if self.datasets or not report:
            super().save(folder, report=report, highlight=highlight)
        else:
            from salmark.report.scorecard.folder import write_published

            write_published(self, Path(folder).expanduser(), self._additions(), highlight)

    def _additions(self) -> "Additions":
        from salmark.report.scorecard.folder import additions

        return additions(self, self.decision)

    def _as_text(self, output_format: str) -> str:
        if output_format == "json":
            return text_formats.as_json({**text_formats.json_document(self), **records.json_members(self.decision)})
        writers = {"csv": formats.as_csv, "markdown": formats.as_markdown, "latex": formats.as_latex}
        return writers[output_format](self, self.decision)

    def _terminal_parts(self, width: int) -> Iterator[RenderableType]:
        return formats.terminal_parts(self, self.decision, width)

    def _repr_html_(self) -> str:
        from salmark.report.document import Bullets
        from salmark.report.page.rendering import as_fragment
        from salmark.report.page.sections import score_blocks
        from salmark.report.scorecard.folder import blocks

        scores = score_blocks(self) if self.datasets else []
        notes = Bullets([*self.notes, f"Signature: {self.signature}"])
        return as_fragment([*blocks(self.decision, with_figures=False), *scores, notes, self.verdict])


def refuse_published(runs: Sequence[Results]) -> None:
    if len(runs) > 1 and not all(run.datasets for run in runs):
        raise SalmarkError("A table of published figures has no images to merge. Put all the models in one table.")


def with_scorecards(merged: Results, runs: Sequence[Results]) -> Results:
    """Rank the models of merged runs in one table, if all of them went through the same trial."""
    trials = [run.evidence for run in runs if isinstance(run, Scorecard)]
    if not trials:
        return merged
    first = trials[0]
    entrants: dict[str, Entrant] = {}
    for trial in trials:
        entrants |= {entrant.name: entrant for entrant in trial.entrants if entrant.name not in entrants}
    samples = {tuple(trial.sample) for trial in trials if trial.sample}
    is_same_trial = len(samples) <= 1 and all(trial.rules == first.rules for trial in trials)
    if not is_same_trial or len(merged.datasets) > 1 or set(entrants) != set(merged.models):
        merged.notes.append(
            "There is no decision table: that needs every run to be a scorecard of one data set, with the same options."
        )
        return merged
    if len(trials) > 1:
        merged.notes = [note for note in merged.notes if note != wording.ALONE]
        merged.notes.append("The models were timed in separate runs, perhaps on different machines.")
    evidence = dataclasses.replace(first, entrants=list(entrants.values()), sample=list(next(iter(samples), ())))
    return Scorecard.around(merged, evidence)


def _frame(rows: list[Record]) -> "pl.DataFrame":
    from salmark.report import frames

    return frames.of_records(rows, tuple(rows[0]) if rows else ("model",))
