"""Paths that hold {model}, {dataset}, {seed}, {clip} or {image}."""

import os
import re
from collections.abc import Iterator

from salmark.errors import SalmarkError
from salmark.io import files

_FIELD = re.compile(r"\{(model|dataset|seed|clip|image)\}")


def has(pattern: str, field: str) -> bool:
    return f"{{{field}}}" in pattern


def has_field(pattern: str) -> bool:
    return _FIELD.search(pattern) is not None


def exists(pattern: str) -> bool:
    """Whether the path, or anything that fits the pattern, is on disk."""
    return next(_fitting("", (pattern + "{image}" * has(pattern, "image")).split("/")), None) is not None


def refuse_unknown_field(pattern: str) -> None:
    """A folder's own name may hold braces too."""
    if (unknown := re.search(r"\{\w+\}", _FIELD.sub("", pattern))) and not exists(pattern):
        raise SalmarkError(
            f"{pattern} holds the unknown field {unknown[0]}. "
            "The fields are {model}, {dataset}, {seed}, {clip} and {image}."
        )


def fill(pattern: str, field: str, value: str) -> str:
    return pattern.replace(f"{{{field}}}", value)


def normalised(path: str | os.PathLike[str]) -> str:
    """Use forward slashes, expand ~, and read a * in a file name as {image}."""
    pattern = os.path.expanduser(path).replace(os.sep, "/")
    folder, name = os.path.split(pattern)
    if name.count("*") == 1 and "." in name.partition("*")[2] and not has(pattern, "image"):
        return os.path.join(folder, name.replace("*", "{image}")).replace(os.sep, "/")
    return pattern.rstrip("/") or pattern


def named_files(location: str, suffixes: tuple[str, ...], *, nested: bool = True) -> Iterator[tuple[str, str]]:
    """The name and absolute path of each file in a folder, or that fits a pattern with {image}, or of one file.

    The name is the path below the folder without its extension, or what stands for {image}.
    """
    location = resolved(location)
    if not has(location, "image") and files.is_file(location):
        folder, found = os.path.dirname(location), [os.path.basename(location)]
    else:
        folder = location.partition("{image}")[0].rpartition("/")[0] if has(location, "image") else location
        found = sorted(files.walk(os.path.abspath(folder), nested=nested or "/" in location[len(folder) + 1 :]))
    tail = location[len(folder) :].lstrip("/") if has(location, "image") else "{image}"
    fits, folder = as_expression(tail, nested_image=True).fullmatch, os.path.join(os.path.abspath(folder), "")
    has_extension = tail.lower().endswith(suffixes)
    for below in found:
        if below.lower().endswith(suffixes) and (match := fits(below if has_extension else below.rpartition(".")[0])):
            yield match["image"], folder + below


def resolved(pattern: str) -> str:
    """With an archive in place of a missing folder, as far as the pattern holds no field."""
    fixed = _FIELD.split(pattern)[0].rpartition("/")[0] if has_field(pattern) else pattern
    return files.resolved(fixed) + pattern[len(fixed) :]


def paths_of(pattern: str, field: str) -> list[str]:
    """The paths on disk that fit the pattern, as far as the part that holds this field."""
    return list(_fitting("", _head(pattern, field).split("/")))


def values_of(pattern: str, field: str) -> list[str]:
    """The values of one field for which the pattern exists on disk, in natural order."""
    head = _head(pattern, field)
    expression = as_expression(head)
    must_be_folder = head != resolved(pattern) or "." not in _FIELD.split(head)[-1]
    found = {
        match[field]
        for path in paths_of(pattern, field)
        if (match := expression.fullmatch(files.folder_name(path)) or expression.fullmatch(path))
        and (files.is_folder(path) or not must_be_folder)
    }
    return sorted(found, key=natural_order)


def as_expression(pattern: str, *, nested_image: bool = False) -> re.Pattern[str]:
    pieces, seen = [], set()
    for index, piece in enumerate(_FIELD.split(pattern)):
        if index % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece in seen:
            pieces.append(f"(?P={piece})")
        else:
            seen.add(piece)
            pieces.append(f"(?P<{piece}>{'.+' if nested_image and piece == 'image' else '[^/]+'})")
    return re.compile("".join(pieces), re.IGNORECASE | re.DOTALL)


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts frame 2 before frame 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _head(pattern: str, field: str) -> str:
    before, found, after = resolved(pattern).partition(f"{{{field}}}")
    return before + found + after.partition("/")[0]


def _fitting(start: str, parts: list[str]) -> Iterator[str]:
    """The paths that go on from `start` with these parts, in which a field stands for any text."""
    depth = next((index for index, part in enumerate(parts) if has_field(part)), None)
    if depth is None:
        yield from filter(files.exists, [files.resolved(start + "/".join(parts))])
        return
    folder = start + "".join(f"{part}/" for part in parts[:depth])
    folder = folder and files.resolved(folder[:-1]) + "/"
    fits = re.compile(".*".join(map(re.escape, _FIELD.split(parts[depth])[::2])), re.IGNORECASE | re.DOTALL).fullmatch
    for name in filter(fits, files.entries(folder or ".")):
        yield from _fitting(f"{folder}{name}/", parts[depth + 1 :]) if parts[depth + 1 :] else [folder + name]
