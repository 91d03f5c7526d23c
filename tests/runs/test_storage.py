"""Saved and merged runs. The expected values are those of one evaluation of all models together, or NumPy's."""

import dataclasses
import functools
import hashlib
import json
import operator
import shutil
from pathlib import Path

import known_models
import numpy as np
import pytest
from PIL import Image
from support import salmark_command, salmark_json, save, write_dataset, write_video

import salmark
from salmark import SalmarkError
from salmark.core.measure import Measure
from salmark.regions.registry import MEASURES

SAVED = Path(__file__).parent / "saved_runs"
FORMAT_1 = SAVED / "format-1"
MODELS = ("a", "b", "c")
FRAMES = [f"clip{clip}/{frame}" for clip in range(4) for frame in range(3)]


@pytest.fixture
def score(tmp_path, rng):
    """Evaluate some of the models, and return the run as it is loaded from disk."""
    maps, _ = write_dataset(tmp_path, rng, FRAMES, MODELS)
    places = iter(range(99))

    def evaluate(models, masks="masks", **options):
        chosen = {
            name: maps[source]
            for name, source in (models if isinstance(models, dict) else dict(zip(models, models, strict=True))).items()
        }
        if "{clip}" in masks:
            chosen = {name: folder / "{clip}" for name, folder in chosen.items()}
        evaluate.fresh = salmark.evaluate(chosen, masks=tmp_path / masks, **options)
        evaluate.folder = tmp_path / f"run{next(places)}"
        evaluate.fresh.save(evaluate.folder, report=False)
        return salmark.load(evaluate.folder)

    return evaluate


def plain(value):
    """Every field of a run but the code and the paths in it."""
    if dataclasses.is_dataclass(value):
        return {
            item.name: plain(getattr(value, item.name))
            for item in dataclasses.fields(value)
            if item.name not in ("plan", "quantity", "truth_area", "_comparisons")
            and (item.name, type(value)) != ("choices", Measure)
        }
    if isinstance(value, dict):
        return [(key, plain(item)) for key, item in value.items()]
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"protocol": "basnet", "by": ["subfolder", "size"], "seed": 7, "test": "permutation", "alpha": 0.1},
        {"masks": "masks/{clip}", "pool_frames": True, "trim_frames": 1, "mask_threshold": "half-max"},
    ],
)
@pytest.mark.lowest
def test_a_run_is_reopened_whole(score, tmp_path, options):
    save(tmp_path / "masks" / "clip0" / "1.png", np.zeros((48, 64), np.uint8))
    loaded = score(MODELS, **options)
    np.testing.assert_equal(plain(loaded._run), plain(score.fresh._run))
    assert repr(loaded) == repr(score.fresh)


def test_a_users_measure_survives_without_its_function(score, request):
    request.addfinalizer(lambda: MEASURES.pop("glow"))
    salmark.register_measure("glow", lambda saliency, mask: saliency.mean(), direction="lower", source="Us (2027)")
    lower = score("ab", measures="glow,mae")
    measure = salmark.merge(score.folder, measures="glow")._run.measure("glow")
    assert (measure.direction, measure.source, measure.range) == ("lower", "Us (2027)", (-np.inf, np.inf))
    assert "glow ↓" in salmark_command("report", score.folder, "--measures", "glow").stdout
    salmark.register_measure("glow", lambda saliency, mask: saliency.max())
    with pytest.raises(SalmarkError, match="measures called glow: direction is lower against higher"):
        salmark.merge(lower, score("c", measures="glow"))


@pytest.mark.lowest
def test_the_first_format_is_still_read_and_joined(tmp_path):
    """saved_runs/README.md says how the run was made."""
    maps, masks = write_dataset(tmp_path, np.random.RandomState(1), 5, ("good", "poor", "new"))
    old = salmark.load(FORMAT_1)
    for model in old.models:
        pairs = [
            [np.asarray(Image.open(folder / f"{image}.png")) for folder in (maps[model], masks)]
            for image in old._run.datasets[0].images
        ]
        expected = np.mean([abs(saliency / saliency.max() - mask / 255).mean() for saliency, mask in pairs])
        assert old.value("mae", model=model) == pytest.approx(expected, abs=1e-12)
    new = salmark.evaluate({"new": maps["new"]}, masks=masks, protocol="basnet", measures="mae,adaptive_f")
    tests = salmark.merge(old, new).compare().filter(measure="adaptive_f", a="good", b="new")
    assert tests["test", "winner"].rows() == [("paired bootstrap", "good")]


@pytest.mark.lowest
def test_the_second_format_opens_whole_and_finds_its_inputs(tmp_path, monkeypatch):
    """The expected scores are the plain definition's, on the files from which the run was made."""
    monkeypatch.chdir(tmp_path)
    maps, masks = write_dataset(Path("blobs"), np.random.RandomState(1), 5, ("ours/1", "ours/2", "poor"))
    old = salmark.load(shutil.copytree(SAVED / "format-2", "format-2"))

    def mae(folder):
        pairs = [
            [np.asarray(Image.open(path), float) for path in (folder / mask.name, mask)] for mask in masks.iterdir()
        ]
        return np.mean([abs((found - found.min()) / np.ptp(found) - mask / 255).mean() for found, mask in pairs])

    seeds = [mae(maps["ours/1"]), mae(maps["ours/2"])]
    row = old.summary().filter(dataset="blobs", model="ours", measure="mae")
    assert row["value", "seed_std"].row(0) == pytest.approx((np.mean(seeds), np.std(seeds, ddof=1)))
    table = old._document.as_text("latex")
    assert all(text in table for text in ("P$_1$", r"rival\textsuperscript{\dag{}} & 30 &", "0.25", "blobs/"))
    assert {reading["source"] for reading in old.readings} >= {"truth", "poor"}
    assert salmark.grid(old, pick="003").get_label().endswith("Rows: 003.")


def test_a_video_and_a_scorecard_of_the_second_format_equal_new_ones(tmp_path):
    maps, truth = write_video(tmp_path / "video", np.random.RandomState(1))
    new = salmark.evaluate({"b": maps}, fixations=truth, sigma=2, measures="nss,shuffled_auc,info_gain,area_bias")
    both = salmark.merge(SAVED / "format-2-video", new).summary()
    assert both.filter(model="a")["value"].to_list() == pytest.approx(both.filter(model="b")["value"].to_list())
    scenes = known_models.write_scenes(tmp_path / "scenes", np.random.RandomState(1), 4)
    twin = salmark.scorecard({"twin": known_models.blurred}, **scenes, sample=3, real_time_ms=400)
    table = salmark.merge(SAVED / "format-2-scorecard", twin).table()
    assert (
        table.filter(model="twin")["f", "robustness"].rows() == table.filter(model="blurred")["f", "robustness"].rows()
    )


def test_a_scorecard_of_the_first_format_keeps_its_meaning_and_is_not_ranked_with_a_new_one(tmp_path):
    """The expected texts are those that salmark 0.1.0 printed for this run."""
    salmark.load(SAVED / "format-1-scorecard").save(tmp_path / "again")
    scenes = known_models.write_scenes(tmp_path / "scenes", np.random.RandomState(1), 4)
    new = salmark.scorecard({"new": known_models.blurred}, **scenes, sample=3, real_time_ms=400)
    for old in map(salmark.load, (SAVED / "format-1-scorecard", tmp_path / "again")):
        assert old.table()["model", "robustness", "total_low"].rows() == [("sound", 2, 17.5), ("blurred", 2, 10.5)]
        assert old.signature.endswith("|retention:0.9|real-time-ms:400|sample:3")
        assert old.robustness()["consistency"].null_count() == 20
        text = " ".join(repr(old).split())
        assert (
            "adaptive threshold against the truth: sound shows no bias (+0.0%), blurred over-segments (+6.7%)" in text
        )

        merged = salmark.merge(old, new)
        assert not isinstance(merged, salmark.Scorecard)
        assert merged.value("old_area_bias", model="blurred") == old.value("area_bias", model="blurred")
        assert merged.segmentation()["model"].to_list() == ["new"]
        assert merged.compare().filter(measure="area_bias").is_empty()
        assert len(merged.compare().filter(measure="mae")) == 3


def test_video_of_the_first_format_is_joined_only_on_the_measures_that_have_not_changed(tmp_path):
    maps, truth = write_video(tmp_path / "video", np.random.RandomState(1))
    new = salmark.evaluate({"b": maps}, fixations=truth, sigma=2, measures="nss,shuffled_auc,info_gain,area_bias")
    merged = salmark.merge(SAVED / "format-1-video", new)
    assert merged.compare()["measure", "difference"].rows() == [("nss", 0)]
    for name in ("shuffled_auc", "info_gain", "area_bias"):
        assert merged.value(f"old_{name}", model="a") == salmark.load(SAVED / "format-1-video").value(name)


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places_in(value[key], (*path, key))


@pytest.mark.lowest
@pytest.mark.parametrize("name", ["run.json", "evidence.json"])
def test_a_forged_run_with_right_checksums_is_shown_or_refused_but_never_crashes(tmp_path, rng, name):
    folder = shutil.copytree(SAVED / "format-1-scorecard", tmp_path / "run")
    places = list(places_in(json.loads((folder / name).read_bytes())))[1:]
    values, refusals = [None, -1, 10**30, "", "../x", "`<b>`", [], {}, [[]], True], 0
    for _ in range(120):
        files = {
            each: json.loads((SAVED / "format-1-scorecard" / each).read_bytes())
            for each in ("run.json", "evidence.json")
        }
        *above, last = places[rng.integers(len(places))]
        functools.reduce(operator.getitem, above, files[name])[last] = values[rng.integers(len(values))]
        if name == "evidence.json":
            (folder / name).write_text(json.dumps(files[name]))
            files["run.json"]["files"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        del files["run.json"]["checksum"]
        checksum = hashlib.sha256(json.dumps(files["run.json"], indent=1, ensure_ascii=False).encode()).hexdigest()
        (folder / "run.json").write_text(json.dumps(files["run.json"] | {"checksum": checksum}))
        try:
            assert "<b>`" not in salmark.merge(folder)._document.as_text("markdown")
        except SalmarkError:
            refusals += 1
    assert 40 < refusals < 120


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}), encoding="utf-8")
    with pytest.raises(SalmarkError, match=r"format version 99.*Upgrade"):
        salmark.load(tmp_path)


@pytest.mark.parametrize("name", ["run.json", "scores.parquet"])
def test_damage_is_a_clear_error_and_never_another_result(tmp_path, rng, name):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    whole = (folder / name).read_bytes()
    places = rng.choice([place for place, byte in enumerate(whole) if byte > 32], 150).tolist()
    for place in places:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x40]) + whole[place + 1 :]):
            (folder / name).write_bytes(damaged)
            with pytest.raises(SalmarkError, match="damaged"):
                salmark.load(folder)
    (folder / name).unlink()
    with pytest.raises(SalmarkError, match=f"incomplete: {name} is missing"):
        salmark.load(folder)


def test_windows_line_ends_are_no_damage(tmp_path):
    description = shutil.copytree(FORMAT_1, tmp_path / "run") / "run.json"
    description.write_text(description.read_text("utf-8"), "utf-8", newline="\r\n")
    assert salmark.load(description).models == ["good", "poor"]


@pytest.mark.parametrize("options", [{}, {"protocol": "achanta", "by": "subfolder"}, {"masks": "masks/{clip}"}])
def test_merging_equals_scoring_together(score, options):
    merged = salmark.merge(score("ab", **options), score("bc", **options))
    together = score(MODELS, **options)
    assert merged.compare().equals(together.compare())
    assert merged.per_image().equals(together.per_image())


def test_the_command_merges_without_maps_or_masks(score, tmp_path):
    score("ab")
    score("c")
    expected = score(MODELS, test="permutation").compare()
    for name in ("maps", "masks"):
        shutil.rmtree(tmp_path / name)
    document = salmark_json("report", tmp_path / "run0", tmp_path / "run1", "--test", "permutation")
    assert [row["p_adjusted"] for row in document["comparisons"]] == expected["p_adjusted"].to_list()
    assert "no saved run" in salmark_command("report", tmp_path, status=2).stderr


def test_one_truth_under_two_names_is_one_data_set(score, tmp_path):
    shutil.copytree(tmp_path / "masks", tmp_path / "copy")
    first = score("a", by="subfolder")
    merged = salmark.merge(first, score("b", masks="copy", by="subfolder"))
    assert [(item.name, list(item.models)) for item in merged._run.datasets] == [
        (item.name, ["a", "b"]) for item in first._run.datasets
    ]
    apart = salmark.merge(score("a"), score({"a": "b"}, masks="copy"))
    assert len(apart._run.datasets) == 2
    assert "kept apart" in apart.notes[-1]


def test_different_measures_leave_gaps_that_are_named(score):
    merged = salmark.merge(score("ab", measures="mae,rmse"), score("bc", measures="mae,auc"))
    assert [merged._run.datasets[0].having(name) for name in merged._run.shown] == [
        ["a", "b", "c"],
        ["a", "b"],
        ["b", "c"],
    ]
    assert any("c had not been scored on rmse" in note for note in merged.notes)
    with pytest.raises(SalmarkError, match="Unknown stored measure 'max_f'"):
        salmark.merge(merged, measures="max_f")


def test_seeds_matter_only_to_stored_resamples(score):
    assert salmark.merge(score("a", seed=1), score("b", seed=2))._run.testing.seed == 1
    with pytest.raises(SalmarkError, match="seed is 1 against 2"):
        salmark.merge(score("a", seed=1, protocol="basnet"), score("b", seed=2, protocol="basnet"))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"protocol": "basnet"}, "scaling is min-max against max; averaging is per-image against f-of-means"),
        ({}, {"masks": "masks/{clip}"}, "only one of them groups the frames into clips"),
        ({"masks": "masks/{clip}"}, {"masks": "masks/{clip}", "pool_frames": True}, "pool-frames is False against"),
    ],
)
def test_other_settings_are_refused_with_the_fields(score, first, second, message):
    with pytest.raises(SalmarkError, match=message):
        salmark.merge(score("a", **first), score("b", **second))


def test_one_name_for_two_models_is_refused(score):
    with pytest.raises(SalmarkError, match=r"both have a on .* with different scores"):
        salmark.merge(score("a"), score({"a": "b"}))


def test_other_truth_is_refused_with_the_difference(score, tmp_path):
    first = score("a")
    shutil.copy(tmp_path / "masks" / "clip0" / "0.png", tmp_path / "masks" / "clip0" / "1.png")
    shutil.copytree(tmp_path / "masks", tmp_path / "copy")
    for masks in ("masks", "copy"):
        with pytest.raises(SalmarkError, match=r"not the same for 1 image \(clip0/1\)"):
            salmark.merge(first, score("b", masks=masks))
    assert len(salmark.merge(first, score("a", masks="copy"))._run.datasets) == 2
    (tmp_path / "masks" / "clip3" / "2.png").unlink()
    with pytest.raises(SalmarkError, match=r"only run 1 has 1 image \(clip3/2\)"):
        salmark.merge(first, score("b"))
