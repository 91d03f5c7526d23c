"""The worked examples and the scores of real maps are those of eval-co-sod @7dd2383."""

import numpy as np
import pytest
from support import blob, noisy

import salmark

RAMP, FIRST, SECOND = [255, 200, 100, 0], [1, 0, 1, 0], [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([(RAMP, FIRST)], 5 / 6),
        ([(RAMP, SECOND)], 0.5),
        ([(RAMP, FIRST), (RAMP, SECOND)], 0.5),
        ([(RAMP, FIRST), (RAMP, [0, 0, 0, 0])], 5 / 24),
        ([([9, 9, 9, 9], FIRST)], 0.5),
    ],
)
def test_worked_examples(pairs, expected):
    meter = salmark.Meter(measures="ap", empty_masks="zero")
    for saliency, mask in pairs:
        meter.update(np.uint8([saliency]), np.array([mask], bool))
    assert meter.compute().value("ap") == pytest.approx(expected)


def test_one_image_follows_the_plain_definition(rng):
    mask = blob(rng)
    for saliency in (noisy(rng, mask, 0.4), rng.random(mask.shape) + 0.3 * mask):
        scaled = (saliency - saliency.min()) / np.ptp(saliency)
        hits, selected = (np.array([np.sum(part >= k / 254) for k in range(255)]) for part in (scaled[mask], scaled))
        recalls = np.unique([0, *hits])
        best = [np.max((hits / selected)[hits >= recall]) for recall in recalls[1:]]
        found = salmark.score(saliency / saliency.max(), mask=mask, measures="ap")["ap"]
        assert found == pytest.approx(np.diff(recalls) @ best / mask.sum())


def test_real_maps(data, sod_models):
    results = salmark.evaluate(
        [sod_models["DSS"], sod_models["PiCANet"]], masks=data / "sod/masks", measures="ap", workers=1
    )
    assert results.summary()["value"].to_list() == pytest.approx([0.759481, 0.879815], abs=1e-6)
