"""The page is driven in headless Chromium, over the DevTools pipe."""

import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import save

import salmark
from salmark.report.scenes import MISSED, SPURIOUS
from salmark.report.scores.findings import findings
from salmark.report.scores.gallery import Gallery


class Browser:
    def __init__(self, process):
        self.process, self.events, self.session, self.unread = process, [], {}, b""
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0"
        )
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"]

    def open(self, path, width=1280):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()
        self.value("document.querySelectorAll('details').forEach(details => details.open = true) ?? 0")

    def heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"]["value"]

    def column(self, table, column):
        rows = f"document.querySelectorAll('#scores tbody')[{table}].rows"
        return self.value(f"[...{rows}].map(row => row.cells[{column}].innerText)")

    def click(self, table, column):
        self.value(f"document.querySelectorAll('#scores thead tr')[{table}].cells[{column}].click() ?? 0")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium")
    if not chromium or os.name != "posix":
        pytest.skip("chromium is not on PATH, or there is no POSIX shell to give it its pipes")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
        *("--disable-component-update", "--disable-sync", "--remote-debugging-pipe"),
        f"--user-data-dir={tmp_path_factory.mktemp('chromium')}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_is_offline_faultless_and_fits_the_screen(browser, written, hostile_names, width):
    browser.open(written / "report.html", width)
    requests = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [(written / "report.html").as_uri()]
    assert browser.heard("Runtime.exceptionThrown", "Log.entryAdded") == []
    assert browser.value("[...document.images].every(image => image.naturalWidth > 0) && document.images.length") > 100
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert [cell[:-1] for cell in browser.column(0, 0)] == hostile_names
    titles = browser.value("[...document.querySelectorAll('h2')].map(heading => heading.innerText)")
    assert titles == ["Findings", "Scores", "Curves", "Tests", "Gallery", "Notes", "Methods"]


def test_columns_sort_best_first_with_gaps_last(browser, written, hostile):
    browser.open(written / "report.html")
    table = [dataset.name for dataset in hostile._run.datasets].index("b_&%[red]")
    for column, is_descending in ((2, False), (2, True), (3, True), (3, False)):
        browser.click(table, column)
        *cells, last = browser.column(table, column)
        values = [float(cell[:5]) for cell in cells]
        assert (values, last) == (sorted(values, reverse=is_descending), "–")


@pytest.mark.lowest
def test_the_page_holds_no_path_and_no_markup_of_the_user(written, tmp_path_factory):
    page = (written / "report.html").read_text(encoding="utf-8")
    assert tmp_path_factory.getbasetemp().as_posix() not in page
    assert "<img src=x>" not in page
    assert "Fan, Cheng, Liu, Li and Borji (2017)" in page


def test_a_notebook_gets_a_table_of_plain_text(hostile):
    html = hostile._repr_html_()
    assert html.count("<table>") == 2
    assert "&lt;img src=x&gt;" in html
    assert "$x$" not in html


def test_findings_on_real_maps(data):
    """The figures are PySODMetrics 1.6.2's: S is 0.801 for PiCANet, 0.768 for Amulet and 0.756 for DSS."""
    maps = {name: data / "sod" / "maps" / name for name in ("Amulet", "DSS", "PiCANet")}
    results = salmark.evaluate(maps, masks=data / "sod" / "masks", protocol="pysodmetrics", workers=1)
    first = next(findings(results._run))
    assert "PiCANet has the best S-measure, 0.801. It is significantly ahead of every other model" in first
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
