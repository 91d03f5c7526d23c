"""From fixations as files and arrays give them to scanpaths."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from salmark.arrays import as_array
from salmark.errors import SalmarkError
from salmark.eye_data.files.points import Coordinates, Fixations
from salmark.io.names import label_key
from salmark.io.pictures import Shape
from salmark.tasks.scanpaths.paths import Scanpaths

# In milliseconds. Fixations last about 250, so seconds and microseconds lie far outside.
_SHORTEST, _LONGEST, _LONGEST_PATH = 10, 10_000, 3_600_000


def scanpaths_in(points: Coordinates | Fixations, labels: Sequence[str], shape: Shape) -> Scanpaths:
    """One for each viewing of an image. `labels` are those of the file's observers."""
    count = len(points.x)
    rows = np.empty((count, 3))
    rows[:, 0], rows[:, 1], rows[:, 2] = points.x, points.y, np.nan if points.durations is None else points.durations
    keys = next(key for key in (points.viewings, points.observers, np.zeros(count)) if key is not None)
    order = np.argsort(keys, kind="stable")
    starts = np.append(np.unique(keys[order], return_index=True)[1], count).astype(np.int64)
    if points.observers is None:
        return Scanpaths(rows[order], starts, None, shape)
    codes = points.observers[order[starts[:-1]]].tolist()
    return Scanpaths(
        rows[order], starts, [observer_key(labels[code]) if labels else str(code + 1) for code in codes], shape
    )


@lru_cache(4096)
def observer_key(label: str) -> str:
    key = label_key(label)
    return str(int(key)) if key.isdecimal() else key


def arrays_of(values: Any) -> list[np.ndarray]:
    """One array, or each of several."""
    is_list = isinstance(values, list | tuple)
    try:
        if is_list and values and as_array(values[0]).ndim == 2:
            return [as_array(item) for item in values]
        array = as_array(values)
    except ValueError as error:
        raise SalmarkError("The rows of a scanpath differ in length. Give (x, y) or (x, y, ms) in each.") from error
    return list(array) if array.ndim == 3 else [array]


def scanpaths_from(values: Any, shape: Shape, name: str) -> Scanpaths:
    """Their observers are numbered by position."""
    paths = arrays_of(values)
    for path in paths or [np.empty(0)]:
        if path.ndim != 2 or path.shape[1] not in (2, 3) or not len(path) or path.dtype.kind not in "uif":
            raise SalmarkError(f"{name} holds an array shaped {path.shape}. Give rows of (x, y) or of (x, y, ms).")
        if not np.isfinite(path[:, :2]).all():
            raise SalmarkError(f"{name} holds a coordinate that is not finite. Leave that row out.")
    found = Scanpaths.of(paths, [str(place) for place in range(len(paths))], shape)
    check_durations([found], name)
    return found


def check_durations(scanpaths: Iterable[Scanpaths], origin: str) -> None:
    durations = np.concatenate([paths.points[:, 2] for paths in scanpaths])
    durations = durations[~np.isnan(durations)]
    if not len(durations):
        return
    if not _SHORTEST <= (usual := np.median(durations)) <= _LONGEST:
        raise SalmarkError(
            f"{origin} has durations of about {usual:g}, which cannot be milliseconds. Convert them, or leave them out."
        )
    if durations.min() < 0 or durations.max() > _LONGEST_PATH:
        raise SalmarkError(
            f"{origin} has durations from {durations.min():g} to {durations.max():g} ms. "
            "Leave out those that are negative or above an hour."
        )
