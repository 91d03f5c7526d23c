"""The weighted F-measure of Margolin, Zelnik-Manor and Tal (2014), with β² = 1."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from salmark.jit import kernel, summing_kernel
from salmark.regions.distance import FAR, squared_distances
from salmark.regions.mask import Mask, MaskPair

_STRETCH = 256
_RADIUS = 3
_TAPS = np.exp(-(np.arange(_RADIUS + 1) ** 2) / 50)
_TAPS /= 2 * _TAPS.sum() - _TAPS[0]

# Fixed point holds nine digits in four bytes. At the edge of the distances' reach a weight is 2 − 3e-8.
_ONE = 2**29
_WEIGHT_AT = np.rint(_ONE * (2 - 2 ** (-np.sqrt(np.arange(FAR + 1)) / 5))).astype(np.int32)
_WEIGHT_AT[0], _WEIGHT_AT[FAR] = 0, 2 * _ONE

# The blur sees background only this near the object. Ties go to the lowest column, then row, as in SciPy.
_NEAR = 2 * _RADIUS**2
_OFFSETS = np.array(sorted((x * x + y * y, x, y) for x in range(-4, 5) for y in range(-4, 5)))
_FIRST_OFFSET_AT = np.searchsorted(_OFFSETS[:, 0], np.arange(_NEAR + 1))


class _Surroundings(NamedTuple):
    weights: np.ndarray
    """How much an error at each background pixel counts."""
    window: tuple[int, int, int, int]
    """Top, left, height and width of the object's box with the blur's margin; it may leave the image."""
    rim: np.ndarray
    """For each background pixel near the object, its index in the window and its nearest object pixel's."""


def weighted_f(pair: MaskPair) -> float:
    area = pair.mask.area
    if area == 0:
        return 0.0
    weights, window, rim = pair.mask.derived(_surroundings)
    span = pair.white - pair.black
    hits = area - _missed(pair.values, pair.mask.runs, window, rim, pair.white) / span
    false_alarms = _weighted_sum(pair.values, weights, pair.black) / (span * _ONE)
    return max(0.0, 2 * hits / (area + hits + false_alarms))


def _surroundings(mask: Mask) -> _Surroundings:
    distances = squared_distances(mask.runs, *mask.shape)
    weights, is_near = np.empty(distances.size, np.int32), np.empty(distances.size, bool)
    _weigh(distances.reshape(-1), _WEIGHT_AT, weights, is_near)
    return _Surroundings(weights, *_rim(mask.runs, distances, np.flatnonzero(is_near)))


@kernel
def _weigh(distances: np.ndarray, weight_at: np.ndarray, weights: np.ndarray, is_near: np.ndarray) -> None:
    """Look up the weights, except on the many stretches that lie wholly inside the object or out of its reach."""
    for start in range(0, len(distances), _STRETCH):
        first, stop = uint64(start), uint64(min(start + _STRETCH, len(distances)))
        differences = np.int16(0)
        for index in range(first, stop):
            differences |= np.int16(distances[index] ^ distances[first])
            is_near[index] = np.uint16(distances[index] - 1) < _NEAR
        if differences:
            for index in range(first, stop):
                weights[index] = weight_at[np.uint16(distances[index])]
        else:
            weight = weight_at[distances[first]]
            for index in range(first, stop):
                weights[index] = weight


@kernel
def _rim(runs: np.ndarray, distances: np.ndarray, near: np.ndarray) -> tuple:
    height, width = distances.shape
    left, right = width, 0
    for index in range(len(runs)):
        left, right = min(left, runs[index, 1] - _RADIUS), max(right, runs[index, 2] + _RADIUS)
    top, bottom = runs[0, 0] - _RADIUS, runs[len(runs) - 1, 0] + 1 + _RADIUS
    rim = np.empty((len(near), 2), np.uint32)
    count = row = 0
    for index in near:
        while index >= (row + 1) * width:
            row += 1
        column = index - row * width
        if not (top <= row < bottom and left <= column < right):
            continue
        for offset in range(_FIRST_OFFSET_AT[distances[row, column]], len(_OFFSETS)):
            x, y = column + _OFFSETS[offset, 1], row + _OFFSETS[offset, 2]
            if 0 <= x < width and 0 <= y < height and distances[y, x] == 0:
                rim[count, 0] = (row - top) * (right - left) + column - left
                rim[count, 1] = (y - top) * (right - left) + x - left
                count += 1
                break
    return (top, left, bottom - top, right - left), rim[:count]


@summing_kernel
def _weighted_sum(values: np.ndarray, weights: np.ndarray, black: float) -> float:
    flat = values.reshape(-1)
    total = 0.0
    for index in range(len(flat)):
        total += (np.float64(flat[index]) - black) * np.float64(weights[index])
    return total


@summing_kernel
def _missed(values: np.ndarray, runs: np.ndarray, window: tuple, rim: np.ndarray, white: float) -> float:
    """Sum, over the object, the lesser of each pixel's error and the blurred error around it."""
    top, left, height, width = window
    # Outside the image the error is 0, which is to say that the map is white.
    spread = np.full(height * width, white, values.dtype)
    start, stop = max(left, 0), min(left + width, values.shape[1])
    for row in range(max(top, 0), min(top + height, values.shape[0])):
        for column in range(uint64(stop - start)):
            spread[uint64((row - top) * width + start - left) + column] = values[row, uint64(start) + column]
    for index in range(len(rim)):
        spread[rim[index, 0]] = spread[rim[index, 1]]
    blurred_down = np.empty(width)
    missed = 0.0
    for index in range(len(runs)):
        length = runs[index, 2] - runs[index, 1]
        first = (runs[index, 0] - top) * width + runs[index, 1] - left - _RADIUS
        for column in range(uint64(length + 2 * _RADIUS)):
            error = _TAPS[0] * (white - spread[uint64(first) + column])
            for step in range(1, _RADIUS + 1):
                above, below = uint64(first - step * width) + column, uint64(first + step * width) + column
                error += _TAPS[step] * (2 * white - (np.float64(spread[above]) + np.float64(spread[below])))
            blurred_down[column] = error
        for column in range(uint64(length)):
            error = _TAPS[0] * blurred_down[column + uint64(_RADIUS)]
            for step in range(1, _RADIUS + 1):
                before, after = column + uint64(_RADIUS - step), column + uint64(_RADIUS + step)
                error += _TAPS[step] * (blurred_down[before] + blurred_down[after])
            missed += min(error, white - spread[uint64(first + _RADIUS) + column])
    return missed
