"""Log densities. The tiny case and OSIE's table were computed with pysaliency 0.2.22; the rest is plain SciPy."""

from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import ndimage, stats
from scipy.io import savemat
from scipy.special import logsumexp
from support import save

import salmark
from salmark import SalmarkError
from salmark.log_density import LogDensity
from salmark.tasks.fixations.multisets import Unsorted
from salmark.tasks.fixations.products import blur_of

TINY = {
    "A": np.log(np.array([[1, 1, 2, 1], [1, 6, 11, 2], [1, 2, 3, 1]]) / 32),
    "B": np.log(np.array([[4, 2, 1, 1], [8, 4, 2, 1], [4, 2, 2, 1]]) / 32),
}
TINY_POINTS = {"A": [(1, 2.5, 1.5), (1, 1.5, 1.5), (2, 2.5, 1.5), (2, 3.5, 0.5)], "B": [(1, 0.5, 1.5), (2, 1.5, 2.5)]}
TINY_BITS = {
    "model": [2.044394, 1.169925, 2.044394, -1.415037, 1.584963, -0.415037],
    "(center bias)": [-0.925521, 0.595696, -0.925521, -6.375345, -0.594080, -0.676580],
    "(human)": [0.874446, 0.073821, 0.776810, -1.078450, 0.052043, 0.118130],
}


def normalised(logits):
    return logits - logsumexp(logits)


def write(folder, planes):
    folder.mkdir(exist_ok=True)
    for name, plane in planes.items():
        np.save(folder / f"{name}.npy", plane)
    return folder


def table(folder, points):
    rows = [f"{name},{observer:.0f},{x},{y}" for name, found in points.items() for observer, x, y in found]
    (folder / "gaze.csv").write_text("\n".join(["image,observer,x,y", *rows]))
    return folder / "gaze.csv"


def scores(results, measure, model="model"):
    return results.per_image().filter(model=model)[measure].to_list()


def at(plane, points):
    return plane[points[:, 2].astype(int), points[:, 1].astype(int)]


def zoomed(logarithms, shape):
    return normalised(ndimage.zoom(logarithms, np.divide(shape, logarithms.shape), order=1, mode="nearest"))


def center_bias(others, shape):
    counts = np.zeros(shape)
    np.add.at(counts, (others[:, 2].astype(int), others[:, 1].astype(int)), 1)
    return normalised(np.log(ndimage.gaussian_filter(counts, 0.05 * np.array(shape)) + 1e-20 / counts.size))


def bits(logarithms, points):
    return (at(logarithms, points).mean() + np.log(logarithms.size)) / np.log(2)


@pytest.fixture
def tiny(tmp_path):
    truth = {"fixations": table(tmp_path, TINY_POINTS), "size": "4x3", "sigma": 1}
    return write(tmp_path / "model", TINY), truth | {"center_bandwidth": 0.25, "gold_bandwidth": 0.25}


@pytest.fixture
def study(tmp_path, rng):
    """Thirty images of one size, with three observers."""
    planes = {str(index): normalised(9 * ndimage.gaussian_filter(rng.normal(size=(24, 32)), 2)) for index in range(30)}
    points = {name: np.c_[np.arange(12) // 4, (rng.beta(3, 3, (12, 2)) * (31, 23)).round(2)] for name in planes}
    write(tmp_path / "model", planes)
    return planes, points, {"fixations": table(tmp_path, points), "size": "32x24", "sigma": 2}


def test_the_tiny_case(tiny):
    results = salmark.evaluate(tiny[0], **tiny[1], references=True)
    for row, found in TINY_BITS.items():
        expected = [np.mean(found[:4]), np.mean(found[4:])]
        assert scores(results, "log_likelihood", row) == pytest.approx(expected, abs=1e-5)
    means = {"info_gain": 2.044442, "info_gain_explained": 1.46568, "auc": 0.744792, "shuffled_auc": 0.9375}
    for measure, value in (means | {"nss": 1.390810}).items():
        assert results.value(measure, model="model") == pytest.approx(value, abs=1e-5)
    for measure, pair in {"cc": (0.558221, 0.811105), "kl": (0.076451, 0.150018), "sim": (0.852268, 0.781437)}.items():
        assert scores(results, measure) == pytest.approx(pair, abs=1e-5)
    assert [results.value("info_gain_explained", model=row) for row in ("(center bias)", "(human)")] == [0, 1]
    assert "best map" in str(results)


def test_score_gives_what_evaluate_gives(tiny):
    own, others = (np.array(TINY_POINTS[name])[:, 1:] for name in "AB")
    truth = {"fixations": own, "other_fixations": others, "sigma": 1, "center_bandwidth": 0.25}
    found, expected = salmark.score(TINY["A"], **truth, other_maps=TINY["B"]), salmark.evaluate(tiny[0], **tiny[1])
    assert {"log_likelihood", "info_gain", "shuffled_auc", "kl"} < set(found)
    assert found == pytest.approx({name: expected.per_image()[name].to_numpy()[0] for name in found}, nan_ok=True)
    assert "shuffled_auc" not in salmark.score(TINY["A"], **truth)
    with pytest.raises(SalmarkError, match="other_maps"):
        salmark.score(TINY["A"], **truth, measures="shuffled_auc")
    assert "log_likelihood" not in salmark.score(np.exp(TINY["A"]), **truth)


def test_osie(data, tmp_path):
    """pysaliency divides each coordinate by the side and multiplies it again, which moves a few whole ones down by a
    pixel. That changes its center bias by up to 3e-4 bits, and through it the gold standard by 2e-5.
    """
    folder, expected = data / "osie", pl.read_csv(data / "osie/expected/probabilistic-osie.csv")
    for name in range(1001, 1041):
        levels = sum(
            np.array(Image.open(folder / f"maps/{model}/{name}.png"), float) for model in ("spectral", "centre")
        )
        write(tmp_path / "model", {name: normalised(2 * levels / 255)})
    truth = {"fixations": folder / "fixations.csv", "size": "800x600", "sigma": 24, "workers": 1}
    results = salmark.evaluate(tmp_path / "model", **truth, measures="tuebingen,log_likelihood,info_gain_explained")
    columns = {"log_likelihood": "ll", "shuffled_auc": "sauc_full_size", "sim": "sim_of_cc_map"}
    for measure in ("auc", "nss", "cc", "kl", *columns):
        assert scores(results, measure) == pytest.approx(expected[columns.get(measure, measure)].to_list(), abs=1e-6)
    assert results.value("info_gain_explained") == pytest.approx(0.102126, abs=1e-5)
    assert scores(results, "info_gain") == pytest.approx(expected["ig"].to_list(), abs=3e-4)
    rows = pl.read_csv(folder / "fixations.csv")
    moved = rows.with_columns(x=rows["x"].to_numpy() / 800 * 800, y=rows["y"].to_numpy() / 600 * 600)
    worst = int(np.argmax(abs(scores(results, "info_gain") - expected["ig"].to_numpy())))
    name = expected["image"][worst]
    own, others = rows.filter(image=name), moved.filter(pl.col("image") != name)
    points = {"fixations": own["x", "y"].to_numpy(), "other_fixations": others["x", "y"].to_numpy()}
    found = salmark.score(np.load(tmp_path / f"model/{name[:4]}.npy"), **points)["info_gain"]
    assert found == pytest.approx(expected["ig"][worst], abs=1e-6)
    rows = salmark.evaluate(tmp_path / "model", **truth, measures="log_likelihood", references=True)
    assert scores(rows, "log_likelihood", "(human)") == pytest.approx(expected["ll_gold_grid"].to_list(), abs=2e-5)


def test_resizing_interpolates_the_logarithms(rng):
    def density(logarithms, shape):
        return np.exp(LogDensity.of(logarithms).resized(shape).logarithms())

    assert density(np.log([[1 / 9, 8 / 9]]), (1, 4)) == pytest.approx(np.array([1, 2, 4, 8]) / 15)
    assert density(np.log([[0.1, 0.4], [0.4, 0.1]]), (2, 3)) == pytest.approx(np.array([1, 2, 4, 4, 2, 1]) / 14)
    assert density(np.array([[0, 0, -np.inf]]), (1, 5)) == pytest.approx(np.array([1, 1, 1, 0, 0]) / 3)
    for _ in range(10):
        plane, shape = rng.normal(size=rng.integers(2, 20, 2)), tuple(rng.integers(2, 30, 2))
        assert density(plane, shape) == pytest.approx(np.exp(zoomed(plane, shape)).ravel())


def test_blurs_are_scipys(rng):
    for _ in range(20):
        plane, sigma, is_mirrored = rng.random(rng.integers(1, 150, 2)), rng.uniform(0.1, 20), rng.random() < 0.5
        found = blur_of(len(plane), sigma, is_mirrored=is_mirrored).times(plane).T
        expected = ndimage.gaussian_filter1d(plane, sigma, axis=0, mode="reflect" if is_mirrored else "constant")
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_ranks_without_sorting_are_plain_counts(rng):
    odd = np.array([-np.inf, -1e308, -1, -0.0, 0, 5e-324, 1e-300, 1, 1 + 2e-16, 1e308])
    for values in (odd, odd[1:], odd[3:], rng.normal(size=999).round(1), np.exp(rng.normal(size=999) * 50)):
        for count in (1, 2, 3, 5, 300) * 6:
            probes, counts = rng.choice(values, count), rng.integers(1, 4, len(values))
            expected = [(values < probes[:, None]) @ counts, (values <= probes[:, None]) @ counts]
            np.testing.assert_array_equal(Unsorted(values, counts).ranks(probes), expected)


def test_images_of_several_sizes(tmp_path, rng):
    shapes = {"a": (30, 40), "b": (45, 28), "c": (30, 40)}
    small = {name: normalised(rng.normal(size=(9, 11))) for name in shapes}
    points = {name: np.c_[np.arange(40) % 2, rng.random((40, 2)) * shape[::-1]] for name, shape in shapes.items()}
    for name, shape in shapes.items():
        save(tmp_path / "photos" / f"{name}.png", np.zeros((*shape, 3), np.uint8))
    truth = {"fixations": table(tmp_path, points), "images": tmp_path / "photos"}
    results = salmark.evaluate(write(tmp_path / "model", small), **truth)
    full = {name: zoomed(small[name], shape) for name, shape in shapes.items()}
    for row, (name, shape) in enumerate(shapes.items()):
        rest = [other for other in shapes if other != name]
        others = np.concatenate([points[other] * [1, *np.divide(shape, shapes[other])[::-1]] for other in rest])
        ratio = full[name] - zoomed(logsumexp([zoomed(full[other], (500, 500)) for other in rest], axis=0), shape)
        area = stats.mannwhitneyu(at(ratio, points[name]), at(ratio, others)).statistic / (40 * 80)
        assert scores(results, "shuffled_auc")[row] == pytest.approx(area)
        gain = bits(full[name], points[name]) - bits(center_bias(others, shape), points[name])
        assert scores(results, "info_gain")[row] == pytest.approx(gain, abs=1e-5)


@pytest.mark.parametrize("protocol", ["standard", "mit"])
def test_shuffled_auc_of_a_blind_and_of_a_perfect_model(tmp_path, study, protocol):
    planes, _, truth = study
    blind = write(tmp_path / "blind", dict.fromkeys(planes, planes["0"]))
    assert salmark.evaluate(blind, **truth, protocol=protocol, measures="shuffled_auc").value("shuffled_auc") == 0.5
    # Each density dwarfs the others on its own half, and their small differences there decide the order.
    slope = np.arange(8.0)[None]
    halves = {"a": normalised(np.where(slope < 4, 0, slope - 90)), "b": normalised(np.where(slope < 4, -90 - slope, 0))}
    truth = {"fixations": table(tmp_path, {"a": [(1, 3, 0)], "b": [(1, 0, 0)]}), "size": "8x1", "protocol": protocol}
    found = salmark.evaluate(write(tmp_path / "halves", halves), **truth, measures="shuffled_auc")
    assert scores(found, "shuffled_auc", "halves") == [1, 1]


def test_every_kind_of_file_and_any_number_of_workers_agree(tmp_path, study):
    planes, _, truth = study
    (tmp_path / "all/mat").mkdir(parents=True)
    with h5py.File(tmp_path / "all/flat.hdf5", "w") as flat, h5py.File(tmp_path / "all/nested.h5", "w") as nested:
        for name, plane in planes.items():
            flat.create_dataset(f"{name}.jpg", data=plane, compression=9)
            nested[f"Action/{name}.jpeg"] = plane.astype(">f8")
            savemat(tmp_path / f"all/mat/{name}.mat", {"density": plane})
    expected = salmark.evaluate(tmp_path / "model", **truth).per_image().drop("model")
    with ThreadPoolExecutor(3) as executor:
        results = salmark.evaluate(f"{tmp_path}/all/{{model}}", **truth | {"size": "maps"}, executor=executor)
    for model in ("flat", "nested", "mat"):
        assert results.per_image().filter(model=model).drop("model").equals(expected)
    assert scores(salmark.evaluate(tmp_path / "all/flat.hdf5", **truth), "nss", "flat") == expected["nss"].to_list()


def test_bad_files_are_named(tmp_path, study):
    planes, _, truth = study
    (tmp_path / "cut.h5").write_bytes(b"\x89HDF\r\n")
    with pytest.raises(SalmarkError, match=r"cut\.h5 cannot be read as an HDF5 file"):
        salmark.evaluate(tmp_path / "cut.h5", **truth)
    with h5py.File(tmp_path / "odd.h5", "w") as store:
        store.update(planes | {"3": "text", "4": np.full((24, 32), np.nan)})
    with pytest.raises(SalmarkError, match=r"(?s)odd\.h5/3.*odd\.h5/4.*NaN"):
        salmark.evaluate(tmp_path / "odd.h5", **truth)
    (tmp_path / "model/7.npy").unlink()
    save(tmp_path / "model/7.png", np.eye(24, 32, dtype=np.uint8) * 200)
    with pytest.raises(SalmarkError, match=r"both log densities and ordinary maps \(7\)"):
        salmark.evaluate(tmp_path / "model", **truth)


def test_a_given_baseline(tmp_path, study):
    planes, points, truth = study
    model, first = tmp_path / "model", tmp_path / "model/0.npy"
    itself = salmark.evaluate(model, **truth, baseline=model)
    assert itself.value("info_gain") == 0
    # These observers look at random places.
    assert np.isnan(itself.value("info_gain_explained"))
    assert "do not beat the baseline" in str(itself)
    assert "baseline:given" in str(itself)
    expected = [bits(planes[name], points[name]) - bits(planes["0"], points[name]) for name in planes]
    assert scores(salmark.evaluate(model, **truth, baseline=first), "info_gain") == pytest.approx(expected)
    flat = write(tmp_path / "flat", dict.fromkeys(planes, np.full((6, 8), 0.5)))
    results = salmark.evaluate([model, flat], **truth, baseline=flat)
    assert scores(results, "info_gain") == pytest.approx(scores(results, "log_likelihood"))
    assert scores(results, "log_likelihood", "flat") == pytest.approx([0] * 30, abs=1e-9)
    (flat / "5.npy").unlink()
    with pytest.raises(SalmarkError, match="no baseline for 1 image: 5"):
        salmark.evaluate(model, **truth, baseline=flat)
    np.save(tmp_path / "logits.npy", planes["0"] - 3)
    with pytest.raises(SalmarkError, match="A baseline is"):
        salmark.evaluate(model, **truth, baseline=tmp_path / "logits.npy")


def test_explained_names_the_images_that_have_no_ratio(tmp_path):
    """Two observers agree on A and B, and look at opposite corners of C. The baseline is uniform."""
    together, apart = [(1, 5.5, 5.5), (2, 5.5, 5.5)], [(1, 0.5, 0.5), (2, 19.5, 19.5)]
    peaked, flat = normalised(np.eye(20)), write(tmp_path / "flat", {"all": normalised(np.zeros((20, 20)))})
    model = write(tmp_path / "model", dict.fromkeys("ABC", peaked))
    options = {"size": "20x20", "baseline": flat / "all.npy", "measures": "info_gain_explained"}
    agreed = salmark.evaluate(model, fixations=table(tmp_path, dict.fromkeys("ABC", together)), **options)
    assert (agreed.summary()["n"].item(), agreed.notes) == (3, [])
    found = salmark.evaluate(model, fixations=table(tmp_path, {"A": together, "B": together, "C": apart}), **options)
    gain = bits(peaked, np.array(together))
    gold = 2 * gain / agreed.value("info_gain_explained") + np.log2(0.01 + 0.1)
    assert found.value("info_gain_explained") == pytest.approx(3 * gain / gold)
    assert found.summary()["n"].item() == 2
    assert "do not beat the baseline on 1 image: C" in str(found.notes)


def test_explained_needs_other_observers(tmp_path, tiny):
    model, truth = tiny
    table(tmp_path, TINY_POINTS | {"B": [(1, 0.5, 1.5), (1, 1.5, 2.5)]})
    ours, theirs, gold = (np.mean(found[:4]) for found in TINY_BITS.values())
    results = salmark.evaluate(model, **truth)
    assert results.value("info_gain_explained") == pytest.approx((ours - theirs) / (gold - theirs), abs=1e-5)
    assert "leaves out 1 image with one observer: B" in str(results.notes)
    pl.read_csv(truth["fixations"]).drop("observer").write_csv(truth["fixations"])
    assert "info_gain_explained" not in salmark.evaluate(model, **truth).per_image().columns
    with pytest.raises(SalmarkError, match="needs other observers"):
        salmark.evaluate(model, **truth, measures="info_gain_explained")


def test_given_densities_take_their_blur_from_sigma(tmp_path, study):
    *_, truth = study
    expected = salmark.evaluate(tmp_path / "model", **truth, measures="cc", save_densities=tmp_path / "truth")
    found = salmark.evaluate(tmp_path / "model", densities=tmp_path / "truth", fixations=truth["fixations"], sigma=2)
    assert found.value("cc") == pytest.approx(expected.value("cc"), abs=1e-4)
    assert "not blurred" in str(salmark.evaluate(tmp_path / "model", densities=tmp_path / "truth"))


def test_logarithms_below_the_range_of_floats_keep_their_bits():
    found = salmark.score(np.array([[0, -2000.0]]), fixations=[(1, 0)], measures="log_likelihood")
    assert found["log_likelihood"] == pytest.approx(1 - 2000 / np.log(2))


def test_a_fixation_on_zero_density_leaves_no_score(tmp_path, tiny):
    model, truth = tiny
    holed = write(tmp_path / "holed", TINY | {"B": normalised(np.where(np.eye(3, 4, -1), -np.inf, 0))})
    results = salmark.evaluate([holed, model], **truth)
    for measure in ("log_likelihood", "info_gain", "info_gain_explained"):
        assert [np.isnan(results.value(measure, model=name)) for name in ("holed", "model")] == [True, False]
    assert np.isfinite([results.value(measure, model="holed") for measure in ("kl", "shuffled_auc", "nss")]).all()
    assert any("density 0 on 1 image: B" in note for note in results.notes)
    assert salmark.score(np.load(holed / "B.npy"), fixations=[(0, 1)])["log_likelihood"] == -np.inf
    with pytest.raises(SalmarkError, match=r"B\.npy is −∞ at a fixation"):
        salmark.evaluate(model, **truth, baseline=holed)


def test_a_center_bias_that_rules_out_a_fixation_is_reported(tiny):
    model, truth = tiny
    assert "nearly 0" not in str(salmark.evaluate(model, **truth))
    assert "nearly 0 at 6 fixations" in str(salmark.evaluate(model, **truth | {"center_bandwidth": 0.01}).notes)
