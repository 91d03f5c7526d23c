"""Image, .npy and .mat files to pictures."""

import io
import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import fspath
from typing import IO, TYPE_CHECKING

import kornia_rs
import numpy as np

from salmark.errors import FileError
from salmark.io import tiff
from salmark.io.files import FilePath, check_size, open_file, open_sized, reading, size_of, without_warnings
from salmark.io.matlab import matrices, read_variables
from salmark.io.pictures import EXIF_ORIENTATION, Picture, Shape, full_palette, orientation_of, picture_of, planar

if TYPE_CHECKING:
    from PIL.Image import Image

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jfif")
PHOTO_SUFFIXES = (*JPEG_SUFFIXES, ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".pgm", ".ppm", ".pbm")
PIXEL_SUFFIXES = (*PHOTO_SUFFIXES, ".npy", ".mat")

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "GIF", "PPM", "TIFF")
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_HEADER, _PNG_CHECKSUM, _PNG_INTERLACING = slice(12, 29), slice(29, 33), 28
_PNG_LAYOUTS = {0: "mono", 2: "rgb", 6: "rgba"}
_PNG_CHANNELS = {"mono": 1, "rgb": 3, "rgba": 4}
_PNG_INDEXED, _PNG_GREY_AND_ALPHA, _PNG_TAGS_BYTES = 3, 4, 4096
_LARGE_FILE_BYTES, _MOST_BYTES_A_PIXEL = 50_000_000, 48


def decode(path: FilePath, fit: Shape | None = None) -> Picture:
    """Upright, as `Picture.upright` says."""
    name = fspath(path).lower()
    with reading(path):
        if name.endswith(".npy"):
            return Picture(_read_npy(path))
        if name.endswith(".mat"):
            return Picture(planar(_only_matrix(path), path))
        file, size = open_sized(path)
        with file:
            # Its header may refuse a large file, and must do so before that fills the memory.
            if (excess := size - _LARGE_FILE_BYTES) > 0 and excess > _MOST_BYTES_A_PIXEL * math.prod(image_shape(path)):
                raise FileError(path, "holds far more than the pixels of one image. Save it again.")
            content = file.read(size)
        if content.startswith(tiff.STARTS) and (picture := tiff.read_tiff(path, io.BytesIO(content))):
            return picture.upright(fit)
        picture = _decode_png(path, content) or _decode_with_pillow(path, content)
        if content.startswith(_PNG_START) and _may_have_exif(content):
            with _opened(path, content) as image:
                picture = picture._replace(orientation=image.getexif().get(EXIF_ORIENTATION, 1))
        return picture.upright(fit)


def image_shape(path: FilePath) -> Shape:
    """The upright height and width, from the header where the format has one."""
    name = fspath(path).lower()
    if name.endswith(".mat"):
        height, width = decode(path).pixels.shape[:2]
        return height, width
    with reading(path), open_file(path) as file:
        if name.endswith(".npy"):
            return _npy_shape(path, file)
        start = file.read(_PNG_TAGS_BYTES)
        if (header := _png_header(path, start)) and b"eXIf" not in start:
            return header[:2]
        file.seek(0)
        if start.startswith(tiff.STARTS) and (tags := tiff.read_tiff(path, file, header_only=True)):
            (height, width), orientation = tags.pixels.shape, tags.orientation
        else:
            with _opened(path) as image:
                height, width, orientation = image.height, image.width, orientation_of(image)
    return (width, height) if orientation in range(5, 9) else (height, width)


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


@contextmanager
def _opened(path: FilePath, content: bytes | None = None) -> Iterator["Image"]:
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
    if (depth, colour_type) == (8, _PNG_INDEXED):
        return _decode_indices(content, height, width)
    if (depth, colour_type) == (16, _PNG_GREY_AND_ALPHA):
        import imagecodecs

        return Picture(imagecodecs.png_decode(content))
    if layout is None or depth < 8:
        return None
    return Picture(_decode_with_kornia(content, height, width, depth, layout))


def _decode_with_kornia(content: bytes, height: int, width: int, depth: int, layout: str) -> np.ndarray:
    decoder = kornia_rs.io.decode_image_png_u8 if depth == 8 else kornia_rs.io.decode_image_png_u16
    # Where memory is short, NumPy raises an error but kornia-rs panics.
    np.empty(height * width * _PNG_CHANNELS[layout] * depth // 8, np.uint8)
    pixels = decoder(content, (height, width), layout)
    return pixels[..., 0] if layout == "mono" else pixels


def _is_animated(png: bytes) -> bool:
    return png.find(b"acTL", 0, png.find(b"IDAT")) >= 0


def _may_have_exif(png: bytes) -> bool:
    """Its chunk stands before or after the pixels, which take long to search."""
    return png.find(b"eXIf", 0, png.find(b"IDAT")) >= 0 or png.find(b"eXIf", -_PNG_TAGS_BYTES) >= 0


def _decode_bits(content: bytes, height: int, width: int) -> np.ndarray:
    """kornia-rs refuses 1-bit PNG, whose rows are stored just as those of an 8-bit one an eighth as wide."""
    packed = _decode_as_grey(content, _PNG_CHECKSUM.stop, height, -(-width // 8))
    return np.unpackbits(packed, axis=1, count=width).view(bool)


def _decode_indices(content: bytes, height: int, width: int) -> Picture:
    """kornia-rs refuses a palette too, and its indices are stored just as greys are."""
    chunks, start = {}, _PNG_CHECKSUM.stop
    while (kind := content[start + 4 : start + 8]) != b"IDAT":
        end = start + 8 + int.from_bytes(content[start : start + 4])
        if content[end : end + 4] != struct.pack(">I", zlib.crc32(content[start + 4 : end])):
            raise ValueError("A chunk's checksum is wrong.")
        chunks[kind], start = content[start + 8 : end], end + 4
    colours = np.frombuffer(chunks.get(b"PLTE", b""), np.uint8).reshape(-1, 3)
    alphas = np.frombuffer(chunks.get(b"tRNS", b"").ljust(256, b"\xff"), np.uint8, len(colours))
    return Picture(_decode_as_grey(content, start, height, width), full_palette(np.column_stack([colours, alphas])))


def _decode_as_grey(content: bytes, start: int, height: int, row_bytes: int) -> np.ndarray:
    """The chunks from `start` on, under the header of an 8-bit grey image."""
    header = b"IHDR" + struct.pack(">IIBB", row_bytes, height, 8, 0) + content[_PNG_HEADER][-3:]
    parts = [content[: _PNG_HEADER.start], header, struct.pack(">I", zlib.crc32(header)), content[start:]]
    return _decode_with_kornia(b"".join(parts), height, row_bytes, 8, "mono")


def _decode_with_pillow(path: FilePath, content: bytes) -> Picture:
    if content.startswith(_PNG_START):
        # Decoding alone does not check the checksums.
        with _opened(path, content) as image:
            image.verify()
    with _opened(path, content) as image:
        if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
            raise FileError(path, "holds several frames. Save each frame as a file of its own.")
        return picture_of(image)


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
    planes = {name: value for name, value in matrices(read_variables(path)).items() if value.ndim >= 2}
    if len(planes) != 1:
        found = f"several matrices ({', '.join(planes)})" if planes else "no matrix"
        raise FileError(path, f"holds {found}. Save one matrix in each .mat file.")
    return next(iter(planes.values()))
