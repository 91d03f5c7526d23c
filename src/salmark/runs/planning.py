"""From the paths and options that a user gives to the settings and each data set's plan. No pixel is read."""

import os
from collections.abc import Callable, Mapping
from itertools import groupby

from salmark.core.dataset import Video
from salmark.core.options import Options, given
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.core.task import TruthSource
from salmark.errors import SalmarkError, counted, some, unknown_choice
from salmark.io.layout import ByDataset, Inputs, find_inputs
from salmark.io.pairing import pair
from salmark.io.patterns import natural_order
from salmark.io.sources import image_key, list_images
from salmark.statistics.paired import Testing
from salmark.tasks import TASKS
from salmark.tasks.choosing import choose_measures, choose_protocol, choose_task

_MISSING = ("error", "common")


def plan_run(
    models: Mapping[str, ByDataset],
    options: Options,
    notes: list[str],
    widen: Callable[[Settings], Settings] = lambda settings: settings,
) -> tuple[Settings, list[Plan]]:
    """`widen` may add measures before the truth gets ready for them."""
    testing = Testing(options["test"], options["alpha"], options["seed"])
    video = Video(options.get("pool_frames", False), options.get("trim_frames", 0))
    if options["missing"] not in _MISSING:
        raise unknown_choice("way to treat missing maps", options["missing"], _MISSING)
    task = choose_task(options)
    protocol, measures = choose_protocol(task, options), choose_measures(task, options["measures"])
    inputs = find_inputs(
        models, given(options, (*TASKS[task.name].ROLES["Files"], "images")), notes, options["encoding"]
    )
    truths, protocol, lacking = task.open(inputs, protocol, options, notes)
    settings = Settings(task, protocol, measures, options["measures"] is None, testing, video)
    settings = widen(settings.without([*lacking, *["photo"] * (options["images"] is None)]))
    return settings, [_plan(*found, settings, options) for found in zip(inputs, truths, strict=True)]


def _plan(inputs: Inputs, truth: TruthSource, settings: Settings, options: Options) -> Plan:
    """Find each model's map, and the photo if photos are given, for the images of the truth."""
    if settings.video != Video() and not truth.clips:
        raise SalmarkError("--trim-frames and --pool-frames are for video. Put {clip} in the path to the truth.")
    everything = sorted(truth.images, key=natural_order)
    wanted = _trimmed(_listed(everything, inputs), truth.clips, settings.video.trim_frames)
    reader = settings.task.map_reader(options)
    maps = {model: pair(everything, list_images(location, "map", reader)) for model, location in inputs.maps.items()}
    photos = pair(everything, list_images(inputs.truth["images"], "photo")) if "images" in inputs.truth else None
    owners = [(model, "map", source) for model, source in maps.items()]
    owners += [("The photo folder", "photo", photos)] if photos else []
    notes, gaps = [note for *_, source in owners for note in source.notes], []
    for owner, role, source in owners:
        if lacking := [image for image in wanted if image not in source.files]:
            gaps.append(
                f"{owner} lacks {len(lacking):,} of {counted(len(wanted), role)} in {source.location}: {some(lacking)}."
            )
    images = [image for image in wanted if all(image in source.files for *_, source in owners)] if gaps else wanted
    if not images:
        advice = (
            "No image has all its files. If the names differ, give a pattern such as 'folder/pred{image}.png'. "
            "If the folder holds a folder for each model, pass folder/*."
        )
        raise SalmarkError("\n".join([*gaps, advice]))
    if gaps and options["missing"] == "error":
        advice = f"Add the files, or pass --missing common to score the {counted(len(images), 'image')} that all have."
        raise SalmarkError("\n".join([*gaps, advice]))
    if gaps:
        notes += [*gaps, f"Scored the {len(images):,} of {counted(len(wanted), 'image')} that all have."]
    locations = [os.path.abspath(location) for location in (*inputs.truth.values(), *inputs.maps.values())]
    plan = Plan(inputs.name, images, truth, maps, photos, locations, notes)
    plan.images = truth.narrow(plan, settings)
    return plan


def _listed(images: list[str], inputs: Inputs) -> list[str]:
    if inputs.only is None:
        return images
    keys, known = set(map(image_key, inputs.only)), set(map(image_key, images))
    if absent := [name for name in inputs.only if image_key(name) not in known]:
        raise SalmarkError(f"The index of {inputs.name} lists images without truth: {some(absent)}. Mend the index.")
    return [image for image in images if image_key(image) in keys]


def _trimmed(images: list[str], clips: Mapping[str, str], count: int) -> list[str]:
    if not count:
        return images
    kept = []
    for clip, group in groupby(images, clips.get):
        frames = list(group)
        if len(frames) <= 2 * count:
            raise SalmarkError(
                f"The clip {clip} has only {counted(len(frames), 'frame')}, so none is left. Lower --trim-frames."
            )
        kept += frames[count:-count]
    return kept
