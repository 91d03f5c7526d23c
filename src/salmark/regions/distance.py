"""The exact Euclidean distance to the object, as far as `REACH` pixels from it.

Distances along rows come from the mask's runs. Each tile then tries the rows above and below it, nearest
first, until none can bring a pixel closer. That is plain search, but on 16-bit vectors it is several times
faster than a lower envelope. Indices are unsigned so that Numba leaves out its test for negative ones,
which would keep the loops from vectorising.
"""

import numpy as np
from numpy import int16, int32, uint64

from salmark.arrays import aligned_zeros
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
    distances, spans = np.empty(height * width, int16), np.empty(2 * (width // _TILE_WIDTH + 1), np.int64)
    _along_rows(runs.ravel(), distances, height, width, spans)
    room = aligned_zeros(_TILE + (height + 2 * _MARGIN + _TILE_HEIGHT) * _TILE_WIDTH, int16)
    _search(distances, height, width, spans, room[_TILE:], room[:_TILE])
    return distances.reshape(height, width)


@kernel
def _along_rows(runs: np.ndarray, distances: np.ndarray, height: int, width: int, spans: np.ndarray) -> None:
    """Each run serves the pixels of its row that are nearest to it.

    For each strip of tiles, `spans` gets the first and the last row in which it has such pixels.
    """
    for index in range(len(distances)):
        distances[index] = FAR
    for index in range(0, len(spans), 2):
        spans[index], spans[index + 1] = height + REACH, -REACH
    begin = 0
    for index in range(0, len(runs), 3):
        row, start, stop = runs[index], runs[index + 1], runs[index + 2]
        has_next = index + 3 < len(runs) and runs[index + 3] == row
        end = (stop + runs[index + 4]) // 2 if has_next else width
        left, right = max(begin, start - REACH), min(end, stop + REACH)
        for step in range(uint64(right - left)):
            away = max(max(int32(start - left - int32(step)), int32(int32(step) + left - stop + 1)), int32(0))
            distances[uint64(row * width + left) + step] = away * away
        for strip in range(left // _TILE_WIDTH, (right - 1) // _TILE_WIDTH + 1):
            spans[2 * strip], spans[2 * strip + 1] = min(spans[2 * strip], row), row
        begin = end * has_next


@kernel
def _search(
    distances: np.ndarray, height: int, width: int, spans: np.ndarray, strip: np.ndarray, best: np.ndarray
) -> None:
    for left in range(0, width, _TILE_WIDTH):
        columns = uint64(min(_TILE_WIDTH, width - left))
        first, last = spans[left // _TILE_WIDTH * 2], spans[left // _TILE_WIDTH * 2 + 1]
        for index in range(len(strip)):
            strip[index] = FAR
        for row in range(first, last + 1):
            for column in range(columns):
                strip[uint64((row + _MARGIN) * _TILE_WIDTH) + column] = distances[uint64(row * width + left) + column]
        for row in range(max(0, first - REACH), min(height, last + REACH), _TILE_HEIGHT):
            start, lowest = (row + _MARGIN) * _TILE_WIDTH, row + _TILE_HEIGHT - 1
            for index in range(uint64(_TILE)):
                is_inside = int16(index % uint64(_TILE_WIDTH)) < int16(columns)
                best[index] = strip[uint64(start) + index] if is_inside else int16(0)
            gap, limit = max(1, max(first - lowest, row - last)), min(REACH, max(last - row, lowest - first) + 1)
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
            for line in range(min(_TILE_HEIGHT, height - row)):
                for column in range(columns):
                    distances[uint64((row + line) * width + left) + column] = best[uint64(line * _TILE_WIDTH) + column]
