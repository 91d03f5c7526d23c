"""A mask, with the work that is done on it once for all models."""

import hashlib

import numpy as np

from salmark.arrays import frozen
from salmark.core.deriving import Deriving
from salmark.jit import kernel


class Mask(Deriving):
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
        self.share: float = self.area / pixels.size
        self.split: tuple[int, int] = (_past_mean(row_sum, self.area), _past_mean(column_sum, self.area))
        """The row and column just past the centroid, at which the S-measure cuts the image into four."""

    def picture(self) -> np.ndarray:
        return self.pixels * np.uint8(255)

    def digest(self) -> bytes:
        """The same for every file that holds this mask."""
        return hashlib.blake2b(np.append(self.runs, self.shape).astype("<i4").tobytes(), digest_size=8).digest()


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
