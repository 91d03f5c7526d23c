"""salmark protocols"""

import sys
from typing import Any

import salmark
from salmark.cli import options as shared
from salmark.cli.options import Format, FormatOption, MapsArgument, given, takes
from salmark.cli.output import console, tell


@takes(
    shared.MASKS,
    shared.FIXATIONS,
    shared.SELECTION,
    shared.BREAKDOWN,
    {"mask_threshold": shared.CHOICES["mask_threshold"]},
    shared.COMPUTE,
)
def protocols(maps: MapsArgument, output_format: FormatOption = Format.table, **options: Any) -> None:
    """Show the same maps under every protocol, and the choice behind each gap.

    \b
    salmark protocols maps/* --masks gt --measures max_f,adaptive_f
    """
    from salmark.report import gap_tables, text_formats

    gaps = salmark.compare_protocols(maps, **given(options))
    tell(gap_tables.notes_of(gaps))
    if output_format is Format.table:
        console().print(*gap_tables.terminal_parts(gaps), sep="\n")
    else:
        writers = {
            Format.json: lambda gaps: text_formats.as_json(gap_tables.json_document(gaps)),
            Format.csv: lambda gaps: text_formats.as_csv(gap_tables.side_by_side(gaps)),
            Format.markdown: gap_tables.as_markdown,
            Format.latex: gap_tables.as_latex,
        }
        sys.stdout.write(writers[output_format](gaps))
