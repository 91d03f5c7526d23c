"""Running independent chunks of work, here or on an executor.

Locally the calling process works too, so a small job starts no other and a large one loses no time while
the others start. They are loky's, which never import the user's script: it needs no __main__ guard.
"""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from salmark.errors import SalmarkError
from salmark.version import __version__

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is finished, and how much there is."""

ONE_THREAD_EACH = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)

_START_UP_SECONDS = 0.7
_QUEUED_PER_WORKER = 3
_QUEUED_ON_EXECUTOR = 1024


def no_progress(activity: str, finished: int, total: int) -> None:
    return None


@dataclass(frozen=True)
class Compute:
    """Where work runs, and who hears of its progress."""

    workers: int | None = None
    executor: Executor | None = None
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise SalmarkError(f"The number of workers is {self.workers}, but must be at least 1.")


def run_chunks(
    function: Callable[[Chunk], Result],
    chunks: Sequence[Chunk],
    compute: Compute,
    *,
    seconds: float,
    memory: int,
) -> Generator[tuple[int, Result], None, None]:
    """Yield each chunk's index and result, in the order in which they finish.

    `seconds` is a rough time for all chunks on one core, and `memory` the bytes that one chunk needs.
    Close the iterator to stop early.
    """
    try:
        if compute.executor is not None:
            yield from _on_executor(function, chunks, compute.executor)
        elif others := min(len(chunks), _process_count(compute.workers, seconds, memory)) - 1:
            with _local_pool(others) as pool:
                yield from _beside_pool(function, chunks, pool, others)
        else:
            yield from enumerate(map(function, chunks))
    except BrokenExecutor as error:
        raise SalmarkError(
            "A worker process was killed, most often for lack of memory, so there is no result. "
            "Run again, with fewer --workers if memory is short."
        ) from error


def _process_count(workers: int | None, seconds: float, memory: int) -> int:
    if workers == 1 or (workers is None and seconds < _START_UP_SECONDS):
        return 1
    import loky
    import psutil

    # Another process pays only if its share of the work outlasts its start-up.
    wanted = workers or min(loky.cpu_count(), 1 + int(seconds / _START_UP_SECONDS), 61)
    return max(1, min(wanted, int(0.8 * psutil.virtual_memory().available / (memory + 250e6))))


@contextmanager
def _local_pool(size: int) -> Iterator[Executor]:
    import loky

    pool = loky.ProcessPoolExecutor(size, env=ONE_THREAD_EACH, initializer=_serve, initargs=(os.getpid(),))
    try:
        with _interrupts_ignored():
            pool.submit(int)
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Processes that start meanwhile inherit this, and so leave Ctrl-C to their parent from the first moment."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(parent: int) -> None:
    import psutil

    def leave_with_parent() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _beside_pool(
    function: Callable[[Chunk], Result], chunks: Sequence[Chunk], pool: Executor, others: int
) -> Iterator[tuple[int, Result]]:
    waiting = deque(range(len(chunks)))
    running: dict[Future[Result], int] = {}
    while waiting:
        # Near the end the queues shorten, so that all processes finish together.
        while len(running) // others < min(_QUEUED_PER_WORKER, len(waiting) - 1):
            index = waiting.popleft()
            running[pool.submit(function, chunks[index])] = index
        index = waiting.popleft()
        yield index, function(chunks[index])
        yield from _finished(running, timeout=0)
    while running:
        yield from _finished(running)


def _on_executor(
    function: Callable[[Chunk], Result], chunks: Sequence[Chunk], executor: Executor
) -> Iterator[tuple[int, Result]]:
    running: dict[Future[Result], int] = {}
    try:
        for index, chunk in enumerate(chunks):
            while len(running) >= _QUEUED_ON_EXECUTOR:
                yield from _finished(running)
            running[executor.submit(_on_same_version, __version__, function, chunk)] = index
        while running:
            yield from _finished(running)
    finally:
        for future in running:
            future.cancel()


def _finished(running: dict[Future[Result], int], timeout: float = 0.2) -> Iterator[tuple[int, Result]]:
    # On Windows an endless wait would not hear Ctrl-C.
    for future in wait(running, timeout, FIRST_COMPLETED).done:
        yield running.pop(future), future.result()


def _on_same_version(version: str, function: Callable[[Any], Result], chunk: Any) -> Result:
    if version != __version__:
        raise SalmarkError(
            f"A worker has salmark {__version__}, but this is salmark {version}. Install one version everywhere."
        )
    return function(chunk)
