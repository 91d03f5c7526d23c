"""Figures with a bar for each model: its overall rank, and its kinds of error."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from salmark.report.blocks import as_percent
from salmark.report.figures.canvas import (
    BLUE,
    COLUMN_WIDTH,
    FONT_SIZE,
    PAGE_WIDTH,
    VERMILION,
    Canvas,
    add_panel,
    add_text,
)
from salmark.report.scores.findings import kinds_of_error
from salmark.report.scores.tables import featured
from salmark.runs.overall import Overall
from salmark.runs.run import Run

# False positives are orange and misses blue, as in the pictures of errors. The graver kinds are darker.
_COLOURS = ("#FBD7A8", "#F0A04B", "#B85C00", "#BFE0F2", "#56A8D9", "#00507D")
_MOST_PANELS = 12


def overall_figure(overall: Overall, canvas: Canvas) -> Figure:
    labels = [canvas.label(model) for model in overall.ranks]
    left, height = canvas.width_of(labels) + 0.15, len(labels) * (0.2 if len(labels) <= 8 else 0.13)
    width = max(COLUMN_WIDTH, left + 2.4)
    figure = Figure((width, height + 0.6))
    axes = add_panel(figure, left, 0.22, width - left - 0.5, height)
    means, lows, highs, firsts = np.array(list(overall.ranks.values())).T
    colours, rows = (
        [VERMILION if model == canvas.highlight else BLUE for model in overall.ranks],
        np.arange(len(labels)),
    )
    axes.hlines(rows, lows, highs, colors=colours, linewidth=1)
    axes.scatter(means, rows, s=12, c=colours, linewidths=0)
    axes.set(xlim=(0.8, len(labels) + 0.2), ylim=(len(labels) - 0.5, -0.5), xlabel="mean rank, with its 95% interval")
    axes.set_yticks(rows, labels)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.grid(axis="y")
    for row, text in enumerate(["first", *map(as_percent, firsts)]):
        add_text(figure, width - 0.05, 0.22 + (row - 0.5) * height / len(labels), text, ha="right")
    return figure


def errors_figure(run: Run, canvas: Canvas) -> Figure:
    """A panel for each data set, in which each model's kinds of error stack up to 1 − IoU."""
    measures, datasets, labels = (
        kinds_of_error(run),
        featured(run)[:_MOST_PANELS],
        [canvas.label(model) for model in run.rivals],
    )
    left, height, across = (
        canvas.width_of(labels) + 0.15,
        len(labels) * (0.2 if len(labels) <= 8 else 0.12),
        min(3, len(datasets)),
    )
    width, pitch = (PAGE_WIDTH - left) / across, height + 0.6
    figure = Figure((PAGE_WIDTH, 0.25 + pitch * -(-len(datasets) // across)))
    for place, dataset in enumerate(datasets):
        axes = add_panel(figure, left + place % across * width, 0.45 + place // across * pitch, width - 0.2, height)
        shares = np.nan_to_num(
            [
                [
                    dataset.models[model].scores[item.name].value if model in dataset.having(item.name) else 0
                    for model in run.rivals
                ]
                for item in measures
            ]
        )
        for part, start, colour in zip(shares, shares.cumsum(axis=0) - shares, _COLOURS, strict=True):
            axes.barh(range(len(labels)), part, 0.75, start, color=colour, edgecolor="white", linewidth=0.3)
        axes.set_title(canvas.label(dataset.name), fontsize=FONT_SIZE)
        axes.set(ylim=(len(labels) - 0.5, -0.5), xlim=(0, 1.05 * shares.sum(axis=0).max() or 1), xlabel="1 − IoU")
        axes.set_yticks(range(len(labels)), labels if place % across == 0 else [""] * len(labels))
        for label, model in zip(axes.get_yticklabels(), run.rivals, strict=False):
            label.set_color(VERMILION if model == canvas.highlight else "black")
    handles = [Patch(color=colour, label=item.label) for item, colour in zip(measures, _COLOURS, strict=True)]
    figure.legend(handles=handles, loc="upper center", ncols=len(handles), handlelength=1, columnspacing=1.2)
    return figure
