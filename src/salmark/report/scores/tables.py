"""A data set's table of scores: values, ranks and significance letters."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from string import ascii_lowercase

from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.report.blocks import DASH, Cell, Legend, Table, listed, number
from salmark.runs.run import Run

_FEW_MODELS = 8


def score_table(run: Run, dataset: Dataset, names: Sequence[str] = ()) -> Table:
    """Of the named measures, or else of those that the run shows."""
    letters, measures = letters_of(run.models), [run.measure(name) for name in names or run.shown]
    columns = [dict(_cells(run, dataset, measure, letters)) for measure in measures]
    shared, own = _carried(run, dataset)
    rows: list[list[Cell | str]] = []
    counts = []
    for model in run.rows:
        cells = [column.get(model, DASH) for column in columns]
        counts.append(max(cell.n or 0 for cell in cells))
        name = Cell(model, superscript="†" * (model not in run.models), latex=run.layout.latex_labels.get(model, ""))
        scores = [cell._replace(n=None) if cell.n == counts[-1] else cell for cell in cells]
        rows.append(
            [
                name,
                *(texts.get(model, "–") for texts in shared.values()),
                *scores,
                *(texts.get(model, "–") for texts in own.values()),
            ]
        )
    return Table(
        ["model", *shared, *map(heading_of, measures), *own],
        rows,
        dataset.name,
        [heading_of(measure) for measure in measures if measure.direction != "higher"],
        1 + len(shared),
        ["" if run.layout.no_letters or len(run.models) < 2 else letters.get(model, "") for model in run.rows],
        counts,
        _describe_segmentation(run, dataset),
        [heading_of(measure) for measure in measures if measure.direction == "zero"],
        run.has_seeds,
    )


def score_legend(run: Run) -> Legend:
    sentences = {
        (own := run.task.legend(run.protocol, [measure.name for measure in run.measures])): bool(own),
        f"Letters name the models that a score beats ({describe_test(run)}).": len(run.models) > 1
        and not run.layout.no_letters,
        "† marks numbers quoted from other papers, which are not tested.": any(quote.scores for quote in run.quotes),
        "A dash marks a missing result.": any(
            model not in [*dataset.having(name), *run.quoted(dataset, name)]
            for dataset in run.datasets
            for model in run.rows
            for name in run.shown
        ),
        "Rows in brackets are not models. They come from the truth alone, and serve for comparison.": len(run.rivals)
        < len(run.models),
        "A name with a slash is a group of that data set's images, chosen with --by. "
        "Objects are small up to 10% of the image and large above 30%.": any(
            dataset.name.endswith(("/small", "/medium", "/large")) and dataset.parent for dataset in run.datasets
        ),
    }
    if len(run.wholes) < len(run.datasets) and not [*sentences.values()][-1]:
        sentences["A name with a slash is a group within that data set, chosen with --by."] = True
    spread = f"Mean ± σ over {'clips' if run.video else 'images'}."
    text = " ".join(sentence for sentence, applies in sentences.items() if applies)
    if run.has_seeds:
        counts = sorted(
            {count for item in run.wholes for model in item.models if (count := item.seed_count(model)) > 1}
        )
        has_single = any(item.seed_count(model) == 1 for item in run.wholes for model in item.models)
        single = " A model with one training run has no σ." * has_single
        spread, text = "", f"Mean ± σ over {listed(map(str, counts), 'or')} training seeds.{single} {text}"
    return Legend(text.strip(), spread, len(run.rows) > 1, f"Scores under the {run.protocol.name} protocol")


def ranks_of(run: Run, dataset: Dataset, measure: Measure, *, with_quoted: bool = False) -> dict[str, int]:
    """The models that have a score, from the best, whose rank is 1, to the worst. Ties share the better rank."""
    values = {model: dataset.models[model].scores[measure.name].value for model in dataset.having(measure.name)}
    values = {model: values[model] for model in run.rivals if not math.isnan(values.get(model, math.nan))}
    if with_quoted and (quoted := run.quoted(dataset, measure.name)):
        # A quoted number has no more digits than a table shows, so a lead beyond them is none.
        values = {model: round(value, run.layout.decimals) for model, value in (values | quoted).items()}
    merits = {model: measure.merit(value) for model, value in values.items()}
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
    if run.has_seeds:
        return (
            f"two-sided t-test over seeds and {samples}, with Satterthwaite's degrees of freedom, "
            f"Holm's p < {run.testing.alpha:g}"
        )
    return f"two-sided paired {name} over {samples}{bootstrap}, Holm's p < {run.testing.alpha:g}"


def describe_errors(run: Run) -> str:
    """The key to the pictures of errors."""
    if run.task.prediction == "map":
        return "Errors: blue is truth that the map misses, and orange is what it marks outside the truth."
    return "Errors: blue is one observer's scanpath, and orange is one of the model's. A ring marks the start."


def describe_cut(run: Run) -> str:
    return "at the adaptive threshold" if run.measure("area_bias").is_outdated else "above one half"


def _cells(run: Run, dataset: Dataset, measure: Measure, letters: dict[str, str]) -> Iterator[tuple[str, Cell]]:
    ranks, decimals = ranks_of(run, dataset, measure, with_quoted=True), run.layout.decimals
    marks = {model: {1: "best", 2: "second"}.get(rank, "") for model, rank in ranks.items() if len(ranks) > 1}
    tests = [] if run.layout.no_letters else run.comparisons(dataset, measure)
    wins, has_seeds = {(test.winner, test.a if test.winner == test.b else test.b) for test in tests}, run.has_seeds
    # An error such as target_fa is a few millionths, which three decimals would hide.
    largest = max(
        (dataset.estimate(model, measure.name).value or 0 for model in dataset.having(measure.name)), default=0
    )
    is_tiny = measure.direction == "lower" and 1e-9 < largest < 0.001
    spell = "{:.2e}".format if is_tiny else partial(number, decimals=decimals)
    for model in dataset.having(measure.name):
        value, n, deviation, _, _ = dataset.estimate(model, measure.name)
        deviation = dataset.sampled(model, measure.name).seed_std if has_seeds else deviation
        if value is not None:
            beats = abridged(
                [letter for other, letter in letters.items() if (model, other) in wins], [*letters.values()]
            )
            spread = "" if deviation is None else spell(deviation)
            yield model, Cell(spell(value), value, marks.get(model, ""), beats, spread, n, measure=measure.name)
    for model, value in run.quoted(dataset, measure.name).items():
        yield model, Cell(spell(value), value, marks.get(model, ""), "†" * (model in run.models))


def _carried(run: Run, dataset: Dataset) -> tuple[dict[str, dict[str, str]], dict[str, dict[str, str]]]:
    """Quoted columns that are no measures, as text by model: those that all data sets share, and this one's own."""
    shared, own = {}, {}
    for column in dict.fromkeys(column for quote in run.quotes for column in quote.others):
        quotes = [quote for quote in run.quotes if column in quote.others]
        texts = {quote.model: quote.others[column] for quote in quotes}
        if (
            all(texts[quote.model] == quote.others[column] for quote in quotes)
            and column.lower() not in run.task.measures
        ):
            shared[column] = texts
        else:
            own[column] = {quote.model: quote.others[column] for quote in quotes if quote.dataset in ("", dataset.name)}
    return shared, own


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
