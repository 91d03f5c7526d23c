"""One image's truth, and a map beside it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

Result = TypeVar("Result")


class _Deriving:
    def __init__(self) -> None:
        self._derived: dict[Callable[[Any], Any], Any] = {}

    def derived(self, compute: Callable[[Self], Result]) -> Result:
        """Call `compute(self)` the first time, and return that result ever after. So measures share their work."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]


class Pair(_Deriving):
    """What a measure tallies."""

    values: np.ndarray
    """The map at the truth's size: uint8, uint16, float32 or float64."""
    previous: "Self | None" = None
    """Of the frame before it in its clip, if a measure requires "video"."""


class Truth(_Deriving, ABC):
    """One image's truth, with the work that is done on it once for all models."""

    shape: tuple[int, int]

    @property
    @abstractmethod
    def share(self) -> float:
        """The object's share of the image, or NaN if there is no such thing."""

    @abstractmethod
    def pair(self, values: np.ndarray, protocol: Any) -> Pair: ...

    def paths(self) -> list[np.ndarray]:
        """Scanpaths to draw, each as rows of (x, y)."""
        return []

    def dots(self) -> np.ndarray | None:
        """Fixations to draw, as rows of (x, y). With them, maps are drawn as heat over the photo."""
        return None

    def targets(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        """Rows and columns where a good map is bright, and the share of the image that they stand for."""
        return None

    @abstractmethod
    def digest(self) -> bytes:
        """Eight bytes that are the same for every file that holds this truth."""

    @abstractmethod
    def picture(self) -> np.ndarray:
        """H×W uint8, to show people."""

    def shown(self, values: Any) -> np.ndarray:
        """A prediction as grey levels that mean what those of `picture` do."""
        return np.asarray(values)
