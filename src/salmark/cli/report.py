"""salmark report"""

from pathlib import Path
from typing import Any

import click

import salmark
from salmark.cli import options as shared
from salmark.cli.commands import command, option, section
from salmark.cli.output import check_highlight, check_out, show

_VIEW = section(
    "Tables and tests",
    option("--measures", "A,B,C", "The stored measures or sets that tables and figures show."),
    option("--test", "t|wilcoxon|permutation", "The paired test between models. Default: the first run's."),
    option(
        "--alpha", "LEVEL", "The significance level, after Holm's correction. Default: the first run's.", type=float
    ),
)


@command(shared.FORMAT, shared.FOLDER, _VIEW)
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
