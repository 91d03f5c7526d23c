"""What the engine asks of a data set's truth, be it masks or fixations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from salmark.evaluation.matching import Matched
from salmark.evaluation.observing import Observations, TruthSource


class TruthSet(ABC):
    images: list[str]
    clips: dict[str, str]
    """Clip by image; empty unless the truth is video."""
    notes: list[str]

    seconds_per_megapixel = 0.003
    """A rough cost of one pair, which decides how work is split."""

    @abstractmethod
    def sources(self, matched: Matched) -> dict[str, TruthSource]:
        """A recipe for each matched image that can be scored."""

    @abstractmethod
    def pixels(self, images: Sequence[str]) -> tuple[int, int]:
        """Roughly, the pixels in a usual image and in the largest."""

    def reconsider(self, observations: Observations) -> bool:
        """Whether what the workers saw changes how the truth is read, so that the work must be done again."""
        return False

    def reading_notes(self, images: Sequence[str], observations: Observations) -> list[str]:
        return []
