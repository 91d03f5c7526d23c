"""How pixel loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled: Any = numba.njit(**options)(function)
        # Numba raises if neither the installation nor the user's cache folder is writable.
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return compile_lazily


kernel = _compiler()
"""Compile a function with strict floating-point arithmetic, and cache it on disk."""

summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz", "nnan"})
"""The same for sums and extremes of finite values, which may be reordered so that they vectorise."""
