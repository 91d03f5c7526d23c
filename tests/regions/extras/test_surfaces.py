"""The worked examples and the means on real maps are those of MedPy 0.5.2 and MONAI 1.6.2."""

import math

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

import salmark

SQUARE = np.pad(np.ones((3, 3), bool), (1, 4))


def pixel(row, column):
    return np.arange(64).reshape(8, 8) == 8 * row + column


def every_score(selected, true):
    """HD, pooled HD95, ASSD and surface Dice within 2 pixels; then the larger HD95, and surface Dice within 1."""
    usual = salmark.score(selected, mask=true, measures="distances")
    other = salmark.score(
        selected, mask=true, measures="hd95,surface_dice", hd_percentile="larger", surface_tolerance=1
    )
    return [*usual.values(), *other.values()]


@pytest.mark.parametrize(
    ("selected", "true", "expected"),
    [
        (np.roll(SQUARE, 1, axis=1), SQUARE, [1, 1, 0.5, 1, 1, 1]),
        (SQUARE | pixel(7, 7), SQUARE, [5.656854, 1.131371, 0.332756, 16 / 17, 3.394112, 16 / 17]),
        (np.ones((8, 8), bool), SQUARE, [5.656854, 5, 2.725913, 16 / 36, 5, 11 / 36]),
        (ndimage.binary_dilation(pixel(2, 2)), SQUARE, [1, 1, 1 / 3, 1, 1, 1]),
        (pixel(0, 0), pixel(3, 4), [5, 5, 5, 0, 5, 0]),
    ],
)
def test_worked_examples(selected, true, expected):
    assert every_score(selected, true) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", [(60, 90), (1, 300), (300, 1), (7, 500)], ids=str)
def test_scores_follow_the_plain_definition(rng, shape):
    for _ in range(12):
        clouds = [ndimage.gaussian_filter(rng.normal(size=shape), rng.choice([0, 1, 6])) for _ in range(2)]
        planes = [cloud > np.quantile(cloud, rng.choice([0.3, 0.9, 0.995])) for cloud in clouds]
        found, true = (np.argwhere(plane & ~ndimage.binary_erosion(plane)) for plane in planes)
        ways = KDTree(true).query(found)[0], KDTree(found).query(true)[0]
        pooled, larger = np.concatenate(ways), max(np.percentile(way, 95) for way in ways)
        usual = [pooled.max(), np.percentile(pooled, 95), pooled.mean(), np.mean(pooled <= 2)]
        assert every_score(*planes) == pytest.approx([*usual, larger, np.mean(pooled <= 1)])


def test_a_blank_map_costs_the_diagonal_and_stays_in_the_mean():
    meter = salmark.Meter(measures="distances")
    meter.update([SQUARE, SQUARE & False, SQUARE & False], [SQUARE, SQUARE, SQUARE & False], names=list("abc"))
    results = meter.compute()
    assert [results.value(name) for name in ("hd", "hd95", "assd")] == pytest.approx([math.hypot(8, 8) / 2] * 3)
    assert results.value("surface_dice") == 0.5
    assert any("in 1 map (b)" in note and "diagonal" in note for note in results.notes)


def test_where_empty_masks_count_a_false_object_costs_the_diagonal():
    found = [
        salmark.score(item, mask=SQUARE & False, measures="hd", empty_masks="zero") for item in (SQUARE, SQUARE & False)
    ]
    assert found == [{"hd": math.hypot(8, 8)}, {"hd": 0}]


def test_a_negative_tolerance_is_refused():
    with pytest.raises(salmark.SalmarkError, match="surface_tolerance= is -1"):
        salmark.Meter(surface_tolerance=-1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {},
            {
                "DSS": [97.805607, 73.452591, 22.096469, 0.331613],
                "PiCANet": [90.633029, 67.894157, 20.554569, 0.450461],
            },
        ),
        (
            {"hd_percentile": "larger", "surface_tolerance": 1},
            {"DSS": [97.805607, 81.69390, 22.096469, 0.210222], "PiCANet": [90.633029, 74.80695, 20.554569, 0.317412]},
        ),
    ],
)
def test_means_on_real_maps(data, sod_models, options, expected):
    maps = {model: sod_models[model] for model in expected}
    results = salmark.evaluate(maps, masks=data / "sod/masks", measures="distances", workers=1, **options)
    for model, values in expected.items():
        assert results.summary().filter(model=model)["value"].to_list() == pytest.approx(values, abs=1e-5)
