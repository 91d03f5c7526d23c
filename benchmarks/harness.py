"""What the benchmarks share: timing whole commands, the decoding floor, and the table."""

import contextlib
import os
import platform
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

SALMARK = [sys.executable, "-m", "salmark"]
PEERS = Path(__file__).parent / "peers"
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The largest resident size of any one process."""
    output: str
    cpu_seconds: float
    """With its workers. Windows does not tell it."""


def timed(command: list, environment: dict | None = None, repeats: int = 1) -> Timing:
    """The run of median wall time."""
    return sorted(_run(command, environment) for _ in range(repeats))[repeats // 2]


def _run(command: list, environment: dict | None) -> Timing:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start, peak, cpu = time.perf_counter(), 0, _cpu_of_children()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | (environment or {})
        )
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                # Short waits at first, since a timed wait sleeps ever longer between its checks.
                process.wait(0.002 if time.perf_counter() - start < 0.3 else 0.015)
                break
            if int((time.perf_counter() - start) * 50) % 10 == 0:
                peak = max(peak, _largest_process(process.pid))
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{errors.read().decode(errors='replace')}")
        return Timing(seconds, peak / 1e6, output.read().decode(), _cpu_of_children() - cpu)


def _cpu_of_children() -> float:
    return os.times().children_user + os.times().children_system


def _largest_process(pid: int) -> int:
    try:
        parent = psutil.Process(pid)
        return max(process.memory_info().rss for process in (parent, *parent.children(recursive=True)))
    except psutil.Error:
        return 0


def floor(paths: list[Path], cores: int) -> float:
    """The time to read and decode the files alone, on the same cores and without start-up."""
    with ProcessPoolExecutor(cores) as pool:
        return max(pool.map(_decode_all, [paths[core::cores] for core in range(cores)]))


def _decode_all(paths: list[Path]) -> float:
    from salmark.io.images import decode

    decode(paths[0])
    start = time.perf_counter()
    for path in paths:
        decode(path)
    return time.perf_counter() - start


def read_map(path: Path):
    from salmark.io.images import decode
    from salmark.io.maps import MapReader

    return MapReader().read_alone(decode(path), str(path))


def link(source: Path, target: Path) -> Path:
    """A hard link, or a copy across file systems. salmark caches nothing by content."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        target.write_bytes(source.read_bytes())
    return target


def print_heading(peer: str, cores: int) -> None:
    print(f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, {cores} cores\n")
    print(f"| Work | salmark | {peer} | Ratio | Floor | Largest process |\n|---|--:|--:|--:|--:|--:|")


def print_row(work: str, ours: float, theirs: float | None, least: float | None = None, megabytes: float = 0) -> None:
    cells = [work, _time(ours), _time(theirs), f"{theirs / ours:.1f}×" if theirs else "", _time(least)]
    print(f"| {' | '.join(cells)} | {f'{megabytes:.0f} MB' if megabytes else ''} |", flush=True)


def check_agreement(ours: dict, theirs: dict, tolerance: float) -> None:
    """A time counts only if both sides did the same work."""
    for key, value in theirs.items():
        if not abs(ours[key] - value) <= tolerance:
            sys.exit(f"The results differ on {key}: {ours[key]} and {value}.")


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:.0f} s"
