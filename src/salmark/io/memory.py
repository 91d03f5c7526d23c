"""Arrays and tensors, which are read by the same rules as files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from salmark.arrays import as_array, full_scale
from salmark.errors import FileError
from salmark.io.channels import in_standard_type
from salmark.io.images import Picture, picture_of, planar
from salmark.io.maps import as_map
from salmark.tasks.masks.reading import as_mask


def map_from(values: Any, origin: str) -> np.ndarray:
    return as_map(_picture(values), origin)


def mask_from(values: Any, origin: str) -> np.ndarray:
    return as_mask(_picture(values), origin)


def photo_from(values: Any, origin: str) -> np.ndarray:
    """H×W×3 RGB in uint8."""
    values = values.convert("RGB") if hasattr(values, "getpalette") else values
    pixels = in_standard_type(planar(as_array(values), origin), origin)
    if pixels.dtype != np.uint8:
        white = 255 if pixels.dtype.kind == "f" and pixels.max() > 1.5 else full_scale(pixels)
        if pixels.min() < -0.05 * white or pixels.max() > 1.5 * white:
            raise FileError(origin, "runs outside 0..1 and 0..255, like a normalised tensor. Give the plain photo.")
        pixels = np.rint(np.clip(pixels * (255 / white), 0, 255)).astype(np.uint8)
    pixels = np.atleast_3d(pixels)
    return np.ascontiguousarray(pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]])


def unbatched(values: Any) -> Sequence[Any]:
    """The images in a batch or a list, or the single image as a list of one."""
    if isinstance(values, list | tuple) and all(hasattr(item, "shape") and len(item.shape) > 1 for item in values):
        return values
    if hasattr(values, "getpalette"):
        return [values]
    array = as_array(values)
    is_channels_last = array.ndim == 3 and array.shape[2] in (1, 3, 4) and min(array.shape[:2]) > 16
    return [array] if array.ndim < 3 or is_channels_last else list(array)


def _picture(values: Any) -> Picture:
    if hasattr(values, "getpalette"):
        return picture_of(values)
    return Picture(as_array(values))
