"""The pass over a map from which most measures follow: moments by block, and counts by threshold.

An 8-bit map is first reduced to histograms, so that each formula sees 256 values with their counts.
Any other map keeps its precision: the same formulas see its pixels, with the mask as their counts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from salmark.arrays import frozen, full_scale, words_of
from salmark.jit import kernel, summing_kernel
from salmark.regions.mask import Mask, MaskPair

BACKGROUND, OBJECT = 0, 1
COUNT, SUM, SQUARES, UNEVENNESS = range(4)
CURVE, ADAPTIVE, BINARY = (0, 256), (256, 257), (257, 258)
"""The columns of `Tally.counts` that each mode reads."""

_LEVELS = np.arange(256, dtype=np.uint8)
_LEVELS_IN_EACH_BLOCK = frozen(np.tile(_LEVELS, 4))
_COLUMNS, _COUNTS = 258, 2 * 258
_STRIDE, _WORDS = 8 * 256 + 16, 4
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
    values, mask, black, white = pair.values, pair.mask, pair.black, pair.white
    # k/255 is not exact in floating point, yet must fall on level k, as it does in an 8-bit map.
    slack = 2 * float(np.finfo(values.dtype).eps) * max(abs(black), abs(white)) if values.dtype.kind == "f" else 0.0
    slack = min(slack, (white - black) / 1024)
    divisor = full_scale(values) if pair.protocol.levels == "truncated" else 0.0
    if is_8_bit := values.dtype == np.uint8:
        # The histograms count the pixels of an image of two rows, whose four blocks each hold all levels.
        histograms, layout = _histograms(values, mask), (2, 512, 1, 256)
        counted: tuple = _LEVELS_IN_EACH_BLOCK, histograms[1024:], histograms[:1024]
    else:
        counted, layout = (values.ravel(), mask.pixels.view(np.uint8).ravel(), None), mask.shape + mask.split
    moments, counts, levels = np.zeros(32), np.zeros(_COUNTS + 512, np.uint32), np.empty(len(counted[0]), np.uint8)
    total = _add_moments(*counted, *layout, black, white, values.ravel(), mask.derived(_corners), moments)
    _select(*counted, black, white, slack, divisor, _adaptive_cut(total, pair, slack), levels, counts)
    if not is_8_bit:
        histograms, levels = _histograms(frozen(levels), mask), _LEVELS
    _add_curve(histograms, levels, counts)
    by_class = counts[_COUNTS:].reshape(2, 256) if is_8_bit else None
    return Tally(moments.reshape(4, 2, 4), counts[:_COUNTS].reshape(2, _COLUMNS), by_class)


def _groups(mask: Mask) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the index of its block plus four times its class; and the same in words."""
    row, column = mask.split
    groups = mask.pixels.view(np.uint8) * np.uint8(4)
    groups += (np.arange(mask.shape[1]) >= column).view(np.uint8)
    groups[row:] += 2
    return groups.ravel(), words_of(groups.ravel())


def _corners(mask: Mask) -> tuple[int, ...]:
    """The flat index of each block's first pixel."""
    (row, column), (height, width) = mask.split, mask.shape
    below, right = min(row, height - 1) * width, min(column, width - 1)
    return 0, right, below, below + right


def _histograms(levels: np.ndarray, mask: Mask) -> np.ndarray:
    """Flat counts by group and level."""
    flat, tables = levels.ravel(), np.zeros(4 * _STRIDE, np.uint32)
    _count(flat, words_of(flat), *mask.derived(_groups), tables)
    return tables[: 8 * 256]


def _adaptive_cut(total: float, pair: MaskPair, slack: float) -> float:
    """The adaptive threshold selects the values that are more than this above black."""
    if total == 0:
        return math.inf if pair.protocol.blank_map == "nothing" else -math.inf
    twice_mean = 2 * total / (pair.values.size - pair.mask.void_area)
    if pair.protocol.adaptive_rule == "strict":
        return twice_mean + min(slack, twice_mean * 1e-6)
    reached = min(twice_mean, pair.white - pair.black)
    return math.nextafter(reached - min(slack, reached * 1e-6), -math.inf)


@kernel
def _count(
    levels: np.ndarray, level_words: np.ndarray, groups: np.ndarray, group_words: np.ndarray, tables: np.ndarray
) -> None:
    """A stretch of equal pixels counts at once. Four tables let others count in parallel, and end up in the first."""
    for stretch in range(uint64(len(level_words) // _WORDS)):
        first, differences = stretch * uint64(8 * _WORDS), uint64(0)
        level, group = uint64(levels[first]), uint64(groups[first])
        for word in range(stretch * uint64(_WORDS), stretch * uint64(_WORDS) + uint64(_WORDS)):
            differences |= (level_words[word] ^ level * _EVERY_BYTE) | (group_words[word] ^ group * _EVERY_BYTE)
        if not differences:
            tables[stretch % uint64(4) * uint64(_STRIDE) + group * uint64(256) + level] += 8 * _WORDS
            continue
        for step in range(uint64(8 * _WORDS)):
            level, group = uint64(levels[first + step]), uint64(groups[first + step])
            tables[step % uint64(4) * uint64(_STRIDE) + group * uint64(256) + level] += 1
    for rest in range(len(level_words) // _WORDS * _WORDS * 8, len(levels)):
        tables[groups[rest] * 256 + levels[rest]] += 1
    for entry in range(uint64(len(tables) // 4)):
        for table in range(1, 4):
            tables[entry] += tables[entry + uint64(table * _STRIDE)]


@summing_kernel
def _add_moments(
    values: np.ndarray,
    objects: np.ndarray,
    backgrounds: np.ndarray | None,
    height: int,
    width: int,
    split_row: int,
    split_column: int,
    black: float,
    white: float,
    pixels: np.ndarray,
    corners: tuple,
    moments: np.ndarray,
) -> float:
    """Each value stands for so many pixels of each class, or without `backgrounds` for one pixel.

    Returns the sum of all pixels above black.
    """
    for half_row in range(2 * height):
        row, is_right = half_row >> 1, half_row & 1
        block, middle = 2 * (row >= split_row) + is_right, row * width + min(split_column, width)
        start, stop = middle if is_right else row * width, (row + 1) * width if is_right else middle
        first = np.float64(pixels[corners[block]])
        for side in range(2):
            count = total = squares = unevenness = 0.0
            for index in range(uint64(start), uint64(stop)):
                value, inside = np.float64(values[index]), np.float64(objects[index])
                outside = 1.0 - inside if backgrounds is None else np.float64(backgrounds[index])
                weight = inside if side == OBJECT else outside
                count += weight
                total += weight * (value - black)
                squares += weight * (value - black) * (value - black)
                unevenness += weight * abs(value - first)
            at = uint64(8 * block + 4 * side)
            moments[at + uint64(COUNT)] += count
            moments[at + uint64(SUM)] += total
            moments[at + uint64(SQUARES)] += squares
            moments[at + uint64(UNEVENNESS)] += unevenness
    total = 0.0
    for group in range(0, 32, 4):
        total += moments[group + SUM]
        moments[group + SUM] /= white - black
        moments[group + SQUARES] /= (white - black) * (white - black)
    return total


@kernel
def _select(
    values: np.ndarray,
    objects: np.ndarray,
    backgrounds: np.ndarray | None,
    black: float,
    white: float,
    slack: float,
    divisor: float,
    cut: float,
    levels: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Find each value's level, and count what the adaptive and the binary threshold select."""
    adaptive_inside = binary_inside = adaptive_outside = binary_outside = np.int64(0)
    steps = 255 / (white - black)
    for index in range(uint64(len(values))):
        value, inside = np.float64(values[index]), np.int64(objects[index])
        outside = 1 - inside if backgrounds is None else np.int64(backgrounds[index])
        if divisor:
            # PySODMetrics' order of operations, whose rounding decides some levels.
            level = (value / divisor - black / divisor) / (white / divisor - black / divisor) * 255
            is_above_half = level > 127.5
        else:
            # The last term undoes the rounding of `steps`. No 16-bit value is that near below a level.
            level = (value - black + slack) * steps + 1e-9
            is_above_half = value - black - slack > (white - black) / 2
        levels[index] = np.int32(level)
        adaptive_inside += inside * (value - black > cut)
        adaptive_outside += outside * (value - black > cut)
        binary_inside += inside * is_above_half
        binary_outside += outside * is_above_half
    counts[ADAPTIVE[0]], counts[BINARY[0]] = adaptive_outside, binary_outside
    counts[_COLUMNS + ADAPTIVE[0]], counts[_COLUMNS + BINARY[0]] = adaptive_inside, binary_inside


@kernel
def _add_curve(histograms: np.ndarray, levels: np.ndarray, counts: np.ndarray) -> None:
    """`levels` gives the threshold that each entry of a histogram reaches. The sums by class follow the counts."""
    for entry in range(512):
        side, raw, pixels = entry >> 8, entry & 255, 0
        for block in range(4):
            pixels += histograms[uint64((4 * side + block) * 256 + raw)]
        counts[uint64(_COUNTS + entry)] = pixels
        counts[uint64(_COLUMNS * side + levels[uint64(raw)])] += pixels
    for side in range(2):
        for level in range(_COLUMNS * side + 254, _COLUMNS * side - 1, -1):
            counts[uint64(level)] += counts[uint64(level + 1)]
