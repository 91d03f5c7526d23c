"""Object masks as the truth."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from salmark.core.accumulator import Observations, Remark, TruthSource, chosen
from salmark.core.protocol import MaskProtocol
from salmark.core.resizing import resized
from salmark.core.task import TruthSet, pixels_in
from salmark.errors import FileError, counted, some
from salmark.io.matching import Matched
from salmark.io.photos import read_photo
from salmark.io.sources import list_images
from salmark.regions.mask import Mask
from salmark.regions.pair import MaskPair
from salmark.runs.settings import Study
from salmark.tasks.masks.reading import SAMPLE, foreground, is_bright, look, read_mask, refuse_lookalikes

_ENOUGH_PIXELS = 2_000_000
READ_AS_LABELS = "No mask passes the threshold, so they are read as labels: all but 0 is the object."


class MaskFile(NamedTuple):
    path: str
    has_labels: bool = False
    photo: str | None = None

    def load(self, protocol: MaskProtocol) -> tuple[Mask, int]:
        levels = read_mask(self.path)
        photo = None if self.photo is None else read_photo(self.photo, fit=levels.shape)
        return prepare_mask(levels, protocol, has_labels=self.has_labels, photo=photo), brightness(levels)

    def pair(self, values: np.ndarray, truth: Mask, protocol: MaskProtocol) -> MaskPair:
        return MaskPair(values, truth, protocol)


def prepare_mask(
    levels: np.ndarray, protocol: MaskProtocol, *, has_labels: bool, photo: np.ndarray | None = None
) -> Mask:
    pixels = foreground(levels, 0 if has_labels else protocol.mask_threshold)
    return Mask(pixels, None if photo is None else resized(photo, pixels.shape, "bilinear"))


def brightness(levels: np.ndarray) -> int:
    """Whether a mask's grey levels pass the midpoint or stay below it; 0 if it has none to doubt."""
    if levels.dtype == bool:
        return 0
    return Remark.BRIGHT if is_bright(levels) else Remark.FAINT if levels.any() else 0


class MaskFolder(TruthSet):
    """Whether faint masks hold labels depends on all masks. A sample decides, and the workers confirm it."""

    def __init__(self, location: str, *, is_threshold_stated: bool) -> None:
        listing = list_images(location, "mask")
        self.files, self.images, self.clips, self.notes = (
            listing.files,
            list(listing.files),
            listing.clips,
            listing.notes,
        )
        self.is_threshold_stated = is_threshold_stated
        self.location = listing.location
        self.has_labels = not is_threshold_stated and self._survey(sorted(self.files.values())) == Remark.FAINT
        self._scored: list[str] = []

    def sources(self, matched: Matched, study: Study) -> dict[str, TruthSource]:
        self._scored = [self.files[image] for image in matched.images]
        photos = matched.photos if study.requiring("photo") else {}
        return {image: MaskFile(self.files[image], self.has_labels, photos.get(image)) for image in matched.images}

    def pixels(self, images: Sequence[str]) -> tuple[int, int]:
        return pixels_in([self.files[image] for image in images])

    def reconsider(self, remarks: np.ndarray) -> bool:
        seen = np.bitwise_or.reduce(remarks)
        if self.is_threshold_stated or not seen & Remark.FAINT:
            return False
        if seen & Remark.BRIGHT:
            # These few may be all that keeps the rest from being read as labels.
            self._survey(chosen(self._scored, remarks & Remark.BRIGHT))
        guess, self.has_labels = self.has_labels, not seen & Remark.BRIGHT
        return guess != self.has_labels

    def reading_notes(self, images: Sequence[str], observations: Observations) -> list[str]:
        is_faint = observations.truth_remarks & Remark.FAINT != 0
        if self.has_labels:
            return [READ_AS_LABELS]
        names = chosen(images, is_faint & (observations.shares == 0))
        if not names:
            return []
        return [
            f"The threshold leaves no object in {counted(len(names), 'faint mask')}: {some(names)}. "
            "--mask-threshold 0 takes every pixel that is not black."
        ]

    def _survey(self, paths: list[str]) -> int:
        """Refuse these masks if a sample looks like something else, and say which kinds of brightness it holds."""
        looks, seen, pixels = [], 0, 0
        for path in paths[:: -(-len(paths) // SAMPLE)]:
            # The workers will name every bad file.
            with suppress(FileError):
                levels = read_mask(path)
                looks.append(look(levels))
                seen, pixels = seen | brightness(levels), pixels + levels.size
            if pixels > _ENOUGH_PIXELS and set(looks) == {"mask"}:
                break
        refuse_lookalikes(looks, self.location)
        return seen
