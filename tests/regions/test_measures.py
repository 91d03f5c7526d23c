import math

import numpy as np
import pytest
from scipy import ndimage, stats
from support import blob, noisy

import salmark
from salmark.regions.distance import FAR, squared_distances
from salmark.regions.mask import Mask


def test_small_example_against_pysodmetrics_printed_values():
    saliency = np.array(
        [[10, 20, 30, 10], [40, 200, 250, 90], [10, 180, 220, 100], [10, 140, 160, 20], [10, 10, 30, 10]], np.uint8
    )
    mask = np.array([[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 0], [0, 0, 0, 0]], np.uint8) * 255
    expected = {
        "mae": 0.143750000000,
        "s_measure": 0.783090495607,
        "weighted_f": 0.848416816473,
        "adaptive_f": 0.955882352941,
        "mean_f": 0.754310028305,
        "max_f": 0.955882352941,
        "adaptive_e": 0.989112970702,
        "mean_e": 0.798738297786,
        "max_e": 0.991861300962,
    }
    found = salmark.score(saliency, mask=mask, protocol="pysodmetrics", measures=list(expected))
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("protocol", ["standard", "pysodmetrics"])
class TestDefectsOfPySODMetrics:
    """Expected values are by hand, or from the S-measure authors' code run in Octave."""

    def test_centroid_on_the_last_row(self, protocol):
        mask = np.zeros((4, 4), bool)
        mask[3, 1:3] = True
        assert salmark.score(mask, mask=mask, protocol=protocol)["s_measure"] == pytest.approx(1)

    def test_constant_block_is_found_exactly(self, protocol):
        mask = np.zeros((10, 10), bool)
        mask[:3, :3] = mask[6:9, 6:9] = True
        saliency = np.where(mask, 255, 13).astype(np.uint8)
        saliency[4, 4] = 0
        for form in (saliency, saliency / 255):
            assert salmark.score(form, mask=mask, protocol=protocol)["s_measure"] == pytest.approx(0.997014, abs=5e-7)

    def test_centroid_halves_round_up(self, protocol):
        mask, saliency = np.zeros((2, 4, 4), bool)
        mask[:2, :2] = saliency[:2, :3] = True
        assert salmark.score(saliency, mask=mask, protocol=protocol)["s_measure"] == pytest.approx(0.799948, abs=5e-7)

    def test_types_are_scaled(self, protocol, rng):
        mask = blob(rng)
        for form in (mask, mask.astype(np.uint8), mask.astype(np.int64), mask.astype(np.float32)):
            assert salmark.score(mask, mask=form, protocol=protocol)["max_f"] == pytest.approx(1)
        white = np.full((5, 5), 65535, np.uint16)
        assert salmark.score(white, mask=np.ones((5, 5), bool), protocol=protocol)["mae"] == 0


def test_exact_levels_lose_none():
    """Levels 0, 85, 170 and 255 by hand; truncation gives 84 and 169."""
    saliency, mask = np.array([[30, 31, 32, 33]], np.uint8), np.ones((1, 4), bool)
    assert salmark.score(saliency, mask=mask, measures="mean_recall")["mean_recall"] == (1 + 86 + 171 + 256) / 1024
    truncated = salmark.score(saliency, mask=mask, measures="mean_recall", levels="truncated")
    assert truncated["mean_recall"] == (1 + 85 + 170 + 256) / 1024


def by_definition(p, mask):
    """Plain NumPy and SciPy, on a map that is already scaled."""

    def f(selected):
        hits = (selected & mask).sum()
        return 1.3 * hits / (0.3 * mask.sum() + selected.sum())

    selected = p >= min(2 * p.mean(), 1)
    error = abs(p - mask)
    distance, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    blurred = ndimage.gaussian_filter(error[tuple(nearest)], 5, mode="constant", radius=3)
    hits = mask.sum() - np.minimum(error, blurred)[mask].sum()
    weighted_precision = hits / (hits + (error * (2 - 0.5 ** (distance / 5)))[~mask].sum())
    return {
        "mae": error.mean(),
        "rmse": math.sqrt((error**2).mean()),
        "auc": stats.mannwhitneyu(p[mask], p[~mask]).statistic / (mask.sum() * (~mask).sum()),
        "weighted_f": stats.hmean([weighted_precision, hits / mask.sum()]),
        "adaptive_f": f(selected),
        "adaptive_precision": mask[selected].mean(),
        "adaptive_recall": selected[mask].mean(),
        "area_bias": (p > 0.5).mean() - mask.mean(),
        "binary_f": f(p > 0.5),
        "mean_f": np.mean([f(np.floor(255 * p + 1e-9) >= level) for level in range(256)]),
    }


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_measures_against_their_definitions(dtype, rng):
    for shape in [(31, 47), (1, 90), (90, 2), (40, 330)]:
        mask = ndimage.gaussian_filter(rng.normal(size=shape), 2) > 0.05
        mask.flat[0], mask.flat[-1], mask[:, 100:] = True, False, False
        soft = 0.1 + 0.8 * (0.3 * mask + 0.7 * rng.random(shape) ** 3)
        saliency = (soft * (np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1)).astype(dtype)
        values = saliency.astype(float)
        expected = by_definition((values - values.min()) / np.ptp(values), mask)
        assert salmark.score(saliency, mask=mask, measures=list(expected)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("protocol", ["standard", "basnet", "achanta"])
def test_a_map_scores_the_same_in_every_type(protocol, rng):
    for _ in range(20):
        mask = blob(rng, rng.integers(8, 40, 2))
        saliency = noisy(rng, mask, 0.1) // rng.integers(1, 9).astype(np.uint8)
        options = {"mask": mask, "protocol": protocol, "measures": "default,binary_f"}
        expected = salmark.score(saliency, **options)
        for form in (saliency * np.uint16(257), saliency / 255, np.float32(saliency / 255), saliency.astype(int)):
            assert salmark.score(form, **options) == pytest.approx(expected, abs=1e-6)


def test_distances_against_scipy(rng):
    for _ in range(60):
        mask = rng.random(rng.integers(1, 300, 2)) < 10 ** rng.uniform(-4, 0)
        mask.flat[rng.integers(mask.size)] = True
        expected = np.minimum(np.rint(ndimage.distance_transform_edt(~mask) ** 2), FAR)
        assert (squared_distances(Mask(mask).runs, *mask.shape) == expected).all()


def test_a_blank_prediction_on_an_empty_mask_is_not_punished():
    blank = np.zeros((8, 8), np.uint8)
    found = salmark.score(blank, mask=blank)
    assert (found["mae"], found["s_measure"], found["adaptive_e"], found["max_e"]) == (0, 1, 1, 1)
    assert all(math.isnan(found[name]) for name in ("max_f", "adaptive_precision", "weighted_f", "auc"))


def test_faint_noise_on_an_empty_mask_is_not_stretched(rng):
    noise = rng.permutation(np.arange(4096) % 4).reshape(64, 64).astype(np.uint8)
    assert salmark.score(noise, mask=noise * 0)["mae"] == pytest.approx(1.5 / 255)
    assert salmark.score(noise, mask=noise * 0, protocol="pysodmetrics")["mae"] == pytest.approx(0.5)


def test_a_blank_map_selects_nothing_unless_asked(rng):
    mask = blob(rng)
    assert salmark.score(mask * 0.0, mask=mask)["adaptive_recall"] == 0
    assert salmark.score(mask * 0.0, mask=mask, blank_map="everything")["adaptive_recall"] == 1


def test_logits_go_through_the_sigmoid(rng):
    mask = blob(rng)
    logits = 8.0 * mask - 4
    assert salmark.score(logits, mask=mask)["mae"] == 0
    assert salmark.score(logits, mask=mask, scaling="none")["mae"] == pytest.approx(1 / (1 + math.exp(4)), rel=1e-4)


def test_bad_names_are_refused_with_the_choices(rng):
    mask = blob(rng)
    for options, message in [
        ({"measures": "f"}, "max_f, mean_f, adaptive_f, binary_f"),
        ({"measures": "s_mesure"}, "Did you mean 's_measure'"),
        ({"measures": "nss"}, "fixations="),
        ({"protocol": "mit"}, "standard, pysodmetrics, basnet, achanta"),
        ({"scaling": "minmax"}, "Did you mean 'min-max'"),
        ({"averagin": "pooled"}, "Did you mean 'averaging'"),
        ({"mask_threshold": 0.5}, "midpoint is 128"),
    ]:
        with pytest.raises(salmark.SalmarkError, match=message):
            salmark.score(mask, mask=mask, **options)


def test_mse_is_the_mean_of_each_images_squared_error(rng):
    maps, masks = rng.random((3, 9, 9)) ** np.reshape([1, 2, 5], (3, 1, 1)), rng.random((3, 9, 9)) < 0.3
    meter = salmark.Meter(measures="mse", scaling="none")
    meter.update(maps, masks)
    assert meter.compute().value("mse") == pytest.approx(np.mean((maps - masks) ** 2))
