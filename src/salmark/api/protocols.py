"""Why a number differs from a paper's."""

from typing import TYPE_CHECKING, Any

from salmark.api.evaluate import evaluate
from salmark.core.protocol import PROTOCOLS
from salmark.errors import SalmarkError
from salmark.io.layout import Maps
from salmark.runs.gaps import Gaps, Shift, find_gaps

if TYPE_CHECKING:
    import polars as pl


class ProtocolComparison(Gaps):
    """`runs` holds each protocol's `Results`."""

    def summary(self) -> "pl.DataFrame":
        """A row for each data set, model and measure, and a column for each protocol."""
        import polars as pl

        from salmark.report.gap_tables import side_by_side

        return pl.DataFrame(side_by_side(self), infer_schema_length=None)

    def gaps(self) -> "pl.DataFrame":
        """A row for each figure, protocol and choice that moves it. The shifts add up to the gap."""
        import polars as pl

        rows = [(*map(str, shift[:-1]), shift.shift) for shift in self.shifts]
        schema = {name: pl.Float64 if name == "shift" else pl.String for name in Shift._fields}
        return pl.DataFrame(rows, schema=schema, orient="row")

    def __repr__(self) -> str:
        from salmark.report import gap_tables, terminal

        return terminal.as_plain_text(gap_tables.terminal_parts(self))


def compare_protocols(maps: Maps, **options: Any) -> ProtocolComparison:
    """Score the same maps under every protocol, and find the choice behind each gap.

    The arguments are those of `salmark.evaluate`, but for `protocol`.
    """
    if "protocol" in options:
        raise SalmarkError("Every protocol is compared. Leave `protocol` out.")
    protocols = PROTOCOLS["fixations" if options.get("masks") is None else "masks"]
    gaps = find_gaps(protocols, lambda protocol: evaluate(maps, protocol=protocol, **options))
    return ProtocolComparison(gaps.runs, gaps.shifts)
