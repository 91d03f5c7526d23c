"""One map beside one image's fixations."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint64

from salmark.arrays import frozen, words_of
from salmark.core.pair import Pair
from salmark.jit import kernel
from salmark.log_density import is_log_density
from salmark.regions.mask import MaskPair
from salmark.tasks.fixations.density import sums
from salmark.tasks.fixations.multisets import Unsorted, Values
from salmark.tasks.fixations.options import FixationProtocol
from salmark.tasks.fixations.products import blur_of

if TYPE_CHECKING:
    from salmark.tasks.fixations.gaze import Gaze

_LEVELS = np.arange(256.0)
_STRIDE = 264
"""From one table of levels to the next. Four let equal neighbours add up in parallel."""


class Levels(NamedTuple):
    """The map's values, each with its number of pixels and the density on them."""

    values: np.ndarray
    counts: np.ndarray | None
    """None if each value is one pixel's."""
    mass: np.ndarray | None


class FixationPair(Pair):
    def __init__(self, values: np.ndarray, gaze: "Gaze", protocol: FixationProtocol) -> None:
        super().__init__()
        self.log_density = values if is_log_density(values) else None
        self.values, self.gaze, self.protocol = frozen(values), gaze, protocol
        self.flat = self.values.reshape(-1)

    @property
    def blurred(self) -> "FixationPair":
        """For a log density, the fixation density that it expects, which is its best map for CC and KL."""
        return self if self.log_density is None or self.protocol.sigma is None else self.derived(_blurred)

    @cached_property
    def region(self) -> MaskPair:
        """The same map beside the region that draws the gaze."""
        return MaskPair(self.values, self.gaze.region, self.protocol)

    @cached_property
    def levels(self) -> Levels:
        density = self.gaze.density.values.reshape(-1) if self.gaze.has_density else None
        if self.values.dtype != np.uint8:
            return Levels(self.flat if self.flat.dtype.kind == "f" else self.flat.astype(np.float32), None, density)
        counts, mass = np.zeros(4 * _STRIDE, np.int32), np.zeros(4 * _STRIDE)
        _by_level(self.flat, words_of(self.flat), density, counts, mass)
        used = counts[:256].nonzero()[0]
        return Levels(_LEVELS[used], counts[used], mass[used])

    @cached_property
    def extremes(self) -> tuple[float, float]:
        values = self.levels.values
        return float(values.min()), float(values.max())

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean, and the sum of squared deviations from it."""
        low, high = self.extremes
        if low == high:
            return low, 0.0
        values, counts, _ = self.levels
        if counts is None:
            mean = sums(values, values)[0] / len(values)
            return mean, sums(values, values, mean, mean)[1]
        mean = float((values * counts).sum()) / self.flat.size
        return mean, float((np.square(values - mean) * counts).sum())

    @cached_property
    def everywhere(self) -> Values | Unsorted:
        values, counts, _ = self.levels
        return Unsorted(values.astype(np.float64, copy=False)) if counts is None else Values.counted(values, counts)

    @cached_property
    def fixated(self) -> np.ndarray:
        """The values at the fixations, ascending."""
        return self.at(self.gaze.pixels).values

    def at(self, pixels: np.ndarray, counts: np.ndarray | None = None) -> Values | Unsorted:
        if counts is None:
            return Values(np.sort(self.flat[pixels], kind="stable" if self.flat.itemsize < 4 else None))
        if self.values.dtype == np.uint8:
            tables = np.zeros((4, _STRIDE), np.int64)
            _levels_at(self.flat, pixels, frozen(counts), tables)
            return Values.counted(_LEVELS, tables[:, :256].sum(axis=0))
        return Unsorted(self.flat[pixels], counts)


def _blurred(pair: FixationPair) -> FixationPair:
    # Smaller numbers are nothing beside KL's ε, and some processors are slow with them.
    plane = np.maximum(pair.values, 1e-25, dtype=np.float32)
    for side in pair.gaze.shape:
        plane = blur_of(side, pair.protocol.sigma, is_mirrored=False).times(plane)
    return FixationPair(plane, pair.gaze, pair.protocol)


@kernel
def _by_level(
    levels: np.ndarray, words: np.ndarray, density: np.ndarray | None, counts: np.ndarray, masses: np.ndarray
) -> None:
    """Count and density by level, eight pixels at a time. They end up in the first table."""
    for index in range(uint64(len(words))):
        word = words[index]
        for byte in range(8):
            entry = uint64(byte % 4 * _STRIDE) + (word >> uint64(8 * byte) & uint64(255))
            counts[entry] += 1
            if density is not None:
                masses[entry] += density[uint64(8) * index + uint64(byte)]
    for rest in range(8 * len(words), len(levels)):
        counts[levels[rest]] += 1
        if density is not None:
            masses[levels[rest]] += density[rest]
    for table in range(1, 4):
        for level in range(256):
            counts[level] += counts[table * _STRIDE + level]
            masses[level] += masses[table * _STRIDE + level]


@kernel
def _levels_at(levels: np.ndarray, pixels: np.ndarray, counts: np.ndarray, tables: np.ndarray) -> None:
    for index in range(uint64(len(pixels))):
        tables[index % uint64(4), levels[np.uint32(pixels[index])]] += counts[index]
