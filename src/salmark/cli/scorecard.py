"""salmark scorecard"""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

import salmark
from salmark.cli import options as shared
from salmark.cli.commands import command, only, option, section
from salmark.cli.output import check_highlight, check_out, show

_SOURCES = section(
    "Inputs",
    option("--images", "DIR", "The photos, on which models are run, timed and attacked."),
    *only(shared.MASKS, "--masks"),
    option("--cards", "FILE", "A TOML file with a table of facts for each model."),
    option("--published", "TABLE", "Rank figures from papers, in place of models and truth."),
)
_RULES = section(
    "Points",
    option("--weights", "1,1,...|NAME=W,...", "Seven weights, or some by name, as in shape=2,speed=0."),
    option("--deviation", "rmse|spread", "σ is the RMSE against the truth (the default), or the spread of F."),
    option("--good-shape", "F", "The boundary F that earns two points. Default: 0.5.", type=float),
    option("--rough-shape", "F", "The boundary F that earns one point. Default: 0.25.", type=float),
    option(
        "--boundary-tolerance", "SHARE", "Contours match within this share of the diagonal. Default: 0.008.", type=float
    ),
    option("--retention", "SHARE", "The share of its F that a model must keep under attack. Default: 0.9.", type=float),
    option(
        "--consistency", "R", "How well an attacked map must correlate with the clean one. Default: 0.75.", type=float
    ),
    option("--real-time-ms", "MS", "The median time for an image that counts as real time. Default: 40.", type=float),
)
_ATTACKS = section(
    "Attacks and maps",
    option("--sample", "N", "How many images are attacked; 0 for none. Default: 50.", type=int),
    option("--export-attacks", "DIR", "Write the attacked images here, for a model that runs elsewhere."),
    option("--attacked", "NAME=DIR", "That model's maps of the attacked images. May be repeated.", multiple=True),
    option("--keep-maps", "DIR", "Keep the models' maps here, and reuse those of an earlier run."),
)


@command(
    _SOURCES,
    shared.FORMAT,
    shared.FOLDER,
    _RULES,
    _ATTACKS,
    shared.SELECTION,
    shared.FIXATIONS,
    shared.PROTOCOL,
    shared.CHOICES,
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
    salmark scorecard --published figures.csv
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
