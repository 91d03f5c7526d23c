"""Distances between the contours of map and mask, as medical papers report them."""

import math

import numpy as np
from numpy import uint64

from salmark.jit import kernel
from salmark.regions.extras.morphology import contour
from salmark.regions.extras.selections import region
from salmark.regions.mask import Mask, MaskPair
from salmark.regions.tally import BINARY

_NO_ROW = 2**30


def surface_scores(pair: MaskPair) -> np.ndarray:
    """HD, HD95, ASSD, surface Dice, and 1 if nothing is selected."""
    found, true = _points(region(pair, BINARY)), pair.mask.derived(_true_points)
    if not found.size or not true.size:
        cost = math.hypot(*pair.mask.shape) if found.size or true.size else 0.0
        return np.array([cost, cost, cost, 0, not found.size])
    ways = [np.sqrt(_squared_distances(*ends)) for ends in ((found, true), (true, found))]
    pooled = np.concatenate(ways)
    hd95 = max(map(_percentile, ways)) if pair.protocol.hd_percentile == "larger" else _percentile(pooled)
    near = np.count_nonzero(pooled <= pair.protocol.surface_tolerance)
    return np.array([pooled.max(), hd95, pooled.sum() / len(pooled), near / len(pooled), 0])


def _percentile(distances: np.ndarray) -> float:
    # np.percentile takes as long as the search for the distances.
    ranks = np.arange(len(distances))
    return float(np.interp(0.95 * ranks[-1], ranks, np.sort(distances)))


def _true_points(mask: Mask) -> np.ndarray:
    return _points(mask.pixels)


def _points(pixels: np.ndarray) -> np.ndarray:
    """The rows and the columns of the contour's pixels, in reading order."""
    return np.array(np.divmod(np.flatnonzero(contour(pixels, with_frame=True)), pixels.shape[1]))


@kernel
def _squared_distances(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """From each point to the nearest target.

    A sweep down the rows keeps each column's nearest targets above and below. Along a row, the column of the nearest
    target never moves left as the point moves right. So the middle point's answer halves the search for the others.
    """
    count, left = points.shape[1], targets[1].min()
    width = targets[1].max() + 1 - left
    above, below = np.full(width, -_NO_ROW, np.int64), np.full(width, _NO_ROW, np.int64)
    next_below, vertical = np.empty(targets.shape[1], np.int64), np.empty(width, np.int64)
    for target in range(targets.shape[1] - 1, -1, -1):
        column = targets[1, target] - left
        next_below[target], below[column] = below[column], targets[0, target]
    squares, nearest = np.empty(count, np.int64), np.empty(count, np.int64)
    start = stop = passed = 0
    while start < count:
        row = points[0, start]
        while stop < count and points[0, stop] == row:
            stop += 1
        while passed < targets.shape[1] and targets[0, passed] <= row:
            column = targets[1, passed] - left
            above[column], below[column] = targets[0, passed], next_below[passed]
            passed += 1
        for place in range(uint64(width)):
            gap = min(row - above[place], below[place] - row)
            vertical[place] = gap * gap
        step = 1
        while 2 * step <= stop - start:
            step *= 2
        while step:
            for point in range(start + step - 1, stop, 2 * step):
                low = nearest[point - step] if point - step >= start else 0
                high = nearest[point + step] if point + step < stop else width - 1
                column, least, best = points[1, point] - left, 2**62, low
                for other in range(low, high + 1):
                    square = vertical[uint64(other)] + (other - column) * (other - column)
                    if square < least:
                        least, best = square, other
                squares[point], nearest[point] = least, best
            step //= 2
        start = stop
    return squares
