"""A scanpath from a map, by winner-take-all with inhibition of return (Itti, Koch and Niebur 1998)."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from salmark.io.pictures import Shape
from salmark.tasks.scanpaths.paths import Scanpaths


def usual_length(lengths: Iterable[int]) -> int:
    return math.ceil(np.median(list(lengths)))


def winners(saliency: np.ndarray, image: Shape, count: int, radius: float) -> Scanpaths:
    """Fixate the highest pixel, inhibit a disc around it, and go on. The disc is round on the image.

    Of equal pixels the nearest wins, and the gaze starts at the center. Inhibition ends when it covers everything.
    """
    height, width = saliency.shape
    down, across = (np.arange(height) + 0.5) * image[0] / height, (np.arange(width) + 0.5) * image[1] / width
    reach, y, x = radius * min(image), image[0] / 2, image[1] / 2
    # Single precision holds every level of 8 and 16 bits.
    left = saliency.astype(np.promote_types(saliency.dtype, np.float32))
    peaks, path = left.max(axis=1), []
    for _ in range(count):
        if peaks.max() == -np.inf:
            left[:] = saliency
            peaks = left.max(axis=1)
        rows = np.flatnonzero(peaks == peaks.max())
        places, columns = np.nonzero(left[rows] == peaks.max())
        nearest = np.argmin((down[rows[places]] - y) ** 2 + (across[columns] - x) ** 2)
        row, column = rows[places[nearest]], columns[nearest]
        path.append((column + 0.5, row + 0.5))
        y, x = down[row], across[column]
        band, span = (slice(*axis.searchsorted([at - reach, at + reach])) for axis, at in ((down, y), (across, x)))
        left[band, span][(down[band, None] - y) ** 2 + (across[span] - x) ** 2 < reach**2] = -np.inf
        peaks[band] = left[band].max(axis=1)
    return replace(Scanpaths.of([np.array(path)], None, (height, width)), saliency=saliency)
