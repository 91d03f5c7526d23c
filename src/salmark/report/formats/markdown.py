"""Blocks as Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from salmark.report.blocks import Block, Cell, Legend, Readings, Signature, Table, Verdict
from salmark.report.escaping import for_markdown


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, (part for block in blocks for part in _paragraphs(block)))) + "\n"


def markdown_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))


def _paragraphs(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        table = block.with_counts()
        heading, rows = list(map(for_markdown, table.heading)), [list(map(_cell, row)) for row in table.cells()]
        if table.letters:
            heading[0] = heading[0].capitalize()
        if any(table.letters):
            heading = ["", *heading]
            rows = [[letter, *row] for letter, row in zip(table.letters, rows, strict=True)]
        yield from (f"### {for_markdown(table.caption)}", markdown_table(heading, rows), for_markdown(table.remark))
    elif isinstance(block, Legend):
        yield for_markdown(block.worded("The best is in bold and the second in italics."))
    elif isinstance(block, Readings):
        yield "\n".join(f"- Read {for_markdown(line)}" for line in block.lines)
    elif isinstance(block, Signature):
        yield f"Signature: `{block.text}`"
    elif isinstance(block, Verdict):
        yield f"The verdict: {for_markdown(block.text)}"
    elif isinstance(block, str):
        yield for_markdown(block)


def _cell(cell: Cell) -> str:
    mark = {"best": "**", "second": "*"}.get(cell.mark, "")
    parts = [
        f"{mark}{for_markdown(cell.text)}{mark}",
        cell.spread and f" ± {cell.spread}",
        cell.superscript and f"{' ' * bool(cell.spread)}<sup>{cell.superscript}</sup>",
        "" if cell.n is None else f" (n = {cell.n})",
    ]
    return "".join(parts)
