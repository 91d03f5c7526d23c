import os
import threading

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from support import salmark_command, save

import salmark
from salmark import SalmarkError


@pytest.fixture
def photos(tmp_path, rng):
    for name in ("a", "b", "猫/c", "猫/d"):
        save(tmp_path / "照片" / f"{name}.png", rng.integers(0, 256, (30, 40, 3), np.uint8))
    return tmp_path / "照片"


def channel(index, fails_on=None):
    def model(rgb):
        if fails_on is not None and (rgb == fails_on).all():
            raise RuntimeError("out of memory")
        return rgb[..., index]

    return {"ours": model}


def pixels(path):
    return np.array(Image.open(path))


@pytest.mark.lowest
def test_the_command_writes_what_the_function_returns_and_resumes(photos, tmp_path):
    (tmp_path / "mine.py").write_text("print('loading')\ndef green(rgb):\n    return rgb[..., 1]\n")
    arguments = ("predict", "sr", "g=mine:green", "--images", photos.name, "--out", "maps")
    assert "Wrote 8 maps in maps.\n" in salmark_command(*arguments, "--workers", 2, cwd=tmp_path).stdout
    assert (pixels(tmp_path / "maps/g/猫/c.png") == pixels(photos / "猫/c.png")[..., 1]).all()
    assert abs(pixels(tmp_path / "maps/sr/a.png") - 255 * salmark.predict("sr", photos / "a.png")).max() <= 0.5001
    (tmp_path / "maps/g/b.png").unlink()
    again = salmark_command(*arguments, cwd=tmp_path)
    assert again.stdout == "Wrote 1 map in maps. Kept 7 from an earlier run.\n"
    assert "g is loaded only once" in again.stderr


def test_one_photo_may_be_an_array_an_image_or_a_path(photos):
    saliency = salmark.predict("ft", photos / "a.png")
    assert (saliency.shape, saliency.dtype) == ((30, 40), np.float32)
    for photo in (pixels(photos / "a.png"), pixels(photos / "a.png") / 255, Image.open(photos / "a.png")):
        assert (salmark.predict("ft", photo) == saliency).all()
    with pytest.raises(SalmarkError, match="Pass it as images="):
        salmark.predict("ft", photos)


def test_awkward_photos_give_maps_of_their_upright_size(tmp_path, rng):
    photo = Image.fromarray(rng.integers(0, 256, (20, 30, 3), np.uint8))
    turned = Image.Exif()
    turned[0x0112] = 6
    for mode, suffix in (("L", "png"), ("RGBA", "png"), ("CMYK", "jpg")):
        photo.convert(mode).save(tmp_path / f"{mode}.{suffix}")
    photo.save(tmp_path / "turned.jpg", exif=turned)
    Image.new("RGB", (8, 8)).save(tmp_path / "flat.png")
    folder = salmark.predict("sr", images=tmp_path, out=tmp_path / "maps")["sr"]
    shapes = {path.stem: pixels(path).shape for path in folder.iterdir()}
    assert shapes == {"L": (20, 30), "RGBA": (20, 30), "CMYK": (20, 30), "turned": (30, 20), "flat": (8, 8)}


def test_a_changed_photo_or_a_cut_map_is_predicted_again(photos, tmp_path):
    folder = salmark.predict(channel(0), images=photos, out=tmp_path)["ours"]
    times = (photos / "a.png").stat()
    save(photos / "a.png", 255 - pixels(photos / "a.png"))
    os.utime(photos / "a.png", ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "b.png").write_bytes((folder / "b.png").read_bytes()[:-40])
    again = salmark.predict(channel(0), images=photos, out=tmp_path)
    assert (again.made, again.kept) == (2, 2)
    assert (pixels(folder / "a.png") == pixels(photos / "a.png")[..., 0]).all()


def test_a_failing_model_is_named_and_leaves_no_mixture(photos, tmp_path):
    folder = salmark.predict(channel(0), images=photos, out=tmp_path)["ours"]
    with pytest.raises(SalmarkError, match=r"a\.png: Model 'ours': It raised RuntimeError: out of memory"):
        salmark.predict(channel(1, pixels(photos / "a.png")), images=photos, out=tmp_path)
    assert len(list(folder.rglob("*.png"))) == 4
    with pytest.raises(SalmarkError, match=r"c\.png: Model 'ours'"):
        salmark.predict(channel(1, pixels(photos / "猫/c.png")), images=photos, out=tmp_path)
    assert sorted(path.name for path in folder.rglob("*.png")) == ["a.png", "b.png"]
    assert (pixels(folder / "b.png") == pixels(photos / "b.png")[..., 1]).all()
    with pytest.raises(SalmarkError, match="maps of other photos that another model"):
        salmark.predict(channel(2), images=photos / "猫", out=tmp_path)


def test_foreign_and_edited_files_are_never_replaced(photos, tmp_path):
    before = (photos / "a.png").read_bytes()
    with pytest.raises(SalmarkError, match="did not write"):
        salmark.predict({photos.name: "sr"}, images=photos, out=tmp_path)
    assert (photos / "a.png").read_bytes() == before
    edited = salmark.predict("sr", images=photos, out=tmp_path)["sr"] / "a.png"
    text = PngImagePlugin.PngInfo()
    text.add_text("Software", Image.open(edited).info["Software"])
    save(edited, pixels(edited) // 2, pnginfo=text)
    with pytest.raises(SalmarkError, match="changed since"):
        salmark.predict("sr", images=photos, out=tmp_path)


def test_maps_inside_the_photo_folder_are_not_photos(photos):
    salmark.predict("sr", images=photos, out=photos / "maps")
    again = salmark.predict(["sr", "ft"], images=photos, out=photos / "maps")
    assert (again.made, again.kept, len(list(photos.rglob("*.png")))) == (4, 4, 12)
    assert "Passed over 4 maps" in again.notes[0]


def test_every_bad_photo_is_named_and_the_others_are_finished(photos, tmp_path):
    for name in ("a", "猫/d"):
        (photos / f"{name}.png").write_bytes(b"")
    with pytest.raises(SalmarkError, match=r"(?s)a\.png.*d\.png"):
        salmark.predict("sr", images=photos, out=tmp_path)
    assert sorted(path.stem for path in (tmp_path / "sr").rglob("*.png")) == ["b", "c"]


def test_bad_models_are_refused_and_faded_maps_are_noted(photos, tmp_path):
    lock = threading.Lock()
    with pytest.raises(SalmarkError, match="Two models are called SR"):
        salmark.predict(["sr", "SR=ft"], images=photos, out=tmp_path)
    with pytest.raises(SalmarkError, match="cannot be sent to other processes"):
        salmark.predict(lambda rgb: lock, images=photos, out=tmp_path, workers=2)
    faint = salmark.predict(lambda rgb: rgb[..., 0] / 1e6, images=photos, out=tmp_path)
    assert "8 bits leave 4 maps flat" in faint.notes[-1]


def test_models_lists_the_built_ins_and_shows_a_card():
    lines = salmark_command("models").stdout.splitlines()
    assert {"it", "gbvs", "aim", "sr", "pqft", "ft", "msss", "hc", "rc", "sf"} < {line[:6].strip() for line in lines}
    assert "Hou and Zhang (2007)" in salmark_command("models", "sr").stdout
