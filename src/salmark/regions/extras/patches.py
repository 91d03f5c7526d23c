"""The exact nearest neighbours among patches of a photo, by colour and a little by place.

A short sketch of each patch gives a lower bound on its distances. Patches with like sketches are kept in groups,
so that most groups, and most patches in the other groups, are ruled out without comparing pixels.
"""

import numpy as np
from numpy import float32, uint64
from scipy.spatial import KDTree

from salmark.jit import kernel, summing_kernel

SIDE = 7
_LENGTH = SIDE * SIDE * 3
_PADDED_LENGTH = 160
_PLACE_WEIGHT = 20
_GROUP = 32
# The patches of so many groups stay in the processor's cache while every target is compared with them.
_GROUPS_AT_ONCE = 128
_ROUGHNESS = 4
"""Of the first guess, which decides only how soon the search ends."""
_PATCHES_AT_ONCE = 1024


def _sketch_basis() -> np.ndarray:
    """Orthonormal columns: the nine slowest cosine waves of lightness, and the mean of each colour channel."""
    waves = np.cos(np.pi * np.arange(3)[:, None] * (np.arange(SIDE) + 0.5) / SIDE)
    columns = [np.kron(np.kron(down, across), [1, 0, 0]) for down in waves for across in waves]
    columns += [np.tile(channel, SIDE * SIDE) for channel in np.eye(3)[1:]]
    return np.transpose(columns) / np.linalg.norm(columns, axis=1)


_BASIS = _sketch_basis()


def nearest_patches(lab: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """For the patch at each corner in `targets`, the index of the nearest in `sources`; the first, if they tie."""
    corners = np.concatenate([sources, targets])
    deviations = corners.std(axis=0)
    places = (_PLACE_WEIGHT * ((corners - corners.mean(axis=0)) / np.where(deviations, deviations, 1))).astype(float32)
    colours = _colours(lab, corners)
    parts = np.array_split(colours, -(-len(colours) // _PATCHES_AT_ONCE))
    sketches = np.concatenate([np.concatenate([_sketches(part) for part in parts]), places], axis=1, dtype=float32)
    tree, wanted = KDTree(sketches[: len(sources)], leafsize=_GROUP // 2), sketches[len(sources) :]
    nearest = tree.query(wanted, eps=_ROUGHNESS)[1].astype(np.int64)
    least = np.full(len(targets), np.inf)
    # A k-d tree's order puts like sketches side by side. The last group is filled up with repeats.
    groups = np.pad(tree.indices, (0, -len(sources) % _GROUP), mode="edge").reshape(-1, _GROUP)
    for start in range(0, len(groups), _GROUPS_AT_ONCE):
        members = groups[start : start + _GROUPS_AT_ONCE]
        grouped = np.ascontiguousarray(sketches[members].transpose(0, 2, 1))
        lows, highs = grouped.min(axis=2).T.copy(), grouped.max(axis=2).T.copy()
        _search(colours, places, wanted, members, grouped, lows, highs, nearest, least)
    return nearest


def _sketches(colours: np.ndarray) -> np.ndarray:
    """The coordinates along the basis, and the length of what they leave out."""
    values = colours[:, :_LENGTH].astype(np.float64)
    along = values @ _BASIS
    left_out = np.einsum("ij,ij->i", values, values) - np.einsum("ij,ij->i", along, along)
    return np.column_stack([along, np.sqrt(np.maximum(left_out, 0))])


@kernel
def _colours(lab: np.ndarray, corners: np.ndarray) -> np.ndarray:
    lines = lab.reshape(len(lab), -1)
    colours = np.zeros((len(corners), _PADDED_LENGTH), np.uint8)
    for patch in range(len(corners)):
        for down in range(SIDE):
            line, target = lines[corners[patch, 0] + down, 3 * corners[patch, 1] :], colours[patch, 3 * SIDE * down :]
            for entry in range(uint64(3 * SIDE)):
                target[entry] = line[entry]
    return colours


@summing_kernel
def _search(
    colours: np.ndarray,
    places: np.ndarray,
    sketches: np.ndarray,
    members: np.ndarray,
    grouped: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Improve each target's guess in `nearest` with these groups. The targets are the last patches."""
    group_bounds, bounds = np.empty(len(members), float32), np.empty(members.shape[1], float32)
    for index in range(len(nearest)):
        target, sketch = len(colours) - len(nearest) + index, sketches[index]
        best, least = nearest[index], distances[index]
        if least == np.inf:
            least = _distance(colours, places, target, best)
        group_bounds[:] = 0
        for axis in range(len(sketch)):
            low, high, value = lows[axis], highs[axis], sketch[axis]
            for group in range(uint64(len(group_bounds))):
                gap = max(low[group] - value, value - high[group], float32(0))
                group_bounds[group] += gap * gap
        for group in range(uint64(len(group_bounds))):
            if group_bounds[group] > _with_room_for_rounding(least):
                continue
            bounds[:] = 0
            for axis in range(uint64(len(sketch))):
                value = sketch[axis]
                for member in range(uint64(len(bounds))):
                    gap = grouped[group, axis, member] - value
                    bounds[member] += gap * gap
            for member in range(uint64(len(bounds))):
                if bounds[member] <= _with_room_for_rounding(least):
                    source = members[group, member]
                    distance = _distance(colours, places, target, source)
                    if distance < least or (distance == least and source < best):
                        least, best = distance, source
        nearest[index], distances[index] = best, least


@kernel
def _with_room_for_rounding(distance: float) -> float:
    return distance * 1.0001 + 0.1


@kernel
def _distance(colours: np.ndarray, places: np.ndarray, first: int, second: int) -> float:
    """The square of the distance between two patches."""
    one, other, total = uint64(first), uint64(second), np.int32(0)
    for entry in range(uint64(colours.shape[1])):
        gap = np.int32(np.int32(colours[one, entry]) - np.int32(colours[other, entry]))
        total = np.int32(total + np.int32(gap * gap))
    down = np.float64(places[one, 0]) - np.float64(places[other, 0])
    across = np.float64(places[one, 1]) - np.float64(places[other, 1])
    return total + (down * down + across * across)
