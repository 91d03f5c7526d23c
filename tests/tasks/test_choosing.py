import numpy as np
import pytest
from support import blob, noisy

import salmark
from salmark.regions.registry import MEASURES


def test_other_names_lead_to_the_same_measures(rng):
    mask = blob(rng)
    meter = salmark.Meter(measures="mean-Sensitivity, BIoU, nIoU")
    meter.update(noisy(rng, mask), mask)
    results = meter.compute()
    assert results.summary()["measure"].to_list() == ["mean_recall", "boundary_iou", "binary_iou"]
    assert results.value("niou") == results.value("binary_iou")


@pytest.mark.parametrize(
    ("name", "choices"),
    [("sensitivity", "adaptive_recall, binary_recall"), ("mIoU", "binary_iou, pooled_iou"), ("mDice", "mean_dice")],
)
def test_a_name_with_several_meanings_lists_them(name, choices):
    with pytest.raises(salmark.SalmarkError, match=f"needs a threshold.*{choices}"):
        salmark.Meter(measures=name)


def test_a_measure_of_the_user_keeps_such_a_name():
    salmark.register_measure("niou", lambda saliency, mask: 7)
    try:
        assert salmark.score(np.eye(3), mask=np.eye(3), measures="niou") == {"niou": 7}
    finally:
        del MEASURES["niou"]


def test_the_headings_of_papers_name_measures(rng):
    mask = blob(rng)
    scores = salmark.score(noisy(rng, mask), mask=mask, measures="Sm,wFm,meanDic,adpEm,maxF")
    assert list(scores) == ["s_measure", "weighted_f", "mean_dice", "adaptive_e", "max_f"]
    points = {"fixations": [(30, 20)], "other_fixations": [(5, 5)], "sigma": 3}
    assert list(salmark.score(noisy(rng, mask), **points, measures="sAUC,IG,KLD")) == [
        "shuffled_auc",
        "info_gain",
        "kl",
    ]


def test_a_measure_of_another_truth_leads_to_those_of_this_one():
    with pytest.raises(salmark.SalmarkError, match="for mattes: sad, mse, mad"):
        salmark.score(np.eye(3), matte=np.eye(3), measures="mae")
