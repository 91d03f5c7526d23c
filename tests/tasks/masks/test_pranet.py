"""The protocol `pranet` against the result files that Inf-Net's authors published, and examples worked by hand."""

import re

import numpy as np
import pytest

import salmark

COLUMNS = [
    *("adaptive_dice", "adaptive_e", "adaptive_iou", "adaptive_precision", "adaptive_recall", "adaptive_specificity"),
    *("mean_dice", "mean_e", "mean_f", "mean_recall", "mean_specificity", "max_dice", "max_e", "max_f"),
    *("s_measure", "mae"),
]


@pytest.mark.parametrize(
    ("folder", "file", "tolerance"),
    [("lung", "LungInfection-Test-1", 0.001), ("consolidation", "MultiClassInfection-Test-2", 0.002)],
)
def test_published_columns(data, folder, file, tolerance):
    root = data / "inf-net"
    lines = re.findall(r"Model:(.*?)\)(.*)", (root / "published" / f"{file}_result.txt").read_text(encoding="utf-8"))
    published = {model: [float(value) for value in re.findall(r":(\d\.\d+)", line)] for model, line in lines}
    maps = {path.name: path for path in (root / folder / "maps").iterdir()}
    results = salmark.evaluate(maps, masks=root / folder / "masks", protocol="pranet", measures=COLUMNS, workers=1)
    for model in maps:
        found = {name: results.value(name, model=model) for name in COLUMNS}
        # The authors' tool derives this column from the data set's Dice, and never computes it for an image.
        found["adaptive_iou"] = found["adaptive_dice"] / (2 - found["adaptive_dice"])
        assert found == pytest.approx(dict(zip(COLUMNS, published[model], strict=True)), abs=tolerance)


@pytest.mark.parametrize(
    ("saliency", "mask", "expected"),
    [
        ([0, 0, 255, 0], [1, 0, 0, 0], [0, 0, 0, 0.693333, 0.0015625, 0, 0.693333, 0.5]),
        ([0, 0, 0, 0], [1, 0, 0, 0], [0.4, 1, 0, 1 / 3, 0.0015625, 0, 1 / 3, 0.25]),
        ([0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 4 / 3, 0, 0, 4 / 3, 0]),
        # In the last two, the tool of the papers' time differs in E, as it selected p > t. Today's selects p ≥ t.
        ([0, 0, 10, 0], [0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 1, 0.25]),
        ([255, 255, 0, 0], [1, 1, 0, 0], [1, 1, 1, 4 / 3, 0.998698, 0.996094, 4 / 3, 0]),
    ],
)
def test_worked_examples(saliency, mask, expected):
    names = "adaptive_dice,adaptive_recall,adaptive_specificity,adaptive_e,mean_dice,mean_specificity,max_e,mae"
    saliency, mask = np.uint8(saliency).reshape(2, 2), np.array(mask, bool).reshape(2, 2)
    found = salmark.score(saliency, mask=mask, protocol="pranet", measures=names)
    assert list(found.values()) == pytest.approx(expected, abs=1e-6)


def test_a_white_map_is_not_taken_for_a_blank_one():
    white = np.full((2, 2), 255, np.uint8)
    assert salmark.score(white, mask=white == 0, protocol="pranet", measures="adaptive_e") == {"adaptive_e": 0}
