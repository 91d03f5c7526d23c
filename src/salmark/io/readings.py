"""What a source's values mean. That is decided once for the whole source, from a few facts of each of its files.

Workers read each file as it would be read alone, and return its facts. Once all are known, the few files that the
source's reading treats otherwise are read again. So the result does not depend on order, and costs no second pass.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from salmark.errors import SalmarkError, some
from salmark.io.images import Picture

_NAMES = 5


class Reading(NamedTuple):
    kind: str
    text: str
    """The same in words, with whatever was odd."""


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

    def group(self, facts: Iterable[Hashable]) -> Group:
        group = Group()
        for found in facts:
            group = group.joined(self[found])
        return group

    @property
    def size(self) -> int:
        return sum(group.size for group in self.values())


class Reader(ABC):
    """The rules for one sort of pixels. Each is a frozen dataclass of the options that steer it."""

    remedy: str
    """The option that states the reading."""

    @abstractmethod
    def look(self, picture: Picture, origin: object) -> tuple[Any, Hashable]:
        """A file's pixels in a form that every reading can use, and its facts."""

    @abstractmethod
    def decide(self, survey: Survey, origin: object) -> Reading:
        """Raises if the files allow two readings that give different scores."""

    @abstractmethod
    def treatment(self, facts: Any, kind: str) -> Hashable:
        """What is done to such a file in a source of this kind. Kinds that give the same pixels give one answer."""

    @abstractmethod
    def convert(self, pixels: Any, treatment: Any) -> Any: ...

    def read(self, picture: Picture, origin: object, kind: str | None) -> tuple[Any, Hashable]:
        """Until the source's kind is known, the file's own serves."""
        pixels, facts = self.look(picture, origin)
        return self.convert(pixels, self.treatment(facts, kind or kind_alone(self, facts))), facts

    def read_alone(self, picture: Picture, origin: str) -> Any:
        pixels, facts = self.look(picture, origin)
        return self.convert(pixels, self.treatment(facts, self.decide(Survey.of({origin: facts}), origin).kind))


@lru_cache(4096)
def kind_alone(reader: Reader, facts: Hashable) -> str:
    with suppress(SalmarkError):
        return reader.decide(Survey.of({"": facts}), "").kind
    return "grey"
