"""Fixations from tables in any dialect."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from salmark.errors import FileError, SalmarkError, counted, some
from salmark.eye_data.files.columns import (
    FROM_FILE,
    FROM_FOLDER,
    Header,
    find_column,
    has_coordinates,
    headers_of,
    named_so,
)
from salmark.eye_data.files.dialects import Dialect
from salmark.eye_data.files.event_files import VIDEO_SUFFIX, Export, open_export
from salmark.eye_data.files.labels import Codes
from salmark.eye_data.files.options import ROLES, FixationOptions
from salmark.eye_data.files.ordering import by_image, viewings
from salmark.eye_data.files.parsing import parse
from salmark.eye_data.files.points import Contents, Coordinates, compact
from salmark.eye_data.files.samples import Columns
from salmark.eye_data.files.sifting import Sieve
from salmark.io.names import image_names, label_key, plain_label
from salmark.io.tables import Sheet, column_key
from salmark.io.text import UNDECODED

_LABELS = ("image", "clip", "observer", "trial", "event", "eye")
_OPTIONAL = ("order", "duration", "time")
_ESSENTIAL = ("image", "clip", "observer", "x", "y", "width", "height", "anchor")
# What trackers write while no image is on show, and spreadsheets for a missing value.
_NO_IMAGE = ("", "undefined", "undefinednull", "no media", "nan", "n/a", "#n/a", "#ref!", "#div/0!")


class TableFile(NamedTuple):
    path: str
    name: str
    """The path below the location, without the extension."""
    clip: str = ""


def holds_fixations(path: str, options: FixationOptions) -> bool:
    try:
        with open_export(path, options) as (table, dialect, _):
            return dialect is not None or has_coordinates(table.header, options.columns)
    except FileError:
        return False


def read_tables(files: Sequence[TableFile], options: FixationOptions, *, alone: bool) -> Contents:
    """Read tables as one. Unless it is `alone`, a table's name stands for a missing image or observer."""
    reader, paths = TableReader(options, is_folder=not alone), {file.path for file in files}
    for file in files:
        if file.path.endswith("_all_gaze.csv") and file.path.replace("_all_gaze.csv", "_fixations.csv") in paths:
            reader.contents.notes.append("Passed over the all_gaze files that have a file of fixations beside them.")
            continue
        with open_export(file.path, options) as export:
            reader.add(file, export)
    return reader.finish()


class TableReader:
    """Gathers the rows of any number of tables as columns of numbers.

    Beside the roles, the columns are "by NAME" for --by, and those of `Sieve`.
    """

    def __init__(self, options: FixationOptions, *, is_folder: bool) -> None:
        self.options, self.is_folder = options, is_folder
        self.contents = Contents("")
        conditions = [f"where {index}" for index, condition in enumerate(options.where) if not condition.compares]
        self._codes = {role: Codes() for role in (*_LABELS, *conditions, *(f"by {name}" for name in options.groups))}
        self._sieve = Sieve(options, self._codes)
        self._pieces: list[Columns] = []
        self._sizes: dict[int, tuple[int, int]] = {}
        self._first: tuple[str, dict[str, object]] | None = None

    def add(self, file: TableFile, export: Export) -> None:
        table = export.table
        headers = headers_of(table, self.options.columns, export.dialect, has_clip=bool(file.clip))
        if not self.contents.columns:
            taken_columns = ((role, table.header[index]) for role, index in headers[0].columns.items() if role in ROLES)
            self.contents.columns = "columns " + ", ".join(f"{role}={name}" for role, name in taken_columns)
        for header in headers:
            self._widen(header, table)
        constants = [self._labels_from_path(file, table, header) for header in headers]
        needed = {*self.options.columns, *["order"] * bool(self.options.drop_first or headers[0].dialect.joining)}
        parsed = parse(table, headers, self._codes, set(_OPTIONAL) - needed)
        for header, labels, columns in zip(headers, constants, parsed, strict=True):
            for role, label in labels.items():
                columns[role] = np.repeat(compact(np.array([self._codes[role][label]])), len(columns["x"]))
            dialect = self._as_named(header.dialect, columns)
            columns = self._sieve.fixations(columns, header, table)
            self._in_frame(columns, dialect, export)
            self._keep(file, columns, dialect, export.screen)
        self.contents.notes += table.notes

    def _widen(self, header: Header, table: Sheet) -> None:
        """Add the columns that the options ask for."""
        columns = header.columns
        for index, name in enumerate(table.header):
            if column_key(name) in self.options.trial_keys and "trial" not in self.options.columns:
                columns["trial"] = index
        roles = dict(columns)
        for name in self.options.groups:
            remedy = "--by, which takes subfolder, size, a file of attributes or a column"
            columns[f"by {name}"] = find_column(table, name, remedy, roles)
        for index, condition in enumerate(self.options.where):
            if not (condition.compares and condition.column == "duration" and not named_so(table, "duration")):
                columns[f"where {index}"] = find_column(table, condition.column, "--where", roles)
        if self.options.swap_xy:
            columns["x"], columns["y"] = columns["y"], columns["x"]

    def _labels_from_path(self, file: TableFile, table: Sheet, header: Header) -> dict[str, str]:
        named, columns = self.options.columns, header.columns
        sources = {
            FROM_FOLDER: os.path.basename(os.path.dirname(os.path.abspath(file.path))),
            FROM_FILE: file.name.rpartition("/")[2] if FROM_FOLDER in named.values() else file.name,
        }
        labels = {"clip": file.clip} if file.clip and "clip" not in columns else {}
        labels |= {"image": header.snapshot} if header.snapshot and "image" not in columns else {}
        labels |= {role.replace("frame", "image"): sources[name] for role, name in named.items() if name in sources}
        if "image" not in columns and "image" not in labels:
            table.require_legible(table.header)
            if header.unexplained and not (self.is_folder or header.dialect.has_one_image):
                raise FileError(
                    file.path,
                    f"has no column that is known to name the image; it has {some(header.unexplained, 20)}. "
                    f"Choose one with --columns image=NAME, or image={FROM_FILE} if the file is named after "
                    "its only image.",
                )
            labels["image"] = sources[FROM_FILE]
            self.contents.notes.append(
                "No column is known to name the image, so each table counts as the image that it is named "
                "after; --columns image=NAME changes that."
            )
        has_images = "image" in columns or header.snapshot
        if "observer" not in {*columns, *labels} and (
            header.dialect.has_one_observer or (self.is_folder and has_images)
        ):
            labels["observer"] = file.name
        return labels

    def _as_named(self, dialect: Dialect, columns: Columns) -> Dialect:
        """A column that the user chose from an export in fractions may be in pixels."""
        is_named = dialect.in_fractions and "x" in self.options.columns
        if is_named and 2 * np.count_nonzero(np.abs(columns["x"]) > 2) > np.isfinite(columns["x"]).sum():
            return replace(dialect, in_fractions=False)
        return dialect

    def _in_frame(self, columns: Columns, dialect: Dialect, export: Export) -> None:
        """Count from 0 and, if the file gives the image's place, from that. Only then do `width` and `height` stay."""
        options, contents = self.options, self.contents
        if {"original height", "original width"} <= set(columns):
            stated = np.column_stack([columns[role] for role in ("image", "original height", "original width")])
            for code, height, width in np.unique(stated[(stated[:, 1:] >= 1).all(axis=1)], axis=0):
                self._sizes[int(code)] = int(height), int(width)
        needed = {"width", "height", *(("left", "top") if dialect.frame == "screen" else ())}
        has_place = needed <= set(columns) and not dialect.in_fractions
        for axis, start, side in zip("xy", ("left", "top"), ("width", "height"), strict=True):
            if not has_place:
                columns.pop(side, None)
                continue
            values = columns[axis].astype(np.float64) - (columns[start] if dialect.frame == "screen" else 0)
            # With an anchor, an image without a size was shown at its own.
            columns[axis] = values if "anchor" in columns else np.where(columns[side] > 0, values, np.nan)
        if has_place or dialect.frame == "media":
            contents.on_image = True
        elif dialect.frame == "camera" and not (options.maps_from_screen or options.origin):
            raise FileError(
                export.table.path,
                "has its fixations on the scene camera's video, which is no image's frame. Export them on a "
                "surface (fixations_on_surface_*.csv). If your images are the camera's frames, pass "
                "--screen 1x1 --placement stretch.",
            )
        elif dialect.frame == "screen" and not (options.maps_from_screen or export.screen):
            contents.notes.append(
                "The tracker's screen was taken as the image. Unless each image filled the screen"
                f"{'' if dialect.in_fractions else ' at its own size'}, give --screen WxH and --placement."
            )
        if options.one_based and not (contents.on_image or dialect.in_fractions):
            columns["x"], columns["y"] = columns["x"] - 1, columns["y"] - 1

    def _keep(self, file: TableFile, columns: Columns, dialect: Dialect, screen: tuple[int, int] | None) -> None:
        roles = (*_ESSENTIAL, *["order"] * self.options.drop_first)
        frame = {"unit": dialect.in_fractions, "origin": dialect.origin, "screen": screen}
        facts: dict[str, object] = {role: role in columns for role in roles} | frame
        first, expected = self._first = self._first or (file.path, facts)
        if odd := [name for name in facts if facts[name] != expected[name]]:
            difference = (
                f"{first} and {file.path} differ in their"
                if odd[0] in frame
                else f"Only one of {first} and {file.path} gives the"
            )
            raise SalmarkError(f"{difference} {some(odd)}. Export all the tables in one folder in the same way.")
        contents = self.contents
        contents.in_fractions, contents.origin, contents.screen = dialect.in_fractions, dialect.origin, screen
        contents.lacks_first = dialect.first_is_forced and not self.options.as_scanpaths
        if dialect.name not in contents.format:
            contents.format = " and ".join(filter(None, [contents.format, dialect.name]))
        kept = (*_ESSENTIAL, "order", "duration", "trial", "wanted")
        self._pieces.append(
            {role: values for role, values in columns.items() if role in kept or role.startswith("by ")}
        )

    def finish(self) -> Contents:
        contents, columns = self.contents, _concatenated(self._pieces)
        notes = contents.notes = [*dict.fromkeys(contents.notes), *self._sieve.notes(is_empty=not len(columns["x"]))]
        for role in [role for role in columns if role == "observer" or role.startswith("by ")]:
            labels = [plain_label(text) for text in self._codes[role].merge(columns[role], label_key).values()]
            if role == "observer":
                contents.observers = [label.replace(UNDECODED, "%") for label in labels]
            else:
                contents.groups[role.removeprefix("by ")] = labels
        clips = list(self._codes["clip"].merge(columns["clip"], _clip_name)) if "clip" in columns else []
        name_of = image_names(text for text in self._codes["image"] if label_key(text) not in _NO_IMAGE)
        names = list(self._codes["image"].merge(columns["image"], lambda text: name_of.get(text, "")))
        sizes = {
            name_of.get(text): self._sizes[code] for text, code in self._codes["image"].items() if code in self._sizes
        }
        if any("/" in name for name in names):
            notes.append("Image names repeat in several folders, so each keeps its folder.")
        nameless = 0
        for rows in by_image(columns):
            name, clip = names[rows["image"][0]], clips[rows["clip"][0]] if clips else None
            if not name or clip == "":
                nameless += len(rows["x"])
                continue
            shape = sizes.get(name)
            if clip:
                name = f"{clip}/{name}"
                contents.clips[name] = clip
            if self.options.as_scanpaths:
                rows["viewing"] = viewings(rows)
            contents.points[name] = _points(rows, list(contents.groups))
            if shape:
                contents.shapes[name] = shape
        if nameless:
            notes.append(f"Dropped {counted(nameless, 'row')} without an image name.")
        return contents


def _clip_name(text: str) -> str:
    return VIDEO_SUFFIX.sub("", plain_label(text))


def _concatenated(pieces: list[Columns]) -> Columns:
    """A table that lacks an optional column has gaps in it."""
    counts = [len(piece["x"]) for piece in pieces]
    columns = {}
    for role in dict.fromkeys(role for piece in pieces for role in piece):
        gap = np.int16(-1) if role == "trial" else np.nan
        parts = [
            piece.pop(role) if role in piece else np.full(count, gap)
            for piece, count in zip(pieces, counts, strict=True)
        ]
        columns[role] = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return columns


def _points(rows: Columns, groups: list[str]) -> Coordinates:
    return Coordinates(
        rows["x"],
        rows["y"],
        rows.get("observer"),
        extents=np.column_stack([rows["width"], rows["height"]]) if "width" in rows else None,
        anchors=rows.get("anchor"),
        durations=rows.get("duration"),
        groups=np.column_stack([rows[f"by {name}"] for name in groups]) if groups else None,
        wanted=rows.get("wanted"),
        viewings=rows.get("viewing"),
    )
