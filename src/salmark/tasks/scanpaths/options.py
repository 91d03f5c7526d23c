"""The options and protocols of scanpaths."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from salmark.core.options import Location, Option, flag_of
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError
from salmark.eye_data.options import EyeFiles, ImageSize, ReferenceRows

ROLES = {"Files": ("scanpaths",), "Arrays": ("scanpaths",)}
"""The options that give the truth."""
FROM_MAPS = ("path_length", "inhibition_radius")
"""The choices that turn a map into a scanpath."""


class _Frame(TypedDict, total=False):
    predicted_size: Annotated[
        str | Sequence[Any] | Mapping[str, Any] | None,
        Option("The frame of the predicted coordinates, if it is not the image.", "[MODEL=]WxH", None, True),
    ]


class _Locations(TypedDict, total=False):
    scanpaths: Annotated[
        Location | None, Option("Fixations in their order, by observer: a table, a .mat or .json file.", "PATH")
    ]


class Files(_Locations, EyeFiles, _Frame, total=False):
    predicted_columns: Annotated[
        str | Mapping[str, str] | None, Option("As --columns, for tables of predictions.", "ROLE=NAME,...")
    ]
    observer_shift: Annotated[
        int | str | Sequence[str] | Mapping[str, int] | None,
        Option("Add this to the predictions' observer numbers, as 1 if they count from 0.", "[MODEL=]N", None, True),
    ]


class Extras(ReferenceRows, total=False):
    pass


class Arrays(ImageSize, _Frame, total=False):
    scanpaths: Annotated[Any, Option("For each observer, rows of (x, y) or of (x, y, milliseconds).")]


class Choices(TypedDict, total=False):
    compare_with: Annotated[
        Literal["all", "own"] | None, Option("Compare a scanpath with all observers, or with the one that it names.")
    ]
    short_paths: Annotated[
        Literal["undefined", "pad"] | None, Option("With under 3 fixations: no MultiMatch, or add the point (1, 1).")
    ]
    scanmatch_columns: Annotated[int | None, Option("The columns of ScanMatch's grid.", "N")]
    scanmatch_rows: Annotated[int | None, Option("The rows of ScanMatch's grid.", "N")]
    scanmatch_threshold: Annotated[float | None, Option("Two cells this far apart match with a score of 0.", "CELLS")]
    time_bin: Annotated[float | None, Option("Timed ScanMatch repeats a cell once for each such time.", "MS")]
    edit_grid: Annotated[int | None, Option("The cells along each side, for the string edit distance.", "N")]
    edit_cells: Annotated[
        Literal["equal", "whole-pixels"] | None, Option("Whether the side of those cells is rounded down to pixels.")
    ]
    path_length: Annotated[int | None, Option("The fixations taken from a map. Default: the observers' median.", "N")]
    inhibition_radius: Annotated[
        float | None, Option("Around each of them, as a share of the image's shorter side.", "SHARE")
    ]


@dataclass(frozen=True)
class ScanpathProtocol(Protocol):
    """`drop_first` describes the truth, so it leaves the protocol its name."""

    options = Choices
    always = ("compare_with", "short_paths", "drop_first")

    compare_with: str = "all"
    short_paths: str = "undefined"
    scanmatch_columns: int = 16
    scanmatch_rows: int = 12
    scanmatch_threshold: float = 3.5
    time_bin: float = 50.0
    edit_grid: int = 5
    edit_cells: str = "equal"
    path_length: int | str = "median"
    inhibition_radius: float = 1 / 6
    drop_first: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("scanmatch_columns", "scanmatch_rows", "edit_grid", "path_length"):
            if (value := getattr(self, name)) not in range(1, 1001) and (name, value) != ("path_length", "median"):
                raise SalmarkError(f"{flag_of(name)} is {value}, but must be a whole number from 1 to 1000.")
        for name, low, high in ("scanmatch_threshold", 0, math.inf), ("time_bin", 1, 1e4), ("inhibition_radius", 0, 1):
            if not low < (value := getattr(self, name)) < high:
                raise SalmarkError(f"{flag_of(name)} is {value}, but must lie between {low} and {high:g}.")


PROTOCOLS = (ScanpathProtocol(), ScanpathProtocol("isp", short_paths="pad", edit_cells="whole-pixels"))
