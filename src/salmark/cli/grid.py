"""salmark grid"""

import warnings
from pathlib import Path
from typing import Any

import click

import salmark
from salmark.api.options import GridOptions
from salmark.cli.commands import command, derived, option, section
from salmark.cli.output import tell
from salmark.report.escaping import printable


@command(
    section("Figure", option("--out", "FILE", "A .pdf, .svg or .png file.", required=True)),
    derived("Figure", GridOptions),
)
@click.argument("run", type=Path)
def grid(run: Path, out: str, **options: Any) -> None:
    """Draw a paper's figure: rows of images under columns of photo, truth and each model.

    RUN is a folder that --out wrote. Its inputs must still be in place.

    \b
    salmark grid run --out figure.pdf --rule disagreement --scores
    salmark grid run --out figure.pdf --pick 0001,0042 --models ours,DSS
    """
    with warnings.catch_warnings(record=True) as caught:
        figure = salmark.grid(run, out=out, **options)
    tell(dict.fromkeys(str(warning.message) for warning in caught))
    print(printable(f"Wrote {out}. {figure.get_label()}"))
