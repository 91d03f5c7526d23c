"""The exact Euclidean distance to the object, as far as `REACH` pixels from it.

Distances along rows come from the mask's runs. Each tile then tries the rows above and below it, nearest
first, until none can bring a pixel closer. That is plain search, but on 16-bit vectors it is several times
faster than a lower envelope. Indices are unsigned so that Numba leaves out its test for negative ones,
which would keep the loops from vectorising.
"""

import numpy as np
from numpy import int16, uint64

from salmark.jit import kernel

REACH = 124
FAR = REACH * REACH
"""The squared distance given to every pixel out of reach. Twice this fits in 16 bits."""

_TILE_WIDTH = 32
_TILE_HEIGHT = 16
_TILE = _TILE_WIDTH * _TILE_HEIGHT
_STEPS = 4
_MARGIN = REACH + _STEPS


def squared_distances(runs: np.ndarray, height: int, width: int) -> np.ndarray:
    # NumPy asks for huge pages and Numba does not, which for a large image costs more than the search.
    distances = np.empty((height, width), int16)
    _search(runs, distances.reshape(-1), height, width)
    return distances


@kernel
def _search(runs: np.ndarray, flat: np.ndarray, height: int, width: int) -> None:
    _along_rows(runs, flat, height, width)
    strip = np.empty((height + 2 * _MARGIN + _TILE_HEIGHT) * _TILE_WIDTH, int16)
    best = np.empty(_TILE, int16)
    for index in range(len(strip)):
        strip[index] = FAR
    top = runs[0, 0]
    bottom = runs[len(runs) - 1, 0] + 1
    for left in range(0, width, _TILE_WIDTH):
        columns = min(_TILE_WIDTH, width - left)
        first, last = height, -1
        for row in range(top, bottom):
            nearest = _copy(flat, row * width + left, strip, (row + _MARGIN) * _TILE_WIDTH, columns)
            if nearest < FAR:
                first, last = min(first, row), row
        for row in range(max(0, first - REACH), min(height, last + REACH) if last >= 0 else 0, _TILE_HEIGHT):
            gap = max(1, first - (row + _TILE_HEIGHT - 1), row - last)
            limit = min(REACH, max(last - row, row + _TILE_HEIGHT - 1 - first) + 1)
            _search_tile(strip, (row + _MARGIN) * _TILE_WIDTH, columns, gap, limit, best)
            for line in range(min(_TILE_HEIGHT, height - row)):
                _copy(best, line * _TILE_WIDTH, flat, (row + line) * width + left, columns)


@kernel
def _along_rows(runs: np.ndarray, flat: np.ndarray, height: int, width: int) -> None:
    for index in range(len(flat)):
        flat[index] = FAR
    for index in range(len(runs)):
        origin, start, stop = runs[index, 0] * width, runs[index, 1], runs[index, 2]
        has_next = index + 1 < len(runs) and runs[index + 1, 0] == runs[index, 0]
        has_previous = index > 0 and runs[index - 1, 0] == runs[index, 0]
        before = min(REACH, (start - runs[index - 1, 2] + 1) // 2 if has_previous else start)
        after = min(REACH, (runs[index + 1, 1] - stop) // 2 if has_next else width - stop)
        for step in range(uint64(before)):
            away = int16(before - np.int64(step))
            flat[uint64(origin + start - before) + step] = away * away
        for step in range(uint64(stop - start)):
            flat[uint64(origin + start) + step] = 0
        for step in range(uint64(after)):
            away = int16(np.int64(step) + 1)
            flat[uint64(origin + stop) + step] = away * away


@kernel
def _copy(source: np.ndarray, source_start: int, target: np.ndarray, target_start: int, count: int) -> int16:
    """Copy one line of a tile, and return its least value."""
    least = int16(FAR)
    for step in range(uint64(count)):
        value = source[uint64(source_start) + step]
        target[uint64(target_start) + step] = value
        least = min(least, value)
    return least


@kernel
def _search_tile(strip: np.ndarray, start: int, columns: int, gap: int, limit: int, best: np.ndarray) -> None:
    for index in range(uint64(_TILE)):
        is_inside = int16(index % uint64(_TILE_WIDTH)) < int16(columns)
        best[index] = strip[uint64(start) + index] if is_inside else int16(0)
    for away in range(gap, limit, _STEPS):
        worst = int16(0)
        for index in range(uint64(_TILE)):
            nearest = best[index]
            for step in range(_STEPS):
                shift = (away + step) * _TILE_WIDTH
                beside = min(strip[uint64(start - shift) + index], strip[uint64(start + shift) + index])
                nearest = min(nearest, int16(beside + int16((away + step) * (away + step))))
            best[index] = nearest
            worst = max(worst, nearest)
        if worst <= (away + _STEPS) * (away + _STEPS):
            break
