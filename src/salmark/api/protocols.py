"""Why a number differs from a paper's."""

from typing import TYPE_CHECKING, Unpack

from salmark.api.evaluate import evaluate_run
from salmark.api.options import ProtocolOptions
from salmark.api.public import public
from salmark.api.results import Results, Shown
from salmark.io.layout import Maps
from salmark.report.gaps import GapDocument
from salmark.report.scores.document import RunDocument
from salmark.runs.gaps import Shift, find_gaps
from salmark.tasks.choosing import choose_task

if TYPE_CHECKING:
    import polars as pl


class ProtocolComparison(Shown):
    """The same maps under every protocol."""

    _document: GapDocument

    @property
    def runs(self) -> dict[str, Results]:
        """By protocol, the standard one first."""
        return {name: Results(RunDocument(run)) for name, run in self._document.gaps.runs.items()}

    def summary(self) -> "pl.DataFrame":
        """A row for each data set, model and measure, and a column for each protocol."""
        import polars as pl

        return pl.DataFrame(self._document.records(), infer_schema_length=None)

    def gaps(self) -> "pl.DataFrame":
        """A row for each score, protocol and choice that moves it. The shifts add up to the gap."""
        import polars as pl

        rows = [(*map(str, shift[:-1]), shift.shift) for shift in self._document.gaps.shifts]
        schema = {name: pl.Float64 if name == "shift" else pl.String for name in Shift._fields}
        return pl.DataFrame(rows, schema=schema, orient="row")


@public
def compare_protocols(maps: Maps, **options: Unpack[ProtocolOptions]) -> ProtocolComparison:
    """Score the same maps under every protocol, and find the choice behind each gap.

    Parameters
    ----------
    maps
        As for `evaluate`.
    """
    gaps = find_gaps(choose_task(options).protocols, lambda item: evaluate_run(maps, {**options, "protocol": item}))
    return ProtocolComparison(GapDocument(gaps))
