"""From plans to a finished run: each truth is loaded once, and every model's map is tallied against it."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from salmark.core.accumulator import Accumulator
from salmark.core.dataset import Dataset
from salmark.core.mistakes import Probe, probe, suspicions
from salmark.core.options import Location
from salmark.core.pair import Pair
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import FileError, SalmarkError
from salmark.io.files import collecting, raise_for, raise_for_unshared
from salmark.parallel.workers import Compute, run_chunks
from salmark.runs.breakdown import Breakdown
from salmark.runs.run import Run
from salmark.runs.seeds import with_seeds_joined

_PAIR_SECONDS_PER_MEGAPIXEL = 0.003
_SHORT_CHUNK_SECONDS, _LONG_CHUNK_SECONDS = 0.04, 0.4
_CHUNKS = 300
_ROWS_IN_A_REFERENCE = 20
# Each chunk also reads the frame before its first.
_FEWEST_FRAMES = 8


@dataclass
class _Findings:
    """Of some images of a plan. Bad files are collected, not raised, so that one run names them all."""

    accumulator: Accumulator
    facts: dict[str | None, dict[str, Hashable]] = field(default_factory=dict)
    """By model, or None for the truth, and then by image."""
    errors: dict[str, list[FileError]] = field(default_factory=dict)
    """By image."""
    probes: dict[str, dict[str, Probe | None]] = field(default_factory=dict)
    """By model and image."""


def evaluate_plans(
    plans: Sequence[Plan],
    settings: Settings,
    compute: Compute,
    models: list[str],
    notes: list[str],
    by: Sequence[Location] = (),
    encoding: str | None = None,
    tally: Callable[[Sequence[Plan], Settings, Compute], list[Accumulator]] | None = None,
) -> Run:
    """`tally` may supply tallies that were made before."""
    breakdowns = [
        [Breakdown(key, plan.name, plan.images, encoding) for key in by if key not in plan.truth.columns]
        for plan in plans
    ]
    accumulators, datasets, measures = (tally or tally_plans)(plans, settings, compute), [], []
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


def tally_plans(
    plans: Sequence[Plan], settings: Settings, compute: Compute, activity: str = "Scoring"
) -> list[Accumulator]:
    """Tally every pair, and settle each source's reading on the way."""
    for plan in plans:
        plan.truth.prepare(plan, settings, compute)
    found = [_Findings(Accumulator(settings, len(plan.images))) for plan in plans]
    _fill(found, plans, [range(len(plan.images)) for plan in plans], compute, activity)
    if all(
        len(item.facts.get(owner, ())) == len(plan.images)
        for plan, item in zip(plans, found, strict=True)
        for owner in (None, *plan.maps)
    ):
        _fill(found, plans, [_settle(*pair) for pair in zip(plans, found, strict=True)], compute, activity)
    raise_for(error for item in found for errors in item.errors.values() for error in errors)
    for plan, item in zip(plans, found, strict=True):
        probes = {model: [*filter(None, map(by_image.get, plan.images))] for model, by_image in item.probes.items()}
        computed = [model for model, source in plan.maps.items() if source.is_computed]
        for suspicion in suspicions(probes, plan.truth.corrections, computed):
            raise SalmarkError(f"{plan.name}: {suspicion} If nothing is wrong, --as-given goes ahead.")
    return [item.accumulator for item in found]


def _settle(plan: Plan, found: _Findings) -> list[int]:
    """The rows that must be scored again. What went wrong with them may have been due to the reading."""
    again = {*plan.truth.settle(found.facts[None])}
    again.update(image for model, source in plan.maps.items() for image in source.settle(found.facts[model]))
    again |= {image for image, earlier in plan.previous.items() if earlier in again}
    found.errors = {image: errors for image, errors in found.errors.items() if image not in again}
    return [row for row, image in enumerate(plan.images) if image in again]


def _fill(
    found: list[_Findings], plans: Sequence[Plan], rows: Sequence[Sequence[int]], compute: Compute, activity: str
) -> None:
    chunks, places = [], []
    seconds, memory, total, finished = 0.0, 0, 0, 0
    for plan, whole, wanted in zip(plans, found, rows, strict=True):
        if not wanted:
            continue
        settings = whole.accumulator.settings
        per_image, largest = _cost_of_an_image(plan, settings)
        seconds, memory = seconds + per_image * len(wanted), max(memory, largest)
        total += len(wanted) * max(1, len(plan.maps))
        chunk_seconds = min(max(_SHORT_CHUNK_SECONDS, per_image * len(wanted) / _CHUNKS), _LONG_CHUNK_SECONDS)
        step = max(_FEWEST_FRAMES if plan.previous else 1, round(chunk_seconds / per_image))
        for share in (list(wanted[start : start + step]) for start in range(0, len(wanted), step)):
            chunks.append((plan.part([plan.images[row] for row in share]), settings))
            places.append((whole, share))
    with closing(run_chunks(_tally, chunks, compute, seconds=seconds, memory=memory)) as results:
        for index, part in results if chunks else ():
            raise_for_unshared(error for errors in part.errors.values() for error in errors)
            whole, share = places[index]
            whole.accumulator.insert(share, part.accumulator)
            whole.errors |= part.errors
            for owner, facts in part.facts.items():
                whole.facts.setdefault(owner, {}).update(facts)
            for model, probes in part.probes.items():
                whole.probes.setdefault(model, {}).update(probes)
            finished += len(share) * max(1, len(chunks[index][0].maps))
            compute.progress(activity, finished, total)


def _tally(chunk: tuple[Plan, Settings]) -> _Findings:
    """The work of a worker."""
    plan, settings = chunk
    accumulator = Accumulator(settings, len(plan.images))
    found = _Findings(accumulator, {owner: {} for owner in (None, *plan.maps)})
    pairs: dict[str, Pair | None] = {}
    for row, image in enumerate(plan.images):
        earlier = plan.previous.get(image)
        if not row or earlier != plan.images[row - 1]:
            pairs = {} if earlier is None else _pairs_of(plan, earlier, settings)
        truth = None
        errors: list[FileError] = []
        with collecting(errors):
            truth, found.facts[None][image] = plan.truth.load(image, settings.protocol)
            accumulator.add_truth(row, truth)
            for name, tallies_of in plan.truth.references.items():
                accumulator.add_tallies(row, name, tallies_of(truth, settings.talliers))
        for model, source in plan.maps.items():
            with collecting(errors):
                values, found.facts[model][image] = source.read(image, None if truth is None else truth.shape)
                if truth is not None:
                    pair = accumulator.add_map(row, model, values, truth, source.files[image], pairs.get(model))
                    pairs[model] = pair if plan.previous else None
                    if image in plan.probed:
                        found.probes.setdefault(model, {})[image] = probe(values, truth)
        if errors:
            found.errors[image] = errors
    return found


def _pairs_of(plan: Plan, image: str, settings: Settings) -> dict[str, Pair | None]:
    """By model. A bad file is reported where its own frame is scored."""
    with suppress(SalmarkError):
        truth = plan.truth.load(image, settings.protocol)[0]
        return {
            model: truth.pair(source.read(image, truth.shape)[0], settings.protocol)
            for model, source in plan.maps.items()
        }
    return {}


def _cost_of_an_image(plan: Plan, settings: Settings) -> tuple[float, int]:
    """Roughly, the seconds for a usual image and the bytes for the largest."""
    usual, most = plan.truth.pixels()
    effort = 1 + sum(measure.effort for measure in settings.measures)
    passes = len(plan.maps) + 1 + _ROWS_IN_A_REFERENCE * len(plan.truth.references)
    # A model's maps may be far larger than the truth.
    in_a_map = max((source.part(plan.images[:1]).pixels()[1] for source in plan.maps.values()), default=0)
    seconds = (usual / 1e6 * _PAIR_SECONDS_PER_MEGAPIXEL * effort + 1e-4) * passes
    return seconds, max(most * (32 if effort == 1 else 128), in_a_map * 16)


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
