"""What the values of label images mean. 255 is the object in DAVIS 2016, and void in DAVIS 2017."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from salmark.errors import FileError, SalmarkError, counted
from salmark.io import channels
from salmark.io.channels import LARGEST_CLASS, VOID
from salmark.io.pictures import Picture
from salmark.io.readings import Reader, Reading, Survey

_AS_NUMBERS = "Number the objects 1, 2, 3 and so on, with 0 for the background, and save them as PNG."
_PLAIN_GREYS = bytes(value for grey in range(256) for value in (grey, grey, grey, 255))


class _Facts(NamedTuple):
    has_labels: bool
    """Other than 0 and 255, and not soft."""
    has_white: bool
    is_palette: bool
    is_soft: bool


@dataclass(frozen=True)
class LabelReader(Reader):
    """Gives uint8 numbers, in which 255 is void."""

    doubt: str | None
    """The option that lets grey levels pass as labels, or None if it was given."""
    remedy = "labels of one kind"
    fallback = True

    def look(self, picture: Picture, origin: object) -> tuple[np.ndarray, _Facts]:
        labels, is_palette = _labels_of(picture, origin)
        has_white = (highest := int(labels.max())) == VOID
        highest = channels.below_white(labels) if has_white else highest
        is_soft = not is_palette and highest > LARGEST_CLASS and _is_soft(labels, highest)
        return labels, _Facts(highest > 0 and not is_soft, has_white, is_palette, is_soft)

    def decide(self, survey: Survey, origin: object) -> Reading:
        if self.doubt and (soft := survey.where(is_soft=True)):
            raise SalmarkError(
                f"{origin} has grey levels, as from soft edges or JPEG, and not plain labels ({soft}). "
                f"{_AS_NUMBERS} Or pass {self.doubt}."
            )
        white, labelled = survey.where(has_white=True), survey.where(has_labels=True)
        is_void = bool(
            survey.where(has_labels=True, has_white=True)
            or (labelled and survey.where(is_palette=True, has_white=True))
        )
        if not labelled:
            return Reading(
                "labels",
                "one object, which is all but 0" if white or survey.where(is_soft=True) else "blank labels",
                False,
            )
        palettes = survey.where(is_palette=True).size
        text = "objects numbered by " + " or ".join(
            ["palette"] * (palettes > 0) + ["grey level"] * (palettes < survey.size)
        )
        text += f"; 255 is {'void' if is_void else 'object 1'}, in {counted(white.size, 'frame')}" * bool(white)
        return Reading("labels", text, is_void)

    def treatment(self, facts: _Facts, is_void: bool) -> bool:
        """Whether all but 0 is object 1."""
        return facts.is_soft or (facts.has_white and not is_void)

    def convert(self, pixels: np.ndarray, is_object: bool) -> np.ndarray:
        return (pixels != 0).view(np.uint8) if is_object else pixels

    def inverted(self, pixels: np.ndarray) -> np.ndarray:
        return np.where(pixels == VOID, pixels, pixels == 0)


def _labels_of(picture: Picture, origin: object) -> tuple[np.ndarray, bool]:
    """And whether they come from a palette that is more than the plain greys, or from its colours."""
    pixels, palette, _ = picture
    if palette is not None:
        # A program that shrinks PNG files may reorder the palette, and then black has another index.
        if not palette[0, :3].any() or palette[:, :3].max(axis=1)[pixels].all():
            return pixels, palette.tobytes() != _PLAIN_GREYS
        pixels = palette[pixels, :3]
    colours, alpha = channels.split_alpha(
        pixels.view(np.uint8) if pixels.dtype == bool else channels.in_standard_type(pixels)
    )
    if alpha is not None and channels.has_shape(alpha):
        is_visible = (alpha if colours.ndim == 2 else alpha[..., None]) > 0
        colours = colours * is_visible if (colours * is_visible).any() else alpha
    if colours.ndim == 3 and (colours[..., 1:] != colours[..., :1]).any():
        return _numbered(colours, origin), True
    return _as_bytes(colours if colours.ndim == 2 else np.ascontiguousarray(colours[..., 0]), origin), False


def _is_soft(labels: np.ndarray, highest: int) -> bool:
    """Whether most values lie in specks and lines, or a few greys stand beside a white that may not be void."""
    counts = np.bincount(labels.ravel(), minlength=256)
    repeats = np.bincount(labels[:, 1:][labels[:, 1:] == labels[:, :-1]], minlength=256)
    shown, solid = np.count_nonzero(counts[1:VOID]), np.count_nonzero((2 * repeats > counts)[1:VOID])
    return bool((counts[VOID] and 2 * shown < highest) or (shown > LARGEST_CLASS and 2 * solid < shown))


def _as_bytes(plane: np.ndarray, origin: object) -> np.ndarray:
    if plane.dtype == np.uint8:
        return plane
    if not channels.is_whole(plane):
        raise FileError(origin, "holds fractions, which are no labels. Cut them at a threshold, or take the argmax.")
    if plane.max() == 65535 and channels.is_two_valued(plane, 65535):
        plane = plane // 257
    if plane.min() < 0 or plane.max() > VOID:
        raise FileError(origin, f"holds labels outside 0 to 255. {_AS_NUMBERS}")
    return plane.astype(np.uint8)


def _numbered(colours: np.ndarray, origin: object) -> np.ndarray:
    """From the palette of DAVIS and PASCAL VOC, which deals a number's bits to red, green and blue from the top."""
    red, green, blue = (colours[..., channel].astype(np.uint8) for channel in range(3))
    labels, others = np.zeros_like(red), np.zeros_like(red)
    for channel, plane in enumerate((red, green, blue)):
        # Some copies of the palette have 191 for 192.
        plane += plane == 191
        others |= plane & (31 if channel < 2 else 63)
        for bit in range(channel, 8, 3):
            labels |= (plane >> (7 - bit // 3) & 1) << bit
    if others.any() or colours.dtype != np.uint8:
        raise FileError(origin, f"is in colour, and its colours are not those of the DAVIS palette. {_AS_NUMBERS}")
    return labels
