"""Achanta and Süsstrunk (2010): each pixel's distance from the mean of its largest symmetric surround."""

import numpy as np

from salmark.jit import summing_kernel
from salmark.models.classic.filters import binomial_blur
from salmark.models.classic.lab import lab_planes
from salmark.models.scaling import min_max

Surrounds = tuple[np.ndarray, np.ndarray, np.ndarray]


def saliency(rgb: np.ndarray) -> np.ndarray:
    height, width, _ = rgb.shape
    lab = lab_planes(rgb)
    squared_distance = np.empty((height, width), np.float32)
    blurred = tuple(binomial_blur(plane) for plane in lab)
    band, sums = np.zeros((3, width)), np.zeros((width + 1, 3))
    _fill_distances(lab, blurred, _surrounds(height), _surrounds(width), band, sums, squared_distance)
    return min_max(squared_distance)


def _surrounds(length: int) -> Surrounds:
    """Where each position's surround starts and stops along one axis, and one over its extent."""
    position = np.arange(length)
    reach = np.minimum(position, length - position)
    start, stop = position - reach, np.minimum(position + reach + 1, length)
    # Unsigned indices spare Numba its check for negative ones.
    return start.astype(np.uint32), stop.astype(np.uint32), 1 / (stop - start)


@summing_kernel
def _fill_distances(
    lab: np.ndarray,
    blurred: tuple[np.ndarray, ...],
    rows: Surrounds,
    columns: Surrounds,
    band: np.ndarray,
    sums: np.ndarray,
    squared_distance: np.ndarray,
) -> None:
    """`band` sums each column over the surround's rows, and `sums` is its running total from the left."""
    (top, bottom, per_row), (left, right, per_column) = rows, columns
    lightness, green_red, blue_yellow = blurred
    height, width = squared_distance.shape
    start = stop = 0
    for y in range(height):
        while start < top[y] or stop < bottom[y]:
            if stop < bottom[y]:
                row, sign, stop = stop, 1.0, stop + 1
            else:
                row, sign, start = start, -1.0, start + 1
            for channel in range(3):
                for x in range(width):
                    band[channel, x] += sign * lab[channel, row, x]
        first = second = third = 0.0
        for x in range(width):
            first, second, third = first + band[0, x], second + band[1, x], third + band[2, x]
            sums[x + 1, 0], sums[x + 1, 1], sums[x + 1, 2] = first, second, third
        row_share = per_row[y]
        for x in range(width):
            low, high, share = left[x], right[x], row_share * per_column[x]
            squared_distance[y, x] = (
                (lightness[y, x] - (sums[high, 0] - sums[low, 0]) * share) ** 2
                + (green_red[y, x] - (sums[high, 1] - sums[low, 1]) * share) ** 2
                + (blue_yellow[y, x] - (sums[high, 2] - sums[low, 2]) * share) ** 2
            )
