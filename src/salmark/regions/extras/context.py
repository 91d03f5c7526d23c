"""The context measure of Wang, Ji, Shao, Cheng and Fan (2025), and its variant for camouflage."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy import uint64

from salmark.jit import kernel, summing_kernel
from salmark.regions.extras.morphology import Box, object_box
from salmark.regions.mask import Mask, MaskPair
from salmark.regions.tally import SUM, tally

_ALPHA = 6.0
_CAMOUFLAGE_BETA_SQUARED = 1.2
_EPSILON = 2.0**-52
_PIXEL_VARIANCE = 1 / 12


class _Blur:
    """Blurs one box of an image, whose borders are mirrored, with the kernel's spectrum found once."""

    def __init__(self, weights: np.ndarray, box: Box, shape: tuple[int, int]) -> None:
        self.box = box
        starts = [side.start - length // 2 for side, length in zip(box, weights.shape, strict=True)]
        stops = [side.stop + length // 2 for side, length in zip(box, weights.shape, strict=True)]
        self._source = tuple(slice(max(0, start), stop) for start, stop in zip(starts, stops, strict=True))
        self._mirrored = [max(0, past) for axis in (0, 1) for past in (-starts[axis], stops[axis] - shape[axis])]
        self._size = [cv2.getOptimalDFTSize(stop - start) for start, stop in zip(starts, stops, strict=True)]
        self._spectrum = self._spectrum_of(weights, 0.0, math.prod(self._size))

    def __call__(self, values: np.ndarray, black: float = 0.0, span: float = 1.0) -> np.ndarray:
        """The blur of (values − black) / span, in float32."""
        top, bottom, left, right = self._mirrored
        window = cv2.copyMakeBorder(values[self._source], top, bottom, left, right, cv2.BORDER_REFLECT_101)
        spectrum = self._spectrum_of(window, black, span)
        cv2.mulSpectrums(spectrum, self._spectrum, 0, spectrum, conjB=True)
        height, width = (side.stop - side.start for side in self.box)
        return cv2.idft(spectrum, spectrum, cv2.DFT_REAL_OUTPUT)[:height, :width]

    def _spectrum_of(self, values: np.ndarray, black: float, span: float) -> np.ndarray:
        padded = np.zeros(self._size, np.float32)
        _scale_into(padded, values, black, span)
        return cv2.dft(padded, padded)


class _Context(NamedTuple):
    blur: _Blur
    """For the object's box."""
    surroundings: Box
    relevance: np.ndarray
    """The blurred mask in its surroundings, beyond which it is 0."""


def context(pair: MaskPair) -> float:
    if pair.mask.area == 0:
        return 0.0
    forward, coverage = pair.derived(_both_directions)
    return _combined(forward, float(coverage.mean(dtype=np.float64)), 1.0)


def camouflage_context(pair: MaskPair) -> float:
    from salmark.regions.extras.camouflage import camouflage_weights

    if pair.mask.area == 0:
        return 0.0
    forward, coverage = pair.derived(_both_directions)
    return _combined(forward, float(coverage @ pair.mask.derived(camouflage_weights)), _CAMOUFLAGE_BETA_SQUARED)


def _combined(forward: float, reverse: float, beta_squared: float) -> float:
    forward, reverse = min(max(forward, 0.0), 1.0), min(max(reverse, 0.0), 1.0)
    return (1 + beta_squared) * forward * reverse / (beta_squared * forward + reverse + _EPSILON)


def _both_directions(pair: MaskPair) -> tuple[float, np.ndarray]:
    """The share of the map that the blurred mask bears out, and how well each object pixel is covered."""
    blur, surroundings, relevance = pair.mask.derived(_context)
    span = pair.white - pair.black
    borne_out = _weighted_sum(pair.values, surroundings[0].start, surroundings[1].start, relevance, pair.black) / span
    blurred = blur(pair.values, pair.black, span)[pair.mask.pixels[blur.box]]
    forward = borne_out / (float(pair.derived(tally).moments[..., SUM].sum()) + _EPSILON)
    return forward, (1 - np.exp(-blurred)) / (1 - math.exp(-1))


def _context(mask: Mask) -> _Context:
    box, pixels = object_box(mask), mask.pixels.view(np.uint8)
    weights = _gaussian(pixels[box])
    surroundings = object_box(mask, (weights.shape[0] // 2, weights.shape[1] // 2))
    relevance = np.ascontiguousarray(_Blur(weights, surroundings, mask.shape)(pixels))
    return _Context(_Blur(weights, box, mask.shape), surroundings, relevance)


def _gaussian(pixels: np.ndarray) -> np.ndarray:
    """A kernel that leans and stretches as the object does, whose two variances sum to α²."""
    if pixels.size == 1:
        covariance, reaches = np.eye(2) / 4, [1, 1]
    else:
        moments = cv2.moments(pixels)
        covariance = np.array([[moments["mu02"], moments["mu11"]], [moments["mu11"], moments["mu20"]]])
        covariance *= _ALPHA**2 / covariance.trace()
        reaches = [round(3 * math.sqrt(variance)) for variance in covariance.diagonal()]
        if min(pixels.shape) == 1:
            # The kernel is one pixel thick, so any variance will do across it.
            covariance += np.diag(np.equal(pixels.shape, 1))
        elif np.linalg.det(covariance) < 1e-12 * covariance.diagonal().prod():
            # Points on a slanted line have no breadth, so give the kernel that of a pixel.
            covariance += _PIXEL_VARIANCE * np.eye(2)
    rows, columns = np.arange(-reaches[0], reaches[0] + 1)[:, None], np.arange(-reaches[1], reaches[1] + 1)
    inverse = np.linalg.inv(covariance)
    weights = np.exp(-(inverse[0, 0] * rows**2 + 2 * inverse[0, 1] * rows * columns + inverse[1, 1] * columns**2) / 2)
    # The far tails would be subnormal in float32, which is slow.
    return np.where(weights > 1e-15, weights / weights.sum(), 0.0)


@kernel
def _scale_into(target: np.ndarray, values: np.ndarray, black: float, span: float) -> None:
    for row in range(values.shape[0]):
        line, scaled = values[row], target[row]
        for column in range(uint64(len(line))):
            scaled[column] = (np.float64(line[column]) - black) * (1 / span)


@summing_kernel
def _weighted_sum(values: np.ndarray, top: int, left: int, weights: np.ndarray, black: float) -> float:
    total = 0.0
    for row in range(weights.shape[0]):
        line, factors = values[top + row, left:], weights[row]
        for column in range(uint64(len(factors))):
            total += (np.float64(line[column]) - black) * np.float64(factors[column])
    return total
