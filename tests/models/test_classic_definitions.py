"""The fast code against plain definitions, hand calculations, SciPy and scikit-image."""

import numpy as np
import pytest
from scipy import ndimage, signal
from skimage import color, metrics, segmentation
from skimage import data as bundled

from salmark.models.classic import aim, gbvs, hc, it, msss, pqft, rc, sf, sr
from salmark.models.classic.filters import pyramid
from salmark.models.classic.lab import lab_planes
from salmark.models.classic.palette import palette_of
from salmark.models.classic.segmentation import graph_regions, region_means, superpixels


def stretched(values):
    return (values - values.min()) / np.ptp(values)


@pytest.fixture
def photo():
    return bundled.coffee()[::4, ::4].copy()


@pytest.mark.lowest
def test_lab_matches_scikit_image(rng):
    colours = rng.integers(256, size=(200, 256, 3), dtype=np.uint8)
    colours[0] = np.arange(256)[:, np.newaxis]
    assert np.abs(lab_planes(colours).transpose(1, 2, 0) - color.rgb2lab(colours)).max() < 0.02


def test_the_pyramid_uses_the_six_tap_kernel(rng):
    plane = rng.random((20, 24), np.float32)
    taps = np.array([1, 5, 10, 10, 5, 1]) / 32
    expected = signal.correlate2d(np.pad(plane, 2, "symmetric"), np.outer(taps, taps), "valid")[::2, ::2]
    assert pyramid(plane, 1)[1] == pytest.approx(expected, abs=1e-6)


def test_itti_normalisation_by_hand():
    feature = np.zeros((9, 9), np.float32)
    feature[1, 1:3], feature[4, 4], feature[7, 7] = 10, 4, 2
    # The plateau is one peak, and the others average 0.3 of it: (1 - 0.3)² = 0.49.
    assert it.normalised(feature) == pytest.approx(feature / 10 * 0.49)


def test_gbvs_activation_is_the_equilibrium_of_the_chain(rng):
    feature = rng.random((6, 9), np.float32)
    places = np.array(list(np.ndindex(6, 9)))
    apart = np.square(places[:, np.newaxis] - places).sum(axis=2)
    weights = np.abs(feature.reshape(-1, 1) - feature.ravel()) * np.exp(-apart / (2 * (0.15 * 7.5) ** 2))
    equilibrium = np.linalg.matrix_power(weights / weights.sum(axis=1, keepdims=True), 4096)[0]
    assert gbvs.activations(feature[np.newaxis]).ravel() == pytest.approx(equilibrium, rel=1e-4)


def test_aim_matches_its_definition_across_tile_seams():
    photo = bundled.coffee()[::3, ::2].copy()
    information = 0
    for weights in np.load(aim.BASIS_FILE):
        response = signal.correlate(photo / 255, weights.transpose(1, 2, 0), "valid", "fft")[..., 0]
        bins = np.rint(stretched(response) * 999).astype(int)
        information -= np.log(np.bincount(bins.ravel())[bins] / bins.size + 1e-6)
    expected = np.pad(stretched(ndimage.gaussian_filter(information, 8, mode="nearest", radius=15)), 10)
    assert np.abs(aim.saliency(photo) - expected).max() < 0.002


def test_the_aim_basis_decorrelates_the_photos_that_it_was_learned_from(rng):
    patches = [
        photo[y : y + 21, x : x + 21].transpose(2, 0, 1).ravel() / 255
        for photo in (bundled.astronaut(), bundled.chelsea(), bundled.coffee(), bundled.rocket())
        for y, x in rng.integers(np.array(photo.shape[:2]) - 20, size=(2000, 2))
    ]
    responses = np.load(aim.BASIS_FILE).reshape(25, -1) @ np.transpose(patches)
    assert np.abs(np.cov(responses) - np.eye(25)).max() < 0.25


@pytest.mark.lowest
def test_sr_matches_its_definition(rng):
    grey = rng.integers(256, size=(40, 64), dtype=np.uint8)
    spectrum = np.fft.fft2(grey / 255)
    residual = np.log(abs(spectrum)) - ndimage.uniform_filter(np.log(abs(spectrum)), 3, mode="nearest")
    energy = abs(np.fft.ifft2(np.exp(residual + 1j * np.angle(spectrum)))) ** 2
    expected = stretched(ndimage.gaussian_filter(energy, 2.5, mode="constant", radius=5))
    assert sr.saliency(np.dstack([grey] * 3)) == pytest.approx(expected, abs=1e-3)


def test_pqft_of_a_grey_photo_is_its_phase_only_reconstruction(rng):
    grey = rng.integers(256, size=(64, 70), dtype=np.uint8)
    energy = np.pad(abs(np.fft.ifft2(np.exp(1j * np.angle(np.fft.fft2(grey)))))[1:-1, 1:-1] ** 2, 1)
    # The share of each pixel that a disk of radius 3 covers, over its area, in ten-thousandths.
    quadrant = [[354, 354, 354, 172], [354, 354, 354, 110], [354, 354, 245, 3], [172, 110, 3, 0]]
    disk = np.pad(quadrant, (3, 0), "reflect")
    expected = stretched(ndimage.correlate(energy, disk, mode="constant"))
    assert pqft.saliency(np.dstack([grey] * 3)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("size", [(12, 17), (13, 16), (1, 9), (9, 1)])
def test_msss_matches_its_definition(size, rng):
    photo = rng.integers(256, size=(*size, 3), dtype=np.uint8)
    lab = color.rgb2lab(photo)
    blurred = ndimage.correlate(lab, np.outer([1, 2, 1], [1, 2, 1])[..., np.newaxis] / 16, mode="mirror")
    expected = np.empty(size)
    for y, x in np.ndindex(size):
        rows, columns = min(y, size[0] - y), min(x, size[1] - x)
        surround = lab[y - rows : y + rows + 1, x - columns : x + columns + 1].mean(axis=(0, 1))
        expected[y, x] = np.square(blurred[y, x] - surround).sum()
    assert msss.saliency(photo) == pytest.approx(stretched(expected), abs=1e-3)


def test_the_palette_covers_every_pixel_with_at_most_256_colours(rng):
    palette = palette_of(rng.integers(256, size=(100, 100, 3), dtype=np.uint8))
    assert len(palette.counts) == 256
    assert np.array_equal(np.bincount(palette.paint(np.arange(256)).ravel()), palette.counts)


@pytest.mark.parametrize("model", [hc, rc])
def test_two_colours_give_the_rarer_one(model):
    photo = np.full((40, 40, 3), 30, np.uint8)
    photo[10:20, 10:20] = (250, 200, 0)
    saliency = model.saliency(photo)
    assert saliency[11:19, 11:19].min() == 1
    assert saliency[21:].max() == 0


def test_rc_suppresses_a_region_along_the_border():
    photo = np.full((200, 300, 3), 120, np.uint8)
    photo[:, :30] = (255, 0, 0)
    photo[70:130, 120:180] = (0, 0, 255)
    saliency = rc.saliency(photo)
    assert saliency[:, :25].max() == 0
    assert saliency[75:125, 125:175].min() > 0.9


def test_graph_regions_match_scikit_image(photo):
    lab = ndimage.gaussian_filter(lab_planes(photo), (0, 0.5, 0.5))
    # scikit-image divides its scale by 255.
    expected = segmentation.felzenszwalb(lab.transpose(1, 2, 0), scale=50 * 255, sigma=0, min_size=200)
    labels = graph_regions(lab, scale=50, smallest=200)
    assert np.bincount(labels.ravel()).min() >= 200
    assert metrics.adapted_rand_error(expected + 1, labels + 1)[0] < 0.05


def test_superpixels_follow_an_edge():
    y, x = np.ogrid[:90, :120]
    disc = np.hypot(y - 41, x - 57) < 30
    lab = lab_planes(np.where(disc[..., np.newaxis], (220, 30, 30), (30, 30, 220)).astype(np.uint8))
    labels = superpixels(lab, count=100, compactness=20, iterations=5)
    assert 90 <= labels.max() <= 120
    assert set(labels[disc]).isdisjoint(labels[~disc])


def test_region_means_match_scipy(rng):
    labels = rng.integers(5, size=(20, 10)).repeat(3, axis=1)
    plane = rng.integers(256, size=labels.shape, dtype=np.uint8)
    assert region_means(labels, [plane])[0] == pytest.approx(ndimage.mean(plane, labels, range(5)))


def test_sf_elements_match_their_definition(rng):
    colours, positions = rng.random((30, 3)) * 100, rng.random((30, 2))
    uniqueness, distribution = np.empty((2, 30))
    for i in range(30):
        unlike = np.square(colours - colours[i]).sum(axis=1)
        uniqueness[i] = unlike @ np.exp(-np.square(positions - positions[i]).sum(axis=1) / (2 * 0.25**2))
        distribution[i] = np.trace(np.cov(positions.T, aweights=np.exp(-unlike / (2 * 20**2)), ddof=0))
    expected = stretched(uniqueness) * np.exp(-3 * stretched(distribution))
    assert sf.element_saliency(colours=colours.T, positions=positions.T) == pytest.approx(expected, abs=1e-5)


def test_sf_pixels_match_a_plain_gaussian_average(rng):
    photo = rng.integers(100, 160, size=(40, 50, 3), dtype=np.uint8)
    elements = np.hstack([rng.random((20, 2)) * 40, rng.uniform(80, 180, (20, 3))]).astype(np.float32)
    scores, areas = rng.random(20, np.float32), rng.integers(50, 150, 20)
    features = np.dstack([*np.mgrid[:40, :50], photo])
    weights = areas * np.exp(-np.square(features[:, :, np.newaxis] - elements).sum(axis=3) / (2 * 30**2))
    expected = weights @ scores / weights.sum(axis=2)
    assert sf.per_pixel(scores, areas, elements.T.copy(), photo) == pytest.approx(expected, abs=1e-3)
