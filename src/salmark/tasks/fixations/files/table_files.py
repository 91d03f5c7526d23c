"""Fixations from tables: plain ones, EyeLink fixation reports and Tobii exports."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from salmark.errors import FileError, SalmarkError, counted, some
from salmark.io.names import image_names, label_key
from salmark.io.tables import read_table
from salmark.tasks.fixations.files.columns import FROM_FILE, FROM_FOLDER, Header, has_coordinates, header_of
from salmark.tasks.fixations.files.numbers import NumberColumn
from salmark.tasks.fixations.files.options import FixationOptions
from salmark.tasks.fixations.files.points import Contents, Coordinates, compact
from salmark.tasks.fixations.files.tobii import Columns, fixation_rows, in_media_frame

if TYPE_CHECKING:
    import polars as pl

_LABELS = ("image", "observer", "recording", "event")
# What trackers write while no image is on show, and spreadsheets for a missing value.
_NO_IMAGE = ("", "undefined", "undefinednull", "no media", "nan", "n/a", "#n/a", "#ref!", "#div/0!")


class TableFile(NamedTuple):
    path: str
    name: str
    """The path below the location, without the extension."""
    clip: str = ""


class _Codes(dict[str, int]):
    """Numbers each text as it first appears."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]

    def of(self, cells: "pl.Series") -> np.ndarray:
        cells = cells.fill_null("")
        texts = cells.unique(maintain_order=True).to_list()
        return compact(cells.replace_strict(texts, [self[text] for text in texts]).to_numpy())

    def merged(self, meaning: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
        """New codes, by old code, under which texts of one meaning are one; and those meanings."""
        meanings = _Codes()
        return compact(np.array([meanings[meaning(text)] for text in self])), list(meanings)


def holds_fixations(path: str, options: FixationOptions) -> bool:
    try:
        with read_table(path, lambda row: has_coordinates(row, options.columns), options.encoding) as table:
            return has_coordinates(table.header, options.columns)
    except FileError:
        return False


def read_tables(files: Sequence[TableFile], options: FixationOptions, *, alone: bool) -> Contents:
    """Read tables as one. Unless it is `alone`, a table's name stands for a missing image or observer."""
    reader = _Reader(options, is_folder=not alone)
    for file in files:
        reader.add(file)
    return reader.finish()


class _Reader:
    """Gathers the rows of any number of tables as columns of numbers."""

    def __init__(self, options: FixationOptions, *, is_folder: bool) -> None:
        self.options, self.is_folder = options, is_folder
        self.codes: defaultdict[str, _Codes] = defaultdict(_Codes)
        self.pieces: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self.sizes: dict[int, tuple[int, int]] = {}
        self.tobii_rows: Counter[str] = Counter()
        self.contents = Contents("a table")
        self.first: tuple[str, set[str]] | None = None

    def add(self, file: TableFile) -> None:
        with read_table(
            file.path, lambda row: has_coordinates(row, self.options.columns), self.options.encoding
        ) as table:
            layout = header_of(table, self.options.columns)
            if not (self.options.drop_first or layout.dialect.is_tobii):
                layout.columns.pop("order", None)
            if self.options.swap_xy:
                layout.columns["x"], layout.columns["y"] = layout.columns["y"], layout.columns["x"]
            if "image" not in layout.columns and "image" not in self.options.columns:
                table.require_legible(table.header)
            self.contents.columns = ", ".join(
                f"{role} is {table.header[index]}" for role, index in layout.columns.items()
            )
            constants = {"clip": file.clip} if file.clip else {}
            constants |= self._labels_from_path(file, layout)
            numbers = {
                role: NumberColumn(table, index) for role, index in layout.columns.items() if role not in _LABELS
            }
            pieces = {role: [np.empty(0, np.int16)] for role in layout.columns if role in _LABELS}
            for batch in table.batches:
                for column in numbers.values():
                    column.add(batch)
                for role, found in pieces.items():
                    found.append(self.codes[role].of(batch.column(layout.columns[role])))
            table.require_legible(self.codes["image"])
        marks = numbers["x"].marks | numbers["y"].marks
        columns = {role: np.concatenate(found) for role, found in pieces.items()}
        columns |= {role: column.values(marks) for role, column in numbers.items()}
        if not len(columns["x"]):
            table.notes.append(f"{file.path} has no rows below its header.")
        for role, label in constants.items():
            columns[role] = np.repeat(compact(np.array([self.codes[role][label]])), len(columns["x"]))
        self.contents.notes += table.notes
        self._keep(file, self._fixations(columns, layout))

    def _labels_from_path(self, file: TableFile, layout: Header) -> dict[str, str]:
        named = self.options.columns
        folder = os.path.basename(os.path.dirname(os.path.abspath(file.path)))
        sources = {
            FROM_FOLDER: folder,
            FROM_FILE: file.name.rpartition("/")[2] if FROM_FOLDER in named.values() else file.name,
        }
        labels = {role: sources[name] for role, name in named.items() if name in sources}
        if "image" not in layout.columns and "image" not in labels:
            if layout.unexplained and not self.is_folder:
                raise FileError(
                    file.path,
                    f"has no column that is known to name the image; it has {some(layout.unexplained, 20)}. "
                    f"Choose one with --columns image=NAME, or image={FROM_FILE} if the file is named after "
                    "its only image.",
                )
            labels["image"] = sources[FROM_FILE]
            self.contents.notes.append(
                "No column is known to name the image, so each table counts as the image that it is named "
                "after; --columns image=NAME changes that."
            )
        elif self.is_folder and "image" in layout.columns and "observer" not in {*layout.columns, *labels}:
            labels["observer"] = file.name
        return labels

    def _fixations(self, columns: Columns, layout: Header) -> Columns:
        """One row for each fixation, counted from 0."""
        if layout.dialect.is_tobii:
            self.tobii_rows["read"] += len(columns["x"])
            fixation_codes = [code for text, code in self.codes["event"].items() if label_key(text) == "fixation"]
            rows = fixation_rows(columns, fixation_codes)
            self.tobii_rows["kept"] += len(rows)
            columns = in_media_frame(
                {role: values[rows] for role, values in columns.items()}, layout.dialect.frame, self.sizes
            )
        if "width" in columns or layout.dialect.frame == "media":
            self.contents.on_image = True
        elif layout.dialect.frame == "screen" and not self.options.maps_from_screen:
            self.contents.notes.append(
                "The tracker's screen coordinates were taken as image pixels. Unless each image filled the "
                "screen at its own size, give --screen WxH and --placement."
            )
        if self.options.one_based and not self.contents.on_image:
            columns["x"], columns["y"] = columns["x"] - 1, columns["y"] - 1
        return columns

    def _keep(self, file: TableFile, columns: Columns) -> None:
        roles = {"image", "clip", "observer", "x", "y", "width", "height"}
        roles = (roles | {"order"} if self.options.drop_first else roles) & set(columns)
        self.first = self.first or (file.path, roles)
        if odd := roles ^ self.first[1]:
            raise SalmarkError(
                f"Only one of {self.first[0]} and {file.path} gives the {some(sorted(odd))}. "
                "Export all the tables in one folder with the same columns."
            )
        for role in roles:
            self.pieces[role].append(columns[role])

    def finish(self) -> Contents:
        columns = {role: _joined(self.pieces.pop(role)) for role in list(self.pieces)}
        notes = self.contents.notes = list(dict.fromkeys(self.contents.notes))
        if self.tobii_rows["read"] > self.tobii_rows["kept"]:
            read, kept = self.tobii_rows["read"], self.tobii_rows["kept"]
            notes.append(f"Found {counted(kept, 'fixation')} in {counted(read, 'row')} of samples and events.")
        if "observer" in columns:
            recoded, self.contents.observers = self.codes["observer"].merged(label_key)
            columns["observer"] = recoded[columns["observer"]]
        name_of = image_names(text for text in self.codes["image"] if label_key(text) not in _NO_IMAGE)
        recoded, names = self.codes["image"].merged(lambda text: name_of.get(text, ""))
        sizes = {names[recoded[code]]: shape for code, shape in self.sizes.items()}
        if any("/" in name for name in names):
            notes.append("Image names repeat in several folders, so each keeps its folder.")
        columns["image"] = recoded[columns["image"]]
        for first_row, points in _by_image(columns):
            name = names[columns["image"][first_row]]
            if not name:
                notes.append(f"Dropped {counted(len(points), 'row')} without an image name.")
                continue
            shape = sizes.get(name)
            if "clip" in columns:
                clip = list(self.codes["clip"])[columns["clip"][first_row]]
                name = f"{clip}/{name}"
                self.contents.clips[name] = clip
            self.contents.points[name] = points
            if shape:
                self.contents.shapes[name] = shape
        return self.contents


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _by_image(columns: Columns) -> list[tuple[int, Coordinates]]:
    """Sort the columns by image, in place, and give each image's first row and its points."""
    keys = [role for role in ("order", "image", "clip") if role in columns]
    if len(keys) > 1 or (columns["image"][1:] < columns["image"][:-1]).any():
        order = np.lexsort([columns[role] for role in keys])
        for role, values in columns.items():
            columns[role] = values[order]
    is_start = np.ones(len(columns["x"]), bool)
    is_start[1:] = columns["image"][1:] != columns["image"][:-1]
    if "clip" in columns:
        is_start[1:] |= columns["clip"][1:] != columns["clip"][:-1]
    extents = np.column_stack([columns["width"], columns["height"]]) if "width" in columns else None
    points = Coordinates(columns["x"], columns["y"], columns.get("observer"), extents)
    starts = np.flatnonzero(is_start).tolist()
    return [(start, points[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=False)]
