"""From whatever a user's model returns to a map, or to the reason why it is none."""

from typing import Any

import cv2
import numpy as np

from salmark.arrays import as_array, full_scale
from salmark.errors import SalmarkError
from salmark.log_density import SUM_TOLERANCE, LogDensity, sums_to_one
from salmark.models.model import Prediction
from salmark.models.scaling import min_max, resize


def to_prediction(output: Any, *, input_size: tuple[int, ...], photo_size: tuple[int, ...]) -> Prediction:
    """Check, scale and resize the output of a model that was shown a picture of `input_size`."""
    plane = _one_plane(_numbers(output), input_size)
    is_full, may_be_density = plane.shape == photo_size, plane.dtype.kind == "f" and plane.size > 1
    if may_be_density and plane.max() <= 0 and sums_to_one(plane):
        density = LogDensity.of(plane).resized(photo_size)
        logarithms = density.logarithms().reshape(photo_size).astype(np.float32)
        return Prediction(np.asarray(density, np.float32), is_full, True, logarithms)
    saliency = _in_unit_range(plane)
    is_density = may_be_density and saliency.max() < 1 and abs(saliency.sum() - 1) < SUM_TOLERANCE
    return Prediction(np.clip(resize(saliency, photo_size, cv2.INTER_LINEAR), 0, 1), is_full, bool(is_density))


def _numbers(output: Any) -> np.ndarray:
    several_maps = isinstance(output, tuple | list) and any(getattr(item, "ndim", 0) > 1 for item in output)
    if several_maps or (array := as_array(output)).dtype.kind not in "buif":
        given = getattr(output, "dtype", type(output).__name__)
        raise SalmarkError(f"It returned {given}, not a map. Return one array or tensor of real numbers.")
    return array


def _long_sides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(side for side in shape if side != 1)


def _one_plane(array: np.ndarray, input_size: tuple[int, ...]) -> np.ndarray:
    sides = _long_sides(array.shape)
    if array.ndim >= 2 and sides == _long_sides(input_size):
        return array.reshape(input_size)
    if sides == input_size[::-1]:
        remedy = "Rows come first: transpose it or, if the model has a fixed size, resize it to the photo's."
    elif len(sides) > 2:
        remedy = "Return one channel of one map."
    elif len(sides) < 2 or array.size == 0:
        remedy = "Return a map with rows and columns."
    else:
        return array.reshape(sides)
    height, width = input_size
    raise SalmarkError(f"It returned shape {array.shape} for {height} rows and {width} columns. {remedy}")


def _in_unit_range(plane: np.ndarray) -> np.ndarray:
    # Signed integers are not picture levels: an int64 from argmax would scale to a blank map.
    if plane.dtype.kind == "u":
        return plane.astype(np.float32) / np.float32(full_scale(plane))
    low, high = float(plane.min()), float(plane.max())
    if not np.isfinite([low, high]).all():
        raise SalmarkError(
            "It returned NaN or infinity. Look for a division by zero, the logarithm of zero "
            "or an overflow in half precision."
        )
    if low < 0 or high > 1:
        return min_max(plane.astype(np.float64), noise=0)
    return plane.astype(np.float32, copy=False)
