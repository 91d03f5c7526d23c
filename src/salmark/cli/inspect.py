"""salmark inspect"""

import sys
from pathlib import Path
from typing import Any

import click

import salmark
from salmark import tasks
from salmark.api.options import Selection
from salmark.cli import options as shared
from salmark.cli.commands import command, derived, option, section
from salmark.cli.output import show
from salmark.report.escaping import printable


@command(
    shared.TRUTH,
    shared.FORMAT,
    section("Output", option("--out", "DIR", "Draw a contact sheet of a few images here.", type=Path)),
    derived("What is read", Selection, only=["list", "missing", "encoding"]),
    derived("What is read", shared.options.Groups, only=["trim_frames"]),
    shared.DOUBTS,
    shared.of_tasks("Files"),
    derived("Protocol", shared.options.Convention, tasks.Choices, only=["protocol", "mask_threshold"]),
    shared.COMPUTE,
)
@click.argument("maps", nargs=-1)
def inspect(output_format: str, maps: tuple[str, ...] = (), out: Path | None = None, **options: Any) -> None:
    """Show how each input is paired and read, without scores.

    The status is 2 if an evaluation of these inputs would stop.

    \b
    salmark inspect maps/* --masks gt --images photos --out look
    """
    found = salmark.inspect(maps, **options)
    show(found, output_format)
    for path in found.save(out) if out else ():
        print(f"Wrote {printable(str(path))}.", file=sys.stderr)
    sys.exit(2 if found.problems else 0)
