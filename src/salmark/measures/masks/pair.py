"""One map beside one mask."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.errors import SalmarkError
from salmark.measures.masks.truth import Mask
from salmark.measures.protocols import Protocol
from salmark.measures.resizing import resized

Result = TypeVar("Result")


class MaskPair:
    """What a measure observes. The scaled map is p = (values − black) / (white − black).

    Kernels work on `values` as they are, so that no pixel is converted to float more often than it must be.
    """

    def __init__(self, values: np.ndarray, mask: Mask, protocol: Protocol) -> None:
        self.values = frozen(resized(values, mask.shape, protocol.resizing))
        """The map at the mask's size: uint8, uint16, float32 or float64."""
        self.mask = mask
        self.protocol = protocol
        is_unstretched = mask.area == 0 and protocol.empty_masks != "zero"
        self.black, self.white = _ends(self.values, "none" if is_unstretched else protocol.scaling)
        self._derived: dict[Callable[[MaskPair], Any], Any] = {}

    def derived(self, compute: Callable[["MaskPair"], Result]) -> Result:
        """Call `compute(pair)` the first time, and return that result ever after."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]

    @property
    def scaled(self) -> np.ndarray:
        """p, in float64."""
        return self.derived(_scaled)


def _scaled(pair: MaskPair) -> np.ndarray:
    return frozen(np.subtract(pair.values, pair.black, dtype=np.float64) / (pair.white - pair.black))


def _ends(values: np.ndarray, scaling: str) -> tuple[float, float]:
    low, high, full = float(values.min()), float(values.max()), full_scale(values)
    if scaling == "min-max" and low < high:
        return low, high
    if scaling == "min-max" and not 0 <= low <= full:
        # A constant map has nothing to stretch, and counts as black or white.
        return (low, low + max(1, -low)) if low < 0 else (0.0, low)
    if low < 0 or high > full:
        raise SalmarkError(
            f"runs from {low:.3g} to {high:.3g}, like logits. Only min-max scaling takes values outside 0..1, "
            "and a map is not scaled where its mask is empty. Apply the model's sigmoid, or divide by 255."
        )
    return 0.0, high if scaling == "max" and high > 0 else full
