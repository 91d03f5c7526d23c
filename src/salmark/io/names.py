"""Image names as people write them in tables, to the names by which files are paired."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.sources import image_key
from salmark.io.tables import Row, column_key

IMAGE_COLUMNS = (
    *(
        thing + label
        for thing in ("image", "img", "stimulus", "stimuli", "stim", "picture", "pic", "photo")
        for label in ("", "name", "file", "filename", "path", "id")
    ),
    *("presentedmedianame", "medianame", "media", "presentedstimulusname", "filename", "file"),
    *("图片", "图像", "图片名", "图片名称", "文件名"),
)
"""Column keys, the likeliest first."""

_Parts = tuple[str, ...]


def column_of(header: Row, keys: Iterable[str]) -> int | None:
    """The position of the first of these column keys that the header has."""
    found = [column_key(name) for name in header]
    return next((found.index(key) for key in keys if key in found), None)


@lru_cache(2**14)
def plain_label(text: str) -> str:
    """Trim a cell, and undo what pandas and spreadsheets make of a label such as 1200."""
    text = unicodedata.normalize("NFC", text).strip(" \t\r\n\0\xa0\u3000")
    number = unicodedata.normalize("NFKC", re.sub("[\xa0\u202f]", ",", text))
    if re.fullmatch(r"[0-9]+(\.0)?|[1-9][0-9]{0,2}(,[0-9]{3})+", number):
        return re.sub(r",|\.0", "", number)
    if re.fullmatch(r"[1-9]\.[0-9]+[eE]\+?0?[0-9]", number) and float(number).is_integer():
        return str(int(float(number)))
    return text.replace("\xa0", " ")


def label_key(text: str) -> str:
    """Two labels with one key are one observer or one value, typed twice."""
    return unicodedata.normalize("NFKC", plain_label(text)).casefold().removesuffix(".")


def image_names(written: Iterable[str], *, whole: bool = False) -> dict[str, str]:
    """The image that each text names: no extension, and no more folders than tell all the images apart.

    Every name keeps the same number of folders, as the files on disk do. An empty text names "".
    With `whole`, names keep all their folders.
    """
    parts = {text: _parts(text) for text in sorted(written)}
    keys = {text: tuple(map(image_key, path)) for text, path in parts.items()}
    spelling = {keys[text]: path for text, path in parts.items()}
    if whole:
        return {text: "/".join(spelling[key]) for text, key in keys.items()}
    tails = {key[start:] for key in spelling for start in range(1, len(key))}
    full_paths = [key for key in spelling if key not in tails]
    depth = 1
    while len({key[-depth:] for key in full_paths}) < len(full_paths):
        depth += 1
    ending_in: defaultdict[_Parts, list[_Parts]] = defaultdict(list)
    for key in full_paths:
        for start in range(len(key)):
            ending_in[key[start:]].append(key)
    return {
        text: "/".join(spelling[ending_in[key][0] if len(ending_in[key]) == 1 else key][-depth:])
        for text, key in keys.items()
    }


class NameIndex:
    """Finds a data set's images by a written name or path, in any case, with any extension and either slash."""

    def __init__(self, images: Iterable[str]) -> None:
        self._named: defaultdict[_Parts, list[str]] = defaultdict(list)
        self._ending_in: defaultdict[_Parts, list[str]] = defaultdict(list)
        for image in images:
            key = tuple(map(image_key, image.split("/")))
            self._named[key].append(image)
            for start in range(1, len(key)):
                self._ending_in[key[start:]].append(image)

    def find(self, text: str) -> list[str]:
        """The image of this name, or else those whose path ends in it, or else the longest in which it ends."""
        *folders, name = map(image_key, _parts(text))
        # A file's own name may look like a number or hold an extension, as in 1.0.png and a.jpg.png.
        written = image_key(re.split(r"[\\/]", text.strip())[-1])
        for key in (*folders, written), (*folders, name):
            ends = (self._named.get(key[start:]) for start in range(1, len(key)))
            if found := self._named.get(key) or self._ending_in.get(key) or next(filter(None, ends), None):
                return list(found)
        return []


def _parts(text: str) -> _Parts:
    *folders, name = re.split(r"[\\/]+", plain_label(text))
    if name.lower().endswith(PIXEL_SUFFIXES):
        name = name.rpartition(".")[0]
    return (*(folder for folder in folders if folder not in ("", ".")), name) if name else ("",)
