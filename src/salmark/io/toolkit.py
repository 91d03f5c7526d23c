"""PySODEvalToolkit's two JSON files: one of data sets and one of methods."""

import json
from functools import partial
from itertools import takewhile
from typing import Any

from salmark.errors import FileError
from salmark.io import patterns
from salmark.io.files import read_file
from salmark.io.text import read_text

ROLE = "masks"
"""The only truth that such a file can give."""

_BACKSLASHES = "In Windows paths, write / or \\\\."


def is_config(location: str) -> bool:
    return location.lower().endswith(".json")


def read_methods(path: str) -> dict[str, dict[str, str]]:
    """The pattern of each method's maps, by data set."""
    return {
        method: {
            dataset: _pattern(location, path, f"{method} → {dataset}")
            for dataset, location in datasets.items()
            if location is not None
        }
        for method, datasets in _entries(path).items()
    }


def read_datasets(path: str) -> dict[str, dict[str, Any]]:
    """Each data set's entry, unchecked: such files list many data sets that are not on this machine."""
    return _entries(path)


def masks_of(
    entry: dict[str, Any], path: str, name: str, encoding: str | None = None
) -> tuple[str, list[str] | None, list[str]]:
    """The pattern of a data set's masks, the images that its index lists, and notes."""
    pattern = _pattern(entry.get("mask"), path, f"{name} → mask")
    if not entry.get("index_file"):
        return pattern, None, []
    index = str(entry["index_file"]).replace("\\", "/")
    lines = [line.strip() for line in read_text(index, encoding).splitlines()]
    listed = list(takewhile(bool, lines))
    name_of = patterns.as_expression(pattern.rpartition("/")[2], nested_image=True).fullmatch
    if not listed:
        raise FileError(index, "lists no mask before its first blank line. Give one file name on each line.")
    notes = [f"{index} goes on after a blank line, where reading stops."] if any(lines[len(listed) :]) else []
    return pattern, [found["image"] if (found := name_of(line)) else line for line in listed], notes


def _entries(path: str) -> dict[str, dict[str, Any]]:
    entries = _parsed(path)
    if not (isinstance(entries, dict) and entries and all(isinstance(entry, dict) for entry in entries.values())):
        raise FileError(path, "is not a PySODEvalToolkit config, which holds an object for each name.")
    return entries


def _without_repeats(path: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A block that was copied and not renamed would take another's place in silence."""
    entries = dict(pairs)
    for name, value in pairs:
        if isinstance(value, dict) and value != entries[name]:
            raise FileError(path, f'has two different entries called "{name}". Rename or remove one.')
    return entries


def _parsed(path: str) -> Any:
    try:
        return json.loads(read_file(path), object_pairs_hook=partial(_without_repeats, path))
    except FileError:
        raise
    except UnicodeError as error:
        raise FileError(path, "is not in UTF-8. Save it again with that encoding.") from error
    except (ValueError, RecursionError) as error:
        advice = "JSON allows no comments and no comma before a closing bracket."
        raise FileError(path, f"is not valid JSON ({error}). {advice} {_BACKSLASHES}") from error


def _pattern(location: Any, path: str, where: str) -> str:
    fields = [location.get(key) for key in ("path", "suffix")] if isinstance(location, dict) else [None]
    if not all(isinstance(field, str) for field in fields):
        raise FileError(
            path,
            f'has no "path" and "suffix" at {where}. Pass the file of methods as the maps, '
            "and the file of data sets as --masks.",
        )
    if any(character < " " for character in location["path"]):
        raise FileError(path, f"has a single backslash in the path at {where}, as in data\\test. {_BACKSLASHES}")
    folder = location["path"].replace("\\", "/").rstrip("/").replace("*", "{clip}", 1)
    return patterns.normalised(f"{folder}/{location.get('prefix') or ''}{{image}}{location['suffix']}")
