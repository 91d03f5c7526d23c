"""Bringing a map to the size of its truth."""

import numpy as np


def resized(values: np.ndarray, shape: tuple[int, int], method: str, *, clip: bool = True) -> np.ndarray:
    """Resize in the map's own type, as other evaluators do. `clip` keeps a float map in 0..1 inside that range.

    Bilinear is OpenCV's. Bicubic is Pillow's, whose kernel and anti-aliasing are those of MATLAB's imresize.
    """
    if values.shape[:2] == shape:
        return values
    low, high = values.min(), values.max()
    if low == high:
        # Rounding would ripple a constant map, and min-max scaling would stretch the ripples.
        return np.full(shape + values.shape[2:], low)
    if method == "bicubic":
        from PIL import Image

        fitted = np.array(Image.fromarray(values.astype(np.float32)).resize(shape[::-1], Image.Resampling.BICUBIC))
        if values.dtype.kind == "u":
            return np.rint(fitted.clip(0, np.iinfo(values.dtype).max)).astype(values.dtype)
    else:
        import cv2

        flag = cv2.INTER_LINEAR if method == "bilinear" else cv2.INTER_NEAREST_EXACT
        fitted = cv2.resize(np.ascontiguousarray(values), shape[::-1], interpolation=flag)
    if clip and values.dtype.kind == "f" and low >= 0 and high <= 1:
        np.clip(fitted, 0, 1, out=fitted)
    return fitted
