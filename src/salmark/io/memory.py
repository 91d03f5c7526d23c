"""Arrays and tensors, which are read by the same rules as files."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from salmark.arrays import as_array
from salmark.errors import SalmarkError
from salmark.io.pictures import picture_from
from salmark.io.readings import Reader, Reading, Survey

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
        looks = [reader.look(picture_from(values, origin), origin) for origin, values in pictures]
        for (origin, _), (_, facts) in zip(pictures, looks, strict=True):
            survey = survey.joined(Survey.of({origin: facts}))
        known = dict(self.treated)
        # Pictures like the earlier ones must be treated as those were, and `reading` checks that in the end.
        if self.survey.size < _ENOUGH_TO_REFUSE or any(facts not in known for _, facts in looks):
            reading = replace(self, survey=survey)._so_far()
            known = {facts: reader.treat(facts, reading) for _, facts in looks}
        treatments = [(facts, known[facts]) for _, facts in looks]
        pixels = [reader.convert(look[0], treatment) for look, (_, treatment) in zip(looks, treatments, strict=True)]
        return replace(self, survey=survey, treated=self.treated.union(treatments)), pixels

    def joined(self, other: "MemorySource") -> "MemorySource":
        source = replace(self, survey=self.survey.joined(other.survey), treated=self.treated | other.treated)
        source._so_far()
        return source

    def reading(self) -> Reading:
        return self._checked(self.reader.decide(self.survey, self.name))

    def _checked(self, reading: Reading) -> Reading:
        if any(self.reader.treat(facts, reading) != treatment for facts, treatment in self.treated):
            raise SalmarkError(
                f"{self.name} must be read as {reading.kind}, but earlier batches alone did not show that, and were "
                f"read otherwise. Start again with {self.reader.remedy}."
            )
        return reading

    def _so_far(self) -> Reading | None:
        """None while the first few pictures leave a doubt that later ones may settle."""
        try:
            reading = self.reader.decide(self.survey, self.name)
        except SalmarkError:
            if self.survey.size < _ENOUGH_TO_REFUSE:
                return None
            raise
        return self._checked(reading)


def unbatched(values: Any) -> Sequence[Any]:
    """The images in a batch or a list, or the single image as a list of one."""
    if isinstance(values, list | tuple) and all(hasattr(item, "shape") and len(item.shape) > 1 for item in values):
        return values
    if hasattr(values, "getpalette"):
        return [values]
    array = as_array(values)
    is_channels_last = array.ndim == 3 and array.shape[2] in (1, 3, 4) and min(array.shape[:2]) > 16
    return [array] if array.ndim < 3 or is_channels_last else list(array)
