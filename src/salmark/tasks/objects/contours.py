"""The contours of DAVIS, and how many pixels of one lie near another.

They differ from those of `boundary_f`: they lie outside an object at its top and left.
"""

import math
from functools import lru_cache

import numpy as np

from salmark.jit import kernel

_REACH = 0.008


class Outlines:
    """Of every label in an image. A contour is a sorted array of places, row by row."""

    def __init__(self, labels: np.ndarray) -> None:
        height, width = labels.shape
        padded = np.empty((height + 1, width + 1), np.uint8)
        padded[:-1, :-1], padded[:-1, -1] = labels, labels[:, -1]
        padded[-1] = padded[-2]
        flat, steps = padded.reshape(-1), (1, width + 1, width + 2)
        here = flat[: -steps[-1]]
        differs = here != flat[1 : len(here) + 1]
        for step in steps[1:]:
            differs |= here != flat[step : len(here) + step]
        differs[width :: width + 1] = False
        places = np.flatnonzero(differs)
        self._corners = flat[places + np.array([0, *steps])[:, None]]
        # A gap after each row keeps its end out of reach of the next row's start.
        self._places = places + places // (width + 1) * _radius(labels.shape)

    def of(self, label: int) -> np.ndarray:
        return self._places[(self._corners == label).any(axis=0)]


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
    middles, halves = rows * (shape[1] + 1 + radius), np.sqrt(radius**2 - rows**2).astype(np.int64)
    return middles - halves, middles + halves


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
