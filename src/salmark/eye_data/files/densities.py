"""Fixation densities, which are read as maps are."""

from collections.abc import Iterable

import numpy as np

from salmark.errors import FileError

_CELLS = 256
_SAME_SCALE = 0.05
_CLEAR_NSS = 0.5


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


def lie_elsewhere(pairs: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> bool:
    """Whether these densities fit their fixations (density, x, y) clearly better once the fixations are scaled.

    A blur keeps the centre of mass, so the ratio of the two centres is the one scale worth trying.
    """
    kept, centres = [], np.zeros((2, 2))
    for density, x, y in pairs:
        step = max(1, max(density.shape) // _CELLS)
        plane = density[step // 2 :: step, step // 2 :: step].astype(np.float64)
        if not len(x) or not plane.size or not plane.std() > 0:
            continue
        plane -= plane.min()
        points = np.array([y, x], np.float64) / step
        for axis, profile in enumerate((plane.sum(axis=1), plane.sum(axis=0))):
            centres[:, axis] += np.average(np.arange(len(profile)) + 0.5, weights=profile), points[axis].mean()
        kept.append((plane, points))
    if not kept or not centres.all():
        return False
    stated, scaled = (
        np.mean([_nss(plane, points * scale[:, None]) for plane, points in kept])
        for scale in (np.ones(2), centres[0] / centres[1])
    )
    is_other_scale = np.abs(centres[0] / centres[1] - 1).max() > _SAME_SCALE
    return bool(is_other_scale and scaled > max(1.02 * stated, _CLEAR_NSS))


def _nss(plane: np.ndarray, points: np.ndarray) -> float:
    inside = ((points >= 0) & (points < np.reshape(plane.shape, (2, 1)))).all(axis=0)
    rows, columns = points[:, inside].astype(int)
    return (plane[rows, columns].sum() / points.shape[1] - plane.mean()) / plane.std()
