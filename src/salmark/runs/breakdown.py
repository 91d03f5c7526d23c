"""Groups of a data set's images, each of which is scored as a data set of its own."""

import os
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from salmark.core.options import Location
from salmark.errors import SalmarkError, counted, some
from salmark.io import files, patterns
from salmark.io.names import NameIndex

_SIZES = {"small": (0, 0.1), "medium": (0.1, 0.3), "large": (0.3, 1)}


def keys_in(by: Location | Sequence[Location]) -> Sequence[Location]:
    return [by] if isinstance(by, str | os.PathLike) else by


class Breakdown:
    """By "subfolder", by object "size", or by the columns of a table of image attributes."""

    def __init__(self, by: Location, dataset: str, images: Sequence[str], encoding: str | None) -> None:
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
            self._read(patterns.fill(os.fspath(by), "dataset", dataset), images, encoding)

    @property
    def names(self) -> list[str]:
        """Of the groups that it may give. Which sizes occur is not known before the truth is read."""
        return list(_SIZES) if self.by_size else sorted(self._members, key=patterns.natural_order)

    def groups(self, images: Sequence[str], shares: np.ndarray) -> dict[str, np.ndarray]:
        """The rows of each group that has any."""
        if self.by_size:
            if np.isnan(shares).any():
                raise SalmarkError(
                    "A breakdown by size needs a region. Fixations have one with --sigma or --densities."
                )
            chosen = {name: (low < shares) & (shares <= high) for name, (low, high) in _SIZES.items()}
        else:
            chosen = {name: np.array([image in self._members[name] for image in images]) for name in self.names}
        return {name: np.flatnonzero(members) for name, members in chosen.items() if members.any()}

    def _read(self, path: str, images: Sequence[str], encoding: str | None) -> None:
        from salmark.io.attributes import read_attributes

        if not files.is_file(path):
            raise SalmarkError(f"Scores are broken down by subfolder, size or a table, and {path} is no file.")
        listed, index = set[str](), NameIndex(images)
        for column, values in read_attributes(path, encoding).items():
            rows: defaultdict[str, list[str]] = defaultdict(list)
            for name in values:
                for image in index.find(name):
                    rows[image].append(name)
            for image, names in rows.items():
                # A row for cat/0 wins over one for every 0.
                depth = max(min(name.count("/"), image.count("/")) for name in names)
                names = [name for name in names if name.count("/") >= depth]
                if len({values[name] for name in names}) > 1:
                    raise SalmarkError(
                        f"In {path}, the rows of {some(names)} all fit the image {image}, but differ in {column}. "
                        "Keep one of them."
                    )
                self._members[f"{column}={values[names[0]]}"].add(image)
            listed.update(rows)
        if not listed:
            raise SalmarkError(f"{path} names none of the images, such as {some(images, 3)}. Check its image column.")
        if unlisted := [image for image in images if image not in listed]:
            self.notes.append(f"{path} has no attributes for {counted(len(unlisted), 'image')}: {some(unlisted)}.")
