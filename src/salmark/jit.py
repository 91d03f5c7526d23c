"""How pixel loops are compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys


class _CheckedFiles(caching.IndexDataCacheFile):
    """Entries that say what they are, so that a wrong or damaged one is compiled again instead of run.

    Numba numbers its files without a lock and writes the index first. Two first runs at once, or a full disk, can
    so leave an index that points to the code for other types or for an earlier source.
    """

    def save(self, key: Any, data: Any) -> None:
        code = serialize.dumps(data)
        super().save(key, (self._label(key, code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            label, code = super().load(key)
            if label == self._label(key, code):
                return pickle.loads(code)
        return None

    def _label(self, key: Any, code: bytes) -> tuple[Any, ...]:
        return self._version, self._source_stamp, key, zlib.crc32(code)

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _Cache(caching.FunctionCache):
    """A cache whose faults cost only time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that compiling needs, which is a third of a small job's time.
        with suppress(Exception):
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled: Any = numba.njit(**options)(function)
        # Numba raises if neither the installation nor the user's cache folder is writable.
        with suppress(RuntimeError):
            compiled._cache = _Cache(function)
        return compiled

    return compile_lazily


kernel = _compiler()
"""Compile a function with strict floating-point arithmetic, and cache it on disk."""

summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz", "nnan"})
"""The same for sums and extremes of finite values, which may be reordered so that they vectorise."""
