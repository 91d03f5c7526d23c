"""However a command is stopped, it ends quietly and takes its workers with it."""

import os
import signal
import subprocess
import sys

import pytest
from processes import PATIENCE, has_ended, linux_only, output_of, posix_only, python_running, wait_until
from support import salmark_command, write_dataset

pytestmark = posix_only

MODELS = """
import hashlib, multiprocessing, os, pathlib, time

def asleep(photo):
    pathlib.Path(f"{os.getpid()}.busy").touch()
    time.sleep(3600)

def in_compiled_code(photo):
    pathlib.Path(f"{os.getpid()}.busy").touch()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1, 6400)

def disguising(photo):
    try:
        asleep(photo)
    except BaseException:
        raise ImportError("as an interrupted extension module does") from None

def forking(photo):
    started = multiprocessing.get_context("fork").Event()
    child = multiprocessing.get_context("fork").Process(target=lambda: (started.set(), time.sleep(3600)))
    child.start()
    started.wait()
    child.terminate()
    child.join()
    time.sleep(1.5)
    return photo[..., 0]
"""


@pytest.fixture
def folder(tmp_path, rng):
    write_dataset(tmp_path, rng)
    (tmp_path / "lab.py").write_text(MODELS)
    return tmp_path


@pytest.mark.parametrize(
    ("model", "name", "send", "status"),
    [
        ("asleep", "SIGINT", "killpg", 130),
        ("asleep", "SIGTERM", "kill", 143),
        ("asleep", "SIGKILL", "kill", -9),
        ("in_compiled_code", "SIGINT", "kill", 130),
        ("disguising", "SIGINT", "killpg", 130),
    ],
)
def test_a_signal_ends_every_process_in_silence(folder, model, name, send, status):
    arguments = ["-m", "salmark", "predict", f"lab:{model}", "--images", "masks", "--out", "out", "--workers", 2]
    # A shell's background job, such as these tests may be, ignores Ctrl-C.
    options = {"cwd": folder, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with python_running(*arguments, **options) as command:
        wait_until(lambda: len(list(folder.glob("*.busy"))) == 2)
        family = [command, *command.children(recursive=True)]
        getattr(os, send)(command.pid, getattr(signal, name))
        wait_until(lambda: all(map(has_ended, family)))
        assert command.communicate() == ("", "")
        assert command.returncode == status


def test_a_signal_to_a_models_own_child_does_not_stop_the_run(folder):
    finished = salmark_command("predict", "lab:forking", "--images", "masks/000.png", "--out", "out", cwd=folder)
    assert "Wrote 1 map" in finished.stdout


@pytest.mark.parametrize("form", ["table", "json"])
def test_a_closed_pipe_is_no_error(folder, form):
    arguments = ["-m", "salmark", "evaluate", "maps/good", "--masks", "masks", "--measures", "mae", "--format", form]
    with python_running(*arguments, cwd=folder) as command:
        command.stdout.close()
        assert command.stderr.read() == ""


@linux_only
def test_a_full_disk_under_standard_output_is_explained():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "salmark", "--version"]
        finished = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=PATIENCE)
    assert finished.returncode == 2
    assert finished.stderr == "Error: Cannot write the output: the disk is full. Free some space.\n"


def test_python_gets_its_interruption_and_keeps_no_worker():
    code = """
import multiprocessing, os, signal, time
from salmark.parallel.workers import Compute, run_chunks

def work(parent):
    if os.getpid() != parent:
        os.kill(parent, signal.SIGINT)
    time.sleep(3600)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(run_chunks(work, [os.getpid()] * 4, Compute(2), seconds=9, memory=0))
except KeyboardInterrupt:
    print(multiprocessing.active_children())
"""
    assert output_of(code) == "[]\n"
