"""What a source's values mean. That is decided once for the whole source, from a few facts of each of its files.

Workers read each file as it would be read alone, and return its facts. Once all are known, the few files that the
source's reading treats otherwise are read again. So the result does not depend on order, and costs no second pass.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from salmark.errors import SalmarkError, some
from salmark.io.pictures import Picture, picture_from

_NAMES = 5


class Reading(NamedTuple):
    kind: str
    text: str
    """The same in words, with whatever was odd."""
    rule: Hashable = None
    """What its reader needs to treat a file: plain values, which can be saved."""


class Group(NamedTuple):
    """Some of a source's files."""

    size: int = 0
    first: tuple[str, ...] = ()

    def joined(self, other: "Group") -> "Group":
        return Group(self.size + other.size, tuple(sorted(self.first + other.first)[:_NAMES]))

    def __bool__(self) -> bool:
        return self.size > 0

    def __str__(self) -> str:
        return some(self.first) + (f" and {self.size - _NAMES:,} more" if self.size > _NAMES else "")


class Survey(dict[Any, Group]):
    """A source's files by their facts. Facts are coarse, so it stays small."""

    @classmethod
    def of(cls, facts: Mapping[str, Hashable]) -> "Survey":
        names: dict[Hashable, list[str]] = {}
        for name, found in facts.items():
            names.setdefault(found, []).append(name)
        return cls({found: Group(len(group), tuple(sorted(group)[:_NAMES])) for found, group in names.items()})

    def joined(self, other: "Survey") -> "Survey":
        return Survey(self | {facts: group.joined(self.get(facts, Group())) for facts, group in other.items()})

    def where(self, **wanted: Any) -> Group:
        """The files whose facts have these values. A tuple stands for any of its members."""
        choices = [(name, value if isinstance(value, tuple) else (value,)) for name, value in wanted.items()]
        return self.group(facts for facts in self if all(getattr(facts, name) in values for name, values in choices))

    def group(self, facts: Iterable[Hashable]) -> Group:
        return reduce(Group.joined, (self[found] for found in facts), Group())

    @property
    def size(self) -> int:
        return sum(group.size for group in self.values())


class Reader(ABC):
    """The rules for one sort of pixels. Each is a frozen dataclass of the options that steer it."""

    remedy: str
    """The option that states the reading."""
    fallback: Hashable
    """The rule for a file that could not be read alone, until the others tell."""

    @abstractmethod
    def look(self, picture: Picture, origin: object) -> tuple[Any, Hashable]:
        """A file's pixels in a form that every reading can use, and its facts."""

    @abstractmethod
    def decide(self, survey: Survey, origin: object) -> Reading:
        """Raises if the files allow two readings that give different scores."""

    @abstractmethod
    def treatment(self, facts: Any, rule: Any) -> Hashable:
        """What is done to such a file under this rule. Rules that give the same pixels give one answer."""

    @abstractmethod
    def convert(self, pixels: Any, treatment: Any) -> Any: ...

    @abstractmethod
    def inverted(self, pixels: Any) -> Any:
        """What `convert` gave, with black and white exchanged."""

    def treat(self, facts: Hashable, reading: Reading | None) -> Hashable:
        """Until the source's reading is known, the file's own serves."""
        return self.treatment(facts, reading.rule) if reading else _treatment_alone(self, facts)

    def read_alone(self, values: Any, origin: str) -> Any:
        """A picture, an array, a tensor or a Pillow image that is a source of its own."""
        pixels, facts = self.look(values if isinstance(values, Picture) else picture_from(values, origin), origin)
        reading = _reading_alone(self, facts) or self.decide(Survey.of({"1 image": facts}), origin)
        return self.convert(pixels, self.treat(facts, reading))


@lru_cache(4096)
def _reading_alone(reader: Reader, facts: Hashable) -> Reading | None:
    with suppress(SalmarkError):
        return reader.decide(Survey.of({"": facts}), "")
    return None


@lru_cache(4096)
def _treatment_alone(reader: Reader, facts: Hashable) -> Hashable:
    reading = _reading_alone(reader, facts)
    return reader.treatment(facts, reading.rule if reading else reader.fallback)
