"""salmark protocols"""

import sys
from typing import Any

import click

import salmark
from salmark.cli import options as shared
from salmark.cli.commands import command, only
from salmark.cli.output import console, tell


@command(
    shared.MASKS,
    shared.FORMAT,
    shared.SELECTION,
    shared.BREAKDOWN,
    shared.FIXATIONS,
    only(shared.CHOICES, "--mask-threshold"),
    shared.COMPUTE,
)
@click.argument("maps", nargs=-1, required=True)
def protocols(maps: tuple[str, ...], output_format: str, **options: Any) -> None:
    """Show the same maps under every protocol, and the choice behind each gap.

    MAPS is a folder for each model, or NAME=folder. Paths may hold {model}, {dataset}, {clip} and {image}.

    \b
    salmark protocols maps/* --masks gt --measures max_f,adaptive_f
    """
    from salmark.report import gap_tables, text_formats

    gaps = salmark.compare_protocols(maps, **options)
    tell(gap_tables.notes_of(gaps))
    if output_format == "table":
        console().print(*gap_tables.terminal_parts(gaps), sep="\n")
    else:
        writers = {
            "json": lambda gaps: text_formats.as_json(gap_tables.json_document(gaps)),
            "csv": lambda gaps: text_formats.as_csv(gap_tables.side_by_side(gaps)),
            "markdown": gap_tables.as_markdown,
            "latex": gap_tables.as_latex,
        }
        sys.stdout.write(writers[output_format](gaps))
