"""salmark scorecard"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import salmark
from salmark.cli import options as shared
from salmark.cli.options import Format, FormatOption, HighlightOption, OutOption, given, option, takes
from salmark.cli.output import check_out, show

_SOURCES: shared.Group = {
    "images": option(str, "DIR", "The photos, on which models are run, timed and attacked."),
    "masks": shared.MASKS["masks"],
    "cards": option(str, "FILE", "A TOML file with a table of facts for each model."),
    "published": option(str, "TABLE", "Rank figures from papers, in place of models and truth."),
}
_RULES: shared.Group = {
    "weights": option(str, "1,1,...|NAME=W,...", "Seven weights, or some by name, as in shape=2,speed=0."),
    "deviation": option(str, "rmse|spread", "σ is the RMSE against the truth (the default), or the spread of F."),
    "good_shape": option(float, "F", "The boundary F that earns two points. Default: 0.5."),
    "rough_shape": option(float, "F", "The boundary F that earns one point. Default: 0.25."),
    "boundary_tolerance": option(float, "SHARE", "Contours match within this share of the diagonal. Default: 0.008."),
    "retention": option(float, "SHARE", "The share of its F that a model must keep under attack. Default: 0.9."),
    "real_time_ms": option(float, "MS", "The median time for an image that counts as real time. Default: 40."),
}
_ATTACKS: shared.Group = {
    "sample": option(int, "N", "How many images are attacked; 0 for none. Default: 50."),
    "export_attacks": option(str, "DIR", "Write the attacked images here, for a model that runs elsewhere."),
    "attacked": option(list[str], "NAME=DIR", "That model's maps of the attacked images. May be repeated."),
    "keep_maps": option(str, "DIR", "Keep the models' maps here, and reuse those of an earlier run."),
}


@takes(
    _SOURCES,
    shared.FIXATIONS,
    _RULES,
    _ATTACKS,
    shared.SELECTION,
    shared.PROTOCOL,
    shared.CHOICES,
    shared.TESTS,
    shared.COMPUTE,
)
def scorecard(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="MODEL...",
            help="A built-in name, package.module:function, an .onnx file or a folder of maps. NAME= renames it.",
            show_default=False,
        ),
    ] = None,
    output_format: FormatOption = Format.table,
    out: OutOption = None,
    highlight: HighlightOption = None,
    **options: Any,
) -> None:
    """Time, score and attack models, and rank them on seven criteria.

    \b
    salmark scorecard it gbvs rc mylab.net:predict --images photos --masks gt --out run
    salmark scorecard sr maps/DSS --images photos --fixations gaze.csv --sigma 24 --cards cards.toml
    salmark scorecard --published figures.csv
    """
    check_scorecard_out(out, highlight, models or [], options)
    # What a user's model prints must not end up in the JSON.
    with redirect_stdout(sys.stderr):
        found = salmark.scorecard(models or [], **given(options))
    show(found, output_format, out, highlight)


def check_scorecard_out(out: Path | None, highlight: str | None, models: list[str], options: dict[str, Any]) -> None:
    from salmark.models.built_in import built_in_models

    check_out(out, highlight, [model for model in models if model.lower() not in built_in_models()], options)
    if out is not None:
        from salmark.report.destination import check_destination
        from salmark.report.scorecard.folder import FIGURES, FILES

        check_destination(out.expanduser(), files=FILES, figures=FIGURES)
