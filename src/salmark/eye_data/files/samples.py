"""From a tracker's rows, which may be samples, events and both eyes, to one row for each fixation."""

import numpy as np

from salmark.errors import FileError
from salmark.eye_data.files.dialects import Dialect

Columns = dict[str, np.ndarray]

VIEWING = ("clip", "image", "observer", "trial")
_ENOUGH_STEPS = 20
_LONGEST_SAMPLE_MS = 35


def taken(columns: Columns, rows: np.ndarray) -> Columns:
    if rows.dtype == bool and rows.all():
        return columns
    return {role: values[rows] for role, values in columns.items()}


def changes(keys: list[np.ndarray], count: int) -> np.ndarray:
    """Whether each row is the first, or differs from the one before."""
    is_new = np.zeros(count, bool)
    is_new[:1] = True
    for values in keys:
        is_new[1:] |= values[1:] != values[:-1]
    return is_new


def viewing_keys(columns: Columns) -> list[np.ndarray]:
    return [columns[role] for role in VIEWING if role in columns]


def joined(columns: Columns, counts: np.ndarray, dialect: Dialect) -> Columns:
    """One row for each fixation on each image, from the rows that count."""
    x, y = columns["x"], columns["y"]
    is_seen = np.isfinite(x) & np.isfinite(y) & ~(dialect.zero_is_lost & (x == 0) & (y == 0))
    if "order" in columns:
        key = columns["order"]
    elif dialect.joining == "mean":
        key = np.cumsum(changes([counts, *viewing_keys(columns)], len(x)))
    else:
        # Without an index, the samples of one fixation are known by their one position.
        counts, key = counts & is_seen, np.zeros(len(x))
        key[counts] = np.cumsum(changes([values[counts] for values in (x, y, *viewing_keys(columns))], counts.sum()))
    rows = np.flatnonzero(counts & np.isfinite(key))
    if not len(rows):
        return taken(columns, rows)
    rows = rows[::-1] if dialect.joining == "last" else rows
    # Rows from other sensors repeat the index and may lack the position, so complete rows go first.
    gaps = np.any([np.isnan(values[rows]) for role, values in columns.items() if role != "duration"], axis=0)
    keys = [*viewing_keys(columns), key]
    rows = rows[np.lexsort([gaps, *(values[rows] for values in keys)])]
    starts = np.flatnonzero(changes([values[rows] for values in keys], len(rows)))
    fixations = taken(columns, rows[starts])
    if dialect.joining == "mean":
        seen = np.add.reduceat(is_seen[rows].astype(np.int64), starts)
        for axis in "xy":
            total = np.add.reduceat(np.where(is_seen[rows], columns[axis][rows].astype(np.float64), 0), starts)
            fixations[axis] = total / np.where(seen, seen, np.nan)
    if "time" in columns and len(x) > 1:
        time = columns["time"].astype(np.float64)
        span = np.fmax.reduceat(time[rows], starts) - np.fmin.reduceat(time[rows], starts)
        fixations["duration"] = span + np.median(np.diff(time))
    return taken(fixations, np.argsort(rows[starts]))


def of_one_eye(columns: Columns, is_left: np.ndarray) -> np.ndarray:
    """Whether each row is of the eye that has more fixations in its viewing, or of the left if neither has."""
    viewing = np.unique(np.column_stack(viewing_keys(columns)), axis=0, return_inverse=True)[1].reshape(-1)
    return is_left == (2 * np.bincount(viewing, is_left) >= np.bincount(viewing))[viewing]


def refuse_samples(columns: Columns, path: str) -> None:
    x, y = columns["x"], columns["y"]
    at_zero = np.count_nonzero((x == 0) & (y == 0))
    if at_zero >= max(5, len(x) / 50):
        raise FileError(
            path,
            f"has {at_zero:,} of its {len(x):,} rows at exactly (0, 0), which trackers write for samples without "
            "gaze. Export fixations, filter the rows as in --where 'x!=0', or pass --keep-samples if they are meant.",
        )
    if "time" in columns and (step := _sampling_step(columns)):
        raise FileError(
            path,
            f"has a row at every step of {step:g} in time, as samples of gaze have and fixations do not. Export "
            "fixations, or pass --keep-samples to count each row; --where COLUMN=VALUE chooses among the rows.",
        )


def _sampling_step(columns: Columns) -> float | None:
    """Samples come at an even pace. The unit of time is unknown, so either it is short or the gaze hardly moves."""
    is_same = ~changes(viewing_keys(columns), len(columns["x"]))[1:]
    steps = np.diff(columns["time"].astype(np.float64))[is_same]
    steps = steps[steps > 0]
    if len(steps) < _ENOUGH_STEPS:
        return None
    step = float(np.median(steps))
    if np.mean(np.abs(steps - step) <= step / 4) < 0.8:
        return None
    # Steps of 1 may be a count of the fixations, unless there are very many in a viewing.
    is_long = is_same.sum() > 100 * (1 + np.count_nonzero(~is_same))
    if step * 1000 < _LONGEST_SAMPLE_MS or 1 < step < _LONGEST_SAMPLE_MS or (step == 1 and is_long):
        return step
    x = columns["x"].astype(np.float64)
    moves = np.abs(np.diff(x))[is_same]
    is_still = np.count_nonzero(moves < np.ptp(x[np.isfinite(x)] if np.isfinite(x).any() else 0) / 100) > 0.6 * len(
        moves
    )
    return step if is_still else None
