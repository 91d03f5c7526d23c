"""Whether a folder can take the output, as far as that is known before the work starts."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from salmark.atomic import check_replaceable
from salmark.errors import SalmarkError
from salmark.io import patterns

FIGURE_FORMATS = ("pdf", "svg", "png")

_FILES = (
    *("report.html", "table.tex", "table.md", "results.xlsx", "results.json"),
    *("summary.csv", "per_image.csv", "comparisons.csv", "curves.csv"),
    *("run.json", "scores.parquet", "gallery.parquet"),
)
_FIGURES = ("pr", "roc", "f", "e", "means", "significance", "overall", "errors")


def _drawn(figures: Iterable[str]) -> list[str]:
    pages = ("", "-[0-9]", "-[0-9][0-9]")
    return [f"figures/{name}{page}.{suffix}" for name in figures for page in pages for suffix in FIGURE_FORMATS]


OF_A_RUN = (*_FILES, *_drawn(_FIGURES))
EVERY_FILE = (
    *OF_A_RUN,
    *("scorecard.csv", "scorecard.md", "scorecard.tex", "cells.csv", "robustness.csv", "evidence.json"),
    *_drawn(["decision", "robustness", "consistency"]),
)
"""Patterns of all that salmark ever writes in an output folder, and so of all that it may remove there."""


def check_destination(folder: Path, inputs: Iterable[str] = (), coming: Iterable[str] = OF_A_RUN) -> None:
    """`inputs` are locations as a user types them."""
    refuse_inside(folder, inputs)
    check_replaceable(folder, EVERY_FILE, coming)


def refuse_inside(folder: Path, inputs: Iterable[str]) -> None:
    """A later run would read the figures as images, or the folder as a model."""
    figure = Path(os.path.realpath(folder), "figures", "pr.png")
    places = [path.as_posix() for path in (figure, figure.with_suffix(""), *figure.parents)]
    for location in inputs:
        for pattern in _readings(location):
            if any(map(patterns.as_expression(pattern, nested_image=True).fullmatch, places)):
                raise SalmarkError(
                    f"The output folder {folder} lies inside the input {location}, so a later run would read "
                    "its files as input. Choose a folder outside it."
                )


def _readings(location: str) -> Iterator[str]:
    """As absolute patterns, with and without NAME=. Any folder in the place of {model} counts as a model."""
    for start in (0, *(sign.end() for sign in re.finditer("=(?=.)", location))):
        pattern = re.sub(r"(?<![^/])\*(?![^/])", "{model}", patterns.normalised(location[start:]), count=1)
        yield Path(os.path.realpath(re.sub(r"(\{model\}[^/]*)/.*", r"\1", pattern))).as_posix()
