"""The figures that every run has."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from salmark.evaluation.run import Run
from salmark.report.figures.canvas import Canvas
from salmark.report.figures.comparisons import means_figures, significance_figures
from salmark.report.figures.curves import KINDS, curve_figure
from salmark.report.grid import featured

_CURVE_PANELS = 12


def standard_figures(run: Run, canvas: Canvas) -> Iterator[tuple[str, Figure]]:
    """By name. What outgrows a page goes on in means-2, means-3 and so on."""
    datasets = featured(run)
    shares = [datasets[start : start + _CURVE_PANELS] for start in range(0, len(datasets), _CURVE_PANELS)]
    for name, kind in KINDS.items():
        yield from _numbered(name, filter(None, [curve_figure(canvas, share, kind) for share in shares]))
    yield from _numbered("means", means_figures(canvas, run, datasets))
    yield from _numbered("significance", significance_figures(canvas, run, datasets))


def _numbered(name: str, pages: Iterator[Figure]) -> Iterator[tuple[str, Figure]]:
    for page, figure in enumerate(pages, 1):
        yield (name if page == 1 else f"{name}-{page}"), figure
