"""Cheng et al. (2015): each region's colour contrast with the regions near it."""

import numpy as np

from salmark.models.classic.filters import binomial_blur, blur
from salmark.models.classic.lab import lab_planes
from salmark.models.classic.palette import Palette, palette_of, squared_distances
from salmark.models.classic.segmentation import graph_regions, region_means
from salmark.models.scaling import min_max, within_working_size

SPATIAL_SPREAD = 0.4
CENTRE_BIAS = 9
BORDER_STRIP = 0.02
BORDER_THRESHOLD = 0.4
SMOOTHED_SHARE = 1 / 10
REGIONS_AT_A_TIME = 512


def saliency(rgb: np.ndarray) -> np.ndarray:
    rgb = within_working_size(rgb)
    palette = palette_of(rgb)
    colours = len(palette.counts)
    if colours <= 2:
        return palette.paint(min_max(-palette.counts))

    lab = np.array([blur(plane, sigma=0.5, window=5) for plane in lab_planes(rgb)])
    labels = graph_regions(lab, scale=50, smallest=200)
    pairs = labels * colours + palette.paint(np.arange(colours))
    histograms = np.bincount(pairs.reshape(-1), minlength=(labels.max() + 1) * colours).reshape(-1, colours)

    height, width = labels.shape
    y, x = np.ogrid[:height, :width]
    centroids, offsets = np.split(region_means(labels, [y, x, abs(y - height / 2), abs(x - width / 2)]), 2)
    size = np.array([[height], [width]])
    contrast = _region_contrast(histograms, palette.distances, centroids / size)
    contrast = min_max(contrast * np.exp(-CENTRE_BIAS * np.square(offsets / size).sum(axis=0)))

    strip_y, strip_x = int(BORDER_STRIP * height), int(BORDER_STRIP * width)
    inside = np.zeros(labels.shape, bool)
    inside[strip_y : height - strip_y, strip_x : width - strip_x] = True
    foreground = ~_is_background(labels, centroids, strip_y, strip_x)
    inner_histograms = histograms - np.bincount(pairs[~inside], minlength=histograms.size).reshape(-1, colours)
    per_colour = _smoothed(min_max((contrast * foreground) @ inner_histograms / palette.counts), palette)
    per_region = min_max(histograms @ per_colour / histograms.sum(axis=1)) * foreground
    return binomial_blur(per_region.take(labels) * inside).clip(max=1)


def _region_contrast(histograms: np.ndarray, distances: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    counts = histograms.astype(np.float32)
    # The mean distance from a region's pixels to each colour of the palette.
    to_colours = counts @ distances / counts.sum(axis=1, keepdims=True)
    places = centroids.astype(np.float32)
    contrast = np.empty(len(counts))
    for start in range(0, len(counts), REGIONS_AT_A_TIME):
        some = slice(start, start + REGIONS_AT_A_TIME)
        nearness = np.exp(-squared_distances(places[:, some], places) / SPATIAL_SPREAD)
        np.fill_diagonal(nearness[:, some], 0)
        contrast[some] = (nearness @ counts * to_colours[some]).sum(axis=1)
    return contrast


def _is_background(labels: np.ndarray, centroids: np.ndarray, strip_y: int, strip_x: int) -> np.ndarray:
    """Whether each region lies along the border for much of its extent."""
    height, width = labels.shape
    y, x = np.ogrid[:height, :width]
    deviations = [abs(y - centroids[0].take(labels)), abs(x - centroids[1].take(labels))]
    spread_y, spread_x = region_means(labels, deviations).clip(min=0.25)
    top_and_bottom = np.concatenate([labels[:strip_y], labels[height - strip_y :]], axis=None)
    left_and_right = np.concatenate([labels[:, :strip_x], labels[:, width - strip_x :]], axis=None)
    along_sides = np.bincount(left_and_right, minlength=len(spread_y)) / (4 * max(strip_y, 1) * spread_y)
    along_ends = np.bincount(top_and_bottom, minlength=len(spread_x)) / (4 * max(strip_x, 1) * spread_x)
    return along_sides + along_ends > BORDER_THRESHOLD


def _smoothed(per_colour: np.ndarray, palette: Palette) -> np.ndarray:
    nearest, weights = palette.smoothing_weights(SMOOTHED_SHARE)
    return min_max(np.average(per_colour[nearest], axis=1, weights=weights * palette.counts[nearest]))
