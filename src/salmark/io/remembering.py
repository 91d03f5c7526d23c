"""Work that is done once, when one image is scored under several protocols."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")

_KNOWN: ContextVar[dict[Hashable, Any] | None] = ContextVar("known", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    token = _KNOWN.set({})
    try:
        yield
    finally:
        _KNOWN.reset(token)


def is_remembering() -> bool:
    return _KNOWN.get() is not None


def remembered(key: Hashable, compute: Callable[[], Result]) -> Result:
    """Within `remembering`, the first result for this key. Nobody may change it."""
    if (known := _KNOWN.get()) is None:
        return compute()
    if (found := known.get(key, known)) is known:
        found = known[key] = compute()
    return found
