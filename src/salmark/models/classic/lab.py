"""CIELAB, apart from the other colour spaces so that models which need no Numba do not import it."""

import numpy as np

from salmark.jit import kernel
from salmark.models.classic.colour import LINEAR_LIGHT

_TO_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_TO_SHARE_OF_WHITE = (_TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)


def lab_planes(rgb: np.ndarray) -> np.ndarray:
    """CIELAB under D65, with L in 0..100. OpenCV's conversion is slower and interpolates in a table."""
    planes = np.empty((3, *rgb.shape[:2]), np.float32)
    _fill_lab(rgb.reshape(-1), LINEAR_LIGHT, _TO_SHARE_OF_WHITE, *planes.reshape(3, -1))
    return planes


@kernel
def _compressed(share: np.float32) -> np.float32:
    """CIELAB's cube root, by one step of Halley's method, which vectorises as a library call does not."""
    fourth_root = np.sqrt(np.sqrt(share))
    guess = fourth_root * (np.float32(0.56) + np.float32(0.46) * fourth_root)
    cube = guess * guess * guess
    root = guess * (cube + share + share) / (cube + cube + share)
    return root if share > np.float32(0.008856) else np.float32(7.787) * share + np.float32(16 / 116)


@kernel
def _fill_lab(
    levels: np.ndarray,
    light: np.ndarray,
    matrix: np.ndarray,
    lightness: np.ndarray,
    green_red: np.ndarray,
    blue_yellow: np.ndarray,
) -> None:
    # The look-ups have a loop of their own so that the arithmetic can run eight pixels at a time.
    for pixel in range(lightness.size):
        lightness[pixel] = light[levels[3 * pixel]]
        green_red[pixel] = light[levels[3 * pixel + 1]]
        blue_yellow[pixel] = light[levels[3 * pixel + 2]]
    for pixel in range(lightness.size):
        red, green, blue = lightness[pixel], green_red[pixel], blue_yellow[pixel]
        x = _compressed(matrix[0, 0] * red + matrix[0, 1] * green + matrix[0, 2] * blue)
        y = _compressed(matrix[1, 0] * red + matrix[1, 1] * green + matrix[1, 2] * blue)
        z = _compressed(matrix[2, 0] * red + matrix[2, 1] * green + matrix[2, 2] * blue)
        lightness[pixel] = np.float32(116) * y - np.float32(16)
        green_red[pixel] = np.float32(500) * (x - y)
        blue_yellow[pixel] = np.float32(200) * (y - z)
