"""The bounding boxes of a mask's parts, and sums and counts within them."""

import cv2
import numpy as np
from numpy import uint64

from salmark.jit import kernel, summing_kernel
from salmark.regions.extras.morphology import object_box
from salmark.regions.mask import Mask
from salmark.regions.tally import BACKGROUND, OBJECT

_LEAST_AREA = 50
_MOST_OVERLAP = 4
# Sums and comparisons vectorise, so sharing them pays only later.
_MOST_VECTORISED_OVERLAP = 250
_LEAST_TALL = 64
_BAND = 8


def part_boxes(mask: Mask) -> np.ndarray:
    """Top, bottom, left and right of the 4-connected parts of 50 pixels or more, or else of the largest."""
    rows, columns = object_box(mask)
    statistics = cv2.connectedComponentsWithStats(mask.pixels[rows, columns].view(np.uint8), connectivity=4)[2][1:]
    areas = statistics[:, cv2.CC_STAT_AREA]
    left, top, width, height, _ = statistics[areas >= min(_LEAST_AREA, areas.max())].astype(np.int64).T
    top, left = top + rows.start, left + columns.start
    return np.column_stack([top, top + height, left, left + width])


def areas_of(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 1] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 2])


def histograms_in(boxes: np.ndarray, grey: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Counts of 8-bit levels, shaped boxes × (background, object) × 256."""
    classes = pixels.view(np.uint8)
    histograms = np.zeros((len(boxes), 512), np.int32)
    is_swept = _are_crowded(boxes, _MOST_OVERLAP * grey.size)
    _count_each(boxes, np.flatnonzero(~is_swept), grey, classes, histograms)
    if is_swept.any():
        _count_in_one_sweep(boxes, np.flatnonzero(is_swept), grey, classes, histograms)
    return histograms.reshape(-1, 2, 256)


def sums_in(boxes: np.ndarray, values: np.ndarray, black: float) -> np.ndarray:
    """Of values − black. No sum is a difference of two others, in which a faint box would be lost."""
    is_banded = _are_crowded(boxes, _MOST_VECTORISED_OVERLAP * values.size)
    if not is_banded.any():
        return _sum_each(boxes, values, black)
    bands = np.add.reduceat(np.subtract(values, black, dtype=np.float64), np.arange(0, len(values), _BAND))
    inner, above, below = boxes[is_banded], boxes.copy(), boxes[is_banded]
    inner[:, :2] = (inner[:, :2] + np.array([_BAND - 1, 0])) // _BAND
    above[is_banded, 1], below[:, 0] = _BAND * inner[:, :2].T
    sums = _sum_each(above, values, black)
    sums[is_banded] += sums_in(inner, bands, 0.0) + _sum_each(below, values, black)
    return sums


def selected_in(boxes: np.ndarray, values: np.ndarray, pixels: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Counts of the pixels that reach each box's own cut, shaped boxes × (background, object)."""
    counts, is_swept = np.empty((len(boxes), 2), np.int64), _are_crowded(boxes, _MOST_VECTORISED_OVERLAP * values.size)
    counts[~is_swept] = _select_in_each(boxes[~is_swept], values, pixels, cuts[~is_swept])
    if is_swept.any():
        distinct, ranks = np.unique(cuts[is_swept], return_inverse=True)
        ladder = np.full(2 ** len(distinct).bit_length(), np.inf)
        ladder[1 : len(distinct) + 1] = distinct
        counts[is_swept] = _select_in_one_sweep(boxes[is_swept], ranks + 1, ladder, values, pixels.view(np.uint8))
    return counts


def _are_crowded(boxes: np.ndarray, most_area: int) -> np.ndarray:
    """The boxes of rings or slanted stripes cover the image many times over, so they must share their work."""
    return (boxes[:, 1] - boxes[:, 0] >= _LEAST_TALL) & (areas_of(boxes).sum() > most_area)


@kernel
def _count_each(boxes: np.ndarray, chosen: np.ndarray, grey: np.ndarray, classes: np.ndarray, into: np.ndarray) -> None:
    for box in chosen:
        histogram, start, stop = into[box], uint64(boxes[box, 2]), uint64(boxes[box, 3])
        for row in range(boxes[box, 0], boxes[box, 1]):
            line, sides = grey[row], classes[row]
            for column in range(start, stop):
                histogram[uint64(sides[column]) * uint64(256) + uint64(line[column])] += 1


@kernel
def _count_in_one_sweep(
    boxes: np.ndarray, chosen: np.ndarray, grey: np.ndarray, classes: np.ndarray, into: np.ndarray
) -> None:
    """Keep a histogram of each column so far. A box holds what its columns gained between its top and bottom."""
    height, width = grey.shape
    so_far = np.zeros((width, 512), np.int32)
    for row in range(height + 1):
        for box in chosen:
            if row == boxes[box, 0] or row == boxes[box, 1]:
                histogram, sign = into[box], np.int32(1 if row == boxes[box, 1] else -1)
                for column in range(boxes[box, 2], boxes[box, 3]):
                    counts = so_far[column]
                    for entry in range(uint64(512)):
                        histogram[entry] += sign * counts[entry]
        for column in range(width if row < height else 0):
            so_far[column, classes[row, column] * 256 + grey[row, column]] += 1


@summing_kernel
def _sum_each(boxes: np.ndarray, values: np.ndarray, black: float) -> np.ndarray:
    sums = np.empty(len(boxes))
    for box in range(len(boxes)):
        total = 0.0
        for row in range(boxes[box, 0], boxes[box, 1]):
            line = values[row, boxes[box, 2] : boxes[box, 3]]
            for column in range(uint64(len(line))):
                total += np.float64(line[column]) - black
        sums[box] = total
    return sums


@kernel
def _select_in_each(boxes: np.ndarray, values: np.ndarray, pixels: np.ndarray, own_cuts: np.ndarray) -> np.ndarray:
    counts = np.empty((len(boxes), 2), np.int64)
    for box in range(len(boxes)):
        selected, hits, cut, columns = 0, 0, own_cuts[box], slice(boxes[box, 2], boxes[box, 3])
        for row in range(boxes[box, 0], boxes[box, 1]):
            line, is_object = values[row, columns], pixels[row, columns]
            for column in range(uint64(len(line))):
                selected += line[column] >= cut
                hits += (line[column] >= cut) & is_object[column]
        counts[box, OBJECT], counts[box, BACKGROUND] = hits, selected - hits
    return counts


@kernel
def _select_in_one_sweep(
    boxes: np.ndarray, ranks: np.ndarray, ladder: np.ndarray, values: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """The same sweep as for histograms. Each column keeps a Fenwick tree of how many cuts its pixels reach.

    `ladder` holds the cuts in order from its second entry on, and its length is a power of two.
    """
    (height, width), highest = values.shape, ranks.max()
    reached = np.zeros(width, np.int64)
    so_far, counts = np.zeros((highest + 1, 2, width), np.int32), np.zeros((len(boxes), 2), np.int64)
    for row in range(height + 1):
        for box in range(len(boxes)):
            if row == boxes[box, 0] or row == boxes[box, 1]:
                node, sign = ranks[box], 1 if row == boxes[box, 1] else -1
                while node <= highest:
                    for side in range(2):
                        counts[box, side] += sign * so_far[node, side, boxes[box, 2] : boxes[box, 3]].sum()
                    node += node & -node
        if row == height:
            break
        line, step, reached[:] = values[row], len(ladder) // 2, 0
        while step:
            for place in range(uint64(width)):
                reached[place] += step * (ladder[uint64(reached[place] + step)] <= line[place])
            step //= 2
        for column in range(width):
            node = reached[column]
            while node:
                so_far[node, classes[row, column], column] += 1
                node &= node - 1
    return counts
