"""Average precision as co-saliency papers report it: the area under the data set's mean curve."""

import numpy as np

from salmark.core.measure import Pooling
from salmark.regions.confusion import precision_and_recall, selected_pixels
from salmark.regions.mask import MaskPair
from salmark.regions.protocol import RegionProtocol

_STEPS = 254


class _InFewerSteps(MaskPair):
    """White lies further out, so that the tally's level k is k/254 of the map's range."""

    @property
    def white(self) -> float:
        return self.black + (super().white - self.black) * 255 / _STEPS


def selected_in_steps(pair: MaskPair) -> np.ndarray:
    protocol = pair.protocol.overridden(levels="exact")
    return selected_pixels(_InFewerSteps(pair.values, pair.mask, protocol))[:, : _STEPS + 1]


def of_each_image(counts: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
    return _area(precision_and_recall(counts, columns, protocol), protocol)


def of_mean_curve(protocol: RegionProtocol) -> Pooling:
    return Pooling(precision_and_recall, _area)


def _area(curves: np.ndarray, protocol: RegionProtocol) -> np.ndarray:
    """Recall falls as the threshold rises. Each step of it counts with the best precision so far."""
    steps = -np.diff(curves[:, 1], append=0)
    return np.sum(steps * np.maximum.accumulate(curves[:, 0], axis=1), axis=1, keepdims=True)
