"""The one way to the user's input files."""

import errno
import os
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from salmark.errors import FileError, SalmarkError, counted, some

FilePath = str | os.PathLike[str]

MAX_PIXELS = 250_000_000
UNREADABLE = "cannot be read: it is empty, cut short, damaged or not an image. Write or copy it again."
ABSENT = f"cannot be opened ({os.strerror(errno.ENOENT)}). Check the path."

_GLOBAL_SETTINGS = threading.RLock()


def exists(path: FilePath) -> bool:
    return os.path.lexists(path)


def is_file(path: FilePath) -> bool:
    return os.path.isfile(path)


def is_folder(path: FilePath) -> bool:
    return os.path.isdir(path)


def is_clutter(name: str) -> bool:
    """Whether an operating system or an archiver left this file or folder."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "@eaDir", "Thumbs.db", "desktop.ini")


def entries(folder: str) -> dict[str, bool]:
    """By name, whether each thing in a folder is a folder too. Clutter is left out."""
    if not is_folder(folder):
        return {}
    try:
        with os.scandir(folder) as found:
            return {entry.name: entry.is_dir() for entry in found if not is_clutter(entry.name)}
    except OSError as error:
        raise SalmarkError(f"{folder} cannot be listed ({error.strerror}). Check its rights.") from error


def walk(folder: str, *, nested: bool = True, above: tuple[str, ...] = ()) -> Iterator[str]:
    """The files in a folder, as paths below it with forward slashes."""
    if (real := os.path.realpath(folder)) in above:
        return
    for name, is_subfolder in entries(folder).items():
        if not is_subfolder:
            yield name
        elif nested:
            yield from (f"{name}/{below}" for below in walk(os.path.join(folder, name), above=(*above, real)))


def open_file(path: FilePath) -> IO[bytes]:
    return open(path, "rb")


def read_file(path: FilePath) -> bytes:
    with reading(path), open_file(path) as file:
        return file.read()


def size_of(path: FilePath) -> int:
    """0 for a file that cannot be opened."""
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def check_size(path: FilePath, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise FileError(
            path, f"is {width}×{height}, above the limit of {MAX_PIXELS // 10**6} megapixels. Shrink or tile it."
        )


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Name the file in whatever a decoder raises; damaged files raise errors of many types."""
    try:
        yield
    except SalmarkError:
        raise
    except FileNotFoundError as error:
        raise FileError(path, ABSENT) from error
    except (PermissionError, IsADirectoryError) as error:
        raise FileError(path, f"cannot be opened ({error.strerror}). Check the path and its rights.") from error
    except MemoryError as error:
        raise FileError(path, "does not fit in memory. Close other programs or use fewer --workers.") from error
    except BaseException as error:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise FileError(path, UNREADABLE) from error
        raise


@contextmanager
def without_warnings() -> Iterator[None]:
    """One thread at a time, or each would restore the filters that another had changed."""
    with _GLOBAL_SETTINGS, warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def collecting(errors: list[FileError]) -> Iterator[None]:
    """Keep a bad file's error for `raise_for`, so that one run names them all."""
    try:
        yield
    except FileError as error:
        # A fresh error, because a traceback would keep the images in memory.
        errors.append(FileError(error.path, error.cause))


def raise_for_unshared(errors: Iterable[FileError]) -> None:
    if unseen := sorted({error.path for error in errors if error.cause == ABSENT and is_file(error.path)}):
        raise SalmarkError(
            f"A worker lacks files that are here: {some(unseen, 3)}. "
            "Every worker needs them at the same paths, on a shared file system."
        )


def raise_for(errors: Iterable[FileError]) -> None:
    """Name every bad file, grouped by cause."""
    errors = list(errors)
    raise_for_unshared(errors)
    paths = defaultdict(set)
    for error in errors:
        paths[error.cause].add(error.path)
    paragraphs = [
        f"{min(group)} {cause}"
        if len(group) == 1
        else f"Each of these {counted(len(group), 'file')} {cause}\n  " + "\n  ".join(sorted(group))
        for cause, group in paths.items()
    ]
    if paragraphs:
        raise SalmarkError("\n".join(sorted(paragraphs)))
