"""Each model's mean rank over the data sets and shown measures."""

import math
from typing import NamedTuple

import numpy as np

from salmark.runs.run import Run
from salmark.statistics.ranks import MeanRank, mean_ranks, resampled
from salmark.statistics.resampling import bootstrap_counts


class Overall(NamedTuple):
    ranks: dict[str, MeanRank]
    """By model, the best first. Empty if fewer than two models share any column."""
    columns: int
    left_out: list[str]
    """The columns in which some model has no score."""


def overall_of(run: Run) -> Overall:
    """Only the columns that every measured model has count, as a rank among fewer rivals would flatter."""
    models = [model for model in run.rivals if any(model in dataset.models for dataset in run.wholes)]
    merits, left_out, random = [], [], np.random.RandomState(run.testing.seed)
    for place, dataset in enumerate(run.wholes if len(models) > 1 else ()):
        names = [
            name
            for name in run.shown
            if all(
                model in dataset.having(name) and not math.isnan(dataset.models[model].scores[name].value)
                for model in models
            )
        ]
        left_out += (
            [f"{name} on {dataset.name}" for name in run.shown if name not in names] if names else [dataset.name]
        )
        if names:
            draws = bootstrap_counts(len(set(dataset.clips or dataset.images)), run.testing.seed)
            values = resampled([dataset.sampled(model, name) for name in names for model in models], draws, random)
            # Stored replicates fix the draws, so data sets of one size are made independent by their order.
            values[1:] = np.roll(values[1:], place, axis=0)
            merits += [
                run.measure(name).merit(part) for name, part in zip(names, np.hsplit(values, len(names)), strict=True)
            ]
    ranks = sorted(zip(models, mean_ranks(merits), strict=True), key=lambda item: item[1].mean_rank) if merits else []
    return Overall(dict(ranks), len(merits), left_out)
