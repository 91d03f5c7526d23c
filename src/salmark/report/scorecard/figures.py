"""The figures of the decision table and of robustness."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from salmark.ranking.attacks import ATTACKS
from salmark.ranking.decision import Decision, Span
from salmark.ranking.points import ROUNDING
from salmark.ranking.rules import CRITERIA
from salmark.report.figures.canvas import BLUE, FONT_SIZE, PAGE_WIDTH, VERMILION, Canvas, add_panel, add_text

# Okabe and Ito's colours, light and dark in turn so that neighbours differ in grey print too.
_COLOURS = ("#009E73", "#F0E442", BLUE, "#56B4E9", VERMILION, "#E69F00", "#CC79A7")
_UNKNOWN: dict[str, Any] = {"facecolor": "white", "edgecolor": "#888888", "hatch": "////", "linewidth": 0}
_ACROSS = 5
_AXES = {"retention": "% of the clean mean adaptive F", "consistency": "correlation with the clean map × 100"}


def decision_figure(decision: Decision, canvas: Canvas) -> Figure:
    """Each model's weighted points, stacked, and then what its unknown cells could add."""
    rows = decision.rows
    labels = [canvas.label(row.model) for row in rows]
    left, height = canvas.width_of(labels) + 0.2, 0.22 * len(rows)
    figure = Figure((PAGE_WIDTH, height + 0.75))
    axes = add_panel(figure, left, 0.35, PAGE_WIDTH - left - 0.15, height)
    spans = np.array([[cell.points or Span(0, 0) for cell in row.cells.values()] for row in rows], float)
    least, most = spans.transpose(2, 1, 0) * np.array(decision.rules.weights)[:, None]
    places, totals = np.arange(len(rows)), most.sum(axis=0)
    for points, start, colour in zip(least, least.cumsum(axis=0) - least, _COLOURS, strict=True):
        axes.barh(places, points, 0.75, start, color=colour, edgecolor="white", linewidth=0.4)
        for place in np.flatnonzero(points > 0.015 * totals.max()).tolist():
            ink = "white" if colour in (BLUE, VERMILION, _COLOURS[0]) else "black"
            middle = start[place] + points[place] / 2
            axes.text(middle, place, f"{points[place]:g}", ha="center", va="center", color=ink, size=FONT_SIZE - 1)
    axes.barh(places, (most - least).sum(axis=0), 0.75, least.sum(axis=0), **_UNKNOWN)
    for place, row in enumerate(rows):
        axes.text(totals[place], place, f"  {row.total or ''}", va="center")
    axes.set(xlim=(0, 1.12 * totals.max() or 1), ylim=(len(rows) - 0.5, -0.5), xlabel="points")
    axes.set_yticks(places, labels)
    for label, row in zip(axes.get_yticklabels(), rows, strict=True):
        label.set_color(VERMILION if row.model == canvas.highlight else "black")
    handles = [Patch(color=colour, label=name) for name, colour in zip(CRITERIA, _COLOURS, strict=True)]
    handles += [Patch(label="unknown", **_UNKNOWN)] * bool((most > least).any())
    figure.legend(handles=handles, loc="upper center", ncols=len(handles), handlelength=1, columnspacing=1.2)
    return figure


def attack_figure(name: str, decision: Decision, canvas: Canvas) -> Figure:
    """A panel for each attack, with each model's "retention" or "consistency", its interval and the cut-off."""
    rows = [row for row in decision.rows if row.resistances]
    scores = [{key: getattr(found, name) for key, found in row.resistances.items()} for row in rows]
    labels = [canvas.label(row.model) for row in rows]
    left, height = canvas.width_of(labels) + 0.15, max(0.3, 0.13 * len(rows))
    width, pitch = (PAGE_WIDTH - left) / _ACROSS, height + 0.45
    figure = Figure((PAGE_WIDTH, pitch * -(-len(ATTACKS) // _ACROSS) + 0.2))
    cut_off = getattr(decision.rules, name)
    values = [found.value for by_attack in scores for found in by_attack.values() if found]
    limits = (100 * min(*values, cut_off) - 8, 100 * min(max(*values, 1), 2) + 8)
    for index, key in enumerate(ATTACKS):
        top = 0.22 + index // _ACROSS * pitch
        axes = add_panel(figure, left + index % _ACROSS * width, top, width - 0.15, height)
        axes.axvline(100 * cut_off, color="#888888", linewidth=0.6, linestyle="--")
        for place, row in enumerate(rows):
            if index % _ACROSS == 0:
                ink = VERMILION if row.model == canvas.highlight else "black"
                add_text(
                    figure, left - 0.07, top + (place + 0.5) * height / len(rows), labels[place], ha="right", c=ink
                )
            if found := scores[place].get(key):
                colour, marker = (VERMILION, "x") if found.value < cut_off - ROUNDING else (BLUE, "o")
                if found.ci_low is not None and found.ci_high is not None:
                    axes.plot([100 * found.ci_low, 100 * found.ci_high], [place, place], color=colour, linewidth=0.9)
                shown = min(100 * found.value, limits[1] - 4)
                axes.plot(shown, place, ">" if shown < 100 * found.value else marker, color=colour, markersize=3)
        axes.set_title(key.replace("_", " "), fontsize=FONT_SIZE, pad=3)
        axes.set(xlim=limits, ylim=(len(rows) - 0.5, -0.5), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    add_text(figure, PAGE_WIDTH / 2, figure.get_figheight() - 0.1, _AXES[name], ha="center")
    return figure
