"""Models and their cards, for the terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from salmark.models import Model
from salmark.report.escaping import printable
from salmark.report.terminal import plain_table

_COLUMNS = ("title", "basis", "training", "tuning", "resolution")


def overview(models: Sequence[Model]) -> Iterator[RenderableType]:
    columns = [[Text(key), *(_text(getattr(model.card, key)) for model in models)] for key in _COLUMNS]
    yield plain_table([[Text("name"), *(_text(model.name) for model in models)], *columns])
    yield Text("\n`salmark models NAME` adds the citation and the departures from the original.", style="dim")
    yield Text("For your own model, give package.module:function or an .onnx file.", style="dim")


def cards(models: Sequence[Model]) -> Iterator[RenderableType]:
    for model in models:
        facts = {"name": model.name, **model.card.known()}
        yield plain_table([[Text(key) for key in facts], [_text(value) for value in facts.values()]])
        yield Text()


def _text(value: Any) -> Text:
    if isinstance(value, tuple):
        return Text("\n".join(map(printable, value)) or "none")
    return Text(printable(value) if isinstance(value, str) else {True: "yes", False: "no", None: "?"}[value])
