"""A Dask cluster as an executor, with its faults put into words."""

import logging
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from salmark.errors import SalmarkError, import_extra
from salmark.version import __version__

_SECONDS_TO_CONNECT = 10
_FIRST_NOTICE_SECONDS, _SECONDS_BETWEEN_NOTICES = 2, 30


@contextmanager
def dask_executor(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", extra="dask", package="dask[distributed]", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SalmarkError(f"No Dask scheduler answers at {address}. Check the address: {error}") from error
    # The client would log a traceback for a lost scheduler, which Cluster explains.
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL + 1)
    try:
        yield client
    finally:
        client.close()
        log.setLevel(level)


def is_dask(executor: Any) -> bool:
    return type(executor).__module__.startswith("distributed.")


class Cluster:
    """Work and results cross it as bytes.

    Dask would search our tuples for tasks, and unpickle them before a worker could say which salmark it has.
    """

    def __init__(self, executor: Any) -> None:
        # A client's executor does not tell its client, so then the scheduler cannot be watched.
        self.client = executor if hasattr(executor, "get_executor") else None
        self.executor = self.client.get_executor() if self.client else executor
        self.address = self.client.scheduler.address if self.client and self.client.scheduler else "its address"
        self.next_notice = time.monotonic() + _FIRST_NOTICE_SECONDS
        self.task = _portable_task()

    def submit(self, function: Callable[[Any], Any], chunk: Any) -> Future[Any]:
        import cloudpickle

        try:
            work = cloudpickle.dumps((function, chunk))
        except (TypeError, RuntimeError, ValueError, pickle.PicklingError) as error:
            raise SalmarkError(
                f"The work cannot be sent to the cluster ({error}). Name a model as package.module:function."
            ) from error
        return self.executor.submit(self.task, __version__, work, pure=False)

    @staticmethod
    def result(answer: bytes | str) -> Any:
        if isinstance(answer, str):
            raise SalmarkError(answer)
        return pickle.loads(answer)

    def report_if_idle(self) -> None:
        """A batch queue may take hours to start workers, so their absence is no error."""
        if self.client is None:
            return
        if self.client.status != "running":
            raise ConnectionError
        if time.monotonic() > self.next_notice:
            self.next_notice = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            if not self.client.nthreads():
                logging.getLogger("salmark").warning(
                    "Waiting for a worker: the Dask scheduler has none. Start one with `dask worker %s`.", self.address
                )

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise SalmarkError(
                f"Several Dask workers died on the same images, the last at {error.last_worker.address}. "
                "Give each more memory, or look in its log."
            ) from error
        except Exception as error:
            if self.client is None or _is_connected(self.client):
                raise
            raise SalmarkError(
                f"The connection to the Dask scheduler at {self.address} was lost, so there is no result. "
                "Start the scheduler and run again."
            ) from error


def _is_connected(client: Any) -> bool:
    # The status changes a moment after the loss, so the scheduler is asked too.
    with suppress(Exception):
        return client.status == "running" and client.nthreads() is not None
    return False


def _portable_task() -> Callable[[str, bytes], bytes | str]:
    """A nested function is pickled whole, so it runs on a worker that lacks salmark. It answers a fault in text."""

    def salmark_chunk(version: str, work: bytes) -> bytes | str:
        import platform

        import cloudpickle

        worker = f"A Dask worker on {platform.node()} ({sys.executable})"
        try:
            from salmark.version import __version__ as installed

            if installed != version:
                return (
                    f"{worker} has salmark {installed}, but this is salmark {version}. Install one version everywhere."
                )
            function, chunk = cloudpickle.loads(work)
        except ImportError as error:
            return f"{worker} cannot import what it needs ({error}). Install salmark and your own code there."
        return cloudpickle.dumps(function(chunk))

    return salmark_chunk
