"""Fixations from the JSON files of SALICON, COCO-Search18 and COCO-FreeView."""

import codecs
import json
import re
from collections import defaultdict

import msgspec
import numpy as np

from salmark.errors import FileError
from salmark.io.files import read_file
from salmark.io.names import image_names
from salmark.tasks.fixations.files.points import Contents, from_scanpaths
from salmark.tasks.fixations.files.sigmas import COCO_FREEVIEW, SALICON

_COCO_NAME = re.compile(r"(.*/)?\d{12}(\.\w+)?")
_LARGEST_COCO_PHOTO = 640
_NO_TASK = (None, "", "none", "freeview")


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int
    height: int


class _Annotation(msgspec.Struct):
    image_id: int | str
    # Left as text until needed: as Python lists, the points of 5,000 images take 4 GB.
    fixations: msgspec.Raw


class _Salicon(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]


class _Scanpath(msgspec.Struct):
    name: str
    subject: int | str
    X: list[float | None]
    Y: list[float | None]
    task: str | None = None


def read_json(path: str, *, one_based: bool) -> Contents:
    content = read_file(path)
    try:
        if content[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            start = len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8)
            return _salicon(msgspec.json.decode(memoryview(content)[start:], type=_Salicon))
        # Unlike msgspec, json reads the NaN that Python programs write.
        return _coco(msgspec.convert(json.loads(content), list[_Scanpath]), origin=int(one_based))
    except (ValueError, RecursionError, OverflowError, msgspec.MsgspecError) as error:
        raise FileError(
            path,
            f"is damaged, or is not the JSON of SALICON or COCO-Search18 ({error}). "
            "Copy it again, or save the fixations as a table with the columns image, x and y.",
        ) from error


def _salicon(file: _Salicon) -> Contents:
    viewings: dict[int | str, list[msgspec.Raw]] = {image.id: [] for image in file.images}
    for annotation in file.annotations:
        if annotation.image_id not in viewings:
            raise ValueError(f"image {annotation.image_id} is not among the images")
        viewings[annotation.image_id].append(annotation.fixations)
    contents = Contents("SALICON's JSON", sigma=SALICON, on_image=True)
    names = image_names(image.file_name for image in file.images)
    for image in file.images:
        name = names[image.file_name]
        if name in contents.points or min(image.height, image.width) < 1:
            raise ValueError(f"{image.file_name} is listed twice or has no size")
        # Each point is [row, column], counted from 1.
        contents.points[name] = from_scanpaths([_pairs(raw)[:, ::-1] - 1 for raw in viewings[image.id]])
        contents.shapes[name] = image.height, image.width
    return contents


def _pairs(raw: msgspec.Raw) -> np.ndarray:
    text = bytes(raw)
    # One flat list becomes an array several times faster than a list of pairs.
    values = msgspec.json.decode(b"[%b]" % text.translate(None, b"[]"), type=list[float])
    if len(values) != 2 * (text.count(b"[") - 1):
        raise ValueError("a point is not a pair of numbers")
    return np.fromiter(values, np.float64, len(values)).reshape(-1, 2)


def _coco(records: list[_Scanpath], *, origin: int) -> Contents:
    # One photo may be searched for several targets, and is then filed under each.
    written = [f"{record.task or '.'}/{record.name}" for record in records]
    names = image_names(written)
    scanpaths, observers = defaultdict(list), defaultdict(list)
    subjects: dict[int | str, int] = {}
    for text, record in zip(written, records, strict=True):
        if len(record.X) != len(record.Y):
            raise ValueError(f"X and Y differ in length for {record.name}")
        scanpaths[names[text]].append(np.array([record.X, record.Y], np.float64).T - origin)
        observers[names[text]].append(subjects.setdefault(record.subject, len(subjects)))
    points = {name: from_scanpaths(scanpaths[name], observers[name]) for name in scanpaths}
    # Other data sets borrow the layout, and a processed release has a smaller frame than COCO's display.
    is_free_view = all(record.task in _NO_TASK and _COCO_NAME.fullmatch(record.name) for record in records) and any(
        (found.x > _LARGEST_COCO_PHOTO).any() for found in points.values()
    )
    return Contents(
        "JSON in COCO-Search18's layout",
        points,
        observers=list(map(str, subjects)),
        sigma=COCO_FREEVIEW if is_free_view else None,
    )
