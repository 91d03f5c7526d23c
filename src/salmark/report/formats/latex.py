"""Blocks as a paper's tables. Those with the same rows stand side by side, under their legend as the caption."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from salmark.report.blocks import Block, Cell, Legend, Readings, Signature, Table, Verdict
from salmark.report.escaping import for_latex

PREAMBLE = r"""% Needs \usepackage{booktabs,graphicx}.
% Names in Chinese also need \usepackage{ctex} or \usepackage{xeCJK}, and XeLaTeX as the compiler.
"""

_LABEL = r"\label{tab:salmark}"
# In digits: at 8 points, about a page's width. What is wider or longer goes on below, or in another table.
_WIDTH = 125
_ROWS = 60
# With more models, letters beside every score would leave no room for a second data set.
_FEW_MODELS, _LETTERS_IN_A_LINE = 8, 9
# LaTeX fails when too many floats wait for a page.
_FLOATS_AT_ONCE = 12


class _Span(NamedTuple):
    """Neighbouring columns under one table's caption."""

    table: Table
    columns: list[int]


def as_latex(blocks: Iterable[Block]) -> str:
    groups: list[tuple[list[Table], Legend]] = []
    tables: list[Table] = []
    closing = comments = ""
    has_verdict = False
    for block in blocks:
        if isinstance(block, Table):
            tables.append(block)
        elif isinstance(block, Legend):
            groups.append((tables, block))
            tables = []
        elif isinstance(block, Readings):
            comments += "".join(f"% Read {for_latex(line)}\n" for line in block.lines)
        elif isinstance(block, Signature):
            closing += rf" {{\scriptsize Signature: {for_latex(block.text.replace('|', ', '))}.}}"
        elif isinstance(block, Verdict):
            closing, has_verdict = f" {for_latex(block.text)}{closing}", True
    # The table that a verdict rests on comes last in a terminal, and first in a paper.
    groups = groups[-1:] + groups[:-1] if has_verdict else groups
    floats = [item for place, group in enumerate(groups) for item in _floats(*group, (closing + _LABEL) * (not place))]
    return (
        PREAMBLE
        + comments
        + "\n".join(item + "\\clearpage\n" * (place % _FLOATS_AT_ONCE == 0) for place, item in enumerate(floats, 1))
    )


def _floats(tables: list[Table], legend: Legend, closing: str) -> Iterator[str]:
    tabulars, rows = [_tabular(band) for band in _bands(tables)], max(len(table.rows) for table in tables)
    marks = "The best is bold and the second underlined."
    marks += " Letters stand below these two alone." * any(map(_is_crowded, tables))
    caption = for_latex(f"{legend.title or tables[0].caption}. {legend.worded(marks, shows_spread=False)}".strip())
    step = max(1, _ROWS // (rows + (4 if rows <= _FEW_MODELS else 10)))
    for start in range(0, len(tabulars), step):
        yield _float(tabulars[start : start + step], "Continued." if start else caption + closing)


def _float(tabulars: list[str], caption: str) -> str:
    """They shrink together if the page is too small for them."""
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


def _is_crowded(table: Table) -> bool:
    return len([*filter(None, table.letters)]) > _FEW_MODELS


def _bands(tables: list[Table]) -> Iterator[list[_Span]]:
    """As many tables of scores side by side as fit. One that is too wide alone is split between its columns."""
    band: list[_Span] = []
    used = 0.0
    for table in tables:
        room = _WIDTH - min(30, 4 + max(len(row[0].text) for row in table.cells())) - 8 * (table.keys - 1)
        widths = {column: _width(table, column) for column in range(table.keys, len(table.heading))}
        if band and (used + sum(widths.values()) > room or not table.letters):
            yield band
            band, used = [], 0
        band.append(_Span(table, []))
        for column, width in widths.items():
            if band[-1].columns and used + width > room:
                yield band
                band, used = [_Span(table, [])], 0
            band[-1].columns.append(column)
            used += width
    yield band


def _width(table: Table, column: int) -> float:
    letters = 1 if _is_crowded(table) else max(len(row[column].superscript) for row in table.cells())
    digits = max(len(row[column].text) for row in table.cells()) - 0.5 + 4 * table.has_seeds
    return 1.5 + max(0.8 * len(table.heading[column]), digits + 0.75 * letters)


def _tabular(band: list[_Span]) -> str:
    first = band[0].table
    keys = [_Span(first, list(range(first.keys)))]
    headings = [for_latex(table.heading[column]) for table, columns in keys + band for column in columns]
    parts = [
        [[_cell(row[column], table) for column in columns] for row in table.cells()] for table, columns in keys + band
    ]
    rows = [[cell for part in row for cell in part] for row in zip(*parts, strict=True)]
    if first.letters:
        headings[0] = headings[0].capitalize()
    if any(first.letters):
        headings, rows = ["", *headings], [[letter, *row] for letter, row in zip(first.letters, rows, strict=True)]
    start = first.keys + any(first.letters)
    names, rules = [""] * start, []
    for table, columns in band:
        name = for_latex(table.caption) + (f" ($n={max(table.counts)}$)" if table.counts else "")
        names.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{name}}}")
        rules.append(rf"\cmidrule(lr){{{start + 1}-{(start := start + len(columns))}}}")
    lines = [r"\toprule", _row(names), "".join(rules), _row(headings), r"\midrule", *map(_row, rows), r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{@{{}}{'l' * len(headings)}@{{}}}}", *lines, r"\end{tabular}"])


def _row(cells: Sequence[str]) -> str:
    # Braces keep a name that starts with [ or * from being read as part of the line break above it.
    line = " & ".join(cells)
    return "{}" * line.lstrip().startswith(("[", "*")) + line + r" \\"


def _cell(cell: Cell, table: Table) -> str:
    text = (
        for_latex(cell.text).replace("–", "--") if cell.order is not None or cell.text == "–" else for_latex(cell.text)
    )
    text = "$-$" + text[1:] if cell.order is not None and text.startswith("-") else text
    text = cell.latex or text
    if command := {"best": "textbf", "second": "underline"}.get(cell.mark):
        text = rf"\{command}{{{text}}}"
    text += rf"{{\tiny$\pm${cell.spread}}}" * bool(table.has_seeds and cell.spread)
    if cell.superscript == "†" or (cell.superscript and not _is_crowded(table)):
        return rf"{text}\textsuperscript{{{for_latex(cell.superscript)}}}"
    if cell.superscript and command:
        lines = textwrap.wrap(cell.superscript.replace(",", ", "), _LETTERS_IN_A_LINE)
        below = r"\\[-0.45em]".join(rf"{{\tiny {line.replace(' ', '').replace('–', '--')}}}" for line in lines)
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{text}\\[-0.25em]{below}\end{{tabular}}"
    return text
