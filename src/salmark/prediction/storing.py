"""How a model's maps are stored. Eight bits would cut off the tails of a density, on which KL depends."""

from typing import Literal, get_args

import numpy as np

from salmark.models import Prediction

MapFormat = Literal["png", "png16", "npy"]
MAP_FORMATS: tuple[MapFormat, ...] = get_args(MapFormat)
SUFFIXES = (".png", ".npy")

# So far a GPU's order of sums may move a value, as a share of the map's range.
_NOISE = 2e-4


def usual_format(*, is_density: bool) -> MapFormat:
    return "npy" if is_density else "png"


def suffix_of(pixels: np.ndarray) -> str:
    return ".npy" if pixels.dtype.kind == "f" else ".png"


def stored(prediction: Prediction, map_format: MapFormat) -> np.ndarray:
    """The pixels of its file."""
    import cv2

    if map_format == "npy":
        return prediction.saliency if prediction.logarithms is None else prediction.logarithms
    if map_format == "png":
        return cv2.convertScaleAbs(_brightened(prediction), alpha=255)
    return np.rint(_brightened(prediction) * 65535).astype(np.uint16)


def is_stored_as(prediction: Prediction, map_format: MapFormat, pixels: np.ndarray) -> bool:
    """Whether these are the pixels of its file, but for rounding."""
    new = stored(prediction, map_format)
    if (new.shape, new.dtype) != (pixels.shape, pixels.dtype):
        return False
    if map_format == "npy":
        return np.allclose(new, pixels, rtol=_NOISE, atol=_NOISE * abs(new.max()))
    white = np.iinfo(new.dtype).max
    return bool(abs(white * _brightened(prediction) - pixels).max() <= 0.5 + _NOISE * white)


def _brightened(prediction: Prediction) -> np.ndarray:
    return prediction.saliency / (prediction.saliency.max() or 1) if prediction.is_density else prediction.saliency
