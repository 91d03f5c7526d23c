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

# The blur sees background only this near the object: a squared distance, and the most steps along one axis.
_NEAR, _NEAR_STEPS = 2 * _RADIUS**2, 4
_WAYS = 8


def _steps_at(distance: int) -> list[tuple[int, int]]:
    """Each (x, y) with this squared length. The last wins a tie: the lowest column, then row, as in SciPy."""
    along = range(_NEAR_STEPS, -_NEAR_STEPS - 1, -1)
    steps = [(x, y) for x in along for y in along if x * x + y * y == distance]
    return [(0, 0)] * (_WAYS - len(steps)) + steps


_RIGHT, _DOWN = np.array([step for distance in range(_NEAR + 1) for step in _steps_at(distance)]).T.copy()


class _Window(NamedTuple):
    """The object's box with a margin, which may leave the image."""

    top: int
    left: int
    height: int
    width: int

    def of(self, plane: np.ndarray, outside: float) -> np.ndarray:
        """Flat."""
        top, left, height, width = self
        framed, down, right = np.empty((height, width), plane.dtype), max(-top, 0), max(-left, 0)
        seen = plane[top + down : top + height, left + right : left + width]
        if seen.size < framed.size:
            framed.fill(outside)
        framed[down : down + len(seen), right : right + seen.shape[1]] = seen
        return framed.ravel()


class _Surroundings(NamedTuple):
    distances: np.ndarray
    window: _Window
    rim: np.ndarray
    """The background near the object. These and the others are indices in the window."""
    nearest: np.ndarray
    """The nearest object pixel of each of those."""
    starts: np.ndarray
    """Of each stretch of object."""
    lengths: np.ndarray


def weighted_f(pair: MaskPair) -> float:
    area = pair.mask.area
    if area == 0:
        return 0.0
    distances, window, *places = pair.mask.derived(_surroundings)
    values, black, white = pair.values, pair.black, pair.white
    # Outside the image the error is 0, which is to say that the map is white.
    missed = _missed(window.of(values, white), window.width, *places, white, np.empty(window.width + _LANES))
    hits = area - missed / (white - black)
    weighted = _weighted_sum(values.ravel(), distances, _WEIGHT_AT, values.dtype.type(black))
    return max(0.0, 2 * hits / (area + hits + weighted / ((white - black) * _ONE)))


def _surroundings(mask: Mask) -> _Surroundings:
    distances = squared_distances(mask.runs, *mask.shape).view(np.uint16)
    rows, starts, stops = mask.runs.T.astype(np.intp)
    # With these margins, no step from the rim leaves the array or reaches the object in another row.
    top, left = int(rows[0]) - 2 * _NEAR_STEPS, int(starts.min()) - _NEAR_STEPS
    window = _Window(top, left, int(rows[-1]) + 1 + 2 * _NEAR_STEPS - top, int(stops.max()) + _NEAR_STEPS - left)
    framed = window.of(distances, FAR)
    rim = (framed - np.uint16(1) < _NEAR).nonzero()[0]
    nearest = np.empty_like(rim)
    _find_nearest(framed, rim, _DOWN * window.width + _RIGHT, nearest)
    return _Surroundings(
        distances.ravel(), window, rim, nearest, (rows - top) * window.width + starts - left, stops - starts
    )


@kernel
def _find_nearest(distances: np.ndarray, rim: np.ndarray, steps: np.ndarray, nearest: np.ndarray) -> None:
    """Every step is tried, which costs less than the processor's wrong guesses of where to stop."""
    for index in range(len(rim)):
        found = pixel = rim[index]
        first = uint64(_WAYS * distances[uint64(pixel)])
        for way in range(_WAYS):
            other = pixel + steps[first + uint64(way)]
            found = other if distances[uint64(other)] == 0 else found
        nearest[index] = found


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
    window: np.ndarray,
    width: int,
    rim: np.ndarray,
    nearest: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    white: float,
    blurred_down: np.ndarray,
) -> float:
    """Sum, over the object, the lesser of each pixel's error and the blurred error around it."""
    one, two, three, down = uint64(1), uint64(2), uint64(3), uint64(width)
    for index in range(len(rim)):
        window[uint64(rim[index])] = window[uint64(nearest[index])]
    missed = 0.0
    for index in range(len(starts)):
        first, length = uint64(starts[index]), uint64(lengths[index])
        # Whole vectors are faster than a remainder. What they read past the stretch lies in the window's margin.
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
