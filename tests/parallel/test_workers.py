"""Workers that die or run out of memory, and callers that are not a plain script."""

import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from processes import output_of, posix_only
from support import save, write_dataset

import salmark
from salmark.io.images import pixels_in
from salmark.parallel import capacity, workers
from salmark.parallel.workers import Compute, run_chunks

DYING = """
import multiprocessing, os, struct, sys
from salmark import SalmarkError
from salmark.parallel.workers import Compute, run_chunks

def work(chunk):
    parent, moment = chunk
    if os.getpid() != parent:
        if moment == "sending":
            def send_the_start(connection, content):
                connection._send(struct.pack("!i", len(content)) + content[:10])
                os._exit(9)
            multiprocessing.connection.Connection._send_bytes = send_the_start
        else:
            os._exit(9)
    return bytes(1000)

try:
    list(run_chunks(work, [(os.getpid(), sys.argv[1])] * 20, Compute(3), seconds=9, memory=0))
except SalmarkError as error:
    print(error, multiprocessing.active_children())
"""


@pytest.mark.parametrize("moment", ["working", pytest.param("sending", marks=posix_only)])
@pytest.mark.lowest
def test_a_killed_worker_is_an_error(moment):
    output = output_of(DYING, moment)
    assert output.startswith("A worker process was killed")
    assert output.endswith("[]\n")


# As a later release might be: loky's own module for the pool, with other names for its private parts.
CHANGED_LOKY = """
import inspect, os, re, loky
from loky import process_executor
from salmark.parallel import pool

private = r"[.]_(processes|result_queue|executor_manager_thread)(?![_a-z])"
text, count = re.subn(private, lambda found: found[0] + "_new", inspect.getsource(process_executor))
assert count
exec(text, vars(process_executor))
loky.ProcessPoolExecutor = process_executor.ProcessPoolExecutor
pool._SECONDS_TO_STOP = 1

from parallel.test_workers import absolute_values
print(absolute_values())
"""


@pytest.mark.parametrize("moment", ["working", pytest.param("sending", marks=posix_only)])
def test_loky_may_change_its_private_parts(moment):
    # Left with half a result, loky itself would keep Python from exiting.
    output = output_of(CHANGED_LOKY + DYING + "sys.stdout.flush(); os._exit(0)", moment)
    assert output.startswith("[(0, 1), (1, 2), (2, 3)]\nA worker process was killed")
    assert output.endswith("[]\n")


@pytest.mark.parametrize(
    "allocate",
    [lambda side: np.ones((side, side)), lambda side: cv2.resize(np.ones((2, 2)), (side, side))],
    ids=["NumPy", "OpenCV"],
)
def test_a_lack_of_memory_is_explained(allocate):
    with pytest.raises(salmark.SalmarkError, match="Memory ran out"):
        list(run_chunks(allocate, [2**28], Compute(1), seconds=0, memory=0))


def test_a_thread_may_start_workers_after_a_change_of_folder(tmp_path, rng, monkeypatch):
    maps, masks = write_dataset(tmp_path, rng, 150)
    expected = salmark.evaluate(maps, masks=masks, workers=1).per_image()
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(salmark.evaluate, "maps/{model}", masks="masks", workers=2).result()
    assert results.per_image().equals(expected)


def test_a_daemon_works_alone():
    code = """
import multiprocessing
from parallel.test_workers import absolute_values
with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(pool.apply(absolute_values))
"""
    assert output_of(code) == "[(0, 1), (1, 2), (2, 3)]\n"


def absolute_values():
    return sorted(run_chunks(abs, [-1, -2, -3], Compute(2), seconds=9, memory=0))


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "use"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("0::/", "", "memory.max", "anon"),
        ("5:cpu:/\n4:memory:/docker/hidden", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_counts(tmp_path, membership, folder, limit, use):
    files = {
        "proc/self/cgroup": membership,
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/step/memory.stat": "anon 1000\n",
        f"sys/fs/cgroup/{folder}/{limit}": "9000\n",
        f"sys/fs/cgroup/{folder}/memory.stat": f"file 5000\n{use} 2000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert capacity.free_memory(tmp_path) == 7000


def test_fewer_workers_start_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(capacity, "free_memory", lambda: 10e9)
    assert [capacity.process_count(8, 100, memory) for memory in (0, 3.2e9, sys.maxsize)] == [8, 2, 1]


def test_a_large_image_is_found_though_its_file_is_the_smallest(tmp_path, rng):
    paths = [save(tmp_path / f"{index}.png", rng.integers(0, 256, (80, 80), np.uint8)) for index in range(20)]
    paths.insert(7, save(tmp_path / "blank.png", np.zeros((3000, 3000), bool)))
    assert min(paths, key=lambda path: path.stat().st_size).name == "blank.png"
    assert pixels_in(list(map(str, paths)))[1] == 3000 * 3000


def test_maps_larger_than_their_masks_count_for_memory(tmp_path, rng, monkeypatch):
    maps, masks = write_dataset(tmp_path, rng, 1, ["large"])
    save(maps["large"] / "000.png", np.zeros((1500, 2000), np.uint8))
    asked = []
    monkeypatch.setattr(workers, "process_count", lambda count, seconds, memory: asked.append(memory) or 1)
    salmark.evaluate(maps, masks=masks, measures="mae")
    assert asked[0] > 1500 * 2000
