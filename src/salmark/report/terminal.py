"""Tables for a terminal. Users' text is only ever wrapped in `Text`, so it is never read as markup."""

import io
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from salmark.report.escaping import printable
from salmark.report.grid import Grid, Score, describe_segmentation, describe_test, grid_of, heading_of, number
from salmark.runs.run import Run

WIDTH = 100
_GAP = 2


def score_tables(run: Run, width: int = WIDTH) -> Iterator[RenderableType]:
    for dataset in run.datasets:
        yield Text(printable(dataset.name), style="bold underline")
        yield from _tables(grid_of(run, dataset), width)
        if verdicts := describe_segmentation(run, dataset):
            yield Text(printable(verdicts))
        yield Text()
    legend = f"Mean±σ over {'clips' if run.video else 'images'}."
    if len(run.models) > 1:
        legend += f" * marks the best. Letters name the models that it beats ({describe_test(run)})."
    if hidden := len(run.measures) - len(run.shown):
        legend += f" {hidden} more in --format csv; --measures chooses."
    yield Text(legend, style="dim")


def signature_line(signature: str) -> Text:
    return Text(f"Signature: {printable(signature)}", style="dim", overflow="fold")


def as_plain_text(parts: Iterator[RenderableType] | list[RenderableType]) -> str:
    output = io.StringIO()
    console = Console(file=output, width=WIDTH, color_system=None, force_jupyter=False, legacy_windows=False)
    for part in parts:
        console.print(part)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines()) + "\n"


def plain_table(columns: list[list[Text]]) -> Table:
    """The first text of each column is its heading."""
    table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="bold")
    for heading, *_ in columns:
        table.add_column(heading, overflow="fold")
    for row in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*row)
    return table


def _tables(grid: Grid, width: int) -> Iterator[Table]:
    """One table if it fits, with the letters below the figures if need be, and otherwise several."""
    models = list(grid.letters)
    names = [f"{grid.letters[model]} {model}" if len(models) > 1 else model for model in models]
    lead = [
        [Text("model"), *(Text(printable(name)) for name in names)],
        [Text("n"), *(Text(str(grid.n(model) or "–")) for model in models)],
    ]
    room = _room(lead, width)
    for separator in ("", "\n"):
        columns = [
            [
                Text(heading_of(measure)),
                *(_cell(grid.cells.get((model, measure.name)), grid.n(model), separator) for model in models),
            ]
            for measure in grid.measures
        ]
        if sum(map(_width, columns)) - _GAP <= room:
            break
    yield from split_to_fit(lead, columns, width)


def _room(lead: list[list[Text]], width: int) -> int:
    return width - min(width // 2, sum(map(_width, lead)))


def split_to_fit(lead: list[list[Text]], columns: list[list[Text]], width: int) -> Iterator[Table]:
    """As many tables as the columns need, each of which starts with the `lead` columns."""
    room = _room(lead, width)
    while columns:
        count = 1
        while count < len(columns) and sum(map(_width, columns[: count + 1])) - _GAP <= room:
            count += 1
        yield plain_table(lead + columns[:count])
        columns = columns[count:]


def _cell(cell: Score | None, usual_n: int, separator: str) -> Text:
    if cell is None:
        return Text("–")
    value, n, deviation, _, _ = cell.estimate
    text = Text(number(value) + ("" if deviation is None else f"±{number(deviation)}"))
    text.append("*" if cell.rank == 1 else " ")
    if cell.rank == 1:
        text.stylize("bold")
    if cell.beats:
        lines = [cell.beats[start : start + 12] for start in range(0, len(cell.beats), 12)]
        text.append(separator + "\n".join(lines), style="cyan")
    if n != usual_n:
        text.append(f"\nn={n}", style="dim")
    return text


def _width(column: list[Text]) -> int:
    return _GAP + max(line.cell_len for text in column for line in text.split())
