"""Paths that hold {model}, {dataset}, {clip} or {image}."""

import glob
import os
import re

_FIELD = re.compile(r"\{(model|dataset|clip|image)\}")


def has(pattern: str, field: str) -> bool:
    return f"{{{field}}}" in pattern


def has_field(pattern: str) -> bool:
    return _FIELD.search(pattern) is not None


def exists(pattern: str) -> bool:
    """Whether the path, or anything that fits the pattern, is on disk."""
    return next(glob.iglob(_as_glob(pattern) + ("*" if has(pattern, "image") else "")), None) is not None


def fill(pattern: str, field: str, value: str) -> str:
    return pattern.replace(f"{{{field}}}", value)


def normalised(path: str | os.PathLike[str]) -> str:
    """Use forward slashes, expand ~, and read a * in a file name as {image}."""
    pattern = os.path.expanduser(path).replace(os.sep, "/")
    folder, name = os.path.split(pattern)
    if name.count("*") == 1 and "." in name.partition("*")[2] and not has(pattern, "image"):
        return os.path.join(folder, name.replace("*", "{image}")).replace(os.sep, "/")
    return pattern.rstrip("/") or pattern


def is_clutter(name: str) -> bool:
    """Whether an operating system or an archiver left this file or folder."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "@eaDir", "Thumbs.db", "desktop.ini")


def values_of(pattern: str, field: str) -> list[str]:
    """The values of one field for which the pattern exists on disk, in natural order."""
    parts = pattern.split("/")
    depth = next(index for index, part in enumerate(parts) if has(part, field))
    head = "/".join(parts[: depth + 1])
    expression = as_expression(head)
    must_be_folder = depth < len(parts) - 1 or "." not in _FIELD.split(head)[-1]
    found = {
        match[field]
        for path in glob.glob(_as_glob(head))
        if (match := expression.fullmatch(path.replace(os.sep, "/")))
        and (os.path.isdir(path) or not must_be_folder)
        and not is_clutter(os.path.basename(path))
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


def _as_glob(pattern: str) -> str:
    return "*".join(glob.escape(text) for text in _FIELD.split(pattern)[::2])
