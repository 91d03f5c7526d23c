"""A Gaussian at the centre, which ignores the photo: the floor that a model has to beat."""

import numpy as np

from salmark.models.scaling import min_max

SIGMA = 0.25


def saliency(rgb: np.ndarray) -> np.ndarray:
    return min_max(np.outer(*(_bell(side) for side in rgb.shape[:2])))


def _bell(length: int) -> np.ndarray:
    offsets = (np.arange(length, dtype=np.float32) - (length - 1) / 2) / length
    return np.exp(-((offsets / SIGMA) ** 2) / 2)
