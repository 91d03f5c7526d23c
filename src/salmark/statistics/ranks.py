"""One rank over several data sets and measures, and how far it holds when the images are resampled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salmark.statistics.estimates import Sampled

_ROUNDING = 1e-12


class MeanRank(NamedTuple):
    mean_rank: float
    rank_low: float
    rank_high: float
    """The ends of the 95% interval."""
    first: float
    """The share of the resamples in which no model has a better mean rank. A tie splits its resample."""


def resampled(models: Sequence[Sampled], draws: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """The values and then each resample's, shaped rows × models. `draws` counts each sample in each resample."""
    values, samples = np.array([item.value for item in models]), np.column_stack([item.samples for item in models])
    # Single precision is enough for offsets from the value, and halves the time.
    terms = np.hstack([np.nan_to_num(samples - values), ~np.isnan(samples)]).astype(np.float32)
    sums, counts = np.hsplit(
        sum(draws[:, start : start + 2048] @ terms[start : start + 2048] for start in range(0, len(terms), 2048)), 2
    )
    drawn = values + sums / np.maximum(counts, 1)
    for column, item in enumerate(models):
        if item.replicates is not None:
            drawn[:, column] = np.where(np.isnan(item.replicates), item.value, item.replicates)
        if item.seeds is not None:
            # Drawn from few seeds, a mean varies too little by just this factor.
            offsets = (item.seeds - item.value) * (len(item.seeds) / (len(item.seeds) - 1)) ** 0.5
            drawn[:, column] += random.choice(offsets, (len(drawn), len(offsets))).mean(axis=1)
    return np.vstack([values, drawn])


def mean_ranks(merits: Sequence[np.ndarray]) -> list[MeanRank]:
    """Each array is one column of a table, as `resampled` gives it, with higher better. Ties share their mean rank."""
    ranks = np.zeros(merits[0].shape)
    for column in merits:
        gaps = column[:, None, :] - column[:, :, None]
        ranks += (gaps > _ROUNDING).sum(axis=2) + ((abs(gaps) <= _ROUNDING).sum(axis=2) + 1) / 2
    ranks /= len(merits)
    is_first = ranks[1:] <= ranks[1:].min(axis=1, keepdims=True) + _ROUNDING
    firsts = (is_first / is_first.sum(axis=1, keepdims=True)).mean(axis=0)
    lows, highs = np.quantile(ranks[1:], [0.025, 0.975], axis=0)
    return [
        MeanRank(*map(float, row))
        for row in zip(ranks[0], np.minimum(lows, ranks[0]), np.maximum(highs, ranks[0]), firsts, strict=True)
    ]
