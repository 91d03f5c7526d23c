"""How pixel loops are compiled.

Compiling takes longer for each array that a kernel makes, slices or hands to another kernel. So the kernels of the
default measures take flat arrays, and their callers make them.
"""

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial, update_wrapper
from typing import Any

# The quick way to load could crash in a release that needs more set-up. Raise this when the tests pass with it.
_NEWEST_TESTED = (0, 68)


class _Kernel:
    """Imports Numba at its first call. So workers start sooner, and commands that score nothing never import it."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = options | {"nogil": True, "error_model": "numpy"}

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @cached_property
    def compiled(self) -> Any:
        try:
            compiled = _compiler()(cache=True, **self.options)(self.function)
        except RuntimeError:
            # Neither the installation nor the user's cache folder is writable.
            return _compiler()(**self.options)(self.function)
        with suppress(Exception):
            _improve_cache(compiled)
        return compiled


@cache
def _compiler() -> Any:
    import numba.extending

    # One kernel may call another.
    numba.extending.typeof_impl.register(_Kernel)(lambda called, context: numba.typeof(called.compiled))
    return numba.njit


def _improve_cache(compiled: Any) -> None:
    """Make a wrong or damaged entry cost only time, and load the others quickly.

    Numba numbers its files without a lock and writes the index first. Two first runs at once, or a full disk, can
    so leave an index that points to the code for other types or for an earlier source, and Numba would run that code.

    Only this function uses private parts of Numba. If one is gone, it raises before it changes anything. If one takes
    other arguments, the kernel is compiled again.
    """
    import numba
    from numba.core import serialize

    store, files = compiled._cache, compiled._cache._cache_file
    load, save, read, write, dumps = store.load_overload, store.save_overload, files.load, files.save, serialize.dumps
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
                return store._load_overload(*arguments)
        return load(*arguments)

    files.load, files.save = read_checked, write_labelled
    store.load_overload, store.save_overload = _or_nothing(load_quickly), _or_nothing(save)


def _or_nothing(function: Callable[..., Any]) -> Callable[..., Any]:
    def attempt(*arguments: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            return function(*arguments, **keywords)
        return None

    return attempt


kernel = _Kernel
"""Compile a function with strict floating-point arithmetic, and cache it on disk."""

summing_kernel = partial(_Kernel, fastmath={"reassoc", "contract", "nsz", "nnan"})
"""The same for sums and extremes of finite values, which may be reordered so that they vectorise."""
