"""The multi-scale IoU of Ahmadzadeh, Kempton, Chen and Angryk (2021), for all thresholds in one pass.

The thresholds at which a pixel is an edge form a set of 256 bits, and a cell's set is the union of its pixels'.
Only cells that hold an edge of the mask matter, so each pixel reports to the smallest such cell around it.
The grids start at the bottom right corner; images are turned by half a circle here, so that they start at 0.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy import uint64

from salmark.jit import kernel
from salmark.regions.extras.selections import levels, region
from salmark.regions.mask import Mask, MaskPair

_TRAPEZOID = np.array([0.5, *[1.0] * 8, 0.5])
"""The weight of the cells of side 1, 2, 4, …, 512."""
_BITS_BELOW = np.packbits(np.arange(256) < np.arange(256)[:, None], axis=1, bitorder="little").view("<u8").T.copy()
"""For each of four words and each level, the set of lower levels."""


class _Cells(NamedTuple):
    """The cells that hold an edge of the mask, numbered from 1 and from coarse to fine. Cell 0 is none."""

    smallest: np.ndarray
    """The smallest around each pixel."""
    parents: np.ndarray
    counts: np.ndarray
    """How many there are in each grid, from coarse to fine."""


def curve(pair: MaskPair) -> np.ndarray:
    """The scores at the 257 thresholds from everything to nothing."""
    return np.append(pair.mask.derived(_score_of_everything), _scores(pair.derived(levels), pair.mask, 256))


def at_threshold(pair: MaskPair, mode: tuple[int, int]) -> float:
    return float(_scores(region(pair, mode).view(np.uint8), pair.mask, 1)[0])


def _score_of_everything(mask: Mask) -> np.ndarray:
    return _scores(np.ones(mask.shape, np.uint8), mask, 1)


def _scores(grey: np.ndarray, mask: Mask, thresholds: int) -> np.ndarray:
    """The scores of grey > 0, grey > 1 and so on."""
    cells = mask.derived(_cells)
    framed = cv2.copyMakeBorder(cv2.flip(grey, -1), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[0])
    edge_sets = np.zeros((len(cells.parents), -(-thresholds // 64)), uint64)
    _collect_edges(framed, cells.smallest, edge_sets)
    shared = _shared_cells(edge_sets, cells.parents, cells.counts, thresholds)
    return _TRAPEZOID @ ((shared + 1) / (cells.counts[:, None] + 1)) / _TRAPEZOID.sum()


def _cells(mask: Mask) -> _Cells:
    turned = cv2.flip(mask.pixels.view(np.uint8), -1)
    down, across = (cv2.Sobel(turned, cv2.CV_16S, dx, 1 - dx, borderType=cv2.BORDER_CONSTANT) for dx in (0, 1))
    grids = [(down != 0) | (across != 0)]
    for _ in _TRAPEZOID[1:]:
        grids.append(_halved(grids[-1]))
    counts = np.array([np.count_nonzero(grid) for grid in reversed(grids)])
    smallest, parents, first = np.zeros(grids[-1].shape, np.uint32), np.zeros(counts.sum() + 1, np.uint32), 1
    for grid, count in zip(reversed(grids), counts.tolist(), strict=True):
        smallest = _refined(smallest, grid, first, parents)
        first += count
    return _Cells(smallest, parents, counts)


@kernel
def _halved(grid: np.ndarray) -> np.ndarray:
    height, width = grid.shape
    coarser = np.zeros(((height + 1) // 2, (width + 1) // 2), np.bool_)
    for row in range(height):
        line, target = grid[row], coarser[row // 2]
        for column in range(uint64(width // 2)):
            target[column] |= line[uint64(2) * column] | line[uint64(2) * column + uint64(1)]
        target[-1] |= line[-1]
    return coarser


@kernel
def _refined(coarser: np.ndarray, grid: np.ndarray, number: int, parents: np.ndarray) -> np.ndarray:
    smallest = np.empty(grid.shape, np.uint32)
    for row in range(grid.shape[0]):
        above, marks, target = coarser[row // 2], grid[row], smallest[row]
        for column in range(uint64(grid.shape[1])):
            target[column] = above[column >> uint64(1)]
            if marks[column]:
                parents[number], target[column] = target[column], number
                number += 1
    return smallest


@kernel
def _collect_edges(framed: np.ndarray, smallest: np.ndarray, edge_sets: np.ndarray) -> None:
    height, width = smallest.shape
    one, two = uint64(1), uint64(2)
    lows, highs = np.empty(width, np.uint8), np.empty(width, np.uint8)
    is_uneven = np.zeros((width + 7) // 8 * 8, np.uint8)
    eights = is_uneven.view(uint64)
    for row in range(height):
        top, middle, bottom, cells = framed[row], framed[row + 1], framed[row + 2], smallest[row]
        for x in range(uint64(width)):
            above, below = (top[x], top[x + one], top[x + two]), (bottom[x], bottom[x + one], bottom[x + two])
            lows[x] = min(min(above), min(below), middle[x], middle[x + two])
            highs[x] = max(max(above), max(below), middle[x], middle[x + two])
        for x in range(uint64(width)):
            is_uneven[x] = lows[x] != highs[x]
        for eight in range(uint64(len(eights))):
            if eights[eight] == 0:
                continue
            for x in range(uint64(8) * eight, uint64(8) * eight + uint64(8)):
                if not is_uneven[x]:
                    continue
                for word in range(uint64(lows[x] >> 6), uint64((highs[x] - 1 >> 6) + 1)):
                    known = edge_sets[cells[x], word]
                    if (_BITS_BELOW[word, lows[x]] ^ _BITS_BELOW[word, highs[x]]) & ~known:
                        edge_sets[cells[x], word] = known | _sobel_responds(
                            (_BITS_BELOW[word, top[x]], _BITS_BELOW[word, bottom[x + two]]),
                            (_BITS_BELOW[word, top[x + two]], _BITS_BELOW[word, bottom[x]]),
                            (_BITS_BELOW[word, middle[x]], _BITS_BELOW[word, middle[x + two]]),
                            (_BITS_BELOW[word, top[x + one]], _BITS_BELOW[word, bottom[x + one]]),
                        )


@kernel
def _sobel_responds(falling: tuple, rising: tuple, across: tuple, upright: tuple) -> uint64:
    """Bit by bit, whether either Sobel sum is not 0.

    Each argument holds two opposite neighbours, the upper or left one first. Both sums vanish where all opposites
    are equal, or where both diagonals differ and one other pair cancels them.
    """
    falling_differs, rising_differs = falling[0] ^ falling[1], rising[0] ^ rising[1]
    across_differs, upright_differs = across[0] ^ across[1], upright[0] ^ upright[1]
    top_corners_differ = falling[0] ^ rising[0]
    cancels_across = top_corners_differ & across_differs & ~upright_differs & (across[0] ^ falling[0])
    cancels_upright = ~top_corners_differ & upright_differs & ~across_differs & (upright[0] ^ falling[0])
    is_cancelled = falling_differs & rising_differs & (cancels_across | cancels_upright)
    return (falling_differs | rising_differs | across_differs | upright_differs) & ~is_cancelled


@kernel
def _shared_cells(edge_sets: np.ndarray, parents: np.ndarray, counts: np.ndarray, thresholds: int) -> np.ndarray:
    """For each grid and threshold, how many of the mask's cells hold an edge of the map too."""
    shared = np.zeros((len(counts), thresholds), uint64)
    stop = len(parents)
    for grid in range(len(counts) - 1, -1, -1):
        totals = shared[grid]
        for cell in range(stop - counts[grid], stop):
            for word in range(edge_sets.shape[1]):
                bits = edge_sets[cell, word]
                if bits:
                    edge_sets[parents[cell], word] |= bits
                    for bit in range(uint64(min(64, thresholds))):
                        totals[uint64(64 * word) + bit] += (bits >> bit) & uint64(1)
        stop -= counts[grid]
    return shared
