"""Expected values come from the plain definitions written here with SciPy, or by hand."""

import math

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from support import blob, noisy

import salmark
from salmark.errors import SalmarkError
from salmark.regions.extras.catalogue import boundary_f
from salmark.regions.mask import Mask, MaskPair
from salmark.tasks.masks.options import MaskProtocol


def stretched(saliency):
    return (saliency - saliency.min()) / np.ptp(saliency)


def plain_boundary_f(saliency, mask, tolerance=0.008):
    selected = stretched(saliency) >= min(2 * stretched(saliency).mean(), 1)
    found, true = (np.argwhere(area & ~ndimage.binary_erosion(area, border_value=1)) for area in (selected, mask))
    radius = math.ceil(tolerance * math.hypot(*mask.shape))
    precision = np.mean(KDTree(true).query(found)[0] <= radius)
    recall = np.mean(KDTree(found).query(true)[0] <= radius)
    return 2 * precision * recall / (precision + recall) if precision else 0


def plain_mba(saliency, mask):
    accuracies = []
    for step in range(5):
        radius = 1 + math.trunc((sum(mask.shape) / 300 - 1) / 5 * step)
        down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        disc = abs(across) <= np.rint(np.sqrt(radius**2 - down**2))
        band = ndimage.binary_dilation(mask, disc) & ndimage.binary_dilation(~mask, disc)
        accuracies.append(np.mean((saliency > 128)[band] == mask[band]))
    return np.mean(accuracies)


def plain_boundary_iou(saliency, mask):
    side = 2 * max(1, round(0.02 * math.hypot(*mask.shape))) + 1
    levels = (saliency.astype(int) - saliency.min()) * 255 // np.ptp(saliency)
    rim, true_rim = (y - ndimage.minimum_filter(y, side, mode="constant") for y in (levels, mask.astype(int)))
    inside, outside = rim[true_rim > 0], rim[true_rim == 0]
    return [np.sum(inside >= level) / (len(inside) + np.sum(outside >= level)) for level in range(256)]


@pytest.fixture(params=[(48, 64), (2, 40), (31, 5), (120, 170), (40, 2600), "sod"], ids=str)
def scenes(request, rng):
    if request.param == "sod":
        return [(case.maps[index % 3], case.mask) for index, case in enumerate(request.getfixturevalue("sod_cases"))]
    clouds = ndimage.gaussian_filter(rng.normal(size=request.param), 4)
    mask = clouds > np.quantile(clouds, 0.7)
    return [(noisy(rng, np.roll(mask, shift, axis=1), noise), mask) for shift, noise in [(0, 0.3), (3, 0.02)]]


def test_boundary_f_follows_its_definition(scenes):
    for saliency, mask in scenes:
        found = salmark.score(saliency, mask=mask, measures="boundary_f")["boundary_f"]
        assert found == pytest.approx(plain_boundary_f(saliency, mask))


def test_mba_follows_its_definition(scenes):
    for saliency, mask in scenes:
        assert salmark.score(saliency, mask=mask, measures="mba")["mba"] == pytest.approx(plain_mba(saliency, mask))


def test_boundary_iou_follows_its_definition(scenes, curve_of):
    for saliency, mask in scenes:
        curve = plain_boundary_iou(saliency, mask)
        np.testing.assert_allclose(curve_of("boundary_iou", saliency, mask, "standard"), curve, atol=1e-12)
        found = salmark.score(saliency, mask=mask, measures="boundary_iou,mean_boundary_iou")
        assert found == pytest.approx({"boundary_iou": max(curve), "mean_boundary_iou": np.mean(curve)})


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (7, 1), (8, 0)])
def test_contours_match_up_to_the_tolerance(shift, expected):
    # The diagonal is 875, and 0.8% of it exactly 7.
    columns = np.indices((525, 700))[1]
    saliency = (columns < 100 + shift) * np.uint8(255)
    assert salmark.score(saliency, mask=columns < 100, measures="boundary_f") == {"boundary_f": expected}


@pytest.mark.parametrize("tolerance", [0, 0.03, 0.11, 1])
def test_the_tolerance_is_an_option(rng, tolerance):
    mask = blob(rng)
    saliency = noisy(rng, np.roll(mask, 6, axis=1), 0.1)
    found = boundary_f(tolerance).quantity.tally(MaskPair(saliency, Mask(mask), MaskProtocol()))
    assert found == pytest.approx(plain_boundary_f(saliency, mask, tolerance))


@pytest.mark.parametrize("tolerance", [-0.1, 5, math.nan])
def test_a_tolerance_that_is_no_share_is_refused(tolerance):
    with pytest.raises(SalmarkError, match="share of the image's diagonal"):
        boundary_f(tolerance)


def test_mba_cuts_logits_at_zero_and_does_not_stretch_a_faint_map(rng):
    mask = blob(rng)
    assert salmark.score(np.where(mask, 1.0, -9.0), mask=mask, measures="mba") == {"mba": 1}
    faint = salmark.score(mask * np.uint8(128), mask=mask, measures="mba")["mba"]
    assert faint == pytest.approx(plain_mba(np.zeros(mask.shape), mask))
