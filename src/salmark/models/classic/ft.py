"""Achanta et al. (2009): each pixel's distance from the photo's mean colour."""

import cv2
import numpy as np

from salmark.models.classic.filters import binomial_blur
from salmark.models.classic.lab import lab_planes
from salmark.models.scaling import min_max


def saliency(rgb: np.ndarray) -> np.ndarray:
    squared_distance = np.zeros(rgb.shape[:2], np.float32)
    for plane in lab_planes(rgb):
        plane -= cv2.mean(plane)[0]
        cv2.accumulateSquare(binomial_blur(plane), squared_distance)
    return min_max(squared_distance)
