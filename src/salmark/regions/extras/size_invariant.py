"""The size-invariant MAE and F of Li et al. (2024), in which every object weighs the same."""

import numpy as np
from numpy import uint64

from salmark.jit import kernel, summing_kernel
from salmark.regions.confusion import confusion_of, f_measure
from salmark.regions.extras.boxes import areas_of, histograms_in, part_boxes, selected_in, sums_in
from salmark.regions.extras.selections import cuts, levels
from salmark.regions.mask import Mask, MaskPair
from salmark.regions.moments import mae
from salmark.regions.tally import ADAPTIVE, BACKGROUND, BINARY, CURVE

_LEAST_BATCH = 256
_PIXELS_PER_BATCHED_BOX = 2048


def size_invariant_mae(pair: MaskPair) -> float:
    if pair.mask.area == 0:
        return mae(pair)
    error = _weighted_error(pair.values, pair.mask.pixels, pair.mask.derived(_weights), pair.black, pair.white)
    return min(1.0, error / (pair.white - pair.black))


def _weights(mask: Mask) -> np.ndarray:
    """What each pixel's error counts for. They sum to 1."""
    boxes, size = mask.derived(part_boxes), mask.pixels.size
    weights, covered = _sum_over_boxes(boxes, 1 / areas_of(boxes), *mask.shape)
    _normalise(weights.reshape(-1), 1 / covered, len(boxes) + (size - covered) / covered)
    return weights


@kernel
def _sum_over_boxes(boxes: np.ndarray, amounts: np.ndarray, height: int, width: int) -> tuple[np.ndarray, int]:
    """For each pixel the sum of its boxes' amounts, exactly 0 outside them all; and how many pixels have a box."""
    sums = np.zeros((height, width))
    for box in range(len(boxes)):
        top, bottom, left, right = boxes[box]
        sums[top, left:right] += amounts[box]
        if bottom < height:
            sums[bottom, left:right] -= amounts[box]
    running, residue, covered = np.zeros(width), amounts.min() / 2, 0
    for row in range(height):
        line = sums[row]
        for column in range(uint64(width)):
            total = running[column] + line[column]
            running[column] = line[column] = total if total > residue else 0.0
            covered += total > residue
    return sums, covered


@kernel
def _normalise(weights: np.ndarray, outside: float, total: float) -> None:
    for index in range(uint64(len(weights))):
        weights[index] = (weights[index] if weights[index] > 0 else outside) * (1 / total)


@summing_kernel
def _weighted_error(values: np.ndarray, pixels: np.ndarray, weights: np.ndarray, black: float, white: float) -> float:
    flat, is_object, flat_weights = values.reshape(-1), pixels.reshape(-1), weights.reshape(-1)
    total = 0.0
    for index in range(uint64(len(flat))):
        total += abs(np.float64(flat[index]) - (white if is_object[index] else black)) * flat_weights[index]
    return total


def size_invariant_f(pair: MaskPair) -> np.ndarray:
    """The mean over the boxes of each one's max, mean, adaptive and binary F."""
    totals = np.zeros(4)
    if pair.mask.area == 0:
        return totals
    boxes = pair.mask.derived(part_boxes)
    batch = max(_LEAST_BATCH, pair.values.size // _PIXELS_PER_BATCHED_BOX)
    for start in range(0, len(boxes), batch):
        scores = f_measure(confusion_of(_counts(pair, boxes[start : start + batch]), slice(None)), pair.protocol)
        curves = scores[:, slice(*CURVE)]
        totals += np.sum([curves.max(axis=1), curves.mean(axis=1), scores[:, ADAPTIVE[0]], scores[:, BINARY[0]]], 1)
    return np.minimum(totals / len(boxes), 1)


def _counts(pair: MaskPair, boxes: np.ndarray) -> np.ndarray:
    """For each box, the counts of a tally of the whole image, with map and mask blanked outside that box."""
    values, pixels = pair.values, pair.mask.pixels
    is_8_bit = values.dtype == np.uint8
    histograms = histograms_in(boxes, values if is_8_bit else pair.derived(levels), pixels)
    at_least = np.zeros((len(boxes), 2, 257), np.int32)
    np.cumsum(histograms[..., ::-1], axis=2, out=at_least[..., 255::-1])
    if is_8_bit:
        counts = at_least[..., pair.derived(cuts)]
        own_cuts = _adaptive_cuts(pair, histograms.sum(axis=1) @ (np.arange(256) - pair.black))
        counts[..., ADAPTIVE[0]] = at_least[np.arange(len(boxes)), :, np.ceil(own_cuts).clip(0, 256).astype(int)]
    else:
        counts = at_least[..., [*range(*CURVE), 0, 0]]
        own_cuts = _adaptive_cuts(pair, sums_in(boxes, values, pair.black))
        counts[..., ADAPTIVE[0]] = selected_in(boxes, values, pixels, own_cuts)
        counts[..., BINARY[0]] = selected_in(
            boxes, values, pixels, np.full(len(boxes), pair.derived(cuts)[BINARY[0]], float)
        )
    outside = values.size - areas_of(boxes)
    counts[:, BACKGROUND, 0] += outside
    counts[:, BACKGROUND, ADAPTIVE[0]] += outside * (own_cuts == -np.inf)
    return counts


def _adaptive_cuts(pair: MaskPair, sums: np.ndarray) -> np.ndarray:
    """The least value that each box selects, given its sum above black. The mean is over the whole image."""
    twice_means, protocol = 2 * sums / pair.values.size, pair.protocol
    # k/255 is not exact in floating point, yet must tie with the threshold where k does in an 8-bit map.
    slack = 2 * float(np.finfo(pair.values.dtype).eps) if pair.values.dtype.kind == "f" else 0.0
    if protocol.adaptive_rule == "strict":
        own_cuts = np.nextafter(pair.black + twice_means, np.inf)
        own_cuts += np.minimum(slack * np.abs(own_cuts), twice_means * 1e-6)
    else:
        own_cuts = np.minimum(pair.black + twice_means, pair.white)
        own_cuts -= np.minimum(slack * np.abs(own_cuts), twice_means * 1e-6)
    return np.where(sums > 0, own_cuts, np.inf if protocol.blank_map == "nothing" else -np.inf)
