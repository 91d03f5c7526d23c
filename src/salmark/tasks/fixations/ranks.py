"""The AUC family: how the values at the fixations rank among other values of the map."""

import math
from collections.abc import Callable

import numpy as np

from salmark.log_density import LogDensity
from salmark.tasks.fixations.multisets import Unsorted, Values
from salmark.tasks.fixations.pair import FixationPair

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 256)
# In MIT's code, rounding puts the thresholds 0.3, 0.6 and 0.7 just above a value that lies on them.
# The nudge makes that hold for maps of every type, and lets a value reach each of the others.
_TENTHS = np.array([step / 10 + (1e-7 if step in (3, 6, 7) else -1e-7) for step in range(1, 11)])


def auc_and_roc(pair: FixationPair) -> np.ndarray:
    """The exact area, then the true positive rate at 256 evenly spaced false positive rates."""
    fixated, size = pair.fixated, pair.flat.size
    ranks = pair.everywhere.ranks(fixated)
    # Each distinct value is a straight stretch of the curve, between the shares above it and from it up.
    false_rates = 1 - np.concatenate([[0], ranks.T.ravel(), [size]])[::-1] / size
    own_ranks = Values(fixated).ranks(fixated)
    true_rates = 1 - np.concatenate([[0], own_ranks.T.ravel(), [len(fixated)]])[::-1] / len(fixated)
    curve = np.interp(_FALSE_POSITIVE_RATES, np.maximum.accumulate(false_rates), np.maximum.accumulate(true_rates))
    return np.append(_area(ranks, size), curve)


def auc_judd(pair: FixationPair) -> float:
    fixated = pair.at(pair.gaze.distinct_pixels)
    others = pair.flat.size - fixated.size
    if others == 0:
        return math.nan
    own_ranks = fixated.ranks(fixated.values)
    ranks = pair.everywhere.ranks(fixated.values) - own_ranks
    # Judd's curve has corners at the fixations alone, which adds a triangle that depends on the lowest.
    (below, through), tied = ranks[:, 0], own_ranks[1, 0]
    last_rate = (others - through + (through - below) * tied / (tied + 1)) / others
    return _area(ranks, others) + last_rate / (2 * fixated.size)


def auc_borji(pair: FixationPair) -> float:
    return _area_in_tenths(pair, pair.everywhere.ranks, pair.flat.size)


def shuffled_auc(pair: FixationPair) -> float:
    gaze = pair.gaze
    if gaze.crowd is None:
        return math.nan
    is_exact, density = pair.protocol.shuffling == "exact", pair.log_density
    if density is not None and density.others is None:
        return math.nan
    if density is not None and not is_exact:
        pair, density = FixationPair(_ratio_map(density), gaze, pair.protocol), None

    def at(pixels: np.ndarray, counts: np.ndarray | None = None) -> Values | Unsorted:
        return pair.at(pixels, counts) if density is None else Unsorted(log_ratios(pixels), counts)

    log_ratios = density.others.log_ratios(density) if density is not None else np.asarray
    pixels, counts = gaze.crowd.pool(gaze.shape, distinct=not is_exact)
    own, own_counts = gaze.excluded(distinct=not is_exact)
    if not is_exact:
        own, own_counts, counts = own[counts[pixels.searchsorted(own)] == own_counts], None, np.ones_like(counts)
    # All images less this one: the cost does not grow with the number of images.
    everyone, excluded = at(pixels, counts), at(own, own_counts)

    def ranks(probes: np.ndarray) -> np.ndarray:
        return everyone.ranks(probes) - excluded.ranks(probes)

    size = everyone.size - excluded.size
    return _area(ranks(at(gaze.pixels).values), size) if is_exact else _area_in_tenths(pair, ranks, size)


def _ratio_map(density: LogDensity) -> np.ndarray:
    """Ranks, as on the MIT/Tübingen benchmark, so that a few thresholds tell the most apart."""
    ratios = density.others.log_ratios(density)(np.arange(density.size))
    _, level, counts = np.unique(ratios, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[level].reshape(density.shape)


def _area(ranks: np.ndarray, negatives: int) -> float:
    return float(ranks.sum()) / (ranks.size * negatives)


def _area_in_tenths(pair: FixationPair, negative_ranks: Callable[[np.ndarray], np.ndarray], negatives: int) -> float:
    """The area when only the thresholds 0, 0.1 … 1 of the scaled map tell values apart."""
    low, high = pair.extremes
    cuts = low + (high - low) * _TENTHS
    cuts = np.ceil(cuts) if pair.values.dtype.kind == "u" else cuts.astype(pair.values.dtype)
    below = np.concatenate([[0], negative_ranks(cuts)[0], [negatives]])
    step = cuts.searchsorted(pair.flat[pair.gaze.distinct_pixels], "right")
    return _area(below[np.array([step, step + 1])], negatives)
