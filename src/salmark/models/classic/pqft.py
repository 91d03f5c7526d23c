"""Guo, Ma and Zhang (2008): the picture rebuilt from the phase of its quaternion Fourier transform."""

from functools import cache

import cv2
import numpy as np

from salmark.models.classic.colour import broad_colours, unit_planes
from salmark.models.scaling import min_max, resize, scaled_size

HEIGHT = 64
DISK_RADIUS = 3
# A coefficient this small is rounding noise and has no phase.
LOWEST_MODULUS = 1e-3


def saliency(rgb: np.ndarray) -> np.ndarray:
    planes = unit_planes(resize(rgb, scaled_size(rgb, HEIGHT / rgb.shape[0])))
    if not any(np.ptp(plane) for plane in planes):
        return np.zeros_like(planes[0])
    red, green, blue, yellow = broad_colours(*planes)
    # The quaternion (motion, red-green, blue-yellow, intensity) as two complex numbers. Motion is zero.
    spectra = np.fft.fft2([1j * (red - green), (blue - yellow) + 1j * np.mean(planes, axis=0)])
    modulus = np.maximum(np.linalg.norm(spectra, axis=0), LOWEST_MODULUS)
    energy = (np.abs(np.fft.ifft2(spectra / modulus, norm="ortho")) ** 2).sum(axis=0)
    energy[[0, -1]] = energy[:, [0, -1]] = 0
    return min_max(cv2.filter2D(energy, -1, _disk(), borderType=cv2.BORDER_CONSTANT))


@cache
def _disk() -> np.ndarray:
    """An averaging filter that weights each pixel by how much of it the disk covers."""
    side, samples = 2 * DISK_RADIUS + 1, 32
    offsets = (np.arange(side * samples) + 0.5) / samples - side / 2
    inside = np.hypot(offsets[:, np.newaxis], offsets) <= DISK_RADIUS
    return inside.reshape(side, samples, side, samples).sum(axis=(1, 3)) / inside.sum()
