"""Raw pixels to one plane of a type that the kernels take: uint8, uint16, float32 or float64."""

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.jit import kernel

# JPEG and WebP leave a little colour on grey images.
_TINT = 12 / 255
_TINTED_SHARE = 0.002
_CLEAR_SHARE = 0.01
LARGEST_CLASS, VOID = 20, 255
"""Grades of a mask start above the one, and the other marks pixels without a label."""


def in_standard_type(pixels: np.ndarray) -> np.ndarray:
    """Convert types that have no conventional white, such as int64, by the range of their values."""
    if not pixels.dtype.isnative:
        pixels = pixels.astype(pixels.dtype.newbyteorder())
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    if pixels.dtype == bool:
        return np.multiply(pixels, 255, dtype=np.uint8)
    if pixels.dtype.kind == "f":
        return pixels.astype(np.float32 if pixels.itemsize <= 4 else np.float64, copy=False)
    low, high = pixels.min(), pixels.max()
    return pixels.astype(np.float64 if low < 0 or high > 65535 else np.uint8 if high <= 255 else np.uint16)


def split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels, None
    return pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3], pixels[..., -1]


def has_shape(alpha: np.ndarray | None) -> bool:
    """Whether alpha holds more than a few clear pixels or an even veil."""
    if alpha is None:
        return False
    high = alpha.max()
    return bool(high == 0 or np.count_nonzero(alpha < 0.98 * high) >= _CLEAR_SHARE * alpha.size)


def is_two_valued(plane: np.ndarray, high: float) -> bool:
    """Whether it holds nothing but 0 and `high`, its maximum."""
    if plane.dtype.kind == "u" and high == full_scale(plane):
        return below_white(plane) == 0
    return all(((part == 0) | (part == high)).all() for part in (plane[::16], plane))


def below_white(plane: np.ndarray) -> int:
    """The highest value of an unsigned plane that is not white."""
    return max(0, int((plane + plane.dtype.type(1)).max()) - 1)


def is_whole(plane: np.ndarray) -> bool:
    return plane.dtype.kind != "f" or all((part == np.rint(part)).all() for part in (plane[::16], plane))


def are_labels(indices: np.ndarray, palette: np.ndarray) -> bool:
    """Whether the indices name things, and are not just a way to store the colours."""
    is_grey = np.ptp(palette[:, :3], axis=1) == 0
    used = np.flatnonzero(np.bincount(indices.ravel(), minlength=256))
    shows_white_on_grey = is_grey[used].all() and palette[used, 0].max() > 128
    brightness = palette[:, :3].max(axis=1)
    black_is_elsewhere = brightness[0] > 0 and (brightness[used] == 0).any()
    is_translucent = (palette[used, 3] < 255).any()
    return not (is_grey.all() or shows_white_on_grey or black_is_elsewhere or is_translucent)


def brightest(colours: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])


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
