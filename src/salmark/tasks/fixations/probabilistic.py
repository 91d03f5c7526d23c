"""What a run needs when models give log densities, or when the user gives a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from salmark.core.accumulator import Accumulator, chosen
from salmark.core.dataset import Dataset
from salmark.core.options import Location, Options
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import FileError, SalmarkError, counted, some
from salmark.io import patterns
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.maps import MapReader
from salmark.io.memory import unbatched
from salmark.io.pairing import pair
from salmark.io.readings import Reading, Survey
from salmark.io.sources import Source, list_images
from salmark.log_density import LogDensity, is_log_density
from salmark.parallel.workers import Compute
from salmark.tasks.fixations import catalogue, likelihood
from salmark.tasks.fixations.crowd import Shape
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.mean_density import summed

_BEST_MAPS = (
    "log densities; each measure gets its best map: the density, blurred by σ for CC, KL and SIM, "
    "and divided by the model's mean density on the other images for shuffled AUC"
)


@dataclass(frozen=True)
class GazeMapReader(MapReader):
    def decide(self, survey: Survey, origin: object) -> Reading:
        reading = super().decide(survey, origin)
        if reading.kind != "log-density":
            return reading
        return reading._replace(text=_BEST_MAPS + ", as stated" * bool(self.kind))


def suited(settings: Settings, options: Options) -> Settings:
    """For a run in which a model gives log densities."""
    measures, lacking = settings.measures, list(settings.lacking)
    if settings.is_default_set:
        measures = [*measures, *(settings.task.measures[name] for name in catalogue.OF_LOG_DENSITIES)]
    if options.get("other_fixations") is not None and options["other_maps"] is None:
        measures = [
            replace(item, requires=("other maps",)) if item.name == "shuffled_auc" else item for item in measures
        ]
        lacking.append("other maps")
    return replace(settings, measures=measures).without(lacking)


def counts_bits(plan: Plan, settings: Settings) -> bool:
    """Whether the run has a measure of log densities, or will gain one."""
    if settings.is_default_set:
        return any(is_log_density(source.example()) for source in plan.maps.values())
    return any(measure.name in catalogue.OF_LOG_DENSITIES for measure in settings.measures)


def prepare_log_densities(plan: Plan, shapes: dict[str, Shape], settings: Settings, compute: Compute) -> None:
    is_unblurred = settings.protocol.sigma is None and {"cc", "kl", "sim"} & {item.name for item in settings.measures}
    is_shuffled = "other images" in settings.needs and len(shapes) > 1
    for model, source in plan.maps.items():
        if (is_unblurred or is_shuffled) and is_log_density(source.example()):
            plan.maps[model] = summed(source, shapes, compute) if is_shuffled else source
            if is_unblurred:
                plan.notes.append(
                    f"{model}: its densities were not blurred for CC, KL and SIM. "
                    "Pass --sigma with the blur of --densities."
                )


def notes(accumulator: Accumulator, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
    ruled_out, gold = np.zeros(len(images)), np.ones(len(images))
    for model, found in dataset.models.items():
        tallies = accumulator.tallies(model)
        in_bits = [tallies[tally] for tally in likelihood.IN_BITS if tally in tallies]
        if in_bits and (names := chosen(images, np.isinf(in_bits[0].reshape(len(images), -1)[:, 0]))):
            yield (
                f"{model} gives a fixation the density 0 on {counted(len(names), 'image')}: {some(names)}. Its "
                "log-likelihood is −∞, so its measures in bits have no value. Mix a little uniform density into it."
            )
        elif "info_gain_explained" in found.scores and np.isnan(found.scores["info_gain_explained"].value):
            yield "Information gain explained has no value, because the other observers do not beat the baseline."
        elif likelihood.gains in tallies:
            gold = tallies[likelihood.gains][:, 1, 0]
        if likelihood.info_gain in tallies:
            ruled_out = np.fmax(ruled_out, tallies[likelihood.info_gain][:, 1])
    if names := chosen(images, np.isnan(gold)):
        yield f"Information gain explained leaves out {counted(len(names), 'image')} with one observer: {some(names)}."
    if names := chosen(images, gold <= 0):
        yield (
            f"The other observers do not beat the baseline on {counted(len(names), 'image')}: {some(names)}. "
            "Information gain explained, its interval and its tests include those, but its n, σ and wins do not."
        )
    if names := chosen(images, ruled_out > 0):
        yield (
            f"The center bias is nearly 0 at {counted(int(ruled_out.sum()), 'fixation')}, far from all those of other "
            f"images, in {some(names)}. Each gains a log density about 70 bits. "
            "Pass a larger --center-bandwidth, or --baseline."
        )


def refuse_zeros(gaze: Gaze, origin: object) -> Gaze:
    if gaze.log_baseline is not None and np.isinf(gaze.derived(likelihood.baseline_bits)).any():
        raise FileError(origin, "is −∞ at a fixation, so any gain is infinite. Mix a little uniform density into it.")
    return gaze


def other_maps(options: Options) -> list[LogDensity]:
    if options["other_maps"] is None:
        return []
    reader = MapReader("log-density" if options["map_kind"] else None, signed_are_logits=False)
    found = [reader.read_alone(values, "One of `other_maps`") for values in unbatched(options["other_maps"])]
    if not all(map(is_log_density, found)):
        raise SalmarkError("`other_maps` must hold log densities. Leave it out for an ordinary map.")
    return found


def open_baselines(location: Location | None, dataset: str, images: Sequence[str]) -> Source | None:
    """A single map serves for every image."""
    if location is None:
        return None
    path = patterns.fill(patterns.normalised(location), "dataset", dataset)
    source = list_images(path, "map", _BaselineReader(signed_are_logits=False))
    if len(source.files) == 1 and path.lower().endswith(PIXEL_SUFFIXES) and not patterns.has_field(path):
        return replace(source, files=dict.fromkeys(images, *source.files.values()))
    return pair(images, source)


def complete_baselines(source: Source, images: Sequence[str], notes: list[str]) -> Source:
    if lacking := [image for image in images if image not in source.files]:
        raise SalmarkError(
            f"{source.location} has no baseline for {counted(len(lacking), 'image')}: {some(lacking)}. Add them."
        )
    notes += source.notes
    return source.part(images)


@dataclass(frozen=True)
class _BaselineReader(MapReader):
    def _doubt(self, origin: object, cause: str, *kinds: str) -> SalmarkError:
        return SalmarkError(
            f"{origin} {cause}. A baseline is a grey map, or the logarithm of a density that sums to 1."
        )
