"""Measures of a thresholded map, as formulas over the four counts of its confusion matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from salmark.core.measure import Pooling
from salmark.jit import kernel
from salmark.regions.mask import MaskPair
from salmark.regions.protocol import RegionProtocol
from salmark.regions.tally import ADAPTIVE, BACKGROUND, BINARY, OBJECT, tally

_EPSILON = 2.0**-52
_TINY = 1e-300


class Confusion(NamedTuple):
    """Float arrays that broadcast to images × thresholds."""

    hits: np.ndarray
    false_alarms: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray


Formula = Callable[[Confusion, RegionProtocol], np.ndarray]


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and 0 where both are 0."""
    return part / (whole + _TINY)


def precision(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return ratio(counts.hits, counts.hits + counts.false_alarms)


def recall(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return ratio(counts.hits, counts.positives)


def f_measure(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return _f_beta(counts, protocol.beta_squared)


def dice(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return _f_beta(counts, 1.0)


def iou(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return ratio(counts.hits, counts.positives + counts.false_alarms)


def fpr(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return ratio(counts.false_alarms, counts.negatives)


def specificity(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return ratio(counts.negatives - counts.false_alarms, counts.negatives)


def reported_specificity(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return specificity(counts, protocol) * ((counts.hits > 0) | (protocol.specificity == "plain"))


def accuracy(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return (counts.hits + counts.negatives - counts.false_alarms) / (counts.positives + counts.negatives)


def ber(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return 1 - (recall(counts, protocol) + specificity(counts, protocol)) / 2


def kappa(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    hits, false_alarms, positives, negatives = counts
    selected = hits + false_alarms
    chance_errors = selected * negatives + (positives + negatives - selected) * positives
    return ratio(2 * (hits * negatives - false_alarms * positives), chance_errors)


def area_bias(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return (counts.hits + counts.false_alarms - counts.positives) / (counts.positives + counts.negatives)


def truth_area(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return counts.positives / (counts.positives + counts.negatives)


def false_alarm(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    return np.where(counts.positives == 0, fpr(counts, protocol), np.nan)


def e_measure(counts: Confusion, protocol: RegionProtocol) -> np.ndarray:
    scores = np.empty(counts.hits.shape)
    _enhanced_alignment(*[plane.ravel() for plane in (*counts, scores)], float(protocol.e_divisor == "n-1"))
    return scores


def _f_beta(counts: Confusion, beta_squared: float) -> np.ndarray:
    hits = counts.hits
    return ratio(hits + beta_squared * hits, hits + counts.false_alarms + beta_squared * counts.positives)


@kernel
def _enhanced_alignment(
    hits: np.ndarray,
    false_alarms: np.ndarray,
    positives: np.ndarray,
    negatives: np.ndarray,
    scores: np.ndarray,
    fewer: float,
) -> None:
    levels = len(scores) // len(positives)
    for image in range(len(positives)):
        inside, outside = positives[image], negatives[image]
        size = inside + outside
        mask_mean = inside / size
        for index in range(np.uint64(image * levels), np.uint64((image + 1) * levels)):
            hit, false_alarm = hits[index], false_alarms[index]
            map_mean = (hit + false_alarm) / size
            total = (
                hit * _alignment(1 - map_mean, 1 - mask_mean)
                + false_alarm * _alignment(1 - map_mean, -mask_mean)
                + (inside - hit) * _alignment(-map_mean, 1 - mask_mean)
                + (outside - false_alarm) * _alignment(-map_mean, -mask_mean)
            )
            if inside == 0 or outside == 0:
                total = hit + outside - false_alarm
            scores[index] = total / (size - fewer if size > 1 else 1.0)


@kernel
def _alignment(map_offset: float, mask_offset: float) -> float:
    agreement = 2 * map_offset * mask_offset / (map_offset * map_offset + mask_offset * mask_offset + _EPSILON)
    return (1 + agreement) * (1 + agreement) / 4


def selected_pixels(pair: MaskPair) -> np.ndarray:
    """Without the void pixels, which are black: only a threshold that selects every pixel selects them."""
    counts = pair.derived(tally).counts
    if void_area := pair.mask.void_area:
        counts = counts.copy()
        counts[BACKGROUND, counts[BACKGROUND] == counts[BACKGROUND, 0]] -= void_area
    return counts


def confusion_of(counts: np.ndarray, columns: slice) -> Confusion:
    """Read some thresholds of a stack of `selected_pixels`, whose first column holds the totals."""
    hits, false_alarms = counts[:, OBJECT], counts[:, BACKGROUND]
    return Confusion(
        hits[:, columns].astype(np.float64),
        false_alarms[:, columns].astype(np.float64),
        hits[:, :1].astype(np.float64),
        false_alarms[:, :1].astype(np.float64),
    )


@dataclass(frozen=True)
class Thresholded:
    """Applies one formula to stacks of counts, image by image or pooled as the protocol says."""

    formula: Formula

    def __call__(self, counts: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
        if self.formula is e_measure and protocol.blank_map == "mixed":
            counts = _without_blank_selections(counts)
        return self.formula(confusion_of(counts, columns), protocol)

    def pooling(self, protocol: RegionProtocol) -> Pooling | None:
        if protocol.averaging == "f-of-means" and self.formula is f_measure:
            return Pooling(precision_and_recall, _f_of_means)
        # E compares each image with its own mean, and the others describe single images.
        if protocol.averaging == "pooled" and self.formula not in (e_measure, area_bias, truth_area, false_alarm):
            return Pooling(_four_counts, self._of_pooled_counts, counts_every_image=True)
        return None

    def _of_pooled_counts(self, terms: np.ndarray, protocol: RegionProtocol) -> np.ndarray:
        return self.formula(Confusion(*np.moveaxis(terms, 1, 0)), protocol)


def _without_blank_selections(counts: np.ndarray) -> np.ndarray:
    """Only in a blank map does the adaptive threshold select everything, and p > 0.5 nothing."""
    everything, adaptive, binary = counts[:, :, [0, ADAPTIVE[0], BINARY[0]]].sum(axis=1).T
    counts = counts.copy()
    counts[(adaptive == everything) & (binary == 0), :, ADAPTIVE[0]] = 0
    return counts


def _four_counts(counts: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*confusion_of(counts, columns)), axis=1)


def precision_and_recall(counts: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
    confusion = confusion_of(counts, columns)
    return np.stack([precision(confusion, protocol), recall(confusion, protocol)], axis=1)


def _f_of_means(terms: np.ndarray, protocol: RegionProtocol) -> np.ndarray:
    mean_precision, mean_recall = terms[:, 0], terms[:, 1]
    return ratio(
        (1 + protocol.beta_squared) * mean_precision * mean_recall,
        protocol.beta_squared * mean_precision + mean_recall,
    )
