"""Files of scanpaths through the whole pipeline. Each model's scores are known by construction."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
from support import save

import salmark
from salmark import SalmarkError
from salmark.api.options import EvaluateOptions
from salmark.core.options import options_in
from salmark.report.scenes import Scene
from salmark.runs.reopening import reopen

SIZE = (160, 120)


@pytest.fixture
def human(rng, tmp_path, monkeypatch):
    """By image and observer. All look at an image's five objects, each in an order of their own."""
    monkeypatch.chdir(tmp_path)
    found = {}
    for image in range(12):
        objects = rng.uniform((12, 12, 100), (148, 108, 400), (5, 3))
        for observer in (1, 2, 3):
            found[f"i{image}", observer] = np.rint(rng.permutation(objects) + rng.uniform(-3, 3, (5, 3)))
    write("gaze.csv", found)
    return found


def write(path, scanpaths, key="observer", scale=(1, 1, 1)):
    items = [(image, label, (rows * scale).tolist()) for (image, label), rows in scanpaths.items()]
    if path.endswith(".json"):
        text = json.dumps(
            [
                {"name": f"{image}.jpg", key: label} | dict(zip("XYT", zip(*rows, strict=True), strict=True))
                for image, label, rows in items
            ]
        )
    else:
        lines = [",".join(map(str, [image, label, *row])) for image, label, rows in items for row in rows]
        text = "\n".join([f"image,{key},x,y,duration", *lines])
    with open(path, "w") as file:
        file.write(text)
    return path


def evaluate(models, **options):
    return salmark.evaluate(models, **{"scanpaths": "gaze.csv", "size": SIZE, "workers": 1} | options)


def mean_of(human, predicted, measure="dtw"):
    def of(scanpaths, image):
        return [rows for (name, _), rows in scanpaths.items() if name == image]

    images = {image for image, _ in human}
    scores = [salmark.score(of(predicted, image), scanpaths=of(human, image), size=SIZE) for image in images]
    return pytest.approx(np.mean([found[measure] for found in scores]))


def test_tables_and_json_in_any_frame_give_one_result(human, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "README.txt").write_text("Not a model.")
    write("models/table.csv", human)
    write("models/half.json", human, "subject", (0.5, 0.5, 1))
    write("models/seconds.csv", human, scale=(1, 1, 0.001))
    with zipfile.ZipFile("packed.zip", "w") as archive:
        for path in (tmp_path / "models").iterdir():
            archive.write(path, path.name)
    for models in "models/*", sorted(map(str, (tmp_path / "models").iterdir())), "packed.zip/*":
        results = evaluate(models, predicted_size="half=80x60")
        assert results.models == ["half", "seconds", "table"]
        for measure in "dtw", "scanmatch_timed":
            assert [results.value(measure, model=name) for name in results.models] == [
                mean_of(human, human, measure)
            ] * 3
    assert "frame of 80×60" in str(results)


@pytest.mark.parametrize(
    ("name", "key", "options"),
    [
        ("a.csv", "sample", {}),
        ("a.json", "repeat_id", {}),
        ("a.csv", "draw", {"predicted_columns": "trial=draw"}),
    ],
)
def test_samples_of_one_image_stay_apart(human, name, key, options):
    assert evaluate(write(name, human, key), **options).value("dtw") == mean_of(human, human)


def test_two_viewings_by_one_observer_stay_apart(human, tmp_path):
    records = json.loads((tmp_path / write("a.json", human, "subject")).read_text())
    (tmp_path / "a.json").write_text(json.dumps([record | {"subject": 1} for record in records]))
    assert evaluate("gaze.csv", scanpaths="a.json").value("dtw") == mean_of(human, human)


def test_a_count_of_fixations_that_starts_again_is_a_new_viewing(human, tmp_path):
    rows = [f"{image},1,{order},{x},{y}" for (image, _), path in human.items() for order, (x, y, _) in enumerate(path)]
    (tmp_path / "twice.csv").write_text("\n".join(["image,observer,order,x,y", *rows]))
    assert evaluate("gaze.csv", scanpaths="twice.csv").value("dtw") == mean_of(human, human)
    later = {key: path[1:] for key, path in human.items()}
    assert evaluate("gaze.csv", scanpaths="twice.csv", drop_first=True).value("dtw") == mean_of(later, human)


def test_samples_that_were_joined_are_refused(human):
    with pytest.raises(SalmarkError, match='predicted_columns="trial=NAME"'):
        evaluate(write("a.csv", human, "draw"))


def test_a_search_keeps_its_first_fixation(human, tmp_path):
    records = json.loads((tmp_path / write("a.json", human, "subject")).read_text())
    (tmp_path / "a.json").write_text(json.dumps([record | {"task": "cup"} for record in records]))
    assert evaluate("gaze.csv", scanpaths="a.json").value("dtw") == mean_of(human, human)


def test_each_prediction_meets_its_own_observer(human):
    write("ours.json", {(image, observer - 1): rows for (image, observer), rows in reversed(human.items())}, "subject")
    with pytest.raises(SalmarkError, match=r"truth lacks: 0\..*observer_shift=1"):
        evaluate("ours.json", compare_with="own")
    results = evaluate("ours.json", compare_with="own", observer_shift=1)
    assert (results.value("dtw"), results.value("scanmatch_timed")) == (0, 1)
    assert "compare-with:own" in results.signature


def test_groups_of_observers_are_scored_apart(human, tmp_path):
    header, *lines = (tmp_path / "gaze.csv").read_text().splitlines()
    rows = [f"{line},{'young' if line.split(',')[1] == '1' else 'old'}" for line in lines]
    (tmp_path / "aged.csv").write_text("\n".join([f"{header},age", *rows]))
    young = {key: path for key, path in human.items() if key[1] == 1}
    results = evaluate(write("a.csv", young), scanpaths="aged.csv", by="age")
    assert results.value("dtw", dataset="aged/age=young") == 0
    assert results.value("dtw", dataset="aged/age=old") == mean_of(
        {key: human[key] for key in human - young.keys()}, young
    )


def test_the_human_row_pairs_different_observers(human):
    results = evaluate(write("a.csv", human), references=True)
    pairs = [
        (human[image, a], human[image, b])
        for image, first in human
        if first == 1
        for a, b in permutations((1, 2, 3), 2)
    ]
    expected = np.mean([salmark.score(b, scanpaths=a, size=SIZE)["stde"] for a, b in pairs])
    assert results.value("stde", model="(human)") == pytest.approx(expected)


@pytest.mark.parametrize("frame", [(102, 77), (128, 96), (160, 90), (1, 1), (205, 154), (160, 160)])
def test_another_frame_stops_the_run_until_it_is_stated(human, frame):
    write("a.csv", human, scale=(frame[0] / SIZE[0], frame[1] / SIZE[1], 1))
    with pytest.raises(SalmarkError, match=r"a seems to be in another frame than 160×120.*predicted_size"):
        evaluate("a.csv")
    assert evaluate("a.csv", predicted_size=frame).value("dtw") == mean_of(human, human)
    assert evaluate("a.csv", as_given=True).value("dtw") > 0


@pytest.mark.parametrize("spread", [0, 8, 25])
def test_a_model_that_keeps_to_the_center_is_no_other_frame(human, rng, spread):
    central = {key: rng.normal((80, 60, 250), spread, (5, 3)) for key in human}
    assert evaluate(write("a.csv", central)).value("dtw") == mean_of(human, central)


def test_scanpaths_whose_y_runs_upward_are_caught(human):
    write("a.csv", {key: rows * (1, -1, 1) + (0, SIZE[1], 0) for key, rows in human.items()})
    with pytest.raises(SalmarkError, match="if y ran upward"):
        evaluate("a.csv")
    assert evaluate("a.csv", correct="a=upside-down").value("dtw") == mean_of(human, human)


def test_what_has_no_score_is_counted(human):
    results = evaluate(write("a.csv", human | {("i0", 1): human["i0", 1][:2]}))
    assert "a has fewer than 3 fixations in 1 of 36 scanpaths. MultiMatch leaves them out." in results.notes


def test_bad_files_name_their_remedy(human, tmp_path):
    (tmp_path / "odd.csv").write_text("image,across,down\n" + "".join(f"i{image},80,60\n" for image in range(12)))
    (tmp_path / "nobody.csv").write_text((tmp_path / "odd.csv").read_text().replace("across,down", "x,y"))
    write("few.csv", {key: rows for key, rows in human.items() if key[0] != "i3"})
    for model, options, message in [
        ("odd.csv", {}, "predicted_columns"),
        ("nobody.csv", {"compare_with": "own"}, "whose scanpaths"),
        ("few.csv", {"scanpaths": "nobody.csv"}, "does not tell the observers apart"),
        ("few.csv", {}, "lacks 1 of 12 predictions"),
        ("few.csv", {"predicted_size": "fev=8x6"}, "Did you mean 'few'"),
        ("few.csv", {"sigma": 3}, "is for fixations"),
        ("gaze.csv", {}, "truth's own files"),
    ]:
        with pytest.raises(SalmarkError, match=message):
            evaluate(model, **options)


def test_a_saved_run_finds_and_draws_its_scanpaths(human, tmp_path):
    for name in "kept_1.csv", "kept_2.csv", "gone.csv":
        write(name, human, scale=(0.5, 0.5, 1))
    results = evaluate(["kept_{seed}.csv", "gone.csv"], predicted_size={"kept": "80x60", "gone": (80, 60)})
    assert results.value("dtw", model="kept") == mean_of(human, human)
    results.save("run", report=False)
    (tmp_path / "gone.csv").unlink()
    run = salmark.load("run")._run
    plan, _ = reopen(
        run, run.datasets[0], {name: option.default for name, (_, option) in options_in(EvaluateOptions).items()}
    )
    scene = Scene(plan, run.protocol, "i0")
    for paths in scene.truth.paths(), scene.prediction("kept").paths(scene.truth.shape):
        assert np.array_equal(paths, [human["i0", observer][:, :2] for observer in (1, 2, 3)])


def test_maps_and_scanpaths_share_one_run(human, tmp_path):
    maps = {}
    for (image, _), rows in human.items():
        y, x = np.indices(SIZE[::-1])
        maps[image] = np.uint8(255 / (1 + np.min([np.hypot(x - row[0], y - row[1]) for row in rows], axis=0) / 9))
        save(tmp_path / "blobs" / f"{image}.png", maps[image])
    (tmp_path / "blobs" / "log.txt").write_text("Done.")
    (tmp_path / "kinds.csv").write_text(
        "image,kind\n" + "".join(f"i{image},{'ab'[image % 2]}\n" for image in range(12))
    )
    (tmp_path / "split.txt").write_text("\n".join(f"i{image}.jpg" for image in range(8)))
    options = {"list": "split.txt", "by": "kinds.csv"}
    with ThreadPoolExecutor(2) as executor:
        first = evaluate("blobs", **options, workers=None, executor=executor)
    scores = [
        salmark.score(maps[f"i{image}"], scanpaths=[human[f"i{image}", observer] for observer in (1, 2, 3)])
        for image in range(0, 8, 2)
    ]
    assert first.value("dtw", dataset="gaze/kind=a") == pytest.approx(np.mean([found["dtw"] for found in scores]))
    assert "5 fixations by winner-take-all" in str(first)
    merged = salmark.merge(first, evaluate(write("ours.csv", human), **options))
    assert merged.models == ["blobs", "ours"]
    assert {row["winner"] for row in merged.compare().to_dicts() if row["measure"] == "stde"} <= {"ours", None}
