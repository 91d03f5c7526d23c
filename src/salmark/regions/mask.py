"""A mask, and one map beside it."""

import hashlib
from typing import Any

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.core.pair import Pair, Truth
from salmark.core.resizing import resized
from salmark.errors import SalmarkError
from salmark.io.map_forms import OVERSHOOT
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
        self.runs = _runs(pixels)
        """Row, first column and end column of each stretch of object, in reading order."""
        lengths = (self.runs[:, 2] - self.runs[:, 1]).astype(np.int64)
        row_sum, start_sum, stop_sum = (lengths @ self.runs).tolist()
        self.area = int(lengths.sum())
        column_sum = (start_sum + stop_sum - self.area) // 2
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
        digest = hashlib.blake2b(np.append(self.runs, self.shape).astype("<i4").tobytes(), digest_size=8)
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


def _runs(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape
    # Background before and after each row makes starts and stops alternate.
    spaced = np.zeros(height * (width + 1) + 1, bool)
    spaced[1:].reshape(height, -1)[:, :-1] = pixels
    rows, columns = np.divmod(np.flatnonzero(spaced[1:] != spaced[:-1]), width + 1)
    runs = np.empty((len(rows) // 2, 3), np.int32)
    runs[:, 0], runs[:, 1:] = rows[::2], columns.reshape(-1, 2)
    return runs
