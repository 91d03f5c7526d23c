"""The decision as flat records, which data frames, JSON, CSV and the workbook all show."""

from typing import Any

from salmark.ranking.attacks import ATTACKS
from salmark.ranking.decision import Decision, Span, Standing
from salmark.ranking.evidence import FIGURES
from salmark.ranking.resampling import Resampled
from salmark.report.document import Record
from salmark.report.scorecard.wording import verdict


def json_members(decision: Decision) -> dict[str, Any]:
    return {
        "scorecard": [
            {"model": row.model, "points": list(_points(row).values()), **_standing(row), **_figures(row)}
            for row in decision.rows
        ],
        "winner": decision.winner and decision.winner.model,
        "verdict": verdict(decision),
        "cells": cell_records(decision),
        "robustness": robustness_records(decision),
        "attacked_images": decision.evidence.sample,
        "least_change": decision.flip and decision.flip._asdict(),
        "omissions": [omission._asdict() for omission in decision.omissions],
    }


def table_records(decision: Decision) -> list[Record]:
    return [{"model": row.model, **_points(row), **_standing(row), **_figures(row)} for row in decision.rows]


def cell_records(decision: Decision) -> list[Record]:
    return [
        {
            "model": row.model,
            "criterion": name,
            **_ends("points", cell.points),
            "weight": weight,
            "source": ", ".join(cell.sources),
            "reason": cell.reason,
        }
        for row in decision.rows
        for (name, cell), weight in zip(row.cells.items(), decision.rules.weights, strict=True)
    ]


def robustness_records(decision: Decision) -> list[Record]:
    return [
        {
            "model": row.model,
            "attack": key,
            "family": ATTACKS[key].family,
            "clean": found.clean,
            "attacked": found.attacked,
            **_with_interval("retention", "", found.retention),
            "n": found.n,
            **_with_interval("consistency", "consistency_", found.consistency),
        }
        for row in decision.rows
        for key, found in row.resistances.items()
    ]


def _with_interval(name: str, prefix: str, found: Resampled | None) -> Record:
    return {
        name: found and found.value,
        f"{prefix}ci_low": found and found.ci_low,
        f"{prefix}ci_high": found and found.ci_high,
    }


def _points(row: Standing) -> Record:
    return {name: cell.points and cell.points.exact for name, cell in row.cells.items()}


def _standing(row: Standing) -> Record:
    return {
        **_ends("total", row.total),
        **_ends("rank", row.rank),
        **_ends("first_share", row.first_share),
        **_ends("weight_share", row.weight_share),
    }


def _ends(name: str, span: Span | None) -> Record:
    """The number itself is null unless its two ends agree."""
    return {name: span and span.exact, f"{name}_low": span and span.low, f"{name}_high": span and span.high}


def _figures(row: Standing) -> Record:
    timing = row.entrant.timing
    return {
        **{name: row.entrant.figures.get(name) for name in (*FIGURES, "spread")},
        "milliseconds": timing and timing.milliseconds,
        "timed_photos": timing and timing.photos,
    }
