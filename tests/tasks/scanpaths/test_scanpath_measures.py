"""The formulas, against other programs and against their plain definitions.

The fixed values come from multimatch-gaze 0.1.3, from the ScanMatch, SED and STDE of chenxy99/Scanpaths and
cvlab-stonybrook/few-shot-scanpath, and from the full search of the fastdtw package.
"""

import csv
import json
from functools import cache
from math import nan

import numpy as np
import pytest
from scipy.io import loadmat

import salmark
from salmark import SalmarkError
from salmark.core.options import literals_of, options_in
from salmark.tasks import task_named
from salmark.tasks.scanpaths.winners import winners

A = [(400, 300, 200), (130, 110, 125), (170, 140, 80), (620, 180, 330), (660, 470, 275)]
B = [(410, 290, 240), (180, 120, 310), (590, 230, 175), (300, 520, 90)]
NAMES = task_named("scanpaths").sets["default"]
COLUMNS = (
    *("vector", "direction", "length", "position", "duration"),
    *("scanmatch", "scanmatch_timed", "sed", "dtw", "stde"),
)
BOTH_WAYS = [0.897344, 0.825578, 0.919240, 0.959665, 0.525568, 0.462045, 0.412832, 2, 509.258166]


def score(predicted, human, **options):
    return salmark.score(predicted, scanpaths=human, **{"size": (800, 600)} | options)


def wander(rng, length=None):
    return rng.uniform((0, 0, 20), (800, 600, 500), (length or rng.integers(3, 9), 3))


@pytest.mark.parametrize(
    ("human", "predicted", "short_paths", "expected"),
    [
        (A, B, None, [*BOTH_WAYS, 0.852366]),
        (B, A, None, [*BOTH_WAYS, 0.840599]),
        (A, B[:2], None, [*[nan] * 5, 0.342857, 0.299320, 3, 1125.618946, 0.968777]),
        (A, B[:2], "pad", [0.817794, 0.214075, 0.878627, 0.963325, 0.61828, 0.342857, 0.29932, 3, 1340.41735, 0.90234]),
    ],
)
def test_the_small_case(human, predicted, short_paths, expected):
    found = score(predicted, human, short_paths=short_paths)
    np.testing.assert_allclose([found[name] for name in NAMES], expected, rtol=0, atol=1e-6)


def check_table(results, model, path):
    found = {(row["image"], row["measure"]): row["value"] for row in per_image(results) if row["model"] == model}
    with path.open() as file:
        expected = {
            (row["image"].removesuffix(".jpg"), name): float(row[column])
            for row in csv.DictReader(file)
            for name, column in zip(NAMES, COLUMNS, strict=True)
        }
    assert found == pytest.approx(expected, rel=0, abs=1e-6)


def per_image(results):
    return results.per_image().unpivot(NAMES, index=["model", "image"], variable_name="measure").to_dicts()


def test_one_of_osies_observers_against_the_others(data, tmp_path):
    header, *lines = (data / "osie" / "fixations.csv").read_text().splitlines()
    for name, is_first in ("first", True), ("others", False):
        rows = [line for line in lines if (line.split(",")[1] == "1") == is_first]
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *rows]))
    results = salmark.evaluate(tmp_path / "first.csv", scanpaths=tmp_path / "others.csv", size="800x600", workers=1)
    check_table(results, "first", data / "osie" / "expected" / "scanpaths-osie-human.csv")


def test_a_published_model_against_its_own_observers(data, tmp_path):
    """Its authors scale the observers to the model's frame, without the shift to a first pixel of 0."""
    predicted = data / "osie" / "predicted-scanpaths.json"
    names = {record["name"] for record in json.loads(predicted.read_text())}
    records = [
        {"name": image.img, "subject": number, "T": np.ravel(person.fix_duration).tolist()}
        | {"X": (np.ravel(person.fix_x) * 0.64).tolist(), "Y": (np.ravel(person.fix_y) * 0.64).tolist()}
        for image in loadmat(data / "osie" / "fixations.mat", squeeze_me=True, struct_as_record=False)["fixations"]
        if image.img in names
        for number, person in enumerate(image.subjects, 1)
    ]
    (tmp_path / "truth.json").write_text(json.dumps(records))
    options = {"size": "512x384", "protocol": "isp", "compare_with": "own", "observer_shift": 1, "workers": 1}
    results = salmark.evaluate({"isp": predicted}, scanpaths=tmp_path / "truth.json", **options)
    check_table(results, "isp", data / "osie" / "expected" / "scanpaths-osie-predicted.csv")


def best_alignment(a, b, worth, gap):
    @cache
    def best(i, j):
        if not (i and j):
            return (i + j) * gap
        return max(best(i - 1, j - 1) + worth(a[i - 1], b[j - 1]), best(i - 1, j) + gap, best(i, j - 1) + gap)

    return best(len(a), len(b))


def ways(i, j):
    """Every way from (0, 0) to (i, j)."""
    if min(i, j) < 0 or i == j == 0:
        return [[(0, 0)]] * (i == j == 0)
    return [[*way, (i, j)] for before in ((i - 1, j), (i - 1, j - 1), (i, j - 1)) for way in ways(*before)]


def by_definition(a, b):
    def apart(first, second):
        return np.linalg.norm(np.subtract(first, second)[..., :2], axis=-1)

    def scanmatch(first, second):
        worth = best_alignment(first, second, lambda p, q: 3.5 - apart(p, q), 0)
        return worth / (3.5 * max(len(first), len(second)))

    def nearest(k, j):
        return min(apart(a[i : i + k], b[j : j + k]).mean() for i in range(len(a) - k + 1)) / 800

    u, v = np.diff(a[:, :2], axis=0), np.diff(b[:, :2], axis=0)
    i, j = np.transpose(min(ways(len(u) - 1, len(v) - 1), key=lambda way: sum(apart(u[i], v[j]) for i, j in way)))
    lengths = apart(u[i], 0), apart(v[j], 0)
    differences = [
        apart(u[i], v[j]) / 2000,
        np.arccos((u[i] * v[j]).sum(axis=1) / lengths[0] / lengths[1]) / np.pi,
        abs(lengths[0] - lengths[1]) / 1000,
        apart(a[i], b[j]) / 1000,
        abs(a[i, 2] - b[j, 2]) / np.maximum(a[i, 2], b[j, 2]),
    ]
    cells = [path[:, :2] // 50 for path in (a, b)]
    timed = [np.repeat(path[:, :2] // 50, [round(int(t) / 50) for t in path[:, 2]], axis=0) for path in (a, b)]
    symbols = [[(x // 160, y // 120) for x, y, _ in path] for path in (a, b)]
    windows = range(1, min(len(a), len(b)) + 1)
    return [
        *(1 - np.median(differences, axis=1)),
        scanmatch(*cells),
        scanmatch(*timed),
        -best_alignment(*symbols, lambda p, q: -(p != q), -1),
        min(sum(apart(a[i], b[j]) for i, j in way) for way in ways(len(a) - 1, len(b) - 1)),
        np.mean([np.exp(-np.mean([nearest(k, j) for j in range(len(b) - k + 1)])) for k in windows]),
    ]


def test_random_scanpaths_follow_the_definitions(rng):
    for _ in range(12):
        a, b = (wander(rng, rng.integers(3, 6)) for _ in range(2))
        assert list(score(b, a).values()) == pytest.approx(by_definition(a, b), abs=1e-9)


def test_a_scanpath_matches_itself_in_any_frame(rng):
    path = np.repeat(np.floor(wander(rng)), 2, axis=0)
    perfect = {name: float(name not in ("string_edit", "dtw")) for name in NAMES}
    assert score(path, path) == perfect
    assert score(path * (2, 0.5, 1), path, predicted_size="1600x300") == perfect


def test_an_image_scores_the_mean_of_the_pairs_that_have_a_value(rng):
    human, predicted = [wander(rng), wander(rng, 1), wander(rng)], [wander(rng), wander(rng)[:, :2], wander(rng)]
    pairs = np.array([[list(score(b, a).values()) for b in predicted] for a in human])
    assert list(score(predicted, human).values()) == pytest.approx(np.nanmean(pairs, axis=(0, 1)))
    own = score(predicted, human, compare_with="own")
    assert list(own.values()) == pytest.approx(np.nanmean(pairs.diagonal(), axis=1))


def test_durations_that_are_zero_or_absent():
    still = [(x, y, 0 if place < 2 else t) for place, (x, y, t) in enumerate(A)]
    assert score(still, still)["multimatch_duration"] == 1
    assert "scanmatch_timed" not in score(B, np.array(A)[:, :2])
    assert np.isnan(score(np.array(B)[:, :2], A)["multimatch_duration"])
    with pytest.raises(SalmarkError, match="cannot be milliseconds"):
        score(np.array(B) / (1, 1, 1000), A)


def test_cells_of_whole_pixels_spill_into_the_next_row():
    options = {"size": (512, 384), "measures": "string_edit"}
    assert score([(511, 10)], [(0, 80)], **options) == {"string_edit": 1}
    assert score([(511, 10)], [(0, 80)], edit_cells="whole-pixels", **options) == {"string_edit": 0}


@pytest.mark.parametrize(
    ("predicted", "options", "message"),
    [
        (B, {"size": None}, "Pass size=WxH"),
        (B, {"size": (320, 240)}, "`scanpaths` seems to be in another frame"),
        (np.array(B) * 2, {}, "outside the image.*predicted_size=WxH"),
        (np.array(B) / (800, 600, 1), {}, "first pixel"),
        ([(1, 2, 3, 4)], {}, "shaped"),
        ([(1, 2), (1, 2, 3)], {}, "differ in length"),
        ([], {}, "shaped"),
        ([(nan, 2)], {}, "not finite"),
        ([B, B], {"compare_with": "own"}, "one for each observer"),
        (B, {"time_bin": 0}, "time_bin= is 0"),
    ],
)
def test_bad_arrays_are_refused(predicted, options, message):
    with pytest.raises(SalmarkError, match=message):
        score(predicted, A, **options)


def test_each_choice_moves_just_the_measures_that_list_it(rng):
    task, size = task_named("scanpaths"), (34, 24)
    human, predicted = ([wander(rng, length) / (25, 25, 1) for length in (2, 30, 30)] for _ in range(2))
    usual, protocol = score(predicted, human, size=size), task.protocols["standard"]
    for choice, (hint, _) in options_in(protocol.options).items():
        value = (literals_of(hint) or [0.5 if choice == "inhibition_radius" else 7])[-1]
        changed = score(predicted, human, size=size, **{choice: value})
        moved = {name for name in NAMES if changed[name] != usual[name]}
        listed = {name for name in NAMES if choice in task.measures[name].choices}
        assert moved if choice in protocol.always else moved == listed, choice


def hills(*peaks, shape=(60, 80)):
    y, x = np.indices(shape)
    return np.max([height * np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / 18) for at_x, at_y, height in peaks], axis=0)


def test_a_map_is_visited_from_its_highest_peak_down():
    """The second peak lies within a sixth of the shorter side from the first, so it is inhibited."""
    saliency = hills((20, 20, 1), (24, 20, 0.9), (60, 40, 0.8), (10, 50, 0.7))
    visited = [(205, 205), (605, 405), (105, 505)]
    assert winners(saliency, (600, 800), 3, 1 / 6).paths((600, 800))[0].tolist() == [list(at) for at in visited]
    assert score(saliency, visited)["dtw"] == 0
    assert score(saliency, visited, inhibition_radius=0.05)["dtw"] > 0


def test_inhibition_is_round_on_the_image_and_ends_when_nothing_is_left(rng):
    (path,) = winners(rng.uniform(size=(32, 32)), (300, 900), 12, 0.25).paths((300, 900))
    assert (np.linalg.norm(path[:, None] - path, axis=2) + 75 * np.eye(12)).min() >= 75
    (path,) = winners(np.zeros((9, 9), np.uint8), (9, 9), 3, 0.99).paths((9, 9))
    assert path.tolist() == [[4.5, 4.5]] * 3
