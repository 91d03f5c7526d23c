"""The files are made here, so their counts, sizes and kinds are known."""

import json

import numpy as np
import pytest
from PIL import Image
from support import salmark_command, save, write_dataset

import salmark


@pytest.fixture
def folders(tmp_path, rng):
    return write_dataset(tmp_path, rng, 4)


def test_counts_sizes_and_kinds(folders, tmp_path):
    maps, masks = folders
    for path in masks.iterdir():
        save(tmp_path / "raw" / f"{path.stem}.npy", np.where(np.array(Image.open(path))[::2, ::2], 3.0, -5.0))
    found = salmark.inspect([maps["good"], tmp_path / "raw"], masks=masks, out=tmp_path / "look")
    assert [(row["source"], row["images"], row["sizes"], row["kind"]) for row in found.readings] == [
        ("truth", 4, "64×48", "grey"),
        ("good", 4, "64×48", "grey"),
        ("raw", 4, "32×24", "logits"),
    ]
    assert found.problems == []
    assert Image.open(tmp_path / "look/contact-sheet.png").format == "PNG"
    assert [row["source"] for row in salmark.inspect(masks=masks).readings] == ["truth"]


def test_every_problem_is_shown_with_what_can_be_read(folders, tmp_path):
    maps, masks = folders
    (maps["good"] / "001.png").unlink()
    (maps["poor"] / "002.png").write_bytes(b"")
    shown = salmark_command("inspect", *maps.values(), "--masks", masks, "--format", "json", status=2)
    found = json.loads(shown.stdout)
    assert [(row["images"], row["kind"]) for row in found["readings"]] == [(4, "grey"), (3, "grey"), (4, None)]
    assert "good lacks 1 of 4" in found["problems"][0]
    assert "002.png cannot be read" in found["problems"][1]


def test_a_mistake_is_a_problem(folders):
    maps, masks = folders
    for path in maps["good"].iterdir():
        save(path, ~np.array(Image.open(path)))
    (problem,) = salmark.inspect(maps, masks=masks).problems
    assert "--correct good=inverted" in problem
    assert salmark.inspect(maps, masks=masks, correct="good=inverted").problems == []
