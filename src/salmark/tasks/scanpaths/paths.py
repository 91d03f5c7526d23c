"""The scanpaths on one image, a model's or the observers'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from salmark.io.pictures import Shape

FEWEST = 3
"""MultiMatch needs so many fixations."""

_CELLS = (np.arange(48) + 0.5) / 48
_BLUR = 0.04


@dataclass(frozen=True, eq=False)
class Scanpaths:
    points: np.ndarray
    """Rows of x, y and the duration, which is NaN if it is unknown."""
    starts: np.ndarray
    """Each scanpath's first row, and then the number of rows. No scanpath is empty."""
    observers: Sequence[str] | None
    """For each scanpath, whose it is."""
    shape: Shape
    """The frame of x and y."""
    saliency: np.ndarray | None = None
    """The map that they were made from."""

    @classmethod
    def of(cls, paths: Sequence[np.ndarray], observers: Sequence[str] | None, shape: Shape) -> "Scanpaths":
        """From arrays with two or three columns."""
        starts = np.cumsum([0, *map(len, paths)], dtype=np.int64)
        points = np.full((starts[-1], 3), np.nan)
        for start, path in zip(starts, paths, strict=False):
            points[start : start + len(path), : path.shape[1]] = path
        return cls(points, starts, observers, shape)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Where they lie, as a map from 0 to 1."""
        if self.saliency is not None:
            return self.saliency
        x, y = self.scaled((1, 1)).points[:, :2].T
        down, across = (np.exp(-0.5 * ((_CELLS[:, None] - axis) / _BLUR) ** 2) for axis in (y, x))
        density = down @ across.T
        return density / (density.max() or 1)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def has_durations(self) -> bool:
        return not np.isnan(self.points[:, 2]).all()

    @property
    def are_timed(self) -> np.ndarray:
        """For each scanpath, whether all its fixations have a duration."""
        return ~np.isnan(np.add.reduceat(self.points[:, 2], self.starts[:-1]))

    def split(self) -> list[np.ndarray]:
        return [self.points[start:end] for start, end in pairwise(self.starts.tolist())]

    def paths(self, shape: Shape) -> list[np.ndarray]:
        """For each scanpath, rows of (x, y) on an image of this shape."""
        return [path[:, :2] for path in self.scaled(shape).split()]

    def scaled(self, shape: Shape) -> "Scanpaths":
        if shape == self.shape:
            return self
        # Multiplying first keeps whole results whole, so that no point falls into the cell before its own.
        points = self.points * (shape[1], shape[0], 1) / (self.shape[1], self.shape[0], 1)
        return replace(self, points=points, shape=shape)

    def padded(self) -> "Scanpaths":
        """With the point (1, 1), for 1 ms, added to those that are too short."""
        if (self.lengths >= FEWEST).all():
            return self
        paths = [np.vstack([path, np.ones((max(0, FEWEST - len(path)), 3))]) for path in self.split()]
        return Scanpaths.of(paths, self.observers, self.shape)
