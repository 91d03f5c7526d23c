"""PR, ROC, F and E curves, with a panel for each data set."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from salmark.core.dataset import Dataset
from salmark.report.figures.canvas import COLUMN_WIDTH, PAGE_WIDTH, Canvas, add_panel

Curves = Mapping[str, np.ndarray]
Points = tuple[np.ndarray, np.ndarray]

_MARKERS_ON_A_LINE = 4


class Kind(NamedTuple):
    x_label: str
    y_label: str
    points: Callable[[Curves], Points]
    """Raises KeyError if the model lacks the curves."""


def _precision_recall(curves: Curves) -> Points:
    # Where nothing is selected precision has no value, and only counts as 0.
    is_selected = (curves["recall"] > 0) | (curves["precision"] > 0)
    return curves["recall"][is_selected], curves["precision"][is_selected]


def _roc(curves: Curves) -> Points:
    if "roc" in curves:
        return np.append(0, np.linspace(0, 1, len(curves["roc"]))), np.append(0, curves["roc"])
    return np.append(curves["fpr"], 0), np.append(curves["recall"], 0)


KINDS = {
    "pr": Kind("Recall", "Precision", _precision_recall),
    "roc": Kind("False positive rate", "True positive rate", _roc),
    "f": Kind("Threshold", "F-measure", lambda curves: (np.arange(256), curves["f"])),
    "e": Kind("Threshold", "E-measure", lambda curves: (np.arange(256), curves["e"])),
}


def curve_figure(canvas: Canvas, datasets: Sequence[Dataset], kind: Kind) -> Figure | None:
    panels = {dataset.name: lines for dataset in datasets if (lines := dict(_lines(dataset, kind)))}
    if not panels:
        return None
    models = [model for model in canvas.models if any(model in lines for lines in panels.values())]
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    width = COLUMN_WIDTH if columns == 1 else PAGE_WIDTH
    cell_width, cell_height = width / columns, 2.1 if columns == 3 else 2.7
    rows = -(-len(panels) // columns)
    legend_columns, legend_height = canvas.legend_size(models, width)
    figure = Figure((width, rows * cell_height + legend_height))
    for index, (name, lines) in enumerate(panels.items()):
        row, column = divmod(index, columns)
        axes = add_panel(
            figure,
            column * cell_width + 0.48,
            legend_height + row * cell_height + 0.22,
            cell_width - 0.6,
            cell_height - 0.58,
        )
        axes.set(title=canvas.label(name), xlabel=kind.x_label, ylabel=kind.y_label)
        _draw(canvas, axes, lines, 8 if columns < 3 else 6)
    canvas.add_legend(figure, models, loc="upper center", ncols=legend_columns)
    return figure


def _lines(dataset: Dataset, kind: Kind) -> Iterator[tuple[str, Points]]:
    for model, found in dataset.models.items():
        try:
            x, y = kind.points(found.curves)
        except KeyError:
            continue
        is_defined = ~np.isnan(x + y)
        if is_defined.sum() > (kind.points is _roc):
            yield model, (x[is_defined], y[is_defined])


def _draw(canvas: Canvas, axes: Axes, lines: dict[str, Points], most_steps: int) -> None:
    extents = [np.ptp(np.concatenate(values)) or 1 for values in zip(*lines.values(), strict=True)]
    for index, (model, (x, y)) in enumerate(lines.items()):
        # Markers are spread by length along the line, and staggered so that those of close lines stay apart.
        along = np.append(0, np.hypot(np.diff(x) / extents[0], np.diff(y) / extents[1]).cumsum())
        wanted = (np.arange(_MARKERS_ON_A_LINE) + (index + 0.5) / len(lines)) / _MARKERS_ON_A_LINE * along[-1]
        marked = np.unique(np.searchsorted(along, wanted)).tolist()
        axes.plot(x, y, markevery=marked, label=canvas.label(model), **canvas.line_style(model))
    axes.margins(0.02, 0.04)
    axes.grid(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(most_steps if axis is axes.yaxis else 6, steps=[1, 2, 5, 10]))
