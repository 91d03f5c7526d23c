"""The numbers behind the page's table of images and its curves, packed for the page's script."""

import base64
from typing import Any

import numpy as np

from salmark.core.dataset import Dataset
from salmark.errors import some
from salmark.report.escaping import printable
from salmark.report.scores.tables import describe_errors, heading_of, shown_lead
from salmark.runs.run import Run

IN_A_FILE, WHEN_SERVED = 1_500_000, 20_000_000
"""The most scores in a page. Each takes under three bytes."""

_NO_SCORE = 65535
_MOST_CURVES = 200


def explorer_data(run: Run, most: int) -> tuple[dict[str, Any], str]:
    """The data, and a sentence on what it leaves out."""
    names = list(dict.fromkeys([shown_lead(run).name, *run.shown, *(measure.name for measure in run.measures)]))
    sizes = np.cumsum([len(dataset.images) * len(run.models) for dataset in run.wholes])
    datasets = run.wholes[: max(1, int(np.searchsorted(sizes, most, "right")))]
    kept = names[: max(1, most // int(sizes[len(datasets) - 1]))]
    lost = [*names[len(kept) :], *(dataset.name for dataset in run.wholes[len(datasets) :])]
    data = {
        "models": list(map(printable, run.models)),
        "rivals": [model in run.rivals for model in run.models],
        "errors": describe_errors(run),
        "decimals": run.layout.decimals,
        "measures": [
            {"name": item.name, "label": heading_of(item), "direction": item.direction}
            for item in map(run.measure, kept)
        ],
        "datasets": [
            _packed(run, item, kept, with_curves=place * len(run.models) < _MOST_CURVES)
            for place, item in enumerate(datasets)
        ],
    }
    limit = f"This table holds at most {most:,} scores, so it leaves out {some(lost, 12)}. per_image.csv has them all."
    return data, limit * bool(lost)


def _packed(run: Run, dataset: Dataset, measures: list[str], *, with_curves: bool) -> dict[str, Any]:
    row_of, nothing = {image: row for row, image in enumerate(dataset.images)}, np.full(len(dataset.images), np.nan)
    found = [dataset.models.get(model) for model in run.models]
    curves = dict.fromkeys(name for item in dataset.models.values() for name in item.curves) if with_curves else {}
    return {
        "name": printable(dataset.name),
        "images": list(map(printable, dataset.images)),
        "clips": dataset.clips and np.unique(dataset.clips, return_inverse=True)[1].tolist(),
        "groups": [
            {"name": printable(group.name), "rows": [row_of[image] for image in group.images if image in row_of]}
            for group in run.datasets
            if group.parent == dataset.name
        ],
        "scores": {
            name: _in_16_bits(
                [item.scores[name].per_image if item and name in item.scores else nothing for item in found]
            )
            for name in measures
        },
        "curves": {
            name: _in_16_bits(
                [item.curves[name] if item and name in item.curves else np.full(256, np.nan) for item in found]
            )
            for name in curves
        },
    }


def _in_16_bits(rows: list[np.ndarray]) -> dict[str, Any]:
    """That is exact to a 65,000th of their range."""
    values = np.array(rows)
    known = values[np.isfinite(values)]
    low, step = (float(known.min()), float(np.ptp(known)) / (_NO_SCORE - 1) or 1) if known.size else (0, 1)
    levels = np.where(np.isfinite(values), np.rint((values - low) / step), _NO_SCORE).astype("<u2")
    return {"low": low, "step": step, "levels": base64.b64encode(levels.tobytes()).decode()}
