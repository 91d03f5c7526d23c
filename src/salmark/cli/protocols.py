"""salmark protocols"""

from typing import Any

import click

import salmark
from salmark import tasks
from salmark.cli import options as shared
from salmark.cli.commands import command, derived
from salmark.cli.output import show


@command(
    shared.TRUTH,
    shared.FORMAT,
    derived("What is scored", shared.options.Matching),
    shared.SELECTION,
    shared.DOUBTS,
    shared.GROUPS,
    shared.of_tasks("Files"),
    derived("Protocol", tasks.Choices, only=["mask_threshold"]),
    shared.COMPUTE,
)
@click.argument("maps", nargs=-1, required=True)
def protocols(maps: tuple[str, ...], output_format: str, **options: Any) -> None:
    """Show the same maps under every protocol, and the choice behind each gap.

    MAPS is a folder for each model, or NAME=folder. Paths may hold {model}, {dataset}, {clip} and {image}.

    \b
    salmark protocols maps/* --masks gt --measures max_f,adaptive_f
    salmark protocols maps/DSS --masks gt --match max_f=0.847
    """
    show(salmark.compare_protocols(maps, **options), output_format)
