"""Colour spaces. Results are float32 and planar: channel, row, column."""

import cv2
import numpy as np

_LEVELS = np.arange(256) / 255
LINEAR_LIGHT = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
"""The light that each 8-bit sRGB level stands for."""


def unit_planes(rgb: np.ndarray) -> list[np.ndarray]:
    """Red, green and blue in 0..1."""
    return [plane / np.float32(255) for plane in cv2.split(rgb)]


def broad_colours(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> list[np.ndarray]:
    """Itti's broadly tuned red, green, blue and yellow, of which only yellow is rectified."""
    yellow = np.maximum(np.minimum(red, green) - blue, 0)
    return [red - (green + blue) / 2, green - (red + blue) / 2, blue - (red + green) / 2, yellow]
