"""Small targets, which count as found if the centroid of a detection is near their own."""

import numpy as np
from scipy.spatial import KDTree

from salmark.regions.extras.morphology import components
from salmark.regions.extras.selections import unscaled_above
from salmark.regions.mask import Mask, MaskPair

# A distance of exactly 3 misses, however the centroids were rounded.
_REACH = 3 - 1e-9


def target_counts(pair: MaskPair) -> np.ndarray:
    """The targets that were found, all targets, the pixels of the other detections, and all pixels."""
    targets, _ = pair.mask.derived(_parts)
    selected, void = unscaled_above(pair, 0.5), pair.mask.void
    detections, areas = _parts(Mask(selected if void is None else selected > void))
    is_free = np.ones(len(areas), bool)
    if len(targets) and len(detections):
        for near in KDTree(detections).query_ball_point(targets, _REACH, return_sorted=True):
            is_free[[detection for detection in near if is_free[detection]][:1]] = False
    size = selected.size - pair.mask.void_area
    return np.array([np.count_nonzero(~is_free), len(targets), areas[is_free].sum(), size], np.uint32)


def _parts(mask: Mask) -> tuple[np.ndarray, np.ndarray]:
    """The centroid and the area of each component, in the order of their first pixels."""
    rows, starts, stops = mask.runs.T.astype(np.int64)
    _, firsts, part = np.unique(components(mask.pixels)[1][rows, starts], return_index=True, return_inverse=True)
    areas, *sums = (
        np.bincount(part, (stops - starts) * value)[np.argsort(firsts)] for value in (1, rows, (starts + stops - 1) / 2)
    )
    return np.column_stack(sums) / areas[:, None], areas
