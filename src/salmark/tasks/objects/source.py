"""A data set of clips, whose first frames tell their objects."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from salmark.core.pixel_truths import PixelTruths
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.io.patterns import natural_order
from salmark.tasks.objects.frame import LabelledFrame


@dataclass
class ObjectClips(PixelTruths):
    objects: dict[str, tuple[str, tuple[int, ...]]] = field(default_factory=dict)
    """By frame, its clip and that clip's objects."""
    first_facts: dict[str, Hashable] = field(default_factory=dict)
    """The first frames may not be scored, but they show what the values mean."""

    def narrow(self, plan: Plan, settings: Settings) -> list[str]:
        firsts = {self.clips[image]: image for image in sorted(self.images, key=natural_order, reverse=True)}
        objects = {}
        for clip in dict.fromkeys(self.clips[image] for image in plan.images):
            labels, self.first_facts[firsts[clip]] = self.source.read(firsts[clip])
            objects[clip] = clip, LabelledFrame(labels, settings.protocol).objects
        self.objects = {image: objects[self.clips[image]] for image in plan.images}
        return super().narrow(plan, settings)

    def part(self, images: Sequence[str]) -> "ObjectClips":
        objects = {image: self.objects[image] for image in images}
        return replace(self, source=self.source.part(images), objects=objects, first_facts={})

    def load(self, image: str, protocol: Any) -> tuple[LabelledFrame, Hashable]:
        labels, facts = self.source.read(image)
        return LabelledFrame(labels, protocol, *self.objects[image]), facts

    def settle(self, facts: Mapping[str, Any]) -> list[str]:
        return super().settle({**self.first_facts, **facts})
