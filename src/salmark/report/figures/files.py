"""A run's figures as files. A second process draws the curves, and starts before this one imports Matplotlib."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from salmark.core.dataset import ModelScores
from salmark.parallel.workers import run_aside
from salmark.report.scores.tables import featured
from salmark.runs.run import Run

if TYPE_CHECKING:
    from salmark.report.figures.standard import MoreFigures

FigureFiles = dict[tuple[str, str], bytes]
"""By the figure's name and the format."""

_SECONDS_A_PANEL, _SECONDS_A_LINE = 0.08, 0.005
_SECONDS_A_PDF = 0.15


@contextmanager
def drawing_files(
    run: Run,
    more: Callable[[], "MoreFigures"],
    highlight: str | None,
    formats: Sequence[str],
    workers: int | None,
) -> Iterator[Callable[[], FigureFiles]]:
    """Yield a function that returns the files. `more` gives the figures that not every run has."""
    datasets = [
        replace(item, models={name: ModelScores({}, found.curves) for name, found in item.models.items()}, plan=None)
        for item in featured(run)
    ]
    curves_alone = Run(run.task, run.protocol, [], run.models, datasets, [])
    kinds = max((len(found.curves) for item in datasets for found in item.models.values()), default=0)
    seconds = kinds * (_SECONDS_A_PDF + sum(_SECONDS_A_PANEL + _SECONDS_A_LINE * len(item.models) for item in datasets))
    # A notebook may have added a font for Chinese, of which another process would not know.
    loaded = sys.modules.get("matplotlib.font_manager")
    fonts = [font.fname for font in loaded.fontManager.ttflist] if loaded else []
    with run_aside(partial(_curve_files, curves_alone, highlight, formats, fonts), workers, seconds) as curve_files:
        from salmark.report.figures.canvas import Canvas
        from salmark.report.figures.standard import other_figures

        canvas = Canvas.of(run, highlight)

        def finish() -> FigureFiles:
            others = canvas.files(other_figures(run, canvas, more()), formats)
            return curve_files() | others

        yield finish


def _curve_files(run: Run, highlight: str | None, formats: Sequence[str], fonts: list[str]) -> FigureFiles:
    from salmark.report.figures.canvas import Canvas
    from salmark.report.figures.fonts import add_fonts
    from salmark.report.figures.standard import curve_figures

    add_fonts(fonts)
    # The calling process notes a missing font.
    with warnings.catch_warnings(action="ignore"):
        canvas = Canvas.of(run, highlight)
    return canvas.files(curve_figures(run, canvas), formats)
