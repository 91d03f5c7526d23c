"""Inputs on which PySODMetrics 1.6.2 is wrong or fails. The right values are worked out by hand."""

import math

import numpy as np
import pytest
from scipy import ndimage

import salmark
from salmark.core.settings import Settings
from salmark.core.summarising import Summariser
from salmark.regions.confusion import selected_pixels
from salmark.regions.registry import MEASURES
from salmark.regions.tally import BACKGROUND, OBJECT
from salmark.tasks.masks.task import TASK


def marked(shape, *spots):
    mask = np.zeros(shape, bool)
    for spot in spots:
        mask[spot] = True
    return mask


WIDE_STRIPES = marked((600, 600), np.arange(600) % 8 < 4)
NARROW_STRIPES = marked((256, 256), np.arange(256) % 4 < 2)
CROSS = marked((16, 16), np.s_[7:9], np.s_[:, 7:9])
FULL = np.ones((8, 8), bool)
SQUARES = np.tile(marked((10, 10), np.s_[:8, :8]), (8, 8))
DIAGONAL = np.eye(8, dtype=bool)
TWO_POINTS = marked((30, 30), (3, 4), (10, 20))


def scores_of_perfect_map(mask, measures):
    return salmark.score(mask * np.uint8(255), mask=mask, protocol="pysodmetrics", measures=measures)


def test_kappa_has_cohens_chance_term():
    # Accuracy is 3/4, and chance (1·2 + 3·2) / 16 = 1/2.
    saliency, mask = np.array([[255, 0, 0, 0]], np.uint8), np.array([[True, True, False, False]])
    assert salmark.score(saliency, mask=mask, protocol="pysodmetrics", measures="binary_kappa") == {"binary_kappa": 0.5}


def test_kappa_follows_cohens_formula_on_real_maps(sod_cases):
    for _, mask, maps, _ in sod_cases:
        selected = maps[1] > maps[1].min() / 2 + maps[1].max() / 2
        chance = selected.mean() * mask.mean() + (1 - selected.mean()) * (1 - mask.mean())
        found = salmark.score(maps[1], mask=mask, protocol="pysodmetrics", measures="binary_kappa")
        assert found["binary_kappa"] == pytest.approx(((selected == mask).mean() - chance) / (1 - chance))


def test_pooled_kappa_survives_billions_of_pixels():
    # 400 images of ten megapixels, with TP, FP, TN and FN as 18 : 2 : 77 : 3. Chance is 0.2·0.21 + 0.8·0.79.
    counts = np.empty((400, 2, 258), np.uint32)
    counts[:, OBJECT], counts[:, BACKGROUND] = 1_800_000, 200_000
    counts[:, OBJECT, 0], counts[:, BACKGROUND, 0] = 2_100_000, 7_900_000
    protocol = TASK.protocols["pysodmetrics"].overridden(averaging="pooled")
    summariser = Summariser(np.arange(400), np.full(400, 0.21), Settings(TASK, protocol, []), None)
    found = summariser.summarise({selected_pixels: counts}, [MEASURES["binary_kappa"]], {})
    assert found.scores["binary_kappa"].value == pytest.approx((0.95 - 0.674) / (1 - 0.674))


@pytest.mark.parametrize("mask", [WIDE_STRIPES, NARROW_STRIPES], ids=["over 65,504 edges", "over 2,048 edges"])
def test_multiscale_iou_counts_many_edges_exactly(mask):
    assert scores_of_perfect_map(mask, "binary_msiou,max_msiou") == {"binary_msiou": 1, "max_msiou": 1}


@pytest.mark.parametrize("mask", [CROSS, FULL, SQUARES], ids=["box covers the image", "full mask", "64 objects"])
def test_size_invariant_measures_give_a_perfect_map_full_marks(mask):
    found = scores_of_perfect_map(mask, "si_mae,max_si_f,adaptive_si_f,binary_si_f")
    assert found == pytest.approx({"si_mae": 0, "max_si_f": 1, "adaptive_si_f": 1, "binary_si_f": 1})


def test_the_last_of_64_objects_counts_like_the_others():
    saliency = SQUARES * np.uint8(255)
    saliency[70:, 70:] = 0
    found = salmark.score(saliency, mask=SQUARES, measures="si_mae,binary_si_f")
    assert found == pytest.approx({"si_mae": 1 / (64 + 36 / 64), "binary_si_f": 63 / 64})


@pytest.mark.parametrize("mask", [DIAGONAL, TWO_POINTS], ids=["diagonal", "two points"])
def test_context_gives_a_slanted_line_the_breadth_of_a_pixel(mask):
    covariance = np.cov(np.nonzero(mask))
    covariance *= 36 / covariance.trace()
    rows, columns = np.rint(3 * np.sqrt(covariance.diagonal())).astype(int)
    offsets = np.stack(np.mgrid[-rows : rows + 1, -columns : columns + 1], axis=-1)
    kernel = np.exp(-(offsets @ np.linalg.inv(covariance + np.eye(2) / 12) * offsets).sum(axis=-1) / 2)
    blurred = ndimage.correlate(mask.astype(float), kernel / kernel.sum(), mode="mirror")[mask]
    forward, reverse = blurred.mean(), np.mean(1 - np.exp(-blurred)) / (1 - 1 / math.e)
    found = scores_of_perfect_map(mask, "context")["context"]
    assert found == pytest.approx(2 * forward * reverse / (forward + reverse), abs=1e-6)


def test_pysodmetrics_has_these_defects(peer):
    cases = [(mask, mask[None] * np.uint8(255), []) for mask in (NARROW_STRIPES, CROSS, FULL, SQUARES, DIAGONAL)]
    cases.append((np.array([[True, True, False, False]]), np.array([[[255, 0, 0, 0]]], np.uint8), []))
    found = peer(cases, "msiou_as_released", "si_mae", "context", "confusion")
    assert found["msiou_as_released"][0][0]["binary_msiou"] > 1.00001
    assert math.isnan(found["si_mae"][1][0]["si_mae"])
    assert found["si_mae"][2:4] == [[{"error": "AssertionError"}], [{"error": "OverflowError"}]]
    assert found["context"][4] == [{"error": "LinAlgError"}]
    assert found["confusion"][5][0]["binary_kappa"] == pytest.approx(0.2)
