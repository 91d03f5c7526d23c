"""The training runs of one model, joined into one row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from salmark.core.dataset import Dataset, ModelScores, Scores
from salmark.core.plan import Plan


def with_seeds_joined(dataset: Dataset, plan: Plan) -> Dataset:
    """Pictures show each model's first run."""
    if not plan.seeds:
        return dataset
    owners = {name: model for model, names in plan.seeds.items() for name in names}
    runs: dict[str, list[ModelScores]] = {}
    for name, found in dataset.models.items():
        runs.setdefault(owners.get(name, name), []).append(found)
    maps = {model: plan.maps[plan.seeds.get(model, [model])[0]] for model in runs if model in plan.maps | plan.seeds}
    models = {model: _joined(parts) for model, parts in runs.items()}
    return replace(dataset, models=models, plan=dataset.plan and replace(plan, maps=maps))


def _joined(runs: Sequence[ModelScores]) -> ModelScores:
    first = runs[0]
    if len(runs) == 1:
        return first
    scores = {name: _mean([run.scores[name] for run in runs]) for name in first.scores}
    curves = {name: np.mean([run.curves[name] for run in runs], axis=0) for name in first.curves}
    texts = dict.fromkeys(run.reading.text for run in runs if run.reading)
    return ModelScores(
        scores, curves, first.reading and first.reading._replace(text=f"{len(runs)} seeds; {' / '.join(texts)}")
    )


def _mean(runs: Sequence[Scores]) -> Scores:
    values, replicates = (
        np.array([run.value for run in runs]),
        [run.replicates for run in runs if run.replicates is not None],
    )
    return Scores(
        float(values.mean()),
        np.mean([run.per_image for run in runs], axis=0),
        runs[0].threshold if len({run.threshold for run in runs}) == 1 else None,
        np.mean(replicates, axis=0) if replicates else None,
        runs[0].truth_area,
        values,
    )
