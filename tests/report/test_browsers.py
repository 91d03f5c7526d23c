"""The page as a file and as `salmark view` serves it, in Chromium and in Firefox."""

import http.client
import os
import shutil
import socket
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import blob, noisy, save

import salmark


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    is_chromium = request.param == "chromium"
    program = shutil.which(request.param) or shutil.which("firefox-esr" * (not is_chromium))
    driver = shutil.which("chromedriver" if is_chromium else "geckodriver")
    if not (program and driver):
        pytest.skip(f"{request.param} or its driver is not on PATH")
    options = webdriver.ChromeOptions() if is_chromium else webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    if is_chromium:
        for flag in [
            "--disable-background-networking",
            "--disable-dev-shm-usage",
            *["--no-sandbox"] * (os.name == "posix"),
        ]:
            options.add_argument(flag)
        started = webdriver.Chrome(options, webdriver.ChromeService(driver))
    else:
        started = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    with started:
        started.set_window_size(1366, 768)
        yield started


def value(browser, expression):
    return browser.execute_script(f"return {expression}")


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def element(browser, selector):
    found = browser.find_element("css selector", selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", found)
    return found


def wait(browser, expression):
    WebDriverWait(browser, 30, 0.02).until(lambda _: value(browser, expression))


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Maps grow worse from image 0 to image 5. On `mislabelled` both models agree on an object that the truth lacks."""
    folder, rng = tmp_path_factory.mktemp("项目"), np.random.default_rng(3)
    for index, image in enumerate([*"012345", "mislabelled"]):
        mask = seen = blob(rng)
        if image == "mislabelled":
            mask, seen = np.zeros((2, *mask.shape), bool)
            mask[:12, :12] = seen[20:, 30:] = True
        save(folder / "masks" / f"{image}.png", mask.astype(np.uint8) * 255)
        save(folder / "photos" / f"{image}.png", rng.integers(0, 256, (*mask.shape, 3), np.uint8))
        for rank, model in enumerate(("one", "two")):
            save(folder / model / f"{image}.png", noisy(rng, seen, 0.01 + 0.025 * index + 0.02 * rank))
    maps = [folder / "one", folder / "two"]
    results = salmark.evaluate(maps, masks=folder / "masks", images=folder / "photos", measures="s_measure,area_bias")
    results.save(folder / "run", report=False)
    return folder


@pytest.fixture(scope="module")
def served(project):
    with salmark.view(project / "run", no_browser=True) as view:
        yield view


def test_the_file_is_offline_and_shows_names_as_text(browser, written, hostile_names):
    browser.get((written / "report.html").as_uri())
    value(browser, "document.querySelectorAll('details').forEach(details => details.open = true)")
    assert value(browser, "performance.getEntriesByType('resource').filter(e => !e.name.startsWith('data:'))") == []
    assert (
        value(browser, "[...document.images].every(i => i.alt && i.src.startsWith('data:')) && document.images.length")
        > 100
    )
    assert texts(browser, "#scores tbody tr > :first-child")[:7] == hostile_names
    assert texts(browser, "#images thead th") == ["image", *hostile_names, "mean", "gap"]
    links = value(browser, "[...document.querySelectorAll('#files a')].map(link => link.getAttribute('href'))")
    assert "table.tex" in links
    assert all((written / link).exists() for link in links)
    if browser.name == "chrome":
        phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        width = value(browser, "document.documentElement.scrollWidth")
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        assert (width <= 360, browser.get_log("browser")) == (True, [])


def test_space_sorts_the_best_first_with_gaps_last(browser, written, hostile):
    browser.get((written / "report.html").as_uri())
    place = [dataset.name for dataset in hostile._run.datasets].index("b_&%[red]")
    table = browser.find_elements("css selector", "#scores table")[place]
    headings = table.find_elements("css selector", "thead th")
    for column, is_descending in ((2, False), (2, True), (4, True)):
        headings[column].send_keys(Keys.SPACE)
        script = "return [...arguments[0].tBodies[0].rows].map(row => row.cells[arguments[1]].textContent)"
        *cells, last = browser.execute_script(script, table, column)
        values = [float(cell[:5]) for cell in cells]
        assert (values, last) == (sorted(values, reverse=is_descending), "–")


def test_a_bias_sorts_by_its_size_and_a_copied_table_is_plain(browser, served):
    browser.get(served.url)
    value(
        browser,
        "document.querySelectorAll('#scores td[data-m=area_bias]').forEach((e, i) => e.dataset.v = [-0.3, 0.1][i])",
    )
    element(browser, "#scores thead th:last-child").click()
    heading, *rows = (
        line.split("\t") for line in value(browser, "tableText(document.querySelector('#scores table'))").splitlines()
    )
    assert (heading[:2], [row[0] for row in rows]) == (["model", "n"], ["two", "one"])
    assert all(0 < float(row[2]) < 1 for row in rows)


def test_a_score_leads_to_its_worst_images_and_their_pictures(browser, served, project):
    browser.get(served.url)
    element(browser, "#scores tbody tr:nth-child(2) td[data-m=s_measure]").click()
    rows = salmark.load(project / "run").per_image().filter(model="two").sort("s_measure")
    assert texts(browser, "#images tbody td:nth-child(2)") == rows["image"].to_list()
    assert list(map(float, texts(browser, "#images tbody td:nth-child(4)"))) == pytest.approx(
        rows["s_measure"], abs=6e-4
    )

    element(browser, "#images td.link").click()
    wait(browser, "document.querySelector('dialog').dataset.shown === '0/6'")
    assert (
        value(browser, "[...document.querySelectorAll('dialog img:not([hidden])')].filter(i => i.naturalWidth).length")
        == 6
    )
    press(browser, "+", "]", "p")
    wait(browser, "[...document.querySelectorAll('dialog img')].every(i => !i.hidden && i.naturalWidth)")
    assert value(browser, "new Set([...document.querySelectorAll('.sheet')].map(e => e.style.transform)).size") == 1
    assert value(browser, "[...document.images].filter(i => /errors.*threshold=0.55/.test(i.src)).length") >= 2
    press(browser, Keys.ARROW_RIGHT, "p", Keys.ESCAPE)
    (command,) = texts(browser, "#images pre")
    picks = command.split('"')[-2]
    assert salmark.grid(project / "run", pick=picks).get_label() == f"Rows: mislabelled, {rows['image'][1]}."


def test_search_and_the_list_of_likely_mistakes_narrow_the_table(browser, served):
    browser.get(served.url)
    element(browser, "#images input[type=search]").send_keys("4")
    assert texts(browser, "#images td.link") == ["4"]
    press(browser, Keys.BACKSPACE)
    element(browser, "#images .controls input[type=checkbox]").click()
    wait(browser, "document.querySelectorAll('#images td.link').length < 7")
    assert texts(browser, "#images td.link") == ["mislabelled"]


@pytest.mark.lowest
def test_the_server_answers_only_its_token_on_a_local_name_and_by_number(served):
    address = urlsplit(served.url)

    def status(path, host="localhost:9000"):
        connection = http.client.HTTPConnection(address.hostname, address.port, timeout=30)
        connection.request("GET", path, headers={"Host": host})
        with connection.getresponse() as response:
            return response.status

    assert address.hostname == "127.0.0.1"
    assert [status(address.path + rest) for rest in ("", "image/0/0", "pane/0/0/map/1")] == [200] * 3
    assert [status(path) for path in ("/", "/wrong/", "/pane/0/0/photo")] == [403] * 3
    assert status(address.path, "rebound.example") == 403
    unknown = (
        "run.json",
        "../masks/0.png",
        "pane/0/7/photo",
        "pane/0/-1/photo",
        "pane/0/0/map/2",
        "pane/0/0/truth?window=1",
    )
    assert [status(address.path + rest) for rest in unknown] == [404] * len(unknown)


def test_a_view_says_that_the_inputs_have_moved(project, tmp_path):
    with salmark.view(shutil.copytree(project / "run", tmp_path / "run"), no_browser=True) as view:
        assert "the truth is no longer at" in view.problems[0]


def test_scanpaths_without_photos_leave_no_gap_and_have_their_own_key(browser, project, tmp_path):
    rows = (f"0,{observer},{10 + 9 * step},{12 + 5 * step + observer}" for observer in (1, 2) for step in range(4))
    (tmp_path / "gaze.csv").write_text("\n".join(["image,observer,x,y", *rows]))
    results = salmark.evaluate(project / "one", scanpaths=tmp_path / "gaze.csv", size="64x48", measures="dtw")
    with salmark.view(results, no_browser=True) as view:
        browser.get(view.url)
        element(browser, "#images td.link").click()
        wait(browser, "document.querySelector('dialog').dataset.shown === '0/0'")
    (key,) = texts(browser, "dialog .keys")
    assert ("scanpath" in key, "misses" in key, "threshold" in key) == (True, False, False)
    boxes = value(
        browser, "[...document.querySelectorAll('dialog figure')].map(e => e.getBoundingClientRect().toJSON())"
    )
    assert (len(boxes), len({box["top"] for box in boxes})) == (3, 1)
    assert sum(box["width"] for box in boxes) > 0.95 * value(browser, "document.querySelector('.panes').clientWidth")


@pytest.mark.lowest
def test_closing_a_view_ends_its_connections_and_threads(project):
    before = set(threading.enumerate())
    with salmark.view(project / "run", no_browser=True) as view:
        address = urlsplit(view.url)
        connection = http.client.HTTPConnection(address.hostname, address.port, timeout=30)
        connection.request("GET", address.path)
        assert connection.getresponse().read().lstrip().startswith(b"<!DOCTYPE")
    with connection.sock as idle:
        assert idle.recv(1) == b""
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()
    # The port is free again.
    socket.create_server((address.hostname, address.port)).close()
