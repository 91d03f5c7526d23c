"""The bounding boxes of a mask's parts, and histograms within them."""

import cv2
import numpy as np
from numpy import uint64

from salmark.jit import kernel
from salmark.regions.extras.morphology import object_box
from salmark.regions.mask import Mask

_LEAST_AREA = 50
_MOST_OVERLAP = 4
_LEAST_TALL = 64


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
    # The boxes of rings or slanted stripes cover the image many times over.
    is_swept = (boxes[:, 1] - boxes[:, 0] >= _LEAST_TALL) & (areas_of(boxes).sum() > _MOST_OVERLAP * grey.size)
    _count_each(boxes, np.flatnonzero(~is_swept), grey, classes, histograms)
    if is_swept.any():
        _count_in_one_sweep(boxes, np.flatnonzero(is_swept), grey, classes, histograms)
    return histograms.reshape(-1, 2, 256)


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
