"""The small set of colours on which HC and RC measure contrast."""

from dataclasses import dataclass

import numpy as np

from salmark.jit import kernel
from salmark.models.classic.lab import lab_planes

LEVELS = 12
COVERAGE = 0.95
FEWEST_COLOURS, MOST_COLOURS = 10, 256
_LEVEL_OF = (np.arange(256) * LEVELS // 255).clip(max=LEVELS - 1).astype(np.uint16)


@dataclass(frozen=True)
class Palette:
    pixel_bins: np.ndarray
    colour_of_bin: np.ndarray
    counts: np.ndarray
    """The number of pixels of each colour."""
    distances: np.ndarray
    """The Lab distance between every two colours."""

    def paint(self, per_colour: np.ndarray) -> np.ndarray:
        return per_colour[self.colour_of_bin].take(self.pixel_bins)

    def smoothing_weights(self, share: float) -> tuple[np.ndarray, np.ndarray]:
        """The nearest `share` of the palette to each colour, itself included, and their weights."""
        count = max(round(len(self.counts) * share), 2)
        nearest = np.argsort(self.distances, axis=1)[:, :count]
        distances = np.take_along_axis(self.distances, nearest, axis=1)
        # The tiny term matters only where the nearest colours are all the same.
        totals = distances.sum(axis=1, keepdims=True) + 1e-9
        return nearest, (totals - distances) / totals


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between every column of `first` and every column of `second`."""
    return np.square(first[:, :, np.newaxis] - second[:, np.newaxis]).sum(axis=0)


def palette_of(rgb: np.ndarray) -> Palette:
    """Keep the commonest bins of the RGB cube, and merge each of the others into the nearest one kept."""
    pixel_bins = np.empty(rgb.shape[:2], np.uint16)
    tallies = np.zeros((LEVELS**3, 4), np.int64)
    _tally_bins(rgb.reshape(-1), _LEVEL_OF, pixel_bins.reshape(-1), tallies)

    used = np.flatnonzero(tallies[:, 0])
    used = used[np.argsort(-tallies[used, 0], kind="stable")]
    needed = np.searchsorted(np.cumsum(tallies[used, 0]), COVERAGE * pixel_bins.size) + 1
    kept = min(max(int(needed), FEWEST_COLOURS), MOST_COLOURS, len(used))
    places = np.array(np.unravel_index(used, (LEVELS,) * 3), np.float32)
    colour_of_bin = np.zeros(LEVELS**3, np.intp)
    colour_of_bin[used] = squared_distances(places, places[:, :kept]).argmin(axis=1)

    counts, *sums = (np.bincount(colour_of_bin[used], column) for column in tallies[used].T)
    means = np.rint(np.stack(sums, axis=1) / counts[:, np.newaxis]).astype(np.uint8)
    lab = lab_planes(means[np.newaxis])[:, 0]
    return Palette(pixel_bins, colour_of_bin, counts, np.sqrt(squared_distances(lab, lab)))


@kernel
def _tally_bins(levels: np.ndarray, level_of: np.ndarray, pixel_bins: np.ndarray, tallies: np.ndarray) -> None:
    for pixel in range(pixel_bins.size):
        red, green, blue = levels[3 * pixel], levels[3 * pixel + 1], levels[3 * pixel + 2]
        cell = np.uint16((level_of[red] * LEVELS + level_of[green]) * LEVELS + level_of[blue])
        pixel_bins[pixel] = cell
        tallies[cell, 0] += 1
        tallies[cell, 1] += red
        tallies[cell, 2] += green
        tallies[cell, 3] += blue
