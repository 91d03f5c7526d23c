"""The list of commands."""

from typing import Annotated

import typer

from salmark.cli.demo import demo
from salmark.cli.evaluate import evaluate
from salmark.cli.measures import measures
from salmark.cli.models import models
from salmark.cli.predict import predict
from salmark.cli.protocols import protocols
from salmark.cli.report import report
from salmark.cli.scorecard import scorecard
from salmark.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"salmark {__version__}")
        raise typer.Exit


@app.callback()
def _salmark(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Score saliency models against object masks or eye fixations, test the differences, and rank the models."""


for command in (demo, evaluate, protocols, predict, scorecard, report, measures, models):
    app.command()(command)
