"""Hou and Zhang (2007): what is left of the log spectrum once its smooth trend is taken away."""

import cv2
import numpy as np

from salmark.models.classic.filters import blur
from salmark.models.scaling import ROUNDING_NOISE, min_max, resize, scaled_size

WIDTH = 64
# Drawings have exact zeros in their spectra, whose logarithms would swamp the neighbouring frequencies.
# Photos seldom go this low.
LOWEST_AMPLITUDE = 0.02


def saliency(rgb: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) / np.float32(255)
    small = resize(grey, scaled_size(grey, WIDTH / grey.shape[1]))
    if np.ptp(small) <= ROUNDING_NOISE:
        return np.zeros_like(small)
    spectrum = np.fft.fft2(small)
    log_amplitude = np.log(np.maximum(np.abs(spectrum), LOWEST_AMPLITUDE))
    trend = cv2.blur(log_amplitude, (3, 3), borderType=cv2.BORDER_REPLICATE)
    energy = np.abs(np.fft.ifft2(spectrum * np.exp(-trend), norm="ortho")) ** 2
    return min_max(blur(energy, sigma=2.5, window=11, border=cv2.BORDER_CONSTANT))
