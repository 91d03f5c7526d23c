"""The contours of DAVIS, and how many pixels of one lie near another.

They differ from those of `boundary_f`: they lie outside an object at its top and left.
"""

import math
from functools import lru_cache

import numpy as np
from numpy import uint64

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
    if not (correct := _count_near(ours, theirs, shape)):
        return 0.0
    precision, recall = correct / len(ours), _count_near(theirs, ours, shape) / len(theirs)
    return 2 * precision * recall / (precision + recall)


def _count_near(places: np.ndarray, others: np.ndarray, shape: tuple[int, int]) -> int:
    starts, lengths, margin = _disc(shape)
    bits = np.zeros((max(places[-1], others[-1]) + 2 * margin) // 64 + 1, uint64)
    return _count_hits(places, others, starts, lengths, margin, bits)


def _radius(shape: tuple[int, ...]) -> int:
    return math.ceil(_REACH * math.sqrt(shape[0] ** 2 + shape[1] ** 2))


@lru_cache(64)
def _disc(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, int]:
    """The first offset and the length of each of its rows, from the middle row outward, and the farthest offset."""
    radius = _radius(shape)
    rows = np.array(sorted(range(-radius, radius + 1), key=abs), np.int64)
    middles, halves = rows * (shape[1] + radius), np.sqrt(radius**2 - rows**2).astype(np.int64)
    return middles - halves, 2 * halves + 1, radius * (shape[1] + radius)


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
def _count_hits(
    places: np.ndarray, others: np.ndarray, starts: np.ndarray, lengths: np.ndarray, margin: int, bits: np.ndarray
) -> int:
    """`bits` is room for a bit at every place, so that a row of the disc is tested at once."""
    for other in others:
        bits[uint64((other + margin) >> 6)] |= uint64(1) << uint64((other + margin) & 63)
    count = 0
    for place in places:
        for row in range(uint64(len(starts))):
            start, rest, found = place + margin + starts[row], lengths[row], uint64(0)
            while rest:
                taken = min(rest, 64 - (start & 63))
                found |= bits[uint64(start >> 6)] >> uint64(start & 63) << uint64(64 - taken)
                start, rest = start + taken, rest - taken
            if found:
                count += 1
                break
    return count
