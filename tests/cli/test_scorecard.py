import csv
import io
import json

import numpy as np
import pytest
from known_models import SLOW_MS, write_scenes
from rich.cells import cell_len
from support import salmark_command, salmark_json

import salmark

NAMES = ["=1+1", "a_b&c%", "<img src=x>", "[red]", "$x$", "模型", "a rather long name for a model"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A scorecard of a built-in, a function that prints, and folders with awkward names."""
    folder = tmp_path_factory.mktemp("scorecard")
    write_scenes(folder, np.random.default_rng(0))
    (folder / "mine.py").write_text("def red(rgb):\n    print('working')\n    return rgb[..., 0]\n")
    models = ["sr", "mine:red", *(f"{name}=masks" for name in NAMES)]
    options = ["--images", "images", "--masks", "masks", "--sample", 2, "--real-time-ms", SLOW_MS, "--out", "run"]
    options.append("--as-given")
    return folder, salmark_json("scorecard", *models, *options, cwd=folder)


def test_json_has_the_table_the_scores_and_the_tests(finished):
    folder, document = finished
    rows = {row["model"]: row for row in document["scorecard"]}
    assert set(rows) == {"sr", "red", *NAMES}
    assert rows["sr"]["total"] == sum(rows["sr"]["points"])
    assert (rows["sr"]["points"][:2], rows["sr"]["rank"]) == ([0, 1], 9)
    assert [points is None for points in rows["模型"]["points"]] == [True, True, False, False, False, True, True]
    assert (rows["模型"]["total"], rows["模型"]["total_high"] - rows["模型"]["total_low"]) == (None, 8)
    assert {row["measure"] for row in document["results"]} >= {"auc", "rmse", "boundary_f", "first_hit"}
    assert {row["test"] for row in document["comparisons"]} == {"paired t"}
    assert document["signature"].endswith("retention:0.9|consistency:0.75|real-time-ms:400|sample:2")
    assert json.loads((folder / "run" / "results.json").read_bytes()) == document


def test_report_renders_a_saved_scorecard_again(finished):
    folder, document = finished
    assert salmark_json("report", "run", "--out", "again", cwd=folder) == document
    assert "Decision table" in (folder / "again" / "report.html").read_text(encoding="utf-8")
    assert all((folder / "again" / "figures" / f"{name}.pdf").stat().st_size for name in ("decision", "robustness"))


def test_the_terminal_fits_and_ends_with_the_verdict(finished):
    folder, document = finished
    text = salmark_command("report", "run", cwd=folder).stdout
    assert max(cell_len(line) for line in text.splitlines() if not line.startswith("Signature")) <= 100
    assert " ".join(text.split()).endswith(" ".join(document["verdict"]))
    assert all(name in text[text.index("Decision table") :] for name in NAMES)
    assert "sample of 2 images" in " ".join(text.split())


def test_names_stay_text_in_every_format(finished):
    run = finished[0] / "run"
    page, markdown, latex, table = (
        (run / name).read_text(encoding="utf-8-sig")
        for name in ("report.html", "scorecard.md", "scorecard.tex", "scorecard.csv")
    )
    for html in (page, markdown, salmark.load(run)._repr_html_()):
        assert "<img src=x>" not in html
        assert "&lt;img src=x&gt;" in html
    assert r"a\_b\&c\%" in latex
    assert "a_b" not in latex
    assert "'=1+1" in {row["model"] for row in csv.DictReader(io.StringIO(table))}
    assert salmark_command("report", run, "--format", "csv").stdout == table


def test_published_figures_make_a_report_that_reopens(tmp_path):
    (tmp_path / "papers.csv").write_text("Method,Recall,Precision,AUC,Sigma,F\nx,.9,.9,.9,.1,.9\ny,.5,.5,,.3,.5\n")
    first = salmark_command("scorecard", "--published", "papers.csv", "--out", "run", cwd=tmp_path).stdout
    assert "No winner is certain" in first
    assert salmark_command("report", "run", cwd=tmp_path).stdout == first
    assert "taken from papers.csv, and not measured" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_a_bad_card_and_a_taken_folder_are_refused(finished, tmp_path):
    truth = ["--images", finished[0] / "images", "--masks", finished[0] / "masks"]
    (tmp_path / "cards.toml").write_text('[sr]\nshape = "fine"\n')
    error = salmark_command("scorecard", "sr", *truth, "--cards", tmp_path / "cards.toml", status=2).stderr
    assert "[sr]: Unknown shape 'fine'. The choices are: good, rough, none." in error
    (tmp_path / "scorecard.csv").write_text("mine")
    assert "scorecard.csv" in salmark_command("scorecard", "sr", *truth, "--out", tmp_path, status=2).stderr
