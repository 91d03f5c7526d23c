"""The list of commands."""

import click

from salmark.cli.demo import demo
from salmark.cli.evaluate import evaluate
from salmark.cli.gate import gate
from salmark.cli.grid import grid
from salmark.cli.inspect import inspect
from salmark.cli.measures import measures
from salmark.cli.models import models
from salmark.cli.predict import predict
from salmark.cli.protocols import protocols
from salmark.cli.report import report
from salmark.cli.scorecard import scorecard
from salmark.cli.view import view
from salmark.version import __version__


@click.group(
    commands=[demo, inspect, evaluate, report, view, grid, gate, protocols, predict, scorecard, measures, models],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog="Start with salmark demo. Each command has a --help of its own.",
)
@click.version_option(__version__, message="salmark %(version)s")
def app() -> None:
    """Score saliency models against masks, fixations, scanpaths, mattes or objects in video, and compare them."""
