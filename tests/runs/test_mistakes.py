"""Each mistake is made on purpose in sound files. The right scores are those from before it was made."""

import re
import shutil

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import ndimage
from support import noisy, save, write_dataset

import salmark
from salmark import SalmarkError

SIDE, IMAGES = 40, 10
CHANGES = {"inverted": np.invert, "upside-down": np.flipud, "transposed": np.transpose}


def scores(maps="ours", **options):
    truth = {"size": (SIDE, SIDE), "measures": "nss"} if "fixations" in options else {"masks": "gt", "measures": "mae"}
    return salmark.evaluate(maps, **truth | options).per_image()[truth["measures"]].to_list()


def write_gaze(path, points):
    path.write_text("image,x,y\n" + "".join(f"i{image}x,{x},{y}\n" for image, x, y in points))
    return path


@pytest.fixture
def gaze(tmp_path, rng, monkeypatch):
    """Writes masks of a square that lies anywhere, and good maps. Returns fixations on the squares."""
    monkeypatch.chdir(tmp_path)
    points = []
    for image in range(IMAGES):
        mask, (top, left) = np.zeros((SIDE, SIDE), bool), rng.choice([1, 10, 20, 29], 2, replace=False)
        mask[top : top + 10, left : left + 10] = True
        save(tmp_path / "gt" / f"i{image}x.png", mask)
        save(tmp_path / "ours" / f"i{image}x.png", noisy(rng, mask))
        points += [(image, left + x + 0.5, top + y + 0.5) for x, y in rng.integers(0, 10, (12, 2))]
    return points


def change_all(folder, change):
    for path in folder.iterdir():
        save(path, change(np.array(Image.open(path))))


@pytest.mark.parametrize("mistake", CHANGES)
@pytest.mark.parametrize(("folder", "owner"), [("ours", "ours"), ("gt", "truth")])
def test_a_mistake_stops_the_run_and_its_hint_undoes_it(tmp_path, gaze, mistake, folder, owner):
    expected = scores()
    change_all(tmp_path / folder, CHANGES[mistake])
    with pytest.raises(SalmarkError, match=f'correct="{owner}={mistake}".*as_given'):
        scores()
    assert scores(correct=f"{owner}={mistake}") == expected
    assert np.mean(scores(as_given=True)) > np.mean(expected)
    readings = salmark.evaluate("ours", masks="gt", correct={owner: mistake}).readings
    assert [row["source"] for row in readings if mistake in row["text"]] == [owner]


def test_a_sound_model_clears_the_truth(tmp_path, gaze):
    change_all(shutil.copytree(tmp_path / "ours", tmp_path / "theirs"), np.invert)
    with pytest.raises(SalmarkError, match="theirs=inverted") as raised:
        scores(["ours", "theirs"])
    assert "truth=" not in str(raised.value)


@pytest.mark.parametrize(
    ("change", "option"),
    [(lambda x, y: (x, SIDE - y), {"origin": "bottom-left"}), (lambda x, y: (y, x), {"swap_xy": True})],
)
def test_fixations_with_other_axes(tmp_path, gaze, change, option):
    expected = scores(fixations=write_gaze(tmp_path / "right.csv", gaze))
    table = write_gaze(tmp_path / "wrong.csv", [(image, *change(x, y)) for image, x, y in gaze])
    with pytest.raises(SalmarkError, match=f"{next(iter(option))}.*as_given"):
        scores(fixations=table)
    assert scores(fixations=table, **option) == expected
    assert np.mean(scores(fixations=table, as_given=True)) < 0.5


def test_the_truth_s_own_files_are_no_model_but_perfect_maps_are(tmp_path, gaze):
    shutil.copytree("gt", "maps/GT")
    shutil.make_archive("zipped/masks", "zip", "gt")
    for maps in ("gt", {"ours": "gt"}, "maps/*", "zipped/*"):
        with pytest.raises(SalmarkError, match=r"truth's own files.*as_given"):
            scores(maps)
        assert scores(maps, as_given=True) == [0] * IMAGES
    assert scores(shutil.copytree("gt", "perfect")) == [0] * IMAGES


@pytest.mark.parametrize(("first", "mistake"), [(0, "one-behind"), (2, "one-ahead")])
@pytest.mark.parametrize("name", ["{}", "{:05}", "frame_{:02}"])
@pytest.mark.parametrize("options", [{"trim_frames": 1}, {"missing": "common"}])
def test_frames_that_are_off_by_one(tmp_path, rng, first, mistake, name, options):
    frames = [(clip, frame) for clip in "xy" for frame in range(11)]
    maps, masks = write_dataset(tmp_path, rng, [f"{clip}/{name.format(frame + 1)}" for clip, frame in frames], ["a"])
    for clip, frame in frames:
        moved = tmp_path / "ours" / clip / f"{name.format(frame + first)}.png"
        moved.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(maps["a"] / clip / f"{name.format(frame + 1)}.png", moved)
    options, shifted = {"masks": masks / "{clip}", **options}, tmp_path / "ours/{clip}"
    with pytest.raises(SalmarkError, match=f"numbered from {first}.*from 1.*ours={mistake}.*as_given"):
        scores(shifted, **options)
    expected = scores(maps["a"] / "{clip}", **options)
    assert scores(shifted, correct=f"ours={mistake}", **options) == expected
    assert np.mean(scores(shifted, as_given=True, **options)) > np.mean(expected)


@pytest.mark.parametrize("blur", [0, 3, 12])
def test_random_maps_are_no_mistake(tmp_path, gaze, rng, blur):
    models = [f"random{index}" for index in range(8)]
    for model in models:
        for image in range(IMAGES):
            field = ndimage.gaussian_filter(rng.random((SIDE, SIDE)), blur)
            save(tmp_path / model / f"i{image}x.png", np.uint8(255 * (field - field.min()) / np.ptp(field)))
    table = write_gaze(tmp_path / "gaze.csv", gaze)
    assert len(scores(models)) == len(scores(models, fixations=table)) == len(models) * IMAGES


def test_a_correction_needs_a_known_owner_and_mistake(gaze):
    causes = {"inverted": "whose", "our=inverted": "'ours'", "ours=invert": "'inverted'", "truth=one-ahead": "keep"}
    for correct, cause in causes.items():
        with pytest.raises(SalmarkError, match=re.escape(cause)):
            scores(correct=correct)


def test_osie_with_other_axes(data, tmp_path):
    table, maps = pl.read_csv(data / "osie/fixations.csv"), data / "osie/maps/spectral"
    for option, changed in (
        ("origin=", table.with_columns(y=600 - pl.col("y"))),
        ("swap_xy=", table.with_columns(x="y", y="x")),
    ):
        changed.write_csv(tmp_path / "gaze.csv")
        with pytest.raises(SalmarkError, match=option):
            scores(maps, fixations=tmp_path / "gaze.csv", size=(800, 600))
