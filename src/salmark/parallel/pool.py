"""Local worker processes, which end with their parent and leave Ctrl-C to it.

They are loky's, which never import the user's script: it needs no __main__ guard.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from salmark.parallel.garbage import collect_seldom

ONE_THREAD_EACH = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_SECONDS_TO_STOP = 10


@contextmanager
def local_pool(size: int) -> Iterator[tuple[Executor, Callable[[], None]]]:
    """The pool, and a function that raises if one of its workers has died."""
    import loky
    from loky.backend import get_context

    context = _WatchedContext(get_context())
    # loky would take a compiler or a large model for a leak, and restart the worker with a warning.
    environment = ONE_THREAD_EACH | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
    pool = loky.ProcessPoolExecutor(size, context=context, env=environment, initializer=_serve, initargs=(os.getpid(),))
    try:
        # On another thread, Ctrl-C is neither lost nor able to leave a worker half started.
        with ThreadPoolExecutor(1) as starter:
            starter.submit(_start, pool).result()
        yield pool, context.raise_if_broken
    finally:
        _stop(pool, context.processes)


class _WatchedContext:
    """A multiprocessing context that remembers its processes."""

    def __init__(self, context: Any) -> None:
        self.context = context
        self.processes: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def Process(self, *arguments: Any, **options: Any) -> Any:
        process = self.context.Process(*arguments, **options)
        self.processes.append(process)
        return process

    def raise_if_broken(self) -> None:
        """loky misses the death of a worker that was sending a result, and waits for the rest of it."""
        if any(process.exitcode for process in self.processes):
            raise BrokenExecutor


def _start(pool: Any) -> None:
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        # Workers inherit the block, and so are deaf from their first moment. Starting the tracker would lift it.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    pool.submit(int)


def _stop(pool: Any, processes: list[Any]) -> None:
    stopper = threading.Thread(target=pool.shutdown, kwargs={"kill_workers": True}, daemon=True)
    stopper.start()
    stopper.join(0.3)
    if stopper.is_alive():
        # loky waits for the rest of a result until nobody is left who could write it.
        for process in processes:
            if process.is_alive():
                process.terminate()
        # The only private part of loky that is used. Without it, that wait keeps Python from exiting.
        with suppress(Exception):
            pool._result_queue._writer.close()
        stopper.join(_SECONDS_TO_STOP)


def _serve(parent_id: int) -> None:
    import psutil

    collect_seldom()

    def leave_with_parent() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
