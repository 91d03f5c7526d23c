"""Two ways to cut a Lab picture into regions. Both label its pixels 0, 1, 2… without gaps."""

import math
from collections.abc import Iterable

import numpy as np

from salmark.jit import kernel

# Right, down, down-right and down-left: each pair of neighbours once.
_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))
_DROPPED_BITS = 15
_INFINITE_KEY = int(np.float32(np.inf).view(np.uint32)) >> _DROPPED_BITS


def region_means(labels: np.ndarray, planes: Iterable[np.ndarray]) -> np.ndarray:
    """The mean of each plane (rows) over each region (columns). Planes broadcast to the labels' shape."""
    flat = labels.reshape(-1)
    # Summing each run of one label first is several times faster than a bincount of pixels.
    starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1]))
    run_labels = flat[starts]
    sums = [
        np.bincount(run_labels, np.add.reduceat(np.broadcast_to(plane, labels.shape).reshape(-1), starts, dtype=float))
        for plane in planes
    ]
    return np.array(sums) / np.bincount(run_labels, np.diff(starts, append=flat.size))


def _without_gaps(labels: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(labels.reshape(-1)) > 0) - 1).take(labels)


def graph_regions(planes: np.ndarray, *, scale: float, smallest: int) -> np.ndarray:
    """Felzenszwalb and Huttenlocher's (2004) segmentation, with eight neighbours to a pixel."""
    _, height, width = planes.shape
    pixels = height * width
    offsets = np.array([down * width + right for down, right in _STEPS])
    parents = np.arange(pixels, dtype=np.uint32)
    sizes = np.ones(pixels, np.uint32)
    limits = np.full(pixels, scale, np.float32)
    weights = np.full(pixels * len(_STEPS), np.inf, np.float32)
    _weigh_edges(planes, weights.reshape(height, width, -1))
    edges = np.empty(np.count_nonzero(weights < np.inf), np.uint32)
    _sort_edges(weights.view(np.uint32), np.zeros(_INFINITE_KEY + 1, np.uint32), edges)
    _merge_regions(edges, weights, offsets, np.float32(scale), smallest, parents, sizes, limits)
    return _without_gaps(parents.reshape(height, width))


@kernel
def _weigh_edges(planes: np.ndarray, weights: np.ndarray) -> None:
    """Fill in the colour distance by row, column and step, except where the step leaves the picture."""
    _, height, width = planes.shape
    for y in range(height):
        for step, (down, right) in enumerate(_STEPS):
            if y + down < height:
                for column in range(max(-right, 0), width - max(right, 0)):
                    x, beside = np.uint64(column), np.uint64(column + right)
                    weights[y, x, step] = np.sqrt(
                        (planes[0, y, x] - planes[0, y + down, beside]) ** 2
                        + (planes[1, y, x] - planes[1, y + down, beside]) ** 2
                        + (planes[2, y, x] - planes[2, y + down, beside]) ** 2
                    )


@kernel
def _sort_edges(weight_bits: np.ndarray, slots: np.ndarray, edges: np.ndarray) -> None:
    """A counting sort of the finite weights' indices, four times as fast as a comparison sort.

    Positive floats sort as their bits do, and the leading bits order them to within 0.4%.
    """
    for edge in range(weight_bits.size):
        slots[weight_bits[edge] >> _DROPPED_BITS] += 1
    filled = 0
    for slot in range(slots.size):
        slots[slot], filled = filled, filled + slots[slot]
    for edge in range(weight_bits.size):
        key = np.uint16(weight_bits[edge] >> _DROPPED_BITS)
        if key < _INFINITE_KEY:
            edges[slots[key]] = edge
            slots[key] += 1


@kernel
def _root(parents: np.ndarray, node: np.uint32) -> np.uint32:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _merge_regions(
    edges: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    scale: float,
    smallest: int,
    parents: np.ndarray,
    sizes: np.ndarray,
    limits: np.ndarray,
) -> None:
    """Merge across light edges, then absorb small regions; leave each pixel's root in `parents`."""
    remaining = edges.size
    for absorbing in (False, True):
        refused = 0
        for position in range(remaining):
            edge = edges[position]
            first = _root(parents, np.uint32(edge >> 2))
            second = _root(parents, np.uint32((edge >> 2) + offsets[edge & 3]))
            if first == second:
                continue
            weight = weights[edge]
            if sizes[first] < sizes[second]:
                first, second = second, first
            if sizes[second] < smallest if absorbing else weight <= min(limits[first], limits[second]):
                parents[second] = first
                sizes[first] += sizes[second]
                limits[first] = weight + scale / np.float32(sizes[first])
            else:
                # Only these edges can matter in the second pass.
                edges[refused] = edge
                refused += 1
        remaining = refused
    for pixel in range(parents.size):
        parents[pixel] = _root(parents, np.uint32(pixel))


def superpixels(planes: np.ndarray, *, count: int, compactness: float, iterations: int) -> np.ndarray:
    """SLIC (Achanta et al. 2012): k-means on colour and position, each centre searching only near itself."""
    _, height, width = planes.shape
    spacing = max(math.sqrt(height * width / count), max(height, width) / count, 1)
    rows, columns = max(round(height / spacing), 1), max(round(width / spacing), 1)
    y, x = np.ogrid[:height, :width]
    labels = (y * rows // height * columns + x * columns // width).astype(np.uint32)
    costs = np.empty((height, width), np.float32)
    for _ in range(iterations):
        sums = np.zeros((rows * columns, 6))
        _sum_clusters(planes, labels, sums)
        costs.fill(np.inf)
        # A cluster that has lost all its pixels is moved out of reach.
        centres = np.where(sums[:, 5:] > 0, sums[:, :5] / sums[:, 5:].clip(1), -3 * spacing).astype(np.float32)
        _assign(planes, centres, math.ceil(spacing), np.float32((compactness / spacing) ** 2), costs, labels)
    return _without_gaps(labels)


@kernel
def _sum_clusters(planes: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            sums[label, 0] += planes[0, y, x]
            sums[label, 1] += planes[1, y, x]
            sums[label, 2] += planes[2, y, x]
            sums[label, 3] += y
            sums[label, 4] += x
            sums[label, 5] += 1


@kernel
def _assign(
    planes: np.ndarray,
    centres: np.ndarray,
    reach: int,
    stiffness: float,
    costs: np.ndarray,
    labels: np.ndarray,
) -> None:
    height, width = labels.shape
    for label in range(len(centres)):
        lightness, green_red, blue_yellow = centres[label, 0], centres[label, 1], centres[label, 2]
        row, column = centres[label, 3], centres[label, 4]
        left, right = max(int(column) - reach, 0), min(int(column) + reach + 1, width)
        for y in range(max(int(row) - reach, 0), min(int(row) + reach + 1, height)):
            # Unsigned indices let the loop vectorise.
            for x in range(np.uint64(left), np.uint64(right)):
                cost = (
                    (planes[0, y, x] - lightness) ** 2
                    + (planes[1, y, x] - green_red) ** 2
                    + (planes[2, y, x] - blue_yellow) ** 2
                    + stiffness * ((np.float32(y) - row) ** 2 + (np.float32(np.int32(x)) - column) ** 2)
                )
                labels[y, x] = np.uint32(label) if cost < costs[y, x] else labels[y, x]
                costs[y, x] = min(cost, costs[y, x])
