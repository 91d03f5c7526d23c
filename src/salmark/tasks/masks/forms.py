"""What one mask's pixels look like."""

import math
from typing import NamedTuple

import numpy as np

from salmark.arrays import full_scale
from salmark.errors import FileError
from salmark.io import channels
from salmark.io.channels import LARGEST_CLASS, VOID

MIDPOINT = 128


class MaskFacts(NamedTuple):
    form: str
    """`form_of` names them."""
    is_palette: bool = False
    has_black: bool = True
    grey_percent: int = 0
    has_void: bool = False
    """Of the values that the user calls void."""


def on_a_known_scale(plane: np.ndarray, origin: object) -> np.ndarray:
    """Floats hold whole labels or levels, or run to 1, 255 or 65535, give or take a resampling filter's overshoot."""
    if plane.dtype.kind != "f":
        return plane.astype(np.uint8) if plane.dtype == np.uint16 and plane.max() == 255 else plane
    low, high = plane.min(), plane.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise FileError(origin, "holds NaN or infinity. Mend the program that made it.")
    if channels.is_whole(plane):
        return plane.astype(
            np.uint8 if low >= 0 and high <= 255 else np.uint16 if low >= 0 and high <= 65535 else np.int64
        )
    if low < -max(high, 1) / 2:
        raise FileError(origin, "has negative values, like logits or a normalised image. Give masks as 0 and 1.")
    return plane / (1 if high < 1.5 else 255 if high < 384 else 65535)


def of_palette(indices: np.ndarray) -> MaskFacts:
    highest, has_void = channels.below_white(indices), indices.max() == VOID
    form = (
        ("voided" if highest else "void alone")
        if has_void
        else "labels"
        if highest > 1
        else "one"
        if highest
        else "blank"
    )
    return MaskFacts(form, True, bool(indices.min() == 0 or indices.min() == highest))


def form_of(plane: np.ndarray) -> MaskFacts:
    if plane.dtype == bool:
        return MaskFacts("one")
    high, white = plane.max(), full_scale(plane)
    if plane.dtype.kind == "i":
        return MaskFacts("negative" if plane.min() < 0 else "labels")
    if plane.dtype.kind == "u":
        if high <= 1:
            return MaskFacts("one" if high else "blank")
        if high == white and not (below := channels.below_white(plane)):
            return MaskFacts("binary")
        if high == VOID and below <= LARGEST_CLASS and (form := _beside_white(plane)):
            return MaskFacts(form, has_black=bool(plane.min() == 0))
    if high <= MIDPOINT * white / 255:
        levels, is_solid = _solid_levels(plane)
        is_soft = plane.dtype.kind == "f" or (len(levels) >= 8 and is_solid.mean() < 0.5)
        form = "faint and soft" if is_soft else "labels" if high <= LARGEST_CLASS or white > 255 else "faint"
        return MaskFacts(form, has_black=bool(plane.min() == 0 or plane.min() == high))
    return _of_greys(plane, white)


def _solid_levels(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values above 0, and whether each fills regions rather than lines or specks."""
    corner = plane[:-1, :-1]
    levels, counts = np.unique(plane[plane > 0], return_counts=True)
    filled = corner[(corner > 0) & (corner == plane[1:, :-1]) & (corner == plane[:-1, 1:]) & (corner == plane[1:, 1:])]
    return levels, 4 * np.bincount(levels.searchsorted(filled), minlength=len(levels)) >= counts


def _beside_white(plane: np.ndarray) -> str:
    """Whether the small values beside 255 are labels. A few specks are noise."""
    small = plane * (plane < VOID)
    if _solid_levels(small)[1].any():
        return "voided"
    return "strays" if 50 * np.count_nonzero(small) > np.count_nonzero(plane == VOID) else ""


def _of_greys(plane: np.ndarray, white: float) -> MaskFacts:
    is_grey = (plane > 0) & (plane < (1 if plane.dtype.kind == "f" else int(white)))
    greys = plane[is_grey]
    counts = np.bincount(greys if white == 255 else (greys * (255 / white)).astype(np.intp), minlength=256)
    middle, whites = np.sort(counts[16:240]), np.count_nonzero(plane) - len(greys)
    form = "grey"
    if (
        counts[1:MIDPOINT].all()
        and len(greys) > whites
        and _solid_levels(plane)[1].mean() > 0.9
        and 20 * np.count_nonzero(plane) < 19 * plane.size
    ):
        form = "instances"
    elif middle[:-16].sum() > max(middle.sum() / 3, whites / 20):
        # Anti-aliasing and ringing hug the outline, and graded masks use a few levels. A matte has a solid core.
        bright = plane > MIDPOINT * white / 255
        outline = np.count_nonzero(bright[1:] != bright[:-1]) + np.count_nonzero(bright[:, 1:] != bright[:, :-1])
        if middle.sum() > min(8 * outline, plane.size / 2) and 10 * whites < middle.sum():
            form = "smooth"
        elif middle.sum() > outline:
            form = "matte"
    return MaskFacts(form, grey_percent=math.ceil(100 * len(greys) / plane.size))


def flattened(grey: np.ndarray | None, alpha: np.ndarray) -> np.ndarray:
    """Alpha is the mask, unless the opaque part is itself a drawing in black and white."""
    if grey is None:
        return alpha
    opaque = alpha > full_scale(alpha) / 2
    visible = grey[opaque]
    black, white = np.count_nonzero(visible == 0), np.count_nonzero(visible == full_scale(grey))
    is_drawing = black > 0 and white > 0 and black + white > 0.8 * visible.size
    return grey * opaque if is_drawing else alpha


def coloured_object(colours: np.ndarray, origin: object) -> np.ndarray:
    brightness = channels.brightest(colours)
    refuse_photo(brightness, origin)
    lit = brightness[brightness > 0]
    if lit.size == brightness.size:
        raise FileError(origin, "is in colour and has no black, so its background is unknown. Paint it black.")
    levels, counts = np.unique(lit, return_counts=True)
    # Labels are solid regions. Many stray levels come from anti-aliasing or JPEG, and are cut at the midpoint.
    if len(levels) <= 8 or np.median(counts) > lit.size / (4 * len(levels)):
        return brightness > 0
    solid = levels[counts * levels.astype(float) > lit.sum(dtype=float) / 50]
    return brightness > (solid.min() if solid.size else levels.max()) / 2


def refuse_photo(plane: np.ndarray, origin: object) -> None:
    lit = plane[:, 1:] != 0
    changes = np.count_nonzero((plane[:, 1:] != plane[:, :-1]) & lit)
    if changes > max(np.count_nonzero(lit) / 4, plane.size / 8) and len(np.unique(plane)) > 32:
        raise FileError(origin, "looks like a photo or a heat map, not a mask. Give masks with the object on black.")
