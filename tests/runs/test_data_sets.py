"""How images become a data set's figures. Expected values are plain NumPy and SciPy over single images."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import stats
from support import blob, noisy, save, write_dataset

import salmark
from salmark.regions.registry import MEASURES


def counts(folder, masks):
    """Hits, selected and object pixels, shaped images × thresholds."""
    rows = []
    for path in sorted(masks.rglob("*.png")):
        mask = np.array(Image.open(path)) > 128
        values = np.array(Image.open(folder / path.relative_to(masks))).astype(int)
        selected = (values - values.min()) * 255 // np.ptp(values) >= np.arange(256)[:, None, None]
        rows.append([(selected & mask).sum((1, 2)), selected.sum((1, 2)), np.full(256, mask.sum())])
    return np.moveaxis(np.array(rows, float), 1, 0)


def f_of(precision, recall):
    return 1.3 * precision * recall / np.maximum(0.3 * precision + recall, 1e-300)


def column(results, model, measure):
    return results.per_image().filter(model=model)[measure].to_numpy()


def test_max_f_is_tested_at_the_data_sets_best_threshold(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 12)
    results = salmark.evaluate(maps, masks=masks)
    at_peak = {}
    for model, folder in maps.items():
        hits, selected, area = counts(folder, masks)
        curves = f_of(hits / selected, hits / area)
        at_peak[model] = curves[:, curves.mean(0).argmax()]
        assert column(results, model, "max_f") == pytest.approx(at_peak[model])
        assert results.curves().filter(model=model)["f"].to_numpy() == pytest.approx(curves.mean(0))
    test = results.compare().filter(measure="max_f").row(0, named=True)
    assert (test["p"], test["winner"]) == (pytest.approx(stats.ttest_rel(*at_peak.values()).pvalue), "good")


def test_f_of_means_gets_a_paired_bootstrap(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 30)
    results = salmark.evaluate(maps, masks=masks, averaging="f-of-means")
    columns = [column(results, model, f"adaptive_{name}") for model in maps for name in ("precision", "recall")]

    def gap(*samples):
        means = [sample.mean() for sample in samples]
        return f_of(*means[:2]) - f_of(*means[2:])

    error = stats.bootstrap(columns, gap, paired=True, random_state=0, n_resamples=2000, method="basic").standard_error
    test = results.compare().filter(measure="adaptive_f").row(0, named=True)
    assert (test["test"], test["difference"]) == ("paired bootstrap", pytest.approx(gap(*columns)))
    assert test["statistic"] == pytest.approx(gap(*columns) / error, rel=0.08)
    assert salmark.evaluate(maps, masks=masks, averaging="f-of-means").compare().equals(results.compare())


def test_pooled_counts(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, models=["only"])
    hits, selected, area = counts(maps["only"], masks).sum(axis=1)
    results = salmark.evaluate(maps, masks=masks, averaging="pooled", measures="max_iou,mean_iou")
    curve = hits / (selected + area - hits)
    assert [results.value("max_iou"), results.value("mean_iou")] == pytest.approx([curve.max(), curve.mean()])


def test_empty_masks_under_each_policy(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 4, ["only"])
    without = salmark.evaluate(maps, masks=masks).value("adaptive_f")
    save(masks / "empty.png", np.zeros((10, 10), np.uint8))
    save(maps["only"] / "empty.png", np.eye(10, dtype=np.uint8) * 200)
    results = salmark.evaluate(maps, masks=masks)
    n = dict(results.summary().select("measure", "n").rows())
    assert (n["mae"], n["adaptive_f"], results.value("adaptive_f")) == (5, 4, pytest.approx(without))
    assert results.value("false_alarm") == 0.1
    assert "salmark protocols" in results.notes[0]
    assert salmark.evaluate(maps, masks=masks, empty_masks="zero").value("adaptive_f") == pytest.approx(0.8 * without)
    assert salmark.evaluate(maps, masks=masks, empty_masks="skip").summary()["n"].to_list() == [4] * 14


def test_results_do_not_depend_on_the_workers(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 400)
    with ThreadPoolExecutor(2) as threads:
        settings = [{"workers": 1}, {"workers": 2}, {"workers": 3}, {"executor": threads}]
        first, *others = (salmark.evaluate(maps, masks=masks, protocol="basnet", **options) for options in settings)
    for other in others:
        for table in ("summary", "per_image", "compare", "curves"):
            assert getattr(other, table)().equals(getattr(first, table)())


def test_a_registered_measure_reaches_the_workers(tmp_path, rng, request):
    request.addfinalizer(lambda: MEASURES.pop("own_mae"))
    salmark.register_measure("own_mae", lambda p, g: abs(p - g).mean(), direction="lower")
    maps, masks = write_dataset(tmp_path, rng, 400)
    results = salmark.evaluate(maps, masks=masks, measures="own_mae,mae", workers=2)
    assert column(results, "poor", "own_mae") == pytest.approx(column(results, "poor", "mae"))
    assert results.compare()["winner"].to_list() == ["good", "good"]


class TestVideo:
    @pytest.fixture
    def video(self, tmp_path, rng):
        names = [f"{clip}/{frame}" for clip, length in (("a", 4), ("b", 11), ("c", 5)) for frame in range(length)]
        write_dataset(tmp_path, rng, names)
        return lambda **options: salmark.evaluate(
            tmp_path / "maps/{model}/{clip}", masks=tmp_path / "masks/{clip}", **options
        )

    def test_clips_are_the_samples(self, video):
        results = video()
        clips = (
            results.per_image().group_by("dataset", "model", pl.col("image").str.head(1), maintain_order=True).mean()
        )
        for measure in ("mae", "max_f"):
            good, poor = (clips.filter(model=model)[measure].to_numpy() for model in ("good", "poor"))
            assert results.value(measure, model="poor") == pytest.approx(poor.mean())
            test = results.compare().filter(measure=measure).row(0, named=True)
            assert (test["n"], test["p"]) == (3, pytest.approx(stats.ttest_rel(good, poor).pvalue))

    def test_pooled_frames(self, video):
        results = video(pool_frames=True)
        assert results.value("mae", model="good") == pytest.approx(column(results, "good", "mae").mean())
        assert results.compare().filter(measure="mae").select("n", "test").row(0) == (3, "paired bootstrap")

    def test_trimming_follows_the_frames_numbers(self, video, tmp_path):
        (tmp_path / "maps/good/b/10.png").unlink()
        kept = video(trim_frames=1).per_image().filter(model="good")["image"].to_list()
        assert kept == ["a/1", "a/2", *(f"b/{frame}" for frame in range(1, 10)), "c/1", "c/2", "c/3"]


class TestBreakdown:
    def test_a_subfolder_scores_as_it_does_alone(self, tmp_path, rng):
        maps, masks = write_dataset(tmp_path, rng, ["cats/1", "cats/2", "dogs/1", "dogs/2", "dogs/3"])
        results = salmark.evaluate(maps, masks=masks, by="subfolder")
        alone = salmark.evaluate(tmp_path / "maps/{model}/dogs", masks=masks / "dogs")
        group = results.summary().filter(dataset=f"{tmp_path.name}/dogs")
        assert group.drop("dataset").equals(alone.summary().drop("dataset"))
        assert len(results.per_image()) == 10

    def test_by_attributes_and_size(self, tmp_path, rng):
        maps, masks = write_dataset(tmp_path, rng, 5)
        table = tmp_path / "attributes.csv"
        table.write_text("image,light\n000.jpg,day\n001.jpg,夜\n002.jpg,day\n003.jpg,day\n", encoding="utf-8")
        results = salmark.evaluate(maps, masks=masks, by=[table, "size"])
        groups = {dataset.name.partition("/")[2]: dataset.images for dataset in results._run.datasets[1:]}
        shares = {path.stem: np.array(Image.open(path)).mean() / 255 for path in sorted(masks.iterdir())}
        assert (groups["light=day"], groups["light=夜"]) == (["000", "002", "003"], ["001"])
        assert groups["medium"] == [name for name, share in shares.items() if 0.1 < share <= 0.3]
        assert "no attributes for 1 image: 004" in results.notes[0]


class TestManyDataSets:
    @pytest.fixture
    def paper(self, tmp_path, rng):
        for dataset, models in (("DUTS", ["ours", "U2"]), ("ECSSD", ["ours"])):
            for name in "abc":
                mask = blob(rng)
                save(tmp_path / "data" / dataset / "GT" / f"gt_{name}.png", mask)
                for model in models:
                    save(tmp_path / "results" / model / dataset / f"{name}_sal.png", noisy(rng, mask))
        return salmark.evaluate(tmp_path / "results/{model}/{dataset}", masks=tmp_path / "data/{dataset}/GT")

    def test_patterns_find_models_and_data_sets(self, paper, tmp_path):
        cells = paper.summary().filter(measure="mae").select("dataset", "model").rows()
        assert cells == [("DUTS", "ours"), ("DUTS", "U2"), ("ECSSD", "ours")]
        assert "U2 has no maps for ECSSD." in paper.notes
        alone = salmark.evaluate(tmp_path / "results/ours/ECSSD", masks=tmp_path / "data/ECSSD/GT")
        assert paper.value("max_f", model="ours", dataset="ECSSD") == alone.value("max_f")

    def test_toolkit_configs(self, paper, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        datasets = {
            name: {"mask": {"path": f"data\\{name}\\GT", "prefix": "gt_", "suffix": ".png"}}
            for name in ("ECSSD", "DUTS", "elsewhere")
        }
        datasets["ECSSD"]["index_file"] = "index.txt"
        (tmp_path / "index.txt").write_bytes(b"\xef\xbb\xbfgt_a.png\r\ngt_c.png\r\n")
        methods = {
            model: {name: {"path": f"results/{model}/{name}", "suffix": "_sal.png"} for name in ("DUTS", "ECSSD")}
            for model in ("U2", "ours")
        }
        methods["U2"]["ECSSD"] = None
        (tmp_path / "datasets.json").write_text(json.dumps(datasets), encoding="utf-8-sig")
        (tmp_path / "methods.json").write_text(json.dumps(methods), encoding="utf-16")
        results = salmark.evaluate("methods.json", masks="datasets.json")
        assert (results.models, results._run.datasets[0].images) == (["U2", "ours"], ["a", "c"])
        assert results.value("mae", model="U2", dataset="DUTS") == paper.value("mae", model="U2", dataset="DUTS")
        with pytest.raises(salmark.SalmarkError, match="file of methods as the maps"):
            salmark.evaluate("datasets.json", masks="methods.json")
