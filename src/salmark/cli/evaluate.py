"""salmark evaluate"""

from pathlib import Path
from typing import Any

import click

import salmark
from salmark.api.options import Convention, Measures
from salmark.cli import options as shared
from salmark.cli.commands import command, derived, section
from salmark.cli.output import check_highlight, check_out, show

_COMMON = "Common options"


@command(
    shared.TRUTH,
    derived(_COMMON, Measures, Convention),
    section(_COMMON, *shared.FOLDER, *shared.FORMAT),
    {item: title for item, title in shared.PAPER.items() if item.name != "letters"},
    {item: title for item, title in shared.SELECTION.items() if item.name != "measures"},
    shared.GROUPS,
    shared.DOUBTS,
    shared.TESTS,
    shared.COMPUTE,
    shared.of_tasks("Files", "Extras", "Choices"),
)
@click.argument("maps", nargs=-1, required=True)
def evaluate(
    maps: tuple[str, ...], output_format: str, out: Path | None = None, highlight: str | None = None, **options: Any
) -> None:
    """Score folders of maps, and test which differences between the models are real.

    MAPS is a folder for each model, or NAME=folder. Paths may hold {model}, {dataset}, {seed}, {clip} and {image}.
    Give one kind of truth. The options for each kind come last.

    \b
    salmark evaluate maps/* --masks gt
    salmark evaluate 'results/{model}/{dataset}' --masks 'data/{dataset}/GT' --out run
    salmark evaluate maps/* --fixations gaze.csv --size 800x600 --sigma 24
    """
    check_out(out, highlight, maps, options)
    check_highlight(highlight, lambda: _rows(maps, options))
    show(salmark.evaluate(maps, **options), output_format, out, highlight)


def _rows(maps: tuple[str, ...], options: dict[str, Any]) -> list[str]:
    from salmark.io.layout import find_models
    from salmark.tasks.choosing import choose_task

    task = choose_task(options)
    return [*find_models(maps, task.model_files), *(task.references if "references" in options else ())]
