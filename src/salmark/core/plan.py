"""One data set's files, paired."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from salmark.core.origin import Origin
from salmark.core.task import TruthSource
from salmark.io.sources import Source


@dataclass
class Plan:
    name: str
    images: list[str]
    truth: TruthSource
    maps: dict[str, Source]
    """By model, with its files under the truth's names."""
    photos: Source | None = None
    origin: Origin = field(default_factory=lambda: Origin({}, {}, {}))
    notes: list[str] = field(default_factory=list)
    probed: frozenset[str] = frozenset()
    """The images that are tried for mistakes."""
    seeds: dict[str, list[str]] = field(default_factory=dict)
    """For a model that was trained several times, the names in `maps` of its runs."""
    previous: dict[str, str] = field(default_factory=dict)
    """By frame, the one before it in its clip, if a measure needs that."""

    @property
    def locations(self) -> list[str]:
        return [*self.origin.truth.values(), *self.origin.maps.values()]

    def part(self, images: Sequence[str]) -> "Plan":
        """What a worker needs to score these images."""
        previous = {image: self.previous[image] for image in images if image in self.previous}
        needed = list(dict.fromkeys([*images, *previous.values()]))
        maps = {model: source.part(needed) for model, source in self.maps.items()}
        probed = self.probed.intersection(images)
        return Plan(self.name, list(images), self.truth.part(needed), maps, probed=probed, previous=previous)
