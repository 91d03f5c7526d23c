import tempfile

import pytest
from click.testing import CliRunner
from PIL import Image

import salmark
from salmark.api import demo
from salmark.cli.app import app


@pytest.fixture(autouse=True)
def few_scenes(monkeypatch):
    monkeypatch.setattr(demo, "SCENES", 2)


def run(*arguments):
    finished = CliRunner().invoke(app, ["demo", "--workers", "1", *map(str, arguments)], catch_exceptions=False)
    assert finished.exit_code == 0
    assert "synthetic" in finished.output
    assert "salmark view" in finished.output.splitlines()[-1]
    return finished.stdout


def test_the_demo_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert "Decision table" in run()
    assert not list(tmp_path.iterdir())


def test_the_demo_keeps_out_of_a_users_data_set(tmp_path):
    (tmp_path / "data" / "images").mkdir(parents=True)
    (tmp_path / "data" / "images" / "mine.jpg").touch()
    with pytest.raises(salmark.SalmarkError, match=r"mine\.jpg"):
        run("--out", tmp_path)
    assert [path.name for path in tmp_path.rglob("*.*")] == ["mine.jpg"]


def test_the_demo_runs_twice_on_one_folder_and_its_files_can_be_evaluated(tmp_path):
    run("--out", tmp_path)
    (tmp_path / "data" / "mine.txt").write_text("kept")
    run("--out", tmp_path)
    assert (tmp_path / "data" / "mine.txt").read_text() == "kept"
    saved, maps, data = salmark.load(tmp_path / "run"), tmp_path / "maps" / "{model}", tmp_path / "data"
    assert len(saved.table()) == 11
    with Image.open(tmp_path / "run" / "grid.png") as grid:
        assert grid.width > 2 * grid.height
    assert salmark.evaluate(maps, masks=data / "masks").value("mae", model="rc") == saved.value("mae", model="rc")
    gaze = salmark.evaluate(maps, fixations=data / "fixations.csv", images=data / "images", sigma=10)
    assert gaze.value("auc", model="rc") > 0.7
