"""Where a data set's files were, and how they were opened. That is enough to find its pictures again."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Origin:
    truth: dict[str, str]
    """Location by option. In memory locations are absolute; a saved run has them relative to its folder."""
    maps: dict[str, str]
    options: dict[str, Any]

    def relative_to(self, folder: os.PathLike[str]) -> "Origin":
        def relative(location: str) -> str:
            is_near = os.path.splitdrive(location)[0] == os.path.splitdrive(os.path.abspath(folder))[0]
            return os.path.relpath(location, os.path.realpath(folder)).replace(os.sep, "/") if is_near else location

        return self._with(relative)

    def seen_from(self, folder: os.PathLike[str]) -> "Origin":
        # A run may come from anyone, and on Windows a path such as //host/share would contact that host.
        return self._with(
            lambda location: os.path.normpath(os.path.join(os.path.realpath(folder), location.lstrip("/\\")))
        )

    def _with(self, change: Callable[[str], str]) -> "Origin":
        truth, maps = ({name: change(location) for name, location in part.items()} for part in (self.truth, self.maps))
        return Origin(truth, maps, self.options)
