"""TIFF files, of any type of sample."""

import logging
from typing import IO, Any

import numpy as np

from salmark.errors import FileError
from salmark.io.files import FilePath, check_size, size_of
from salmark.io.pictures import EXIF_ORIENTATION, Picture, full_palette

STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_MIN_IS_WHITE, _PALETTE, _CMYK = 0, 3, 5
_FAX = (2, 3, 4)
# It would print what it finds wrong in a file that is refused anyway.
for _name in ("tifffile", "tifffile.tifffile"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


def read_tiff(path: FilePath, file: IO[bytes], *, header_only: bool = False) -> Picture | None:
    """From the header alone, the pixels have only their shape. None for a fax, which imagecodecs 2026.1 lacks."""
    import tifffile

    # Unless it is told the size it seeks the end, which expands all of an archive's member.
    with tifffile.TiffFile(file, name="image.tif", size=size_of(path)) as tiff:
        series = tiff.series[0]
        page: Any = series.keyframe
        check_size(path, page.imagelength, page.imagewidth)
        if not page.imagelength or not page.imagewidth:
            raise ValueError("The image has no pixels.")
        sizes = {axis: size for axis, size in zip(series.axes, series.shape, strict=True) if size > 1 or axis in "YX"}
        if (
            set(sizes) - set("YXS")
            or sizes.get("S", 1) > 4
            or sum(item.shape == series.shape for item in tiff.series) > 1
        ):
            raise FileError(path, "holds several frames. Save each frame as a file of its own.")
        orientation = int(page.tags.valueof(EXIF_ORIENTATION, 1))
        if header_only:
            return Picture(np.broadcast_to(False, (sizes["Y"], sizes["X"])), None, orientation)
        if page.compression in _FAX:
            return None
        pixels = series.asarray(maxworkers=1).reshape([*sizes.values()])
        pixels = np.moveaxis(pixels, 0, -1) if next(iter(sizes)) == "S" else pixels
        return _as_shown(pixels, page)._replace(orientation=orientation)


def _as_shown(pixels: np.ndarray, page: Any) -> Picture:
    if page.photometric == _PALETTE and pixels.dtype.itemsize == 1:
        colours = (page.colormap.T[:256] >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        return Picture(pixels.view(np.uint8), full_palette(np.pad(colours, ((0, 0), (0, 1)), constant_values=255)))
    if pixels.dtype.kind == "u" and page.bitspersample < 8 * pixels.itemsize:
        pixels = np.rint(pixels * (np.iinfo(pixels.dtype).max / (2**page.bitspersample - 1))).astype(pixels.dtype)
    if page.photometric == _CMYK and pixels.dtype.kind == "u":
        return Picture((~pixels[..., :3] * (~pixels[..., 3:] / np.iinfo(pixels.dtype).max)).astype(pixels.dtype))
    # Floats and signed numbers have no white to count down from.
    return Picture(~pixels if page.photometric == _MIN_IS_WHITE and pixels.dtype.kind in "bu" else pixels)
