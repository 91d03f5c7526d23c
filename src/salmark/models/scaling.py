"""Scaling of sizes and of values. A size is (height, width) throughout."""

import math

import cv2
import numpy as np

# Float32 filters leave ripples of about 1e-7 on a flat picture, and one 8-bit level is 4e-3.
ROUNDING_NOISE = 1e-5
# Keeps a strip such as 1×5000 from growing to millions of pixels when its short side is enlarged.
LONGEST_ENLARGED_SIDE = 2048
MOST_WORKING_PIXELS = 4_200_000


def min_max(values: np.ndarray, noise: float = ROUNDING_NOISE) -> np.ndarray:
    """Stretch to 0..1 as float32. Values that span no more than `noise` are flat and give zeros."""
    low = values.min()
    span = values.max() - low
    if span <= noise:
        return np.zeros(values.shape, np.float32)
    stretched = values - low
    stretched /= span
    return stretched.astype(np.float32, copy=False)


def resize(picture: np.ndarray, size: tuple[int, ...], enlarging: int = cv2.INTER_CUBIC) -> np.ndarray:
    """Resize, averaging over areas when shrinking so that fine texture does not alias."""
    height, width = size
    if picture.shape[:2] == (height, width):
        return picture
    shrinking = height <= picture.shape[0] and width <= picture.shape[1]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinking else enlarging)


def scaled_size(picture: np.ndarray, factor: float) -> tuple[int, ...]:
    return tuple(min(max(round(side * factor), 1), max(side, LONGEST_ENLARGED_SIDE)) for side in picture.shape[:2])


def with_short_side_at_least(picture: np.ndarray, length: int) -> np.ndarray:
    return resize(picture, scaled_size(picture, max(length / min(picture.shape[:2]), 1)))


def within_working_size(picture: np.ndarray) -> np.ndarray:
    """Shrink a photo on which a costly model would take gigabytes of memory."""
    factor = math.sqrt(MOST_WORKING_PIXELS / math.prod(picture.shape[:2]))
    return resize(picture, scaled_size(picture, min(factor, 1)))
