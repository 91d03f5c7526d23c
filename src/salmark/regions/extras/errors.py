"""The kinds of error of Bernhard et al. (2024): at the boundary, in an object's extent, or of a whole object."""

import math

import cv2
import numpy as np

from salmark.regions.extras.morphology import components, dilated
from salmark.regions.extras.selections import region
from salmark.regions.mask import MaskPair
from salmark.regions.tally import BINARY

_WIDTH_SHARE = 0.01
_SQUARE = np.ones((3, 3), np.uint8)


def kinds_of_error(pair: MaskPair, width: int | None = None) -> np.ndarray:
    """H×W uint8: 0 for a right pixel at p > 0.5, and otherwise 1 to 6 in the order of the set `errors`.

    `width` is that of the boundary, in pixels. By default it is 1% of the diagonal.
    """
    width = round(_WIDTH_SHARE * math.hypot(*pair.mask.shape)) if width is None else width
    disc = np.sqrt(width * (width + 1) - np.arange(width + 1) ** 2).astype(int)
    selected, true = region(pair, BINARY), pair.mask.pixels
    hits, rejections = selected & true, ~(selected | true)
    near_both = dilated(hits, disc) & dilated(rejections, disc)
    neighbours = [cv2.dilate(right.view(np.uint8), _SQUARE).view(bool) for right in (hits, rejections)]
    kinds = np.zeros(true.shape, np.uint8)
    # A void band along the outline must not cut a spill off from its object.
    bridged = selected if pair.mask.void is None else selected | pair.mask.void
    for first, wrong, whole in ((1, selected > true, bridged), (4, true > selected, true)):
        candidates = wrong & dilated(wrong & near_both, disc)
        kinds[wrong] = first + 2
        kinds[wrong] -= _meets(whole, [hits], at=wrong)
        kinds[candidates] -= _meets(candidates, neighbours, at=candidates)
    return kinds


def error_counts(pair: MaskPair) -> np.ndarray:
    """The pixels of the union, and then those of each kind of error."""
    kinds = kinds_of_error(pair)
    counts = [np.count_nonzero(kinds == kind) for kind in range(1, 7)]
    return np.array([pair.mask.area + sum(counts[:3]), *counts], np.uint32)


def _meets(pixels: np.ndarray, others: list[np.ndarray], at: np.ndarray) -> np.ndarray:
    """For each pixel of `at`, whether its component of `pixels` overlaps every one of the others."""
    count, labels = components(pixels)
    overlaps = [np.bincount(labels[pixels & other], minlength=count) for other in others]
    return np.all(overlaps, axis=0)[labels[at]]
