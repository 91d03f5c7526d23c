"""From a location to the reader for its files, and the steps that all formats share."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from salmark.errors import SalmarkError, counted
from salmark.eye_data.files.options import FixationOptions
from salmark.eye_data.files.pixel_files import read_pixel_files
from salmark.eye_data.files.points import Contents, Coordinates
from salmark.eye_data.files.recording import Recording
from salmark.eye_data.files.table_files import TableFile, holds_fixations, read_tables
from salmark.io import files, patterns
from salmark.io.files import FilePath
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.tables import TABLE_SUFFIXES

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
    options = replace(options, screen=options.screen or (None if contents.on_image else contents.screen))
    points = {name: contents.points[name] for name in sorted(contents.points, key=patterns.natural_order)}
    contents.points.clear()
    if options.drop_first and not contents.lacks_first:
        contents.notes.append(_drop_first(points, location))
    if comparisons := [str(condition) for condition in options.where if condition.compares]:
        total = sum(map(len, points.values()))
        points = {name: replace(found[np.asarray(found.wanted)], wanted=None) for name, found in points.items()}
        dropped = counted(total - sum(map(len, points.values())), "fixation")
        contents.notes.append(f"--where {' and '.join(comparisons)} left out {dropped}.")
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
        from salmark.eye_data.files.json_files import read_json

        contents = read_json(location, options)
        return _as_asked(contents, location, options) if contents.on_image else contents
    tables = list(_files(location, (*TABLE_SUFFIXES, ".asc")))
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
    return _as_asked(read_pixel_files(location, options), location, options)


def _as_asked(contents: Contents, location: str, options: FixationOptions) -> Contents:
    """Do for the other formats what the reader of tables does with its columns."""
    if options.groups:
        raise SalmarkError(f"--by {options.groups[0]} is no file, and {location} has no columns. Check the name.")
    for name, points in contents.points.items():
        for condition in options.where:
            if not (condition.compares and condition.column == "duration") or points.durations is None:
                raise SalmarkError(f"{location} has no column for --where {condition}. Leave it out.")
            wanted = condition.holds_for_numbers(points.durations)
            points = replace(points, wanted=wanted if points.wanted is None else wanted & points.wanted)
        contents.points[name] = points.swapped() if options.swap_xy else points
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
        firsts = np.unique(points.observers if points.viewings is None else points.viewings, return_index=True)[1]
        points_of[name] = points[np.delete(np.arange(len(points)), firsts)]
        dropped += len(firsts)
    return f"Dropped {counted(dropped, 'first fixation')}, one for each observer and image."


def _drop_missing(points_of: dict[str, Coordinates]) -> int:
    dropped = 0
    timed = [points.durations for points in points_of.values() if points.durations is not None]
    if timed and not any(np.isfinite(durations).any() for durations in timed):
        points_of |= {name: replace(points, durations=None) for name, points in points_of.items()}
    for name, points in points_of.items():
        known = np.isfinite(points.x) & np.isfinite(points.y)
        if not known.all():
            points_of[name] = points[known]
            dropped += len(points) - len(points_of[name])
        points_of[name] = points_of[name].compacted()
    return dropped
