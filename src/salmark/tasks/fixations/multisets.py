"""Some of a map's values, and how other values rank among them."""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from salmark.arrays import frozen
from salmark.jit import kernel

_BUCKETS, _BLOCK = 1 << 14, 1024


class Values(NamedTuple):
    """In ascending order."""

    values: np.ndarray
    before: np.ndarray | None = None
    """How many come before each entry, and then how many there are. None if each entry is one."""

    @classmethod
    def counted(cls, values: np.ndarray, counts: np.ndarray) -> "Values":
        before = np.zeros(len(counts) + 1, np.int64)
        np.cumsum(counts, out=before[1:])
        return cls(values, before)

    @property
    def size(self) -> int:
        return len(self.values) if self.before is None else int(self.before[-1])

    def ranks(self, probes: np.ndarray) -> np.ndarray:
        """How many values are below each probe, and how many are at most that, shaped 2 × probes."""
        probes = probes.astype(self.values.dtype, copy=False)
        places = np.array([self.values.searchsorted(probes, "left"), self.values.searchsorted(probes, "right")])
        return places if self.before is None else self.before[places]


class Unsorted(NamedTuple):
    """Many values in any order. Ranking a few probes among them takes less time than sorting them would."""

    values: np.ndarray
    counts: np.ndarray | None = None
    """None if each entry is one."""

    @property
    def size(self) -> int:
        return len(self.values) if self.counts is None else int(self.counts.sum())

    def ranks(self, probes: np.ndarray) -> np.ndarray:
        """As `Values` gives them."""
        distinct, place = np.unique(probes.astype(np.float64), return_inverse=True)
        counts = np.empty(0, np.int32) if self.counts is None else self.counts.astype(np.int32, copy=False)
        before = _between(frozen(self.values.astype(np.float64, copy=False)), frozen(counts), distinct).cumsum()
        return np.array([before[2 * place], before[2 * place + 1]])


@kernel
def _between(values: np.ndarray, counts: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """How many values lie below the first probe, on it, between it and the second, and so on.

    Most values fall in a bucket without a probe, and need no search. Buckets follow the bits of the distance from
    the first probe. That is nearly its logarithm, so they are fine where a density has its many small values.
    """
    lowest = max(probes[0], -1e300)
    start = np.float64(max(probes[min(1, len(probes) - 1)] - lowest, 1e-300)).view(np.int64)
    shift, span = 0, np.float64(max(probes[-1] - lowest, 1e-300)).view(np.int64) - start
    while span >> shift >= _BUCKETS - 2:
        shift += 1
    firsts = np.zeros(_BUCKETS + 1, np.int32)
    for probe in probes:
        firsts[_bucket(probe - lowest, start, shift) + uint64(1)] += 1
    for index in range(_BUCKETS):
        firsts[index + 1] += firsts[index]
    found = np.zeros(2 * len(probes) + 1, np.int64)
    buckets = np.empty(_BLOCK, np.uint16)
    for block in range(0, len(values), _BLOCK):
        part = values[block : block + _BLOCK]
        for index in range(len(part)):
            buckets[index] = _bucket(part[index] - lowest, start, shift)
        for index in range(len(part)):
            low, end = uint64(firsts[buckets[index]]), uint64(firsts[buckets[index] + uint64(1)])
            slot = low + low
            if low < end:
                value, high = part[index], end
                while low < high:
                    middle = (low + high) >> uint64(1)
                    low, high = (middle + uint64(1), high) if probes[middle] < value else (low, middle)
                slot = low + low + uint64(low < end and probes[low] == value)
            found[slot] += counts[uint64(block + index)] if len(counts) else 1
    return found


@kernel
def _bucket(distance: float, start: Any, shift: int) -> Any:
    bits: Any = np.float64(distance).view(np.int64)
    return uint64(min(max(((max(bits, 0) - start) >> shift) + 1, 0), _BUCKETS - 1))
