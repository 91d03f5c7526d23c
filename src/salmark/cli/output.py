"""Results to standard output, and notes to standard error."""

import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from salmark.errors import unknown_choice
from salmark.report.escaping import printable
from salmark.tasks import LOCATIONS

if TYPE_CHECKING:
    from salmark.api.results import Results
    from salmark.report.blocks import Block


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {printable(note)}", file=sys.stderr)


def check_out(
    out: Path | None, highlight: str | None, maps: Sequence[str] = (), options: Mapping[str, Any] | None = None
) -> None:
    """Refuse an output folder before the work starts."""
    if out is not None:
        from salmark.report.destination import check_destination

        truth = [location for role, location in (options or {}).items() if role in LOCATIONS and location]
        check_destination(out.expanduser(), [*maps, *truth])
    elif highlight is not None:
        tell(["--highlight marks a model in the figures, which only --out writes."])


def check_highlight(highlight: str | None, models: Callable[[], Collection[str]]) -> None:
    """Refuse a mistyped name before the work starts."""
    if highlight is not None and highlight not in (names := models()):
        raise unknown_choice("model to highlight", highlight, names)


def show(results: Any, output_format: str, out: Path | None = None, highlight: str | None = None) -> None:
    tell(results.notes)
    # The folder comes first, as a closed pipe ends the process; but a failed write still prints the results.
    try:
        if out is not None:
            save(results, out, highlight)
    finally:
        if output_format == "table":
            print_blocks(results._document.blocks())
        else:
            sys.stdout.write(results._document.as_text(output_format))


def save(results: "Results", out: Path, highlight: str | None) -> None:
    with warnings.catch_warnings(record=True) as caught:
        results.save(out, highlight=highlight)
    tell(dict.fromkeys(str(warning.message) for warning in caught))
    print(f"Wrote {printable(str(out / 'report.html'))}, with tables, figures and the saved run.", file=sys.stderr)


def print_blocks(blocks: "Iterable[Block]") -> None:
    from salmark.report.formats import terminal

    terminal.write(blocks, sys.stdout)
