"""A data set of scanpaths, and the checks that a model's scanpaths fit it."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from salmark.core.measure import Tallier
from salmark.core.options import Options
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.core.task import TruthSource
from salmark.errors import GO_AHEAD, SalmarkError, counted, some
from salmark.eye_data.files import Fixations, Recording, read_fixations
from salmark.eye_data.files.typed import fixation_options
from salmark.eye_data.sizes import stated_shapes
from salmark.io.pictures import Shape
from salmark.io.readings import Reading
from salmark.tasks.scanpaths import frames
from salmark.tasks.scanpaths.options import FROM_MAPS, ScanpathProtocol
from salmark.tasks.scanpaths.pair import Viewings, same_observer
from salmark.tasks.scanpaths.paths import FEWEST, Scanpaths
from salmark.tasks.scanpaths.predictions import IMAGE_FRAME, ScanpathFile, entry_of
from salmark.tasks.scanpaths.reading import check_durations, scanpaths_in
from salmark.tasks.scanpaths.winners import usual_length

HUMAN = "(human)"

# The engine counts work in pixels. A human fixation costs about as much as so many.
_PIXELS_FOR_A_FIXATION = 1000
# Samples that were joined make a scanpath about twice as long as the observers', or more.
_TIMES_LONGER_IF_JOINED, _SHORTEST_IF_JOINED = 1.8, 10


class ScanpathSource(TruthSource):
    corrections = MappingProxyType({"upside-down": "--origin bottom-left", "swapped": "--swap-xy"})

    def __init__(self, location: str, options: Options) -> None:
        self.location, self.size, self.as_given = location, options["size"], options["as_given"]
        recording = read_fixations(location, replace(fixation_options(options), as_scanpaths=True))
        self.recording: Recording | None = recording
        self.images, self.clips, self.notes = recording.images, recording.clips, [*recording.notes]
        self.columns, self.shares_maps = list(recording.groups), recording.shares_maps
        if any(points.observers is None for points in recording.points.values()):
            raise SalmarkError(
                f"{location} does not tell the observers apart, which scanpaths need. For a table, name their column "
                "with --columns observer=NAME, or pass --columns observer=@file if it holds one observer."
            )
        written = [scanpaths_in(points, [], IMAGE_FRAME) for points in recording.points.values() if len(points)]
        check_durations(written, location)
        self.has_durations = any(found.has_durations for found in written)
        self.usual_length = usual_length(np.concatenate([found.lengths for found in written]))
        self.scanpaths: dict[str, Scanpaths] = {}
        if options.get("references"):
            self.references = {HUMAN: _human}

    def narrow(self, plan: Plan, settings: Settings) -> list[str]:
        assert self.recording is not None
        placed = self.recording.place(self._shapes(plan))
        self.notes += placed.notes
        self.scanpaths = self._scanpaths(placed.fixations)
        if bare := [image for image in plan.images if image not in self.scanpaths]:
            self.notes.append(f"Left out {counted(len(bare), 'image')} without fixations: {some(bare)}.")
        if not self.scanpaths:
            raise SalmarkError(f"{self.location} has no fixation on any image that has predictions.")
        counts = [len(found) for found in self.scanpaths.values()]
        text = f"{counted(sum(counts), 'scanpath')} on the scored images, " + (
            "with durations" if self.has_durations else "without durations"
        )
        self.reading = Reading("scanpaths", f"{self.recording.description}; {text}")
        self.notes += _on_gaps("The truth", list(self.scanpaths.values()), settings)
        for model, source in plan.maps.items():
            if isinstance(source, ScanpathFile):
                plan.notes += self._checked(model, source, settings)
            else:
                self.choices = FROM_MAPS
                plan.notes += [f"{model} has no durations, so their measures have no value."] * (
                    "durations" in settings.needs
                )
        return list(self.scanpaths)

    def groups(self, settings: Settings) -> dict[str, "ScanpathSource"]:
        assert self.recording is not None
        shapes, groups = {image: found.shape for image, found in self.scanpaths.items()}, {}
        for name, fixations in self.recording.place_groups(shapes).items() if self.columns else ():
            groups[name] = self.part(list(fixations))
            groups[name].scanpaths, groups[name].clips = self._scanpaths(fixations), self.clips
        return groups

    def part(self, images: Sequence[str]) -> "ScanpathSource":
        part = copy.copy(self)
        part.recording, part.images, part.clips, part.notes = None, list(images), {}, []
        part.scanpaths = {image: self.scanpaths[image] for image in images}
        return part

    def load(self, image: str, protocol: ScanpathProtocol) -> tuple[Viewings, None]:
        return Viewings(self.scanpaths[image], protocol), None

    def settle(self, facts: Mapping[str, Any]) -> list[str]:
        return []

    def path_of(self, image: str) -> str:
        return entry_of(self.location, image)

    def pixels(self) -> tuple[int, int]:
        counts = [len(found.points) * _PIXELS_FOR_A_FIXATION for found in self.scanpaths.values()]
        return sum(counts) // len(counts), max(counts)

    def _scanpaths(self, fixations: Mapping[str, Fixations]) -> dict[str, Scanpaths]:
        assert self.recording is not None
        labels = self.recording.observers
        return {image: scanpaths_in(found, labels, found.shape) for image, found in fixations.items() if len(found.x)}

    def _shapes(self, plan: Plan) -> dict[str, Shape]:
        assert self.recording is not None
        maps = [source for source in plan.maps.values() if not isinstance(source, ScanpathFile)]
        if shapes := stated_shapes(self.recording, self.size, plan.images, maps, plan.photos):
            return shapes
        raise SalmarkError(f"{self.location} does not say how large its images are. Pass --images DIR or --size WxH.")

    def _checked(self, model: str, source: ScanpathFile, settings: Settings) -> Iterator[str]:
        """Raises if the model's scanpaths do not fit, and otherwise gives the notes on them."""
        if "inverted" in source.corrections:
            raise SalmarkError(f"{model} gives scanpaths, which cannot be inverted. Leave that out of --correct.")
        if source.reading:
            corrected = "".join(f"; corrected as {name}" for name in source.corrections)
            source.reading = source.reading._replace(text=source.reading.text + corrected)
        human = list(self.scanpaths.values())
        predicted = [source.in_own_frame(image, found.shape) for image, found in self.scanpaths.items()]
        if not self.as_given:
            if sign := frames.misfit(predicted, human):
                option = ('--predicted-size "{}=WxH"' if " " in source.model else "--predicted-size {}=WxH").format(
                    source.model
                )
                raise SalmarkError(f"{frames.refusal(model, sign, predicted, option)} Fractions are 1x1. {GO_AHEAD}")
            length = usual_length(np.concatenate([found.lengths for found in predicted]))
            has_samples = source.location.lower().endswith(".json") or any(
                len(found) > len(set(found.observers or [""])) for found in predicted
            )
            if not has_samples and length >= max(_TIMES_LONGER_IF_JOINED * self.usual_length, _SHORTEST_IF_JOINED):
                raise SalmarkError(
                    f"The scanpaths of {model} have about {length} fixations, and the observers' {self.usual_length}. "
                    f"If several were joined, name the column that tells them apart, as in --predicted-columns "
                    f"trial=NAME. {GO_AHEAD}"
                )
        if settings.protocol.compare_with == "own":
            yield from _matched(model, predicted, human)
        yield from _on_gaps(model, predicted, settings)


def _human(truth: Viewings, talliers: Sequence[Tallier]) -> list[Any]:
    pair = truth.among_observers()
    return [tally(pair) for tally in talliers]


def _matched(model: str, predicted: Sequence[Scanpaths], human: Sequence[Scanpaths]) -> Iterator[str]:
    if any(found.observers is None for found in predicted):
        raise SalmarkError(
            f"{model} does not say whose scanpaths it predicts. Leave out --compare-with own, "
            "or name the column with --predicted-columns observer=NAME."
        )
    ours, theirs = (
        dict.fromkeys(name for found in side for name in found.observers or ()) for side in (predicted, human)
    )
    if unknown := [name for name in ours if name not in theirs]:
        raise SalmarkError(
            f"{model} predicts observers that the truth lacks: {some(unknown)}. The truth has {some(theirs, 20)}. "
            "If it counts them from 0 and the truth from 1, pass --observer-shift 1."
        )
    if alone := sum(int((~same_observer(*pair).any(axis=1)).sum()) for pair in zip(predicted, human, strict=True)):
        yield f"{model}: left out {counted(alone, 'scanpath')} whose observer has no fixations on that image."


def _on_gaps(owner: str, scanpaths: Sequence[Scanpaths], settings: Settings) -> Iterator[str]:
    """What leaves some pairs without a score."""
    total = sum(map(len, scanpaths))
    if short := sum(int((found.lengths < FEWEST).sum()) for found in scanpaths):
        words = f"{owner} has fewer than {FEWEST} fixations in {short:,} of {counted(total, 'scanpath')}"
        if settings.protocol.short_paths == "pad":
            yield f"{words}. They were padded."
        elif any(measure.name.startswith("multimatch") for measure in settings.measures):
            yield f"{words}. MultiMatch leaves them out."
    if "durations" in settings.needs and (untimed := sum(int((~found.are_timed).sum()) for found in scanpaths)):
        yield (
            f"{owner} has no durations, so their measures have no value."
            if untimed == total
            else f"{owner} lacks a duration in {untimed:,} of {total:,} scanpaths, which their measures leave out."
        )
