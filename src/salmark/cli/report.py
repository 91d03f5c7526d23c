"""salmark report"""

from pathlib import Path
from typing import Any

import click

import salmark
from salmark.api.options import Merging
from salmark.cli import options as shared
from salmark.cli.commands import command, derived
from salmark.cli.output import check_highlight, check_out, show


@command(shared.FORMAT, shared.FOLDER, derived("Tables and tests", Merging), shared.PAPER)
@click.argument("runs", nargs=-1, required=True, type=Path)
def report(
    runs: tuple[Path, ...], output_format: str, out: Path | None = None, highlight: str | None = None, **options: Any
) -> None:
    """Merge saved runs, test their models against each other and render them again, without their maps.

    RUNS are folders that --out wrote.

    \b
    salmark report run --format latex
    salmark report baselines ours --out all --highlight ours
    """
    check_out(out, highlight)
    merged = salmark.merge(*runs, **options)
    check_highlight(highlight, lambda: merged.models)
    show(merged, output_format, out, highlight)
