"""The scorecard's tables, before they are written in any format."""

from collections.abc import Iterator

from salmark.ranking.attacks import ATTACKS
from salmark.ranking.decision import FIGURE_LABELS, Award, Decision, Span, Standing
from salmark.ranking.points import ROUNDING
from salmark.ranking.resampling import Resampled, Resistance
from salmark.ranking.rules import CRITERIA
from salmark.report.blocks import DASH, Cell, Legend, Table, number
from salmark.report.scorecard import wording


def explained_tables(decision: Decision) -> Iterator[tuple[Table, Legend]]:
    """Those that every format shows, each with its legend."""
    yield decision_table(decision), Legend(wording.legend(decision))
    yield evidence_table(decision), Legend(_evidence_legend(decision))
    if decision.has_rivals:
        shares = [(row.model, row.weight_share) for row in decision.rows if row.weight_share]
        cells: list[list[Cell | str]] = [[model, Cell(wording.percent(share), share.low)] for model, share in shares]
        yield Table(["model", "first"], cells, "Under random weights"), Legend(wording.weights_legend(decision))
    if rows := [row for row in decision.rows if row.resistances]:
        yield retention_table(rows, decision.rules.retention), Legend(wording.retention_legend(decision))
        if decision.rules.consistency is not None:
            yield consistency_table(rows, decision.rules.consistency), Legend(wording.consistency_legend(decision))


def decision_table(decision: Decision) -> Table:
    criteria = [f"{place} {name}" for place, name in enumerate(CRITERIA, 1)]
    rows: list[list[Cell | str]] = [
        [
            _span(row.rank),
            row.model,
            _span(row.total)._replace(mark="best" if row is decision.winner else ""),
            *([Cell(wording.percent(row.first_share), row.first_share.low)] if row.first_share else []),
            *map(_points, row.cells.values()),
        ]
        for row in decision.rows
    ]
    heading = ["rank", "model", "total", *["first"] * bool(decision.resamples), *criteria]
    return Table(heading, rows, "Decision table", ascending=["rank"], keys=2)


def evidence_table(decision: Decision) -> Table:
    labels = {decision.rules.deviation if name == "sigma" else name: label for name, label in FIGURE_LABELS.items()}
    labels |= {"boundary_f": "bound F", "first_hit": "first hit"}
    rows: list[list[Cell | str]] = []
    for row in decision.rows:
        figures, timing, card = row.entrant.figures, row.entrant.timing, row.entrant.card
        is_full = card.full_resolution if not timing or timing.is_full_resolution is None else timing.is_full_resolution
        rows.append(
            [
                row.model,
                *(Cell(number(figures.get(name)), figures.get(name)) for name in labels),
                Cell(f"{timing.milliseconds:.1f}", timing.milliseconds) if timing else DASH,
                "–" if is_full is None else "yes" if is_full and card.full_resolution is not False else "no",
            ]
        )
    return Table(["model", *labels.values(), "ms", "full size"], rows, "Evidence", ascending=["σ", "ms"])


def retention_table(rows: list[Standing], cut_off: float) -> Table:
    cells: list[list[Cell | str]] = [
        [row.model, _clean(row), *(_retention(row.resistances.get(key), cut_off) for key in ATTACKS)] for row in rows
    ]
    return Table(["model", "clean F", *(attack.label for attack in ATTACKS.values())], cells, "Robustness: retention")


def consistency_table(rows: list[Standing], cut_off: float) -> Table:
    cells: list[list[Cell | str]] = [
        [row.model, *(_in_percent(found and found.consistency, cut_off) for found in map(row.resistances.get, ATTACKS))]
        for row in rows
    ]
    return Table(["model", *(attack.label for attack in ATTACKS.values())], cells, "Robustness: consistency")


def reasons_table(row: Standing) -> Table:
    rows: list[list[Cell | str]] = [
        [f"{place} {name}", _points(cell), ", ".join(cell.sources), cell.reason]
        for place, (name, cell) in enumerate(row.cells.items(), 1)
    ]
    return Table(["criterion", "points", "source", "reason"], rows)


def omissions_table(decision: Decision) -> Table:
    rows = [[kind, dropped, ", ".join(leaders)] for kind, dropped, leaders in decision.omissions]
    return Table(["without the", "named", "first, or possibly first"], rows)


def _evidence_legend(decision: Decision) -> str:
    if decision.evidence.published_in:
        return f"As given in {decision.evidence.published_in}; salmark measured none of them."
    return (
        "Recall, precision and F are at the adaptive threshold. Boundary F decides shape. First hit, the share of maps "
        "that peak in the largest object, earns no points. Times are medians on the machine that ran the scorecard."
    )


def _span(span: Span | None) -> Cell:
    return DASH if span is None else Cell(str(span), (span.low + span.high) / 2)


def _points(cell: Award) -> Cell:
    marks = "d" * ("declared" in cell.sources) + "?" * ("unknown" in cell.sources and cell.points is not None)
    return _span(cell.points)._replace(superscript=marks)


def _clean(row: Standing) -> Cell:
    whole = row.resistances.get("mild_noise")
    return Cell(number(whole.clean), whole.clean) if whole else DASH


def _retention(found: Resistance | None, cut_off: float) -> Cell:
    if found is None or found.retention is None:
        return DASH
    return _in_percent(found.retention, cut_off)._replace(detail=f"of {number(found.clean)}")


def _in_percent(found: Resampled | None, cut_off: float) -> Cell:
    if found is None:
        return DASH
    reach = "" if found.ci_high is None else f"±{100 * (found.ci_high - found.value):.0f}"
    return Cell(f"{100 * found.value:z.0f}{reach}", found.value, superscript="!" * (found.value < cut_off - ROUNDING))
