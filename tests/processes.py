"""Starting, watching and ending the processes of a test. The time limits only catch a hang."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

PATIENCE = 120
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals or rights")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's /proc or its memory limits")


def environment(**variables):
    """It lets a process import these helpers."""
    return os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | {k: str(v) for k, v in variables.items()}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it hangs"
        time.sleep(0.02)
    return found


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def python_running(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "env": environment()}
    with psutil.Popen([sys.executable, *map(str, arguments)], start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in [*process.children(recursive=True), process]:
                    member.kill()


def output_of(code, *arguments, **options):
    """What Python prints for this code, which must succeed without a traceback."""
    with python_running("-c", code, *arguments, **options) as process:
        output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, errors
    assert "Traceback" not in errors, errors
    return output
