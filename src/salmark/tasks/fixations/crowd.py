"""The fixations of a whole data set, which give shuffled AUC its negatives and information gain its baseline."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from salmark.arrays import frozen
from salmark.jit import kernel

Shape = tuple[int, int]

_CELLS = 128
_MOST_EXACT_POINTS = 1_000_000
_CACHED_SIZES = 8


class Points(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    shape: Shape

    def pixels(self) -> np.ndarray:
        """Flat indices, in the points' order."""
        return self.y.astype(np.intp) * self.shape[1] + self.x.astype(np.intp)


class Baseline(NamedTuple):
    """A map that is constant on each cell of a grid laid over the image."""

    grid: np.ndarray
    shape: Shape

    def at(self, pixels: np.ndarray) -> np.ndarray:
        return self.grid.reshape(-1)[_cell_of(pixels, self.shape, self.grid.shape)]

    def total(self) -> float:
        rows, columns = (
            np.bincount(cells, minlength=size) for cells, size in zip(self._cells(), self.grid.shape, strict=True)
        )
        return float(np.einsum("i,ij,j", rows, self.grid, columns))

    def as_map(self) -> np.ndarray:
        rows, columns = self._cells()
        return self.grid[rows][:, columns]

    def _cells(self) -> list[np.ndarray]:
        return [_along(np.arange(size), size, cells) for size, cells in zip(self.shape, self.grid.shape, strict=True)]


class Crowd:
    """Points on one pixel are merged, so its size is bounded by the pixels of each image size, not by the points."""

    def __init__(self, images: Iterable[Points], within: "Crowd | None" = None) -> None:
        """A clip's crowd lies `within` that of its data set, and can then be taken from it exactly."""
        by_shape = defaultdict(list)
        for points in images:
            by_shape[points.shape].append(points)
        self.count = sum(len(points.x) for group in by_shape.values() for points in group)
        # Fractions of a pixel matter only when points are scaled to another image size.
        self._keeps_fractions: bool = (
            within._keeps_fractions if within else len(by_shape) > 1 and self.count <= _MOST_EXACT_POINTS
        )
        merged = [_merged(group, self._keeps_fractions) for group in by_shape.values()]
        self._x, self._y, self._counts = (np.concatenate(column) for column in zip(*merged, strict=True))
        self._shapes = np.array(list(by_shape))
        self._ends = np.cumsum([len(x) for x, _, _ in merged])
        self._kept_cells = None if within else self._cells()
        self._pools: dict[tuple[Shape, bool], tuple[np.ndarray, np.ndarray]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pools": {}}

    def pool(self, shape: Shape, *, distinct: bool) -> tuple[np.ndarray, np.ndarray]:
        """Every point's pixel on an image of this size, with counts. Distinct pixels come in ascending order."""
        if (shape, distinct) not in self._pools:
            if len(self._pools) == _CACHED_SIZES:
                del self._pools[next(iter(self._pools))]
            self._pools[shape, distinct] = self._pooled(shape, distinct or len(self._x) > shape[0] * shape[1])
        return self._pools[shape, distinct]

    def _pooled(self, shape: Shape, is_merged: bool) -> tuple[np.ndarray, np.ndarray]:
        """The only work that grows with both the points and the sizes. Merging leaves each model one image's worth."""
        pixels = np.empty(np.diff(self._ends, prepend=0).max() if is_merged else len(self._x), np.int32)
        plane = np.zeros(shape[0] * shape[1] * is_merged, np.int32)
        _scale(self._x, self._y, self._counts, self._ends, self._shapes, *shape, pixels, plane)
        if not is_merged:
            return frozen(pixels), frozen(self._counts)
        pixels = np.flatnonzero(plane != 0)
        return frozen(pixels.astype(np.int32)), frozen(plane[pixels])

    def center_bias(self, own: "Points | Crowd", shape: Shape, bandwidth: float) -> Baseline:
        """Where people look on the other images, or in the other clips, blurred by a share of each side."""
        import cv2

        excluded = own._cells() if isinstance(own, Crowd) else _cell_counts(own.pixels(), own.shape, None)
        others = (self._kept_cells - excluded).reshape(_CELLS, _CELLS)
        grid = cv2.GaussianBlur(others.astype(np.float32), (0, 0), bandwidth * _CELLS, borderType=cv2.BORDER_REFLECT)
        return Baseline(grid.astype(np.float64), shape)

    def _cells(self) -> np.ndarray:
        cells = np.zeros(_CELLS * _CELLS)
        for shape, start, stop in zip(self._shapes.tolist(), [0, *self._ends], self._ends, strict=False):
            points = Points(self._x[start:stop], self._y[start:stop], shape)
            cells += _cell_counts(points.pixels(), shape, self._counts[start:stop])
        return cells


def _merged(group: list[Points], keeps_fractions: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = group[0].shape
    if keeps_fractions or sum(len(points.x) for points in group) < height * width / 64:
        x, y = (np.concatenate([points[axis] for points in group]).astype(np.float64) for axis in (0, 1))
        return (x, y, np.ones(len(x), np.int32)) if keeps_fractions else _whole(x, y, np.ones(len(x), np.int32))
    counts = np.zeros(height * width, np.int32)
    for points in group:
        np.add.at(counts, points.pixels(), np.int32(1))
    pixels = np.flatnonzero(counts)
    return _whole(pixels % width, pixels // width, counts[pixels])


def _whole(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Every part of a job carries the crowd to its worker, so it is kept small.
    whole = np.uint16 if max(x.max(initial=0), y.max(initial=0)) < 2**16 else np.int32
    return x.astype(whole), y.astype(whole), counts


def _along(positions: np.ndarray, size: int, cells: int) -> np.ndarray:
    return (2 * positions + 1) * cells // (2 * size)


def _cell_of(pixels: np.ndarray, shape: Shape, cells: tuple[int, ...]) -> np.ndarray:
    rows, columns = np.divmod(pixels, shape[1])
    return _along(rows, shape[0], cells[0]) * cells[1] + _along(columns, shape[1], cells[1])


def _cell_counts(pixels: np.ndarray, shape: Shape, counts: np.ndarray | None) -> np.ndarray:
    return np.bincount(_cell_of(pixels, shape, (_CELLS, _CELLS)), counts, _CELLS * _CELLS)


@kernel
def _scale(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    ends: np.ndarray,
    shapes: np.ndarray,
    height: int,
    width: int,
    pixels: np.ndarray,
    plane: np.ndarray,
) -> None:
    """Find each point's pixel. If there is a `plane` to count them in, `pixels` holds one group at a time."""
    start, last_row, last_column = uint64(0), np.int32(height - 1), np.int32(width - 1)
    for group in range(len(ends)):
        down, across = height / shapes[group, 0], width / shapes[group, 1]
        size, first = uint64(ends[group]) - start, uint64(0) if len(plane) else start
        for index in range(size):
            row, column = np.int32(y[start + index] * down), np.int32(x[start + index] * across)
            row, column = row if row < last_row else last_row, column if column < last_column else last_column
            pixels[first + index] = row * width + column
        if len(plane):
            for index in range(size):
                plane[np.uint32(pixels[index])] += counts[start + index]
        start += size
