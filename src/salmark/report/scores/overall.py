"""The rank over all data sets, as a table and in words."""

from salmark.errors import counted, some
from salmark.report.blocks import Cell, Legend, Table, as_percent
from salmark.report.document import Record
from salmark.runs.overall import Overall
from salmark.runs.run import Run
from salmark.statistics.resampling import RESAMPLES


def overall_records(overall: Overall) -> list[Record]:
    return [{"model": model, **rank._asdict()} for model, rank in overall.ranks.items()]


def overall_blocks(run: Run, overall: Overall) -> list[Table | Legend]:
    rows: list[list[Cell | str]] = [
        [
            Cell(model, latex=run.layout.latex_labels.get(model, "")),
            Cell(f"{rank.mean_rank:.2f}", rank.mean_rank),
            Cell(f"{rank.rank_low:.2f}–{rank.rank_high:.2f}", rank.rank_low),
            Cell(as_percent(rank.first), rank.first),
        ]
        for model, rank in overall.ranks.items()
    ]
    text = (
        f"The mean rank over {counted(overall.columns, 'column')} of the tables, where 1 is the best. Its interval and "
        f"the share of first places come from {RESAMPLES:,} resamples of the {'clips' if run.video else 'images'} in "
        f"each data set{' and of the seeds' * run.has_seeds}. "
        "Only columns in which every measured model has a score count"
    )
    text += f", which leaves out {some(overall.left_out)}." if overall.left_out else "."
    text += " Quoted numbers cannot be resampled, and take no part." * any(quote.scores for quote in run.quotes)
    heading = ["model", "mean rank", "95% interval", "first"]
    return [Table(heading, rows, "Overall", heading[1:3]), Legend(text)] if rows else []


def overall_finding(run: Run, overall: Overall) -> list[str]:
    if len(run.wholes) < 2 or not overall.ranks:
        return []
    model, rank = next(iter(overall.ranks.items()))
    doubt = " That lead may be chance." * (rank.first < 0.95)
    return [
        f"Over all data sets, {model} has the best mean rank, {rank.mean_rank:.2f}, "
        f"and comes first in {as_percent(rank.first)} of the resamples.{doubt}"
    ]
