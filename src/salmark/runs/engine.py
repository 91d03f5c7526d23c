"""From plans to a finished run."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from salmark.core.accumulator import Accumulator
from salmark.core.dataset import Dataset
from salmark.core.options import Location
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.parallel.workers import Compute
from salmark.runs.breakdown import Breakdown
from salmark.runs.run import Run
from salmark.runs.seeds import with_seeds_joined
from salmark.runs.tallying import tally_plans


def evaluate_plans(
    plans: Sequence[Plan],
    settings: Settings,
    compute: Compute,
    models: list[str],
    notes: list[str],
    by: Sequence[Location] = (),
    encoding: str | None = None,
    tallied: Sequence[Accumulator] = (),
) -> Run:
    """`tallied` has the tallies of each plan, if they were made before."""
    breakdowns = [
        [Breakdown(key, plan.name, plan.images, encoding) for key in by if key not in plan.truth.columns]
        for plan in plans
    ]
    accumulators, datasets, measures = list(tallied) or tally_plans(plans, settings, compute), [], []
    for plan, keys in zip(plans, breakdowns, strict=True):
        accumulator = accumulators.pop(0)
        whole, *groups = _summarise(plan, accumulator, keys)
        datasets += [with_seeds_joined(dataset, plan) for dataset in (whole, *groups)]
        measures += accumulator.measures()
        own = [
            *plan.truth.notes,
            *plan.notes,
            *accumulator.notes(whole, plan.images),
            *(note for key in keys for note in key.notes),
        ]
        for group, group_notes in _with_own_truth(plan, settings, compute):
            datasets.append(group)
            own += [f"{group.name}: {note}" for note in group_notes if note not in own]
        notes = notes + [f"{plan.name}: {note}" if len(plans) > 1 else note for note in own]
        plan.truth.finish(plan.images, settings.protocol, compute)
    references = dict.fromkeys(name for plan in plans for name in plan.truth.references)
    choices = [*plans[0].truth.choices, *(settings.protocol.of_share if "size" in by else ())]
    # Notes are shared with the run, so they do not say where its folders lay.
    for location in (location for plan in plans for location in plan.locations):
        above = os.path.dirname(os.path.dirname(location.partition("{")[0].rstrip("/") + "/")).replace(os.sep, "/")
        notes = [note.replace(f" {above}/", " …/") for note in notes] if above.strip("/") else notes
    return Run.of(settings, measures, [*models, *references], datasets, notes, choices)


def _with_own_truth(plan: Plan, settings: Settings, compute: Compute) -> Iterator[tuple[Dataset, list[str]]]:
    """The groups into which the truth divides itself. They come after the whole, which settles the maps' readings."""
    groups = [
        replace(
            plan, name=f"{plan.name}/{name}", images=truth.images, truth=truth, maps={**plan.maps}, probed=frozenset()
        )
        for name, truth in plan.truth.groups(settings).items()
    ]
    accumulators = tally_plans(groups, settings, compute, "Scoring groups") if groups else []
    for group, accumulator in zip(groups, accumulators, strict=True):
        (dataset,) = _summarise(group, accumulator, ())
        dataset.parent, dataset.has_own_truth, dataset.origins = plan.name, True, []
        yield with_seeds_joined(dataset, group), [*group.truth.notes, *accumulator.notes(dataset, group.images)]


def _summarise(plan: Plan, accumulator: Accumulator, breakdowns: Sequence[Breakdown]) -> Iterator[Dataset]:
    clips = [plan.truth.clips[image] for image in plan.images] if plan.truth.clips else None
    whole = accumulator.dataset(plan.name, plan.images, clips)
    whole.plan, whole.reading, whole.origins = plan, plan.truth.reading, [plan.origin]
    for model, source in plan.maps.items():
        whole.models[model].reading = source.reading
    yield whole
    for breakdown in breakdowns:
        for name, rows in breakdown.groups(plan.images, accumulator.shares).items():
            if not accumulator.settings.protocol.skips_empty or accumulator.shares[rows].any():
                group = accumulator.dataset(f"{plan.name}/{name}", plan.images, clips, rows)
                group.parent = plan.name
                yield group
