"""Each protocol's figures are checked against a plain evaluation under it."""

import numpy as np
import pytest
from support import salmark_command, salmark_json, save, write_dataset

import salmark
from salmark.io import sources


@pytest.fixture
def folders(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, 5)
    save(masks / "empty.png", np.zeros((9, 9), np.uint8))
    for folder in maps.values():
        save(folder / "empty.png", np.eye(9, dtype=np.uint8))
    return maps, masks


def test_the_shifts_add_up_to_each_gap(folders):
    maps, masks = folders
    comparison = salmark.compare_protocols(maps, masks=masks)
    shifts, standard = comparison.gaps(), salmark.evaluate(maps, masks=masks)
    for protocol in ("pysodmetrics", "basnet", "achanta"):
        for row in salmark.evaluate(maps, masks=masks, protocol=protocol).summary().to_dicts():
            figure = {"model": row["model"], "measure": row["measure"]}
            assert comparison.summary().filter(**figure)[protocol].item() == row["value"]
            total = shifts.filter(protocol=protocol, **figure)["shift"].sum()
            assert standard.value(**figure) + total == pytest.approx(row["value"], abs=1e-10)
    assert shifts.filter(protocol="pysodmetrics", measure="weighted_f")["choice"].to_list() == ["empty_masks"] * 2


def test_every_format_names_the_choice_and_keeps_text_as_text(folders):
    maps, masks = folders
    arguments = ["protocols", f"=[red]_$x$={maps['poor']}", "--masks", masks]
    for name, model in {
        "table": "=[red]_$x$",
        "csv": "'=[red]_$x$",
        "markdown": r"=\[red\]\_\$x\$",
        "latex": r"=[red]\_\$x\$",
    }.items():
        output = salmark_command(*arguments, "--format", name).stdout
        assert model in output
        assert "pysodmetrics: empty-masks=zero" in output
    assert {gap["choice"] for gap in salmark_json(*arguments)["gaps"]} >= {"averaging", "empty_masks", "e_divisor"}


def test_the_gap_in_max_f_on_real_maps_is_the_averaging(data):
    """0.809840 from PySODMetrics, and 0.846872 from sal_eval_toolbox in MATLAB."""
    gaps = salmark.compare_protocols(data / "sod/maps/DSS", masks=data / "sod/masks", measures="max_f").gaps()
    expected = [("averaging", pytest.approx(0.846872 - 0.809840, abs=1e-6))]
    assert gaps.filter(protocol="basnet").select("choice", "shift").rows() == expected


@pytest.fixture
def awkward(tmp_path, rng):
    """On each image, another choice of the protocol matters."""
    disc = np.hypot(*np.indices((30, 40)) - 14) < 9
    noisy = [rng.integers(0, 256, disc.shape) // 2 + 127 * disc for _ in range(6)]
    pairs = {
        "whole range": (disc * 255, (noisy[0] * 2).clip(60, 315) - 60),
        "dim": (disc * 255, noisy[1] // 2),
        "raised": (disc * 255, noisy[2] // 2 + 40),
        "blank": (disc * 255, disc * 0),
        "other size": (disc * 255, noisy[3][::2, ::2]),
        "level 128": (disc * 127 + np.roll(disc, 3) * 128, noisy[4]),
        "empty": (disc * 0, noisy[5] // 3),
    }
    for name, planes in pairs.items():
        for folder, plane in zip(("gt", "ours"), planes, strict=True):
            save(tmp_path / folder / f"{name}.png", plane.astype(np.uint8))
    return tmp_path / "ours", tmp_path / "gt"


@pytest.mark.parametrize("measures", ["default", "weighted_f", "ap,boundary_f,si_mae,max_specificity"])
def test_tallies_are_shared_only_where_no_choice_matters(awkward, measures):
    maps, masks = awkward
    for protocol, shared in salmark.compare_protocols(maps, masks=masks, measures=measures).runs.items():
        alone = salmark.evaluate(maps, masks=masks, measures=measures, protocol=protocol)
        assert shared.per_image().equals(alone.per_image())
        assert shared.readings == alone.readings


def test_each_file_is_decoded_once(awkward, monkeypatch):
    decoded, decode = [], sources.decode
    monkeypatch.setattr(sources, "decode", lambda path, fit: decoded.append(path) or decode(path, fit))
    salmark.compare_protocols(awkward[0], masks=awkward[1], workers=1)
    assert len(decoded) == len(set(decoded)) == 14
