"""A real Dask scheduler and its worker processes, on the loopback address alone."""

import json
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from processes import PATIENCE, linux_only, posix_only, python_running, wait_until
from support import salmark_command, salmark_json, write_dataset

import salmark
from salmark import SalmarkError
from salmark.parallel import cluster as cluster_module

distributed = pytest.importorskip("distributed")

# Dask serves HTTP even without a dashboard.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
IMAGES = 120
STALL = """
import os, time
from salmark.io import sources

def stalled(path, fit, decode=sources.decode):
    while not (folder / "released").exists():
        (folder / str(os.getpid())).touch()
        time.sleep(0.05)
    sources.decode = decode
    return decode(path, fit)

sources.decode = stalled
"""


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, []
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", "scheduler.json")
        wait_until(lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").stat().st_size)
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def fill(self, count):
        while len(self.workers) < count:
            options = ["--nthreads", 2, "--no-nanny", "--local-directory", self.folder]
            self.workers.append(self._start("worker", self.address, *options))
        self.client.wait_for_workers(count, timeout=PATIENCE)

    def _start(self, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return self.stack.enter_context(python_running("-m", "dask", *arguments, *LOOPBACK, cwd=self.folder, **quiet))


@pytest.fixture(scope="module")
def lasting_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(lasting_cluster):
    lasting_cluster.fill(2)
    return lasting_cluster


@pytest.fixture
def scenes(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path, rng, IMAGES)
    rows = [f"{image:03},{x},{y}" for image in range(IMAGES) for x, y in rng.integers(0, 48, (9, 2))]
    (tmp_path / "gaze.csv").write_text("\n".join(["image,x,y", *rows]))
    return "maps/{model}"


@contextmanager
def on_every_worker(cluster, change, undo):
    cluster.client.run(exec, change, {})
    try:
        yield
    finally:
        cluster.client.run(exec, undo, {})


@linux_only
def test_the_cluster_listens_on_the_loopback_address_alone(cluster):
    members = {process.pid for process in (cluster.scheduler, *cluster.workers)}
    ports = [port for port in psutil.net_connections() if port.pid in members]
    assert {port.laddr.ip for port in ports if port.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.lowest
def test_the_command_gives_the_local_results(cluster, scenes):
    job = ["evaluate", scenes, "--masks", "masks"]
    assert salmark_json(*job, "--scheduler", cluster.address) == salmark_json(*job, "--workers", 1)


def test_archives_are_read_in_place(cluster, scenes):
    for name in ("maps", "masks"):
        shutil.make_archive(f"zipped/{name}", "zip", name)
    remote = salmark.evaluate("zipped/maps.zip/{model}", masks="zipped/masks.zip", executor=cluster.client)
    local = salmark.evaluate(scenes, masks="masks", workers=1)
    assert remote.per_image().drop("dataset").equals(local.per_image().drop("dataset"))


def test_fixations_give_the_local_results(cluster, scenes):
    job = {"fixations": "gaze.csv", "size": "maps", "sigma": 3, "references": True}
    local = salmark.evaluate(scenes, workers=1, **job)
    for executor in (cluster.client, cluster.client.get_executor()):
        remote = salmark.evaluate(scenes, executor=executor, **job)
        assert remote.per_image().equals(local.per_image())
        assert remote.summary().equals(local.summary())


def test_predictions_are_the_local_ones(cluster, scenes):
    models = {"sr": "sr", "red": lambda photo: photo[..., 0]}
    local = salmark.predict(models, images="maps/good", out="local", workers=1)
    remote = salmark.predict(models, images="maps/good", out="remote", scheduler=cluster.address)
    for name in models:
        here, there = ({path.name: path.read_bytes() for path in run[name].iterdir()} for run in (local, remote))
        assert len(here) == IMAGES
        assert there == here


def test_a_worker_that_holds_an_earlier_model_stops(cluster, scenes, tmp_path):
    source = (
        "import pathlib\nsign = int(pathlib.Path({!r}).read_text())\ndef run(rgb):\n    return sign * 1.0 * rgb[..., 0]"
    )
    (tmp_path / "retrained.py").write_text(source.format(str(tmp_path / "weights")))
    job = ["predict", "retrained:run", "--images", "maps/good", "--scheduler", cluster.address, "--out"]
    (tmp_path / "weights").write_text("1")
    for out in ("first", "second"):
        assert f"Wrote {IMAGES} maps" in salmark_command(*job, out).stdout
    (tmp_path / "weights").write_text("-1")
    for out in ("first", "third"):
        assert "imported retrained before this run" in salmark_command(*job, out, status=2).stderr


def test_a_scorecard_is_the_local_one(cluster, tmp_path, rng):
    write_dataset(tmp_path, rng)
    job = ["scorecard", "sr", "center", "--images", "maps/good", "--masks", "masks", "--real-time-ms", 10**6]
    local = salmark_json(*job, "--workers", 1, cwd=tmp_path)
    remote = salmark_json(*job, "--scheduler", cluster.address, cwd=tmp_path)
    assert (remote["results"], remote["comparisons"]) == (local["results"], local["comparisons"])
    assert [row["points"] for row in remote["scorecard"]] == [row["points"] for row in local["scorecard"]]


@posix_only
def test_a_killed_workers_images_are_scored_by_the_other(cluster, scenes, tmp_path):
    cluster.client.run(exec, STALL, {"folder": tmp_path})
    with ThreadPoolExecutor(1) as thread:
        remote = thread.submit(salmark.evaluate, scenes, masks="masks", scheduler=cluster.address)
        try:
            victim = wait_until(lambda: [one for one in cluster.workers if (tmp_path / str(one.pid)).exists()])[0]
            cluster.workers.remove(victim)
            victim.kill()
        finally:
            (tmp_path / "released").touch()
    local = salmark.evaluate(scenes, masks="masks", workers=1)
    assert remote.result().per_image().equals(local.per_image())
    assert remote.result().summary().equals(local.summary())


@linux_only
def test_a_worker_that_lacks_the_files(cluster, scenes):
    # This path leads elsewhere in every process.
    with pytest.raises(SalmarkError, match=r"A worker lacks files that are here: .* shared file system"):
        salmark.evaluate(scenes, masks="/proc/self/cwd/masks", scheduler=cluster.address)


def test_a_worker_with_another_version_says_so_though_it_cannot_unpickle_the_work(cluster, scenes):
    start = "import sys, salmark, salmark.core.plan as plans; "
    change = start + "salmark.version.__version__ = '0.0.1'; sys.kept = vars(plans).pop('Plan')"
    undo = start + "salmark.version.__version__ = salmark.__version__; plans.Plan = sys.kept"
    with on_every_worker(cluster, change, undo), pytest.raises(SalmarkError, match=r"has salmark 0\.0\.1, but this"):
        salmark.evaluate(scenes, masks="masks", scheduler=cluster.address)


def test_a_worker_without_salmark(cluster, scenes):
    change = "import sys, salmark; sys.kept, sys.modules['salmark.version'] = salmark.version, None"
    undo = "import sys; sys.modules['salmark.version'] = sys.kept"
    with on_every_worker(cluster, change, undo), pytest.raises(SalmarkError, match=r"cannot import .*salmark"):
        salmark.evaluate(scenes, masks="masks", scheduler=cluster.address)


def test_no_scheduler_at_the_address(scenes, monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(SalmarkError, match="No Dask scheduler answers"):
            salmark.evaluate(scenes, masks="masks", scheduler=f"127.0.0.1:{unanswered.getsockname()[1]}")


def test_the_wait_for_workers_is_announced_and_a_lost_scheduler_ends_it(tmp_path, scenes):
    with ExitStack() as stack:
        empty = Cluster(tmp_path, stack)
        empty.client.close()
        job = ["-m", "salmark", "evaluate", scenes, "--masks", "masks", "--scheduler", empty.address]
        with python_running(*job) as command:
            assert command.stderr.readline().startswith("Waiting for a worker")
            empty.scheduler.kill()
            output, errors = command.communicate(timeout=PATIENCE)
    assert (command.returncode, output) == (2, "")
    assert errors.startswith(f"Error: The connection to the Dask scheduler at {empty.address} was lost")
    assert errors.count("\n") == 1
