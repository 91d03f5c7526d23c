"""The pass over a map from which most measures follow: moments by block, and counts by threshold.

An 8-bit map is first reduced to histograms, so that each formula sees 256 values with their counts.
Any other map keeps its precision: the same formulas see its pixels, with the mask as their counts.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from salmark.arrays import frozen, full_scale
from salmark.jit import kernel, summing_kernel
from salmark.regions.mask import Mask, MaskPair

BACKGROUND, OBJECT = 0, 1
COUNT, SUM, SQUARES, UNEVENNESS = range(4)
CURVE, ADAPTIVE, BINARY = (0, 256), (256, 257), (257, 258)
"""The columns of `Tally.counts` that each mode reads."""

_LEVELS = frozen(np.arange(256, dtype=np.uint8))
_STRIDE = 8 * 256 + 16
_EVERY_BYTE = uint64(0x0101010101010101)


class Tally(NamedTuple):
    moments: np.ndarray
    """Of p, shaped 4 blocks × (background, object) × (count, sum, squares, unevenness).

    Unevenness is the summed distance from the block's first value. Unlike a variance, it is exactly 0 in a
    constant block.
    """
    counts: np.ndarray
    """Of selected pixels, shaped (background, object) × 258 thresholds. Void pixels count as background."""
    histogram: np.ndarray | None
    """Of an 8-bit map's raw levels, shaped (background, object) × 256."""


def tally(pair: MaskPair) -> Tally:
    values, protocol = pair.values, pair.protocol
    is_float = values.dtype.kind == "f"
    # k/255 is not exact in floating point, yet must fall on level k, as it does in an 8-bit map.
    slack = 2 * float(np.finfo(values.dtype).eps) * max(abs(pair.black), abs(pair.white)) if is_float else 0.0
    slack = min(slack, (pair.white - pair.black) / 1024)
    scale = (pair.black, pair.white, slack, full_scale(values) if protocol.levels == "truncated" else 0.0)
    rule = (protocol.adaptive_rule == "strict", protocol.blank_map != "nothing", pair.mask.void_area)
    groups = pair.mask.derived(_groups)
    if values.dtype == np.uint8:
        return Tally(*_tally_levels(values, _histograms(values, groups), pair.mask.split, scale, rule))
    levels, moments, selected = _tally_pixels(values, pair.mask.pixels, pair.mask.split, scale, rule)
    return Tally(moments, _counts(_by_class(_histograms(frozen(levels), groups)), selected), None)


def _groups(mask: Mask) -> np.ndarray:
    """For each pixel, twice the index of its block plus its class."""
    row, column = mask.split
    groups = mask.pixels + np.where(np.arange(mask.shape[1]) < column, np.uint8(0), np.uint8(2))
    groups[row:] += 4
    return frozen(groups)


def _histograms(levels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Counts by group and level."""
    flat_levels, flat_groups, whole = levels.reshape(-1), groups.reshape(-1), levels.size // 8 * 8
    tables = np.zeros((4, _STRIDE), np.uint32)
    _count(flat_levels, flat_groups, flat_levels[:whole].view(uint64), flat_groups[:whole].view(uint64), tables.ravel())
    return tables[0, : 8 * 256].reshape(8, 256)


@kernel
def _count(
    flat_levels: np.ndarray,
    flat_groups: np.ndarray,
    level_words: np.ndarray,
    group_words: np.ndarray,
    tables: np.ndarray,
) -> None:
    """Eight pixels at a time. Four tables let equal neighbours count in parallel, and end up summed in the first."""
    for index in range(uint64(len(level_words))):
        level_word, group_word = level_words[index], group_words[index]
        level, group = level_word & uint64(255), group_word & uint64(255)
        if group_word != group * _EVERY_BYTE:
            for pixel in range(uint64(8) * index, uint64(8) * index + uint64(8)):
                tables[uint64(flat_groups[pixel]) * uint64(256) + uint64(flat_levels[pixel])] += 1
        elif level_word == level * _EVERY_BYTE:
            tables[index % uint64(4) * uint64(_STRIDE) + group * uint64(256) + level] += 8
        else:
            for byte in range(8):
                level = (level_word >> uint64(8 * byte)) & uint64(255)
                tables[uint64(byte % 4 * _STRIDE) + group * uint64(256) + level] += 1
    for rest in range(8 * len(level_words), len(flat_levels)):
        tables[flat_groups[rest] * 256 + flat_levels[rest]] += 1
    for entry in range(uint64(len(tables) // 4)):
        for table in range(1, 4):
            tables[entry] += tables[entry + uint64(table * _STRIDE)]


@kernel
def _by_class(histograms: np.ndarray) -> np.ndarray:
    classes = np.zeros((2, 256), np.uint32)
    for group in range(len(histograms)):
        for level in range(histograms.shape[1]):
            classes[group % 2, level] += histograms[group, level]
    return classes


@kernel
def _tally_levels(values: np.ndarray, histograms: np.ndarray, split: tuple, scale: tuple, rule: tuple) -> tuple:
    moments = np.zeros((4, 2, 4))
    for block in range(len(histograms) // 2):
        for side in range(2):
            first = _first_value(values, split, block)
            _add_moments(_LEVELS, histograms[2 * block + side], False, scale[0], first, moments[block, side])
    cut = _adaptive_cut(moments, scale, rule)
    raw, levels = _by_class(histograms), np.empty(256, np.uint8)
    scaled, selected = np.zeros((2, 256), np.uint32), np.zeros((2, 2), np.int64)
    for side in range(2):
        _select(_LEVELS, raw[side], scale, cut, levels, selected[side])
        for level in range(256):
            scaled[side, levels[level]] += raw[side, level]
    return _in_unit_range(moments, scale), _counts(scaled, selected), raw


@kernel
def _tally_pixels(values: np.ndarray, mask: np.ndarray, split: tuple, scale: tuple, rule: tuple) -> tuple:
    height, width = values.shape
    moments, weights = np.zeros((4, 2, 4)), mask.view(np.uint8)
    for row in range(height):
        for half in range(2):
            start, stop = (0, min(split[1], width)) if half == 0 else (split[1], width)
            block = 2 * (row >= split[0]) + half
            line, counts, first = values[row, start:stop], weights[row, start:stop], _first_value(values, split, block)
            for side in range(2):
                _add_moments(line, counts, side == BACKGROUND, scale[0], first, moments[block, side])
    levels, selected = np.empty((height, width), np.uint8), np.zeros((2, 2), np.int64)
    cut = _adaptive_cut(moments, scale, rule)
    everywhere = _select(values.reshape(-1), weights.reshape(-1), scale, cut, levels.reshape(-1), selected[OBJECT])
    for mode in range(2):
        selected[BACKGROUND, mode] = everywhere[mode] - selected[OBJECT, mode]
    return levels, _in_unit_range(moments, scale), selected


@kernel
def _first_value(values: np.ndarray, split: tuple, block: int) -> float:
    row, column = split[0] * (block // 2), split[1] * (block % 2)
    return np.float64(values[min(row, values.shape[0] - 1), min(column, values.shape[1] - 1)])


@summing_kernel
def _add_moments(
    values: np.ndarray, counts: np.ndarray, complement: bool, black: float, first: float, into: np.ndarray
) -> None:
    count = total = squares = unevenness = 0.0
    for index in range(len(values)):
        value = np.float64(values[index])
        weight = 1.0 - np.float64(counts[index]) if complement else np.float64(counts[index])
        count += weight
        total += weight * (value - black)
        squares += weight * (value - black) * (value - black)
        unevenness += weight * abs(value - first)
    into[COUNT] += count
    into[SUM] += total
    into[SQUARES] += squares
    into[UNEVENNESS] += unevenness


@kernel
def _in_unit_range(moments: np.ndarray, scale: tuple) -> np.ndarray:
    span = scale[1] - scale[0]
    for block in range(4):
        for side in range(2):
            moments[block, side, SUM] /= span
            moments[block, side, SQUARES] /= span * span
    return moments


@kernel
def _adaptive_cut(moments: np.ndarray, scale: tuple, rule: tuple) -> float:
    """The adaptive threshold selects the values that are more than this above black."""
    black, white, slack, _ = scale
    is_strict, blank_selects_everything, void_area = rule
    count = total = 0.0
    for group in range(8):
        count += moments[group // 2, group % 2, COUNT]
        total += moments[group // 2, group % 2, SUM]
    if total == 0:
        return -np.inf if blank_selects_everything else np.inf
    twice_mean = 2 * total / (count - void_area)
    if is_strict:
        return twice_mean + min(slack, twice_mean * 1e-6)
    reached = min(twice_mean, white - black)
    return np.nextafter(reached - min(slack, reached * 1e-6), -np.inf)


@kernel
def _select(
    values: np.ndarray, counts: np.ndarray, scale: tuple, cut: float, levels: np.ndarray, into: np.ndarray
) -> tuple[np.int64, np.int64]:
    """Find each value's level, and count what the adaptive and the binary threshold select.

    `into` gets the totals of `counts`; the result is the number of values.
    """
    black, white, slack, divisor = scale
    adaptive = binary = adaptive_values = binary_values = np.int64(0)
    steps = 255 / (white - black)
    for index in range(len(values)):
        value, count = np.float64(values[index]), np.int64(counts[index])
        if divisor:
            # PySODMetrics' order of operations, whose rounding decides some levels.
            level = (value / divisor - black / divisor) / (white / divisor - black / divisor) * 255
            is_above_half = level > 127.5
        else:
            # The last term undoes the rounding of `steps`. No 16-bit value is that near below a level.
            level = (value - black + slack) * steps + 1e-9
            is_above_half = value - black - slack > (white - black) / 2
        levels[index] = np.int32(level)
        adaptive_values += np.int64(value - black > cut)
        binary_values += np.int64(is_above_half)
        adaptive += count * np.int64(value - black > cut)
        binary += count * np.int64(is_above_half)
    into[0], into[1] = adaptive, binary
    return adaptive_values, binary_values


@kernel
def _counts(histogram: np.ndarray, selected: np.ndarray) -> np.ndarray:
    counts = np.empty((2, 258), np.uint32)
    for side in range(2):
        at_least = 0
        for level in range(255, -1, -1):
            at_least += histogram[side, level]
            counts[side, level] = at_least
        counts[side, 256], counts[side, 257] = selected[side, 0], selected[side, 1]
    return counts
