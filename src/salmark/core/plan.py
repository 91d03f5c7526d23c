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

    @property
    def locations(self) -> list[str]:
        return [*self.origin.truth.values(), *self.origin.maps.values()]

    def part(self, images: Sequence[str]) -> "Plan":
        """What a worker needs to score these images."""
        maps = {model: source.part(images) for model, source in self.maps.items()}
        return Plan(self.name, list(images), self.truth.part(images), maps, probed=self.probed.intersection(images))
