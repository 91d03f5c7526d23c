"""salmark report"""

from pathlib import Path
from typing import Annotated, Any

import typer

import salmark
from salmark.cli import options as shared
from salmark.cli.options import Format, FormatOption, HighlightOption, OutOption, given, option, takes
from salmark.cli.output import check_out, show

_VIEW: shared.Group = {
    "measures": option(str, "A,B,C", "The stored measures or sets that tables and figures show."),
    "test": option(str, "t|wilcoxon|permutation", "The paired test between models. Default: the first run's."),
    "alpha": option(float, "LEVEL", "The significance level, after Holm's correction. Default: the first run's."),
}


@takes(_VIEW)
def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders that --out wrote.", show_default=False)],
    output_format: FormatOption = Format.table,
    out: OutOption = None,
    highlight: HighlightOption = None,
    **options: Any,
) -> None:
    """Merge saved runs, test their models against each other and render them again, without their maps.

    \b
    salmark report run --format latex
    salmark report baselines ours --out all --highlight ours
    """
    check_out(out, highlight)
    show(salmark.merge(*runs, **given(options)), output_format, out, highlight)
