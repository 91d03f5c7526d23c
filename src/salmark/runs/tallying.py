"""Each truth is loaded once, and every model's map is tallied against it."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from importlib import import_module

from salmark.core.accumulator import Accumulator
from salmark.core.mistakes import Probe, probe, suspicions
from salmark.core.pair import Pair
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import GO_AHEAD, FileError, SalmarkError
from salmark.io.files import collecting, raise_for, raise_for_unshared
from salmark.io.remembering import remembering
from salmark.parallel.workers import Compute, run_chunks

_PAIR_SECONDS_PER_MEGAPIXEL = 0.003
_SHORT_CHUNK_SECONDS, _LONG_CHUNK_SECONDS = 0.04, 0.4
_SHARE_OF_A_FURTHER_PROTOCOL = 0.1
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

    def insert(self, rows: list[int], part: "_Findings") -> None:
        raise_for_unshared(error for errors in part.errors.values() for error in errors)
        self.accumulator.insert(rows, part.accumulator)
        self.errors |= part.errors
        for owner, facts in part.facts.items():
            self.facts.setdefault(owner, {}).update(facts)
        for model, probes in part.probes.items():
            self.probes.setdefault(model, {}).update(probes)


def tally_plans(
    plans: Sequence[Plan], settings: Settings, compute: Compute, activity: str = "Scoring"
) -> list[Accumulator]:
    """Tally every pair, and settle each source's reading on the way."""
    return tally_each([(plan, settings) for plan in plans], compute, activity)


def tally_each(work: Sequence[tuple[Plan, Settings]], compute: Compute, activity: str = "Scoring") -> list[Accumulator]:
    """The same with settings for each plan. Plans for the same images share one reading of each file."""
    for plan, settings in work:
        plan.truth.prepare(plan, settings, compute)
    plans = [plan for plan, _ in work]
    found = [_Findings(Accumulator(settings, len(plan.images))) for plan, settings in work]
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
            raise SalmarkError(f"{plan.name}: {suspicion} {GO_AHEAD}")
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
    alike: dict[tuple[str, tuple[str, ...], Sequence[int]], list[tuple[Plan, _Findings]]] = {}
    for plan, whole, wanted in zip(plans, found, rows, strict=True):
        alike.setdefault((plan.name, tuple(plan.images), tuple(wanted)), []).append((plan, whole))
    chunks, places = [], []
    seconds, memory, total, finished = 0.0, 0, 0, 0
    for (*_, wanted), group in alike.items():
        if not wanted:
            continue
        first, whole = group[0]
        per_image, largest = _cost_of_an_image(first, whole.accumulator.settings, len(group))
        seconds, memory = seconds + per_image * len(wanted), max(memory, largest)
        total += len(wanted) * max(1, len(first.maps))
        chunk_seconds = min(max(_SHORT_CHUNK_SECONDS, per_image * len(wanted) / _CHUNKS), _LONG_CHUNK_SECONDS)
        step = max(_FEWEST_FRAMES if first.previous else 1, round(chunk_seconds / per_image))
        for share in (list(wanted[start : start + step]) for start in range(0, len(wanted), step)):
            images = [first.images[row] for row in share]
            chunks.append([(plan.part(images), whole.accumulator.settings) for plan, whole in group])
            places.append((group, share))
    with closing(run_chunks(_tally, chunks, compute, seconds=seconds, memory=memory)) as results:
        for index, parts in results if chunks else ():
            group, share = places[index]
            for (_, whole), part in zip(group, parts, strict=True):
                whole.insert(share, part)
            plan, settings = chunks[index][0]
            if not finished and len(chunks) > 1 and settings.measures:
                # Intervals will need it. Now the workers are busy meanwhile; later they would all wait.
                import_module("scipy.special")
            finished += len(share) * max(1, len(plan.maps))
            compute.progress(activity, finished, total)


def _tally(chunk: Sequence[tuple[Plan, Settings]]) -> list[_Findings]:
    """The work of a worker."""
    found = [
        _Findings(Accumulator(settings, len(plan.images)), {owner: {} for owner in (None, *plan.maps)})
        for plan, settings in chunk
    ]
    steps = [_image_by_image(plan, item) for (plan, _), item in zip(chunk, found, strict=True)]
    for _ in chunk[0][0].images:
        with remembering() if len(chunk) > 1 else nullcontext():
            for step in steps:
                next(step)
    return found


def _image_by_image(plan: Plan, found: _Findings) -> Iterator[None]:
    accumulator, settings = found.accumulator, found.accumulator.settings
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
        yield


def _pairs_of(plan: Plan, image: str, settings: Settings) -> dict[str, Pair | None]:
    """By model. A bad file is reported where its own frame is scored."""
    with suppress(SalmarkError):
        truth = plan.truth.load(image, settings.protocol)[0]
        return {
            model: truth.pair(source.read(image, truth.shape)[0], settings.protocol)
            for model, source in plan.maps.items()
        }
    return {}


def _cost_of_an_image(plan: Plan, settings: Settings, protocols: int) -> tuple[float, int]:
    """Roughly, the seconds for a usual image and the bytes for the largest, under so many protocols."""
    usual, most = plan.truth.pixels()
    effort = 1 + sum(measure.effort for measure in settings.measures)
    passes = len(plan.maps) + 1 + _ROWS_IN_A_REFERENCE * len(plan.truth.references)
    # A model's maps may be far larger than the truth.
    in_a_map = max((source.part(plan.images[:1]).pixels()[1] for source in plan.maps.values()), default=0)
    seconds = (usual / 1e6 * _PAIR_SECONDS_PER_MEGAPIXEL * effort + 1e-4) * passes
    memory = max(most * (32 if effort == 1 else 128), in_a_map * 16)
    # Files that several protocols share stay in memory until their image is done.
    kept = 0 if protocols == 1 else len(plan.maps) // 2
    return seconds * (1 + _SHARE_OF_A_FURTHER_PROTOCOL * (protocols - 1)), memory * (1 + kept)
