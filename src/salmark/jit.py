"""How pixel loops are compiled."""

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

# The quick way to load could crash in a release that needs more set-up. Raise this when the tests pass with it.
_NEWEST_TESTED = (0, 68)


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    options |= {"nogil": True, "error_model": "numpy"}

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:
            # Neither the installation nor the user's cache folder is writable.
            return numba.njit(**options)(function)
        with suppress(Exception):
            _improve_cache(compiled)
        return compiled

    return compile_lazily


def _improve_cache(compiled: Any) -> None:
    """Make a wrong or damaged entry cost only time, and load the others quickly.

    Numba numbers its files without a lock and writes the index first. Two first runs at once, or a full disk, can
    so leave an index that points to the code for other types or for an earlier source, and Numba would run that code.

    Only this function uses private parts of Numba. If one is gone, it raises before it changes anything. If one takes
    other arguments, the kernel is compiled again.
    """
    from numba.core import serialize

    cache, files = compiled._cache, compiled._cache._cache_file
    load, save, read, write, dumps = cache.load_overload, cache.save_overload, files.load, files.save, serialize.dumps
    source = os.stat(compiled.py_func.__code__.co_filename)

    def label(key: Any, code: bytes) -> tuple[Any, ...]:
        return numba.__version__, source.st_mtime, source.st_size, key, zlib.crc32(code)

    def read_checked(key: Any) -> Any:
        found, code = read(key)
        return pickle.loads(code) if found == label(key, code) else None

    def write_labelled(key: Any, data: Any) -> None:
        code = dumps(data)
        try:
            write(key, (label(key, code), code))
        except Exception:
            # The index may be damaged.
            files.flush()
            write(key, (label(key, code), code))

    def load_quickly(*arguments: Any) -> Any:
        # Numba would first import all that compiling needs, which is a third of a small job's time.
        if numba.version_info.short <= _NEWEST_TESTED:
            with suppress(Exception):
                from numba.core.runtime import rtsys

                rtsys.initialize(arguments[1])
                return cache._load_overload(*arguments)
        return load(*arguments)

    files.load, files.save = read_checked, write_labelled
    cache.load_overload, cache.save_overload = _or_nothing(load_quickly), _or_nothing(save)


def _or_nothing(function: Callable[..., Any]) -> Callable[..., Any]:
    def attempt(*arguments: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            return function(*arguments, **keywords)
        return None

    return attempt


kernel = _compiler()
"""Compile a function with strict floating-point arithmetic, and cache it on disk."""

summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz", "nnan"})
"""The same for sums and extremes of finite values, which may be reordered so that they vectorise."""
