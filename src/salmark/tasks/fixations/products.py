"""Products of matrices, and Gaussian blurs as such products. BLAS' last digits depend on the number of threads."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import uint64

from salmark.arrays import aligned_zeros, frozen
from salmark.jit import summing_kernel

# A strip of so many columns stays in the processor's cache, and a square of so many weights in its registers.
_STRIP, _SIDE = 128, 4


class Band(NamedTuple):
    """A matrix whose zeros at the ends of its rows cost nothing."""

    weights: np.ndarray
    spans: np.ndarray
    """Where each row's other numbers start and stop."""

    @classmethod
    def of(cls, weights: np.ndarray) -> "Band":
        used = weights != 0
        spans = np.column_stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)])
        return cls(weights.astype(np.float32, copy=False), spans)

    def rows(self, chosen: np.ndarray) -> "Band":
        return Band(self.weights[chosen], self.spans[chosen])

    def times(self, plane: np.ndarray) -> np.ndarray:
        """(weights @ plane).T in float32, so that a second call works along the other axis."""
        import cv2

        # Zeros after the last row let every step take a whole square.
        strip, sums = aligned_zeros((len(plane) + _SIDE) * _STRIP), aligned_zeros(_SIDE * _STRIP)
        result = np.empty((len(self.weights), plane.shape[1]), np.float32)
        _product(frozen(self.weights), self.spans, frozen(plane.astype(np.float32, copy=False)), strip, sums, result)
        return cv2.transpose(result)


@lru_cache(4)
def blur_of(size: int, sigma: float, *, is_mirrored: bool) -> Band:
    """For each place on a line, what each other place adds to it. The Gaussian is cut at 4σ, as SciPy's is."""
    radius = int(4 * sigma + 0.5)
    steps, places = np.arange(-radius, radius + 1), np.arange(size)
    taps = np.exp(-0.5 * (steps / sigma) ** 2)
    reaches = is_mirrored | (abs(steps) < size)
    folded = np.bincount(steps[reaches] % (2 * size), taps[reaches] / taps.sum(), 2 * size).astype(np.float32)
    shifts = np.lib.stride_tricks.sliding_window_view(np.tile(folded, 2), size)
    direct = shifts[2 * size : size : -1]
    spans = np.column_stack([places - radius, places + radius + 1]).clip(0, size)
    return Band(direct + shifts[1 : size + 1] if is_mirrored else direct.copy(), spans)


@summing_kernel
def _product(
    weights: np.ndarray, spans: np.ndarray, plane: np.ndarray, strip: np.ndarray, sums: np.ndarray, result: np.ndarray
) -> None:
    (count, depth), width = weights.shape, plane.shape[1]
    for left in range(0, width, _STRIP):
        columns = min(_STRIP, width - left)
        for place in range(depth):
            for column in range(uint64(columns)):
                strip[uint64(place * _STRIP) + column] = plane[place, uint64(left) + column]
        for top in range(0, count, _SIDE):
            first, last, rows = depth, 0, min(_SIDE, count - top)
            for row in range(top, top + rows):
                first, last = min(first, spans[row, 0]), max(last, spans[row, 1])
            for index in range(len(sums)):
                sums[index] = 0
            for place in range(first, last, _SIDE):
                a, b = _four(weights, top, place), _four(weights, top + 1, place)
                c, d = _four(weights, top + 2, place), _four(weights, top + 3, place)
                for column in range(uint64(_STRIP)):
                    at = uint64(place * _STRIP) + column
                    p, q = strip[at], strip[at + uint64(_STRIP)]
                    r, s = strip[at + uint64(2 * _STRIP)], strip[at + uint64(3 * _STRIP)]
                    sums[column] += a[0] * p + a[1] * q + a[2] * r + a[3] * s
                    sums[column + uint64(_STRIP)] += b[0] * p + b[1] * q + b[2] * r + b[3] * s
                    sums[column + uint64(2 * _STRIP)] += c[0] * p + c[1] * q + c[2] * r + c[3] * s
                    sums[column + uint64(3 * _STRIP)] += d[0] * p + d[1] * q + d[2] * r + d[3] * s
            for row in range(rows):
                for column in range(uint64(columns)):
                    result[top + row, uint64(left) + column] = sums[uint64(row * _STRIP) + column]


@summing_kernel
def _four(weights: np.ndarray, row: int, first: int) -> tuple[float, float, float, float]:
    """Beyond the matrix, its last numbers serve again. They meet zeros, or go into rows that are dropped."""
    at, last = uint64(min(row, len(weights) - 1)), weights.shape[1] - 1
    return (
        weights[at, uint64(first)],
        weights[at, uint64(min(first + 1, last))],
        weights[at, uint64(min(first + 2, last))],
        weights[at, uint64(min(first + 3, last))],
    )
