"""Conn: how differently two mattes hang together with their common core."""

import numpy as np
from numpy import float32, uint8, uint64

from salmark.arrays import frozen
from salmark.jit import kernel, summing_kernel
from salmark.tasks.mattes.matte import ROUNDING, MattePair

_CUTS = 10
_STEP, _LEAST_RISE = 255 / _CUTS, 0.15 * 255


def conn(pair: MattePair) -> float:
    values, region = pair.for_structure
    cuts = np.arange(1, _CUTS + 1) * _STEP - ROUNDING
    cuts[5] += 2 * ROUNDING * (pair.protocol.sixth_cut > 153)
    cuts = (np.ceil(cuts) if values.dtype == uint8 else cuts).astype(values.dtype)
    levels = _cuts_passed(values, pair.truth, tuple(cuts))
    flat = levels.reshape(-1)
    _drop_islands(flat, np.flatnonzero(flat[1:] != flat[:-1]), levels.shape[1])
    region = frozen(np.ones(values.shape, bool)) if region is None else region
    return _gaps(values, pair.truth, levels, region) / 255 / pair.protocol.sum_divisor


@kernel
def _cuts_passed(first: np.ndarray, second: np.ndarray, cuts: tuple[float, ...]) -> np.ndarray:
    """By both mattes. A column of 0 on each side keeps runs within their rows."""
    height, width = first.shape
    levels = np.zeros((height, width + 2), uint8)
    for row in range(height):
        ours, theirs, line = first[row], second[row], levels[row, 1:]
        for x in range(uint64(width)):
            least, count = min(ours[x], theirs[x]), uint8(0)
            for index in range(_CUTS):
                count = uint8(count + uint8(least >= cuts[index]))
            line[x] = count
    return levels


@kernel
def _drop_islands(levels: np.ndarray, changes: np.ndarray, stride: int) -> None:
    """Lower each pixel to just below the first cut whose largest component lacks it. Components are made of runs."""
    count = len(changes)
    befores, afters = np.empty(count, uint8), np.empty(count, uint8)
    for index in range(count):
        befores[index], afters[index] = levels[changes[index]], levels[changes[index] + 1]
    edges = np.empty(count + 1, np.int64)
    parents, areas = np.empty(count // 2, np.int64), np.empty(count // 2, np.int64)
    for cut in range(1, _CUTS + 1):
        found = uint64(0)
        for change in range(uint64(count)):
            edges[found] = changes[change] + 1
            found += uint64((befores[change] >= cut) != (afters[change] >= cut))
        runs, above = np.int64(found) // 2, 0
        for run in range(runs):
            start, stop = edges[2 * run], edges[2 * run + 1]
            root = parents[run] = run
            areas[run] = stop - start
            while edges[2 * above + 1] <= start - stride:
                above += 1
            neighbour = above
            while edges[2 * neighbour] < stop - stride:
                other = neighbour
                while parents[other] != other:
                    parents[other] = parents[parents[other]]
                    other = parents[other]
                if other != root:
                    # The root is a component's first run, so that the first of two largest components wins.
                    root, other = min(root, other), max(root, other)
                    parents[other] = root
                    areas[root] += areas[other]
                neighbour += 1
        largest = 0
        for run in range(runs):
            parents[run] = parents[parents[run]]
            if parents[run] == run and areas[run] > areas[largest]:
                largest = run
        for run in range(runs):
            if parents[run] != largest:
                for place in range(edges[2 * run], edges[2 * run + 1]):
                    levels[place] = min(levels[place], cut - 1)


@summing_kernel
def _gaps(first: np.ndarray, second: np.ndarray, levels: np.ndarray, region: np.ndarray) -> float:
    total, none = np.float64(0), float32(0)
    for row in range(len(first)):
        ours, theirs, line, flags = first[row], second[row], levels[row, 1:], region[row]
        for x in range(uint64(len(ours))):
            level = float32(_STEP) * float32(line[x])
            one, other = float32(ours[x]) - level, float32(theirs[x]) - level
            gap = (one if one >= float32(_LEAST_RISE) else none) - (other if other >= float32(_LEAST_RISE) else none)
            total += abs(gap) if flags[x] else none
    return total
