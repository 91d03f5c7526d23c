"""Fixation points to a density, by convolution with a Gaussian."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy import uint64

from salmark.arrays import aligned_zeros, frozen
from salmark.jit import summing_kernel

_STRIP, _ROWS = 64, 4
"""The sums of a block of so many columns and rows grow together."""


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
        logarithms = self.values + np.float32(1e-30)
        cv2.log(logarithms, logarithms)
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
    height, width = shape
    canvas = 0 if border == "mirrored" else 1 << (max(shape) - 1).bit_length()
    taps, row_at = _reach(height, sigma, canvas)
    # Only the rows that hold points are spread, so the cost follows the points while they are few.
    rows, columns = np.divmod(pixels, width)
    is_held = np.zeros(canvas or height, bool)
    is_held[rows] = True
    line_of, places = is_held.cumsum() - 1, np.flatnonzero(is_held[row_at])
    is_used = np.zeros((line_of[-1] + 1, -(-width // _STRIP)), bool)
    lines, density = aligned_zeros(is_used.size * _STRIP), np.empty(shape, np.float32)
    _spread_across(line_of[rows], columns, width, taps[_ROWS:-_ROWS], canvas, lines, is_used)
    block = aligned_zeros(_ROWS * _STRIP)
    _spread_down(lines, is_used, places, line_of[row_at[places]], taps, np.empty_like(places), block, density)
    return density


@lru_cache(4)
def _reach(height: int, sigma: float, canvas: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian between some zeros, and the row that lies at each place from its radius above the image on."""
    radius = int((8 if canvas else 4) * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2).astype(np.float32)
    rows = np.arange(-radius, height + radius) % (canvas or 2 * height)
    return np.pad(taps, _ROWS), rows if canvas else np.minimum(rows, 2 * height - 1 - rows)


@summing_kernel
def _spread_across(
    line_of: np.ndarray,
    columns: np.ndarray,
    width: int,
    taps: np.ndarray,
    canvas: int,
    lines: np.ndarray,
    is_used: np.ndarray,
) -> None:
    """Add each point's Gaussian to its line, and mark the strips that it reaches."""
    radius, period, pitch = len(taps) // 2, canvas if canvas else 2 * width, is_used.shape[1] * _STRIP
    for point in range(len(columns)):
        line, column = line_of[point], columns[point]
        for side in range(1 if canvas else 2):
            centre = ((-1 - column if side else column) + radius) % period - radius
            while centre < width + radius:
                start, stop = max(0, centre - radius), min(width, centre + radius + 1)
                for step in range(uint64(stop - start)):
                    lines[uint64(line * pitch + start) + step] += taps[uint64(start - centre + radius) + step]
                for strip in range(start // _STRIP, (stop - 1) // _STRIP + 1):
                    is_used[line, strip] = True
                centre += period


@summing_kernel
def _spread_down(
    lines: np.ndarray,
    is_used: np.ndarray,
    places: np.ndarray,
    line_at: np.ndarray,
    taps: np.ndarray,
    chosen: np.ndarray,
    block: np.ndarray,
    density: np.ndarray,
) -> None:
    """Add the line at each place to the rows around it. `chosen` and `block` are room to work in."""
    (height, width), strips, span = density.shape, is_used.shape[1], len(taps) - 2 * _ROWS - 1
    for strip in range(strips):
        first = count = 0
        for index in range(len(places)):
            chosen[count] = index
            count += is_used[line_at[index], strip]
        for top in range(0, height, _ROWS):
            while first < count and places[chosen[first]] < top:
                first += 1
            for index in range(first, count):
                tap = top + span + _ROWS - places[chosen[index]]
                if tap <= 0:
                    break
                a, b, c, d = taps[uint64(tap)], taps[uint64(tap + 1)], taps[uint64(tap + 2)], taps[uint64(tap + 3)]
                start = uint64((line_at[chosen[index]] * strips + strip) * _STRIP)
                for column in range(uint64(_STRIP)):
                    value = lines[start + column]
                    block[column] += a * value
                    block[column + uint64(_STRIP)] += b * value
                    block[column + uint64(2 * _STRIP)] += c * value
                    block[column + uint64(3 * _STRIP)] += d * value
            for row in range(min(_ROWS, height - top)):
                for column in range(uint64(min(_STRIP, width - strip * _STRIP))):
                    density[top + row, uint64(strip * _STRIP) + column] = block[uint64(row * _STRIP) + column]
            for entry in range(uint64(_ROWS * _STRIP)):
                block[entry] = 0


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
