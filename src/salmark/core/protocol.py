"""Protocols: frozen records of every choice on which the field's evaluators disagree."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from salmark.core.options import literals_of, options_in
from salmark.errors import unknown_choice


@dataclass(frozen=True)
class Protocol:
    """Each task adds its own fields."""

    options: ClassVar[Any]
    """The TypedDict that describes those fields which a user may set."""
    always: ClassVar[tuple[str, ...]] = ()
    """The choices that can affect any measure. A measure lists its others."""
    of_share: ClassVar[tuple[str, ...]] = ()
    """The choices that decide the object's share of an image."""
    after_tally: ClassVar[tuple[str, ...]] = ()
    """The choices that only the formulas apply, so that tallies serve under any of their values."""
    in_use: ClassVar[Mapping[str, tuple[Any, ...]]] = {}
    """For a choice that is a number, the values that evaluators use."""

    name: str = "standard"

    def __post_init__(self) -> None:
        for name, (hint, _) in options_in(self.options).items():
            if (choices := literals_of(hint)) and getattr(self, name) not in choices:
                raise unknown_choice(name.replace("_", " "), getattr(self, name), choices)

    @property
    def skips_empty(self) -> bool:
        """Whether an image without an object is left out of every measure."""
        return False

    @property
    def scores_empty(self) -> bool:
        """Whether such an image counts even in the measures that need an object."""
        return False

    @property
    def trim_frames(self) -> int:
        """So many frames at each end of a clip are never scored."""
        return 0

    def choices(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}

    def overridden(self, **choices: Any) -> Self:
        changed = dataclasses.replace(self, **choices) if choices else self
        if changed == self:
            return self
        return dataclasses.replace(changed, name=f"{self.name.removesuffix('+changes')}+changes")

    def signature(self, names: Collection[str] | None = None) -> str:
        """Of the named choices, or else of all."""
        spelled = (
            f"{name.replace('_', '-')}:{f'{value:g}' if isinstance(value, float) else str(value).lower()}"
            for name, value in self.choices().items()
            if names is None or name in names
        )
        return "|".join([f"protocol:{self.name}", *spelled])


class Watched:
    """Stands in for a protocol, and notes what is asked of it."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol, self._answers = protocol, dict[str, Any]()

    def __getattr__(self, name: str) -> Any:
        self._answers[name] = answer = getattr(self._protocol, name)
        return answer

    def agrees_with(self, other: Protocol) -> bool:
        return all(getattr(other, name) == answer for name, answer in self._answers.items())
