"""salmark view"""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

import salmark
from salmark.cli.commands import command, flag, option, section
from salmark.cli.output import tell


@command(
    section(
        "Options",
        option("--port", "N", "The port on 127.0.0.1. Default: any free one.", type=click.IntRange(0, 65535)),
        flag("--no-browser", "Only print the address."),
    )
)
@click.argument("run", type=Path)
def view(run: Path, **options: Any) -> None:
    """Open a run's report in a browser, with every image at full size.

    RUN is a folder that --out wrote. Its inputs must still be in place.
    """
    served = salmark.view(run, **options)
    tell(served.problems)
    port = urlsplit(served.url).port
    print(served.url, flush=True)
    print(
        f"From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS_MACHINE. Ctrl-C stops.", file=sys.stderr
    )
    served.wait()
