"""From rows in any order to each image's points, with each observer's in the order of viewing."""

from collections.abc import Iterator

import numpy as np

from salmark.eye_data.files.samples import Columns, changes, taken, viewing_keys


def by_image(columns: Columns) -> Iterator[Columns]:
    """Sort the columns in place, which spares memory, and give the rows of each image."""
    roles = [role for role in ("image", "clip") if role in columns]
    if len(roles) > 1 or (columns["image"][1:] < columns["image"][:-1]).any():
        order = np.argsort(columns["image"], kind="stable")
        if "clip" in columns:
            order = order[np.argsort(columns["clip"][order], kind="stable")]
        for role, values in columns.items():
            columns[role] = values[order]
    starts = np.flatnonzero(changes([columns[role] for role in roles], len(columns["x"]))).tolist()
    needs_ordering = "order" in columns and not _is_in_order(columns)
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        rows = {role: values[start:end] for role, values in columns.items()}
        if needs_ordering:
            for role, values in taken(rows, _viewing_order(rows)).items():
                rows[role][:] = values
        yield rows


def viewings(rows: Columns) -> np.ndarray:
    """For the rows of one image as `by_image` gives them, a number for each observer's each viewing."""
    keys = viewing_keys(rows)
    grouped = np.lexsort(keys[::-1])
    is_start = changes([values[grouped] for values in keys], len(grouped))
    if "order" in rows:
        order = rows["order"][grouped]
        is_start[1:] |= order[1:] < order[:-1]
    numbers = np.empty_like(grouped)
    numbers[grouped] = np.cumsum(is_start)
    return numbers


def _is_in_order(columns: Columns) -> bool:
    keys, order = viewing_keys(columns), columns["order"]
    is_start = changes(keys, len(order))
    if ((order[1:] < order[:-1]) & ~is_start[1:]).any():
        return False
    heads = [values[is_start] for values in keys]
    rows = np.lexsort(heads)
    return bool(changes([values[rows] for values in heads], len(rows)).all())


def _viewing_order(rows: Columns) -> np.ndarray:
    """Rows change places only with those of their own observer."""
    keys = viewing_keys(rows)
    grouped = np.lexsort(keys[::-1])
    order, is_start = rows["order"][grouped], changes([values[grouped] for values in keys], len(grouped))
    starts, trial = np.flatnonzero(is_start), np.cumsum(is_start) - 1
    # Where the lowest number returns, the observer saw the image again.
    is_lowest = order == np.fmin.reduceat(order, starts)[trial]
    repeats = np.cumsum(is_lowest)
    repeats = np.maximum(repeats - (repeats - is_lowest)[starts][trial], 1)
    places = np.empty_like(grouped)
    places[np.argsort(rows.get("observer", rows["image"]), kind="stable")] = grouped[
        np.lexsort([order, repeats, trial])
    ]
    return places
