"""salmark evaluate"""

from pathlib import Path
from typing import Any

import click

import salmark
from salmark.cli import options as shared
from salmark.cli.commands import command
from salmark.cli.output import check_highlight, check_out, show


@command(
    shared.TRUTH,
    shared.FORMAT,
    shared.FOLDER,
    shared.SELECTION,
    shared.DOUBTS,
    shared.GROUPS,
    {item: title for item, title in shared.PAPER.items() if item.name != "letters"},
    shared.of_tasks("Files", "Extras"),
    shared.PROTOCOL,
    shared.TESTS,
    shared.COMPUTE,
)
@click.argument("maps", nargs=-1, required=True)
def evaluate(
    maps: tuple[str, ...], output_format: str, out: Path | None = None, highlight: str | None = None, **options: Any
) -> None:
    """Score folders of maps, and test which differences between the models are real.

    MAPS is a folder for each model, or NAME=folder. Paths may hold {model}, {dataset}, {seed}, {clip} and {image}.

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
