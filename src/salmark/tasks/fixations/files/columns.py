"""Which column of a fixation table holds what."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from salmark.errors import FileError, some
from salmark.io.names import IMAGE_COLUMNS
from salmark.io.tables import Row, Sheet, column_key

FROM_FILE, FROM_FOLDER = "@file", "@folder"


@dataclass(frozen=True)
class Dialect:
    frame: Literal["image", "screen", "media", "fraction"]
    """What the coordinates count: pixels of the image, the screen or the image as shown, or its fractions."""
    is_tobii: bool = False


_PLAIN = (
    *("{}", "fix{}", "fixation{}", "{}fix", "{}fixation", "fixpos{}", "fixationposition{}"),
    *("{}pos", "pos{}", "{}position", "position{}", "{}coord", "{}coordinate", "loc{}", "location{}"),
    *("gaze{}", "{}坐标"),
)
# The keys of the coordinate columns, with {} for x or y, the best first.
_DIALECTS = {
    "currentfix{}": Dialect("screen"),
    "fixationpoint{}mcspx": Dialect("media", is_tobii=True),
    "mappedfixationpoint{}": Dialect("media", is_tobii=True),
    "fixationpoint{}mcsnorm": Dialect("fraction", is_tobii=True),
    **{f"fixationpoint{{}}{unit}": Dialect("screen", is_tobii=True) for unit in ("", "dacspx", "adcspx")},
    **{name + unit: Dialect("image") for name in _PLAIN for unit in ("", "px", "pixel", "pixels")},
}
_KEYS = {
    **{axis: tuple(name.format(axis) for name in _DIALECTS) for axis in "xy"},
    "image": IMAGE_COLUMNS,
    "observer": (
        *(
            person + label
            for person in ("observer", "subject", "participant", "subj", "sub", "viewer", "user", "worker")
            for label in ("", "id", "name", "nr", "number")
        ),
        *("recordingsessionlabel", "recordingname", "被试", "被试编号"),
    ),
    "order": (
        *("currentfixindex", "fixationindex", "eyemovementtypeindex", "fixindex", "fixationnumber"),
        *("fixnum", "order", "currentfixstart", "onset", "starttime", "start", "timestamp"),
    ),
}
_TOBII_KEYS = {
    "order": ("fixationindex", "eyemovementtypeindex"),
    "recording": ("recordingname",),
    "event": ("eyemovementtype", "gazeeventtype"),
    "left": ("presentedmediapositionxdacspx", "presentedmediapositionx", "mediaposxadcspx"),
    "top": ("presentedmediapositionydacspx", "presentedmediapositiony", "mediaposyadcspx"),
    **{side: (f"presentedmedia{side}", f"presentedmedia{side}px", f"media{side}") for side in ("width", "height")},
    **{f"original {side}": (f"originalmedia{side}", f"originalmedia{side}px") for side in ("width", "height")},
}
_TIMES = ("duration", "durationms", "fixduration", "fixationduration", "time", "t", "end", *_KEYS["order"])


@dataclass
class Header:
    columns: dict[str, int]
    """Position by role, for the roles that the table has."""
    dialect: Dialect
    unexplained: list[str]
    """The other columns that might name the image."""


def has_coordinates(row: Row, named: Mapping[str, str]) -> bool:
    keys = set(map(column_key, row))
    return all(column_key(named[axis]) in keys if axis in named else not keys.isdisjoint(_KEYS[axis]) for axis in "xy")


def header_of(table: Sheet, named: Mapping[str, str]) -> Header:
    keys = [column_key(name) for name in table.header]
    columns = {
        role: _named_column(table, keys, role, name)
        for role, name in named.items()
        if role in ("x", "y") or name not in (FROM_FILE, FROM_FOLDER)
    }

    def recognise(candidates: Mapping[str, tuple[str, ...]]) -> None:
        for role, known in candidates.items():
            found = [keys.index(key) for key in known if key in keys]
            found = [index for index in found if index not in columns.values()]
            if found and role not in named:
                columns[role] = _named_column(table, keys, role, table.header[found[0]])
                rivals[role] = [table.header[index] for index in found[1:]]

    rivals: dict[str, list[str]] = {}
    recognise({axis: _KEYS[axis] for axis in "xy"})
    if "x" not in columns or "y" not in columns:
        table.require_legible(table.header)
        raise FileError(
            table.path,
            f"has no columns that are known as x and y; it has {_listed(table)}. "
            "Give it a header such as image,x,y, or name the columns with --columns x=NAME,y=NAME.",
        )
    dialect = dict(zip(_KEYS["x"], _DIALECTS.values(), strict=True)).get(keys[columns["x"]], Dialect("image"))
    recognise({role: _KEYS[role] for role in ("image", "observer")})
    if dialect.is_tobii:
        recognise(_TOBII_KEYS)
    else:
        table.notes += [
            f"Took {table.header[columns[role]]} as {role}, not {some(others)}; --columns changes that."
            for role, others in rivals.items()
            if others
        ]
        recognise({"order": _KEYS["order"]})
    unexplained = [
        table.header[index]
        for index, key in enumerate(keys)
        if key and key not in _TIMES and index not in columns.values()
    ]
    return Header(columns, dialect, unexplained)


def _named_column(table: Sheet, keys: list[str], role: str, name: str) -> int:
    found = [index for index, written in enumerate(table.header) if written == name] or [
        index for index, key in enumerate(keys) if key and key == column_key(name)
    ]
    if not found:
        table.require_legible(table.header)
        raise FileError(table.path, f"has no column {name!r}; it has {_listed(table)}. Mend --columns {role}=NAME.")
    if len(found) > 1:
        raise FileError(table.path, f"has {len(found)} columns named {name!r}. Rename all but one.")
    return found[0]


def _listed(table: Sheet) -> str:
    return some((repr(name[:40]) for name in table.header if name), 20)
