"""Each protocol's figures are checked against a plain evaluation under it."""

import numpy as np
import pytest
from support import salmark_command, salmark_json, save, write_dataset

import salmark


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
