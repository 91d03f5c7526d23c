"""Scores that are one count of a tally over another."""

from dataclasses import dataclass

import numpy as np

from salmark.core.measure import Pooling
from salmark.regions.confusion import ratio
from salmark.regions.protocol import RegionProtocol


@dataclass(frozen=True)
class Fraction:
    """Of each image, or of the counts summed over the images if the protocol pools them."""

    part: int
    whole: int
    is_always_pooled: bool = False

    def __call__(self, counts: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
        return _divided(self._terms(counts, columns, protocol), protocol)

    def pooling(self, protocol: RegionProtocol) -> Pooling | None:
        is_pooled = self.is_always_pooled or protocol.averaging == "pooled"
        return Pooling(self._terms, _divided, counts_every_image=True) if is_pooled else None

    def _terms(self, counts: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
        return counts[:, [self.part, self.whole], None].astype(np.float64)


def _divided(terms: np.ndarray, protocol: RegionProtocol) -> np.ndarray:
    return ratio(terms[:, 0], terms[:, 1])
