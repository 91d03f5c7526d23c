"""Bringing a map to the size of its truth."""

import numpy as np


def resized(values: np.ndarray, shape: tuple[int, int], method: str) -> np.ndarray:
    """Resize in the map's own type, as the evaluators built on OpenCV do."""
    if values.shape[:2] == shape:
        return values
    import cv2

    low, high = values.min(), values.max()
    if low == high:
        # Rounding would ripple a constant map, and min-max scaling would stretch the ripples.
        return np.full(shape + values.shape[2:], low)
    flags = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC, "nearest": cv2.INTER_NEAREST_EXACT}
    fitted = cv2.resize(np.ascontiguousarray(values), shape[::-1], interpolation=flags[method])
    if values.dtype.kind == "f" and low >= 0 and high <= 1:
        np.clip(fitted, 0, 1, out=fitted)
    return fitted
