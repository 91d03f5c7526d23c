"""What the page is made of. Every string is plain text, which the template escapes."""

from collections.abc import Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    """A table's cell. A plain string does for one that sorts as text."""

    text: str
    order: float | None = None
    """What it sorts by. Cells without one come last."""
    mark: str = ""
    """Either "best" or "second"."""
    superscript: str = ""
    detail: str = ""
    """A small second line."""


class Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    ascending: Sequence[str] = ()
    """The headings of the columns of numbers that a first click sorts from the smallest."""


class Drawing(NamedTuple):
    """The figure of this name, with its further pages. It is left out if the run has no such figure."""

    name: str
    caption: str


class Tiles(NamedTuple):
    """A row of JPEG pictures, each with its label."""

    caption: str
    pictures: Sequence[tuple[str, bytes]]


class Bullets(NamedTuple):
    items: Sequence[str]


class Quotation(NamedTuple):
    """Paragraphs to paste elsewhere."""

    paragraphs: Sequence[str]


class Subheading(NamedTuple):
    text: str


class Details(NamedTuple):
    """Blocks that the reader unfolds."""

    summary: str
    blocks: Sequence["Block"]
    is_open: bool = False


Block = str | Table | Drawing | Tiles | Bullets | Quotation | Subheading | Details
"""A string is a paragraph."""


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
