"""A data set of mattes with trimaps."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from salmark.core.pixel_truths import PixelTruths
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import SalmarkError, counted, some
from salmark.io.pairing import pair
from salmark.io.sources import Source
from salmark.tasks.mattes.matte import Matte


@dataclass(kw_only=True)
class MattesWithTrimaps(PixelTruths):
    trimaps: Source
    may_lack: bool
    """Whether images without a trimap are left out."""

    def narrow(self, plan: Plan, settings: Settings) -> list[str]:
        trimaps = pair(self.images, self.trimaps)
        images = [image for image in super().narrow(plan, settings) if image in trimaps.files]
        self.trimaps, self.notes = trimaps.part(images), [*self.notes, *trimaps.notes]
        if lacking := [image for image in plan.images if image not in trimaps.files]:
            gap = (
                f"{trimaps.location} lacks {len(lacking):,} of {counted(len(plan.images), 'trimap')}: {some(lacking)}."
            )
            if not (images and self.may_lack):
                raise SalmarkError(f"{gap} Add the files{', or pass --missing common' * bool(images)}.")
            self.notes.append(f"{gap} Those images were left out.")
        return images

    def part(self, images: Sequence[str]) -> "MattesWithTrimaps":
        return replace(self, source=self.source.part(images), trimaps=self.trimaps.part(images))

    def load(self, image: str, protocol: Any) -> tuple[Matte, Hashable]:
        alpha, facts = self.source.read(image)
        trimap, trimap_facts = self.trimaps.read(image, alpha.shape)
        return Matte(alpha, trimap, self.trimaps.files[image]), (facts, trimap_facts)

    def settle(self, facts: Mapping[str, Any]) -> list[str]:
        misread = super().settle({image: both[0] for image, both in facts.items()})
        self.trimaps.settle({image: both[1] for image, both in facts.items()})
        if self.reading and self.trimaps.reading:
            self.reading = self.reading._replace(text=f"{self.reading.text}; {self.trimaps.reading.text}")
        return misread
