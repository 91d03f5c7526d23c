"""Products of matrices, and Gaussian blurs as such products. BLAS' last digits depend on the number of threads."""

from functools import lru_cache

import numpy as np
from numpy import uint64

from salmark.arrays import frozen
from salmark.jit import summing_kernel

# A strip of so many columns stays in the processor's cache, and so many rows of weights in its registers.
_STRIP, _ROWS = 128, 4


def product(weights: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """(weights @ plane).T in float32. Zeros at the ends of the rows of `weights` cost nothing."""
    return _product(*(frozen(matrix.astype(np.float32, copy=False)) for matrix in (weights, plane)))


def blur_weights(size: int, sigma: float, *, is_mirrored: bool) -> np.ndarray:
    """For each place on a line, what each other place adds to it. The Gaussian is cut at 4σ, as SciPy's is."""
    radius = int(4 * sigma + 0.5)
    steps = np.arange(-radius, radius + 1)
    taps = np.exp(-0.5 * (steps / sigma) ** 2)
    reaches = is_mirrored | (abs(steps) < size)
    folded = np.bincount(steps[reaches] % (2 * size), taps[reaches] / taps.sum(), 2 * size).astype(np.float32)
    shifts = np.lib.stride_tricks.sliding_window_view(np.tile(folded, 2), size)
    direct = shifts[2 * size : size : -1]
    return direct + shifts[1 : size + 1] if is_mirrored else direct.copy()


kept_blur_weights = lru_cache(4)(blur_weights)


@summing_kernel
def _product(weights: np.ndarray, plane: np.ndarray) -> np.ndarray:
    (count, depth), width = weights.shape, plane.shape[1]
    spans = np.zeros((-(-count // _ROWS), 2), np.int64)
    spans[:, 0] = depth
    for row in range(count):
        first, last = 0, depth
        while first < last and weights[row, first] == 0:
            first += 1
        while first < last and weights[row, last - 1] == 0:
            last -= 1
        span = spans[row // _ROWS]
        span[0], span[1] = min(span[0], first), max(span[1], last)
    padded = np.zeros((len(spans) * _ROWS, depth + 4), np.float32)
    for row in range(count):
        for place in range(spans[row // _ROWS, 0], spans[row // _ROWS, 1]):
            padded[row, place] = weights[row, place]
    result = np.empty((width, count), np.float32)
    strip, sums = np.zeros((depth + 4) * _STRIP, np.float32), np.empty(_ROWS * _STRIP, np.float32)
    for left in range(0, width, _STRIP):
        columns = min(_STRIP, width - left)
        for place in range(depth):
            for column in range(uint64(columns)):
                strip[uint64(place * _STRIP) + column] = plane[place, uint64(left) + column]
        for top in range(0, count, _ROWS):
            sums[:] = 0
            for place in range(spans[top // _ROWS, 0], spans[top // _ROWS, 1], 4):
                a, b = _four(padded, top, place), _four(padded, top + 1, place)
                c, d = _four(padded, top + 2, place), _four(padded, top + 3, place)
                for column in range(uint64(_STRIP)):
                    at = uint64(place * _STRIP) + column
                    p, q = strip[at], strip[at + uint64(_STRIP)]
                    r, s = strip[at + uint64(2 * _STRIP)], strip[at + uint64(3 * _STRIP)]
                    sums[column] += a[0] * p + a[1] * q + a[2] * r + a[3] * s
                    sums[column + uint64(_STRIP)] += b[0] * p + b[1] * q + b[2] * r + b[3] * s
                    sums[column + uint64(2 * _STRIP)] += c[0] * p + c[1] * q + c[2] * r + c[3] * s
                    sums[column + uint64(3 * _STRIP)] += d[0] * p + d[1] * q + d[2] * r + d[3] * s
            for row in range(uint64(min(_ROWS, count - top))):
                for column in range(uint64(columns)):
                    result[uint64(left) + column, uint64(top) + row] = sums[row * uint64(_STRIP) + column]
    return result


@summing_kernel
def _four(weights: np.ndarray, row: int, first: int) -> tuple[float, float, float, float]:
    at, start = uint64(row), uint64(first)
    return (
        weights[at, start],
        weights[at, start + uint64(1)],
        weights[at, start + uint64(2)],
        weights[at, start + uint64(3)],
    )
