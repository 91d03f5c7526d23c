"""Cheng et al. (2011): each colour's contrast with the photo's colour histogram."""

import numpy as np

from salmark.models.classic.filters import binomial_blur
from salmark.models.classic.palette import palette_of
from salmark.models.scaling import min_max

SMOOTHED_SHARE = 1 / 4


def saliency(rgb: np.ndarray) -> np.ndarray:
    palette = palette_of(rgb)
    contrast = palette.distances @ (palette.counts / palette.counts.sum())
    nearest, weights = palette.smoothing_weights(SMOOTHED_SHARE)
    smoothed = (weights * contrast[nearest]).sum(axis=1)
    return min_max(binomial_blur(palette.paint(min_max(smoothed))))
