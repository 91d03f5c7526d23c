"""salmark gate"""

import sys
from pathlib import Path
from typing import Any

import click

import salmark
from salmark.api.options import GateOptions
from salmark.cli import options as shared
from salmark.cli.commands import command, derived, option, section
from salmark.cli.output import show


@command(
    section(
        "Test",
        option("--model", "NEW", "The model to test.", required=True),
        option("--against", "OLD", "The model that it must match.", required=True),
        option(
            "--margin",
            "MEASURE=LOSS,...",
            "The largest loss that does not matter, in the measure's unit.",
            required=True,
        ),
    ),
    derived("Test", GateOptions),
    shared.FORMAT,
)
@click.argument("runs", nargs=-1, required=True, type=Path)
def gate(runs: tuple[Path, ...], output_format: str, **options: Any) -> None:
    """Test that a model is no worse than another, for continuous integration.

    RUNS are folders that salmark evaluate --out wrote. NEW and OLD are the names of two models in them.
    The status is 0 if that is shown for every margin on every data set, 1 if not, and 2 for bad input.

    \b
    salmark gate run --model new --against old --margin mae=0.002,max_f=0.005
    """
    found = salmark.gate(*runs, **options)
    show(found, output_format)
    sys.exit(0 if found.passed else 1)
