"""Local worker processes, which end with their parent and leave Ctrl-C to it.

They are loky's, which never import the user's script: it needs no __main__ guard.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

ONE_THREAD_EACH = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


@contextmanager
def local_pool(size: int) -> Iterator[Any]:
    import loky

    pool = loky.ProcessPoolExecutor(size, env=ONE_THREAD_EACH, initializer=_serve, initargs=(os.getpid(),))
    try:
        # On another thread, Ctrl-C is neither lost nor able to leave a worker half started.
        with ThreadPoolExecutor(1) as starter:
            starter.submit(_start, pool).result()
        yield pool
    finally:
        _stop(pool)


def raise_if_broken(pool: Any) -> None:
    """loky misses the death of a worker that was sending a result, and waits for the rest of it."""
    if any(process.exitcode for process in list(pool._processes.values())):
        raise BrokenExecutor


def _start(pool: Any) -> None:
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        # Workers inherit the block, and so are deaf from their first moment. Starting the tracker would lift it.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    pool.submit(int)


def _stop(pool: Any) -> None:
    results, manager = pool._result_queue, pool._executor_manager_thread
    pool.shutdown(wait=False, kill_workers=True)
    if manager is not None:
        manager.join(0.3)
        if manager.is_alive():
            # It waits for the rest of a result until nobody is left who could write it.
            for process in list(pool._processes.values()):
                process.terminate()
            results._writer.close()
            manager.join()


def _serve(parent_id: int) -> None:
    import psutil

    def leave_with_parent() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
