"""Growing and shrinking regions, in a time that hardly depends on by how much."""

import cv2
import numpy as np
from numpy import int16, uint64

from salmark.jit import kernel
from salmark.regions.mask import Mask

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
Box = tuple[slice, slice]


def object_box(mask: Mask, margins: tuple[int, int] = (0, 0)) -> Box:
    """The rows and columns of an object that is not empty, with margins as far as the image allows."""
    rows, starts, stops = mask.runs.T
    return (
        slice(max(0, int(rows[0]) - margins[0]), min(mask.shape[0], int(rows[-1]) + 1 + margins[0])),
        slice(max(0, int(starts.min()) - margins[1]), min(mask.shape[1], int(stops.max()) + margins[1])),
    )


def contour(pixels: np.ndarray, *, with_frame: bool = False) -> np.ndarray:
    """The pixels of a region that share a side with a pixel outside it, or if asked with the image's frame."""
    inner = cv2.erode(pixels.view(np.uint8), CROSS, borderType=cv2.BORDER_CONSTANT, borderValue=[int(not with_frame)])
    return pixels > inner.view(bool)


def components(pixels: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of labels, and each pixel's: 0 outside the region, and one for each 8-connected part of it."""
    return cv2.connectedComponents(pixels.view(np.uint8), connectivity=8)


def dilated(pixels: np.ndarray, half_heights: np.ndarray) -> np.ndarray:
    """Dilate by a shape that reaches `half_heights[dx]` up and down at ±dx. They must not rise with dx."""
    heights = np.minimum(half_heights + 1, np.iinfo(int16).max).astype(int16)
    reach, covered = np.zeros(pixels.shape, int16), np.empty(pixels.shape, bool)
    _heights_along_rows(Mask(pixels).runs, heights, reach)
    _spread_along_columns(reach, np.zeros(pixels.shape[1], int16), covered)
    return covered


def least_in_square(values: np.ndarray, radius: int) -> np.ndarray:
    """The minimum over a square of side 2·radius + 1, with zeros outside the image."""
    least, side = np.zeros_like(values), 2 * radius + 1
    if side <= min(values.shape):
        inner, covered = values, 1
        while covered < side:
            step = min(covered, side - covered)
            inner = np.minimum(inner[step:], inner[:-step])
            inner = np.minimum(inner[:, step:], inner[:, :-step])
            covered += step
        least[radius:-radius, radius:-radius] = inner
    return least


@kernel
def _heights_along_rows(runs: np.ndarray, heights: np.ndarray, reach: np.ndarray) -> None:
    """How many rows each pixel covers, itself included, by grace of the nearest run in its row."""
    width = reach.shape[1]
    for index in range(len(runs)):
        row, start, stop = runs[index, 0], runs[index, 1], runs[index, 2]
        line = reach[row]
        before = start - runs[index - 1, 2] if index > 0 and runs[index - 1, 0] == row else start
        after = runs[index + 1, 1] - stop if index + 1 < len(runs) and runs[index + 1, 0] == row else width - stop
        for column in range(uint64(start), uint64(stop)):
            line[column] = heights[0]
        for away in range(1, min(before + 1, len(heights))):
            line[start - away] = max(line[start - away], heights[away])
        for away in range(1, min(after + 1, len(heights))):
            line[stop - 1 + away] = heights[away]


@kernel
def _spread_along_columns(reach: np.ndarray, carried: np.ndarray, covered: np.ndarray) -> None:
    height, width = reach.shape
    for step in range(2 * height):
        row = step if step < height else 2 * height - 1 - step
        line, flags = reach[row], covered[row]
        for column in range(uint64(width)):
            carried[column] = line[column] = max(line[column], int16(carried[column] - int16(1)))
            flags[column] = carried[column] > 0
