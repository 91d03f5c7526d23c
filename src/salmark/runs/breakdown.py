"""Groups of a data set's images, each of which is scored as a data set of its own."""

import os
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from salmark.errors import SalmarkError, counted, some
from salmark.io import files, patterns
from salmark.io.sources import image_key

_SIZES = {"small": (0, 0.1), "medium": (0.1, 0.3), "large": (0.3, 1)}


class Breakdown:
    """By "subfolder", by object "size", or by the columns of a table of image attributes."""

    def __init__(self, by: str | os.PathLike[str], dataset: str, images: Sequence[str]) -> None:
        self.by_size = by == "size"
        self.notes: list[str] = []
        self._members: dict[str, set[str]] = defaultdict(set)
        if by == "subfolder":
            for image in images:
                self._members[image.partition("/")[0] if "/" in image else "(top)"].add(image)
            if list(self._members) == ["(top)"]:
                self._members.clear()
                self.notes.append("The truth has no subfolders to break the scores down by.")
        elif not self.by_size:
            self._read(patterns.fill(os.fspath(by), "dataset", dataset), images)

    def groups(self, images: Sequence[str], shares: np.ndarray) -> dict[str, np.ndarray]:
        """The rows of each group that has any."""
        if self.by_size:
            if np.isnan(shares).any():
                raise SalmarkError("A breakdown by size needs a region. Pass --sigma or --densities.")
            chosen = {name: (low < shares) & (shares <= high) for name, (low, high) in _SIZES.items()}
        else:
            chosen = {
                name: np.array([image in self._members[name] for image in images])
                for name in sorted(self._members, key=patterns.natural_order)
            }
        return {name: np.flatnonzero(members) for name, members in chosen.items() if members.any()}

    def _read(self, path: str, images: Sequence[str]) -> None:
        from salmark.io.attributes import read_attributes

        if not files.is_file(path):
            raise SalmarkError(f"Scores are broken down by subfolder, size or a table, and {path} is no file.")
        listed = set()
        for column, values in read_attributes(path).items():
            value_of = {image_key(name): value for name, value in values.items()}
            for image in images:
                key = image_key(image)
                if value := value_of.get(key, value_of.get(key.rpartition("/")[2])):
                    self._members[f"{column}={value}"].add(image)
                    listed.add(image)
        if not listed:
            raise SalmarkError(f"{path} names none of the images, such as {some(images, 3)}. Check its image column.")
        if unlisted := [image for image in images if image not in listed]:
            self.notes.append(f"{path} has no attributes for {counted(len(unlisted), 'image')}: {some(unlisted)}.")
