"""Grad: the squared difference between the magnitudes of two mattes' gradients."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy import float32, uint64

from salmark.arrays import frozen
from salmark.jit import summing_kernel
from salmark.tasks.mattes.matte import Matte, MattePair

_SIGMA = 1.4


def grad(pair: MattePair) -> float:
    values, region = pair.for_structure
    slopes = _Slopes(pair.protocol.gradient, region is not None)
    ours, theirs = slopes.of(values, pair.matte), pair.matte.derived(slopes)
    return _squared_gaps(*ours, *theirs) / pair.protocol.grad_divisor


@dataclass(frozen=True)
class _Slopes:
    method: str
    is_in_region: bool

    def __call__(self, matte: Matte) -> tuple[np.ndarray, float]:
        return self.of(matte.alpha, matte)

    def of(self, plane: np.ndarray, matte: Matte) -> tuple[np.ndarray, float]:
        """The magnitudes in levels of 255, and the factor that takes them to the scale of 1."""
        extent = float(plane.max()) - float(plane.min()) if self.method == "min-max" else 255
        smoothing, derivative = _taps(self.method == "p3m")
        rows, columns = (_padded(side, len(smoothing) - 1, self.method == "p3m") for side in plane.shape)
        region = matte.unknown if self.is_in_region else frozen(np.ones((0, 0), bool))
        return _magnitudes(plane, rows, columns, smoothing, derivative, region), extent and 1 / extent


@cache
def _taps(is_p3m: bool) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian and its derivative, from the centre outward."""
    radius = 6 if is_p3m else 4
    offsets = np.arange(-radius, radius + 1)
    bell = np.exp(-(offsets**2) / (2 * _SIGMA**2))
    bell /= bell.sum() if is_p3m else np.linalg.norm(bell)
    slope = offsets * bell / (_SIGMA**2 if is_p3m else np.linalg.norm(offsets * bell))
    return bell[radius:].astype(float32), slope[radius:].astype(float32)


@lru_cache(64)
def _padded(length: int, radius: int, is_mirrored: bool) -> np.ndarray:
    """The index that stands for each place from −radius on."""
    return np.pad(np.arange(length), radius, "symmetric" if is_mirrored else "edge")


@summing_kernel
def _magnitudes(
    plane: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    smoothing: np.ndarray,
    derivative: np.ndarray,
    region: np.ndarray,
) -> np.ndarray:
    """In reading order, of the region's pixels, or of all if it has no rows. It filters row by row, in cache."""
    height, width = plane.shape
    radius = len(smoothing) - 1
    found, count = np.empty(plane.size + 1, float32), uint64(0)
    smooth, steep = np.empty(len(columns), float32), np.empty(len(columns), float32)
    across, down = np.empty(width, float32), np.empty(width, float32)
    for row in range(height):
        start, stop = 0, width
        if len(region):
            for x in range(width):
                start = x
                if region[row, x]:
                    break
            while stop > start and not region[row, stop - 1]:
                stop -= 1
        left, right = max(0, start - radius), min(width, stop + radius)
        even, odd, line = smooth[radius + left :], steep[radius + left :], plane[row, left:]
        for i in range(uint64(right - left)):
            even[i], odd[i] = smoothing[0] * float32(line[i]), 0
        for step in range(1, radius + 1):
            above, below = plane[rows[row + radius - step], left:], plane[rows[row + radius + step], left:]
            weight, slope = smoothing[step], derivative[step]
            for i in range(uint64(right - left)):
                upper, lower = float32(above[i]), float32(below[i])
                even[i] += weight * (lower + upper)
                odd[i] += slope * (lower - upper)
        for step in range(radius):
            for x in (step, radius + width + step):
                smooth[x], steep[x] = smooth[radius + columns[x]], steep[radius + columns[x]]
        length, odd = uint64(stop - start), steep[radius + start :]
        for i in range(length):
            across[i], down[i] = 0, smoothing[0] * odd[i]
        for step in range(1, radius + 1):
            weight, slope = smoothing[step], derivative[step]
            before, after = smooth[radius + start - step :], smooth[radius + start + step :]
            for i in range(length):
                across[i] += slope * (after[i] - before[i])
            before, after = steep[radius + start - step :], steep[radius + start + step :]
            for i in range(length):
                down[i] += weight * (after[i] + before[i])
        target = found[count:]
        for i in range(length):
            target[i] = math.sqrt(across[i] * across[i] + down[i] * down[i])
        if len(region):
            kept, flags = uint64(0), region[row, start:]
            for i in range(length):
                target[kept] = target[i]
                kept += uint64(flags[i])
            length = kept
        count += length
    return found[:count]


@summing_kernel
def _squared_gaps(first: np.ndarray, first_scale: float, second: np.ndarray, second_scale: float) -> float:
    total = 0.0
    for index in range(uint64(first.size)):
        # Equal mattes must give exactly 0, which a fused multiplication would not.
        gap = np.float64(float32(first[index] * first_scale) - float32(second[index] * second_scale))
        total += gap * gap
    return total
