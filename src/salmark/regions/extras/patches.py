"""The exact nearest neighbours among patches of a photo, by colour and a little by place.

A short sketch of each patch gives a lower bound on its distances. Patches with like sketches are kept in groups,
so that most groups, and most patches in the other groups, are ruled out without comparing pixels.
"""

from typing import Any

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
_AXES = _BASIS.shape[1] + 3
"""Of a sketch: the basis, the length of the rest, and the place."""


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
    ours, our_places = colours[len(sources) :], places[len(sources) :]
    least = np.empty(len(targets))
    _distances(ours, our_places, colours[nearest], places[nearest], least)
    # A k-d tree's order puts like sketches side by side. The last group is filled up with repeats.
    groups = np.pad(tree.indices, (0, -len(sources) % _GROUP), mode="edge").reshape(-1, _GROUP)
    for start in range(0, len(groups), _GROUPS_AT_ONCE):
        members = groups[start : start + _GROUPS_AT_ONCE].reshape(-1)
        grouped = np.ascontiguousarray(sketches[members].reshape(-1, _GROUP, _AXES).transpose(0, 2, 1))
        lows, highs = grouped.min(axis=2).T.copy(), grouped.max(axis=2).T.copy()
        outer = lows.min(axis=1), highs.max(axis=1)
        _search(
            (ours, our_places, wanted),
            (colours[members], places[members], grouped),
            members,
            outer,
            (lows, highs),
            nearest,
            least,
        )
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
    targets: tuple,
    sources: tuple,
    members: np.ndarray,
    outer: tuple,
    boxes: tuple,
    nearest: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Improve each target's guess in `nearest` with these groups.

    Each side has colours, places and sketches. `boxes` hold the sketches of each group, and `outer` those of all.
    """
    (ours, our_places, sketches), (theirs, their_places, grouped), (lows, highs) = targets, sources, boxes
    low, high = outer
    group_bounds = np.empty(len(grouped), float32)
    for target in range(uint64(len(nearest))):
        best, least, bound = nearest[target], distances[target], float32(0)
        for axis in range(_AXES):
            bound += _squared_gap(sketches[target, axis], low[axis], high[axis])
        limit = _with_room_for_rounding(least)
        if bound > limit:
            continue
        for group in range(uint64(len(grouped))):
            bound = float32(0)
            for axis in range(_AXES):
                bound += _squared_gap(sketches[target, axis], lows[axis, group], highs[axis, group])
            group_bounds[group] = bound
        for group in range(uint64(len(grouped))):
            if group_bounds[group] > limit:
                continue
            near = uint64(0)
            for member in range(uint64(_GROUP)):
                bound = float32(0)
                for axis in range(_AXES):
                    gap = grouped[group, axis, member] - sketches[target, axis]
                    bound += gap * gap
                near |= uint64(bound <= limit) << member
            at = group * uint64(_GROUP)
            while near:
                if near & uint64(1):
                    distance = _distance(ours, our_places, target, theirs, their_places, at)
                    if distance < least or (distance == least and members[at] < best):
                        least, best, limit = distance, members[at], _with_room_for_rounding(distance)
                near, at = near >> uint64(1), at + uint64(1)
        nearest[target], distances[target] = best, least


@summing_kernel
def _squared_gap(value: float32, low: float32, high: float32) -> Any:
    gap: Any = max(low - value, value - high, float32(0))
    return gap * gap


@kernel
def _with_room_for_rounding(distance: float) -> float32:
    return float32(distance * 1.0001 + 0.1)


@kernel
def _distances(
    ours: np.ndarray, our_places: np.ndarray, theirs: np.ndarray, their_places: np.ndarray, into: np.ndarray
) -> None:
    for patch in range(uint64(len(into))):
        into[patch] = _distance(ours, our_places, patch, theirs, their_places, patch)


@kernel
def _distance(
    ours: np.ndarray, our_places: np.ndarray, one: int, theirs: np.ndarray, their_places: np.ndarray, other: int
) -> float:
    """The square of the distance between two patches."""
    total = np.int32(0)
    for entry in range(uint64(_PADDED_LENGTH)):
        gap = np.int32(np.int32(ours[one, entry]) - np.int32(theirs[other, entry]))
        total = np.int32(total + np.int32(gap * gap))
    down = np.float64(our_places[one, 0]) - np.float64(their_places[other, 0])
    across = np.float64(our_places[one, 1]) - np.float64(their_places[other, 1])
    return total + (down * down + across * across)
