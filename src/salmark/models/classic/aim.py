"""Bruce and Tsotsos (2005): the self-information of a patch's independent components."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from salmark.jit import kernel, summing_kernel
from salmark.models.classic.filters import blur
from salmark.models.scaling import min_max, with_short_side_at_least, within_working_size

BASIS_FILE = Path(__file__).with_name("aim_basis.npy")
FILTERS = 25
PATCH = 21
BINS = 1000
# Tiles of one size let photos of every size share the filters' spectra.
TILE = 128
STEP = TILE - PATCH + 1
# The filters whiten, so responses to a photo span tens of units.
FLAT_RESPONSE = 1e-3


def saliency(rgb: np.ndarray) -> np.ndarray:
    rgb = with_short_side_at_least(within_working_size(rgb), 2 * PATCH)
    information = np.zeros([side - PATCH + 1 for side in rgb.shape[:2]], np.float32)
    bins = np.empty(information.size, np.uint16)
    for response in filter_responses(rgb):
        low, high = response.min(), response.max()
        if high - low > FLAT_RESPONSE:
            counts = np.zeros(BINS, np.int32)
            _count_bins(response.reshape(-1), low, (BINS - 1) / (high - low), bins, counts)
            surprise = -np.log(counts / bins.size + 1e-6).astype(np.float32)
            _add_by_bin(surprise, bins, information.reshape(-1))
    # Blurring what lies above the minimum keeps a flat map exactly flat.
    return np.pad(min_max(blur(information - information.min(), sigma=8, window=31)), PATCH // 2)


def filter_responses(rgb: np.ndarray) -> Iterator[np.ndarray]:
    """Each filter's correlation with the photo, less a constant, wherever the whole patch fits.

    The arrays are reused, so each must be read before the next is asked for.
    """
    height, width = (side - PATCH + 1 for side in rgb.shape[:2])
    corners = list(product(range(0, height, STEP), range(0, width, STEP)))
    tile_spectra = _tile_spectra(rgb, corners)
    mixed, tile = np.empty((2, TILE, TILE, 2), np.float32)
    responses = np.empty((2, height, width), np.float32)
    for first in range(0, FILTERS, 2):
        for (top, left), spectra in zip(corners, tile_spectra, strict=True):
            _multiply_and_add_channels(spectra, _paired_filter_spectra(first), mixed.view(np.complex64).ravel())
            cv2.idft(mixed, tile)
            blocks = responses[:, top : top + STEP, left : left + STEP]
            cv2.split(tile[: blocks.shape[1], : blocks.shape[2]], list(blocks))
        yield from responses[: FILTERS - first]


def _tile_spectra(rgb: np.ndarray, corners: list[tuple[int, int]]) -> np.ndarray:
    spectra = np.zeros((len(corners), 3, TILE, TILE, 2), np.float32)
    for (top, left), planes in zip(corners, spectra, strict=True):
        for channel, plane in enumerate(planes):
            part = rgb[top : top + TILE, left : left + TILE, channel]
            # The histograms ignore a constant, and without it a flat photo has no rounding noise.
            plane[: part.shape[0], : part.shape[1], 0] = part - np.float32(rgb[0, 0, channel])
            cv2.dft(plane, plane)
    return spectra.view(np.complex64).reshape(len(corners), 3, -1)


@cache
def _paired_filter_spectra(first: int) -> np.ndarray:
    """Two filters as one complex one, so that one inverse transform gives both of their responses."""
    filters = np.load(BASIS_FILE)[first : first + 2] / (255 * TILE**2)
    spectra = np.fft.fft2(filters, (TILE, TILE)).conj().reshape(len(filters), 3, -1)
    return spectra[0] + 1j * spectra[-1]


@summing_kernel
def _multiply_and_add_channels(spectra: np.ndarray, weights: np.ndarray, mixed: np.ndarray) -> None:
    for frequency in range(mixed.size):
        mixed[frequency] = (
            spectra[0, frequency] * weights[0, frequency]
            + spectra[1, frequency] * weights[1, frequency]
            + spectra[2, frequency] * weights[2, frequency]
        )


@kernel
def _count_bins(values: np.ndarray, low: float, scale: float, bins: np.ndarray, counts: np.ndarray) -> None:
    for pixel in range(values.size):
        bins[pixel] = np.int32((values[pixel] - low) * scale + np.float32(0.5))
    for pixel in range(values.size):
        counts[bins[pixel]] += 1


@kernel
def _add_by_bin(table: np.ndarray, bins: np.ndarray, total: np.ndarray) -> None:
    for pixel in range(bins.size):
        total[pixel] += table[bins[pixel]]
