import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from support import save

import salmark
from salmark.report.scenes import MISSED, SPURIOUS
from salmark.report.scores.findings import findings
from salmark.report.scores.gallery import Gallery


@pytest.mark.lowest
def test_the_page_holds_no_path_and_no_markup_of_the_user(written, tmp_path_factory):
    page = (written / "report.html").read_text(encoding="utf-8")
    assert tmp_path_factory.getbasetemp().as_posix() not in page
    assert "<img src=x>" not in page
    assert "Fan, Cheng, Liu, Li and Borji (2017)" in page


def test_a_notebook_gets_a_table_of_plain_text(hostile):
    html = hostile._repr_html_()
    assert html.count("<table ") == 3
    assert "&lt;img src=x&gt;" in html
    assert "$x$" not in html


def test_findings_on_real_maps(data):
    """The figures are PySODMetrics 1.6.2's: S is 0.801 for PiCANet, 0.768 for Amulet and 0.756 for DSS."""
    maps = {name: data / "sod" / "maps" / name for name in ("Amulet", "DSS", "PiCANet")}
    results = salmark.evaluate(maps, masks=data / "sod" / "masks", protocol="pysodmetrics", workers=1)
    first = next(findings(results._run))
    assert "PiCANet has the best S-measure, 0.801. There it is significantly ahead of every other model" in first
    assert re.search(r"lead over .*DSS may be chance on [^.]*max F", first)
    first = next(
        findings(
            salmark.evaluate({name: maps[name] for name in ("Amulet", "DSS")}, masks=data / "sod/masks", workers=1)._run
        )
    )
    assert "Amulet has the best S-measure, 0.768. The lead over DSS is not significant" in first
    assert "the best is DSS on MAE" in first


def test_the_gallery_finds_the_planted_failure_and_colours_its_errors(tmp_path):
    mask = np.zeros((40, 60), np.uint8)
    mask[:, :20] = 255
    for image in "abcd":
        save(tmp_path / "masks" / f"{image}.png", mask)
        save(tmp_path / "right" / f"{image}.png", mask)
        save(tmp_path / "wrong" / f"{image}.png", mask[:, ::-1] if image == "c" else mask)
    results = salmark.evaluate([tmp_path / "right", tmp_path / "wrong"], masks=tmp_path / "masks")
    gallery = Gallery(results._run, {})
    ((best, worst),) = gallery.disagreements[results._run.datasets[0].name]
    assert (best.image, best.model, worst.model) == ("c", "right", "wrong")
    assert gallery.worst[results._run.datasets[0].name]["wrong"][0] == worst
    overlay = np.asarray(Image.open(io.BytesIO(worst.strip.overlay)), float)
    assert overlay[50, [10, 88, 165]] == pytest.approx(np.array([MISSED, (255, 255, 255), SPURIOUS]), abs=6)
    shutil.rmtree(tmp_path / "wrong")
    assert list(Gallery(results._run, {}).worst[results._run.datasets[0].name]) == ["right"]


def test_fixations_get_a_page_whose_references_are_no_rivals(tmp_path, rng):
    lines = ["image,observer,x,y"]
    for image, centre in zip("abcd", rng.uniform(12, 36, (4, 2)), strict=True):
        lines += [f"{image},{index % 4},{x},{y}" for index, (x, y) in enumerate(rng.normal(centre, 2, (20, 2)))]
        for model in ("one", "two"):
            save(tmp_path / model / f"{image}.png", rng.integers(0, 256, (48, 64), np.uint8))
    (tmp_path / "gaze.csv").write_text("\n".join(lines), encoding="utf-8")
    maps = [tmp_path / "one", tmp_path / "two"]
    results = salmark.evaluate(
        maps, fixations=tmp_path / "gaze.csv", size="64x48", sigma=3, references=True, measures="auc,nss"
    )
    results.save(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert re.search("(one|two) has the best NSS.*Other observers score NSS", page)
    assert re.findall("Worst images of (.*?)<", page) == ["one", "two"]
    assert "figures/roc.pdf" in page
    loaded = salmark.load(tmp_path / "out")
    assert (loaded._run.protocol, loaded.summary().rows()) == (results._run.protocol, results.summary().rows())
