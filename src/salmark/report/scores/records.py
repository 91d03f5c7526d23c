"""A run as flat records, which data frames, JSON and CSV all show."""

from collections import defaultdict
from typing import Any

import numpy as np

from salmark.core.options import TRUTH
from salmark.report.document import Record
from salmark.report.escaping import encodable
from salmark.runs.run import Run

_MOST_LINES = 12


def summary_records(run: Run) -> list[Record]:
    rows: list[Record] = []
    for dataset in run.datasets:
        rows += [
            {
                "dataset": dataset.name,
                "model": model,
                "measure": name,
                **dataset.estimate(model, name)._asdict(),
                "threshold": scores.threshold,
                "seeds": None if scores.seeds is None else len(scores.seeds),
                "seed_std": None if scores.seeds is None else dataset.sampled(model, name).seed_std,
                "quoted": False,
            }
            for model, found in dataset.models.items()
            for name, scores in found.scores.items()
        ]
        blank = dict.fromkeys(("n", "std", "ci_low", "ci_high", "threshold", "seeds", "seed_std"))
        rows += [
            {"dataset": dataset.name, "model": model, "measure": measure.name, "value": value, **blank, "quoted": True}
            for measure in run.measures
            for model, value in run.quoted(dataset, measure.name).items()
        ]
    return rows


def carried_records(run: Run) -> list[Record]:
    return [
        {"dataset": quote.dataset or None, "model": quote.model, "column": column, "text": text}
        for quote in run.quotes
        for column, text in quote.others.items()
    ]


def comparison_records(run: Run) -> list[Record]:
    return [
        {"dataset": dataset.name, "measure": measure.name, **comparison._asdict()}
        for dataset in run.datasets
        for measure in run.measures
        for comparison in run.comparisons(dataset, measure)
    ]


def segmentation_records(run: Run) -> list[Record]:
    return [
        {
            "dataset": dataset.name,
            "model": model,
            **{key: value for key, value in test._asdict().items() if key != "detectable"},
            "verdict": verdict,
        }
        for dataset in run.datasets
        for model, test, verdict in run.segmentations(dataset)
    ]


def reading_records(run: Run) -> list[Record]:
    return [
        {"dataset": dataset.name, "source": source, "kind": reading.kind, "text": reading.text}
        for dataset in run.wholes
        for source, reading in [
            (TRUTH, dataset.reading),
            *((model, found.reading) for model, found in dataset.models.items()),
        ]
        if reading
    ]


def reading_lines(run: Run) -> list[str]:
    """A line for each source. Where they are many, those with one reading share a line."""
    rows, lines = reading_records(run), defaultdict(list)
    for place, row in enumerate(rows):
        lines[row["dataset"], row["text"], place * (len(rows) <= _MOST_LINES)].append(row["source"])
    return [
        f"{f'{dataset}, ' * (len(run.wholes) > 1)}{', '.join(sources)}: {text}."
        for (dataset, text, _), sources in lines.items()
    ]


def per_image_columns(run: Run) -> dict[str, Any]:
    """Dataset, model, image, then a column for each measure. Groups of images add no rows."""
    scored = [dataset for dataset in run.datasets if dataset.parent is None or dataset.has_own_truth]
    parts = [(dataset, model) for dataset in scored for model in dataset.models]
    columns: dict[str, Any] = {
        "dataset": [encodable(dataset.name) for dataset, _ in parts for _ in dataset.images],
        "model": [encodable(model) for dataset, model in parts for _ in dataset.images],
        "image": [encodable(image) for dataset, _ in parts for image in dataset.images],
    }
    for measure in run.measures:
        columns[measure.name] = np.concatenate(
            [
                dataset.models[model].scores[measure.name].per_image
                if measure.name in dataset.models[model].scores
                else np.full(len(dataset.images), np.nan)
                for dataset, model in parts
            ]
        )
    return columns
