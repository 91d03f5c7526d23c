"""Achanta and Süsstrunk (2010): each pixel's distance from the mean of its largest symmetric surround."""

import cv2
import numpy as np

from salmark.jit import kernel
from salmark.models.classic.filters import binomial_blur
from salmark.models.classic.lab import lab_planes
from salmark.models.scaling import min_max


def saliency(rgb: np.ndarray) -> np.ndarray:
    rows, columns = (_surrounds(side) for side in rgb.shape[:2])
    squared_distance = np.zeros(rgb.shape[:2], np.float32)
    for plane in lab_planes(rgb):
        integral = cv2.integral(plane, sdepth=cv2.CV_64F)
        _add_squared_distance(binomial_blur(plane), integral, *rows, *columns, squared_distance)
    return min_max(squared_distance)


def _surrounds(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each position's surround starts and stops along one axis, and one over its extent."""
    position = np.arange(length)
    reach = np.minimum(position, length - position)
    start, stop = position - reach, np.minimum(position + reach + 1, length)
    # Unsigned indices spare Numba its check for negative ones.
    return start.astype(np.uint32), stop.astype(np.uint32), 1 / (stop - start)


@kernel
def _add_squared_distance(
    blurred: np.ndarray,
    integral: np.ndarray,
    top: np.ndarray,
    bottom: np.ndarray,
    per_row: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    per_column: np.ndarray,
    total: np.ndarray,
) -> None:
    for y in range(blurred.shape[0]):
        above, below, row_share = integral[top[y]], integral[bottom[y]], per_row[y]
        for x in range(blurred.shape[1]):
            surround = below[right[x]] - below[left[x]] - above[right[x]] + above[left[x]]
            difference = blurred[y, x] - np.float32(surround * row_share * per_column[x])
            total[y, x] += difference * difference
