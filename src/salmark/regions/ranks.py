"""The exact area under a ROC curve, from sorted values."""

import numpy as np
from numpy import uint64

from salmark.jit import kernel
from salmark.regions.mask import MaskPair
from salmark.regions.tally import BACKGROUND, OBJECT, tally

_STRIDE = uint64(32)


def auc(pair: MaskPair) -> float:
    values, mask = pair.values, pair.mask
    if mask.void is None and values.dtype == np.uint8 and (histogram := pair.derived(tally).histogram) is not None:
        return _of_histograms(histogram[OBJECT], histogram[BACKGROUND])
    inside, outside = np.empty(mask.area, values.dtype), np.empty(values.size - mask.area, values.dtype)
    _separate(values.ravel(), mask.runs.ravel(), mask.shape[1], inside, outside)
    if mask.void is not None:
        outside = outside[~mask.void[~mask.pixels]]
    inside.sort()
    outside.sort()
    return _of_sorted(inside, outside)


@kernel
def _separate(values: np.ndarray, runs: np.ndarray, width: int, inside: np.ndarray, outside: np.ndarray) -> None:
    done = area = 0
    for index in range(0, len(runs) + 1, 3):
        start = runs[index] * width + runs[index + 1] if index < len(runs) else len(values)
        length = runs[index + 2] - runs[index + 1] if index < len(runs) else 0
        for step in range(uint64(start - done)):
            outside[uint64(done - area) + step] = values[uint64(done) + step]
        for step in range(uint64(length)):
            inside[uint64(area) + step] = values[uint64(start) + step]
        done, area = start + length, area + length


@kernel
def _of_histograms(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive outranks a negative, ties counted half; NaN if either kind is absent."""
    below = wins = positive_count = 0.0
    for level in range(len(positives)):
        wins += positives[level] * (below + negatives[level] / 2)
        below += negatives[level]
        positive_count += positives[level]
    return wins / (positive_count * below)


@kernel
def _of_sorted(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The same for two ascending arrays of values."""
    below = through = twice_wins = uint64(0)
    end, one = uint64(len(negatives)), uint64(1)
    for index in range(uint64(len(positives))):
        value = positives[index]
        if index == 0 or value != positives[index - one]:
            below = through
            while below + _STRIDE < end and negatives[below + _STRIDE] < value:
                below += _STRIDE
            while below < end and negatives[below] < value:
                below += one
            through = below
            while through < end and negatives[through] == value:
                is_far = through + _STRIDE < end and negatives[through + _STRIDE] == value
                through += _STRIDE if is_far else one
        twice_wins += below + through
    return twice_wins / (2.0 * len(positives) * len(negatives))
