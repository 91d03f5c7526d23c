"""Figures with a row for each model and a panel for each data set and measure: means, and significance."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.report.figures.canvas import (
    BLUE,
    FONT_SIZE,
    GRID,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    VERMILION,
    Canvas,
    add_panel,
    add_text,
)
from salmark.report.scores.tables import heading_of, letters_of, shown_lead
from salmark.runs.run import Run

_MEASURES_ACROSS = 5
_GAP, _ABOVE = 0.2, 0.36
# They differ in lightness too, so they survive grey print.
_OUTCOMES = {"row beats column": BLUE, "column beats row": "#F5B971", "no significant difference": "#EEEEEE"}


class _Panel(NamedTuple):
    title: str
    dataset: Dataset
    measure: Measure


class _Strip(NamedTuple):
    """Panels side by side, which share the models' names."""

    title: str
    panels: list[_Panel]


class _Shape(NamedTuple):
    """Of a panel, in inches."""

    width: float
    height: float
    below: float


def means_figures(canvas: Canvas, run: Run, datasets: Sequence[Dataset]) -> Iterator[Figure]:
    """Each figure with its 95% interval."""
    labels = [canvas.label(model) for model in run.models]
    across = min(_MEASURES_ACROSS, len(run.shown))
    width = min(2.2, (PAGE_WIDTH - canvas.width_of(labels) - 0.15) / across - _GAP)
    shape = _Shape(width, len(labels) * (0.16 if len(labels) <= 8 else 0.105), 0.2)
    yield from _pages(canvas, _strips(run, datasets, across), labels, shape, _draw_means, footer=0.02)


def significance_figures(canvas: Canvas, run: Run, datasets: Sequence[Dataset]) -> Iterator[Figure]:
    """Who beats whom. Columns bear the models' letters. If all measures would fill pages, one stands for them."""
    letters = letters_of(run.models)
    labels = [f"{canvas.label(model)}  {letter}" for model, letter in letters.items()]
    room = PAGE_WIDTH - canvas.width_of(labels) - 0.15
    across = max(1, min(_MEASURES_ACROSS, int(room / (0.085 * len(labels) + _GAP))))
    side = min(0.22 * len(labels), room / across - _GAP)
    shape = _Shape(max(side, 0.6), side, 0.14)

    def draw(canvas: Canvas, axes: Axes, dataset: Dataset, measure: Measure) -> None:
        _draw_matrix(axes, run, dataset, measure, side)

    contested = [dataset for dataset in datasets if len(dataset.models) > 1]
    strips = _strips(run, contested, across)
    if len(strips) * (side + _ABOVE + shape.below) > 2 * PAGE_HEIGHT:
        lead = shown_lead(run)
        strips = _split(heading_of(lead), [_Panel(dataset.name, dataset, lead) for dataset in contested], across)
    for figure in _pages(canvas, strips, labels, shape, draw, footer=0.25, least_width=4.4):
        handles = [Patch(color=colour, label=outcome) for outcome, colour in _OUTCOMES.items()]
        figure.legend(handles=handles, loc="lower center", ncols=3, handlelength=1, columnspacing=1.2)
        yield figure


def _strips(run: Run, datasets: Sequence[Dataset], across: int) -> list[_Strip]:
    measures = [run.measure(name) for name in run.shown]
    return [
        strip
        for dataset in datasets
        for strip in _split(dataset.name, [_Panel(heading_of(item), dataset, item) for item in measures], across)
    ]


def _split(title: str, panels: list[_Panel], across: int) -> list[_Strip]:
    return [_Strip(title, panels[start : start + across]) for start in range(0, len(panels), across)]


def _pages(
    canvas: Canvas,
    strips: list[_Strip],
    labels: list[str],
    shape: _Shape,
    draw: Callable[[Canvas, Axes, Dataset, Measure], None],
    *,
    footer: float,
    least_width: float = 2.5,
) -> Iterator[Figure]:
    left = canvas.width_of(labels) + 0.15
    pitch = _ABOVE + shape.height + shape.below
    step = max(1, int((PAGE_HEIGHT - footer) / pitch))
    size = min(FONT_SIZE, 72 * shape.height / len(labels))
    for start in range(0, len(strips), step):
        page = strips[start : start + step]
        width = left + len(strips[0].panels) * (shape.width + _GAP)
        figure = Figure((max(width, least_width), len(page) * pitch + footer))
        for place, strip in enumerate(page):
            top = place * pitch + _ABOVE
            add_text(figure, 0.05, top - 0.25, canvas.label(strip.title), fontsize=FONT_SIZE + 1.5)
            for row, (model, label) in enumerate(zip(canvas.models, labels, strict=True)):
                colour = VERMILION if model == canvas.highlight else "black"
                middle = top + (row + 0.5) * shape.height / len(labels)
                add_text(figure, left - 0.07, middle, label, horizontalalignment="right", fontsize=size, color=colour)
            for column, (title, dataset, measure) in enumerate(strip.panels):
                axes = add_panel(figure, left + column * (shape.width + _GAP), top, shape.width, shape.height)
                axes.set_title(canvas.label(title), fontsize=FONT_SIZE, pad=3)
                axes.set_ylim(len(labels) - 0.5, -0.5)
                axes.yaxis.set_visible(False)
                draw(canvas, axes, dataset, measure)
        yield figure


def _draw_means(canvas: Canvas, axes: Axes, dataset: Dataset, measure: Measure) -> None:
    estimates = {model: dataset.estimate(model, measure.name) for model in dataset.having(measure.name)}
    rows = np.array([canvas.models.index(model) for model in estimates])
    figures = [(found.value, found.ci_low, found.ci_high) for found in estimates.values()]
    values, lows, highs = np.array(figures, float).reshape(-1, 3).T
    colours = [VERMILION if model == canvas.highlight else BLUE for model in estimates]
    guides = [[(0, row), (1, row)] for row in range(len(canvas.models))]
    axes.add_collection(
        LineCollection(guides, colors=GRID, linewidths=0.4, transform=axes.get_yaxis_transform(), zorder=0),
        autolim=False,
    )
    if estimates:
        axes.hlines(rows, lows, highs, colors=colours, linewidth=1)
        axes.scatter(values, rows, s=[20 if colour == VERMILION else 9 for colour in colours], c=colours, linewidths=0)
    axes.spines["left"].set_visible(False)
    axes.margins(x=0.08)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


def _draw_matrix(axes: Axes, run: Run, dataset: Dataset, measure: Measure, side: float) -> None:
    wins, loses, ties = _OUTCOMES.values()
    squares, colours = [], []
    corners = 0.45 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    for test in run.comparisons(dataset, measure):
        if test.p is not None:
            for row, column in ((test.a, test.b), (test.b, test.a)):
                squares.append(corners + np.array((run.models.index(column), run.models.index(row))))
                colours.append({row: wins, column: loses, None: ties}[test.winner])
    for colour in _OUTCOMES.values():
        chosen = [square for square, its_colour in zip(squares, colours, strict=True) if its_colour == colour]
        axes.add_collection(PolyCollection(chosen, facecolors=colour, linewidths=0), autolim=False)
    count = len(run.models)
    axes.set(xlim=(-0.5, count - 0.5), aspect="equal")
    axes.set_axis_off()
    letters = letters_of(run.models).values()
    size = min(FONT_SIZE, 72 * side / count / (0.7 * max(map(len, letters))))
    for place, letter in enumerate(letters):
        axes.text(place, count - 0.5 + 0.1 * count / side, letter, horizontalalignment="center", fontsize=size)
