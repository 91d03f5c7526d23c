"""Eye fixations, their densities or both as the truth."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from salmark.core.accumulator import Observations, Remark, TruthSource, chosen, raise_for
from salmark.core.protocol import FixationProtocol
from salmark.core.resizing import resized
from salmark.core.task import TruthSet, pixels_in
from salmark.errors import FileError, SalmarkError, counted, some
from salmark.io.images import check_size, image_shape
from salmark.io.maps import read_map
from salmark.io.matching import Matched
from salmark.io.pairing import pair
from salmark.io.photos import photo_shape, read_photo
from salmark.io.sources import list_images
from salmark.runs.settings import Study
from salmark.tasks.fixations import references
from salmark.tasks.fixations.crowd import Crowd, Points, Shape
from salmark.tasks.fixations.files import FixationOptions, Fixations, read_fixations
from salmark.tasks.fixations.files.densities import refuse_points
from salmark.tasks.fixations.files.typed import width_and_height
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.pair import FixationPair

CENTER_BIAS, HUMAN = "(center bias)", "(human)"


class GazeSource(NamedTuple):
    fixations: Fixations | None
    density: str | None = None
    crowd: Crowd | None = None
    photo: str | None = None
    clip: Crowd | None = None

    def load(self, protocol: FixationProtocol) -> tuple[Gaze, int]:
        density = None if self.density is None else refuse_points(read_map(self.density), self.density)
        found: dict[str, Any] = {"density": density, "crowd": self.crowd, "clip": self.clip}
        if self.fixations is not None:
            x, y, observers, shape = self.fixations
            found |= {"points": Points(x, y, shape), "observers": observers}
        elif density is not None:
            shape = density.shape
        if density is not None and density.shape != shape:
            raise FileError(
                self.density, f"is not of its image's size, {shape[1]}×{shape[0]}. Check --size or --images."
            )
        if self.photo is not None:
            found["photo"] = resized(read_photo(self.photo, fit=shape), shape, "bilinear")
        is_flat = density is not None and density.min() == density.max()
        return Gaze(shape, protocol, **found), Remark.FAINT if is_flat else 0

    def pair(self, values: np.ndarray, truth: Gaze, protocol: FixationProtocol) -> FixationPair:
        return FixationPair(values, truth, protocol)


class FixationFiles(TruthSet):
    def __init__(
        self,
        locations: Mapping[str, str],
        options: FixationOptions,
        *,
        size: str | Sequence[int] | None,
        with_references: bool,
    ) -> None:
        self.size = size
        self.recording = read_fixations(locations["fixations"], options) if "fixations" in locations else None
        self.densities: dict[str, str] = {}
        self.fixations: dict[str, Fixations] = {}
        if self.recording:
            self.images, self.clips, self.notes = (
                self.recording.images,
                self.recording.clips,
                list(self.recording.notes),
            )
        if "densities" in locations:
            listing = list_images(locations["densities"], "density")
            if self.recording:
                pairing = pair(self.images, listing)
                self.densities = {image: path for image, path in zip(self.images, pairing.paths, strict=True) if path}
                self.notes += pairing.notes
            else:
                self.densities = listing.files
                self.images, self.clips, self.notes = list(listing.files), listing.clips, listing.notes
        self.wants_densities = "densities" in locations
        if with_references:
            self.references = {CENTER_BIAS: references.center_bias, HUMAN: references.human}

    def sources(self, matched: Matched, study: Study) -> dict[str, TruthSource]:
        images = matched.images
        if self.wants_densities and (lacking := [image for image in images if image not in self.densities]):
            raise SalmarkError(f"There is no density for {counted(len(lacking), 'image')}: {some(lacking)}. Add them.")
        crowd, clips = None, {}
        if self.recording:
            placed = self.recording.place(self._shapes(matched))
            self.notes += placed.notes
            self.fixations = {image: found for image, found in placed.fixations.items() if len(found.x)}
            if bare := [image for image in images if image not in self.fixations]:
                self.notes.append(f"Left out {counted(len(bare), 'image')} without fixations: {some(bare)}.")
            images = list(self.fixations)
            if not images:
                raise SalmarkError(f"{self.recording.location} has no fixation on any image that has maps.")
            self._check_references(study.protocol)
            if self.references or study.requiring("other images") or study.requiring("baseline"):
                if self._sample_count() == 1:
                    others = "clips" if self.clips else "images"
                    self.notes.append(f"Shuffled AUC and information gain need other {others}, so they have no value.")
                points = {image: Points(found.x, found.y, found.shape) for image, found in self.fixations.items()}
                crowd = Crowd(points.values())
                clips = self._clip_crowds(points, crowd)
        photos = matched.photos if study.requiring("photo") else {}
        return {
            image: GazeSource(
                self.fixations.get(image), self.densities.get(image), crowd, photos.get(image), clips.get(image)
            )
            for image in images
        }

    def pixels(self, images: Sequence[str]) -> tuple[int, int]:
        if not self.fixations:
            return pixels_in([self.densities[image] for image in images])
        counts = [found.shape[0] * found.shape[1] for found in self.fixations.values()]
        return sum(counts) // len(counts), 2 * max(counts)

    def reading_notes(self, images: Sequence[str], observations: Observations) -> list[str]:
        flat = chosen(images, observations.truth_remarks & Remark.FAINT)
        note = f"The density is flat, so CC and its kin have no value, for {counted(len(flat), 'image')}: {some(flat)}."
        return [note] if flat else []

    def _sample_count(self) -> int:
        return len({self.clips.get(image, image) for image in self.fixations})

    def _clip_crowds(self, points: dict[str, Points], crowd: Crowd) -> dict[str, Crowd]:
        """By frame. People look at nearly the same place in a clip's other frames, so those are no other images."""
        frames = defaultdict(list)
        for image in points if self.clips else ():
            frames[self.clips[image]].append(image)
        crowds = {clip: Crowd((points[image] for image in images), within=crowd) for clip, images in frames.items()}
        return {image: crowds[clip] for clip, images in frames.items() for image in images}

    def _check_references(self, protocol: FixationProtocol) -> None:
        if not self.references:
            return
        if self._sample_count() < 2:
            raise SalmarkError(
                "The center bias comes from the other images or clips, so --references needs at least two."
            )
        if protocol.sigma is None or any(found.observers is None for found in self.fixations.values()):
            self.references = {CENTER_BIAS: references.center_bias}
            self.notes.append("There is no human row: it needs --sigma, and a file that tells observers apart.")

    def _shapes(self, matched: Matched) -> dict[str, Shape]:
        assert self.recording is not None
        images = matched.images
        if self.size is not None and not (isinstance(self.size, str) and self.size == "maps"):
            width, height = width_and_height(self.size, "--size")
            check_size("--size", height, width)
            firsts = [paths[images[0]] for paths in matched.maps.values()]
            if width != height and firsts and all(image_shape(path) == (width, height) for path in firsts):
                raise SalmarkError(
                    f"--size is {width}x{height}, but the maps are {height}x{width}. Give the width first."
                )
            return dict.fromkeys(images, (height, width))
        if self.size is not None:
            return _agreed_shapes(images, list(matched.maps.values()), image_shape)
        if matched.photos:
            return _agreed_shapes(images, [matched.photos], photo_shape)
        if all(image in self.recording.shapes for image in images):
            return {image: self.recording.shapes[image] for image in images}
        if self.densities:
            return _agreed_shapes(images, [self.densities], image_shape)
        raise SalmarkError(
            f"{self.recording.location} does not say how large its images are. "
            "Pass --images DIR, --size WxH, or --size maps if the maps have the images' size."
        )


def _agreed_shapes(images: list[str], folders: list[dict[str, str]], shape_of: Any) -> dict[str, Shape]:
    shapes: dict[str, Shape] = {}
    errors = []
    for paths in folders:
        for image in images:
            try:
                shape = shape_of(paths[image])
            except FileError as error:
                errors.append(error)
                continue
            if shapes.setdefault(image, shape) != shape:
                raise SalmarkError(
                    f"The maps of {image} differ in size, so --size maps cannot tell the image's. "
                    "Pass --images DIR or --size WxH."
                )
    raise_for(errors)
    return shapes


def recognised_sigma(truths: Sequence[FixationFiles], notes: list[str]) -> float | None:
    """The blur that the files' data set is known to use."""
    sigmas = {truth.recording.sigma for truth in truths if truth.recording}
    if len(sigmas) > 1:
        raise SalmarkError("These data sets use different blurs. Evaluate them apart, or pass one --sigma for all.")
    if (sigma := sigmas.pop()) is not None:
        notes.append(f"The blur is σ = {sigma:g} pixels, as is usual for this data set. --sigma sets another.")
    return sigma


def blur_protocol(
    protocol: FixationProtocol, sigma: float | None, pixels_per_degree: float | None, *, is_density_given: bool
) -> FixationProtocol:
    """Record where the density comes from. That describes the truth, so the protocol keeps its name."""
    if pixels_per_degree is not None:
        if sigma is None or not pixels_per_degree > 0:
            raise SalmarkError("--pixels-per-degree must be above 0, and goes with --sigma in degrees, such as 1.")
        sigma *= pixels_per_degree
    density: Any = "given" if is_density_given else "none" if sigma is None else "blurred"
    return replace(protocol, density=density, sigma=None if sigma is None else float(sigma))
