"""How well each pixel of an object is camouflaged: how closely patches of its surroundings can repaint it."""

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

from salmark.errors import SalmarkError
from salmark.jit import kernel
from salmark.regions.extras.morphology import object_box
from salmark.regions.extras.patches import SIDE, nearest_patches
from salmark.regions.mask import Mask

_STRIDE = 3
_RING = 20
_SHARPNESS = 8
_PIXELS_AT_ONCE = 8192


def camouflage_weights(mask: Mask) -> np.ndarray:
    """For each object pixel in reading order, 1 plus its degree of camouflage, scaled to sum to 1."""
    if mask.photo is None:
        raise SalmarkError("has no photo, which camouflage_context needs. Pass --images, or `image` with arrays.")
    # The window starts on the patches' grid, which starts at the image's corner.
    window = tuple(slice(side.start // _STRIDE * _STRIDE, side.stop) for side in object_box(mask, (_RING, _RING)))
    weights = 1 + _degrees(np.ascontiguousarray(mask.pixels[window]), np.ascontiguousarray(mask.photo[window]))
    return weights / weights.sum()


def _degrees(pixels: np.ndarray, photo: np.ndarray) -> np.ndarray:
    inside = pixels.view(np.uint8)
    targets = _corners_within(inside)
    sources = _corners_within(cv2.dilate(inside, np.ones((_RING, _RING), np.uint8)) - inside)
    degrees = np.zeros(np.count_nonzero(pixels))
    if len(targets) and len(sources):
        nearest = nearest_patches(cv2.cvtColor(photo, cv2.COLOR_RGB2LAB), targets, sources)
        colours = _repainted_and_real(photo, pixels, targets, sources[nearest], len(degrees))
        for start in range(0, len(degrees), _PIXELS_AT_ONCE):
            part = slice(start, start + _PIXELS_AT_ONCE)
            repainted, real = rgb2lab(colours[:, part] / np.float32(255))
            similarity = 1 - np.minimum(deltaE_ciede2000(repainted, real) / 100, 1)
            degrees[part] = np.expm1(_SHARPNESS * similarity) / np.expm1(_SHARPNESS)
    return degrees


def _corners_within(area: np.ndarray) -> np.ndarray:
    """The top left corners of the patches that lie wholly in an area."""
    patch = np.ones((SIDE, SIDE), np.uint8)
    fits = cv2.erode(area, patch, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    return np.column_stack(np.nonzero(fits[::_STRIDE, ::_STRIDE])) * _STRIDE


@kernel
def _repainted_and_real(
    photo: np.ndarray, pixels: np.ndarray, targets: np.ndarray, sources: np.ndarray, area: int
) -> np.ndarray:
    """Two colours for each object pixel: the mean of the patches laid over it, or black, and its own."""
    sums, layers = np.zeros(photo.shape, np.uint16), np.zeros(pixels.shape, np.uint8)
    for patch in range(len(targets)):
        for down in range(SIDE):
            row, source_row = targets[patch, 0] + down, sources[patch, 0] + down
            for across in range(SIDE):
                column, source_column = targets[patch, 1] + across, sources[patch, 1] + across
                layers[row, column] += 1
                for channel in range(3):
                    sums[row, column, channel] += photo[source_row, source_column, channel]
    colours, count = np.empty((2, area, 3), np.uint8), 0
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            if pixels[row, column]:
                for channel in range(3):
                    colours[0, count, channel] = np.rint(sums[row, column, channel] / max(1, layers[row, column]))
                    colours[1, count, channel] = photo[row, column, channel]
                count += 1
    return colours
