"""Hashes that tell one version of a user's model from another."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from salmark.version import __version__


def fingerprint(files: Iterable[Path], settings: bytes) -> str:
    """Hash contents, not paths or dates, so that a model which is moved or copied stays the same."""
    digest = hashlib.sha256(__version__.encode() + settings)
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
