"""Why a number differs from a paper's."""

import re
from typing import TYPE_CHECKING, Any, Unpack

from salmark.api.computing import computing
from salmark.api.options import ProtocolOptions
from salmark.api.public import public
from salmark.api.results import Results, Shown
from salmark.core.measure import Measure
from salmark.core.options import given, options_in
from salmark.errors import SalmarkError
from salmark.io.layout import Maps, find_models
from salmark.report.gaps import GapDocument
from salmark.report.matches import MatchDocument
from salmark.report.scores.document import RunDocument
from salmark.runs.gaps import Shift, find_gaps
from salmark.runs.matching import Printed, search
from salmark.runs.rescoring import Rescorer
from salmark.tasks.choosing import choose_measures, choose_task, numbers_by_measure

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


class Matches(Shown):
    """The conventions that give a paper's numbers."""

    _document: MatchDocument

    @property
    def changes(self) -> list[dict[str, Any]]:
        """Each smallest set of options that gives them, to pass to `evaluate`. Empty if none does."""
        return [attempt.changes for attempt in self._document.search.matches]


@public
def compare_protocols(maps: Maps, **options: Unpack[ProtocolOptions]) -> Any:
    """Score the same maps under every protocol, and find the choice behind each gap.

    Parameters
    ----------
    maps
        As for `evaluate`.

    Returns
    -------
    ProtocolComparison, or Matches if `match` is given.
    """
    task, targets = choose_task(options), {}
    if options["match"] is not None:
        texts = numbers_by_measure(options["match"], "--match")
        targets = {name: _printed(text, *choose_measures(task, [name])) for name, text in texts.items()}
        options["measures"] = list(targets)
    models = find_models(maps, task.model_files)
    with computing(options) as compute:
        rescorer = Rescorer(models, options, compute)
        if not targets:
            return ProtocolComparison(GapDocument(find_gaps(task.protocols, rescorer)))
        fixed = given(options, options_in(task.protocols["standard"].options))
        return Matches(MatchDocument(search(targets, task.protocols, fixed, rescorer)))


def _printed(text: str, measure: Measure, *others: Measure) -> Printed:
    if others or not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)%?", text):
        raise SalmarkError(
            f"--match has {text!r} for {measure.name}. Give single measures, as in max_f=0.847,mae=0.052."
        )
    digits = text.removesuffix("%")
    scale = 100 if text.endswith("%") or float(digits) > measure.range[1] == 1 else 1
    return Printed(round(float(digits) / scale, 12), 0.5 / 10 ** len(digits.partition(".")[2]) / scale)
