"""The fixed numbers come from running mmagic 0a560bb, P3M 9f9390f and RVM 53d74c6."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage
from support import save

import salmark

TRUTH = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0],
        [0, 40, 120, 200, 90, 0, 0],
        [0, 110, 255, 255, 180, 30, 0],
        [0, 153, 255, 255, 220, 60, 140],
        [0, 20, 130, 240, 100, 0, 170],
        [5, 0, 0, 0, 0, 0, 0],
    ],
    np.uint8,
)
MAP = np.array(
    [
        [8, 8, 8, 8, 8, 8, 30],
        [8, 70, 100, 230, 50, 8, 8],
        [8, 140, 240, 210, 190, 12, 8],
        [8, 160, 240, 240, 150, 20, 200],
        [8, 8, 90, 220, 160, 35, 120],
        [8, 8, 8, 8, 8, 8, 8],
    ],
    np.uint8,
)
TRIMAP = np.zeros_like(TRUTH)
TRIMAP[1:5, 1:], TRIMAP[2:4, 2:4] = 128, 255
WHOLE = {"sad": 0.003321569, "mse": 0.01082624, "mad": 0.07908497, "grad": 0.0004067812, "conn": 0.002566667}
CLAMPED = {"sad": 0.002356863, "mse": 0.01919185, "mad": 0.1178431, "grad": 0.0001356728, "conn": 0.002366667}
RVM = WHOLE | {"mse": 10.82624, "mad": 79.08497}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"trimap": TRIMAP}, CLAMPED),
        ({}, WHOLE),
        ({"trimap": np.full_like(TRIMAP, 128)}, WHOLE),
        ({"protocol": "p3m"}, WHOLE | {"grad": 0.001049085}),
        ({"protocol": "p3m", "trimap": TRIMAP}, CLAMPED | {"grad": 0.001049085, "conn": 0.002566667}),
        ({"protocol": "rvm"}, RVM),
        ({"protocol": "rvm", "trimap": TRIMAP}, RVM),
    ],
)
def test_the_sources_scores(options, expected):
    assert salmark.score(MAP, matte=TRUTH, **options) == pytest.approx(expected, rel=1e-6)


def test_only_unscaled_grad_sees_a_faint_matte():
    """A gradient of half the size leaves a quarter of a blank map's error."""
    assert salmark.score(TRUTH / 510, matte=TRUTH)["grad"] == pytest.approx(0, abs=1e-12)
    assert salmark.score(TRUTH / 510, matte=TRUTH, gradient="unscaled")["grad"] == pytest.approx(0.08149404 / 4)


@pytest.mark.parametrize(("protocol", "grad"), [("standard", 0.08149404), ("p3m", 0.05682775)])
def test_a_blank_map_has_no_perfect_conn_as_it_has_in_p3m(protocol, grad):
    expected = {"sad": 0.01187451, "mse": 0.2117991, "mad": 0.2827264, "grad": grad, "conn": 0.01165882}
    assert salmark.score(MAP * 0, matte=TRUTH, protocol=protocol) == pytest.approx(expected, rel=1e-6)


def test_the_sixth_cut_and_ties():
    truth, saliency = np.array([[180, 180, 0]], np.uint8), np.array([[153, 153, 0]], np.uint8)
    assert salmark.score(saliency, matte=truth)["conn"] == pytest.approx(0.0004117647, rel=1e-6)
    assert salmark.score(saliency, matte=truth, protocol="rvm")["conn"] == 0
    saliency = np.array([[0, 0, 0, 230], [130, 0, 0, 230], [130, 0, 0, 0]], np.uint8)
    truth = (saliency > 0) * np.uint8(255)
    assert salmark.score(saliency, matte=truth)["conn"] == pytest.approx(0.0009803922, rel=1e-6)
    assert salmark.score(saliency.T, matte=truth.T)["conn"] == pytest.approx(0.001196078, rel=1e-6)


def plain_grad(p, g, unknown):
    offsets = np.arange(-4, 5)
    bell = np.exp(-(offsets**2) / (2 * 1.4**2))
    kernel = np.outer(bell, offsets * bell)
    kernel /= np.linalg.norm(kernel)
    p, g = ((plane - plane.min()) / np.ptp(plane) for plane in (p, g))
    p, g = (np.hypot(*(ndimage.convolve(plane, k, mode="nearest") for k in (kernel, kernel.T))) for plane in (p, g))
    return ((p - g)[unknown] ** 2).sum() / 1000


def plain_conn(p, g, unknown):
    level = np.full(p.shape, np.nan)
    cuts = np.arange(0, 1.1, 0.1)
    for below, cut in pairwise(cuts):
        labels, count = ndimage.label((p >= cut) & (g >= cut))
        largest = 1 + np.bincount(labels.ravel())[1:].argmax() if count else -1
        level[np.isnan(level) & (labels != largest)] = below
    level[np.isnan(level)] = 1
    p, g = ((plane - level) * (plane - level >= 0.15) for plane in (p, g))
    return abs(p - g)[unknown].sum() / 1000


@pytest.mark.parametrize("white", [255, 65535])
def test_random_mattes_against_the_plain_definitions(rng, white):
    for _ in range(40):
        shape = rng.integers(3, 40, 2)
        base = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0, 2))
        p, g = (np.rint((base / base.std() + 0.5 + rng.normal(0, 0.2, shape)).clip(0, 1) * white) for _ in "pg")
        trimap = np.where(rng.uniform(size=shape) < rng.uniform(0.05, 1), 128, (g > white / 2) * 255).astype(np.uint8)
        trimap.flat[rng.integers(trimap.size)] = 128
        kind = np.min_scalar_type(white)
        found = salmark.score(p.astype(kind), matte=g.astype(kind), trimap=trimap)
        p, g, unknown = np.where(trimap == 128, p / white, trimap / 255), g / white, trimap == 128
        assert found["mse"] == pytest.approx(((p - g) ** 2).sum() / unknown.sum(), rel=1e-6)
        assert found["grad"] == pytest.approx(plain_grad(p, g, unknown), rel=1e-4, abs=1e-10)
        assert found["conn"] == pytest.approx(plain_conn(p, g, unknown), rel=1e-6, abs=1e-9)
        assert not any(salmark.score(g, matte=g).values())


@pytest.mark.parametrize(
    "stored",
    [
        lambda plane: plane / 255,
        lambda plane: np.float32(plane / 255),
        lambda plane: np.float32(plane),
        lambda plane: plane.astype(np.uint16) * 257,
        lambda plane: np.dstack([plane] * 3),
    ],
)
def test_every_way_to_store_the_levels_gives_one_result(stored):
    expected = salmark.score(MAP, matte=TRUTH, trimap=TRIMAP)
    assert salmark.score(stored(MAP), matte=stored(TRUTH), trimap=stored(TRIMAP)) == expected


def test_cut_outs_and_other_greys(rng):
    colours = rng.integers(0, 256, (*MAP.shape, 3), np.uint8)
    trimap = np.where(TRIMAP == 128, 102, TRIMAP).astype(np.uint8)
    found = salmark.score(np.dstack([colours, MAP]), matte=np.dstack([colours, TRUTH]), trimap=trimap)
    assert found == pytest.approx(CLAMPED, rel=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trimap": TRUTH}, "may be a matte"),
        ({"trimap": TRIMAP // 127}, "programs differ"),
        ({"trimap": TRIMAP[1:]}, "is 7×5, but its matte is 7×6"),
        ({"trimap": np.where(TRIMAP == 128, 128, ~TRIMAP)}, "contradicts its matte"),
        ({"matte": None, "trimap": TRIMAP}, "Pass matte= too"),
        ({"matte": np.dstack([TRUTH, TRUTH * 0, TRUTH * 0])}, "in colour"),
        ({"matte": TRUTH // 100}, "small labels"),
        ({"matte": TRUTH * np.nan}, "no opacity"),
        ({"measures": "dtssd"}, "needs clips"),
        ({"measures": "max_f"}, "needs masks"),
        ({"scaling": "max"}, "Leave it out"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(salmark.SalmarkError, match=cause):
        salmark.score(MAP, **{"matte": TRUTH, **options})


def test_a_map_of_unknown_scale_is_not_stretched():
    with pytest.raises(salmark.SalmarkError, match="never stretched"):
        salmark.score(MAP / 7, matte=TRUTH)


@pytest.mark.parametrize(
    ("protocol", "has_trimaps", "expected"),
    [
        ("standard", True, {"sad": 12.71829, "mse": 0.2621323, "grad": 44.27839, "conn": 12.85871}),
        ("p3m", False, {"sad": 13.88395, "mse": 0.02674874, "mad": 0.03491939, "grad": 46.85730, "conn": 13.82546}),
        ("rvm", False, {"mse": 26.74874, "mad": 34.91939, "grad": 44.68884, "conn": 13.82436}),
    ],
)
def test_a_real_matte(data, protocol, has_trimaps, expected):
    folder = data / "mattes"
    trimaps = folder / "trimaps" if has_trimaps else None
    results = salmark.evaluate(
        folder / "predicted", mattes=folder / "truth", trimaps=trimaps, protocol=protocol, missing="common"
    )
    assert {name: results.value(name) for name in expected} == pytest.approx(expected, rel=1e-6)


def test_dtssd_is_rvm_s_and_the_first_frame_counts_as_0(tmp_path):
    clips = {"down": (np.roll(MAP, 1, 0), np.roll(TRUTH, 1, 0)), "right": (MAP, np.roll(TRUTH, 1, 1))}
    for clip, second in clips.items():
        for frame, (saliency, truth) in enumerate([(MAP, TRUTH), second]):
            save(tmp_path / "ours" / clip / f"{frame}.png", saliency)
            save(tmp_path / "alpha" / clip / f"{frame}.png", truth)
    results = salmark.evaluate(tmp_path / "ours", mattes=tmp_path / "alpha" / "{clip}", protocol="rvm")
    assert results.per_image()["dtssd"].to_list() == pytest.approx([0, 16.10528, 0, 32.89034], rel=1e-6)
