"""A data set whose truth is one image file for each map."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

from salmark.core.options import MISTAKES
from salmark.core.pair import Truth
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.core.task import PixelTask, TruthSource
from salmark.io.images import image_shape
from salmark.io.photos import read_photo
from salmark.io.readings import Reading
from salmark.io.remembering import is_remembering, remembered
from salmark.io.sources import Source


@dataclass
class PixelTruths(TruthSource):
    task: PixelTask
    source: Source
    photos: Source | None = None
    corrections = MappingProxyType({name: f"--correct truth={name}" for name in MISTAKES[:3]})

    def __post_init__(self) -> None:
        self.images, self.clips, self.notes = list(self.source.files), self.source.clips, self.source.notes

    def narrow(self, plan: Plan, settings: Settings) -> list[str]:
        self.source, self.photos = self.source.part(plan.images), plan.photos if "photo" in settings.needs else None
        return plan.images

    def part(self, images: Sequence[str]) -> "PixelTruths":
        return replace(self, source=self.source.part(images), photos=self.photos and self.photos.part(images))

    def load(self, image: str, protocol: Any) -> tuple[Truth, Hashable]:
        return remembered((self.path_of(image), self.source.reader, self.source.reading), lambda: self._load(image))

    def _load(self, image: str) -> tuple[Truth, Hashable]:
        pixels, facts = self.source.read(image)
        photo = (
            None if self.photos is None else read_photo(self.photos.files[image], fit=image_shape(self.path_of(image)))
        )
        truth = self.task.truth_of(pixels, photo)
        # Two thresholds often give one mask.
        return remembered((self.path_of(image), truth.digest()), lambda: truth) if is_remembering() else truth, facts

    def settle(self, facts: Mapping[str, Any]) -> list[str]:
        misread = self.source.settle(facts)
        self.reading = self.source.reading
        return misread

    def resume(self, reading: Reading | None) -> None:
        self.reading = self.source.reading = reading

    def correct(self, mistakes: Collection[str]) -> None:
        self.source.corrections = mistakes

    def path_of(self, image: str) -> str:
        return self.source.files[image]

    def pixels(self) -> tuple[int, int]:
        return self.source.pixels()
