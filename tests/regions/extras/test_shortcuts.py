"""Each fast path against a slow one: scikit-image, brute force or a plain definition."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.integrate import trapezoid
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

import salmark
from salmark.regions.extras.boxes import selected_in, sums_in
from salmark.regions.extras.patches import nearest_patches
from salmark.regions.extras.skeleton import skeleton


def every_pattern(side):
    """A sheet of all binary squares of this side, with a blank line between them."""
    patterns = (np.arange(2 ** (side * side))[:, None] >> np.arange(side * side) & 1).reshape(-1, side, side)
    return np.pad(patterns, ((0, 0), (0, 1), (0, 1))).reshape(-1, side + 1).astype(bool)


def test_the_skeleton_is_scikit_images(rng):
    speckles = [rng.random((150, 170)) < share for share in (0.3, 0.6, 0.8, 0.97)]
    clouds = ndimage.gaussian_filter(rng.normal(size=(200, 150)), 7) > 0
    full = [np.ones(shape, bool) for shape in [(1, 1), (1, 9), (9, 2), (30, 41)]]
    for mask in (every_pattern(4), *speckles, clouds, *full):
        np.testing.assert_array_equal(skeleton(mask), skeletonize(mask))


@pytest.mark.parametrize("contrast", [1, 4, 256])
def test_the_patch_search_finds_what_brute_force_does(rng, contrast, monkeypatch):
    monkeypatch.setattr("salmark.regions.extras.patches._GROUPS_AT_ONCE", 5)
    lab = ndimage.uniform_filter(rng.integers(0, contrast, (90, 110, 3)), (3, 3, 1)).astype(np.uint8)
    corners = rng.permutation(np.argwhere(np.ones((28, 35))) * 3)
    places = (20 * ((corners - corners.mean(axis=0)) / corners.std(axis=0))).astype(np.float32)
    features = np.hstack([[lab[row : row + 7, column : column + 7].ravel() for row, column in corners], places])
    expected = cdist(features[:600], features[600:], "sqeuclidean").argmin(axis=1)
    np.testing.assert_array_equal(nearest_patches(lab, corners[:600], corners[600:]), expected)


def test_multiscale_iou_sees_the_edges_that_sobel_does(rng, curve_of):
    def edges(pixels):
        return np.hypot(*(ndimage.sobel(pixels.astype(float), axis, mode="constant") for axis in (0, 1))) > 0

    def plain_score(selected, mask):
        ratios, both = [], [np.argwhere(edges(pixels)[::-1, ::-1]) for pixels in (selected, mask)]
        for side in 2 ** np.arange(10):
            found, true = (np.unique(points // side @ [10_000, 1]) for points in both)
            ratios.append((len(np.intersect1d(found, true)) + 1) / (len(true) + 1))
        return trapezoid(ratios) / 9

    patterns = every_pattern(3)
    saliency = np.where(patterns, rng.integers(130, 256, patterns.shape), rng.integers(0, 120, patterns.shape))
    mask = rng.random(patterns.shape) < 0.3
    curve = curve_of("mean_msiou", saliency.astype(np.uint8), mask, "standard")
    for level in (0, 1, 63, 64, 65, 125, 192, 255, 256):
        assert curve[level] == pytest.approx(plain_score(saliency >= level, mask), abs=1e-12)


def plain_size_invariant(scaled, mask, is_strict):
    labels, _ = ndimage.label(mask)
    areas = np.bincount(labels.ravel())[1:]
    boxes = [box for box, area in zip(ndimage.find_objects(labels), areas, strict=True) if area >= min(50, areas.max())]
    outside, errors, rows = np.ones_like(mask), abs(scaled - mask), []
    for box in boxes:
        outside[box] = False
        values, truth = scaled[box].ravel(), mask[box].ravel()
        twice_mean = 2 * values.sum() / mask.size
        adaptive = values > twice_mean if is_strict else (values >= min(twice_mean, 1)) & values.any()
        selected = np.vstack([values * 255 + 1e-9 >= np.arange(256)[:, None], adaptive, values > 0.5])
        counts = [mask.size, *selected.sum(axis=1)[1:]]
        f = 1.3 * selected[:, truth].sum(axis=1) / np.add(counts, 0.3 * truth.sum())
        rows.append([f[:256].max(), f[:256].mean(), f[256], f[257]])
    inside = np.sum(~outside)
    mae = (sum(errors[box].mean() for box in boxes) + errors[outside].sum() / inside) / (
        len(boxes) + outside.sum() / inside
    )
    return [mae, *np.mean(rows, axis=0)]


ROWS, COLUMNS = np.indices((100, 120))
CROWDS = {
    "nested frames": np.maximum(abs(ROWS - 50), abs(COLUMNS - 60)) % 2 == 0,
    "slanted stripes": (ROWS + COLUMNS) % 5 < 2,
    "400 specks": (ROWS % 5 == 0) & (COLUMNS % 6 == 0),
}


@pytest.mark.parametrize(("divisor", "rule"), [(None, "capped"), (None, "strict"), (255, "capped"), (255, "strict")])
@pytest.mark.parametrize("mask", CROWDS.values(), ids=CROWDS)
def test_size_invariant_measures_follow_their_definition_in_a_crowd(rng, mask, divisor, rule):
    saliency = (rng.integers(0, 156, mask.shape) + 100 * mask).astype(np.uint8)
    saliency[:3] = 0
    names = "si_mae,max_si_f,mean_si_f,adaptive_si_f,binary_si_f"
    found = salmark.score(saliency / divisor if divisor else saliency, mask=mask, measures=names, adaptive_rule=rule)
    expected = plain_size_invariant(saliency / saliency.max(), mask, rule == "strict")
    assert list(found.values()) == pytest.approx(expected, abs=1e-9)


def test_tall_boxes_that_overlap_get_their_own_sums_and_counts(rng):
    values, pixels = rng.random((1500, 9)), rng.random((1500, 9)) < 0.4
    values[700:] *= 1e-30
    boxes = np.array([[*np.sort(rng.choice(1501, 2, replace=False)), left, left + 7] for left in [0, 1, 2] * 400])
    windows = [np.s_[top:bottom, left:right] for top, bottom, left, right in boxes]
    cuts = np.array([-np.inf, np.inf, *(values[window][0, 0] for window in windows[2:])])
    np.testing.assert_allclose(sums_in(boxes, values, 0.0), [values[window].sum() for window in windows], rtol=1e-12)
    selected = [pixels[window][values[window] >= cut] for window, cut in zip(windows, cuts, strict=True)]
    assert selected_in(boxes, values, pixels, cuts).tolist() == [[np.sum(~part), np.sum(part)] for part in selected]
