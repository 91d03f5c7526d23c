"""Results to standard output, and notes to standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from salmark.cli.options import Format
from salmark.report.escaping import printable

if TYPE_CHECKING:
    from rich.console import Console

    from salmark.api.results import Results


def console() -> "Console":
    from rich.console import Console

    return Console(width=None if sys.stdout.isatty() else 100, markup=False, emoji=False, highlight=False)


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {printable(note)}", file=sys.stderr)


def show(results: "Results", output_format: Format, out: Path | None) -> None:
    from salmark.report import terminal, text_formats

    tell(results.notes)
    if output_format is Format.table:
        screen = console()
        for part in terminal.score_tables(results, screen.width):
            screen.print(part)
        screen.print(terminal.signature_line(results.signature), soft_wrap=True)
    else:
        writers = {
            Format.json: lambda run: text_formats.as_json(text_formats.json_document(run)),
            Format.csv: text_formats.summary_csv,
            Format.markdown: text_formats.as_markdown,
        }
        sys.stdout.write(writers[output_format](results))
    if out is not None:
        results.save(out)
