"""A run's figures, as objects and as files."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain

from matplotlib.figure import Figure

from salmark.core.dataset import ModelScores
from salmark.parallel.workers import Compute, run_chunks
from salmark.report.figures.canvas import Canvas, saved
from salmark.report.figures.comparisons import means_figures, significance_figures
from salmark.report.figures.curves import KINDS, curve_figure
from salmark.report.scores.tables import featured
from salmark.runs.run import Run

Named = Iterator[tuple[str, Figure]]
"""What outgrows a page goes on in means-2, means-3 and so on."""
FigureFiles = dict[tuple[str, str], bytes]
"""By the figure's name and the format."""
MoreFigures = Mapping[str, Callable[[Canvas], Figure]]

_CURVE_PANELS = 12
_SECONDS_A_LINE = 0.02


def all_figures(run: Run, more: MoreFigures, highlight: str | None) -> dict[str, Figure]:
    canvas = Canvas.of(run, highlight)
    with canvas.styled():
        return dict(chain(_curves(run, canvas, KINDS), _others(run, canvas, more)))


@contextmanager
def drawing_files(
    run: Run, more: MoreFigures, highlight: str | None, formats: Sequence[str], workers: int | None
) -> Iterator[Callable[[], FigureFiles]]:
    """Yield a function that returns the files. Meanwhile a second process draws most of a large run's curves."""
    canvas = Canvas.of(run, highlight)
    datasets = [
        replace(item, models={name: ModelScores({}, found.curves) for name, found in item.models.items()}, plan=None)
        for item in featured(run)
    ]
    curves_alone = Run(run.task, run.protocol, [], run.models, datasets, [])
    kinds = list(KINDS)
    chunks = [(curves_alone, highlight, share, formats) for share in (kinds[:-1], kinds[-1:])]
    seconds = _SECONDS_A_LINE * sum(len(dataset.models) for dataset in datasets)
    with closing(
        run_chunks(_curve_files, chunks, Compute(workers if workers == 1 else None), seconds=seconds, memory=0)
    ) as parts:
        _, first = next(parts)

        def finish() -> FigureFiles:
            files = first | _files(canvas, _others(run, canvas, more), formats)
            for _, part in parts:
                files |= part
            return files

        yield finish


def _curve_files(chunk: tuple[Run, str | None, list[str], Sequence[str]]) -> FigureFiles:
    run, highlight, kinds, formats = chunk
    # A missing font has been noted already.
    with warnings.catch_warnings(action="ignore"):
        canvas = Canvas.of(run, highlight)
    return _files(canvas, _curves(run, canvas, kinds), formats)


def _files(canvas: Canvas, figures: Named, formats: Sequence[str]) -> FigureFiles:
    with canvas.styled():
        return {(name, suffix): saved(figure, suffix) for name, figure in figures for suffix in formats}


def _curves(run: Run, canvas: Canvas, kinds: Iterable[str]) -> Named:
    datasets = featured(run)
    shares = [datasets[start : start + _CURVE_PANELS] for start in range(0, len(datasets), _CURVE_PANELS)]
    for name in kinds:
        yield from _numbered(name, filter(None, [curve_figure(canvas, share, KINDS[name]) for share in shares]))


def _others(run: Run, canvas: Canvas, more: MoreFigures) -> Named:
    if run.datasets:
        yield from _numbered("means", means_figures(canvas, run, featured(run)))
        yield from _numbered("significance", significance_figures(canvas, run, featured(run)))
    yield from ((name, draw(canvas)) for name, draw in more.items())


def _numbered(name: str, pages: Iterator[Figure]) -> Named:
    for page, figure in enumerate(pages, 1):
        yield (name if page == 1 else f"{name}-{page}"), figure
