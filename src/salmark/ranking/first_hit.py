"""Whether a map peaks inside the largest object."""

import numpy as np

from salmark.core.measure import Measure, Quantity
from salmark.regions.mask import Mask, MaskPair


def _first_hit(pair: MaskPair) -> float:
    peak = pair.values == pair.values.max()
    return float(np.count_nonzero(peak & pair.mask.derived(_largest_object)) / np.count_nonzero(peak))


def _largest_object(mask: Mask) -> np.ndarray:
    """Objects of equal size all count as the largest."""
    import cv2

    labels = cv2.connectedComponents(mask.pixels.view(np.uint8), connectivity=8)[1]
    areas = np.bincount(labels[mask.pixels], minlength=1)
    return mask.pixels & (areas == areas.max())[labels]


FIRST_HIT = Measure(
    "first_hit",
    "first hit",
    "higher",
    (0, 1),
    "the chance that the map's highest pixel, drawn by lot among equals, lies in the largest object",
    "",
    "Looks at the peak alone.",
    Quantity(_first_hit, needs=("object",)),
    effort=0.3,
)
