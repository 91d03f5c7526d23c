"""Perazzi et al. (2012): superpixels whose colour is both rare nearby and found in only one place."""

import math

import numpy as np

from salmark.jit import summing_kernel
from salmark.models.classic.lab import lab_planes
from salmark.models.classic.palette import squared_distances
from salmark.models.classic.segmentation import region_means, superpixels
from salmark.models.scaling import min_max, within_working_size

SUPERPIXELS = 400
POSITION_SIGMA = 0.25
COLOUR_SIGMA = 20
DISTRIBUTION_WEIGHT = 3
PIXEL_SIGMA = 30
LEVEL_SIGMA = 30
REACH_IN_SIGMAS = 2.5
LOWEST_MEAN = 0.1
MOST_BRIGHTENINGS = 20


def saliency(rgb: np.ndarray) -> np.ndarray:
    rgb = within_working_size(rgb)
    lab = lab_planes(rgb)
    labels = superpixels(lab, count=SUPERPIXELS, compactness=20, iterations=5)
    y, x = np.ogrid[: labels.shape[0], : labels.shape[1]]
    means = region_means(labels, [*lab, y, x, *rgb.transpose(2, 0, 1)]).astype(np.float32)
    scores = element_saliency(colours=means[:3], positions=means[3:5] / max(labels.shape))
    return _brightened(min_max(per_pixel(scores, np.bincount(labels.reshape(-1)), means[3:], rgb)))


def element_saliency(*, colours: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Uniqueness, damped by how widely the colour is distributed. Each column is a superpixel."""
    colour_distances = squared_distances(colours, colours)
    nearness = np.exp(squared_distances(positions, positions) / (-2 * POSITION_SIGMA**2))
    uniqueness = (colour_distances * nearness).sum(axis=1)
    likeness = np.exp(colour_distances / (-2 * COLOUR_SIGMA**2))
    likeness /= likeness.sum(axis=0)
    distribution = (np.square(positions) @ likeness - np.square(positions @ likeness)).sum(axis=0)
    return min_max(uniqueness) * np.exp(-DISTRIBUTION_WEIGHT * min_max(distribution))


def per_pixel(scores: np.ndarray, areas: np.ndarray, elements: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Give each pixel the mean score of the superpixels that are near it in position and in RGB."""
    pixel_sigma = max(PIXEL_SIGMA, math.sqrt(areas.mean()), max(rgb.shape[:2]) / len(areas))
    planes = np.ascontiguousarray(rgb.transpose(2, 0, 1), np.float32)
    weighted = np.zeros(rgb.shape[:2], np.float32)
    total = np.full_like(weighted, 1e-30)
    _spread(scores, areas.astype(np.float32), elements, planes, pixel_sigma, weighted, total)
    return weighted / total


@summing_kernel
def _gaussian(squared_sigmas: np.float32) -> np.float32:
    """exp(-x/2) as the 32nd power of a short series, which vectorises as a library call does not."""
    # The cap keeps clear of subnormal numbers, which are slow.
    step = min(squared_sigmas, np.float32(120)) * np.float32(1 / 64)
    one = np.float32(1)
    return one / (one + step * (one + step * (np.float32(1 / 2) + step * np.float32(1 / 6)))) ** 32


@summing_kernel
def _spread(
    scores: np.ndarray,
    areas: np.ndarray,
    elements: np.ndarray,
    planes: np.ndarray,
    pixel_sigma: float,
    weighted: np.ndarray,
    total: np.ndarray,
) -> None:
    height, width = total.shape
    reach = int(REACH_IN_SIGMAS * pixel_sigma)
    per_step, per_level = np.float32(1 / pixel_sigma**2), np.float32(1 / LEVEL_SIGMA**2)
    for label in range(scores.size):
        row, column, score, area = elements[0, label], elements[1, label], scores[label], areas[label]
        red, green, blue = elements[2, label], elements[3, label], elements[4, label]
        left, right = max(int(column) - reach, 0), min(int(column) + reach + 1, width)
        for y in range(max(int(row) - reach, 0), min(int(row) + reach + 1, height)):
            for x in range(np.uint64(left), np.uint64(right)):
                apart = (np.float32(y) - row) ** 2 + (np.float32(np.int32(x)) - column) ** 2
                unlike = (planes[0, y, x] - red) ** 2 + (planes[1, y, x] - green) ** 2 + (planes[2, y, x] - blue) ** 2
                weight = area * _gaussian(apart * per_step + unlike * per_level)
                weighted[y, x] += weight * score
                total[y, x] += weight


def _brightened(saliency: np.ndarray) -> np.ndarray:
    for _ in range(MOST_BRIGHTENINGS):
        mean = saliency.mean()
        if not 0 < mean < LOWEST_MEAN * 0.999:
            break
        saliency = np.minimum(saliency * (LOWEST_MEAN / mean), 1)
    return saliency
