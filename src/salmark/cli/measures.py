"""salmark measures"""

import sys
from typing import Annotated

import typer

from salmark.cli.output import console


def measures(
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the manual's page, with sources and blind spots.")
    ] = False,
) -> None:
    """List the measures and the named sets."""
    from salmark.report import measure_list

    if markdown:
        sys.stdout.write(measure_list.manual_page())
    else:
        console().print(*measure_list.tables(), sep="\n")
