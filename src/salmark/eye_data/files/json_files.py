"""Fixations from the JSON files of SALICON, COCO-Search18 and COCO-FreeView."""

import codecs
import json
import re
from itertools import chain, repeat
from typing import Any

import msgspec
import numpy as np

from salmark.errors import FileError, SalmarkError
from salmark.eye_data.files.dialects import COCO, COCO_SEARCH
from salmark.eye_data.files.event_files import Export, sheet_of
from salmark.eye_data.files.options import ROLES, FixationOptions
from salmark.eye_data.files.points import Contents, from_scanpaths
from salmark.eye_data.files.sigmas import COCO_FREEVIEW, SALICON
from salmark.eye_data.files.table_files import TableFile, TableReader
from salmark.io.files import read_file
from salmark.io.names import image_names
from salmark.io.tables import Row, column_key

_COLUMNS = ("path", "subject", "trial", "order", "X", "Y", "T")
_COCO_NAME = re.compile(r"(.*/)?\d{12}(\.\w+)?")
_LARGEST_COCO_PHOTO = 640
_NO_TASK = (None, "", "none", "freeview")
_SEARCH_TARGETS = (
    *("bottle", "bowl", "car", "chair", "clock", "cup", "fork", "keyboard", "knife", "laptop", "microwave", "mouse"),
    *("oven", "potted plant", "sink", "stop sign", "toilet", "tv"),
)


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
    X: list[float | None]
    Y: list[float | None]
    T: list[float | None] | None = None
    task: str | None = None
    subject: int | str | None = None


def read_json(path: str, options: FixationOptions) -> Contents:
    content = read_file(path)
    try:
        if content[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            start = len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8)
            return _salicon(msgspec.json.decode(memoryview(content)[start:], type=_Salicon))
        # Unlike msgspec, json reads the NaN that Python programs write.
        return _coco(path, json.loads(content), options)
    except SalmarkError:
        raise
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


def _coco(path: str, written: Any, options: FixationOptions) -> Contents:
    """As a table with a row for each fixation, so that --where and --by find the fields of its record."""
    records = msgspec.convert(written, list[_Scanpath])
    asked = {
        column_key(name) for name in (*options.groups, *options.columns.values(), *(c.column for c in options.where))
    }
    fields = list(
        dict.fromkeys(key for item in written for key, value in item.items() if not isinstance(value, list | dict))
    )
    if asked <= {*map(column_key, (*fields, *_COLUMNS)), *ROLES}:
        fields = [key for key in fields if column_key(key) in asked]
    fields = [key for key in fields if key not in _COLUMNS]
    rows: dict[int, Row] = {}
    for number, (record, item) in enumerate(zip(records, written, strict=True)):
        if len(record.X) != len(record.Y):
            raise ValueError(f"X and Y differ in length for {record.name}")
        # One photo may be searched for several targets, and is then filed under each.
        labels = [f"{record.task or '.'}/{record.name}", str(record.subject), str(number)]
        others, durations = [str(item.get(key, "")) for key in fields], chain(record.T or (), repeat(None))
        for order, values in enumerate(zip(record.X, record.Y, durations, strict=False)):
            rows[len(rows) + 1] = [*labels, str(order), *map(str, values), *others]
    is_search = all(record.task in _SEARCH_TARGETS for record in records)
    # A model's samples are nobody's.
    header = [
        name if name != "subject" or any(item.subject is not None for item in records) else "" for name in _COLUMNS
    ]
    reader = TableReader(options, is_folder=False)
    reader.add(
        TableFile(path, ""),
        Export(sheet_of(path, [*header, *fields], rows, None), COCO_SEARCH if is_search else COCO),
    )
    contents = reader.finish()
    contents.columns, contents.shares_maps = "", True
    # Other data sets borrow the layout, and a processed release has a smaller frame than COCO's display.
    if all(record.task in _NO_TASK and _COCO_NAME.fullmatch(record.name) for record in records) and any(
        (value or 0) > _LARGEST_COCO_PHOTO for record in records for value in record.X
    ):
        contents.sigma = COCO_FREEVIEW
    return contents
