"""The fixed numbers come from running the official tool, davis2017-evaluation ac7c43f."""

import itertools
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support import save

import salmark

NAMES = ("jf_mean", "j_mean", "j_recall", "j_decay", "f_mean", "f_recall", "f_decay")
SEMI = (0.5404932, 0.4640476, 0.5, 0.2136905, 0.6169388, 0.7, 0.3423469)
UNSUPERVISED = (0.6033771, 0.5350340, 0.5714286, 0.0638889, 0.6717201, 0.7142857, 0.1173469)
WITH_VOID = (0.6478741, 0.5671769, 0.5714286, 0.1388889, 0.7285714, 0.7142857, 0.25)
COLOURS = np.zeros((256, 3), np.uint8)
COLOURS[[1, 2, 255]] = (128, 0, 0), (0, 128, 0), (224, 224, 192)


def clip(has_void=False):
    ours, truth = np.zeros((2, 7, 12, 16), np.uint8)
    for t in range(7):
        truth[t, 2:7, 1 + t : 6 + t], ours[t, 2:7, 1 + t // 2 : 6 + t // 2] = 1, 1
    truth[:5, 8:, 10:], ours[:3, 9:, 8:] = 2, 2
    truth[:, 9:, 8:10] = 255 * has_void
    return ours, truth


def with_palette(labels, colours=COLOURS):
    image = Image.fromarray(labels)
    image.putpalette(colours.tobytes())
    return image


def write(folder, stored=with_palette, **clips):
    for name, frames in clips.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for index, labels in enumerate(frames):
            stored(labels).save(folder / name / f"{index:05}.png")
    return folder


def values(results, **where):
    return [results.value(name, **where) for name in NAMES]


def scored(folder, ours, truth, **options):
    return salmark.evaluate(write(folder / "ours", a=ours), objects=write(folder / "gt", a=truth), **options)


@pytest.mark.parametrize(
    ("protocol", "has_void", "is_swapped", "expected"),
    [
        ("standard", False, False, SEMI),
        ("standard", True, False, SEMI),
        ("unsupervised", False, False, UNSUPERVISED),
        ("unsupervised", False, True, UNSUPERVISED),
        ("unsupervised", True, False, WITH_VOID),
    ],
)
def test_the_official_scores(tmp_path, protocol, has_void, is_swapped, expected):
    ours, truth = clip(has_void)
    results = scored(tmp_path, (3 - ours) % 3 if is_swapped else ours, truth, protocol=protocol)
    assert values(results) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    "stored",
    [
        Image.fromarray,
        lambda labels: Image.fromarray(labels.astype(np.uint16)),
        lambda labels: Image.fromarray(COLOURS[labels]),
        lambda labels: with_palette(labels).convert("RGBA"),
        lambda labels: with_palette(~labels, COLOURS[::-1]),
    ],
)
def test_every_way_to_store_labels_gives_one_result(tmp_path, stored):
    ours, truth = (write(tmp_path / name, stored, a=frames) for name, frames in zip("pg", clip(True), strict=True))
    assert values(salmark.evaluate(ours, objects=truth, protocol="unsupervised")) == pytest.approx(WITH_VOID, abs=1e-7)


def test_layouts_and_absent_end_frames(tmp_path):
    ours, truth = clip()
    ours, truth = write(tmp_path / "ours", a=ours), write(tmp_path / "gt", a=truth, unlisted=truth)
    for end in ("00000.png", "00006.png"):
        (ours / "a" / end).unlink()
    (split := tmp_path / "val.txt").write_text("a\n")
    for location in (truth, truth / "{clip}", shutil.make_archive(truth, "zip", truth)):
        assert values(salmark.evaluate(ours, objects=location, list=split)) == pytest.approx(SEMI, abs=1e-7)
    assert values(salmark.evaluate(ours / "a", objects=truth / "a")) == pytest.approx(SEMI, abs=1e-7)
    with pytest.raises(salmark.SalmarkError, match="lacks 2 of 7"):
        salmark.evaluate(ours, objects=truth, list=split, protocol="unsupervised")


def test_objects_weigh_the_same_and_tests_resample_clips(tmp_path):
    ours, truth = clip()
    one = (truth == 1).astype(np.uint8)
    objects = write(tmp_path / "val", a=truth, b=one[:4], c=one)
    maps = {"ours": write(tmp_path / "ours", a=ours, b=one[:4], c=one), "blank": tmp_path / "blank"}
    write(maps["blank"], a=one * 0, b=one[:4] * 0, c=one * 0)
    results = salmark.evaluate(maps, objects=objects, by="subfolder")
    assert results.value("j_mean", model="ours", dataset="val") == pytest.approx((2 * SEMI[1] + 2) / 4)
    assert values(results, model="ours", dataset="val/a") == pytest.approx(SEMI, abs=1e-7)
    assert results.compare().filter(dataset="val")["n", "test"].unique().rows() == [(3, "paired bootstrap")]
    for model, folder in maps.items():
        salmark.evaluate({model: folder}, objects=objects, by="subfolder").save(tmp_path / f"{model}-run", report=False)
    assert salmark.merge(tmp_path / "ours-run", tmp_path / "blank-run").compare().equals(results.compare())


def plain_j_and_f(ours, truth):
    def contour(mask):
        padded = np.pad(mask, (0, 1), mode="edge")
        return (mask != padded[1:, :-1]) | (mask != padded[:-1, 1:]) | (mask != padded[1:, 1:])

    j = (ours & truth).sum() / (ours | truth).sum() if (ours | truth).any() else 1
    ours, truth, reach = contour(ours), contour(truth), np.ceil(0.008 * np.hypot(*ours.shape))
    if not (ours.any() and truth.any()):
        return j, float(ours.any() == truth.any())
    p, r = ((ndimage.distance_transform_edt(~b)[a] <= reach).mean() for a, b in ((ours, truth), (truth, ours)))
    return j, 2 * p * r / (p + r) if p + r else 0


def test_random_frames_against_the_plain_definitions_and_every_assignment(rng):
    for _ in range(25):
        shape, count = rng.permutation([rng.integers(1, 30), rng.integers(1, 400)]), rng.integers(1, 4)
        ours, truth = (
            ndimage.gaussian_filter(rng.normal(size=(n + 1, *shape)), (0, *[rng.uniform(0, 9)] * 2)).argmax(axis=0)
            for n in (rng.integers(0, 5), count)
        )
        count = max(1, int(truth.max()))
        table = np.array(
            [
                [plain_j_and_f(ours == a, truth == b) for a in range(1, 1 + max(count, ours.max()))]
                for b in range(1, 1 + count)
            ]
        )
        best = max(table[range(count), order].mean() for order in itertools.permutations(range(table.shape[1]), count))
        assert salmark.score(ours, objects=truth, protocol="unsupervised")["jf_mean"] == pytest.approx(best)
        found = salmark.score(ours * (ours <= count), objects=truth)
        assert [found["j_mean"], found["f_mean"]] == pytest.approx(table[range(count), range(count)].mean(axis=0))


def test_decay_holds_in_a_clip_of_over_256_frames(tmp_path):
    """J falls evenly from 1, and the quarters are frames 0 to 75 and 224 to 299."""
    truth = np.ones((300, 1, 300), np.uint8)
    results = scored(tmp_path, np.triu(truth[:, 0])[:, None], truth, end_frames="scored")
    assert results.value("j_decay") == pytest.approx(224 / 300)


def test_255_is_the_object_unless_there_are_labels(tmp_path):
    ours, truth = (frames == 1 for frames in clip())
    expected = values(scored(tmp_path, ours.view(np.uint8), truth.view(np.uint8)))
    for stored in (Image.fromarray, lambda mask: Image.fromarray(mask * np.uint8(255))):
        results = salmark.evaluate(
            write(tmp_path / "p", stored, a=ours), objects=write(tmp_path / "g", stored, a=truth)
        )
        assert values(results) == expected
    # A frame that holds only void must not show an object.
    truth = truth.astype(np.uint8)
    truth[3] *= 255
    assert scored(tmp_path, truth % 255, truth).value("jf_mean") == 1


def test_merged_objects_and_greys(tmp_path):
    ours, truth = clip()
    expected = values(scored(tmp_path, ours.clip(0, 1), truth.clip(0, 1)))
    assert values(scored(tmp_path, ours, truth, protocol="davis2016")) == expected
    greys = [
        write(tmp_path / name, lambda labels: with_palette(labels).convert("L"), a=frames)
        for name, frames in zip("pg", clip(), strict=True)
    ]
    assert values(salmark.evaluate(greys[0], objects=greys[1])) == pytest.approx(SEMI, abs=1e-7)


def test_objects_that_the_first_frame_lacks_or_skips_are_noted(tmp_path):
    _, truth = clip()
    truth[truth == 1] = 0
    ours = truth.copy()
    truth[1:, 0, 0] = 3
    results = scored(tmp_path, ours, truth)
    assert results.value("jf_mean") == 1
    assert [note.rpartition(": ")[2] for note in results.notes] == ["3 in a.", "1 in a."]


@pytest.mark.parametrize(
    ("changed", "options", "cause"),
    [
        (lambda labels: labels * 3, {}, "unsupervised"),
        (lambda labels: labels * 11, {"protocol": "unsupervised"}, "above 20"),
        (lambda labels: labels * 127 + labels // 2, {}, "grey levels"),
        (lambda labels: np.dstack([labels * 7, labels, labels]), {}, "in colour"),
        (lambda labels: labels / 3, {}, "fractions"),
        (lambda labels: labels - 1.0, {}, "outside 0 to 255"),
        (lambda labels: labels, {"map_kind": "logits"}, "label images"),
        (lambda labels: labels, {"pool_frames": True}, "Each object weighs"),
        (lambda labels: labels, {"measures": "mae"}, "needs masks"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, changed, options, cause):
    ours, truth = clip()
    for index, labels in enumerate(ours):
        save(tmp_path / "ours" / "a" / f"{index:05}.npy", changed(labels))
    with pytest.raises(salmark.SalmarkError, match=cause):
        salmark.evaluate(tmp_path / "ours", objects=write(tmp_path / "gt", a=truth), **options)


def test_a_saved_run_shows_each_object_in_a_grey_of_its_own(tmp_path):
    scored(tmp_path, *clip()).save(tmp_path / "run", report=False)
    salmark.grid(tmp_path / "run", pick="a/00001", out=tmp_path / "grid.png")
    counts = np.bincount(np.asarray(Image.open(tmp_path / "grid.png").convert("L")).ravel())
    # Object 2 covers 24 of 192 pixels, in both pictures.
    assert counts[1:255].max() / counts[0] == pytest.approx(24 / (192 - 24 - 25), rel=0.1)


@pytest.mark.parametrize("protocol", ["standard", "unsupervised", "davis2016"])
def test_the_grid_notices_a_changed_prediction_and_no_other(tmp_path, protocol):
    ours, truth = clip()
    # On this frame alone, the best assignment is not that of the clip.
    ours[2] = np.array([0, 2, 1], np.uint8)[ours[2]]
    scored(tmp_path, ours, truth, protocol=protocol).save(tmp_path / "run", report=False)
    assert salmark.grid(tmp_path / "run", pick="a/00002").get_label() == "Rows: a/00002."
    with_palette(truth[2]).save(tmp_path / "ours" / "a" / "00002.png")
    with pytest.raises(salmark.SalmarkError, match="file of ours for a/00002 has changed"):
        salmark.grid(tmp_path / "run", pick="a/00002")


def test_three_real_clips(data):
    results = salmark.evaluate(data / "davis" / "osvos", objects=data / "davis" / "truth", by="subfolder")
    expected = {
        "blackswan": (0.9430200, 1, 0.0014084, 0.9740965, 1, -0.0004164),
        "drift-straight": (0.6654610, 0.7291667, 0.6198517, 0.7067743, 0.6666667, 0.4895861),
        "libby": (0.6230270, 0.6170213, 0.4986131, 0.7512319, 0.9148936, 0.3494713),
    }
    for name, official in expected.items():
        assert values(results, dataset=f"truth/{name}")[1:] == pytest.approx(official, abs=1e-7)
    assert values(results, dataset="truth")[1:] == pytest.approx(np.mean([*expected.values()], axis=0), abs=1e-7)
