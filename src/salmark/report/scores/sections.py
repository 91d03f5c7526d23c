"""The sections that every run's page has."""

import re
from collections.abc import Iterable, Iterator, Sequence

from salmark.core.dataset import Dataset
from salmark.errors import counted
from salmark.report.blocks import (
    Block,
    Bullets,
    Cell,
    Details,
    Drawing,
    Quotation,
    Readings,
    Section,
    Subheading,
    Table,
    Tiles,
    Widget,
    number,
    p_value,
)
from salmark.report.scores.gallery import Example, Gallery
from salmark.report.scores.records import reading_lines
from salmark.report.scores.tables import (
    describe_cut,
    describe_errors,
    describe_test,
    featured,
    heading_of,
    ranks_of,
    score_legend,
    score_table,
)
from salmark.runs.run import LEAST_AREA_BIAS, Run

# These keep the page small however many models and measures there are. The CSV files hold everything.
_MOST_TESTS, _MOST_CELLS = 5000, 10_000
# The page is for sharing, so an absolute path keeps only its last part.
_PATH = re.compile(r"(?<![^\s(])(?:[A-Za-z]:)?[/\\](?:[^/\\,:]+[/\\])+([^/\\\s]+)")


def of_findings(findings: Iterable[str]) -> Section:
    return Section("Findings", [Bullets(items)] if (items := list(findings)) else [])


def of_methods(sentences: Iterable[str], sources: Iterable[str], signature: str) -> Section:
    cited = [f"{source}." for source in sorted(set(sources))]
    return Section("Methods", [Quotation([" ".join(sentences), *cited, f"Signature: {signature}"])])


def of_scores(run: Run, gallery: Gallery | None, overall: Sequence[Block], images_note: str) -> list[Section]:
    curves = [
        Drawing("pr", "Precision against recall, over 256 thresholds. Higher and further right is better."),
        Drawing("roc", "True against false positive rate. Higher and further left is better."),
        Drawing("f", "F-measure at each threshold. A flat curve means that the threshold hardly matters."),
        Drawing("e", "E-measure at each threshold."),
    ]
    has_curves = any(found.curves for dataset in run.wholes for found in dataset.models.values())
    summaries = [
        Drawing("errors", "Each model's error at p > 0.5, by kind. FP is a false positive and FN a miss."),
        *overall,
        Drawing("overall", "Each model's mean rank over the data sets and shown measures."),
        Drawing("means", "Means with 95% intervals."),
    ]
    notes = [_PATH.sub(r"…/\1", note) for note in run.notes]
    return [
        Section("Scores", [*_scores(run), *_further_scores(run), *summaries]),
        Section("Images", [Widget("images"), *filter(None, [images_note])]),
        Section("Curves", [Widget("curves"), Details("The figures for print", curves)] if has_curves else []),
        Section("Tests", list(_tests(run))),
        Section("Gallery", list(_gallery(run, gallery))),
        Section(
            "Notes", [Readings(reading_lines(run)), Bullets(notes) if notes else "Nothing was left out or resized."]
        ),
    ]


def _scores(run: Run) -> Iterator[Block]:
    first, *others = shown = featured(run)
    yield score_table(run, first)
    yield score_legend(run)
    yield "Click a score to see the images behind it, the worst first."
    yield from (score_table(run, dataset) for dataset in others)
    room = _MOST_CELLS // (len(run.models) * len(run.shown))
    if groups := run.datasets[:room] if len(shown) < len(run.datasets) else []:
        tables = [score_table(run, group) for group in groups if group.parent is not None]
        yield Details(f"{counted(len(tables), 'group')} of images (summary.csv has them all)", tables)


def _further_scores(run: Run) -> Iterator[Block]:
    if hidden := [measure.name for measure in run.measures if measure.name not in run.shown]:
        tables = [score_table(run, dataset, hidden) for dataset in featured(run)]
        yield Details(counted(len(hidden), "more measure"), tables)


def _tests(run: Run) -> Iterator[Block]:
    datasets = featured(run)
    contested = [dataset for dataset in datasets if len(dataset.models) > 1]
    if contested:
        yield f"Each pair of models is compared by a {describe_test(run)}."
        yield Drawing("significance", "Who significantly beats whom. The columns bear the rows' letters.")
    for dataset in contested:
        yield Details(f"Pairs of models on {dataset.name}", list(_pairs(run, dataset, _MOST_TESTS // len(contested))))
    rows: list[list[Cell | str]] = [
        [
            model,
            dataset.name,
            Cell("–" if test.difference is None else f"{test.difference:+.1%}", test.difference),
            Cell(p_value(test.p), test.p),
            verdict,
        ]
        for dataset in datasets
        for model, test, verdict in run.segmentations(dataset)
    ]
    if rows:
        explanation = f"The map's area {describe_cut(run)} less the truth's, as a share of the image."
        if not run.measure("area_bias").is_outdated:
            explanation += f" A verdict needs a significant bias of at least {LEAST_AREA_BIAS:.0%} of the truth's area."
        table = Table(
            ["Model", "Data set", "Area bias", "p", "Verdict"],
            rows,
            ascending=["p", "Area bias"],
            unsigned=["Area bias"],
        )
        yield Details("Over- and under-segmentation", [explanation, table], is_open=len(rows) <= 12)


def _pairs(run: Run, dataset: Dataset, limit: int) -> Iterator[Block]:
    tests = [(measure, test) for measure in map(run.measure, run.shown) for test in run.comparisons(dataset, measure)]
    if len(tests) > limit:
        leaders = {
            (model, name)
            for name in run.shown
            for model, rank in ranks_of(run, dataset, run.measure(name)).items()
            if rank == 1
        }
        tests = [(item, test) for item, test in tests if {(test.a, item.name), (test.b, item.name)} & leaders][:limit]
        yield "Only pairs with a measure's best model are listed. comparisons.csv has them all."
    rows: list[list[Cell | str]] = [
        [
            heading_of(measure),
            test.a,
            test.b,
            Cell(number(test.difference), test.difference),
            Cell("–" if test.ci_low is None else f"{number(test.ci_low)} to {number(test.ci_high)}", test.ci_low),
            Cell(p_value(test.p_adjusted), test.p_adjusted),
            Cell(f"{test.wins}/{test.ties}/{test.losses}", test.wins),
            test.winner or "–",
            Cell(number(test.detectable), test.detectable),
        ]
        for measure, test in tests
    ]
    heading = ["Measure", "A", "B", "A − B", "95% interval", "Holm's p", "A wins/ties/loses", "Better", "Detectable"]
    yield Table(heading, rows, ascending=["Holm's p"], unsigned=["A − B"])
    yield (
        "Where a difference is not significant, "
        "Detectable is the least true gap that these data would show four times in five."
    )


def _gallery(run: Run, gallery: Gallery | None) -> Iterator[Block]:
    if not (gallery and gallery.worst):
        yield "There are no pictures, as the maps were not at hand when this run was saved."
        return
    label = gallery.measure.label
    yield f"Images are chosen by {label}. {describe_errors(run)}"
    if any(dataset.plan is None for dataset in run.wholes):
        yield "The choice is among the pictures that were stored with the saved runs."
    for index, (name, by_model) in enumerate(gallery.worst.items()):
        yield Subheading(name)
        if pairs := gallery.disagreements.get(name):
            yield Details("Largest disagreements", [_tiles(label, *pair) for pair in pairs], is_open=index == 0)
        for place, (model, examples) in enumerate(by_model.items()):
            tiles = [_tiles(label, example) for example in examples]
            yield Details(f"Worst images of {model}", tiles, is_open=index == place == 0 and not pairs)


def _tiles(label: str, *examples: Example) -> Tiles:
    photo, truth, _, _ = examples[0].strip
    pictures = [("truth", truth)] if photo is None else [("photo", photo), ("truth", truth)]
    for _, model, _, strip in examples:
        pictures += [(model, strip.map), ("its errors", strip.overlay)]
    scores = ", ".join(f"{example.model} {number(example.score)}" for example in examples)
    return Tiles(f"{examples[0].image} · {label}: {scores}", pictures)
