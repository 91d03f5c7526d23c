import csv
import io
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from rich.cells import cell_len
from support import salmark_command, salmark_json, write_dataset

import salmark
from salmark.cli.app import app
from salmark.tasks import TASKS


@pytest.fixture
def folders(tmp_path, rng):
    return write_dataset(tmp_path / "数据 [1]", rng, 8, ("good", "中等", "poor"))


@pytest.fixture
def arguments(folders):
    maps, masks = folders
    return ["evaluate", *maps.values(), "--masks", masks]


@pytest.mark.lowest
def test_the_table(arguments):
    lines = salmark_command(*arguments, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout.splitlines()
    rows = {line.split()[1]: line for line in lines[2:5]}
    assert list(rows) == ["good", "中等", "poor"]
    assert (rows["good"].count("*bc"), rows["中等"].count(" c"), rows["poor"].count("±")) == (5, 5, 5)
    assert lines[-1].startswith(f"Signature: salmark:{salmark.__version__}|truth:masks|protocol:standard|")
    assert max(map(cell_len, lines[:-1])) <= 100


def test_json_and_csv_hold_the_python_results(arguments, folders):
    results = salmark.evaluate(folders[0], masks=folders[1])
    document = salmark_json(*arguments)
    assert document["results"] == results.summary().to_dicts()
    assert document["comparisons"] == results.compare().to_dicts()
    rows = csv.DictReader(io.StringIO(salmark_command(*arguments, "--format", "csv").stdout))
    assert [float(row["value"]) for row in rows] == results.summary()["value"].to_list()


def test_each_field_of_a_protocol_has_an_option(arguments):
    fields = ["--scaling=none", "--mask-threshold=half-max", "--adaptive-rule=strict", "--averaging=f-of-means"]
    spelled = salmark_json(*arguments, *fields, "--empty-masks=skip")
    assert spelled["results"] == salmark_json(*arguments, "--protocol=achanta")["results"]
    assert "protocol:standard+changes|scaling:none" in spelled["signature"]
    listed = salmark_command("evaluate", "--help").stdout
    for task in (TASKS["masks"], TASKS["fixations"]):
        for field in task.PROTOCOLS[0].choices().keys() - {"density"}:
            assert f"--{field.replace('_', '-')} " in listed
    order = [
        "Common options:",
        "--out DIR",
        "For masks:",
        "--mask-threshold ",
        "For fixations:",
        "--shuffling ",
        "For mattes:",
    ]
    assert sorted(order, key=listed.index) == order


def test_bad_input_gives_status_2_and_no_table(arguments, folders):
    (folders[0]["poor"] / "003.png").unlink()
    finished = salmark_command(*arguments, status=2)
    assert finished.stdout == ""
    assert "poor lacks 1 of 8 maps" in finished.stderr


def test_a_script_needs_no_main_guard(tmp_path, rng):
    write_dataset(tmp_path, rng, 400)
    (tmp_path / "script.py").write_text(
        "import multiprocessing, salmark\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print('started')\n"
        "print(len(salmark.evaluate('maps/*', masks='masks', workers=3).per_image()))\n"
    )
    finished = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    remarks = [line for line in finished.stderr.splitlines() if not line.startswith("Scoring: ")]
    assert (finished.stdout.split(), remarks) == (["started", "800"], [])


@pytest.mark.parametrize("code", [["-c", "import salmark"], ["-m", "salmark", "--help"]])
def test_start_up_loads_nothing_heavy(code):
    imported = subprocess.run([sys.executable, "-X", "importtime", *code], capture_output=True, text=True).stderr
    assert "salmark" in imported
    assert "numpy" not in imported


def test_the_manuals_page_of_measures_is_current(request):
    page = request.config.rootpath / "docs" / "measures.md"
    assert salmark_command("measures", "--markdown").stdout == page.read_text(encoding="utf-8")
    assert "weighted_f" in salmark_command("measures").stdout


@pytest.mark.parametrize("command", ["evaluate", "scorecard"])
def test_a_mistyped_highlight_is_refused_before_any_file_is_read(folders, tmp_path, command):
    maps, masks = folders
    (masks / "000.png").write_bytes(b"")
    options = ["--masks", masks, "--out", tmp_path / "run", "--highlight", "god"]
    assert "Did you mean 'good'" in salmark_command(command, *maps.values(), *options, status=2).stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.lowest
@pytest.mark.parametrize(
    ("typed", "status", "words"),
    [
        ("--measures mae --measures max_f --measures mae --format csv", 0, [",mae,", ",max_f,"]),
        ("--masks other", 2, ["--masks takes one value"]),
        ("--measures mae, max_f", 2, ["without spaces"]),
        ("--metrics mae", 2, ["Did you mean --measures"]),
    ],
)
def test_no_typed_value_is_dropped(arguments, typed, status, words):
    finished = CliRunner().invoke(app, [*map(str, arguments), "--workers", "1", *typed.split()])
    assert (finished.exit_code, [word for word in words if word not in finished.output]) == (status, [])
