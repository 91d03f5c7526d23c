"""salmark scorecard"""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

import salmark
from salmark.api.options import Awards, Facts, Trials
from salmark.cli import options as shared
from salmark.cli.commands import command, derived
from salmark.cli.output import check_highlight, check_out, show


@command(
    shared.TRUTH,
    derived("Models", Facts),
    shared.FORMAT,
    shared.FOLDER,
    derived("Points", Awards),
    derived("Attacks and maps", Trials),
    shared.SELECTION,
    shared.DOUBTS,
    shared.of_tasks("Files"),
    shared.PROTOCOL,
    shared.TESTS,
    shared.COMPUTE,
)
@click.argument("models", nargs=-1)
def scorecard(
    output_format: str,
    models: Sequence[str] = (),
    out: Path | None = None,
    highlight: str | None = None,
    **options: Any,
) -> None:
    """Time, score and attack models, and rank them on seven criteria.

    A model is a built-in name, package.module:function, an .onnx file or a folder of maps. NAME= renames it.

    \b
    salmark scorecard it gbvs rc mylab.net:predict --images photos --masks gt --out run
    salmark scorecard sr maps/DSS --images photos --fixations gaze.csv --sigma 24 --cards cards.toml
    salmark scorecard --published papers.csv
    """
    check_scorecard_out(out, highlight, models, options)
    # What a user's model prints must not end up in the JSON.
    with redirect_stdout(sys.stderr):
        if models:
            check_highlight(highlight, lambda: _names(models))
        found = salmark.scorecard(models, **options)
    show(found, output_format, out, highlight)


def _names(models: Sequence[str]) -> list[str]:
    from salmark.ranking.entries import resolve_entries

    return [entry.name for entry in resolve_entries([(None, model) for model in models], [])]


def check_scorecard_out(
    out: Path | None, highlight: str | None, models: Sequence[str], options: dict[str, Any]
) -> None:
    from salmark.models.built_in import built_in_models

    check_out(out, highlight, [model for model in models if model.lower() not in built_in_models()], options)
    if out is not None:
        from salmark.report.destination import EVERY_FILE, check_destination

        check_destination(out.expanduser(), coming=EVERY_FILE)
