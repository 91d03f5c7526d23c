"""The contours of DAVIS, and how many pixels of one lie near another.

They differ from those of `boundary_f`: they lie outside an object at its top and left.
"""

import math
from functools import lru_cache

import numpy as np

from salmark.arrays import frozen
from salmark.jit import kernel
from salmark.tasks.objects.runs import LabelRuns

_REACH = 0.008


class Outlines:
    """Of every label in an image. A contour is a sorted array of places, row by row."""

    def __init__(self, pixels: np.ndarray, runs: LabelRuns) -> None:
        # A gap after each row keeps its end out of reach of the next row's start.
        self._places, self._corners = _mixed_squares(frozen(pixels), runs.ends, runs.labels, _radius(pixels.shape))

    def of(self, label: int) -> np.ndarray:
        first, second, third, fourth = self._corners == label
        return self._places[first | second | third | fourth]


def contour_f(ours: np.ndarray, theirs: np.ndarray, shape: tuple[int, int]) -> float:
    if not (len(ours) and len(theirs)):
        return float(len(ours) == len(theirs))
    if not (correct := _count_near(ours, theirs, *_disc(shape))):
        return 0.0
    precision, recall = correct / len(ours), _count_near(theirs, ours, *_disc(shape)) / len(theirs)
    return 2 * precision * recall / (precision + recall)


def _radius(shape: tuple[int, ...]) -> int:
    return math.ceil(_REACH * math.sqrt(shape[0] ** 2 + shape[1] ** 2))


@lru_cache(64)
def _disc(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The first and last offset of each of its rows, from the middle row outward."""
    radius = _radius(shape)
    rows = np.array(sorted(range(-radius, radius + 1), key=abs), np.int64)
    middles, halves = rows * (shape[1] + radius), np.sqrt(radius**2 - rows**2).astype(np.int64)
    return middles - halves, middles + halves


@kernel
def _mixed_squares(pixels: np.ndarray, ends: np.ndarray, labels: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that differ from their right, lower or lower right neighbour, and the labels of all four."""
    height, width = pixels.shape
    places, corners = np.empty(pixels.size, np.int64), np.empty((4, pixels.size), np.uint8)
    count = upper = lower = 0
    for row in range(height):
        below, start = min(row + 1, height - 1), 0
        if below == row:
            lower = upper
        while start < width:
            while ends[upper] <= row * width + start:
                upper += 1
            while ends[lower] <= below * width + start:
                lower += 1
            # Neither row changes before `stop`.
            stop = min(width, ends[upper] - row * width, ends[lower] - below * width)
            for x in range(start if labels[upper] != labels[lower] else stop - (stop < width), stop):
                right = min(x + 1, width - 1)
                places[count] = row * (width + gap) + x
                corners[0, count], corners[1, count] = pixels[row, x], pixels[row, right]
                corners[2, count], corners[3, count] = pixels[below, x], pixels[below, right]
                count += 1
            start = stop
    return places[:count], corners[:, :count]


@kernel
def _count_near(places: np.ndarray, others: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> int:
    """Each row of the disc has a cursor, which only moves forward."""
    cursors, count, end = np.zeros(len(firsts), np.uint64), 0, np.uint64(len(others))
    for place in places:
        for row in range(np.uint64(len(firsts))):
            cursor = cursors[row]
            while cursor < end and others[cursor] < place + firsts[row]:
                cursor += np.uint64(1)
            cursors[row] = cursor
            if cursor < end and others[cursor] <= place + lasts[row]:
                count += 1
                break
    return count
