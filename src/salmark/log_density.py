"""A probabilistic model's output for one image."""

from typing import Any, Self, TypeGuard

import numpy as np

from salmark.errors import SalmarkError

SUM_TOLERANCE = 0.01
"""How far from 1 the sum of a density may be, as in pysaliency."""


class LogDensity(np.ndarray):
    """As an array, the density scaled to a peak of 1, which serves as any map does.

    It also keeps the logarithms, which exponentials would lose. Whatever is computed from it is a plain array.
    """

    others: Any = None
    """What its model predicts for a whole data set, if a task has added that up."""
    total: float
    _logarithms: np.ndarray
    _peak: float

    @classmethod
    def of(cls, logarithms: np.ndarray) -> Self:
        """From natural logarithms, to which any constant may have been added."""
        peak = float(logarithms.max())
        if peak == -np.inf:
            raise SalmarkError("has no density left at this size. Save it at the size of the image.")
        values = np.subtract(logarithms, peak, dtype=np.float64, order="C")
        density = np.exp(values, out=values).view(cls)
        density._logarithms, density._peak, density.total = logarithms, peak, float(values.sum())
        return density

    def logarithms(self, pixels: Any = slice(None)) -> np.ndarray:
        """Of the density that sums to 1, at these flat indices."""
        return np.subtract(self._logarithms.reshape(-1)[pixels], self._peak, dtype=np.float64) - np.log(self.total)

    def resized(self, shape: tuple[int, ...]) -> "LogDensity":
        """As pysaliency does: the logarithms are interpolated linearly, and the corner pixels stay in place."""
        if self.shape == shape:
            return self
        plane = self._logarithms
        for axis in (1, 0):
            before, after, share = neighbours(np.arange(shape[axis]), shape[axis], plane.shape[axis])
            share = share if axis else share[:, None]
            plane = plane.take(before, axis) * (1 - share) + plane.take(after, axis) * share
        return self.of(plane)

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return np.asarray(array)[()]


def is_log_density(values: object) -> TypeGuard[LogDensity]:
    """A slice or a copy of one has only the values."""
    return hasattr(values, "_logarithms")


def sums_to_one(logarithms: np.ndarray) -> bool:
    with np.errstate(over="ignore"):
        return bool(abs(np.exp(logarithms, dtype=np.float32).sum() - 1) < SUM_TOLERANCE)


def neighbours(places: np.ndarray, size: int, old_size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two places of the old line between which each lies, and the share of the second.

    No share is 0, as 0 × −∞ is no number. A place that lies on an old one has that one twice.
    """
    before, rest = np.divmod(places * (old_size - 1), max(size - 1, 1))
    return before, before + (rest > 0), np.where(rest > 0, rest / max(size - 1, 1), 0.5)
