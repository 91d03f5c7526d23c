"""Running independent chunks of work, here or on an executor.

Locally the calling process works too, so a small job starts no other and a large one loses no time while
the others start.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from salmark.errors import SalmarkError
from salmark.parallel.capacity import process_count
from salmark.parallel.cluster import Cluster, is_dask
from salmark.parallel.pool import local_pool
from salmark.version import __version__

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is finished, and how much there is."""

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
    with _explaining_faults():
        if is_dask(compute.executor):
            yield from _on_cluster(function, chunks, Cluster(compute.executor))
        elif compute.executor is not None:
            checked = partial(_on_same_version, __version__, function)
            yield from _on_executor(partial(compute.executor.submit, checked), chunks)
        elif (others := min(len(chunks), process_count(compute.workers, seconds, memory)) - 1) > 0:
            with local_pool(others) as (pool, watch):
                yield from _beside_pool(function, chunks, pool, others, watch)
        else:
            yield from enumerate(map(function, chunks))


@contextmanager
def run_aside(function: Callable[[], Result], workers: int | None, seconds: float) -> Iterator[Callable[[], Result]]:
    """Start it in another process if that pays, and yield a function that returns its result."""
    if process_count(workers if workers == 1 else None, seconds, 0) == 1:
        yield function
        return
    with local_pool(1) as (pool, watch):
        running = {pool.submit(function): 0}

        def result() -> Result:
            with _explaining_faults():
                while not (finished := list(_finished(running))):
                    watch()
            return finished[0][1]

        yield result


@contextmanager
def _explaining_faults() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise SalmarkError(
            "A worker process was killed, most often for lack of memory, so there is no result. "
            "Run again, with fewer --workers if memory is short."
        ) from error
    except CancelledError as error:
        raise SalmarkError("The executor cancelled the work, so there is no result. Run again.") from error
    except Exception as error:
        # OpenCV reports it in an error of its own.
        if not isinstance(error, MemoryError) and "(-4:Insufficient memory)" not in str(error):
            raise
        raise SalmarkError("Memory ran out, so there is no result. Use fewer --workers or smaller images.") from error


def _beside_pool(
    function: Callable[[Chunk], Result], chunks: Sequence[Chunk], pool: Executor, others: int, watch: Callable[[], None]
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
        watch()
    while running:
        watch()
        yield from _finished(running)


def _on_cluster(
    function: Callable[[Chunk], Result], chunks: Sequence[Chunk], cluster: Cluster
) -> Iterator[tuple[int, Result]]:
    answers = _on_executor(partial(cluster.submit, function), chunks, cluster.report_if_idle)
    with cluster.explaining_faults(), closing(answers):
        for index, answer in answers:
            yield index, cluster.result(answer)


def _on_executor(
    submit: Callable[[Chunk], Future[Result]], chunks: Sequence[Chunk], watch: Callable[[], None] = lambda: None
) -> Generator[tuple[int, Result], None, None]:
    waiting = deque(enumerate(chunks))
    running: dict[Future[Result], int] = {}
    try:
        while waiting or running:
            while waiting and len(running) < _QUEUED_ON_EXECUTOR:
                index, chunk = waiting.popleft()
                running[submit(chunk)] = index
            yield from _finished(running)
            watch()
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
