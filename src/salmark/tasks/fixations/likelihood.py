"""Bits per fixation: of a model, of the baseline and of the gold standard (Kümmerer, Wallis and Bethge 2015)."""

import math
from typing import TYPE_CHECKING

import numpy as np

from salmark.core.measure import Pooling
from salmark.tasks.fixations import distributions
from salmark.tasks.fixations.crowd import Points
from salmark.tasks.fixations.options import FixationProtocol
from salmark.tasks.fixations.pair import FixationPair
from salmark.tasks.fixations.products import Band, blur_of

if TYPE_CHECKING:
    from salmark.tasks.fixations.gaze import Gaze

_CENTER_BIAS_FLOOR = 1e-20
"""pysaliency's, counted in fixations that are spread over the image."""
_RULED_OUT = math.log2(_CENTER_BIAS_FLOOR) + 1
_GOLD_UNIFORM_SHARE, _GOLD_BASELINE_SHARE = 0.01, 0.1
# Beyond so many σ, a kernel is nothing beside the uniform share.
_GOLD_REACH = 8


def log_likelihood(pair: FixationPair) -> float:
    return float(pair.derived(_bits).mean())


def info_gain(pair: FixationPair) -> np.ndarray:
    """A log density is compared with the exact baseline. An ordinary map and its baseline get a uniform share."""
    gaze = pair.gaze
    if pair.log_density is not None:
        return info_gain_of(log_likelihood(pair), gaze)
    return np.array([log_likelihood(pair) - gaze.derived(_bits_of_baseline_map), 0])


def _bits_of_baseline_map(gaze: "Gaze") -> float:
    if gaze.baseline is None:
        return math.nan
    return float(distributions.baseline_bits(gaze.baseline, gaze.pixels, gaze.protocol).mean())


def info_gain_of(bits: float, gaze: "Gaze") -> np.ndarray:
    """The gain, and how many fixations the center bias rules out."""
    ruled_out = np.count_nonzero(gaze.derived(baseline_bits) < _RULED_OUT) if gaze.given_baseline is None else 0
    return np.array([_gain(bits, gaze), ruled_out])


def gains(pair: FixationPair) -> np.ndarray:
    return gains_of(log_likelihood(pair), pair.gaze)


def _gain(bits: float, gaze: "Gaze") -> float:
    return bits - float(gaze.derived(baseline_bits).mean())


def gains_of(bits: float, gaze: "Gaze") -> np.ndarray:
    """What these bits gain over the baseline, and what the gold standard gains. Neither counts without the other."""
    found = np.array([[_gain(bits, gaze)], [_gain(gaze.derived(gold_bits), gaze)]])
    return found if np.isfinite(found[1, 0]) else np.full_like(found, np.nan)


IN_BITS = (log_likelihood, info_gain, gains)


def explained(gains: np.ndarray, *_: object) -> np.ndarray:
    ours, gold = gains[:, 0], gains[:, 1]
    return np.where(np.isinf(ours), ours, ours / np.where(gold > 0, gold, np.nan))


def ratio_of_means(protocol: FixationProtocol) -> Pooling:
    return Pooling(lambda gains, *_: gains, explained)


def _bits(pair: FixationPair) -> np.ndarray:
    if pair.log_density is None:
        return distributions.map_bits(pair)
    return _above_uniform(pair.log_density.logarithms(pair.gaze.pixels), pair.gaze)


def _above_uniform(logarithms: np.ndarray, gaze: "Gaze") -> np.ndarray:
    return (logarithms + math.log(math.prod(gaze.shape))) / math.log(2)


def baseline_bits(gaze: "Gaze") -> np.ndarray:
    if gaze.log_baseline is not None:
        return _above_uniform(gaze.log_baseline.logarithms(gaze.pixels), gaze)
    if gaze.given_baseline is not None:
        return distributions.baseline_bits(gaze.given_baseline, gaze.pixels, gaze.protocol)
    return gaze.derived(center_bias_bits)


def center_bias_bits(gaze: "Gaze") -> np.ndarray:
    """The other images' fixations, counted by pixel and blurred, as in pysaliency. It is needed only where fixated."""
    if gaze.crowd is None:
        return np.full(len(gaze.pixels), np.nan)
    size = math.prod(gaze.shape)
    counts, (pixels, weights) = np.zeros(size, np.float32), gaze.crowd.pool(gaze.shape, distinct=False)
    np.add.at(counts, pixels, weights.astype(np.float32))
    own, own_counts = gaze.excluded(distinct=True)
    counts[own] -= own_counts
    total, blurred, places = gaze.crowd.count - own_counts.sum(), counts.reshape(gaze.shape), []
    for side, (lines, place) in zip(gaze.shape, _distinct_lines(gaze.pixels, gaze), strict=True):
        blurred = blur_of(side, gaze.protocol.center_bandwidth * side, is_mirrored=True).rows(lines).times(blurred)
        places.append(place)
    return np.log2((blurred[tuple(places)].astype(np.float64) * size + _CENTER_BIAS_FLOOR) / total)


def gold_bits(gaze: "Gaze") -> float:
    """The mean for each observer's fixations under a mixture of the others' kernels, the baseline and uniform."""
    if gaze.observers is None or len(np.unique(gaze.observers)) < 2:
        return math.nan
    pixels = gaze.points.pixels()
    baseline = 2 ** gaze.derived(baseline_bits)[gaze.pixels.searchsorted(pixels)]
    others = _others_kernels(gaze, gaze.observers) * math.prod(gaze.shape)
    kernel_share = 1 - _GOLD_UNIFORM_SHARE - _GOLD_BASELINE_SHARE
    bits = np.log2(kernel_share * others + _GOLD_UNIFORM_SHARE + _GOLD_BASELINE_SHARE * baseline)
    if gaze.protocol.repeats == "count":
        return float(bits.mean())
    pixel = gaze.pixels.searchsorted(pixels)
    return float((np.bincount(pixel, bits) / np.bincount(pixel)).mean())


def _others_kernels(gaze: "Gaze", observers: np.ndarray) -> np.ndarray:
    """At each point, the density of the other observers. A kernel is a product of two lines, and so is its sum."""
    points: Points = gaze.points
    sigma = gaze.protocol.gold_bandwidth * max(gaze.shape)
    (rows, row_of), (columns, column_of) = _distinct_lines(points.pixels(), gaze)
    everyone, own, own_mass = np.zeros((len(columns), len(rows))), np.empty(len(observers)), np.empty(len(observers))
    mass = 0.0
    for person in np.unique(observers):
        chosen = np.flatnonzero(observers == person)
        down, across = _bells(points.y[chosen], gaze.shape[0], sigma), _bells(points.x[chosen], gaze.shape[1], sigma)
        part = Band.of(down[:, rows].T).times(across[:, columns])
        own[chosen] = part[column_of[chosen], row_of[chosen]]
        own_mass[chosen] = person_mass = (down.sum(axis=1) * across.sum(axis=1)).sum()
        everyone += part
        mass += person_mass
    return (everyone[column_of, row_of] - own).clip(0) / np.maximum(mass - own_mass, 1e-300)


def _bells(centres: np.ndarray, size: int, sigma: float) -> np.ndarray:
    """For each centre, a Gaussian at the middle of every pixel of a line."""
    squares = np.square((np.arange(size) + 0.5) / sigma - centres[:, None] / sigma)
    return np.exp(-0.5 * np.minimum(squares, _GOLD_REACH**2))


def _distinct_lines(pixels: np.ndarray, gaze: "Gaze") -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows that hold these pixels, with the one of each pixel; then the same for columns."""
    return [np.unique(places, return_inverse=True) for places in np.divmod(pixels, gaze.shape[1])]
