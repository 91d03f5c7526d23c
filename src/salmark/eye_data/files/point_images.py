"""Fixations from images and matrices that are lit where someone looked."""

import numpy as np

from salmark.errors import FileError
from salmark.eye_data.files.points import Coordinates, Shape
from salmark.io.images import JPEG_SUFFIXES
from salmark.io.pictures import Picture, planar

_MOST_COUNTS = 8
_NOT_POINTS = (
    "is a smooth map or has filled regions, where fixations are single pixels on black. "
    "If it is a density, pass it with --densities."
)


def lit_points(picture: Picture, path: str) -> tuple[Coordinates, Shape]:
    plane = _plane(picture, path)
    height, width = plane.shape
    lit = np.flatnonzero(plane != 0)
    values = plane.reshape(-1)[lit]
    if not np.isfinite(values).all():
        raise FileError(path, "holds NaN or infinity. Mend the program that made it.")
    peak = values.max(initial=0)
    is_jpeg = path.lower().endswith(JPEG_SUFFIXES)
    if is_jpeg or (peak != values.min(initial=peak) and not _are_counts(values)):
        bright = values > (127 if is_jpeg else peak / 2)
        # Under a Gaussian as many pixels lie between a quarter and a half of the peak as above;
        # the ringing of JPEG stays lower.
        if 2 * np.count_nonzero((values > peak / 4) & ~bright) > np.count_nonzero(bright) or values.min(initial=0) < 0:
            raise FileError(path, _NOT_POINTS)
        lit = lit[bright]
    if 2 * _enclosed(lit, width) > len(lit) or len(lit) > max(plane.size / 4, 16):
        raise FileError(path, _NOT_POINTS)
    y, x = np.divmod(lit, width)
    return Coordinates(x, y).compacted(), (height, width)


def _plane(picture: Picture, path: str) -> np.ndarray:
    if picture.palette is None and picture.pixels.ndim == 2:
        return planar(picture.pixels, path)
    from salmark.io.maps import MapReader

    return MapReader("grey").read_alone(picture, path)


def _are_counts(values: np.ndarray) -> bool:
    """Whether these may be numbers of fixations on a pixel, scaled or not, as opposed to ringing or blur."""
    levels = np.unique(values)
    return (
        levels[0] > 0
        and levels[-1] <= _MOST_COUNTS * len(levels) * float(levels[0])
        and (len(levels) <= _MOST_COUNTS or (levels[0] == 1 and levels[-1] < 128))
    )


def _enclosed(lit: np.ndarray, width: int) -> int:
    """How many of these pixels, given as sorted positions, have all four neighbours among them."""
    inner = lit[1:-1][lit[2:] - lit[:-2] == 2]
    return int(np.count_nonzero(np.isin(inner - width, lit) & np.isin(inner + width, lit))) if inner.size else 0
