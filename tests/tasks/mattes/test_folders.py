import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support import blob, save

import salmark


def scene(rng):
    """A prediction, its matte and its trimap."""
    alpha = ndimage.gaussian_filter(blob(rng) * 255.0, 2).round().astype(np.uint8)
    saliency = np.clip(alpha + rng.normal(0, 20, alpha.shape), 0, 255).astype(np.uint8)
    return saliency, alpha, np.where((alpha > 0) & (alpha < 255), 128, alpha).astype(np.uint8)


def write(folder, rng, names="abcd"):
    scenes = [scene(rng) for _ in names]
    for name, planes in zip(names, scenes, strict=True):
        for role, plane in zip(("ours", "alpha", "trimaps"), planes, strict=True):
            save(folder / role / f"{name}.png", plane)
    return scenes, {"mattes": folder / "alpha", "trimaps": folder / "trimaps"}


def means(results):
    return dict(results.summary().select("measure", "value").rows())


def test_folders_archives_meters_and_arrays_agree(tmp_path, rng):
    scenes, truth = write(tmp_path, rng)
    singles = [salmark.score(p, matte=g, trimap=t) for p, g, t in scenes]
    expected = pytest.approx({name: np.mean([item[name] for item in singles]) for name in singles[0]})
    results = salmark.evaluate(tmp_path / "ours", **truth)
    assert means(results) == expected
    assert "unknown region" in " ".join(str(results).split())
    assert "region:unknown|mean-scale:1|" in results.signature
    archives = {role: shutil.make_archive(tmp_path / role, "zip", folder) for role, folder in truth.items()}
    assert means(salmark.evaluate(tmp_path / "ours", **archives)) == expected

    meters = [salmark.Meter(truth="mattes") for _ in range(4)]
    maps, mattes, trimaps = map(np.array, zip(*scenes, strict=True))
    for meter, rows in ((meters[1], slice(3)), (meters[2], slice(3, 4))):
        meter.update(maps[rows, None] / 255, mattes[rows], trimaps=trimaps[rows])
    for meter in meters[1:]:
        meters[0].merge(pickle.loads(pickle.dumps(meter)))
    assert means(meters[0].compute()) == expected
    assert meters[0].compute().signature == results.signature
    with pytest.raises(salmark.SalmarkError, match="trimaps with every batch"):
        meters[0].update(maps, mattes)
    meters[3].update(maps, mattes)
    with pytest.raises(salmark.SalmarkError, match="different settings"):
        meters[0].merge(meters[3])


def test_a_meter_of_masks_says_how_to_score_mattes(rng):
    saliency, alpha, trimap = scene(rng)
    with pytest.raises(salmark.SalmarkError, match=r'Meter\(truth="mattes"\)'):
        salmark.Meter(measures="sad")
    with pytest.raises(salmark.SalmarkError, match=r'Meter\(truth="mattes"\)'):
        salmark.Meter().update(saliency, alpha, trimaps=trimap)


def test_a_measure_of_the_user_s_gets_both_mattes(rng):
    from salmark.regions.registry import MEASURES

    salmark.register_measure("worst_gap", lambda p, g: abs(p - g).max(), direction="lower")
    try:
        saliency, alpha, _ = scene(rng)
        found = salmark.score(saliency, matte=alpha, measures="worst_gap")
    finally:
        del MEASURES["worst_gap"]
    assert found == pytest.approx({"worst_gap": abs(saliency / 255 - alpha / 255).max()})


def test_saved_runs_merge_only_over_one_region(tmp_path, rng):
    _, truth = write(tmp_path, rng)
    shutil.copytree(tmp_path / "alpha", tmp_path / "perfect")
    salmark.evaluate(tmp_path / "ours", **truth).save(tmp_path / "run", report=False)
    merged = salmark.merge(tmp_path / "run", salmark.evaluate(tmp_path / "perfect", **truth))
    assert merged.compare().filter(measure="sad")["winner"].to_list() == ["perfect"]
    assert json.loads((tmp_path / "run" / "run.json").read_text())["protocol"]["region"] == "unknown"
    with pytest.raises(salmark.SalmarkError, match="region is unknown against whole"):
        salmark.merge(tmp_path / "run", salmark.evaluate(tmp_path / "perfect", mattes=truth["mattes"]))


def test_trimaps_as_jpeg_or_with_a_palette_or_missing(tmp_path, rng):
    scenes, truth = write(tmp_path, rng)
    expected = means(salmark.evaluate(tmp_path / "ours", **truth))
    (truth["trimaps"] / "a.png").unlink()
    with pytest.raises(salmark.SalmarkError, match="lacks 1 of 4 trimaps: a"):
        salmark.evaluate(tmp_path / "ours", **truth)
    assert len(salmark.evaluate(tmp_path / "ours", **truth, missing="common").per_image()) == 3
    save(truth["trimaps"] / "a.jpg", scenes[0][2], quality=90)
    indexed = Image.fromarray(scenes[1][2] // 127)
    indexed.putpalette(np.repeat([0, 128, *[255] * 254], 3).tolist())
    indexed.save(truth["trimaps"] / "b.png")
    results = salmark.evaluate(tmp_path / "ours", **truth)
    assert means(results) == expected
    assert "1 trimap rounded to three levels (a)" in results.readings[0]["text"]


def test_inverted_maps_are_caught_and_can_be_corrected(tmp_path, rng):
    scenes, truth = write(tmp_path, rng)
    expected = means(salmark.evaluate(tmp_path / "ours", **truth))
    for name, (saliency, *_) in zip("abcd", scenes, strict=True):
        save(tmp_path / "ours" / f"{name}.png", ~saliency)
    with pytest.raises(salmark.SalmarkError, match="ours=inverted"):
        salmark.evaluate(tmp_path / "ours", **truth)
    assert means(salmark.evaluate(tmp_path / "ours", **truth, correct="ours=inverted")) == expected


def test_dtssd_follows_its_definition_however_the_frames_are_split(tmp_path, rng, monkeypatch):
    from salmark.runs import tallying

    names = [f"{clip}/{frame}" for clip in "xy" for frame in range(11)]
    scenes, _ = write(tmp_path, rng, names)
    # Alone, this frame reads as 0 and 1. So it is read again, and so must the next one be.
    scenes[4] = (scenes[4][0], (scenes[4][1] > 0).astype(np.uint8), None)
    save(tmp_path / "alpha" / "x" / "4.png", scenes[4][1])
    errors = np.array([p / 255 - g / 255 for p, g, _ in scenes]).reshape(2, 11, -1)
    expected = 100 * np.sqrt((np.diff(errors, axis=1, prepend=errors[:, :1]) ** 2).mean(axis=2))
    for frames in (100, 3):
        monkeypatch.setattr(tallying, "_FEWEST_FRAMES", frames)
        monkeypatch.setattr(tallying, "_LONG_CHUNK_SECONDS", 0)
        with ThreadPoolExecutor(2) as executor:
            results = salmark.evaluate(tmp_path / "ours", mattes=tmp_path / "alpha" / "{clip}", executor=executor)
        assert results.per_image()["dtssd"].to_numpy() == pytest.approx(expected.ravel())
        assert results.value("dtssd") == pytest.approx(expected.mean())
    assert "dtssd" not in means(salmark.evaluate(tmp_path / "ours", mattes=tmp_path / "alpha"))
