"""Bruce and Tsotsos (2005): the self-information of a patch's independent components."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from salmark.jit import kernel, summing_kernel
from salmark.models.classic.filters import blur
from salmark.models.scaling import min_max, with_short_side_at_least, within_working_size

BASIS_FILE = Path(__file__).with_name("aim_basis.npy")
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
    """Each filter's correlation with the photo, less a constant, wherever the whole patch fits."""
    height, width = (side - PATCH + 1 for side in rgb.shape[:2])
    # The histograms ignore a constant, and without it a flat photo has no rounding noise.
    planes = np.subtract(rgb.transpose(2, 0, 1), rgb[0, 0].reshape(3, 1, 1), dtype=np.float32, order="C")
    padded = np.pad(planes, [(0, 0), (0, -height % STEP), (0, -width % STEP)])
    tiles = sliding_window_view(padded, (TILE, TILE), axis=(1, 2))[:, ::STEP, ::STEP]
    _, rows, columns, _, _ = tiles.shape
    spectra = fft.rfft2(tiles).reshape(3, rows * columns, -1)
    product = np.empty_like(spectra[0])
    for filter_spectra in _filter_spectra():
        _multiply_and_add_channels(spectra, filter_spectra, product)
        # One axis at a time, so that rows spoilt by wrapping round are never transformed.
        halfway = fft.ifft(product.reshape(rows, columns, TILE, -1), axis=2, overwrite_x=True)
        valid = fft.irfft(halfway[:, :, :STEP])[..., :STEP]
        yield np.ascontiguousarray(valid.swapaxes(1, 2).reshape(rows * STEP, -1)[:height, :width])


@cache
def _filter_spectra() -> np.ndarray:
    filters = np.load(BASIS_FILE) / 255
    return fft.rfft2(filters, (TILE, TILE)).conj().reshape(len(filters), 3, -1)


@summing_kernel
def _multiply_and_add_channels(spectra: np.ndarray, weights: np.ndarray, product: np.ndarray) -> None:
    for tile in range(product.shape[0]):
        for frequency in range(product.shape[1]):
            product[tile, frequency] = (
                spectra[0, tile, frequency] * weights[0, frequency]
                + spectra[1, tile, frequency] * weights[1, frequency]
                + spectra[2, tile, frequency] * weights[2, frequency]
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
