"""A label image as stretches of one label. All later work grows with their number, and not with the pixels."""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint64

from salmark.arrays import frozen, words_of
from salmark.jit import kernel

_EACH_BYTE = uint64(0x0101010101010101)


class LabelRuns(NamedTuple):
    ends: np.ndarray
    """In the flattened image."""
    labels: np.ndarray
    areas: np.ndarray
    """By label."""

    @classmethod
    def of(cls, pixels: np.ndarray) -> "LabelRuns":
        flat = frozen(pixels).reshape(-1)
        return cls(*_runs(flat, words_of(flat)))

    def within(self, other: "LabelRuns", label: int) -> np.ndarray:
        """The areas inside one label of another image of this shape."""
        return _areas_within(self.ends, self.labels, other.ends, other.labels, label)


@kernel
def _runs(flat: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`words` are the same pixels, eight at a time."""
    size, one, eight = uint64(flat.size), uint64(1), uint64(8)
    ends, labels, areas = np.empty(flat.size, np.int64), np.empty(flat.size, uint8), np.zeros(256, np.int64)
    count, place = 0, uint64(0)
    while place < size:
        start, label = place, flat[place]
        while place < size and flat[place] == label:
            place += one
            if place % eight == 0:
                word, plain = place // eight, uint64(label) * _EACH_BYTE
                while word < uint64(words.size) and words[word] == plain:
                    word += one
                place = word * eight
        ends[count], labels[count] = place, label
        areas[label] += np.int64(place - start)
        count += 1
    return ends[:count].copy(), labels[:count].copy(), areas


@kernel
def _areas_within(
    ends: np.ndarray, labels: np.ndarray, other_ends: np.ndarray, other_labels: np.ndarray, label: int
) -> np.ndarray:
    areas, start, ours, theirs = np.zeros(256, np.int64), 0, 0, 0
    while ours < len(ends):
        end = min(ends[ours], other_ends[theirs])
        areas[labels[ours]] += (end - start) * (other_labels[theirs] == label)
        ours, theirs, start = ours + (ends[ours] == end), theirs + (other_ends[theirs] == end), end
    return areas
