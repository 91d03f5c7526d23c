"""Image, .npy and .mat files to raw pixels, whatever those pixels mean."""

import io
import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import fspath
from typing import IO, TYPE_CHECKING, NamedTuple

import kornia_rs
import numpy as np

from salmark.errors import FileError
from salmark.io.files import FilePath, check_size, open_file, reading, size_of, without_warnings
from salmark.io.matlab import read_variables

if TYPE_CHECKING:
    from PIL.Image import Image

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jfif")
PHOTO_SUFFIXES = (*JPEG_SUFFIXES, ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".pgm", ".ppm", ".pbm")
PIXEL_SUFFIXES = (*PHOTO_SUFFIXES, ".npy", ".mat")

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM")
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_HEADER, _PNG_CHECKSUM, _PNG_INTERLACING = slice(12, 29), slice(29, 33), 28
_PNG_LAYOUTS = {0: "mono", 2: "rgb", 6: "rgba"}
_PNG_CHANNELS = {"mono": 1, "rgb": 3, "rgba": 4}
_LARGE_FILE_BYTES = 20_000_000


class Picture(NamedTuple):
    pixels: np.ndarray
    """H×W, or H×W×C with the channels grey and alpha, RGB, or RGBA."""
    palette: np.ndarray | None = None
    """256 RGBA colours, if the pixels are indices."""


def decode(path: FilePath) -> Picture:
    name = fspath(path).lower()
    with reading(path):
        if name.endswith(".npy"):
            return Picture(_read_npy(path))
        if name.endswith(".mat"):
            return Picture(_only_matrix(path))
        with open_file(path) as file:
            if size_of(path) > _LARGE_FILE_BYTES:
                # Its header may refuse it, and must do so before it fills the memory.
                image_shape(path)
            content = file.read()
        return _decode_png(path, content) or _decode_with_pillow(path, content)


def image_shape(path: FilePath) -> tuple[int, int]:
    """Height and width as stored, from the header where the format has one."""
    name = fspath(path).lower()
    if name.endswith(".mat"):
        height, width = planar(decode(path).pixels, path).shape[:2]
        return height, width
    with reading(path), open_file(path) as file:
        header = _npy_shape(path, file) if name.endswith(".npy") else _png_header(path, file.read(_PNG_CHECKSUM.stop))
    if header:
        return header[:2]
    with opened(path) as image:
        return image.height, image.width


def pixels_in(paths: Sequence[str]) -> tuple[int, int]:
    """The pixels in a usual image and in the largest, from headers.

    A PNG's header is read in microseconds, and its file's size says little. For the rest, sizes show where to look.
    """
    pngs = [path for path in paths if path.lower().endswith(".png")]
    others = sorted(set(paths).difference(pngs), key=size_of)
    usual = [*map(_pixels, pngs + others[len(others) // 2 :][:1])] or [1]
    return max(1, sum(usual) // len(usual)), max([1, *usual, *map(_pixels, others[-3:])])


def _pixels(path: str) -> int:
    try:
        return math.prod(image_shape(path))
    except FileError:
        return 0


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


@contextmanager
def opened(path: FilePath, content: bytes | None = None) -> Iterator["Image"]:
    """Open an image in Pillow under our size limit, which is above Pillow's own."""
    from PIL import Image

    with reading(path), without_warnings():
        if fspath(path).lower().endswith(".webp"):
            _check_webp_size(path)
        pillow_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with (
                open_file(path) if content is None else io.BytesIO(content) as file,
                Image.open(file, formats=_PILLOW_FORMATS) as image,
            ):
                check_size(path, image.height, image.width)
                yield image
        finally:
            Image.MAX_IMAGE_PIXELS = pillow_limit


@contextmanager
def verified(path: FilePath, content: bytes | None = None) -> Iterator["Image"]:
    """Open an image for its pixels. Pillow's decoding alone does not check a PNG's checksums."""
    with opened(path, content) as image:
        if image.format != "PNG":
            yield image
            return
        image.verify()
    with opened(path, content) as image:
        yield image


def _check_webp_size(path: FilePath) -> None:
    """Pillow reserves the memory for a WebP image before it tells the size."""
    with open_file(path) as file:
        header = file.read(30)
    # By kind: the byte at which the sides start, the bits in each and from one to the next, and what they lack.
    layouts = {b"VP8 ": (26, 14, 16, 0), b"VP8L": (21, 14, 14, 1), b"VP8X": (24, 24, 24, 1)}
    if header[12:16] in layouts:
        start, bits, step, lack = layouts[header[12:16]]
        sides = int.from_bytes(header[start:], "little")
        check_size(path, (sides >> step) % 2**bits + lack, sides % 2**bits + lack)


def _png_header(path: FilePath, content: bytes) -> tuple[int, int, int, int] | None:
    """Height, width, bit depth and colour type."""
    if not content.startswith(_PNG_START):
        return None
    if content[_PNG_CHECKSUM] != struct.pack(">I", zlib.crc32(content[_PNG_HEADER])):
        raise ValueError("The header's checksum is wrong.")
    width, height, depth, colour_type = struct.unpack_from(">IIBB", content, len(_PNG_START))
    check_size(path, height, width)
    return height, width, depth, colour_type


def _decode_png(path: FilePath, content: bytes) -> Picture | None:
    """The common kinds of PNG, which kornia-rs decodes two to five times faster than Pillow."""
    header = _png_header(path, content)
    if header is None or _is_animated(content):
        return None
    height, width, depth, colour_type = header
    layout = _PNG_LAYOUTS.get(colour_type)
    if (depth, layout) == (1, "mono") and content[_PNG_INTERLACING] == 0:
        return Picture(_decode_bits(content, height, width))
    if layout is None or depth < 8:
        return None
    decoder = kornia_rs.io.decode_image_png_u8 if depth == 8 else kornia_rs.io.decode_image_png_u16
    # Where memory is short, NumPy raises an error but kornia-rs panics.
    np.empty(height * width * _PNG_CHANNELS[layout] * depth // 8, np.uint8)
    pixels = decoder(content, (height, width), layout)
    return Picture(pixels[..., 0] if layout == "mono" else pixels)


def _is_animated(png: bytes) -> bool:
    return png.find(b"acTL", 0, png.find(b"IDAT")) >= 0


def _decode_bits(content: bytes, height: int, width: int) -> np.ndarray:
    """kornia-rs refuses 1-bit PNG, whose rows are stored just as those of an 8-bit one an eighth as wide."""
    row_bytes = -(-width // 8)
    header = b"IHDR" + struct.pack(">IIB", row_bytes, height, 8) + content[_PNG_HEADER][-4:]
    parts = [
        content[: _PNG_HEADER.start],
        header,
        struct.pack(">I", zlib.crc32(header)),
        content[_PNG_CHECKSUM.stop :],
    ]
    packed = kornia_rs.io.decode_image_png_u8(b"".join(parts), (height, row_bytes), "mono")
    return np.unpackbits(packed[..., 0], axis=1, count=width).view(bool)


def _decode_with_pillow(path: FilePath, content: bytes) -> Picture:
    with verified(path, content) as image:
        if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
            raise FileError(path, "holds several frames. Save each frame as a file of its own.")
        return picture_of(image)


def picture_of(image: "Image") -> Picture:
    if image.mode == "P":
        indices, image = np.asarray(image), image.copy()
        image.apply_transparency()
        colours = np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
        return Picture(indices, np.pad(colours, ((0, 256 - len(colours)), (0, 0)), mode="edge"))
    if image.mode == "1":
        return Picture(np.asarray(image).view(np.uint8) != 0)
    if image.mode in ("CMYK", "YCbCr", "LAB", "RGBX"):
        return Picture(np.asarray(image.convert("RGB")))
    return Picture(np.asarray(image))


def _npy_shape(path: FilePath, file: IO[bytes]) -> tuple[int, int]:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    height, width = planar(np.broadcast_to(np.zeros((), dtype), shape), path).shape[:2]
    check_size(path, height, width)
    return height, width


def _read_npy(path: FilePath) -> np.ndarray:
    with open_file(path) as file:
        _npy_shape(path, file)
        file.seek(0)
        return planar(np.lib.format.read_array(file, allow_pickle=False), path)


def _only_matrix(path: FilePath) -> np.ndarray:
    matrices = {
        name: value
        for name, value in read_variables(path).items()
        if isinstance(value, np.ndarray) and value.ndim >= 2 and value.dtype.kind in "buif"
    }
    if len(matrices) != 1:
        found = f"several matrices ({', '.join(matrices)})" if matrices else "no matrix"
        raise FileError(path, f"holds {found}. Save one matrix in each .mat file.")
    return next(iter(matrices.values()))
