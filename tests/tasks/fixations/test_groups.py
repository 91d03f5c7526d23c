"""Columns that divide a table. The right scores are those of the same rows in a table of their own."""

import json

import numpy as np
import pytest
from support import save

import salmark

OPTIONS = {"size": "60x40", "sigma": 3, "measures": ["nss", "cc", "shuffled_auc", "info_gain"]}


def write_maps(folder, rng, names):
    for name in names:
        save(folder / f"{name}.png", rng.integers(256, size=(40, 60), dtype=np.uint8))
    return {"model": folder}


def write_table(path, header, labels, rng):
    path.write_text(f"{header},x,y\n" + "".join(f"{row},{rng.integers(60)},{rng.integers(40)}\n" for row in labels * 4))
    return path


def test_each_group_is_scored_as_a_data_set_of_its_own(tmp_path, rng):
    maps = write_maps(tmp_path / "maps", rng, "abc") | {"densities": tmp_path / "logs"}
    for name in "abc":
        density = rng.random((40, 60))
        save(tmp_path / "logs" / f"{name}.npy", np.log(density / density.sum()))
    rows = [f"{image},{who},{group}" for image in "abc" for who, group in enumerate(["ASD", "asd", "TD", "TD", ""])]
    path = write_table(tmp_path / "gaze.csv", "image,observer,group", rows[:-3], rng)
    options = {"fixations": path, "references": True, **OPTIONS}
    results = salmark.evaluate(maps, by="group", **options)
    results.save(tmp_path / "run", report=False)
    for scores in (results.per_image(), salmark.load(tmp_path / "run").per_image()):
        assert scores["dataset"].unique(maintain_order=True).to_list() == ["gaze", "gaze/group=ASD", "gaze/group=TD"]
        for name, where in (("gaze", None), ("gaze/group=ASD", "group=ASD"), ("gaze/group=TD", "group=TD")):
            alone = salmark.evaluate(maps, where=where, **options).per_image()
            assert scores.filter(dataset=name).drop("dataset").equals(alone.drop("dataset"))
    assert "No group has the 8 fixations without a value for group." in results.notes
    assert (
        "gaze/group=TD" in salmark.evaluate(maps, by="group", datasets="gaze/group=TD", **options).summary()["dataset"]
    )
    with pytest.raises(salmark.SalmarkError, match="no column 'grop'"):
        salmark.evaluate(maps, by="grop", **options)
    with pytest.raises(salmark.SalmarkError, match="do not serve the groups"):
        salmark.evaluate(maps, fixations=path, densities=maps["model"], size="60x40", by="group")


@pytest.mark.parametrize("header", ["clip,frame", "Video,Frame number"])
def test_a_table_names_clips_and_frames(tmp_path, rng, header):
    frames = [(clip, frame) for clip in "xyz" for frame in (1, 2, 10)]
    maps = write_maps(tmp_path / "maps", rng, [f"{clip}/{frame:04}" for clip, frame in frames])
    path = write_table(tmp_path / "gaze.csv", header, [f"{clip}.mp4,{frame}" for clip, frame in frames], rng)
    for clip, frame in frames:
        own = [row.split(",", 2)[2] for row in path.read_text().split("\n") if row.startswith(f"{clip}.mp4,{frame},")]
        (tmp_path / "gaze" / clip).mkdir(parents=True, exist_ok=True)
        (tmp_path / "gaze" / clip / f"{frame:04}.csv").write_text("\n".join(["x,y", *own]))
    found, expected = (salmark.evaluate(maps, fixations=at, **OPTIONS) for at in (path, tmp_path / "gaze/{clip}"))
    assert found.summary().equals(expected.summary())
    assert "frames:per-clip" in found.signature


def test_one_map_serves_all_the_tasks_of_a_photo(tmp_path, rng):
    trials = [("cup", "01"), ("tv", "01"), ("tv", "02")]
    records = [
        {"task": task, "name": f"{name}.jpg", "subject": 1, "X": [30, 5 + 9 * n], "Y": [20, 7]}
        for n, (task, name) in enumerate(trials)
    ]
    (tmp_path / "coco.json").write_text(json.dumps(records))
    flat = write_maps(tmp_path / "flat", rng, ["01", "02"])
    for task, name in trials:
        (tmp_path / "nested" / task).mkdir(parents=True, exist_ok=True)
        (tmp_path / "nested" / task / f"{name}.png").write_bytes((tmp_path / "flat" / f"{name}.png").read_bytes())
    found, expected = (
        salmark.evaluate(maps, fixations=tmp_path / "coco.json", by="task", **OPTIONS).per_image()
        for maps in (flat, {"model": tmp_path / "nested"})
    )
    assert found.equals(expected)
    assert found["image"].to_list() == ["cup/01", "tv/01", "tv/02"] * 2
