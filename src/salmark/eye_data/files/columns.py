"""Which dialect a fixation table is in, and which column holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from salmark.errors import FileError, some
from salmark.eye_data.files.dialects import DIALECTS, PLAIN, USUAL, Dialect
from salmark.io.tables import Row, Sheet, column_key

FROM_FILE, FROM_FOLDER = "@file", "@folder"

_AXES = {axis: {name.format(axis) for dialect in DIALECTS for name in dialect.coordinates} for axis in "xy"}
_OF_SNAPSHOT = re.compile(r"(mapped [^\[]*|width|height) ?\[(.+?)\]( ?\[[^\]]*\])?", re.IGNORECASE)
_TIMES = {"time", "t", "end", *USUAL["duration"], *USUAL["order"]}


@dataclass
class Header:
    dialect: Dialect
    columns: dict[str, int] = field(default_factory=dict)
    """Position by role, for the roles that the table has."""
    snapshot: str | None = None
    """The image that these columns are about, if their names say."""
    unexplained: list[str] = field(default_factory=list)
    """The other columns that might name the image."""


def has_coordinates(row: Row, named: Mapping[str, str]) -> bool:
    keys = set(map(column_key, row))
    if _snapshots(row) and "x" not in named:
        return True
    return all(column_key(named[axis]) in keys if axis in named else not keys.isdisjoint(_AXES[axis]) for axis in "xy")


def headers_of(table: Sheet, named: Mapping[str, str], dialect: Dialect | None, *, has_clip: bool) -> list[Header]:
    """One header, or one for each of Tobii's snapshots. `dialect` is given if the kind of file tells it."""
    chosen = {
        role: find_column(table, name, f"--columns {role}=NAME")
        for role, name in named.items()
        if role in ("x", "y") or name not in (FROM_FILE, FROM_FOLDER)
    }
    snapshots: Sequence[str | None] = _snapshots([table.header[chosen["x"]]] if "x" in chosen else table.header)
    headers = []
    for snapshot in snapshots or [None]:
        keys = [_key(name, snapshot) for name in table.header]
        header = Header(dialect or _dialect(keys, chosen), dict(chosen), snapshot)
        _recognise(header, table, keys, named, has_clip=has_clip or "clip" in named)
        headers.append(header)
    return headers


def find_column(table: Sheet, name: str, option: str, roles: Mapping[str, int] | None = None) -> int:
    """The column of this name or, failing that, of this role."""
    found = named_so(table, name) or [index for role, index in (roles or {}).items() if role == column_key(name)]
    if not found:
        table.require_legible(table.header)
        raise FileError(table.path, f"has no column {name!r}; it has {_listed(table)}. Mend {option}.")
    if len(found) > 1:
        names = " and ".join(dict.fromkeys(repr(table.header[index]) for index in found))
        raise FileError(table.path, f"has {len(found)} columns named {names}. Rename all but one.")
    return found[0]


def named_so(table: Sheet, name: str) -> list[int]:
    return [index for index, written in enumerate(table.header) if written == name] or [
        index for index, written in enumerate(table.header) if column_key(written) == column_key(name) != ""
    ]


def _snapshots(row: Row) -> list[str]:
    matches = filter(None, (_OF_SNAPSHOT.fullmatch(name.strip()) for name in row if "[" in name))
    return [found[2] for found in matches if column_key(found[1]) == "mappedfixationx"]


def _key(name: str, snapshot: str | None) -> str:
    found = _OF_SNAPSHOT.fullmatch(name)
    return f"{column_key(found[1])}snapshot" if found and found[2] == snapshot else column_key(name)


def _dialect(keys: list[str], chosen: Mapping[str, int]) -> Dialect:
    present = set(keys)
    fitting = [
        dialect
        for dialect in DIALECTS
        if present.issuperset(dialect.marks) and any(name.format("x") in present for name in dialect.coordinates)
    ]
    if "x" in chosen:
        # Naming a column changes only the column, unless it is known to be in another frame.
        own = [item for item in fitting if any(name.format("x") == keys[chosen["x"]] for name in item.coordinates)]
        fitting = own or sorted(fitting, key=lambda item: (item is PLAIN, item.frame == "media"))
    return next(iter(fitting), PLAIN)


def _recognise(header: Header, table: Sheet, keys: list[str], named: Mapping[str, str], *, has_clip: bool) -> None:
    dialect, columns = header.dialect, header.columns
    known = {axis: [name.format(axis) for name in dialect.coordinates] for axis in "xy"}
    for role in {**USUAL, **dialect.columns}:
        usual = [key for key in USUAL.get(role, ()) if key not in dialect.ignored]
        known[role] = list(dict.fromkeys([*dialect.columns.get(role, ()), *usual]))
    # A frame's number means nothing without its clip, and a column `video` may be a mere condition.
    has_frame = "frame" in named or ("image" not in named and not set(keys).isdisjoint(known["frame"]))
    if not has_frame:
        known["clip"] = ["clip"]
    if not (has_frame and (has_clip or not set(keys).isdisjoint(known["clip"]))):
        known["frame"] = []
    if known["frame"] or "frame" in named:
        known["image"] = []
    for role, candidates in known.items():
        found = [keys.index(key) for key in candidates if key in keys]
        found = [index for index in found if index not in columns.values() or role in ("time", "trial")]
        if not found or role in named:
            continue
        columns[role] = found[0]
        if role in ("x", "y", "image", "observer"):
            find_column(table, table.header[found[0]], "its name")
            if found[1:] and not (dialect.joining or role in dialect.columns):
                others = some(table.header[index] for index in found[1:])
                table.notes.append(f"Took {table.header[found[0]]} as {role}, not {others}; --columns changes that.")
    if "x" not in columns or "y" not in columns:
        table.require_legible(table.header)
        raise FileError(
            table.path,
            f"has no columns that are known as x and y; it has {_listed(table)}. "
            "Give it a header such as image,x,y, or name the columns with --columns x=NAME,y=NAME.",
        )
    if "frame" in columns:
        columns["image"] = columns.pop("frame")
    explained = {index for role, index in columns.items() if role != "trial"}
    header.unexplained = [
        table.header[index] for index, key in enumerate(keys) if key and key not in _TIMES and index not in explained
    ]


def _listed(table: Sheet) -> str:
    return some((repr(name[:40]) for name in table.header if name), 20)
