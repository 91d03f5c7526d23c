"""Raw pixels to one plane of a type that the kernels take: uint8, uint16, float32 or float64."""

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.errors import FileError
from salmark.jit import kernel

# JPEG and WebP leave a little colour on grey images.
_TINT = 12 / 255
_TINTED_SHARE = 0.002


def in_standard_type(pixels: np.ndarray, origin: object) -> np.ndarray:
    """Convert types that have no conventional white, such as int64, by the range of their values."""
    if not pixels.dtype.isnative:
        pixels = pixels.astype(pixels.dtype.newbyteorder())
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    if pixels.dtype == bool:
        return np.multiply(pixels, 255, dtype=np.uint8)
    low, high = pixels.min(), pixels.max()
    if pixels.dtype.kind == "f":
        if not (np.isfinite(low) and np.isfinite(high)):
            raise FileError(origin, "holds NaN or infinity. Mend the program that made it.")
        return pixels.astype(np.float32 if pixels.itemsize <= 4 else np.float64, copy=False)
    if low < 0 or high > 65535:
        return pixels.astype(np.float64)
    if high == 1:
        return in_standard_type(pixels != 0, origin)
    return pixels.astype(np.uint8 if high <= 255 else np.uint16)


def split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Separate the colours from the alpha channel, which counts only if some pixel is mostly transparent."""
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels, None
    colours = pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3]
    alpha = pixels[..., -1]
    return colours, alpha if alpha.min() < full_scale(alpha) / 2 else None


def as_grey(colours: np.ndarray) -> np.ndarray | None:
    """The grey plane of a grey image, however it is stored, or None for an image in colour."""
    if colours.ndim == 2:
        return colours
    grey = np.empty(colours.shape[:2], colours.dtype)
    if _copy_if_grey(frozen(colours).reshape(-1), grey.reshape(-1)):
        return grey
    import cv2

    red, green, blue = cv2.split(colours)
    tint = np.maximum(cv2.absdiff(red, green), cv2.absdiff(green, blue))
    if np.count_nonzero(tint > _TINT * full_scale(colours)) > _TINTED_SHARE * tint.size:
        return None
    # A faint colour on black is a label, not a tinted grey.
    if tint.max() > colours.max() / 2:
        return None
    return cv2.transform(colours, np.array([[0.299, 0.587, 0.114]]))


@kernel
def _copy_if_grey(interleaved: np.ndarray, grey: np.ndarray) -> bool:
    differs = False
    for index in range(np.uint64(grey.size)):
        red = interleaved[np.uint64(3) * index]
        green = interleaved[np.uint64(3) * index + np.uint64(1)]
        blue = interleaved[np.uint64(3) * index + np.uint64(2)]
        grey[index] = red
        differs |= (red != green) | (red != blue)
    return not differs
