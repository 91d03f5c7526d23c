"""Measures of the object's outline: boundary F, mean boundary accuracy and boundary IoU."""

import math
from dataclasses import dataclass

import numpy as np

from salmark.regions.confusion import selected_pixels
from salmark.regions.extras.morphology import contour, dilated, least_in_square
from salmark.regions.extras.selections import levels, region, unscaled_above
from salmark.regions.mask import Mask, MaskPair
from salmark.regions.protocol import RegionProtocol
from salmark.regions.tally import ADAPTIVE

_BANDS = 5
# Just above level 128, so that 128/255 stays below it however it was rounded.
_MIDPOINT = 128.001 / 255
_RIM_SHARE = 0.02
_UNSCALED = RegionProtocol(scaling="none")


@dataclass(frozen=True)
class _Outline:
    """Finds a region's contour, and the pixels within a radius of it."""

    radius: int

    def __call__(self, mask: Mask) -> tuple[np.ndarray, np.ndarray]:
        return self.of(mask.pixels)

    def of(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        line = contour(pixels)
        return line, dilated(line, np.sqrt(self.radius**2 - np.arange(self.radius + 1) ** 2).astype(int))


def boundary_f(pair: MaskPair, tolerance: float) -> float:
    # 0.8% of a diagonal of 875 is 7, which floating point must not push up to 8.
    outline = _Outline(math.ceil(round(tolerance * math.hypot(*pair.mask.shape), 9)))
    true_line, near_truth = pair.mask.derived(outline)
    line, near_line = outline.of(region(pair, ADAPTIVE))
    if not (correct := np.count_nonzero(line & near_truth)):
        return 0.0
    precision = correct / np.count_nonzero(line)
    recall = np.count_nonzero(true_line & near_line) / np.count_nonzero(true_line)
    return float(2 * precision * recall / (precision + recall))


def mean_boundary_accuracy(pair: MaskPair) -> float:
    if pair.mask.share in (0, 1):
        return math.nan
    is_right = unscaled_above(pair, _MIDPOINT) == pair.mask.pixels
    return float(
        sum(np.count_nonzero(is_right & band) / max(1, area) for band, area in pair.mask.derived(_bands)) / _BANDS
    )


def _bands(mask: Mask) -> list[tuple[np.ndarray, int]]:
    radii = [1 + int((sum(mask.shape) / 300 - 1) / _BANDS * step) for step in range(_BANDS)]
    scored = True if mask.void is None else ~mask.void
    bands = {radius: _band(mask.pixels, radius) & scored for radius in set(radii)}
    return [(bands[radius], int(np.count_nonzero(bands[radius]))) for radius in radii]


def _band(pixels: np.ndarray, radius: int) -> np.ndarray:
    """The pixels whose disc holds both object and background."""
    offsets = np.arange(radius + 1)
    half_widths = np.rint(np.sqrt(radius**2 - offsets**2))
    half_heights = (half_widths >= offsets[:, None]).sum(axis=1) - 1
    return dilated(pixels, half_heights) & dilated(~pixels, half_heights)


def selected_rim_pixels(pair: MaskPair) -> np.ndarray:
    """The counts behind boundary IoU: the map's rim, thresholded against the mask's."""
    return selected_pixels(MaskPair(_rim(pair.derived(levels)), pair.mask.derived(_true_rim), _UNSCALED))


def _true_rim(mask: Mask) -> Mask:
    return Mask(_rim(mask.pixels.view(np.uint8)).view(bool))


def _rim(values: np.ndarray) -> np.ndarray:
    return values - least_in_square(values, max(1, round(_RIM_SHARE * math.hypot(*values.shape))))
