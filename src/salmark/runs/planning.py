"""From the paths and options that a user gives to the settings and each data set's plan. No pixel is read."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from salmark.core.dataset import Video
from salmark.core.mistakes import PROBES
from salmark.core.options import MAP_KINDS, MISTAKES, TRUTH, Location, Options, by_owner, given, options_in
from salmark.core.origin import Origin
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.core.task import Task, TruthSource
from salmark.errors import SalmarkError, counted, some, unknown_choice
from salmark.io import patterns
from salmark.io.layout import ByDataset, Inputs, find_inputs
from salmark.io.pairing import pair
from salmark.io.patterns import natural_order
from salmark.io.sources import list_images
from salmark.runs.selection import listed, refuse_own_truth, refuse_shifted, renumbered, trimmed
from salmark.statistics.paired import Testing
from salmark.tasks import TASKS
from salmark.tasks.choosing import choose_measures, choose_protocol, choose_task, map_reader

_MISSING = ("error", "common")
_ON_ENCODING = " If the files' names are in a regional encoding, pass it, as in --encoding gbk."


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
    video = replace(video, trim_frames=max(video.trim_frames, protocol.trim_frames))
    inputs = find_inputs(
        models, given(options, (*TASKS[task.name].ROLES["Files"], "images")), notes, options["encoding"]
    )
    inputs = [item.with_seeds() for item in inputs]
    truths, protocol, lacking = task.open(inputs, protocol, options, notes)
    settings = Settings(task, protocol, measures, options["measures"] is None, testing, video)
    settings = widen(settings.without([*lacking, *["photo"] * (options["images"] is None)]))
    by_owner(options["map_kind"], "map_kind", models, MAP_KINDS)
    if "" in by_owner(options["correct"], "correct", [*models, TRUTH], MISTAKES):
        raise SalmarkError("Say whose files --correct is for, as in --correct truth=inverted or with a model's name.")
    plans = [_plan(*found, settings, options) for found in zip(inputs, truths, strict=True)]
    return task.suited(settings, options, (source.example() for plan in plans for source in plan.maps.values())), plans


def opening_options(task: Task) -> dict[str, Any]:
    """The options that steer how a task's files are opened, with their types. None of them writes anything."""
    hints = {name: hint for name, (hint, _) in options_in(TASKS[task.name].Files).items()}
    return hints | {"images": Location | None} | dict.fromkeys(("map_kind", "correct", "encoding", "mask_threshold"))


def _origin(inputs: Inputs, task: Task, options: Options) -> Origin:
    hints = opening_options(task)
    chosen = given(options, hints)
    paths = {
        name: patterns.fill(patterns.normalised(chosen.pop(name)), "dataset", inputs.name)
        for name in list(chosen)
        if os.PathLike[str] in get_args(hints[name])
    }
    maps = {inputs.owner(model): location for model, location in reversed(inputs.maps.items())}
    for name, choices in (("map_kind", MAP_KINDS), ("correct", MISTAKES)):
        found = by_owner(chosen.get(name), name, None, choices)
        chosen[name] = [f"{owner}={value}" for owner in ("", TRUTH, *maps) for value in found.get(owner, ())]
    truth, maps = (
        {name: _absolute(location) for name, location in part.items()} for part in (paths | inputs.truth, maps)
    )
    return Origin(truth, maps, json.loads(json.dumps(chosen, default=lambda value: np.asarray(value).tolist())))


def _absolute(location: str) -> str:
    """Through any links above it, so that it can be made relative to a real folder."""
    return (
        os.path.join(os.path.realpath(os.path.dirname(location)), os.path.basename(location))
        if os.path.basename(location) not in ("", ".", "..")
        else os.path.realpath(location)
    )


def _plan(inputs: Inputs, truth: TruthSource, settings: Settings, options: Options) -> Plan:
    """Find each model's map, and the photo if photos are given, for the images of the truth."""
    everything = sorted(truth.images, key=natural_order)
    corrections = by_owner(options["correct"], "correct", None, MISTAKES)
    if {"one-ahead", "one-behind"}.intersection(corrections.get(TRUTH, ())):
        raise SalmarkError("The truth's frames keep their numbers. Name the model, as in --correct MODEL=one-ahead.")
    if TRUTH in corrections:
        truth.correct(corrections[TRUTH])
    task, protocol, maps = settings.task, settings.protocol, {}
    for model, location in inputs.maps.items():
        reader = map_reader(task, options, inputs.owner(model))
        source = task.open_predictions(inputs.owner(model), location, reader, truth, protocol, options)
        source = renumbered(
            replace(source.decoded(options["encoding"]), corrections=corrections.get(inputs.owner(model), ()))
        )
        if not options["as_given"]:
            refuse_shifted(inputs.owner(model), source, everything)
        maps[model] = pair(everything, source, shared=truth.shares_maps)
    if not truth.clips and (clips := {image: clip for source in maps.values() for image, clip in source.clips.items()}):
        # A frame without a map lies in the folder of its clip's other frames.
        clip_of = {image.rpartition("/")[0]: clip for image, clip in clips.items()}
        truth.clips = {image: clips.get(image) or clip_of.get(image.rpartition("/")[0], "") for image in everything}
    if settings.video != Video() and not truth.clips:
        raise SalmarkError("--trim-frames and --pool-frames are for video. Put {clip} in the path to the truth.")
    wanted = trimmed(listed(everything, truth.clips, inputs, options), truth.clips, settings.video.trim_frames)
    photos = list_images(inputs.truth["images"], "photo") if "images" in inputs.truth else None
    photos = photos and pair(everything, photos.decoded(options["encoding"]), shared=truth.shares_maps)
    owners = [(model, task.prediction, source) for model, source in maps.items()]
    owners += [("The photo folder", "photo", photos)] if photos else []
    notes, gaps = [note for *_, source in owners for note in source.notes], []
    for owner, role, source in owners:
        if lacking := [image for image in wanted if image not in source.files]:
            gaps.append(
                f"{owner} lacks {len(lacking):,} of {counted(len(wanted), role)} in {source.location}: {some(lacking)}."
                + _ON_ENCODING * (not options["encoding"] and not any(map(str.isascii, lacking)))
            )
    images = [image for image in wanted if all(image in source.files for *_, source in owners)] if gaps else wanted
    if not images:
        advice = (
            "No image has all its files. If the names differ, give a pattern such as 'folder/pred{image}.png'. "
            "If the folder holds a folder for each model, pass folder/*. "
            "For several data sets, put {dataset} in the paths of both the maps and the truth."
        )
        raise SalmarkError("\n".join([*gaps, advice]))
    if gaps and options["list"] is not None:
        raise SalmarkError("\n".join([*gaps, "Add the files, as --list requires every image that it names."]))
    if gaps and options["missing"] == "error":
        advice = f"Add the files, or pass --missing common to score the {counted(len(images), 'image')} that all have."
        raise SalmarkError("\n".join([*gaps, advice]))
    if gaps:
        notes += [*gaps, f"Scored the {len(images):,} of {counted(len(wanted), 'image')} that all have."]
    plan = Plan(
        inputs.name, images, truth, maps, photos, _origin(inputs, settings.task, options), notes, seeds=inputs.seeds
    )
    plan.images = truth.narrow(plan, settings)
    if "video" in settings.needs:
        plan.previous = {
            late: early for early, late in pairwise(plan.images) if truth.clips[early] == truth.clips[late]
        }
    if not options["as_given"]:
        plan.probed = frozenset(plan.images[:: -(-len(plan.images) // PROBES)])
        for model, source in maps.items():
            refuse_own_truth(model, source, truth, plan.images)
    return plan
