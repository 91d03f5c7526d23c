"""A mask, and one map beside it."""

import hashlib

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.core.pair import Pair, Truth
from salmark.core.resizing import resized
from salmark.errors import SalmarkError
from salmark.jit import kernel
from salmark.regions.protocol import RegionProtocol


class Mask(Truth):
    """A boolean plane, and the RGB photo if some measure needs it."""

    def __init__(self, pixels: np.ndarray, photo: np.ndarray | None = None) -> None:
        super().__init__()
        self.pixels = frozen(pixels)
        self.photo = photo
        self.shape: tuple[int, int] = pixels.shape
        flat = self.pixels.reshape(-1)
        self.runs: np.ndarray = _runs(flat, np.flatnonzero(flat[1:] != flat[:-1]), self.shape[1])
        """Row, first column and end column of each stretch of object, in reading order."""
        self.area, row_sum, column_sum = _sums(self.runs)
        self.split: tuple[int, int] = (_past_mean(row_sum, self.area), _past_mean(column_sum, self.area))
        """The row and column just past the centroid, at which the S-measure cuts the image into four."""

    @property
    def share(self) -> float:
        return self.area / self.pixels.size

    @property
    def region(self) -> "Mask":
        return self

    def pair(self, values: np.ndarray, protocol: RegionProtocol) -> "MaskPair":
        return MaskPair(resized(values, self.shape, protocol.resizing), self, protocol)

    def picture(self) -> np.ndarray:
        return self.pixels * np.uint8(255)

    def digest(self) -> bytes:
        return hashlib.blake2b(np.append(self.runs, self.shape).astype("<i4").tobytes(), digest_size=8).digest()


class MaskPair(Pair):
    """The scaled map is p = (values − black) / (white − black).

    Kernels work on `values` as they are, so that no pixel is converted to float more often than it must be.
    """

    def __init__(self, values: np.ndarray, mask: Mask, protocol: RegionProtocol) -> None:
        super().__init__()
        self.values, self.mask, self.protocol = frozen(values), mask, protocol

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
    is_unstretched = pair.mask.area == 0 and not pair.protocol.scores_empty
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


def _past_mean(total: int, count: int) -> int:
    # Halves round up, as in the authors' MATLAB code.
    return (2 * total + count) // (2 * count) + 1 if count else 0


@kernel
def _runs(flat: np.ndarray, changes: np.ndarray, width: int) -> np.ndarray:
    runs = np.empty((len(changes) // 2 + len(flat) // width + 1, 3), np.int32)
    count = start = 0
    for index in range(len(changes) + 1):
        stop = changes[index] + 1 if index < len(changes) else len(flat)
        while flat[stop - 1] and start < stop:
            row = start // width
            end = min(stop, (row + 1) * width)
            runs[count, 0], runs[count, 1], runs[count, 2] = row, start - row * width, end - row * width
            count += 1
            start = end
        start = stop
    return runs[:count]


@kernel
def _sums(runs: np.ndarray) -> tuple[int, int, int]:
    area = row_sum = column_sum = 0
    for index in range(len(runs)):
        row, start, stop = runs[index, 0], runs[index, 1], runs[index, 2]
        area += stop - start
        row_sum += row * (stop - start)
        column_sum += (start + stop - 1) * (stop - start) // 2
    return area, row_sum, column_sum
