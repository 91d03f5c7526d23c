"""Expected values come from PySODMetrics 1.6.2, run live in an environment of its own."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import salmark


def assert_agreement(pairs, tmp_path, *, skip_s=lambda mask: False):
    python = os.environ.get("SALMARK_TEST_PYSODMETRICS") or pytest.skip("SALMARK_TEST_PYSODMETRICS is not set")
    arrays = {
        f"{kind}{index}": array
        for index, pair in enumerate(pairs)
        for kind, array in zip(("map", "mask"), pair, strict=True)
    }
    np.savez(tmp_path / "pairs.npz", **arrays)
    script = Path(__file__).parents[1] / "pysodmetrics_scores.py"
    expected = json.loads(subprocess.check_output([python, script, tmp_path / "pairs.npz"]))
    assert len(expected) == len(pairs) > 0
    for index, ((saliency, mask), theirs) in enumerate(zip(pairs, expected, strict=True)):
        if skip_s(mask):
            del theirs["s_measure"]
        ours = salmark.score(saliency, mask=mask, protocol="pysodmetrics", measures=list(theirs))
        assert ours == pytest.approx(theirs, abs=1e-8), index


def test_every_real_pair(data, tmp_path):
    pairs = [
        tuple(np.array(Image.open(file).convert("L")) for file in (data / "sod/maps" / model / path.name, path))
        for model in ("Amulet", "DSS", "PiCANet")
        for path in sorted((data / "sod/masks").iterdir())
    ]
    assert_agreement(pairs, tmp_path)


def test_random_pairs(rng, tmp_path):
    pairs = []
    for index in range(200):
        shape = rng.integers(9, 400 if index % 10 == 0 else 70, 2)
        field = gaussian_filter(rng.normal(size=shape), rng.choice([0, 1, 4]))
        mask = field > np.quantile(field, rng.choice([0.2, 0.7, 0.95, 0.999]))
        low, high = sorted(rng.choice(256, 2, replace=False))
        soft = gaussian_filter(mask * rng.random() + rng.random(shape), rng.choice([0, 0.6]))
        saliency = np.interp(soft, (soft.min(), soft.max()), (low, high)).round().astype(np.uint8)
        pairs.append((saliency, mask.astype(np.uint8) * 255))
    empty, noise = np.zeros((20, 30), np.uint8), rng.integers(0, 256, (20, 30), dtype=np.uint8)
    half = np.where(np.arange(30) < 11, 255, empty).astype(np.uint8)
    pairs += [(noise, empty), (empty, empty), (noise, empty + 255), (empty, half), (empty + 255, half)]

    def meets_a_defect_of_s(mask):
        """The peer rounds a centroid's halves to even, and fails if the centroid is on the last row or column."""
        if not mask.any():
            return False
        centroid = np.argwhere(mask).mean(axis=0)
        return (centroid % 1 == 0.5).any() or (centroid.round() + 1 == mask.shape).any()

    assert sum(meets_a_defect_of_s(mask) for _, mask in pairs) < 60
    assert_agreement(pairs, tmp_path, skip_s=meets_a_defect_of_s)
