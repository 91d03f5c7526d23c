"""A picture: raw pixels from a file or from memory, whatever they mean."""

from typing import Any, NamedTuple

import numpy as np

from salmark.arrays import as_array
from salmark.errors import FileError

Shape = tuple[int, int]
EXIF_ORIENTATION = 0x0112


class Picture(NamedTuple):
    pixels: np.ndarray
    """H×W, or H×W×C with the channels grey and alpha, RGB, or RGBA."""
    palette: np.ndarray | None = None
    """256 RGBA colours, if the pixels are indices."""
    orientation: int = 1
    """As its EXIF tag says."""

    def upright(self, fit: Shape | None = None) -> "Picture":
        """Some annotation tools ignore the tag. If only the unturned picture has the proportions of `fit`, it stays."""
        pixels, orientation = self.pixels, self.orientation
        if orientation not in range(2, 9):
            return self
        if orientation > 4:
            if fit is not None and (fit[0] - fit[1]) * (pixels.shape[0] - pixels.shape[1]) > 0:
                return Picture(pixels, self.palette)
            pixels = pixels.swapaxes(0, 1)
        rows, columns = ((1, 1), (1, -1), (-1, -1), (-1, 1))[(orientation - 1) % 4]
        return Picture(np.ascontiguousarray(pixels[::rows, ::columns]), self.palette)


def picture_from(values: Any, origin: object) -> Picture:
    """Of an array, a tensor or a Pillow image."""
    return picture_of(values).upright() if hasattr(values, "getpalette") else Picture(planar(as_array(values), origin))


def picture_of(image: Any) -> Picture:
    """Of a Pillow image."""
    palette = None
    if image.mode == "P":
        pixels, shown = np.asarray(image), image.copy()
        shown.apply_transparency()
        palette = full_palette(np.array(shown.getpalette("RGBA"), np.uint8).reshape(-1, 4))
    elif image.mode == "1":
        pixels = np.asarray(image).view(np.uint8) != 0
    else:
        pixels = np.asarray(image.convert("RGB") if image.mode in ("CMYK", "YCbCr", "LAB", "RGBX") else image)
    return Picture(pixels, palette, orientation_of(image))


def orientation_of(image: Any) -> int:
    # Asking a PNG for a tag that its header lacks would decode it.
    return image.getexif().get(EXIF_ORIENTATION, 1) if "exif" in image.info else 1


def full_palette(colours: np.ndarray) -> np.ndarray:
    return colours.take(np.arange(256), axis=0, mode="clip")


def planar(pixels: np.ndarray, origin: object) -> np.ndarray:
    """Drop the axes of length 1 that networks add, and put any channels last."""
    while pixels.ndim > 2 and pixels.shape[0] == 1:
        pixels = pixels[0]
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.ndim == 3 and pixels.shape[2] > 4 and pixels.shape[0] == 3:
        pixels = np.moveaxis(pixels, 0, -1)
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not is_image or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise FileError(
            origin,
            f"holds {pixels.dtype} values of shape {pixels.shape}. Give one height × width array of numbers.",
        )
    return pixels
