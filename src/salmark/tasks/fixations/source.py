"""A data set of eye fixations, their densities or both."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from salmark.core.options import Options
from salmark.core.plan import Plan
from salmark.core.resizing import resized
from salmark.core.settings import Settings
from salmark.core.task import TruthSource
from salmark.errors import GO_AHEAD, FileError, SalmarkError, counted, some
from salmark.eye_data.files import Fixations, Recording, read_fixations
from salmark.eye_data.files.densities import lie_elsewhere, refuse_points
from salmark.eye_data.files.typed import fixation_options
from salmark.eye_data.sizes import agreed_shapes, stated_shapes
from salmark.io.layout import Inputs
from salmark.io.maps import MapReader
from salmark.io.marked_images import earlier_recipes, refuse_stray_names, write_marked
from salmark.io.pairing import pair
from salmark.io.photos import read_photo
from salmark.io.readings import Reading
from salmark.io.sources import Source, list_images
from salmark.parallel.workers import Compute, run_chunks
from salmark.tasks.fixations.crowd import Crowd, Points, Shape
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.options import DENSITY, FixationProtocol, doubt_of_unit, sigma_in_pixels
from salmark.tasks.fixations.probabilistic import (
    complete_baselines,
    counts_bits,
    open_baselines,
    prepare_log_densities,
    refuse_zeros,
)
from salmark.tasks.fixations.references import CENTER_BIAS, HUMAN, center_bias, human

_CHUNK = 8
_DENSITIES_CHECKED = 24


class GazeSource(TruthSource):
    corrections: Mapping[str, str] = MappingProxyType({"upside-down": "--origin bottom-left", "swapped": "--swap-xy"})

    def __init__(self, inputs: Inputs, options: Options, out: str | None) -> None:
        """`out` is a folder for the densities."""
        self.size, self.out, self.notes = options["size"], out, []
        self.recording: Recording | None = None
        self.densities: Source | None = None
        self.photos: Source | None = None
        self.scale: float | None = None
        """By how much the data set's usual blur was scaled, if that blur is in use."""
        self.crowd: Crowd | None = None
        self.fixations: dict[str, Fixations] = {}
        self.clip_crowds: dict[str, Crowd] = {}
        self.has_human = False
        self.sigma_in_pixels = None if options["as_given"] else sigma_in_pixels(options)
        self.grouped: dict[str, dict[str, Fixations]] = {}
        if "fixations" in inputs.truth:
            self.recording = read_fixations(inputs.truth["fixations"], fixation_options(options))
            self.images, self.clips, self.notes = self.recording.images, self.recording.clips, [*self.recording.notes]
            self.columns, self.shares_maps = list(self.recording.groups), self.recording.shares_maps
            if self.recording.origin != "top-left":
                self.corrections = {**self.corrections, "upside-down": "--origin top-left"}
        if "densities" in inputs.truth:
            self.densities = list_images(inputs.truth["densities"], "density", MapReader(signed_are_logits=False))
            if self.recording:
                self.densities = pair(self.images, self.densities)
            else:
                self.images, self.clips = list(self.densities.files), self.densities.clips
            self.notes += self.densities.notes
        self.baselines = open_baselines(options.get("baseline"), inputs.name, self.images)
        if options.get("references"):
            self.references = {CENTER_BIAS: center_bias, HUMAN: human}
            self.choices = (*DENSITY, "center_bandwidth")

    def usual_sigma(self, inputs: Inputs) -> float | None:
        """The blur of a known data set, scaled as its fixations will be."""
        if self.recording is None or self.recording.sigma is None:
            return None
        self.scale = 1.0
        if self.recording.shapes or self.recording.options.maps_from_screen:
            by_maps = list(inputs.maps.items())[: self.size == "maps"]
            maps = {model: pair(self.images, list_images(location, "map"), shared=True) for model, location in by_maps}
            photos = (
                pair(self.images, list_images(inputs.truth["images"], "photo"), shared=True)
                if "images" in inputs.truth
                else None
            )
            sources = [*maps.values(), *filter(None, [photos])]
            if images := [image for image in self.images if all(image in source.files for source in sources)][:1]:
                self.scale = self.recording.scale(images[0], self._shapes(images, maps, photos)[images[0]])
        return self.recording.sigma * self.scale

    def narrow(self, plan: Plan, settings: Settings) -> list[str]:
        images, maps, photos, needs = plan.images, plan.maps, plan.photos, settings.needs
        if self.densities and (lacking := [image for image in images if image not in self.densities.files]):
            raise SalmarkError(f"There is no density for {counted(len(lacking), 'image')}: {some(lacking)}. Add them.")
        if self.recording:
            shapes = self._shapes(images, maps, photos)
            if doubt := doubt_of_unit(self.sigma_in_pixels, min(shapes.values(), key=max)):
                raise SalmarkError(f"{doubt} {GO_AHEAD}")
            placed = self.recording.place(shapes)
            if self.scale and any(abs(self.recording.scale(*item) / self.scale - 1) > 0.02 for item in shapes.items()):
                raise SalmarkError(
                    f"The fixations of {self.recording.location} are scaled by a different amount on different "
                    "images, so the data set's usual blur is no single number. Pass --sigma."
                )
            self.notes += placed.notes
            self.fixations = {image: found for image, found in placed.fixations.items() if len(found.x)}
            if bare := [image for image in images if image not in self.fixations]:
                self.notes.append(f"Left out {counted(len(bare), 'image')} without fixations: {some(bare)}.")
            images = list(self.fixations)
            if not images:
                raise SalmarkError(f"{self.recording.location} has no fixation on any image that has maps.")
            self._divide({image: shapes[image] for image in images})
            self.has_human = bool(self.references) and (
                settings.protocol.sigma is not None or counts_bits(plan, settings)
            )
            self._gather_others(settings)
        self.densities = self.densities and self.densities.part(images)
        self.photos = photos if "photo" in needs else None
        self.baselines = self.baselines and complete_baselines(self.baselines, images, self.notes)
        return images

    def prepare(self, plan: Plan, settings: Settings, compute: Compute) -> None:
        prepare_log_densities(plan, {image: found.shape for image, found in self.fixations.items()}, settings, compute)

    def groups(self, settings: Settings) -> dict[str, "GazeSource"]:
        groups = {}
        for name, fixations in self.grouped.items():
            group = groups[name] = self.part(list(fixations))
            group.fixations, group.clips, group.out = fixations, self.clips, None
            group._gather_others(settings)
        return groups

    def part(self, images: Sequence[str]) -> "GazeSource":
        part = copy.copy(self)
        part.recording, part.images, part.clips, part.notes = None, list(images), {}, []
        part.grouped = {}
        part.fixations = {image: self.fixations[image] for image in images if self.fixations}
        part.clip_crowds = {image: self.clip_crowds[image] for image in images if self.clip_crowds}
        part.densities, part.photos = (source and source.part(images) for source in (self.densities, self.photos))
        part.baselines = self.baselines and self.baselines.part(images)
        return part

    def load(self, image: str, protocol: FixationProtocol) -> tuple[Gaze, tuple[Any, bool, Any]]:
        """The facts are those of its density's file, whether that is flat, and those of its baseline's file."""
        path = self.densities.files[image] if self.densities else None
        density, facts = self.densities.read(image) if self.densities else (None, None)
        density = density if density is None else refuse_points(density, path)
        found: dict[str, Any] = {"density": density, "crowd": self.crowd, "clip": self.clip_crowds.get(image)}
        if self.fixations:
            x, y, observers, shape, *_ = self.fixations[image]
            found |= {"points": Points(x, y, shape), "observers": observers}
        elif density is not None:
            shape = density.shape
        if density is not None and density.shape != shape:
            if abs(density.shape[1] * shape[0] - density.shape[0] * shape[1]) > max(sum(density.shape), sum(shape)):
                cause = f"does not scale to its image's size, {shape[1]}×{shape[0]}. Check --size or --images."
                raise FileError(path, cause)
            found["density"] = resized(density, shape, "bilinear")
        if self.photos is not None:
            found["photo"] = read_photo(self.photos.files[image], fit=shape)
        found["baseline"], of_baseline = self.baselines.read(image, shape) if self.baselines else (None, None)
        is_flat = density is not None and bool(density.min() == density.max())
        gaze = refuse_zeros(Gaze(shape, protocol, **found), self.baselines and self.baselines.files[image])
        return gaze, (facts, is_flat, of_baseline)

    def settle(self, facts: Mapping[str, Any]) -> list[str]:
        if flat := [image for image, (_, is_flat, _) in facts.items() if is_flat]:
            self.notes.append(
                "Measures of the density have no value where it is flat, "
                f"in {counted(len(flat), 'image')}: {some(flat)}."
            )
        misread = self.densities.settle({image: found[0] for image, found in facts.items()}) if self.densities else []
        texts = [self.recording.description] if self.recording else []
        texts += [f"densities as {self.densities.reading.text}"] if self.densities and self.densities.reading else []
        if self.baselines:
            misread += self.baselines.settle({image: found[2] for image, found in facts.items()})
            texts += [f"baseline as {self.baselines.reading.text}"] if self.baselines.reading else []
        self.reading = Reading("fixations" if self.recording else "densities", "; ".join(texts))
        return misread

    def path_of(self, image: str) -> str | None:
        return self.densities.files[image] if self.densities else None

    def pixels(self) -> tuple[int, int]:
        if self.densities and not self.fixations:
            return self.densities.pixels()
        counts = [found.shape[0] * found.shape[1] for found in self.fixations.values()]
        return sum(counts) // len(counts), 2 * max(counts)

    def finish(self, images: Sequence[str], protocol: FixationProtocol, compute: Compute) -> None:
        if self.out is None:
            return
        refuse_stray_names(images, self.out)
        earlier_recipes((Path(self.out, f"{image}.png") for image in images), "density")
        chunks = [(self.part(images[start : start + _CHUNK]), protocol) for start in range(0, len(images), _CHUNK)]
        for part, _ in chunks:
            part.crowd, part.clip_crowds = None, {}
        for finished, _ in enumerate(run_chunks(_write, chunks, compute, seconds=0.03 * len(images), memory=0), 1):
            compute.progress("Saving densities", min(finished * _CHUNK, len(images)), len(images))

    def _divide(self, shapes: Mapping[str, Shape]) -> None:
        assert self.recording is not None
        self.grouped = self.recording.place_groups(shapes) if self.columns else {}
        total = sum(len(found.x) for found in self.fixations.values())
        for column in self.columns:
            groups = [found for name, found in self.grouped.items() if name.startswith(f"{column}=")]
            if self.densities and sum(map(len, groups)) > len(set().union(*groups)):
                raise SalmarkError(
                    f"--densities are those of all the fixations, so they do not serve the groups of --by {column}. "
                    "Pass --sigma in their place."
                )
            if rest := total - sum(len(kept.x) for found in groups for kept in found.values()):
                self.notes.append(f"No group has the {counted(rest, 'fixation')} without a value for {column}.")

    def _gather_others(self, settings: Settings) -> None:
        """People look at nearly the same place in a clip's other frames, so those are no other images."""
        if not self.references and {"other images", "baseline"}.isdisjoint(settings.needs):
            return
        points = {image: Points(found.x, found.y, found.shape) for image, found in self.fixations.items()}
        self.crowd, frames = Crowd(points.values()), defaultdict(list)
        for image in points if self.clips else ():
            frames[self.clips[image]].append(image)
        for images in frames.values():
            self.clip_crowds |= dict.fromkeys(images, Crowd((points[image] for image in images), within=self.crowd))
        if len(frames or points) == 1:
            others = "clips" if frames else "images"
            if self.references:
                raise SalmarkError(
                    f"The center bias comes from the other {others}, so --references needs at least two."
                )
            self.notes.append(
                f"Shuffled AUC needs other {others}, so it has no value."
                if self.baselines
                else f"Shuffled AUC and information gain need other {others}, so they have no value."
            )
        if self.references and (not self.has_human or any(item.observers is None for item in self.fixations.values())):
            self.references = {CENTER_BIAS: center_bias}
            self.notes.append("There is no human row: it needs --sigma, and a file that tells observers apart.")

    def _shapes(self, images: list[str], maps: Mapping[str, Source], photos: Source | None) -> dict[str, Shape]:
        assert self.recording is not None
        if (shapes := stated_shapes(self.recording, self.size, images, list(maps.values()), photos)) is not None:
            return shapes
        if self.densities:
            shapes = agreed_shapes(images, [self.densities])
            checked = images[:: -(-len(images) // _DENSITIES_CHECKED)]
            if not lie_elsewhere(
                (self.densities.read(image)[0], *self.recording.mapped(image, shapes[image])) for image in checked
            ):
                return shapes
            height, width = shapes[images[0]]
            raise SalmarkError(
                f"The fixations in {self.recording.location} fit the densities only when they are scaled, so they "
                f"are not for images of the densities' size, such as {width}×{height}. Give the size of the "
                "fixated images with --size WxH or --images DIR."
            )
        raise SalmarkError(
            f"{self.recording.location} does not say how large its images are. "
            "Pass --images DIR, --size WxH, or --size maps if the maps have the images' size."
        )


def _write(chunk: tuple[GazeSource, FixationProtocol]) -> None:
    """As 16-bit PNG, because 8 bits would cut off the tails on which KL depends."""
    source, protocol = chunk
    for image in source.images:
        density = source.load(image, protocol)[0].density
        levels = np.rint(density.values * (65535 / (density.high or 1))).astype(np.uint16)
        write_marked(Path(source.out or "", f"{image}.png"), levels, "density")
