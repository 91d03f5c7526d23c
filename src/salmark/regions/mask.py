"""A mask, and one map beside it."""

import hashlib
import struct
from typing import Any

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.core.pair import Pair, Truth
from salmark.core.resizing import resized
from salmark.errors import SalmarkError
from salmark.io.map_forms import OVERSHOOT
from salmark.jit import kernel
from salmark.regions.protocol import RegionProtocol

VOID_GREY = 96
_TARGETS = 251


class Mask(Truth):
    """A boolean plane, and the RGB photo if some measure needs it. Void pixels are background in that plane."""

    def __init__(self, pixels: np.ndarray, photo: np.ndarray | None = None, void: np.ndarray | None = None) -> None:
        super().__init__()
        self.pixels = frozen(pixels)
        self.photo, self.void = photo, void
        self.void_area = 0 if void is None else int(np.count_nonzero(void))
        self.shape: tuple[int, int] = pixels.shape
        flat = self.pixels.ravel()
        changes = (flat[1:] != flat[:-1]).nonzero()[0]
        room = np.empty(3 * (len(changes) // 2 + self.shape[0] + 1), np.int32)
        filled, self.area, row_sum, column_sum = _find_runs(flat, changes, self.shape[1], room)
        self.runs = room[:filled].reshape(-1, 3)
        """Row, first column and end column of each stretch of object, in reading order."""
        self.split: tuple[int, int] = (_past_mean(row_sum, self.area), _past_mean(column_sum, self.area))
        """The row and column just past the centroid, at which the S-measure cuts the image into four."""

    @property
    def share(self) -> float:
        return self.area / max(1, self.pixels.size - self.void_area)

    @property
    def region(self) -> "Mask":
        return self

    def pair(self, values: np.ndarray, protocol: RegionProtocol) -> "MaskPair":
        return MaskPair(
            values if values.shape == self.shape else resized(values, self.shape, protocol.resizing), self, protocol
        )

    def targets(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        if not 0 < self.area < self.pixels.size:
            return None
        rows, starts, stops = self.runs.T
        ends, places = (stops - starts).cumsum(), (np.arange(_TARGETS) + 0.5) * (self.area / _TARGETS)
        runs = ends.searchsorted(places, "right")
        return rows[runs], stops[runs] - (ends[runs] - places.astype(int)), self.area / self.pixels.size

    def picture(self) -> np.ndarray:
        return self.pixels * np.uint8(255) + (0 if self.void is None else self.void * np.uint8(VOID_GREY))

    def digest(self) -> bytes:
        digest = hashlib.blake2b(self.runs.astype("<i4", copy=False).tobytes(), digest_size=8)
        digest.update(struct.pack("<2i", *self.shape))
        digest.update(b"" if self.void is None else np.packbits(self.void).tobytes())
        return digest.digest()


class MaskPair(Pair):
    """The scaled map is p = (values − black) / (white − black).

    Kernels work on `values` as they are, so that no pixel is converted to float more often than it must be.
    Void pixels are black in them, so measures of structure see those as background that is correctly predicted.
    """

    def __init__(self, values: np.ndarray, mask: Mask, protocol: RegionProtocol) -> None:
        super().__init__()
        self.mask, self.protocol = mask, protocol
        self._is_unscaled = mask.area == 0 and not protocol.scores_empty
        if mask.void is not None:
            if mask.void_area == values.size:
                raise SalmarkError("has a mask that is void throughout. Leave that image out with --list.")
            values = np.where(mask.void, self._black_of(values[~mask.void]), values)
        if (
            values.dtype.kind == "f"
            and self.scaling != "min-max"
            and -OVERSHOOT <= values.min() <= values.max() <= 1 + OVERSHOOT
        ):
            values = values.clip(0, 1)
        self.values = frozen(values)

    def _black_of(self, scored: np.ndarray) -> Any:
        low = scored.min()
        # A constant map is not stretched, so 0 beside it must not be either.
        if self.scaling == "min-max" and low == scored.max() and 0 <= low <= full_scale(scored):
            self._is_unscaled = True
        return low if self.scaling == "min-max" else scored.dtype.type(0)

    @property
    def scaling(self) -> str:
        return "none" if self._is_unscaled else self.protocol.scaling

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
    low, high, full = float(pair.values.min()), float(pair.values.max()), full_scale(pair.values)
    if (low, high) == (0, full) or ((scaling := pair.scaling) == "min-max" and low < high):
        return low, high
    if scaling == "min-max" and not 0 <= low <= full:
        # A constant map has nothing to stretch, and counts as black or white.
        return (low, low + max(1, -low)) if low < 0 else (0.0, low)
    if low < 0 or high > full:
        raise SalmarkError(
            f"runs from {low:.3g} to {high:.3g}, and only min-max scaling takes values outside 0..1. "
            "A map is not scaled where its mask is empty. Scale the maps to 0..1, or pass --map-kind logits."
        )
    return 0.0, high if scaling == "max" and high > 0 else full


def _past_mean(total: int, count: int) -> int:
    # Halves round up, as in the authors' MATLAB code.
    return (2 * total + count) // (2 * count) + 1 if count else 0


@kernel
def _find_runs(flat: np.ndarray, changes: np.ndarray, width: int, runs: np.ndarray) -> tuple[int, int, int, int]:
    """Returns how much of `runs` is filled, the area, and the sums of the object's rows and columns."""
    filled = start = area = row_sum = column_sum = 0
    for index in range(len(changes) + 1):
        stop = changes[index] + 1 if index < len(changes) else len(flat)
        while flat[stop - 1] and start < stop:
            row = start // width
            length, column = min(stop, (row + 1) * width) - start, start - row * width
            runs[filled], runs[filled + 1], runs[filled + 2] = row, column, column + length
            row_sum, column_sum = row_sum + row * length, column_sum + (2 * column + length - 1) * length // 2
            filled, start, area = filled + 3, start + length, area + length
        start = stop
    return filled, area, row_sum, column_sum
