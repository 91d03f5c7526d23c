"""A paper's table: data sets across, models down."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from salmark.core.measure import Measure
from salmark.report.escaping import for_latex
from salmark.report.grid import Grid, Score, abridged, describe_test, grid_of, heading_of, number
from salmark.runs.run import Run

PREAMBLE = r"""% Needs \usepackage{booktabs,graphicx}.
% Names in Chinese also need \usepackage{ctex} or \usepackage{xeCJK}, and XeLaTeX as the compiler.
"""

# In digits: at 8 points, about a page's width. What is wider or longer goes on below, or in another table.
_WIDTH = 125
_ROWS = 60
# With more models, letters beside every score would leave no room for a second data set.
_FEW_MODELS, _LETTERS_IN_A_LINE = 8, 9
# LaTeX fails when too many floats wait for a page.
_FLOATS_AT_ONCE = 12


class _Span(NamedTuple):
    """Neighbouring columns under one data set's name."""

    grid: Grid
    measures: list[Measure]


def as_latex(run: Run) -> str:
    grids = [grid_of(run, dataset) for dataset in run.datasets]
    tabulars = [_tabular(band) for band in _bands(grids)]
    step = max(1, _ROWS // (len(run.models) + (4 if len(run.models) <= _FEW_MODELS else 10)))
    tables = [
        table_float(tabulars[start : start + step], "Scores, continued." if start else _caption(run))
        + ("\\clearpage\n" if (start // step + 1) % _FLOATS_AT_ONCE == 0 else "")
        for start in range(0, len(tabulars), step)
    ]
    return PREAMBLE + "\n".join(tables)


def table_float(tabulars: list[str], caption: str) -> str:
    """Tabulars under one caption, all LaTeX already. They shrink together if the page is too small for them."""
    return "\n".join(
        [
            r"\begin{table*}[tp]",
            r"\centering",
            rf"\caption{{{caption}}}",
            r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}",
            r"\resizebox*{!}{\ifdim\totalheight>0.82\textheight 0.82\textheight\else\totalheight\fi}{%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            r"\begin{tabular}{@{}l@{}}",
            " \\\\ \\addlinespace[1em]\n".join(tabulars),
            r"\end{tabular}}}",
            r"\end{table*}",
            "",
        ]
    )


def _caption(run: Run) -> str:
    parts = [f"Scores under the {for_latex(run.protocol.name)} protocol."]
    if len(run.models) > 1:
        parts.append(r"The best is \textbf{bold} and the second \underline{underlined}.")
        where = "Superscripts" if len(run.models) <= _FEW_MODELS else "The letters below these two"
        parts.append(for_latex(f"{where} name the models that a score beats ({describe_test(run)})."))
    if any(model not in dataset.having(name) for dataset in run.datasets for model in run.models for name in run.shown):
        parts.append("A dash marks a missing result.")
    return " ".join([*parts, rf"{{\scriptsize Signature: {for_latex(run.signature.replace('|', ', '))}.}}"])


def _bands(grids: list[Grid]) -> Iterator[list[_Span]]:
    """As many data sets side by side as fit. One that is too wide alone is split between its measures."""
    room = _WIDTH - min(30, 4 + max(map(len, grids[0].letters)))
    band: list[_Span] = []
    used = 0.0
    for grid in grids:
        widths = [_width(grid, measure) for measure in grid.measures]
        if band and used + sum(widths) > room:
            yield band
            band, used = [], 0
        band.append(_Span(grid, []))
        for measure, width in zip(grid.measures, widths, strict=True):
            if band[-1].measures and used + width > room:
                yield band
                band, used = [_Span(grid, [])], 0
            band[-1].measures.append(measure)
            used += width
    yield band


def _width(grid: Grid, measure: Measure) -> float:
    cells = [cell for (_, name), cell in grid.cells.items() if name == measure.name]
    letters = max((len(cell.beats) for cell in cells), default=0) if len(grid.letters) <= _FEW_MODELS else 1
    return 1.5 + max(0.8 * len(heading_of(measure)), 4.5 + 0.75 * letters)


def _tabular(band: list[_Span]) -> str:
    letters = band[0].grid.letters
    columns = [(span.grid, measure) for span in band for measure in span.measures]
    names, rules, start = [], [], 3
    for grid, measures in band:
        n = max(map(grid.n, letters))
        names.append(rf"\multicolumn{{{len(measures)}}}{{c}}{{{for_latex(grid.dataset.name)} ($n={n}$)}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + len(measures) - 1}}}")
        start += len(measures)
    rows = [
        [
            letter if len(letters) > 1 else "",
            for_latex(model),
            *(_cell(grid.cells.get((model, measure.name)), grid) for grid, measure in columns),
        ]
        for model, letter in letters.items()
    ]
    headings = ["", "Model", *(for_latex(heading_of(measure)) for _, measure in columns)]
    return tabular("l" * len(headings), headings, rows, above=[_row(["", "", *names]), "".join(rules)])


def tabular(alignments: str, headings: Iterable[str], rows: Iterable[Iterable[str]], above: Iterable[str] = ()) -> str:
    """The cells are LaTeX already, as are the lines `above` the headings."""
    lines = [r"\toprule", *above, _row(headings), r"\midrule", *map(_row, rows), r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}", *lines, r"\end{tabular}"])


def _row(cells: Iterable[str]) -> str:
    # Braces keep a name that starts with [ or * from being read as part of the line break above it.
    line = " & ".join(cells)
    return "{}" * line.lstrip().startswith(("[", "*")) + line + r" \\"


def _cell(cell: Score | None, grid: Grid) -> str:
    if cell is None:
        return "--"
    text = number(cell.estimate.value).replace("-", "$-$")
    if command := {1: "textbf", 2: "underline"}.get(cell.rank or 0):
        text = rf"\{command}{{{text}}}"
    if cell.beats and len(grid.letters) <= _FEW_MODELS:
        return rf"{text}\textsuperscript{{{cell.beats}}}"
    if cell.beats and command:
        spaced = abridged(cell.beats, grid.letters).replace(",", ", ")
        lines = [line.replace(" ", "").replace("–", "--") for line in textwrap.wrap(spaced, _LETTERS_IN_A_LINE)]
        below = r"\\[-0.25em]" + r"\\[-0.45em]".join(rf"{{\tiny {line}}}" for line in lines)
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{text}{below}\end{{tabular}}"
    return text
