"""Finding a run's input files again, through the readers that scored them."""

import math
from dataclasses import replace
from typing import Any

from salmark.core.accumulator import Accumulator, score_alone
from salmark.core.dataset import Dataset
from salmark.core.options import TRUTH, Options
from salmark.core.origin import Origin
from salmark.core.pair import Truth
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import SalmarkError, some
from salmark.io import patterns
from salmark.io.readings import Reading
from salmark.runs.merging import joined_plans
from salmark.runs.planning import opening_options, plan_run
from salmark.runs.run import Run

_MOVED = "A run finds its inputs relative to its own folder. Move them back, or evaluate again."


def reopen(run: Run, dataset: Dataset, defaults: Options) -> tuple[Plan | None, list[str]]:
    """The files that are still there, and what became of the others. `defaults` are those of an evaluation."""
    if dataset.plan and all(model in dataset.plan.maps for origin in dataset.origins for model in origin.maps):
        return dataset.plan, []
    plan = dataset.plan
    problems: list[str] = []
    for origin in dataset.origins:
        try:
            found = _planned(run, dataset, origin, defaults, problems)
            plan = joined_plans(plan, found, dataset.images) if plan else found
        except SalmarkError as error:
            problems.append(f"{dataset.name}: {error}")
        except (TypeError, ValueError, LookupError, AttributeError):
            problems.append(f"The run's record of the inputs of {dataset.name} is damaged. Evaluate again.")
    if not dataset.origins:
        problems.append(f"The run does not say where the files of {dataset.name} were. Evaluate its folders again.")
    return plan, problems


def changes(run: Run, dataset: Dataset, plan: Plan, row: int, truth: Truth, predictions: dict[str, Any]) -> list[str]:
    """Whose files for this image are no longer the ones that were scored. A map shows that by its score."""
    if truth.digest().hex() != dataset.digests[row]:
        return ["the truth"]
    known = [run.task.measures.get(item.name) for item in run.measures if not (item.at_peak or item.is_outdated)]
    simple = [item for item in known if item and {"points", "density", "clip"}.issuperset(item.requires)]
    settings = Settings(run.task, run.protocol, sorted(simple, key=lambda item: item.effort)[:2])

    def differs(model: str, scores: dict[str, float]) -> bool:
        stored = dataset.models[model].scores
        return any(
            not math.isnan(before := stored[name].per_image[row])
            and not math.isclose(scores[name], before, rel_tol=1e-6, abs_tol=1e-7)
            for name in scores.keys() & stored.keys()
        )

    # A frame alone mostly gives its stored score. Only where it does not is its whole clip read.
    return [
        model
        for model, values in predictions.items()
        if dataset.seed_count(model) == 1
        and differs(model, score_alone(settings, values, truth, model))
        and ("clip" not in settings.needs or differs(model, _scored_in_clip(settings, dataset, plan, row, model)))
    ]


def _scored_in_clip(settings: Settings, dataset: Dataset, plan: Plan, row: int, model: str) -> dict[str, float]:
    clips, source = dataset.clips or dataset.images, plan.maps[model]
    frames = [image for image, clip in zip(dataset.images, clips, strict=True) if clip == clips[row]]
    if gone := set(frames).difference(source.files.keys() & plan.images):
        raise SalmarkError(f"A file of {some(sorted(gone))} has gone since the run. Put it back, or evaluate again.")
    accumulator = Accumulator(settings, len(frames))
    for place, frame in enumerate(frames):
        truth = plan.truth.load(frame, settings.protocol)[0]
        accumulator.add_truth(place, truth)
        accumulator.add_map(place, model, source.read(frame, truth.shape)[0], truth, source.files[frame])
    scores = accumulator.dataset(dataset.name, frames, [clips[row]] * len(frames)).models[model].scores
    return {name: found.per_image[frames.index(dataset.images[row])] for name, found in scores.items()}


def _planned(run: Run, dataset: Dataset, origin: Origin, defaults: Options, problems: list[str]) -> Plan:
    allowed = opening_options(run.task)
    gone = {name: location for name, location in (origin.truth | origin.maps).items() if not patterns.exists(location)}
    if lost := [location for name, location in origin.truth.items() if name in gone and name != "images"]:
        raise SalmarkError(f"the truth is no longer at {some(lost)}. {_MOVED}")
    problems += [
        f"{dataset.name}: the files of {name} are no longer at {location}. {_MOVED}" for name, location in gone.items()
    ]
    maps = {model: location for model, location in origin.maps.items() if model in dataset.models and model not in gone}
    options = {
        name: value for name, value in (origin.options | origin.truth).items() if name in allowed and name not in gone
    }
    for name in ("map_kind", "correct"):
        options[name] = [text for text in options.get(name, ()) if text.rpartition("=")[0] in ("", TRUTH, *maps)]
    options = {**defaults, **options, "protocol": run.protocol, "missing": "common", "as_given": True}
    (plan,) = plan_run(maps, options, [], lambda settings: replace(settings, measures=[]))[1]
    plan.truth.resume(_thawed(dataset.reading))
    for model, source in plan.maps.items():
        source.reading = _thawed(dataset.models[model].reading)
    return plan


def _thawed(reading: Reading | None) -> Reading | None:
    """JSON has made a list of the rule's tuple."""
    return reading._replace(rule=tuple(reading.rule)) if reading and isinstance(reading.rule, list) else reading
