"""What is to be measured, and how."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from salmark.core.dataset import Video
from salmark.core.measure import Measure, Tallier
from salmark.core.task import Task
from salmark.errors import SalmarkError
from salmark.statistics.paired import Testing

_REMEDIES = {"photo": "the photos. Pass --images", "video": "clips in folders. Put {clip} in the path to the truth"}


@dataclass(frozen=True)
class Settings:
    task: Task
    protocol: Any
    measures: list[Measure]
    is_default_set: bool = False
    testing: Testing = field(default_factory=Testing)
    video: Video = field(default_factory=Video)
    lacking: Collection[str] = ()
    """What measures may require, but the truth cannot give."""

    def without(self, lacking: Collection[str]) -> Self:
        """A default measure that requires something lacking is left out; a named one is an error."""
        for need in () if self.is_default_set else lacking:
            if name := next((measure.name for measure in self.measures if need in measure.requires), None):
                raise SalmarkError(f"The measure {name} needs { {**_REMEDIES, **self.task.remedies}[need] }.")
        possible = [measure for measure in self.measures if set(lacking).isdisjoint(measure.requires)]
        return replace(self, measures=possible, lacking=lacking)

    @cached_property
    def talliers(self) -> tuple[Tallier, ...]:
        return tuple(dict.fromkeys(measure.quantity.tally for measure in self.measures if measure.quantity))

    @cached_property
    def needs(self) -> set[str]:
        return {need for measure in self.measures for need in measure.requires}
