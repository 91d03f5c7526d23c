"""What is to be measured, and how observations become a data set's results."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from salmark.core.accumulator import Observations, Remark, chosen
from salmark.core.measure import Measure, Observer
from salmark.core.protocol import Protocol
from salmark.core.summarising import Summariser
from salmark.errors import SalmarkError, counted, some
from salmark.io.sources import image_key
from salmark.regions.confusion import selected_pixels
from salmark.regions.tally import ADAPTIVE
from salmark.runs.run import Dataset, Run, Video
from salmark.statistics.paired import Testing
from salmark.tasks.measures import CURVES, HEADLINE, HEADLINE_COUNT, MEASURES, resolve_measures

_PUBLISHED = "Papers differ in this; `salmark protocols` shows the score under each convention."
_HOW_TO_GIVE = {
    "photo": "the photos. Pass --images or, with arrays, the photo",
    "points": "fixation points, which densities do not hold. Pass --fixations",
    "density": "a density. Pass --sigma, the blur in pixels (24 is usual at 800×600), or --densities",
    "other images": "the fixations of other images. Pass `other_fixations`",
    "baseline": "a baseline. Pass `baseline` or `other_fixations`",
}


@dataclass(frozen=True)
class Study:
    protocol: Any
    """A `MaskProtocol` or a `FixationProtocol`."""
    measures: list[Measure]
    is_default_set: bool = False
    testing: Testing = field(default_factory=Testing)
    video: Video = field(default_factory=Video)

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        names: str | Sequence[str] | None,
        testing: Testing,
        video: Video | None = None,
        lacking: Collection[str] = (),
    ) -> "Study":
        """A default measure that requires something `lacking` is left out; a named one is an error."""
        measures = resolve_measures(protocol.truth, names)
        possible = [measure for measure in measures if not set(measure.requires) & set(lacking)]
        study = cls(protocol, measures if names is not None else possible, names is None, testing, video or Video())
        study.refuse_lacking(lacking)
        return study

    @cached_property
    def observers(self) -> tuple[Observer, ...]:
        return tuple(dict.fromkeys(measure.quantity.observe for measure in self.measures if measure.quantity))

    def refuse_lacking(self, lacking: Collection[str]) -> None:
        for need in lacking:
            if names := self.requiring(need):
                raise SalmarkError(f"The measure {names[0]} needs {_HOW_TO_GIVE[need]}.")

    def requiring(self, need: str) -> list[str]:
        return [measure.name for measure in self.measures if need in measure.requires]

    def dataset(
        self,
        name: str,
        images: Sequence[str],
        observations: Observations,
        *,
        clips: Sequence[str] | None = None,
        rows: np.ndarray | None = None,
    ) -> Dataset:
        """Summarise all the images, or some rows of them."""
        rows = np.arange(len(images)) if rows is None else rows
        if self.protocol.empty_masks == "skip":
            rows = rows[observations.shares[rows] != 0]
            if not len(rows):
                raise SalmarkError(f"Every mask of {name} is empty, and this protocol leaves empty masks out.")
        names = [images[row] for row in rows.tolist()]
        clips = None if clips is None else [clips[row] for row in rows.tolist()]
        summariser = Summariser(
            rows,
            observations.shares,
            self.protocol,
            clips=clips,
            pool_frames=self.video.pool_frames,
            seed=self.testing.seed,
        )
        measures = self.measures + self._for_empty_masks(observations.shares[rows])
        models = {
            model: summariser.summarise(self._tallies(observations, model), measures, CURVES[self.protocol.truth])
            for model in observations.tallies
        }
        fingerprint = hashlib.sha256("\0".join(map(image_key, names)).encode(errors="backslashreplace"))
        fingerprint.update(observations.digests[rows].tobytes())
        digests = [digest.hex() for digest in observations.digests[rows].tolist()]
        return Dataset(name, names, fingerprint.hexdigest()[:32], digests, models, clips)

    def run(self, models: list[str], datasets: list[Dataset], notes: list[str]) -> Run:
        known = {**MEASURES["masks"], **{measure.name: measure for measure in self.measures}}
        scored = dict.fromkeys(
            name for dataset in datasets for found in dataset.models.values() for name in found.scores
        )
        shown = [measure.name for measure in self.measures]
        if self.is_default_set:
            shown = [name for name in HEADLINE[self.protocol.truth] if name in scored][:HEADLINE_COUNT]
        video = self.video if any(dataset.clips for dataset in datasets) else None
        measures = [known[name] for name in scored]
        return Run(self.protocol, measures, models, datasets, shown, self.testing, video, list(dict.fromkeys(notes)))

    def notes(self, dataset: Dataset, images: Sequence[str], observations: Observations) -> Iterator[str]:
        """What a reader of this data set's figures should know."""
        yield from self._on_empty_masks(dataset, chosen(images, observations.shares == 0))
        for model, remarks in observations.map_remarks.items():
            if resized := len(chosen(images, remarks & Remark.RESIZED)):
                yield f"{model}: resized {counted(resized, 'map')} to the size of the truth."
            if names := chosen(images, remarks & Remark.TRANSPOSED):
                yield f"{model}: width and height are swapped in {counted(len(names), 'map')}: {some(names)}."
            if names := chosen(images, remarks & Remark.RESHAPED):
                yield f"{model}: the aspect ratio is not the truth's in {counted(len(names), 'map')}: {some(names)}."
            yield from self._on_thresholds(model, self._tallies(observations, model), observations.shares)

    def _tallies(self, observations: Observations, model: str) -> dict[Observer, np.ndarray]:
        stacks = zip(self.observers, observations.tallies[model], strict=True)
        return {observe: stack for observe, stack in stacks if stack.size}

    def _for_empty_masks(self, shares: np.ndarray) -> list[Measure]:
        false_alarm = MEASURES["masks"]["false_alarm"]
        is_due = self.protocol.empty_masks == "undefined" and selected_pixels in self.observers and (shares == 0).any()
        return [false_alarm] if is_due and all(measure.name != false_alarm.name for measure in self.measures) else []

    def _on_empty_masks(self, dataset: Dataset, names: list[str]) -> Iterator[str]:
        if not names or (self.protocol.truth != "masks" and selected_pixels not in self.observers):
            return
        hint = f" {_PUBLISHED}" if self.protocol.truth == "masks" else ""
        treatment = {
            "undefined": f"are left out of the measures that need an object.{hint}",
            "zero": "score 0 in F and its kin, however good the map.",
            "skip": "are left out.",
        }[self.protocol.empty_masks]
        yield f"Images with an empty mask ({len(names):,}: {some(names)}) {treatment}"
        if models := dataset.having("false_alarm"):
            shares = (f"{model} {dataset.models[model].scores['false_alarm'].value:.2%}" for model in models)
            yield f"Pixels wrongly marked on the empty images: {', '.join(shares)}."

    def _on_thresholds(self, model: str, tallies: Mapping[Observer, np.ndarray], shares: np.ndarray) -> Iterator[str]:
        if selected_pixels not in tallies or not any(m.name.startswith("adaptive_") for m in self.measures):
            return
        selected = tallies[selected_pixels][:, :, ADAPTIVE[0]].sum(axis=1)
        if count := int(np.sum((selected == 0) & (shares != 0))):
            hint = f" {_PUBLISHED}" if (self.protocol.truth, self.protocol.name) == ("masks", "standard") else ""
            yield (
                f"{model}: nothing passes the adaptive threshold in {counted(count, 'map')}, "
                f"where precision counts as 0.{hint}"
            )
