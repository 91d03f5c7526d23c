"""From a location to the reader for its files, and the steps that all formats share."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from salmark.errors import SalmarkError, counted
from salmark.io import files, patterns
from salmark.io.files import FilePath
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.tables import TABLE_SUFFIXES
from salmark.tasks.fixations.files.options import FixationOptions
from salmark.tasks.fixations.files.pixel_files import read_pixel_files
from salmark.tasks.fixations.files.points import Contents, Coordinates
from salmark.tasks.fixations.files.recording import Recording
from salmark.tasks.fixations.files.table_files import TableFile, holds_fixations, read_tables

# Documents, and the lock file that Excel keeps beside an open workbook.
_NOT_DATA = re.compile(r"(readme|licen[cs]e)(\.\w+)?|~\$.*", re.IGNORECASE)


def read_fixations(location: FilePath, options: FixationOptions | None = None) -> Recording:
    """Read a table, a JSON or .mat file, or a folder of tables, .mat files or point images."""
    location, options = patterns.normalised(location), options or FixationOptions()
    contents = _read(location, options)
    if contents.on_image and (options.maps_from_screen or options.one_based):
        contents.notes.append(
            f"{location} ties its coordinates to the images, so --screen, --placement and --one-based were not applied."
        )
        options = replace(options, screen=None, placement="centre", one_based=False)
    points = {name: contents.points[name] for name in sorted(contents.points, key=patterns.natural_order)}
    contents.points.clear()
    if options.drop_first:
        contents.notes.append(_drop_first(points, location))
    if missing := _drop_missing(points):
        contents.notes.append(f"Dropped {counted(missing, 'row')} without coordinates.")
    if not any(points.values()):
        raise SalmarkError(" ".join([f"{location} holds no fixations.", *contents.notes, "Check the export."]))
    return Recording(location, options, replace(contents, points=points))


def _read(location: str, options: FixationOptions) -> Contents:
    if files.is_file(location) and not location.lower().endswith(PIXEL_SUFFIXES):
        if not location.lower().endswith(".json"):
            return read_tables(
                [TableFile(location, os.path.splitext(os.path.basename(location))[0])], options, alone=True
            )
        from salmark.tasks.fixations.files.json_files import read_json

        return _unswapped(read_json(location, one_based=options.one_based), options)
    tables = list(_files(location, TABLE_SUFFIXES))
    has_pixel_files = any(_files(location, PIXEL_SUFFIXES))
    # Photos may lie beside tables, and lists of names beside point images.
    if tables and (not has_pixel_files or any(holds_fixations(file.path, options) for file in tables[:5])):
        return read_tables(tables, options, alone=False)
    if not has_pixel_files and files.is_folder(location):
        raise SalmarkError(
            f"{location} has no tables, .mat files or point images. Check the path; for JSON, name the file."
        )
    if "{" not in location and not files.exists(location):
        raise SalmarkError(f"{location} does not exist. Check the path to the fixations.")
    return _unswapped(read_pixel_files(location, options), options)


def _unswapped(contents: Contents, options: FixationOptions) -> Contents:
    if options.swap_xy:
        contents.points = {name: points.swapped() for name, points in contents.points.items()}
    return contents


def _files(location: str, suffixes: tuple[str, ...]) -> Iterator[TableFile]:
    for clip in patterns.values_of(location, "clip") if patterns.has(location, "clip") else [""]:
        for name, path in patterns.named_files(patterns.fill(location, "clip", clip), suffixes):
            if not _NOT_DATA.fullmatch(os.path.basename(path)):
                yield TableFile(path, name, clip)


def _drop_first(points_of: dict[str, Coordinates], location: str) -> str:
    dropped = 0
    for name, points in points_of.items():
        if points.observers is None:
            raise SalmarkError(
                f"--drop-first needs the observers and the order of their fixations, which {location} "
                "does not give. Leave it out or, for a table, add --columns observer=NAME."
            )
        firsts = np.unique(points.observers, return_index=True)[1]
        points_of[name] = points[np.delete(np.arange(len(points)), firsts)]
        dropped += len(firsts)
    return f"Dropped {counted(dropped, 'first fixation')}, one for each observer and image."


def _drop_missing(points_of: dict[str, Coordinates]) -> int:
    dropped = 0
    for name, points in points_of.items():
        known = np.isfinite(points.x) & np.isfinite(points.y)
        if not known.all():
            points_of[name] = points[known]
            dropped += len(points) - len(points_of[name])
        points_of[name] = points_of[name].compacted()
    return dropped
