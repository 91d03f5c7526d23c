"""The points of one image: as a file gives them, and as the measures take them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

Shape = tuple[int, int]


class Fixations(NamedTuple):
    """Coordinates inside an image, counted from 0 at its top left corner, so that floor gives the pixel."""

    x: np.ndarray
    y: np.ndarray
    observers: np.ndarray | None
    """A small integer for each point, which tells apart the observers of this image."""
    shape: Shape
    durations: np.ndarray | None = None
    """In milliseconds, of any number type, with NaN where one is missing."""
    viewings: np.ndarray | None = None


@dataclass(frozen=True)
class Coordinates:
    """Coordinates in the file's own frame, counted from 0. Each observer's are in the order of viewing."""

    x: np.ndarray
    y: np.ndarray
    observers: np.ndarray | None = None
    extents: np.ndarray | None = None
    """The width and height that the image had in that frame, for each point, if the file says."""
    durations: np.ndarray | None = None
    """In milliseconds."""
    anchors: np.ndarray | None = None
    """How far across the image that frame starts: 0 or a half. With these, a missing extent is the image's own."""
    groups: np.ndarray | None = None
    """For each point, its number in each of `Contents.groups`."""
    wanted: np.ndarray | None = None
    """Whether it passes the comparisons of --where, which wait until each first fixation is known."""
    viewings: np.ndarray | None = None
    """For each point, the number of its scanpath. None if they were not asked for, or each observer has one."""

    def __getitem__(self, chosen: np.ndarray | slice) -> "Coordinates":
        return replace(self, **{name: values[chosen] for name, values in vars(self).items() if values is not None})

    def __len__(self) -> int:
        return len(self.x)

    def swapped(self) -> "Coordinates":
        return replace(self, x=self.y, y=self.x)

    def compacted(self) -> "Coordinates":
        x, y = compact(self.x), compact(self.y)
        return self if x is self.x and y is self.y else replace(self, x=x, y=y)


@dataclass
class Contents:
    """What a reader found."""

    format: str
    """In words, such as "a plain table"."""
    points: dict[str, Coordinates] = field(default_factory=dict)
    shapes: dict[str, Shape] = field(default_factory=dict)
    clips: dict[str, str] = field(default_factory=dict)
    sigma: float | None = None
    notes: list[str] = field(default_factory=list)
    on_image: bool = False
    """Whether the format itself ties the coordinates to the image, which leaves --screen nothing to do."""
    columns: str = ""
    """In words, the columns of a table that were taken."""
    observers: list[str] = field(default_factory=list)
    """The labels that the files write, by the number that stands for each."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    """The values in each column that --by names."""
    in_fractions: bool = False
    origin: str = "top-left"
    screen: tuple[int, int] | None = None
    lacks_first: bool = False
    """Whether each first fixation is gone already."""
    shares_maps: bool = False
    """Whether images of one name in several folders are one photo, so that one map may serve them all."""


def compact(values: np.ndarray) -> np.ndarray:
    """Whole numbers as int16 or int32, which keeps tens of millions of points small; others as float64."""
    if values.dtype == np.int16:
        return values
    if values.dtype.kind == "f" and len(values) and not float(values[0]).is_integer():
        return values.astype(np.float64, copy=False)
    largest = max(-float(values.min(initial=0)), float(values.max(initial=0)))
    if largest < 2**31 - 1:
        whole = values.astype(np.int16 if largest < 2**15 - 1 else np.int32, copy=False)
        if values.dtype.kind != "f" or (whole == values).all():
            return whole
    return values.astype(np.float64, copy=False)


class Growing:
    """An array that grows in place. Joining pieces at the end would take twice the memory."""

    def __init__(self) -> None:
        self.values = np.empty(0, np.int16)

    def add(self, piece: np.ndarray) -> None:
        piece, count = compact(piece), len(self.values)
        self.values = self.values.astype(np.result_type(self.values.dtype, piece.dtype), copy=False)
        self.values.resize(count + len(piece), refcheck=False)
        self.values[count:] = piece


def from_scanpaths(scanpaths: Sequence[np.ndarray]) -> Coordinates:
    """Join arrays of rows (x, y) or (x, y, duration), each from another observer."""
    scanpaths = scanpaths or [np.empty((0, 2))]
    observers = np.repeat(compact(np.arange(len(scanpaths))), [len(scanpath) for scanpath in scanpaths])
    x, y, *durations = np.concatenate(scanpaths).T.copy()
    return Coordinates(x, y, observers, durations=compact(durations[0]) if durations else None).compacted()
