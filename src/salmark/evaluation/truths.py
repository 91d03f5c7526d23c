"""What the engine asks of a data set's truth, be it masks or fixations."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress

from salmark.errors import FileError
from salmark.evaluation.matching import Matched
from salmark.evaluation.observing import Observations, Reference, TruthSource
from salmark.evaluation.study import Study
from salmark.inputs.decoding import image_shape


class TruthSet(ABC):
    images: list[str]
    clips: dict[str, str]
    """Clip by image; empty unless the truth is video."""
    notes: list[str]

    references: Mapping[str, Reference] = {}
    """By name, the rows that come from the truth alone."""
    seconds_per_megapixel = 0.003
    """A rough cost of one pair, which decides how work is split."""

    @abstractmethod
    def sources(self, matched: Matched, study: Study) -> dict[str, TruthSource]:
        """A recipe for each matched image that can be scored."""

    @abstractmethod
    def pixels(self, images: Sequence[str]) -> tuple[int, int]:
        """Roughly, the pixels in a usual image and in the largest."""

    def reconsider(self, observations: Observations) -> bool:
        """Whether what the workers saw changes how the truth is read, so that the work must be done again."""
        return False

    def reading_notes(self, images: Sequence[str], observations: Observations) -> list[str]:
        return []


def pixels_in(paths: Sequence[str]) -> tuple[int, int]:
    """The pixels in a usual image and in the largest, from a few headers. File sizes show where to look."""
    by_size = sorted(paths, key=_file_size)
    counts = []
    for path in dict.fromkeys([by_size[len(by_size) // 2], *by_size[-3:]]):
        with suppress(FileError):
            height, width = image_shape(path)
            counts.append(height * width)
    return (counts[0], max(counts)) if counts else (1, 1)


def _file_size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0
