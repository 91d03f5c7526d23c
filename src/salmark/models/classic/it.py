"""Itti, Koch and Niebur (1998): centre-surround contrast of intensity, colour and orientation."""

import cv2
import numpy as np

from salmark.models.classic.colour import broad_colours, unit_planes
from salmark.models.classic.filters import ORIENTATIONS, gabor_pair, pyramid, responses
from salmark.models.scaling import min_max, resize, with_short_side_at_least, within_working_size

CENTRE_LEVELS = (2, 3, 4)
SURROUND_STEPS = (3, 4)
MAP_LEVEL = 4
LAST_LEVEL = 8
LOWEST_PEAK = 0.1


def saliency(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = unit_planes(with_short_side_at_least(within_working_size(rgb), 2**LAST_LEVEL))
    intensity = (red + green + blue) / 3
    # Hue is not seen in the dark.
    gain = np.divide(1, intensity, out=np.zeros_like(intensity), where=intensity > intensity.max() / 10)
    red, green, blue, yellow = (np.maximum(colour * gain, 0) for colour in broad_colours(red, green, blue))

    intensities = _levels(intensity)
    colour = np.add(_contrast(_levels(red - green)), _contrast(_levels(blue - yellow)))
    orientation = [normalised(_contrast(_gabor_levels(intensities, angle))) for angle in ORIENTATIONS]
    conspicuities = [_contrast(intensities), colour, np.sum(orientation, axis=0)]
    return min_max(np.mean([normalised(conspicuity) for conspicuity in conspicuities], axis=0))


def normalised(feature: np.ndarray) -> np.ndarray:
    """The paper's N: a map with one outstanding peak keeps its height, and one with many alike sinks."""
    scaled = min_max(feature)
    at_peak = (scaled == cv2.dilate(scaled, np.ones((3, 3), np.uint8))) & (scaled >= LOWEST_PEAK)
    # A plateau is one peak.
    count, labels = cv2.connectedComponents(at_peak.view(np.uint8))
    heights = np.zeros(count)
    heights[labels[at_peak]] = scaled[at_peak]
    other_peaks = count - 2
    mean_of_others = float(heights.sum() - 1) / other_peaks if other_peaks > 0 else 0
    return scaled * (1 - mean_of_others) ** 2


def _levels(plane: np.ndarray) -> dict[int, np.ndarray]:
    return dict(list(enumerate(pyramid(plane, LAST_LEVEL)))[CENTRE_LEVELS[0] :])


def _gabor_levels(intensities: dict[int, np.ndarray], angle: int) -> dict[int, np.ndarray]:
    pair = gabor_pair(angle, period=np.pi, across=2, along=4, radius=13)
    return {level: np.hypot(*responses(plane, pair)) for level, plane in intensities.items()}


def _contrast(levels: dict[int, np.ndarray]) -> np.ndarray:
    """The sum of one feature's six normalised centre-surround maps."""
    total = np.zeros_like(levels[MAP_LEVEL])
    for level in CENTRE_LEVELS:
        centre = levels[level]
        for step in SURROUND_STEPS:
            surround = resize(levels[level + step], centre.shape, cv2.INTER_LINEAR)
            total += resize(normalised(np.abs(centre - surround)), total.shape)
    return total
