"""Arrays and tensors, which are read by the same rules as files."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from salmark.arrays import as_array, full_scale
from salmark.errors import FileError, SalmarkError
from salmark.io.channels import in_standard_type
from salmark.io.images import Picture, picture_of, planar
from salmark.io.readings import Reader, Reading, Survey, kind_alone

_ENOUGH_TO_REFUSE = 7


@dataclass(frozen=True)
class MemorySource:
    """Pictures that come batch by batch and are not kept, so that none can be read again."""

    name: str
    reader: Reader
    survey: Survey = field(default_factory=Survey)
    treated: frozenset[tuple[Hashable, Hashable]] = frozenset()
    """The facts of the pictures so far, each with what was done to them."""

    def extended(self, pictures: Sequence[tuple[str, Any]]) -> tuple["MemorySource", list[Any]]:
        """This source with a batch of named pictures, and their pixels."""
        reader, survey = self.reader, self.survey
        looks = [reader.look(picture_from(values), origin) for origin, values in pictures]
        for (origin, _), (_, facts) in zip(pictures, looks, strict=True):
            survey = survey.joined(Survey.of({origin: facts}))
        kind = replace(self, survey=survey)._kind()
        treatments = [(facts, reader.treatment(facts, kind or kind_alone(reader, facts))) for _, facts in looks]
        pixels = [reader.convert(look[0], treatment) for look, (_, treatment) in zip(looks, treatments, strict=True)]
        return replace(self, survey=survey, treated=self.treated.union(treatments)), pixels

    def joined(self, other: "MemorySource") -> "MemorySource":
        source = replace(self, survey=self.survey.joined(other.survey), treated=self.treated | other.treated)
        source._kind()
        return source

    def reading(self) -> Reading:
        reading = self.reader.decide(self.survey, self.name)
        if any(self.reader.treatment(facts, reading.kind) != treatment for facts, treatment in self.treated):
            raise SalmarkError(
                f"{self.name} must be read as {reading.kind}, but earlier batches alone did not show that, and were "
                f"read otherwise. Start again with {self.reader.remedy}."
            )
        return reading

    def _kind(self) -> str | None:
        """None while the first few pictures leave a doubt that later ones may settle."""
        try:
            self.reader.decide(self.survey, self.name)
        except SalmarkError:
            if self.survey.size < _ENOUGH_TO_REFUSE:
                return None
        return self.reading().kind


def photo_from(values: Any, origin: str) -> np.ndarray:
    """H×W×3 RGB in uint8."""
    values = values.convert("RGB") if hasattr(values, "getpalette") else values
    pixels = in_standard_type(planar(as_array(values), origin), origin)
    if pixels.dtype != np.uint8:
        white = 255 if pixels.dtype.kind == "f" and pixels.max() > 1.5 else full_scale(pixels)
        if pixels.min() < -0.05 * white or pixels.max() > 1.5 * white:
            raise FileError(origin, "runs outside 0..1 and 0..255, like a normalised tensor. Give the plain photo.")
        pixels = np.rint(np.clip(pixels * (255 / white), 0, 255)).astype(np.uint8)
    pixels = np.atleast_3d(pixels)
    return np.ascontiguousarray(pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]])


def unbatched(values: Any) -> Sequence[Any]:
    """The images in a batch or a list, or the single image as a list of one."""
    if isinstance(values, list | tuple) and all(hasattr(item, "shape") and len(item.shape) > 1 for item in values):
        return values
    if hasattr(values, "getpalette"):
        return [values]
    array = as_array(values)
    is_channels_last = array.ndim == 3 and array.shape[2] in (1, 3, 4) and min(array.shape[:2]) > 16
    return [array] if array.ndim < 3 or is_channels_last else list(array)


def picture_from(values: Any) -> Picture:
    if hasattr(values, "getpalette"):
        return picture_of(values)
    return Picture(as_array(values))
