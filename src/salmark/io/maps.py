"""Saliency maps and densities, from files or arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from salmark.errors import FileError
from salmark.io.channels import as_grey, in_standard_type, split_alpha
from salmark.io.files import FilePath
from salmark.io.images import Picture, decode, planar
from salmark.io.readings import Reader, Reading, Survey


@dataclass(frozen=True)
class MapReader(Reader):
    remedy = ""

    def look(self, picture: Picture, origin: object) -> tuple[np.ndarray, None]:
        return as_map(picture, origin), None

    def decide(self, survey: Survey, origin: object) -> Reading:
        return Reading("grey", "")

    def treatment(self, facts: Any, kind: str) -> None:
        return None

    def convert(self, pixels: np.ndarray, treatment: Any) -> np.ndarray:
        return pixels


def read_map(path: FilePath) -> np.ndarray:
    """One plane of uint8, uint16, float32 or float64, with the precision of the file."""
    return as_map(decode(path), path)


def as_map(picture: Picture, origin: object) -> np.ndarray:
    pixels = picture.pixels if picture.palette is None else picture.palette[picture.pixels]
    colours, alpha = split_alpha(in_standard_type(planar(pixels, origin), origin))
    if alpha is not None:
        return alpha
    grey = as_grey(colours)
    if grey is None:
        raise FileError(
            origin,
            "is in colour, like a heat map or a photo, so its brightness is not its value. "
            "Save the map in grey, without a colour map.",
        )
    return grey
