"""Fixation points to a density, by convolution with a Gaussian."""

import math
from functools import cached_property

import numpy as np
from numpy import uint64

from salmark.arrays import frozen
from salmark.jit import summing_kernel

_LANES = 16
"""Sums start and stop on a multiple of this, which leaves no remainder to scalar code."""


class Density:
    """A non-negative plane of any scale, with the sums that measures need of it."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = frozen(values.astype(np.float32, copy=False))
        self.low, self.high = float(self.values.min()), float(self.values.max())
        self.total, self.squares = sums(self.values, self.values)
        self.mean: float = self.total / values.size

    @cached_property
    def negative_entropy(self) -> float:
        """Σ Ĝ ln Ĝ"""
        import cv2

        # OpenCV's logarithm is four times as fast as NumPy's.
        logarithms = cv2.log(self.values + np.float32(1e-30))
        return sums(self.values, logarithms)[1] / self.total - math.log(self.total)

    @cached_property
    def area(self) -> float:
        """The share of the pixels above one half, once it is scaled to 0..1."""
        return int(np.count_nonzero(self.values > (self.low + self.high) / 2)) / self.values.size

    @cached_property
    def region(self) -> np.ndarray:
        """Where the density is at least twice its mean."""
        return self.values >= max(2 * self.mean, 1e-30)


def blurred_points(pixels: np.ndarray, shape: tuple[int, int], sigma: float, border: str) -> np.ndarray:
    """Blur points, given as ascending flat indices. A lone point peaks at 1.

    A "mirrored" border is SciPy's, with the Gaussian cut at 4σ. A "cyclic" one is that of the MIT benchmark's
    Fourier filter, which wraps around a square canvas whose side is a power of two.
    """
    radius = int((4 if border == "mirrored" else 8) * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2).astype(np.float32)
    canvas = 0 if border == "mirrored" else 1 << (max(shape) - 1).bit_length()
    return _spread(frozen(pixels), shape[0], shape[1], taps, canvas)


@summing_kernel
def _spread(pixels: np.ndarray, height: int, width: int, taps: np.ndarray, canvas: int) -> np.ndarray:
    """Spread along the rows that hold points, then add the part of each that is not 0 to its neighbours.

    The cost follows the points while they are few, and never passes that of a separable filter.
    """
    radius = len(taps) // 2
    line_of, extents = np.full(height, -1), np.empty((min(height, len(pixels)), 2), np.int64)
    pitch = -(-width // _LANES) * _LANES
    lines = np.zeros(len(extents) * pitch, np.float32)
    count = 0
    for pixel in pixels:
        row, column = pixel // width, pixel % width
        if line_of[row] < 0:
            line_of[row], extents[count, 0], extents[count, 1] = count, width, 0
            count += 1
        line, period = line_of[row], canvas if canvas else 2 * width
        for side in range(1 if canvas else 2):
            first = ((-1 - column if side else column) + radius) % period - radius
            for centre in range(first, width + radius, period):
                start, stop = max(0, centre - radius), min(width, centre + radius + 1)
                _add(lines, line * pitch + start, taps, start - centre + radius, stop - start, np.float32(1))
                extents[line, 0], extents[line, 1] = min(extents[line, 0], start), max(extents[line, 1], stop)
    sources = np.empty((height + 2 * radius, 2), np.int64)
    count = 0
    for place in range(-radius, height + radius):
        row = place % (canvas if canvas else 2 * height)
        if not canvas and row >= height:
            row = 2 * height - 1 - row
        if row < height and line_of[row] >= 0:
            sources[count, 0], sources[count, 1] = place, line_of[row]
            count += 1
    density, total = np.empty((height, width), np.float32), np.zeros(pitch, np.float32)
    first = 0
    for row in range(height):
        while first < count and sources[first, 0] < row - radius:
            first += 1
        for index in range(first, count):
            place, line = sources[index, 0], sources[index, 1]
            if place > row + radius:
                break
            start, stop = extents[line, 0] // _LANES * _LANES, -(-extents[line, 1] // _LANES) * _LANES
            _add(total, start, lines, line * pitch + start, stop - start, taps[place - row + radius])
        for column in range(width):
            density[row, column], total[column] = total[column], 0
    return density


@summing_kernel
def _add(target: np.ndarray, at: int, source: np.ndarray, start: int, count: int, weight: float) -> None:
    for step in range(uint64(count)):
        target[uint64(at) + step] += weight * source[uint64(start) + step]


def sums(values: np.ndarray, factors: np.ndarray, offset: float = 0, factors_offset: float = 0) -> tuple[float, float]:
    """Σ values and Σ (values − offset)·(factors − factors_offset), in float64."""
    return _sums(frozen(values).reshape(-1), frozen(factors).reshape(-1), float(offset), float(factors_offset))


@summing_kernel
def _sums(values: np.ndarray, factors: np.ndarray, offset: float, factors_offset: float) -> tuple[float, float]:
    total = products = 0.0
    for index in range(len(values)):
        total += np.float64(values[index])
        products += (np.float64(values[index]) - offset) * (np.float64(factors[index]) - factors_offset)
    return total, products
