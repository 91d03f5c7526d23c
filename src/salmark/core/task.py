"""What the engine asks of a data set's truth, be it masks or fixations."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from salmark.core.accumulator import Observations, Reference, TruthSource
from salmark.errors import FileError
from salmark.io.images import image_shape, png_pixels
from salmark.io.matching import Matched
from salmark.runs.settings import Study

PAIR_SECONDS_PER_MEGAPIXEL = 0.003
"""A rough cost, which decides how work is split."""


class TruthSet(ABC):
    images: list[str]
    clips: dict[str, str]
    """Clip by image; empty unless the truth is video."""
    notes: list[str]

    references: Mapping[str, Reference] = {}
    """By name, the rows that come from the truth alone."""

    @abstractmethod
    def sources(self, matched: Matched, study: Study) -> dict[str, TruthSource]:
        """A recipe for each matched image that can be scored."""

    @abstractmethod
    def pixels(self, images: Sequence[str]) -> tuple[int, int]:
        """Roughly, the pixels in a usual image and in the largest."""

    def reconsider(self, remarks: np.ndarray) -> bool:
        """Whether what the workers saw changes how the truth is read, so that the work must be done again."""
        return False

    def reading_notes(self, images: Sequence[str], observations: Observations) -> list[str]:
        return []


def pixels_in(paths: Sequence[str]) -> tuple[int, int]:
    """The pixels in a usual image and in the largest, from headers.

    A PNG's header is read in microseconds, and its file's size says little. For the rest, sizes show where to look.
    """
    pngs = [path for path in paths if path.lower().endswith(".png")]
    others = sorted(set(paths).difference(pngs), key=_file_size)
    usual = [*map(png_pixels, pngs), *(map(_pixels, others[len(others) // 2 :][:1]))] or [1]
    return max(1, sum(usual) // len(usual)), max([1, *usual, *map(_pixels, others[-3:])])


def _pixels(path: str) -> int:
    try:
        return math.prod(image_shape(path))
    except FileError:
        return 0


def _file_size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0
