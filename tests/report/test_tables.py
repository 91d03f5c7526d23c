"""Each table is read back by an independent reader: csv, fastexcel, markdown-it, or TeX and Poppler."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import fastexcel
import numpy as np
import pytest
from markdown_it import MarkdownIt
from support import blob, noisy, salmark_command, write_dataset

import salmark
from salmark.report.formats.workbook import as_workbook
from salmark.report.scores.tables import abridged, letters_of, score_table


def as_latex(results):
    return results._document.as_text("latex")


def rows_of(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def compiled(folder, table, compiler, preamble=""):
    """The PDF's text, after checking that everything fits the page."""
    for program in (compiler, "pdftotext"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    document = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}{preamble}\begin{{document}}{table}"
    (folder / "paper.tex").write_text(document + r"\end{document}", encoding="utf-8")
    command = [compiler, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    finished = subprocess.run(command, cwd=folder, capture_output=True)
    log = (folder / "paper.log").read_text(encoding="utf-8", errors="replace")
    assert finished.returncode == 0, log[-2000:]
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, encoding="utf-8")


@pytest.mark.parametrize("name", ["summary", "per_image", "comparisons", "curves"])
@pytest.mark.lowest
def test_csv_keeps_names_and_starts_no_formula(written, hostile_names, name):
    rows = rows_of(written / f"{name}.csv")
    texts = {row[key] for row in rows for key in ("dataset", "model", "image", "a", "b", "winner") if key in row}
    assert {"'=1+1", "'=数据$y$", *hostile_names[1:]} <= texts
    assert not [text for text in texts if text.startswith(("=", "+", "-", "@"))]


def test_per_image_scores_average_to_the_summary(written):
    scores = [float(row["mae"]) for row in rows_of(written / "per_image.csv") if row["model"] == "模型"]
    (row,) = [row for row in rows_of(written / "summary.csv") if (row["model"], row["measure"]) == ("模型", "mae")]
    assert (len(scores), np.mean(scores)) == (6, pytest.approx(float(row["value"]), abs=1e-15))


def test_workbook_holds_text_and_numbers_but_no_formula(written, hostile, hostile_names):
    summary = fastexcel.read_excel(written / "results.xlsx").load_sheet("Summary").to_polars()
    assert set(summary["model"]) == set(hostile_names)
    assert summary["value"].to_list() == pytest.approx(hostile.summary()["value"].to_list())
    with zipfile.ZipFile(written / "results.xlsx") as archive:
        sheets = [archive.read(name) for name in archive.namelist() if "worksheets/" in name]
    assert len(sheets) == 7
    assert not any(b"<f>" in sheet or b"hyperlink" in sheet for sheet in sheets)


def test_the_workbook_shows_the_chosen_decimals(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng)
    run = salmark.evaluate(maps, masks=masks, measures="mae", decimals=5, workers=1)._run
    content = as_workbook([score_table(run, run.datasets[0])], {})
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert set(re.findall(rb'formatCode="([^"]*)"', archive.read("xl/styles.xml"))) == {b"0.00000"}


def test_only_the_first_latex_table_has_the_label(written):
    first, *others = (written / "table.tex").read_text("utf-8").split(r"\begin{table*}")[1:]
    assert [table.count(r"\label{tab:salmark}") for table in (first, *others)] == [1, 0]


def test_markdown_renders_names_as_text(written, hostile_names):
    html = MarkdownIt().enable("table").render((written / "table.md").read_text(encoding="utf-8"))
    cells = [cell for row in ElementTree.fromstring(f"<p>{html}</p>").iter("tr") for cell in row.findall("td[2]")]
    assert [(cell.text, len(cell)) for cell in cells[:14]] == [(name, 0) for name in hostile_names] * 2


def test_terminal_and_json_show_names_as_they_are(written, hostile_names):
    table = salmark_command("report", written).stdout
    assert all(name in table for name in [*hostile_names, "b_&%[red]"])
    document = json.loads((written / "results.json").read_bytes())
    assert {row["model"] for row in document["results"]} == set(hostile_names)


def test_latex_marks_the_best_two_in_each_direction(written):
    lines = (written / "table.tex").read_text("utf-8").splitlines()
    rows = {line.partition(" & ")[0]: line.split(" & ")[2:] for line in lines}
    # Model a has the least noise and b the next, so they lead on MAE (lower) and on S (higher).
    assert "textsuperscript{bcde" in rows["a"][0]
    assert all(cell.startswith(r"\textbf") for cell in rows["a"][:2])
    assert all(cell.startswith(r"\underline") for cell in rows["b"][:2])


def test_latex_compiles_with_hostile_names(hostile, hostile_names, tmp_path):
    if not shutil.which("kpsewhich") or subprocess.run(["kpsewhich", "xeCJK.sty"], capture_output=True).returncode:
        pytest.skip("xeCJK is not installed")
    text = compiled(tmp_path, as_latex(hostile), "xelatex", r"\usepackage{xeCJK}")
    assert all(name in text for name in hostile_names)
    assert re.search(r"模型 .*(– +){4}–", text)
    assert "standard protocol" in text


def test_twenty_models_on_five_data_sets_fit_the_page(twenty, tmp_path):
    table = as_latex(twenty)
    text = compiled(tmp_path, table, "pdflatex")
    assert len(re.findall(r"\d\.\d{3}", text)) == 20 * 5 * 5
    assert re.search(r"\{A \(\$n=6\$\)\} & .*\{B ", table)


def test_random_names_compile_without_further_packages(rng, tmp_path):
    signs = [*map(chr, range(32, 127)), *"éüκβ×±²−\n"]
    mask, runs = blob(rng), []
    for _ in range(60):
        meter = salmark.Meter(model="".join(rng.choice(signs, 6)), measures="mae,adaptive_kappa,area_bias")
        meter.update(noisy(rng, mask), mask)
        runs.append(meter.compute())
    assert len(re.findall(r"0\.\d{3}", compiled(tmp_path, as_latex(salmark.merge(*runs)), "pdflatex"))) == 180


@pytest.mark.parametrize("count", [20, 40])
def test_abridged_letters_stand_for_the_same_models(rng, count):
    order = list(letters_of(map(str, range(count))).values())
    for _ in range(200):
        beaten = [letter for letter in order if rng.random() < 0.8]
        beats = ("" if count <= 26 else ",").join(beaten)
        short = abridged(beaten, order)
        spans = [part.split("–") for part in short.split(",")]
        assert short == beats or beaten == [
            letter for span in spans for letter in order[order.index(span[0]) : order.index(span[-1]) + 1]
        ]


def test_printing_results_imports_no_heavy_library(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng)
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    finished = salmark_command("evaluate", *maps.values(), "--masks", masks, "--format", "latex", env=environment)
    assert r"\toprule" in finished.stdout
    assert re.search(r"\| +numpy\b", finished.stderr)
    assert not re.search(r"\| +(polars|matplotlib|jinja2|xlsxwriter)\b", finished.stderr)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always text")
def test_a_name_that_is_not_text_reaches_every_output(tmp_path, rng):
    name = os.fsdecode("图".encode("gbk")[::-1] + b"\xff")
    maps, masks = write_dataset(tmp_path, rng, [name, "b"], [name])
    salmark.evaluate(maps, masks=masks, measures="mae").save(tmp_path / "out")
    assert name in salmark.load(tmp_path / "out")._run.datasets[0].images
    assert rows_of(tmp_path / "out" / "per_image.csv")[0]["model"].endswith(r"\udcff")
