"""Photos, as models and measures take them."""

from typing import Any

import numpy as np

from salmark.arrays import full_scale
from salmark.errors import FileError
from salmark.io.channels import in_standard_type
from salmark.io.files import FilePath
from salmark.io.images import decode
from salmark.io.pictures import Picture, Shape, picture_from


def read_photo(path: FilePath, *, fit: Shape | None = None) -> np.ndarray:
    """H×W×3 RGB in uint8. `fit` is the height and width of its truth."""
    return _as_photo(decode(path, fit), path)


def photo_from(values: Any, origin: str) -> np.ndarray:
    return _as_photo(picture_from(values, origin), origin)


def _as_photo(picture: Picture, origin: object) -> np.ndarray:
    pixels = in_standard_type(picture.pixels if picture.palette is None else picture.palette[picture.pixels])
    if pixels.dtype != np.uint8:
        low, high = pixels.min(), pixels.max()
        white = full_scale(pixels) if high <= 1.5 else 255 if high < 384 else 65535
        if not -0.05 * white <= low <= high <= 1.5 * white:
            raise FileError(origin, "runs outside 0..1 and 0..255, like a normalised tensor. Give the plain photo.")
        pixels = np.rint(np.clip(pixels * (255 / white), 0, 255)).astype(np.uint8)
    pixels = np.atleast_3d(pixels)
    rgb = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]]
    if pixels.shape[2] in (2, 4) and pixels[..., -1].min() < 255:
        # What lies under transparent pixels is arbitrary; viewers show them on white.
        return (255 - ((255 - rgb).astype(np.uint16) * pixels[..., -1:] + 127) // 255).astype(np.uint8)
    return np.array(rgb, order="C")
