"""The test of a map's area against the truth's, on maps whose verdict is known by construction."""

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from support import save

import salmark


def grown(mask, radius, sigma):
    """Dilated by a disc, or eroded if the radius is negative, and then blurred."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, [2 * round(abs(radius)) + 1] * 2)
    mask = (cv2.dilate if radius > 0 else cv2.erode)(mask.astype(np.uint8), disc)
    return np.rint(ndimage.gaussian_filter(255.0 * mask, sigma)).astype(np.uint8)


def discs(rng, radius, count=12):
    rows, columns = np.indices((200, 260))
    centres = rng.uniform(-8, 8, (count, 2)) + np.array([100, 130])
    return [np.hypot(rows - row, columns - column) < radius * rng.uniform(0.9, 1.1) for row, column in centres]


def scored(maps, masks):
    meter = salmark.Meter(measures="area_bias,auc")
    meter.update(maps, masks)
    return meter.compute()


@pytest.mark.parametrize(
    ("radius", "sigma", "bias", "verdict"),
    [
        (8, 10, 0.065, "over-segments"),
        (3, 10, 0.024, "over-segments"),
        (0, 6, -0.001, "neither"),
        (-4, 6, -0.036, "under-segments"),
    ],
)
def test_known_answers_on_sod(data, radius, sigma, bias, verdict):
    """The biases are the method's known answers, from a NumPy version of its definition."""
    masks = [np.array(Image.open(path).convert("L")) > 128 for path in sorted((data / "sod/masks").iterdir())]
    results = scored([grown(mask, radius, sigma) for mask in masks], masks)
    assert results.segmentation()["difference", "verdict"].row(0) == (pytest.approx(bias, abs=0.001), verdict)
    assert results.value("auc") > 0.98


def test_known_answers_on_osie(data, tmp_path):
    """From the same source. gbvs is the example of Zhang (2016)."""
    truth = {"fixations": data / "osie/fixations.csv", "size": "800x600", "sigma": 24}
    points = np.genfromtxt(truth["fixations"], delimiter=",", names=True, dtype=None, encoding="utf-8")
    for image in np.unique(points["image"]):
        own = points[points["image"] == image]
        counts = np.histogram2d(own["y"], own["x"], (np.arange(601), np.arange(801)))[0]
        for sigma in (48, 24, 12):
            blurred = ndimage.gaussian_filter(np.float32(counts), sigma)
            save(tmp_path / f"sigma {sigma}" / f"{str(image).partition('.')[0]}.npy", blurred / blurred.max())
    salmark.predict("gbvs", images=data / "osie/images", out=tmp_path)
    found = salmark.evaluate(tmp_path / "{model}", **truth, measures="area_bias").segmentation()
    assert found["model", "verdict"].rows() == [
        ("gbvs", "over-segments"),
        ("sigma 12", "under-segments"),
        ("sigma 24", "neither"),
        ("sigma 48", "over-segments"),
    ]
    assert found["difference"].to_list() == pytest.approx([0.093, -0.009, 0, 0.035], abs=0.001)


@pytest.mark.parametrize("size", [10, 50, 80], ids=["small", "medium", "large"])
@pytest.mark.parametrize(("growth", "verdict"), [(0.2, "over-segments"), (0, "neither"), (-0.2, "under-segments")])
def test_objects_of_any_size_get_their_verdict(rng, size, growth, verdict):
    masks = discs(rng, size)
    maps = [grown(mask, growth * size, 0.1 * size) for mask in masks]
    areas = np.array(
        [[(saliency > saliency.max() / 2).mean(), mask.mean()] for saliency, mask in zip(maps, masks, strict=True)]
    )
    found = scored(maps, masks).segmentation().row(0, named=True)
    assert found["verdict"] == verdict
    assert (found["difference"], found["p"]) == pytest.approx(
        (areas.mean(0) @ [1, -1], stats.ttest_rel(*areas.T).pvalue)
    )


@pytest.mark.parametrize(
    ("columns", "verdict"), [(104, "neither"), (106, "over-segments"), (96, "neither"), (94, "under-segments")]
)
def test_a_certain_bias_counts_from_five_percent_of_the_truth(tmp_path, columns, verdict):
    mask, saliency = (np.tile(np.arange(400) < width, (10, 1)) for width in (100, columns))
    results = scored([saliency] * 5, [mask] * 5)
    results.save(tmp_path, report=False)
    for found in (results, salmark.load(tmp_path)):
        assert found.segmentation()["p", "verdict"].row(0) == (0, verdict)


def test_a_large_bias_that_may_be_chance_is_no_verdict(rng):
    masks = discs(rng, 40, 4)
    maps = [grown(mask, radius, 1) for mask, radius in zip(masks, (25, -12, 20, -10), strict=True)]
    found = scored(maps, masks).segmentation().row(0, named=True)
    assert found["difference"] > 0.2 * np.mean(masks)
    assert found["verdict"] == "neither"
