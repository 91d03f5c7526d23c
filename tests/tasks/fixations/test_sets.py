"""Data sets of fixations. Expected values are plain NumPy and SciPy."""

import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from scipy.integrate import trapezoid
from support import save, write_video

import salmark
from salmark.tasks.fixations.crowd import Crowd, Points

SHAPES = {"a": (40, 60), "b": (40, 60), "c": (50, 35), "d": (64, 64)}


@pytest.fixture
def study(tmp_path, rng):
    """Maps and, for three observers of eight fixations each, points."""
    maps, points, lines = {}, {}, ["image,observer,x,y"]
    for name, shape in SHAPES.items():
        maps[name] = (255 * ndimage.gaussian_filter(rng.random(shape), 1)).astype(np.uint8)
        points[name] = (rng.beta(3, 3, (24, 2)) * shape[::-1]).round(2)
        save(tmp_path / "model" / f"{name}.png", maps[name])
        save(tmp_path / "photos" / f"{name}.jpg", np.dstack([maps[name]] * 3))
        lines += [f"{name}.jpg,{index // 8},{x},{y}" for index, (x, y) in enumerate(points[name])]
    (tmp_path / "gaze.csv").write_text("\n".join(lines))
    return maps, points


def run(tmp_path, **options):
    defaults = {"fixations": tmp_path / "gaze.csv", "images": tmp_path / "photos", "sigma": 3}
    return salmark.evaluate(tmp_path / "model", **defaults | options)


def at(plane, points):
    return plane[points[:, 1].astype(int), points[:, 0].astype(int)]


def density_of(points, shape, sigma):
    counts = np.zeros(shape)
    np.add.at(counts, (points[:, 1].astype(int), points[:, 0].astype(int)), 1)
    return ndimage.gaussian_filter(counts, sigma)


def scaled_others(points, name):
    return np.concatenate(
        [points[other] * np.divide(SHAPES[name], SHAPES[other])[::-1] for other in SHAPES if other != name]
    )


def test_shuffled_auc_scales_the_other_images_points(study, tmp_path):
    maps, points = study
    expected = [
        stats.mannwhitneyu(at(maps[name], points[name]), at(maps[name], scaled_others(points, name))).statistic
        / 24
        / 72
        for name in SHAPES
    ]
    assert run(tmp_path).per_image()["shuffled_auc"].to_list() == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(3, 5), (90, 70)])
@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize("shapes", [[(40, 60), (9, 9), (50, 35)], [(1, 70_000)]])
def test_a_pool_counts_each_point_on_its_pixel_and_never_outgrows_the_image(rng, shapes, shape, distinct):
    images = [Points(rng.integers(0, own[1], 99), rng.integers(0, own[0], 99), own) for own in shapes]
    expected = np.zeros(shape, int)
    for x, y, (height, width) in images:
        np.add.at(expected, ((y * (shape[0] / height)).astype(int), (x * (shape[1] / width)).astype(int)), 1)
    pixels, counts = Crowd(images).pool(shape, distinct=distinct)
    np.testing.assert_array_equal(np.bincount(pixels, counts, expected.size), expected.ravel())
    assert len(pixels) <= expected.size
    assert not distinct or (np.diff(pixels) > 0).all()


def test_information_gain_is_over_the_other_images_center_bias(study, tmp_path):
    maps, points = study
    expected = []
    for name, shape in SHAPES.items():
        bias = density_of(scaled_others(points, name), shape, 0.2 * np.array(shape))
        ours, theirs = (0.999 * plane / plane.sum() + 0.001 / plane.size for plane in (maps[name], bias))
        expected.append(np.log2(at(ours, points[name]) / at(theirs, points[name])).mean())
    assert run(tmp_path, center_bandwidth=0.2).per_image()["info_gain"].to_list() == pytest.approx(expected, abs=0.01)


def test_reference_rows(study, tmp_path):
    _, points = study
    observer = np.arange(24) // 8
    expected = [
        at(stats.zscore(density_of(points[name][observer != one], shape, 3), axis=None), points[name][observer == one])
        for name, shape in SHAPES.items()
        for one in range(3)
    ]
    results = run(tmp_path, references=True)
    assert results.value("nss", model="(human)") == pytest.approx(np.mean(expected), abs=1e-6)
    assert results.value("info_gain", model="(center bias)") == pytest.approx(0, abs=1e-9)
    assert "cc" not in results.summary().filter(model="(human)")["measure"]


def test_the_roc_curve_encloses_the_auc(study, tmp_path):
    results = run(tmp_path)
    assert trapezoid(results.curves()["roc"], dx=1 / 255) == pytest.approx(results.value("auc"), abs=1e-3)


def test_saved_densities_give_the_same_scores(study, tmp_path):
    from_points = run(tmp_path, save_densities=tmp_path / "densities")
    alone = salmark.evaluate(tmp_path / "model", densities=tmp_path / "densities")
    together = run(tmp_path, densities=tmp_path / "densities", sigma=None, images=None)
    for measure in ("cc", "sim", "kl", "rmse"):
        assert alone.value(measure) == together.value(measure) == pytest.approx(from_points.value(measure), abs=1e-4)
    assert together.value("nss") == from_points.value("nss")
    run(tmp_path, save_densities=tmp_path / "densities")
    with pytest.raises(salmark.SalmarkError, match="will not replace"):
        run(tmp_path, save_densities=tmp_path / "model")
    with pytest.raises(salmark.SalmarkError, match="densities="):
        run(tmp_path, fixations=tmp_path / "densities")


def test_without_sigma_the_measures_of_points_remain(study, tmp_path):
    results = run(tmp_path, sigma=None)
    assert results.summary()["measure"].to_list() == [
        "auc",
        "auc_judd",
        "auc_borji",
        "shuffled_auc",
        "nss",
        "info_gain",
    ]
    assert "--sigma" in results.notes[0]


def test_dropped_points_and_images_are_counted(study, tmp_path):
    save(tmp_path / "model/e.png", np.zeros((9, 9), np.uint8))
    with open(tmp_path / "gaze.csv", "a") as file:
        file.write("\ne.jpg,0,-30,2\na.jpg,0,60,2")
    results = run(tmp_path, images=None, size="maps")
    assert results._run.datasets[0].images == list(SHAPES)
    assert "Dropped 2 fixations" in " ".join(results.notes)
    assert "Left out 1 image without fixations: e." in results.notes


def test_an_unknown_size_is_an_error(study, tmp_path):
    with pytest.raises(salmark.SalmarkError, match='images=DIR, size=WxH, or size="maps"'):
        run(tmp_path, images=None)


def test_video_of_point_images(tmp_path, rng):
    expected = {}
    for clip, length in (("x", 2), ("y", 5)):
        for frame in range(length):
            saliency, fixated = rng.integers(0, 256, (30, 40), dtype=np.uint8), rng.random((30, 40)) < 0.01
            save(tmp_path / "model" / clip / f"{frame}.png", saliency)
            save(tmp_path / "truth" / clip / "fixation" / f"{frame}.png", fixated)
            expected.setdefault(clip, []).append(stats.zscore(saliency, axis=None)[fixated].mean())
    results = salmark.evaluate(tmp_path / "model/{clip}", fixations=tmp_path / "truth/{clip}/fixation", sigma=2)
    assert results.value("nss") == pytest.approx(np.mean([np.mean(frames) for frames in expected.values()]))
    assert results.summary()["n"].unique().to_list() == [2]


@pytest.mark.parametrize("protocol", ["standard", "mit"])
def test_the_other_images_of_a_frame_are_the_other_clips(tmp_path, rng, protocol):
    """A frame must score as it does when scored alone, with the other clips' points passed by hand."""
    maps, truth = write_video(tmp_path, rng)
    write_video(tmp_path, rng, clips="w", shape=(45, 50))
    frames = {
        path.relative_to(tmp_path / "points").with_suffix("").as_posix(): np.array(Image.open(path))
        for path in sorted(tmp_path.glob("points/*/*"))
    }
    found = salmark.evaluate(maps, fixations=truth, protocol=protocol, measures="shuffled_auc,info_gain").per_image()
    for name, lit in frames.items():
        saliency = np.array(Image.open(tmp_path / "maps" / f"{name}.png"))
        others = np.concatenate(
            [
                np.argwhere(other)[:, ::-1] * np.divide(lit.shape, other.shape)[::-1]
                for key, other in frames.items()
                if key[0] != name[0]
            ]
        )
        alone = salmark.score(saliency, fixations=np.argwhere(lit)[:, ::-1], other_fixations=others, protocol=protocol)
        row = found.filter(image=name).row(0, named=True)
        assert row["shuffled_auc"] == pytest.approx(alone["shuffled_auc"])
        assert row["info_gain"] == pytest.approx(alone["info_gain"], abs=0.15)
        if protocol == "standard":
            ranks = stats.mannwhitneyu(saliency[lit], at(saliency, others)).statistic
            assert row["shuffled_auc"] == pytest.approx(ranks / lit.sum() / len(others))


def test_a_frames_center_bias_does_not_move_with_its_own_clip(tmp_path, rng):
    maps, truth = write_video(tmp_path, rng)
    before = salmark.evaluate(maps, fixations=truth, references=True).per_image()
    save(tmp_path / "points/x/1.png", np.eye(30, 40, dtype=bool))
    after = salmark.evaluate(maps, fixations=truth, references=True).per_image()
    assert after.filter(image="x/0").equals(before.filter(image="x/0"))
    assert not after.filter(image="y/0").equals(before.filter(image="y/0"))


def test_one_clip_has_no_others(tmp_path, rng):
    maps, truth = write_video(tmp_path, rng, clips="x")
    results = salmark.evaluate(maps, fixations=truth)
    assert np.isnan([results.value("shuffled_auc"), results.value("info_gain")]).all()
    assert "need other clips" in " ".join(results.notes)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        *(
            ({"mask": np.eye(9), name: value}, name)
            for name, value in {
                "sigma": 3,
                "pixels_per_degree": 30,
                "size": (9, 9),
                "other_fixations": [(1, 1)],
                "baseline": np.eye(9),
                "drop_first": True,
            }.items()
        ),
        ({"density": np.ones((9, 9)), "sigma": 3}, "sigma"),
        ({"density": np.ones((9, 9)), "baseline": np.eye(9)}, "baseline"),
        ({"density": np.ones((9, 9)), "fixations": [(1, 1)], "sigma": 3}, "sigma"),
        ({"fixations": [(1, 1), (2, 2)], "drop_first": True}, "drop_first"),
    ],
)
def test_score_refuses_an_option_that_does_not_apply(options, name):
    with pytest.raises(salmark.SalmarkError, match=name):
        salmark.score(np.eye(9), **options)


def test_a_size_given_height_first_is_an_error(study, tmp_path):
    with pytest.raises(salmark.SalmarkError, match="Give the width first"):
        run(tmp_path, size=SHAPES["a"])


def test_a_missing_extra_names_its_install_command_and_blames_no_file(study, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    with pytest.raises(salmark.SalmarkError, match=r'^The measure emd needs .* pip install "POT"$'):
        run(tmp_path, measures="emd", workers=1)


def test_one_image_has_no_others_to_shuffle(study, tmp_path):
    results = salmark.evaluate(tmp_path / "model/a.png", fixations=tmp_path / "gaze.csv", size="maps", missing="common")
    assert np.isnan([results.value("shuffled_auc"), results.value("info_gain")]).all()
    assert "need other images" in " ".join(results.notes)


def test_a_sigma_in_degrees_is_not_taken_for_pixels(study, tmp_path):
    large = {"images": None, "size": "400x300", "measures": "cc"}
    (tmp_path / "gaze.csv").write_text("image,x,y\na,20,30\na,390,280\nb,200,150\nc,100,250\nd,300,20")
    with pytest.raises(salmark.SalmarkError, match="If it is in degrees, pass pixels_per_degree"):
        run(tmp_path, sigma=1, **large)
    with pytest.warns(UserWarning, match="sigma=1 is in pixels"):
        salmark.score(np.eye(400), fixations=[(20, 30)], sigma=1)
    assert run(tmp_path, sigma=1, pixels_per_degree=12, **large).value("cc") == run(tmp_path, sigma=12, **large).value(
        "cc"
    )
    assert "sigma:1|" in run(tmp_path, sigma=1, as_given=True, **large).signature
