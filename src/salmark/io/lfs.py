"""A clone made without Git LFS holds a few lines of text in place of each large file."""

import re

from salmark.errors import SalmarkError

POINTER_BYTES = 400


def refuse_pointer(path: object, start: bytes) -> None:
    if re.match(rb"version \S*git-lfs", start):
        raise SalmarkError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository.")
