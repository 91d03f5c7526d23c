"""Perazzi et al. (2012): superpixels whose colour is both rare nearby and found in only one place."""

import math
from itertools import product

import numpy as np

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
    return _brightened(min_max(_per_pixel(scores, np.bincount(labels.reshape(-1)), means[3:], rgb)))


def element_saliency(*, colours: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Uniqueness, damped by how widely the colour is distributed. Each column is a superpixel."""
    colour_distances = squared_distances(colours, colours)
    nearness = _gaussian(squared_distances(positions, positions) / POSITION_SIGMA**2)
    uniqueness = (colour_distances * nearness).sum(axis=1)
    likeness = _gaussian(colour_distances / COLOUR_SIGMA**2)
    likeness /= likeness.sum(axis=0)
    distribution = (np.square(positions) @ likeness - np.square(positions @ likeness)).sum(axis=0)
    return min_max(uniqueness) * np.exp(-DISTRIBUTION_WEIGHT * min_max(distribution))


def _gaussian(squared_sigmas: np.ndarray) -> np.ndarray:
    # The cap keeps sums of weights above zero, and clear of subnormal numbers, which are slow.
    return np.exp(np.minimum(squared_sigmas, 120) * np.float32(-0.5))


def _per_pixel(scores: np.ndarray, areas: np.ndarray, elements: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Give each pixel the mean score of the superpixels that are near it in position and in RGB."""
    height, width, _ = rgb.shape
    pixel_sigma = max(PIXEL_SIGMA, math.sqrt(areas.mean()), max(height, width) / len(areas))
    # A pixel's features are its position and colour in sigmas, 1, and their squared length, so that
    # one matrix product gives its squared distance from every superpixel.
    sigmas = np.array([pixel_sigma] * 2 + [LEVEL_SIGMA] * 3, np.float32)[:, np.newaxis]
    features = np.ones((7, height, width), np.float32)
    features[0], features[1] = np.ogrid[:height, :width]
    features[2:5] = rgb.transpose(2, 0, 1)
    features[:5] /= sigmas[..., np.newaxis]
    np.einsum("fyx,fyx->yx", features[:5], features[:5], out=features[6])
    scaled = elements / sigmas
    factors = np.vstack([-2 * scaled, np.square(scaled).sum(axis=0), np.ones_like(scores)]).T
    summands = np.array([scores * areas, areas], np.float32)

    result = np.empty((height, width), np.float32)
    side = round(pixel_sigma)
    for top, left in product(range(0, height, side), range(0, width, side)):
        block = np.s_[..., top : top + side, left : left + side]
        distance = np.hypot(elements[0] - (top + side / 2), elements[1] - (left + side / 2))
        near = distance <= distance.min() + REACH_IN_SIGMAS * pixel_sigma
        weighted, total = summands[:, near] @ _gaussian(factors[near] @ features[block].reshape(7, -1))
        result[block] = (weighted / total).reshape(result[block].shape)
    return result


def _brightened(saliency: np.ndarray) -> np.ndarray:
    for _ in range(MOST_BRIGHTENINGS):
        mean = saliency.mean()
        if not 0 < mean < LOWEST_MEAN * 0.999:
            break
        saliency = np.minimum(saliency * (LOWEST_MEAN / mean), 1)
    return saliency
