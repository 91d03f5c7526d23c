"""Harel, Koch and Perona (2006): where a random walk between dissimilar places spends its time."""

from collections.abc import Iterator

import cv2
import numpy as np

from salmark.jit import summing_kernel
from salmark.models.classic.colour import LINEAR_LIGHT, unit_planes
from salmark.models.classic.filters import ORIENTATIONS, blur, gabor_pair, pyramid, responses
from salmark.models.scaling import (
    ROUNDING_NOISE,
    min_max,
    resize,
    scaled_size,
    with_short_side_at_least,
    within_working_size,
)

FIRST_LEVEL, LAST_LEVEL = 2, 4
GRID_SIDE = 32
WALK_SIGMA = 0.15
EXPONENT = 1.5
GABOR_RADIUS = 13
FADED_CELLS = 4
BLUR_SIGMA = 0.02 * GRID_SIDE

_LONG, _MEDIUM, _SHORT = np.array([[18.33, 44.60, 7.46], [4.10, 28.20, 6.66], [0.021, 0.103, 1.053]])
_GREY_LONG, _GREY_MEDIUM, _GREY_SHORT = 34.92, 19.31, 0.586
_LUMINANCE = (_LONG + _MEDIUM) / (_GREY_LONG + _GREY_MEDIUM)
_TO_DKL = np.array([_LUMINANCE, _LONG / _GREY_LONG - _MEDIUM / _GREY_MEDIUM, _SHORT / _GREY_SHORT - _LUMINANCE])


def saliency(rgb: np.ndarray) -> np.ndarray:
    rgb = with_short_side_at_least(within_working_size(rgb), 128)
    grid = scaled_size(rgb, GRID_SIDE / max(rgb.shape[:2]))
    features = np.array([resize(feature, grid) for feature in _features(rgb)])
    master = min_max(_faded((activations(features) ** EXPONENT).sum(axis=0), FADED_CELLS), noise=0)
    return min_max(blur(master, BLUR_SIGMA, window=5))


def activations(features: np.ndarray) -> np.ndarray:
    """The stationary distribution of each feature map's Markov chain, or zeros for a flat map.

    The chain's weights are symmetric, so a node's share of the total weight is exactly that distribution.
    """
    _, height, width = features.shape
    sigma = WALK_SIGMA * (height + width) / 2
    nearness = np.kron(_nearness(height, sigma), _nearness(width, sigma))
    nodes = features.reshape(len(features), -1)
    weights = np.zeros_like(nodes)
    for values, node_weights in zip(nodes, weights, strict=True):
        if np.ptp(values) > ROUNDING_NOISE:
            _sum_edges(values, nearness, node_weights)
            node_weights /= node_weights.sum()
    return weights.reshape(features.shape)


def _nearness(length: int, sigma: float) -> np.ndarray:
    cells = np.arange(length, dtype=np.float32)
    return np.exp(-(((cells[:, np.newaxis] - cells) / sigma) ** 2) / 2)


@summing_kernel
def _sum_edges(values: np.ndarray, nearness: np.ndarray, node_weights: np.ndarray) -> None:
    for node in range(values.size):
        total = np.float32(0)
        for other in range(values.size):
            total += abs(values[node] - values[other]) * nearness[node, other]
        node_weights[node] = total


def _features(rgb: np.ndarray) -> Iterator[np.ndarray]:
    """Intensity, four orientations and the three DKL colour axes, each at three scales."""
    red, green, blue = unit_planes(rgb)
    for intensity in pyramid(np.maximum(np.maximum(red, green), blue), LAST_LEVEL)[FIRST_LEVEL:]:
        yield intensity
        for angle in ORIENTATIONS:
            pair = gabor_pair(angle, period=np.pi, across=2, along=4, radius=GABOR_RADIUS)
            even, odd = responses(intensity, pair)
            yield _faded(np.abs(even) + np.abs(odd), GABOR_RADIUS)
    for axis in cv2.split(cv2.transform(cv2.LUT(rgb, LINEAR_LIGHT), _TO_DKL)):
        yield from pyramid(axis, LAST_LEVEL)[FIRST_LEVEL:]


def _faded(plane: np.ndarray, border: int) -> np.ndarray:
    return plane * np.outer(*(_ramp(side, min(border, side // 2)) for side in plane.shape))


def _ramp(length: int, border: int) -> np.ndarray:
    rising = np.minimum(np.arange(1, length + 1, dtype=np.float32) / (border + 1), 1)
    return rising * rising[::-1]
