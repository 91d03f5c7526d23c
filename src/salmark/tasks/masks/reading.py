"""Object masks, from files or arrays.

Reading has two steps because one choice needs the whole data set: a faint mask holds instance labels
if no mask passes the threshold, and is faint on purpose otherwise.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from salmark.arrays import full_scale
from salmark.errors import FileError
from salmark.io.channels import as_grey, in_standard_type, split_alpha
from salmark.io.files import FilePath
from salmark.io.images import Picture, decode, planar
from salmark.io.readings import Reader, Reading, Survey

Threshold = float | str

_MIDPOINT = 128
_VOID = 255
_LARGEST_CLASS_LABEL = 20
_LOOKALIKES = {
    "smooth": "looks like smooth saliency maps or fixation densities, not object masks. Check that maps and masks "
    "are not swapped, pass densities with --densities, or go ahead with --mask-threshold 128.",
    "voided": "looks like class labels with 255 for void, so the threshold would take the void for the object. "
    "Save them with their palette or as 0 and 255, or state --mask-threshold.",
    "instances": "looks like instance labels that run past 128, of which the threshold would drop the first 128. "
    "Pass --mask-threshold 0.",
}
_PHOTO = "looks like a photo or a heat map, not a mask. Give masks with the object on black."


@dataclass(frozen=True)
class MaskReader(Reader):
    threshold: Threshold = _MIDPOINT
    is_stated: bool = False
    remedy = "--mask-threshold"

    def look(self, picture: Picture, origin: object) -> tuple[np.ndarray, tuple[str, str]]:
        mask = as_mask(picture, origin)
        brightness = "" if mask.dtype == bool else "bright" if is_bright(mask) else "faint" * bool(mask.any())
        return mask, (brightness, "mask" if self.is_stated else look(mask))

    def decide(self, survey: Survey, origin: object) -> Reading:
        for kind, cause in _LOOKALIKES.items():
            count = survey.group(facts for facts in survey if facts[1] == kind).size
            if count > (0 if kind == "instances" else survey.size / 2):
                raise FileError(origin, cause)
        faint, bright = (survey.group(facts for facts in survey if facts[0] == kind) for kind in ("faint", "bright"))
        if faint and not bright and not self.is_stated:
            return Reading(
                "labels", "No mask passes the threshold, so they are read as labels: all but 0 is the object."
            )
        text = f"The threshold leaves no object in the faint masks {faint}. --mask-threshold 0 takes all but black."
        return Reading("grey", text if faint and self.threshold == _MIDPOINT else "")

    def treatment(self, facts: Any, kind: str) -> Threshold:
        return 0 if kind == "labels" and facts[0] else self.threshold

    def convert(self, pixels: np.ndarray, treatment: Threshold) -> np.ndarray:
        return foreground(pixels, treatment)


def read_mask(path: FilePath) -> np.ndarray:
    """A boolean plane if the file leaves no doubt, and otherwise its grey levels, for `foreground`."""
    return as_mask(decode(path), path)


def as_mask(picture: Picture, origin: object) -> np.ndarray:
    pixels = planar(picture.pixels, origin)
    if picture.palette is not None:
        if _indices_are_labels(pixels, picture.palette):
            _refuse_photo(pixels, origin)
            return (pixels != 0) & (pixels != _VOID)
        pixels = picture.palette[pixels]
    if pixels.dtype == bool and pixels.ndim == 2:
        return pixels
    colours, alpha = split_alpha(in_standard_type(pixels, origin))
    grey = as_grey(colours)
    if alpha is not None:
        grey = _flattened(grey, alpha)
    if grey is None:
        return _coloured_object(colours, origin)
    if grey.dtype.kind == "f":
        return _on_a_known_scale(grey, origin)
    return grey != 0 if grey.max() <= 1 else grey


def is_bright(mask: np.ndarray) -> bool:
    """Whether grey levels reach above the midpoint, which shows that they are not small labels."""
    return mask.dtype != bool and bool(mask.max() > _level(mask, _MIDPOINT))


def foreground(mask: np.ndarray, threshold: Threshold) -> np.ndarray:
    """Select the pixels above `threshold` of 255, or those that reach half of the mask's maximum."""
    if mask.dtype == bool:
        return mask
    if isinstance(threshold, str):
        return (mask >= mask.max() / 2) & (mask > 0)
    return mask > _level(mask, threshold)


def _level(mask: np.ndarray, threshold: float) -> float:
    level = threshold * full_scale(mask) / 255
    return level if mask.dtype.kind == "f" else int(level)


def look(mask: np.ndarray) -> Literal["mask", "smooth", "voided", "instances"]:
    if mask.dtype == bool:
        return "mask"
    white = full_scale(mask)
    between = (mask > 0) & (mask < (1 if mask.dtype.kind == "f" else int(white)))
    if not between.any() or not is_bright(mask):
        return "mask"
    counts = np.bincount((mask[between] * (255 / white)).astype(np.intp), minlength=256)
    bright = foreground(mask, _MIDPOINT)
    if not counts[_LARGEST_CLASS_LABEL + 1 :].any():
        return "voided" if counts.max() > np.count_nonzero(bright) / 2 else "mask"
    if counts[1:_MIDPOINT].all() and counts.sum() > np.count_nonzero(mask == white) and _are_patches(mask, between):
        return "instances"
    # Anti-aliasing and ringing hug the outline, and graded masks use a few levels; a smooth map does neither.
    middle = np.sort(counts[16:240])
    outline = np.count_nonzero(bright[1:] != bright[:-1]) + np.count_nonzero(bright[:, 1:] != bright[:, :-1])
    off_the_grades = middle[:-16].sum()
    is_widespread = middle.sum() > min(8 * outline, mask.size / 2)
    return "smooth" if is_widespread and off_the_grades > middle.sum() / 3 else "mask"


def _are_patches(mask: np.ndarray, between: np.ndarray) -> bool:
    """Whether the grey pixels form flat patches, with jumps between them where a smooth map has small steps."""
    steps = abs(np.diff(mask * (255 / full_scale(mask)), axis=1))[between[:, 1:]]
    changes = steps[steps > 0]
    return 0 < 2 * changes.size < steps.size and bool(np.median(changes) > 8)


def _on_a_known_scale(grey: np.ndarray, origin: object) -> np.ndarray:
    """Float masks run to 1, give or take a resampling filter's overshoot, or hold 8-bit or 16-bit levels."""
    high = grey.max()
    if high < 1.5 and grey.min() > -0.5:
        return grey
    if grey.min() < -high / 2:
        raise FileError(origin, "has negative values, like logits or a normalised image. Give masks as 0 and 1.")
    return grey / (255 if high < 384 else 65535)


def _indices_are_labels(indices: np.ndarray, palette: np.ndarray) -> bool:
    is_grey = np.ptp(palette[:, :3], axis=1) == 0
    used = np.flatnonzero(np.bincount(indices.ravel(), minlength=256))
    shows_white_on_grey = is_grey[used].all() and palette[used, 0].max() > _MIDPOINT
    brightness = palette[:, :3].max(axis=1)
    black_is_elsewhere = brightness[0] > 0 and (brightness[used] == 0).any()
    is_translucent = (palette[used, 3] < 255).any()
    return not (is_grey.all() or shows_white_on_grey or black_is_elsewhere or is_translucent)


def _flattened(grey: np.ndarray | None, alpha: np.ndarray) -> np.ndarray:
    """Alpha is the mask, unless the opaque part is itself a drawing in black and white."""
    if grey is None:
        return alpha
    opaque = foreground(alpha, _MIDPOINT)
    visible = grey[opaque]
    black, white = np.count_nonzero(visible == 0), np.count_nonzero(visible == full_scale(grey))
    is_drawing = black > 0 and white > 0 and black + white > 0.8 * visible.size
    return np.where(opaque, grey, 0) if is_drawing else alpha


def _coloured_object(colours: np.ndarray, origin: object) -> np.ndarray:
    brightness = np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])
    _refuse_photo(brightness, origin)
    lit = brightness[brightness > 0]
    if lit.size == brightness.size:
        raise FileError(origin, "is in colour and has no black, so its background is unknown. Paint it black.")
    levels, counts = np.unique(lit, return_counts=True)
    # Labels are solid regions. Many stray levels come from anti-aliasing or JPEG, and are cut at the midpoint.
    if len(levels) <= 8 or np.median(counts) > lit.size / (4 * len(levels)):
        return brightness > 0
    solid = levels[counts * levels.astype(float) > lit.sum(dtype=float) / 50]
    return brightness > (solid.min() if solid.size else levels.max()) / 2


def _refuse_photo(plane: np.ndarray, origin: object) -> None:
    lit = plane[:, 1:] != 0
    changes = np.count_nonzero((plane[:, 1:] != plane[:, :-1]) & lit)
    if changes > max(np.count_nonzero(lit) / 4, plane.size / 8) and len(np.unique(plane)) > 32:
        raise FileError(origin, _PHOTO)
