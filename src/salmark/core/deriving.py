"""Work that several measures share."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

Result = TypeVar("Result")


class Deriving:
    def __init__(self) -> None:
        self._derived: dict[Callable[[Any], Any], Any] = {}

    def derived(self, compute: Callable[[Self], Result]) -> Result:
        """Call `compute(self)` the first time, and return that result ever after."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]
