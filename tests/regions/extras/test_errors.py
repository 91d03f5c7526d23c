"""The worked example was scored by the authors' code (mxbh/beyond-iou @bfd2d7c). The plain definition uses SciPy."""

import math

import numpy as np
import pytest
from scipy import ndimage

import salmark
from salmark.regions.extras.errors import kinds_of_error
from salmark.regions.mask import Mask
from salmark.tasks.masks.task import TASK

SQUARE = np.ones((3, 3), bool)


def kinds(selected, true, width=None):
    return kinds_of_error(Mask(true).pair(selected * np.uint8(255), TASK.protocols["standard"]), width)


def plain_kinds(selected, true):
    width = round(0.01 * math.hypot(*true.shape))
    disc = (np.mgrid[-width : width + 1, -width : width + 1] ** 2).sum(axis=0) <= width * (width + 1)
    hits, rejections, found = selected & true, ~selected & ~true, np.zeros(true.shape, int)
    for first, whole in ((1, selected), (4, true)):
        wrong = whole & ~hits
        seeds = wrong & ndimage.binary_dilation(hits, disc) & ndimage.binary_dilation(rejections, disc)
        candidates = wrong & ndimage.binary_dilation(seeds, disc)
        by_hits, by_rejections = (
            ndimage.binary_propagation(candidates & ndimage.binary_dilation(right, SQUARE), SQUARE, candidates)
            for right in (hits, rejections)
        )
        found[wrong] = first + 2
        found[wrong & ndimage.binary_propagation(hits, SQUARE, whole)] = first + 1
        found[by_hits & by_rejections] = first
    return found


def scene(rng, shape=(120, 170)):
    shared, *own = (ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(2, 5)) for _ in range(3))
    return [cloud > np.quantile(cloud, 0.8) for cloud in (shared + 0.5 * own[0], shared + 0.5 * own[1])]


@pytest.mark.parametrize(("width", "expected"), [(1, [10, 37, 8, 8, 4, 9]), (2, [22, 25, 8, 8, 4, 9])])
def test_the_worked_example(width, expected):
    selected, true = np.zeros((2, 16, 24), bool)
    true[2:10, 2:10] = true[12:15, 2:5] = True
    selected[3:10, 2:11] = selected[4:9, 11:19] = selected[12:14, 18:22] = True
    selected[5:7, 4:6] = False
    assert np.bincount(kinds(selected, true, width).ravel())[1:].tolist() == expected


@pytest.mark.parametrize("shape", [(20, 30), (120, 170), (3, 400), (200, 260)], ids=str)
def test_each_pixel_gets_the_kind_of_the_plain_definition(rng, shape):
    for _ in range(3):
        selected, true = scene(rng, shape)
        assert np.array_equal(kinds(selected, true), plain_kinds(selected, true))


@pytest.mark.parametrize("averaging", ["per-image", "pooled"])
def test_the_kinds_sum_to_one_less_iou(rng, averaging):
    meter = salmark.Meter(measures="errors,binary_iou", averaging=averaging)
    for index in range(8):
        selected, true = scene(rng)
        meter.update(selected * rng.uniform(0.4, 1, true.shape), true & (index > 0))
    results = meter.compute()
    shares = [results.value(name) for name in TASK.sets["errors"]]
    assert min(shares) > 0
    assert sum(shares) == pytest.approx(1 - results.value("binary_iou"), abs=1e-12)


def test_a_spill_across_a_void_band_is_no_invented_object():
    labels = np.pad(np.pad(np.ones((4, 4), np.uint8), 1, constant_values=9), 5)
    selected = np.pad(np.ones((10, 10), bool), 3)
    found = salmark.score(selected, mask=labels, void=9, object_labels=1, measures="fp_extent,fp_object")
    assert found == {"fp_extent": 64 / 80, "fp_object": 0}
