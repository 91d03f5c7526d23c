"""Text files in the encodings in which people save them."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from salmark.errors import FileError, SalmarkError
from salmark.io.files import FilePath, open_file, reading

UNDECODED = "\ufffd%"
"""Stands before the two hex digits of a byte that is no text, so that different labels stay different."""


def _mark_undecoded(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(f"{UNDECODED}{byte:02x}" for byte in error.object[error.start : error.end]), error.end


codecs.register_error("salmark", _mark_undecoded)


@contextmanager
def open_text(path: FilePath, encoding: str | None = None) -> Iterator[IO[str]]:
    """A byte-order mark wins over `encoding`, which is UTF-8 by default. Every line ends in a line feed."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise SalmarkError(f"--encoding is {encoding!r}. Give a name such as gbk or windows-1252.") from error
    with reading(path), open_file(path) as file:
        # Despite its home, this reads the byte-order mark of any text, and takes UTF-8 where there is none.
        marked = json.detect_encoding(file.read(4))
    with io.TextIOWrapper(open_file(path), (marked == "utf-8" and encoding) or marked, "salmark") as text:
        try:
            yield text
        except UnicodeError as error:
            raise wrong_encoding(path, encoding) from error


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """The whole of a small file, all of which must be text."""
    with open_text(path, encoding) as file:
        text = file.read()
    if UNDECODED in text:
        raise wrong_encoding(path, encoding)
    return text


def wrong_encoding(path: FilePath, encoding: str | None) -> FileError:
    return FileError(
        path,
        f"has text that is not in {encoding or 'UTF-8'}. Name its encoding, as in --encoding gbk or "
        "--encoding windows-1252, or save it as UTF-8.",
    )
