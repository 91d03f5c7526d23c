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
    ("name", "choices"), [("sensitivity", "adaptive_recall, binary_recall"), ("mIoU", "binary_iou, pooled_iou")]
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
