"""Measured scorecards, on models whose faults are known."""

import gc
import tempfile
from concurrent.futures import ThreadPoolExecutor

import known_models as known
import numpy as np
import pytest
from PIL import Image
from scipy.stats import pearsonr, rankdata, ttest_1samp
from support import noisy, save

import salmark
from salmark import SalmarkError
from salmark.statistics.resampling import bootstrap_counts

QUICK = {"real_time_ms": known.SLOW_MS, "sample": 3, "progress": False}


@pytest.fixture
def scenes(tmp_path, rng):
    return known.write_scenes(tmp_path / "场景", rng)


def cells(scorecard, *criteria):
    return {row[0]: row[1:] for row in scorecard.table().select("model", *criteria).rows()}


def unused(rgb):
    raise AssertionError("the model ran before the input was checked")


def test_each_fault_costs_exactly_its_point(tmp_path, rng):
    models = [known.sound, known.upright_only, known.clean_only, known.slow, known.coarse]
    found = salmark.scorecard(models, **known.write_scenes(tmp_path, rng, 2), **QUICK)
    assert cells(found, "shape", "robustness", "speed") == {
        "sound": (2, 2, 2),
        "upright_only": (2, 1, 2),
        "clean_only": (2, 1, 2),
        "slow": (2, 2, 1),
        "coarse": (2, 2, 1),
    }
    failed = {(row["model"], row["attack"]) for row in found.robustness().to_dicts() if row["retention"] < 0.9}
    noises = {("clean_only", attack) for attack in ("mild_noise", "strong_noise", "salt_and_pepper")}
    assert failed == {("upright_only", "quarter_turn"), *noises}


def test_a_map_that_keeps_its_f_but_changes_does_not_resist(scenes):
    models = [known.sound, known.redrawn, known.blind]
    found = salmark.scorecard(models, **scenes, **QUICK)
    geometry = found.robustness().filter(family="geometry").group_by("model").min().sort("model")
    assert (geometry["retention"] > 0.9).to_list()[1:] == [True, True]
    assert (geometry["consistency"] > 0.75).to_list() == [False, False, True]
    assert cells(found, "robustness") == {"sound": (2,), "redrawn": (0,), "blind": (1,)}
    assert "(below 0.75)" in found.cells().filter(model="redrawn", criterion="robustness")["reason"].item()
    lenient = salmark.scorecard(models, **scenes, **QUICK, consistency=-1)
    assert cells(lenient, "robustness")["redrawn"] == (2,)
    assert "|consistency:-1|" in lenient.signature


def test_consistency_is_scipys_correlation_with_students_interval(scenes):
    found = salmark.scorecard("sr", **scenes, **QUICK | {"sample": 6}).robustness().filter(attack="quarter_turn")
    correlations = []
    for path in scenes["images"].iterdir():
        photo = np.array(Image.open(path))
        clean, attacked = (np.rint(255 * salmark.predict("sr", rgb)) for rgb in (photo, np.rot90(photo)))
        correlations.append(pearsonr(np.rot90(clean).ravel(), attacked.ravel()).statistic)
    expected = (np.mean(correlations), *ttest_1samp(correlations, 0).confidence_interval())
    assert found["consistency", "consistency_ci_low", "consistency_ci_high"].row(0) == pytest.approx(expected, abs=1e-5)


def test_the_verdict_names_the_ranks_and_not_what_first_hit_contradicts(tmp_path):
    mask = np.zeros((40, 40), np.uint8)
    mask[5:20, 5:20] = 255
    strong, weak = mask // 5 * 4, np.roll(mask, 7, axis=0) // 2
    strong[35, 35] = weak[10, 10] = 255
    for folder, pixels in (("masks", mask), ("strong", strong), ("weak", weak)):
        save(tmp_path / folder / "a.png", pixels)
    found = salmark.scorecard(
        [tmp_path / "strong", tmp_path / "weak"], masks=tmp_path / "masks", weights="0,0,1,0,0,0,0"
    )
    assert cells(found, "first_hit") == {"strong": (0,), "weak": (1,)}
    assert (
        "strong wins with 8 points, ahead of weak with 4, chiefly on the ranks of recall, precision, AUC and σ (+4)."
        in found.verdict
    )


@pytest.mark.parametrize("are_labels", [True, False])
def test_the_attacked_images_follow_the_settled_reading_of_the_masks(tmp_path, rng, are_labels):
    """Only the second of 20 masks, which a first look passes over, shows how they are read."""
    truth = known.write_scenes(tmp_path, rng, 20)
    for index, path in enumerate(sorted(truth["masks"].iterdir())):
        level = (2 if index == 1 else 1) if are_labels else (255 if index == 1 else 60)
        save(path, np.array(Image.open(path)) // 255 * np.uint8(level))
    found = salmark.scorecard("center", **truth, **QUICK | {"sample": 20})
    assert len(found._document.evidence.sample) == (20 if are_labels else 1)


def test_clean_scores_are_those_of_evaluate_and_each_sigma_is_ranked(scenes, tmp_path):
    models = ["sr", "center", known.blurred]
    for deviation in ("rmse", "spread"):
        found = salmark.scorecard(models, **scenes, deviation=deviation, keep_maps=tmp_path / "maps", sample=0)
        scores = salmark.evaluate(tmp_path / "maps" / "{model}", masks=scenes["masks"]).per_image()
        by_model = [scores.filter(model=model) for model in found.table()["model"]]
        f_ranks = rankdata([rows["adaptive_f"].mean() for rows in by_model])
        sigmas = [rows["rmse"].mean() if deviation == "rmse" else rows["adaptive_f"].std() for rows in by_model]
        assert found.table()["coverage"].to_list() == list(f_ranks + rankdata(-np.array(sigmas)))
        assert found.table()["robustness"].null_count() == 3


def test_first_share_is_that_of_a_plain_loop_over_resamples(tmp_path, rng):
    truth = known.write_scenes(tmp_path, rng)
    for path in truth["masks"].iterdir():
        for model in "abc":
            save(tmp_path / model / path.name, noisy(rng, np.array(Image.open(path)) > 0, rng.uniform(0.2, 0.4)))
    found = salmark.scorecard([tmp_path / model for model in "abc"], masks=truth["masks"], weights="0,0,0,1,0,0,0")
    scores = found.per_image()
    f, rmse = (np.array([scores.filter(model=model)[name] for model in "abc"]) for name in ("adaptive_f", "rmse"))
    draws = bootstrap_counts(6, 0)
    totals = rankdata(draws @ f.T, axis=1) + rankdata(-(draws @ rmse.T), axis=1)
    is_first = totals == totals.max(axis=1, keepdims=True)
    expected = (is_first / is_first.sum(axis=1, keepdims=True)).mean(axis=0)
    assert found.table().sort("model")["first_share"].to_list() == pytest.approx(expected)
    assert 0 < expected.max() < 1


def test_results_do_not_depend_on_the_workers(scenes):
    with ThreadPoolExecutor(2) as threads:
        ways = [{"workers": 1}, {"workers": 2}, {"executor": threads}]
        one, *others = (salmark.scorecard(["sr", "ft"], **scenes, **QUICK, **way) for way in ways)
    for other in others:
        assert one.robustness().equals(other.robustness())
        assert one.table().drop("milliseconds").equals(other.table().drop("milliseconds"))


def test_a_model_run_elsewhere_scores_as_if_it_ran_here(scenes, tmp_path):
    folder = salmark.predict({"ft": "ft"}, images=scenes["images"], out=tmp_path / "maps")["ft"]
    models = {"here": "ft", "there": folder}
    before = salmark.scorecard(models, **scenes, **QUICK, export_attacks=tmp_path / "attacked")
    assert cells(before, "robustness", "speed", "total")["there"] == (None, None, None)
    assert len(list((tmp_path / "attacked").iterdir())) == 30
    back = salmark.predict("ft", images=tmp_path / "attacked", out=tmp_path / "back")["ft"]
    retentions = salmark.scorecard(models, **scenes, **QUICK, attacked={"there": back}).robustness()
    assert retentions.filter(model="there").drop("model").equals(retentions.filter(model="here").drop("model"))
    assert len(retentions) == 20
    next(back.iterdir()).unlink()
    with pytest.raises(SalmarkError, match="there lacks 1 of 30 maps"):
        salmark.scorecard({"never": unused, "there": folder}, **scenes, **QUICK, attacked={"there": back})


def test_cards_declare_cells_and_slips_are_noted(scenes, tmp_path):
    folder = salmark.predict(known.sound, images=scenes["images"], out=tmp_path)["sound"]
    (folder / "card.toml").write_text('basis = "hybrid"\nreal_time = true\nfull_resolution = false\nshape = "rough"')
    (tmp_path / "cards.toml").write_text('[Sound]\nbasis = "biological"\n[ft]\nfull_resolution = false\n[typo]\n')
    found = salmark.scorecard(["ft", folder], **scenes, **QUICK, cards=tmp_path / "cards.toml")
    assert cells(found, "biology", "autonomy", "shape", "speed") == {"sound": (2, None, 1, 1), "ft": (0, 2, 2, 1)}
    assert found.cells().filter(model="sound", criterion="shape")["source"].item() == "declared"
    assert any("[typo] matches no model" in note for note in found.notes)
    assert any("declared: shape rough (measured: boundary F" in note for note in found.notes)


def test_fixations_and_densities_serve_as_truth(scenes, tmp_path, rng):
    rows = ["image,x,y"]
    for path in scenes["masks"].iterdir():
        rows += [f"{path.stem},{x},{y}" for y, x in rng.choice(np.argwhere(np.array(Image.open(path))), 200)]
    (tmp_path / "gaze.csv").write_text("\n".join(rows))
    models = {"sound": known.sound, "upright": known.upright_only, "inverse": lambda rgb: 255 - known.sound(rgb)}
    gaze = {"images": scenes["images"], "fixations": tmp_path / "gaze.csv", **QUICK}
    with pytest.raises(SalmarkError, match=r"were inverted\. If it is in the model, mend inverse"):
        salmark.scorecard(models, **gaze, sigma=3)
    found = salmark.scorecard(models, **gaze, sigma=3, weights="biology=0,autonomy=0", as_given=True)
    assert (found.winner, cells(found, "robustness")["upright"]) == ("sound", (1,))
    assert cells(found, "attention", "first_hit")["inverse"][0] == 4
    salmark.evaluate(scenes["masks"], fixations=gaze["fixations"], size="maps", sigma=3, save_densities=tmp_path / "d")
    dense = salmark.scorecard(models, images=scenes["images"], densities=tmp_path / "d", as_given=True, **QUICK)
    assert dense.table().sort("model")["f"].to_list() == pytest.approx(found.table().sort("model")["f"], abs=1e-3)
    with pytest.raises(SalmarkError, match="Pass sigma="):
        salmark.scorecard(unused, **gaze)


def test_an_onnx_file_is_run_timed_and_attacked(scenes, tmp_path):
    pytest.importorskip("onnx")
    from onnx import TensorProto, helper, save_model

    photo, saliency = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("photo", "map"))
    graph = helper.make_graph([helper.make_node("ReduceMax", ["photo"], ["map"], axes=[1])], "g", [photo], [saliency])
    save_model(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), tmp_path / "n.onnx")
    (tmp_path / "n.toml").write_text('training = true\ntuning = false\n[onnx]\nmean = 0\nstd = 1\nactivation = "none"')
    found = salmark.scorecard([str(tmp_path / "n.onnx"), "center"], **scenes, **QUICK)
    # The brightest channel is 230 on the object and 200 around it. Noise drowns that gap, and so does the dark rim
    # where resampling mixes red and green.
    assert cells(found, "autonomy", "f", "robustness", "speed")["n"] == (1, 1, 0, 2)
    assert found.robustness().filter(model="n", attack="mirror")["consistency"].item() == pytest.approx(1)


def test_first_hit_wants_the_largest_object(tmp_path):
    mask = np.zeros((40, 40), np.uint8)
    mask[5:20, 5:20] = mask[30:35, 30:35] = 255
    save(tmp_path / "masks" / "a.png", mask)
    peaks = {"large": [(10, 10)], "small": [(32, 32)], "both": [(10, 10), (32, 32)]}
    for model, places in peaks.items():
        saliency = mask // 2
        saliency[*np.transpose(places)] = 255
        save(tmp_path / model / "a.png", saliency)
    found = salmark.scorecard([tmp_path / model for model in peaks], masks=tmp_path / "masks")
    assert cells(found, "first_hit") == {"large": (1,), "small": (0,), "both": (0.5,)}


def test_one_model_is_measured_but_not_ranked(scenes):
    found = salmark.scorecard("ft", **scenes, **QUICK)
    assert cells(found, "attention", "coverage", "shape", "total", "rank") == {"ft": (None, None, 2, None, None)}
    assert any("Ranks need rivals" in note for note in found.notes)
    assert "decision" in found.figures()


def test_any_name_is_a_label_and_its_maps_stay_in_their_folder(scenes, tmp_path):
    names = ["<img src=x>", "..", "a/b", "{model}"]
    found = salmark.scorecard(dict.fromkeys(names, known.sound), **scenes, sample=0, keep_maps=tmp_path / "maps")
    assert found.table()["model"].to_list() == names
    assert len(list(tmp_path.glob("maps/*/*.png"))) == 24


def test_only_photos_with_truth_are_predicted_and_temporary_maps_go(scenes, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    (scenes["masks"] / "000.png").unlink()
    found = salmark.scorecard("ft", **scenes, sample=0)
    assert sorted(path.stem for path in tmp_path.glob("temporary/*/ft/*")) == ["001", "002", "003", "004", "005"]
    del found
    gc.collect()
    with pytest.raises(SalmarkError, match=r"rotated 90° anticlockwise: Model 'flat'"):
        salmark.scorecard({"flat": lambda rgb: rgb[..., 0] if len(rgb) < 100 else None}, **scenes, **QUICK)
    assert not list((tmp_path / "temporary").iterdir())


def test_bad_input_is_refused_before_any_model_runs(scenes, tmp_path):
    for options, message in [
        ({"protocol": "basnte"}, "Did you mean 'basnet'"),
        ({"measures": "f"}, "needs a threshold"),
        ({"sigma": 3}, "sigma= is for fixations="),
        ({"boundary_tolerance": 2}, "boundary tolerance is 2"),
        ({"attacked": {"nobody": tmp_path}}, "attacked= 'nobody'"),
        ({"export_attacks": scenes["images"] / "attacked"}, "lies inside the input"),
        ({"images": None}, "needs the photos"),
    ]:
        with pytest.raises(SalmarkError, match=message):
            salmark.scorecard(unused, **{**scenes, **options})
    (scenes["masks"] / "003.png").write_bytes(b"")
    with pytest.raises(SalmarkError, match=r"003\.png cannot be read"):
        salmark.scorecard(unused, **scenes)
    (scenes["images"] / "003.png").unlink()
    with pytest.raises(SalmarkError, match="lacks 1 of 6 photos"):
        salmark.scorecard(unused, **scenes)
    assert salmark.scorecard("ft", **scenes, sample=0, missing="common").summary()["n"].max() == 5


def test_saved_scorecards_reopen_whole_and_merge_into_one_table(scenes, tmp_path):
    together = salmark.scorecard(["sr", "ft", "center"], **scenes, **QUICK)
    together.save(tmp_path / "run", report=False)
    loaded = salmark.load(tmp_path / "run")
    assert repr(loaded) == repr(together)
    assert loaded.cells().equals(together.cells())
    assert loaded.robustness().equals(together.robustness())
    parts = [salmark.scorecard(models, **scenes, **QUICK) for models in (["sr", "ft"], ["center"])]
    assert salmark.merge(*parts).table().drop("milliseconds").equals(together.table().drop("milliseconds"))
    other = salmark.merge(parts[0], salmark.scorecard("center", **scenes, sample=0))
    assert not isinstance(other, salmark.Scorecard)
    assert "There is no decision table" in other.notes[-1]


def test_deep_models_have_good_shape_on_sod(data):
    maps = [data / "sod" / "maps" / model for model in ("Amulet", "DSS", "PiCANet")]
    table = salmark.scorecard(maps, masks=data / "sod" / "masks", protocol="pysodmetrics").table().sort("model")
    # From PySODMetrics 1.6.2.
    assert table["f"].to_list() == pytest.approx([0.774798, 0.801726, 0.805265], abs=1e-6)
    assert table["shape"].to_list() == [2, 2, 2]
