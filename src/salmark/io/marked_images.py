"""Files that say that salmark wrote them, and from what. No other file is ever replaced.

A PNG file says so in a text chunk, and a .npy file after its array, where NumPy does not read.
"""

import io
import os
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import kornia_rs
import numpy as np

from salmark.atomic import replace_file
from salmark.errors import SalmarkError, some

Kind = Literal["map", "density", "attack"]

_HEADER_BYTES, _LONGEST_MARK = 33, 1000
_LAST_CHUNK = b"IEND\xaeB`\x82"
_MARK = re.compile(rb"tEXtSoftware\0salmark (\w+);([ -~]*);([0-9a-f]{8})")


def write_marked(path: Path, pixels: np.ndarray, kind: Kind, recipe: str = "") -> None:
    """Write pixels in one step. `recipe` is ASCII text that tells what they were made from."""
    parts = (_as_npy if path.suffix == ".npy" else _as_png)(pixels, kind, recipe)
    replace_file(path, b"".join(parts))


def _as_png(pixels: np.ndarray, kind: Kind, recipe: str) -> list[bytes]:
    # At this level kornia-rs is four times as fast as OpenCV or Pillow, whose encoding would outlast a fast model.
    png = kornia_rs.image.Image(np.ascontiguousarray(np.atleast_3d(pixels))).encode("png", compress_level=1)
    header, body = png[:_HEADER_BYTES], png[_HEADER_BYTES:]
    chunk = _mark(kind, recipe, body)
    return [header, struct.pack(">I", len(chunk) - 4), chunk, zlib.crc32(chunk).to_bytes(4), body]


def _as_npy(pixels: np.ndarray, kind: Kind, recipe: str) -> list[bytes]:
    np.save(file := io.BytesIO(), pixels)
    return [body := file.getvalue(), _mark(kind, recipe, body)]


def _mark(kind: Kind, recipe: str, body: bytes) -> bytes:
    return f"tEXtSoftware\0salmark {kind};{recipe};{zlib.crc32(body):08x}".encode("ascii")


def recipe_of(path: str | Path, kind: Kind) -> str | None:
    """None for a file that salmark did not write as this kind, or that was edited since. Empty if it is cut short."""
    try:
        with open(path, "rb") as file:
            if is_npy := os.fspath(path).endswith(".npy"):
                tail = file.seek(max(0, os.path.getsize(path) - _LONGEST_MARK))
                mark = _MARK.search(file.read())
                file.seek(0)
            else:
                length = int.from_bytes(file.read(_HEADER_BYTES + 4)[_HEADER_BYTES:])
                mark = _MARK.fullmatch(file.read(min(length, _LONGEST_MARK) + 8)[:-4])
            if mark is None or mark[1] != kind.encode():
                return None
            body = file.read(tail + mark.start() if is_npy else -1)
    except OSError:
        return None
    if not is_npy and not body.endswith(_LAST_CHUNK):
        return ""
    return mark[2].decode() if zlib.crc32(body) == int(mark[3], 16) else None


def earlier_recipes(paths: Iterable[Path], kind: Kind) -> dict[Path, str]:
    """The recipes of those paths that exist. A link, or a file that is not ours, is an error."""
    recipes = {
        path: recipe_of(path, kind) if path.is_file() and not path.is_symlink() else None
        for path in paths
        if os.path.lexists(path)
    }
    if foreign := [path for path, recipe in recipes.items() if recipe is None]:
        raise SalmarkError(
            f"salmark did not write {some(foreign)}, or it was changed since, and will not replace it. "
            "Choose another folder."
        )
    return {path: recipe or "" for path, recipe in recipes.items()}


def refuse_stray_names(images: Iterable[str], folder: object) -> None:
    if strays := [image for image in images if {"", ".."} & set(image.split("/"))]:
        raise SalmarkError(f"These images' names lead out of {folder}: {some(strays)}. Rename them.")
