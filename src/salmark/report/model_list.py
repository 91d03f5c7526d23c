"""Models and their cards, for the terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from salmark.models import Model
from salmark.report.blocks import Block, Cell, Hint, Table

_COLUMNS = ("title", "basis", "training", "tuning", "resolution")


def overview(models: Sequence[Model]) -> Iterator[Block]:
    rows = [[_cell(model.name), *(_cell(getattr(model.card, key)) for key in _COLUMNS)] for model in models]
    yield Table(["name", *_COLUMNS], rows, keys=len(_COLUMNS))
    yield Hint("\n`salmark models NAME` adds the citation and the departures from the original.")
    yield Hint("For your own model, give package.module:function or an .onnx file.")


def cards(models: Sequence[Model]) -> Iterator[Block]:
    for model in models:
        yield Table(["name", model.name], [[key, _cell(value)] for key, value in model.card.known().items()])


def _cell(value: Any) -> Cell:
    if isinstance(value, tuple):
        return Cell("none", lines=value)
    return Cell(value if isinstance(value, str) else {True: "yes", False: "no", None: "?"}[value])
