"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from salmark.errors import SalmarkError, import_extra


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", extra="dask", package="dask[distributed]", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SalmarkError(f"No Dask scheduler answers at {address}. Check the address: {error}") from error
    with client:
        yield client.get_executor(pure=False)
