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
    return [
        {
            "dataset": dataset.name,
            "model": model,
            "measure": name,
            **dataset.estimate(model, name)._asdict(),
            "threshold": scores.threshold,
        }
        for dataset in run.datasets
        for model, found in dataset.models.items()
        for name, scores in found.scores.items()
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
        {"dataset": dataset.name, "model": model, **test._asdict(), "verdict": verdict}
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
    """Dataset, model, image, then a column for each measure. A breakdown's groups add no rows."""
    parts = [(dataset, model) for dataset in run.wholes for model in dataset.models]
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
