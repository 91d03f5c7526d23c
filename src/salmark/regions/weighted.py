"""The weighted F-measure of Margolin, Zelnik-Manor and Tal (2014), with β² = 1."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from salmark.jit import kernel, summing_kernel
from salmark.regions.distance import FAR, squared_distances
from salmark.regions.mask import Mask, MaskPair

_STRETCH = 256
_LANES = 32
_RADIUS = 3
_TAPS = np.exp(-(np.arange(_RADIUS + 1) ** 2) / 50)
_TAPS /= 2 * _TAPS.sum() - _TAPS[0]
_TAP_0, _TAP_1, _TAP_2, _TAP_3 = _TAPS.tolist()

# Fixed point holds nine digits in four bytes. At the edge of the distances' reach a weight is 2 − 3e-8.
_ONE = 2**29
_WEIGHT_AT = np.rint(_ONE * (2 - 2 ** (-np.sqrt(np.arange(FAR + 1)) / 5))).astype(np.int32)
_WEIGHT_AT[0], _WEIGHT_AT[FAR] = 0, 2 * _ONE

# The blur sees background only this near the object. Ties go to the lowest column, then row, as in SciPy.
_NEAR = 2 * _RADIUS**2
_LENGTHS, _RIGHT, _DOWN = np.array(sorted((x * x + y * y, x, y) for x in range(-4, 5) for y in range(-4, 5))).T.copy()
_FIRST_STEP_AT = np.searchsorted(_LENGTHS, np.arange(_NEAR + 1))


class _Surroundings(NamedTuple):
    distances: np.ndarray
    window: tuple[int, int, int, int]
    """Top, left, height and width of the object's box with the blur's margin; it may leave the image."""
    rim: np.ndarray
    """For each background pixel near the object, its index in the window and then its nearest object pixel's."""
    runs: np.ndarray
    """For each stretch of object, the index of its first pixel in the window and then its length."""


def weighted_f(pair: MaskPair) -> float:
    area = pair.mask.area
    if area == 0:
        return 0.0
    distances, window, rim, runs = pair.mask.derived(_surroundings)
    values, black, white = pair.values, pair.black, pair.white
    missed = _missed(_in_window(values, window, white), window[3], rim, runs, white, np.empty(window[3] + 2 * _LANES))
    hits = area - missed / (white - black)
    false_alarms = _weighted_sum(values.ravel(), distances, _WEIGHT_AT, values.dtype.type(black)) / (
        (white - black) * _ONE
    )
    return max(0.0, 2 * hits / (area + hits + false_alarms))


def _surroundings(mask: Mask) -> _Surroundings:
    distances = squared_distances(mask.runs, *mask.shape).view(np.uint16)
    rows, starts, stops = mask.runs.T
    top, left = int(rows[0]) - _RADIUS, int(starts.min()) - _RADIUS
    height, width = int(rows[-1]) + 1 + _RADIUS - top, int(stops.max()) + _RADIUS - left
    first = max(top, 0)
    near = np.flatnonzero(distances[first : top + height] - np.uint16(1) < _NEAR) + first * mask.shape[1]
    rim, runs = np.empty(2 * len(near), np.uint32), np.empty(2 * len(rows), np.uint64)
    count = _rim(distances.ravel(), *mask.shape, near, top, left, width, rim)
    runs[::2], runs[1::2] = (rows - top) * width + starts - left, stops - starts
    return _Surroundings(distances.ravel(), (top, left, height, width), rim[:count], runs)


def _in_window(values: np.ndarray, window: tuple[int, int, int, int], white: float) -> np.ndarray:
    """Flat, with room to read past its end. Outside the image the error is 0, which is to say that the map is white."""
    top, left, height, width = window
    flat = np.full(height * width + _LANES, values.dtype.type(white))
    seen = values[max(top, 0) : top + height, max(left, 0) : left + width]
    flat[:-_LANES].reshape(height, width)[max(-top, 0) :, max(-left, 0) :][: len(seen), : seen.shape[1]] = seen
    return flat


@kernel
def _rim(
    distances: np.ndarray, height: int, width: int, near: np.ndarray, top: int, left: int, across: int, rim: np.ndarray
) -> int:
    """Returns how much of `rim` is filled. `across` is the window's width."""
    count = row = 0
    for place in range(len(near)):
        index = near[place]
        while index >= (row + 1) * width:
            row += 1
        column, step = index - row * width, _FIRST_STEP_AT[distances[uint64(index)]]
        while uint64(column - left) < uint64(across):
            x, y = column + _RIGHT[uint64(step)], row + _DOWN[uint64(step)]
            if uint64(x) < uint64(width) and uint64(y) < uint64(height) and distances[uint64(y * width + x)] == 0:
                rim[uint64(count)] = (row - top) * across + column - left
                rim[uint64(count + 1)] = (y - top) * across + x - left
                count += 2
                break
            step += 1
    return count


@summing_kernel
def _weighted_sum(values: np.ndarray, distances: np.ndarray, weight_at: np.ndarray, black: float) -> float:
    """Most stretches are black or lie in the object, and need no weights."""
    total = 0.0
    for start in range(0, len(values), _STRETCH):
        first, stop = uint64(start), uint64(min(start + _STRETCH, len(values)))
        counts = False
        for index in range(first, stop):
            counts |= (values[index] != black) & (distances[index] != 0)
        if counts:
            for index in range(first, stop):
                total += (np.float64(values[index]) - black) * np.float64(weight_at[distances[index]])
    return total


@summing_kernel
def _missed(
    window: np.ndarray, width: int, rim: np.ndarray, runs: np.ndarray, white: float, blurred_down: np.ndarray
) -> float:
    """Sum, over the object, the lesser of each pixel's error and the blurred error around it."""
    one, two, three, down = uint64(1), uint64(2), uint64(3), uint64(width)
    for index in range(uint64(len(rim) // 2)):
        window[rim[two * index]] = window[rim[two * index + one]]
    missed = 0.0
    for index in range(uint64(len(runs) // 2)):
        first, length = runs[two * index], runs[two * index + one]
        # Whole vectors are faster than a remainder, though they do more.
        for column in range(uint64((length + uint64(2 * _RADIUS + _LANES - 1)) // uint64(_LANES) * uint64(_LANES))):
            at = first + column - three
            blurred_down[column] = (
                _TAP_0 * (white - window[at])
                + _TAP_1 * (white - window[at - down] + (white - window[at + down]))
                + _TAP_2 * (white - window[at - two * down] + (white - window[at + two * down]))
                + _TAP_3 * (white - window[at - three * down] + (white - window[at + three * down]))
            )
        for column in range(length):
            at = column + three
            error = (
                _TAP_0 * blurred_down[at]
                + _TAP_1 * (blurred_down[at - one] + blurred_down[at + one])
                + _TAP_2 * (blurred_down[at - two] + blurred_down[at + two])
                + _TAP_3 * (blurred_down[at - three] + blurred_down[at + three])
            )
            own = white - window[first + column]
            missed += error if error < own else own
    return missed
