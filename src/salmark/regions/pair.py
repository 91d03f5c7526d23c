"""One map beside one mask."""

from typing import Any

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.core.deriving import Deriving
from salmark.core.protocol import Protocol
from salmark.core.resizing import resized
from salmark.errors import SalmarkError
from salmark.regions.mask import Mask


class MaskPair(Deriving):
    """What a measure observes. The scaled map is p = (values − black) / (white − black).

    Kernels work on `values` as they are, so that no pixel is converted to float more often than it must be.
    """

    _clips_overshoot = True

    def __init__(self, values: np.ndarray, truth: Any, protocol: Protocol) -> None:
        super().__init__()
        self.values = frozen(resized(values, truth.shape, protocol.resizing, clip=self._clips_overshoot))
        """The map at the truth's size: uint8, uint16, float32 or float64."""
        self.truth = truth
        self.protocol = protocol

    @property
    def mask(self) -> Mask:
        return self.truth

    @property
    def black(self) -> float:
        return self.derived(_ends)[0]

    @property
    def white(self) -> float:
        return self.derived(_ends)[1]

    @property
    def scaled(self) -> np.ndarray:
        """p, in float64."""
        return self.derived(_scaled)


def _scaled(pair: MaskPair) -> np.ndarray:
    return frozen(np.subtract(pair.values, pair.black, dtype=np.float64) / (pair.white - pair.black))


def _ends(pair: MaskPair) -> tuple[float, float]:
    is_unstretched = pair.mask.area == 0 and pair.protocol.empty_masks != "zero"
    scaling = "none" if is_unstretched else pair.protocol.scaling
    low, high, full = float(pair.values.min()), float(pair.values.max()), full_scale(pair.values)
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
