"""A scorecard for the terminal, and as CSV, Markdown or LaTeX. A run without data sets holds published figures."""

from collections.abc import Callable, Iterator

from rich.console import RenderableType
from rich.text import Text

from salmark.ranking.decision import Decision
from salmark.report import latex, terminal, text_formats
from salmark.report.document import Cell, Table
from salmark.report.escaping import for_latex, for_markdown, printable
from salmark.report.scorecard.records import table_records
from salmark.report.scorecard.tables import explained_tables
from salmark.report.scorecard.wording import verdict
from salmark.runs.run import Run


def terminal_parts(run: Run, decision: Decision, width: int) -> Iterator[RenderableType]:
    """The decision table comes last, so that it and the verdict stay on the screen."""
    if run.datasets:
        yield from terminal.score_tables(run, width)
        yield Text()
    first, *others = explained_tables(decision)
    for table, legend in (*others, first):
        yield Text(table.caption, style="bold underline")
        yield from _terminal_tables(table, width)
        yield Text(printable(legend), style="dim")
        yield Text()
    yield terminal.signature_line(run.signature)
    yield Text()
    yield Text(printable(" ".join(verdict(decision))), style="bold")


def as_csv(run: Run, decision: Decision) -> str:
    return text_formats.as_csv([{**row, "signature": run.signature} for row in table_records(decision)])


def as_markdown(run: Run, decision: Decision) -> str:
    paragraphs = []
    for table, legend in explained_tables(decision):
        rows = _written(table, for_markdown, "**{}**", "<sup>{}</sup>")
        paragraphs += [f"### {table.caption}", text_formats.markdown_table(table.heading, rows), for_markdown(legend)]
    paragraphs.append(text_formats.as_markdown(run).rstrip() if run.datasets else f"Signature: `{run.signature}`")
    return "\n\n".join([*paragraphs, f"The verdict: {for_markdown(' '.join(verdict(decision)))}"]) + "\n"


def as_latex(run: Run, decision: Decision) -> str:
    floats: list[str] = []
    for table, legend in explained_tables(decision):
        rows = _written(table, for_latex, r"\textbf{{{}}}", r"\textsuperscript{{{}}}")
        columns = "".join("l" if heading == "model" else "r" for heading in table.heading)
        closing = [] if floats else [*verdict(decision), f"Signature: {run.signature.replace('|', ', ')}."]
        caption = for_latex(" ".join([f"{table.caption}.", legend, *closing]))
        floats.append(latex.table_float([latex.tabular(columns, map(for_latex, table.heading), rows)], caption))
    scores = [latex.as_latex(run).removeprefix(latex.PREAMBLE)] if run.datasets else []
    return latex.PREAMBLE + "\n".join([*floats, *scores])


def _written(table: Table, escape: Callable[[str], str], bold: str, raised: str) -> list[list[str]]:
    def written(entry: Cell) -> str:
        text = bold.format(escape(entry.text)) if entry.mark else escape(entry.text)
        return text + (raised.format(entry.superscript) if entry.superscript else "")

    return [[written(Cell(cell) if isinstance(cell, str) else cell) for cell in row] for row in table.rows]


def _terminal_tables(table: Table, width: int) -> Iterator[RenderableType]:
    """Columns that do not fit go on below, beside the models' names again."""
    headings = [heading.replace(" ", "\n") if heading[0].isdigit() else heading for heading in table.heading]
    if any("\n" in heading for heading in headings):
        headings = [heading if "\n" in heading else f"\n{heading}" for heading in headings]
    cells = zip(*_written(table, printable, "{}*", "{}"), strict=True)
    columns = [[Text(heading), *map(Text, column)] for heading, column in zip(headings, cells, strict=True)]
    start = table.heading.index("model") + 1
    return terminal.split_to_fit(columns[:start], columns[start:], width)
