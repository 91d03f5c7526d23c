"""What the built-in models must do, on displays whose answer is known from their design."""

import cv2
import numpy as np
import pytest
from skimage import data as bundled

from salmark.models import resolve_model
from salmark.models.built_in import built_in_models

ALL = list(built_in_models())
SEEING = [name for name in ALL if name != "center"]
SEEING_COLOUR = [name for name in SEEING if name != "sr"]
CELL = 64
# Neither is the middle of the 5×7 display, which a centre bias alone would find.
TARGETS = [(1, 4), (3, 2)]


def display(draw, target, background=110):
    photo = np.full((5 * CELL, 7 * CELL, 3), background, np.uint8)
    for row, column in np.ndindex(5, 7):
        draw(photo, np.array([column, row]) * CELL + CELL // 2, (row, column) == target)
    return photo


def most_salient_cell(name, photo):
    saliency = resolve_model(name).predict(photo)
    per_cell = saliency.reshape(5, CELL, 7, CELL).mean(axis=(1, 3))
    return np.unravel_index(per_cell.argmax(), per_cell.shape)


def finds_the_odd_colour(name, target):
    """Each colour takes its turn as the odd one, so that preferring one of them is not enough."""

    def discs(common, odd_one):
        def disc(photo, centre, odd):
            cv2.circle(photo, centre, 18, odd_one if odd else common, cv2.FILLED)

        return display(disc, target, background=255)

    # These match in grey level and in their brightest channel.
    red, blue = (255, 60, 60), (0, 150, 255)
    return most_salient_cell(name, discs(red, blue)) == most_salient_cell(name, discs(blue, red)) == target


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ALL)
def test_an_odd_colour_pops_out_for_the_models_that_use_colour(name, target):
    assert finds_the_odd_colour(name, target) == (name in SEEING_COLOUR)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("common", "odd_one"), [((0, 20), (20, 0)), ((14, 14), (14, -14))])
@pytest.mark.parametrize("name", ["it", "gbvs", "aim"])
def test_a_turned_bar_pops_out(name, common, odd_one, target):
    def bar(photo, centre, odd):
        reach = odd_one if odd else common
        cv2.line(photo, centre - reach, centre + reach, (255, 255, 255), 6, cv2.LINE_AA)

    assert most_salient_cell(name, display(bar, target)) == target


@pytest.mark.parametrize("name", SEEING)
def test_a_lone_square_is_found_despite_exact_zeros_in_its_spectrum(name):
    def square(photo, centre, odd):
        if odd:
            cv2.rectangle(photo, centre - 14, centre + 13, (255, 255, 255), cv2.FILLED)

    assert most_salient_cell(name, display(square, (1, 4))) == (1, 4)


@pytest.mark.parametrize("name", SEEING)
def test_a_flat_photo_gives_zeros(name, rng):
    for colour in [(0, 0, 0), (255, 255, 255), (255, 0, 0), *rng.integers(256, size=(4, 3))]:
        photo = np.full((*rng.integers(1, 300, size=2), 3), colour, np.uint8)
        assert not resolve_model(name).predict(photo).any(), (colour, photo.shape)


@pytest.mark.parametrize("name", ALL)
def test_any_size_gives_a_map_in_range_and_leaves_the_photo_alone(name, rng):
    sizes = [(1, 1), (2, 2), (8, 8), (1, 3000), (3000, 1), (3, 700), *rng.integers(1, 150, size=(4, 2))]
    for size in sizes:
        photo = rng.integers(256, size=(*size, 3), dtype=np.uint8)
        before = photo.copy()
        saliency = resolve_model(name).predict(photo)
        assert (saliency.shape, saliency.dtype) == (tuple(size), np.float32)
        assert 0 <= saliency.min() <= saliency.max() <= 1
        assert np.array_equal(photo, before)


@pytest.mark.parametrize("name", ALL)
def test_memory_layout_does_not_change_the_map(name):
    view = bundled.coffee()[::4, ::-4]
    view.flags.writeable = False
    model = resolve_model(name)
    assert np.array_equal(model.predict(view), model.predict(view.copy()))


@pytest.mark.parametrize("name", ALL)
def test_the_card_tells_the_truth_about_resolution(name):
    model = resolve_model(name)
    assert model.run(bundled.chelsea()).full_resolution == model.card.full_resolution


@pytest.mark.parametrize("name", ["it", "gbvs", "pqft", "ft", "hc", "center"])
def test_a_mirrored_photo_gives_a_mirrored_map(name):
    photo, model = bundled.chelsea(), resolve_model(name)
    assert model.predict(photo[:, ::-1])[:, ::-1] == pytest.approx(model.predict(photo), abs=0.01)


@pytest.mark.parametrize("name", ["aim", "rc", "sf"])
def test_a_photo_beyond_the_working_size_is_not_called_full_resolution(name, monkeypatch):
    monkeypatch.setattr("salmark.models.scaling.MOST_WORKING_PIXELS", 10_000)
    saliency, full_resolution, *_ = resolve_model(name).run(bundled.chelsea())
    assert saliency.shape == (300, 451)
    assert not full_resolution


def read_rgb(path):
    return cv2.cvtColor(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


@pytest.mark.parametrize("name", ["ft", "hc"])
def test_maps_match_those_stored_in_salbenchmark(name, data):
    photos = sorted((data / "model-outputs" / "images").iterdir())
    assert len(photos) == 6
    for path in photos:
        stored = read_rgb(data / "model-outputs" / name.upper() / f"{path.stem}.png")[..., 0]
        saliency = resolve_model(name).predict(read_rgb(path))
        assert np.corrcoef(saliency.ravel(), stored.ravel())[0, 1] >= 0.99
        assert np.abs(saliency - stored / 255).mean() < 0.03


def test_rc_clearly_beats_ft_and_sr_on_objects(data):
    paths = sorted((data / "sod" / "images").iterdir())[::4]
    pairs = [(read_rgb(path), read_rgb(data / "sod" / "masks" / f"{path.stem}.png")[..., 0] > 127) for path in paths]

    def adaptive_f(name, photo, mask):
        saliency = resolve_model(name).predict(photo)
        chosen = saliency >= min(2 * saliency.mean(), 1)
        return 1.3 * (chosen & mask).sum() / (0.3 * mask.sum() + chosen.sum())

    rc, ft, sr = (np.mean([adaptive_f(name, *pair) for pair in pairs]) for name in ("rc", "ft", "sr"))
    assert rc > max(ft, sr) + 0.1
