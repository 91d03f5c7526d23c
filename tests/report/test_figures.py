import dataclasses
import io
import shutil
import subprocess
import sys
import warnings

import loky
import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from support import blob, write_dataset

import salmark
from salmark.report.figures import fonts
from salmark.report.figures.canvas import Canvas, saved
from salmark.report.figures.files import drawing_files
from salmark.report.figures.standard import all_figures


@pytest.fixture
def cjk_font():
    if fonts.fonts_for("模型").missing:
        pytest.skip("no CJK font is installed")


@pytest.mark.lowest
def test_every_figure_is_saved_in_three_formats(written):
    for name in ("pr", "roc", "f", "e", "means", "significance"):
        for suffix, start in (("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")):
            assert (written / "figures" / f"{name}.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["pr", "means", "significance"])
@pytest.mark.lowest
def test_poppler_reads_the_names_as_they_are(written, hostile_names, cjk_font, name):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    text = subprocess.check_output(["pdftotext", "-raw", written / "figures" / f"{name}.pdf", "-"], encoding="utf-8")
    assert [name for name in [*hostile_names, "=数据$y$"] if name not in text] == []


def test_a_missing_font_gives_one_note_and_names_that_differ(hostile, monkeypatch):
    monkeypatch.setattr(fonts, "_CJK", ())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = hostile.figures()["pr"]
        figure.savefig(io.BytesIO())
    (warning,) = caught
    assert "Noto Sans CJK" in str(warning.message)
    assert r"\u6a21\u578b" in [text.get_text() for text in figure.legends[0].texts]


def test_figures_neither_use_nor_change_the_global_settings(hostile, cjk_font, monkeypatch):
    # Other tests import libraries that load it.
    monkeypatch.delitem(sys.modules, "matplotlib.pyplot", raising=False)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = matplotlib.rcParams.copy()
        figure = hostile.figures()["pr"]
        assert matplotlib.rcParams.copy() == before
    assert not any(text.get_usetex() or text.get_fontsize() > 10 for text in figure.findobj(Text))
    assert "matplotlib.pyplot" not in sys.modules


def test_twenty_models_differ_without_colour_and_stay_on_the_page(twenty):
    figures = twenty.figures(highlight="Net 7")
    panels = figures["pr"].axes
    assert [axes.get_title() for axes in panels] == list("ABCDE")
    assert len({(line.get_marker(), str(line._unscaled_dash_pattern)) for line in panels[0].lines}) == 20
    assert max(panels[0].lines, key=lambda line: line.get_linewidth()).get_label() == "Net 7"
    for name, figure in figures.items():
        width, height = figure.get_size_inches()
        drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
        assert width <= 7.001, name
        assert height <= 9, name
        assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) >= 0, name


def test_thresholds_that_select_nothing_are_not_on_the_pr_curve(rng):
    mask = blob(rng)
    meter = salmark.Meter(scaling="none")
    meter.update(np.where(mask, 100, 50).astype(np.uint8), mask)
    figures = meter.compute().figures()
    (axes,) = figures["pr"].axes
    # Up to level 50 everything is selected, up to 100 just the object, and above that nothing.
    assert set(map(tuple, axes.lines[0].get_xydata().round(9))) == {(1, round(mask.mean(), 9)), (1, 1)}
    assert axes.get_ylim()[0] > 0
    assert "significance" not in figures


def test_the_matrix_shows_the_tests(hostile, cjk_font):
    wins = hostile.figures()["significance"].axes[0].collections[0]
    drawn = {tuple(path.vertices[:4].mean(axis=0).round().astype(int).tolist()) for path in wins.get_paths()}
    tests = hostile.compare().filter(dataset=hostile._run.datasets[0].name, measure="mae").drop_nulls("winner")
    place = hostile.models.index
    assert drawn == {(place(b if won == a else a), place(won)) for a, b, won in tests["a", "b", "winner"].rows()}
    assert drawn


def test_an_unknown_highlight_is_refused(hostile):
    with pytest.raises(salmark.SalmarkError, match="Did you mean '=1\\+1'"):
        hostile.figures(highlight="1+1")


def test_a_second_process_draws_the_same_curves(twenty):
    run = dataclasses.replace(twenty._run, datasets=twenty._run.datasets[:2], shown=["mae"])
    with drawing_files(run, dict, None, ["svg"], None) as files:
        drawn = files()
    with Canvas.of(run).styled():
        assert drawn["pr", "svg"] == saved(all_figures(run, {}, None)["pr"], "svg")


def test_a_second_process_has_the_fonts_that_this_one_added(tmp_path, rng, monkeypatch):
    from fontTools.ttLib import TTFont
    from matplotlib import font_manager

    # No real font has this character of a private plane.
    name, font = "\U000f1234", TTFont(font_manager.findfont("DejaVu Sans"))
    for table in font["cmap"].tables:
        table.cmap |= {ord(name): "Omega"} if table.format == 12 else {}
    for record in font["name"].names:
        record.string = "SimHei" if record.nameID in (1, 4, 6, 16) else record.string
    font.save(tmp_path / "added.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    font_manager.fontManager.addfont(tmp_path / "added.ttf")
    maps, masks = write_dataset(tmp_path, rng, 2)
    run = salmark.evaluate({name: maps["good"]}, masks=masks)._run
    with drawing_files(run, dict, None, ["svg"], None) as files:
        assert b"SimHei" in files()["pr", "svg"]


def test_one_worker_starts_no_process_for_the_figures(tmp_path, rng, monkeypatch):
    maps, masks = write_dataset(tmp_path, rng, 2, [f"m{index}" for index in range(40)])
    monkeypatch.setattr(loky, "ProcessPoolExecutor", None)
    salmark.evaluate(maps, masks=masks, measures="max_f", workers=1).save(tmp_path / "run")
    assert (tmp_path / "run" / "figures" / "pr.pdf").exists()
