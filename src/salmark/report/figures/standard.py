"""A run's figures."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain

from matplotlib.figure import Figure

from salmark.report.figures.canvas import Canvas
from salmark.report.figures.comparisons import means_figures, significance_figures
from salmark.report.figures.curves import KINDS, curve_figure
from salmark.report.scores.tables import featured
from salmark.runs.run import Run

Named = Iterator[tuple[str, Figure]]
"""What outgrows a page goes on in means-2, means-3 and so on."""
MoreFigures = Mapping[str, Callable[[Canvas], Figure]]

_CURVE_PANELS = 12


def all_figures(run: Run, more: MoreFigures, highlight: str | None) -> dict[str, Figure]:
    canvas = Canvas.of(run, highlight)
    with canvas.styled():
        return dict(chain(curve_figures(run, canvas), other_figures(run, canvas, more)))


def curve_figures(run: Run, canvas: Canvas) -> Named:
    datasets = featured(run)
    shares = [datasets[start : start + _CURVE_PANELS] for start in range(0, len(datasets), _CURVE_PANELS)]
    for name, kind in KINDS.items():
        yield from _numbered(name, filter(None, (curve_figure(canvas, share, kind) for share in shares)))


def other_figures(run: Run, canvas: Canvas, more: MoreFigures) -> Named:
    if run.datasets:
        yield from _numbered("means", means_figures(canvas, run, featured(run)))
        yield from _numbered("significance", significance_figures(canvas, run, featured(run)))
    yield from ((name, draw(canvas)) for name, draw in more.items())


def _numbered(name: str, pages: Iterator[Figure]) -> Named:
    for page, figure in enumerate(pages, 1):
        yield (name if page == 1 else f"{name}-{page}"), figure
