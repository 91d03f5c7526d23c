"""Figures that independent programs gave for real data sets."""

import csv
import re

import pytest

import salmark

MODELS = ("Amulet", "DSS", "PiCANet")
SOD = {
    # PySODMetrics 1.6.2; AUC is the rank statistic of the raw levels.
    "pysodmetrics": {
        "mae": (0.133181, 0.117669, 0.098509),
        "s_measure": (0.768023, 0.756381, 0.800597),
        "weighted_f": (0.704533, 0.730262, 0.739411),
        "max_f": (0.793651, 0.809840, 0.830047),
        "mean_f": (0.770518, 0.796435, 0.788003),
        "adaptive_f": (0.774798, 0.801726, 0.805265),
        "max_e": (0.823104, 0.830345, 0.873150),
        "mean_e": (0.796086, 0.800808, 0.806781),
        "adaptive_e": (0.804275, 0.805533, 0.822941),
        "auc": (0.922649, 0.858147, 0.941065),
    },
    # sal_eval_toolbox in MATLAB.
    "basnet": {"max_f": (0.821211, 0.846872, 0.868485)},
    # A NumPy version of the MATLAB recipe.
    "achanta": {
        "adaptive_precision": (0.803742, 0.889814, 0.796508),
        "adaptive_recall": (0.730626, 0.660826, 0.687139),
        "adaptive_f": (0.785600, 0.823928, 0.768289),
    },
}
# pysaliency 0.2.22 with the MIT/Tübingen benchmark's settings.
OSIE = {
    "spectral": (0.741359, 0.704070, 0.991802, 0.329050, 0.401227, 1.223826),
    "centre": (0.742696, 0.501745, 0.871363, 0.327997, 0.387764, 1.228721),
}


def on_sod(data, **options):
    return salmark.evaluate([data / "sod/maps" / model for model in MODELS], masks=data / "sod/masks", **options)


@pytest.mark.parametrize("protocol", SOD)
def test_sod(data, protocol):
    results = on_sod(data, protocol=protocol)
    for measure, expected in SOD[protocol].items():
        assert [results.value(measure, model=model) for model in MODELS] == pytest.approx(expected, abs=5e-7)
    unselected = re.findall(r"nothing passes the adaptive threshold in (\d+)", " ".join(results.notes))
    assert unselected == (["4", "3", "14"] if protocol == "achanta" else [])


def test_sod_per_image_against_matlab(data):
    found = {(row["model"], row["image"]): row for row in on_sod(data, protocol="basnet").per_image().to_dicts()}
    with open(data / "sod/expected-matlab.csv", encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    assert len(expected) == len(found) == 450
    for row in expected:
        for measure in ("mae", "s_measure"):
            assert found[row["model"], row["image"]][measure] == pytest.approx(float(row[measure]), abs=1e-6)


def test_cod_against_its_authors_matlab_results(data):
    printed = dict(re.findall(r"(\w+):(0\.\d+)", (data / "cod/COD10K_result.txt").read_text()))
    names = {"Smeasure": "s_measure", "wFmeasure": "weighted_f", "MAE": "mae"}
    for theirs, ours in (("adp", "adaptive"), ("mean", "mean"), ("max", "max")):
        names |= {f"{theirs}Em": f"{ours}_e", f"{theirs}Fm": f"{ours}_f"}
    results = salmark.evaluate(data / "cod/maps/SINet", masks=data / "cod/masks")
    assert {theirs: f"{results.value(ours):.3f}" for theirs, ours in names.items()} == printed


@pytest.mark.parametrize(
    ("file", "options"),
    [("fixations.csv", {"sigma": 24, "size": "800x600"}), ("fixations.mat", {"missing": "common", "size": "maps"})],
)
def test_osie(data, file, options):
    results = salmark.evaluate(data / "osie/maps/{model}", fixations=data / "osie" / file, **options)
    for model, expected in OSIE.items():
        found = [results.value(name, model=model) for name in ("auc", "shuffled_auc", "nss", "cc", "sim", "kl")]
        assert found == pytest.approx(expected, abs=1e-6)
