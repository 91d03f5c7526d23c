"""salmark measures"""

import sys

from salmark.cli.commands import command, flag, section
from salmark.cli.output import print_blocks


@command(section("Options", flag("--markdown", "Print the manual's page, with sources and blind spots.")))
def measures(markdown: bool = False) -> None:
    """List the measures and the named sets."""
    from salmark.report import measure_list

    if markdown:
        sys.stdout.write(measure_list.manual_page())
    else:
        print_blocks(measure_list.blocks())
