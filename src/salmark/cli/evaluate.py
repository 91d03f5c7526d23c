"""salmark evaluate"""

from typing import Any

import salmark
from salmark.cli import options as shared
from salmark.cli.options import Format, FormatOption, HighlightOption, MapsArgument, OutOption, given, takes
from salmark.cli.output import check_out, show


@takes(
    shared.MASKS,
    shared.FIXATIONS,
    shared.FROM_FIXATIONS,
    shared.SELECTION,
    shared.BREAKDOWN,
    shared.PROTOCOL,
    shared.CHOICES,
    shared.TESTS,
    shared.COMPUTE,
)
def evaluate(
    maps: MapsArgument,
    output_format: FormatOption = Format.table,
    out: OutOption = None,
    highlight: HighlightOption = None,
    **options: Any,
) -> None:
    """Score folders of maps, and test which differences between the models are real.

    \b
    salmark evaluate maps/* --masks gt
    salmark evaluate 'results/{model}/{dataset}' --masks 'data/{dataset}/GT' --out run
    salmark evaluate maps/* --fixations gaze.csv --size 800x600 --sigma 24
    """
    check_out(out, highlight, maps, options)
    show(salmark.evaluate(maps, **given(options)), output_format, out, highlight)
