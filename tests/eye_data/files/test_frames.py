"""Origins, swapped axes and sizes. The right result is that of the same points in a clean file."""

import json

import numpy as np
import pytest
from scipy import ndimage
from scipy.io import savemat
from support import save

import salmark
from salmark.eye_data.files import read_fixations


def table(points):
    return "image,x,y\n" + "".join(f"{name},{x},{y}\n" for name, rows in points.items() for x, y in rows.tolist())


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize("size", [(800, 600), (81, 61)])
@pytest.mark.parametrize("screen", [None, (1001, 701)])
def test_every_origin_gives_the_pixels_of_the_clean_table(write, read, rng, is_whole, size, screen):
    width, height = screen or size
    points = (rng.random((50, 2)) * size + np.subtract((width, height), size) / 2).round(2)
    x, y = np.floor(points).T if is_whole else points.T
    middle = (width // 2, height // 2) if is_whole else (width / 2, height / 2)

    def pixels(x, y, **options):
        path = write(table({"a": np.c_[x, y].round(2)}))
        return np.floor(read(path, size, screen=screen, **options)[0]["a"]).tolist()

    clean, upward = pixels(x, y), height - is_whole - y
    assert pixels(x, upward, origin="bottom-left") == clean != pixels(x, upward)
    assert pixels(y, x, swap_xy=True) == clean
    assert pixels(upward + 1, x + 1, swap_xy=True, one_based=True, origin="bottom-left") == clean
    if not (is_whole and screen):
        assert pixels(x - middle[0], middle[1] - y, origin="centre") == clean


def test_point_images_and_json_take_both_options(write, read, tmp_path):
    lit = np.zeros((30, 40), np.uint8)
    lit[5, 33] = 255
    assert read(save(tmp_path / "a.png", lit[::-1]), origin="bottom-left")[0] == {"a": [(33, 5)]}
    assert read(save(tmp_path / "a.png", lit.T), swap_xy=True)[0] == {"a": [(33, 5)]}
    path = write(json.dumps([{"name": "a", "subject": 1, "X": [24], "Y": [33]}]), "a.json")
    assert read(path, (40, 30), swap_xy=True, origin="bottom-left")[0] == {"a": [(33, 5)]}


@pytest.mark.parametrize(
    ("name", "x", "sigma"), [("000000001234.jpg", 840, 30), ("1001.jpg", 840, None), ("000000001234.jpg", 256, None)]
)
def test_only_coco_freeview_itself_has_its_blur(write, name, x, sigma):
    path = write(json.dumps([{"name": name, "subject": 1, "X": [x], "Y": [200]}]), "a.json")
    assert read_fixations(path).sigma == sigma


@pytest.mark.parametrize("size", ["maps", None])
def test_a_known_blur_is_scaled_with_the_fixations(tmp_path, rng, size):
    (tmp_path / "points").mkdir()
    for name in "ab":
        savemat(tmp_path / "points" / f"{name}.mat", {"fixLocs": rng.random((216, 384)) < 0.0003})
        save(tmp_path / "model" / f"{name}.png", rng.integers(256, size=(54, 96), dtype=np.uint8))
    options = {"fixations": tmp_path / "points", "size": size, "images": None if size else tmp_path / "model"}
    usual, stated = (salmark.evaluate(tmp_path / "model", sigma=s, measures="kl", **options) for s in (None, 40 / 4))
    assert usual.per_image().equals(stated.per_image())


@pytest.mark.parametrize("zoom", [1, 1.28, 0.8])
def test_densities_tell_the_size_only_if_they_fit_the_fixations(write, tmp_path, rng, zoom):
    points = {name: rng.beta(4, 4, (20, 2)) * (200, 150) for name in "abc"}
    for name, rows in points.items():
        counts = np.histogram2d(*rows.T[::-1], (round(150 * zoom), round(200 * zoom)), [(0, 150), (0, 200)])[0]
        density = ndimage.gaussian_filter(counts, 6 * zoom)
        for folder in ("densities", "model"):
            save(tmp_path / folder / f"{name}.npy", (density / density.max()) ** (1 + (folder == "model")))
    options = {"fixations": write(table(points)), "measures": ["nss", "cc"]}
    expected = salmark.evaluate(tmp_path / "model", size="200x150", sigma=6, **options).per_image()
    options["densities"] = tmp_path / "densities"
    if zoom != 1:
        with pytest.raises(salmark.SalmarkError, match=r"fit the densities only when they are scaled.*size="):
            salmark.evaluate(tmp_path / "model", **options)
    found = salmark.evaluate(tmp_path / "model", size=None if zoom == 1 else "200x150", **options).per_image()
    assert found["nss"].to_list() == expected["nss"].to_list()
    assert found["cc"].to_list() == pytest.approx(expected["cc"].to_list(), abs=0.02)
