"""The object that `salmark.scorecard` returns."""

from typing import TYPE_CHECKING

from salmark.api.results import Results
from salmark.report.document import Record
from salmark.report.scorecard import records, wording
from salmark.report.scorecard.document import ScorecardDocument

if TYPE_CHECKING:
    import polars as pl


class Scorecard(Results):
    """The decision table, with all that `Results` holds on the clean scores."""

    _document: ScorecardDocument

    @property
    def winner(self) -> str | None:
        """None for a tie, a model alone, or where unknown cells leave it open."""
        return winner.model if (winner := self._document.decision.winner) else None

    @property
    def verdict(self) -> str:
        """Who wins, why and how firmly."""
        return " ".join(wording.verdict(self._document.decision))

    def table(self) -> "pl.DataFrame":
        """A row for each model, the best first: points, total, rank and the scores behind them.

        What unknown cells leave open is null, and lies between the columns that end in _low and _high.
        """
        return _frame(records.table_records(self._document.decision))

    def cells(self) -> "pl.DataFrame":
        """A row for each model and criterion: the points, where they come from, and why."""
        return _frame(records.cell_records(self._document.decision))

    def robustness(self) -> "pl.DataFrame":
        """A row for each model and attack: the clean and the attacked mean F, retention and consistency."""
        return _frame(records.robustness_records(self._document.decision))


def _frame(rows: list[Record]) -> "pl.DataFrame":
    from salmark.report.scores import frames

    return frames.of_records(rows, tuple(rows[0]) if rows else ("model",))
