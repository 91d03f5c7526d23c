"""Runs the manual's examples: blocks marked `console` or `python`, in order, beside the demo's files."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import salmark_command

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FOR_TORCHRUN = "# torchrun"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "demo"
    salmark_command("demo", "--out", folder)
    return folder


def run(command, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1"} | variables
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=280)
    assert finished.returncode == 0, f"{command}\n{finished.stderr}"
    return finished.stdout


def examples_in(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


@pytest.mark.skipif(os.name == "nt", reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name)
def test_examples(page, demo, tmp_path):
    examples = examples_in(page)
    for package in ("torch", "lightning"):
        if any(f"import {package}" in code for _, code in examples):
            pytest.importorskip(package)
    shutil.copytree(demo, tmp_path / "demo")
    for kind, code in examples:
        if kind == "console":
            for command in re.findall(r"^\$ (.*)", code.replace("\\\n", ""), re.MULTILINE):
                run(["sh", "-c", command], tmp_path)
    script = "\n".join(code for kind, code in examples if kind == "python" and not code.startswith(FOR_TORCHRUN))
    (tmp_path / "example.py").write_text(script, encoding="utf-8")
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
