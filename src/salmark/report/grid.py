"""The table of a data set, before it is written in any format: figures, ranks and significance letters."""

from collections.abc import Sequence
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

from salmark.core.measure import Measure
from salmark.runs.run import Dataset, Run
from salmark.statistics.estimates import Estimate


class Score(NamedTuple):
    estimate: Estimate
    rank: int | None
    """1 for the best, which tied models share. None without a rival, and for a reference row."""
    beats: str
    """The letters of the models that this one significantly beats."""


class Grid(NamedTuple):
    dataset: Dataset
    measures: list[Measure]
    letters: dict[str, str]
    """By model, for every model of the run."""
    cells: dict[tuple[str, str], Score]
    """By model and measure name. A missing or undefined figure has no cell."""

    def n(self, model: str) -> int:
        """The most samples behind any of the model's figures."""
        return max((cell.estimate.n for (owner, _), cell in self.cells.items() if owner == model), default=0)


def grid_of(run: Run, dataset: Dataset, names: Sequence[str] = ()) -> Grid:
    """Of the named measures, or else of those that the run shows."""
    letters = letters_of(run)
    joint = "" if len(letters) <= len(ascii_lowercase) else ","
    measures = [run.measure(name) for name in names or run.shown]
    cells, contenders = {}, rivals(run)
    for measure in measures:
        estimates = {model: dataset.estimate(model, measure.name) for model in dataset.having(measure.name)}
        merits = {model: measure.merit(found.value) for model, found in estimates.items() if found.value is not None}
        wins = {
            (test.winner, test.a if test.winner == test.b else test.b) for test in run.comparisons(dataset, measure)
        }
        field = [merit for model, merit in merits.items() if model in contenders]
        for model, merit in merits.items():
            is_ranked = len(field) > 1 and model in contenders
            rank = 1 + sum(other > merit + 1e-12 for other in field) if is_ranked else None
            beats = joint.join(letter for other, letter in letters.items() if (model, other) in wins)
            cells[model, measure.name] = Score(estimates[model], rank, beats)
    return Grid(dataset, measures, letters, cells)


def rivals(run: Run) -> list[str]:
    """The models, without the reference rows of fixations."""
    if run.protocol.truth == "masks":
        return run.models
    from salmark.tasks.fixations.source import CENTER_BIAS, HUMAN

    return [model for model in run.models if model not in (CENTER_BIAS, HUMAN)]


def letters_of(run: Run) -> dict[str, str]:
    return {model: _letter(index) for index, model in enumerate(run.models)}


def featured(run: Run) -> list[Dataset]:
    """The data sets that figures show: a breakdown's groups too, unless they would crowd them."""
    return [dataset for dataset in run.datasets if dataset.parent is None or len(run.datasets) <= 12]


def number(value: float | None) -> str:
    """Three decimals, or one for counts such as HCE."""
    if value is None:
        return "–"
    return f"{value:z.1f}" if abs(value) >= 100 else f"{value:z.3f}"


def p_value(p: float | None) -> str:
    return "–" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def abridged(beats: str, letters: dict[str, str]) -> str:
    """Long runs of letters as ranges, where that is shorter: abcdeg becomes a–e,g."""
    beaten = set(beats if len(letters) <= len(ascii_lowercase) else beats.split(","))
    runs = [list(run) for is_beaten, run in groupby(letters.values(), beaten.__contains__) if is_beaten]
    return min(beats, ",".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs), key=len)


def lead_measure(run: Run) -> Measure:
    """The one measure by which the gallery orders images, whichever the tables show."""
    names = {measure.name for measure in run.measures}
    preferred = ("s_measure", "weighted_f", "max_f", "mae") if run.protocol.truth == "masks" else ("nss", "cc")
    return run.measure(next((name for name in preferred if name in names), run.measures[0].name))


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
    bootstrap = ", or bootstrap for a figure that is no mean" if is_bootstrapped else ""
    samples = "clips" if run.video else "images"
    return f"two-sided paired {name} over {samples}{bootstrap}, Holm's p < {run.testing.alpha:g}"


def describe_segmentation(run: Run, dataset: Dataset) -> str:
    """Each model's verdict, with the share of the image by which its area misses the truth's."""
    verdicts = [
        f"{model} {'shows no bias' if verdict == 'neither' else verdict} ({test.difference:+.1%})"
        for model, test, verdict in run.segmentations(dataset)
        if verdict != "untested"
    ]
    return f"Area {describe_cut(run)} against the truth: {', '.join(verdicts)}." if verdicts else ""


def describe_cut(run: Run) -> str:
    return "at the adaptive threshold" if run.measure("area_bias").is_outdated else "above one half"


def _letter(index: int) -> str:
    rest, last = divmod(index, len(ascii_lowercase))
    return (_letter(rest - 1) if rest else "") + ascii_lowercase[last]
