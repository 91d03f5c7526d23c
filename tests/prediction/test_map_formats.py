"""How maps are stored. A model's own output, scored directly, is the expected value."""

import numpy as np
import pytest
from PIL import Image
from support import save

import salmark
from salmark import SalmarkError


def log_density(rgb):
    logits = rgb[::2, ::2, 0] / 12.0
    return logits - np.log(np.exp(logits).sum())


def density(rgb):
    weights = np.exp(rgb[..., 0] / 12.0)
    return weights / weights.sum()


def redness(rgb):
    return rgb[..., 0] / 255


@pytest.fixture
def predict(tmp_path, rng):
    for name in "abc":
        save(tmp_path / "photos" / f"{name}.png", rng.integers(0, 256, (20, 30, 3), dtype=np.uint8))
    return lambda model, **options: salmark.predict({"m": model}, images=tmp_path / "photos", out=tmp_path, **options)


def photo(folder, name="a"):
    return np.array(Image.open(folder / f"photos/{name}.png"))


def names(folder):
    return sorted(path.name for path in (folder / "m").iterdir())


@pytest.mark.parametrize("model", [log_density, density])
def test_a_density_keeps_its_scores_and_resumes(tmp_path, predict, model):
    assert predict(model).made == 3
    truth = {"fixations": [(3, 4), (20, 11)], "size": "30x20", "sigma": 2, "measures": "kl,log_likelihood,nss"}
    expected = salmark.score(model(photo(tmp_path)), **truth)
    assert salmark.score(np.load(tmp_path / "m/a.npy"), **truth) == pytest.approx(expected, abs=1e-5)
    assert predict(model).kept == 3
    assert predict(lambda rgb: model(rgb // 2)).made == 3


def test_another_format_replaces_the_files(tmp_path, predict):
    expected = redness(photo(tmp_path))
    for map_format, suffix, white in [("npy", "npy", 1), ("png16", "png", 65535), (None, "png", 255)]:
        assert [predict(redness, map_format=map_format).made for _ in range(2)] == [3, 0]
        assert names(tmp_path) == [f"{name}.{suffix}" for name in "abc"]
        found = (np.load if suffix == "npy" else Image.open)(tmp_path / f"m/a.{suffix}")
        assert np.array(found) / white == pytest.approx(expected, abs=1e-6)
    with pytest.raises(SalmarkError, match="png16"):
        predict(redness, map_format="tiff")


def test_a_density_in_8_bits_peaks_at_white(tmp_path, predict):
    predict(density, map_format="png")
    assert np.array(Image.open(tmp_path / "m/a.png")).max() == 255


def test_a_faint_map_that_sums_to_1_by_chance_is_no_density(tmp_path, predict):
    save(tmp_path / "photos/a.png", np.zeros((20, 30, 3), np.uint8))
    predict(lambda rgb: np.maximum(redness(rgb), 1 / 600))
    assert names(tmp_path) == ["a.png", "b.png", "c.png"]


def test_an_array_of_the_user_is_never_replaced(tmp_path, predict):
    predict(density)
    edited = bytearray((tmp_path / "m/a.npy").read_bytes())
    edited[200] ^= 1
    (tmp_path / "m/a.npy").write_bytes(edited)
    np.save(tmp_path / "m/b.npy", np.eye(3))
    with pytest.raises(SalmarkError, match=r"did not write .*a\.npy.*b\.npy"):
        predict(density)


def test_a_scorecard_keeps_densities(tmp_path, predict):
    rows = [f"{name},{x},{y}" for name in "abc" for y, x in np.argwhere(photo(tmp_path, name)[..., 0] > 250)]
    (tmp_path / "gaze.csv").write_text("\n".join(["image,x,y", *rows]))
    truth = {"fixations": tmp_path / "gaze.csv", "images": tmp_path / "photos", "sigma": 1, "measures": "tuebingen"}
    models = {"log": log_density, "plain": density}
    card = salmark.scorecard(models, **truth, sample=1, keep_maps=tmp_path / "kept")
    expected = salmark.evaluate(salmark.predict(models, images=truth["images"], out=tmp_path / "maps"), **truth)
    for model in models:
        for measure in ("kl", "shuffled_auc"):
            assert card.value(measure, model=model) == expected.value(measure, model=model)
