"""One image's observers, and predicted scanpaths beside them."""

import hashlib
import math
from dataclasses import replace
from typing import Any

import numpy as np

from salmark.core.pair import Pair, Truth
from salmark.core.resizing import resized
from salmark.tasks.scanpaths.options import ScanpathProtocol
from salmark.tasks.scanpaths.paths import Scanpaths


class ScanpathPair(Pair):
    def __init__(self, human: Scanpaths, predicted: Scanpaths, chosen: np.ndarray, protocol: ScanpathProtocol) -> None:
        """`chosen` says for each human scanpath and each predicted one whether they are compared."""
        super().__init__()
        if protocol.short_paths == "pad":
            human, predicted = human.padded(), predicted.padded()
        self.human, self.predicted, self.chosen, self.protocol = human, predicted, chosen, protocol


class Viewings(Truth):
    def __init__(self, scanpaths: Scanpaths, protocol: ScanpathProtocol) -> None:
        super().__init__()
        self.scanpaths, self.shape, self.protocol = scanpaths, scanpaths.shape, protocol

    @property
    def share(self) -> float:
        return math.nan

    def pair(self, values: Any, protocol: ScanpathProtocol) -> ScanpathPair:
        """A scanpath that is nobody's, such as a map's, is the prediction for every observer."""
        human = self.scanpaths
        is_personal = protocol.compare_with == "own" and values.observers is not None
        chosen = same_observer(human, values) if is_personal else np.ones((len(human), len(values)), bool)
        return ScanpathPair(human, values.scaled(self.shape), chosen, protocol)

    def among_observers(self) -> ScanpathPair:
        """Each observer as the prediction for each of the others."""
        human = self.scanpaths
        return ScanpathPair(human, human, ~same_observer(human, human), self.protocol)

    def targets(self) -> tuple[np.ndarray, np.ndarray, float]:
        x, y = self.scanpaths.points[:, :2].astype(int).T
        return y, x, 0.0

    def digest(self) -> bytes:
        rounded = replace(self.scanpaths, points=self.scanpaths.points.round(4) + 0.0)
        paths = sorted(path.tobytes() for path in rounded.split())
        return hashlib.blake2b(b"|".join([b"%d,%d" % self.shape, *paths]), digest_size=8).digest()

    def picture(self) -> np.ndarray:
        return resized(np.rint(255 * np.asarray(self.scanpaths)).astype(np.uint8), self.shape, "bilinear")

    def paths(self) -> list[np.ndarray]:
        return self.scanpaths.paths(self.shape)


def same_observer(first: Scanpaths, second: Scanpaths) -> np.ndarray:
    return np.array(first.observers)[:, None] == np.array(second.observers)
