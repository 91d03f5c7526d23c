"""Blocks for a terminal. Users' text is only ever wrapped in `Text`, so it is never read as markup."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

import rich.table
from rich.console import Console
from rich.text import Text

from salmark.report.blocks import Block, Cell, Hint, Legend, Readings, Signature, Subheading, Table, Verdict
from salmark.report.escaping import printable

_WIDTH = 100
_GAP = 2
_LETTERS_IN_A_LINE = 12
_PROSE = 40
"""A column of text that is wider than this wraps, and does not move to another table."""


def write(blocks: Iterable[Block], file: IO[str]) -> None:
    _print(blocks, Console(file=file, width=None if file.isatty() else _WIDTH))


def as_plain_text(blocks: Iterable[Block]) -> str:
    output = io.StringIO()
    _print(blocks, Console(file=output, width=_WIDTH, color_system=None, force_jupyter=False, legacy_windows=False))
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines()) + "\n"


def _print(blocks: Iterable[Block], console: Console) -> None:
    for place, block in enumerate(blocks):
        if isinstance(block, Table):
            console.line(place > 0)
            lines = [
                Text(printable(block.caption), style="bold underline"),
                *_tables(block.with_counts(), console.width),
            ]
            for part in filter(None, [*lines, Text(printable(block.remark))]):
                console.print(part)
        elif isinstance(block, Legend):
            console.line(block.is_ranked or bool(block.spread))
            console.print(Text(printable(block.worded("* marks the best.")), style="dim"))
        elif isinstance(block, Hint):
            console.print(Text(block.text, style="dim"))
        elif isinstance(block, Readings):
            for line in block.lines:
                console.print(Text(f"Read {printable(line)}", style="dim"), soft_wrap=True)
        elif isinstance(block, Signature):
            # It stays on one line, so that it can be copied.
            console.print(Text(f"Signature: {printable(block.text)}", style="dim"), soft_wrap=True)
        elif isinstance(block, Verdict):
            console.print(Text(f"\n{printable(block.text)}", style="bold"))
        elif isinstance(block, Subheading):
            console.print(Text(printable(block.text), style="bold underline"))
        elif isinstance(block, str):
            console.print(Text(printable(block)))


def _tables(table: Table, width: int) -> Iterator[rich.table.Table]:
    """One table if it fits, with the letters below the scores if need be, and otherwise several."""
    headings = [printable(text).replace(" ", "\n") if text[:1].isdigit() else printable(text) for text in table.heading]
    for separator in ("", "\n") if table.letters else ("",):
        rows = [[_cell(cell, separator) for cell in row] for row in table.cells()]
        for letter, row in zip(table.letters if any(table.letters) else (), rows, strict=False):
            row[0] = Text(f"{letter or ' '} ") + row[0]
        columns = [[Text(heading), *column] for heading, *column in zip(headings, *rows, strict=True)]
        keys, columns = columns[: table.keys], columns[table.keys :]
        room = _GAP + width - min(width // 2, sum(map(_width, keys)))
        if sum(map(_width, columns)) <= room:
            break
    while columns:
        count = 1
        while count < len(columns) and sum(min(_width(column), _PROSE) for column in columns[: count + 1]) <= room:
            count += 1
        part = rich.table.Table(
            box=None, padding=(0, _GAP, 0, 0), pad_edge=False, show_header=any(headings), header_style="bold"
        )
        for heading, *_ in keys + columns[:count]:
            part.add_column(heading, overflow="fold")
        for row in list(map(list, zip(*keys, *columns[:count], strict=True)))[1:]:
            part.add_row(*row)
        yield part
        columns = columns[count:]


def _cell(cell: Cell, separator: str) -> Text:
    text = Text("\n".join(map(printable, cell.lines or [cell.text])) + (cell.spread and f"±{cell.spread}"))
    text.append("*" if cell.mark == "best" else " " * bool(cell.spread))
    if cell.mark == "best":
        text.stylize("bold")
    if letters := cell.superscript:
        lines = [letters[start : start + _LETTERS_IN_A_LINE] for start in range(0, len(letters), _LETTERS_IN_A_LINE)]
        text.append(separator * (letters != "†") + "\n".join(lines), style="cyan")
    if cell.n is not None:
        text.append(f"\nn={cell.n}", style="dim")
    return text


def _width(column: list[Text]) -> int:
    return _GAP + max(line.cell_len for text in column for line in text.split())
