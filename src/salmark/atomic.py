"""Writes that happen whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from salmark.errors import SalmarkError


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        raise SalmarkError(
            f"Cannot write {target}: {error.strerror or error}. Free some space or choose another folder."
        ) from error


def write_bytes(path: Path, content: bytes) -> None:
    """Replace `path` in one step, creating its folder if need be."""
    draft = path.with_name(f".salmark-{os.getpid()}-{secrets.token_hex(4)}.part")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
