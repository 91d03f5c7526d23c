"""Each awkward layout must give the pairs of the clean one, or a message that names the cause."""

import os
import shutil
import unicodedata

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from processes import posix_only
from support import salmark_command, save, write_dataset

import salmark
from salmark import cli
from salmark.cli.app import app


def scores(maps, masks, **options):
    return salmark.evaluate(maps, masks=masks, **options).per_image()["mae"].to_list()


@pytest.fixture
def clean(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, ["1", "11", "a", "ba", "café 图 [2]"], ["model"])
    return maps["model"], masks, scores(maps, masks)


def rename(folder, new_name):
    for path in list(folder.iterdir()):
        target = folder / new_name(path.stem)
        target.parent.mkdir(exist_ok=True)
        path.rename(target)


@pytest.mark.parametrize(
    "new_name",
    [
        lambda name: f"{name.upper()}.PNG",
        lambda name: f"{name}.jpg",
        lambda name: f"{name}.jpg.png",
        lambda name: f"{name}_sal_fuse.png",
        lambda name: f"pred_{name}.png",
        lambda name: f"U2-{name}-7.png",
        lambda name: f"nested/{name}.png",
        lambda name: unicodedata.normalize("NFD", f"{name}.png"),
    ],
)
def test_names_of_maps(clean, new_name):
    maps, masks, expected = clean
    rename(maps, new_name)
    assert scores(maps, masks) == expected


@pytest.mark.parametrize(("mask_name", "map_name"), [("{}_mask", "{}"), ("GT_{}", "{}_sal"), ("{}_manual1", "{}")])
def test_names_of_masks(clean, mask_name, map_name):
    maps, masks, expected = clean
    rename(masks, f"{mask_name}.png".format)
    rename(maps, f"{map_name}.png".format)
    assert scores(maps, masks) == expected


def test_an_inferred_affix_is_reported(clean):
    maps, masks, _ = clean
    rename(maps, "{}_Sal.png".format)
    assert "{image}_Sal.png" in salmark.evaluate(maps, masks=masks).notes[0]


def test_1_never_takes_the_map_of_11(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, ["1"], ["model"])
    rename(maps["model"], "{}1.png".format)
    with pytest.raises(salmark.SalmarkError, match="lacks 1 of 1"):
        scores(maps, masks)


@pytest.mark.parametrize(("first", "second"), [("{}.png", "{}.bmp"), ("{}_fixMap.png", "{}_fixPts.png")])
def test_two_files_for_one_image_need_a_pattern(clean, first, second):
    maps, masks, expected = clean
    for path in list(maps.iterdir()):
        save(maps / second.format(path.stem), np.zeros((48, 64), np.uint8))
        path.rename(maps / first.format(path.stem))
    with pytest.raises(salmark.SalmarkError, match=r"pattern such as '.*\{image\}"):
        scores(maps, masks)
    assert scores(maps / first.format("{image}"), masks) == scores(maps / first.format("*"), masks) == expected


def test_photos_beside_masks(clean, rng):
    maps, masks, expected = clean
    for path in list(masks.iterdir()):
        save(path.with_suffix(".jpg"), rng.integers(0, 256, (48, 64, 3), dtype=np.uint8))
    assert scores(maps, masks, images=masks) == expected


def test_names_that_repeat_in_subfolders(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, ["x/1", "y/1"], ["model"])
    assert scores(maps, masks) == [scores(maps["model"] / part, masks / part)[0] for part in "xy"]
    shutil.rmtree(maps["model"] / "y")
    with pytest.raises(salmark.SalmarkError, match="y/1"):
        scores(maps, masks)


def test_missing_maps(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 5)
    for model, name in (("good", "001"), ("poor", "003"), ("poor", "004")):
        (maps[model] / f"{name}.png").unlink()
    with pytest.raises(salmark.SalmarkError, match=r"(?s)good lacks 1 of 5.*001.*poor lacks 2 of 5.*003, 004"):
        scores(maps, masks)
    assert salmark.evaluate(maps, masks=masks, missing="common").per_image()["image"].to_list() == ["000", "002"] * 2


def test_clutter_is_ignored_and_extra_maps_are_counted(clean):
    maps, masks, expected = clean
    for folder in (maps, masks, maps.parent):
        (folder / "__MACOSX").mkdir()
        for name in (".DS_Store", "Thumbs.db", "._a.png", "README.md", "__MACOSX/a.png"):
            (folder / name).write_bytes(b"\0\5\26\7")
    shutil.copy(maps / "a.png", maps / "extra.png")
    for given in (maps, maps.parent / "{model}", list(maps.parent.glob("[!.]*"))):
        results = salmark.evaluate(given, masks=masks)
        assert results.per_image()["mae"].to_list() == expected
        assert "Ignored 1 file" in results.notes[-1]


def test_model_names(clean, tmp_path):
    maps, masks, _ = clean
    folders = [shutil.copytree(maps, tmp_path / name) for name in ("ours/pred", "theirs/pred", "lr=0.1")]
    results = salmark.evaluate([*map(str, folders), f"=1+1={maps}", f"named={folders[2]}"], masks=masks)
    assert results.models == ["ours/pred", "theirs/pred", "lr=0.1", "=1+1", "named"]
    with pytest.raises(salmark.SalmarkError, match="Two models are called model"):
        scores([maps, maps], masks)


def test_every_bad_file_is_named(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 12)
    empty = [masks / "000.png", maps["good"] / "000.png", *sorted(maps["poor"].iterdir())[3:]]
    cut = [masks / "005.png", maps["good"] / "011.png"]
    for path in empty + cut:
        path.write_bytes(path.read_bytes()[:-40] if path in cut else b"")
    finished = salmark_command("evaluate", *maps.values(), "--masks", masks, status=2)
    assert finished.stdout == ""
    assert {line.strip() for line in finished.stderr.splitlines()[1:]} == set(map(str, empty + cut))


def test_other_sizes_are_resized_and_reported(clean):
    maps, masks, expected = clean
    for name, size in (("1", (128, 96)), ("a", (48, 64)), ("ba", (32, 32))):
        Image.open(maps / f"{name}.png").resize(size, Image.Resampling.NEAREST).save(maps / f"{name}.png")
    results = salmark.evaluate(maps, masks=masks)
    assert results.per_image()["mae"][0] == expected[0]
    assert [note.rpartition(": ")[2] for note in results.notes] == [
        "resized 3 maps to the size of the truth.",
        "a.",
        "ba.",
    ]


def test_absent_folders(tmp_path, clean):
    masks = clean[1]
    (tmp_path / "void").mkdir()
    for given, message in (
        ("nowhere", "Nothing was found at"),
        ("void", "has no map files"),
        ("x/{model}", "Nothing fits"),
    ):
        with pytest.raises(salmark.SalmarkError, match=message):
            scores(tmp_path / given, masks)


@pytest.mark.parametrize(("mask", "copy"), [("_mask", "_mask"), ("", ""), ("", "_gt"), ("", "_mask"), ("_gt", "_img")])
@pytest.mark.parametrize("lost", [0, 1])
def test_a_copy_of_the_truth_beside_the_maps_needs_a_pattern(clean, mask, copy, lost):
    maps, masks, expected = clean
    if lost:
        (maps / "1.png").unlink()
    rename(maps, "{}_pred.png".format)
    for path in masks.iterdir():
        shutil.copy(path, maps / f"{path.stem}{copy}.png")
    rename(masks, f"{{}}{mask}.png".format)
    with pytest.raises(salmark.SalmarkError, match=r"pattern such as '.*\{image\}_pred.png'") as raised:
        scores(maps, masks)
    assert scores(str(raised.value).split("'")[-2], masks, missing="common") == expected[lost:]


def test_a_copy_of_the_truth_beside_maps_of_plain_names(clean):
    maps, masks, _ = clean
    rename(masks, "{}_mask.png".format)
    shutil.copytree(masks, maps, dirs_exist_ok=True)
    with pytest.raises(salmark.SalmarkError, match=r"1_mask\.png and 1\.png"):
        scores(maps, masks)


@pytest.mark.parametrize("missing", ["error", "common"])
def test_grey_scans_beside_their_masks(clean, rng, missing):
    maps, masks, expected = clean
    for path in list(masks.iterdir()):
        path.rename(path.with_stem(f"{path.stem}_mask"))
        save(path, rng.integers(0, 256, (48, 64), np.uint8))
    assert scores(maps, masks, images=masks, missing=missing) == expected


def test_one_jpeg_among_png_photos_is_named(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 12, ["model"])
    for name in [*(path.name for path in masks.iterdir()), "007.jpg"]:
        save(tmp_path / "photos" / name, rng.integers(0, 256, (48, 64, 3), np.uint8))
    with pytest.raises(salmark.SalmarkError, match=r"for 1 image: .*007\.jpg, .*007\.png"):
        scores(maps, masks, images=tmp_path / "photos")


def test_clips_that_only_the_maps_name(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, ["x/0", "x/1", "x/2", "y/0"], ["model"])
    frames = scores(maps, masks)
    found = salmark.evaluate(maps["model"] / "{clip}", masks=masks)
    assert found.value("mae") == pytest.approx((np.mean(frames[:3]) + frames[3]) / 2)


@posix_only
@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("again", lambda path: path.symlink_to(path.parent), "again is a link that loops"),
        ("self", lambda path: path.symlink_to(path), "self is a link that loops"),
        ("a.png", lambda path: path.symlink_to(path), "a.png is a link that loops"),
        ("a.png", lambda path: path.symlink_to("gone.png"), "a.png is a link that leads nowhere"),
        ("a.png", lambda path: os.mkfifo(path), "a.png is a pipe"),
    ],
)
@pytest.mark.parametrize("side", [0, 1])
def test_links_and_pipes_are_named(clean, side, name, make, cause):
    (clean[side] / name).unlink(missing_ok=True)
    make(clean[side] / name)
    with pytest.raises(salmark.SalmarkError, match=cause):
        scores(*clean[:2])


@pytest.mark.parametrize("where", ["maps/model/*", "masks/*", "model.zip"])
def test_git_lfs_pointers_are_named_once(clean, tmp_path, where):
    (tmp_path / "model.zip").touch()
    for path in tmp_path.glob(where):
        path.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n")
    with pytest.raises(salmark.SalmarkError, match=r"^[^\n]*`git lfs pull`[^\n]*$"):
        scores(tmp_path / where if where.endswith("zip") else clean[0], clean[1])


def test_wildcards_that_no_shell_expanded(tmp_path, rng, monkeypatch):
    """As on Windows, where Click would otherwise expand them in every argument."""
    monkeypatch.chdir(tmp_path)
    maps, masks = write_dataset(tmp_path, rng, 3, ["res1", "res[1]", "other"])
    expected = {model: scores(folder, masks) for model, folder in maps.items()}
    assert scores("maps/res[1]", "masks/*.png") == expected["res[1]"]
    shown = CliRunner().invoke(app, ["evaluate", "maps/res*", "--masks", "masks/*.png", "--format", "csv"])
    assert [name in shown.output for name in maps] == [True, True, False]
    calls = []
    monkeypatch.setattr("salmark.cli.app.app", lambda **options: calls.append(options))
    monkeypatch.setattr("gc.freeze", lambda: None)
    cli._run()
    assert calls[0]["windows_expand_args"] is False
