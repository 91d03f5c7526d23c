"""Which pixels each threshold selects.

The tally knows how many they are, and a threshold always takes the brightest. So the pixels follow from those
counts, and the protocol's rules are not spelled out a second time.
"""

import cv2
import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.jit import kernel
from salmark.regions.mask import MaskPair
from salmark.regions.tally import CURVE, tally


def cuts(pair: MaskPair) -> np.ndarray:
    """For each column of the tally, the least value that it selects; above every value if it selects none."""
    _, counts, histogram = pair.derived(tally)
    left_out = pair.values.size - counts.sum(axis=0, dtype=np.int64)
    if histogram is not None:
        return np.searchsorted(histogram.sum(axis=0, dtype=np.int64).cumsum(), left_out, side="right")
    ascending = np.sort(pair.values, axis=None)
    return np.where(left_out < len(ascending), ascending.take(left_out, mode="clip"), np.inf)


def region(pair: MaskPair, mode: tuple[int, int]) -> np.ndarray:
    """The pixels that the `ADAPTIVE` or the `BINARY` threshold selects."""
    return pair.values >= pair.derived(cuts)[mode[0]].item()


def unscaled_above(pair: MaskPair, share: float) -> np.ndarray:
    """The pixels above a share of white, whatever the protocol's scaling."""
    full = full_scale(pair.values)
    if pair.black < 0 or pair.white > full:
        # Logits have no grey levels of their own.
        return pair.scaled > share
    return pair.values > pair.values.dtype.type(share * full)


def levels(pair: MaskPair) -> np.ndarray:
    """For each pixel, the highest of the curve's 256 thresholds that selects it."""
    curve_cuts = pair.derived(cuts)[slice(*CURVE)]
    if pair.values.dtype == np.uint8:
        table = np.searchsorted(curve_cuts[1:], np.arange(256), side="right").astype(np.uint8)
        return frozen(cv2.LUT(pair.values, table))
    return frozen(_levels(pair.values, curve_cuts.astype(np.float64), pair.black, pair.white))


@kernel
def _levels(values: np.ndarray, curve_cuts: np.ndarray, black: float, white: float) -> np.ndarray:
    flat = values.reshape(-1)
    found = np.empty(len(flat), np.uint8)
    for index in range(len(flat)):
        value = np.float64(flat[index])
        level = int(min(max((value - black) / (white - black) * 255, 0.0), 255.0))
        while level < 255 and value >= curve_cuts[level + 1]:
            level += 1
        while value < curve_cuts[level]:
            level -= 1
        found[index] = level
    return found.reshape(values.shape)
