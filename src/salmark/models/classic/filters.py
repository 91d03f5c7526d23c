"""Blurs, pyramids and Gabor filters."""

from functools import cache

import cv2
import numpy as np

ORIENTATIONS = (0, 45, 90, 135)


def blur(plane: np.ndarray, sigma: float, window: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    return cv2.GaussianBlur(plane, (window, window), sigma, borderType=border)


def binomial_blur(plane: np.ndarray) -> np.ndarray:
    """The separable [1 2 1]/4 blur."""
    return cv2.GaussianBlur(plane, (3, 3), 0)


def pyramid(plane: np.ndarray, last_level: int) -> list[np.ndarray]:
    """Levels 0 to `last_level`, each half the size of the one before.

    The five-tap binomial blur and the mean of two neighbours make the kernel [1 5 10 10 5 1]/32.
    Unlike taking every other pixel, this keeps the levels centred on each other.
    """
    levels = [plane]
    for _ in range(last_level):
        height, width = levels[-1].shape
        smooth = cv2.GaussianBlur(levels[-1], (5, 5), 0, borderType=cv2.BORDER_REFLECT)
        levels.append(cv2.resize(smooth, (max(width // 2, 1), max(height // 2, 1))))
    return levels


@cache
def gabor_pair(degrees: int, *, period: float, across: float, along: float, radius: int) -> list[np.ndarray]:
    """Even and odd filters with zero mean and unit energy; `across` and `along` the stripes are sigmas."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    offset_across, offset_along = x * cosine + y * sine, y * cosine - x * sine
    envelope = np.exp(-((offset_across / across) ** 2 + (offset_along / along) ** 2) / 2)
    wave = envelope * np.exp(2j * np.pi * offset_across / period)
    wave -= wave.mean()
    return [(part / np.linalg.norm(part)).astype(np.float32) for part in (wave.real, wave.imag)]


def responses(plane: np.ndarray, filters: list[np.ndarray]) -> list[np.ndarray]:
    return [cv2.filter2D(plane, -1, weights, borderType=cv2.BORDER_REFLECT) for weights in filters]
