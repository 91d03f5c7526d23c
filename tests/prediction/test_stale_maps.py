"""After any change to a model, its maps are the new model's or the run stops. Each model here returns one channel."""

import importlib
import sys

import numpy as np
import pytest
from known_models import write_scenes
from PIL import Image
from support import salmark_command, salmark_json, save

import salmark
from salmark import SalmarkError

NET = """
import pathlib, lab_settings
channel = int(pathlib.Path("weights.txt").read_text()) + lab_settings.SHIFT
def predict(rgb):
    return rgb[..., channel]
"""
CHANGES = {"weights": ("weights.txt", "1"), "import": ("lab_settings.py", "SHIFT = 0 + 1")}
FOLDERS = {"images": "photos", "out": "maps"}


@pytest.fixture
def lab(tmp_path, rng, monkeypatch):
    for index in range(12):
        save(tmp_path / "photos" / f"{index:02}.png", rng.integers(0, 256, (20, 30, 3), np.uint8))
    for name, text in {"lab_net.py": NET, "lab_settings.py": "SHIFT = 0", "weights.txt": "0"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in ("lab_net", "lab_settings"):
        sys.modules.pop(name, None)


def channels_in(lab):
    """Which channel of its photo each map is."""
    pairs = [(Image.open(path), Image.open(lab / "photos" / path.name)) for path in sorted(lab.glob("maps/*/*.png"))]
    return [(np.array(photo) == np.array(saliency)[..., None]).all(axis=(0, 1)).argmax() for saliency, photo in pairs]


def change(lab, kind):
    name, text = CHANGES[kind]
    (lab / name).write_text(text)


@pytest.mark.parametrize("kind", CHANGES)
def test_a_changed_model_makes_every_map_again(lab, kind):
    command = ("predict", "lab_net:predict", "--images", "photos", "--out", "maps")
    salmark_command(*command)
    change(lab, kind)
    assert "has changed, so salmark replaced 12 earlier maps" in salmark_command(*command).stderr
    assert channels_in(lab) == [1] * 12
    (lab / "lab_net.py").write_text(NET + "# Only a comment is new.")
    assert "Kept 12" in salmark_command(*command).stdout


def test_a_scorecard_does_not_score_the_earlier_models_kept_maps(lab, rng):
    write_scenes(lab / "scenes", rng)
    command = ["scorecard", "lab_net:predict", "--images", "scenes/images", "--masks", "scenes/masks", "--sample", 0]
    # The object is red on green.
    assert salmark_json(*command, "--keep-maps", "kept")["scorecard"][0]["auc"] == 1
    change(lab, "weights")
    assert salmark_json(*command, "--keep-maps", "kept", "--as-given")["scorecard"][0]["auc"] == 0


@pytest.mark.parametrize("kind", CHANGES)
def test_a_process_that_holds_outdated_code_stops(lab, kind):
    salmark.predict("lab_net:predict", **FOLDERS)
    assert salmark.predict("lab_net:predict", **FOLDERS).kept == 12
    change(lab, kind)
    for out in ("maps", "elsewhere"):
        with pytest.raises(SalmarkError, match=r"imported lab_net before this run.*Restart Python"):
            salmark.predict("lab_net:predict", images="photos", out=out)
    assert not list(lab.glob("elsewhere/*/*"))
    (lab / "lab_net.py").write_text("a slip")
    with pytest.raises(SalmarkError, match=r"fails in a new process.*SyntaxError"):
        salmark.predict("lab_net:predict", **FOLDERS)


def test_a_worker_that_imports_another_model_than_the_caller_holds_stops(lab):
    net = importlib.import_module("lab_net")
    salmark.predict(net.predict, **FOLDERS, workers=2)
    net.channel = 2
    with pytest.raises(SalmarkError, match="A worker's maps are not those of the calling process"):
        salmark.predict(net.predict, **FOLDERS, workers=2)
    assert set(channels_in(lab)) <= {2}
    salmark.predict(net.predict, **FOLDERS)
    assert channels_in(lab) == [2] * 12


def test_resuming_asks_the_model_about_a_few_photos_and_allows_for_rounding(lab, rng):
    calls = []

    def model(rgb):
        calls.append(rgb)
        return (rgb[..., 0] + 0.5) / 256 + rng.normal(0, 1e-6, rgb.shape[:2])

    salmark.predict(model, **FOLDERS)
    calls.clear()
    assert (salmark.predict(model, **FOLDERS).kept, len(calls)) == (12, 5)


def test_blank_maps_do_not_show_that_a_model_is_the_same(lab):
    for index in {*range(12)} - {5}:
        save(lab / "photos" / f"{index:02}.png", np.zeros((20, 30, 3), np.uint8))
    for channel in (0, 1):
        salmark.predict({"m": lambda rgb, channel=channel: rgb[..., channel * (len(rgb) == 20)]}, **FOLDERS)
    assert channels_in(lab)[5] == 1


def test_one_map_of_another_model_among_the_right_ones_is_found(lab):
    salmark.predict({"m": lambda rgb: rgb[..., 0]}, **FOLDERS)
    salmark.predict({"m": lambda rgb: rgb[..., 2]}, images="photos", out="other")
    (lab / "other/m/05.png").replace(lab / "maps/m/05.png")
    assert salmark.predict({"m": lambda rgb: rgb[..., 0]}, **FOLDERS).made == 1
    assert channels_in(lab) == [0] * 12


def test_one_model_may_add_maps_of_other_photos_to_its_folder(lab):
    for name in ("00", "01"):
        salmark.predict("sr", images=f"photos/{name}.png", out="maps")
    assert salmark.predict("sr", **FOLDERS).kept == 2


def test_a_model_that_draws_random_numbers_runs_but_never_resumes(lab):
    (lab / "lab_net.py").write_text("import numpy\ndef predict(rgb):\n    return numpy.random.rand(*rgb.shape[:2])")
    assert [salmark.predict("lab_net:predict", **FOLDERS).made for _ in range(2)] == [12, 12]
