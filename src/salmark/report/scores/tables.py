"""A data set's table of scores: values, ranks and significance letters."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from string import ascii_lowercase

from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.report.blocks import DASH, Cell, Legend, Table, number
from salmark.runs.run import Run

_FEW_MODELS = 8


def score_table(run: Run, dataset: Dataset, names: Sequence[str] = ()) -> Table:
    """Of the named measures, or else of those that the run shows."""
    letters, measures = letters_of(run.models), [run.measure(name) for name in names or run.shown]
    columns = [dict(_cells(run, dataset, measure, letters)) for measure in measures]
    rows: list[list[Cell | str]] = []
    counts = []
    for model in run.models:
        cells = [column.get(model, DASH) for column in columns]
        counts.append(max(cell.n or 0 for cell in cells))
        rows.append([model, *(cell._replace(n=None) if cell.n == counts[-1] else cell for cell in cells)])
    ascending = [heading_of(measure) for measure in measures if measure.direction != "higher"]
    heading, remark = ["model", *map(heading_of, measures)], _describe_segmentation(run, dataset)
    return Table(heading, rows, dataset.name, ascending, 1, list(letters.values()), counts, remark)


def score_legend(run: Run) -> Legend:
    is_ranked = len(run.models) > 1
    text = f"Letters name the models that a score beats ({describe_test(run)})." * is_ranked
    if any(model not in dataset.having(name) for dataset in run.datasets for model in run.models for name in run.shown):
        text += " A dash marks a missing result."
    spread = f"Mean ± σ over {'clips' if run.video else 'images'}."
    return Legend(text.strip(), spread, is_ranked, f"Scores under the {run.protocol.name} protocol")


def ranks_of(run: Run, dataset: Dataset, measure: Measure) -> dict[str, int]:
    """The models that have a score, from the best, whose rank is 1, to the worst. Ties share the better rank."""
    values = {model: dataset.models[model].scores[measure.name].value for model in dataset.having(measure.name)}
    merits = {
        model: measure.merit(values[model]) for model in run.rivals if not math.isnan(values.get(model, math.nan))
    }
    ranks = {model: 1 + sum(other > merit + 1e-12 for other in merits.values()) for model, merit in merits.items()}
    return dict(sorted(ranks.items(), key=lambda item: item[1]))


def letters_of(models: Iterable[str]) -> dict[str, str]:
    return {model: _letter(index) for index, model in enumerate(models)}


def featured(run: Run) -> list[Dataset]:
    """The data sets that figures show: a breakdown's groups too, unless they would crowd them."""
    return run.datasets if len(run.datasets) <= 12 else run.wholes


def abridged(beaten: Sequence[str], letters: Sequence[str]) -> str:
    """Among many models, long runs of letters become ranges where that is shorter: abcdeg becomes a–e,g."""
    plain = ("" if len(letters) <= len(ascii_lowercase) else ",").join(beaten)
    runs = [list(run) for is_beaten, run in groupby(letters, set(beaten).__contains__) if is_beaten]
    ranges = ",".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
    return plain if len(letters) <= _FEW_MODELS else min(plain, ranges, key=len)


def lead_measure(run: Run) -> Measure:
    """The one measure by which the gallery orders images, whichever the tables show."""
    names = {measure.name for measure in run.measures}
    return run.measure(next((name for name in run.task.leads if name in names), run.measures[0].name))


def shown_lead(run: Run) -> Measure:
    """The lead measure if tables show it, and else their first."""
    lead = lead_measure(run)
    return lead if lead.name in run.shown else run.measure(run.shown[0])


def heading_of(measure: Measure) -> str:
    return f"{measure.label} {measure.arrow}"


def describe_test(run: Run) -> str:
    name = {"t": "t-test", "wilcoxon": "Wilcoxon test", "permutation": "permutation test"}[run.testing.test]
    is_bootstrapped = any(
        found.scores[measure].replicates is not None
        for dataset in run.datasets
        for found in dataset.models.values()
        for measure in run.shown
        if measure in found.scores
    )
    bootstrap = ", or bootstrap for a score that is not a mean" if is_bootstrapped else ""
    samples = "clips" if run.video else "images"
    return f"two-sided paired {name} over {samples}{bootstrap}, Holm's p < {run.testing.alpha:g}"


def describe_cut(run: Run) -> str:
    return "at the adaptive threshold" if run.measure("area_bias").is_outdated else "above one half"


def _cells(run: Run, dataset: Dataset, measure: Measure, letters: dict[str, str]) -> Iterator[tuple[str, Cell]]:
    ranks = ranks_of(run, dataset, measure)
    wins = {(test.winner, test.a if test.winner == test.b else test.b) for test in run.comparisons(dataset, measure)}
    for model in dataset.having(measure.name):
        value, n, deviation, _, _ = dataset.estimate(model, measure.name)
        if value is not None:
            mark = {1: "best", 2: "second"}.get(ranks.get(model, 0), "") if len(ranks) > 1 else ""
            beats = abridged(
                [letter for other, letter in letters.items() if (model, other) in wins], [*letters.values()]
            )
            # An error such as target_fa is a few millionths, which three decimals would hide.
            spell = "{:.2e}".format if measure.direction == "lower" and 1e-9 < value < 0.001 else number
            yield model, Cell(spell(value), value, mark, beats, "" if deviation is None else spell(deviation), n)


def _describe_segmentation(run: Run, dataset: Dataset) -> str:
    """Each model's verdict, with the share of the image by which its area misses the truth's."""
    verdicts = [
        f"{model} {'shows no bias' if verdict == 'neither' else verdict} ({test.difference:+.1%})"
        for model, test, verdict in run.segmentations(dataset)
        if verdict != "untested"
    ]
    return f"Area {describe_cut(run)} against the truth: {', '.join(verdicts)}." if verdicts else ""


def _letter(index: int) -> str:
    rest, last = divmod(index, len(ascii_lowercase))
    return (_letter(rest - 1) if rest else "") + ascii_lowercase[last]
