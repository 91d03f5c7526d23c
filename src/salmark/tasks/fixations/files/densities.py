"""Fixation densities, which are read as maps are."""

import numpy as np

from salmark.errors import FileError


def refuse_points(density: np.ndarray, origin: object) -> np.ndarray:
    """Pass a density through, unless its bright pixels stand alone, as in an image of fixation points."""
    high = density.max()
    bright = density > high / 2
    count = np.count_nonzero(bright)
    if 0 < count < density.size / 20 and np.count_nonzero(bright[:, 1:] & bright[:, :-1]) < count / 5:
        beside = density[:, 1:][bright[:, :-1]]
        if beside.size and np.median(beside) < high / 8:
            raise FileError(
                origin, "looks like fixation points, not a density. Pass such files with --fixations and --sigma."
            )
    return density
