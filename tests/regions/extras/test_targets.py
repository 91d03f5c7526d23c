"""The worked examples were scored by BasicIRSTD @95650c3 and PyIRSTDMetrics @7a828d6, which agree."""

import numpy as np
import pytest
from scipy import ndimage

import salmark

IMAGES = {
    "a": ([(1, 1), (1, 2), (2, 3), (7, 4), (9, 9)], [(1, 1), (1, 2), (2, 1), (2, 2), (7, 1)]),
    "b": ([(3, 5), (5, 5)], [(5, 5)]),
    "c": ([(0, 0)], []),
    "d": ([(3, 5), (5, 5), (5, 6)], [(5, 5)]),
    "e": ([], []),
}


def plane(points):
    pixels = np.zeros((10, 10), bool)
    for point in points:
        pixels[point] = True
    return pixels


def plain_scores(selected, true):
    def parts(pixels):
        labels, count = ndimage.label(pixels, np.ones((3, 3)))
        return [np.argwhere(labels == label + 1) for label in range(count)]

    free, targets, found = parts(selected), parts(true), 0
    for target in targets:
        for index, detection in enumerate(free):
            if round(np.linalg.norm(target.mean(axis=0) - detection.mean(axis=0)), 9) < 3:
                del free[index]
                found += 1
                break
    return {"target_pd": found / len(targets), "target_fa": sum(map(len, free)) / true.size}


@pytest.mark.parametrize(
    ("images", "expected"),
    [
        ("a", [1 / 2, 0.02, 0.25, 0.25]),
        ("b", [1, 0.01, 0.5, 0.5]),
        ("c", [0, 0.01, 0, 0]),
        ("d", [1, 0.02, 1 / 3, 1 / 3]),
        ("ab", [2 / 3, 0.015, 0.3, 0.375]),
        ("abc", [2 / 3, 4 / 300, 3 / 11, 0.25]),
        ("abce", [2 / 3, 0.01, 3 / 11, 0.1875]),
    ],
)
def test_worked_examples(images, expected):
    meter = salmark.Meter(measures="targets", scaling="none", empty_masks="zero")
    for image in images:
        meter.update(*map(plane, IMAGES[image]))
    results = meter.compute()
    assert [results.value(name) for name in ("target_pd", "target_fa", "pooled_iou", "niou")] == pytest.approx(expected)


def test_empty_masks_add_their_false_pixels_by_default():
    meter = salmark.Meter(measures="targets")
    for image in "abce":
        meter.update(*map(plane, IMAGES[image]))
    results = meter.compute()
    assert [results.value(name) for name in ("target_pd", "target_fa", "pooled_iou")] == pytest.approx(
        [2 / 3, 0.01, 3 / 11]
    )


def test_crowded_scenes_follow_the_plain_definition(rng):
    for _ in range(10):
        selected, true = rng.random((2, 20, 25)) < rng.uniform(0.05, 0.3)
        assert salmark.score(selected, mask=true, measures="target_pd,target_fa") == pytest.approx(
            plain_scores(selected, true)
        )


def test_a_faint_map_is_not_stretched_into_a_detection():
    true = plane([(5, 5)])
    found = [salmark.score(true * level, mask=true, measures="target_pd")["target_pd"] for level in (0.5, 0.51)]
    assert found == [0, 1]


def test_the_table_shows_a_few_millionths():
    true = np.pad(plane([(5, 5)]), (0, 490))
    meter = salmark.Meter(measures="target_fa")
    meter.update(true | true[::-1], true)
    assert "4.00e-06" in repr(meter.compute())
