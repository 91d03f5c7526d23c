"""What sets Tobii exports apart: a row for each sample, and the image's place on the screen in each row."""

import numpy as np

Columns = dict[str, np.ndarray]


def fixation_rows(columns: Columns, fixation_codes: list[int]) -> np.ndarray:
    """One row for each fixation on each image; `fixation_codes` are the events that are fixations."""
    is_fixation = np.ones(len(columns["x"]), bool)
    if "event" in columns:
        is_fixation &= np.isin(columns["event"], fixation_codes)
    if "order" in columns:
        is_fixation &= np.isfinite(columns["order"])
    rows = np.flatnonzero(is_fixation)
    roles: list[str] = [role for role in ("recording", "observer", "image", "order") if role in columns]
    if "order" in columns:
        # Rows from other sensors repeat the index and may lack the position, so complete rows go first.
        complete = np.all([np.isfinite(values[rows]) for values in columns.values()], axis=0)
        rows = rows[np.lexsort([~complete, *(columns[role][rows] for role in roles)])]
    else:
        # Without an index, the samples of one fixation are known by their one position.
        rows = rows[np.isfinite(columns["x"][rows])]
        roles += ["x", "y"]
    changes = np.any([columns[role][rows[1:]] != columns[role][rows[:-1]] for role in roles], axis=0)
    return np.sort(np.concatenate([rows[:1], rows[1:][changes]]))


def in_media_frame(columns: Columns, frame: str, sizes: dict[int, tuple[int, int]]) -> Columns:
    """Count from the image's corner, keeping `width` and `height` only if they are the image's in that frame.

    `sizes` gains the height and width of the image files, by image code, where the export states them.
    """
    if {"original height", "original width"} <= set(columns):
        stated = np.column_stack([columns[role] for role in ("image", "original height", "original width")])
        for code, height, width in np.unique(stated[(np.isfinite(stated) & (stated >= 0)).all(axis=1)], axis=0):
            if min(height, width) >= 1:
                sizes[int(code)] = int(height), int(width)
    shown = [columns.pop(side) for side in ("width", "height") if side in columns]
    if frame == "fraction":
        shown = [np.ones(len(columns["x"]))] * 2
    if len(shown) < 2 or (frame == "screen" and not {"left", "top"} <= set(columns)):
        return columns
    for axis, start, side, extent in zip("xy", ("left", "top"), ("width", "height"), shown, strict=True):
        values = columns[axis].astype(np.float64) - (columns[start] if frame == "screen" else 0)
        columns[axis], columns[side] = np.where(extent > 0, values, np.nan), extent
    return columns
