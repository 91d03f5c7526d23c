"""What a document is made of. Every string is plain text, which each renderer escapes."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    """A table's cell. A plain string does for one that sorts as text."""

    text: str
    order: float | None = None
    """What it sorts by. Cells without one come last."""
    mark: str = ""
    """Either "best" or "second"."""
    superscript: str = ""
    spread: str = ""
    """What follows ±."""
    n: int | None = None
    """Its number of samples, if that is not its row's."""
    detail: str = ""
    """A small second line on the page."""
    lines: Sequence[str] = ()
    """The text again, in parts that a narrow format sets below each other."""
    latex: str = ""
    """What the user wants in place of the text, in LaTeX."""
    measure: str = ""
    """If images stand behind it, the name of its measure."""


DASH = Cell("–")


class Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    ascending: Sequence[str] = ()
    """The headings of the columns of numbers that a first click sorts from the smallest."""
    keys: int = 1
    """How many columns name the row."""
    letters: Sequence[str] = ()
    """In a table of scores, each row's letter, to which superscripts refer."""
    counts: Sequence[int] = ()
    """In a table of scores, each row's number of samples."""
    remark: str = ""
    unsigned: Sequence[str] = ()
    """The headings of the columns that sort by size, whatever the sign."""
    has_seeds: bool = False
    """Then even a paper's table shows ±."""

    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]

    def with_counts(self) -> "Table":
        """With the counts as a column."""
        if not self.counts:
            return self
        cells = [Cell(f"{count:,}", count) if count else DASH for count in self.counts]
        rows = [[row[0], cell, *row[1:]] for row, cell in zip(self.rows, cells, strict=True)]
        return self._replace(
            heading=[self.heading[0], "n", *self.heading[1:]], rows=rows, keys=self.keys + 1, counts=()
        )


class Legend(NamedTuple):
    """Explains the tables since the last legend."""

    text: str
    spread: str = ""
    """What ± means, for the formats that show it."""
    is_ranked: bool = False
    title: str = ""
    """For a format in which the tables float away from the text."""

    def worded(self, marks: str, *, shows_spread: bool = True) -> str:
        """`marks` says how the format marks the best."""
        return " ".join(filter(None, [self.spread * shows_spread, marks * self.is_ranked, self.text]))


class Signature(NamedTuple):
    text: str


class Readings(NamedTuple):
    """How each source was read."""

    lines: Sequence[str]


class Hint(NamedTuple):
    """For a terminal alone."""

    text: str


class Verdict(NamedTuple):
    text: str


class Drawing(NamedTuple):
    """The figure of this name, with its further pages. It is left out if the run has no such figure."""

    name: str
    caption: str


class Tiles(NamedTuple):
    """A row of JPEG pictures, each with its label."""

    caption: str
    pictures: Sequence[tuple[str, bytes]]


class Widget(NamedTuple):
    """A part of the page that its script fills: "curves" or "images"."""

    name: str


class Code(NamedTuple):
    """Text to copy."""

    text: str


class Links(NamedTuple):
    """To files beside the page."""

    names: Sequence[str]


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


Block = (
    str
    | Table
    | Legend
    | Readings
    | Signature
    | Hint
    | Verdict
    | Drawing
    | Tiles
    | Bullets
    | Quotation
    | Subheading
    | Details
    | Widget
    | Code
    | Links
)
"""A string is a paragraph."""


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


def number(value: float | None, decimals: int = 3) -> str:
    """Counts such as HCE have at most one decimal."""
    if value is None or math.isnan(value):
        return "–"
    return f"{value:z.{min(decimals, 1) if abs(value) >= 100 else decimals}f}"


def p_value(p: float | None) -> str:
    return "–" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def listed(items: Iterable[str], joint: str = "and") -> str:
    *rest, last = list(items) or [""]
    return f"{', '.join(rest)} {joint} {last}" if rest else last


def as_percent(value: float) -> str:
    """Only certainty is 0% or 100%."""
    return f"{min(max(100 * value, 0.1), 99.9) if 0 < value < 1 else 100 * value:.1f}".removesuffix(".0") + "%"
