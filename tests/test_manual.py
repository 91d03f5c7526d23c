"""Runs the manual's examples, beside the demo's files.

A block marked `csv NAME` is saved under that name. Then `console` blocks run in order, and then `python` blocks. The
lines below a command must be in its output, where a line of three dots stands for any lines.
"""

import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from salmark.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
TABLE = re.compile(r"^```csv (\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FOR_TORCHRUN = "# torchrun"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "demo"
    output_of(shlex.join(["salmark", "demo", "--out", str(folder)]))
    return folder


def output_of(command):
    """It runs in this process, which saves a second each time. salmark expands a * itself, as it must on Windows."""
    program, *arguments = shlex.split(command)
    assert program == "salmark"
    finished = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert finished.exit_code == 0, f"{command}\n{finished.output}"
    return finished.output


def is_shown_in(output, shown):
    lines = "".join(f"\n{line.rstrip()}" for line in output.splitlines()) + "\n"
    parts = [f"\n{part}" for part in re.split(r"(?m)^\.\.\.\n", shown) if part]
    return re.search(".*".join(re.escape(part[:-1]) + "(?=\n)" for part in parts), lines, re.DOTALL) is not None


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("", True),
        ("a 1\nb 2\n", True),
        ("a 1\n...\nc\n", True),
        ("a 1\nc\n", False),
        ("c\n...\na 1\n", False),
        ("b\n", False),
    ],
)
def test_shown_output_must_match_in_whole_lines_and_in_order(shown, expected):
    assert is_shown_in("a 1  \nb 2\nc\n", shown) is expected


def run(command, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1"} | variables
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=280)
    assert finished.returncode == 0, f"{command}\n{finished.stderr}"
    return finished.stdout


def examples_in(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name)
def test_examples(page, demo, tmp_path, monkeypatch):
    examples = examples_in(page)
    for package in ("torch", "lightning"):
        if any(f"import {package}" in code for _, code in examples):
            pytest.importorskip(package)
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    for name, content in TABLE.findall(page.read_text(encoding="utf-8")):
        Path(name).write_text(content, encoding="utf-8")
    sessions = "".join(code for kind, code in examples if kind == "console")
    for command, shown in COMMAND.findall(re.sub(r" \\\n +", " ", sessions)):
        output = output_of(command)
        assert is_shown_in(output, shown), f"{command} now prints:\n{output}"
    script = "\n".join(code for kind, code in examples if kind == "python" and not code.startswith(FOR_TORCHRUN))
    if script:
        Path("example.py").write_text(script, encoding="utf-8")
        run([sys.executable, "example.py"], tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_the_distributed_example_counts_each_image_once(tmp_path):
    pytest.importorskip("torch")
    (code,) = (code for _, code in examples_in(ROOT / "docs/training.md") if code.startswith(FOR_TORCHRUN))
    (tmp_path / "validate.py").write_text(code, encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    output = run([*torchrun, f"--master-port={port}", "validate.py"], tmp_path, GLOO_SOCKET_IFNAME="lo")
    assert output.splitlines()[-1] == "9 images"


def test_the_api_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == generated, "run python docs/make_api.py > docs/api.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
