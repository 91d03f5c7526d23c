"""Printed values come from pysaliency 0.2.22 and from the MIT benchmark's code run in Octave."""

import math

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from scipy.integrate import trapezoid
from scipy.io import loadmat

import salmark
from salmark.tasks.fixations.density import blurred_points

TINY = np.array([[10, 10, 20, 10], [10, 60, 110, 20], [20, 110, 210, 60], [10, 20, 60, 10]], np.uint8)
TINY_TRUTH = {
    "fixations": [(2, 2), (2, 1), (1, 1), (2, 0)],
    "other_fixations": [(0, 0), (1, 2), (3, 2), (1, 3)],
    "density": np.array([[0, 1, 2, 0], [1, 4, 5, 1], [0, 2, 4, 1], [0, 0, 1, 0]]),
    "baseline": np.array([[1, 2, 2, 1], [2, 4, 4, 2], [2, 4, 4, 2], [1, 2, 2, 1]]),
}


@pytest.mark.parametrize("saliency", [TINY, TINY * np.uint16(257), TINY / 255, np.float32(TINY / 255)])
@pytest.mark.lowest
def test_tiny_example(saliency):
    both = {"auc": 0.765625, "auc_judd": 0.901042, "auc_borji": 0.718750, "cc": 0.7522161, "kl": 0.3226628}
    for protocol, expected in {
        "standard": both | {"shuffled_auc": 0.718750, "nss": 0.9892419, "sim": 0.6703030},
        "mit": both | {"shuffled_auc": 0.687500, "nss": 0.9578293, "sim": 0.6517720, "info_gain": -0.257991},
    }.items():
        found = salmark.score(saliency, **TINY_TRUTH, protocol=protocol, measures=list(expected))
        assert found == pytest.approx(expected, abs=6e-7)
    assert salmark.score(saliency, **TINY_TRUTH, uniform_share=0)["info_gain"] == pytest.approx(0.05028, abs=5e-6)


@pytest.mark.parametrize("level", [0, 7])
def test_constant_map(level):
    expected = {"auc": 0.5, "auc_judd": 0.6, "shuffled_auc": 0.5, "nss": 0, "cc": 0, "sim": 0.5397727, "kl": 0.6774614}
    found = salmark.score(np.full((4, 4), level, np.uint8), **TINY_TRUTH, measures=list(expected))
    assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("file", "both", "standard", "mit"),
    [
        (
            "Judd_i210.jpg",
            {"auc": 0.872767, "auc_judd": 0.874525, "auc_borji": 0.868006, "cc": 0.5067652, "sim": 0.3217340},
            {"nss": 2.0425809, "kl": 1.4304263},
            {"nss": 2.0425794, "kl": 1.4304263},
        ),
        (
            "ittikoch_i210.jpg",
            {"auc": 0.579494, "auc_judd": 0.581446, "auc_borji": 0.583401, "cc": 0.3130236, "sim": 0.2113878},
            {"nss": 1.3818203, "kl": 17.4062447},
            {"nss": 1.3818193, "kl": 17.4062301},
        ),
    ],
)
def test_mit_sample(data, file, both, standard, mit):
    saliency = np.array(Image.open(data / "mit-i210/MODELS" / file))
    points = np.argwhere(loadmat(data / "mit-i210/FIXATIONLOCS/i210.mat")["fixations"])[:, ::-1]
    for options, expected in (({}, both | standard), ({"protocol": "mit", "border": "mirrored"}, both | mit)):
        found = salmark.score(saliency, fixations=points, sigma=24, measures=list(expected), **options)
        # The printed KL of Judd's map is 1.7e-6 above what its definition gives in float64.
        assert found == pytest.approx(expected, abs=2e-6)


def counts_of(pixels, shape):
    return np.bincount(pixels, minlength=math.prod(shape)).reshape(shape).astype(float)


def test_mirrored_blur_against_scipy(rng):
    for _ in range(40):
        shape, sigma = tuple(rng.integers(1, [60, 200]).tolist()), rng.uniform(0.3, 30)
        pixels = np.sort(rng.integers(0, math.prod(shape), rng.choice([1, 10, 2000])))
        found = blurred_points(pixels, shape, sigma, "mirrored").astype(float)
        expected = ndimage.gaussian_filter(counts_of(pixels, shape), sigma)
        assert found / found.sum() == pytest.approx(expected / expected.sum(), rel=2e-5)


def test_cyclic_blur_against_a_fourier_filter(rng):
    shape, canvas, cutoff = (45, 64), 64, 4
    pixels = np.sort(np.append(rng.integers(0, 45 * 64, 9), 1))
    frequencies = np.fft.fftfreq(canvas, 1 / canvas)
    gain = 2.0 ** -((frequencies[:, None] ** 2 + frequencies**2) / cutoff**2)
    expected = np.fft.ifft2(np.fft.fft2(counts_of(pixels, shape), (canvas, canvas)) * gain).real[:45]
    found = blurred_points(pixels, shape, canvas * math.sqrt(2 * math.log(2)) / (2 * math.pi * cutoff), "cyclic")
    assert found / found.max() == pytest.approx(expected / expected.max(), abs=1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_measures_against_their_definitions(dtype, rng):
    shape = (37, 53)
    saliency = (250 * ndimage.gaussian_filter(rng.random(shape), 1) ** 3).astype(dtype)
    points, others = (rng.random((count, 2)) * shape[::-1] for count in (60, 300))
    (x, y), (other_x, other_y) = points.astype(int).T, others.astype(int).T
    density = ndimage.gaussian_filter(counts_of(y * shape[1] + x, shape), 2)
    values = saliency.astype(float)
    ours, theirs, p = values / values.sum(), density / density.sum(), (values - values.min()) / np.ptp(values)
    expected = {
        "auc": stats.mannwhitneyu(values[y, x], values.ravel()).statistic / (60 * values.size),
        "shuffled_auc": stats.mannwhitneyu(values[y, x], values[other_y, other_x]).statistic / (60 * 300),
        "nss": stats.zscore(values, axis=None)[y, x].mean(),
        "cc": stats.pearsonr(values.ravel(), density.ravel()).statistic,
        "sim": np.minimum(ours, theirs).sum(),
        "kl": (theirs * np.log(2.2204e-16 + theirs / (ours + 2.2204e-16))).sum(),
        "rmse": math.sqrt(np.mean((p - (density - density.min()) / np.ptp(density)) ** 2)),
        "adaptive_recall": (p >= min(2 * p.mean(), 1))[density >= 2 * density.mean()].mean(),
    }
    found = salmark.score(saliency, fixations=points, other_fixations=others, sigma=2, measures=list(expected))
    assert found == pytest.approx(expected, abs=1e-6)


def test_judd_is_the_mean_of_jittered_runs(rng):
    """The MIT benchmark's procedure, by its plain definition."""
    saliency = rng.integers(0, 4, (6, 7)).astype(np.uint8)
    fixated = np.zeros((6, 7), bool)
    fixated.flat[rng.choice(42, 6, replace=False)] = True
    areas = []
    for _ in range(3000):
        jittered = saliency + rng.random(saliency.shape) / 1000
        rates = [(jittered[~fixated] >= level).mean() for level in np.sort(jittered[fixated])[::-1]]
        areas.append(trapezoid([*np.arange(7) / 6, 1], [0, *rates, 1]))
    found = salmark.score(saliency, fixations=np.argwhere(fixated)[:, ::-1])["auc_judd"]
    assert found == pytest.approx(np.mean(areas), abs=4 * stats.sem(areas))


@pytest.mark.lowest
def test_emd_of_a_shift_is_its_length_in_cells():
    pytest.importorskip("ot")
    saliency = blurred_points(np.array([150 * 512 + 150]), (384, 512), 20, "mirrored")
    found = salmark.score(saliency, fixations=[(150 + 128, 150 + 96)], sigma=20, measures="emd")
    assert found["emd"] == pytest.approx(5, abs=1e-4)


def test_sigma_in_degrees():
    in_pixels = salmark.score(TINY, fixations=[(2, 2)], sigma=0.7)
    assert salmark.score(TINY, fixations=[(2, 2)], sigma=0.02, pixels_per_degree=35) == pytest.approx(in_pixels)


def test_points_outside_are_dropped_and_never_wrapped():
    with pytest.warns(UserWarning, match="Dropped 2 points"):
        found = salmark.score(TINY, fixations=[(2, 2), (2, 1), (1, 1), (-0.5, 1), (4, 1)])
    assert found == salmark.score(TINY, fixations=[(2, 2), (2, 1), (1, 1)])


def test_bad_truth_is_refused():
    saliency = np.arange(2000.0).reshape(40, 50)
    for options, message in [
        ({"fixations": [(0.2, 0.4), (0.7, 0.1)]}, "another frame"),
        ({"fixations": [(900, 500), (800, 400)]}, "another frame"),
        ({"fixations": saliency}, "pass a density as density="),
        ({"fixations": [(1, 2)], "measures": "cc"}, "sigma="),
        ({"density": saliency, "measures": "nss"}, "fixations="),
        ({"density": saliency % 97 == 0}, "looks like fixation points"),
        ({"fixations": [(1, 2)], "sigma": -1}, "sigma= is -1"),
    ]:
        with pytest.raises(salmark.SalmarkError, match=message):
            salmark.score(saliency, **options)
