"""The human correction effort of Qin et al. (2022): the clicks that it would take to mend a map."""

import cv2
import numpy as np

from salmark.jit import kernel
from salmark.regions.extras.morphology import CROSS, object_box
from salmark.regions.extras.selections import region
from salmark.regions.extras.skeleton import skeleton
from salmark.regions.mask import Mask, MaskPair
from salmark.regions.tally import BINARY

_RELAXATION_STEPS = 5
_POLYGON_TOLERANCE = 2.0


def correction_effort(pair: MaskPair) -> float:
    selected, truth = region(pair, BINARY), pair.mask.pixels
    core = cv2.erode((selected | truth).view(np.uint8), CROSS, iterations=_RELAXATION_STEPS).view(bool)
    excess = _relaxed(selected, ~truth, core)
    missed = _relaxed(truth, ~selected, core) | (pair.mask.derived(_skeleton) > selected)
    kept = (selected & truth) | missed
    return _clicks(excess, kept) + _clicks(missed, ~(kept | excess))


def _skeleton(mask: Mask) -> np.ndarray:
    lines = np.zeros(mask.shape, bool)
    if mask.area:
        box = object_box(mask)
        lines[box] = skeleton(mask.pixels[box])
    return lines


def _relaxed(present: np.ndarray, absent: np.ndarray, core: np.ndarray) -> np.ndarray:
    """The errors that reach the core, and so are more than a sliver along the outline."""
    errors = present & absent & core
    for _ in range(_RELAXATION_STEPS):
        errors = _grown(errors)
        errors &= absent
    return errors & present


def _grown(pixels: np.ndarray) -> np.ndarray:
    return cv2.dilate(pixels.view(np.uint8), CROSS).view(bool)


def _clicks(errors: np.ndarray, beside: np.ndarray) -> int:
    """A polygon for each stretch of border that touches `beside`, and one click for each part that has none."""
    borders, hierarchy = cv2.findContours(errors.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not borders:
        return 0
    ends = np.cumsum([len(border) for border in borders])
    points, stretches, lone_parts = _stretches(np.concatenate(borders)[:, 0], ends, hierarchy[0, :, 3], _grown(beside))
    lengths = stretches[:, 1] - stretches[:, 0]
    vertices = sum(
        len(cv2.approxPolyDP(points[start:stop], _POLYGON_TOLERANCE, False))
        for start, stop in stretches[lengths > 2].tolist()
    )
    return lone_parts + vertices + int(lengths[lengths <= 2].sum())


@kernel
def _stretches(borders: np.ndarray, ends: np.ndarray, parents: np.ndarray, is_open: np.ndarray) -> tuple:
    """Walk the borders and take each open pixel once.

    Returns the points taken, the start and stop of each stretch among them, and how many parts gave none.
    """
    points = np.empty((2 * len(borders), 2), np.int32)
    stretches = np.empty((len(borders), 2), np.int64)
    is_lone = parents < 0
    taken = count = 0
    for border in range(len(ends)):
        first, is_running = count, False
        for index in range(ends[border - 1] if border else 0, ends[border]):
            column, row = borders[index, 0], borders[index, 1]
            if is_open[row, column]:
                if not is_running:
                    stretches[count, 0] = taken
                    count += 1
                points[taken, 0], points[taken, 1] = column, row
                taken += 1
                stretches[count - 1, 1] = taken
            is_running, is_open[row, column] = is_open[row, column], False
        if count > first:
            is_lone[border if parents[border] < 0 else parents[border]] = False
        if count > first + 1:
            start, stop = stretches[first, 0], stretches[first, 1]
            if max(abs(points[start, 0] - points[taken - 1, 0]), abs(points[start, 1] - points[taken - 1, 1])) == 1:
                # The walk began inside a stretch. The published measure joins its two halves with one reversed.
                for index in range(stop - 1, start - 1, -1):
                    points[taken, 0], points[taken, 1] = points[index, 0], points[index, 1]
                    taken += 1
                stretches[count - 1, 1], stretches[first, 1] = taken, start
    return points, stretches[:count], np.count_nonzero(is_lone)
