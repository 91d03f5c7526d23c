"""What must hold for every entry of the registry, on the inputs that break other evaluators."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import blob, noisy, save, write_dataset

import salmark
from salmark.regions.extras import catalogue
from salmark.regions.registry import MEASURES
from salmark.tasks.choosing import choose_measures
from salmark.tasks.masks.task import TASK

BUILT_IN = dict(MEASURES)
EXTRAS = [measure.name for measure in catalogue.MEASURES]
INDICES = np.arange(24 * 31).reshape(24, 31)
MASKS = {
    "empty": INDICES < 0,
    "full": INDICES >= 0,
    "one pixel": INDICES == 100,
    "one pixel in the last corner": INDICES.max() == INDICES,
    "all but one pixel": INDICES != 100,
    "one row": INDICES // 31 == 5,
    "one column": INDICES % 31 == 0,
    "checkerboard": INDICES % 2 == 0,
    "block": (INDICES // 31 > 11) & (INDICES % 31 > 15),
    "image of one row": INDICES[:1] % 9 < 4,
    "image of one column": INDICES[:, :1] < 300,
    "image of one object pixel": np.ones((1, 1), bool),
    "image of one background pixel": np.zeros((1, 1), bool),
}


def scores(saliency, mask, names=BUILT_IN, **options):
    photo = np.random.default_rng(1).integers(0, 256, (*mask.shape, 3), np.uint8)
    return salmark.score(saliency, mask=mask, image=photo, measures=list(names), **options)


def maps_for(mask, rng):
    constants = [np.full(mask.shape, level, np.uint8) for level in (0, 77, 255)]
    return [*constants, mask * np.uint8(255), ~mask * np.uint8(255), noisy(rng, mask), rng.random(mask.shape)]


def is_declared_undefined(measure, mask):
    if measure.name == "false_alarm":
        return mask.any()
    needs = measure.quantity.needs
    return ("object" in needs and not mask.any()) or ("background" in needs and mask.all())


@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
def test_scores_are_in_range_or_declared_undefined(rng, mask):
    for saliency in maps_for(mask, rng):
        for name, value in scores(saliency, mask).items():
            low, high = BUILT_IN[name].range
            if is_declared_undefined(BUILT_IN[name], mask):
                assert math.isnan(value), name
            else:
                assert math.isfinite(value), name
                assert low - 1e-12 <= value <= high + 1e-12, name


@pytest.mark.parametrize("protocol", [name for name in TASK.protocols if name != "standard"])
def test_other_protocols_keep_the_extra_measures_in_range(rng, protocol):
    for mask in MASKS.values():
        is_skipped = not mask.any() and TASK.protocols[protocol].empty_masks == "skip"
        for saliency in maps_for(mask, rng):
            for name, value in scores(saliency, mask, EXTRAS, protocol=protocol).items():
                low, high = BUILT_IN[name].range
                may_be_undefined = is_skipped or is_declared_undefined(BUILT_IN[name], mask)
                assert low <= value <= high or (may_be_undefined and math.isnan(value)), name


def test_no_map_beats_a_blank_one_on_an_empty_mask(rng):
    mask = MASKS["empty"]
    blank, *others = (scores(saliency, mask) for saliency in maps_for(mask, rng))
    for name, measure in BUILT_IN.items():
        if is_declared_undefined(measure, mask):
            continue
        assert all(measure.merit(blank[name]) >= measure.merit(other[name]) for other in others), name
        # The first threshold of a curve selects every pixel, whatever the map.
        if name != "max_fpr":
            best = 1 if measure.direction == "higher" else 0
            assert blank[name] == pytest.approx(best, abs=1 / 256 if name.startswith("mean_") else 1e-12), name


@pytest.mark.parametrize("protocol", TASK.protocols)
def test_a_map_scores_the_same_in_every_type(rng, protocol):
    mask = blob(rng)
    mask[:9, :8] = True
    # In the second map, a level lies exactly at twice the mean, and another at half of the range.
    maps = [noisy(rng, mask), np.resize(np.uint8([0, 0, 0, 50, 100, 150, 0, 100]), mask.shape)]
    maps += [np.clip(maps[0], 31, 190), np.where(mask, 129, 128).astype(np.uint8)]
    for saliency in maps:
        expected = scores(saliency, mask, EXTRAS, protocol=protocol, levels="exact")
        for form in (saliency * np.uint16(257), saliency / np.float32(255), saliency / 255):
            assert scores(form, mask, EXTRAS, protocol=protocol, levels="exact") == pytest.approx(expected, abs=1e-6)


def test_entries_are_described_and_can_be_sent_to_workers():
    for measure in catalogue.MEASURES:
        assert all([measure.label, measure.formula, measure.source, measure.blind_spot, measure.effort]), measure.name
        assert {pickle.loads(pickle.dumps(measure.quantity.tally))} == {measure.quantity.tally}


@pytest.mark.parametrize("name", ["sod", "cod", "dis", "polyp"])
def test_named_sets_hold_known_measures(name):
    assert tuple(measure.name for measure in choose_measures(TASK, name)) == TASK.sets[name]


def test_the_catalogue_loads_no_image_library():
    program = "import sys, salmark.regions.extras.catalogue; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    assert not {"cv2", "skimage", "scipy.spatial", "salmark.regions.extras.boundaries"} & set(loaded)


def test_a_folder_scores_as_its_images_do(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, names=1)
    photo = rng.integers(0, 256, (48, 64, 3), np.uint8)
    save(tmp_path / "photos" / "000.png", photo)
    results = salmark.evaluate(
        maps, masks=masks, images=tmp_path / "photos", measures=EXTRAS, workers=1, progress=False
    )
    for model, folder in maps.items():
        saliency, mask = (np.array(Image.open(place / "000.png")) for place in (folder, masks))
        expected = salmark.score(saliency, mask=mask, image=photo, measures=EXTRAS)
        assert {name: results.value(name, model=model) for name in EXTRAS} == pytest.approx(expected)


@pytest.mark.parametrize("divisor", [None, 255])
def test_a_void_margin_scores_as_if_it_were_cut_off(rng, divisor):
    mask, names = blob(rng), "ap,mse,pooled_iou,target_pd,target_fa"
    saliency = np.hstack([noisy(rng, mask, 0.3) // 2 + 70, rng.integers(0, 256, (48, 9), np.uint8)])
    saliency = saliency / divisor if divisor else saliency
    labels = np.pad(mask.astype(np.uint8), [(0, 0), (0, 9)], constant_values=7)
    found = salmark.score(saliency, mask=labels, void=7, object_labels=1, measures=names)
    assert found == pytest.approx(salmark.score(saliency[:, :-9], mask=mask, measures=names))
